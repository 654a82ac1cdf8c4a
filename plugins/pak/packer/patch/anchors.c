/* Finds where the old version has bytes like some new ones.
 *
 * A rolling hash of the last few bytes picks places by content alone, so the same anchors turn up
 * however far the bytes have moved. An anchor only ever suggests where to look. The larger the old
 * version, the further apart they are, which bounds their memory. */
#include "patcher.h"

#define MOST_ANCHORS ((uint64_t)4 << 20)
#define LEAST_SPACING_BITS 5
/* A byte leaves the hash after 64 / ROLL_BITS more. Compiled code has few longer runs unchanged. */
#define ROLL_BITS 2
#define OFFSET_BITS 40
#define MOST_FILES ((size_t)1 << (64 - OFFSET_BITS))
#define MOST_LINKS 32 /* that a search follows */

typedef struct Anchor {
    uint64_t place; /* the file, then the offset just after the bytes; 0 if this one is unused */
    uint32_t key;
    uint32_t next; /* in its chain, from 1 */
} Anchor;

typedef struct Survey {
    Patcher *patcher;
    size_t *firsts; /* where each file's anchors start */
} Survey;

static uint32_t key_of(const Roller *roller)
{
    return (uint32_t)(roller->last_anchor * 0x9E3779B97F4A7C15U >> 32);
}

/* A run of one byte would otherwise be all anchors, or none. */
bool anchors_next(const Anchors *anchors, Roller *roller, const uint8_t *bytes, size_t size,
                  size_t *at)
{
    const uint64_t limit = UINT64_MAX >> anchors->spacing_bits;
    uint64_t hash = roller->hash;
    size_t position = *at;
    bool is_found = false;
    while (position < size && !is_found) {
        hash = (hash << ROLL_BITS) + anchors->gears[bytes[position++]];
        is_found = hash <= limit && hash != roller->last_anchor;
    }
    roller->hash = hash;
    if (is_found)
        roller->last_anchor = hash;
    *at = position;
    return is_found;
}

size_t anchors_find(const Anchors *anchors, const Roller *roller, OldPlace *out)
{
    uint32_t key = key_of(roller);
    uint32_t number = anchors->heads[key & anchors->head_mask];
    size_t count = 0;
    for (size_t links = 0; number != 0 && links < MOST_LINKS && count < MOST_ANCHOR_PLACES;
         links++) {
        const Anchor *anchor = &anchors->items[number - 1];
        if (anchor->key == key)
            out[count++] = (OldPlace){(uint32_t)(anchor->place >> OFFSET_BITS),
                                      anchor->place << (64 - OFFSET_BITS) >> (64 - OFFSET_BITS)};
        number = anchor->next;
    }
    return count;
}

/* How many anchors the first bytes of a file may have: a quarter more than are expected. */
static size_t quota(const Anchors *anchors, uint64_t bytes)
{
    size_t expected = (size_t)(bytes >> anchors->spacing_bits);
    return expected + expected / 4 + 4;
}

static VfsStatus survey_file(void *context, size_t number, unsigned worker)
{
    const Survey *survey = context;
    Patcher *patcher = survey->patcher;
    const Anchors *anchors = &patcher->anchors;
    OldFile *file = &patcher->old.files[number];
    uint8_t *buffer = patcher->packer->workers[worker].first_buffer;
    const size_t step = segment_bytes_for(patcher->packer->options.block_bytes);
    PakHasher *hasher = pak_hasher_new();
    if (!hasher)
        return VFS_ERROR_NO_MEMORY;

    Anchor *items = anchors->items + survey->firsts[number];
    size_t count = 0;
    Roller roller = {0};
    VfsStatus status = VFS_OK;
    for (uint64_t offset = 0; offset < file->content.entry.size; offset += step) {
        size_t size = vfs_part_size(file->content.entry.size, offset, step);
        status = content_read(&file->content, offset, buffer, size);
        if (status != VFS_OK)
            break;
        pak_hasher_add(hasher, buffer, size);
        bool has_places = number < MOST_FILES && (offset + size) >> OFFSET_BITS == 0;
        size_t most = has_places ? quota(anchors, offset + size) : 0;
        for (size_t at = 0; count < most && anchors_next(anchors, &roller, buffer, size, &at);)
            items[count++] =
                (Anchor){.place = (uint64_t)number << OFFSET_BITS | (offset + at), key_of(&roller)};
    }
    file->id = pak_hasher_finish(hasher);
    pak_hasher_free(hasher);
    return status;
}

static VfsStatus chain_anchors(const VfsHost *host, Anchors *anchors)
{
    size_t head_count = 1;
    while (head_count < anchors->count / 2)
        head_count *= 2;
    anchors->heads = vfs_allocate_zeroed(host, head_count, sizeof *anchors->heads);
    if (!anchors->heads)
        return VFS_ERROR_NO_MEMORY;
    anchors->head_mask = (uint32_t)(head_count - 1);
    for (size_t i = 0; i < anchors->count; i++) {
        Anchor *anchor = &anchors->items[i];
        if (anchor->place == 0)
            continue;
        uint32_t *head = &anchors->heads[anchor->key & anchors->head_mask];
        anchor->next = *head;
        *head = (uint32_t)(i + 1);
    }
    return VFS_OK;
}

VfsStatus anchors_build(Patcher *patcher)
{
    const VfsHost *host = patcher->host;
    const OldVersion *old = &patcher->old;
    Anchors *anchors = &patcher->anchors;
    for (size_t i = 0; i < 256; i++)
        anchors->gears[i] = pak_checksum(&(uint8_t){(uint8_t)i}, 1);
    anchors->spacing_bits = LEAST_SPACING_BITS;
    while (old->total_bytes >> anchors->spacing_bits > MOST_ANCHORS)
        anchors->spacing_bits++;

    Survey survey = {patcher, vfs_allocate_zeroed(host, old->count, sizeof(size_t))};
    if (!survey.firsts)
        return VFS_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < old->count; i++) {
        survey.firsts[i] = anchors->count;
        anchors->count += quota(anchors, old_size(patcher, i));
    }
    anchors->items = vfs_allocate_zeroed(host, anchors->count, sizeof(Anchor));
    VfsStatus status = anchors->items ? patcher_run_jobs(patcher, old->count, survey_file, &survey)
                                      : VFS_ERROR_NO_MEMORY;
    host->release(host, survey.firsts);
    return status == VFS_OK ? chain_anchors(host, anchors) : status;
}

void anchors_free(const VfsHost *host, Anchors *anchors)
{
    host->release(host, anchors->items);
    host->release(host, anchors->heads);
}
