/* Looks beside the output for a patch that needs the pak which is there now.
 *
 * A pak that is made from itself cannot be had back, so that is refused. Packing a folder over it
 * is how a base is rebuilt, with its patches to follow, so that only gets a note. */
#include "packer.h"

#include <stdio.h>
#include <string.h>

/* The ids by which a patch can name one pak. */
typedef struct Ids {
    VfsContentId version;
    VfsLineage lineage;
} Ids;

typedef struct Search {
    const Packer *packer;
    Ids old;
    Ids new; /* zeroes until the index is written */
    bool is_found;
} Search;

typedef void PakFunction(const Pak *pak, Search *search);

/* Passes over what is no pak, or cannot be read. */
static VfsStatus look_at(Search *search, const char *path, PakFunction *look)
{
    const Packer *packer = search->packer;
    VfsHandle *file = NULL;
    VfsStatus status = packer->host->open(packer->destination, path, VFS_READ, &file);
    if (status == VFS_OK) {
        Pak pak;
        status = index_open(&pak, file, path);
        if (status == VFS_OK)
            look(&pak, search);
        index_close(&pak);
    }
    packer->host->close(file);
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

static void note_old_ids(const Pak *pak, Search *search)
{
    search->old.version = lineage_id(pak);
    search->old.lineage.own_id = pak->lineage.own_id;
    search->old.lineage.former_id = pak->lineage.former_id;
}

static bool is_base(const Pak *patch, size_t number, const Ids *ids)
{
    const VfsLayer patch_layer = {.bases = patch->bases, .lineage = &patch->lineage};
    const VfsLayer base_layer = {.id = ids->version, .lineage = &ids->lineage};
    return vfs_serves_as_base(&base_layer, &patch_layer, number);
}

static void note_if_dependent(const Pak *pak, Search *search)
{
    for (size_t i = 0; i < pak->trailer.base_count; i++)
        search->is_found |= is_base(pak, i, &search->old) && !is_base(pak, i, &search->new);
}

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot : "";
}

/* Only files with the output's extension are opened. `out` gets the patch's path, or "". */
static VfsStatus find_patch(Search *search, char *out)
{
    const Packer *packer = search->packer;
    const VfsHost *host = packer->host;
    const char *output = packer->output_path;
    const char *slash = strrchr(output, '/');
    int folder_bytes = slash ? (int)(slash + 1 - output) : 0;
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%.*s",
                   folder_bytes > 1 ? folder_bytes - 1 : folder_bytes, output);
    VfsListing listing = {0};
    VfsStatus status = host->list(packer->destination, out, &listing);
    if (status != VFS_ERROR_NO_MEMORY)
        status = VFS_OK;
    for (size_t i = 0; i < listing.count && status == VFS_OK && !search->is_found; i++) {
        const VfsEntry *entry = &listing.entries[i];
        if (entry->kind != VFS_KIND_FILE ||
            strcmp(extension_of(entry->name), extension_of(output + folder_bytes)) != 0)
            continue;
        (void)snprintf(out, VFS_MAX_PATH_BYTES, "%.*s%s", folder_bytes, output, entry->name);
        status = look_at(search, out, note_if_dependent);
    }
    host->free_listing(&listing);
    if (!search->is_found)
        out[0] = '\0';
    return status;
}

VfsStatus dependents_check(Packer *packer)
{
    bool is_made_from_itself = packer->task != TASK_PACK || packer->output_is_source;
    if (!is_made_from_itself && (!packer->output_exists || !packer->options.notice))
        return VFS_OK;
    Search search = {.packer = packer,
                     .new = {pak_id_of_hash(packer->version_id), packer->lineage}};
    VfsStatus status = look_at(&search, packer->output_path, note_old_ids);
    if (status != VFS_OK || vfs_is_no_id(&search.old.version))
        return status;

    char patch[VFS_MAX_PATH_BYTES];
    status = find_patch(&search, patch);
    if (status != VFS_OK || patch[0] == '\0')
        return status;
    if (is_made_from_itself)
        return vfs_fail(packer->host, VFS_ERROR_DENIED,
                        "the patch %s needs %s as it is; put the change in another patch, or move "
                        "that one away first",
                        patch, packer->options.output);
    packer_notice(packer, "the patch %s fits only the old %s; pack it again, or remove it", patch,
                  packer->options.output);
    return VFS_OK;
}
