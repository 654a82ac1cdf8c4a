/* The "archive" device: 7z, RAR, tar and ISO 9660. */
#include "contents.h"
#include "vfs_path.h"

#include <stdio.h>

#define STORE_BLOCK_BYTES 4096
#define USUAL_CACHE_BYTES ((uint64_t)16 << 20)
#define DECRYPTED_CACHE_BYTES ((uint64_t)1 << 30) /* which has no file to go on in */
#define USUAL_DICTIONARY_LIMIT_BYTES ((uint64_t)256 << 20)
#define TRAILING_DATA                                                                              \
    "the tar archive has data after its end marker: it may be damaged, or several joined"

typedef struct Mounted {
    VfsEncoding encoding;
    Contents contents;
    uint64_t seed; /* nothing identifies an archive's content, so each mount has its own versions */
} Mounted;

typedef struct OpenFile {
    const Contents *contents;
    const Item *item;
    uint64_t store_offset; /* of a packed one */
} OpenFile;

static Contents *contents_of(const VfsLayer *layer)
{
    return &((Mounted *)layer->state)->contents;
}

static Limits limits_of(const VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    const char *folder = host->option(layer, "spill_folder");
    Limits limits = {.memory_bytes = host->option_size(layer, "cache_size"),
                     .file_bytes = host->option_size(layer, "spill_size"),
                     .dictionary_bytes = host->option_size(layer, "dictionary_limit"),
                     .folder = folder && folder[0] ? folder : NULL,
                     .instance = layer->name,
                     .is_decrypted = layer->container->is_decrypted};
    if (!host->option(layer, "cache_size"))
        limits.memory_bytes = limits.is_decrypted ? DECRYPTED_CACHE_BYTES : USUAL_CACHE_BYTES;
    return limits;
}

/* For each entry that is missing, a lower mount would supply an older file. */
static VfsStatus meet_trailing_data(const VfsLayer *layer)
{
    bool is_ignored = layer->host->option_number(layer, "trailing_data") == 1;
    if (!is_ignored)
        return vfs_fail(layer->host, VFS_ERROR_DAMAGED,
                        TRAILING_DATA "; set %s.trailing_data = ignore to read what is before it",
                        layer->name);
    char line[VFS_MAX_PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s: " TRAILING_DATA, layer->location);
    layer->host->log(layer->host, line);
    return VFS_OK;
}

static void meet_faults(VfsLayer *layer)
{
    char line[VFS_MAX_PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s: %s", layer->location,
                   contents_of(layer)->first_fault_text);
    layer->host->log(layer->host, line);
    /* The tree must ask for names that are not listed, since those may have been lost. */
    if (contents_of(layer)->has_faulty_folder)
        layer->listed_count = 0;
}

static VfsStatus device_create(VfsLayer *layer)
{
    Mounted *mounted = layer->state;
    mounted->seed = vfs_new_seed(layer->host, mounted);
    const VfsEncoding *encoding = NULL;
    VfsStatus status = vfs_encoding_open_option(&mounted->encoding, layer, &encoding);
    if (status == VFS_OK)
        status = contents_load(&mounted->contents, layer->container, layer->location,
                               limits_of(layer), encoding);
    if (status != VFS_OK)
        return status;
    vfs_catalog_finish(&mounted->contents.catalog, layer);
    vfs_doubts_log(&mounted->contents.naming.doubts, layer);
    if (mounted->contents.first_fault)
        meet_faults(layer);
    return mounted->contents.has_trailing_data ? meet_trailing_data(layer) : VFS_OK;
}

static void device_destroy(VfsLayer *layer)
{
    Mounted *mounted = layer->state;
    contents_free(&mounted->contents);
    vfs_encoding_close(&mounted->encoding);
}

static VfsStatus check_item(const VfsLayer *layer, uint64_t number)
{
    if (number == VFS_CATALOG_NO_VALUE)
        return VFS_OK;
    const Fault *fault = contents_of(layer)->items[number].fault;
    if (!fault)
        return VFS_OK;
    return vfs_name_container(layer, vfs_fail(layer->host, fault->status, "%s", fault->text));
}

/* A path that is not found may have been in a folder that could not be read. To call it missing
 * would let a lower mount supply an older file. */
static VfsStatus check_folder_above(const VfsLayer *layer, const char *path)
{
    char folder[VFS_MAX_PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%s", path);
    const VfsCatalogEntry *entry = NULL;
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    while (status == VFS_ERROR_NOT_FOUND) {
        vfs_path_parent(folder, folder);
        status = vfs_catalog_resolve(&contents_of(layer)->catalog, folder, &entry);
    }
    if (status != VFS_OK || entry->kind != VFS_KIND_FOLDER)
        return status;
    return check_item(layer, entry->value);
}

static VfsStatus resolve(const VfsLayer *layer, const char *path, const VfsCatalogEntry **out)
{
    const Contents *contents = contents_of(layer);
    VfsStatus status = vfs_catalog_resolve(&contents->catalog, path, out);
    if (status != VFS_ERROR_NOT_FOUND || !contents->has_faulty_folder)
        return status;
    status = check_folder_above(layer, path);
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

static VfsStatus find_file(const VfsLayer *layer, const char *path, const Item **out)
{
    const VfsCatalogEntry *entry = NULL;
    VfsStatus status = resolve(layer, path, &entry);
    if (status != VFS_OK)
        return status;
    if (entry->kind == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    *out = &contents_of(layer)->items[entry->value];
    return check_item(layer, entry->value);
}

/* A packed file is decoded here, so that nobody allocates by a size that has not proved true. */
static VfsStatus device_open(VfsHandle *handle, const char *path)
{
    OpenFile *file = handle->state;
    Contents *contents = contents_of(handle->layer);
    const Source *source = &contents->source;
    file->contents = contents;
    VfsStatus status = find_file(handle->layer, path, &file->item);
    if (status != VFS_OK)
        return status;
    handle->block_bytes =
        file->item->is_packed ? STORE_BLOCK_BYTES : source->container->block_bytes;
    if (file->item->is_packed)
        status = unpack_entry(&contents->unpacker, file->item->first, &file->store_offset);
    return vfs_name_container(handle->layer, status);
}

static VfsStatus device_size(VfsHandle *handle, uint64_t *out)
{
    const OpenFile *file = handle->state;
    *out = file->item->size;
    return VFS_OK;
}

static VfsStatus device_read(VfsHandle *handle, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    const OpenFile *file = handle->state;
    const Contents *contents = file->contents;
    if ((*got = vfs_part_size(file->item->size, offset, size)) == 0)
        return VFS_OK;
    if (file->item->is_packed)
        return store_read(&contents->store, file->store_offset + offset, buffer, *got);
    Piece part = layout_part(contents, file->item, offset);
    *got = vfs_part_size(part.size, 0, *got);
    if (part.source_offset == LAYOUT_HOLE) {
        memset(buffer, 0, *got);
        return VFS_OK;
    }
    return vfs_name_container(handle->layer,
                              source_read(&contents->source, part.source_offset, buffer, *got));
}

static bool is_read_from_container(const Contents *contents, const Item *item)
{
    return item->piece_count > 0 && !contents->source.container->was_read_whole;
}

static void device_expect(VfsHandle *handle, uint64_t offset, uint64_t size)
{
    const OpenFile *file = handle->state;
    if (!is_read_from_container(file->contents, file->item) || offset >= file->item->size)
        return;
    Piece part = layout_part(file->contents, file->item, offset);
    if (part.source_offset != LAYOUT_HOLE)
        handle->host->expect(handle->layer->container, part.source_offset,
                             size < part.size ? size : part.size);
}

static VfsStatus device_locate(VfsLayer *layer, const char *path, VfsExtent *out)
{
    const Contents *contents = contents_of(layer);
    const Item *item = NULL;
    VfsStatus status = find_file(layer, path, &item);
    if (status != VFS_OK || !is_read_from_container(contents, item))
        return VFS_ERROR_NOT_FOUND;
    const Piece *first = &contents->pieces[item->first];
    const Piece *last = first + item->piece_count - 1;
    *out =
        (VfsExtent){first->source_offset, last->source_offset + last->size - first->source_offset};
    return VFS_OK;
}

static VfsStatus device_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    const Mounted *mounted = layer->state;
    const VfsCatalogEntry *entry = NULL;
    (void)detail;
    VfsStatus status = resolve(layer, path, &entry);
    if (status != VFS_OK)
        return status;
    out->kind = (VfsKind)entry->kind;
    out->version = vfs_hash_bytes(mounted->seed, &entry->value, sizeof entry->value);
    out->identity = out->kind == VFS_KIND_FILE
                        ? out->version
                        : vfs_catalog_identity(&mounted->contents.catalog, entry);
    if (entry->value != VFS_CATALOG_NO_VALUE) {
        out->size = mounted->contents.items[entry->value].size;
        out->modified_ns = mounted->contents.items[entry->value].modified_ns;
    }
    return VFS_OK;
}

static VfsStatus device_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const VfsCatalogEntry *entry = NULL;
    VfsStatus status = resolve(layer, path, &entry);
    if (status == VFS_OK && entry->kind == VFS_KIND_FOLDER)
        status = check_item(layer, entry->value);
    if (status != VFS_OK)
        return status;
    return vfs_catalog_list(&contents_of(layer)->catalog, path, out);
}

/* Reading every file follows no link, and a 7z's links have checksums too. */
static VfsStatus verify_links(const VfsCatalog *catalog)
{
    for (size_t i = 0; i < catalog->entry_count; i++) {
        const VfsCatalogEntry *entry = &catalog->entries[i];
        if (entry->kind != VFS_CATALOG_KIND_LINK)
            continue;
        char path[VFS_MAX_PATH_BYTES];
        (void)snprintf(path, sizeof path, "%.*s", entry->path_bytes, entry->path);
        VfsStatus status = vfs_catalog_resolve(catalog, path, &entry);
        if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
            return vfs_explain(catalog->host, status, "%s", path);
    }
    return VFS_OK;
}

static VfsStatus device_verify(VfsLayer *layer)
{
    const Contents *contents = contents_of(layer);
    VfsStatus status;
    if (contents->has_trailing_data)
        status = vfs_fail(layer->host, VFS_ERROR_DAMAGED, TRAILING_DATA);
    else if (contents->first_fault)
        status =
            vfs_fail(layer->host, contents->first_fault->status, "%s", contents->first_fault_text);
    else
        status = verify_links(&contents->catalog);
    if (status == VFS_OK)
        status = vfs_doubts_verify(&contents->naming.doubts, layer);
    if (status == VFS_OK)
        status = vfs_catalog_verify(&contents->catalog);
    return vfs_name_container(layer, status);
}

static uint64_t total_file_bytes(const Contents *contents)
{
    const VfsCatalog *catalog = &contents->catalog;
    uint64_t bytes = 0;
    for (size_t i = 0; i < catalog->entry_count; i++)
        if (catalog->entries[i].kind == VFS_KIND_FILE)
            bytes += contents->items[catalog->entries[i].value].size;
    return bytes;
}

static VfsStatus device_describe(VfsHandle *container, VfsFactFunction *fact, void *context)
{
    Contents contents;
    Limits limits = {.dictionary_bytes = USUAL_DICTIONARY_LIMIT_BYTES, .instance = "archive"};
    VfsStatus status = contents_load(&contents, container, "unnamed", limits, NULL);
    if (status == VFS_OK) {
        fact(context, "format", contents.format_name);
        vfs_catalog_describe(&contents.catalog, fact, context);
        vfs_doubts_describe(&contents.naming.doubts, fact, context);
        vfs_tell_number(fact, context, "file bytes", total_file_bytes(&contents));
        vfs_tell_number(fact, context, "archive bytes", contents.source.size);
        if (contents.has_trailing_data)
            fact(context, "warning", TRAILING_DATA);
        if (contents.first_fault)
            fact(context, "warning", contents.first_fault_text);
    }
    contents_free(&contents);
    return status;
}

static const VfsOption options[] = {
    {"archives", VFS_OPTION_TEXT, NULL, "the files that a plain device list opens, lowest first"},
    {"cache_size", VFS_OPTION_SIZE, NULL,
     "the decoded bytes that each archive keeps in memory: 16M, or 1G if decrypted"},
    {"spill_size", VFS_OPTION_SIZE, "256G",
     "the most that it keeps in a temporary file after that"},
    {"spill_folder", VFS_OPTION_HOST_PATH, NULL, "where that file is made"},
    {"dictionary_limit", VFS_OPTION_SIZE, "256M",
     "the largest dictionary that a 7z or a RAR may need"},
    {"encoding", VFS_OPTION_TEXT, NULL, "of names that are not UTF-8, as in cp932"},
    {"trailing_data", VFS_OPTION_CHOICE, "refuse",
     "refuse|ignore: what to do with a tar that has data after its end marker"},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "archive",
    .summary = "reads 7z, RAR, tar and ISO 9660",
    .roles = VFS_ROLE_ARCHIVE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Mounted),
    .handle_bytes = sizeof(OpenFile),
    .options = options,
    .create = device_create,
    .destroy = device_destroy,
    .open = device_open,
    .size = device_size,
    .read = device_read,
    .expect = device_expect,
    .stat = device_stat,
    .list = device_list,
    .probe = detect_probe,
    .search = detect_search,
    .locate = device_locate,
    .describe = device_describe,
    .verify = device_verify,
};

static VfsStatus start(VfsPlugin *plugin)
{
    return plugin->host->add_device(plugin, &device);
}

VFS_PLUGIN(archive, start)
