/* What a pak says of other paks: its bases, and those that it replaces. */
#include "reader.h"

static VfsStatus read_id(const Pak *pak, uint64_t cell_number, void *out)
{
    PakCell cell;
    VfsStatus status = index_cell(pak, cell_number, &cell);
    pak_put_hash(out, (PakHash){cell.first, cell.second});
    return status;
}

/* `name` holds PAK_BASE_NAME_BYTES, and a NUL after them. */
static VfsStatus read_base(const Pak *pak, uint64_t first_cell, char *name, VfsBase *out)
{
    out->name = name;
    VfsStatus status = read_id(pak, first_cell, &out->id);
    for (size_t i = 1; i < PAK_BASE_CELLS && status == VFS_OK; i++)
        status = read_id(pak, first_cell + i, name + (i - 1) * PAK_CELL_BYTES);
    return status;
}

/* One allocation holds the bases, their names, and the ids of what is replaced. */
static VfsStatus read_lists(Pak *pak, uint64_t cell, size_t replaced_count)
{
    const size_t name_room = PAK_BASE_NAME_BYTES + 1;
    size_t base_count = (size_t)pak->trailer.base_count;
    size_t bytes = base_count * (sizeof(VfsBase) + name_room) + replaced_count * PAK_HASH_BYTES;
    if (bytes == 0)
        return VFS_OK;
    pak->bases = vfs_allocate_zeroed(pak->host, bytes, 1);
    if (!pak->bases)
        return VFS_ERROR_NO_MEMORY;
    char *names = (char *)(pak->bases + base_count);
    VfsContentId *replaced = (VfsContentId *)(names + base_count * name_room);

    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < base_count && status == VFS_OK; i++) {
        status = read_base(pak, cell, names + i * name_room, &pak->bases[i]);
        cell += PAK_BASE_CELLS;
    }
    for (size_t i = 0; i < replaced_count && status == VFS_OK; i++)
        status = read_id(pak, cell + i, &replaced[i]);
    pak->lineage.replaced = replaced;
    pak->lineage.replaced_count = replaced_count;
    return status;
}

static VfsStatus read_cells(Pak *pak)
{
    PakCell counts;
    VfsStatus status = index_cell(pak, 0, &counts);
    if (status == VFS_OK)
        status = read_id(pak, 1, &pak->lineage.former_id);
    if (status == VFS_OK)
        status = read_id(pak, 2, &pak->lineage.other_base_id);
    if (status != VFS_OK)
        return status;
    if (counts.first > PAK_MAX_REPLACED)
        return index_malformed(pak, "list of replaced paks");
    pak->lineage.generation = counts.second;
    return read_lists(pak, PAK_LINEAGE_CELLS, (size_t)counts.first);
}

PakHash lineage_own_id(PakHash version_id, const VfsLineage *lineage, const VfsBase *bases,
                       size_t base_count)
{
    PakHash id = pak_hash_pair(version_id, (PakHash){base_count, lineage->generation});
    for (size_t i = 0; i < base_count; i++)
        id = pak_hash_pair(id, pak_hash_of_id(bases[i].id));
    for (size_t i = 0; i < lineage->replaced_count; i++)
        id = pak_hash_pair(id, pak_hash_of_id(lineage->replaced[i]));
    return id;
}

VfsContentId lineage_id(const Pak *pak)
{
    const PakTrailer *trailer = &pak->trailer;
    return pak_id_of_hash(pak_is_version_2(trailer) ? trailer->index_hash : trailer->version_id);
}

VfsStatus lineage_load(Pak *pak)
{
    const PakTrailer *trailer = &pak->trailer;
    if (pak_is_version_2(trailer)) {
        pak->lineage.own_id = lineage_id(pak);
        pak->lineage.generation = trailer->base_count;
        return read_lists(pak, 0, 0);
    }
    bool has_cells = trailer->cell_count > 0 || trailer->base_count > 0;
    VfsStatus status = has_cells ? read_cells(pak) : VFS_OK;
    if (status != VFS_OK)
        return status;
    PakHash own_id =
        lineage_own_id(trailer->version_id, &pak->lineage, pak->bases, (size_t)trailer->base_count);
    pak->lineage.own_id = pak_id_of_hash(own_id);
    return VFS_OK;
}
