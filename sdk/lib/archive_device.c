/* The slots of an archive whose files are stored as they are. */
#include "archive.h"

#include <inttypes.h>

static bool has_aliases(const VfsArchive *archive)
{
    return archive->table.aliases.entry_count > 0;
}

/* The catalog that answers for a path. */
static const VfsCatalog *catalog_of(const VfsArchive *archive, const char *path)
{
    const VfsArchiveTable *table = &archive->table;
    bool is_alias = has_aliases(archive) && !vfs_catalog_find(&table->catalog, path);
    return is_alias ? &table->aliases : &table->catalog;
}

VfsStatus vfs_archive_create(const VfsArchiveFormat *format, VfsLayer *layer)
{
    VfsArchive *archive = layer->state;
    archive->table.is_mounted = true;
    VfsEncoding encoding = {0};
    VfsStatus status = vfs_encoding_open_option(&encoding, layer, &archive->encoding);
    if (status == VFS_OK)
        status = vfs_archive_load(archive, format, layer->container);
    archive->encoding = NULL;
    vfs_encoding_close(&encoding);
    if (status != VFS_OK)
        return status;
    vfs_catalog_finish(&archive->table.catalog, layer);
    if (has_aliases(archive))
        layer->listed_count = 0; /* paths open that no listing gives */
    vfs_doubts_log(&archive->doubts, layer);
    return VFS_OK;
}

static void destroy(VfsLayer *layer)
{
    vfs_archive_free(layer->state);
}

static VfsStatus find_file(const VfsArchive *archive, const char *path, VfsArchiveFile *out)
{
    uint64_t number = 0;
    VfsStatus status = vfs_catalog_resolve_file(catalog_of(archive, path), path, &number);
    if (status == VFS_OK)
        *out = number == VFS_CATALOG_NO_VALUE ? (VfsArchiveFile){0} : archive->table.files[number];
    return status;
}

static VfsStatus open_file(VfsHandle *handle, const char *path)
{
    const VfsLayer *layer = handle->layer;
    VfsArchiveFile *file = handle->state;
    VfsStatus status = find_file(layer->state, path, file);
    if (status != VFS_OK)
        return status;
    if (file->refusal)
        return vfs_fail(layer->host, VFS_ERROR_UNSUPPORTED, "%s", file->refusal);
    if (!archive_holds(layer->state, file))
        return vfs_fail(layer->host, VFS_ERROR_DAMAGED,
                        "%s is truncated: it ends before this file's %" PRIu64 " bytes do",
                        layer->location, file->size);
    handle->block_bytes = layer->container->block_bytes;
    return VFS_OK;
}

static VfsStatus size_of_file(VfsHandle *handle, uint64_t *out)
{
    const VfsArchiveFile *file = handle->state;
    *out = file->size;
    return VFS_OK;
}

static VfsStatus read_file(VfsHandle *handle, uint64_t offset, void *buffer, size_t size,
                           size_t *got)
{
    const VfsArchiveFile *file = handle->state;
    *got = vfs_part_size(file->size, offset, size);
    if (*got == 0)
        return VFS_OK;
    VfsStatus status =
        vfs_read_exactly(handle->layer->container, file->offset + offset, buffer, *got);
    return vfs_name_container(handle->layer, status);
}

static void expect(VfsHandle *handle, uint64_t offset, uint64_t size)
{
    const VfsArchiveFile *file = handle->state;
    if (offset >= file->size)
        return;
    uint64_t left = file->size - offset;
    handle->host->expect(handle->layer->container, file->offset + offset,
                         size < left ? size : left);
}

static VfsStatus map(VfsHandle *handle, const void **out)
{
    const VfsArchiveFile *file = handle->state;
    return vfs_map_part(handle->layer->container, file->offset, file->size, out);
}

static VfsStatus stat_path(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    (void)detail;
    const VfsArchive *archive = layer->state;
    VfsArchiveFile file = {0};
    VfsStatus status = find_file(archive, path, &file);
    if (status != VFS_OK && status != VFS_ERROR_IS_FOLDER)
        return status;
    out->kind = status == VFS_OK ? VFS_KIND_FILE : VFS_KIND_FOLDER;
    out->size = file.size;
    out->version = archive->version;
    return VFS_OK;
}

/* The root also names the folders of aliases, so that they can replace those of a lower archive. */
static VfsStatus list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const VfsArchive *archive = layer->state;
    const VfsCatalog *aliases = &archive->table.aliases;
    VfsStatus status = vfs_catalog_list(catalog_of(archive, path), path, out);
    for (size_t i = 1; path[0] == '\0' && i < aliases->entry_count && status == VFS_OK; i++) {
        const VfsCatalogEntry *alias = &aliases->entries[i];
        if (alias->kind == VFS_KIND_FOLDER && !memchr(alias->path, '/', alias->path_bytes))
            status = layer->host->list_add(out, alias->path, alias->path_bytes, VFS_KIND_FOLDER,
                                           VFS_SECOND_PATH);
    }
    return status;
}

static VfsStatus locate(VfsLayer *layer, const char *path, VfsExtent *out)
{
    VfsArchiveFile file = {0};
    VfsStatus status = find_file(layer->state, path, &file);
    if (status != VFS_OK || file.size == 0 || file.refusal || !archive_holds(layer->state, &file))
        return VFS_ERROR_NOT_FOUND;
    *out = (VfsExtent){file.offset, file.size};
    return VFS_OK;
}

static VfsStatus verify(VfsLayer *layer)
{
    const VfsArchive *archive = layer->state;
    VfsStatus status = vfs_catalog_verify(&archive->table.catalog);
    if (status == VFS_OK)
        status = vfs_doubts_verify(&archive->doubts, layer);
    return vfs_name_container(layer, status);
}

static void tell(const VfsArchive *archive, VfsFactFunction *fact, void *context)
{
    uint64_t file_bytes = 0;
    uint64_t truncated_count = 0;
    for (size_t i = 0; i < archive->table.file_count; i++) {
        const VfsArchiveFile *file = &archive->table.files[i];
        file_bytes += file->size;
        truncated_count += !file->refusal && !archive_holds(archive, file);
    }
    fact(context, "format", archive->format_name);
    vfs_catalog_describe(&archive->table.catalog, fact, context);
    vfs_doubts_describe(&archive->doubts, fact, context);
    if (archive->table.part_count > 0)
        vfs_tell_number(fact, context, archive->table.part_label, archive->table.part_count);
    vfs_tell_number(fact, context, "file bytes", file_bytes);
    if (truncated_count > 0)
        vfs_tell_number(fact, context, "truncated", truncated_count);
}

VfsStatus vfs_archive_describe(const VfsArchiveFormat *format, VfsHandle *container,
                               VfsFactFunction *fact, void *context)
{
    VfsArchive archive = {0};
    VfsStatus status = vfs_archive_load(&archive, format, container);
    if (status == VFS_OK)
        tell(&archive, fact, context);
    vfs_archive_free(&archive);
    return status;
}

VfsMatch vfs_archive_probe(const VfsArchiveFormat *format, VfsHandle *container,
                           const uint8_t *head, size_t head_bytes)
{
    const char *magic = format->magic;
    if (magic && (head_bytes < strlen(magic) || memcmp(head, magic, strlen(magic)) != 0))
        return VFS_MATCH_NONE;
    if (format->probe)
        return format->probe(container, head, head_bytes);
    return magic ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

VfsFileDevice vfs_archive_device(const VfsArchiveFormat *format)
{
    return (VfsFileDevice){
        .struct_size = sizeof(VfsFileDevice),
        .name = format->name,
        .summary = format->summary,
        .roles = VFS_ROLE_ARCHIVE,
        .threading = VFS_THREADING_FULL,
        .layer_bytes = sizeof(VfsArchive),
        .handle_bytes = sizeof(VfsArchiveFile),
        .options = format->options,
        .destroy = destroy,
        .open = open_file,
        .size = size_of_file,
        .read = read_file,
        .expect = expect,
        .map = map,
        .stat = stat_path,
        .list = list,
        .locate = locate,
        .verify = verify,
    };
}
