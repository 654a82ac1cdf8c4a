/* Follows folders with watches on their sources.
 *
 * That spares a lookup asking for each folder's version. It also spares listing a folder after each
 * change, since a watch names what has changed and a version does not. Where a source has watches
 * that are cheap to keep, all folders get them once the layer is busy. Other watches last only
 * through a run of changes. If anything fails, the folder goes back to being checked by version. */
#include "cache.h"
#include "vfs_linked_list.h"
#include "vfs_path.h"
#include "vfs_watch.h"

/* Once a run has listed this many names of one folder, even a costly watch pays. */
#define NAMES_WORTH_FOLLOWING 4096
#define LISTINGS_WORTH_FOLLOWING 8
/* Ending a watcher can take the system milliseconds, so each new one waits for more lookups. */
#define FIRST_VERSIONS_WORTH_A_WATCHER 128
#define MOST_DOUBLINGS 6
/* A watch costs a few times what a version does, which tells where a folder has many sources. */
#define FEW_SOURCES 8
#define VERSIONS_WORTH_MANY_WATCHES 4

#define HAS_SLOT(table, slot)                                                                      \
    ((table)->struct_size > offsetof(VfsWatchTable, slot) && (table)->slot)

/* One table's watcher, which all the followed folders share. */
struct Watcher {
    Watcher *next;
    const VfsWatchTable *table;
    void *state;
    size_t source_count;
};

/* The folder in one source. It is also the tag of its watch. */
typedef struct Source {
    struct Source *next;
    Folder *folder;
    VfsLayer *layer;
    Watcher *watcher; /* NULL if it could not be watched */
} Source;

/* ---- Watchers ---- */

static VfsStatus watcher_join(Nocase *nocase, const VfsWatchTable *table, Watcher **out)
{
    const VfsHost *host = nocase->host;
    Watcher *watcher = nocase->watchers;
    while (watcher && watcher->table != table)
        watcher = watcher->next;
    if (!watcher) {
        watcher = vfs_allocate(host, sizeof *watcher);
        if (!watcher)
            return VFS_ERROR_NO_MEMORY;
        *watcher = (Watcher){.next = nocase->watchers, .table = table};
        VfsStatus status = table->create(host, &watcher->state);
        if (status != VFS_OK) {
            host->release(host, watcher);
            return status;
        }
        nocase->watchers = watcher;
        if (HAS_SLOT(table, report_at_once))
            table->report_at_once(watcher->state);
    }
    watcher->source_count++;
    *out = watcher;
    return VFS_OK;
}

static void watcher_leave(Nocase *nocase, Watcher *watcher)
{
    if (--watcher->source_count > 0)
        return;
    VFS_UNLINK_SINGLE(Watcher, nocase->watchers, watcher, next);
    watcher->table->destroy(watcher->state);
    nocase->host->release(nocase->host, watcher);
    nocase->version_count = 0;
    if (nocase->ended_watchers < MOST_DOUBLINGS)
        nocase->ended_watchers++;
}

static bool is_busy(const Nocase *nocase)
{
    return nocase->version_count >= (uint64_t)FIRST_VERSIONS_WORTH_A_WATCHER
                                        << nocase->ended_watchers;
}

/* ---- Starting ---- */

typedef struct Start {
    Nocase *nocase;
    Folder *folder;
    const VfsLayerCounts *counts;
    bool takes_brief_watches;
    bool takes_lagging_watches;
    size_t source_count;
} Start;

static VfsStatus watch_source(Nocase *nocase, Source *source, const char *path,
                              const VfsWatchTable *table)
{
    Watcher *watcher = NULL;
    VfsStatus status = watcher_join(nocase, table, &watcher);
    if (status != VFS_OK)
        return status;
    status = table->add(watcher->state, source->layer, path, false, source);
    if (status != VFS_OK) {
        table->remove(watcher->state, source);
        watcher_leave(nocase, watcher);
        return status;
    }
    source->watcher = watcher;
    return VFS_OK;
}

static VfsStatus watch_briefly(Nocase *nocase, Source *source, const char *path,
                               const VfsWatchTable *table)
{
    Following *following = &source->folder->following;
    if (!following->is_brief) {
        following->is_brief = true;
        following->used_ns = nocase->host->now_ns();
        following->next_brief = nocase->briefly_followed;
        nocase->briefly_followed = source->folder;
    }
    if (!HAS_SLOT(table, is_prompt))
        following->may_lag = true;
    return watch_source(nocase, source, path, table);
}

static VfsStatus add_source(void *context, VfsLayer *layer, const char *path,
                            const VfsWatchTable *table)
{
    const Start *start = context;
    Nocase *nocase = start->nocase;
    Following *following = &start->folder->following;
    Source *source = vfs_allocate(nocase->host, sizeof *source);
    if (!source) {
        nocase->host->release_layer(layer);
        return VFS_ERROR_NO_MEMORY;
    }
    *source = (Source){.next = following->sources, .folder = start->folder, .layer = layer};
    following->sources = source;
    following->source_count++;

    const VfsWatchTable *lasting = HAS_SLOT(table, names_only) ? table->names_only() : NULL;
    VfsStatus status =
        lasting ? watch_source(nocase, source, path, lasting) : VFS_ERROR_UNSUPPORTED;
    if (status == VFS_OK || !start->takes_brief_watches)
        return status;
    if (!HAS_SLOT(table, is_prompt) && !start->takes_lagging_watches)
        return VFS_ERROR_UNSUPPORTED;
    return watch_briefly(nocase, source, path, table);
}

static VfsStatus each_unwatched_source(Start *start, VfsSourceFunction *found)
{
    const Nocase *nocase = start->nocase;
    const Folder *folder = start->folder;
    uint64_t since = folder->following.number ? folder->following.joined : folder->since;
    return nocase->host->survey->sources(nocase->below, folder->path, since, found, start);
}

/* After a failure the folder is not followed. */
static VfsStatus watch_new_sources(Start *start)
{
    Following *following = &start->folder->following;
    VfsStatus status = each_unwatched_source(start, add_source);
    if (status != VFS_OK) {
        follow_end(start->nocase, start->folder);
        return status;
    }
    following->joined = start->counts->joined;
    if (!following->number)
        following->number = ++start->nocase->last_following;
    return VFS_OK;
}

static VfsStatus count_source(void *context, VfsLayer *layer, const char *path,
                              const VfsWatchTable *table)
{
    (void)path, (void)table;
    Start *start = context;
    start->nocase->host->release_layer(layer);
    start->source_count++;
    return start->source_count > FEW_SOURCES ? VFS_ERROR_LIMIT : VFS_OK;
}

/* A folder that only archives have needs no watch, and so is always worth following. */
static bool are_watches_worth_it(Start *start)
{
    VfsStatus status = each_unwatched_source(start, count_source);
    if (status == VFS_OK && start->source_count == 0)
        return true;
    if (!start->nocase->watchers && !is_busy(start->nocase))
        return false;
    return start->source_count <= FEW_SOURCES ||
           start->folder->version_count >= VERSIONS_WORTH_MANY_WATCHES;
}

static void end_all(Nocase *nocase)
{
    for (Folder *folder = nocase->by_use.last; folder; folder = folder->previous) {
        if (folder->following.sources)
            follow_end(nocase, folder);
        folder->was_refused = false;
    }
}

/* A folder that keeps being listed gains more from a watch than all the others do. */
static void start_for_run(Start *start, bool is_for_change)
{
    start->folder->run = (Run){0};
    VfsStatus status = watch_new_sources(start);
    if (status == VFS_OK)
        return;
    if (status == VFS_ERROR_LIMIT)
        end_all(start->nocase);
    start->takes_brief_watches = true;
    start->takes_lagging_watches = is_for_change;
    (void)watch_new_sources(start);
}

static void go_on(Start *start, bool is_for_change)
{
    Following *following = &start->folder->following;
    if (following->is_brief && (is_for_change || !following->may_lag))
        following->used_ns = start->nocase->host->now_ns();
    if (following->joined >= start->counts->joined)
        return;
    start->takes_brief_watches = following->is_brief;
    start->takes_lagging_watches = following->may_lag;
    if (are_watches_worth_it(start))
        (void)watch_new_sources(start);
    else
        follow_end(start->nocase, start->folder);
}

void follow_consider(Nocase *nocase, Folder *folder, const Query *query)
{
    Start start = {nocase, folder, .counts = query->counts};
    if (folder->following.number) {
        go_on(&start, query->is_for_change);
        return;
    }
    if (folder->run.listings >= LISTINGS_WORTH_FOLLOWING &&
        folder->run.names >= NAMES_WORTH_FOLLOWING) {
        start_for_run(&start, query->is_for_change);
        return;
    }
    if (!folder->was_refused && are_watches_worth_it(&start))
        folder->was_refused = watch_new_sources(&start) != VFS_OK;
}

void follow_count_listing(Nocase *nocase, Folder *folder, size_t name_count)
{
    uint64_t now_ns = nocase->host->now_ns();
    Run *run = &folder->run;
    if (now_ns - run->last_ns >= PAUSE_NS)
        *run = (Run){0};
    *run = (Run){run->listings + 1, run->names + name_count, now_ns};
}

/* ---- Ending ---- */

static void leave_brief_list(Nocase *nocase, const Folder *folder)
{
    Folder *before = nocase->briefly_followed;
    if (before == folder) {
        nocase->briefly_followed = folder->following.next_brief;
        return;
    }
    while (before->following.next_brief != folder)
        before = before->following.next_brief;
    before->following.next_brief = folder->following.next_brief;
}

void follow_end(Nocase *nocase, Folder *folder)
{
    const VfsHost *host = nocase->host;
    if (folder->following.number)
        nocase->epoch++;
    if (folder->following.is_brief)
        leave_brief_list(nocase, folder);
    for (Source *source = folder->following.sources, *next; source; source = next) {
        next = source->next;
        if (source->watcher) {
            source->watcher->table->remove(source->watcher->state, source);
            watcher_leave(nocase, source->watcher);
        }
        host->release_layer(source->layer);
        host->release(host, source);
    }
    folder->following = (Following){0};
    folder->version_count = 0;
}

static void end_idle(Nocase *nocase)
{
    uint64_t now_ns = nocase->host->now_ns();
    for (Folder *folder = nocase->briefly_followed, *next; folder; folder = next) {
        next = folder->following.next_brief;
        if (now_ns - folder->following.used_ns >= PAUSE_NS)
            follow_end(nocase, folder);
    }
}

void follow_stop(Nocase *nocase, const char *path)
{
    if (!nocase->briefly_followed)
        return;
    nocase->host->lock(nocase->lock);
    for (Folder *folder = nocase->briefly_followed, *next; folder; folder = next) {
        next = folder->following.next_brief;
        if (vfs_path_inside(folder->path, path))
            follow_end(nocase, folder);
    }
    nocase->host->unlock(nocase->lock);
}

/* ---- Changes ---- */

typedef struct Poll {
    Nocase *nocase;
    Folder *lost; /* a watcher cannot be told to end their watches while it is being polled */
} Poll;

static VfsStatus note_change(void *context, void *tag, const char *path, VfsKind was)
{
    (void)was;
    Poll *poll = context;
    Folder *folder = ((const Source *)tag)->folder;
    if (path[0] != '\0') {
        folder_note_name(poll->nocase, folder, path, strcspn(path, "/"));
    } else if (!folder->following.is_lost) {
        folder->following.is_lost = true;
        folder->following.next_lost = poll->lost;
        poll->lost = folder;
    }
    return VFS_OK;
}

static void poll_watchers(Nocase *nocase)
{
    Poll poll = {nocase, NULL};
    bool has_failed = false;
    for (const Watcher *watcher = nocase->watchers; watcher; watcher = watcher->next)
        if (watcher->table->poll(watcher->state, note_change, &poll) != VFS_OK)
            has_failed = true;
    for (Folder *folder = poll.lost, *next; folder; folder = next) {
        next = folder->following.next_lost;
        folder_forget_index(nocase, folder);
        follow_end(nocase, folder);
    }
    if (has_failed)
        end_all(nocase);
}

void follow_catch_up(Nocase *nocase, const VfsLayerCounts *counts)
{
    if (moment_of(counts) > moment_of(&nocase->counts)) {
        /* A watch holds its source, which has to be let go once it is unmounted. */
        if (counts->sources_left > nocase->counts.sources_left)
            end_all(nocase);
        nocase->counts = *counts;
        nocase->epoch++;
    }
    if (nocase->briefly_followed)
        end_idle(nocase);
    if (nocase->watchers)
        poll_watchers(nocase);
}

bool follow_is_odd(const Folder *folder, const char *name)
{
    for (Source *source = folder->following.sources; source; source = source->next) {
        const Watcher *watcher = source->watcher;
        if (HAS_SLOT(watcher->table, is_odd) &&
            watcher->table->is_odd(watcher->state, source, name))
            return true;
    }
    return false;
}

/* A watch may take a moment to report what this layer has just done. */
void follow_note(Nocase *nocase, const char *path, size_t folder_bytes)
{
    if (!nocase->briefly_followed)
        return;
    const char *name = path + folder_bytes + strspn(path + folder_bytes, "/");
    nocase->host->lock(nocase->lock);
    Folder *folder = folder_find(nocase, path, folder_bytes);
    if (folder && folder->following.may_lag && name[0] != '\0')
        folder_note_name(nocase, folder, name, strcspn(name, "/"));
    nocase->host->unlock(nocase->lock);
}
