/* Compares a stack with the folder that its archive was made from. */
#include "trial.h"

#include <inttypes.h>

#define PIECE_BYTES ((size_t)1 << 20)

static bool read_source(Trial *trial, VfsStatus status, const char *path)
{
    if (status != VFS_OK)
        decide(trial, VERDICT_BROKEN, "cannot read \"%s\" in %s: %s", path, trial->source_folder,
               trial->host->error_text(status));
    return goes_on(trial);
}

static void compare_file(Trial *trial, VfsLayer *source, const char *path)
{
    uint8_t *theirs = trial->buffer;
    uint8_t *ours = trial->buffer + PIECE_BYTES;
    VfsHandle *original = NULL;
    read_source(trial, trial->host->open(source, path, VFS_READ, &original), path);
    VfsFile *file = step_open(trial, path, VFS_READ);
    size_t wanted = PIECE_BYTES;
    for (uint64_t offset = 0; wanted == PIECE_BYTES && goes_on(trial); offset += PIECE_BYTES) {
        size_t got = 0;
        read_source(trial, trial->host->read(original, offset, theirs, PIECE_BYTES, &wanted), path);
        must_succeed(trial, vfs_read_at(file, offset, ours, PIECE_BYTES, &got), "vfs_read_at");
        size_t same = 0;
        while (same < got && same < wanted && ours[same] == theirs[same])
            same++;
        if (same < got || same < wanted)
            decide(trial, VERDICT_BROKEN, "%s differs from the folder's file at byte %" PRIu64,
                   path, offset + same);
    }
    vfs_discard(file);
    trial->host->close(original);
}

/* Fails if the stack lists a name that `originals` lacks, or lacks one of its files. */
static void compare_names(Trial *trial, const char *folder, const VfsListing *originals)
{
    VfsListing listing;
    VfsStatus status = vfs_list(trial->vfs, trial->devices, folder, &listing);
    if (is_declined(status))
        return;
    if (status != VFS_ERROR_NOT_FOUND) /* many formats keep no empty folder */
        must_succeed(trial, status, "vfs_list");
    for (size_t i = 0; i < listing.count; i++)
        if (kind_in(originals, listing.entries[i].name) != listing.entries[i].kind)
            decide(trial, VERDICT_BROKEN, "the listing of \"%s\" has \"%s\", unlike the folder",
                   folder, listing.entries[i].name);
    for (size_t i = 0; i < originals->count; i++) {
        const VfsEntry *entry = &originals->entries[i];
        if (entry->kind == VFS_KIND_UNUSABLE || entry->problem || kind_in(&listing, entry->name))
            continue;
        char path[VFS_MAX_PATH_BYTES];
        if (entry->kind == VFS_KIND_FILE ||
            (vfs_path_join(path, folder, entry->name) && try_listing(trial, path) == VFS_OK))
            decide(trial, VERDICT_BROKEN, "the listing of \"%s\" lacks \"%s\"", folder,
                   entry->name);
    }
    vfs_listing_free(&listing);
}

/* NOLINTNEXTLINE(misc-no-recursion): the length of a path limits the depth */
static void compare_folder(Trial *trial, VfsLayer *source, const char *folder)
{
    VfsListing originals;
    if (read_source(trial, trial->host->list(source, folder, &originals), folder))
        compare_names(trial, folder, &originals);
    for (size_t i = 0; i < originals.count && goes_on(trial); i++) {
        const VfsEntry *entry = &originals.entries[i];
        char path[VFS_MAX_PATH_BYTES];
        if (entry->problem || !vfs_path_join(path, folder, entry->name))
            continue;
        if (entry->kind == VFS_KIND_FILE)
            compare_file(trial, source, path);
        else if (entry->kind == VFS_KIND_FOLDER)
            compare_folder(trial, source, path);
    }
    trial->host->free_listing(&originals);
}

static void check_against_folder(Trial *trial)
{
    VfsLayer *source = NULL;
    VfsStatus status = trial->host->open_tree(trial->host, NULL, trial->source_folder, &source);
    if (read_source(trial, status, ""))
        compare_folder(trial, source, "");
    trial->host->release_layer(source);
}

const Rule equal_to_folder = {
    "it holds what its source folder holds",
    "Check how the index is read: its first and last entries, long names, and where each file's "
    "bytes start and end.",
    .check = check_against_folder};
