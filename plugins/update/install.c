/* Moves a downloaded pak into the folder, and takes out what is no longer used.
 *
 * One rename switches the version: a patch goes on top, and a full pak names all those that it
 * replaces, so mounts pass over them. They are removed afterwards. */
#include "update.h"

/* A store may have brought a later release than this site has. */
static VfsStatus check_not_replaced(const Download *download, const VfsLayer *part)
{
    const Survey *survey = &download->updater->survey;
    for (const LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++)
        if (!pak->is_ours && replaces_pak(pak->layer, part))
            return vfs_fail(download->host, VFS_ERROR_DENIED,
                            "%s is newer than the site's release, and replaces it", pak->location);
    return VFS_OK;
}

VfsStatus install_open_part(Download *download, VfsLayer **out)
{
    const VfsHost *host = download->host;
    const SiteFile *listed = download->listed;
    VfsStatus status = host->open_archive(host, NULL, download->offer.location, true, out);
    if (status != VFS_OK)
        return offer_report(&download->offer, status);
    if ((*out)->lineage && (!listed || vfs_same_id(&(*out)->lineage->own_id, &listed->pak_id)))
        return listed ? check_not_replaced(download, *out) : VFS_OK;
    return vfs_fail(host, VFS_ERROR_DENIED, "the site's %s is not the pak that its manifest names",
                    download->name.text);
}

static bool is_newest_full_pak(const Download *download)
{
    return download->listed && !download->listed->is_patch;
}

/* The pak goes first: with its sums gone it would no longer be known as ours. */
static VfsStatus remove_ours(const Updater *updater, const char *name)
{
    VfsStatus status = place_remove(&updater->folder, name);
    if (status != VFS_OK)
        return status;
    return place_remove(&updater->folder, state_name(name, SUMS_ENDING).text);
}

static bool is_in_the_way(const Download *download, const VfsLayer *part, const LocalPak *pak)
{
    return pak->is_ours && strcmp(pak->name, download->name.text) != 0 &&
           !replaces_pak(part, pak->layer);
}

/* The sums of the download's own name are needed again once it is in. */
static VfsStatus make_way(const Download *download, const char *name)
{
    if (strcmp(name, download->name.text) == 0)
        return place_remove(&download->updater->folder, name);
    return remove_ours(download->updater, name);
}

/* A full pak does not name those of another site, or those of hundreds of releases ago. Then ours
 * go from the top down, which leaves a whole version at each step, and `*last` is the lowest. */
static VfsStatus clear_the_way(const Download *download, const VfsLayer *part, const char **last)
{
    const Survey *survey = &download->updater->survey;
    bool is_needed = false;
    for (size_t i = 0; i < survey->count; i++)
        is_needed |= is_in_the_way(download, part, &survey->paks[i]);
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < survey->count && is_needed && status == VFS_OK; i++)
        if (survey->paks[i].is_ours && !survey->paks[i].is_live)
            status = make_way(download, survey->paks[i].name);
    for (size_t i = survey->live_count; i-- > 0 && is_needed && status == VFS_OK;) {
        const LocalPak *pak = survey_pak_of(survey, survey->live[i]);
        if (!pak || !pak->is_ours)
            continue;
        if (*last)
            status = make_way(download, *last);
        *last = pak->name;
    }
    return status;
}

/* The old name has empty sums while it holds the new bytes: it stays ours, and cannot be "repaired"
 * back. */
static VfsStatus rename_over(const Download *download, const char *old_name)
{
    const Place *folder = &download->updater->folder;
    FileName old_sums = state_name(old_name, SUMS_ENDING);
    VfsStatus status = place_save(folder, old_sums.text, "", 0);
    if (status == VFS_OK)
        status = place_rename(folder, state_name(download->name.text, PART_ENDING).text, old_name);
    if (status == VFS_OK)
        status = place_rename(folder, old_name, download->name.text);
    return status == VFS_OK ? place_remove(folder, old_sums.text) : status;
}

/* Puts the part on the drive. A game that is reading it goes on in a handle that outlasts the move.
 */
static VfsStatus close_part(Download *download)
{
    const VfsHost *host = download->host;
    if (download->whole)
        return VFS_OK;
    VfsStatus status = download_reach_part(download);
    if (status == VFS_OK)
        status = host->commit(download->part);
    host->close(download->part);
    download->part = NULL;
    if (status != VFS_OK || !download->updater->is_live)
        return status;
    VfsHandle *whole = NULL;
    status = place_open_file(&download->updater->folder,
                             state_name(download->name.text, PART_ENDING).text, VFS_READ, &whole);
    download->whole = whole;
    return status;
}

/* What may fail for lack of room comes before anything is removed. */
static VfsStatus move_in(Download *download, const VfsLayer *part)
{
    const char *name = download->name.text;
    download->host->lock(download->part_lock);
    VfsStatus status = close_part(download);
    download->host->unlock(download->part_lock);
    const char *old_name = NULL;
    if (status == VFS_OK && is_newest_full_pak(download))
        status = clear_the_way(download, part, &old_name);
    if (status != VFS_OK)
        return status;
    if (old_name && strcmp(old_name, name) != 0)
        return rename_over(download, old_name);
    return place_rename(&download->updater->folder, state_name(name, PART_ENDING).text, name);
}

static void note_foreign_paks(const Download *download, const VfsLayer *part)
{
    const Updater *updater = download->updater;
    for (size_t i = 0; i < updater->survey.count; i++) {
        const LocalPak *pak = &updater->survey.paks[i];
        if (!pak->is_ours && pak->layer && !replaces_pak(part, pak->layer) &&
            strcmp(pak->name, download->name.text) != 0)
            updater_notice(
                updater,
                "the new release does not replace %s, so it stays, and is mounted with the game",
                pak->location);
    }
}

VfsStatus install(Download *download)
{
    const VfsHost *host = download->host;
    VfsStatus status = download->is_seeded ? VFS_OK : seed_download(download);
    download->is_seeded = status == VFS_OK;
    if (status == VFS_OK)
        status = fetch_rest(download);
    if (status != VFS_OK || download->updater->options.is_dry_run)
        return status;
    /* The sums show that the bytes are the site's, and this that they are sound and signed. */
    status = offer_report(&download->offer, host->verify(host, NULL, download->offer.location));
    VfsLayer *part = NULL;
    if (status == VFS_OK)
        status = install_open_part(download, &part);
    if (status == VFS_OK && is_newest_full_pak(download))
        note_foreign_paks(download, part);
    if (status == VFS_OK)
        status = move_in(download, part);
    host->release_layer(part);
    return status;
}

/* ---- Tidying ---- */

static bool is_in_folder(const Survey *survey, const char *name)
{
    for (size_t i = 0; i < survey->count; i++)
        if (strcmp(survey->paks[i].name, name) == 0)
            return true;
    return false;
}

static bool is_of_newest_release(const Updater *updater, const char *name)
{
    const Manifest *manifest = &updater->manifest;
    for (const SiteFile *file = manifest->files; file < manifest->files + manifest->count; file++)
        if (file->release == manifest->files[0].release &&
            strcmp(site_file_name(file).text, name) == 0)
            return true;
    return false;
}

/* Parts and sums that nothing will ask for again. */
static bool is_leftover(const Updater *updater, const char *name)
{
    const char *ending = strrchr(name, '.');
    FileName pak = name_with("", name, "");
    if (!ending || (size_t)(ending - name) >= sizeof pak.text)
        return false;
    pak.text[ending - name] = '\0';
    bool is_part = strcmp(ending, PART_ENDING) == 0;
    if (release_in_name(pak.text) == 0 || (!is_part && strcmp(ending, SUMS_ENDING) != 0))
        return false;
    bool is_there = is_in_folder(&updater->survey, pak.text);
    return !is_of_newest_release(updater, pak.text) && !is_there;
}

static VfsStatus remove_leftovers(const Updater *updater)
{
    VfsListing listing;
    VfsStatus status = place_list(&updater->folder, STATE_FOLDER, &listing);
    for (size_t i = 0; i < listing.count && status == VFS_OK; i++)
        if (is_leftover(updater, listing.entries[i].name))
            status = place_remove(&updater->folder, state_name(listing.entries[i].name, "").text);
    updater->host->free_listing(&listing);
    return status;
}

/* One that a running game holds may refuse to go. It is passed over, so that does no harm. */
VfsStatus install_tidy(Updater *updater)
{
    const Survey *survey = &updater->survey;
    if (updater->options.is_dry_run)
        return VFS_OK;
    bool has_removed = false;
    for (size_t i = 0; i < survey->count && !survey->is_broken; i++) {
        const LocalPak *pak = &survey->paks[i];
        if (!pak->is_ours || pak->is_live)
            continue;
        VfsStatus status = remove_ours(updater, pak->name);
        if (status == VFS_ERROR_NO_MEMORY)
            return status;
        if (status != VFS_OK)
            updater_notice(updater, "a pak that is no longer used stays for now: %s",
                           updater->host->error_text(status));
        has_removed = true;
    }
    VfsStatus status = has_removed ? updater_look(updater) : VFS_OK;
    return status == VFS_OK ? remove_leftovers(updater) : status;
}
