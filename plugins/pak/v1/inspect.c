/* `vfs info` and `vfs verify` for version 1. */
#include "reader.h"

#include <inttypes.h>
#include <stdlib.h>

#define READ_BYTES ((size_t)1 << 20)

static void tell_facts(const PakV1 *pak, VfsFactFunction *fact, void *context)
{
    uint64_t file_bytes = 0;
    for (uint32_t i = 0; i < pak->table.count; i++)
        file_bytes += pak->roles[i] == V1_NO_FILE ? 0 : pak->table.records[i].file.size;
    vfs_tell_number(fact, context, "version", V1_VERSION);
    vfs_tell_number(fact, context, "files", pak->file_count);
    if (pak->unnamed_count == 0)
        vfs_tell_number(fact, context, "folders",
                        vfs_catalog_count(&pak->catalog) - pak->file_count);
    vfs_tell_number(fact, context, "file bytes", file_bytes);
    vfs_tell_number(fact, context, "pak bytes", pak->table.pak_bytes);
    fact(context, "names", !pak->own_list.text ? "none" : pak->unnamed_count ? "some" : "all");
    if (pak->own_list.text && pak->unnamed_count > 0)
        vfs_tell_number(fact, context, "unnamed files", pak->unnamed_count);
    if (pak->own_list.stray_count > 0)
        vfs_tell_number(fact, context, "stray names", pak->own_list.stray_count);
    fact(context, "checksums", "none");
}

VfsStatus v1_describe(VfsHandle *container, VfsFactFunction *fact, void *context)
{
    PakV1 pak = {.host = container->host, .container = container};
    VfsStatus status = v1_load(&pak, NULL);
    if (status == VFS_OK)
        tell_facts(&pak, fact, context);
    v1_unload(&pak);
    return status;
}

static int compare_places(const void *left, const void *right)
{
    const PakV1File *one = left;
    const PakV1File *other = right;
    if (one->offset != other->offset)
        return one->offset < other->offset ? -1 : 1;
    return (one->size > other->size) - (one->size < other->size);
}

/* With no checksums, a wrong count, offset or length shows only as a gap or an overlap. */
static VfsStatus verify_layout(const PakV1 *pak)
{
    const V1Table *table = &pak->table;
    PakV1File *files = vfs_allocate_zeroed(pak->host, table->count, sizeof *files);
    if (!files)
        return VFS_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < table->count; i++)
        files[i] = table->records[i].file;
    qsort(files, table->count, sizeof *files, compare_places);
    uint64_t covered = v1_data_offset(table->count);
    uint64_t next = table->pak_bytes;
    for (uint32_t i = 0; i < table->count; i++) {
        if (files[i].size == 0 || (i > 0 && compare_places(&files[i - 1], &files[i]) == 0))
            continue;
        if (files[i].offset != covered) {
            next = files[i].offset;
            break;
        }
        covered += files[i].size;
    }
    pak->host->release(pak->host, files);
    if (next == covered)
        return VFS_OK;
    return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "byte %" PRIu64 " belongs to %s",
                    next < covered ? next : covered, next < covered ? "two files" : "no file");
}

static VfsStatus verify_list(const PakV1 *pak)
{
    for (uint32_t i = 0; i < pak->table.count; i++)
        if (pak->roles[i] == V1_COLLIDING || pak->roles[i] == V1_DISPUTED)
            return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "two %s have the hash of entry %" PRIu32,
                            pak->roles[i] == V1_DISPUTED ? "names" : "files", i + 1);
    if (pak->own_list.stray_count > 0)
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "no entry matches %zu of the lines of %s",
                        pak->own_list.stray_count, V1_LIST_NAME);
    return VFS_OK;
}

/* The drive, or a filter below, may still find fault with the files that no walk reaches. */
static VfsStatus verify_readable(const PakV1 *pak)
{
    void *buffer = vfs_allocate(pak->host, READ_BYTES);
    VfsStatus status = buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
    uint64_t size = pak->table.pak_bytes;
    for (uint64_t at = 0; at < size && status == VFS_OK; at += READ_BYTES)
        status = vfs_read_exactly(pak->container, at, buffer, vfs_part_size(size, at, READ_BYTES));
    pak->host->release(pak->host, buffer);
    return status;
}

VfsStatus v1_verify(const PakV1 *pak)
{
    VfsStatus status = verify_layout(pak);
    if (status == VFS_OK)
        status = verify_list(pak);
    if (status == VFS_OK && !pak->lists_everything)
        status = verify_readable(pak);
    return status == VFS_OK ? VFS_OK : vfs_explain(pak->host, status, "%s", pak->name);
}
