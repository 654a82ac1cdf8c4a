/* Which layer supplies a path, and what it hides. */
#include "tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct Found {
    VfsSupplier supplier;
    const Member *member;
    bool is_cover; /* it is not the file or folder asked for, but hides that in lower layers */
} Found;

typedef struct Inquiry {
    Layer *top;
    Overlay *overlay; /* NULL if the stack has none */
    Member alone;     /* stands for the source then */
    Found *found;
    size_t count;
    size_t capacity;
    size_t count_before; /* this spelling was asked for */
    /* Or else a file that a thousand mods have would cost a million questions. */
    bool stops_at_hidden_file;
    PathList paths; /* that the suppliers point to */
} Inquiry;

static VfsStatus add_found(Inquiry *inquiry, const Place *place, size_t path_bytes, Found found)
{
    Vfs *vfs = place->member->layer->vfs;
    Found *all =
        memory_reserve(vfs, inquiry->found, &inquiry->capacity, inquiry->count + 1, sizeof *all);
    if (!all)
        return VFS_ERROR_NO_MEMORY;
    inquiry->found = all;
    VfsStatus status = path_list_add(vfs, &inquiry->paths, "", place->path);
    if (status != VFS_OK)
        return status;
    char *path = inquiry->paths.paths[inquiry->paths.count - 1];
    path[path_bytes] = '\0';
    found.supplier.source = place->member->match->origin;
    found.supplier.path = path;
    found.member = place->member;
    all[inquiry->count++] = found;
    return VFS_OK;
}

/* A folder that replaces the lower ones is, to a path that it lacks, a deletion. */
static VfsStatus add_cover(Inquiry *inquiry, const Place *place)
{
    Cover cover;
    VfsStatus status = place_cover(place, &cover);
    if (status != VFS_OK || !cover.kind)
        return status;
    VfsKind kind = cover.kind == VFS_KIND_FILE ? VFS_KIND_FILE : VFS_KIND_DELETED;
    Found found = {.supplier.kind = kind, .is_cover = true};
    return add_found(inquiry, place, cover.path_bytes, found);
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
    bool is_below_another = inquiry->count > inquiry->count_before;

    status = VFS_OK;
    if (is_file || is_folder) {
        Found found = {.supplier.kind = stat.kind};
        status = add_found(inquiry, place, place->layer ? strlen(place->path) : 0, found);
    }
    if (status == VFS_OK && !is_file)
        status = add_cover(inquiry, place);
    if (status != VFS_OK || (is_file && is_below_another && inquiry->stops_at_hidden_file))
        return status;
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus ask_for_spelling(void *context, const char *path)
{
    Inquiry *inquiry = context;
    inquiry->count_before = inquiry->count;
    Search search = {.visit = ask_at, .context = inquiry, .sees_hidden = true};
    VfsStatus status;
    if (inquiry->overlay)
        status = overlay_search(inquiry->overlay, path, &search);
    else
        status = ask_at(&(Place){&inquiry->alone, 0, &inquiry->alone.layer->public, path}, inquiry);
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
    if (left->member != right->member)
        return left->member < right->member ? -1 : 1;
    int order = precedence(left) - precedence(right);
    return order != 0 ? order : strcmp(left->supplier.path, right->supplier.path);
}

/* Several spellings can meet one cover, and several subtrees share the folders above them. */
static bool repeats(const Found *found, const Found *before)
{
    if (found->is_cover)
        return found->member == before->member;
    return found->member->mount == before->member->mount &&
           found->member->layer == before->member->layer &&
           strcmp(found->supplier.path, before->supplier.path) == 0;
}

/* Orders what was found, drops what repeats, and says what is hidden. */
static void settle(Inquiry *inquiry)
{
    Found *all = inquiry->found;
    if (inquiry->count > 1)
        qsort(all, inquiry->count, sizeof *all, compare_found);
    size_t kept = 0;
    bool is_merging = true;
    for (size_t i = 0; i < inquiry->count; i++) {
        Found found = all[i];
        is_merging = is_merging && found.supplier.kind == VFS_KIND_FOLDER;
        found.supplier.is_hidden = kept > 0 && !is_merging;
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
    inquiry->alone = (Member){&at_root, match_new(layer_retain(bottom)), bottom, root};
    return inquiry->alone.match ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void inquiry_end(Inquiry *inquiry)
{
    Vfs *vfs = inquiry->top->vfs;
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
    const Overlay *overlay = conflicts->inquiry.overlay;
    const Layer *nameless = NULL;
    for (size_t rank = 0; overlay && rank < overlay->member_count; rank++) {
        const Member *member = &overlay->members[rank];
        VfsStatus status = member_walk(member, member->at, add_if_conflict, conflicts);
        if (status == VFS_ERROR_UNSUPPORTED && (!nameless || nameless == member->layer))
            nameless = member->layer;
        else if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

VfsStatus vfs_conflicts(Vfs *vfs, const char *devices, VfsListing *out)
{
    if (!out)
        return error_bad_call(__func__);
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
    inquiry_end(&conflicts.inquiry);
    call.typed_path = NULL;
    return call_end(&call, status);
}
