/* One run of an update: see what is there, repair it, take the cheapest route, fold a long chain.
 */
#include "update.h"

#include <stdarg.h>
#include <stdio.h>

#define LOCK_NAME STATE_FOLDER "/lock"
/* Each patch of a file adds to the time that reading it takes. */
#define LONG_CHAIN_PATCHES 8

void updater_notice(const Updater *updater, const char *format, ...)
{
    char message[VFS_MAX_PATH_BYTES + 200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (updater->options.notice)
        updater->options.notice(updater->options.context, message);
}

VfsStatus updater_report(const Updater *updater, uint64_t done_bytes, uint64_t total_bytes)
{
    const VfsUpdateOptions *options = &updater->options;
    VfsUpdateProgress progress = {done_bytes, total_bytes};
    if (!options->progress || options->progress(options->context, &progress))
        return VFS_OK;
    return vfs_fail(updater->host, VFS_ERROR_CANCELLED,
                    "cancelled; the next run goes on from here");
}

/* The drive's lock on a file that is being appended to ends with the process, however that ends. */
static VfsStatus take_lock(Updater *updater)
{
    const Place *folder = &updater->folder;
    VfsStatus status = place_open_file(folder, LOCK_NAME, VFS_UPDATE, &updater->lock);
    if (status == VFS_ERROR_NOT_FOUND) {
        VfsHandle *file = NULL;
        status =
            place_open_file(folder, LOCK_NAME, VFS_WRITE | VFS_CREATE_ONLY | VFS_NO_SYNC, &file);
        if (status == VFS_OK)
            status = updater->host->commit(file);
        updater->host->close(file);
        if (status == VFS_OK || status == VFS_ERROR_EXISTS)
            status = place_open_file(folder, LOCK_NAME, VFS_UPDATE, &updater->lock);
    }
    if (status == VFS_ERROR_BUSY)
        return vfs_fail(updater->host, status, "another update is running in %s", folder->typed);
    return status;
}

VfsStatus updater_begin(Updater *updater)
{
    const VfsUpdateOptions *options = &updater->options;
    VfsStatus status = place_open(updater->host, NULL, options->folder, &updater->folder);
    if (status == VFS_OK)
        status = place_open(updater->host, options->devices, options->site, &updater->site);
    if (status != VFS_OK || options->is_dry_run)
        return status;
    return take_lock(updater);
}

void updater_end(Updater *updater)
{
    survey_free(updater->host, &updater->survey);
    updater->host->close(updater->lock);
    updater->lock = NULL;
    place_close(&updater->site);
    place_close(&updater->folder);
}

VfsStatus updater_look(Updater *updater)
{
    survey_free(updater->host, &updater->survey);
    return survey_take(&updater->folder, &updater->survey);
}

static bool is_cheap_patch(const Manifest *manifest, const SiteFile *file)
{
    return file->is_patch && file->bytes < manifest->files[0].bytes;
}

/* Then all that can lie above it are the player's add-ons. */
static bool has_newest_on_top(const Updater *updater)
{
    const Manifest *manifest = &updater->manifest;
    const LocalPak *top = survey_top_of_ours(&updater->survey);
    if (!top || updater->survey.is_broken)
        return false;
    for (const SiteFile *file = manifest->files; file < manifest->files + manifest->count; file++)
        if (file->release == manifest->files[0].release &&
            vfs_is_named_by(top->layer, &file->pak_id))
            return true;
    return false;
}

/* After a move between sites, the folder may hold the very same patch lower down, or a pak that
 * replaces it. A mount would then pass over it. */
static bool would_be_passed_over(const Survey *survey, const SiteFile *patch)
{
    const VfsLayer named = {.id = patch->pak_id};
    for (const LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++)
        if (pak->layer &&
            (vfs_is_named_by(pak->layer, &patch->pak_id) || replaces_pak(pak->layer, &named)))
            return true;
    return false;
}

const SiteFile *updater_choose(Updater *updater, bool distrusts_paks)
{
    const Manifest *manifest = &updater->manifest;
    const SiteFile *full = manifest->files;
    updater->route = VFS_ROUTE_FULL;
    if (distrusts_paks)
        return full;
    if (survey_ends_at(&updater->survey, &full->version) || has_newest_on_top(updater)) {
        updater->route = VFS_ROUTE_NONE;
        return NULL;
    }
    for (const SiteFile *file = full; file < full + manifest->count; file++) {
        if (is_cheap_patch(manifest, file) && survey_ends_at(&updater->survey, &file->version) &&
            !would_be_passed_over(&updater->survey, file)) {
            updater->route = VFS_ROUTE_PATCH;
            return file;
        }
    }
    return full;
}

bool updater_should_fold(const Updater *updater, const SiteFile *patch)
{
    const Survey *survey = &updater->survey;
    size_t count = patch ? 1 : 0;
    uint64_t bytes = patch ? patch->bytes : 0;
    for (const LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++) {
        uint64_t size = 0;
        if (!pak->is_ours || !pak->is_live || pak->layer->base_count == 0 ||
            updater->host->size(pak->layer->container, &size) != VFS_OK)
            continue;
        count++;
        bytes += size;
    }
    return count >= LONG_CHAIN_PATCHES || bytes > updater->manifest.files[0].bytes;
}

static VfsStatus fetch_and_install(Updater *updater, const char *name, const SiteFile *listed)
{
    Download *download = NULL;
    VfsStatus status = download_open(updater, name, listed, &download);
    if (status == VFS_OK)
        status = install(download);
    download_free(download);
    return status;
}

/* ---- Repairing ---- */

typedef struct Repairs {
    uint64_t count;
    bool needs_full_pak;
    char foreign_pak[VFS_MAX_PATH_BYTES]; /* the location of one that is damaged, or "" */
} Repairs;

static VfsStatus note_sound_chunk(void *context, uint64_t offset, const void *bytes, size_t size)
{
    (void)offset;
    (void)bytes;
    (void)size;
    return updater_report(context, 0, 0);
}

static VfsStatus check_ours(Updater *updater, const LocalPak *pak, bool *is_sound)
{
    const VfsHost *host = updater->host;
    Sums sums;
    VfsHandle *file = NULL;
    VfsStatus status = sums_load(&updater->folder, state_name(pak->name, SUMS_ENDING).text, &sums);
    if (status == VFS_OK)
        status = place_open_file(&updater->folder, pak->name, VFS_READ, &file);
    if (status == VFS_OK)
        status = sums_check_file(&sums, file, note_sound_chunk, updater, is_sound);
    host->close(file);
    sums_free(host, &sums);
    return status;
}

static bool ends_the_run(VfsStatus status)
{
    return status == VFS_ERROR_NO_MEMORY || status == VFS_ERROR_CANCELLED;
}

static bool is_ever_published(const Updater *updater, const LocalPak *pak)
{
    const Manifest *manifest = &updater->manifest;
    for (size_t i = 0; i < manifest->count; i++)
        if (vfs_same_id(&manifest->files[i].version, &pak->layer->id))
            return true;
    for (size_t i = 0; i < updater->survey.live_count; i++) {
        const VfsLayer *patch = updater->survey.live[i];
        if (patch->base_count > 0 && vfs_serves_as_base(pak->layer, patch, 0))
            return true;
    }
    return false;
}

/* What cannot be mended where it is, the newest full pak takes the place of. That is so for a pak
 * that an installer put there, and for one that the site has dropped. */
static VfsStatus repair_pak(Updater *updater, const LocalPak *pak, Repairs *repairs)
{
    const VfsHost *host = updater->host;
    bool is_used = pak->is_live || (pak->is_ours && updater->survey.is_broken);
    if (!is_used || (!pak->is_ours && !is_ever_published(updater, pak)))
        return VFS_OK;
    bool is_sound = true;
    VfsStatus status = pak->is_ours ? check_ours(updater, pak, &is_sound)
                                    : host->verify(host, NULL, pak->location);
    if (status == VFS_OK && is_sound)
        return VFS_OK;
    if (status == VFS_OK)
        status = fetch_and_install(updater, pak->name, NULL);
    /* Not being able to check a pak is no reason to take it for damaged. */
    bool is_unchecked = is_sound && is_passing(status);
    if (ends_the_run(status) || status == VFS_ERROR_NO_SPACE || is_unchecked)
        return status;
    repairs->count++;
    repairs->needs_full_pak |= status != VFS_OK;
    if (!pak->is_ours)
        (void)snprintf(repairs->foreign_pak, sizeof repairs->foreign_pak, "%s", pak->location);
    return VFS_OK;
}

static VfsStatus repair(Updater *updater, Repairs *repairs)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < updater->survey.count && status == VFS_OK; i++)
        status = repair_pak(updater, &updater->survey.paks[i], repairs);
    if (status != VFS_OK || repairs->count == 0)
        return status;
    return updater_look(updater);
}

/* A pak of a published version may have an id that the site does not know. */
static VfsStatus check_damage_is_gone(const Updater *updater, const Repairs *repairs)
{
    const Survey *survey = &updater->survey;
    for (const LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++)
        if (pak->is_live && !pak->is_ours && strcmp(pak->location, repairs->foreign_pak) == 0)
            return vfs_fail(updater->host, VFS_ERROR_DAMAGED,
                            "%s is damaged, and stays because no update made it; remove it, since "
                            "the game is now whole without it",
                            pak->location);
    return VFS_OK;
}

/* A dry run has mended nothing, so its paks may not open. Their names still tell the release. */
static const SiteFile *choose_as_if_repaired(Updater *updater)
{
    const Manifest *manifest = &updater->manifest;
    const SiteFile *end = manifest->files + manifest->count;
    uint64_t release = 0;
    for (size_t i = 0; i < updater->survey.count; i++) {
        const LocalPak *pak = &updater->survey.paks[i];
        if (pak->is_ours && release_in_name(pak->name) > release)
            release = release_in_name(pak->name);
    }
    const SiteFile *held = manifest->files;
    while (held < end && (held->is_patch || held->release != release))
        held++;
    if (held < end && vfs_same_id(&held->version, &manifest->files[0].version)) {
        updater->route = VFS_ROUTE_NONE;
        return NULL;
    }
    for (const SiteFile *file = manifest->files; held < end && file < end; file++) {
        if (is_cheap_patch(manifest, file) && vfs_same_id(&file->version, &held->version)) {
            updater->route = VFS_ROUTE_PATCH;
            return file;
        }
    }
    return manifest->files;
}

/* ---- The run ---- */

static VfsStatus take_route(Updater *updater, const SiteFile *file)
{
    VfsStatus status = fetch_and_install(updater, site_file_name(file).text, file);
    if (status != VFS_OK || updater->options.is_dry_run)
        return status;
    status = updater_look(updater);
    return status == VFS_OK ? install_tidy(updater) : status;
}

/* The folder has the newest version by now, so a failure here does not fail the update. */
static VfsStatus fold(Updater *updater, VfsUpdateSummary *summary)
{
    VfsStatus status = take_route(updater, &updater->manifest.files[0]);
    summary->has_folded = status == VFS_OK;
    if (status == VFS_OK || ends_the_run(status))
        return status;
    updater_notice(updater, "the patches were not folded into one pak: %s",
                   updater->host->error_text(status));
    return updater_look(updater);
}

static VfsStatus run(Updater *updater, VfsUpdateSummary *summary)
{
    Repairs repairs = {0};
    VfsStatus status = accept_site_manifest(updater);
    if (status == VFS_OK)
        status = updater_look(updater);
    if (status == VFS_OK)
        status = install_tidy(updater);
    if (status == VFS_OK && updater->options.repairs)
        status = repair(updater, &repairs);
    if (status != VFS_OK)
        return status;
    summary->repaired_files = repairs.count;
    summary->release = updater->manifest.files[0].release;
    const SiteFile *file = updater_choose(updater, repairs.needs_full_pak);
    bool would_be_mended = repairs.count > 0 && !repairs.needs_full_pak;
    if (updater->options.is_dry_run && would_be_mended && updater->survey.is_broken)
        file = choose_as_if_repaired(updater);
    summary->route = updater->route;
    bool folds = updater->route != VFS_ROUTE_FULL && updater_should_fold(updater, file);
    if (file)
        status = take_route(updater, file);
    if (status == VFS_OK && !updater->options.is_dry_run)
        status = check_damage_is_gone(updater, &repairs);
    if (status != VFS_OK || !folds)
        return status;
    /* What folding would fetch is not known until the patch is there. */
    summary->has_folded = true;
    return updater->options.is_dry_run && file ? VFS_OK : fold(updater, summary);
}

VfsStatus update(VfsPlugin *plugin, const VfsUpdateOptions *options, VfsUpdateSummary *summary)
{
    const VfsHost *host = plugin->host;
    VfsUpdateSummary result = {0};
    if (summary)
        *summary = result;
    if (!options || !options->site || !options->folder)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "cannot update: a site or a folder is missing");
    Updater updater = {.shared = plugin->context, .host = host};
    vfs_copy_sized(&updater.options, sizeof updater.options, options, options->struct_size);
    VfsStatus status = updater_begin(&updater);
    if (status == VFS_OK)
        status = run(&updater, &result);
    if (status == VFS_OK && !updater.options.is_dry_run)
        status = foreign_settle(&updater);
    result.downloaded_bytes = updater.downloaded_bytes;
    updater_end(&updater);
    if (status != VFS_OK)
        return vfs_explain(host, status, "cannot update");
    if (summary)
        *summary = result;
    return VFS_OK;
}
