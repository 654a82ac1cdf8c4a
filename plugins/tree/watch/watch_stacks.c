/* The host's `stack_watch`: watches whole stacks for a device that has opened them. An overlay gets
 * a watch like a game's. Any other stack is left to the watchers of its own devices. */
#include "../device/device.h"
#include "watch.h"

#include <string.h>

typedef struct WatchedOverlay {
    struct WatchedOverlay *next;
    VfsWatch *watch;
    void *tag;
    bool is_deep;
    char folder[];
} WatchedOverlay;

typedef struct StackWatcher {
    Vfs *vfs;
    Watcher *watchers;
    WatchedOverlay *overlays;
} StackWatcher;

static VfsStatus stack_watch_create(const VfsHost *host, void **out)
{
    StackWatcher *self = memory_zeroed(host_vfs(host), sizeof *self);
    if (!self)
        return VFS_ERROR_NO_MEMORY;
    self->vfs = host_vfs(host);
    *out = self;
    return VFS_OK;
}

static void drop_watched_overlay(Vfs *vfs, WatchedOverlay **link)
{
    WatchedOverlay *overlay = *link;
    *link = overlay->next;
    watch_free(overlay->watch);
    memory_free(vfs, overlay);
}

static void stack_watch_destroy(void *state)
{
    StackWatcher *self = state;
    while (self->overlays)
        drop_watched_overlay(self->vfs, &self->overlays);
    watchers_free(self->vfs, self->watchers);
    memory_free(self->vfs, self);
}

static VfsStatus watch_overlay(StackWatcher *self, Layer *top, const char *folder, bool is_deep,
                               void *tag)
{
    WatchedOverlay *overlay = NEW_WITH_TEXT(self->vfs, WatchedOverlay, folder, folder);
    if (!overlay)
        return VFS_ERROR_NO_MEMORY;
    overlay->tag = tag;
    overlay->is_deep = is_deep;
    overlay->next = self->overlays;
    self->overlays = overlay;
    VfsStatus status = watch_new(top, &overlay->watch);
    if (status != VFS_OK)
        drop_watched_overlay(self->vfs, &self->overlays);
    return status;
}

static VfsStatus watch_each_layer(StackWatcher *self, Layer *top, const char *folder, bool is_deep,
                                  void *tag)
{
    VfsStatus status = VFS_OK;
    for (Layer *layer = top; layer && status == VFS_OK; layer = layer_below(layer)) {
        if (!reports_changes(layer))
            continue;
        Watcher *watcher = NULL;
        status = watcher_find(self->vfs, &self->watchers, layer->device, &watcher);
        if (status == VFS_OK)
            status = watcher->table->add(watcher->state, &layer->public, folder, is_deep, tag);
    }
    return status;
}

static VfsStatus stack_watch_add(void *state, VfsLayer *layer, const char *folder, bool is_deep,
                                 void *tag)
{
    Layer *top = layer_of(layer);
    if (top->archive) /* an open archive never changes */
        return VFS_OK;
    VfsStatus status = nesting_enter(top);
    if (status != VFS_OK)
        return status;
    if (layer_is_overlay(layer_bottom(top)))
        status = watch_overlay(state, top, folder, is_deep, tag);
    else
        status = watch_each_layer(state, top, folder, is_deep, tag);
    nesting_leave(top);
    return status;
}

static void stack_watch_remove(void *state, void *tag)
{
    StackWatcher *self = state;
    for (const Watcher *each = self->watchers; each; each = each->next)
        each->table->remove(each->state, tag);
    for (WatchedOverlay **link = &self->overlays; *link;) {
        if ((*link)->tag == tag)
            drop_watched_overlay(self->vfs, link);
        else
            link = &(*link)->next;
    }
}

static VfsStatus poll_overlay(const WatchedOverlay *overlay, VfsChangeFunction *changed,
                              void *context)
{
    const Layer *top = overlay->watch->top;
    VfsStatus status = nesting_enter(top);
    if (status != VFS_OK)
        return status;
    VfsListing changes;
    status = watch_collect(overlay->watch, &changes);
    nesting_leave(top);
    for (size_t i = 0; i < changes.count && status == VFS_OK; i++) {
        const char *path = vfs_path_inside(changes.entries[i].name, overlay->folder);
        if (path && (overlay->is_deep || !strchr(path, '/')))
            status = changed(context, overlay->tag, path, VFS_KIND_FILE);
    }
    vfs_listing_free(&changes);
    return status;
}

static VfsStatus stack_watch_poll(void *state, VfsChangeFunction *changed, void *context)
{
    const StackWatcher *self = state;
    VfsStatus status = VFS_OK;
    for (const Watcher *each = self->watchers; each && status == VFS_OK; each = each->next)
        status = each->table->poll(each->state, changed, context);
    for (const WatchedOverlay *each = self->overlays; each && status == VFS_OK; each = each->next)
        status = poll_overlay(each, changed, context);
    return status;
}

const VfsWatchTable *stack_watch_table(void)
{
    static const VfsWatchTable table = {
        .struct_size = sizeof(VfsWatchTable),
        .create = stack_watch_create,
        .destroy = stack_watch_destroy,
        .add = stack_watch_add,
        .remove = stack_watch_remove,
        .poll = stack_watch_poll,
    };
    return &table;
}
