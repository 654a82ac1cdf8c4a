/* A zip as a folder tree. */
#include "device.h"

static VfsStatus add_record(void *context, const ZipRecord *record)
{
    ZipArchive *archive = context;
    char scratch[NAME_SCRATCH_BYTES];
    ZipName name = record_name(&archive->naming, record, scratch);
    if (name.reading != VFS_NAME_AS_STORED)
        vfs_doubts_examine(&archive->doubts, archive->naming.encoding, name.reading, record->name,
                           name.path);
    const char *path = (const char *)name.path.next;
    bool is_in_scratch = (uintptr_t)path - (uintptr_t)scratch < sizeof scratch;
    VfsCatalogPath keeping = is_in_scratch ? VFS_CATALOG_COPY : VFS_CATALOG_BORROW;
    VfsCatalog *catalog = &archive->catalog;
    if (!name.is_folder && record_has_link_mode(record))
        return vfs_catalog_add_link(catalog, path, name.path.left, keeping, NULL, record->key);
    VfsKind kind = name.is_folder ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    return vfs_catalog_add_or_skip(catalog, path, name.path.left, keeping, kind, record->key);
}

static VfsStatus read_target(void *context, uint64_t key, char *out, size_t *out_bytes)
{
    const ZipArchive *archive = context;
    ZipRecord record;
    directory_record(&archive->directory, key, &record);
    if (record.raw_bytes >= VFS_MAX_PATH_BYTES) {
        *out_bytes = VFS_MAX_PATH_BYTES;
        return VFS_OK;
    }
    ZipEntry entry = {0};
    uint8_t stored[VFS_MAX_PATH_BYTES];
    size_t got = 0;
    VfsStatus status = entry_open(&entry, archive->settings, &archive->directory, &record);
    if (status == VFS_OK)
        status = entry_read(&entry, false, 0, stored, sizeof stored, &got);
    entry_close(&entry);
    if (status != VFS_OK)
        return status;
    char scratch[NAME_SCRATCH_BYTES];
    VfsReader target = link_target(&archive->naming, &record, vfs_reader(stored, got), scratch);
    memcpy(out, target.next, vfs_part_size(target.left, 0, VFS_MAX_PATH_BYTES));
    *out_bytes = target.left;
    return VFS_OK;
}

VfsStatus archive_load(ZipArchive *archive, const ZipSettings *settings, VfsHandle *container)
{
    ZipDirectory *directory = &archive->directory;
    archive->settings = settings;
    /* CRCs are too weak to tell contents apart, so each mount is a version of its own. */
    archive->version = vfs_new_seed(container->host, archive);
    VfsStatus status = directory_read(directory, container);
    if (status == VFS_OK)
        status = naming_start(&archive->naming, settings ? settings->encoding : NULL, directory);
    if (status != VFS_OK)
        return status;
    size_t count = vfs_part_size(directory->end.count, 0, directory_capacity(directory));
    status = vfs_catalog_start(&archive->catalog, container->host, count);
    archive->catalog.read_target = read_target;
    archive->catalog.target_context = archive;
    if (status == VFS_OK)
        status = directory_walk(directory, add_record, archive);
    return status == VFS_OK ? archive_find_hidden(archive) : status;
}

void archive_unload(ZipArchive *archive)
{
    vfs_catalog_free(&archive->catalog);
    directory_free(&archive->directory);
}

VfsStatus archive_open_entry(const ZipArchive *archive, uint64_t key, ZipEntry *entry)
{
    ZipRecord record;
    directory_record(&archive->directory, key, &record);
    return entry_open(entry, archive->settings, &archive->directory, &record);
}

/* An entry that can never be opened, as for lack of a password, keeps its stated size. */
static VfsStatus find_size(const ZipArchive *archive, const ZipRecord *record, uint64_t *out)
{
    if (!size_may_wrap(record))
        return VFS_OK;
    ZipEntry entry = {0};
    VfsStatus status = entry_open(&entry, archive->settings, &archive->directory, record);
    if (status == VFS_OK)
        *out = entry.size;
    entry_close(&entry);
    return vfs_is_trouble(status) || status == VFS_ERROR_CANCELLED ? status : VFS_OK;
}

VfsStatus archive_stat(const ZipArchive *archive, const char *path, VfsStatDetail detail,
                       VfsStat *out)
{
    const VfsCatalogEntry *entry = NULL;
    VfsStatus status = vfs_catalog_resolve(&archive->catalog, path, &entry);
    if (status != VFS_OK)
        return status;
    out->kind = (VfsKind)entry->kind;
    out->version = archive->version;
    out->identity = vfs_catalog_identity(&archive->catalog, entry);
    if (entry->value == VFS_CATALOG_NO_VALUE)
        return VFS_OK;
    ZipRecord record;
    directory_record(&archive->directory, entry->value, &record);
    out->modified_ns = record_modified_ns(&record);
    if (out->kind != VFS_KIND_FILE)
        return VFS_OK;
    out->size = record.raw_bytes;
    return detail == VFS_STAT_EXACT ? find_size(archive, &record, &out->size) : VFS_OK;
}

VfsStatus archive_locate(const ZipArchive *archive, const char *path, VfsExtent *out)
{
    uint64_t key = 0;
    if (vfs_catalog_resolve_file(&archive->catalog, path, &key) != VFS_OK)
        return VFS_ERROR_NOT_FOUND;
    ZipRecord record;
    directory_record(&archive->directory, key, &record);
    *out = packed_extent(&archive->directory.end, &record);
    return VFS_OK;
}
