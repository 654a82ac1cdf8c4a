/* A WAD's directory, while it is being read. */
#ifndef VFS_WAD_H
#define VFS_WAD_H

#include "idtech.h"

#define NAME_BYTES 8

typedef struct Lump {
    char name[NAME_BYTES + 1];
    bool is_empty;
    bool is_shadowed;       /* by a later lump of its name */
    uint32_t map_end;       /* for a map's marker, the index after its last lump; otherwise 0 */
    const struct Lump *map; /* the marker of the map that it is part of, or NULL */
} Lump;

static inline bool is_named(const Lump *lump, const char *name)
{
    return strcmp(lump->name, name) == 0;
}

/* Sets `map` and `map_end`, and gives the number of maps. `last_map` gets the last one's marker. */
uint32_t mark_maps(Lump *lumps, uint32_t count, const Lump **last_map);
/* Gives the names that a reader of the map from `marker` to `end` may look for. */
VfsStatus each_possible_lump(const Lump *marker, const Lump *end, VfsPathFunction *found,
                             void *context);

#endif
