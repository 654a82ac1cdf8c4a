/* Answers a query from a folder's index, after bringing as much of that up to date as it needs.
 * These functions are called with the lock, and let go of it around each call below. */
#include "cache.h"

static bool is_vouched_for(const Folder *folder, const Query *query)
{
    const Following *following = &folder->following;
    if (!following->number || query->distrusts_watches)
        return false;
    if (following->may_lag && !query->is_for_change)
        return false;
    return following->covers_index || !folder->index;
}

/* The version is taken before the names. If a change falls between, they are kept under a version
 * that is already past. */
static VfsStatus check_version(Nocase *nocase, Folder *folder, Query *query)
{
    const VfsHost *host = nocase->host;
    uint64_t following = folder->following.number;
    uint64_t since = folder->since;
    nocase->version_count++;
    folder->version_count++;
    host->unlock(nocase->lock);
    VfsStatus status = host->survey->version(nocase->below, folder->path, since, &query->version);
    host->lock(nocase->lock);
    if (status != VFS_OK || !folder->index)
        return status;
    if (folder->version != query->version)
        folder_forget_index(nocase, folder);
    else if (following && following == folder->following.number)
        folder->following.covers_index = true;
    return VFS_OK;
}

static Doubt doubt_after(const VfsEntry *added)
{
    if (added->kind == VFS_KIND_UNUSABLE)
        return DOUBT_LISTING;
    return added->kind == VFS_KIND_FOLDER && !added->cut_rank ? DOUBT_RANK : DOUBT_ALL;
}

static bool add_names(const VfsHost *host, Index *index, const VfsListing *listing, uint64_t since)
{
    for (size_t i = 0; i < listing->count; i++) {
        const VfsEntry *entry = &listing->entries[i];
        Change change = {entry->name, strlen(entry->name), doubt_after(entry), .since = since};
        if (!index_doubt(host, index, &change))
            return false;
    }
    return true;
}

/* Lists only the layers that are new. After a failure, listing them all will report it. */
static void add_new_layers(Nocase *nocase, Folder *folder, const VfsLayerCounts *counts)
{
    const VfsHost *host = nocase->host;
    uint64_t edition = folder->edition;
    uint64_t since = folder->counts.joined;
    VfsListing listing;
    bool is_partial = false;
    host->unlock(nocase->lock);
    VfsStatus status =
        host->survey->list(nocase->below, folder->path, since, &listing, &is_partial);
    host->lock(nocase->lock);
    bool is_same_index = folder->edition == edition;
    if (status != VFS_OK || is_partial || !is_same_index ||
        !add_names(host, folder->index, &listing, since))
        folder_forget_index(nocase, folder);
    else if (folder->counts.joined < counts->joined)
        folder->counts.joined = counts->joined;
    host->free_listing(&listing);
}

/* The names of a layer that has left can stay: they are asked for again before they are used. */
static void keep_up_with_mounts(Nocase *nocase, Folder *folder, const VfsLayerCounts *counts)
{
    if (folder->index && folder->counts.left < counts->left && index_is_partial(folder->index))
        folder_forget_index(nocase, folder);
    if (folder->index && folder->counts.joined < counts->joined)
        add_new_layers(nocase, folder, counts);
}

/* False if only a listing can settle it. */
static bool ask_for(Nocase *nocase, Folder *folder, const Question *question, uint64_t moment)
{
    const VfsHost *host = nocase->host;
    if (question->was_reported && follow_is_odd(folder, question->name))
        return false;
    char path[VFS_MAX_PATH_BYTES];
    memcpy(path, folder->path, folder->path_bytes);
    if (question->doubt == DOUBT_LISTING ||
        path_extend(host, path, folder->path_bytes, question->name, strlen(question->name)) !=
            VFS_OK)
        return false;
    uint64_t edition = folder->edition;
    VfsEntry entry;
    host->unlock(nocase->lock);
    VfsStatus status = host->survey->find(nocase->below, path, question->since,
                                          question->doubt == DOUBT_ALL, &entry);
    host->lock(nocase->lock);
    if (folder->edition != edition || (status != VFS_OK && status != VFS_ERROR_NOT_FOUND))
        return false;
    index_answer(folder->index, question, &entry, moment);
    return true;
}

/* Asks below for each spelling of the key that may have changed. */
static void settle_doubts(Nocase *nocase, Folder *folder, const Query *query)
{
    uint64_t moment = moment_of(query->counts);
    Question question;
    for (int asked = 0;
         folder->index && index_next_question(folder->index, query->key, moment, &question);
         asked++)
        if (asked == MAX_SPELLINGS || !ask_for(nocase, folder, &question, moment))
            folder_forget_index(nocase, folder);
}

static bool is_followed_promptly(const Folder *folder)
{
    return folder->index && folder->following.covers_index && !folder->following.may_lag;
}

/* Owns `index`. */
static void install(Nocase *nocase, Folder *folder, Index *index, const Query *query)
{
    folder->index = index;
    folder->version = query->version;
    folder->counts = *query->counts;
    folder->is_being_listed = false;
    for (size_t at = 0; at < folder->missed.size;) {
        const char *name = folder->missed.bytes + at;
        size_t name_bytes = strlen(name);
        at += name_bytes + 1;
        folder_note_name(nocase, folder, name, name_bytes);
    }
    folder->missed.size = 0;
}

/* If several threads list a folder at once, the first one's index is kept. */
static VfsStatus list_and_answer(Nocase *nocase, Folder *folder, Query *query)
{
    const VfsHost *host = nocase->host;
    bool is_first = !folder->is_being_listed;
    uint64_t edition = folder->edition;
    uint64_t following = folder->following.number;
    uint64_t since = folder->since;
    folder->is_being_listed = true;
    host->unlock(nocase->lock);
    Index *index = NULL;
    VfsStatus listed = index_new(nocase, folder->path, since, moment_of(query->counts), &index);
    VfsStatus status = listed == VFS_OK ? index_find(index, query) : listed;
    host->lock(nocase->lock);

    bool is_wanted = is_first && folder->edition == edition;
    if (listed == VFS_OK)
        follow_count_listing(nocase, folder, index_count(index));
    if (is_wanted && listed == VFS_OK) {
        folder->following.covers_index = following && following == folder->following.number;
        install(nocase, folder, index, query);
        query->is_followed = is_followed_promptly(folder);
        return status;
    }
    if (is_wanted)
        folder_forget_index(nocase, folder);
    index_free(host, index);
    return status;
}

static VfsStatus answer(Nocase *nocase, Folder *folder, Query *query)
{
    /* An older layer may have come to have the folder, or to have other names in it. */
    if (query->since < folder->since || query->counts->upsets > folder->upsets) {
        folder_forget_index(nocase, folder);
        follow_end(nocase, folder);
        folder->since = query->since;
        folder->upsets = query->counts->upsets;
    }
    follow_consider(nocase, folder, query);
    bool needs_version = !is_vouched_for(folder, query);
    VfsStatus status = needs_version ? check_version(nocase, folder, query) : VFS_OK;
    if (status != VFS_OK)
        return status;
    keep_up_with_mounts(nocase, folder, query->counts);
    settle_doubts(nocase, folder, query);
    if (!folder->index)
        return list_and_answer(nocase, folder, query);
    query->is_followed = is_followed_promptly(folder);
    return index_find(folder->index, query);
}

VfsStatus cache_find(Nocase *nocase, const char *path, size_t path_bytes, Query *query)
{
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    nocase->host->lock(nocase->lock);
    Folder *folder = folder_enter(nocase, path, path_bytes);
    if (folder) {
        status = answer(nocase, folder, query);
        folder_leave(nocase, folder);
    }
    nocase->host->unlock(nocase->lock);
    return status;
}
