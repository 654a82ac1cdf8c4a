/* Mounts each operand of `vfs diff` in turn, so that neither shows in a `tree://` on the other
 * side.
 */
#include "diff.h"
#include "vfs_pak.h"

#include <stdlib.h>

typedef struct Survey {
    const Invocation *view;
    Side *side;
} Survey;

static VfsStatus add_entry(void *context, const char *path_in_tree, VfsKind kind)
{
    const Survey *survey = context;
    Side *side = survey->side;
    side->entries =
        with_room_for_one(side->entries, side->count, &side->capacity, sizeof(SideEntry));
    const char *path = path_as_shown(survey->view, path_in_tree);
    if (side->count > 0) {
        SideEntry *previous = &side->entries[side->count - 1];
        previous->has_children = vfs_path_inside(path, previous->path) != NULL;
    }
    SideEntry *entry = &side->entries[side->count++];
    *entry = (SideEntry){.path = allocated(strdup(path)), .kind = kind};
    if (kind == VFS_KIND_FILE)
        (void)vfs_locate(survey->view->vfs, "tree", path_in_tree, &entry->position);
    return VFS_OK;
}

static VfsStatus identify(const Invocation *view, SideEntry *file)
{
    char path[MESSAGE_BYTES];
    (void)snprintf(path, sizeof path, "%s%s%s", view->root, view->root[0] ? "/" : "", file->path);
    VfsStat stat;
    VfsStatus status = vfs_stat(view->vfs, "tree", path, &stat);
    if (status != VFS_OK)
        return status;
    file->size = stat.size;
    return vfs_content_id(view->vfs, "tree", path, &file->id);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const SideEntry *)left)->path, ((const SideEntry *)right)->path);
}

static int compare_positions(const void *left, const void *right)
{
    int order = vfs_compare_positions(((const SideEntry *)left)->position,
                                      ((const SideEntry *)right)->position);
    return order != 0 ? order : compare_paths(left, right);
}

static bool path_in_tree_of(const char *source, char out[MESSAGE_BYTES + 1])
{
    size_t scheme_bytes = strlen(TREE_SCHEME);
    return strncmp(source, TREE_SCHEME, scheme_bytes) == 0 && tidy_path(source + scheme_bytes, out);
}

/* The whole tree is what a game sees, where markers have done their work already. */
static bool compares_markers(const Invocation *call)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        char folder[MESSAGE_BYTES + 1];
        if (path_in_tree_of(call->operands[i], folder) && folder[0] == '\0')
            return false;
    }
    return true;
}

/* Files are read in the order in which they are stored, since a .tar.gz is slow to go back in. */
static VfsStatus read_side(const Invocation *view, Side *side)
{
    const char *devices = compares_markers(view) ? MARKER_FILTER ":tree" : "tree";
    VfsStatus status = vfs_walk(view->vfs, devices, view->root, add_entry, &(Survey){view, side});
    if (status != VFS_OK || side->count == 0)
        return status;
    qsort(side->entries, side->count, sizeof(SideEntry), compare_positions);
    for (size_t i = 0; i < side->count && status == VFS_OK; i++)
        if (side->entries[i].kind == VFS_KIND_FILE)
            status = identify(view, &side->entries[i]);
    qsort(side->entries, side->count, sizeof(SideEntry), compare_paths);
    return status;
}

/* Comparing trusts neither side, so a signed pak can be set beside the folder that it came from. */
static VfsStatus mount_side(const Invocation *view, const char *source, VfsMount **out)
{
    VfsMountOptions options = {.struct_size = sizeof options,
                               .devices = option_value(view, OPTION_DEVICES),
                               .at = view->root,
                               .allows_unsigned = true,
                               .follows_links = true};
    return vfs_mount(view->vfs, source, &options, out);
}

static bool enter_folder_of_tree(Invocation *view, const char *source)
{
    char folder[MESSAGE_BYTES + 1];
    if (!path_in_tree_of(source, folder))
        return false;
    VfsStat stat;
    if (vfs_stat(view->vfs, "tree", folder, &stat) != VFS_OK || stat.kind != VFS_KIND_FOLDER)
        return false;
    memcpy(view->root, folder, strlen(folder) + 1); /* it fits, since the library took it */
    return true;
}

/* Leaves `*mount` NULL for the tree or a folder of it, which is there already. */
static VfsStatus show_alone(Invocation *view, const char *source, VfsMount **mount)
{
    *mount = NULL;
    if (enter_folder_of_tree(view, source))
        return VFS_OK;
    choose_root(view, source);
    return mount_side(view, source, mount);
}

/* A patch is no version by itself, so it is laid over the old side. */
static VfsStatus show_new_side(Invocation *view, const char *source, VfsMount *old_mount)
{
    Invocation old_view = *view;
    VfsMount *mount = NULL;
    VfsStatus status = old_mount ? vfs_unmount(view->vfs, old_mount) : VFS_OK;
    if (status == VFS_OK)
        status = show_alone(view, source, &mount);
    if (status != VFS_ERROR_CONFIG)
        return status;
    if (!is_patch(view->vfs, source))
        return show_alone(view, source, &mount); /* for its message, which asking has replaced */
    *view = old_view;
    status = old_mount ? mount_side(view, view->operands[0], NULL) : VFS_OK;
    return status == VFS_OK ? mount_side(view, source, NULL) : status;
}

VfsStatus sides_read(const Invocation *call, Side *old, Side *new)
{
    Invocation view = *call;
    VfsMount *old_mount = NULL;
    VfsStatus status = add_marker_filter(call->vfs);
    if (status == VFS_OK)
        status = show_alone(&view, call->operands[0], &old_mount);
    if (status == VFS_OK)
        status = read_side(&view, old);
    if (status == VFS_OK)
        status = show_new_side(&view, call->operands[1], old_mount);
    if (status == VFS_OK)
        status = read_side(&view, new);
    return status;
}

void side_free(Side *side)
{
    for (size_t i = 0; i < side->count; i++)
        free(side->entries[i].path);
    free(side->entries);
}
