/* Listings: what devices list, collected and sorted; and lists of whole paths. */
#ifndef VFS_CORE_LISTING_H
#define VFS_CORE_LISTING_H

#include "stack.h"

/* Stands for a VFS_REPLACE_SUFFIX marker. A finished listing has it only as a `cut_rank`. */
#define KIND_REPLACING ((VfsKind)(VFS_KIND_UNUSABLE + 1))

struct VfsListBuilder {
    Vfs *vfs;
    char *text;
    size_t text_bytes;
    size_t text_capacity;
    size_t count;

    /* Set by overlays, which may nest, as they go from layer to layer. */
    unsigned overlay_depth;
    uint32_t rank; /* in the outermost */
    uint32_t turn; /* differs for each layer */
    bool may_replace;
    bool keeps_second_paths;
};

typedef struct PathList {
    char **paths;
    size_t count;
    size_t capacity;
} PathList;

/* Whether a game sees it in listings. */
static inline bool entry_is_shown(const VfsEntry *entry)
{
    return (entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_FOLDER) && !entry->problem;
}

static inline uint32_t cut_rank_of(uint32_t rank)
{
    return rank == 0 ? VFS_CUT_AT_TOP : rank;
}

/* What an entry of this kind is to an overlay. For a marker, takes the suffix off `*bytes`, which
 * is the length of its name or path. */
VfsKind marker_kind(const char *name, size_t *bytes, VfsKind kind);

VfsStatus listing_add(VfsListBuilder *list, const char *name, size_t name_bytes, VfsKind kind,
                      const char *problem);
VfsStatus listing_add_path(VfsListBuilder *list, const char *path, VfsKind kind);
/* Keeps the first of equal names and, unless `with_all`, only those that are shown. */
VfsStatus listing_sort(const VfsListBuilder *list, bool with_all, VfsListing *out);
/* The same if `status` is no failure, and frees the builder. */
VfsStatus listing_finish(VfsListBuilder *list, VfsStatus status, bool with_all, VfsListing *out);
VfsStatus listing_make(VfsLayer *layer, const char *path, bool with_all, VfsListing *out);

typedef VfsStatus EntryFunction(void *context, const char *path, const VfsEntry *entry);
/* Visits entries of every kind, but enters only folders that are shown or are second paths. Its own
 * failures name the folder. */
VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit, void *context);

VfsStatus path_list_add(Vfs *vfs, PathList *list, const char *folder, const char *name);
void path_list_sort(PathList *list); /* in natural order */
bool path_list_has(const PathList *sorted, const char *path);
void path_list_free(Vfs *vfs, PathList *list);

#endif
