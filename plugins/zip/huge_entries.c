/* A writer without zip64, such as the macOS Finder, lets sizes and offsets wrap at 4 GiB. An offset
 * that is below the one before it shows a wrap, but an entry that itself takes 4 GiB or more hides
 * one. Such entries are found by looking for the headers that follow them. */
#include "format.h"

/* The most that a local header and a descriptor can add to an entry's data. */
#define MOST_FRAMING_BYTES (LOCAL_BYTES + 2 * UINT16_MAX + 24)

typedef struct HugeSearch {
    ZipDirectory *directory;
    uint64_t missing_bytes; /* how much further on the directory lies than the entries explain */
    uint64_t found_bytes;
    ZipRecord previous;
    bool has_previous;
    HugeEntry *entries;
    size_t count;
    size_t capacity;
} HugeSearch;

static VfsStatus note_last(void *context, const ZipRecord *record)
{
    *(uint64_t *)context = record->header_offset;
    return VFS_OK;
}

/* What follows the previous entry starts at `next_offset`, which is `lost_distance` later than the
 * directory says. If a gap accounts for that, the entry itself is as large as stated. */
static VfsStatus add_huge_entry(HugeSearch *search, uint64_t next_offset, uint64_t lost_distance)
{
    const VfsHost *host = search->directory->container->host;
    if (!VFS_RESERVE(host, search->entries, search->capacity, search->count + 1))
        return VFS_ERROR_NO_MEMORY;
    const ZipRecord *record = &search->previous;
    uint64_t spare_bytes = next_offset - record->header_offset - record->packed_bytes;
    HugeEntry huge = {.record_offset = (uint32_t)record->key, .lost_distance = lost_distance};
    if (spare_bytes % ONE_WRAP <= MOST_FRAMING_BYTES)
        huge.lost_packed_bytes = spare_bytes / ONE_WRAP * ONE_WRAP;
    search->entries[search->count++] = huge;
    search->found_bytes += lost_distance;
    return VFS_OK;
}

/* An entry's header lies a multiple of 4 GiB too far on if the one before it is huge. */
static VfsStatus seek_header(void *context, const ZipRecord *record)
{
    HugeSearch *search = context;
    uint64_t offset = record->header_offset + search->found_bytes;
    uint64_t most_lost = search->missing_bytes - search->found_bytes;
    VfsStatus status = VFS_OK;
    for (uint64_t lost = 0; search->has_previous && most_lost > 0 && lost <= most_lost;
         lost += ONE_WRAP) {
        uint8_t bytes[4];
        status = vfs_read_exactly(search->directory->container, offset + lost, bytes, sizeof bytes);
        if (status != VFS_OK)
            return status;
        if (signature_of(bytes, sizeof bytes) != SIGNATURE_LOCAL)
            continue;
        if (lost > 0)
            status = add_huge_entry(search, offset + lost, lost);
        break;
    }
    search->previous = *record;
    search->previous.header_offset += search->found_bytes;
    search->has_previous = true;
    return status;
}

VfsStatus directory_find_huge_entries(ZipDirectory *directory)
{
    uint64_t directory_offset = directory->end.directory_offset;
    uint64_t last_offset = directory_offset;
    VfsStatus status = directory_walk(directory, note_last, &last_offset);
    if (status != VFS_OK || last_offset >= directory_offset)
        return status;
    HugeSearch search = {.directory = directory,
                         .missing_bytes = (directory_offset - last_offset) / ONE_WRAP * ONE_WRAP};
    status = directory_walk(directory, seek_header, &search);
    if (status == VFS_OK && search.found_bytes < search.missing_bytes)
        status =
            add_huge_entry(&search, directory_offset, search.missing_bytes - search.found_bytes);
    directory->huge_entries = search.entries;
    directory->huge_count = search.count;
    return status;
}
