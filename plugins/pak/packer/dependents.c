/* Looks beside the output for a patch that needs the pak which is there now.
 *
 * A pak that is made from itself cannot be had back, so that is refused. Packing a folder over it
 * is how a base is rebuilt, with its patches to follow, so that only gets a note. */
#include "packer.h"

#include <stdio.h>
#include <string.h>

typedef struct Ids {
    VfsContentId own;
    bool needs_base;
} Ids;

/* What is no pak, or cannot be read, has an id of zeroes and needs nothing. */
static VfsStatus read_ids(const Packer *packer, const char *path, VfsContentId base, Ids *out)
{
    *out = (Ids){0};
    VfsHandle *file = NULL;
    VfsStatus status = packer->host->open(packer->destination, path, VFS_READ, &file);
    if (status == VFS_OK) {
        Pak pak;
        status = index_open(&pak, file, path);
        if (status == VFS_OK)
            out->own = pak_content_id(&pak.trailer);
        for (size_t i = 0; status == VFS_OK && i < pak.trailer.base_count; i++)
            out->needs_base |= memcmp(&pak.bases[i].id, &base, sizeof base) == 0;
        index_close(&pak);
    }
    packer->host->close(file);
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot : "";
}

/* Only files with the output's extension are opened. `out` gets the patch's path, or "". */
static VfsStatus find_patch(const Packer *packer, VfsContentId base, char *out)
{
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
    Ids ids = {0};
    for (size_t i = 0; i < listing.count && status == VFS_OK && !ids.needs_base; i++) {
        const VfsEntry *entry = &listing.entries[i];
        if (entry->kind != VFS_KIND_FILE ||
            strcmp(extension_of(entry->name), extension_of(output + folder_bytes)) != 0)
            continue;
        (void)snprintf(out, VFS_MAX_PATH_BYTES, "%.*s%s", folder_bytes, output, entry->name);
        status = read_ids(packer, out, base, &ids);
    }
    host->free_listing(&listing);
    if (!ids.needs_base)
        out[0] = '\0';
    return status;
}

VfsStatus dependents_check(Packer *packer)
{
    static const VfsContentId none;
    bool is_made_from_itself = packer->task != TASK_PACK || packer->output_is_source;
    if (!is_made_from_itself && (!packer->output_exists || !packer->options.notice))
        return VFS_OK;
    Ids old;
    VfsStatus status = read_ids(packer, packer->output_path, none, &old);
    if (status != VFS_OK || memcmp(&old.own, &none, sizeof none) == 0 ||
        memcmp(&old.own, &packer->output_id, sizeof none) == 0)
        return status;

    char patch[VFS_MAX_PATH_BYTES];
    status = find_patch(packer, old.own, patch);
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
