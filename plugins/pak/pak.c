/* The device "pak". It links no codec: the header names the plugins to ask the host for. */
#include "packer/packer.h"
#include "patch/patch.h"
#include "vfs_claimed_size.h"

#include <string.h>

#define MOST_TRIES 3

/* A change in place may be rewriting the header, or have moved the end since the open. */
static VfsStatus open_steadily(VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    VfsStatus status = index_open(layer->state, layer->container, layer->location);
    for (int tries = 1; status == VFS_ERROR_DAMAGED && tries < MOST_TRIES; tries++) {
        VfsHandle *fresh = NULL;
        status = host->open(layer->below, layer->location, VFS_READ | VFS_STAYS_OPEN, &fresh);
        if (status != VFS_OK)
            break;
        index_close(layer->state);
        host->close(layer->container);
        layer->container = fresh;
        status = index_open(layer->state, fresh, layer->location);
    }
    return status;
}

static VfsStatus pak_create(VfsLayer *layer)
{
    Pak *pak = layer->state;
    const PakTrailer *trailer = &pak->trailer;
    VfsStatus status = open_steadily(layer);
    /* A later pak that does not start the file may be only one of a version 1 pak's files. */
    if (status == VFS_ERROR_FORMAT || pak->origin != 0) {
        bool is_v1 = false;
        VfsStatus read_status = v1_recognise(layer->container, &is_v1);
        if (read_status != VFS_OK || is_v1)
            return is_v1 ? v1_create(layer, &pak->v1) : read_status;
    }
    pak->plugin = layer->plugin;
    for (size_t i = 0; status == VFS_OK && i < pak->header.codec_count; i++) {
        status = codec_pool_join(layer->plugin->context, pak->header.codecs[i], &pak->codecs[i]);
        pak->codec_count += status == VFS_OK;
    }
    if (status == VFS_OK && pak_has_list(trailer))
        status = patch_load(pak);
    if (status != VFS_OK)
        return status;
    if (pak_has_names(pak))
        layer->listed_count =
            pak->patch ? pak->patch->entry_count : trailer->slot_count * 3 / 4 + 1;
    layer->id = lineage_id(pak);
    layer->bases = pak->bases;
    layer->base_count = (size_t)trailer->base_count;
    layer->lineage = &pak->lineage;
    return VFS_OK;
}

static void pak_destroy(VfsLayer *layer)
{
    Pak *pak = layer->state;
    v1_destroy(pak->v1);
    cache_forget(pak);
    patch_free(pak->host, pak->patch);
    index_close(pak);
    for (size_t i = 0; i < pak->codec_count; i++)
        codec_pool_leave(pak->codecs[i]);
}

/* All the paks that a file's bytes may come from. */
typedef struct Stores {
    uint64_t bytes;
    bool is_decrypted;
    bool is_remote;
} Stores;

static VfsStatus add_store(const Pak *pak, void *context)
{
    Stores *stores = context;
    stores->bytes += pak->trailer.pak_bytes;
    stores->is_decrypted |= pak->container->is_decrypted;
    stores->is_remote |= pak->container->is_remote;
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus open_delta(VfsHandle *file, Content *content, Stores *stores)
{
    VfsStatus status = patch_each_base(content->pak, add_store, stores);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    file->is_decrypted |= stores->is_decrypted;
    file->is_remote |= stores->is_remote;
    /* Two threads both decode the segment in which their parts meet, so a part has several. But a
     * server is told only of the reads that are larger than a part. */
    bool is_remote = stores->is_remote || content->pak->container->is_remote;
    size_t segments_per_part = is_remote ? 1 : 4;
    file->block_bytes = segments_per_part * segment_bytes_for(file->block_bytes);
    return trace_whole(content);
}

static VfsStatus pak_open(VfsHandle *file, const char *path)
{
    const Pak *pak = file->layer->state;
    PakFile *state = file->state;
    Content *content = &state->content;
    file->block_bytes = pak->v1 ? pak->container->block_bytes : (size_t)pak->trailer.block_bytes;
    content->pak = pak;
    if (pak->v1) {
        VfsStatus status = v1_open(pak->v1, path, &state->v1);
        content->entry.size = state->v1.size;
        return status;
    }
    VfsStatus status = index_find(pak, path, &content->entry);
    if (status != VFS_OK)
        return status;
    if (content->entry.kind == PAK_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    if (content->entry.kind == PAK_KIND_DELETED)
        return VFS_ERROR_NOT_FOUND;
    Stores stores = {.bytes = pak->trailer.pak_bytes};
    if (content->entry.kind == PAK_KIND_DELTA)
        status = open_delta(file, content, &stores);
    /* A small pak can claim any size. */
    file->size_is_doubtful = vfs_size_is_doubtful(content->entry.size, stores.bytes);
    return status;
}

static VfsStatus pak_size(VfsHandle *file, uint64_t *out)
{
    *out = ((const PakFile *)file->state)->content.entry.size;
    return VFS_OK;
}

static void pak_close(VfsHandle *file)
{
    file->host->release(file->host, ((const PakFile *)file->state)->cache);
}

/* A marker counts only in a folder that the patch has, since a search that goes down the path would
 * not reach it. Without names, that can be known only when its path is asked for. */
static VfsStatus find_folders_above(const Pak *pak, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        PakEntry folder;
        VfsStatus status = index_find_hash(pak, pak_hash(path, (size_t)(slash - path)), &folder);
        if (status != VFS_OK)
            return status;
        if (folder.kind != PAK_KIND_FOLDER)
            return VFS_ERROR_NOT_FOUND;
    }
    return VFS_OK;
}

static VfsStatus pak_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    (void)detail;
    const Pak *pak = layer->state;
    if (pak->v1)
        return v1_stat(pak->v1, path, out);
    PakEntry entry;
    VfsStatus status = index_find(pak, path, &entry);
    if (status == VFS_OK && entry.kind == PAK_KIND_DELETED)
        status = find_folders_above(pak, path);
    if (status != VFS_OK)
        return status;
    out->kind = pak_public_kind(entry.kind);
    out->size = out->kind == VFS_KIND_FILE ? entry.size : 0;
    out->version = pak->trailer.index_hash.low;
    return VFS_OK;
}

static void pak_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const Pak *pak = file->layer->state;
    const PakFile *state = file->state;
    if (!pak->v1) {
        content_expect(&state->content, offset, size);
        return;
    }
    uint64_t left_bytes = offset < state->v1.size ? state->v1.size - offset : 0;
    size = size < left_bytes ? size : left_bytes;
    file->host->expect(pak->container, state->v1.offset + offset, size);
}

static VfsStatus pak_locate(VfsLayer *layer, const char *path, VfsExtent *out)
{
    const Pak *pak = layer->state;
    PakV1File old = {0};
    Content content = {.pak = pak};
    VfsStatus status =
        pak->v1 ? v1_open(pak->v1, path, &old) : index_find(pak, path, &content.entry);
    *out = (VfsExtent){old.offset, old.size};
    if (status != VFS_OK || pak->v1)
        return status == VFS_ERROR_IS_FOLDER ? VFS_ERROR_NOT_FOUND : status;
    if (content.entry.kind == PAK_KIND_DELTA)
        return trace_own_extent(&content, out);
    if (content.entry.kind != PAK_KIND_FILE || content.entry.size == 0)
        return VFS_ERROR_NOT_FOUND;
    return content_extent(&content, 0, content.entry.size, out);
}

static VfsStatus pak_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const Pak *pak = layer->state;
    if (pak->v1)
        return v1_list(pak->v1, path, out);
    PakEntry entry;
    VfsStatus status = index_find(pak, path, &entry);
    if (status != VFS_OK || entry.kind == PAK_KIND_DELETED)
        return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
    return entry.kind == PAK_KIND_FOLDER ? index_list(pak, &entry, out) : VFS_ERROR_NOT_FOLDER;
}

static VfsMatch pak_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    bool has_magic = head_bytes >= PAK_MAGIC_BYTES && memcmp(head, PAK_MAGIC, PAK_MAGIC_BYTES) == 0;
    return has_magic ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static VfsStatus search(VfsHandle *container, VfsMatch *out)
{
    bool is_v1 = false;
    VfsStatus status = v1_recognise(container, &is_v1);
    *out = is_v1 ? VFS_MATCH_GUESS : VFS_MATCH_NONE;
    return status != VFS_OK || is_v1 ? status : pak_search(container, out);
}

static const VfsOption options[] = {
    {"archives", VFS_OPTION_TEXT, "*.vfs", "the paks that a plain device list opens, lowest first"},
    {"names", VFS_OPTION_HOST_PATH, NULL, "a file of names, one a line, for version 1 paks"},
    {"unnamed", VFS_OPTION_TEXT, NULL, "a folder to list their files with no name in, by hash"},
    {0},
};

static const VfsPacker packer = {pack,    add_in_place,    remove_in_place,
                                 compact, file_content_id, list_patch};

static const VfsBlockSupplier supplier = {supply_blocks};

static const VfsExtensionOffer extensions[] = {
    {VFS_SUPPLIER_EXTENSION, VFS_SUPPLIER_VERSION, &supplier},
    {VFS_PACKER_EXTENSION, VFS_PACKER_VERSION, &packer},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "pak",
    .summary = "libvfs's own archive: indexed, checksummed, compressed in blocks",
    .roles = VFS_ROLE_ARCHIVE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Pak),
    .handle_bytes = sizeof(PakFile),
    .options = options,
    .extensions = extensions,
    .create = pak_create,
    .destroy = pak_destroy,
    .open = pak_open,
    .size = pak_size,
    .read = pak_read,
    .close = pak_close,
    .stat = pak_stat,
    .list = pak_list,
    .probe = pak_probe,
    .search = search,
    .expect = pak_expect,
    .map = pak_map,
    .locate = pak_locate,
    .describe = pak_describe,
    .verify = pak_verify,
};

static void stop(VfsPlugin *plugin)
{
    Shared *shared = plugin->context;
    cache_free(shared->cache);
    plugin->host->destroy_lock(plugin->host, shared->lock);
    plugin->host->release(plugin->host, shared);
}

static VfsStatus start(VfsPlugin *plugin)
{
    const VfsHost *host = plugin->host;
    Shared *shared = vfs_allocate(host, sizeof *shared);
    if (!shared)
        return VFS_ERROR_NO_MEMORY;
    *shared = (Shared){.host = host, .lock = host->create_lock(host), .cache = cache_new(host)};
    plugin->context = shared;
    plugin->stop = stop;
    if (!shared->lock || !shared->cache)
        return VFS_ERROR_NO_MEMORY;
    pak_hash_prepare();
    return host->add_device(plugin, &device);
}

VFS_PLUGIN(pak, start)
