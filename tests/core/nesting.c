/* Devices that open other stacks, and stacks that come to contain themselves that way. */
#include "test.h"
#include "vfs_plugin.h"

static VfsLayer **inner_of(const VfsLayer *layer)
{
    return layer->state;
}

static VfsStatus via_create(VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    const char *list = host->option(layer, "list");
    if (host->option(layer, "is_private"))
        return host->open_location(host, list, "", inner_of(layer));
    return host->open_stack(host, list, inner_of(layer));
}

static void via_destroy(VfsLayer *layer)
{
    layer->host->release_layer(*inner_of(layer));
}

static VfsStatus via_open(VfsHandle *file, const char *path)
{
    return file->host->open(*inner_of(file->layer), path, file->mode, &file->below);
}

static VfsStatus via_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    return layer->host->stat(*inner_of(layer), path, detail, out);
}

static VfsStatus via_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    return layer->host->list_into(*inner_of(layer), path, out);
}

static VfsStatus via_make_folder(VfsLayer *layer, const char *path)
{
    return layer->host->make_folder(*inner_of(layer), path);
}

static Vfs *start_with_via(const char *list)
{
    static const VfsOption options[] = {
        {"list", VFS_OPTION_TEXT, NULL, ""}, {"is_private", VFS_OPTION_TEXT, NULL, ""}, {0}};
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "via",
                                         .roles = VFS_ROLE_SOURCE,
                                         .layer_bytes = sizeof(VfsLayer *),
                                         .options = options,
                                         .create = via_create,
                                         .destroy = via_destroy,
                                         .open = via_open,
                                         .stat = via_stat,
                                         .list = via_list,
                                         .make_folder = via_make_folder};
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &device, NULL));
    OK(vfs_set_option(vfs, "via", "list", list));
    return vfs;
}

TEST(a_stack_that_opens_itself_is_an_error)
{
    Vfs *vfs = start_with_via("memory:via");
    CHECK_MENTIONS(load(vfs, "via", "file"), "contains itself|via");
    OK(vfs_set_option(vfs, "via", "is_private", "yes"));
    CHECK_MENTIONS(load(vfs, "via", "file"), "contains itself|via");
    OK(vfs_set_option(vfs, "via", "list", "memory"));
    OK(save(vfs, "via", "file", "fine"));
    CHECK_TEXT(load(vfs, "via", "file"), "fine");
}

TEST(so_is_a_mount_that_leads_back_to_the_tree)
{
    Vfs *vfs = start_with_via("tree");
    put_text("base/file", "base");
    VfsMount *loop = NULL;
    OK(vfs_mount(vfs, "base", NULL, NULL));
    OK(vfs_mount(vfs, "via://", &(VfsMountOptions){.devices = "via", .writable = true}, &loop));
    VfsStat stat;
    CHECK_MENTIONS(load(vfs, NULL, "file"), "contains itself");
    CHECK_MENTIONS(list(vfs, NULL, ""), "contains itself");
    FAILS(vfs_stat(vfs, NULL, "file", &stat), CONFIG, "contains itself");
    FAILS(vfs_make_folder(vfs, NULL, "new"), CONFIG, "contains itself");
    FAILS(save(vfs, NULL, "new", ""), CONFIG, "contains itself");
    OK(vfs_unmount(vfs, loop));
    CHECK_TEXT(load(vfs, NULL, "file"), "base");
}

TEST(the_longest_list_over_a_mount_with_the_longest_list_is_no_loop)
{
    const char *filters = "";
    for (int i = 0; i < 15; i++)
        filters = text("%strace:", filters);
    Vfs *vfs = start("");
    VfsMountOptions options = {.devices = text("%sdisk", filters), .writable = true};
    OK(vfs_mount(vfs, "saves", &options, NULL));
    OK(save(vfs, text("%stree", filters), "slot", "deep"));
    CHECK_TEXT(load(vfs, text("%stree", filters), "slot"), "deep");
}

static void make_folder_at_destroy(VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    VfsLayer *disk = NULL;
    if (host->open_location(host, NULL, "last-words", &disk) == VFS_OK)
        (void)host->make_folder(disk, "last-words");
    host->release_layer(disk);
}

TEST(a_mounted_device_can_still_open_a_stack_while_it_is_destroyed)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "diary",
                                         .roles = VFS_ROLE_FILTER,
                                         .destroy = make_folder_at_destroy};
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &device, NULL));
    OK(vfs_mount(vfs, ".", &(VfsMountOptions){.devices = "diary:disk"}, NULL));
    destroy_adopted();
    CHECK(exists("last-words"));
}

static VfsStatus open_in_tree(VfsHandle *file, const char *path)
{
    VfsLayer *tree = NULL;
    VfsStatus status = file->host->open_stack(file->host, NULL, &tree);
    if (status == VFS_OK)
        status = file->host->open(tree, path, file->mode, &file->below);
    file->host->release_layer(tree);
    return status;
}

TEST(an_archive_that_leads_back_to_the_tree_is_an_error)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "links",
                                         .roles = VFS_ROLE_ARCHIVE,
                                         .open = open_in_tree};
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &device, NULL));
    OK(vfs_mount(vfs, "vfs.conf", &(VfsMountOptions){.devices = "links:disk"}, NULL));
    CHECK_MENTIONS(load(vfs, NULL, "file"), "contains itself");
}
