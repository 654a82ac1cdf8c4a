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
    pile->all[pile->count++] = (Placed){item, source, source_path, pile->rank_count};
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

void pile_add(Pile *pile, Items *items, const char *source, const char *at, const char *only,
              bool patches_subtree)
{
    const Item *subtree = only ? items_find(items, only) : NULL;
    bool has_subtree = subtree && subtree->kind != VFS_KIND_DELETED;
    place_folders(pile, has_subtree ? parent_of(inside(at, only)) : at, source);
    for (size_t i = 0; i < items->count; i++) {
        Item item = items->all[i];
        const char *path = item.path;
        if (only && patches_subtree && item.kind != VFS_KIND_FOLDER && after(path, only, false) &&
            &items->all[i] != subtree) {
            path = only;
            item.kind = VFS_KIND_DELETED;
        }
        bool is_beside_subtree = &items->all[i] == subtree && !has_subtree && !patches_subtree;
        item.path = inside(at, path);
        if (!only || (after(only, path, false) && !is_beside_subtree))
            place(pile, item, source, path);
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
        if (covers(pile, each, placed->item.path))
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
    return first && !is_covered(pile, first) ? first : NULL;
}

static bool is_hidden(const Pile *pile, const Placed *placed)
{
    const Placed *winner = pile_winner(pile, placed->item.path);
    if (placed == winner)
        return false;
    return !winner || placed->item.kind != VFS_KIND_FOLDER || is_covered(pile, placed);
}

bool pile_is_conflict(const Pile *pile, const Placed *file)
{
    const Placed *each = next_at(pile, file->item.path, NULL);
    while (each && (each->item.kind != VFS_KIND_FILE || !is_hidden(pile, each)))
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

/* One stands for all of a layer's: a file before a deletion, then the first in byte order. */
static const Placed *cover_of(const Pile *pile, size_t rank, const char *path)
{
    const Placed *best = NULL;
    for (const Placed *each = pile->all; each < pile->all + pile->count; each++) {
        if (each->rank != rank || !covers(pile, each, path) || is_in_replacing_folder(pile, each))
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
    for (size_t rank = 0; rank < pile->rank_count; rank++) {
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
