/* Mounts as plain arrays, and the rules of docs/guides/mods.md and docs/devices/nocase.md applied
 * to them. */
#ifndef VFS_LAYER_MODEL_H
#define VFS_LAYER_MODEL_H

#include "test.h"

typedef struct Item {
    const char *path;
    VfsKind kind; /* VFS_KIND_DELETED for a marker or a patch's deletion */
    bool replaces;
    const char *content;
} Item;

/* What a folder or an archive holds, with every folder. */
typedef struct Items {
    Item all[48];
    size_t count;
} Items;

/* An item as it lies in the tree. */
typedef struct Placed {
    Item item;
    const char *source;
    const char *source_path;
    size_t rank;
    bool is_superseded;  /* a patch's deletion, or what a patch has changed: it hides nothing */
    const Items *family; /* the same for all the layers of a mount */
} Placed;

typedef struct Pile {
    Placed all[2048]; /* from the top */
    size_t count;
    size_t rank_count;
    bool ignores_case;
} Pile;

Item *items_find(Items *items, const char *path);
/* Does nothing if a file is in the way. Makes the folders above it. */
void items_add(Items *items, Item item);
/* The patch that turns one version into the next. */
Items items_patch(Items *old, Items *new);

/* A layer of a mount: the `number` lower ones are its bases, and the higher its patches. */
typedef struct ModelLayer {
    Items *all; /* lowest first */
    size_t count;
    size_t number;
} ModelLayer;

/* Puts a layer, or with `only` a subtree of it, under those that are there. */
void pile_add(Pile *pile, ModelLayer layer, const char *source, const char *at, const char *only);
/* The file or folder that the path stands for, or NULL. */
const Placed *pile_winner(const Pile *pile, const char *path);
/* "source:path" for each supplier, with "-" before a hidden one, and "/" or "!" after. */
const char *pile_which(const Pile *pile, const char *path);
/* Whether this is the first hidden file of its path. */
bool pile_is_conflict(const Pile *pile, const Placed *file);

#endif
