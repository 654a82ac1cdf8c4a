/* A device that adds the files of two other stacks, and forwards their changes. */
#include "test.h"
#include "vfs_watch.h"

#define PART_COUNT 2

typedef struct UnionWatcher {
    const VfsHost *host;
    void *stacks;
} UnionWatcher;

/* The parts are the folder "extra", and the stack that the context names. */
static VfsStatus union_create(VfsLayer *layer)
{
    VfsLayer **parts = (VfsLayer **)layer->state;
    VfsStatus status = layer->host->open_tree(layer->host, NULL, "extra", &parts[0]);
    if (status != VFS_OK)
        return status;
    return layer->host->open_stack(layer->host, layer->plugin->context, &parts[1]);
}

static void union_destroy(VfsLayer *layer)
{
    for (size_t i = 0; i < PART_COUNT; i++)
        layer->host->release_layer(((VfsLayer **)layer->state)[i]);
}

static VfsStatus union_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    for (size_t i = 0; i < PART_COUNT && status == VFS_ERROR_NOT_FOUND; i++)
        status = layer->host->stat(((VfsLayer **)layer->state)[i], path, detail, out);
    if (status == VFS_ERROR_NOT_FOUND && layer->below)
        return layer->host->stat(layer->below, path, detail, out);
    return status;
}

static VfsStatus union_open(VfsHandle *file, const char *path)
{
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    for (size_t i = 0; i < PART_COUNT && status == VFS_ERROR_NOT_FOUND; i++)
        status =
            file->host->open(((VfsLayer **)file->layer->state)[i], path, VFS_READ, &file->below);
    return status;
}

static VfsStatus union_size(VfsHandle *file, uint64_t *out)
{
    return file->host->size(file->below, out);
}

static VfsStatus union_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got)
{
    return file->host->read(file->below, offset, buffer, size, got);
}

static VfsStatus watcher_create(const VfsHost *host, void **out)
{
    UnionWatcher *watcher = scratch(sizeof *watcher);
    watcher->host = host;
    *out = watcher;
    return host->stack_watch->create(host, &watcher->stacks);
}

static void watcher_destroy(void *state)
{
    const UnionWatcher *watcher = state;
    watcher->host->stack_watch->destroy(watcher->stacks);
}

static VfsStatus watcher_add(void *state, VfsLayer *layer, const char *folder, bool is_deep,
                             void *tag)
{
    const UnionWatcher *watcher = state;
    VfsLayer **parts = (VfsLayer **)layer->state;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < PART_COUNT && status == VFS_OK; i++)
        status = watcher->host->stack_watch->add(watcher->stacks, parts[i], folder, is_deep, tag);
    return status;
}

static void watcher_remove(void *state, void *tag)
{
    const UnionWatcher *watcher = state;
    watcher->host->stack_watch->remove(watcher->stacks, tag);
}

static VfsStatus watcher_poll(void *state, VfsChangeFunction *changed, void *context)
{
    const UnionWatcher *watcher = state;
    return watcher->host->stack_watch->poll(watcher->stacks, changed, context);
}

static Vfs *start_with_union(const char *sections, const char *second_part)
{
    static const VfsWatchTable table = {.struct_size = sizeof table,
                                        .create = watcher_create,
                                        .destroy = watcher_destroy,
                                        .add = watcher_add,
                                        .remove = watcher_remove,
                                        .poll = watcher_poll};
    static const VfsExtensionOffer offers[] = {{VFS_WATCH_EXTENSION, VFS_WATCH_VERSION, &table},
                                               {0}};
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "union",
                                         .roles = VFS_ROLE_SOURCE | VFS_ROLE_FILTER,
                                         .flags = VFS_FORWARDS_CHANGES,
                                         .layer_bytes = PART_COUNT * sizeof(VfsLayer *),
                                         .extensions = offers,
                                         .create = union_create,
                                         .destroy = union_destroy,
                                         .open = union_open,
                                         .size = union_size,
                                         .read = union_read,
                                         .stat = union_stat};
    put_text("extra/old", "");
    put_text("base/own", "");
    Vfs *vfs = start(sections);
    OK(vfs_add_device(vfs, &device, text("%s", second_part)));
    return vfs;
}

static const char *changed_paths(VfsWatch *watch)
{
    VfsListing listing;
    OK(vfs_watch_poll(watch, &listing));
    const char *all = "";
    for (size_t i = 0; i < listing.count; i++) {
        const VfsEntry *entry = &listing.entries[i];
        all = text("%s%s%s ", all, entry->kind == VFS_KIND_DELETED ? "-" : "", entry->name);
    }
    vfs_listing_free(&listing);
    return all;
}

TEST(a_source_forwards_the_changes_of_a_folder_and_of_the_tree)
{
    Vfs *vfs = start_with_union("[mount base]\nsource = base\n", "tree");
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, "union", &watch));
    CHECK_TEXT(changed_paths(watch), "");
    put_text("base/own", "new");
    SHELL("mv extra/old extra/new");
    CHECK_TEXT(changed_paths(watch), "new -old own ");
    put_text("mod/late", "");
    OK(vfs_mount(vfs, "mod", NULL, NULL));
    CHECK_TEXT(changed_paths(watch), "late ");
    CHECK_TEXT(changed_paths(watch), "");
}

TEST(a_mounted_union_forwards_changes_as_a_source_and_as_a_filter)
{
    Vfs *vfs = start_with_union("", "memory");
    VfsMount *source = NULL;
    OK(vfs_mount(vfs, "/", &(VfsMountOptions){.devices = "union", .at = "a"}, &source));
    OK(vfs_mount(vfs, "base", &(VfsMountOptions){.devices = "union:disk", .at = "b"}, NULL));
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, NULL, &watch));
    put_text("extra/old", "new");
    put_text("base/own", "new");
    CHECK_TEXT(changed_paths(watch), "a/old b/old b/own ");
    OK(vfs_unmount(vfs, source));
    CHECK_MENTIONS(changed_paths(watch), "-a");
    put_text("extra/old", "newer");
    CHECK_TEXT(changed_paths(watch), "b/old ");
}
