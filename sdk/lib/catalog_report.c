/* What a catalog says of itself, so that no entry is lost in silence. */
#include "vfs_catalog.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Refusals {
    char text[384];
} Refusals;

static Refusals refusals(const VfsCatalog *catalog)
{
    Refusals out;
    if (catalog->refused_count == 1)
        (void)snprintf(out.text, sizeof out.text, "%s", catalog->first_refusal);
    else
        (void)snprintf(out.text, sizeof out.text, "%s, and %zu more cannot be used",
                       catalog->first_refusal, catalog->refused_count - 1);
    return out;
}

VfsStatus vfs_catalog_too_many(const VfsHost *host)
{
    return vfs_fail(host, VFS_ERROR_LIMIT, "it has more than the limit of %zu files and folders",
                    VFS_CATALOG_MAX_ENTRIES);
}

void vfs_catalog_finish(const VfsCatalog *catalog, VfsLayer *layer)
{
    /* A link may lead to a folder, and then paths open that no walk gives. */
    layer->listed_count = catalog->link_count ? 0 : vfs_catalog_count(catalog);
    if (catalog->refused_count == 0)
        return;
    char line[VFS_MAX_PATH_BYTES];
    (void)snprintf(line, sizeof line, "skipped in %s: %s", layer->location, refusals(catalog).text);
    catalog->host->log(catalog->host, line);
}

void vfs_tell_number(VfsFactFunction *fact, void *context, const char *label, uint64_t number)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRIu64, number);
    fact(context, label, text);
}

void vfs_catalog_describe(const VfsCatalog *catalog, VfsFactFunction *fact, void *context)
{
    size_t counts[VFS_CATALOG_KIND_LINK + 1] = {0};
    for (size_t i = 1; i < catalog->entry_count; i++)
        counts[catalog->entries[i].kind]++;
    vfs_tell_number(fact, context, "files", counts[VFS_KIND_FILE]);
    vfs_tell_number(fact, context, "folders", counts[VFS_KIND_FOLDER]);
    const struct {
        const char *label;
        size_t count;
    } rare[] = {
        {"links", counts[VFS_CATALOG_KIND_LINK]},
        {"special files", counts[VFS_KIND_UNUSABLE]},
        {"shadowed", catalog->replaced_count + catalog->hidden_count},
    };
    for (size_t i = 0; i < sizeof rare / sizeof *rare; i++)
        if (rare[i].count > 0)
            vfs_tell_number(fact, context, rare[i].label, rare[i].count);
    if (catalog->refused_count > 0)
        fact(context, "skipped", refusals(catalog).text);
}

VfsStatus vfs_catalog_verify(const VfsCatalog *catalog)
{
    return catalog->refused_count == 0
               ? VFS_OK
               : vfs_fail(catalog->host, VFS_ERROR_BAD_PATH, "%s", refusals(catalog).text);
}
