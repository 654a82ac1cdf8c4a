/* Names that a wrong or missing "encoding" may have put in the wrong place. An archive reports
 * them, so that no file is lost in silence. */
#ifndef VFS_NAME_DOUBTS_H
#define VFS_NAME_DOUBTS_H

#include "vfs_encoding.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Starts as zeroes. */
typedef struct VfsNameDoubts {
    size_t foreign_count; /* names that are not stored as UTF-8 */
    size_t count;
    char first[320];
} VfsNameDoubts;

/* For each name that is not read as it is stored. `path` is what became of it. `encoding` is NULL
 * if none is set. */
void vfs_doubts_examine(VfsNameDoubts *doubts, const VfsEncoding *encoding, VfsNameReading reading,
                        VfsReader stored, VfsReader path);
/* For a path that two different names have turned into. */
void vfs_doubts_add_hidden(VfsNameDoubts *doubts, VfsReader path);

/* For the slots `create`, `verify` and `describe`. Each says nothing if there is nothing to say. */
void vfs_doubts_log(const VfsNameDoubts *doubts, const VfsLayer *layer);
VfsStatus vfs_doubts_verify(const VfsNameDoubts *doubts, const VfsLayer *layer);
void vfs_doubts_describe(const VfsNameDoubts *doubts, VfsFactFunction *fact, void *context);

#ifdef __cplusplus
}
#endif

#endif
