/* The game's calls on paths and files, and what built-ins may share of them. */
#ifndef VFS_CORE_FILE_H
#define VFS_CORE_FILE_H

#include "stack/listing.h"

/* One public call on a path. */
typedef struct Call {
    Layer *top;
    Layer *held; /* `top`, unless that needs no reference */
    const char *typed_path;
    const char *path; /* normalised */
    char scratch[VFS_MAX_PATH_BYTES];
} Call;

/* call.c. Always end a call that was begun, whatever the result. */
INTERNAL VfsStatus call_begin(Call *call, Vfs *vfs, const char *devices, const char *path);
INTERNAL VfsStatus call_end(Call *call, VfsStatus status);

/* Something else that works on an open file. Closing waits for it first, and frees it. */
typedef struct FileUser {
    void (*wait)(struct FileUser *user);
} FileUser;

/* file.c */
INTERNAL VfsHandle *file_handle(const VfsFile *file);
INTERNAL _Atomic(FileUser *) *file_user(VfsFile *file);
/* Ends a public call on the file. */
INTERNAL VfsStatus file_finish(const VfsFile *file, VfsStatus status);
/* The same, and a written file can then no longer be committed. */
INTERNAL VfsStatus file_fail(VfsFile *file, VfsStatus status);

/* As handle_read, for a blocking call of the game's. A built-in may share out a large read. */
static inline VfsStatus blocking_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                                      size_t *got)
{
    if (size > ((size_t)128 << 10) && host_vfs(file->host)->read_large)
        return host_vfs(file->host)->read_large(file, offset, buffer, size, got);
    return handle_read(file, offset, buffer, size, got);
}

/* A whole file on its way into memory. Blocking and asynchronous loads share these steps, so that
 * they end alike. */
typedef struct Load {
    VfsHandle *file;
    char *data;
    size_t room;
    size_t got;
    uint64_t stated_size;
    bool owns_data;     /* as detached memory; or else it is the caller's buffer */
    bool has_sure_size; /* then `stated_size` is all the room that it needs */
} Load;

/* load.c. With NULL `buffer` the load allocates. Always end a load that was begun. */
INTERNAL VfsStatus load_begin(Load *load, VfsHandle *file, void *buffer, size_t room);
/* Gives a load that owns its data this much room, and a byte more for the NUL. */
INTERNAL VfsStatus load_resize(Load *load, uint64_t room);
/* With a sure size, the caller may supply `data` first, or even read it and set `got` instead. */
INTERNAL VfsStatus load_read(Load *load);
/* Takes the result so far. After a failure nothing is left to free. */
INTERNAL VfsStatus load_end(Load *load, VfsStatus status);

#endif
