/* Reads a list of names into memory, as UTF-8. */
#include "reader.h"
#include "vfs_text.h"

static bool is_utf16(const V1List *list)
{
    return list->bytes >= 2 &&
           (memcmp(list->text, "\xFF\xFE", 2) == 0 || memcmp(list->text, "\xFE\xFF", 2) == 0);
}

static uint32_t unit_at(const V1List *list, size_t index)
{
    const uint8_t *bytes = (const uint8_t *)list->text;
    size_t high = bytes[0] == 0xFF;
    return (uint32_t)bytes[2 * index + high] << 8 | bytes[2 * index + 1 - high];
}

/* Windows tools save "Unicode" text so. Half a pair becomes invalid UTF-8, which names nothing. */
static VfsStatus convert_utf16(const VfsHost *host, V1List *list)
{
    size_t units = list->bytes / 2;
    char *text = vfs_allocate(host, 3 * units);
    if (!text)
        return VFS_ERROR_NO_MEMORY;
    size_t used = 0;
    for (size_t i = 1; i < units; i++) {
        uint32_t code = unit_at(list, i);
        if (code >> 10 == 0xD800 >> 10 && i + 1 < units &&
            unit_at(list, i + 1) >> 10 == 0xDC00 >> 10)
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit_at(list, ++i) & 0x3FF));
        used += vfs_utf8_put(code, text + used);
    }
    host->release(host, list->text);
    *list = (V1List){.text = text, .bytes = used};
    return VFS_OK;
}

VfsStatus v1_list_load(VfsHandle *file, uint64_t offset, uint64_t size, V1List *out)
{
    const VfsHost *host = file->host;
    if (size > V1_MAX_LIST_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT, "the list of names is over the limit of %zu MiB",
                        V1_MAX_LIST_BYTES >> 20);
    if (!(out->text = vfs_allocate(host, (size_t)size + 1)))
        return VFS_ERROR_NO_MEMORY;
    out->bytes = (size_t)size;
    VfsStatus status = vfs_read_exactly(file, offset, out->text, out->bytes);
    return status == VFS_OK && is_utf16(out) ? convert_utf16(host, out) : status;
}

VfsStatus v1_list_load_location(const VfsHost *host, const char *location, V1List *out)
{
    VfsLayer *layer = NULL;
    VfsHandle *file = NULL;
    uint64_t size = 0;
    VfsStatus status = host->open_location(host, NULL, location, &layer);
    if (status == VFS_OK)
        status = host->open(layer, location, VFS_READ, &file);
    if (status == VFS_OK)
        status = host->size(file, &size);
    if (status == VFS_OK)
        status = v1_list_load(file, 0, size, out);
    host->close(file);
    host->release_layer(layer);
    /* "Not found" would pass for the answer about the file that the game asked for. */
    return status == VFS_ERROR_NOT_FOUND ? vfs_fail(host, VFS_ERROR_CONFIG, "there is no such file")
                                         : status;
}
