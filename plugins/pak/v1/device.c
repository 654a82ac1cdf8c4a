/* What the slots of "pak" do when its container is version 1. */
#include "reader.h"

#include <inttypes.h>

static VfsStatus index_records(PakV1 *pak)
{
    V1Table *table = &pak->table;
    if (!(pak->roles = vfs_allocate_zeroed(pak->host, table->count, sizeof *pak->roles)))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = v1_index_start(table, pak->host);
    for (uint32_t i = 0; i < table->count && status == VFS_OK; i++) {
        uint32_t first = v1_index_add(table, i);
        if (first == i)
            continue;
        PakV1File earlier = table->records[first].file;
        PakV1File file = table->records[i].file;
        if (file.size == earlier.size && file.offset == earlier.offset)
            pak->roles[i] = V1_NO_FILE;
        else
            pak->roles[i] = pak->roles[first] = V1_COLLIDING;
    }
    return status;
}

VfsStatus v1_load(PakV1 *pak, const char *names_location)
{
    pak->host->defer_checks(pak->container, false); /* version 1 has no checksums of its own */
    VfsStatus status = v1_table_read(&pak->table, pak->container);
    if (status == VFS_OK)
        status = index_records(pak);
    if (status == VFS_OK)
        status = v1_learn_names(pak, names_location);
    for (uint32_t i = 0; i < pak->table.count && status == VFS_OK; i++) {
        pak->file_count += pak->roles[i] != V1_NO_FILE;
        pak->unnamed_count += pak->roles[i] != V1_NO_FILE && pak->roles[i] != V1_NAMED;
    }
    pak->lists_everything = pak->unnamed_count == 0;
    return status;
}

void v1_unload(PakV1 *pak)
{
    const VfsHost *host = pak->host;
    vfs_catalog_free(&pak->catalog);
    host->release(host, pak->given_list.text);
    host->release(host, pak->own_list.text);
    host->release(host, pak->roles);
    v1_table_free(&pak->table, host);
}

static const char *option_if_set(const VfsLayer *layer, const char *name)
{
    const char *value = layer->host->option(layer, name);
    return value && value[0] ? value : NULL;
}

VfsStatus v1_create(VfsLayer *layer, PakV1 **out)
{
    PakV1 *pak = *out = vfs_allocate(layer->host, sizeof *pak);
    if (!pak)
        return VFS_ERROR_NO_MEMORY;
    *pak = (PakV1){.host = layer->host,
                   .container = layer->container,
                   .name = layer->location,
                   .instance = layer->name};
    VfsStatus status = v1_load(pak, option_if_set(layer, "names"));
    if (status != VFS_OK)
        return status;
    /* An unnamed file opens by paths that no listing gives. */
    if (pak->unnamed_count == 0)
        layer->listed_count = vfs_catalog_count(&pak->catalog);
    const char *folder = option_if_set(layer, "unnamed");
    return folder ? v1_list_unnamed(pak, folder) : VFS_OK;
}

void v1_destroy(PakV1 *pak)
{
    if (!pak)
        return;
    v1_unload(pak);
    pak->host->release(pak->host, pak);
}

static VfsStatus open_by_hash(const PakV1 *pak, const char *path, PakV1File *out)
{
    size_t path_bytes = strlen(path);
    if (pak->unnamed_count == 0 || path_bytes >= VFS_MAX_PATH_BYTES ||
        !pak->host->is_utf8(path, path_bytes))
        return VFS_ERROR_NOT_FOUND;
    uint32_t record = v1_index_find(&pak->table, path, path_bytes);
    if (record == V1_NO_RECORD || pak->roles[record] == V1_NAMED ||
        pak->roles[record] == V1_NO_FILE)
        return VFS_ERROR_NOT_FOUND;
    if (pak->roles[record] != V1_UNNAMED)
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "%s has two %s with this path's hash, and cannot tell them apart; the "
                        "option %s.unnamed = FOLDER lists such files by hash",
                        pak->name, pak->roles[record] == V1_DISPUTED ? "names" : "files",
                        pak->instance);
    *out = pak->table.records[record].file;
    return VFS_OK;
}

VfsStatus v1_open(const PakV1 *pak, const char *path, PakV1File *out)
{
    const VfsCatalogEntry *entry = vfs_catalog_find(&pak->catalog, path);
    if (!entry)
        return open_by_hash(pak, path, out);
    if (entry->kind == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    *out = pak->table.records[entry->value].file;
    return VFS_OK;
}

VfsStatus v1_read(const PakV1 *pak, PakV1File file, uint64_t offset, void *buffer, size_t size,
                  size_t *got)
{
    *got = vfs_part_size(file.size, offset, size);
    VfsStatus status =
        *got ? vfs_read_exactly(pak->container, file.offset + offset, buffer, *got) : VFS_OK;
    return status == VFS_OK ? VFS_OK : vfs_explain(pak->host, status, "%s", pak->name);
}

VfsStatus v1_stat(const PakV1 *pak, const char *path, VfsStat *out)
{
    PakV1File file = {0};
    VfsStatus status = v1_open(pak, path, &file);
    if (status != VFS_OK && status != VFS_ERROR_IS_FOLDER)
        return status;
    out->kind = status == VFS_OK ? VFS_KIND_FILE : VFS_KIND_FOLDER;
    out->size = file.size;
    /* Nothing in the pak identifies its content, so each mount is a version of its own. */
    out->version = vfs_hash_bytes(pak->table.seed, "", 0);
    return VFS_OK;
}

/* An unnamed file may be in any folder, so no listing would be known to be whole. */
VfsStatus v1_list(const PakV1 *pak, const char *path, VfsListBuilder *out)
{
    PakV1File file;
    if (v1_open(pak, path, &file) == VFS_OK)
        return VFS_ERROR_NOT_FOLDER;
    if (pak->lists_everything)
        return vfs_catalog_list(&pak->catalog, path, out);
    return vfs_fail(pak->host, VFS_ERROR_UNSUPPORTED,
                    "%s is a version 1 pak with no name for %" PRIu32 " of its %" PRIu32
                    " files, so it cannot be listed; open them by path, or set the option %s.names "
                    "to a file with one name a line, or %s.unnamed to a folder to list them in by "
                    "hash",
                    pak->name, pak->unnamed_count, pak->file_count, pak->instance, pak->instance);
}
