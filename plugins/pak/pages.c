/* The index is used as it is stored. A page is read and checked at its first touch and then kept,
 * so mounting a full pak reads none, and a lookup takes no lock. */
#include "reader.h"

#include <inttypes.h>

#define SMALL_INDEX_BYTES ((uint64_t)2 << 20)
#define SMALL_REMOTE_INDEX_BYTES ((uint64_t)10 << 20)
#define PAGES_FOR_A_FILE 3 /* those of its slot, its record and its blocks */
#define BUSY_MISSES 16
#define MOST_EXPECTED_BYTES ((size_t)16 << 20)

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

/* The last group is no larger than it has to be, since a game may mount thousands of small paks. */
static size_t group_size(const Pak *pak, size_t group)
{
    uint64_t page_count = pak_divide_up(pak->trailer.stream_bytes, PAK_PAGE_BYTES);
    return vfs_part_size(page_count, (uint64_t)group * PAGES_PER_GROUP, PAGES_PER_GROUP);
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
    pak->sections = pak_sections(&pak->trailer);
    pak->padded_until = PAK_HEADER_BYTES;
    size_t count = (size_t)pak_divide_up(pak->trailer.stream_bytes,
                                         (uint64_t)PAK_PAGE_BYTES * PAGES_PER_GROUP);
    pak->page_groups = cells_new(pak->host, count);
    if (!pak->page_groups)
        return VFS_ERROR_NO_MEMORY;
    pak->group_count = count;
    return lineage_load(pak);
}

void index_close(Pak *pak)
{
    for (size_t i = 0; i < pak->group_count; i++) {
        PageCell *group = pak->page_groups[i];
        size_t cell_count = group ? group_size(pak, i) : 0;
        for (size_t j = 0; j < cell_count; j++)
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

static size_t page_bytes(const PakTrailer *trailer, uint64_t page)
{
    return vfs_part_size(trailer->stream_bytes, page * PAK_PAGE_BYTES, PAK_PAGE_BYTES);
}

/* Version 2 has each checksum after its page. Version 3 has them all after the last, so that the
 * pages which an edit leaves alone stay the same bytes. */
static VfsStatus read_with_checksum(const Pak *pak, const PakTrailer *trailer, uint64_t page,
                                    uint8_t *out)
{
    size_t size = page_bytes(trailer, page);
    uint64_t offset = trailer->index_offset + page * PAK_PAGE_BYTES;
    uint64_t checksums_before = page * PAK_CHECKSUM_BYTES;
    bool is_only_page = trailer->stream_bytes <= PAK_PAGE_BYTES;
    if (pak_is_version_2(trailer) || is_only_page)
        return pak_read_bytes(pak, offset + checksums_before, out, size + PAK_CHECKSUM_BYTES);
    VfsStatus status = pak_read_bytes(pak, offset, out, size);
    if (status != VFS_OK)
        return status;
    offset = trailer->index_offset + trailer->stream_bytes + checksums_before;
    return pak_read_bytes(pak, offset, out + size, PAK_CHECKSUM_BYTES);
}

VfsStatus index_read_page(const Pak *pak, const PakTrailer *trailer, uint64_t page, uint8_t *out)
{
    VfsStatus status = read_with_checksum(pak, trailer, page, out);
    if (status != VFS_OK)
        return status;
    size_t size = page_bytes(trailer, page);
    VfsReader checksum = vfs_reader(out + size, PAK_CHECKSUM_BYTES);
    if (vfs_take_u64(&checksum) != pak_page_checksum(out, size, trailer, page))
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "index page %" PRIu64 " of %s fails its checksum", page, pak->name);
    return VFS_OK;
}

static VfsExtent whole_index(const Pak *pak)
{
    const PakTrailer *trailer = &pak->trailer;
    return (VfsExtent){trailer->index_offset,
                       trailer->pak_bytes - PAK_TRAILER_BYTES - trailer->index_offset};
}

/* All of the index but the pages that hold only names. */
static VfsExtent index_for_lookups(const Pak *pak)
{
    VfsExtent index = whole_index(pak);
    if (pak_is_version_2(&pak->trailer)) {
        uint64_t page_count = pak_divide_up(pak->sections.names, PAK_PAGE_BYTES);
        return (VfsExtent){index.offset, page_count * (PAK_PAGE_BYTES + PAK_CHECKSUM_BYTES)};
    }
    uint64_t skipped = pak->sections.slots - pak->sections.slots % PAK_PAGE_BYTES;
    return (VfsExtent){index.offset + skipped, index.size - skipped};
}

/* One large read is quicker than several small ones. So all that lookups need is announced if it is
 * small, and otherwise the whole index once much of it is in use. A server is told at once. A drive
 * is not told for the first file, since a mod's description may be all that is read. */
static void expect_pages(const Pak *pak)
{
    bool is_remote = pak->container->is_remote;
    unsigned misses = atomic_fetch_add((atomic_uint *)vfs_unconst(&pak->page_misses), 1) + 1;
    bool is_early = misses == (is_remote ? 1 : PAGES_FOR_A_FILE + 1);
    if (!is_early && misses != BUSY_MISSES)
        return;
    VfsExtent wanted = is_early ? index_for_lookups(pak) : whole_index(pak);
    uint64_t small = is_remote ? SMALL_REMOTE_INDEX_BYTES : SMALL_INDEX_BYTES;
    if (wanted.size <= PAK_PAGE_BYTES + PAK_CHECKSUM_BYTES || (is_early && wanted.size > small))
        return;
    pak->host->expect(pak->container, pak->origin + wanted.offset,
                      vfs_part_size(wanted.size, 0, MOST_EXPECTED_BYTES));
}

VfsStatus index_load_page(const Pak *pak, uint64_t page, const uint8_t **out)
{
    expect_pages(pak);
    size_t group_number = (size_t)(page / PAGES_PER_GROUP);
    PageCell *group_cell = &pak->page_groups[group_number];
    PageCell *group = *group_cell;
    if (!group)
        group = publish(pak, group_cell, cells_new(pak->host, group_size(pak, group_number)));
    if (!group)
        return VFS_ERROR_NO_MEMORY;
    uint8_t *bytes = vfs_allocate(pak->host, page_bytes(&pak->trailer, page) + PAK_CHECKSUM_BYTES);
    if (!bytes)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = index_read_page(pak, &pak->trailer, page, bytes);
    if (status == VFS_OK)
        *out = publish(pak, &group[page % PAGES_PER_GROUP], bytes);
    else
        pak->host->release(pak->host, bytes);
    return status;
}
