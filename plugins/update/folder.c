/* Finds out what a player's paks are, and which version they give. That is read from the paks
 * themselves, so no record can disagree with them after a crash. */
#include "update.h"
#include "vfs_text.h"

#define PAK_ENDING ".vfs"

FileName state_name(const char *name, const char *ending)
{
    return name_with(STATE_FOLDER "/", name, ending);
}

/* As the pattern *.vfs of a mount. */
static bool is_pak_name(const VfsEntry *entry)
{
    size_t bytes = strlen(entry->name);
    if (entry->kind != VFS_KIND_FILE || entry->name[0] == '.' || bytes < strlen(PAK_ENDING))
        return false;
    const char *ending = entry->name + bytes - strlen(PAK_ENDING);
    for (size_t i = 0; i < strlen(PAK_ENDING); i++)
        if (vfs_ascii_lower(ending[i]) != PAK_ENDING[i])
            return false;
    return true;
}

static VfsStatus find_if_ours(const Place *folder, LocalPak *pak)
{
    if (release_in_name(pak->name) == 0)
        return VFS_OK;
    char path[VFS_MAX_PATH_BYTES];
    VfsStat stat;
    VfsStatus status = place_path(folder, state_name(pak->name, SUMS_ENDING).text, path);
    if (status == VFS_OK)
        status = folder->host->stat(folder->layer, path, VFS_STAT_STORED, &stat);
    pak->is_ours = status == VFS_OK;
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* One that does not open is removed only once a sound pak is there to take its place. */
static VfsStatus open_pak(const Place *folder, LocalPak *pak)
{
    const VfsHost *host = folder->host;
    pak->location = vfs_allocate(host, VFS_MAX_PATH_BYTES);
    if (!pak->location)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = place_location(folder, pak->name, pak->location);
    if (status == VFS_OK)
        status = find_if_ours(folder, pak);
    if (status != VFS_OK)
        return status;
    status = host->open_archive(host, NULL, pak->location, true, &pak->layer);
    return is_passing(status) ? status : VFS_OK;
}

/* Sets `overlay` only if they mount. */
static VfsStatus try_overlay(const VfsHost *host, Survey *survey, bool takes_foreign_patches)
{
    const char **locations = vfs_allocate_zeroed(host, survey->count, sizeof *locations);
    if (!locations)
        return VFS_ERROR_NO_MEMORY;
    size_t count = 0;
    for (const LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++) {
        bool is_pak = pak->layer && pak->layer->lineage;
        if (is_pak && (pak->is_ours || takes_foreign_patches || pak->layer->base_count == 0))
            locations[count++] = pak->location;
    }
    VfsStatus status = VFS_OK;
    if (count > 0)
        status = host->open_overlay(host, NULL, locations, count, survey->live, &survey->overlay);
    host->release(host, locations);
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        if (survey->live[i])
            survey->live[survey->live_count++] = survey->live[i];
    return status;
}

LocalPak *survey_pak_of(const Survey *survey, const VfsLayer *live)
{
    for (LocalPak *pak = survey->paks; pak < survey->paks + survey->count; pak++)
        if (pak->layer && strcmp(pak->layer->location, live->location) == 0)
            return pak;
    return NULL;
}

/* An add-on whose base has gone is no reason to download the game again. */
static VfsStatus overlay_paks(const VfsHost *host, Survey *survey)
{
    VfsStatus status = try_overlay(host, survey, true);
    survey->has_misfit = status != VFS_OK && !is_passing(status);
    if (survey->has_misfit)
        status = try_overlay(host, survey, false);
    if (is_passing(status))
        return status;
    survey->is_broken |= status != VFS_OK;
    for (size_t i = 0; i < survey->live_count; i++) {
        LocalPak *pak = survey_pak_of(survey, survey->live[i]);
        if (pak)
            pak->is_live = true;
    }
    return VFS_OK;
}

VfsStatus survey_take(const Place *folder, Survey *out)
{
    const VfsHost *host = folder->host;
    *out = (Survey){0};
    VfsStatus status = place_list(folder, "", &out->listing);
    if (status != VFS_OK)
        return status;
    out->paks = vfs_allocate_zeroed(host, out->listing.count, sizeof(LocalPak));
    out->live = vfs_allocate_zeroed(host, out->listing.count, sizeof(VfsLayer *));
    if (!out->paks || !out->live)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < out->listing.count; i++) {
        if (!is_pak_name(&out->listing.entries[i]))
            continue;
        LocalPak *pak = &out->paks[out->count++];
        pak->name = out->listing.entries[i].name;
        status = open_pak(folder, pak);
        if (status != VFS_OK)
            return status;
        out->is_broken |= pak->is_ours && (!pak->layer || !pak->layer->lineage);
    }
    return overlay_paks(host, out);
}

void survey_free(const VfsHost *host, Survey *survey)
{
    for (size_t i = 0; i < survey->count; i++) {
        host->release_layer(survey->paks[i].layer);
        host->release(host, survey->paks[i].location);
    }
    host->release_layer(survey->overlay);
    host->release(host, survey->paks);
    host->release(host, survey->live);
    host->free_listing(&survey->listing);
    *survey = (Survey){0};
}

const LocalPak *survey_top_of_ours(const Survey *survey)
{
    for (size_t i = survey->live_count; i-- > 0;) {
        const LocalPak *pak = survey_pak_of(survey, survey->live[i]);
        if (pak && pak->is_ours)
            return pak;
    }
    return NULL;
}

static bool has_patch_on_top(const Survey *survey, size_t number)
{
    for (size_t above = number + 1; above < survey->live_count; above++) {
        const VfsLayer *patch = survey->live[above];
        for (size_t i = 0; i < patch->base_count; i++)
            if (vfs_serves_as_base(survey->live[number], patch, i))
                return true;
    }
    return false;
}

bool survey_ends_at(const Survey *survey, const VfsContentId *version)
{
    bool is_there = false;
    for (size_t i = 0; i < survey->live_count; i++) {
        if (has_patch_on_top(survey, i))
            continue;
        const LocalPak *pak = survey_pak_of(survey, survey->live[i]);
        bool is_it = vfs_same_id(&survey->live[i]->id, version);
        if (!is_it && pak && pak->is_ours)
            return false;
        is_there |= is_it;
    }
    return is_there && !survey->is_broken;
}

bool replaces_pak(const VfsLayer *newer, const VfsLayer *pak)
{
    if (!newer || !newer->lineage || !pak)
        return false;
    for (size_t i = 0; i < newer->lineage->replaced_count; i++)
        if (vfs_is_named_by(pak, &newer->lineage->replaced[i]))
            return true;
    return false;
}
