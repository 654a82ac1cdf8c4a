/* Reading the scanned files, and noticing if they change meanwhile. */
#include "packer.h"
#include "vfs_secret_key.h"

#include <string.h>

size_t item_path(const Packer *packer, size_t item, char *out)
{
    /* Built backwards from the end of the buffer; the scan made sure that it fits. */
    char *end = out + VFS_MAX_PATH_BYTES - 1;
    char *start = end;
    for (; item != 0; item = packer->items[item].parent) {
        const char *name = item_name(packer, item);
        size_t bytes = strlen(name);
        if (start != end)
            *--start = '/';
        start -= bytes;
        memcpy(start, name, bytes); /* NOLINT(bugprone-not-null-terminated-result) */
    }
    *end = '\0';
    memmove(out, start, (size_t)(end - start) + 1);
    return (size_t)(end - start);
}

PakHash item_hash(const Packer *packer, size_t item)
{
    char path[VFS_MAX_PATH_BYTES];
    size_t bytes = item_path(packer, item, path);
    return pak_hash(path, bytes);
}

VfsStatus source_explain(const Packer *packer, VfsStatus status, const char *path)
{
    const char *source = packer->source ? packer->options.source : packer->options.output;
    bool separate = path[0] != '\0' && source[strlen(source) - 1] != '/';
    return vfs_explain(packer->host, status, "%s%s%s", source, separate ? "/" : "", path);
}

static VfsStatus source_explain_item(const Packer *packer, VfsStatus status, size_t item)
{
    char path[VFS_MAX_PATH_BYTES];
    item_path(packer, item, path);
    return source_explain(packer, status, path);
}

static VfsStatus changed(const Packer *packer)
{
    return vfs_fail(packer->host, VFS_ERROR_IO, "it changed while it was being packed; pack again");
}

VfsStatus source_open(const Packer *packer, size_t item, VfsHandle **out)
{
    char path[VFS_MAX_PATH_BYTES];
    item_path(packer, item, path);
    VfsStatus status = packer->host->open(packer->source, path, VFS_READ, out);
    uint64_t size = 0;
    if (status == VFS_OK)
        status = protection_check_input(packer, *out);
    if (status == VFS_OK) {
        /* A file is read to its end, or else not used, unless the caller says otherwise. */
        packer->host->defer_checks(*out, true);
        status = packer->host->size(*out, &size);
    }
    if (status == VFS_OK && size != packer->items[item].size)
        status = changed(packer);
    if (status == VFS_OK)
        return VFS_OK;
    packer->host->close(*out);
    *out = NULL;
    return source_explain(packer, status, path);
}

VfsStatus source_read(const Packer *packer, size_t item, VfsHandle *file, uint64_t offset,
                      void *buffer, size_t size)
{
    size_t got = 0;
    VfsStatus status = packer->host->read(file, offset, buffer, size, &got);
    if (status == VFS_OK && got != size)
        status = changed(packer);
    return status == VFS_OK ? VFS_OK : source_explain_item(packer, status, item);
}

VfsStatus source_check_not_secret(const Packer *packer, size_t item, const void *head, size_t size)
{
    if (!vfs_is_secret_key_file(head, size))
        return VFS_OK;
    return source_explain_item(packer,
                               vfs_fail(packer->host, VFS_ERROR_DENIED,
                                        "is a secret key, which a pak must not ship; move it, "
                                        "or leave it out with --exclude"),
                               item);
}

static VfsStatus check_item(void *context, size_t index, unsigned worker)
{
    const Packer *packer = context;
    const Item *item = &packer->items[index];
    (void)worker;
    if (item->is_folder || item->fate == FATE_KEEP ||
        (item->size <= packer->options.block_bytes && !item->was_read_twice))
        return VFS_OK;
    char path[VFS_MAX_PATH_BYTES];
    item_path(packer, index, path);
    VfsStat stat;
    VfsStatus status = packer->host->stat(packer->source, path, VFS_STAT_EXACT, &stat);
    if (status == VFS_OK && (stat.size != item->size || stat.modified_ns != item->modified_ns))
        status = changed(packer);
    return status == VFS_OK ? VFS_OK : source_explain(packer, status, path);
}

/* A file that was read more than once, and saved in between, would be in the pak half old and half
 * new, or stand for a twin that it no longer equals. */
VfsStatus source_check_unchanged(Packer *packer)
{
    return packer->host->run_jobs(packer->host, packer->options.threads, packer->item_count,
                                  check_item, packer);
}
