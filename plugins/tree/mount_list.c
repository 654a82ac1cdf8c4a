/* Tells a game, and vfs_check, what is mounted and what was skipped. */
#include "tree.h"

/* The tree as a lookup would find it. Release `*out`, which is NULL after a failure. */
static VfsStatus hold_tree(Vfs *vfs, Overlay **out)
{
    Tree *tree = tree_of(vfs);
    *out = NULL;
    error_reset();
    VfsStatus status = sections_mount_all(tree);
    if (status == VFS_OK)
        *out = overlay_acquire_from(&tree->current);
    return status;
}

static VfsStatus visit_mount(Vfs *vfs, const MatchSet *set, VfsMountFunction *visit, void *context)
{
    const char **opened = memory_zeroed(vfs, (set->count + 1) * sizeof *opened);
    if (!opened)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < set->count; i++)
        opened[i] = set->matches[set->count - 1 - i]->origin;
    VfsMount *mount = set->mount;
    VfsMountInfo info = {.struct_size = sizeof info,
                         .mount = mount,
                         .source = mount->source,
                         .at = mount->at,
                         .priority = mount->order.priority,
                         .writable = mount->writable,
                         .opened = opened,
                         .opened_count = set->count};
    for (size_t i = 0; i < set->count; i++)
        info.replaces_others |= replaces_others(set->matches[i]);
    for (size_t i = 0; i < set->member_count; i++)
        info.has_paks |= set->members[i].has_lineage;
    visit(context, &info);
    memory_free(vfs, opened);
    return VFS_OK;
}

VfsStatus vfs_each_mount(Vfs *vfs, VfsMountFunction *visit, void *context)
{
    if (!vfs || !visit)
        return error_bad_call(__func__);
    Overlay *overlay = NULL;
    VfsStatus status = hold_tree(vfs, &overlay);
    for (size_t i = 0; status == VFS_OK && i < overlay_count(overlay, TRAIT_HEADS_SET); i++)
        status = visit_mount(vfs, overlay_member(overlay, TRAIT_HEADS_SET, i)->set, visit, context);
    overlay_release(overlay);
    return error_finish(status, NULL, NULL);
}

VfsStatus vfs_describe_mount(Vfs *vfs, VfsMount *mount, VfsMountFunction *visit, void *context)
{
    if (!vfs || !mount || !visit)
        return error_bad_call(__func__);
    error_reset();
    Tree *tree = tree_of(vfs);
    os_mutex_lock(&vfs->build_lock);
    VfsStatus status = tree_check_has_mount(tree, mount);
    Overlay *overlay = overlay_acquire_from(&tree->current);
    os_mutex_unlock(&vfs->build_lock);
    if (status == VFS_OK)
        status = visit_mount(vfs, overlay_set_of(overlay, mount), visit, context);
    overlay_release(overlay);
    return error_finish(status, NULL, NULL);
}

VfsStatus vfs_each_skipped(Vfs *vfs, VfsSkippedFunction *visit, void *context)
{
    if (!vfs || !visit)
        return error_bad_call(__func__);
    Overlay *overlay = NULL;
    VfsStatus status = hold_tree(vfs, &overlay);
    for (size_t i = 0; status == VFS_OK && i < overlay_count(overlay, TRAIT_HEADS_SET); i++) {
        const MatchSet *set = overlay_member(overlay, TRAIT_HEADS_SET, i)->set;
        for (const Skip *skip = set->skips; skip; skip = skip->next) {
            VfsSkipped skipped = {sizeof skipped, set->mount, skip->path, skip->status,
                                  skip->reason};
            visit(context, &skipped);
        }
    }
    overlay_release(overlay);
    return error_finish(status, NULL, NULL);
}

/* Ends the walk, as if by a failure, at the first file or marker. */
static VfsStatus stop_at_content(void *context, const char *path, VfsKind kind)
{
    (void)context;
    (void)path;
    return kind == VFS_KIND_FOLDER || kind == VFS_KIND_UNUSABLE ? VFS_OK : VFS_ERROR_EXISTS;
}

/* Takes the members of one match. One that cannot be listed is taken to have files. */
static bool supplies_nothing(const Overlay *overlay, const Member *members, size_t count)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        if (overlay_searches(overlay, &members[i]))
            status = member_walk(&members[i], members[i].at, stop_at_content, NULL);
    error_reset();
    return status == VFS_OK;
}

static const char *why_empty(const VfsMount *mount)
{
    if (mount->subtrees.count > 0)
        return "it has no file that \"only\" admits; if all of it is in one top folder, see "
               "\"from\"";
    return mount->from ? "it has no file in the folder that \"from\" names" : "it has no files";
}

void mount_warn(const Overlay *overlay, const MatchSet *set, Report *report)
{
    int line = set->mount->source_line;
    for (const Skip *skip = set->skips; skip; skip = skip->next)
        report_warning(report, line, fail(VFS_ERROR_CONFIG, SKIP_FORMAT, skip->path, skip->reason));
    for (size_t i = 0; i < set->count && !set->mount->writable; i++) {
        size_t count = set->member_count / set->count;
        if (supplies_nothing(overlay, &set->members[(set->count - 1 - i) * count], count))
            report_warning(report, line,
                           fail(VFS_ERROR_CONFIG, "%s supplies nothing: %s",
                                set->matches[i]->origin, why_empty(set->mount)));
    }
}
