/* Which layer supplies a path, and what it hides. */
#include "../device/device.h"
#include "inspect.h"

#include <stdlib.h>
#include <string.h>

typedef struct Found {
    VfsSupplier supplier;
    const Member *member;
    uint32_t rank;      /* below which it hides */
    bool is_cover;      /* it is not the file or folder asked for, but hides that in lower layers */
    bool is_superseded; /* it is a patch's deletion, or no longer a part of its family's version */
    uint32_t family;    /* of one that is superseded */
} Found;

typedef struct Inquiry {
    Layer *top;
    Overlay *overlay; /* NULL if the stack has none */
    NameIndex *snapshot;
    Member alone; /* stands for the source then */
    Found *found;
    size_t count;
    size_t capacity;
    bool has_current; /* something that is not superseded has been found for this spelling */
    /* Or else a file that a thousand mods have would cost a million questions. */
    bool stops_at_hidden_file;
    PathList paths; /* that the suppliers point to */
} Inquiry;

static VfsStatus add_found(Inquiry *inquiry, const Place *place, size_t path_bytes, Found found)
{
    Vfs *vfs = place->member->layer->vfs;
    if (!VFS_RESERVE(&vfs->host, inquiry->found, inquiry->capacity, inquiry->count + 1))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = found.is_superseded ? family_of(place, &found.family) : VFS_OK;
    if (status == VFS_OK)
        status = path_list_add(vfs, &inquiry->paths, "", place->path);
    if (status != VFS_OK)
        return status;
    char *path = inquiry->paths.paths[inquiry->paths.count - 1];
    path[path_bytes] = '\0';
    found.supplier.source = place->member->match->origin;
    found.supplier.path = path;
    found.member = place->member;
    inquiry->found[inquiry->count++] = found;
    inquiry->has_current |= !found.is_superseded && found.rank == place->rank;
    return VFS_OK;
}

/* A folder that replaces the lower ones is, to a path that it lacks, a deletion. */
static VfsStatus add_cover(Inquiry *inquiry, const Place *place)
{
    Cover cover;
    VfsStatus status = place_cover(place, &cover);
    if (status != VFS_OK || (!cover.kind && !cover.change))
        return status;
    bool is_file = cover.kind == VFS_KIND_FILE || cover.change == VFS_KIND_FILE;
    Found found = {.supplier.kind = is_file ? VFS_KIND_FILE : VFS_KIND_DELETED,
                   .rank = cover.kind ? cover.last_rank : place->rank,
                   .is_cover = true,
                   .is_superseded = !cover.kind};
    return add_found(inquiry, place, cover.path_bytes, found);
}

static VfsStatus add_supplier(Inquiry *inquiry, const Place *place, VfsKind kind)
{
    VfsStatus status = VFS_OK;
    if (place->layer && place->path[0] != '\0' && may_have_family(place))
        status = family_check_current(place, place->path);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    Found found = {.supplier.kind = kind, .rank = place->rank, .is_superseded = status != VFS_OK};
    return add_found(inquiry, place, place->layer ? strlen(place->path) : 0, found);
}

static VfsStatus ask_at(const Place *place, void *context)
{
    Inquiry *inquiry = context;
    VfsStat stat;
    VfsStatus status = place_stat(place, VFS_STAT_STORED, &stat);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    bool is_file = status == VFS_OK && stat.kind == VFS_KIND_FILE;
    bool is_folder = status == VFS_OK && stat.kind == VFS_KIND_FOLDER;
    bool is_below_another = inquiry->has_current;

    status = VFS_OK;
    if (is_file || is_folder)
        status = add_supplier(inquiry, place, stat.kind);
    /* A marker beside a file takes effect once a patch has deleted the file. */
    if (status == VFS_OK && (!is_file || inquiry->found[inquiry->count - 1].is_superseded))
        status = add_cover(inquiry, place);
    if (status != VFS_OK || (is_file && is_below_another && inquiry->stops_at_hidden_file))
        return status;
    return VFS_ERROR_NOT_FOUND;
}

static bool supersedes_any(const Found *cover, const Found *end)
{
    for (const Found *lower = cover + 1; lower < end; lower++)
        if (lower->is_superseded && !lower->is_cover && lower->family == cover->family)
            return true;
    return false;
}

/* A patch's deletion is told of only if its bases had the path. */
static void drop_idle_deletions(Inquiry *inquiry, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < inquiry->count; i++) {
        const Found *found = &inquiry->found[i];
        if (!found->is_superseded || !found->is_cover ||
            supersedes_any(found, inquiry->found + inquiry->count))
            inquiry->found[kept++] = *found;
    }
    inquiry->count = kept;
}

static VfsStatus ask_for_spelling(void *context, const char *path)
{
    Inquiry *inquiry = context;
    size_t first = inquiry->count;
    inquiry->has_current = false;
    Search search = {.visit = ask_at,
                     .context = inquiry,
                     .sees_hidden = true,
                     .sees_superseded = true,
                     .snapshot = inquiry->snapshot};
    Place alone = {&inquiry->alone, .layer = (VfsLayer *)inquiry->alone.layer, .path = path};
    VfsStatus status;
    if (inquiry->overlay)
        status = overlay_search(inquiry->overlay, path, &search);
    else
        status = ask_at(&alone, inquiry);
    drop_idle_deletions(inquiry, first);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* Among the spellings in one layer a folder wins, then a file. Covers come last. */
static int precedence(const Found *found)
{
    if (found->is_cover)
        return found->supplier.kind == VFS_KIND_FILE ? 2 : 3;
    return found->supplier.kind == VFS_KIND_FOLDER ? 0 : 1;
}

static int compare_found(const void *left_found, const void *right_found)
{
    const Found *left = left_found;
    const Found *right = right_found;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    int order = precedence(left) - precedence(right);
    return order != 0 ? order : strcmp(left->supplier.path, right->supplier.path);
}

/* Several spellings can meet one cover, and several subtrees share the folders above them. */
static bool repeats(const Found *found, const Found *before)
{
    if (found->is_cover)
        return found->rank == before->rank && (found->is_superseded || !before->is_superseded);
    const Member *member = found->member;
    if (member->mount != before->member->mount || member->layer != before->member->layer)
        return false;
    /* A layer that ignores case gives one file for all spellings. */
    const char *rest =
        layer_path_inside(member->layer, found->supplier.path, before->supplier.path);
    return rest && rest[0] == '\0';
}

/* What a patch has deleted is left out if a lower mount shows in its place. */
static size_t first_to_tell(const Inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->count; i++)
        if (!inquiry->found[i].is_superseded)
            return inquiry->found[i].is_cover ? 0 : i;
    return 0;
}

/* Orders what was found, drops what repeats, and says what is hidden. */
static void settle(Inquiry *inquiry)
{
    Found *all = inquiry->found;
    if (inquiry->count > 1)
        qsort(all, inquiry->count, sizeof *all, compare_found);
    size_t kept = 0;
    bool is_merging = true;
    for (size_t i = first_to_tell(inquiry); i < inquiry->count; i++) {
        Found found = all[i];
        if (kept == 0 || !found.is_superseded)
            is_merging = is_merging && found.supplier.kind == VFS_KIND_FOLDER;
        found.supplier.is_hidden = kept > 0 && (!is_merging || found.is_superseded);
        if (kept == 0 || !repeats(&found, &all[kept - 1]))
            all[kept++] = found;
    }
    inquiry->count = kept;
}

static VfsStatus inquire(Inquiry *inquiry, const char *path)
{
    inquiry->count = 0;
    path_list_free(inquiry->top->vfs, &inquiry->paths);
    VfsStatus status = layer_translate(inquiry->top, path, ask_for_spelling, inquiry);
    settle(inquiry);
    return status;
}

/* Always end one that was begun, whatever the result. */
static VfsStatus inquiry_begin(Inquiry *inquiry, Layer *top)
{
    static char root[] = "";
    static const VfsMount at_root = {.at = root};
    Layer *bottom = layer_bottom(top);
    *inquiry = (Inquiry){.top = top};
    if (layer_is_overlay(bottom)) {
        inquiry->overlay = overlay_acquire(bottom);
        return VFS_OK;
    }
    inquiry->alone = (Member){&at_root, match_new(layer_retain(bottom)), bottom, .at = root};
    return inquiry->alone.match ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void inquiry_end(Inquiry *inquiry)
{
    Vfs *vfs = inquiry->top->vfs;
    memory_free(vfs, inquiry->snapshot);
    overlay_release(inquiry->overlay);
    match_release(inquiry->alone.match);
    path_list_free(vfs, &inquiry->paths);
    memory_free(vfs, inquiry->found);
}

VfsStatus vfs_which(Vfs *vfs, const char *devices, const char *path, VfsSupplierFunction *visit,
                    void *context)
{
    if (!visit)
        return error_bad_call(__func__);
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status != VFS_OK)
        return call_end(&call, status);
    Inquiry inquiry;
    status = inquiry_begin(&inquiry, call.top);
    if (status == VFS_OK)
        status = inquire(&inquiry, call.path);
    for (size_t i = 0; i < inquiry.count && status == VFS_OK; i++)
        visit(context, &inquiry.found[i].supplier);
    if (status == VFS_OK && inquiry.count == 0)
        status = VFS_ERROR_NOT_FOUND;
    inquiry_end(&inquiry);
    return call_end(&call, status);
}

typedef struct Conflicts {
    Inquiry inquiry;
    VfsListBuilder paths;
} Conflicts;

/* Listed as the first hidden file spells it, so that all its spellings make one entry. */
static VfsStatus add_if_conflict(void *context, const char *path, VfsKind kind)
{
    Conflicts *conflicts = context;
    Inquiry *inquiry = &conflicts->inquiry;
    if (kind == VFS_KIND_FOLDER)
        return VFS_OK;
    VfsStatus status = inquire(inquiry, path);
    for (size_t i = 1; i < inquiry->count && status == VFS_OK; i++) {
        const Found *hidden = &inquiry->found[i];
        if (hidden->is_cover || hidden->supplier.kind != VFS_KIND_FILE)
            continue;
        char spelt[VFS_MAX_PATH_BYTES];
        status = path_join(spelt, hidden->member->mount->at, hidden->supplier.path);
        return status == VFS_OK ? listing_add_path(&conflicts->paths, spelt, VFS_KIND_FILE)
                                : status;
    }
    return status;
}

/* A conflict with a layer that has no names shows from the other side, unless that has none too. */
static VfsStatus find_conflicts(Conflicts *conflicts)
{
    Overlay *overlay = conflicts->inquiry.overlay;
    if (!overlay)
        return VFS_OK;
    conflicts->inquiry.snapshot = overlay_snapshot(overlay, "");
    const Layer *nameless = NULL;
    for (size_t rank = 0; rank < overlay->member_count; rank++) {
        const Member *member = overlay_member(overlay, TRAIT_SEARCHED, rank);
        VfsStatus status = member_walk(member, member->at, add_if_conflict, conflicts);
        if (status == VFS_ERROR_UNSUPPORTED && (!nameless || nameless == member->layer))
            nameless = member->layer;
        else if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

static VfsStatus tell_of_conflict(Inquiry *inquiry, const char *path, VfsConflictFunction *visit,
                                  void *context)
{
    Vfs *vfs = inquiry->top->vfs;
    VfsStatus status = inquire(inquiry, path);
    if (status != VFS_OK || inquiry->count == 0)
        return status;
    VfsSupplier *suppliers = memory_resize(vfs, NULL, inquiry->count * sizeof *suppliers);
    if (!suppliers)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < inquiry->count; i++)
        suppliers[i] = inquiry->found[i].supplier;
    visit(context, path, suppliers, inquiry->count);
    memory_free(vfs, suppliers);
    return VFS_OK;
}

/* `visit` may be NULL. */
static VfsStatus list_conflicts(Vfs *vfs, const char *devices, VfsConflictFunction *visit,
                                void *context, VfsListing *out)
{
    *out = (VfsListing){0};
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, "");
    if (status != VFS_OK)
        return call_end(&call, status);
    Conflicts conflicts = {.paths.vfs = vfs};
    status = inquiry_begin(&conflicts.inquiry, call.top);
    conflicts.inquiry.stops_at_hidden_file = true;
    if (status == VFS_OK)
        status = find_conflicts(&conflicts);
    status = listing_finish(&conflicts.paths, status, false, out);
    conflicts.inquiry.stops_at_hidden_file = false;
    for (size_t i = 0; visit && i < out->count && status == VFS_OK; i++)
        status = tell_of_conflict(&conflicts.inquiry, out->entries[i].name, visit, context);
    inquiry_end(&conflicts.inquiry);
    call.typed_path = NULL;
    return call_end(&call, status);
}

VfsStatus vfs_conflicts(Vfs *vfs, const char *devices, VfsListing *out)
{
    if (!out)
        return error_bad_call(__func__);
    return list_conflicts(vfs, devices, NULL, NULL, out);
}

VfsStatus vfs_each_conflict(Vfs *vfs, const char *devices, VfsConflictFunction *visit,
                            void *context)
{
    if (!visit)
        return error_bad_call(__func__);
    VfsListing paths;
    VfsStatus status = list_conflicts(vfs, devices, visit, context, &paths);
    vfs_listing_free(&paths);
    return status;
}
