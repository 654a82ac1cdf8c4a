/* The reading of inotify's events, and what they say of a file's writer. */
#include "posix.h"
#include "watch.h"

#include <limits.h>
#include <string.h>
#include <sys/inotify.h>

#define EVENT_BUFFER_BYTES 16384
#define MAX_EVENT_BYTES (sizeof(struct inotify_event) + NAME_MAX + 1)
#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE)

static void apply(Watcher *watcher, Node *node, uint32_t mask, uint64_t step_key)
{
    if (mask & IN_CREATE)
        node->created_step = step_key;
    if ((mask & IN_MODIFY) && !(mask & IN_ISDIR))
        node->activity = ACTIVITY_WRITING;
    else if (mask & (NAME_EVENTS | IN_CLOSE_WRITE))
        node->activity = mask & IN_CREATE ? ACTIVITY_CREATED : ACTIVITY_NONE;
    node_suspect(watcher, node,
                 mask & (NAME_EVENTS | IN_CLOSE_WRITE) ? DOUBT_CHANGED : DOUBT_SLIGHT);
    if ((mask & IN_CLOSE_WRITE) && node->kind == VFS_KIND_FILE && node->folder_number == 0)
        suspect_each(watcher, node->by_content.key, DOUBT_CHANGED);
}

/* False if the event could not be noted. */
static bool take_event(Watcher *watcher, const struct inotify_event *event, const char *name)
{
    uint64_t number = (uint64_t)event->wd;
    uint64_t folder_key = key_of(KEY_FOLDER, number, "");
    if (event->mask & IN_IGNORED) { /* the folder was removed or unmounted */
        suspect_each(watcher, folder_key, DOUBT_EVENTS_LOST);
        suspect_each(watcher, key_of(KEY_PASSAGE, number, ""), DOUBT_EVENTS_LOST);
    }
    if (event->mask & IN_Q_OVERFLOW)
        return false;
    if (event->len == 0)
        return true;
    uint64_t step_key = key_of(KEY_STEP, number, name);
    for (const Hook *hook = hook_first(watcher, step_key); hook; hook = hook->next)
        apply(watcher, hook->node, event->mask, step_key);
    if (!name_is_watched(name))
        return true;
    for (const Hook *hook = hook_first(watcher, folder_key); hook; hook = hook->next) {
        Node *node = node_child(watcher, hook->node, name);
        if (!node)
            return false;
        apply(watcher, node, event->mask, step_key);
    }
    return true;
}

VfsStatus events_read(Watcher *watcher)
{
    char buffer[EVENT_BUFFER_BYTES];
    bool is_complete = true;
    ssize_t count;
    do {
        count = read(watcher->events, buffer, sizeof buffer);
        struct inotify_event event;
        for (ssize_t at = 0; at < count; at += (ssize_t)(sizeof event + event.len)) {
            memcpy(&event, buffer + at, sizeof event);
            is_complete &= take_event(watcher, &event, buffer + at + sizeof event);
        }
    } while (count > (ssize_t)(sizeof buffer - MAX_EVENT_BYTES) || was_interrupted(count));
    int error = count < 0 ? errno : 0;
    if (!is_complete)
        suspect_all(watcher, watcher->tops);
    if (error != 0 && error != EAGAIN)
        return vfs_fail(watcher->host, VFS_ERROR_IO, "cannot read changes: %s", strerror(error));
    return VFS_OK;
}

VfsStatus events_start(Watcher *watcher)
{
    if ((watcher->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) >= 0)
        return VFS_OK;
    if (errno == EMFILE)
        return vfs_fail(watcher->host, VFS_ERROR_LIMIT,
                        "cannot start another watch: raise the sysctl "
                        "fs.inotify.max_user_instances, or ulimit -n");
    return vfs_fail(watcher->host, VFS_ERROR_IO, "cannot start a watch: %s", strerror(errno));
}

void events_stop(Watcher *watcher)
{
    if (watcher->events >= 0)
        close(watcher->events);
    watcher->events = -1;
}

/* inotify does not say whether a new name is a finished file's, as after link(2), or that of a file
 * whose first write is yet to end. Linking changes the count of names, or the time of change alone.
 */
bool node_hold_if_unfinished(Watcher *watcher, Node *node, const Sight *sight)
{
    const struct stat *file = &sight->attributes;
    bool is_new = node->activity == ACTIVITY_CREATED &&
                  (!node->steps || node->steps->by_name.key == node->created_step);
    if (!is_new || sight->kind != VFS_KIND_FILE || file->st_nlink > 1)
        return false;
    uint64_t size = (uint64_t)file->st_size;
    bool was_held_at_this_size = size == node->held_state && kernel_tick() >= node->due_ns;
    if (size > 0 &&
        (was_held_at_this_size || nanoseconds(file->st_ctim) != nanoseconds(file->st_mtim)))
        return false;
    node->held_state = size;
    node_hold(watcher, node, size > 0);
    return true;
}
