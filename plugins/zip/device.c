/* The device "zip". With a container it is an archive; without one, a filter. */
#include "device.h"

#include <inttypes.h>

typedef struct Zip {
    ZipSettings settings;
    VfsEncoding encoding;
    ZipArchive archive;
} Zip;

typedef struct ZipFile {
    ZipEntry entry;
    ZipDirectory directory; /* a filter has no archive to keep it in */
    ZipWriter *writer;
} ZipFile;

typedef struct LoneFile {
    Naming naming;
    ZipRecord record;
    uint64_t count;
} LoneFile;

static ZipArchive *archive_of(const VfsLayer *layer)
{
    return &((Zip *)layer->state)->archive;
}

static bool directory_has_changed(const ZipDirectory *directory)
{
    uint8_t bytes[4096];
    for (uint64_t at = 0; at < directory->end.directory_bytes; at += sizeof bytes) {
        size_t size = vfs_part_size(directory->end.directory_bytes, at, sizeof bytes);
        uint64_t offset = directory->end.directory_offset + at;
        if (vfs_read_exactly(directory->container, offset, bytes, size) != VFS_OK ||
            memcmp(bytes, directory->records + at, size) != 0)
            return true;
    }
    return false;
}

/* A zip that is overwritten while it is mounted looks damaged to its entries. */
static VfsStatus explain_entry(const VfsLayer *layer, VfsStatus status)
{
    if (status == VFS_ERROR_DAMAGED && layer->container &&
        directory_has_changed(&archive_of(layer)->directory))
        status = vfs_fail(layer->host, VFS_ERROR_IO,
                          "the archive was overwritten while it was in use: mount it again");
    return vfs_name_container(layer, status);
}

/* ---- The layer ---- */

static VfsStatus read_settings(const VfsLayer *layer, Zip *zip)
{
    const VfsHost *host = layer->host;
    ZipSettings *settings = &zip->settings;
    settings->instance = layer->name;
    settings->check_limit_bytes = UINT64_MAX;
    if (host->option(layer, "check_limit"))
        settings->check_limit_bytes = host->option_size(layer, "check_limit");
    VfsStatus status = vfs_encoding_open_option(&zip->encoding, layer, &settings->encoding);
    if (status != VFS_OK)
        return status;
    return password_load(&settings->password, layer, settings->encoding);
}

static VfsStatus zip_create(VfsLayer *layer)
{
    Zip *zip = layer->state;
    zip->settings.toolbox = layer->plugin->context;
    toolbox_join(zip->settings.toolbox);
    VfsStatus status = read_settings(layer, zip);
    if (status != VFS_OK || !layer->container)
        return status;
    status = archive_load(&zip->archive, &zip->settings, layer->container);
    if (status != VFS_OK)
        return status;
    /* The CRCs, which are now in memory, also show when another zip is written over this one. An
     * entry past the check limit goes without, and one with AES may have none. */
    if (zip->settings.check_limit_bytes == UINT64_MAX && !zip->settings.password.given)
        layer->host->defer_checks(layer->container, true);
    vfs_catalog_finish(&zip->archive.catalog, layer);
    vfs_doubts_log(&zip->archive.doubts, layer);
    return VFS_OK;
}

static void zip_destroy(VfsLayer *layer)
{
    Zip *zip = layer->state;
    archive_unload(&zip->archive);
    password_free(&zip->settings.password, layer->host);
    vfs_encoding_close(&zip->encoding);
    toolbox_leave(zip->settings.toolbox);
}

static VfsStatus zip_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    const VfsHost *host = layer->host;
    if (layer->container)
        return archive_stat(archive_of(layer), path, detail, out);
    VfsStatus status = host->stat(layer->below, path, VFS_STAT_STORED, out);
    if (status != VFS_OK || out->kind != VFS_KIND_FILE || detail == VFS_STAT_STORED)
        return status;
    VfsHandle *file = NULL;
    if ((status = host->open(layer, path, VFS_READ, &file)) == VFS_OK)
        status = host->size(file, &out->size);
    host->close(file);
    return status;
}

static VfsStatus zip_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    return layer->container ? vfs_catalog_list(&archive_of(layer)->catalog, path, out)
                            : layer->host->list_into(layer->below, path, out);
}

static VfsStatus zip_locate(VfsLayer *layer, const char *path, VfsExtent *out)
{
    return archive_locate(archive_of(layer), path, out);
}

static VfsStatus zip_verify(VfsLayer *layer)
{
    ZipArchive *archive = archive_of(layer);
    VfsStatus status = archive_verify(archive);
    if (status == VFS_OK)
        status = vfs_doubts_verify(&archive->doubts, layer);
    if (status == VFS_OK)
        status = vfs_catalog_verify(&archive->catalog);
    return vfs_name_container(layer, status);
}

/* ---- Files ---- */

static VfsStatus count_file(void *context, const ZipRecord *record)
{
    LoneFile *lone = context;
    char scratch[NAME_SCRATCH_BYTES];
    if (record_name(&lone->naming, record, scratch).is_folder)
        return VFS_OK;
    lone->record = *record;
    lone->count++;
    return VFS_OK;
}

static VfsStatus open_lone_file(VfsHandle *file, const char *path)
{
    const Zip *zip = file->layer->state;
    ZipFile *state = file->state;
    LoneFile lone = {0};
    VfsStatus status = vfs_open_below(file, path);
    if (status == VFS_OK)
        status = directory_read(&state->directory, file->below);
    if (status == VFS_OK)
        status = naming_start(&lone.naming, zip->settings.encoding, &state->directory);
    if (status == VFS_OK)
        status = directory_walk(&state->directory, count_file, &lone);
    if (status != VFS_OK)
        return status;
    if (lone.count != 1)
        return vfs_fail(file->host, VFS_ERROR_FORMAT,
                        "the zip holds %" PRIu64
                        " files instead of one; mount it, or name it in %s.archives",
                        lone.count, file->layer->name);
    return entry_open(&state->entry, &zip->settings, &state->directory, &lone.record);
}

static VfsStatus open_in_archive(VfsHandle *file, const char *path)
{
    const ZipArchive *archive = archive_of(file->layer);
    ZipFile *state = file->state;
    uint64_t key = 0;
    VfsStatus status = vfs_catalog_resolve_file(&archive->catalog, path, &key);
    return status == VFS_OK
               ? explain_entry(file->layer, archive_open_entry(archive, key, &state->entry))
               : status;
}

static VfsStatus open_for_writing(VfsHandle *file, const char *path)
{
    const VfsLayer *layer = file->layer;
    const Zip *zip = layer->state;
    ZipFile *state = file->state;
    if (layer->container)
        return vfs_fail(file->host, VFS_ERROR_READ_ONLY, "%s is read-only", layer->location);
    /* Whoever set a password would take the file for encrypted. */
    if (zip->settings.password.given)
        return vfs_fail(file->host, VFS_ERROR_READ_ONLY,
                        "%s has a password, but cannot encrypt; write through a zip with none, "
                        "above \"crypto\"",
                        layer->name);
    VfsStatus status = vfs_open_below(file, path);
    return status == VFS_OK ? writer_open(zip->settings.toolbox, file->below, path, &state->writer)
                            : status;
}

static VfsStatus zip_open(VfsHandle *file, const char *path)
{
    if (file->mode != VFS_READ)
        return open_for_writing(file, path);
    VfsStatus status = (file->layer->container ? open_in_archive : open_lone_file)(file, path);
    if (status == VFS_OK)
        entry_advise(&((ZipFile *)file->state)->entry, file);
    return status;
}

static VfsStatus zip_size(VfsHandle *file, uint64_t *out)
{
    const ZipFile *state = file->state;
    *out = state->writer ? writer_size(state->writer) : state->entry.size;
    return VFS_OK;
}

static VfsStatus zip_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    ZipFile *state = file->state;
    if (state->writer)
        return VFS_ERROR_UNSUPPORTED;
    VfsStatus status = entry_read(&state->entry, file->defers_checks, offset, buffer, size, got);
    return explain_entry(file->layer, status);
}

static void zip_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    entry_expect(&((const ZipFile *)file->state)->entry, offset, size);
}

static VfsStatus zip_map(VfsHandle *file, const void **out)
{
    return entry_map(&((ZipFile *)file->state)->entry, out);
}

static VfsStatus zip_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    (void)offset;
    return writer_write(((ZipFile *)file->state)->writer, buffer, size);
}

static VfsStatus zip_commit(VfsHandle *file)
{
    return writer_finish(((ZipFile *)file->state)->writer);
}

static void zip_close(VfsHandle *file)
{
    ZipFile *state = file->state;
    writer_close(state->writer);
    entry_close(&state->entry);
    directory_free(&state->directory);
}

/* ---- The plugin ---- */

static const VfsOption options[] = {
    {"archives", VFS_OPTION_TEXT, NULL, "the zips that a plain device list opens, lowest first"},
    {"check_limit", VFS_OPTION_SIZE, NULL, "parts of larger entries are returned unchecked"},
    {"encoding", VFS_OPTION_TEXT, NULL, "of names and passwords that are not UTF-8, as in cp932"},
    {"password", VFS_OPTION_SECRET, NULL, "for reading ZipCrypto and WinZip AES"},
    {"password_file", VFS_OPTION_SECRET_FILE, NULL, "a file whose first line is the password"},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "zip",
    .summary = "zip, pk3 and jar archives; as a filter, zips of one file",
    .roles = VFS_ROLE_ARCHIVE | VFS_ROLE_FILTER,
    .flags = VFS_WRITES_IN_ORDER | VFS_KEEPS_NAMES,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Zip),
    .handle_bytes = sizeof(ZipFile),
    .options = options,
    .create = zip_create,
    .destroy = zip_destroy,
    .open = zip_open,
    .size = zip_size,
    .read = zip_read,
    .expect = zip_expect,
    .map = zip_map,
    .write = zip_write,
    .commit = zip_commit,
    .close = zip_close,
    .stat = zip_stat,
    .list = zip_list,
    .probe = end_probe,
    .search = end_search,
    .locate = zip_locate,
    .describe = archive_describe,
    .verify = zip_verify,
};

static void stop(VfsPlugin *plugin)
{
    toolbox_free(plugin->context);
}

static VfsStatus start(VfsPlugin *plugin)
{
    if (!(plugin->context = toolbox_new(plugin->host)))
        return VFS_ERROR_NO_MEMORY;
    plugin->stop = stop;
    return plugin->host->add_device(plugin, &device);
}

VFS_PLUGIN(zip, start)
