/* Picks the old bytes that a job's are most like.
 *
 * Each anchor of the new bytes votes for the chunks of old files that have it. A reader decodes a
 * whole chunk to use any of it, so a chunk is taken only if it explains enough that no better one
 * has. Of a chunk that is taken, only the cells near its anchors go into the prefix. */
#include "patcher.h"

#include <stdlib.h>

#define CELL_BYTES ((uint64_t)4 << 10)
#define CHUNK_CELLS 32
#define CHUNK_BYTES (CHUNK_CELLS * CELL_BYTES)
#define MARGIN_BYTES ((uint64_t)8 << 10)
/* A chunk that explains this fraction of its size is always worth decoding... */
#define RICH_DIVISOR 8
/* ...and one that explains this is, while a segment's sources are cheap. */
#define POOR_DIVISOR 64
#define CHEAP_FACTOR 2
#define LEAST_GAIN_BYTES 128
#define LEAST_GUESSED_BYTES 1024
/* A part gets a guess if anchors explain no more than this fraction of it. */
#define UNEXPLAINED_DIVISOR 16
/* Where a chain of patches keeps changing the same bytes, this makes one start afresh. */
#define MOST_COST_BYTES ((uint64_t)256 << 20)

typedef struct Vote {
    OldPlace place;
    uint32_t anchor; /* its number among the job's */
} Vote;

typedef struct Chunk {
    OldPlace start;
    uint32_t cells; /* a bit for each that is taken */
    size_t first_vote;
    size_t vote_count;
} Chunk;

typedef struct Chooser {
    const Patcher *patcher;
    Job *job;
    Vote *votes;
    size_t vote_count;
    size_t vote_capacity;
    uint32_t *first_anchors; /* of each part, and then their count */
    bool *is_explained;      /* for each anchor */
    Chunk *chunks;
    size_t chunk_count;
    size_t chunk_capacity;
    uint64_t decoded_bytes;
    size_t source_capacity;
} Chooser;

static int compare_places(OldPlace left, OldPlace right)
{
    return pak_compare_hashes((PakHash){left.offset, left.file},
                              (PakHash){right.offset, right.file});
}

static int compare_votes(const void *left_vote, const void *right_vote)
{
    const Vote *left = left_vote;
    const Vote *right = right_vote;
    int order = compare_places(left->place, right->place);
    return order != 0 ? order : (left->anchor > right->anchor) - (left->anchor < right->anchor);
}

static int compare_chunk_places(const void *left, const void *right)
{
    return compare_places(((const Chunk *)left)->start, ((const Chunk *)right)->start);
}

static int compare_chunk_votes(const void *left_chunk, const void *right_chunk)
{
    const Chunk *left = left_chunk;
    const Chunk *right = right_chunk;
    if (left->vote_count != right->vote_count)
        return left->vote_count > right->vote_count ? -1 : 1;
    return compare_places(left->start, right->start);
}

/* ---- Votes ---- */

static VfsStatus add_votes(Chooser *chooser, const Roller *roller, uint32_t anchor)
{
    const VfsHost *host = chooser->patcher->host;
    OldPlace places[MOST_ANCHOR_PLACES];
    size_t count = anchors_find(&chooser->patcher->anchors, roller, places);
    if (count == 0 || count == MOST_ANCHOR_PLACES) /* too common to mean anything */
        return VFS_OK;
    if (!VFS_RESERVE(host, chooser->votes, chooser->vote_capacity, chooser->vote_count + count))
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        places[i].offset--; /* to its last byte, which lies in the file */
        chooser->votes[chooser->vote_count++] = (Vote){places[i], anchor};
    }
    return VFS_OK;
}

static VfsStatus collect_votes(Chooser *chooser)
{
    const Job *job = chooser->job;
    Roller roller = {0};
    uint32_t count = 0;
    size_t at = 0;
    for (size_t i = 0; i < job->part_count; i++) {
        size_t end = at + job->parts[i].alone.raw_bytes;
        chooser->first_anchors[i] = count;
        while (anchors_next(&chooser->patcher->anchors, &roller, job->raw, end, &at)) {
            VfsStatus status = add_votes(chooser, &roller, count++);
            if (status != VFS_OK)
                return status;
        }
    }
    chooser->first_anchors[job->part_count] = count;
    if (chooser->vote_count > 0)
        qsort(chooser->votes, chooser->vote_count, sizeof(Vote), compare_votes);
    chooser->is_explained = vfs_allocate_zeroed(chooser->patcher->host, count, sizeof(bool));
    return chooser->is_explained ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* ---- Chunks ---- */

static OldPlace chunk_start(OldPlace place)
{
    return (OldPlace){place.file, place.offset - place.offset % CHUNK_BYTES};
}

static VfsStatus add_chunk(Chooser *chooser, Chunk chunk)
{
    const VfsHost *host = chooser->patcher->host;
    if (!VFS_RESERVE(host, chooser->chunks, chooser->chunk_capacity, chooser->chunk_count + 1))
        return VFS_ERROR_NO_MEMORY;
    chooser->chunks[chooser->chunk_count++] = chunk;
    return VFS_OK;
}

static VfsStatus tally_votes(Chooser *chooser)
{
    for (size_t i = 0; i < chooser->vote_count; i++) {
        Chunk chunk = {.start = chunk_start(chooser->votes[i].place), .first_vote = i};
        bool is_new =
            i == 0 || compare_chunk_places(&chooser->chunks[chooser->chunk_count - 1], &chunk) != 0;
        VfsStatus status = is_new ? add_chunk(chooser, chunk) : VFS_OK;
        if (status != VFS_OK)
            return status;
        chooser->chunks[chooser->chunk_count - 1].vote_count++;
    }
    if (chooser->chunk_count > 0)
        qsort(chooser->chunks, chooser->chunk_count, sizeof(Chunk), compare_chunk_votes);
    return VFS_OK;
}

static size_t chunk_bytes(const Chooser *chooser, const Chunk *chunk)
{
    return vfs_part_size(old_size(chooser->patcher, chunk->start.file), chunk->start.offset,
                         (size_t)CHUNK_BYTES);
}

/* Takes the cells of these bytes of the file that lie in the chunk. */
static void take_cells(Chunk *chunk, uint64_t start, uint64_t end)
{
    for (unsigned cell = 0; cell < CHUNK_CELLS; cell++) {
        uint64_t cell_start = chunk->start.offset + cell * CELL_BYTES;
        if (cell_start < end && cell_start + CELL_BYTES > start)
            chunk->cells |= (uint32_t)1 << cell;
    }
}

static bool is_worth_decoding(const Chooser *chooser, const Chunk *chunk)
{
    uint64_t unexplained = 0;
    for (size_t i = 0; i < chunk->vote_count; i++)
        unexplained += !chooser->is_explained[chooser->votes[chunk->first_vote + i].anchor];
    uint64_t gain = unexplained << chooser->patcher->anchors.spacing_bits;
    size_t size = chunk_bytes(chooser, chunk);
    if (gain < LEAST_GAIN_BYTES)
        return false;
    if (gain >= size / RICH_DIVISOR)
        return true;
    uint64_t cheap_bytes = CHEAP_FACTOR * chooser->job->raw_bytes + CHUNK_BYTES;
    return gain >= size / POOR_DIVISOR && chooser->decoded_bytes + size <= cheap_bytes;
}

static void take_voted_chunks(Chooser *chooser)
{
    const uint64_t margin = MARGIN_BYTES + ((uint64_t)2 << chooser->patcher->anchors.spacing_bits);
    for (size_t i = 0; i < chooser->chunk_count; i++) {
        Chunk *chunk = &chooser->chunks[i];
        if (!is_worth_decoding(chooser, chunk))
            continue;
        chooser->decoded_bytes += chunk_bytes(chooser, chunk);
        for (size_t j = 0; j < chunk->vote_count; j++) {
            const Vote *vote = &chooser->votes[chunk->first_vote + j];
            uint64_t offset = vote->place.offset;
            if (!chooser->is_explained[vote->anchor])
                take_cells(chunk, offset > margin ? offset - margin : 0, offset + margin);
            chooser->is_explained[vote->anchor] = true;
        }
    }
}

/* ---- Guesses: bytes can be much alike with no anchor in common ---- */

static bool needs_guess(const Chooser *chooser, size_t number)
{
    const Job *job = chooser->job;
    const Part *part = &job->parts[number];
    if (part->guess.file == NO_OLD_FILE)
        return false;
    bool is_whole_file = part->alone.raw_bytes == chooser->patcher->packer->items[part->item].size;
    if (!is_whole_file && part->alone.raw_bytes < LEAST_GUESSED_BYTES)
        return false;
    /* Small pictures and sounds that were saved again have nothing in common. */
    bool has_several_files = job->parts[0].item != job->parts[job->part_count - 1].item;
    if (has_several_files && part->alone.block.codec == 0 &&
        part->alone.raw_bytes >= LEAST_GUESSED_BYTES / 4)
        return false;
    if (is_whole_file && old_size(chooser->patcher, part->guess.file) <= 2 * CELL_BYTES)
        return true;
    uint32_t first = chooser->first_anchors[number];
    uint32_t end = chooser->first_anchors[number + 1];
    uint32_t explained = 0;
    for (uint32_t i = first; i < end; i++)
        explained += chooser->is_explained[i];
    return explained <= (end - first) / UNEXPLAINED_DIVISOR;
}

static VfsStatus take_guess(Chooser *chooser, const Part *part)
{
    uint64_t margin = part->alone.raw_bytes / 8;
    uint64_t start = part->guess.offset > margin ? part->guess.offset - margin : 0;
    uint64_t end = part->guess.offset + part->alone.raw_bytes + margin;
    uint64_t size = old_size(chooser->patcher, part->guess.file);
    Chunk chunk = {.start = chunk_start((OldPlace){part->guess.file, start})};
    VfsStatus status = VFS_OK;
    for (; chunk.start.offset < end && chunk.start.offset < size && status == VFS_OK;
         chunk.start.offset += CHUNK_BYTES) {
        chunk.cells = 0;
        take_cells(&chunk, start, end);
        status = add_chunk(chooser, chunk);
    }
    return status;
}

/* ---- Sources ---- */

/* What a reader with no cache decodes for these bytes. `*last` is the block counted last. */
static VfsStatus find_cost(const Patcher *patcher, OldRange range, Piece *last, uint64_t *out)
{
    const Content *content = &patcher->old.files[range.start.file].content;
    Piece piece = {0};
    *out = 0;
    for (uint64_t done = 0; done < range.size; done += piece.size) {
        VfsStatus status = trace(content, range.start.offset + done, range.size - done, &piece);
        if (status != VFS_OK)
            return status;
        if (piece.pak != last->pak || piece.coding.block.offset != last->coding.block.offset)
            *out += piece.segment ? piece.segment->cost_bytes : piece.coding.raw_bytes;
        *last = piece;
    }
    return VFS_OK;
}

static VfsStatus add_source(Chooser *chooser, OldRange range, Piece *last)
{
    const VfsHost *host = chooser->patcher->host;
    Job *job = chooser->job;
    Segment *segment = &job->joined;
    if (range.size == 0 || segment->source_count == PATCH_MAX_SOURCES ||
        range.size > PATCH_MAX_PREFIX_BYTES - segment->coding.prefix_bytes)
        return VFS_OK;
    uint64_t cost = 0;
    Piece counted = *last;
    VfsStatus status = find_cost(chooser->patcher, range, &counted, &cost);
    if (status != VFS_OK)
        return status;
    if (segment->cost_bytes + cost > MOST_COST_BYTES) {
        job->starts_afresh = true;
        return VFS_OK;
    }
    if (!VFS_RESERVE(host, job->sources, chooser->source_capacity, segment->source_count + 1))
        return VFS_ERROR_NO_MEMORY;
    job->sources[segment->source_count++] = range;
    segment->coding.prefix_bytes += (size_t)range.size;
    segment->cost_bytes += cost;
    *last = counted;
    return VFS_OK;
}

/* Guesses may repeat a chunk. */
static void merge_chunks(Chooser *chooser)
{
    Chunk *chunks = chooser->chunks;
    if (chooser->chunk_count > 0)
        qsort(chunks, chooser->chunk_count, sizeof *chunks, compare_chunk_places);
    size_t kept = 0;
    for (size_t i = 0; i < chooser->chunk_count; i++) {
        if (kept > 0 && compare_chunk_places(&chunks[kept - 1], &chunks[i]) == 0)
            chunks[kept - 1].cells |= chunks[i].cells;
        else if (chunks[i].cells != 0)
            chunks[kept++] = chunks[i];
    }
    chooser->chunk_count = kept;
}

static VfsStatus join_cells(Chooser *chooser)
{
    OldRange run = {0};
    Piece last = {0};
    for (size_t i = 0; i < chooser->chunk_count * CHUNK_CELLS; i++) {
        const Chunk *chunk = &chooser->chunks[i / CHUNK_CELLS];
        OldPlace cell = {chunk->start.file, chunk->start.offset + i % CHUNK_CELLS * CELL_BYTES};
        size_t size =
            vfs_part_size(old_size(chooser->patcher, cell.file), cell.offset, (size_t)CELL_BYTES);
        if (size == 0 || !(chunk->cells >> i % CHUNK_CELLS & 1))
            continue;
        if (cell.file != run.start.file || cell.offset != run.start.offset + run.size) {
            VfsStatus status = add_source(chooser, run, &last);
            if (status != VFS_OK)
                return status;
            run = (OldRange){cell, 0};
        }
        run.size += size;
    }
    return add_source(chooser, run, &last);
}

static VfsStatus choose(Chooser *chooser)
{
    VfsStatus status = collect_votes(chooser);
    if (status == VFS_OK)
        status = tally_votes(chooser);
    if (status != VFS_OK)
        return status;
    take_voted_chunks(chooser);
    for (size_t i = 0; i < chooser->job->part_count && status == VFS_OK; i++)
        if (needs_guess(chooser, i))
            status = take_guess(chooser, &chooser->job->parts[i]);
    if (status != VFS_OK)
        return status;
    merge_chunks(chooser);
    return join_cells(chooser);
}

VfsStatus sources_choose(const Patcher *patcher, Job *job)
{
    const VfsHost *host = patcher->host;
    Chooser chooser = {.patcher = patcher, .job = job};
    job->joined.cost_bytes = job->raw_bytes;
    chooser.first_anchors = vfs_allocate_zeroed(host, job->part_count + 1, sizeof(uint32_t));
    VfsStatus status = chooser.first_anchors ? choose(&chooser) : VFS_ERROR_NO_MEMORY;
    host->release(host, chooser.first_anchors);
    host->release(host, chooser.is_explained);
    host->release(host, chooser.votes);
    host->release(host, chooser.chunks);
    return status;
}
