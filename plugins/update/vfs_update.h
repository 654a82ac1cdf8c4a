/* Publishing a game to a folder of static files, and updating a player's copy from there. Both live
 * in the plugin "update", which `vfs` must have, along with "pak". docs/guides/updates.md is the
 * guide. */
#ifndef VFS_UPDATE_H
#define VFS_UPDATE_H

#include "vfs_pak.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VFS_UPDATER_EXTENSION "updater"
#define VFS_UPDATER_VERSION 1

#define VFS_NO_PATCHES UINT32_MAX

typedef struct VfsPublishOptions {
    size_t struct_size; /* sizeof(VfsPublishOptions) */
    /* How to pack. `source` is the new version, `output` the site's folder or URL, and `devices`
     * the stack that writes there. It takes no bases. `progress` starts again for each file. */
    const VfsPackOptions *pack;
    uint32_t patch_count; /* from so many earlier releases: 0 for 3, VFS_NO_PATCHES, or up to 30 */
    uint32_t kept_count;  /* removes all releases but the newest so many; 0 removes none */
} VfsPublishOptions;

typedef struct VfsPublishSummary {
    uint64_t release; /* counts from 1 */
    uint64_t full_bytes;
    uint64_t patch_count;
    uint64_t patch_bytes; /* of the one from the release before, or 0 */
    uint64_t removed_files;
    uint64_t reserved[3];
} VfsPublishSummary;

typedef struct VfsUpdateProgress {
    uint64_t done_bytes;
    uint64_t total_bytes; /* of the file that is being downloaded; 0 until that is known */
} VfsUpdateProgress;

typedef struct VfsUpdateOptions {
    size_t struct_size;  /* sizeof(VfsUpdateOptions) */
    const char *site;    /* a URL or a host path */
    const char *folder;  /* a host path; it is made if need be */
    const char *devices; /* the source that reaches the site, or NULL to choose it by `site` */
    bool repairs;        /* also checks every byte that is there, and fetches what is damaged */
    bool is_dry_run;     /* changes nothing, and gives what a real run would download */

    /* Both are optional, and run on the calling thread. Return false from `progress` to cancel; the
     * next run goes on from there. */
    bool (*progress)(void *context, const VfsUpdateProgress *progress);
    void (*notice)(void *context, const char *message);
    void *context;
} VfsUpdateOptions;

typedef enum VfsUpdateRoute {
    VFS_ROUTE_NONE, /* it was up to date */
    VFS_ROUTE_PATCH,
    VFS_ROUTE_FULL /* the full pak, from what was there and the missing ranges */
} VfsUpdateRoute;

typedef struct VfsUpdateSummary {
    uint64_t release;
    uint64_t downloaded_bytes; /* of paks and their checksums */
    uint64_t repaired_files;
    VfsUpdateRoute route;
    bool has_folded; /* a long chain of patches became one pak */
    uint64_t reserved[4];
} VfsUpdateSummary;

typedef struct VfsUpdater {
    VfsStatus (*publish)(VfsPlugin *plugin, const VfsPublishOptions *options,
                         VfsPublishSummary *summary);
    VfsStatus (*update)(VfsPlugin *plugin, const VfsUpdateOptions *options,
                        VfsUpdateSummary *summary);
    VfsStatus (*poll)(VfsPlugin *plugin, VfsUpdateProgress *progress, bool *is_done);
} VfsUpdater;

#ifdef __cplusplus
}
#endif

#ifndef VFS_PLUGIN_SIDE
#include "vfs.h"

static inline VfsStatus vfs_find_updater(Vfs *vfs, VfsExtension *out)
{
    return vfs_extension(vfs, "update", VFS_UPDATER_EXTENSION, VFS_UPDATER_VERSION, out);
}

/* Adds a release to a site. Players see it only once all of it is there. `summary` may be NULL. */
static inline VfsStatus vfs_publish(Vfs *vfs, const VfsPublishOptions *options,
                                    VfsPublishSummary *summary)
{
    VfsExtension updater;
    VfsStatus status = vfs_find_updater(vfs, &updater);
    if (status != VFS_OK)
        return status;
    status = ((const VfsUpdater *)updater.table)->publish(updater.plugin, options, summary);
    vfs_extension_release(&updater);
    return status;
}

/* Makes the folder's paks mount as the site's newest release. Until this succeeds they mount as the
 * old version or the new, whatever happens. `summary` may be NULL. */
static inline VfsStatus vfs_update(Vfs *vfs, const VfsUpdateOptions *options,
                                   VfsUpdateSummary *summary)
{
    VfsExtension updater;
    VfsStatus status = vfs_find_updater(vfs, &updater);
    if (status != VFS_OK)
        return status;
    status = ((const VfsUpdater *)updater.table)->update(updater.plugin, options, summary);
    vfs_extension_release(&updater);
    return status;
}

/* Tells how far the downloads of "update://" mounts have come, and never waits. It fails while one
 * is held up, as by a lack of network, and then still fills in both. */
static inline VfsStatus vfs_poll_update(Vfs *vfs, VfsUpdateProgress *progress, bool *is_done)
{
    VfsExtension updater;
    VfsStatus status = vfs_find_updater(vfs, &updater);
    if (status != VFS_OK)
        return status;
    status = ((const VfsUpdater *)updater.table)->poll(updater.plugin, progress, is_done);
    vfs_extension_release(&updater);
    return status;
}
#endif

#endif
