/* Paks that no update made, and that keep the folder from mounting. They may be the player's own,
 * so none is removed: an update names the first, and a repair gives each another name. */
#include "update.h"

#include <stdio.h>

/* Neither the pattern *.vfs nor the pattern * mounts a name with this ending. */
#define ASIDE_ENDING ".disabled"
#define REASON_BYTES 1024

static bool is_replaced(const Survey *survey, const LocalPak *pak)
{
    for (size_t i = 0; i < survey->live_count; i++)
        if (replaces_pak(survey->live[i], pak->layer))
            return true;
    return false;
}

static bool has_base(const Survey *survey, const VfsLayer *patch, size_t number)
{
    for (const LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++)
        if (pak->layer && pak->layer != patch && vfs_serves_as_base(pak->layer, patch, number) &&
            !is_replaced(survey, pak))
            return true;
    return false;
}

/* Fails, naming the pak, as a mount of the folder would because of it. */
static VfsStatus check_pak(const Updater *updater, const LocalPak *pak)
{
    const VfsHost *host = updater->host;
    const Survey *survey = &updater->survey;
    if (!pak->layer) {
        VfsLayer *layer = NULL;
        VfsStatus status = host->open_archive(host, NULL, pak->location, true, &layer);
        host->release_layer(layer);
        return status;
    }
    if (!survey->has_misfit || is_replaced(survey, pak))
        return VFS_OK;
    for (size_t i = 0; i < pak->layer->base_count; i++)
        if (!has_base(survey, pak->layer, i))
            return vfs_fail(host, VFS_ERROR_CONFIG,
                            "%s: it is a patch of a version that the folder does not have",
                            pak->location);
    return VFS_OK;
}

/* `out` holds VFS_MAX_PATH_BYTES. */
static VfsStatus find_free_name(const Place *folder, const char *name, char *out)
{
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s" ASIDE_ENDING, name);
    for (unsigned number = 2;; number++) {
        char path[VFS_MAX_PATH_BYTES];
        VfsStatus status = place_path(folder, out, path);
        if (status == VFS_OK)
            status = folder->host->stat(folder->layer, path, VFS_STAT_STORED, &(VfsStat){0});
        if (status != VFS_OK)
            return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
        (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s.%u" ASIDE_ENDING, name, number);
    }
}

/* Takes the failure of `check_pak`. */
static VfsStatus set_aside(Updater *updater, LocalPak *pak, VfsStatus failure)
{
    const VfsHost *host = updater->host;
    char reason[REASON_BYTES];
    (void)snprintf(reason, sizeof reason, "%s", host->error_text(failure));
    if (!updater->options.repairs)
        return vfs_fail(host, failure,
                        "the newest release is in the folder, but does not mount with a pak that "
                        "no update made; remove that, or a repair will set it aside: %s",
                        reason);
    host->release_layer(pak->layer);
    pak->layer = NULL;
    char name[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_free_name(&updater->folder, pak->name, name);
    if (status == VFS_OK)
        status = place_rename(&updater->folder, pak->name, name);
    if (status != VFS_OK)
        return vfs_explain(host, status, "%s does not mount, and cannot be set aside",
                           pak->location);
    updater_notice(updater, "%s kept the game from starting, and is set aside as %s: %s", pak->name,
                   name, reason);
    return VFS_OK;
}

static VfsStatus settle_each(Updater *updater, bool *has_renamed)
{
    const Survey *survey = &updater->survey;
    for (LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++) {
        if (pak->is_ours)
            continue;
        VfsStatus status = check_pak(updater, pak);
        if (status == VFS_OK)
            continue;
        if (!is_passing(status))
            status = set_aside(updater, pak, status);
        if (status != VFS_OK)
            return status;
        *has_renamed = true;
    }
    return VFS_OK;
}

/* A pak that is set aside may have been the base of another. */
VfsStatus foreign_settle(Updater *updater)
{
    for (;;) {
        bool has_renamed = false;
        VfsStatus status = settle_each(updater, &has_renamed);
        if (status != VFS_OK || !has_renamed)
            return status;
        status = updater_look(updater);
        if (status != VFS_OK)
            return status;
    }
}
