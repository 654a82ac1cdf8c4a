/* Scenarios that write, rename and remove. */
#include "../plugins/zip_builder.h"
#include "scenarios.h"
#include "web.h"

#include <unistd.h>

#define SLOT "slots/1"

bool is_made_but_unsynced(void)
{
    return failure_mentions("the change is made");
}

static VfsStatus write_file(Vfs *vfs, const char *devices, unsigned mode, Bytes bytes)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, devices, SLOT, mode, &file);
    if (status != VFS_OK)
        return status;
    (void)vfs_write(file, bytes.data, bytes.size); /* closing tells */
    return vfs_close(file);
}

static bool is_missing(Vfs *vfs, const char *devices, const char *path)
{
    VfsStat stat;
    return vfs_stat(vfs, devices, path, &stat) == VFS_ERROR_NOT_FOUND;
}

/* What docs/guides/saves.md allows of a failed edit in place. */
static bool is_partly_edited(unsigned mode, Bytes old)
{
    if (!exists(OUT "/saves/" SLOT))
        return false;
    Bytes now = get_bytes(OUT "/saves/" SLOT);
    if (mode == VFS_UPDATE)
        return now.size == old.size;
    return mode == VFS_APPEND && fault_has_struck(REMOVES) && now.size > old.size &&
           are_equal((Bytes){now.data, old.size}, old);
}

/* `old` has NULL data if there is no file yet. */
static void change(Vfs *vfs, const char *devices, unsigned mode, Bytes bytes, Bytes old, Bytes new)
{
    bool is_in_place =
        old.data && exists(OUT "/saves/" SLOT) && are_equal(get_bytes(OUT "/saves/" SLOT), old);
    UNTIL_DONE(write_file(vfs, devices, mode, bytes))
    {
        if (is_made_but_unsynced())
            break;
        if (is_in_place && is_partly_edited(mode, old))
            overwrite(OUT "/saves/" SLOT, old.data, old.size);
        EXPECT(old.data ? holds(vfs, devices, SLOT, old) : is_missing(vfs, devices, SLOT));
    }
    EXPECT(holds(vfs, devices, SLOT, new));
}

static void save_in_each_mode(Vfs *vfs, const char *devices)
{
    Bytes raw = world.raw;
    Bytes appended = joined(world.text, raw);
    Bytes updated = spliced(appended, 0, raw.size, raw);
    change(vfs, devices, VFS_WRITE, raw, (Bytes){0}, raw);
    change(vfs, devices, VFS_WRITE, world.text, raw, world.text);
    change(vfs, devices, VFS_APPEND, raw, world.text, appended);
    change(vfs, devices, VFS_UPDATE, raw, appended, updated);
    attempt_load(vfs, devices, SLOT, updated);
}

/* The tree has the old file in a lower mount. */
static Vfs *enter_with_tree(const char *devices)
{
    Vfs *vfs = world_enter();
    if (strstr(devices, "tree")) {
        OK(vfs_mount(vfs, "stale", NULL, NULL));
        OK(vfs_mount(vfs, OUT "/saves", &(VfsMountOptions){.writable = true}, NULL));
    }
    return vfs;
}

void play_saves(const char *devices)
{
    save_in_each_mode(enter_with_tree(devices), devices);
}

/* What a filter adds to play_saves is its own work, which one mode that copies shows all of. */
void play_filter(const char *filter)
{
    Vfs *vfs = world_enter();
    const char *devices = text("%s:saves", filter);
    Bytes appended = joined(world.text, world.raw);
    put_folders_above(OUT "/saves/" SLOT);
    OK(write_file(vfs, devices, VFS_WRITE | VFS_NO_SYNC, world.text));
    change(vfs, devices, VFS_APPEND, world.raw, world.text, appended);
    attempt_load(vfs, devices, SLOT, appended);
}

static void rename_and_remove(Vfs *vfs, const char *devices)
{
    UNTIL_DONE(vfs_rename(vfs, devices, SLOT, "kept/1"))
    {
        if (is_made_but_unsynced())
            break;
        EXPECT(holds(vfs, devices, SLOT, world.raw) && is_missing(vfs, devices, "kept/1"));
    }
    EXPECT(holds(vfs, devices, "kept/1", world.raw) && is_missing(vfs, devices, SLOT));
    UNTIL_DONE(vfs_remove(vfs, devices, "kept/1"))
    EXPECT(holds(vfs, devices, "kept/1", world.raw));
    EXPECT(is_missing(vfs, devices, "kept/1"));
}

/* No fault may let a folder replace another. */
static VfsStatus rename_onto_folder(Vfs *vfs, const char *devices)
{
    VfsStatus status = vfs_rename(vfs, devices, "slots", "kept");
    EXPECT(status != VFS_OK);
    return status == VFS_ERROR_EXISTS ? VFS_OK : status;
}

void play_folders(const char *devices)
{
    Vfs *vfs = enter_with_tree(devices);
    ATTEMPT(vfs_make_folder(vfs, devices, "slots"));
    change(vfs, devices, VFS_WRITE | VFS_CREATE_ONLY, world.raw, (Bytes){0}, world.raw);
    rename_and_remove(vfs, devices);
    ATTEMPT(rename_onto_folder(vfs, devices));
    ATTEMPT(vfs_remove(vfs, devices, "kept"));
    EXPECT(is_missing(vfs, devices, "kept"));
}

void play_save_through_link(const char *unused)
{
    (void)unused;
    put_bytes(OUT "/saves/slots/real", world.raw.data, world.raw.size);
    CHECK_EQUAL(symlink("real", OUT "/saves/" SLOT), 0);
    change(world_enter(), "saves", VFS_WRITE | VFS_IF_UNCHANGED, world.text, world.raw, world.text);
    EXPECT(are_equal(get_bytes(OUT "/saves/slots/real"), world.text));
}

/* "disk" as it is built where the kernel has no shortcuts. */
void play_portable_disk(const char *unused)
{
    (void)unused;
    Vfs *vfs = NULL;
    const char *config = "[plugins]\npath = " MODULE_FOLDER "\nload = generic_disk\n"
                         "[device disk]\nroot = " OUT "/saves\n";
    OK(round_create((VfsCreateOptions){.config_text = config}, &vfs));
    put_folders_above(OUT "/saves/" SLOT);
    change(vfs, "disk", VFS_WRITE | VFS_CREATE_ONLY, world.raw, (Bytes){0}, world.raw);
    change(vfs, "disk", VFS_WRITE | VFS_IF_UNCHANGED, world.text, world.raw, world.text);
}

void play_net(const char *unused)
{
    (void)unused;
    static const char *url;
    if (!url) {
        put_settled("files/settled", world.text);
        url = serve_with_nginx(WEBDAV);
    }
    Vfs *vfs = world_enter();
    VfsListing listing;
    put_settled("files/" SLOT, world.text);
    OK(vfs_set_option(vfs, "net", "url", url));
    OK(vfs_set_option(vfs, "net", "best_effort", "yes"));
    attempt_load(vfs, "net", "settled", world.text);
    ATTEMPT(vfs_list(vfs, "net", "slots", &listing));
    expect_usual_listing(&listing);
    change(vfs, "net", VFS_APPEND, world.raw, world.text, joined(world.text, world.raw));
}
