/* Writers without zip64, such as the macOS Finder, store a size modulo 2^32. Only decoding shows
 * the true size of a deflated entry. That is too slow to do for every large one, so it is done at
 * the open where there are signs of wrapping, and otherwise once a read has run into it. */
#include "entry.h"

#include <inttypes.h>

#define SAMPLE_BYTES ((size_t)256 << 10)
#define LEAST_SAMPLED_BYTES ((uint64_t)32 << 20) /* for a smaller entry, a sample slows loading */
#define HOP_BYTES ((uint64_t)64 << 20)           /* between chances to cancel */
#define MARGIN_BYTES ((uint64_t)1 << 20)         /* more than a method's reader decodes ahead */

bool size_may_wrap(const ZipRecord *record)
{
    return record->method == METHOD_DEFLATE && !record->has_zip64_size &&
           record->packed_bytes >= (record->raw_bytes + ONE_WRAP) / MOST_DEFLATE_RATIO;
}

static VfsStatus open_unsized(ZipEntry *entry, uint64_t packed_bytes, VfsMethodReader **out)
{
    VfsMethodInput input = {packed_fetch, &entry->packed, packed_bytes, INT64_MAX};
    return entry->method->open(entry->method, entry->host, &input, out);
}

/* Decodes on from `from`. VFS_ERROR_DAMAGED if the content does not go on to `to`. */
static VfsStatus reach(const ZipEntry *entry, VfsMethodReader *reader, uint64_t from, uint64_t to)
{
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && from < to) {
        if (entry->host->is_cancelled())
            return VFS_ERROR_CANCELLED;
        from += vfs_part_size(to, from, HOP_BYTES);
        uint8_t byte = 0;
        size_t got = 0;
        status = entry->method->read(reader, from, &byte, 1, &got);
    }
    return status;
}

/* Adds 4 GiB for as long as the content comes that far. Reading checks the result. */
static VfsStatus measure(ZipEntry *entry, uint64_t *size)
{
    VfsMethodReader *reader = NULL;
    VfsStatus status = open_unsized(entry, entry->packed.size, &reader);
    uint64_t reached = 0;
    while (status == VFS_OK) {
        uint64_t goal = *size + ONE_WRAP - MARGIN_BYTES;
        status = reach(entry, reader, reached, goal);
        reached = goal;
        if (status == VFS_OK)
            *size += ONE_WRAP;
    }
    entry->method->close(reader);
    return status == VFS_ERROR_DAMAGED ? VFS_OK : status;
}

/* Whether the rest, if it is compressed as well as the start, holds 2 GiB more than is stated. */
static VfsStatus sample(ZipEntry *entry, bool *looks_wrapped)
{
    uint64_t sample_count = entry->packed.size / SAMPLE_BYTES;
    VfsMethodReader *reader = NULL;
    VfsStatus status = open_unsized(entry, SAMPLE_BYTES, &reader);
    if (status == VFS_OK)
        status = reach(entry, reader, 0, (entry->size + ONE_WRAP / 2) / sample_count);
    entry->method->close(reader);
    *looks_wrapped = status == VFS_OK;
    return status == VFS_ERROR_DAMAGED ? VFS_OK : status;
}

static VfsStatus note_size(const ZipEntry *entry, uint64_t size)
{
    EntryNotes *notes = ledger_make(entry->ledger, entry->number);
    if (!notes)
        return VFS_ERROR_NO_MEMORY;
    uint64_t noted = notes->size;
    while (noted < size && !atomic_compare_exchange_weak(&notes->size, &noted, size))
        continue;
    return VFS_OK;
}

VfsStatus size_settle(ZipEntry *entry, const ZipRecord *record)
{
    uint64_t noted = entry_notes(entry)->size;
    if (noted > 0) {
        entry->size = noted;
        return VFS_OK;
    }
    /* Deflate adds far less than a sixty-fourth to what it cannot compress. */
    bool looks_wrapped = entry->packed.size > entry->size + entry->size / 64;
    bool was_streamed = record->flags & FLAG_DESCRIPTOR;
    VfsStatus status = VFS_OK;
    if (!looks_wrapped && was_streamed && entry->size >= LEAST_SAMPLED_BYTES)
        status = sample(entry, &looks_wrapped);
    else if (!looks_wrapped)
        return VFS_OK;
    if (status == VFS_OK && looks_wrapped)
        status = measure(entry, &entry->size);
    return status == VFS_OK ? note_size(entry, entry->size) : status;
}

VfsStatus size_confirm(ZipEntry *entry)
{
    uint64_t size = entry_notes(entry)->size;
    VfsStatus status = VFS_OK;
    if (size <= entry->size) {
        size = entry->size;
        status = measure(entry, &size);
    }
    if (status != VFS_OK || size == entry->size)
        return status;
    status = note_size(entry, size);
    if (status != VFS_OK)
        return status;
    return vfs_fail(entry->host, VFS_ERROR_UNSUPPORTED,
                    "the entry holds %" PRIu64 " bytes and not the stated %" PRIu64
                    ", because the zip lacks zip64 and keeps sizes modulo 4 GiB; while the zip "
                    "stays mounted, the entry now opens with its true size",
                    size, entry->size);
}
