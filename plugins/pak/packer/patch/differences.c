/* Makes the differences that ../../patch/differences.h describes.
 *
 * The new bytes are walked beside a stretch of old ones for as long as most of them agree. Where
 * one differs, a hash table of the old bytes is asked for a place that would agree clearly better.
 */
#include "../../patch/varint.h"
#include "patcher.h"

#include <string.h>

#define GRAM_BYTES 8
#define MOST_LINKS 24
#define MOST_COMPARED_BYTES 256
/* Moving to another place costs a step of several bytes, which compress badly. */
#define LEAST_LEAD_BYTES 10
#define LEAST_START_BYTES 12
/* A stretch is given up once this many more bytes have differed than agreed. */
#define MOST_SETBACK 64

/* One of the parts of the result. Each has room for all of it, and one number more. */
typedef struct Stream {
    uint8_t *start;
    uint8_t *next;
} Stream;

typedef struct VfsStretch {
    size_t start; /* in the new bytes */
    size_t old_start;
    size_t best_end; /* where agreeing bytes led differing ones by the most */
    size_t setback;  /* how much of that lead has been lost since */
    bool is_open;
} VfsStretch;

typedef struct Differ {
    const uint8_t *old;
    size_t old_bytes;
    const uint8_t *raw;
    size_t raw_bytes;
    uint32_t *heads; /* these two hold a place in the old bytes, from 1 */
    uint32_t *links;
    unsigned hash_shift;

    VfsStretch stretch;
    size_t done;     /* the new bytes that the streams describe */
    size_t old_done; /* where the last step ended in the old */
    size_t changed_until;
    Stream steps;
    Stream gaps;
    Stream changes;
    Stream literals;
} Differ;

typedef struct Match {
    size_t old_at;
    size_t size;
} Match;

static size_t stream_bytes(const Stream *stream)
{
    return (size_t)(stream->next - stream->start);
}

static bool is_too_large(const Differ *differ)
{
    size_t bytes = stream_bytes(&differ->steps) + stream_bytes(&differ->gaps) +
                   stream_bytes(&differ->changes) + stream_bytes(&differ->literals);
    return bytes >= differ->raw_bytes;
}

static uint32_t *head_of(const Differ *differ, const uint8_t *bytes)
{
    VfsReader gram = vfs_reader(bytes, GRAM_BYTES);
    return &differ->heads[vfs_take_u64(&gram) * 0x9E3779B97F4A7C15U >> differ->hash_shift];
}

static void index_old(const Differ *differ)
{
    for (size_t at = 0; at + GRAM_BYTES <= differ->old_bytes; at++) {
        uint32_t *head = head_of(differ, differ->old + at);
        differ->links[at] = *head;
        *head = (uint32_t)at + 1;
    }
}

static size_t comparable_bytes(const Differ *differ, size_t at, size_t old_at, size_t most)
{
    most = vfs_part_size(differ->raw_bytes, at, most);
    return vfs_part_size(differ->old_bytes, old_at, most);
}

static size_t equal_bytes(const Differ *differ, size_t at, size_t old_at, size_t most)
{
    most = comparable_bytes(differ, at, old_at, most);
    size_t size = 0;
    while (size + GRAM_BYTES <= most &&
           memcmp(differ->raw + at + size, differ->old + old_at + size, GRAM_BYTES) == 0)
        size += GRAM_BYTES;
    while (size < most && differ->raw[at + size] == differ->old[old_at + size])
        size++;
    return size;
}

/* Where the present stretch, or else the last, would be in the old bytes. */
static size_t onward(const Differ *differ, size_t at)
{
    return differ->stretch.old_start + (at - differ->stretch.start);
}

static size_t distance(size_t first, size_t second)
{
    return first > second ? first - second : second - first;
}

static Match find_match(const Differ *differ, size_t at)
{
    size_t expected = onward(differ, at);
    Match best = {expected, equal_bytes(differ, at, expected, MOST_COMPARED_BYTES)};
    if (at + GRAM_BYTES > differ->raw_bytes)
        return best;
    uint32_t link = *head_of(differ, differ->raw + at);
    for (size_t count = 0; link != 0 && count < MOST_LINKS; count++) {
        Match match = {link - 1, equal_bytes(differ, at, link - 1, MOST_COMPARED_BYTES)};
        bool is_nearer = distance(match.old_at, expected) < distance(best.old_at, expected);
        if (match.size > best.size || (match.size == best.size && is_nearer))
            best = match;
        link = differ->links[link - 1];
    }
    return best;
}

static bool is_worth_a_step(const Differ *differ, size_t at, Match match)
{
    size_t expected = onward(differ, at);
    if (!differ->stretch.is_open)
        return match.size >= (match.old_at == expected ? GRAM_BYTES : LEAST_START_BYTES);
    if (match.size <= LEAST_LEAD_BYTES)
        return false;
    size_t agreeing = 0;
    size_t size = comparable_bytes(differ, at, expected, match.size);
    for (size_t i = 0; i < size; i++)
        agreeing += differ->raw[at + i] == differ->old[expected + i];
    return match.size > agreeing + LEAST_LEAD_BYTES;
}

static void put_changes(Differ *differ, size_t start, size_t old_start, size_t size)
{
    for (size_t i = 0; !is_too_large(differ); i++) {
        i += equal_bytes(differ, start + i, old_start + i, size - i);
        if (i >= size)
            return;
        differ->gaps.next = varint_put(differ->gaps.next, start + i - differ->changed_until);
        *differ->changes.next++ = (uint8_t)(differ->raw[start + i] - differ->old[old_start + i]);
        differ->changed_until = start + i + 1;
    }
}

/* The bytes between the last step and `start` are literals. */
static void put_step(Differ *differ, size_t start, size_t old_start, size_t size)
{
    if (is_too_large(differ))
        return;
    size_t literal_bytes = start - differ->done;
    memcpy(differ->literals.next, differ->raw + differ->done, literal_bytes);
    differ->literals.next += literal_bytes;
    uint8_t *out = varint_put(differ->steps.next, literal_bytes);
    out = varint_put(out, size);
    differ->steps.next = varint_put(out, step_encode(differ->old_done + literal_bytes, old_start));
    put_changes(differ, start, old_start, size);
    differ->done = start + size;
    differ->old_done = old_start + size;
}

static void close_stretch(Differ *differ)
{
    VfsStretch *stretch = &differ->stretch;
    if (stretch->is_open && stretch->best_end > stretch->start)
        put_step(differ, stretch->start, stretch->old_start, stretch->best_end - stretch->start);
    stretch->is_open = false;
}

/* It starts as far before the match as most bytes still agree. */
static void open_stretch(Differ *differ, size_t at, Match match)
{
    size_t most = at - differ->done < match.old_at ? at - differ->done : match.old_at;
    size_t best_back = 0;
    size_t setback = 0;
    for (size_t back = 1; back <= most && setback < MOST_SETBACK; back++) {
        if (differ->raw[at - back] != differ->old[match.old_at - back])
            setback++;
        else if (setback > 0)
            setback--;
        else
            best_back = back;
    }
    differ->stretch = (VfsStretch){at - best_back, match.old_at - best_back, at, 0, true};
}

/* Goes on over the bytes that agree, and returns how many those are. */
static size_t follow_stretch(Differ *differ, size_t at)
{
    VfsStretch *stretch = &differ->stretch;
    size_t size = equal_bytes(differ, at, onward(differ, at), SIZE_MAX);
    if (size > stretch->setback) {
        stretch->best_end = at + size;
        stretch->setback = 0;
    } else {
        stretch->setback -= size;
    }
    return size;
}

static void walk(Differ *differ)
{
    VfsStretch *stretch = &differ->stretch;
    for (size_t at = 0; at < differ->raw_bytes && !is_too_large(differ);) {
        size_t agreeing = stretch->is_open ? follow_stretch(differ, at) : 0;
        if (agreeing > 0) {
            at += agreeing;
            continue;
        }
        Match match = find_match(differ, at);
        if (is_worth_a_step(differ, at, match)) {
            close_stretch(differ);
            open_stretch(differ, at, match);
            continue;
        }
        at++;
        if (++stretch->setback > MOST_SETBACK)
            close_stretch(differ);
    }
    close_stretch(differ);
    if (differ->done < differ->raw_bytes)
        put_step(differ, differ->raw_bytes, 0, 0);
}

static size_t join_streams(const Differ *differ, uint8_t *out)
{
    const Stream *const streams[] = {&differ->steps, &differ->gaps, &differ->changes,
                                     &differ->literals};
    const size_t count = sizeof streams / sizeof(Stream *);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t head[VARINT_MAX_BYTES];
        size_t size = stream_bytes(streams[i]);
        size_t head_bytes = i + 1 < count ? (size_t)(varint_put(head, size) - head) : 0;
        if (used + head_bytes + size >= differ->raw_bytes)
            return 0;
        memcpy(out + used, head, head_bytes);
        memcpy(out + used + head_bytes, streams[i]->start, size);
        used += head_bytes + size;
    }
    return used;
}

VfsStatus differences_make(const VfsHost *host, VfsPrefix old, const uint8_t *raw, size_t size,
                           uint8_t *out, size_t *made)
{
    Differ differ = {.old = old.bytes, .old_bytes = old.size, .raw = raw, .raw_bytes = size};
    unsigned hash_bits = 8;
    while ((size_t)1 << hash_bits < old.size)
        hash_bits++;
    differ.hash_shift = 64 - hash_bits;
    size_t room = size + (size_t)3 * VARINT_MAX_BYTES;
    differ.heads = vfs_allocate_zeroed(host, (size_t)1 << hash_bits, sizeof(uint32_t));
    differ.links = vfs_allocate(host, old.size * sizeof(uint32_t));
    uint8_t *memory = vfs_allocate(host, 4 * room);
    VfsStatus status = differ.heads && differ.links && memory ? VFS_OK : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK) {
        differ.steps = (Stream){memory, memory};
        differ.gaps = (Stream){memory + room, memory + room};
        differ.changes = (Stream){memory + 2 * room, memory + 2 * room};
        differ.literals = (Stream){memory + 3 * room, memory + 3 * room};
        index_old(&differ);
        walk(&differ);
        *made = join_streams(&differ, out);
    }
    host->release(host, differ.heads);
    host->release(host, differ.links);
    host->release(host, memory);
    return status;
}
