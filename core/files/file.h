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

/* A whole file on its way into memory. Blocking and asynchronous loads share these steps, so that
 * they end alike. */
typedef struct Load {
    VfsHandle *file;
    char *data;
    size_t room;
    size_t got;
    uint64_t stated_size;
    bool owns_data;     /* as detached memory; or else it is the caller's buffer */
    bool has_sure_size; /* then `data` has room for `stated_size` from the start */
} Load;

/* load.c. With NULL `buffer` the load allocates. Always end a load that was begun. */
INTERNAL VfsStatus load_begin(Load *load, VfsHandle *file, void *buffer, size_t room);
/* With a sure size, the caller may read the bytes itself instead, and set `got`. */
INTERNAL VfsStatus load_read(Load *load);
/* Takes the result so far. After a failure nothing is left to free. */
INTERNAL VfsStatus load_end(Load *load, VfsStatus status);

#endif
