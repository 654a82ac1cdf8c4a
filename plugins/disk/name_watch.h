/* A watch on names alone, for caches that must never lag. Only Linux has it.
 *
 * Hot reload has to tell what each file was and when it is finished, so it looks at every file.
 * This watch only passes on inotify's events, which are queued before the call that causes them
 * returns. A folder then costs a few system calls, however many files it has. */
#ifndef VFS_DISK_NAME_WATCH_H
#define VFS_DISK_NAME_WATCH_H

#include "posix.h"
#include "vfs_table.h"
#include "vfs_watch.h"

/* One name on the way from "/" to a watched folder. inotify follows a folder and not its path, so
 * only the folders above can tell that a path has come to mean something else. */
typedef struct Waypoint {
    struct Waypoint *parent; /* NULL for "/" */
    struct Waypoint *first_child;
    struct Waypoint *next_sibling;
    struct Waypoint **sibling_link;
    struct Subscriber *subscribers;
    int number; /* inotify's; 0 unless it is a folder */
    bool is_link;
    bool is_detour; /* a link or a ".." is at or under it, so paths elsewhere may depend on it */
    char name[];
} Waypoint;

/* One call of `add`. */
typedef struct Subscriber {
    struct Subscriber *next;
    struct Subscriber **link;
    Waypoint *waypoint;
    void *tag;
} Subscriber;

typedef struct NameWatcher {
    const VfsHost *host;
    Shared *shared; /* NULL until the first `add` */
    int events;     /* inotify */
    int mounts;     /* the system's list of mounts, which signals when it changes */
    int either;     /* an epoll of both */
    pid_t process;
    unsigned long most_folders; /* for all the watchers of one Vfs */
    char *current_folder;       /* set once a watched path is relative to it */
    Waypoint *top;
    VfsMap by_name; /* waypoints, by their parent and their name */
    VfsMap by_number;
    VfsMap by_tag; /* subscribers */
} NameWatcher;

/* name_waypoints.c */
/* The end of an absolute path, or its first name that is no folder. */
VfsStatus waypoint_reach(NameWatcher *watcher, const char *path, Waypoint **out);
Waypoint *waypoint_find(const NameWatcher *watcher, const Waypoint *parent, const char *name);
/* Writes the path that `name` has in `folder`. False if that is too long. */
bool waypoint_path(const Waypoint *folder, const char *name, char *out);
/* It must have no subscribers and no children. */
void waypoint_free(NameWatcher *watcher, Waypoint *waypoint);
/* Frees it, and then those above it, if nothing depends on them. Takes NULL. */
void waypoint_prune(NameWatcher *watcher, Waypoint *waypoint);

static inline uint64_t hash_of_number(uint64_t number)
{
    return vfs_hash_mix(VFS_HASH_START, number);
}

#endif
