/* How one location, a folder or an archive on the host or at a URL, becomes one stack.
 *
 * A device list splits at its lowest archive: what is under it opens the container, and what is
 * over it is stacked on the result. Where the list names no archive, the content chooses one. */
#ifndef VFS_CORE_OPEN_H
#define VFS_CORE_OPEN_H

#include "stack/stack.h"

typedef struct Location {
    Vfs *vfs;
    DeviceList list;
    Layer *source;      /* of the list's last device */
    const char *path;   /* the location as a path in `source` */
    bool follows_links; /* out of a folder that is opened; false at first */
    char scratch[VFS_MAX_PATH_BYTES];
} Location;

/* An archive's layer before it is started, and the file that it is to read. */
typedef struct FoundArchive {
    Layer *layer;
    VfsHandle *container;
} FoundArchive;

/* location.c. Always end a location that was begun, whatever the result. */
INTERNAL VfsStatus location_choose_source(Vfs *vfs, const char *typed, Name *out);
/* Whether a loaded source claims it, other than one with VFS_CLAIMS_LAST. If so it sets `out`. */
INTERNAL bool location_is_claimed(Vfs *vfs, const char *typed, Name *out);
/* With NULL `devices` the location chooses its source. A relative host path starts from `base`, or
 * if that is NULL from the current folder. */
INTERNAL VfsStatus location_begin(Location *location, Vfs *vfs, const char *devices,
                                  const char *typed, const char *base);
/* The same with a source that is given. `devices` is then only what stands above it. */
INTERNAL VfsStatus location_begin_in(Location *location, Layer *source, const char *devices,
                                     const char *path);
INTERNAL void location_end(Location *location);
/* Starts the location's source anew, with `root` as its root. Release `*out` whatever the result.
 */
INTERNAL VfsStatus location_start_source(const Location *location, const char *root, Layer **out);

/* open.c. These two open a stack whose root is a folder or an archive. With `checks_trust`, a
 * device that vouches for files may refuse what has not come through it. `path` is any path in the
 * source. */
INTERNAL VfsStatus open_folder(const Location *location, const char *path, bool checks_trust,
                               Layer **out);
INTERNAL VfsStatus open_archive(const Location *location, const char *path, bool checks_trust,
                                Layer **out);
/* Opens `path` in `below` with the archive device `name`. */
INTERNAL VfsStatus open_archive_with(const char *name, Layer *below, const char *path, Layer **out);
/* VfsHost has the contract. */
INTERNAL VfsStatus open_location(const VfsHost *host, const char *devices, const char *typed,
                                 VfsLayer **out);

/* probe.c */
/* Stacks the filters that a file's content asks for on `*below`, until it asks for an archive. Free
 * what is in `out` whatever the result. */
INTERNAL VfsStatus probe_archive(const char *path, Layer **below, FoundArchive *out);

/* trust.c: fails if a device demands that all content comes through it, and that of `top` does not.
 * `container` is NULL for a folder. */
INTERNAL VfsStatus check_trust(const Layer *top, const VfsHandle *container);

#endif
