/* The devices "wad" and "quakepak". */
#include "idtech.h"

#include <inttypes.h>

static VfsStatus create(const Format *format, VfsLayer *layer)
{
    Table *table = layer->state;
    table->wants_markers = true;
    VfsStatus status = table_read(format, layer->container, table);
    if (status != VFS_OK)
        return status;
    vfs_catalog_finish(&table->catalog, layer);
    if (table->map_count > 0)
        layer->listed_count = 0; /* aliases open too */
    return VFS_OK;
}

static void destroy(VfsLayer *layer)
{
    table_free(layer->state, layer->host);
}

static VfsStatus find_record(const Table *table, const char *path, Record *out)
{
    uint64_t index = 0;
    VfsStatus status = vfs_catalog_resolve_file(table_catalog_of(table, path), path, &index);
    if (status == VFS_OK)
        *out = index == VFS_CATALOG_NO_VALUE ? (Record){0} : table->records[index];
    return status;
}

static VfsStatus open_record(VfsHandle *file, const char *path)
{
    const VfsLayer *layer = file->layer;
    Record *record = file->state;
    file->block_bytes = layer->container->block_bytes;
    VfsStatus status = find_record(layer->state, path, record);
    if (status != VFS_OK || record_is_whole(layer->state, *record))
        return status;
    return vfs_fail(layer->host, VFS_ERROR_DAMAGED,
                    "%s is truncated: it ends before byte %" PRIu64 ", where this entry does",
                    layer->location, (uint64_t)record->offset + record->size);
}

static VfsStatus size_of_record(VfsHandle *file, uint64_t *out)
{
    *out = ((const Record *)file->state)->size;
    return VFS_OK;
}

static VfsStatus read_record(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    const Record *record = file->state;
    if ((*got = vfs_part_size(record->size, offset, size)) == 0)
        return VFS_OK;
    return vfs_name_container(file->layer, vfs_read_exactly(file->layer->container,
                                                            record->offset + offset, buffer, *got));
}

static void expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const Record *record = file->state;
    size_t part = vfs_part_size(record->size, offset, vfs_part_size(size, 0, record->size));
    if (part > 0)
        file->host->expect(file->layer->container, record->offset + offset, part);
}

static VfsStatus map(VfsHandle *file, const void **out)
{
    const Record *record = file->state;
    return vfs_map_part(file->layer->container, record->offset, record->size, out);
}

static VfsStatus stat_path(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    (void)detail;
    const Table *table = layer->state;
    Record record = {0};
    VfsStatus status = find_record(table, path, &record);
    if (status != VFS_OK && status != VFS_ERROR_IS_FOLDER)
        return status;
    out->kind = status == VFS_OK ? VFS_KIND_FILE : VFS_KIND_FOLDER;
    out->size = record.size;
    out->version = table->version;
    return VFS_OK;
}

static VfsStatus list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const Table *table = layer->state;
    VfsStatus status = vfs_catalog_list(table_catalog_of(table, path), path, out);
    if (status != VFS_OK || path[0] != '\0' || table->map_count != 1)
        return status;
    return layer->host->list_add(out, MAPS_FOLDER, strlen(MAPS_FOLDER), VFS_KIND_FOLDER,
                                 VFS_SECOND_PATH);
}

static VfsStatus locate(VfsLayer *layer, const char *path, VfsExtent *out)
{
    Record record = {0};
    VfsStatus status = find_record(layer->state, path, &record);
    *out = (VfsExtent){record.offset, record.size};
    return status == VFS_OK && record.size > 0 && record_is_whole(layer->state, record)
               ? VFS_OK
               : VFS_ERROR_NOT_FOUND;
}

static VfsStatus verify(VfsLayer *layer)
{
    return vfs_name_container(layer, vfs_catalog_verify(&((const Table *)layer->state)->catalog));
}

static void tell(const Table *table, VfsFactFunction *fact, void *context)
{
    uint64_t file_bytes = 0;
    uint64_t truncated_count = 0;
    for (uint32_t i = 0; i < table->record_count; i++) {
        file_bytes += table->records[i].size;
        truncated_count += !record_is_whole(table, table->records[i]);
    }
    fact(context, "format", table->header.format_name);
    vfs_catalog_describe(&table->catalog, fact, context);
    if (table->map_count > 0)
        vfs_tell_number(fact, context, "maps", table->map_count);
    vfs_tell_number(fact, context, "file bytes", file_bytes);
    if (truncated_count > 0)
        vfs_tell_number(fact, context, "truncated", truncated_count);
}

static VfsStatus describe(const Format *format, VfsHandle *container, VfsFactFunction *fact,
                          void *context)
{
    Table table = {0};
    VfsStatus status = table_read(format, container, &table);
    if (status == VFS_OK)
        tell(&table, fact, context);
    table_free(&table, container->host);
    return status;
}

/* ---- The slots that depend on the format ---- */

static VfsStatus wad_create(VfsLayer *layer)
{
    return create(&wad_format, layer);
}

static VfsMatch wad_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return table_probe(&wad_format, head, head_bytes);
}

static VfsStatus wad_describe(VfsHandle *container, VfsFactFunction *fact, void *context)
{
    return describe(&wad_format, container, fact, context);
}

static VfsStatus quakepak_create(VfsLayer *layer)
{
    return create(&quakepak_format, layer);
}

static VfsMatch quakepak_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return table_probe(&quakepak_format, head, head_bytes);
}

static VfsStatus quakepak_describe(VfsHandle *container, VfsFactFunction *fact, void *context)
{
    return describe(&quakepak_format, container, fact, context);
}

static const VfsOption wad_options[] = {
    {"archives", VFS_OPTION_TEXT, "*.wad", "the WADs that a plain device list opens, lowest first"},
    {0},
};

static const VfsOption quakepak_options[] = {
    {"archives", VFS_OPTION_TEXT, "*.pak", "the PAKs that a plain device list opens, lowest first"},
    {0},
};

static VfsStatus start(VfsPlugin *plugin)
{
    VfsFileDevice device = {
        .struct_size = sizeof device,
        .name = "wad",
        .summary = "Doom's IWAD and PWAD archives",
        .roles = VFS_ROLE_ARCHIVE,
        .threading = VFS_THREADING_FULL,
        .layer_bytes = sizeof(Table),
        .handle_bytes = sizeof(Record),
        .options = wad_options,
        .create = wad_create,
        .destroy = destroy,
        .open = open_record,
        .size = size_of_record,
        .read = read_record,
        .expect = expect,
        .map = map,
        .stat = stat_path,
        .list = list,
        .probe = wad_probe,
        .locate = locate,
        .describe = wad_describe,
        .verify = verify,
    };
    VfsStatus status = plugin->host->add_device(plugin, &device);
    device.name = "quakepak";
    device.summary = "the PAK archives of Quake, Quake II and Half-Life";
    device.options = quakepak_options;
    device.create = quakepak_create;
    device.probe = quakepak_probe;
    device.describe = quakepak_describe;
    if (status == VFS_OK)
        status = plugin->host->add_device(plugin, &device);
    return status == VFS_OK ? classic_add_device(plugin) : status;
}

VFS_PLUGIN(idtech, start)
