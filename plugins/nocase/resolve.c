/* From a path as typed to its spellings below, a name at a time. Each name is looked up in every
 * spelling of its folder, and what is found is ordered without regard to how it was typed. */
#include "nocase.h"
#include "vfs_host_path.h"
#include "vfs_path.h"

#include <stdlib.h>

/* One name of the typed path. Its spellings are added after those of its folder. */
typedef struct Step {
    Resolution *resolution;
    Lookup *lookup;
    Purpose purpose;
    const char *typed; /* the whole path */
    const char *name;
    size_t name_bytes;
    bool is_last;
    size_t folder_count;
    char path[VFS_MAX_PATH_BYTES]; /* starts with the folder that is being searched */
    size_t folder_bytes;

    /* Of all steps so far. */
    uint64_t root_version;
    uint64_t ranks_seen; /* a hash */
    bool compared_ranks;
    bool allows_shortcut; /* each has searched one folder, which is followed and lists it all */
} Step;

VfsStatus path_extend(const VfsHost *host, char *path, size_t folder_bytes, const char *name,
                      size_t name_bytes)
{
    bool separate = folder_bytes > 0 && path[folder_bytes - 1] != '/';
    if (folder_bytes + separate + name_bytes >= VFS_MAX_PATH_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "as it is stored, the path is longer than the limit of %d bytes",
                        VFS_MAX_PATH_BYTES - 1);
    if (separate)
        path[folder_bytes++] = '/';
    memcpy(path + folder_bytes, name, name_bytes);
    path[folder_bytes + name_bytes] = '\0';
    return VFS_OK;
}

int compare_precedence(uint32_t rank, VfsKind kind, uint32_t other_rank, VfsKind other_kind)
{
    static const int places[] = {[VFS_KIND_FOLDER] = 0,
                                 [VFS_KIND_FILE] = 1,
                                 [VFS_KIND_UNUSABLE] = 2,
                                 [VFS_KIND_DELETED] = 3};
    if (rank != other_rank)
        return rank < other_rank ? -1 : 1;
    return places[kind] - places[other_kind];
}

static int compare_spellings(const void *left, const void *right)
{
    const Spelling *one = left;
    const Spelling *other = right;
    int order = compare_precedence(one->rank, one->kind, other->rank, other->kind);
    if (order == 0)
        order = (int)one->assumed_names - (int)other->assumed_names;
    return order != 0 ? order : strcmp(one->path, other->path);
}

static VfsStatus add(Resolution *resolution, const char *path, Spelling spelling)
{
    const VfsHost *host = resolution->nocase->host;
    if (!VFS_RESERVE(host, resolution->spellings, resolution->capacity, resolution->count + 1))
        return VFS_ERROR_NO_MEMORY;
    spelling.path_offset = resolution->paths.size;
    resolution->spellings[resolution->count++] = spelling;
    return text_add(host, &resolution->paths, path, strlen(path));
}

static VfsStatus extend(Step *step, const char *name, size_t name_bytes)
{
    return path_extend(step->resolution->nocase->host, step->path, step->folder_bytes, name,
                       name_bytes);
}

static VfsStatus add_listed(void *context, const VfsEntry *entry, uint64_t since)
{
    Step *step = context;
    Resolution *resolution = step->resolution;
    step->ranks_seen +=
        vfs_hash_bytes(VFS_HASH_START + entry->rank, step->path, step->folder_bytes);
    if (entry->rank > resolution->rank_limit)
        return VFS_OK;
    if (resolution->count - step->folder_count >= MAX_SPELLINGS)
        return vfs_fail(resolution->nocase->host, VFS_ERROR_LIMIT,
                        "%s has more than the limit of %d spellings", entry->name, MAX_SPELLINGS);
    VfsStatus status = extend(step, entry->name, strlen(entry->name));
    if (status != VFS_OK)
        return status;
    Spelling listed = {
        .kind = entry->kind, .rank = entry->rank, .cut_rank = entry->cut_rank, .since = since};
    return add(resolution, step->path, listed);
}

/* Only host paths have these. */
static bool is_dots(const Step *step)
{
    return step->name_bytes <= 2 && strncmp(step->name, "..", step->name_bytes) == 0;
}

static const char *path_of(const Resolution *resolution, size_t spelling)
{
    return resolution->paths.bytes + resolution->spellings[spelling].path_offset;
}

static void enter(Step *step, size_t folder)
{
    const char *path = path_of(step->resolution, folder);
    step->folder_bytes = strlen(path);
    memcpy(step->path, path, step->folder_bytes + 1);
}

static VfsStatus add_typed(Step *step, Spelling spelling)
{
    VfsStatus status = extend(step, step->name, step->name_bytes);
    return status == VFS_OK ? add(step->resolution, step->path, spelling) : status;
}

static VfsStatus add_listed_in(Step *step, size_t folder)
{
    Resolution *resolution = step->resolution;
    Query query = {.key = resolution->key.bytes,
                   .found = add_listed,
                   .context = step,
                   .counts = &step->lookup->counts,
                   .since = resolution->spellings[folder].since,
                   .is_for_change = step->purpose == TO_CHANGE,
                   .distrusts_watches = step->lookup->distrusts_watches};
    VfsStatus status = cache_find(resolution->nocase, step->path, step->folder_bytes, &query);
    if (status != VFS_OK || !query.is_followed || query.is_partial)
        step->allows_shortcut = false;
    Spelling *spelling = &resolution->spellings[folder];
    if (spelling->path_offset == 0)
        step->root_version = query.version;
    spelling->is_partial =
        query.is_partial || (status == VFS_ERROR_NOT_FOUND && spelling->assumed_names > 0);
    /* It has gone since its own folder was listed, or is a root that nothing was written to yet. */
    return status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_FOLDER ? VFS_OK : status;
}

static VfsStatus search_folder(Step *step, size_t index)
{
    Spelling folder = step->resolution->spellings[index];
    enter(step, index);
    if (step->folder_count > 1 || folder.kind != VFS_KIND_FOLDER || is_dots(step))
        step->allows_shortcut = false;
    if (is_dots(step))
        return add_typed(step, folder);
    VfsStatus status = folder.is_under_cover ? VFS_OK : add_listed_in(step, index);
    bool is_cover = folder.kind == VFS_KIND_FILE || folder.kind == VFS_KIND_DELETED;
    if (status != VFS_OK || step->purpose != TO_SHOW_ALL || !(is_cover || folder.cut_rank))
        return status;
    return add_typed(
        step, (Spelling){.kind = VFS_KIND_DELETED, .rank = NO_RANK_LIMIT, .is_under_cover = true});
}

/* The spelling of this step that has `step->path`, or NULL. */
static Spelling *find_added(const Step *step)
{
    const Resolution *resolution = step->resolution;
    for (size_t i = step->folder_count; i < resolution->count; i++)
        if (!resolution->spellings[i].is_under_cover &&
            strcmp(path_of(resolution, i), step->path) == 0)
            return &resolution->spellings[i];
    return NULL;
}

/* Asks every layer for one spelling, since a layer without names may have it above the rest. */
static VfsStatus probe(Step *step, const char *name, size_t name_bytes)
{
    Resolution *resolution = step->resolution;
    const Nocase *nocase = resolution->nocase;
    VfsEntry entry;
    VfsStatus status = extend(step, name, name_bytes);
    if (status == VFS_OK)
        status = nocase->host->survey->find(nocase->below, step->path, 0, true, &entry);
    if (status != VFS_OK || entry.rank > resolution->rank_limit)
        return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
    step->ranks_seen += vfs_hash_bytes(VFS_HASH_START + entry.rank, step->path, step->folder_bytes);
    Spelling found = {.kind = entry.kind, .rank = entry.rank, .cut_rank = entry.cut_rank};
    Spelling *known = find_added(step);
    if (!known) {
        found.is_unlisted = true;
        return add(resolution, step->path, found);
    }
    found.path_offset = known->path_offset;
    *known = found;
    return VFS_OK;
}

/* The spellings worth asking for are the typed one, and those that other layers list. */
static VfsStatus probe_folder(Step *step, size_t folder, size_t listed_end)
{
    enter(step, folder);
    VfsStatus status = probe(step, step->name, step->name_bytes);
    for (size_t i = step->folder_count; i < listed_end && status == VFS_OK; i++) {
        const char *name = vfs_path_last_name(path_of(step->resolution, i));
        size_t name_bytes = strlen(name);
        if (name_bytes != step->name_bytes || memcmp(name, step->name, name_bytes) != 0)
            status = probe(step, name, name_bytes);
    }
    return status;
}

/* A layer that cannot be listed may have files in a folder that it does not know of. That folder
 * gets the winner's rank, so that a file or a marker in a lower layer does not end the lookup. */
static VfsStatus assume_folder(Step *step, size_t folder)
{
    const Resolution *resolution = step->resolution;
    const Spelling *winner = NULL;
    for (size_t i = step->folder_count; i < resolution->count; i++) {
        const Spelling *each = &resolution->spellings[i];
        if (each->assumed_names > 0)
            continue;
        if (!winner || compare_precedence(each->rank, each->kind, winner->rank, winner->kind) < 0)
            winner = each;
    }
    if (winner && winner->kind != VFS_KIND_FOLDER && step->purpose == TO_CHANGE)
        return VFS_OK;
    enter(step, folder);
    VfsStatus status = extend(step, step->name, step->name_bytes);
    if (status != VFS_OK)
        return status;
    const Spelling *known = find_added(step);
    if (known && known->kind == VFS_KIND_FOLDER)
        return VFS_OK;
    const Spelling *parent = &resolution->spellings[folder];
    Spelling assumed = {.kind = VFS_KIND_FOLDER,
                        .rank = winner ? winner->rank : parent->rank,
                        .is_unlisted = true,
                        .assumed_names = parent->assumed_names + 1};
    return add(step->resolution, step->path, assumed);
}

/* A link's target can come, go or turn into a folder with no change to the folder that the link is
 * in. That matters where a file would end the lookup, and where it decides among spellings. */
static bool may_be_stale_link(const Step *step, VfsKind kind)
{
    bool has_rivals = step->resolution->count - step->folder_count > 1;
    if (kind == VFS_KIND_DELETED)
        return false;
    if (has_rivals && (kind == VFS_KIND_UNUSABLE || step->lookup->distrusts_watches))
        return true;
    return kind == VFS_KIND_FILE && !step->is_last;
}

static VfsStatus confirm_kind(const Step *step, size_t index)
{
    const Nocase *nocase = step->resolution->nocase;
    Spelling *spelling = &step->resolution->spellings[index];
    if (!may_be_stale_link(step, spelling->kind))
        return VFS_OK;
    const char *path = path_of(step->resolution, index);
    VfsEntry entry;
    VfsStatus status = nocase->host->survey->find(nocase->below, path, 0, true, &entry);
    bool is_usable = entry.kind == VFS_KIND_FILE || entry.kind == VFS_KIND_FOLDER;
    if (status == VFS_OK && is_usable && entry.rank == spelling->rank)
        spelling->kind = entry.kind;
    if (status == VFS_ERROR_NOT_FOUND && step->lookup->distrusts_watches)
        spelling->kind = VFS_KIND_UNUSABLE;
    bool is_as_listed = spelling->kind == VFS_KIND_UNUSABLE && !vfs_is_trouble(status);
    return status == VFS_ERROR_NOT_FOUND || is_as_listed ? VFS_OK : status;
}

static VfsStatus search(Step *step)
{
    const Resolution *resolution = step->resolution;
    /* Every spelling's ".." may be one folder. */
    size_t count = is_dots(step) && step->name_bytes == 2 ? 1 : step->folder_count;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = search_folder(step, i);
    size_t listed_end = resolution->count;
    for (size_t i = step->folder_count; i < listed_end && status == VFS_OK; i++)
        status = confirm_kind(step, i);
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        if (resolution->spellings[i].is_partial)
            status = probe_folder(step, i, listed_end);
    for (size_t i = 0; i < count && status == VFS_OK && !step->is_last; i++)
        if (resolution->spellings[i].is_partial)
            status = assume_folder(step, i);
    return status;
}

static void lower_limit(Resolution *resolution, uint32_t rank, const Spelling *limiter)
{
    if (rank < resolution->rank_limit) {
        resolution->rank_limit = rank;
        resolution->limiter = *limiter;
    }
}

/* A folder merges with those after it, down to the first thing that is no folder. */
static void cut_at_first_file(Resolution *resolution)
{
    if (resolution->count == 0 || resolution->spellings[0].kind != VFS_KIND_FOLDER)
        return;
    for (size_t i = 0; i < resolution->count; i++) {
        const Spelling *spelling = &resolution->spellings[i];
        if (spelling->kind != VFS_KIND_FOLDER)
            lower_limit(resolution, spelling->rank, spelling);
        if (spelling->kind != VFS_KIND_FOLDER || spelling->rank > resolution->rank_limit)
            resolution->count = i;
        else if (spelling->cut_rank)
            lower_limit(resolution, spelling->cut_rank == VFS_CUT_AT_TOP ? 0 : spelling->cut_rank,
                        spelling);
    }
}

/* Puts the last `count` spellings in the place of those before, the winner first. */
static void choose(Resolution *resolution, size_t count, Purpose purpose)
{
    Spelling *spellings = resolution->spellings;
    memmove(spellings, spellings + resolution->count - count, count * sizeof *spellings);
    resolution->count = count;
    for (size_t i = 0; i < count; i++)
        spellings[i].path = resolution->paths.bytes + spellings[i].path_offset;
    if (count > 1)
        qsort(spellings, count, sizeof *spellings, compare_spellings);
    if (purpose != TO_SHOW_ALL)
        cut_at_first_file(resolution);
    resolution->kind = count > 0 ? spellings[0].kind : 0;
    if (count > 0)
        memcpy(resolution->path, spellings[0].path, strlen(spellings[0].path) + 1);
}

/* Nothing has the name that starts `rest`, in the folder that `path` holds. */
static VfsStatus stop_short(Resolution *resolution, const char *rest, bool is_hidden)
{
    resolution->count = 0;
    resolution->kind = 0;
    resolution->is_hidden = is_hidden;
    return path_extend(resolution->nocase->host, resolution->path, strlen(resolution->path), rest,
                       strlen(rest));
}

static VfsStatus take_step(Step *step)
{
    Resolution *resolution = step->resolution;
    if (step->purpose != TO_SHOW_ALL) {
        if (resolution->kind == VFS_KIND_FILE || resolution->kind == VFS_KIND_DELETED)
            return stop_short(resolution, step->name, true);
        /* A link that listings leave out may still lead somewhere. */
        if (resolution->kind == VFS_KIND_UNUSABLE)
            resolution->count = 1;
    }
    bool has_limit = resolution->rank_limit != NO_RANK_LIMIT;
    step->folder_count = resolution->count;
    resolution->key.size = 0;
    VfsStatus status =
        text_add_key(resolution->nocase->host, &resolution->key, step->name, step->name_bytes);
    if (status == VFS_OK)
        status = search(step);
    if (status != VFS_OK)
        return status;

    step->compared_ranks |= has_limit || resolution->count - step->folder_count > 1;
    resolution->folder_bytes = strlen(resolution->path);
    if (step->is_last && step->allows_shortcut && !has_limit)
        shortcut_add(resolution->nocase, step->lookup, step->typed,
                     (size_t)(step->name - step->typed), resolution->path,
                     resolution->folder_bytes);
    if (resolution->count == step->folder_count)
        return stop_short(resolution, step->name, has_limit);
    choose(resolution, resolution->count - step->folder_count, step->purpose);
    const char *slash = strrchr(resolution->path, '/');
    resolution->folder_bytes =
        slash ? (size_t)(slash - resolution->path) + (slash == resolution->path) : 0;
    return VFS_OK;
}

static VfsStatus take_steps(Step *step, const char *path)
{
    Resolution *out = step->resolution;
    out->count = out->folder_bytes = out->paths.size = 0;
    out->is_hidden = false;
    out->rank_limit = NO_RANK_LIMIT;
    step->root_version = step->ranks_seen = 0;
    step->compared_ranks = false;
    step->allows_shortcut = step->purpose != TO_SHOW_ALL;
    step->typed = path;
    char root[VFS_MAX_PATH_BYTES];
    size_t root_bytes = out->nocase->below->takes_host_paths ? vfs_host_root_bytes(path) : 0;
    memcpy(root, path, root_bytes);
    root[root_bytes] = '\0';
    path += root_bytes;
    VfsStatus status = add(out, root, (Spelling){.kind = VFS_KIND_FOLDER});
    if (status != VFS_OK)
        return status;
    choose(out, 1, step->purpose);

    for (path += strspn(path, "/"); status == VFS_OK && *path != '\0' && out->count > 0;) {
        step->name = path;
        step->name_bytes = strcspn(path, "/");
        path += step->name_bytes + strspn(path + step->name_bytes, "/");
        step->is_last = *path == '\0';
        status = take_step(step);
    }
    /* A host path that ends in a separator must not come to name a file. */
    if (status == VFS_OK && out->kind == VFS_KIND_FILE && path[-1] == '/')
        return stop_short(out, "", true);
    return status;
}

/* Under a filter that hides the tree, a mount shows only in the root's version. So does a recent
 * write, at every call. */
static VfsStatus check_mounts(Step *step, bool *may_have_changed)
{
    Nocase *nocase = step->resolution->nocase;
    const VfsSurvey *survey = nocase->host->survey;
    VfsLayerCounts counts;
    survey->count(nocase->below, &counts);
    *may_have_changed = memcmp(&counts, &step->lookup->counts, sizeof counts) != 0;
    if (*may_have_changed)
        lookup_begin(nocase, step->lookup);
    if (counts.joined > 0 || step->root_version == 0)
        return VFS_OK;
    uint64_t version = 0;
    VfsStatus status = survey->version(nocase->below, step->resolution->paths.bytes, 0, &version);
    *may_have_changed = version != step->root_version;
    return status;
}

/* A mount that comes or goes shifts all ranks, so two compare only if none did between them. */
static VfsStatus settle(Step *step, const char *path)
{
    VfsStatus status = take_steps(step, path);
    for (int attempt = 1; status == VFS_OK && step->compared_ranks && attempt < MAX_ATTEMPTS;
         attempt++) {
        bool may_have_changed = false;
        uint64_t ranks_seen = step->ranks_seen;
        status = check_mounts(step, &may_have_changed);
        if (status != VFS_OK || !may_have_changed)
            break;
        status = take_steps(step, path);
        if (step->ranks_seen == ranks_seen)
            break;
    }
    return status;
}

/* Field by field, as with a Step, to spare each lookup clearing a path. */
static void start_empty(Nocase *nocase, Resolution *out)
{
    out->nocase = nocase;
    out->spellings = NULL;
    out->count = out->capacity = 0;
    out->kind = 0;
    out->is_hidden = false;
    out->rank_limit = NO_RANK_LIMIT;
    out->paths = out->key = (Text){0};
}

VfsStatus resolve(Nocase *nocase, const char *path, Purpose purpose, Resolution *out)
{
    Lookup lookup;
    Shortcut shortcut;
    bool has_shortcut = lookup_begin_with_shortcut(nocase, path, &lookup, &shortcut);
    if (!has_shortcut || shortcut.is_listed || purpose == TO_SHOW_ALL)
        return resolve_in(nocase, &lookup, path, purpose, out);
    /* A new name in a folder that is followed. */
    start_empty(nocase, out);
    out->folder_bytes = shortcut.folder_bytes;
    memcpy(out->path, shortcut.path, strlen(shortcut.path) + 1);
    return VFS_OK;
}

VfsStatus resolve_in(Nocase *nocase, Lookup *lookup, const char *path, Purpose purpose,
                     Resolution *out)
{
    Step step;
    step.resolution = out;
    step.lookup = lookup;
    step.purpose = purpose;
    start_empty(nocase, out);
    return settle(&step, path);
}

void resolution_free(Resolution *resolution)
{
    const VfsHost *host = resolution->nocase->host;
    host->release(host, resolution->spellings);
    host->release(host, resolution->paths.bytes);
    host->release(host, resolution->key.bytes);
}
