/* Compares one node with the disk, reports it if it differs, and queues what depends on it. */
#include "watch.h"

#include <string.h>

static const char *path_after(const char *path, size_t folder_bytes)
{
    return path + folder_bytes + (path[folder_bytes] == '/');
}

static VfsStatus look(Watcher *watcher, Node *node, Sight *sight)
{
    const Watch *watch = node->watch;
    bool is_top = node->parent == watcher->tops;
    sight->kind = VFS_KIND_DELETED;
    /* No call could name a longer path, so it can never have been reported. */
    if (!node_path(node, sight->path))
        return VFS_OK;
    sight->layer_path =
        watch->disk->root ? path_after(sight->path, watch->root_bytes) : sight->path;
    bool exists = false;
    VfsStatus status = node_look(watcher, node, sight, &exists);
    VfsKind kind = exists ? file_facts(&sight->attributes).kind : VFS_KIND_DELETED;
    if (kind == VFS_KIND_FOLDER || (kind == VFS_KIND_FILE && !(is_top && watch->is_deep)))
        sight->kind = kind;
    return status;
}

typedef struct Parent {
    Watcher *watcher;
    Node *node;
} Parent;

static VfsStatus suspect_entry(void *context, const char *name, VfsKind kind)
{
    const Parent *parent = context;
    Watcher *watcher = parent->watcher;
    (void)kind;
    if (!name_is_watched(name))
        return VFS_OK;
    Node *child = node_child(watcher, parent->node, name);
    if (!child)
        return VFS_ERROR_NO_MEMORY;
    if (!child->queue || !child->watch->is_scanned) /* or else its turn will come */
        node_suspect(watcher, child, DOUBT_EVENTS_LOST);
    return VFS_OK;
}

static VfsStatus suspect_entries(Watcher *watcher, Node *node, const Sight *sight)
{
    VfsStatus status =
        folder_each(node->watch->disk, sight->layer_path, suspect_entry, &(Parent){watcher, node});
    /* If it has just gone or changed, an event is on its way. */
    bool has_changed = status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_FOLDER ||
                       status == VFS_ERROR_BAD_PATH || status == VFS_ERROR_DENIED;
    return has_changed ? VFS_OK : status;
}

static VfsStatus listen_or_scan(Watcher *watcher, Node *node, const Sight *sight, int *number)
{
    VfsStatus status = node->watch->is_scanned ? VFS_OK : node_listen(watcher, node, sight, number);
    if (node->watch->is_scanned)
        *number = (int)(file_identity(&sight->attributes) % INT32_MAX) + 1;
    return status;
}

/* A folder is watched before it is listed, so each name is in the listing or has an event. */
static VfsStatus update_children(Watcher *watcher, Node *node, const Sight *sight)
{
    int old_number = node->folder_number;
    int number = 0;
    VfsStatus status = VFS_OK;
    if (sight->kind == VFS_KIND_FOLDER && (node->watch->is_deep || node->parent == watcher->tops))
        status = listen_or_scan(watcher, node, sight, &number);
    if (status != VFS_OK ||
        (number == old_number && node->doubt == DOUBT_SLIGHT && !node->watch->is_scanned))
        return status;
    if (number != old_number) {
        node->folder_number = number;
        hook_clear(watcher, &node->by_content);
        if (number != 0)
            hook_set(watcher, &node->by_content, key_of(KEY_FOLDER, (uint64_t)number, ""), node);
        folder_release(watcher, old_number);
    }
    bool children_await_turns = node->watch->is_scanned && number == old_number;
    for (Node *child = node->first_child; child && !children_await_turns;
         child = child->next_sibling) {
        if (number != old_number)
            child->activity = ACTIVITY_NONE; /* that was in the other folder */
        node_suspect(watcher, child, DOUBT_EVENTS_LOST);
    }
    return number != 0 ? suspect_entries(watcher, node, sight) : VFS_OK;
}

/* A write has an event only under the name that it went through, which may be gone by now. */
static void suspect_other_names(Watcher *watcher, uint64_t key, uint64_t summary)
{
    const Hook *hook = hook_first(watcher, key);
    /* If the first is queued or up to date, it sees to the rest or has done so. */
    if (hook && (hook->node->queue == &watcher->ready || hook->node->summary == summary))
        return;
    for (; hook; hook = hook->next)
        node_suspect(watcher, hook->node, DOUBT_SLIGHT);
}

static void index_file(Watcher *watcher, Node *node, const Sight *sight, bool has_changed)
{
    uint64_t old_key = node->by_content.key;
    uint64_t key =
        sight->kind == VFS_KIND_FILE ? key_of(KEY_FILE, file_identity(&sight->attributes), "") : 0;
    hook_clear(watcher, &node->by_content);
    if (has_changed && !node->watch->is_quiet) {
        if (old_key != 0 && old_key != key)
            suspect_other_names(watcher, old_key, 0);
        if (key != 0)
            suspect_other_names(watcher, key, node->summary);
    }
    if (key != 0)
        hook_set(watcher, &node->by_content, key, node);
}

uint64_t summary_of(const Sight *sight)
{
    if (sight->kind == VFS_KIND_DELETED)
        return 0;
    Facts facts = file_facts(&sight->attributes);
    uint64_t summary = vfs_hash_mix(file_identity(&sight->attributes), facts.permissions);
    if (sight->kind == VFS_KIND_FOLDER)
        return summary;
    return vfs_hash_mix(vfs_hash_mix(summary, facts.size), facts.modified_ns);
}

static VfsStatus report(Watcher *watcher, Node *node, const Sight *sight,
                        VfsChangeFunction *changed, void *context)
{
    const Watch *watch = node->watch;
    uint64_t summary = summary_of(sight);
    uint64_t version = sight->kind == VFS_KIND_FILE ? file_version(&sight->attributes) : 0;
    bool has_changed = summary != node->summary ||
                       (node->doubt == DOUBT_CHANGED && sight->kind == VFS_KIND_FILE) ||
                       (node->doubt == DOUBT_EVENTS_LOST && version != node->version);
    VfsStatus status = VFS_OK;
    if (has_changed && !watch->is_quiet)
        status =
            changed(context, watch->tag, path_after(sight->path, strlen(watch->path)), node->kind);
    if (status != VFS_OK)
        return status;
    node->kind = sight->kind;
    node->summary = summary;
    if (has_changed)
        node->version = version;
    if (node->folder_number == 0)
        index_file(watcher, node, sight, has_changed);
    return VFS_OK;
}

/* A link that leads nowhere stays, since its steps will tell when it leads somewhere. */
static void forget_if_gone(Watcher *watcher, Node *node)
{
    while (node->parent != watcher->tops && node->kind == VFS_KIND_DELETED && !node->first_child &&
           !node->steps && !node->queue) {
        Node *parent = node->parent;
        node_free(watcher, node);
        node = parent;
    }
}

static bool hold_if_unfinished(Watcher *watcher, Node *node, const Sight *sight)
{
    if (node->watch->is_scanned)
        return scan_hold_if_changing(watcher, node, sight);
    return !watcher->reports_at_once && node_hold_if_unfinished(watcher, node, sight);
}

VfsStatus node_examine(Watcher *watcher, Node *node, VfsChangeFunction *changed, void *context)
{
    if (node->activity == ACTIVITY_WRITING && !watcher->reports_at_once) {
        node_hold(watcher, node, false);
        return VFS_OK;
    }
    Sight sight;
    VfsStatus status = look(watcher, node, &sight);
    if (status == VFS_OK && !index_make_room(watcher))
        status = VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status = update_children(watcher, node, &sight);
    if (status == VFS_OK && hold_if_unfinished(watcher, node, &sight))
        return VFS_OK;
    if (status == VFS_OK)
        status = report(watcher, node, &sight, changed, context);
    if (status != VFS_OK) {
        node_suspect(watcher, node, DOUBT_EVENTS_LOST);
        queue_move(node, &watcher->ready); /* behind the others, which it must not block */
        return status;
    }
    node->doubt = DOUBT_SLIGHT;
    node->activity = ACTIVITY_NONE;
    node->held_state = 0;
    queue_move(node, NULL);
    if (node->watch->is_scanned &&
        (node->kind != VFS_KIND_DELETED || node->parent == watcher->tops))
        scan_await_turn(watcher, node);
    forget_if_gone(watcher, node);
    return VFS_OK;
}
