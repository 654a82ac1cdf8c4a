/* The index, used as it is stored. A page is read and checked at its first touch and then kept, so
 * mounting reads none, and a lookup takes no lock. A checksum only proves that the bytes are the
 * writer's, so every record is also checked for sense before it is used. */
#include "reader.h"

#include <inttypes.h>
#include <string.h>

/* Two levels of cells keep the table that mounting allocates tiny at any entry count. */
#define PAGES_PER_GROUP 512
#define SMALL_INDEX_BYTES ((uint64_t)2 << 20)
#define SMALL_REMOTE_INDEX_BYTES ((uint64_t)7 << 20)
#define GLANCED_BYTES ((size_t)6 * PAK_SLOT_BYTES)
#define BUSY_MISSES 16
#define MOST_EXPECTED_BYTES ((size_t)16 << 20)

VfsStatus index_malformed(const Pak *pak, const char *what)
{
    return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "the index of %s has a malformed %s", pak->name,
                    what);
}

VfsStatus pak_read_bytes(const Pak *pak, uint64_t offset, void *buffer, size_t size)
{
    VfsStatus status = vfs_read_exactly(pak->container, pak->origin + offset, buffer, size);
    return status == VFS_OK ? VFS_OK : vfs_explain(pak->host, status, "%s", pak->name);
}

static PageCell *cells_new(const VfsHost *host, size_t count)
{
    PageCell *cells = vfs_allocate(host, count * sizeof *cells);
    for (size_t i = 0; cells && i < count; i++)
        atomic_init(&cells[i], NULL);
    return cells;
}

VfsStatus index_open(Pak *pak, VfsHandle *container, const char *name)
{
    PakEnds ends;
    *pak = (Pak){.host = container->host, .container = container, .name = name};
    /* Each byte that a pak uses has a checksum that leads back to its trailer. That also shows
     * when another pak has been written over this one. */
    pak->host->defer_checks(container, true);
    VfsStatus status = pak_read_ends(container, &ends);
    if (status != VFS_OK)
        return status;
    pak->origin = ends.origin;
    pak->header = ends.header;
    pak->trailer = ends.trailer;
    size_t count = (size_t)pak_divide_up(pak->trailer.stream_bytes,
                                         (uint64_t)PAK_PAYLOAD_BYTES * PAGES_PER_GROUP);
    if (!(pak->page_groups = cells_new(pak->host, count)))
        return VFS_ERROR_NO_MEMORY;
    pak->group_count = count;
    return bases_load(pak);
}

void index_close(Pak *pak)
{
    for (size_t i = 0; i < pak->group_count; i++) {
        PageCell *group = pak->page_groups[i];
        for (size_t j = 0; group && j < PAGES_PER_GROUP; j++)
            if (group[j])
                pak->host->release(pak->host, group[j]);
        pak->host->release(pak->host, group);
    }
    pak->host->release(pak->host, pak->page_groups);
    pak->host->release(pak->host, pak->bases);
}

/* Of two threads that fill one cell, the second frees its own and uses the first's. */
static void *publish(const Pak *pak, PageCell *cell, void *memory)
{
    void *earlier = NULL;
    if (!memory || atomic_compare_exchange_strong(cell, &earlier, memory))
        return memory;
    pak->host->release(pak->host, memory);
    return earlier;
}

static size_t payload_bytes(const PakTrailer *trailer, uint64_t page)
{
    return vfs_part_size(trailer->stream_bytes, page * PAK_PAYLOAD_BYTES, PAK_PAYLOAD_BYTES);
}

VfsStatus index_read_page(const Pak *pak, const PakTrailer *trailer, uint64_t page, uint8_t *out)
{
    size_t size = payload_bytes(trailer, page);
    VfsStatus status = pak_read_bytes(pak, trailer->index_offset + page * PAK_PAGE_BYTES, out,
                                      size + PAK_CHECKSUM_BYTES);
    VfsReader checksum = vfs_reader(out + size, PAK_CHECKSUM_BYTES);
    if (status == VFS_OK && vfs_take_u64(&checksum) != pak_page_checksum(out, size, trailer, page))
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "index page %" PRIu64 " of %s fails its checksum", page, pak->name);
    return status;
}

/* From a server, one large read is quicker than several small ones. So all that lookups need is
 * announced at once if it is small, and otherwise the whole index once much of it is in use. */
static void expect_pages(const Pak *pak)
{
    const PakTrailer *trailer = &pak->trailer;
    unsigned misses = atomic_fetch_add((atomic_uint *)vfs_unconst(&pak->page_misses), 1) + 1;
    uint64_t wanted = misses == 1 ? pak_names_position(trailer) : trailer->stream_bytes;
    uint64_t small = pak->container->is_remote ? SMALL_REMOTE_INDEX_BYTES : SMALL_INDEX_BYTES;
    if (wanted > PAK_PAYLOAD_BYTES && (misses == 1 ? wanted <= small : misses == BUSY_MISSES))
        pak->host->expect(pak->container, pak->origin + trailer->index_offset,
                          vfs_part_size(pak_divide_up(wanted, PAK_PAYLOAD_BYTES) * PAK_PAGE_BYTES,
                                        0, MOST_EXPECTED_BYTES));
}

static VfsStatus load_page(const Pak *pak, uint64_t page, const uint8_t **out)
{
    expect_pages(pak);
    PageCell *group_cell = &pak->page_groups[page / PAGES_PER_GROUP];
    PageCell *group = *group_cell;
    if (!group && !(group = publish(pak, group_cell, cells_new(pak->host, PAGES_PER_GROUP))))
        return VFS_ERROR_NO_MEMORY;
    uint8_t *bytes =
        vfs_allocate(pak->host, payload_bytes(&pak->trailer, page) + PAK_CHECKSUM_BYTES);
    if (!bytes)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = index_read_page(pak, &pak->trailer, page, bytes);
    if (status == VFS_OK)
        *out = publish(pak, &group[page % PAGES_PER_GROUP], bytes);
    else
        pak->host->release(pak->host, bytes);
    return status;
}

static inline VfsStatus read_at(const Pak *pak, uint64_t position, VfsReader *out)
{
    if (position >= pak->trailer.stream_bytes)
        return index_malformed(pak, "position");
    uint64_t page = position / PAK_PAYLOAD_BYTES;
    size_t start = (size_t)(position % PAK_PAYLOAD_BYTES);
    PageCell *group = pak->page_groups[page / PAGES_PER_GROUP];
    const uint8_t *bytes = group ? group[page % PAGES_PER_GROUP] : NULL;
    VfsStatus status = bytes ? VFS_OK : load_page(pak, page, &bytes);
    if (status == VFS_OK)
        *out = vfs_reader(bytes + start, payload_bytes(&pak->trailer, page) - start);
    return status;
}

VfsStatus index_read(const Pak *pak, uint64_t position, VfsReader *out)
{
    return read_at(pak, position, out);
}

bool index_has_blocks(const Pak *pak, uint64_t first, uint64_t bytes)
{
    const PakTrailer *trailer = &pak->trailer;
    return first <= trailer->block_count &&
           bytes <= (trailer->block_count - first) * trailer->block_bytes;
}

static inline VfsStatus check_entry(const Pak *pak, const PakEntry *entry)
{
    bool is_sound = entry->kind == PAK_KIND_FILE
                        ? index_has_blocks(pak, entry->first, entry->size)
                        : entry->kind <= (pak->bases ? PAK_KIND_DELETED : PAK_KIND_FOLDER) &&
                              entry->size <= INT64_MAX;
    return is_sound ? VFS_OK : index_malformed(pak, "entry");
}

VfsStatus index_slot(const Pak *pak, uint64_t slot, PakEntry *out)
{
    VfsReader reader = {0};
    VfsStatus status =
        read_at(pak, pak_slots_position(&pak->trailer) + slot * PAK_SLOT_BYTES, &reader);
    *out = pak_decode_entry(&reader);
    return status == VFS_OK ? check_entry(pak, out) : status;
}

/* Nearly every entry is within a few slots of its home. Looking at all of those at once has no
 * branch to guess wrong. Gives the one that may be it. */
static VfsReader glance(VfsReader slots, PakHash hash)
{
    size_t skipped_bytes = 0;
#pragma GCC unroll 8
    for (size_t at = PAK_SLOT_BYTES; at < GLANCED_BYTES; at += PAK_SLOT_BYTES) {
        VfsReader slot = vfs_reader(slots.next + at, PAK_SLOT_BYTES);
        skipped_bytes = vfs_take_u32(&slot) == (uint32_t)hash.low ? at : skipped_bytes;
    }
    return vfs_reader(slots.next + skipped_bytes, PAK_SLOT_BYTES);
}

static VfsStatus probe(const Pak *pak, uint64_t home, PakHash hash, PakEntry *out)
{
    for (uint64_t slot = home; slot < pak->trailer.slot_count; slot++) {
        VfsStatus status = slot - home < PAK_MAX_PROBES ? index_slot(pak, slot, out)
                                                        : index_malformed(pak, "table");
        int order = pak_compare_hashes(out->hash, hash);
        if (status != VFS_OK || (order == 0 && out->kind != PAK_KIND_NONE))
            return status;
        if (out->kind == PAK_KIND_NONE || order > 0)
            break;
    }
    return VFS_ERROR_NOT_FOUND;
}

VfsStatus index_find_hash(const Pak *pak, PakHash hash, PakEntry *out)
{
    uint64_t home = pak_home_slot(hash, pak->trailer.home_count);
    VfsReader page = {0};
    VfsStatus status =
        read_at(pak, pak_slots_position(&pak->trailer) + home * PAK_SLOT_BYTES, &page);
    if (status != VFS_OK)
        return status;
    if (page.left >= GLANCED_BYTES &&
        pak->trailer.slot_count - home >= GLANCED_BYTES / PAK_SLOT_BYTES) {
        VfsReader slot = glance(page, hash);
        *out = pak_decode_entry(&slot);
        if (out->hash.low == hash.low && out->hash.high == hash.high && out->kind != PAK_KIND_NONE)
            return check_entry(pak, out);
    }
    return probe(pak, home, hash, out);
}

VfsStatus index_find(const Pak *pak, const char *path, PakEntry *out)
{
    return index_find_hash(pak, pak_hash(path, strlen(path)), out);
}

VfsStatus index_next_name(const Pak *pak, uint64_t *position, PakName *out)
{
    VfsReader reader = {0};
    VfsStatus status = read_at(pak, *position, &reader);
    if (status == VFS_OK && reader.next[0] == PAK_KIND_NONE) {
        *position += reader.left;
        status = read_at(pak, *position, &reader);
    }
    if (status != VFS_OK)
        return status;
    out->kind = vfs_take_u8(&reader);
    out->bytes = vfs_take_u16(&reader);
    out->text = (const char *)vfs_take_bytes(&reader, out->bytes);
    if (reader.overrun || out->kind == PAK_KIND_NONE || out->kind > PAK_KIND_DELETED)
        return index_malformed(pak, "name");
    *position += PAK_NAME_RECORD_BYTES + out->bytes;
    return VFS_OK;
}

VfsStatus index_list(const Pak *pak, const PakEntry *folder, VfsListBuilder *out)
{
    if (pak->trailer.flags & PAK_HAS_NO_NAMES)
        return vfs_fail(pak->host, VFS_ERROR_UNSUPPORTED,
                        "%s was packed without names, so its files open but cannot be listed",
                        pak->name);
    uint64_t position = folder->first;
    for (uint64_t i = 0; i < folder->size; i++) {
        PakName name = {0};
        VfsStatus status = index_next_name(pak, &position, &name);
        if (status != VFS_OK)
            return status;
        status = pak->host->list_add(out, name.text, name.bytes, pak_public_kind(name.kind), NULL);
        if (status != VFS_OK)
            return vfs_explain(pak->host, status, "%s", pak->name);
    }
    return VFS_OK;
}

VfsStatus index_block(const Pak *pak, uint64_t number, PakBlock *out)
{
    VfsReader reader = {0};
    VfsStatus status = read_at(pak, number * PAK_BLOCK_RECORD_BYTES, &reader);
    if (status != VFS_OK)
        return status;
    *out = pak_decode_block(&reader);
    uint64_t data_end = pak->trailer.index_offset;
    if (out->offset < PAK_HEADER_BYTES || out->offset > data_end ||
        out->stored_bytes > data_end - out->offset ||
        out->stored_bytes > pak->trailer.block_bytes || out->codec > pak->codec_count ||
        out->layout > (out->codec ? PAK_LAYOUT_PLANES : PAK_LAYOUT_PLAIN))
        return index_malformed(pak, "block record");
    return VFS_OK;
}
