/* Finds the end record, and through it the directory. Its signature may also stand in a comment, in
 * a stored zip or in a program, so a candidate counts only if it leads to a directory. */
#include "format.h"

#include <inttypes.h>

#define END64_NEAR_BYTES 1024 /* with its extensible data, nearly always */
#define NEAR_TAIL_BYTES (END64_NEAR_BYTES + LOCATOR_BYTES + END_BYTES + UINT16_MAX)
#define FAR_TAIL_BYTES (NEAR_TAIL_BYTES + (1 << 20)) /* past padding, or a program's signature */
#define MOST_PEEKS 32                                /* reads outside the tail */
#define VERSION_ENCRYPTED_DIRECTORY 62
#define MOST_DIRECTORY_BYTES ((uint64_t)1 << 30)

typedef enum Finding {
    FOUND_NOTHING,
    FOUND_LOCATOR_ALONE,
    FOUND_END_ALONE,
    FOUND_ENCRYPTED,
    FOUND_LAST_PART,
    FOUND_DIRECTORY
} Finding;

typedef struct Tail {
    VfsHandle *container;
    uint64_t file_bytes;
    uint64_t offset;
    uint8_t *bytes;
    unsigned peeks;
    VfsStatus status; /* of the first read that failed */
} Tail;

typedef struct Candidate {
    ZipEnd end;
    uint64_t records_offset; /* of the first of its end records */
    uint32_t disk;
} Candidate;

static VfsReader tail_from(const Tail *tail, uint64_t offset)
{
    return vfs_reader(tail->bytes + (offset - tail->offset), (size_t)(tail->file_bytes - offset));
}

/* The bytes at any offset, or zeroes. */
static VfsReader peek_bytes(Tail *tail, uint64_t offset, uint8_t *bytes, size_t size)
{
    if (vfs_part_size(tail->file_bytes, offset, size) < size)
        return vfs_reader(bytes, 0);
    if (offset >= tail->offset)
        return tail_from(tail, offset);
    if (tail->status != VFS_OK || tail->peeks++ >= MOST_PEEKS)
        return vfs_reader(bytes, 0);
    tail->status = vfs_read_exactly(tail->container, offset, bytes, size);
    return vfs_reader(bytes, tail->status == VFS_OK ? size : 0);
}

/* The 32-bit number at any offset, or 0. */
static uint32_t peek(Tail *tail, uint64_t offset)
{
    uint8_t bytes[4];
    VfsReader reader = peek_bytes(tail, offset, bytes, sizeof bytes);
    return vfs_take_u32(&reader);
}

/* ---- One candidate ---- */

static Candidate parse_end(const Tail *tail, uint64_t offset)
{
    Candidate candidate = {.end.file_bytes = tail->file_bytes, .records_offset = offset};
    VfsReader reader = tail_from(tail, offset + 4);
    candidate.disk = vfs_take_u16(&reader);
    vfs_take_bytes(&reader, 4); /* the directory's disk, and the count on this one */
    candidate.end.count = vfs_take_u16(&reader);
    candidate.end.directory_bytes = vfs_take_u32(&reader);
    candidate.end.directory_offset = vfs_take_u32(&reader);
    candidate.end.end_offset = offset + END_BYTES + vfs_take_u16(&reader);
    return candidate;
}

/* Takes the zip64 end record at `offset`, if there is one that reaches the locator. */
static bool take_end64(Tail *tail, uint64_t offset, uint64_t locator_offset, Candidate *candidate)
{
    if (offset > locator_offset || locator_offset - offset < END64_BYTES)
        return false;
    uint64_t size = locator_offset - offset;
    uint8_t bytes[END64_BYTES];
    VfsReader reader = peek_bytes(tail, offset, bytes, sizeof bytes);
    if (vfs_take_u32(&reader) != SIGNATURE_END64)
        return false;
    if (vfs_take_u64(&reader) != size - 12 && size != END64_BYTES)
        return false;
    vfs_take_u16(&reader); /* the version that made it */
    uint8_t version_needed = (uint8_t)vfs_take_u16(&reader);
    candidate->end.may_be_encrypted =
        version_needed >= VERSION_ENCRYPTED_DIRECTORY && size > END64_BYTES;
    candidate->disk = vfs_take_u32(&reader);
    vfs_take_bytes(&reader, 12); /* the directory's disk, and the count on this one */
    candidate->end.count = vfs_take_u64(&reader);
    candidate->end.directory_bytes = vfs_take_u64(&reader);
    candidate->end.directory_offset = vfs_take_u64(&reader);
    candidate->end.is_zip64 = true;
    candidate->records_offset = offset;
    return true;
}

/* False if there is a locator whose record is not to be found. Extensible data can make the record
 * any length, and a prefix makes the locator's offset wrong. */
static bool parse_end64(Tail *tail, Candidate *candidate)
{
    uint64_t locator_offset = candidate->records_offset - LOCATOR_BYTES;
    uint8_t bytes[LOCATOR_BYTES];
    VfsReader locator = peek_bytes(tail, locator_offset, bytes, sizeof bytes);
    if (vfs_take_u32(&locator) != SIGNATURE_LOCATOR)
        return true;
    vfs_take_u32(&locator); /* the record's disk */
    if (take_end64(tail, locator_offset - END64_BYTES, locator_offset, candidate) ||
        take_end64(tail, vfs_take_u64(&locator), locator_offset, candidate))
        return true;
    if (tail->peeks++ >= MOST_PEEKS) /* a comment may be full of locators */
        return false;
    for (uint64_t after = locator_offset; after > tail->offset; after--)
        if (take_end64(tail, after - 1, locator_offset, candidate))
            return true;
    return false;
}

/* The directory should touch the end records, which shows how far a prefix has moved it. If it is
 * not there, its offset may be right and its size wrong. */
static bool place_directory(Tail *tail, Candidate *candidate)
{
    ZipEnd *end = &candidate->end;
    uint64_t limit = candidate->records_offset;
    uint64_t stated = end->directory_offset;
    uint64_t touching = limit - end->directory_bytes;
    bool is_bare_end = end->count == 0 && end->directory_bytes == 0 && stated == 0 &&
                       end->end_offset == end->file_bytes;
    if (end->directory_bytes <= limit &&
        (touching == stated || is_bare_end || peek(tail, touching) == SIGNATURE_RECORD)) {
        end->directory_offset = touching;
        /* `zip -fz` into a pipe leaves the offset to a zip64 record that it does not write. */
        end->shift = stated == UINT32_MAX && !end->is_zip64 ? 0 : touching - stated;
        return true;
    }
    end->directory_bytes = limit - stated;
    return stated < limit && peek(tail, stated) == SIGNATURE_RECORD;
}

/* When a zip loses its end, that of a zip stored in it must not pass for its own. */
static bool is_inside_another(Tail *tail, const ZipEnd *end)
{
    uint32_t next = peek(tail, end->end_offset);
    if (next == SIGNATURE_LOCAL || next == SIGNATURE_DESCRIPTOR || next == SIGNATURE_RECORD)
        return true;
    return end->shift > 0 && end->shift <= INT64_MAX && peek(tail, 0) == SIGNATURE_LOCAL &&
           peek(tail, end->shift - END_BYTES) != SIGNATURE_END;
}

/* Some writers number the disk of a whole archive from 1. */
static bool holds_first_entry(Tail *tail, const ZipEnd *end)
{
    uint64_t stated = peek(tail, end->directory_offset + RECORD_BYTES - 4);
    return end->count == 0 || peek(tail, stated + end->shift) == SIGNATURE_LOCAL;
}

static Finding examine(Tail *tail, Candidate *candidate)
{
    ZipEnd *end = &candidate->end;
    bool is_complete = parse_end64(tail, candidate);
    bool is_last = end->end_offset == end->file_bytes;
    bool is_placed = place_directory(tail, candidate);
    if (!is_placed && !is_complete)
        return is_last ? FOUND_LOCATOR_ALONE : FOUND_NOTHING;
    if (end->may_be_encrypted && end->count > 0 &&
        peek(tail, end->directory_offset) != SIGNATURE_RECORD)
        return is_last ? FOUND_ENCRYPTED : FOUND_NOTHING;
    if (candidate->disk != 0 && !(is_placed && holds_first_entry(tail, end)))
        return is_last ? FOUND_LAST_PART : FOUND_NOTHING;
    if (!is_placed)
        return is_last ? FOUND_END_ALONE : FOUND_NOTHING;
    end->offsets_wrap = !end->is_zip64 && end->shift != 0 && (uint32_t)end->shift == 0 &&
                        peek(tail, 0) == SIGNATURE_LOCAL;
    if (end->offsets_wrap)
        end->shift = 0;
    return is_inside_another(tail, end) ? FOUND_NOTHING : FOUND_DIRECTORY;
}

/* ---- The search ---- */

/* The last good candidate wins, unless it lies in an earlier one's comment. */
static Finding scan(Tail *tail, ZipEnd *out)
{
    Finding best = FOUND_NOTHING;
    for (uint64_t after = tail->file_bytes; after - tail->offset >= END_BYTES; after--) {
        uint64_t offset = after - END_BYTES;
        if (signature_of(tail_from(tail, offset).next, 4) != SIGNATURE_END)
            continue;
        Candidate candidate = parse_end(tail, offset);
        uint64_t end_offset = candidate.end.end_offset;
        if (best == FOUND_DIRECTORY &&
            (end_offset < out->end_offset || end_offset > tail->file_bytes))
            continue;
        Finding finding = examine(tail, &candidate);
        if (finding >= best) {
            best = finding;
            *out = candidate.end;
        }
    }
    return best;
}

static Finding read_and_scan(Tail *tail, size_t most_bytes, ZipEnd *out)
{
    const VfsHost *host = tail->container->host;
    size_t size = vfs_part_size(tail->file_bytes, 0, most_bytes);
    host->release(host, tail->bytes);
    tail->offset = tail->file_bytes - size;
    tail->bytes = vfs_allocate(host, size + 1);
    if (!tail->bytes) {
        tail->status = VFS_ERROR_NO_MEMORY;
        return FOUND_NOTHING;
    }
    tail->status = vfs_read_exactly(tail->container, tail->offset, tail->bytes, size);
    return tail->status == VFS_OK ? scan(tail, out) : FOUND_NOTHING;
}

/* Release `tail->bytes` whatever the result, which holds only if `tail->status` is VFS_OK. */
static Finding find(Tail *tail, VfsHandle *container, ZipEnd *out)
{
    *tail = (Tail){.container = container};
    tail->status = container->host->size(container, &tail->file_bytes);
    if (tail->status != VFS_OK)
        return FOUND_NOTHING;
    Finding finding = read_and_scan(tail, NEAR_TAIL_BYTES, out);
    bool may_lie_earlier = finding == FOUND_NOTHING || finding == FOUND_LOCATOR_ALONE;
    if (may_lie_earlier && tail->offset > 0 && tail->status == VFS_OK)
        return read_and_scan(tail, FAR_TAIL_BYTES, out);
    return finding;
}

static VfsStatus refuse(Tail *tail, Finding finding)
{
    const VfsHost *host = tail->container->host;
    if (finding == FOUND_LAST_PART)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "it is the last part of a spanned (split, multi-disk) zip; join the parts "
                        "with \"zip -s 0\"");
    if (finding == FOUND_ENCRYPTED)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "the zip's directory is compressed or under PKWARE's strong encryption, "
                        "which is not supported");
    if (finding == FOUND_LOCATOR_ALONE)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the zip64 end record is neither where its locator says nor in the zip's "
                        "last 1 MiB");
    if (finding == FOUND_END_ALONE)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the zip's directory is not where its end record says: the zip is "
                        "damaged or truncated, or is the last piece of one that was cut up");
    uint8_t head[8];
    size_t got = 0;
    VfsStatus status = host->read(tail->container, 0, head, sizeof head, &got);
    if (status != VFS_OK)
        return status;
    if (signature_of(head, got) == SIGNATURE_DESCRIPTOR)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "it is the first part of a spanned (split, multi-disk) zip; join the parts "
                        "with \"zip -s 0\"");
    if (end_probe(tail->container, head, got) == VFS_MATCH_CERTAIN)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the zip has no end record in its last 1 MiB: it is truncated, or is the "
                        "first piece of one that was cut up");
    return vfs_fail(host, VFS_ERROR_FORMAT, "it is not a zip, or is a truncated one");
}

static VfsStatus read_records(const Tail *tail, const ZipEnd *end, uint8_t **out)
{
    const VfsHost *host = tail->container->host;
    if (end->directory_bytes > MOST_DIRECTORY_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "the zip's directory of %" PRIu64 " bytes is past the limit of 1 GiB",
                        end->directory_bytes);
    size_t size = (size_t)end->directory_bytes;
    size_t unread = vfs_part_size(tail->offset, end->directory_offset, size);
    if (!(*out = vfs_allocate(host, size + 1)))
        return VFS_ERROR_NO_MEMORY;
    if (unread < size)
        memcpy(*out + unread, tail_from(tail, end->directory_offset + unread).next, size - unread);
    return unread ? vfs_read_exactly(tail->container, end->directory_offset, *out, unread) : VFS_OK;
}

VfsStatus end_read_directory(VfsHandle *container, ZipEnd *end, uint8_t **records)
{
    Tail tail;
    Finding finding = find(&tail, container, end);
    VfsStatus status = tail.status;
    if (status == VFS_OK)
        status =
            finding == FOUND_DIRECTORY ? read_records(&tail, end, records) : refuse(&tail, finding);
    container->host->release(container->host, tail.bytes);
    return status;
}

VfsMatch end_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    switch (signature_of(head, head_bytes)) {
    case SIGNATURE_LOCAL:
    case SIGNATURE_DESCRIPTOR:
    case SIGNATURE_ONE_PART:
    case SIGNATURE_END64:
    case SIGNATURE_END: return VFS_MATCH_CERTAIN;
    default: return VFS_MATCH_NONE;
    }
}

/* With bytes after it, it may as well be a file in some other archive. A guess lets mounting say
 * what is wrong. */
VfsStatus end_search(VfsHandle *container, VfsMatch *out)
{
    Tail tail;
    ZipEnd end = {0};
    Finding finding = find(&tail, container, &end);
    container->host->release(container->host, tail.bytes);
    bool ends_file = finding == FOUND_DIRECTORY && end.end_offset == end.file_bytes;
    *out = finding == FOUND_NOTHING ? VFS_MATCH_NONE
           : ends_file              ? VFS_MATCH_TRAILER
                                    : VFS_MATCH_GUESS;
    return tail.status;
}
