/* Writing, making, removing and renaming. Each aims at the winner's own path, even a marker's, so
 * that a tree below can tell whether the result would be hidden. */
#include "nocase.h"

#define TRIAL_NAME ".vfs-trial" /* opened and discarded, so it never appears */

static bool is_real(VfsKind kind)
{
    return kind != 0 && kind != VFS_KIND_DELETED;
}

/* What is made past the rank limit could never be read. Which rank a write lands in is the tree's
 * to know, and it refuses a write at or in the limiter exactly when that lies above. */
static VfsStatus check_rank_limit(const Resolution *target)
{
    const VfsHost *host = target->nocase->host;
    if (target->rank_limit == NO_RANK_LIMIT || target->count > 0)
        return VFS_OK;
    const char *limiter = target->paths.bytes + target->limiter.path_offset;
    char path[VFS_MAX_PATH_BYTES];
    memcpy(path, limiter, strlen(limiter) + 1);
    VfsStatus status = target->limiter.kind == VFS_KIND_FOLDER
                           ? path_extend(host, path, strlen(path), TRIAL_NAME, strlen(TRIAL_NAME))
                           : VFS_OK;
    if (status != VFS_OK)
        return status;
    VfsHandle *trial = NULL;
    status = host->open(target->nocase->below, path, VFS_WRITE | VFS_NO_SYNC, &trial);
    host->close(trial);
    if (status == VFS_ERROR_READ_ONLY)
        return vfs_explain(host, status, "%s", limiter);
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

/* Free `out` and drop `claim` whatever the result. */
static VfsStatus find_target(Nocase *nocase, const char *path, Claim **claim, Resolution *out)
{
    VfsStatus status = claim_take(nocase, path, claim);
    if (status != VFS_OK) {
        *out = (Resolution){.nocase = nocase};
        return status;
    }
    status = resolve(nocase, claim_path(*claim), TO_CHANGE, out);
    return status == VFS_OK ? check_rank_limit(out) : status;
}

static VfsStatus open_target(VfsHandle *file, const Resolution *target)
{
    Writer *writer = file->state;
    uint32_t mode = file->mode;
    /* What is hidden must not be edited back into sight. */
    bool is_hidden = target->is_hidden || target->kind == VFS_KIND_DELETED;
    if (is_hidden && (mode & VFS_UPDATE))
        return VFS_ERROR_NOT_FOUND;
    if (target->is_hidden && target->rank_limit != NO_RANK_LIMIT)
        mode = VFS_WRITE | (mode & (VFS_PRIVATE | VFS_NO_SYNC | VFS_IF_UNCHANGED));

    writer->folder_bytes = target->folder_bytes;
    VfsStatus status = text_add(file->host, &writer->path, target->path, strlen(target->path));
    if (status != VFS_OK)
        return status;
    /* A disk makes missing folders now, and a RAM disk at the commit. */
    status = file->host->open(file->layer->below, target->path, mode | file->hints, &file->below);
    follow_note(target->nocase, target->path, target->folder_bytes);
    return status;
}

VfsStatus writer_open(VfsHandle *file, const char *path)
{
    Writer *writer = file->state;
    Resolution target;
    VfsStatus status = find_target(file->layer->state, path, &writer->claim, &target);
    if (status == VFS_OK)
        status = open_target(file, &target);
    resolution_free(&target);
    return status;
}

/* The layer below watches only its own spelling, and another stack may have made a second since
 * the open. A plain save replaces that one, as it would have if that had come first. */
static VfsStatus commit_beside(VfsHandle *file, const Resolution *now)
{
    const VfsHost *host = file->host;
    const char *path = ((const Writer *)file->state)->path.bytes;
    bool has_rival = is_real(now->kind) && strcmp(now->path, path) != 0;
    if (is_real(now->kind) && (file->mode & VFS_CREATE_ONLY))
        return vfs_fail(host, VFS_ERROR_EXISTS, "already exists, as %s", now->path);
    if (has_rival && ((file->mode & VFS_IF_UNCHANGED) || now->kind != VFS_KIND_FILE))
        return vfs_fail(host, VFS_ERROR_BUSY, "another writer has made it, as %s", now->path);
    VfsStatus status = host->commit(file->below);
    if (status != VFS_OK || !has_rival)
        return status;
    status = host->rename(file->layer->below, path, now->path);
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "cannot replace %s", now->path);
}

static VfsStatus commit_new_file(VfsHandle *file)
{
    const Writer *writer = file->state;
    Resolution now;
    VfsStatus status = resolve(file->layer->state, claim_path(writer->claim), TO_CHANGE, &now);
    if (status == VFS_OK)
        status = commit_beside(file, &now);
    resolution_free(&now);
    return status;
}

VfsStatus writer_commit(VfsHandle *file)
{
    const Writer *writer = file->state;
    if (!writer->claim)
        return VFS_OK;
    VfsStatus status =
        file->mode & VFS_WRITE ? commit_new_file(file) : file->host->commit(file->below);
    follow_note(file->layer->state, writer->path.bytes, writer->folder_bytes);
    return status;
}

void writer_close(VfsHandle *file)
{
    Writer *writer = file->state;
    claim_drop(file->layer->state, writer->claim);
    file->host->release(file->host, writer->path.bytes);
}

VfsStatus nocase_make_folder(VfsLayer *layer, const char *path)
{
    Nocase *nocase = layer->state;
    Claim *claim = NULL;
    Resolution target;
    VfsStatus status = find_target(nocase, path, &claim, &target);
    if (status == VFS_OK) {
        status = layer->host->make_folder(layer->below, target.path);
        follow_note(nocase, target.path, target.folder_bytes);
    }
    resolution_free(&target);
    claim_drop(nocase, claim);
    return status;
}

static VfsStatus find_source(Nocase *nocase, const char *path, Resolution *out)
{
    VfsStatus status = resolve(nocase, path, TO_CHANGE, out);
    if (status != VFS_OK)
        return status;
    /* On Windows, a watch keeps a folder and those above it from being moved or removed. */
    if (out->kind == VFS_KIND_FOLDER)
        follow_stop(nocase, out->path);
    return out->is_hidden || out->kind == VFS_KIND_DELETED ? VFS_ERROR_NOT_FOUND : VFS_OK;
}

static VfsStatus refuse_entry(void *context, const VfsEntry *entry)
{
    (void)context;
    return is_real(entry->kind) ? VFS_ERROR_NOT_EMPTY : VFS_OK;
}

/* Those in lower layers stay, as they would under one spelling. */
static VfsStatus remove_other_folders(const Resolution *folder)
{
    const Nocase *nocase = folder->nocase;
    VfsStatus status = list_winners(folder, refuse_entry, NULL);
    for (size_t i = 1; i < folder->count && status == VFS_OK; i++)
        if (folder->spellings[i].rank == folder->spellings[0].rank)
            status = nocase->host->remove(nocase->below, folder->spellings[i].path);
    return status;
}

VfsStatus nocase_remove(VfsLayer *layer, const char *path)
{
    Nocase *nocase = layer->state;
    Resolution source;
    VfsStatus status = find_source(nocase, path, &source);
    if (status == VFS_OK && source.kind == VFS_KIND_FOLDER && source.count > 1)
        status = remove_other_folders(&source);
    if (status == VFS_OK) {
        status = layer->host->remove(layer->below, source.path);
        follow_note(nocase, source.path, source.folder_bytes);
    }
    resolution_free(&source);
    return status;
}

/* `target` is the source itself, which is to take the last name of `to`. */
static VfsStatus respell(Resolution *target, const char *to)
{
    const VfsHost *host = target->nocase->host;
    const Spelling *spellings = target->spellings;
    /* The rename would replace that one, or let it win. */
    if (target->count > 1 && spellings[1].rank == spellings[0].rank && is_real(spellings[1].kind))
        return vfs_fail(host, VFS_ERROR_EXISTS, "it also exists as %s", spellings[1].path);
    size_t end = strlen(to);
    while (end > 0 && to[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && to[start - 1] != '/')
        start--;
    return path_extend(host, target->path, target->folder_bytes, to + start, end - start);
}

static VfsStatus move(const Resolution *source, const char *to)
{
    Nocase *nocase = source->nocase;
    Claim *claim = NULL;
    Resolution target;
    VfsStatus status = find_target(nocase, to, &claim, &target);
    if (status == VFS_OK && target.count > 0 && strcmp(source->path, target.path) == 0)
        status = respell(&target, to);
    if (status == VFS_OK) {
        status = nocase->host->rename(nocase->below, source->path, target.path);
        follow_note(nocase, source->path, source->folder_bytes);
        follow_note(nocase, target.path, target.folder_bytes);
    }
    resolution_free(&target);
    claim_drop(nocase, claim);
    return status;
}

VfsStatus nocase_rename(VfsLayer *layer, const char *from, const char *to)
{
    Resolution source;
    VfsStatus status = find_source(layer->state, from, &source);
    if (status == VFS_OK && source.kind == VFS_KIND_FOLDER && source.count > 1)
        status = vfs_fail(layer->host, VFS_ERROR_UNSUPPORTED,
                          "it is merged from %s and %s, which cannot be moved as one", source.path,
                          source.spellings[1].path);
    if (status == VFS_OK)
        status = move(&source, to);
    resolution_free(&source);
    return status;
}
