#include "layer_model.h"

#include <ctype.h>

static const char *parent_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? text("%.*s", (int)(slash - path), path) : "";
}

/* What follows `folder` in `path`: "" or "/rest". NULL if the path is elsewhere. */
static const char *after(const char *folder, const char *path, bool ignores_case)
{
    for (; *folder; folder++, path++)
        if (ignores_case ? tolower(*folder) != tolower(*path) : *folder != *path)
            return NULL;
    return *path == '\0' || *path == '/' ? path : NULL;
}

Item *items_find(Items *items, const char *path)
{
    for (size_t i = 0; i < items->count; i++)
        if (strcmp(items->all[i].path, path) == 0)
            return &items->all[i];
    return NULL;
}

void items_add(Items *items, Item item)
{
    const char *parent = parent_of(item.path);
    if (parent[0]) {
        items_add(items, (Item){.path = parent, .kind = VFS_KIND_FOLDER});
        const Item *folder = items_find(items, parent);
        if (!folder || folder->kind != VFS_KIND_FOLDER)
            return;
    }
    CHECK(items->count < COUNT(items->all));
    if (!items_find(items, item.path))
        items->all[items->count++] = item;
}

Items items_patch(Items *old, Items *new)
{
    Items patch = {0};
    for (const Item *item = new->all; item < new->all + new->count; item++) {
        const Item *was = items_find(old, item->path);
        if (!was || was->content != item->content)
            items_add(&patch, *item);
    }
    for (const Item *was = old->all; was < old->all + old->count; was++)
        if (!items_find(new, was->path))
            items_add(&patch, (Item){.path = was->path, .kind = VFS_KIND_DELETED});
    return patch;
}

static void place(Pile *pile, Item item, const char *source, const char *source_path)
{
    CHECK(pile->count < COUNT(pile->all));
    pile->all[pile->count++] = (Placed){item, source, source_path, pile->rank_count, false, NULL};
}

static void place_folders(Pile *pile, const char *deepest, const char *source)
{
    for (const char *path = deepest; path[0]; path = parent_of(path))
        place(pile, (Item){.path = path, .kind = VFS_KIND_FOLDER}, source, "");
}

static const char *inside(const char *at, const char *path)
{
    return at[0] ? text("%s/%s", at, path) : path;
}

static bool is_superseded(ModelLayer layer, const Item *item)
{
    for (const Items *patch = layer.all + layer.number + 1; patch < layer.all + layer.count;
         patch++) {
        for (const Item *change = patch->all; change < patch->all + patch->count; change++) {
            const char *rest = after(change->path, item->path, false);
            if (rest &&
                (change->kind != VFS_KIND_FOLDER || (!rest[0] && item->kind != change->kind)))
                return true;
        }
    }
    return layer.number > 0 && item->kind == VFS_KIND_DELETED;
}

void pile_add(Pile *pile, ModelLayer layer, const char *source, const char *at, const char *only)
{
    Items *items = &layer.all[layer.number];
    bool is_patch = layer.number > 0;
    const Item *subtree = only ? items_find(items, only) : NULL;
    bool has_subtree =
        subtree && subtree->kind != VFS_KIND_DELETED && !is_superseded(layer, subtree);
    place_folders(pile, has_subtree ? parent_of(inside(at, only)) : at, source);
    for (size_t i = 0; i < items->count; i++) {
        Item item = items->all[i];
        if (only && is_patch && item.kind != VFS_KIND_FOLDER && after(item.path, only, false) &&
            &items->all[i] != subtree)
            item = (Item){.path = only, .kind = VFS_KIND_DELETED};
        Item stored = item;
        bool is_beside_subtree =
            &items->all[i] == subtree && item.kind == VFS_KIND_DELETED && !is_patch;
        item.path = inside(at, stored.path);
        if (only && (!after(only, stored.path, false) || is_beside_subtree))
            continue;
        place(pile, item, source, stored.path);
        pile->all[pile->count - 1].is_superseded = is_superseded(layer, &stored);
        pile->all[pile->count - 1].family = layer.all;
    }
    pile->rank_count++;
}

static bool is_at(const Pile *pile, const Placed *placed, const char *path)
{
    const char *rest = after(placed->item.path, path, pile->ignores_case);
    return rest && rest[0] == '\0';
}

static bool covers(const Pile *pile, const Placed *placed, const char *path)
{
    bool is_cover = placed->item.kind != VFS_KIND_FOLDER || placed->item.replaces;
    return is_cover && after(placed->item.path, path, pile->ignores_case);
}

static bool is_covered(const Pile *pile, const Placed *placed)
{
    for (const Placed *each = pile->all; each->rank < placed->rank; each++)
        if (!each->is_superseded && covers(pile, each, placed->item.path))
            return true;
    return false;
}

static bool precedes(const Placed *one, const Placed *other)
{
    if (one->rank != other->rank)
        return one->rank < other->rank;
    if (one->item.kind != other->item.kind)
        return one->item.kind == VFS_KIND_FOLDER;
    return strcmp(one->item.path, other->item.path) < 0;
}

/* The files and folders at a path, in order: the one after `previous`, which is NULL at first. */
static const Placed *next_at(const Pile *pile, const char *path, const Placed *previous)
{
    const Placed *next = NULL;
    for (const Placed *each = pile->all; each < pile->all + pile->count; each++)
        if (each->item.kind != VFS_KIND_DELETED && is_at(pile, each, path) &&
            (!previous || precedes(previous, each)) && (!next || precedes(each, next)))
            next = each;
    return next;
}

const Placed *pile_winner(const Pile *pile, const char *path)
{
    const Placed *first = next_at(pile, path, NULL);
    while (first && first->is_superseded)
        first = next_at(pile, path, first);
    return first && !is_covered(pile, first) ? first : NULL;
}

static bool is_hidden(const Pile *pile, const Placed *placed)
{
    const Placed *winner = pile_winner(pile, placed->item.path);
    if (placed == winner)
        return false;
    return !winner || placed->is_superseded || placed->item.kind != VFS_KIND_FOLDER ||
           is_covered(pile, placed);
}

/* What patches have deleted above a lower mount's file or folder is not told of. */
static size_t first_told_rank(const Pile *pile, const char *path)
{
    const Placed *winner = pile_winner(pile, path);
    return winner ? winner->rank : 0;
}

bool pile_is_conflict(const Pile *pile, const Placed *file)
{
    const Placed *each = next_at(pile, file->item.path, NULL);
    size_t first_rank = first_told_rank(pile, file->item.path);
    while (each &&
           (each->rank < first_rank || each->item.kind != VFS_KIND_FILE || !is_hidden(pile, each)))
        each = next_at(pile, file->item.path, each);
    return each == file;
}

static bool is_in_replacing_folder(const Pile *pile, const Placed *placed)
{
    for (const Placed *each = pile->all; each < pile->all + pile->count; each++)
        if (each != placed && each->rank == placed->rank && each->item.replaces &&
            after(each->item.path, placed->item.path, false))
            return true;
    return false;
}

static bool supersedes_any(const Pile *pile, const Placed *change, const char *path)
{
    for (const Placed *each = change; each < pile->all + pile->count; each++)
        if (each->rank > change->rank && each->family == change->family && each->is_superseded &&
            each->item.kind != VFS_KIND_DELETED && is_at(pile, each, path))
            return true;
    return false;
}

/* One stands for all of a layer's: a file before a deletion, then the first in byte order. */
static const Placed *cover_of(const Pile *pile, size_t rank, const char *path)
{
    const Placed *best = NULL;
    for (const Placed *each = pile->all; each < pile->all + pile->count; each++) {
        if (each->rank != rank || !covers(pile, each, path) || is_in_replacing_folder(pile, each))
            continue;
        if (each->is_superseded && !supersedes_any(pile, each, path))
            continue;
        int order =
            best ? (best->item.kind == VFS_KIND_FILE) - (each->item.kind == VFS_KIND_FILE) : -1;
        if (order < 0 || (order == 0 && strcmp(each->item.path, best->item.path) < 0))
            best = each;
    }
    return best;
}

const char *pile_which(const Pile *pile, const char *path)
{
    const char *all = "";
    const Placed *previous = NULL;
    const Placed *each = next_at(pile, path, NULL);
    size_t first_rank = first_told_rank(pile, path);
    while (each && each->rank < first_rank)
        each = next_at(pile, path, each);
    for (size_t rank = first_rank; rank < pile->rank_count; rank++) {
        const Placed *cover = each && each->rank == rank ? NULL : cover_of(pile, rank, path);
        if (cover)
            all = text("%s%s%s:%s%s ", all, all[0] ? "-" : "", cover->source, cover->source_path,
                       cover->item.kind == VFS_KIND_FILE ? "" : "!");
        for (; each && each->rank == rank; each = next_at(pile, path, each)) {
            bool repeats = previous && previous->source == each->source &&
                           strcmp(previous->source_path, each->source_path) == 0;
            if (!repeats)
                all = text("%s%s%s:%s%s ", all, is_hidden(pile, each) ? "-" : "", each->source,
                           each->source_path, each->item.kind == VFS_KIND_FOLDER ? "/" : "");
            previous = each;
        }
    }
    return all;
}
