/* Finds the stretches that a new file shares with an old one, reading each about twice and holding
 * neither.
 *
 * A rolling hash picks anchors by content, so the same ones are found however far bytes have moved.
 * Where the new file has an anchor of the old, the bytes are compared outwards from it: the hash
 * only ever suggests where to look. */
#include "packer.h"

#include <string.h>

#define WINDOW_BYTES ((size_t)128 << 10)
#define LEAST_FILE_BYTES 2048
#define MOST_EXTENTS 1000000
#define LEAST_ANCHOR_BITS 8 /* one anchor in 256 bytes, and fewer in files past 64 MB */
#define MOST_ANCHORS ((uint64_t)1 << 18)
#define LEAST_COPY_BYTES 48
/* A copy from elsewhere makes the reader decode another block, so it has to be worth more. */
#define LEAST_FAR_COPY_BYTES 2048

typedef struct Window {
    VfsHandle *file;
    uint64_t file_bytes;
    uint64_t start;
    size_t filled;
    uint8_t bytes[WINDOW_BYTES];
} Window;

typedef struct Anchor {
    uint64_t hash;
    uint64_t offset; /* just after the bytes that were hashed, so never 0 */
} Anchor;

typedef struct Matcher {
    const Packer *packer;
    size_t item;
    VfsStatus status; /* after a failure, the files seem to end */
    Delta delta;
    uint64_t covered;     /* the extents reach this far in the new file... */
    uint64_t old_covered; /* ...and the last copy this far in the old */
    uint64_t gears[256];
    unsigned anchor_shift;
    unsigned table_shift;
    Anchor *table;
    Window new;
    Window old;
} Matcher;

/* The place of `offset` in the window, which is moved to hold it; or NULL. */
static const uint8_t *look_at(Matcher *matcher, Window *window, uint64_t offset)
{
    const Packer *packer = matcher->packer;
    if (matcher->status == VFS_OK && offset - window->start >= window->filled) {
        window->start = offset - offset % WINDOW_BYTES;
        size_t size = window->filled =
            vfs_part_size(window->file_bytes, window->start, WINDOW_BYTES);
        matcher->status = window == &matcher->new ? source_read(packer, matcher->item, window->file,
                                                                window->start, window->bytes, size)
                                                  : packer->host->read(window->file, window->start,
                                                                       window->bytes, size, &size);
    }
    return matcher->status == VFS_OK ? window->bytes + (offset - window->start) : NULL;
}

static size_t least(uint64_t first, size_t second, size_t third)
{
    return vfs_part_size(first, 0, second < third ? second : third);
}

static uint64_t equal_after(Matcher *matcher, uint64_t at, uint64_t old_at, uint64_t end)
{
    uint64_t done = 0;
    while (at + done < end && old_at + done < matcher->old.file_bytes) {
        const uint8_t *new = look_at(matcher, &matcher->new, at + done);
        const uint8_t *old = look_at(matcher, &matcher->old, old_at + done);
        if (!new || !old)
            break;
        size_t size =
            least(end - at - done, matcher->new.filled - (size_t)(new - matcher->new.bytes),
                  matcher->old.filled - (size_t)(old - matcher->old.bytes));
        size_t same = memcmp(new, old, size) == 0 ? size : 0;
        while (same < size && new[same] == old[same])
            same++;
        done += same;
        if (same < size)
            break;
    }
    return done;
}

/* Goes back no further than what is covered. */
static uint64_t equal_before(Matcher *matcher, uint64_t at, uint64_t old_at)
{
    uint64_t done = 0;
    while (at - done > matcher->covered && done < old_at) {
        const uint8_t *new = look_at(matcher, &matcher->new, at - done - 1);
        const uint8_t *old = look_at(matcher, &matcher->old, old_at - done - 1);
        if (!new || !old)
            break;
        size_t size = least(at - done - matcher->covered, (size_t)(new - matcher->new.bytes) + 1,
                            (size_t)(old - matcher->old.bytes) + 1);
        size_t same = memcmp(new + 1 - size, old + 1 - size, size) == 0 ? size : 0;
        while (same < size && *(new - same) == *(old - same))
            same++;
        done += same;
        if (same < size)
            break;
    }
    return done;
}

static void add_extent(Matcher *matcher, uint64_t size, uint64_t from)
{
    const VfsHost *host = matcher->packer->host;
    Delta *delta = &matcher->delta;
    if (size == 0 || matcher->status != VFS_OK)
        return;
    Extent *extents = host->reserve(host, delta->extents, &delta->extent_capacity,
                                    delta->extent_count + 1, sizeof *extents);
    if (!extents) {
        matcher->status = VFS_ERROR_NO_MEMORY;
        return;
    }
    delta->extents = extents;
    extents[delta->extent_count++] = (Extent){matcher->covered, from, delta->own_bytes};
    delta->own_bytes += from & PAK_FROM_BASE ? 0 : size;
    matcher->covered += size;
}

/* What lies between the last copy and this one becomes the patch's own bytes. */
static void add_copy(Matcher *matcher, uint64_t at, uint64_t old_at, uint64_t size)
{
    add_extent(matcher, at - matcher->covered, matcher->delta.own_bytes);
    add_extent(matcher, size, old_at | PAK_FROM_BASE);
    matcher->old_covered = old_at + size;
}

static bool try_copy(Matcher *matcher, uint64_t at, uint64_t old_at, uint64_t end)
{
    if (old_at > matcher->old.file_bytes)
        return false;
    uint64_t before = equal_before(matcher, at, old_at);
    uint64_t size = before + equal_after(matcher, at, old_at, end);
    bool is_near = old_at - before - matcher->old_covered + WINDOW_BYTES / 2 < WINDOW_BYTES;
    if (size < (is_near ? LEAST_COPY_BYTES : LEAST_FAR_COPY_BYTES))
        return false;
    add_copy(matcher, at - before, old_at - before, size);
    return true;
}

/* Rolls on to just after the next anchor, or to `end`. A byte leaves the hash after 64 more. */
static uint64_t roll(Matcher *matcher, Window *window, uint64_t at, uint64_t end, uint64_t *hash)
{
    for (const uint8_t *bytes; at < end && (bytes = look_at(matcher, window, at)) != NULL;) {
        size_t size = vfs_part_size(end, at, window->filled - (size_t)(bytes - window->bytes));
        uint64_t value = *hash;
        size_t done = 0;
        do
            value = (value << 1) + matcher->gears[bytes[done++]];
        while (value >> matcher->anchor_shift != 0 && done < size);
        *hash = value;
        at += done;
        if (value >> matcher->anchor_shift == 0)
            return at;
    }
    return end;
}

static Anchor *slot_of(const Matcher *matcher, uint64_t hash)
{
    return &matcher->table[hash * 0x9E3779B97F4A7C15U >> matcher->table_shift];
}

static void index_old(Matcher *matcher)
{
    uint64_t size = matcher->old.file_bytes;
    unsigned anchor_bits = LEAST_ANCHOR_BITS;
    while (size >> anchor_bits > MOST_ANCHORS)
        anchor_bits++;
    unsigned table_bits = 1;
    while ((uint64_t)1 << (table_bits - 1) < size >> anchor_bits)
        table_bits++;
    matcher->anchor_shift = 64 - anchor_bits;
    matcher->table_shift = 64 - table_bits;
    matcher->table =
        vfs_allocate_zeroed(matcher->packer->host, (uint64_t)1 << table_bits, sizeof(Anchor));
    if (!matcher->table) {
        matcher->status = VFS_ERROR_NO_MEMORY;
        return;
    }
    for (size_t i = 0; i < 256; i++)
        matcher->gears[i] = pak_checksum(&(uint8_t){(uint8_t)i}, 1);
    for (uint64_t at = 0, hash = 0; (at = roll(matcher, &matcher->old, at, size, &hash)) < size;)
        if (slot_of(matcher, hash)->offset == 0)
            *slot_of(matcher, hash) = (Anchor){hash, at};
}

/* Most edits move nothing, so the place that follows from the last copy is tried first, and also
 * between anchors, ever more rarely. A look elsewhere decodes a block, so a vain one earns a rest.
 */
static void match_up_to(Matcher *matcher, uint64_t end)
{
    uint64_t hash = 0;
    uint64_t rest_until = 0;
    for (uint64_t at = matcher->covered;
         at < end && matcher->status == VFS_OK && matcher->delta.extent_count < MOST_EXTENTS;) {
        uint64_t step = at - matcher->covered + LEAST_COPY_BYTES;
        at = roll(matcher, &matcher->new, at, step < end - at ? at + step : end, &hash);
        const Anchor *anchor = slot_of(matcher, hash);
        bool copied = try_copy(matcher, at, matcher->old_covered + (at - matcher->covered), end);
        if (!copied && anchor->offset != 0 && anchor->hash == hash && at >= rest_until &&
            !(copied = try_copy(matcher, at, anchor->offset, end)))
            rest_until = at + LEAST_FAR_COPY_BYTES;
        at = copied ? matcher->covered : at;
    }
}

static void match(Matcher *matcher, uint64_t prefix_bytes)
{
    uint64_t size = matcher->new.file_bytes;
    uint64_t old_size = matcher->old.file_bytes;
    add_copy(matcher, 0, 0, prefix_bytes < LEAST_COPY_BYTES ? 0 : prefix_bytes);
    uint64_t suffix_bytes = equal_before(matcher, size, old_size);
    suffix_bytes = suffix_bytes < LEAST_COPY_BYTES ? 0 : suffix_bytes;
    if (size - suffix_bytes - matcher->covered > 4 * LEAST_COPY_BYTES) {
        index_old(matcher);
        match_up_to(matcher, size - suffix_bytes);
    }
    add_copy(matcher, size - suffix_bytes, old_size - suffix_bytes, suffix_bytes);
}

VfsStatus delta_find(const Packer *packer, size_t item, VfsHandle *old, bool *is_equal, Delta *out)
{
    const VfsHost *host = packer->host;
    uint64_t size = packer->items[item].size;
    uint64_t old_size = 0;
    VfsStatus status = host->size(old, &old_size);
    bool wants_delta = out && size >= LEAST_FILE_BYTES && old_size >= LEAST_FILE_BYTES;
    if (status != VFS_OK || (size != old_size && !wants_delta))
        return status;
    Matcher *matcher = vfs_allocate(host, sizeof *matcher);
    if (!matcher)
        return VFS_ERROR_NO_MEMORY;
    memset(matcher, 0, offsetof(Matcher, new.bytes));
    memset(&matcher->old, 0, offsetof(Window, bytes));
    matcher->packer = packer;
    matcher->item = item;
    matcher->new.file_bytes = size;
    matcher->old.file_bytes = old_size;
    matcher->old.file = old;
    matcher->status = source_open(packer, item, &matcher->new.file);

    uint64_t prefix_bytes = equal_after(matcher, 0, 0, size);
    *is_equal = matcher->status == VFS_OK && size == old_size && prefix_bytes == size;
    if (!*is_equal && wants_delta && matcher->status == VFS_OK) {
        /* Matching skips about, so it may never make the read that completes a deferred check. */
        host->defer_checks(matcher->new.file, false);
        matcher->new.filled = 0;
        look_at(matcher, &matcher->new, 0);
        match(matcher, prefix_bytes);
    }
    const Delta *delta = &matcher->delta;
    status = matcher->status;
    if (status == VFS_OK && out && delta->extents &&
        delta->own_bytes + delta->extent_count * PAK_CELL_BYTES <= size / 4 * 3)
        *out = *delta;
    else
        host->release(host, delta->extents);
    host->close(matcher->new.file);
    host->release(host, matcher->table);
    host->release(host, matcher);
    return status;
}

VfsStatus delta_read_own(const Packer *packer, size_t item, VfsHandle *file, uint64_t offset,
                         uint8_t *buffer, size_t size)
{
    const Delta *delta = &packer->deltas[packer->items[item].delta];
    const Extent *end = delta->extents + delta->extent_count;
    const Extent *extent = delta->extents;
    for (size_t count = delta->extent_count; count > 1; count -= count / 2)
        if (extent[count / 2].own_before <= offset)
            extent += count / 2;
    VfsStatus status = VFS_OK;
    for (; size > 0 && status == VFS_OK; extent++) {
        size_t part =
            vfs_part_size(extent + 1 < end ? extent[1].own_before : delta->own_bytes, offset, size);
        status = source_read(packer, item, file, extent->start + (offset - extent->own_before),
                             buffer, part);
        offset += part;
        buffer += part;
        size -= part;
    }
    return status;
}
