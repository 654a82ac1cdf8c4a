#include "contents.h"

#include <stdio.h>

#define NS_PER_SECOND 1000000000

VfsStatus contents_load(Contents *contents, VfsHandle *container, const char *location,
                        Limits limits)
{
    *contents = (Contents){.host = container->host};
    VfsStatus status = store_start(&contents->store, contents->host, limits);
    if (status == VFS_OK)
        status = source_open(&contents->source, container, &contents->store);
    if (status == VFS_OK)
        status = catalog_start(&contents->catalog, contents->host, 0);
    if (status == VFS_OK)
        status = unpack_start(&contents->unpacker, &contents->source, &contents->store);
    if (status != VFS_OK)
        return status;
    switch (contents->source.format) {
    case FORMAT_7Z: return sevenzip_scan(contents, location);
    case FORMAT_ISO: return iso_scan(contents);
    default: return tar_scan(contents);
    }
}

void contents_free(Contents *contents)
{
    const VfsHost *host = contents->host;
    if (!host)
        return;
    catalog_free(&contents->catalog);
    unpack_free(&contents->unpacker);
    host->release(host, contents->block_table);
    host->release(host, contents->items);
    host->release(host, contents->pieces);
    store_free(&contents->store);
}

static void note_fault(Contents *contents, const char *path, VfsKind kind, const Fault *fault)
{
    if (kind == VFS_KIND_FOLDER)
        contents->has_faulty_folder = true;
    if (contents->first_fault)
        return;
    contents->first_fault = fault;
    (void)snprintf(contents->first_fault_text, sizeof contents->first_fault_text, "%.200s: %s",
                   path[0] ? path : "its root", fault->text);
}

VfsStatus contents_add(Contents *contents, const char *path, VfsKind kind, const Item *item)
{
    const VfsHost *host = contents->host;
    /* The catalog does not count what it skips or replaces. The root may have an item too. */
    if (contents->item_count > CATALOG_MAX_ENTRIES)
        return catalog_too_many(host);
    Item *items = host->reserve(host, contents->items, &contents->item_capacity,
                                contents->item_count + 1, sizeof *items);
    if (!items)
        return VFS_ERROR_NO_MEMORY;
    contents->items = items;
    size_t number = contents->item_count++;
    items[number] = *item;
    if (item->fault)
        note_fault(contents, path, kind, item->fault);
    return catalog_add_or_skip(&contents->catalog, path, strlen(path), CATALOG_COPY, kind, number);
}

int64_t time_in_ns(int64_t seconds, int64_t nanoseconds)
{
    if (seconds <= INT64_MIN / NS_PER_SECOND || seconds >= INT64_MAX / NS_PER_SECOND)
        return 0;
    return seconds * NS_PER_SECOND + nanoseconds;
}
