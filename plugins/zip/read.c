/* Reading an entry, which has one checksum for all of it:
 *
 *   all of it            decoded into the caller's buffer, and checked
 *   part of a small one  the same into memory that the open file keeps
 *   part of a large one  a pass checks all of it and leaves marks, which each read has to match
 *
 * A reader that defers checks, or an entry over "check_limit", gets no pass. The read that
 * completes the entry then checks the bytes that were handed out. */
#include "entry.h"

#include <inttypes.h>

#define PASS_BYTES ((size_t)256 << 10)
#define WINDOW_BYTES ((size_t)96 << 10) /* an unaligned 64 KiB is then still one read below */

/* ---- All of it ---- */

static VfsStatus read_whole(ZipEntry *entry, void *out)
{
    VfsStatus status = entry_decode_whole(entry, out);
    if (status != VFS_OK)
        return status;
    return entry_check(entry, entry->update_crc(0, out, (size_t)entry->size));
}

/* ---- Checking first ---- */

/* Takes `marks`, and leaves them in the ledger if `status` and their CRC are good. */
static VfsStatus check_and_keep_marks(ZipEntry *entry, CrcMarks *marks, VfsStatus status)
{
    if (status == VFS_OK)
        status = entry_check(entry, marks->crc);
    EntryNotes *notes = status == VFS_OK ? ledger_make(entry->ledger, entry->number) : NULL;
    CrcMarks *none = NULL;
    if (!notes || !atomic_compare_exchange_strong(&notes->marks, &none, marks))
        marks_free(marks, entry->host);
    return status == VFS_OK && !notes ? VFS_ERROR_NO_MEMORY : status;
}

static VfsStatus decode_piece(ZipEntry *entry, uint64_t offset, void *buffer, size_t size)
{
    if (entry->host->is_cancelled())
        return VFS_ERROR_CANCELLED;
    return entry_decode_part(entry, offset, buffer, size);
}

/* Passes over all of the entry. `*out` may be NULL after a failure. */
static VfsStatus make_marks(ZipEntry *entry, CrcMarks **out)
{
    const VfsHost *host = entry->host;
    CrcMarks *marks = marks_new(host);
    uint8_t *buffer = vfs_allocate(host, PASS_BYTES);
    VfsStatus status = marks && buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
    entry_start_afresh(entry);
    entry_expect(entry, 0, entry->size);
    while (status == VFS_OK && marks->size < entry->size) {
        size_t size = vfs_part_size(entry->size, marks->size, PASS_BYTES);
        status = decode_piece(entry, marks->size, buffer, size);
        if (status == VFS_OK)
            status = marks_add(marks, host, entry->update_crc, buffer, size);
    }
    host->release(host, buffer);
    *out = marks;
    return status;
}

/* Unless another thread or another open file has done it. */
static VfsStatus check_by_pass(ZipEntry *entry)
{
    VfsStatus status = entry_recall_fault(entry);
    if (status != VFS_OK || entry_notes(entry)->marks)
        return status;
    CrcMarks *marks = NULL;
    status = make_marks(entry, &marks);
    return check_and_keep_marks(entry, marks, status);
}

VfsStatus entry_choose_keys(ZipEntry *entry)
{
    CrcMarks *marks = NULL;
    VfsStatus status = make_marks(entry, &marks);
    bool are_right = status == VFS_OK && marks->crc == entry->crc;
    marks_free(marks, entry->host);
    if (are_right || vfs_is_trouble(status) || status == VFS_ERROR_CANCELLED)
        return status;
    entry_start_afresh(entry);
    packed_use_second_keys(&entry->packed);
    return VFS_OK;
}

/* A mismatch is not held against the entry, since the next read may go better. */
static VfsStatus read_blocks(ZipEntry *entry, const CrcMarks *marks, uint64_t offset,
                             uint8_t *buffer, size_t size)
{
    VfsStatus status = entry_decode_part(entry, offset, buffer, size);
    if (status != VFS_OK || marks_agree(marks, entry->update_crc, offset, buffer, size))
        return status;
    entry_start_afresh(entry);
    return vfs_fail(entry->host, VFS_ERROR_IO,
                    "the entry's bytes from %" PRIu64 " differ from those that were checked: the "
                    "zip has changed, or was misread",
                    offset);
}

static VfsStatus empty_window(const VfsHost *host, Window *window, size_t needed_bytes)
{
    window->size = 0;
    if (window->capacity >= needed_bytes)
        return VFS_OK;
    host->release(host, window->bytes);
    window->bytes = vfs_allocate(host, needed_bytes);
    window->capacity = window->bytes ? needed_bytes : 0;
    return window->bytes ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* With the blocks that hold these bytes, or the first of them. */
static VfsStatus fill_window(ZipEntry *entry, const CrcMarks *marks, Window *window,
                             uint64_t offset, size_t size)
{
    size_t block_bytes = marks->block_bytes;
    size_t lead_bytes = (size_t)(offset % block_bytes);
    size_t wanted_bytes = vfs_part_size((uint64_t)lead_bytes + size, 0, WINDOW_BYTES);
    size_t block_count = (wanted_bytes + block_bytes - 1) / block_bytes;
    window->offset = offset - lead_bytes;
    size_t span_bytes = vfs_part_size(entry->size, window->offset, block_count * block_bytes);
    VfsStatus status = empty_window(entry->host, window, span_bytes);
    if (status == VFS_OK)
        status = read_blocks(entry, marks, window->offset, window->bytes, span_bytes);
    if (status == VFS_OK)
        window->size = span_bytes;
    return status;
}

static size_t copy_from_window(const Window *window, uint64_t offset, void *buffer, size_t size)
{
    if (!window->bytes || offset < window->offset)
        return 0;
    size_t part = vfs_part_size(window->size, offset - window->offset, size);
    if (part > 0)
        memcpy(buffer, window->bytes + (offset - window->offset), part);
    return part;
}

/* How many of these bytes, from the first on, make whole blocks. */
static size_t whole_block_bytes(const CrcMarks *marks, uint64_t offset, size_t size)
{
    if (offset % marks->block_bytes != 0)
        return 0;
    return offset + size == marks->size ? size : size - size % marks->block_bytes;
}

/* Whole blocks go straight to the caller, and the rest through `window`. */
static VfsStatus read_marked(ZipEntry *entry, Window *window, uint64_t offset, uint8_t *buffer,
                             size_t size)
{
    const CrcMarks *marks = entry_notes(entry)->marks;
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && size > 0) {
        size_t part = copy_from_window(window, offset, buffer, size);
        size_t direct_bytes = whole_block_bytes(marks, offset, size);
        if (part == 0 && (direct_bytes == size || direct_bytes >= WINDOW_BYTES)) {
            part = direct_bytes;
            status = read_blocks(entry, marks, offset, buffer, part);
        } else if (part == 0) {
            status = fill_window(entry, marks, window, offset, size);
        }
        offset += part;
        buffer += part;
        size -= part;
    }
    return status;
}

/* ---- Keeping all of it ---- */

/* With marks, the next to open the entry need not decode all of it. */
static VfsStatus read_whole_and_mark(ZipEntry *entry, uint8_t *out)
{
    CrcMarks *marks = marks_new(entry->host);
    if (!marks)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = entry_decode_whole(entry, out);
    if (status == VFS_OK)
        status = marks_add(marks, entry->host, entry->update_crc, out, (size_t)entry->size);
    return check_and_keep_marks(entry, marks, status);
}

static VfsStatus read_kept(ZipEntry *entry, uint64_t offset, void *buffer, size_t size)
{
    Window *window = &entry->window;
    if (window->size == 0) {
        VfsStatus status = empty_window(entry->host, window, (size_t)entry->size);
        if (status == VFS_OK && entry->size > SMALL_ENTRY_BYTES)
            status = read_whole_and_mark(entry, window->bytes);
        else if (status == VFS_OK)
            status = read_whole(entry, window->bytes);
        if (status != VFS_OK)
            return status;
        window->size = (size_t)entry->size;
    }
    copy_from_window(window, offset, buffer, size);
    return VFS_OK;
}

/* ---- Checking last ---- */

/* Reads that are too scattered to keep track of leave gaps. */
static VfsStatus fill_gaps(ZipEntry *entry)
{
    const VfsHost *host = entry->host;
    VfsExtent gap = coverage_first_gap(&entry->coverage, entry->size);
    if (gap.size == 0)
        return VFS_OK;
    uint8_t *buffer = vfs_allocate(host, PASS_BYTES);
    VfsStatus status = buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
    while (status == VFS_OK && gap.size > 0) {
        size_t size = vfs_part_size(gap.size, 0, PASS_BYTES);
        status = decode_piece(entry, gap.offset, buffer, size);
        if (status == VFS_OK)
            status =
                coverage_add(&entry->coverage, host, entry->update_crc, gap.offset, buffer, size);
        gap = coverage_first_gap(&entry->coverage, entry->size);
    }
    host->release(host, buffer);
    return status;
}

/* Counting starts again after each check, so a second time through the entry is checked too. */
static VfsStatus check_if_complete(ZipEntry *entry, uint64_t offset, const void *bytes, size_t size)
{
    Coverage *coverage = &entry->coverage;
    VfsStatus status = coverage_add(coverage, entry->host, entry->update_crc, offset, bytes, size);
    if (status != VFS_OK || coverage->counted_bytes < entry->size)
        return status;
    status = fill_gaps(entry);
    if (status == VFS_OK)
        status = entry_check(entry, coverage->ranges[0].crc);
    if (status == VFS_OK) {
        coverage->count = 0;
        coverage->counted_bytes = 0;
    }
    return status;
}

/* ---- Choosing ---- */

/* The caller holds the lock. */
static VfsStatus read_in_turn(ZipEntry *entry, bool checks_first, uint64_t offset, void *buffer,
                              size_t size)
{
    if (size == entry->size)
        return read_whole(entry, buffer);
    if (entry->is_kept)
        return read_kept(entry, offset, buffer, size);
    if (checks_first) {
        VfsStatus status = check_by_pass(entry);
        return status == VFS_OK ? read_marked(entry, &entry->window, offset, buffer, size) : status;
    }
    VfsStatus status = entry_decode_part(entry, offset, buffer, size);
    return status == VFS_OK ? check_if_complete(entry, offset, buffer, size) : status;
}

static VfsStatus read_bare_checked(ZipEntry *entry, uint64_t offset, void *buffer, size_t size)
{
    const VfsHost *host = entry->host;
    VfsStatus status = VFS_OK;
    if (!entry_notes(entry)->marks) {
        host->lock(entry->lock);
        status = check_by_pass(entry);
        host->unlock(entry->lock);
    }
    Window window = {0};
    if (status == VFS_OK)
        status = read_marked(entry, &window, offset, buffer, size);
    host->release(host, window.bytes);
    return status;
}

static VfsStatus read_bare_unchecked(ZipEntry *entry, uint64_t offset, void *buffer, size_t size)
{
    VfsStatus status = entry_decode_part(entry, offset, buffer, size);
    if (status != VFS_OK)
        return status;
    entry->host->lock(entry->lock);
    status = check_if_complete(entry, offset, buffer, size);
    entry->host->unlock(entry->lock);
    return status;
}

/* Only reads that share a decoder, a cipher or a window wait for each other's input. */
static VfsStatus read_range(ZipEntry *entry, bool checks_first, uint64_t offset, void *buffer,
                            size_t size)
{
    if (size == entry->size && entry_decodes_whole_unlocked(entry))
        return read_whole(entry, buffer);
    if (entry_is_bare(entry) && !entry->is_kept) {
        if (checks_first)
            return read_bare_checked(entry, offset, buffer, size);
        return read_bare_unchecked(entry, offset, buffer, size);
    }
    entry->host->lock(entry->lock);
    VfsStatus status = read_in_turn(entry, checks_first, offset, buffer, size);
    entry->host->unlock(entry->lock);
    return status;
}

VfsStatus entry_read(ZipEntry *entry, bool defers_checks, uint64_t offset, void *buffer,
                     size_t size, size_t *got)
{
    bool checks_first = entry->is_within_check_limit && !defers_checks;
    *got = vfs_part_size(entry->size, offset, size);
    VfsStatus status = entry_recall_fault(entry);
    if (status == VFS_OK && *got > 0)
        status = read_range(entry, checks_first, offset, buffer, *got);
    return status == VFS_OK ? VFS_OK : entry_note_result(entry, status);
}

VfsStatus entry_check_empty(ZipEntry *entry)
{
    uint8_t nothing[1];
    return entry_note_result(entry, read_whole(entry, nothing));
}

VfsStatus entry_map(ZipEntry *entry, const void **out)
{
    if (!entry_is_bare(entry))
        return vfs_fail(entry->host, VFS_ERROR_UNSUPPORTED,
                        "it is compressed or encrypted, so it cannot be mapped");
    VfsStatus status = packed_map(&entry->packed, out);
    if (status == VFS_OK)
        status = entry_check(entry, entry->update_crc(0, *out, (size_t)entry->size));
    return entry_note_result(entry, status);
}
