/* Turns the entries that libarchive finds in a tar into a catalog. */
#ifdef LIBRARIES_HAVE_NARROW_TIME
#undef _TIME_BITS /* archive_entry_mtime gives the time_t that it was built with */
#endif

#include "../contents.h"
#include "reader.h"

#include <stdio.h>

#define PAST_END_BYTES ((size_t)256 << 10)

typedef struct Scan {
    Contents *contents;
    Reader *reader;
    const char *path; /* of the current entry, as it is stored */
} Scan;

/* The bytes follow the header; a sparse file's, without their holes. libarchive quietly drops a
 * piece that overlaps another or the end, so the rest must add up to what it passes over. */
static VfsStatus find_pieces(Contents *contents, Reader *reader, Item *item)
{
    uint64_t end = reader_offset(reader);
    VfsStatus status = VFS_OK;
    if (archive_entry_sparse_reset(reader->entry) == 0) {
        status = layout_add(contents, item, (Piece){0, item->size, end});
        end += item->size;
    }
    la_int64_t offset = 0;
    la_int64_t size = 0;
    while (status == VFS_OK &&
           archive_entry_sparse_next(reader->entry, &offset, &size) == ARCHIVE_OK) {
        status = layout_add(contents, item, (Piece){(uint64_t)offset, (uint64_t)size, end});
        end += (uint64_t)size;
    }
    if (status == VFS_OK)
        status = reader_skip(reader);
    if (status == VFS_OK && reader_offset(reader) - end >= TAR_BLOCK_BYTES)
        return source_damaged(&contents->source, "an entry is not of the size that it claims");
    return status;
}

static VfsStatus add_item(const Scan *scan, VfsKind kind)
{
    struct archive_entry *entry = scan->reader->entry;
    Item item = {.modified_ns =
                     time_in_ns(archive_entry_mtime(entry), archive_entry_mtime_nsec(entry))};
    if (kind == VFS_KIND_FILE && archive_entry_size(entry) != 0) {
        item.size = (uint64_t)archive_entry_size(entry);
        VfsStatus status = find_pieces(scan->contents, scan->reader, &item);
        if (status != VFS_OK)
            return status;
    }
    return contents_add(scan->contents, scan->path, kind, &item);
}

static VfsStatus add_entry(Scan *scan)
{
    Contents *contents = scan->contents;
    struct archive_entry *entry = scan->reader->entry;
    /* The catalog does not count what it skips or replaces. */
    if (scan->reader->entry_count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(contents->host);
    EntryNames names = charset_names(entry);
    scan->path = names.path;
    /* In pax a hard link may bring the bytes along. */
    const char *target = names.hard_link;
    if (target && archive_entry_size(entry) == 0)
        return contents_add_hard_link(contents, scan->path, target);
    switch (archive_entry_filetype(entry)) {
    case AE_IFLNK:
        target = names.symbolic_link;
        return contents_add_link(contents, scan->path, target ? target : "", 0);
    case AE_IFDIR: return add_item(scan, VFS_KIND_FOLDER);
    case AE_IFREG: return add_item(scan, VFS_KIND_FILE);
    default:
        if (archive_entry_filetype(entry) == 0)
            return vfs_fail(contents->host, VFS_ERROR_UNSUPPORTED,
                            "it is a later volume of a multi-volume tar, which cannot be read");
        return contents_add_name(contents, scan->path, VFS_KIND_UNUSABLE, VFS_CATALOG_NO_VALUE);
    }
}

/* POSIX leaves the rest of the last record undefined, and old tools left their buffers there. */
static bool is_padding(const Source *source, uint64_t end, const uint8_t *bytes, size_t size)
{
    bool could_be = source->size % TAR_RECORD_BYTES == 0 && end + size == source->size &&
                    size >= 2 * TAR_BLOCK_BYTES && size <= TAR_RECORD_BYTES + TAR_BLOCK_BYTES &&
                    size % TAR_BLOCK_BYTES == 0 && is_zeroes(bytes, 2 * TAR_BLOCK_BYTES);
    for (size_t at = 0; could_be && at < size; at += TAR_BLOCK_BYTES)
        could_be = !has_tar_checksum(bytes + at);
    return could_be;
}

/* What looks like the end may be a stretch that was wiped, or the joint of two tars. */
static VfsStatus look_past_end(Contents *contents, uint64_t end)
{
    const VfsHost *host = contents->host;
    const Source *source = &contents->source;
    uint8_t *bytes = vfs_allocate(host, vfs_part_size(source->size, end, PAST_END_BYTES));
    VfsStatus status = bytes ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (uint64_t marker = end;
         status == VFS_OK && end < source->size && !contents->has_trailing_data;) {
        size_t size = vfs_part_size(source->size, end, PAST_END_BYTES);
        status = host->is_cancelled() ? VFS_ERROR_CANCELLED : source_read(source, end, bytes, size);
        contents->has_trailing_data =
            status == VFS_OK && !is_zeroes(bytes, size) && !is_padding(source, marker, bytes, size);
        end += size;
    }
    host->release(host, bytes);
    return status;
}

/* Some writers leave out the end marker, and so does a cut between two entries. Under a compression
 * filter the cut would have shown there. */
static VfsStatus check_tar_end(Contents *contents, const Reader *reader)
{
    const Source *source = &contents->source;
    uint64_t end = reader->header_offset;
    if (end == source->size && !source->container->was_read_whole)
        return vfs_fail(contents->host, VFS_ERROR_DAMAGED,
                        "the tar archive is truncated, or was written with no end marker");
    if (reader_offset(reader) - end < TAR_BLOCK_BYTES)
        return source->container->was_read_whole ? VFS_OK : source_truncated(source);
    /* libarchive also takes a header that was wiped, or one that nothing follows, for the end. */
    uint8_t bytes[2 * TAR_BLOCK_BYTES];
    size_t size = vfs_part_size(source->size - source->size % TAR_BLOCK_BYTES, end, sizeof bytes);
    VfsStatus status = source_read(source, end, bytes, size);
    if (status != VFS_OK)
        return status;
    if (is_zeroes(bytes, size))
        return look_past_end(contents, end);
    if (reader->has_met_end)
        return source_truncated(source);
    if (bytes[0] != 0)
        return VFS_OK; /* a label or a global header, before the end */
    return source_damaged(source, "a header is all zeroes");
}

static VfsStatus add_entries(Scan *scan)
{
    for (;;) {
        if (scan->contents->host->is_cancelled())
            return VFS_ERROR_CANCELLED;
        VfsStatus status = reader_next(scan->reader);
        if (status != VFS_OK)
            return status;
        if (!scan->reader->entry)
            return check_tar_end(scan->contents, scan->reader);
        status = add_entry(scan);
        if (status != VFS_OK)
            return status;
    }
}

VfsStatus tar_scan(Contents *contents)
{
    Scan scan = {.contents = contents};
    VfsStatus status = reader_open(&contents->source, &scan.reader);
    if (status == VFS_OK)
        status = add_entries(&scan);
    if (status == VFS_OK) {
        const char *name = archive_format_name(scan.reader->library);
        (void)snprintf(contents->format_name, sizeof contents->format_name, "%s",
                       name ? name : "tar");
    }
    reader_close(scan.reader);
    return status;
}
