/* `vfs extract` copies files out through a `disk` rooted at the target, so no name or link
 * leads elsewhere. All is listed and checked first: a clash writes nothing, and a target inside a
 * mounted folder is not copied into itself. */
#ifndef VFS_TOOL_EXTRACT_H
#define VFS_TOOL_EXTRACT_H

#include "tool.h"
#include "vfs_async.h"

#define TARGET "extract-target"
#define TWIN_ENTRY "another entry whose name this drive does not tell apart"

typedef struct Item {
    struct Extraction *extraction;
    char *source_path;
    const char *path; /* in the target: the end of `source_path` */
    VfsKind kind;
    size_t walk_order;
    VfsPosition position;
    uint64_t size;
    uint64_t identity;
    bool replaces; /* a file of the target, which has the next two */
    uint64_t old_identity;
    uint64_t old_name_count;
    VfsRequestId request; /* its load, then its save; 0 before and after */
    VfsBlob content;
} Item;

typedef struct Extraction {
    const Invocation *call;
    const char *folder;
    bool may_replace;
    bool target_exists;
    bool has_failed; /* and has said why */
    bool has_stopped;
    Item *items;
    size_t item_count;
    size_t item_capacity;
    VfsQueue *queue;
    size_t first_pending; /* the items before it are done */
    uint64_t pending_bytes;
    uint64_t done_files;
    uint64_t done_bytes;
    uint64_t total_bytes;
} Extraction;

/* extract.c */
/* Says why, unless it has stopped already, and gives a status that ends a walk. */
VfsStatus extraction_stop(Extraction *extraction, const char *path, const char *why);
/* Whether `status` is VFS_OK. If not, reports the library's last error. */
bool extraction_check(Extraction *extraction, const char *path, VfsStatus status);
/* False once it has stopped or been interrupted. */
bool extraction_goes_on(Extraction *extraction);

/* extract_plan.c: fills in the items that the operands choose, in the order to copy them in. */
VfsStatus extraction_plan(Extraction *extraction);

#endif
