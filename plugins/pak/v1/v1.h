/* Version 1 paks, as the rest of the plugin sees them. docs/formats/pak-v1.md has the format. */
#ifndef VFS_PAK_V1_H
#define VFS_PAK_V1_H

#include "vfs_plugin.h"

struct Packer;
struct VfsPackOptions;

/* A mounted pak. Any number of threads may use it at once. */
typedef struct PakV1 PakV1;

typedef struct PakV1File {
    uint32_t offset;
    uint32_t size;
} PakV1File;

/* table.c. A guess, which a pak that is cut short or partly damaged still passes. */
VfsStatus v1_recognise(VfsHandle *container, bool *out);

/* device.c. Call v1_destroy whatever v1_create returns; it takes NULL. */
VfsStatus v1_create(VfsLayer *layer, PakV1 **out);
void v1_destroy(PakV1 *pak);
VfsStatus v1_open(const PakV1 *pak, const char *path, PakV1File *out);
VfsStatus v1_read(const PakV1 *pak, PakV1File file, uint64_t offset, void *buffer, size_t size,
                  size_t *got);
VfsStatus v1_stat(const PakV1 *pak, const char *path, VfsStat *out);
VfsStatus v1_list(const PakV1 *pak, const char *path, VfsListBuilder *out);

/* inspect.c */
VfsStatus v1_describe(VfsHandle *container, VfsFactFunction *fact, void *context);
VfsStatus v1_verify(const PakV1 *pak);

/* write.c. The first takes the options before their defaults are filled in. The second is the stage
 * that writes all of the pak, after the scan. */
VfsStatus v1_settle_options(const VfsHost *host, struct VfsPackOptions *options);
VfsStatus v1_write(struct Packer *packer);

#endif
