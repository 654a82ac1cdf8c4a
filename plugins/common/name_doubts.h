/* Names that a wrong or missing "encoding" may have put in the wrong place. An archive reports
 * them, so that no file is lost in silence. */
#ifndef VFS_NAME_DOUBTS_H
#define VFS_NAME_DOUBTS_H

#include "encoding.h"

/* Starts as zeroes. */
typedef struct NameDoubts {
    size_t foreign_count; /* names that are not stored as UTF-8 */
    size_t count;
    char first[320];
} NameDoubts;

/* For each name that is not read as it is stored. `path` is what became of it. `encoding` is NULL
 * if none is set. */
void doubts_examine(NameDoubts *doubts, const Encoding *encoding, NameReading reading,
                    VfsReader stored, VfsReader path);
/* For a path that two different names have turned into. */
void doubts_add_hidden(NameDoubts *doubts, VfsReader path);

/* For the slots `create`, `verify` and `describe`. Each says nothing if there is nothing to say. */
void doubts_log(const NameDoubts *doubts, const VfsLayer *layer);
VfsStatus doubts_verify(const NameDoubts *doubts, const VfsLayer *layer);
void doubts_describe(const NameDoubts *doubts, VfsFactFunction *fact, void *context);

#endif
