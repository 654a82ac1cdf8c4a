/* Reads the pieces of a patch's file. A segment needs its sources first, and in a chain of patches
 * those may be segments with sources of their own. The segments that wait are kept on a stack in
 * the heap, since a chain can be too long for the thread's. */
#include "patch.h"

/* The packer keeps far below these on the paks that it is given. A patch also mounts on other paks
 * of the same version, though, which may be a long chain. */
#define MOST_DECODED_BYTES ((uint64_t)2 << 30)
#define MOST_WAITING_BYTES ((size_t)256 << 20)
/* What a piece costs besides its bytes, so that very many small ones count too. */
#define PIECE_COST_BYTES 256

/* A segment whose prefix is being filled. */
typedef struct Waiting {
    Piece piece;
    uint8_t *out;
    uint8_t *prefix;
    size_t filled;
    uint32_t next_source;
    Content old;     /* the source that is being read... */
    VfsExtent range; /* ...and what is left of it */
} Waiting;

typedef struct Rebuild {
    const Pak *pak;
    Waiting *stack;
    size_t depth;
    size_t capacity;
    size_t waiting_bytes;
    uint64_t decoded_bytes;
} Rebuild;

static bool has_sources(const Piece *piece)
{
    return piece->coding.prefix_bytes > 0;
}

/* A block that is wanted whole is kept only if other segments may need it and it was costly. */
static VfsStatus decode(Rebuild *rebuild, const Piece *piece, const uint8_t *prefix, uint8_t *out)
{
    Coding coding = piece->coding;
    coding.prefix = prefix;
    rebuild->decoded_bytes += coding.raw_bytes;
    bool is_costly_source = rebuild->depth > 0 && has_sources(piece);
    if (piece->size == coding.raw_bytes && !is_costly_source)
        return block_read(piece->pak, &coding, out);

    uint8_t *bytes = NULL;
    CachedBlock *block = cache_prepare(piece, &bytes);
    if (!block)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = block_read(piece->pak, &coding, bytes);
    if (status != VFS_OK) {
        piece->pak->host->release(piece->pak->host, block);
        return status;
    }
    memcpy(out, bytes + piece->start, piece->size);
    cache_add(piece, block);
    return VFS_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the waiting segment writes to `out` later */
static VfsStatus push(Rebuild *rebuild, const Piece *piece, uint8_t *out)
{
    const VfsHost *host = rebuild->pak->host;
    if (!VFS_RESERVE(host, rebuild->stack, rebuild->capacity, rebuild->depth + 1))
        return VFS_ERROR_NO_MEMORY;
    uint8_t *prefix = vfs_allocate(host, piece->coding.prefix_bytes);
    if (!prefix)
        return VFS_ERROR_NO_MEMORY;
    rebuild->stack[rebuild->depth++] = (Waiting){.piece = *piece, .out = out, .prefix = prefix};
    rebuild->waiting_bytes += piece->coding.prefix_bytes;
    return VFS_OK;
}

/* Fills `out`, or leaves that to a segment that now waits. */
static VfsStatus request(Rebuild *rebuild, const Piece *piece, uint8_t *out)
{
    rebuild->decoded_bytes += piece->size + PIECE_COST_BYTES;
    if (cache_read(piece, rebuild->depth > 0, out))
        return VFS_OK;
    return has_sources(piece) ? push(rebuild, piece, out) : decode(rebuild, piece, NULL, out);
}

static VfsStatus finish_top(Rebuild *rebuild)
{
    const Waiting *top = &rebuild->stack[--rebuild->depth];
    rebuild->waiting_bytes -= top->filled;
    VfsStatus status = decode(rebuild, &top->piece, top->prefix, top->out);
    rebuild->pak->host->release(rebuild->pak->host, top->prefix);
    return status;
}

static VfsStatus advance(Rebuild *rebuild)
{
    Waiting *top = &rebuild->stack[rebuild->depth - 1];
    const Pak *pak = top->piece.pak;
    if (top->filled == top->piece.coding.prefix_bytes)
        return finish_top(rebuild);
    if (top->range.size == 0) {
        size_t number = top->piece.segment->first_source + top->next_source++;
        const PatchSource *source = &pak->patch->sources[number];
        top->range = (VfsExtent){source->offset, source->size};
        return patch_find_old(pak, source->key, &top->old);
    }
    if (top->range.offset >= top->old.entry.size)
        return index_malformed(pak, "source");
    Piece piece;
    VfsStatus status = trace(&top->old, top->range.offset, top->range.size, &piece);
    if (status != VFS_OK)
        return status;
    uint8_t *out = top->prefix + top->filled;
    top->filled += piece.size;
    top->range.offset += piece.size;
    top->range.size -= piece.size;
    return request(rebuild, &piece, out);
}

static VfsStatus check_limits(const Rebuild *rebuild)
{
    if (rebuild->decoded_bytes <= MOST_DECODED_BYTES &&
        rebuild->waiting_bytes <= MOST_WAITING_BYTES)
        return VFS_OK;
    return vfs_fail(rebuild->pak->host, VFS_ERROR_LIMIT,
                    "%s lies on too many patches of this file; fold them into one pak",
                    rebuild->pak->name);
}

static VfsStatus piece_read(const Piece *piece, uint8_t *out)
{
    const VfsHost *host = piece->pak->host;
    Rebuild rebuild = {.pak = piece->pak};
    VfsStatus status = request(&rebuild, piece, out);
    while (status == VFS_OK && rebuild.depth > 0) {
        status = check_limits(&rebuild);
        if (status == VFS_OK)
            status = advance(&rebuild);
    }
    for (size_t i = 0; i < rebuild.depth; i++)
        host->release(host, rebuild.stack[i].prefix);
    host->release(host, rebuild.stack);
    return status;
}

VfsStatus content_read(const Content *content, uint64_t offset, void *buffer, size_t size)
{
    Piece piece = {0};
    for (size_t done = 0; done < size; done += piece.size) {
        VfsStatus status = trace(content, offset + done, size - done, &piece);
        if (status == VFS_OK)
            status = piece_read(&piece, (uint8_t *)buffer + done);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}
