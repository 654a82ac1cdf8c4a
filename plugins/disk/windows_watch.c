/* Events from ReadDirectoryChangesW. One request covers a watch's whole tree, and names each change
 * by its path. It follows a folder and not that path, so the path is looked at now and then.
 * For a watch of one file, that is all that is done. */
#include "watch.h"
#include "windows_disk.h"

#include <winioctl.h>

#define EVENT_BUFFER_BYTES 65536 /* the most that works on a share */
#define RECHECK_NS (NS_PER_SECOND / 10)
#define RECHECKS_PER_PERIOD 50 /* past this many watches, each is looked at less often */
#define UNSURE_HOLD_NS (NS_PER_SECOND / 4)
#define MAX_HOLD_NS ((int64_t)5 * NS_PER_SECOND)
/* Not attributes, which backup programs change: such an event looks like that of a write. */
#define WANTED_EVENTS                                                                              \
    (FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME | FILE_NOTIFY_CHANGE_SIZE |        \
     FILE_NOTIFY_CHANGE_LAST_WRITE)

typedef struct Listener {
    HANDLE folder;
    uint64_t identity;
    OVERLAPPED request;
    bool is_asking;
    DWORD events[EVENT_BUFFER_BYTES / sizeof(DWORD)];
} Listener;

VfsStatus events_start(Watcher *watcher)
{
    (void)watcher;
    return VFS_OK;
}

const VfsWatchTable *name_watch_table(void)
{
    return NULL;
}

void events_stop(Watcher *watcher)
{
    (void)watcher;
}

void folder_release(Watcher *watcher, int folder_number)
{
    (void)watcher, (void)folder_number;
}

static void listener_free(Watch *watch)
{
    Listener *listener = watch->listener;
    DWORD bytes = 0;
    if (!listener)
        return;
    if (listener->is_asking) { /* Windows writes to the buffer until the request has ended */
        (void)CancelIoEx(listener->folder, &listener->request);
        (void)GetOverlappedResult(listener->folder, &listener->request, &bytes, TRUE);
    }
    descriptor_close(&listener->folder);
    descriptor_close(&listener->request.hEvent);
    watch->disk->host->release(watch->disk->host, listener);
    watch->listener = NULL;
}

void node_release(Watcher *watcher, Node *node)
{
    if (node->parent == watcher->tops)
        listener_free(node->watch);
}

static DWORD ask(const Watch *watch)
{
    Listener *listener = watch->listener;
    listener->is_asking =
        ReadDirectoryChangesW(listener->folder, listener->events, sizeof listener->events,
                              watch->is_deep, WANTED_EVENTS, NULL, &listener->request, NULL);
    return error_unless(listener->is_asking);
}

static VfsStatus listener_start(const Watcher *watcher, Watch *watch, const Sight *sight)
{
    Listener *listener = watch->listener =
        vfs_allocate_zeroed(watch->disk->host, 1, sizeof *listener);
    if (!listener)
        return VFS_ERROR_NO_MEMORY;
    listener->identity = file_identity(&sight->attributes);
    DWORD error =
        error_unless((listener->request.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)) != NULL);
    if (error == 0)
        error = path_open(watch->disk, sight->layer_path, FILE_LIST_DIRECTORY, FILE_FLAG_OVERLAPPED,
                          &listener->folder);
    if (error == 0 && (error = ask(watch)) == 0)
        return VFS_OK;
    listener_free(watch);
    if (error_means_unsupported(error))
        return scan_start(watcher, watch);
    if (error_means_absent(error) || error == ERROR_ACCESS_DENIED)
        return VFS_OK;
    return vfs_fail(watch->disk->host, VFS_ERROR_IO, "cannot watch %s: %s", sight->path,
                    vfs_windows_message(error).text);
}

VfsStatus node_listen(Watcher *watcher, Node *node, const Sight *sight, int *number)
{
    VfsStatus status = VFS_OK;
    if (node->parent == watcher->tops && !node->watch->listener) {
        status = listener_start(watcher, node->watch, sight);
        node->doubt = DOUBT_EVENTS_LOST;
    }
    /* Two folders with one number would only be examined for each other's events. */
    *number = node->watch->listener ? (int)(file_identity(&sight->attributes) % INT32_MAX) + 1 : 0;
    return status;
}

VfsStatus node_look(Watcher *watcher, Node *node, Sight *sight, bool *exists)
{
    Watch *watch = node->watch;
    *exists = false;
    if (node->parent == watcher->tops) {
        *exists = path_stat(watch->disk, sight->layer_path, &sight->attributes) == VFS_OK;
        if (!*exists ||
            (watch->listener && watch->listener->identity != file_identity(&sight->attributes)))
            listener_free(watch);
        return VFS_OK;
    }
    /* Only a root makes the spelling exact, and two spellings must not both count as there. */
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    wchar_t name[MAX_PATH];
    WIN32_FIND_DATAW entry;
    bool is_listed = vfs_path_to_windows(sight->path, wide) && entry_find(wide, &entry) == 0;
    if (node->parent->folder_number == 0 || (is_listed && (!vfs_widen(node->name, name, MAX_PATH) ||
                                                           wcscmp(name, entry.cFileName) != 0)))
        return VFS_OK;
    const char *problem = NULL;
    VfsStatus status =
        is_listed && entry_is_link(&entry)
            ? entry_follow(watch->disk, sight->layer_path, &sight->attributes, &problem)
            : path_stat(watch->disk, sight->layer_path, &sight->attributes);
    *exists = status == VFS_OK && !problem;
    return trouble_in(status);
}

/* An open for attributes alone is in nobody's way, and neither is an oplock for reading. */
static bool grants_oplocks(const wchar_t *path)
{
    HANDLE file = CreateFileW(path, FILE_READ_ATTRIBUTES,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_OVERLAPPED, NULL);
    if (!is_handle(file))
        return false;
    REQUEST_OPLOCK_INPUT_BUFFER wanted = {.StructureVersion = REQUEST_OPLOCK_CURRENT_VERSION,
                                          .StructureLength = sizeof wanted,
                                          .RequestedOplockLevel = OPLOCK_LEVEL_CACHE_READ,
                                          .Flags = REQUEST_OPLOCK_INPUT_FLAG_REQUEST};
    REQUEST_OPLOCK_OUTPUT_BUFFER ending = {0};
    OVERLAPPED request = {0};
    DWORD bytes = 0;
    DWORD error = error_unless(DeviceIoControl(file, FSCTL_REQUEST_OPLOCK, &wanted, sizeof wanted,
                                               &ending, sizeof ending, &bytes, &request));
    bool is_granted = error == ERROR_IO_PENDING;
    if (is_granted) {
        (void)CancelIoEx(file, &request);
        (void)GetOverlappedResult(file, &request, &bytes, TRUE);
    }
    CloseHandle(file);
    return is_granted;
}

/* How long a file has to stay as it is before it counts as finished.
 *
 * Windows has no event for a close, but refuses an open that would keep out a writer it has. A
 * writer that comes during that open waits for its oplock. With no oplock it would be refused, so
 * then the file is left alone, and only its stillness tells. */
static int64_t stillness_needed_ns(const Sight *sight)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (!vfs_path_to_windows(sight->path, wide) || !grants_oplocks(wide))
        return UNSURE_HOLD_NS;
    HANDLE file = CreateFileW(wide, FILE_READ_DATA, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_OPEN_REQUIRING_OPLOCK, NULL);
    if (!is_handle(file))
        return GetLastError() == ERROR_SHARING_VIOLATION ? MAX_HOLD_NS : UNSURE_HOLD_NS;
    CloseHandle(file);
    return 0;
}

bool node_hold_if_unfinished(Watcher *watcher, Node *node, const Sight *sight)
{
    if (sight->kind != VFS_KIND_FILE || node->watch->is_quiet)
        return false;
    if (node->doubt != DOUBT_CHANGED && node->summary == summary_of(sight))
        return false;
    uint64_t stamp = file_stamp(&sight->attributes);
    if (stamp != node->held_state) {
        node->held_state = stamp;
        node->held_since_ns = kernel_tick();
    }
    if (kernel_tick() - node->held_since_ns >= stillness_needed_ns(sight))
        return false;
    node_hold(watcher, node, true);
    return true;
}

/* The same folder may be in the tree again, through links. False when out of memory. */
static bool suspect_name(Watcher *watcher, const Node *parent, const char *name)
{
    for (const Hook *hook = hook_first(watcher, parent->by_content.key); hook; hook = hook->next) {
        if (hook->node->watch != parent->watch)
            continue;
        Node *node = node_child(watcher, hook->node, name);
        if (!node)
            return false;
        bool is_itself = hook->node == parent && node->kind != VFS_KIND_FOLDER;
        node_suspect(watcher, node, is_itself ? DOUBT_CHANGED : DOUBT_SLIGHT);
    }
    return true;
}

/* An event may give a name in its 8.3 form, or in another case. Then its folder is listed again. */
static bool take_event(Watcher *watcher, Node *parent, char *path, DWORD action)
{
    char *name = path;
    for (char *end; (end = strchr(name, '\\')) != NULL; name = end + 1) {
        *end = '\0';
        Node *child = node_find(watcher, parent, name);
        if (!child || child->folder_number == 0) {
            node_suspect(watcher, child ? child : parent, DOUBT_EVENTS_LOST);
            return true;
        }
        parent = child;
    }
    if (strncmp(name, ASIDE_PREFIX, strlen(ASIDE_PREFIX)) == 0 || !name_is_watched(name))
        return true;
    bool is_new = action == FILE_ACTION_ADDED || action == FILE_ACTION_RENAMED_NEW_NAME;
    if (!node_find(watcher, parent, name) && (!is_new || strchr(name, '~')))
        node_suspect(watcher, parent, DOUBT_EVENTS_LOST);
    return parent->folder_number == 0 || suspect_name(watcher, parent, name);
}

/* False if any could not be noted. */
static bool take_events(Watcher *watcher, Node *top, const char *events)
{
    bool is_complete = true;
    for (const FILE_NOTIFY_INFORMATION *event;; events += event->NextEntryOffset) {
        event = (const void *)events;
        char path[VFS_MAX_PATH_BYTES];
        int bytes = WideCharToMultiByte(CP_UTF8, 0, event->FileName,
                                        (int)(event->FileNameLength / sizeof(wchar_t)), path,
                                        sizeof path - 1, NULL, NULL);
        path[bytes] = '\0';
        is_complete &= bytes == 0 || take_event(watcher, top, path, event->Action);
        if (event->NextEntryOffset == 0)
            return is_complete;
    }
}

/* A request also ends when the folder is removed, or the thread that made the request exits. */
static void drain(Watcher *watcher, Node *top)
{
    Watch *watch = top->watch;
    for (int turn = 0;
         turn < 2 && watch->listener && HasOverlappedIoCompleted(&watch->listener->request);
         turn++) {
        Listener *listener = watch->listener;
        DWORD bytes = 0;
        bool is_alive = GetOverlappedResult(listener->folder, &listener->request, &bytes, FALSE);
        bool is_complete =
            is_alive && bytes > 0 && take_events(watcher, top, (const char *)listener->events);
        listener->is_asking = false;
        if (!is_alive || ask(watch) != 0)
            listener_free(watch);
        if (!is_complete || !watch->listener) {
            node_suspect(watcher, top, DOUBT_EVENTS_LOST);
            suspect_all(watcher, top);
        }
    }
}

VfsStatus events_read(Watcher *watcher)
{
    int64_t now_ns = kernel_tick();
    int64_t count = 0;
    for (const Node *top = watcher->tops->first_child; top; top = top->next_sibling)
        count++;
    int64_t period_ns = RECHECK_NS * (1 + count / RECHECKS_PER_PERIOD);
    for (Node *top = watcher->tops->first_child; top; top = top->next_sibling) {
        drain(watcher, top);
        if (now_ns >= top->due_ns) {
            /* Each at a moment of its own, so that no frame pays for all. */
            top->due_ns =
                now_ns + period_ns - (now_ns + (int64_t)(top->by_name.key >> 16)) % period_ns;
            node_suspect(watcher, top, DOUBT_SLIGHT);
        }
    }
    return VFS_OK;
}
