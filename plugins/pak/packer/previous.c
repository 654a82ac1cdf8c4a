/* What a pak builds on: the bases of a patch, or the pak that is being changed. Their entries are
 * merged into the scan, to be kept or to be marked as deleted. */
#include "packer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static VfsStatus check_is_pak(const Packer *packer, const VfsLayer *layer)
{
    if (layer->plugin == packer->plugin && layer->container && !pak_of(layer)->v1)
        return VFS_OK;
    return vfs_fail(packer->host, VFS_ERROR_FORMAT,
                    "%s is not a pak of version 2 or later; \"vfs pack\" makes one of it",
                    layer->location ? layer->location : layer->name);
}

/* A game that ships one codec must not be given a patch that needs another. */
static VfsStatus inherit(Packer *packer)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < packer->old_count && status == VFS_OK; i++) {
        const VfsLayer *old = packer->olds[i];
        if ((status = check_is_pak(packer, old)) != VFS_OK)
            break;
        for (size_t j = 0; j < i; j++)
            if (vfs_same_id(&packer->olds[j]->lineage->own_id, &old->lineage->own_id))
                return vfs_fail(packer->host, VFS_ERROR_ARGUMENT, "%s and %s are the same base",
                                packer->olds[j]->location, old->location);
        packer->old_has_no_names |= !pak_has_names(pak_of(old));
        if (!packer->options.codec && pak_of(old)->trailer.source_bytes > 0)
            packer->options.codec = rules_codec_to_follow(packer, &pak_of(old)->header);
    }
    packer->options.no_names |= packer->old_has_no_names;
    return status;
}

static VfsStatus open_bases(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    VfsStatus status = host->open_overlay(host, NULL, options->bases, options->base_count,
                                          packer->olds, &packer->previous);
    /* The content does not say which instance of a filter has the key. */
    if (status != VFS_OK && status != VFS_ERROR_NO_MEMORY && options->devices)
        status = host->open_overlay(host, options->devices, options->bases, options->base_count,
                                    packer->olds, &packer->previous);
    return status;
}

VfsStatus previous_open(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    size_t count = packer->task == TASK_PACK ? options->base_count : 1;
    if (count == 0)
        return VFS_OK;
    if (count > PAK_MAX_BASES)
        return vfs_fail(host, VFS_ERROR_LIMIT, "a patch has %d bases at most", PAK_MAX_BASES);
    if (!(packer->olds = vfs_allocate_zeroed(host, count, sizeof(VfsLayer *))))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = packer->task == TASK_PACK
                           ? open_bases(packer)
                           : host->open_tree(host, options->devices, options->output, packer->olds);
    if (status != VFS_OK)
        return status;
    if (packer->task != TASK_PACK)
        packer->previous = packer->olds[0];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) /* a base that another replaces is passed over */
        if (packer->olds[i])
            packer->olds[kept++] = packer->olds[i];
    packer->old_count = kept;
    return inherit(packer);
}

/* For hashes, and for entries, which start with one. */
static int compare_hashes(const void *left, const void *right)
{
    return pak_compare_hashes(*(const PakHash *)left, *(const PakHash *)right);
}

static bool holds(const PakHash *hashes, size_t count, PakHash hash)
{
    return count > 0 && bsearch(&hash, hashes, count, sizeof hash, compare_hashes);
}

static VfsStatus find_removal(const Packer *packer, const char *typed, PakHash *out)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    PakEntry entry = {0};
    VfsStatus status = typed ? packer->host->normalise(typed, scratch, &path) : VFS_ERROR_ARGUMENT;
    if (status == VFS_OK && path[0] == '\0')
        return vfs_fail(packer->host, VFS_ERROR_BAD_PATH, "the root cannot be removed");
    if (status == VFS_OK)
        status = index_find(pak_of(packer->previous), path, &entry);
    if (entry.kind == PAK_KIND_FOLDER && status == VFS_OK && packer->old_has_no_names)
        status = vfs_fail(packer->host, VFS_ERROR_UNSUPPORTED,
                          "the pak has no names, so what this folder holds is not known");
    *out = entry.hash;
    return status == VFS_OK ? VFS_OK : vfs_explain(packer->host, status, "%s", typed ? typed : "");
}

VfsStatus previous_find_removals(Packer *packer)
{
    size_t count = packer->options.path_count;
    if (!(packer->removals = vfs_allocate_zeroed(packer->host, count, sizeof(PakHash))))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = find_removal(packer, packer->options.paths[i], &packer->removals[i]);
    qsort(packer->removals, count, sizeof(PakHash), compare_hashes);
    packer->removal_count = count;
    return status;
}

static VfsStatus clash(const Packer *packer, const char *path, bool is_folder)
{
    VfsStatus status =
        vfs_fail(packer->host, VFS_ERROR_EXISTS, "the pak has a %s of that name; remove that first",
                 is_folder ? "file" : "folder");
    return source_explain(packer, status, path);
}

/* `path` is that of an old entry which the source lacks. */
static VfsStatus add_old(Packer *packer, size_t folder, const char *path, const VfsEntry *old)
{
    Item item = {.parent = (uint32_t)folder, .fate = FATE_DELETE};
    if (packer->task != TASK_PACK) {
        PakEntry entry;
        VfsStatus status = index_find(pak_of(packer->previous), path, &entry);
        if (status != VFS_OK || holds(packer->removals, packer->removal_count, entry.hash))
            return status;
        item.is_folder = entry.kind == PAK_KIND_FOLDER;
        item.size = item.is_folder ? 0 : entry.size;
        item.first = item.is_folder ? 0 : entry.first;
        item.fate = FATE_KEEP;
        item.was_there = true;
    }
    return item_append(packer, item, old->name);
}

static VfsStatus merge(Packer *packer, size_t folder, char *path, const VfsListing *old,
                       const Item *fresh, size_t fresh_count)
{
    size_t folder_bytes = strlen(path);
    VfsStatus status = VFS_OK;
    for (size_t i = 0, j = 0; (i < fresh_count || j < old->count) && status == VFS_OK;) {
        const VfsEntry *entry = j < old->count ? &old->entries[j] : NULL;
        int order = !entry             ? -1
                    : i == fresh_count ? 1
                                       : strcmp(packer->names + fresh[i].name, entry->name);
        bool is_there = order >= 0 && path_extend(path, folder_bytes, entry->name);
        j += order >= 0;
        if (order > 0) {
            status = is_there ? add_old(packer, folder, path, entry) : VFS_OK;
            continue;
        }
        Item item = fresh[i++];
        item.was_there = is_there && item.is_folder == (entry->kind == VFS_KIND_FOLDER);
        status = is_there && !item.was_there && packer->task != TASK_PACK
                     ? clash(packer, path, item.is_folder)
                     : item_append(packer, item, NULL);
    }
    return status;
}

VfsStatus previous_merge(Packer *packer, size_t folder, size_t first_child)
{
    const VfsHost *host = packer->host;
    size_t count = packer->item_count - first_child;
    for (size_t i = 0; i < count && packer->old_has_no_names; i++)
        packer->items[first_child + i].was_there = true; /* for all that is known */
    if (!packer->items[folder].was_there || packer->old_has_no_names)
        return VFS_OK;

    char path[VFS_MAX_PATH_BYTES];
    item_path(packer, folder, path);
    VfsListing old = {0};
    Item *fresh = vfs_allocate_zeroed(host, count, sizeof *fresh);
    VfsStatus status = fresh ? host->list(packer->previous, path, &old) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK) {
        memcpy(fresh, packer->items + first_child, count * sizeof *fresh);
        packer->item_count = first_child;
        status = merge(packer, folder, path, &old, fresh, count);
    }
    host->free_listing(&old);
    host->release(host, fresh);
    return status;
}

/* The hashes of the items, sorted. In a change in place, also finds which are there,
 * and checks their kinds. */
static VfsStatus hash_items(const Packer *packer, PakHash *out)
{
    char path[VFS_MAX_PATH_BYTES];
    for (size_t i = 0; i < packer->item_count; i++) {
        PakEntry old;
        out[i] = pak_hash(path, item_path(packer, i, path));
        if (packer->task == TASK_PACK)
            continue;
        Item *item = &packer->items[i];
        item->was_there = index_find(pak_of(packer->previous), path, &old) == VFS_OK;
        if (item->was_there && item->is_folder != (old.kind == PAK_KIND_FOLDER))
            return clash(packer, path, item->is_folder);
    }
    qsort(out, packer->item_count, sizeof *out, compare_hashes);
    return VFS_OK;
}

/* Whether one of the old paks above `index` has a say on this hash. */
static VfsStatus is_superseded(const Packer *packer, size_t index, PakHash hash, bool *out)
{
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    PakEntry entry;
    while (++index < packer->old_count && status == VFS_ERROR_NOT_FOUND)
        status = index_find_hash(pak_of(packer->olds[index]), hash, &entry);
    *out = status == VFS_OK;
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static VfsStatus sweep(Packer *packer, size_t index, const PakHash *named)
{
    const Pak *old = pak_of(packer->olds[index]);
    VfsStatus status = VFS_OK;
    for (uint64_t slot = 0; slot < index_slot_count(old) && status == VFS_OK; slot++) {
        PakEntry entry;
        bool superseded = false;
        if ((status = index_slot(old, slot, &entry)) != VFS_OK || entry.kind == PAK_KIND_NONE ||
            entry.kind == PAK_KIND_DELETED || holds(named, packer->item_count, entry.hash) ||
            holds(packer->removals, packer->removal_count, entry.hash) ||
            (status = is_superseded(packer, index, entry.hash, &superseded)) != VFS_OK ||
            superseded)
            continue;
        if (!VFS_RESERVE(packer->host, packer->unnamed, packer->unnamed_capacity,
                         packer->unnamed_count + 1))
            return VFS_ERROR_NO_MEMORY;
        packer->unnamed[packer->unnamed_count++] =
            packer->task == TASK_PACK ? (PakEntry){.hash = entry.hash, .kind = PAK_KIND_DELETED}
                                      : entry;
    }
    return status;
}

/* A patch with no names also marks all that was in a folder which it deletes. The next patch could
 * not tell otherwise which of the old files are gone. */
VfsStatus previous_merge_unnamed(Packer *packer)
{
    if (packer->old_count == 0 || !packer->options.no_names)
        return VFS_OK;
    PakHash *named = vfs_allocate_zeroed(packer->host, packer->item_count, sizeof *named);
    VfsStatus status = named ? hash_items(packer, named) : VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < packer->old_count && status == VFS_OK; i++)
        status = sweep(packer, i, named);
    packer->host->release(packer->host, named);
    return status;
}
