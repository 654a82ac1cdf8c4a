/* Turns a RAR's entries into a catalog, and groups their data into blocks. */
#include "rar.h"

#include <stdio.h>

const Fault rar_encrypted = {VFS_ERROR_UNSUPPORTED,
                             "it is encrypted, and a RAR archive's encryption is not supported"};
const Fault rar_unknown_method = {
    VFS_ERROR_UNSUPPORTED,
    "it is compressed by a method from before RAR 2.9 or after RAR 6, which is not supported"};
static const Fault unreachable = {
    VFS_ERROR_UNSUPPORTED, "in this solid RAR archive it follows a file that is not supported"};

VfsStatus rar_malformed(const RarScan *scan)
{
    return source_damaged(&scan->contents->source, "a header is malformed or fails its checksum");
}

VfsStatus rar_refuse_encrypted(const RarScan *scan)
{
    return vfs_fail(scan->contents->host, VFS_ERROR_UNSUPPORTED,
                    "the RAR archive is encrypted, which is not supported");
}

VfsStatus rar_refuse_volume(const RarScan *scan)
{
    return vfs_fail(scan->contents->host, VFS_ERROR_UNSUPPORTED,
                    "it is one volume of a split RAR archive, which is not supported");
}

VfsStatus rar_read_header(RarScan *scan, size_t size, VfsReader *out)
{
    const VfsHost *host = scan->contents->host;
    const Source *source = &scan->contents->source;
    if (!source_holds(source, scan->offset, size))
        return source_truncated(source);
    if (!VFS_RESERVE(host, scan->header, scan->header_capacity, size))
        return VFS_ERROR_NO_MEMORY;
    *out = vfs_reader(scan->header, size);
    return source_read(source, scan->offset, scan->header, size);
}

VfsStatus rar_pass(RarScan *scan, size_t header_bytes, uint64_t data_bytes)
{
    const Source *source = &scan->contents->source;
    if (!source_holds(source, scan->offset + header_bytes, data_bytes))
        return source_truncated(source);
    scan->offset += header_bytes + data_bytes;
    return VFS_OK;
}

const char *rar_copy_name(VfsReader name, char *out)
{
    size_t bytes = vfs_part_size(name.left, 0, VFS_MAX_PATH_BYTES);
    if (bytes > 0)
        memcpy(out, name.next, bytes);
    out[bytes] = '\0';
    return out;
}

/* Notes what a compressed file leaves for the next, and says whether it goes on from the last. */
static bool follow_chain(RarScan *scan, RarEntry *entry)
{
    bool continues = entry->is_solid && scan->follows_compressed;
    if (continues && scan->follows_fault && !entry->fault)
        entry->fault = &unreachable;
    scan->follows_compressed = true;
    scan->follows_fault = entry->fault != NULL;
    return continues;
}

static VfsStatus add_data(RarScan *scan, RarEntry *entry, Item *item)
{
    Contents *contents = scan->contents;
    Unpacker *unpacker = &contents->unpacker;
    bool joins_block = scan->joins_stored && scan->follows_compressed && !scan->follows_fault;
    if (entry->data.is_compressed)
        joins_block = follow_chain(scan, entry);
    if (entry->fault)
        return VFS_OK;
    if (!entry->data.is_compressed && entry->data.packed.size != entry->data.size)
        return rar_malformed(scan);

    if (!VFS_RESERVE(contents->host, contents->rar_data, contents->rar_data_capacity,
                     unpacker->entry_count + 1))
        return VFS_ERROR_NO_MEMORY;
    item->first = unpacker->entry_count;
    item->is_packed = true;
    contents->rar_data[item->first] = entry->data;
    VfsStatus status = joins_block ? VFS_OK : unpack_add_block(unpacker, &(Block){0});
    if (status != VFS_OK)
        return status;
    return unpack_add_entry(unpacker, entry->data.size, entry->data.checksum);
}

VfsStatus rar_add(RarScan *scan, RarEntry *entry)
{
    Contents *contents = scan->contents;
    Item item = {.modified_ns = entry->modified_ns};
    if (entry->kind == RAR_FOLDER)
        return contents_add(contents, entry->path, VFS_KIND_FOLDER, &item);
    if (entry->kind == RAR_HARD_LINK)
        return contents_add_hard_link(contents, entry->path, entry->target);
    if (entry->target)
        return contents_add_link(contents, entry->path, entry->target, 0);

    if (entry->data.size > INT64_MAX)
        return rar_malformed(scan);
    VfsStatus status = entry->data.size > 0 ? add_data(scan, entry, &item) : VFS_OK;
    if (status != VFS_OK || entry->kind == RAR_OLD_VERSION)
        return status;
    if (entry->kind == RAR_LINK && item.is_packed)
        return contents_add_link(contents, entry->path, NULL, item.first);
    item.size = entry->data.size;
    item.fault = entry->fault;
    return contents_add(contents, entry->path, VFS_KIND_FILE, &item);
}

/* For each entry that a cut has taken, a lower mount would supply an older file. */
static VfsStatus add_entries(RarScan *scan, VfsStatus (*next)(RarScan *scan))
{
    const VfsHost *host = scan->contents->host;
    for (size_t count = 0; !scan->has_ended; count++) {
        if (scan->offset == scan->contents->source.size)
            return vfs_fail(
                host, VFS_ERROR_DAMAGED,
                "the RAR archive is truncated, or was written with no end marker, as by "
                "RAR 2; if it is whole, pack it again");
        if (host->is_cancelled())
            return VFS_ERROR_CANCELLED;
        /* The catalog does not count what it skips or replaces. */
        if (count > 2 * VFS_CATALOG_MAX_ENTRIES)
            return vfs_catalog_too_many(host);
        VfsStatus status = next(scan);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

VfsStatus rar_scan(Contents *contents)
{
    const VfsHost *host = contents->host;
    uint8_t signature[RAR5_SIGNATURE_BYTES];
    VfsStatus status = source_read(&contents->source, 0, signature, sizeof signature);
    if (status != VFS_OK)
        return status;
    bool is_version_5 = memcmp(signature, RAR5_SIGNATURE, RAR5_SIGNATURE_BYTES) == 0;
    if (!is_version_5 && memcmp(signature, RAR4_SIGNATURE, RAR4_SIGNATURE_BYTES) != 0)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "it is a RAR archive in a format after RAR 5, which is not supported");

    (void)snprintf(contents->format_name, sizeof contents->format_name, "RAR %d",
                   is_version_5 ? 5 : 4);
    contents->rar_writer = is_version_5 ? &rar5_writer : &rar4_writer;
    contents->unpacker.open_block = rar_open;
    contents->unpacker.context = contents;
    contents_keep_targets_packed(contents);
    RarScan scan = {.contents = contents,
                    .offset = is_version_5 ? RAR5_SIGNATURE_BYTES : RAR4_SIGNATURE_BYTES};
    status = add_entries(&scan, is_version_5 ? rar5_next : rar4_next);
    host->release(host, scan.header);
    return status;
}
