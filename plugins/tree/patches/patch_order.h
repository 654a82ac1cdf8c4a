/* The matches of one mount as a graph, in which each patch is linked to those that can be its
 * bases. */
#ifndef VFS_TREE_PATCH_ORDER_H
#define VFS_TREE_PATCH_ORDER_H

#include "patches.h"

typedef struct IdRow {
    const VfsContentId *id;
    size_t number; /* of the match that answers to it */
} IdRow;

typedef struct IdList {
    IdRow *rows; /* sorted */
    size_t count;
    size_t capacity;
} IdList;

typedef struct IdRange {
    const IdRow *next;
    const IdRow *end;
} IdRange;

typedef enum Footing {
    ON_FULL_ARCHIVE,
    ON_NOTHING_HERE, /* its base is in another mount */
    ON_PATCH
} Footing;

typedef struct BaseLink {
    struct Node *patch;
    struct Node *base;
    size_t number;               /* of that base, among the patch's */
    struct BaseLink *next_base;  /* of the same patch */
    struct BaseLink *next_patch; /* of the same base */
} BaseLink;

typedef struct Node {
    Match *match;
    const VfsLayer *archive; /* NULL for a folder, and for one that is replaced */
    bool is_named;           /* as replaced, by any other */
    bool is_replaced;
    BaseLink *to_bases;
    BaseLink *to_patches;

    size_t step; /* a patch's place in the row, from 1; otherwise 0 */
    Footing footing;
    bool is_taken;

    int awaited_count; /* of the nodes that have to be placed before it, and are not yet */
    bool is_due;       /* its own place in the order has been reached */
    size_t position;
    const struct Node *parent; /* the nearest below it that serves as its last base */
} Node;

typedef struct Nodes {
    Node *items; /* in the order of the matches */
    size_t count;
    IdList answers;
    BaseLink *links;
    size_t link_count;
    size_t link_capacity;
} Nodes;

static inline size_t bases_of(const Node *node)
{
    return node->archive ? node->archive->base_count : 0;
}

/* id_list.c. The caller frees the rows, whatever the result. */
INTERNAL VfsStatus id_list_make(Match *const *matches, size_t count, IdList *out);
INTERNAL IdRange id_list_find(const IdList *list, const VfsContentId *id);

/* patch_links.c. Free `out` whatever the result. */
INTERNAL VfsStatus nodes_make(Match *const *matches, size_t count, Nodes *out);
INTERNAL void nodes_free(Vfs *vfs, Nodes *nodes);

#endif
