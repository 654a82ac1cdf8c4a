/* What the core may know of a game's open file. */
#ifndef VFS_CORE_FILE_H
#define VFS_CORE_FILE_H

#include "stack/stack.h"

VfsHandle *file_handle(const VfsFile *file);
Gate *file_gate(VfsFile *file);
/* Ends a public call on the file. */
VfsStatus file_finish(const VfsFile *file, VfsStatus status);
/* Fails a written file as a failed write does. */
VfsStatus file_spoil(VfsFile *file, VfsStatus status);

/* submit.c: waits for the requests that were submitted for the file. */
void gate_drain(Vfs *vfs, Gate *gate);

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
VfsStatus load_begin(Load *load, VfsHandle *file, void *buffer, size_t room);
/* With a sure size, the caller may read the bytes itself instead, and set `got`. */
VfsStatus load_read(Load *load);
/* Takes the result so far. After a failure nothing is left to free. */
VfsStatus load_end(Load *load, VfsStatus status);

#endif
