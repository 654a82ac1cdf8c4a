#include "contents.h"

#include <stdio.h>

#define NS_PER_SECOND 1000000000
#define TICKS_PER_SECOND 10000000
#define SECONDS_FROM_1601_TO_1970 11644473600
#define DAYS_BEFORE_1970 719468 /* from March of the year 0 */

static VfsStatus scan(Contents *contents, const char *location)
{
    VfsStatus status = vfs_catalog_start(&contents->catalog, contents->host, 0);
    if (status == VFS_OK)
        status = unpack_start(&contents->unpacker, &contents->source, &contents->store);
    if (status != VFS_OK)
        return status;
    switch (contents->source.format) {
    case FORMAT_7Z: return sevenzip_scan(contents, location);
    case FORMAT_ISO: return iso_scan(contents);
    case FORMAT_RAR: return rar_scan(contents);
    default: return tar_scan(contents);
    }
}

static void free_scan(Contents *contents)
{
    const VfsHost *host = contents->host;
    naming_free(&contents->naming);
    vfs_catalog_free(&contents->catalog);
    unpack_free(&contents->unpacker);
    host->release(host, contents->block_table);
    host->release(host, contents->rar_data);
    host->release(host, contents->items);
    host->release(host, contents->pieces);
}

VfsStatus contents_load(Contents *contents, VfsHandle *container, const char *location,
                        Limits limits, const VfsEncoding *encoding)
{
    const VfsHost *host = container->host;
    Naming naming = {.host = host, .encoding = encoding};
    *contents = (Contents){.host = host, .naming = naming};
    VfsStatus status = store_start(&contents->store, host, limits);
    if (status == VFS_OK)
        status = source_open(&contents->source, container, &contents->store.limits);
    if (status == VFS_OK)
        status = scan(contents, location);
    /* Short text in another encoding can pass for UTF-8, so one name that does not speaks against
     * all. */
    naming.prefers_encoding =
        contents->naming.has_ambiguous_name && contents->naming.doubts.foreign_count > 0;
    if (status != VFS_OK || !naming.prefers_encoding)
        return status;
    free_scan(contents);
    *contents = (Contents){
        .host = host, .store = contents->store, .source = contents->source, .naming = naming};
    return scan(contents, location);
}

void contents_free(Contents *contents)
{
    if (!contents->host)
        return;
    free_scan(contents);
    store_free(&contents->store);
}

VfsStatus contents_add_name(Contents *contents, const char *path, VfsKind kind, uint64_t value)
{
    Name name;
    name_read(&contents->naming, path, &name);
    VfsStatus status = vfs_catalog_add_or_skip(&contents->catalog, name.text, strlen(name.text),
                                               VFS_CATALOG_COPY, kind, value);
    if (status != VFS_OK)
        return status;
    return name_examine(&contents->naming, &name, &contents->catalog);
}

VfsStatus contents_add_link(Contents *contents, const char *path, const char *target,
                            uint64_t value)
{
    Name name;
    Name target_name;
    name_read(&contents->naming, path, &name);
    name_read(&contents->naming, target, &target_name);
    VfsStatus status =
        vfs_catalog_add_link(&contents->catalog, name.text, strlen(name.text), VFS_CATALOG_COPY,
                             target ? target_name.text : NULL, value);
    if (status != VFS_OK)
        return status;
    return name_examine(&contents->naming, &name, &contents->catalog);
}

VfsStatus contents_add_hard_link(Contents *contents, const char *path, const char *target)
{
    Name name;
    name_read(&contents->naming, target, &name);
    const VfsCatalogEntry *earlier =
        vfs_catalog_find_stored(&contents->catalog, name.text, strlen(name.text));
    if (earlier && earlier->kind != VFS_KIND_FOLDER)
        return contents_add_name(contents, path, (VfsKind)earlier->kind, earlier->value);
    return contents_add_link(contents, path, "", 0);
}

/* A link's target is its content, so it is decoded only once it is needed. */
static VfsStatus read_target(void *context, uint64_t entry, char *out, size_t *out_bytes)
{
    Contents *contents = context;
    uint64_t size = unpack_size(&contents->unpacker, (size_t)entry);
    *out_bytes = VFS_MAX_PATH_BYTES;
    if (size >= VFS_MAX_PATH_BYTES)
        return VFS_OK;
    uint64_t offset = 0;
    VfsStatus status = unpack_entry(&contents->unpacker, (size_t)entry, &offset);
    if (status == VFS_OK)
        status = store_read(&contents->store, offset, out, (size_t)size);
    if (status != VFS_OK)
        return status;
    out[size] = '\0';
    Name target;
    name_read(&contents->naming, out, &target);
    *out_bytes = (size_t)size;
    if (target.reading == VFS_NAME_AS_STORED)
        return VFS_OK;
    *out_bytes = strlen(target.text);
    memcpy(out, target.text, vfs_part_size(*out_bytes, 0, VFS_MAX_PATH_BYTES));
    return VFS_OK;
}

void contents_keep_targets_packed(Contents *contents)
{
    contents->catalog.read_target = read_target;
    contents->catalog.target_context = contents;
}

static void note_fault(Contents *contents, const char *path, VfsKind kind, const Fault *fault)
{
    if (kind == VFS_KIND_FOLDER)
        contents->has_faulty_folder = true;
    if (contents->first_fault)
        return;
    contents->first_fault = fault;
    Name name;
    name_read(&contents->naming, path, &name);
    (void)snprintf(contents->first_fault_text, sizeof contents->first_fault_text, "%.200s: %s",
                   name.text[0] ? name.text : "its root", fault->text);
}

VfsStatus contents_add(Contents *contents, const char *path, VfsKind kind, const Item *item)
{
    const VfsHost *host = contents->host;
    /* The catalog does not count what it skips or replaces. The root may have an item too. */
    if (contents->item_count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(host);
    if (!VFS_RESERVE(host, contents->items, contents->item_capacity, contents->item_count + 1))
        return VFS_ERROR_NO_MEMORY;
    size_t number = contents->item_count++;
    contents->items[number] = *item;
    if (item->fault)
        note_fault(contents, path, kind, item->fault);
    return contents_add_name(contents, path, kind, number);
}

int64_t time_in_ns(int64_t seconds, int64_t nanoseconds)
{
    if (seconds <= INT64_MIN / NS_PER_SECOND || seconds >= INT64_MAX / NS_PER_SECOND)
        return 0;
    return seconds * NS_PER_SECOND + nanoseconds;
}

int64_t utc_seconds(const struct tm *time)
{
    /* Years are counted from March, so that a leap day is the last of its year. */
    int64_t months = ((int64_t)time->tm_year + 1900) * 12 + time->tm_mon - 2;
    int64_t year = months / 12;
    int64_t days_before_year = year * 365 + year / 4 - year / 100 + year / 400;
    int64_t days_before_month = (months % 12 * 153 + 2) / 5; /* each five months have 153 */
    int64_t days = days_before_year + days_before_month + time->tm_mday - 1 - DAYS_BEFORE_1970;
    return ((days * 24 + time->tm_hour) * 60 + time->tm_min) * 60 + time->tm_sec;
}

int64_t windows_time_in_ns(uint64_t ticks)
{
    return time_in_ns((int64_t)(ticks / TICKS_PER_SECOND) - SECONDS_FROM_1601_TO_1970,
                      (int64_t)(ticks % TICKS_PER_SECOND) * 100);
}
