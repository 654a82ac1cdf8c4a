/* Opens all that a mount's source, or an `archives` option, names or matches. */
#include "sources.h"
#include "../inspect/inspect.h"
#include "../patches/patches.h"
#include "vfs_url.h"

#include <string.h>

typedef struct Scan {
    const MatchRequest *request;
    MatchSet *into;
    Layer *source;            /* in which the matches are paths */
    const Location *location; /* says how to open them; or else... */
    const char *device;       /* ...each is an archive for this device */
    bool is_pattern;
    bool takes_any_ending; /* the pattern does not say how an archive's name ends */
    bool heeds_claims;     /* a path may be, or lead into, a file that another source claims */
    uint64_t claimed_file; /* the fingerprint of that file once the scan is in it, or 0 */
} Scan;

static VfsStatus add_matches(Scan *scan, const char *pattern, const char *shown);

static uint64_t fingerprint_of(const Scan *scan, const char *path, const VfsStat *stat)
{
    uint64_t hash = vfs_hash_mix(scan->claimed_file + 1, stat->identity);
    hash = vfs_hash_text(hash, vfs_path_last_name(path));
    if (stat->kind == VFS_KIND_FOLDER)
        return hash;
    return vfs_hash_mix(vfs_hash_mix(hash, stat->size), (uint64_t)stat->modified_ns);
}

/* The previous match that still stands for this file, retained; or NULL. */
static Match *find_unchanged(const Scan *scan, const char *path, const VfsStat *stat)
{
    const MatchSet *previous = scan->request->previous;
    if (!previous)
        return NULL;
    if (stat->kind == VFS_KIND_FILE &&
        path_list_has(scan->request->touched, vfs_path_last_name(path)))
        return NULL;
    uint64_t fingerprint = fingerprint_of(scan, path, stat);
    /* The matches come in much the same order as before, so look outwards from the same place. */
    for (size_t i = 0, count = previous->count; i < count; i++) {
        size_t step = i % 2 ? count - (i + 1) / 2 : i / 2;
        Match *match = previous->matches[(scan->into->count + step) % count];
        if (match->fingerprint == fingerprint) {
            atomic_fetch_add(&match->references, 1);
            return match;
        }
    }
    return NULL;
}

/* Anyone who can swap a signed pak can as well put a folder of its name there. A source says that
 * it means a folder by a name with no ending, or by a slash after it. */
static bool may_stand_for_archive(const Scan *scan, const char *path)
{
    const VfsMount *mount = scan->into->mount;
    if (mount->allows_unsigned || mount->writable)
        return false;
    if (scan->is_pattern || scan->claimed_file)
        return true;
    size_t bytes = strlen(mount->source);
    if (bytes > 0 && strchr("/\\", mount->source[bytes - 1]))
        return false;
    return pattern_matches_name("?*.*[a-z]*", vfs_path_last_name(path), true);
}

/* `found` is the result of asking for `stat`. */
static VfsStatus open_stack_of(const Scan *scan, const char *path, VfsStatus found,
                               const VfsStat *stat, Layer **out)
{
    const VfsMount *mount = scan->into->mount;
    bool is_to_be_made = found == VFS_ERROR_NOT_FOUND && mount->writable;
    if (found != VFS_OK && !is_to_be_made)
        return found;
    if (scan->device)
        return open_archive_with(scan->device, scan->source, path, out);
    if (is_to_be_made || stat->kind == VFS_KIND_FOLDER)
        return claim_open_folder(scan->location, path, may_stand_for_archive(scan, path), out);
    if (mount->writable)
        return fail(VFS_ERROR_READ_ONLY, "only a folder can be mounted for writing");
    return open_archive(scan->location, path, !mount->allows_unsigned, out);
}

static bool may_skip_failure(const VfsMount *mount, VfsStatus status)
{
    return mount->is_optional && status != VFS_ERROR_NO_MEMORY && status != VFS_ERROR_CANCELLED;
}

/* Takes the result of opening `path`. */
static VfsStatus skip_if_optional(Vfs *vfs, MatchSet *into, const char *path, VfsStatus status)
{
    if (status != VFS_OK && may_skip_failure(into->mount, status))
        return match_set_skip(vfs, into, path, status, NULL);
    return explain(status, "%s", path);
}

/* Only a mount can tell the game what it has skipped, so an `archives` option skips no failure. */
static bool may_be_stray(const Scan *scan, bool takes_any_ending)
{
    return takes_any_ending && !scan->device;
}

/* Skips a file that failed to open if it is no archive by its content. `check_strays` looks at its
 * name, once the other matches are known. */
static VfsStatus skip_if_stray(const Scan *scan, const char *path, const VfsStat *stat,
                               VfsStatus failure)
{
    Vfs *vfs = scan->source->vfs;
    char reason[ERROR_TEXT_BYTES];
    (void)snprintf(reason, sizeof reason, "%s", error_text(failure));
    bool awaits_download = false;
    VfsStatus status = VFS_OK;
    if (stat->size == 0)
        status = stray_awaits_download(scan->source, path, &awaits_download);
    if (awaits_download)
        return match_set_skip(vfs, scan->into, path, VFS_OK, "it is still being downloaded");
    bool is_stray = false;
    if (status == VFS_OK)
        status = stray_check_content(scan->source, path, &is_stray);
    if (status != VFS_OK)
        return skip_if_optional(vfs, scan->into, path, status);
    if (!is_stray)
        return skip_if_optional(vfs, scan->into, path, fail(failure, "%s", reason));
    bool has_no_reader = failure == VFS_ERROR_FORMAT && !stray_has_archive_name(scan->into, path);
    return match_set_skip(vfs, scan->into, path, failure,
                          has_no_reader ? "it is no archive that a loaded plugin reads" : reason);
}

/* Release `*out` whatever the result. */
static VfsStatus open_match(const Scan *scan, const char *path, VfsStatus found,
                            const VfsStat *stat, Layer **out)
{
    const VfsMount *mount = scan->into->mount;
    VfsStatus status = VFS_OK;
    if (found == VFS_OK && stat->kind == VFS_KIND_FOLDER && mount->is_optional)
        status = stray_check_folder(scan->source, path);
    if (status == VFS_OK)
        status = open_stack_of(scan, path, found, stat, out);
    return status == VFS_OK ? subfolder_enter(mount, scan->is_pattern, out) : status;
}

/* If a source claims `path` or a file on the way to it, adds what the path means in there. `stat`
 * is NULL if the host has nothing at that path. */
static VfsStatus add_if_claimed(const Scan *scan, const char *path, const VfsStat *stat,
                                bool is_pattern, bool *is_claimed)
{
    *is_claimed = false;
    if (!scan->heeds_claims)
        return VFS_OK;
    bool is_written = scan->into->mount->writable;
    VfsStatus status = VFS_OK;
    if (!stat || (is_written && stat->kind == VFS_KIND_FILE))
        status = claims_load_optional(scan->location, path, is_written);
    Claim claim;
    if (status == VFS_OK)
        status = claim_find(scan->location, path, &claim);
    if (status != VFS_OK || !claim.inner_path)
        return status;
    if (is_pattern && (claim.inner_path[0] == '\0' || pattern_has_wildcard(claim.file)))
        return VFS_OK;
    *is_claimed = true;
    Location location;
    status = claim_begin(&claim, scan->location, is_written, &location);
    Scan inner = {scan->request, scan->into, location.source, &location, .is_pattern = is_pattern};
    inner.claimed_file = vfs_hash_text(stat ? fingerprint_of(scan, path, stat) : 1, claim.file);
    if (status == VFS_OK)
        status = add_matches(&inner, location.path, path);
    else
        status = skip_if_optional(scan->source->vfs, scan->into, path, status);
    location_end(&location);
    return status;
}

static VfsStatus add_match(const Scan *scan, const char *path)
{
    Vfs *vfs = scan->source->vfs;
    VfsStat stat;
    VfsStatus found = layer_stat(&scan->source->public, path, VFS_STAT_STORED, &stat);
    bool is_claimed = false;
    VfsStatus status =
        add_if_claimed(scan, path, found == VFS_OK ? &stat : NULL, false, &is_claimed);
    if (status != VFS_OK || is_claimed)
        return status;
    if (found != VFS_OK && scan->heeds_claims) /* for the message, which the search has replaced */
        found = layer_stat(&scan->source->public, path, VFS_STAT_STORED, &stat);
    if (found == VFS_ERROR_NOT_FOUND && scan->request->previous && !scan->into->mount->is_optional)
        return VFS_OK;
    Match *match = found == VFS_OK ? find_unchanged(scan, path, &stat) : NULL;
    if (match)
        return match_set_add(vfs, scan->into, match);
    Layer *top = NULL;
    status = open_match(scan, path, found, &stat, &top);
    bool is_file = found == VFS_OK && stat.kind == VFS_KIND_FILE;
    /* Choosing by content has loaded more plugins, of which one may claim the file by its name. */
    Name claimant;
    if (is_file && scan->heeds_claims && (scan->source->table->flags & VFS_CLAIMS_LAST) &&
        location_is_claimed(vfs, path, &claimant)) {
        layer_release(top);
        error_reset();
        return add_if_claimed(scan, path, &stat, false, &is_claimed);
    }
    if (status == VFS_OK) {
        match = match_new(top);
        if (match)
            match->fingerprint = fingerprint_of(scan, path, &stat);
        return match_set_add(vfs, scan->into, match);
    }
    layer_release(top);
    if (is_file && !vfs_is_trouble(status) && may_be_stray(scan, scan->takes_any_ending))
        return skip_if_stray(scan, path, &stat, status);
    return skip_if_optional(vfs, scan->into, path, status);
}

/* A name with brackets may be meant as it is typed. */
static bool is_excepted(const VfsMount *mount, const char *path)
{
    for (size_t i = 0; i < mount->exceptions.count; i++) {
        const char *pattern = mount->exceptions.paths[i];
        if (pattern_matches_path(pattern, path, true) ||
            strcmp(vfs_path_inside(pattern, "**"), vfs_path_last_name(path)) == 0)
            return true;
    }
    return false;
}

static VfsStatus check_usable(const Scan *scan, const char *path, const VfsEntry *entry)
{
    if (entry->kind == VFS_KIND_UNUSABLE)
        return fail(VFS_ERROR_BAD_PATH, "%s %s", entry->name, entry->problem);
    return entry->kind == VFS_KIND_FOLDER ? stray_check_folder(scan->source, path) : VFS_OK;
}

/* GlobJudge has the contract. */
static VfsStatus admit_entry(void *context, const char *path, const VfsEntry *entry,
                             bool takes_any_ending)
{
    const Scan *scan = context;
    const VfsMount *mount = scan->into->mount;
    if (is_excepted(mount, path))
        return VFS_ERROR_NOT_FOUND;
    const char *reason = takes_any_ending ? stray_reason_by_name(entry->name, entry->kind) : NULL;
    VfsStatus status = reason ? VFS_OK : check_usable(scan, path, entry);
    if (!reason && status == VFS_OK)
        return VFS_OK;
    bool is_stray = may_be_stray(scan, takes_any_ending) && !vfs_is_trouble(status);
    if (!reason && !is_stray && !may_skip_failure(mount, status))
        return entry->kind == VFS_KIND_FOLDER ? explain(status, "%s", path) : status;
    status = match_set_skip(scan->source->vfs, scan->into, path, status, reason);
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

/* What could not be opened and has an archive's name may be a damaged patch. */
static VfsStatus check_strays(const MatchSet *set)
{
    if (set->mount->is_optional)
        return VFS_OK;
    for (const Skip *skip = set->skips; skip; skip = skip->next)
        if (skip->status != VFS_OK && stray_has_archive_name(set, skip->path))
            return fail(skip->status, "%s: %s", skip->path, skip->reason);
    return VFS_OK;
}

/* In natural order. */
static VfsStatus find_paths(Scan *scan, const char *pattern, PathList *out)
{
    Layer *source = scan->source;
    VfsStat stat;
    VfsStatus status = layer_stat(&source->public, pattern, VFS_STAT_STORED, &stat);
    if (status == VFS_OK)
        return path_list_add(source->vfs, out, "", pattern);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    VfsListing found;
    status = glob_find(source, pattern, &(GlobJudge){admit_entry, scan}, &found);
    for (size_t i = 0; i < found.count && status == VFS_OK; i++)
        if (!is_excepted(scan->into->mount, found.entries[i].name))
            status = path_list_add(source->vfs, out, "", found.entries[i].name);
    vfs_listing_free(&found);
    path_list_sort(out);
    if (status == VFS_OK)
        error_reset();
    return status;
}

/* `shown` is the pattern as messages name it. */
static VfsStatus add_matches(Scan *scan, const char *pattern, const char *shown)
{
    if (!scan->is_pattern)
        return add_match(scan, pattern);
    PathList paths = {0};
    size_t first = scan->into->count;
    size_t bytes = strlen(pattern);
    scan->takes_any_ending = bytes > 0 && pattern[bytes - 1] == '*';
    VfsStatus status = find_paths(scan, pattern, &paths);
    bool has_matched = paths.count > 0 || scan->into->skips;
    if (status == VFS_OK && !has_matched) {
        bool is_claimed = false;
        status = add_if_claimed(scan, pattern, NULL, true, &is_claimed);
        if (is_claimed) {
            path_list_free(scan->source->vfs, &paths);
            return status;
        }
    }
    if (status == VFS_OK && !has_matched && !scan->request->may_be_empty)
        status = fail(VFS_ERROR_NOT_FOUND, "nothing matches");
    if (status != VFS_OK) {
        path_list_free(scan->source->vfs, &paths);
        return skip_if_optional(scan->source->vfs, scan->into, shown, status);
    }
    for (size_t i = 0; i < paths.count && status == VFS_OK; i++)
        status = add_match(scan, paths.paths[i]);
    path_list_free(scan->source->vfs, &paths);
    if (status == VFS_OK)
        status = check_strays(scan->into);
    return status == VFS_OK ? patches_check_versions(scan->into, first) : status;
}

/* For a watch, which may come after the current folder has changed. */
static VfsStatus remember_source(const Location *location, MatchSet *into)
{
    into->source = layer_retain(location->source);
    char path[VFS_MAX_PATH_BYTES];
    bool is_host_path = location->source->public.takes_host_paths && !vfs_is_url(location->path);
    VfsStatus status = is_host_path ? path_on_host(path, NULL, location->path)
                                    : path_join(path, "", location->path);
    if (status != VFS_OK)
        return status;
    size_t bytes = strlen(path);
    while (bytes > 1 && bytes > path_root_bytes(path) && path[bytes - 1] == '/')
        path[--bytes] = '\0';
    return path_list_add(location->vfs, &into->patterns, "", path);
}

/* "*.box" is the host's to match, whoever claims the matches. So only what stands before the first
 * wildcard chooses the source. */
static VfsStatus begin_pattern(Location *location, Vfs *vfs, const MatchRequest *request)
{
    char start[VFS_MAX_PATH_BYTES];
    const char *pattern = request->location;
    (void)snprintf(start, sizeof start, "%.*s", (int)strcspn(pattern, "*?["), pattern);
    Name source;
    bool is_chosen = !vfs_is_url(pattern) && location_choose_source(vfs, start, &source) == VFS_OK;
    return location_begin(location, vfs, is_chosen ? source.text : NULL, pattern, request->base);
}

VfsStatus sources_open(Vfs *vfs, const MatchRequest *request, MatchSet *into)
{
    const VfsMount *mount = into->mount;
    Location location;
    VfsStatus status;
    if (request->source)
        status = location_begin_in(&location, request->source, mount->devices, request->location);
    else if (!mount->devices && pattern_has_wildcard(mount->source))
        status = begin_pattern(&location, vfs, request);
    else
        status = location_begin(&location, vfs, mount->devices, request->location, request->base);
    if (status == VFS_OK)
        status = remember_source(&location, into);
    location.follows_links = mount->follows_links;
    Scan scan = {request, into, location.source, .location = &location};
    scan.is_pattern = !request->source && !mount->writable && pattern_has_wildcard(mount->source);
    scan.heeds_claims =
        status == VFS_OK && !request->source && claims_apply(&location, mount->devices != NULL);
    if (status == VFS_OK)
        status = add_matches(&scan, location.path, location.path);
    else
        status = skip_if_optional(vfs, into, request->location, status);
    location_end(&location);
    return status;
}

static VfsStatus add_archives(Scan *scan, const char *typed)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *pattern = NULL;
    Layer *source = scan->source;
    VfsStatus status = path_normalise(typed, source->public.takes_host_paths, scratch, &pattern);
    if (status == VFS_OK)
        status = path_list_add(source->vfs, &scan->into->patterns, "", pattern);
    if (status != VFS_OK)
        return explain(status, "%s", typed);
    scan->is_pattern = pattern_has_wildcard(pattern);
    return add_matches(scan, pattern, typed);
}

VfsStatus sources_open_archives(Layer *model, const MatchRequest *request, MatchSet *into)
{
    into->source = layer_retain(layer_below(model));
    Scan scan = {request, into, into->source, .device = model->name.text};
    char *copy = memory_copy_text(model->vfs, into->mount->source);
    if (!copy)
        return VFS_ERROR_NO_MEMORY;
    char *rest = copy;
    VfsStatus status = VFS_OK;
    for (char *item = text_next_item(&rest); item && status == VFS_OK; item = text_next_item(&rest))
        status = add_archives(&scan, item);
    memory_free(model->vfs, copy);
    return status;
}
