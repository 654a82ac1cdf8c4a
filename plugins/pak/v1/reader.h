/* A mounted version 1 pak. */
#ifndef VFS_PAK_V1_READER_H
#define VFS_PAK_V1_READER_H

#include "table.h"
#include "vfs_catalog.h"

typedef enum V1Role {
    V1_UNNAMED,   /* opens by any path that has its hash */
    V1_NAMED,     /* opens by its path in the catalog, and no other */
    V1_DISPUTED,  /* a list has two names for it, so no path with its hash opens */
    V1_COLLIDING, /* another record has its hash and other bytes: likewise */
    V1_NO_FILE    /* the list of names, or a repeat of an earlier record */
} V1Role;

/* A list of names as UTF-8, into which the catalog points. */
typedef struct V1List {
    char *text;
    size_t bytes;
    size_t stray_count; /* of lines that name no entry */
} V1List;

struct PakV1 {
    const VfsHost *host;
    VfsHandle *container;
    const char *name;
    const char *instance; /* for messages about options */
    V1Table table;
    uint8_t *roles;     /* a V1Role for each record */
    VfsCatalog catalog; /* its values are record numbers */
    V1List own_list;
    V1List given_list;
    uint32_t file_count;
    uint32_t unnamed_count;
    bool lists_everything;
};

/* device.c. Set `host` and `container` first, and call v1_unload whatever the result.
 * `names_location` may be NULL. */
VfsStatus v1_load(PakV1 *pak, const char *names_location);
void v1_unload(PakV1 *pak);

/* names.c */
VfsStatus v1_learn_names(PakV1 *pak, const char *names_location);
VfsStatus v1_list_unnamed(PakV1 *pak, const char *folder);

/* list_file.c */
VfsStatus v1_list_load(VfsHandle *file, uint64_t offset, uint64_t size, V1List *out);
VfsStatus v1_list_load_location(const VfsHost *host, const char *location, V1List *out);

#endif
