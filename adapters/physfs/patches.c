/* A patch needs its bases below it in one folder of the tree, but a game mounts in any order. So a
 * patch waits until its bases are there, and then joins the folder of the first, as do the others.
 * A base's place in the search path shows its files as patched, and the patch's place shows only
 * the patch's own files. */
#include "archive.h"

/* As vfs_describe writes one, in hexadecimal. */
#define ID_DIGITS (2 * sizeof(VfsContentId))

static uint64_t last_arrival;
static size_t waiting_count; /* of the patches that are in no folder */

Archive *archive_of(const Mount *mount)
{
    bool is_archive = mount->archiver == &libvfs_archiver && !mount->is_configured;
    return is_archive ? mount->archive : NULL;
}

/* NULL unless it can be a patch or a base. */
static Archive *pak_in_use(const Mount *mount)
{
    Archive *archive = archive_of(mount);
    return archive && archive->is_pak && !archive->is_replaced ? archive : NULL;
}

static bool is_waiting(const Archive *archive)
{
    return archive->is_patch && !archive->guest_mount;
}

/* ---- Ids ---- */

static void note_id(void *context, const char *label, const char *value)
{
    Archive *archive = context;
    if (strcmp(label, "content id") == 0 || strcmp(label, "pak id") == 0)
        names_add(&archive->ids, value);
    else if (strcmp(label, "base") == 0)
        names_add(&archive->base_ids, value);
    else if (strcmp(label, "replaces") == 0)
        names_add(&archive->replaced_ids, value);
}

/* Put off until another pak needs it, since it opens the archive again. */
static void describe(Archive *archive)
{
    if (archive->is_described)
        return;
    io_source_offer(archive->source);
    (void)vfs_describe(libvfs, NULL, archive->location, note_id, archive);
    io_source_offer(NULL);
    archive->is_described = true;
}

static void note_traits(void *context, const VfsMountInfo *info)
{
    Archive *archive = context;
    archive->is_pak = info->has_paks;
    archive->replaces_others = info->replaces_others;
}

void patches_examine(Archive *archive, VfsStatus status)
{
    if (status == VFS_OK)
        (void)vfs_describe_mount(libvfs, archive->mount, note_traits, archive);
    if (status != VFS_ERROR_CONFIG)
        return;
    describe(archive);
    archive->is_pak = archive->is_patch = archive->base_ids.count > 0;
    waiting_count += archive->is_patch;
}

static bool has_id(Archive *archive, const char *id)
{
    describe(archive);
    for (size_t i = 0; i < archive->ids.count; i++) {
        if (strncmp(archive->ids.items[i], id, ID_DIGITS) == 0)
            return true;
    }
    return false;
}

bool names_as_replaced(Archive *archive, Archive *other)
{
    describe(archive);
    for (size_t i = 0; i < archive->replaced_ids.count; i++) {
        if (has_id(other, archive->replaced_ids.items[i]))
            return true;
    }
    return false;
}

static Archive *find_base(const Archive *patch, size_t number)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *base = pak_in_use(mount);
        if (base && base != patch && has_id(base, patch->base_ids.items[number]))
            return base;
    }
    return NULL;
}

static bool has_its_bases(const Archive *patch)
{
    for (size_t i = 0; i < patch->base_ids.count; i++) {
        const Archive *base = find_base(patch, i);
        if (!base || is_waiting(base))
            return false;
    }
    return true;
}

/* ---- Moving between folders ---- */

static void note_supplier(void *context, const VfsMountInfo *info)
{
    Archive *archive = context;
    if (info->opened_count > 0)
        archive->supplier = copy_text(info->opened[0]);
}

static bool show_only_own_files(Archive *archive)
{
    VfsMount *mount = archive->guest_mount ? archive->guest_mount : archive->mount;
    if (!archive->supplier)
        (void)vfs_describe_mount(libvfs, mount, note_supplier, archive);
    return archive->supplier != NULL;
}

void send_home(Archive *archive)
{
    waiting_count += archive->is_patch && archive->guest_mount;
    archive_unmount(&archive->guest_mount);
    memcpy(archive->folder, archive->own_folder, sizeof archive->folder);
    release(archive->supplier);
    archive->supplier = NULL;
    archive->arrival = ++last_arrival;
    archive->tried_arrival = 0;
}

void patches_separate(const Archive *member)
{
    if (!member->guest_mount && !member->has_guests)
        return;
    char folder[FOLDER_BYTES];
    memcpy(folder, member->folder, sizeof folder);
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *archive = archive_of(mount);
        if (archive && strcmp(archive->folder, folder) == 0)
            send_home(archive);
    }
}

/* It ends up above all that has `least_priority`, since among equals the later mount wins. */
static bool move_in(Archive *guest, Archive *host, int least_priority)
{
    const char *folder = host->folder;
    guest->guest_priority = least_priority;
    if (guest->is_patch && guest->rank > least_priority)
        guest->guest_priority = guest->rank;
    if (archive_mount(guest, folder, guest->guest_priority, &guest->guest_mount) != VFS_OK)
        return false;
    waiting_count -= guest->is_patch;
    host->has_guests = true;
    memcpy(guest->folder, folder, sizeof guest->folder);
    guest->arrival = ++last_arrival;
    if (show_only_own_files(guest))
        return true;
    send_home(guest);
    return false;
}

static int priority_of(const Archive *archive)
{
    return archive->guest_mount ? archive->guest_priority : BASE_PRIORITY;
}

/* ---- Joining bases ---- */

/* Only the tree knows every way in which a pak can serve as a base, so it is asked. */
static bool join_any_folder(Archive *patch)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *base = pak_in_use(mount);
        if (!base || is_waiting(base) || base->arrival <= patch->tried_arrival)
            continue;
        if (move_in(patch, base, BASE_PRIORITY))
            return true;
        /* One that builds on another patch has to lie above it, whatever the search path says. */
        if (priority_of(base) > patch->rank && move_in(patch, base, priority_of(base)))
            return true;
    }
    patch->tried_arrival = last_arrival;
    return false;
}

static bool bring_base(Archive *base, Archive *first, int least_priority)
{
    if (strcmp(base->folder, first->folder) == 0)
        return true;
    /* It shares another folder, and two patches must not take it from each other. */
    if (base->supplier)
        return false;
    /* Its own patches go back to waiting, and so follow it. */
    patches_separate(base);
    first->has_guests = true;
    return show_only_own_files(first) && move_in(base, first, least_priority);
}

static bool pile_up(Archive *patch, Archive *first)
{
    int priority = BASE_PRIORITY;
    for (size_t i = 0; i < patch->base_ids.count; i++) {
        Archive *base = find_base(patch, i);
        if (!base || !bring_base(base, first, priority))
            return false;
        if (priority_of(base) > priority)
            priority = priority_of(base);
    }
    return move_in(patch, first, priority);
}

/* For bases that lie in several folders. False if it has changed nothing. */
static bool gather_bases(Archive *patch)
{
    if (patch->base_ids.count < 2 || patch->was_refused || !has_its_bases(patch))
        return false;
    Archive *first = find_base(patch, 0);
    if (!first)
        return false;
    patch->was_refused = !pile_up(patch, first);
    /* No base may stay in another's folder for nothing. */
    if (patch->was_refused && first->supplier)
        patches_separate(first);
    return true;
}

/* False if it has changed nothing. */
static bool serve_waiting_patches(void)
{
    bool has_changed = false;
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *patch = pak_in_use(mount);
        if (patch && is_waiting(patch) && (join_any_folder(patch) || gather_bases(patch)))
            has_changed = true;
    }
    return has_changed;
}

/* Brings each waiting patch together with its bases, if they are all there. */
static void settle_patches(void)
{
    if (waiting_count == 0)
        return;
    while (serve_waiting_patches())
        continue;
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *archive = archive_of(mount);
        if (archive)
            archive->was_refused = false;
    }
}

void patches_add(const Mount *added, bool is_appended)
{
    static int patch_count;
    Archive *archive = archive_of(added);
    if (!archive)
        return;
    archive->point = added->point;
    if (!archive->is_pak)
        return;
    archive->arrival = ++last_arrival;
    if (archive->is_patch) {
        patch_count++;
        archive->rank = is_appended ? -patch_count : patch_count;
    }
    replaced_add(archive);
    settle_patches();
}

void patches_remove(Archive *archive)
{
    waiting_count -= archive->is_patch;
    if (!archive->is_pak)
        return;
    replaced_remove(archive);
    settle_patches();
}

/* ---- What each shows ---- */

typedef struct Inquiry {
    const Archive *archive;
    bool is_found;
} Inquiry;

static void check_supplier(void *context, const VfsSupplier *supplier)
{
    Inquiry *inquiry = context;
    if (supplier->is_hidden && inquiry->archive->is_patch)
        return;
    if (strcmp(supplier->source, inquiry->archive->supplier) == 0)
        inquiry->is_found = true;
}

bool archive_shows(const Archive *archive, const char *tree_path)
{
    if (!archive->supplier)
        return !archive->is_patch && !archive->is_replaced;
    Inquiry inquiry = {.archive = archive};
    (void)vfs_which(libvfs, "tree", tree_path, check_supplier, &inquiry);
    return inquiry.is_found;
}
