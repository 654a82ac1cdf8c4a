/* The device "memory". Last in a list it is a RAM disk; above another device it keeps whole files.
 * Both hold immutable contents in a table of nodes, so an open file never changes under a reader.
 */
#ifndef VFS_MEMORY_STORE_H
#define VFS_MEMORY_STORE_H

#include "vfs_table.h"

#include <stdatomic.h>

typedef struct Content {
    atomic_size_t references;
    size_t size;
    size_t capacity;
    uint64_t version;
    bool is_decrypted; /* set by the cache alone */
    _Alignas(max_align_t) char bytes[];
} Content;

typedef struct NodeList {
    struct Node *first;
    struct Node *last;
    uint64_t version; /* changes when a node comes or goes */
} NodeList;

typedef struct Node {
    NodeList *list; /* its folder's children, or the cache's order of use */
    struct Node *previous;
    struct Node *next;
    NodeList children;
    Content *content; /* NULL for a folder */
    char path[];
} Node;

typedef struct Watch Watch;

/* The layer's state. */
typedef struct Store {
    const VfsHost *host;
    VfsLock *lock; /* guards the rest; never held across a call to another device */
    uint64_t seed;
    VfsMap nodes; /* by path */
    NodeList top; /* the root's children, or the cached files from least to most recently used */
    uint64_t last_version;
    uint64_t budget_bytes;
    uint64_t cached_bytes;
    Watch *watches;
} Store;

/* The handle's state. With no content, calls go to the file below. */
typedef struct MemoryFile {
    Content *content;
    char *path;           /* where a file written to the RAM disk will go */
    uint64_t old_version; /* of the file that was there at the open, or 0 */
} MemoryFile;

/* store.c */
/* For one that is not yet shared; NULL makes an empty one. On failure it stays as it was. */
Content *content_resize(const VfsHost *host, Content *content, size_t capacity);
Content *content_retain(Content *content);
void content_release(const VfsHost *host, Content *content);
Node *store_find(const Store *store, const char *path, size_t path_bytes);
/* Adds a folder node at the end of `list`. NULL when out of memory. */
Node *store_add(Store *store, NodeList *list, const char *path, size_t path_bytes);
void store_move_last(Node *node);
void store_remove(Store *store, Node *node);
void store_clear(Store *store);

/* ram_disk.c */
VfsStatus ram_open(VfsHandle *file, const char *path);
VfsStatus ram_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size);
VfsStatus ram_commit(VfsHandle *file);
VfsStatus ram_stat(Store *store, const char *path, VfsStat *out);
VfsStatus ram_list(Store *store, const char *path, VfsListBuilder *out);
VfsStatus ram_make_folder(Store *store, const char *path);
VfsStatus ram_remove(Store *store, const char *path);
VfsStatus ram_rename(Store *store, const char *from, const char *to);

/* watch.c */
extern const VfsExtensionOffer memory_extensions[];
/* Needs the store's lock. `was` is the path's kind before the change. */
void watch_note(Store *store, const char *path, VfsKind was);

/* cache.c */
VfsStatus cache_open(VfsHandle *file, const char *path);

/* buffered.c: another device of this plugin. */
extern const VfsFileDevice buffered_device;

#endif
