/* Finds names that a wrong or missing "encoding" has put in the wrong place, so that no file is
 * lost in silence. */
#include "device.h"

#include <stdio.h>

#define MOST_QUOTED_BYTES 200

static void add_doubt(ZipArchive *archive, const ZipName *name, const char *problem)
{
    NameDoubts *doubts = &archive->doubts;
    if (doubts->count++ > 0)
        return;
    (void)snprintf(doubts->first, sizeof doubts->first, "the name \"%.*s\" %s",
                   (int)vfs_part_size(name->path.left, 0, MOST_QUOTED_BYTES),
                   (const char *)name->path.next, problem);
}

/* In Shift JIS, GBK and Big5, the second byte of a letter may equal a backslash. */
static bool may_be_split(VfsReader stored)
{
    for (size_t i = 1; i < stored.left; i++)
        if (stored.next[i] == '\\' && stored.next[i - 1] >= 0x80)
            return true;
    return false;
}

void doubts_examine_name(ZipArchive *archive, const ZipRecord *record, const ZipName *name)
{
    archive->doubts.foreign_count++;
    if (name->reading != NAME_AS_437)
        return;
    if (archive->naming.encoding)
        add_doubt(archive, name, "is neither UTF-8 nor in the encoding that is set");
    else if (may_be_split(record->name))
        add_doubt(archive, name, "is not UTF-8, and may have been split in the middle of a letter");
}

static const CatalogEntry *find_by_name(const Catalog *catalog, const ZipName *name)
{
    char path[VFS_MAX_PATH_BYTES];
    size_t path_bytes = 0;
    if (catalog_normalise((const char *)name->path.next, name->path.left, path, &path_bytes))
        return NULL;
    return catalog_find(catalog, path);
}

/* An entry that the zip holds twice under the very same bytes is hidden in any encoding. */
static bool is_hidden_by_another(const ZipArchive *archive, const ZipRecord *record,
                                 const CatalogEntry *listed)
{
    if (listed->kind == CATALOG_KIND_LINK)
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
    if (name.is_folder || text_is_ascii(name.path))
        return VFS_OK;
    const CatalogEntry *listed = find_by_name(&archive->catalog, &name);
    if (listed && is_hidden_by_another(archive, record, listed))
        add_doubt(archive, &name, "is what two different names turn into, so one hides the other");
    return VFS_OK;
}

VfsStatus doubts_find_hidden(ZipArchive *archive)
{
    const Catalog *catalog = &archive->catalog;
    if (archive->doubts.foreign_count == 0 || catalog->replaced_count + catalog->hidden_count == 0)
        return VFS_OK;
    return directory_walk(&archive->directory, examine_if_hidden, archive);
}

void doubts_tell(const ZipArchive *archive, char text[DOUBTS_TEXT_BYTES])
{
    const NameDoubts *doubts = &archive->doubts;
    const Encoding *encoding = archive->naming.encoding;
    const char *instance = archive->settings->instance;
    char others[48] = "";
    if (doubts->count > 1)
        (void)snprintf(others, sizeof others, " (and %zu more in doubt)", doubts->count - 1);
    if (encoding)
        (void)snprintf(text, DOUBTS_TEXT_BYTES, "%s%s; is %s.encoding = %s right for this zip?",
                       doubts->first, others, instance, encoding->name);
    else
        (void)snprintf(text, DOUBTS_TEXT_BYTES,
                       "%s%s; set %s.encoding to the encoding of the zip's names, such as cp932 "
                       "(Japanese), or cp936 or cp950 (Chinese)",
                       doubts->first, others, instance);
}
