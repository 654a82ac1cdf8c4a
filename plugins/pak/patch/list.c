/* Reads a patch's list into memory, and checks all of it for sense, so that reading files need not.
 * Memory is taken as records turn up, never for a count that the list only claims. */
#include "patch.h"
#include "varint.h"

#include <string.h>

#define KIB 1024

typedef struct Parser {
    Pak *pak;
    Patch *patch;
    uint64_t data_end; /* where the segments end, and the list's own blocks start */

    /* The list's parts. Like numbers lie together, which compresses better. */
    VfsReader names;
    VfsReader kinds;
    VfsReader sizes;
    VfsReader extents;
    VfsReader segments;
    VfsReader sources;
    VfsReader old_keys;
    VfsReader hashes;

    uint64_t own_bytes; /* in the extents so far */
    uint64_t last_old;  /* the old file that was named last */
    size_t entry_capacity;
    size_t extent_capacity;
    size_t segment_capacity;
    size_t source_capacity;
} Parser;

static VfsStatus malformed(const Parser *parser)
{
    return index_malformed(parser->pak, "list");
}

/* ---- The list's bytes ---- */

static VfsStatus read_list(Parser *parser)
{
    const Pak *pak = parser->pak;
    const PakTrailer *trailer = &pak->trailer;
    if (trailer->list_bytes > PATCH_MAX_LIST_BYTES)
        return vfs_fail(pak->host, VFS_ERROR_LIMIT, "the list of %s is larger than %u MiB",
                        pak->name, (unsigned)(PATCH_MAX_LIST_BYTES >> 20));
    if (trailer->block_count == 0 ||
        trailer->block_count != pak_divide_up(trailer->list_bytes, trailer->block_bytes))
        return malformed(parser);
    size_t capacity = 0;
    for (size_t i = 0; i < trailer->block_count; i++) {
        size_t offset = i * (size_t)trailer->block_bytes;
        size_t size = vfs_part_size(trailer->list_bytes, offset, (size_t)trailer->block_bytes);
        if (!VFS_RESERVE(pak->host, parser->patch->list, capacity, offset + size))
            return VFS_ERROR_NO_MEMORY;
        PakBlock block;
        VfsStatus status = index_block(pak, i, 0, &block);
        if (status != VFS_OK)
            return status;
        if (i == 0)
            parser->data_end = block.offset;
        Coding coding = coding_of(block, size);
        status = block_read(pak, &coding, parser->patch->list + offset);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

/* ---- Entries ---- */

static VfsStatus add_entry(Parser *parser)
{
    const Pak *pak = parser->pak;
    Patch *patch = parser->patch;
    if (!VFS_RESERVE(pak->host, patch->entries, parser->entry_capacity, patch->entry_count + 1))
        return VFS_ERROR_NO_MEMORY;
    patch->entries[patch->entry_count++] = (PatchEntry){.name = ""};
    return VFS_OK;
}

/* Writes a folder's path and a slash to end at `end`, and returns where it starts. It fits, since
 * the folder's own entry did. */
static char *write_folder_path(const Patch *patch, const uint32_t *parents, size_t folder,
                               char *end)
{
    for (; folder != 0; folder = parents[folder]) {
        size_t bytes = strlen(patch->entries[folder].name);
        *--end = '/';
        end -= bytes;
        memcpy(end, patch->entries[folder].name, bytes);
    }
    return end;
}

static VfsStatus name_children(Parser *parser, uint32_t *parents, size_t folder)
{
    Patch *patch = parser->patch;
    char buffer[2 * VFS_MAX_PATH_BYTES];
    char *name = buffer + VFS_MAX_PATH_BYTES;
    char *path = write_folder_path(patch, parents, folder, name);
    size_t folder_bytes = (size_t)(name - path);
    const PakEntry *entry = &patch->entries[folder].entry;
    for (size_t i = (size_t)entry->first; i < entry->first + entry->size; i++) {
        const uint8_t *end = memchr(parser->names.next, '\0', parser->names.left);
        size_t bytes = end ? (size_t)(end - parser->names.next) : 0;
        if (bytes == 0 || folder_bytes + bytes >= VFS_MAX_PATH_BYTES)
            return malformed(parser);
        patch->entries[i].name = (const char *)vfs_take_bytes(&parser->names, bytes + 1);
        memcpy(name, patch->entries[i].name, bytes);
        patch->entries[i].entry.hash = pak_hash(path, folder_bytes + bytes);
        parents[i] = (uint32_t)folder;
    }
    return VFS_OK;
}

/* Entries are breadth first, so each folder's children follow those of the folder before it. */
static VfsStatus name_entries(Parser *parser, uint32_t *parents)
{
    Patch *patch = parser->patch;
    size_t named = 1;
    for (size_t i = 0; i < named; i++) {
        PakEntry *entry = &patch->entries[i].entry;
        if (entry->kind != PAK_KIND_FOLDER)
            continue;
        if (entry->size > patch->entry_count - named)
            return malformed(parser);
        entry->first = named;
        named += (size_t)entry->size;
        VfsStatus status = name_children(parser, parents, i);
        if (status != VFS_OK)
            return status;
    }
    return named == patch->entry_count ? VFS_OK : malformed(parser);
}

static VfsStatus hash_entries(Parser *parser)
{
    const VfsHost *host = parser->pak->host;
    Patch *patch = parser->patch;
    patch->entries[0].entry.hash = pak_hash("", 0);
    if (!pak_has_names(parser->pak)) {
        for (size_t i = 1; i < patch->entry_count; i++)
            patch->entries[i].entry.hash = pak_take_hash(&parser->hashes);
        return VFS_OK;
    }
    uint32_t *parents = vfs_allocate_zeroed(host, patch->entry_count, sizeof *parents);
    VfsStatus status = parents ? name_entries(parser, parents) : VFS_ERROR_NO_MEMORY;
    host->release(host, parents);
    return status;
}

/* A twin gets its size later, and until then has the number of its original there. */
static VfsStatus parse_entries(Parser *parser)
{
    const Pak *pak = parser->pak;
    Patch *patch = parser->patch;
    if (parser->kinds.left > PATCH_MAX_ENTRIES)
        return vfs_fail(pak->host, VFS_ERROR_LIMIT, "%s has more than %d entries", pak->name,
                        PATCH_MAX_ENTRIES);
    /* Each entry but the root has a name and its NUL, or else a hash. */
    size_t most_named =
        pak_has_names(pak) ? parser->names.left / 2 : parser->hashes.left / PAK_HASH_BYTES;
    if (parser->kinds.left > most_named + 1)
        return malformed(parser);
    for (size_t i = 0; i < parser->kinds.left; i++) {
        VfsStatus status = add_entry(parser);
        if (status != VFS_OK)
            return status;
        PakEntry *entry = &patch->entries[i].entry;
        uint8_t kind = parser->kinds.next[i];
        entry->kind = PAK_KIND_DELETED;
        if (kind == LIST_DELETED)
            continue;
        entry->kind = kind == LIST_FOLDER ? PAK_KIND_FOLDER : PAK_KIND_DELTA;
        entry->first = i;
        entry->size = vfs_take_varint(&parser->sizes);
        if (kind > LIST_TWIN || entry->size > INT64_MAX || parser->sizes.overrun)
            return malformed(parser);
    }
    if (patch->entry_count == 0 || patch->entries[0].entry.kind != PAK_KIND_FOLDER)
        return malformed(parser);
    return hash_entries(parser);
}

/* ---- Extents ---- */

/* The old files are numbered: first those at the entries' paths, then those of `old_keys`. */
static bool take_old_key(Parser *parser, uint64_t step, uint64_t *out)
{
    const Patch *patch = parser->patch;
    uint64_t number = step_decode(parser->last_old, step);
    parser->last_old = number;
    if (number < patch->entry_count) {
        *out = patch->entries[number].entry.hash.high;
        return true;
    }
    number -= patch->entry_count;
    if (number >= parser->old_keys.left / sizeof *out)
        return false;
    VfsReader key = vfs_reader(parser->old_keys.next + number * sizeof *out, sizeof *out);
    *out = vfs_take_u64(&key);
    return true;
}

static VfsStatus add_extent(Parser *parser, PatchEntry *file, PatchExtent extent, uint64_t size)
{
    const VfsHost *host = parser->pak->host;
    Patch *patch = parser->patch;
    if (extent.is_own) {
        extent.from = parser->own_bytes;
        parser->own_bytes += size;
    }
    if (extent.from > INT64_MAX - size)
        return malformed(parser);
    if (!VFS_RESERVE(host, patch->extents, parser->extent_capacity, patch->extent_count + 1))
        return VFS_ERROR_NO_MEMORY;
    patch->extents[patch->extent_count++] = extent;
    file->extent_count++;
    return VFS_OK;
}

static VfsStatus parse_delta(Parser *parser, PatchEntry *file)
{
    uint64_t drift = 0; /* of the last copy: its place in the old file, less that in this one */
    for (uint64_t start = 0; start < file->entry.size;) {
        uint64_t left = file->entry.size - start;
        uint64_t size = vfs_take_varint(&parser->extents);
        uint64_t origin = vfs_take_varint(&parser->extents);
        size = size == 0 ? left : size;
        PatchExtent extent = {.start = start, .is_own = origin == 0};
        if (!extent.is_own) {
            extent.from = step_decode(start + drift, vfs_take_varint(&parser->extents));
            drift = extent.from - start;
        }
        if (size > left || parser->extents.overrun ||
            (!extent.is_own && !take_old_key(parser, origin - 1, &extent.key)))
            return malformed(parser);
        VfsStatus status = add_extent(parser, file, extent, size);
        if (status != VFS_OK)
            return status;
        start += size;
    }
    return VFS_OK;
}

static VfsStatus parse_twin(Parser *parser, size_t number)
{
    PatchEntry *file = &parser->patch->entries[number];
    uint64_t distance = file->entry.size;
    if (distance == 0 || distance > number)
        return malformed(parser);
    const PatchEntry *original = file - distance;
    if (original->entry.kind != PAK_KIND_DELTA)
        return malformed(parser);
    file->entry.size = original->entry.size;
    file->id = original->id;
    file->first_extent = original->first_extent;
    file->extent_count = original->extent_count;
    return VFS_OK;
}

static VfsStatus parse_file(Parser *parser, size_t number)
{
    PatchEntry *file = &parser->patch->entries[number];
    uint8_t kind = parser->kinds.next[number];
    if (kind == LIST_TWIN)
        return parse_twin(parser, number);
    if (file->entry.size >= PATCH_ID_LEAST_BYTES)
        file->id = vfs_take_bytes(&parser->hashes, PAK_HASH_BYTES);
    file->first_extent = (uint32_t)parser->patch->extent_count;
    if (kind == LIST_DELTA || file->entry.size == 0)
        return parse_delta(parser, file);
    return add_extent(parser, file, (PatchExtent){.is_own = true}, file->entry.size);
}

/* ---- Segments ---- */

static VfsStatus parse_source(Parser *parser, Segment *segment, uint64_t *last_end)
{
    const VfsHost *host = parser->pak->host;
    Patch *patch = parser->patch;
    PatchSource source = {0};
    uint64_t step = vfs_take_varint(&parser->sources);
    source.offset = step_decode(step == 0 ? *last_end : 0, vfs_take_varint(&parser->sources));
    uint64_t size = vfs_take_varint(&parser->sources);
    if (!take_old_key(parser, step, &source.key) || source.offset > INT64_MAX || size == 0 ||
        size > PATCH_MAX_PREFIX_BYTES - segment->coding.prefix_bytes)
        return malformed(parser);
    source.size = (size_t)size;
    segment->coding.prefix_bytes += source.size;
    *last_end = source.offset + size;

    if (!VFS_RESERVE(host, patch->sources, parser->source_capacity, patch->source_count + 1))
        return VFS_ERROR_NO_MEMORY;
    patch->sources[patch->source_count++] = source;
    return VFS_OK;
}

static VfsStatus parse_sources(Parser *parser, Segment *segment, uint64_t *last_end)
{
    uint64_t cost_kib = vfs_take_varint(&parser->segments);
    uint64_t count = vfs_take_varint(&parser->segments);
    if (count == 0 || count > PATCH_MAX_SOURCES || cost_kib > UINT32_MAX)
        return malformed(parser);
    segment->cost_bytes = cost_kib * KIB;
    segment->first_source = (uint32_t)parser->patch->source_count;
    segment->source_count = (uint32_t)count;
    VfsStatus status = VFS_OK;
    for (uint64_t i = 0; i < count && status == VFS_OK; i++)
        status = parse_source(parser, segment, last_end);
    return status;
}

/* `offset` is where the segment before it ends. */
static bool parse_coding(Parser *parser, uint64_t offset, Coding *out)
{
    VfsReader *reader = &parser->segments;
    PakBlock *block = &out->block;
    uint8_t coding = vfs_take_u8(reader);
    block->codec = coding & SEGMENT_CODEC_MASK;
    block->layout = (coding >> SEGMENT_LAYOUT_SHIFT) & SEGMENT_LAYOUT_MASK;
    block->offset = coding & SEGMENT_IS_ALIGNED ? pak_round_up(offset, PAK_FILE_ALIGNMENT) : offset;
    bool has_differences = block->layout == PAK_LAYOUT_DIFFERENCES;

    uint64_t raw_bytes = vfs_take_varint(reader);
    uint64_t coded_bytes = has_differences ? vfs_take_varint(reader) : raw_bytes;
    uint64_t stored_bytes = block->codec ? vfs_take_varint(reader) : coded_bytes;
    block->raw_checksum = vfs_take_u64(&parser->hashes);
    if (block->codec || has_differences)
        block->stored_checksum = vfs_take_u32(&parser->hashes);
    else if (block->layout != PAK_LAYOUT_PLAIN)
        return false;
    out->raw_bytes = (size_t)raw_bytes;
    out->coded_bytes = (size_t)coded_bytes;
    block->stored_bytes = (uint32_t)stored_bytes;
    return raw_bytes <= VFS_MAX_BLOCK_BYTES && coded_bytes <= raw_bytes &&
           stored_bytes <= coded_bytes && stored_bytes > 0 && !parser->hashes.overrun &&
           index_is_sound_block(parser->pak, block, VFS_MAX_BLOCK_BYTES);
}

static VfsStatus parse_segments(Parser *parser)
{
    const VfsHost *host = parser->pak->host;
    Patch *patch = parser->patch;
    uint64_t start = 0;
    uint64_t offset = PAK_HEADER_BYTES;
    uint64_t last_source_end = 0;
    parser->last_old = 0;
    while (parser->segments.left > 0) {
        Segment segment = {.start = start};
        if (!parse_coding(parser, offset, &segment.coding))
            return malformed(parser);
        segment.cost_bytes = segment.coding.raw_bytes;
        bool has_sources = segment.coding.block.layout >= PAK_LAYOUT_PREFIXED;
        VfsStatus status = has_sources ? parse_sources(parser, &segment, &last_source_end) : VFS_OK;
        if (status != VFS_OK)
            return status;
        if (!VFS_RESERVE(host, patch->segments, parser->segment_capacity, patch->segment_count + 1))
            return VFS_ERROR_NO_MEMORY;
        patch->segments[patch->segment_count++] = segment;
        start += segment.coding.raw_bytes;
        offset = segment.coding.block.offset + segment.coding.block.stored_bytes;
    }
    return start == parser->own_bytes && offset == parser->data_end ? VFS_OK : malformed(parser);
}

/* ---- The whole ---- */

static bool is_used_up(const VfsReader *part)
{
    return part->left == 0 && !part->overrun;
}

static VfsStatus parse(Parser *parser)
{
    Patch *patch = parser->patch;
    VfsReader list = vfs_reader(patch->list, (size_t)parser->pak->trailer.list_bytes);
    VfsReader *const parts[] = {&parser->names,    &parser->kinds,    &parser->sizes,
                                &parser->extents,  &parser->segments, &parser->sources,
                                &parser->old_keys, &parser->hashes};
    for (size_t i = 0; i < sizeof parts / sizeof(VfsReader *); i++)
        *parts[i] = varint_take_part(&list);
    if (!is_used_up(&list))
        return malformed(parser);
    if (parser->extents.left + parser->sources.left > PATCH_MAX_STRETCHES_BYTES)
        return vfs_fail(parser->pak->host, VFS_ERROR_LIMIT,
                        "the extents and sources of %s take more than %u MiB", parser->pak->name,
                        (unsigned)(PATCH_MAX_STRETCHES_BYTES >> 20));

    VfsStatus status = parse_entries(parser);
    for (size_t i = 0; i < patch->entry_count && status == VFS_OK; i++)
        if (patch->entries[i].entry.kind == PAK_KIND_DELTA)
            status = parse_file(parser, i);
    if (status == VFS_OK)
        status = parse_segments(parser);
    if (status != VFS_OK)
        return status;
    bool is_whole = is_used_up(&parser->names) && is_used_up(&parser->sizes) &&
                    is_used_up(&parser->extents) && is_used_up(&parser->segments) &&
                    is_used_up(&parser->sources) && is_used_up(&parser->hashes);
    return is_whole ? patch_sort_keys(parser->pak, patch) : malformed(parser);
}

VfsStatus patch_load(Pak *pak)
{
    pak->patch = vfs_allocate_zeroed(pak->host, 1, sizeof(Patch));
    if (!pak->patch)
        return VFS_ERROR_NO_MEMORY;
    Parser parser = {.pak = pak, .patch = pak->patch};
    VfsStatus status = read_list(&parser);
    return status == VFS_OK ? parse(&parser) : status;
}

void patch_free(const VfsHost *host, Patch *patch)
{
    if (!patch)
        return;
    void *const arrays[] = {patch->list,    patch->entries, patch->extents, patch->segments,
                            patch->sources, patch->keys,    patch->homes,   patch};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        host->release(host, arrays[i]);
}
