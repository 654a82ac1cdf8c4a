/* An archive of "SLOP", a count, records of a path and a size, and then the files' bytes. */
#include "sloppy.h"

#include <stdlib.h>
#include <vfs_path.h>

#define MAGIC "SLOP"
#define HEADER_BYTES 5
#define PATH_BYTES 15
#define MAX_MEMBERS 8

typedef struct Member {
    char path[PATH_BYTES + 1];
    VfsExtent extent;
} Member;

typedef struct Index {
    Member members[MAX_MEMBERS];
    size_t count;
    void *spare;
} Index;

/* `probe` has no layer, so it follows the option of the last archive that was opened. */
static bool probes_loosely;
static bool probes_past_head;

static VfsMatch archive_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    if (head_bytes < 4 && !probes_past_head)
        return VFS_MATCH_NONE;
    return probes_loosely || memcmp(head, MAGIC, 4) == 0 ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static VfsStatus archive_create(VfsLayer *layer)
{
    Index *index = layer->state;
    uint8_t record[PATH_BYTES + 1];
    probes_loosely = errs(layer, "greedy");
    probes_past_head = errs(layer, "past-head");
    index->spare = vfs_allocate(layer->host, 10);
    VfsStatus status = vfs_read_exactly(layer->container, 0, record, HEADER_BYTES);
    if (status != VFS_OK)
        return status;
    if (memcmp(record, MAGIC, 4) != 0 && !errs(layer, "any-signature"))
        return VFS_ERROR_FORMAT;
    size_t count = record[4];
    if (count > MAX_MEMBERS && errs(layer, "trusting"))
        abort(); /* stands for overrunning the index */
    if (count > MAX_MEMBERS)
        return VFS_ERROR_DAMAGED;
    uint64_t offset = HEADER_BYTES + count * sizeof record;
    for (size_t i = 0; i < count && status == VFS_OK; i++) {
        status = vfs_read_exactly(layer->container, HEADER_BYTES + i * sizeof record, record,
                                  sizeof record);
        if ((status == VFS_ERROR_IO && errs(layer, "failure-ends")) ||
            (status == VFS_ERROR_DAMAGED && errs(layer, "cut-ends"))) {
            index->count = i;
            return VFS_OK;
        }
        memcpy(index->members[i].path, record, PATH_BYTES);
        index->members[i].extent = (VfsExtent){offset + errs(layer, "offset"), record[PATH_BYTES]};
        offset += record[PATH_BYTES];
    }
    index->count = count - errs(layer, "last-entry");
    return status;
}

static void archive_destroy(VfsLayer *layer)
{
    if (!errs(layer, "leak"))
        layer->host->release(layer->host, ((Index *)layer->state)->spare);
}

static VfsStatus find(const VfsLayer *layer, const char *path, VfsExtent *out)
{
    const Index *index = layer->state;
    for (const Member *member = index->members; member < index->members + index->count; member++) {
        const char *rest = vfs_path_inside(member->path, path);
        const char *slash = strrchr(member->path, '/');
        if (slash && errs(layer, "last-name") && strcmp(slash + 1, path) == 0)
            rest = "";
        if (!rest || (rest[0] && errs(layer, "no-folders")))
            continue;
        *out = member->extent;
        return rest[0] ? VFS_ERROR_IS_FOLDER : VFS_OK;
    }
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus archive_open(VfsHandle *file, const char *path)
{
    return find(file->layer, path, file->state);
}

static VfsStatus archive_size(VfsHandle *file, uint64_t *out)
{
    *out = ((VfsExtent *)file->state)->size;
    return VFS_OK;
}

static VfsStatus archive_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    const VfsExtent *extent = file->state;
    VfsHandle *container = file->layer->container;
    *got = vfs_part_size(extent->size, offset, size);
    if (errs(file->layer, "short-read"))
        return file->host->read(container, extent->offset + offset, buffer, *got, got);
    return vfs_read_exactly(container, extent->offset + offset, buffer, *got);
}

static VfsStatus archive_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const Index *index = layer->state;
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    for (const Member *member = index->members; member < index->members + index->count; member++) {
        const char *rest = vfs_path_inside(member->path, path);
        if (!rest || !rest[0])
            continue;
        VfsKind kind = strchr(rest, '/') ? VFS_KIND_FOLDER : VFS_KIND_FILE;
        status = layer->host->list_add(out, rest, strcspn(rest, "/"), kind, NULL);
        if (status != VFS_OK)
            break;
    }
    return status;
}

static VfsStatus archive_locate(VfsLayer *layer, const char *path, VfsExtent *out)
{
    if (find(layer, path, out) != VFS_OK)
        return VFS_ERROR_NOT_FOUND;
    if (errs(layer, "locate"))
        out->offset = 0;
    if (errs(layer, "locate-nothing"))
        out->size = 0;
    return VFS_OK;
}

const VfsFileDevice sloppy_archive = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "sloppy-archive",
    .roles = VFS_ROLE_ARCHIVE,
    .layer_bytes = sizeof(Index),
    .handle_bytes = sizeof(VfsExtent),
    .options = (const VfsOption[]){MISTAKE_OPTION, {0}},
    .create = archive_create,
    .destroy = archive_destroy,
    .open = archive_open,
    .size = archive_size,
    .read = archive_read,
    .list = archive_list,
    .probe = archive_probe,
    .locate = archive_locate,
};
