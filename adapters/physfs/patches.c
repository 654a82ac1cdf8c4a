/* A patch needs its bases below it in one folder of the tree, but a game mounts in any order. So a
 * patch waits until its bases are there, and then joins the folder of the first, as do the others.
 * A base's place in the search path shows its files as patched, and the patch's place shows only
 * the patch's own files. */
#include "archive.h"

/* As vfs_describe writes one, in hexadecimal. */
#define ID_DIGITS (2 * sizeof(VfsContentId))

static Archive *archive_of(const Mount *mount)
{
    bool is_archive = mount->archiver == &libvfs_archiver && !mount->is_configured;
    return is_archive ? mount->archive : NULL;
}

static bool is_waiting(const Archive *archive)
{
    return archive->is_patch && !archive->guest_mount;
}

/* ---- Finding bases ---- */

static void note_id(void *ids, const char *label, const char *value)
{
    if (strcmp(label, "content id") == 0 || strcmp(label, "base") == 0)
        names_add(ids, value);
}

/* Put off until a patch needs it, since it opens the archive again. */
static void describe(Archive *archive)
{
    if (archive->is_described)
        return;
    archive->is_described = true;
    Names ids = {0};
    io_source_offer(archive->source);
    VfsStatus status = vfs_describe(libvfs, NULL, archive->location, note_id, &ids);
    io_source_offer(NULL);
    if (status == VFS_OK && !ids.has_failed)
        archive->ids = ids.items;
    else
        PHYSFS_freeList(ids.items);
}

bool is_patch(Archive *archive)
{
    describe(archive);
    return archive->ids && archive->ids[1];
}

static Archive *find_base(const char *id)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *base = archive_of(mount);
        if (!base)
            continue;
        describe(base);
        if (base->ids && strncmp(base->ids[0], id, ID_DIGITS) == 0)
            return base;
    }
    return NULL;
}

static bool has_its_bases(const Archive *patch)
{
    for (char **id = patch->ids + 1; *id; id++) {
        const Archive *base = find_base(*id);
        if (!base || is_waiting(base))
            return false;
    }
    return true;
}

/* ---- Bringing them together ---- */

static void note_supplier(void *context, const VfsMountInfo *info)
{
    Archive *archive = context;
    const VfsMount *mount = archive->guest_mount ? archive->guest_mount : archive->mount;
    if (info->mount == mount && info->opened_count > 0)
        archive->supplier = copy_text(info->opened[0]);
}

static bool show_only_own_files(Archive *archive)
{
    if (!archive->supplier)
        (void)vfs_each_mount(libvfs, note_supplier, archive);
    return archive->supplier != NULL;
}

void patches_separate(const Archive *member)
{
    char folder[FOLDER_BYTES];
    memcpy(folder, member->folder, sizeof folder);
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *archive = archive_of(mount);
        if (archive && strcmp(archive->folder, folder) == 0)
            archive_go_home(archive);
    }
}

/* It ends up above all that has `least_priority`, since among equals the later mount wins. */
static bool move_in(Archive *guest, const char *folder, int least_priority)
{
    guest->guest_priority = least_priority;
    if (guest->is_patch && guest->rank > least_priority)
        guest->guest_priority = guest->rank;
    if (archive_mount(guest, folder, guest->guest_priority, &guest->guest_mount) != VFS_OK)
        return false;
    memcpy(guest->folder, folder, sizeof guest->folder);
    if (show_only_own_files(guest))
        return true;
    archive_go_home(guest);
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
    return show_only_own_files(first) && move_in(base, first->folder, least_priority);
}

static bool join(Archive *patch, Archive *first)
{
    int priority = BASE_PRIORITY;
    for (char **id = patch->ids + 1; *id; id++) {
        Archive *base = find_base(*id);
        if (!base || !bring_base(base, first, priority))
            return false;
        if (base->guest_mount && base->guest_priority > priority)
            priority = base->guest_priority;
    }
    return move_in(patch, first->folder, priority);
}

static void try_to_join(Archive *patch)
{
    Archive *first = find_base(patch->ids[1]);
    patch->was_refused = !first || !join(patch, first);
    /* No base may stay in another's folder for nothing. */
    if (patch->was_refused && first && first->supplier)
        patches_separate(first);
}

static Archive *find_ready_patch(void)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *patch = archive_of(mount);
        if (patch && is_waiting(patch) && !patch->was_refused && has_its_bases(patch))
            return patch;
    }
    return NULL;
}

void patches_settle(void)
{
    for (Archive *patch = find_ready_patch(); patch; patch = find_ready_patch())
        try_to_join(patch);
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
    if (archive->is_patch) {
        patch_count++;
        archive->rank = is_appended ? -patch_count : patch_count;
    }
    patches_settle();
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
        return !archive->is_patch;
    Inquiry inquiry = {.archive = archive};
    (void)vfs_which(libvfs, "tree", tree_path, check_supplier, &inquiry);
    return inquiry.is_found;
}
