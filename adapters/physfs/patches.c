/* A patch needs its bases below it in one folder of the tree, but a game mounts in any order. So a
 * patch waits until its bases are there, and then joins their folder. The base's place in the
 * search path shows the patched game, and the patch's place shows only the patch's own files. */
#include "archive.h"

#include <limits.h>

static Archive *archive_of(const Mount *mount)
{
    bool is_archive = mount->archiver == &libvfs_archiver && !mount->is_configured;
    return is_archive ? mount->archive : NULL;
}

static void note_base(void *context, const char *label, const char *value)
{
    (void)value;
    bool *has_base = context;
    if (strcmp(label, "base") == 0)
        *has_base = true;
}

bool is_patch(const Archive *archive)
{
    bool has_base = false;
    io_source_offer(archive->source);
    VfsStatus status = vfs_describe(libvfs, NULL, archive->location, note_base, &has_base);
    io_source_offer(NULL);
    return status == VFS_OK && has_base;
}

static void note_supplier(void *context, const VfsMountInfo *info)
{
    Archive *patch = context;
    if (info->mount == patch->mount && info->opened_count > 0)
        patch->supplier = copy_text(info->opened[0]);
}

static bool join(Archive *patch, const Archive *base)
{
    memcpy(patch->folder, base->folder, sizeof patch->folder);
    /* One that builds on another patch has to lie above it, whatever the search path says. */
    if (archive_mount(patch, patch->rank) != VFS_OK && archive_mount(patch, INT_MAX) != VFS_OK)
        return false;
    (void)vfs_each_mount(libvfs, note_supplier, patch);
    if (!patch->supplier)
        archive_unmount(patch);
    return patch->mount != NULL;
}

static bool join_any_base(Archive *patch)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        const Archive *base = archive_of(mount);
        if (base && !base->is_patch && join(patch, base))
            return true;
    }
    return false;
}

/* Offers a base, and the patches that have joined it, to those that wait. */
static void offer_base(const Archive *base)
{
    bool has_grown = true;
    while (has_grown) {
        has_grown = false;
        for (const Mount *mount = search_path; mount; mount = mount->next) {
            Archive *patch = archive_of(mount);
            if (patch && !patch->mount && join(patch, base))
                has_grown = true;
        }
    }
}

void patches_settle(const Mount *added, bool is_appended)
{
    static int patch_count;
    Archive *archive = archive_of(added);
    if (!archive)
        return;
    if (archive->is_patch) {
        patch_count++;
        archive->rank = is_appended ? -patch_count : patch_count;
        if (!join_any_base(archive))
            return;
    }
    offer_base(archive);
}

void patches_withdraw(const Archive *gone)
{
    bool has_withdrawn = false;
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *patch = archive_of(mount);
        if (!patch || !patch->is_patch || !patch->mount || strcmp(patch->folder, gone->folder) != 0)
            continue;
        archive_unmount(patch);
        has_withdrawn = true;
    }
    for (const Mount *mount = search_path; mount && has_withdrawn; mount = mount->next) {
        const Archive *base = archive_of(mount);
        if (base && !base->is_patch)
            offer_base(base);
    }
}

typedef struct Inquiry {
    const char *supplier;
    bool is_found;
} Inquiry;

static void check_supplier(void *context, const VfsSupplier *supplier)
{
    Inquiry *inquiry = context;
    if (!supplier->is_hidden && strcmp(supplier->source, inquiry->supplier) == 0)
        inquiry->is_found = true;
}

bool patch_supplies(Archive *patch, const char *tree_path)
{
    if (!patch->mount)
        return false;
    Inquiry inquiry = {.supplier = patch->supplier};
    (void)vfs_which(libvfs, "tree", tree_path, check_supplier, &inquiry);
    return inquiry.is_found;
}
