/* The folders that inotify watches: those whose names a watch covers, and those that lie on the way
 * to a watched folder or to a link's target. inotify follows a folder and not its path, so only the
 * latter show that a path has come to mean something else. */
#include "posix.h"
#include "watch.h"

#include <string.h>
#include <sys/inotify.h>

#define MAX_LINKS 40 /* as many as the kernel follows */

/* A call that failed for want of a drive or of memory does not show that the path is gone. */
static VfsStatus check_answered(const Node *node, int result, const char *path)
{
    if (trouble_after(result) == 0)
        return VFS_OK;
    const Disk *disk = node->watch->disk;
    VfsStatus status = host_error(disk, errno, NULL);
    return vfs_explain(disk->host, status, "cannot watch %s", path);
}

/* `*out` is 0 if the folder is gone or cannot be read. */
static VfsStatus folder_watch(Watcher *watcher, const Node *node, const char *path,
                              bool with_writes, int *out)
{
    uint32_t events = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB |
                      (with_writes ? IN_MODIFY | IN_CLOSE_WRITE : 0);
    /* A folder has one number however it is reached, so what others asked of it has to stay. */
    int number = inotify_add_watch(watcher->events, path[0] ? path : "/",
                                   events | IN_MASK_ADD | IN_ONLYDIR | IN_EXCL_UNLINK);
    *out = number < 0 ? 0 : number;
    if (number < 0 && errno == ENOSPC)
        return vfs_fail(watcher->host, VFS_ERROR_LIMIT,
                        "cannot watch %s: too many folders are watched; raise the sysctl "
                        "fs.inotify.max_user_watches",
                        path);
    return check_answered(node, number, path);
}

void folder_release(Watcher *watcher, int folder_number)
{
    uint64_t number = (uint64_t)folder_number;
    if (number != 0 && watcher->events >= 0 &&
        !hook_first(watcher, key_of(KEY_FOLDER, number, "")) &&
        !hook_first(watcher, key_of(KEY_PASSAGE, number, "")))
        inotify_rm_watch(watcher->events, folder_number);
}

static void steps_free(Watcher *watcher, Step *steps)
{
    for (Step *step = steps, *next; step; step = next) {
        next = step->next;
        hook_clear(watcher, &step->by_name);
        hook_clear(watcher, &step->by_folder);
        folder_release(watcher, step->folder_number);
        watcher->host->release(watcher->host, step);
    }
}

static VfsStatus add_step(Watcher *watcher, Node *node, const char *folder, const char *name,
                          bool is_last)
{
    int number = 0;
    VfsStatus status = folder_watch(watcher, node, folder, is_last, &number);
    if (number == 0)
        return status;
    Step *step = index_make_room(watcher) ? vfs_allocate(watcher->host, sizeof *step) : NULL;
    if (!step) {
        folder_release(watcher, number);
        return VFS_ERROR_NO_MEMORY;
    }
    *step = (Step){.next = node->steps, .folder_number = number};
    node->steps = step;
    hook_set(watcher, &step->by_name, key_of(KEY_STEP, (uint64_t)number, name), node);
    hook_set(watcher, &step->by_folder, key_of(KEY_PASSAGE, (uint64_t)number, ""), node);
    return VFS_OK;
}

/* A path being resolved. Both buffers hold VFS_MAX_PATH_BYTES. */
typedef struct Trace {
    char *reached;
    char *rest;
    int link_count;
    VfsStatus status;
} Trace;

/* If a link has been reached, puts its text in its place. False if the path ends here. */
static bool expand_link(const Node *node, Trace *trace)
{
    char target[VFS_MAX_PATH_BYTES];
    ssize_t count = readlink(trace->reached, target, sizeof target);
    if (count <= 0) {
        trace->status = check_answered(node, (int)count, trace->reached);
        return trace->status == VFS_OK && count < 0 && errno == EINVAL;
    }
    size_t target_bytes = (size_t)count;
    size_t rest_bytes = strlen(trace->rest) + 1;
    if (++trace->link_count > MAX_LINKS || target_bytes + rest_bytes > VFS_MAX_PATH_BYTES)
        return false;
    memmove(trace->rest + target_bytes, trace->rest, rest_bytes);
    memcpy(trace->rest, target, target_bytes);
    *(target[0] == '/' ? trace->reached : strrchr(trace->reached, '/')) = '\0';
    return true;
}

/* Each folder is watched before the name in it is looked at, so no change can fall between. */
static VfsStatus follow(Watcher *watcher, Node *node, Trace *trace)
{
    bool is_top = node->parent == watcher->tops;
    bool may_be_file = !is_top || !node->watch->is_deep;
    for (bool goes_on = is_top || expand_link(node, trace); goes_on;
         goes_on = expand_link(node, trace)) {
        const char *next = trace->rest + strspn(trace->rest, "/");
        size_t name_bytes = strcspn(next, "/");
        size_t used = strlen(trace->reached);
        if (name_bytes == 0 || used + 1 + name_bytes >= VFS_MAX_PATH_BYTES)
            break;
        char *name = memcpy(trace->reached + used + 1, next, name_bytes);
        name[name_bytes] = '\0';
        memmove(trace->rest, next + name_bytes, strlen(next + name_bytes) + 1);
        VfsStatus status =
            add_step(watcher, node, trace->reached, name, may_be_file && !trace->rest[0]);
        if (status != VFS_OK)
            return status;
        trace->reached[used] = '/';
    }
    return trace->status;
}

static VfsStatus steps_trace(Watcher *watcher, Node *node, const char *path)
{
    char reached[VFS_MAX_PATH_BYTES] = "";
    char rest[VFS_MAX_PATH_BYTES] = "";
    /* What leads to a link is watched already, as the nodes above it. */
    memcpy(node->parent == watcher->tops ? rest : reached, path, strlen(path) + 1);
    Step *old = node->steps;
    node->steps = NULL;
    VfsStatus status = follow(watcher, node, &(Trace){.reached = reached, .rest = rest});
    steps_free(watcher, old); /* only now, so that folders in both stay watched */
    return status;
}

VfsStatus node_look(Watcher *watcher, Node *node, Sight *sight, bool *exists)
{
    const Disk *disk = node->watch->disk;
    bool is_top = node->parent == watcher->tops;
    *exists = false;
    if (!is_top && node->parent->folder_number != 0) {
        int result = lstat(sight->path, &sight->attributes);
        if (trouble_after(result) != 0)
            return check_answered(node, result, sight->path);
        *exists = result == 0;
    }
    bool is_link = *exists && S_ISLNK(sight->attributes.st_mode);
    if (!is_top && !is_link) {
        steps_free(watcher, node->steps);
        node->steps = NULL;
        return VFS_OK;
    }
    VfsStatus status = steps_trace(watcher, node, sight->path);
    if (status != VFS_OK)
        return status;
    root_refresh(disk);
    const char *problem = NULL;
    status = is_top ? path_stat(disk, sight->layer_path, &sight->attributes)
                    : entry_follow(disk, sight->layer_path, &sight->attributes, &problem);
    *exists = status == VFS_OK && !problem;
    return trouble_in(status);
}

VfsStatus node_listen(Watcher *watcher, Node *node, const Sight *sight, int *number)
{
    return folder_watch(watcher, node, sight->path, true, number);
}

void node_release(Watcher *watcher, Node *node)
{
    folder_release(watcher, node->folder_number);
    steps_free(watcher, node->steps);
}
