/* The device "tree": reading and writing through an overlay. */
#ifndef VFS_TREE_DEVICE_H
#define VFS_TREE_DEVICE_H

#include "../search/search.h"

/* Where a change to a place is made. */
typedef struct Target {
    VfsLayer *layer; /* of a writable mount; NULL if there is none */
    char path[VFS_MAX_PATH_BYTES];
} Target;

/* overlay_read.c and overlay_write.c: the device. */
INTERNAL const VfsFileDevice *overlay_device(void);
INTERNAL VfsStatus overlay_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                                VfsStat *out);
/* `snapshot` may be NULL. */
INTERNAL VfsStatus overlay_list_folder(Overlay *overlay, const NameIndex *snapshot,
                                       const char *path, VfsListBuilder *out);
/* Adds one member's names in a folder. */
INTERNAL VfsStatus place_list(const Place *place, VfsListBuilder *out);
INTERNAL VfsStatus overlay_open_for_writing(VfsHandle *file, const char *path);
INTERNAL VfsStatus overlay_make_folder(VfsLayer *layer, const char *path);
INTERNAL VfsStatus overlay_remove(VfsLayer *layer, const char *path);
INTERNAL VfsStatus overlay_rename(VfsLayer *layer, const char *from, const char *to);

static inline bool layer_is_overlay(const Layer *layer)
{
    return layer->table->stat == overlay_stat;
}

/* Of the archives that a device list or the packer has opened, and not of the mounts. */
static inline bool has_own_overlay(const Layer *layer)
{
    return layer->table == overlay_device();
}

/* The overlay or the source that a stack's paths lead to, through its filters. */
static inline Layer *layer_bottom(Layer *layer)
{
    while (layer->public.below && !layer_is_overlay(layer))
        layer = layer_below(layer);
    return layer;
}

/* target.c */
/* Whether two places are one name in one stored folder. */
INTERNAL bool places_are_same(const Place *place, const Place *other);
/* `path` is the one in the overlay that has led to `place`. */
INTERNAL VfsStatus place_target(const char *path, const Place *place, Target *out);

#endif
