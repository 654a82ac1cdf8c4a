/* Opening an entry, and what can be said of it without reading it. */
#include "entry.h"
#include "vfs_claimed_size.h"

#include <inttypes.h>

/* Past this, a copy costs more than a second read. */
#define MOST_KEPT_STORED_BYTES ((size_t)64 << 10)
/* Decoding once and keeping it is quicker than a pass to check and another to read. */
#define MOST_KEPT_BYTES ((size_t)32 << 20)
#define AES_VERSION_WITHOUT_CRC 2

static VfsStatus find_method(ZipEntry *entry, const ZipRecord *record)
{
    const VfsHost *host = entry->host;
    if (record->flags & FLAG_PATCH)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "the entry is PKWARE patch data, which is not supported");
    return toolbox_method(entry->toolbox, record->method, &entry->tool, &entry->method);
}

static bool has_possible_size(const ZipEntry *entry, uint16_t method)
{
    if (method == METHOD_STORED)
        return entry->size == entry->packed.size;
    if (method == METHOD_DEFLATE)
        return entry->size / MOST_DEFLATE_RATIO <= entry->packed.size;
    return entry->size <= INT64_MAX;
}

static bool awaits_check(const ZipEntry *entry)
{
    return entry->is_within_check_limit && !entry_notes(entry)->marks;
}

static size_t most_kept_bytes(const ZipEntry *entry)
{
    if (!entry->method)
        return MOST_KEPT_STORED_BYTES;
    return awaits_check(entry) ? MOST_KEPT_BYTES : SMALL_ENTRY_BYTES;
}

static VfsStatus find_data(ZipEntry *entry, const ZipSettings *settings,
                           const ZipDirectory *directory, const ZipRecord *record)
{
    VfsStatus status = find_method(entry, record);
    if (status == VFS_OK)
        status = toolbox_crc(entry->toolbox, &entry->update_crc);
    if (status == VFS_OK)
        status = packed_open(&entry->packed, settings, directory, record);
    if (status != VFS_OK)
        return status;
    if (!has_possible_size(entry, record->method))
        return vfs_fail(entry->host, VFS_ERROR_DAMAGED,
                        "the entry is damaged: its %" PRIu64
                        " bytes cannot give the size of %" PRIu64 " that it claims",
                        entry->packed.size, entry->size);
    entry->size_may_wrap = size_may_wrap(record);
    return entry->size_may_wrap ? size_settle(entry, record) : VFS_OK;
}

VfsStatus entry_open(ZipEntry *entry, const ZipSettings *settings, const ZipDirectory *directory,
                     const ZipRecord *record)
{
    const VfsHost *host = directory->container->host;
    entry->host = host;
    entry->toolbox = settings->toolbox;
    entry->ledger = &directory->ledger;
    entry->number = record_number(record->key);
    entry->size = record->raw_bytes;
    entry->crc = record->crc;
    entry->has_crc = record->aes_version != AES_VERSION_WITHOUT_CRC;
    VfsStatus status = find_data(entry, settings, directory, record);
    if (status != VFS_OK)
        return status;
    entry->is_within_check_limit = entry->size <= settings->check_limit_bytes;
    entry->is_kept = entry->size <= most_kept_bytes(entry);
    entry->lock = host->create_lock(host);
    if (!entry->lock)
        return VFS_ERROR_NO_MEMORY;
    if (entry->packed.has_second_keys && entry->size > 0)
        return entry_choose_keys(entry);
    /* No read will come to check an empty entry. */
    if (entry->size == 0 && (record->packed_bytes > 0 || entry->crc != 0))
        return entry_check_empty(entry);
    return VFS_OK;
}

void entry_advise(const ZipEntry *entry, VfsHandle *file)
{
    bool seeks_directly = !entry->method && (entry_is_bare(entry) || entry->packed.cipher);
    file->is_decrypted = entry->packed.is_encrypted;
    file->seek_is_costly = !seeks_directly && !entry->is_kept;
    file->size_is_doubtful = vfs_size_is_doubtful(entry->size, entry->packed.size);
    /* Cut into pieces, a read of the whole entry would need a pass to check it first. An archive
     * inside the zip is read in pieces anyway. */
    bool loses_by_pieces = awaits_check(entry) && !(file->hints & VFS_STAYS_OPEN);
    if (entry_is_bare(entry) && !loses_by_pieces)
        file->block_bytes = entry->packed.container->block_bytes;
}

/* Where in compressed data a byte lies can only be estimated. */
void entry_expect(const ZipEntry *entry, uint64_t offset, uint64_t size)
{
    VfsExtent extent = entry->packed.extent;
    if (offset >= entry->size)
        return;
    if (!entry->is_kept) {
        double ratio = (double)entry->packed.size / (double)entry->size;
        uint64_t rest = size < entry->size - offset ? entry->size - offset - size : 0;
        uint64_t before = (uint64_t)((double)offset * ratio);
        extent.offset += before;
        extent.size -= before + (uint64_t)((double)rest * ratio);
    }
    entry->host->expect(entry->packed.container, extent.offset, extent.size);
}

void entry_close(ZipEntry *entry)
{
    const VfsHost *host = entry->host;
    if (!host)
        return;
    if (entry->reader)
        entry->method->close(entry->reader);
    packed_close(&entry->packed);
    host->release(host, entry->coverage.ranges);
    host->release(host, entry->window.bytes);
    host->destroy_lock(host, entry->lock);
}
