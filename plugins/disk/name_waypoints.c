/* The tree of the names that lead to the folders of a name watch. */
#include "name_watch.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define MAX_LINKS 40 /* as many as the kernel follows */
/* Asking for IN_ATTRIB too would slow each open and close of a file in the folder. */
#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE)

static uint64_t hash_of_name(const Waypoint *parent, const char *name)
{
    return vfs_hash_bytes((uintptr_t)parent, name, strlen(name));
}

Waypoint *waypoint_find(const NameWatcher *watcher, const Waypoint *parent, const char *name)
{
    VfsTableSearch search = vfs_table_search(hash_of_name(parent, name));
    for (;;) {
        Waypoint *waypoint = vfs_map_next(&watcher->by_name, &search);
        if (!waypoint || (waypoint->parent == parent && strcmp(waypoint->name, name) == 0))
            return waypoint;
    }
}

bool waypoint_path(const Waypoint *folder, const char *name, char *out)
{
    size_t end = 1 + strlen(name);
    for (const Waypoint *above = folder; above && above->parent; above = above->parent)
        end += 1 + strlen(above->name);
    if (end >= VFS_MAX_PATH_BYTES)
        return false;
    out[end] = '\0';
    for (;;) {
        size_t name_bytes = strlen(name);
        end -= name_bytes;
        memcpy(out + end, name, name_bytes);
        out[--end] = '/';
        if (!folder || !folder->parent)
            return true;
        name = folder->name;
        folder = folder->parent;
    }
}

/* Whether all changes go through this kernel, and an event's name is the only spelling of it. */
static bool tells_every_change(int folder)
{
    struct statfs drive;
    if (fstatfs(folder, &drive) != 0)
        return false;
    switch ((uint32_t)drive.f_type) {
    case BTRFS_SUPER_MAGIC:
    case EROFS_SUPER_MAGIC_V1:
    case EXT4_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case SQUASHFS_MAGIC:
    case TMPFS_MAGIC:
    case XFS_SUPER_MAGIC: break;
    default: return false;
    }
    int flags[2] = {0}; /* the request's number claims a long, but the kernel writes an int */
    long result = syscall(SYS_ioctl, folder, FS_IOC_GETFLAGS, flags);
    return result != 0 || !(flags[0] & FS_CASEFOLD_FL);
}

static VfsStatus watch_folder(NameWatcher *watcher, Waypoint *waypoint, const char *path)
{
    if (watcher->shared->name_watch_count >= watcher->most_folders)
        return VFS_ERROR_LIMIT;
    int number =
        inotify_add_watch(watcher->events, path, NAME_EVENTS | IN_ONLYDIR | IN_DONT_FOLLOW);
    if (number < 0)
        return errno == ENOSPC ? VFS_ERROR_LIMIT : VFS_ERROR_UNSUPPORTED;
    waypoint->number = number;
    watcher->shared->name_watch_count++;
    vfs_map_add(&watcher->by_number, hash_of_number((uint64_t)number), waypoint);
    return VFS_OK;
}

/* Its parent is watched already, so whatever takes its place meanwhile has an event. */
static VfsStatus identify(NameWatcher *watcher, Waypoint *waypoint)
{
    char path[VFS_MAX_PATH_BYTES];
    if (!waypoint_path(waypoint->parent, waypoint->name, path))
        return VFS_ERROR_UNSUPPORTED;
    int folder = open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, 0);
    if (folder >= 0) {
        bool is_fit = tells_every_change(folder);
        close(folder);
        return is_fit ? watch_folder(watcher, waypoint, path) : VFS_ERROR_UNSUPPORTED;
    }
    if (errno == ENOENT)
        return VFS_OK;
    struct stat attributes;
    if ((errno != ENOTDIR && errno != ELOOP) || lstat(path, &attributes) != 0)
        return VFS_ERROR_UNSUPPORTED;
    waypoint->is_link = S_ISLNK(attributes.st_mode);
    return VFS_OK;
}

/* With a NULL `parent` it adds "/". */
static VfsStatus waypoint_add(NameWatcher *watcher, Waypoint *parent, const char *name,
                              Waypoint **out)
{
    const VfsHost *host = watcher->host;
    size_t name_bytes = strlen(name) + 1;
    if (!vfs_map_reserve(&watcher->by_name, host, 1) ||
        !vfs_map_reserve(&watcher->by_number, host, 1))
        return VFS_ERROR_NO_MEMORY;
    Waypoint *waypoint = vfs_allocate_zeroed(host, 1, sizeof *waypoint + name_bytes);
    if (!waypoint)
        return VFS_ERROR_NO_MEMORY;
    memcpy(waypoint->name, name, name_bytes);
    waypoint->parent = parent;
    VfsStatus status = identify(watcher, waypoint);
    if (status != VFS_OK) {
        host->release(host, waypoint);
        return status;
    }
    waypoint->sibling_link = parent ? &parent->first_child : &watcher->top;
    waypoint->next_sibling = *waypoint->sibling_link;
    if (waypoint->next_sibling)
        waypoint->next_sibling->sibling_link = &waypoint->next_sibling;
    *waypoint->sibling_link = waypoint;
    vfs_map_add(&watcher->by_name, hash_of_name(parent, name), waypoint);
    *out = waypoint;
    return VFS_OK;
}

/* A folder that is mounted in two places has one number. */
static bool is_number_in_use(const NameWatcher *watcher, int number)
{
    VfsTableSearch search = vfs_table_search(hash_of_number((uint64_t)number));
    for (;;) {
        const Waypoint *waypoint = vfs_map_next(&watcher->by_number, &search);
        if (!waypoint || waypoint->number == number)
            return waypoint != NULL;
    }
}

void waypoint_free(NameWatcher *watcher, Waypoint *waypoint)
{
    if (waypoint->number != 0) {
        vfs_map_remove(&watcher->by_number, hash_of_number((uint64_t)waypoint->number), waypoint);
        watcher->shared->name_watch_count--;
        /* A forked child shares the watches with its parent. */
        if (!is_number_in_use(watcher, waypoint->number) && watcher->process == getpid())
            inotify_rm_watch(watcher->events, waypoint->number);
    }
    vfs_map_remove(&watcher->by_name, hash_of_name(waypoint->parent, waypoint->name), waypoint);
    *waypoint->sibling_link = waypoint->next_sibling;
    if (waypoint->next_sibling)
        waypoint->next_sibling->sibling_link = waypoint->sibling_link;
    watcher->host->release(watcher->host, waypoint);
}

void waypoint_prune(NameWatcher *watcher, Waypoint *waypoint)
{
    while (waypoint && !waypoint->subscribers && !waypoint->first_child && !waypoint->is_detour) {
        Waypoint *parent = waypoint->parent;
        waypoint_free(watcher, waypoint);
        waypoint = parent;
    }
}

/* A path being resolved as the kernel would. */
typedef struct Route {
    NameWatcher *watcher;
    Waypoint *reached;
    int link_count;
    size_t next; /* where the names that are left start in `names` */
    char names[VFS_MAX_PATH_BYTES];
} Route;

static void mark_as_detour(Waypoint *waypoint)
{
    for (; waypoint && !waypoint->is_detour; waypoint = waypoint->parent)
        waypoint->is_detour = true;
}

/* Puts the text of the link that has been reached before the names that are left. */
static VfsStatus expand_link(Route *route)
{
    Waypoint *link = route->reached;
    char path[VFS_MAX_PATH_BYTES];
    char target[VFS_MAX_PATH_BYTES];
    if (++route->link_count > MAX_LINKS || !waypoint_path(link->parent, link->name, path))
        return VFS_ERROR_UNSUPPORTED;
    ssize_t count = readlink(path, target, sizeof target);
    size_t rest_bytes = strlen(route->names + route->next) + 1;
    if (count <= 0 || (size_t)count + 1 + rest_bytes > sizeof route->names)
        return VFS_ERROR_UNSUPPORTED;
    memmove(route->names + count + 1, route->names + route->next, rest_bytes);
    memcpy(route->names, target, (size_t)count);
    route->names[count] = '/';
    route->next = 0;
    mark_as_detour(link);
    route->reached = target[0] == '/' ? route->watcher->top : link->parent;
    return VFS_OK;
}

/* A path depends on the folder that its ".." leads out of, as it does on a link. */
static VfsStatus take_name(Route *route, const char *name)
{
    if (name[0] == '\0' || strcmp(name, ".") == 0)
        return VFS_OK;
    if (strcmp(name, "..") == 0) {
        mark_as_detour(route->reached);
        if (route->reached->parent)
            route->reached = route->reached->parent;
        return VFS_OK;
    }
    Waypoint *child = waypoint_find(route->watcher, route->reached, name);
    VfsStatus status = child ? VFS_OK : waypoint_add(route->watcher, route->reached, name, &child);
    if (status != VFS_OK)
        return status;
    route->reached = child;
    return child->is_link ? expand_link(route) : VFS_OK;
}

VfsStatus waypoint_reach(NameWatcher *watcher, const char *path, Waypoint **out)
{
    Route route;
    route.watcher = watcher;
    route.reached = watcher->top;
    route.link_count = 0;
    route.next = 0;
    memcpy(route.names, path, strlen(path) + 1);
    VfsStatus status = watcher->top ? VFS_OK : waypoint_add(watcher, NULL, "", &route.reached);
    while (status == VFS_OK && route.reached->number != 0 && route.names[route.next] != '\0') {
        char *name = route.names + route.next;
        size_t name_bytes = strcspn(name, "/");
        route.next += name_bytes + (name[name_bytes] == '/');
        name[name_bytes] = '\0';
        status = take_name(&route, name);
    }
    if (status != VFS_OK)
        waypoint_prune(watcher, route.reached);
    *out = route.reached;
    return status;
}
