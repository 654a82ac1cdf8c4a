/* The state of one publication, which publish.c runs. */
#ifndef VFS_UPDATE_PUBLISHER_H
#define VFS_UPDATE_PUBLISHER_H

#include "update.h"

typedef char Location[VFS_MAX_PATH_BYTES];

typedef struct Publisher {
    const VfsHost *host;
    VfsPublishOptions options;
    VfsPackOptions pack;
    VfsExtension packer;
    Place site;
    Place bare_site; /* the same below its filters; it owns no layer */
    Location manifest_location;
    bool is_remote;
    VfsHandle *output;               /* the manifest */
    Manifest old;                    /* with no files if the site is new */
    bool is_missing[MAX_SITE_FILES]; /* for each of its files */
    Manifest new;
    SiteFile written[MAX_PATCH_COUNT + 1]; /* to take back after a failure */
    size_t written_count;
    VfsContentId version;
    /* What the full pak replaces: the last one, which names all before it, and the new patches. */
    Location replaced[MAX_PATCH_COUNT + 1];
    size_t replaced_count;
    VfsPublishSummary summary;
} Publisher;

/* publish.c */
uint64_t new_tag(const Publisher *publisher);

/* publish_manifest.c */
VfsStatus begin_manifest(Publisher *publisher);
VfsStatus write_manifest(Publisher *publisher);

/* publish_paks.c */
VfsStatus find_missing_paks(Publisher *publisher);
VfsStatus write_patches(Publisher *publisher);
VfsStatus write_full_pak(Publisher *publisher);
VfsStatus remove_pak(const Publisher *publisher, const SiteFile *file);

#endif
