/* The table of the watch on names, and the reading of its events. */
#include "name_watch.h"
#include "watch.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>

/* For each Vfs. All of a user's programs share 128. */
#define MAX_NAME_WATCHERS 8
#define EVENT_BUFFER_BYTES 4096
#define MAX_EVENT_BYTES (sizeof(struct inotify_event) + NAME_MAX + 1)

/* ---- Subscribers ---- */

static void subscriber_free(NameWatcher *watcher, Subscriber *subscriber)
{
    vfs_map_remove(&watcher->by_tag, hash_of_number((uintptr_t)subscriber->tag), subscriber);
    *subscriber->link = subscriber->next;
    if (subscriber->next)
        subscriber->next->link = subscriber->link;
    watcher->host->release(watcher->host, subscriber);
}

static VfsStatus subscribe(NameWatcher *watcher, Waypoint *waypoint, void *tag)
{
    Subscriber *subscriber = NULL;
    if (vfs_map_reserve(&watcher->by_tag, watcher->host, 1))
        subscriber = vfs_allocate(watcher->host, sizeof *subscriber);
    if (!subscriber) {
        waypoint_prune(watcher, waypoint);
        return VFS_ERROR_NO_MEMORY;
    }
    *subscriber = (Subscriber){waypoint->subscribers, &waypoint->subscribers, waypoint, tag};
    if (subscriber->next)
        subscriber->next->link = &subscriber->next;
    waypoint->subscribers = subscriber;
    vfs_map_add(&watcher->by_tag, hash_of_number((uintptr_t)tag), subscriber);
    return VFS_OK;
}

static Subscriber *subscriber_find(const NameWatcher *watcher, const void *tag)
{
    VfsTableSearch search = vfs_table_search(hash_of_number((uintptr_t)tag));
    for (;;) {
        Subscriber *subscriber = vfs_map_next(&watcher->by_tag, &search);
        if (!subscriber || subscriber->tag == tag)
            return subscriber;
    }
}

/* ---- Events ---- */

typedef struct Poll {
    NameWatcher *watcher;
    VfsChangeFunction *changed; /* NULL to tell nobody */
    void *context;
    VfsStatus status;
} Poll;

static void tell(Poll *poll, const Waypoint *folder, const char *name)
{
    for (const Subscriber *each = folder->subscribers; each; each = each->next)
        if (poll->changed && poll->status == VFS_OK)
            poll->status = poll->changed(poll->context, each->tag, name, VFS_KIND_FILE);
}

/* Ends the watches at and under a waypoint, from the deepest up. */
static void give_up(Poll *poll, Waypoint *lost)
{
    Waypoint *waypoint = lost;
    for (bool is_done = false; !is_done;) {
        while (waypoint->first_child)
            waypoint = waypoint->first_child;
        tell(poll, waypoint, "");
        while (waypoint->subscribers)
            subscriber_free(poll->watcher, waypoint->subscribers);
        Waypoint *parent = waypoint->parent;
        is_done = waypoint == lost;
        waypoint_free(poll->watcher, waypoint);
        waypoint = parent;
    }
}

/* The next waypoint that stands for the folder of an event. */
static Waypoint *next_folder(const NameWatcher *watcher, VfsTableSearch *search, int number)
{
    for (;;) {
        Waypoint *folder = vfs_map_next(&watcher->by_number, search);
        if (!folder || folder->number == number)
            return folder;
    }
}

/* A waypoint that the event has made uncertain, or NULL. */
static Waypoint *find_lost(const NameWatcher *watcher, int number, const char *name)
{
    VfsTableSearch search = vfs_table_search(hash_of_number((uint64_t)number));
    for (;;) {
        Waypoint *folder = next_folder(watcher, &search, number);
        if (!folder)
            return NULL;
        Waypoint *lost = name[0] ? waypoint_find(watcher, folder, name) : folder;
        if (lost)
            return lost->is_detour ? watcher->top : lost;
    }
}

/* An event with no name says that the folder itself has gone. */
static void take_event(Poll *poll, const struct inotify_event *event, const char *name)
{
    NameWatcher *watcher = poll->watcher;
    if (event->mask & IN_Q_OVERFLOW) {
        if (watcher->top)
            give_up(poll, watcher->top);
        return;
    }
    VfsTableSearch search = vfs_table_search(hash_of_number((uint64_t)event->wd));
    while (name[0] && name_is_watched(name)) {
        const Waypoint *folder = next_folder(watcher, &search, event->wd);
        if (!folder)
            break;
        tell(poll, folder, name);
    }
    for (;;) {
        Waypoint *lost = find_lost(watcher, event->wd, name);
        if (!lost)
            return;
        Waypoint *parent = lost->parent;
        give_up(poll, lost);
        waypoint_prune(watcher, parent);
    }
}

static VfsStatus take_events(Poll *poll)
{
    char buffer[EVENT_BUFFER_BYTES];
    ssize_t count;
    do {
        count = read(poll->watcher->events, buffer, sizeof buffer);
        if (count < 0 && errno != EINTR)
            return errno == EAGAIN ? poll->status : VFS_ERROR_IO;
        struct inotify_event event;
        for (ssize_t at = 0; at < count; at += (ssize_t)(sizeof event + event.len)) {
            memcpy(&event, buffer + at, sizeof event);
            take_event(poll, &event, event.len > 0 ? buffer + at + sizeof event : "");
        }
    } while (count < 0 || count > (ssize_t)(sizeof buffer - MAX_EVENT_BYTES));
    return poll->status;
}

static bool has_left_current_folder(const NameWatcher *watcher)
{
    char now[VFS_MAX_PATH_BYTES];
    return watcher->current_folder &&
           (!getcwd(now, sizeof now) || strcmp(now, watcher->current_folder) != 0);
}

/* A forked child must not take the events, which its parent would then miss. */
static VfsStatus names_poll(void *state, VfsChangeFunction *changed, void *context)
{
    NameWatcher *watcher = state;
    if (!watcher->top)
        return VFS_OK;
    if (watcher->process != getpid() || has_left_current_folder(watcher))
        return VFS_ERROR_IO;
    struct epoll_event ready[2];
    int count = epoll_wait(watcher->either, ready, 2, 0);
    if (count <= 0)
        return count == 0 ? VFS_OK : VFS_ERROR_IO;
    Poll poll = {watcher, changed, context, VFS_OK};
    /* A drive that is mounted over a folder has no event. */
    if (count == 2 || ready[0].data.fd == watcher->mounts)
        give_up(&poll, watcher->top);
    return take_events(&poll);
}

/* ---- The rest of the table ---- */

static bool listen_to(const NameWatcher *watcher, int descriptor, uint32_t events)
{
    struct epoll_event wanted = {.events = events, .data.fd = descriptor};
    return descriptor >= 0 && epoll_ctl(watcher->either, EPOLL_CTL_ADD, descriptor, &wanted) == 0;
}

static void stop_listening(NameWatcher *watcher)
{
    const int descriptors[] = {watcher->either, watcher->mounts, watcher->events};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    watcher->shared->name_watcher_count--;
    watcher->shared = NULL;
}

/* A small share of what all the user's programs may watch, or 0 if that cannot be read. */
static unsigned long share_of_watches(void)
{
    char text[32] = "";
    int limit = open_at(AT_FDCWD, "/proc/sys/fs/inotify/max_user_watches", O_RDONLY | O_CLOEXEC, 0);
    if (limit < 0)
        return 0;
    ssize_t count = read(limit, text, sizeof text - 1);
    close(limit);
    return count > 0 ? strtoul(text, NULL, 10) / 8 : 0;
}

static VfsStatus start_listening(NameWatcher *watcher, Shared *shared)
{
    if (shared->name_watcher_count >= MAX_NAME_WATCHERS)
        return VFS_ERROR_UNSUPPORTED;
    shared->name_watcher_count++;
    watcher->shared = shared;
    watcher->process = getpid();
    watcher->most_folders = share_of_watches();
    watcher->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    watcher->mounts = open_at(AT_FDCWD, "/proc/self/mountinfo", O_RDONLY | O_CLOEXEC, 0);
    watcher->either = epoll_create1(EPOLL_CLOEXEC);
    if (listen_to(watcher, watcher->events, EPOLLIN) &&
        listen_to(watcher, watcher->mounts, EPOLLPRI))
        return VFS_OK;
    stop_listening(watcher);
    return VFS_ERROR_UNSUPPORTED;
}

/* Its path is of no use if something has been mounted over it. */
static VfsStatus note_current_folder(NameWatcher *watcher, const Disk *disk)
{
    char path[VFS_MAX_PATH_BYTES];
    struct stat here;
    struct stat there;
    if (!getcwd(path, sizeof path) || stat(".", &here) != 0 || stat(path, &there) != 0 ||
        file_identity(&here) != file_identity(&there))
        return VFS_ERROR_UNSUPPORTED;
    watcher->current_folder = vfs_copy_text(disk->host, path);
    return watcher->current_folder ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus find_on_host(NameWatcher *watcher, const Disk *disk, const char *folder, char *out)
{
    if (disk->root)
        return path_join(disk, disk->root, folder, out);
    if (folder[0] == '/')
        return path_anchor(disk, folder, out);
    VfsStatus status = watcher->current_folder ? VFS_OK : note_current_folder(watcher, disk);
    return status == VFS_OK ? path_join(disk, watcher->current_folder, folder, out) : status;
}

static VfsStatus names_add(void *state, VfsLayer *layer, const char *folder, bool is_deep,
                           void *tag)
{
    NameWatcher *watcher = state;
    const Disk *disk = layer->state;
    if (is_deep)
        return VFS_ERROR_UNSUPPORTED;
    char path[VFS_MAX_PATH_BYTES];
    Waypoint *waypoint = NULL;
    VfsStatus status = watcher->shared ? VFS_OK : start_listening(watcher, disk->shared);
    if (status == VFS_OK)
        status = find_on_host(watcher, disk, folder, path);
    if (status == VFS_OK)
        status = waypoint_reach(watcher, path, &waypoint);
    if (status != VFS_OK)
        return status;
    /* If the root has just been replaced, the layer must not go on answering from the old one. */
    root_refresh(disk);
    return subscribe(watcher, waypoint, tag);
}

static void names_remove(void *state, void *tag)
{
    NameWatcher *watcher = state;
    for (;;) {
        Subscriber *subscriber = subscriber_find(watcher, tag);
        if (!subscriber)
            return;
        Waypoint *waypoint = subscriber->waypoint;
        subscriber_free(watcher, subscriber);
        waypoint_prune(watcher, waypoint);
    }
}

/* What a listing makes of a link, or of a pipe, cannot be told by asking for its name. */
static bool names_is_odd(void *state, void *tag, const char *name)
{
    const Subscriber *subscriber = subscriber_find(state, tag);
    char path[VFS_MAX_PATH_BYTES];
    struct stat attributes;
    if (!subscriber || !waypoint_path(subscriber->waypoint, name, path))
        return true;
    if (lstat(path, &attributes) != 0)
        return errno != ENOENT && errno != ENOTDIR;
    return !S_ISREG(attributes.st_mode) && !S_ISDIR(attributes.st_mode);
}

static VfsStatus names_create(const VfsHost *host, void **out)
{
    NameWatcher *watcher = vfs_allocate_zeroed(host, 1, sizeof *watcher);
    if (!watcher)
        return VFS_ERROR_NO_MEMORY;
    watcher->host = host;
    *out = watcher;
    return VFS_OK;
}

static void names_destroy(void *state)
{
    NameWatcher *watcher = state;
    const VfsHost *host = watcher->host;
    if (watcher->top)
        give_up(&(Poll){.watcher = watcher}, watcher->top);
    if (watcher->shared)
        stop_listening(watcher);
    vfs_map_free(&watcher->by_name, host);
    vfs_map_free(&watcher->by_number, host);
    vfs_map_free(&watcher->by_tag, host);
    host->release(host, watcher->current_folder);
    host->release(host, watcher);
}

static const VfsWatchTable table = {
    .struct_size = sizeof(VfsWatchTable),
    .create = names_create,
    .destroy = names_destroy,
    .add = names_add,
    .remove = names_remove,
    .poll = names_poll,
    .is_prompt = true,
    .is_odd = names_is_odd,
};

const VfsWatchTable *name_watch_table(void)
{
    return &table;
}
