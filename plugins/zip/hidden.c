/* Finds entries that are hidden only because of how their names were read. */
#include "device.h"

/* An entry that the zip holds twice under the very same bytes is hidden in any encoding. */
static bool is_hidden_by_another(const ZipArchive *archive, const ZipRecord *record,
                                 const VfsCatalogEntry *listed)
{
    if (listed->kind == VFS_CATALOG_KIND_LINK)
        return !record_has_link_mode(record);
    if (listed->kind != VFS_KIND_FILE)
        return true;
    ZipRecord winner;
    directory_record(&archive->directory, listed->value, &winner);
    return winner.name.left != record->name.left ||
           memcmp(winner.name.next, record->name.next, record->name.left) != 0;
}

static VfsStatus examine_if_hidden(void *context, const ZipRecord *record)
{
    ZipArchive *archive = context;
    char scratch[NAME_SCRATCH_BYTES];
    ZipName name = record_name(&archive->naming, record, scratch);
    if (name.is_folder || vfs_text_is_ascii(name.path))
        return VFS_OK;
    const VfsCatalogEntry *listed =
        vfs_catalog_find_stored(&archive->catalog, (const char *)name.path.next, name.path.left);
    if (listed && is_hidden_by_another(archive, record, listed))
        vfs_doubts_add_hidden(&archive->doubts, name.path);
    return VFS_OK;
}

VfsStatus archive_find_hidden(ZipArchive *archive)
{
    const VfsCatalog *catalog = &archive->catalog;
    if (archive->doubts.foreign_count == 0 || catalog->replaced_count + catalog->hidden_count == 0)
        return VFS_OK;
    return directory_walk(&archive->directory, examine_if_hidden, archive);
}
