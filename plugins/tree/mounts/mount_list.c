/* Tells a game, and vfs_check, what is mounted and what was skipped. */
#include "../patches/patches.h"
#include "../search/search.h"
#include "vfs_text.h"

#include <string.h>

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

/* ---- Matches that supply nothing ---- */

/* Ends the walk, as if by a failure, at the first file or marker. */
static VfsStatus stop_at_content(void *context, const char *path, VfsKind kind)
{
    (void)context;
    (void)path;
    return kind == VFS_KIND_FOLDER || kind == VFS_KIND_UNUSABLE ? VFS_OK : VFS_ERROR_EXISTS;
}

/* Replaces the name that starts at `path + start` with one that the layer has in any ASCII case.
 * `path` ends after that name. */
static bool respell_last_name(Layer *layer, char *path, size_t start)
{
    char folder[VFS_MAX_PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%.*s", (int)(start > 0 ? start - 1 : 0), path);
    char *name = path + start;
    VfsListing listing;
    (void)listing_make(&layer->public, folder, false, &listing);
    bool is_found = false;
    for (size_t i = 0; i < listing.count && !is_found; i++) {
        const char *other = listing.entries[i].name;
        is_found = strlen(other) == strlen(name) && pattern_matches_name(name, other, true);
        if (is_found)
            memcpy(name, other, strlen(other) + 1);
    }
    vfs_listing_free(&listing);
    return is_found;
}

/* Whether the member's layer has its subtree in other letters. `out` holds VFS_MAX_PATH_BYTES. */
static bool find_other_spelling(const Member *member, char *out)
{
    const char *subtree = member_subtree(member);
    for (size_t start = 0; start < strlen(subtree);) {
        size_t end = start + strcspn(subtree + start, "/");
        if (start > 0)
            out[start - 1] = '/';
        memcpy(out + start, subtree + start, end - start);
        out[end] = '\0';
        if (!respell_last_name(member->layer, out, start))
            return false;
        start = end + 1;
    }
    return subtree[0] != '\0' && strcmp(out, subtree) != 0;
}

/* Takes the members of one match, and leaves the reason as the thread's error. */
static VfsStatus explain_empty(const Member *members, size_t count)
{
    const VfsMount *mount = members->mount;
    const VfsStatus status = VFS_ERROR_NOT_FOUND;
    for (size_t i = 0; i < count && !mount->ignores_case; i++) {
        char spelling[VFS_MAX_PATH_BYTES];
        if (find_other_spelling(&members[i], spelling))
            return fail(status,
                        "it has %s, and \"only\" admits %s, which differs in letter case; see "
                        "\"ignore_case\"",
                        spelling, member_subtree(&members[i]));
    }
    if (mount->subtrees.count > 0 && mount->from)
        return fail(status, "it has no file that \"only\" admits");
    if (mount->subtrees.count > 0)
        return fail(status, "it has no file that \"only\" admits; if all of it is in one top "
                            "folder, see \"from\"");
    if (mount->from)
        return fail(status, "it has no file in the folder that \"from\" names");
    return fail(status, "it has no files");
}

/* Takes the members of one match. One that cannot be listed is taken to have files. */
static VfsStatus visit_if_idle(const Overlay *overlay, const Member *members, size_t count,
                               VfsSkippedFunction *visit, void *context)
{
    bool is_replaced = true;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++) {
        if (!overlay_searches(overlay, &members[i]))
            continue;
        is_replaced = false;
        status = member_walk(&members[i], members[i].at, stop_at_content, NULL);
    }
    if (status == VFS_ERROR_NO_MEMORY)
        return status;
    error_reset();
    if (status != VFS_OK)
        return VFS_OK;

    char reason[ERROR_TEXT_BYTES];
    VfsSkipped idle = {sizeof idle, members->set->mount, members->match->origin, VFS_OK, reason};
    if (is_replaced) {
        (void)snprintf(reason, sizeof reason, "it is replaced by %s",
                       replacer_of(overlay, members));
    } else {
        idle.status = explain_empty(members, count);
        vfs_escape(reason, sizeof reason, error_text(idle.status));
        error_reset();
    }
    visit(context, &idle);
    return VFS_OK;
}

static VfsStatus visit_idle_matches(const Overlay *overlay, const MatchSet *set,
                                    VfsSkippedFunction *visit, void *context)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < set->count && !set->mount->writable && status == VFS_OK; i++) {
        size_t count = set->member_count / set->count;
        const Member *members = &set->members[(set->count - 1 - i) * count];
        status = visit_if_idle(overlay, members, count, visit, context);
    }
    return status;
}

/* ---- Telling of them, and of what was skipped ---- */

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
        status = visit_idle_matches(overlay, set, visit, context);
    }
    overlay_release(overlay);
    return error_finish(status, NULL, NULL);
}

static void warn_of_idle(void *report, const VfsSkipped *idle)
{
    report_warning(report, idle->mount->source_line,
                   fail(VFS_ERROR_CONFIG, "%s supplies nothing: %s", idle->path, idle->reason));
}

void mount_warn(const Overlay *overlay, const MatchSet *set, Report *report)
{
    int line = set->mount->source_line;
    for (const Skip *skip = set->skips; skip; skip = skip->next)
        report_warning(report, line, fail(VFS_ERROR_CONFIG, SKIP_FORMAT, skip->path, skip->reason));
    report_error(report, visit_idle_matches(overlay, set, warn_of_idle, report));
}
