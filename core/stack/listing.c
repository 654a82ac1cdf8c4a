/* Collects what devices list into a sorted listing, and walks folders. */
#include "listing.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

/* A builder's `text` holds, for each entry: this, its name and its problem, both ending in NUL. */
typedef struct Record {
    uint32_t rank;
    uint32_t turn;
    VfsKind kind;
} Record;

/* What is left must be a name: not "", "." or "..". */
static inline bool take_suffix(const char *name, size_t *bytes, const char *suffix)
{
    size_t suffix_bytes = strlen(suffix);
    if (*bytes <= suffix_bytes || memcmp(name + *bytes - suffix_bytes, suffix, suffix_bytes) != 0)
        return false;
    size_t end = *bytes - suffix_bytes;
    size_t start = end;
    while (start > 0 && name[start - 1] != '/')
        start--;
    if (end - start <= 2 && memcmp(name + start, "..", end - start) == 0)
        return false;
    *bytes = end;
    return true;
}

VfsKind marker_kind(const char *name, size_t *bytes, VfsKind kind)
{
    if (kind != VFS_KIND_FILE)
        return kind;
    if (take_suffix(name, bytes, VFS_MARKER_SUFFIX))
        return VFS_KIND_DELETED;
    if (take_suffix(name, bytes, VFS_REPLACE_SUFFIX))
        return KIND_REPLACING;
    return kind;
}

static bool is_second_path(const char *problem)
{
    return problem && strcmp(problem, VFS_SECOND_PATH) == 0;
}

static VfsStatus append(VfsListBuilder *list, const char *name, size_t name_bytes, VfsKind kind,
                        const char *problem)
{
    size_t problem_bytes = problem ? strlen(problem) : 0;
    size_t needed = list->text_bytes + sizeof(Record) + name_bytes + problem_bytes + 2;
    char *text = memory_reserve(list->vfs, list->text, &list->text_capacity, needed, 1);
    if (!text)
        return VFS_ERROR_NO_MEMORY;
    list->text = text;
    text += list->text_bytes;
    memcpy(text, &(Record){list->rank, list->turn, kind}, sizeof(Record));
    text += sizeof(Record);
    memcpy(text, name, name_bytes);
    text[name_bytes] = '\0';
    memcpy(text + name_bytes + 1, problem ? problem : "", problem_bytes + 1);
    list->text_bytes = needed;
    list->count++;
    return VFS_OK;
}

VfsStatus listing_add(VfsListBuilder *list, const char *name, size_t name_bytes, VfsKind kind,
                      const char *problem)
{
    /* Whatever an archive holds, a listed name must not lead anywhere but into its folder. */
    bool only_dots = name_bytes <= 2 && memcmp(name, "..", name_bytes) == 0;
    if (only_dots || memchr(name, '/', name_bytes) || memchr(name, '\0', name_bytes))
        return fail(VFS_ERROR_DAMAGED, "\"%.*s\" cannot be a name in a folder", (int)name_bytes,
                    name);
    if (memchr(name, '\\', name_bytes))
        return append(list, name, name_bytes, VFS_KIND_UNUSABLE,
                      "has a backslash in its name, which paths use as a separator");
    if (list->overlay_depth == 0)
        return append(list, name, name_bytes, kind, problem);
    kind = marker_kind(name, &name_bytes, kind);
    if (kind == KIND_REPLACING && !list->may_replace)
        return VFS_OK;
    if (is_second_path(problem) && !list->keeps_second_paths)
        return VFS_OK;
    return append(list, name, name_bytes, kind, problem);
}

VfsStatus listing_add_path(VfsListBuilder *list, const char *path, VfsKind kind)
{
    return append(list, path, strlen(path), kind, NULL);
}

static Record record_of(const char *name)
{
    Record record;
    memcpy(&record, name - sizeof record, sizeof record);
    return record;
}

static bool is_marker(const VfsEntry *entry)
{
    return entry->kind == VFS_KIND_DELETED || entry->kind == KIND_REPLACING;
}

static bool is_same_layer(const VfsEntry *one, const VfsEntry *other)
{
    return record_of(one->name).turn == record_of(other->name).turn;
}

/* A marker acts only on lower layers, so its own layer's file goes before it. */
static int compare_entries(const void *left_entry, const void *right_entry)
{
    const VfsEntry *left = left_entry;
    const VfsEntry *right = right_entry;
    int order = strcmp(left->name, right->name);
    if (order == 0 && is_same_layer(left, right))
        order = is_marker(left) - is_marker(right);
    return order != 0 ? order : (left->name > right->name) - (left->name < right->name);
}

/* `own` is the first entry of that name in the same layer, which may be `entry` itself. */
static bool hides_lower(const VfsEntry *entry, const VfsEntry *own)
{
    if (entry->kind == KIND_REPLACING)
        return own->kind == VFS_KIND_FOLDER;
    return entry == own && (entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_DELETED);
}

/* Makes one entry of all that have one name, which come from the top. False if there is none. */
static bool merge_entries(const VfsEntry *equal, size_t count, VfsEntry *out)
{
    const VfsEntry *top = NULL;
    const VfsEntry *own = NULL;
    for (const VfsEntry *entry = equal; entry < equal + count; entry++) {
        if (entry->kind != KIND_REPLACING && (!own || !is_same_layer(own, entry)))
            own = entry;
        if (!own || !is_same_layer(own, entry))
            continue;
        if (!top) {
            top = entry;
            *out = *top;
            continue;
        }
        /* A link in place of a lower layer's file must not take that name out of the list. */
        if (top->kind == VFS_KIND_FILE && entry->kind == VFS_KIND_FILE && !entry->problem)
            out->problem = NULL;
        if (!out->cut_rank && hides_lower(entry, own) &&
            (entry->rank > top->rank || entry->kind == KIND_REPLACING))
            out->cut_rank = cut_rank_of(entry->rank);
    }
    return top != NULL;
}

VfsStatus listing_sort(const VfsListBuilder *list, bool with_all, VfsListing *out)
{
    *out = (VfsListing){0};
    if (list->count == 0)
        return VFS_OK;
    VfsEntry *entries =
        memory_resize_detached(list->vfs, NULL, list->count * sizeof *entries + list->text_bytes);
    if (!entries)
        return VFS_ERROR_NO_MEMORY;

    const char *text = memcpy(entries + list->count, list->text, list->text_bytes);
    bool is_ascending = true; /* and so has no name twice */
    for (size_t i = 0; i < list->count; i++) {
        const char *name = text + sizeof(Record);
        const char *problem = name + strlen(name) + 1;
        Record record = record_of(name);
        entries[i] = (VfsEntry){name, record.kind, record.rank, problem[0] ? problem : NULL, 0};
        is_ascending = is_ascending && (i == 0 || strcmp(entries[i - 1].name, name) < 0);
        text = problem + strlen(problem) + 1;
    }
    if (!is_ascending)
        qsort(entries, list->count, sizeof *entries, compare_entries);

    *out = (VfsListing){.entries = entries, .owner = entries};
    for (size_t start = 0, end = 0; start < list->count; start = end) {
        VfsEntry merged = entries[start];
        end = start + 1;
        while (!is_ascending && end < list->count && strcmp(entries[end].name, merged.name) == 0)
            end++;
        bool exists = merged.kind != KIND_REPLACING;
        if (end > start + 1)
            exists = merge_entries(entries + start, end - start, &merged);
        if (exists && (with_all || entry_is_shown(&merged)))
            entries[out->count++] = merged;
    }
    return VFS_OK;
}

VfsStatus listing_finish(VfsListBuilder *list, VfsStatus status, bool with_all, VfsListing *out)
{
    *out = (VfsListing){0};
    if (status == VFS_OK)
        status = listing_sort(list, with_all, out);
    memory_free(list->vfs, list->text);
    return status;
}

VfsStatus listing_make(VfsLayer *layer, const char *path, bool with_all, VfsListing *out)
{
    VfsListBuilder list = {.vfs = layer_of(layer)->vfs};
    return listing_finish(&list, layer_list_into(layer, path, &list), with_all, out);
}

void vfs_listing_free(VfsListing *listing)
{
    if (listing) {
        memory_free_detached(listing->owner);
        *listing = (VfsListing){0};
    }
}

/* A folder that a walk is in. */
typedef struct Level {
    VfsListing listing;
    size_t next; /* entry to visit */
    size_t path_bytes;
} Level;

/* The levels are on the heap, since 2,000 of them would overflow a small thread's stack. */
typedef struct Walk {
    VfsLayer *layer;
    Level *levels;
    size_t depth;
    size_t capacity;
    char path[VFS_MAX_PATH_BYTES];
} Walk;

static VfsStatus enter_folder(Walk *walk)
{
    Level *levels = memory_reserve(layer_of(walk->layer)->vfs, walk->levels, &walk->capacity,
                                   walk->depth + 1, sizeof *levels);
    if (!levels)
        return VFS_ERROR_NO_MEMORY;
    walk->levels = levels;
    Level *level = &levels[walk->depth++];
    *level = (Level){.path_bytes = strlen(walk->path)};
    VfsStatus status = listing_make(walk->layer, walk->path, true, &level->listing);
    return status == VFS_OK ? VFS_OK : explain(status, "%s", walk->path[0] ? walk->path : "/");
}

static VfsStatus visit_next(Walk *walk, Level *level, EntryFunction *visit, void *context)
{
    const VfsEntry *entry = &level->listing.entries[level->next++];
    walk->path[level->path_bytes] = '\0';
    VfsStatus status = path_join(walk->path, walk->path, entry->name);
    if (status != VFS_OK)
        return explain(status, "%s", walk->path);
    status = visit(context, walk->path, entry);
    if (status != VFS_OK || entry->kind != VFS_KIND_FOLDER)
        return status;
    return !entry->problem || is_second_path(entry->problem) ? enter_folder(walk) : VFS_OK;
}

VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit, void *context)
{
    Walk walk = {.layer = layer};
    (void)snprintf(walk.path, sizeof walk.path, "%s", path);
    VfsStatus status = enter_folder(&walk);
    while (walk.depth > 0) {
        Level *level = &walk.levels[walk.depth - 1];
        if (status == VFS_OK && level->next < level->listing.count) {
            status = visit_next(&walk, level, visit, context);
        } else {
            vfs_listing_free(&level->listing);
            walk.depth--;
        }
    }
    memory_free(layer_of(layer)->vfs, walk.levels);
    return status;
}

VfsStatus path_list_add(Vfs *vfs, PathList *list, const char *folder, const char *name)
{
    char path[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_join(path, folder, name);
    if (status != VFS_OK)
        return status;
    char **paths =
        memory_reserve(vfs, list->paths, &list->capacity, list->count + 1, sizeof *paths);
    if (!paths)
        return VFS_ERROR_NO_MEMORY;
    list->paths = paths;
    if (!(paths[list->count] = memory_copy_text(vfs, path)))
        return VFS_ERROR_NO_MEMORY;
    list->count++;
    return VFS_OK;
}

static int compare_naturally(const void *left, const void *right)
{
    return text_compare_naturally(*(char *const *)left, *(char *const *)right);
}

void path_list_sort(PathList *list)
{
    if (list->count > 1)
        qsort(list->paths, list->count, sizeof *list->paths, compare_naturally);
}

bool path_list_has(const PathList *sorted, const char *path)
{
    return sorted->count > 0 &&
           bsearch(&path, sorted->paths, sorted->count, sizeof path, compare_naturally);
}

void path_list_free(Vfs *vfs, PathList *list)
{
    for (size_t i = 0; i < list->count; i++)
        memory_free(vfs, list->paths[i]);
    memory_free(vfs, list->paths);
    *list = (PathList){0};
}
