/* What zips borrow from other plugins. All of one Vfs's zips share it, so a thousand mounted ones
 * need only as many decoders as there are threads reading. Any thread may call these. */
#ifndef VFS_ZIP_METHODS_H
#define VFS_ZIP_METHODS_H

#include "crc.h"
#include "vfs_method.h"

#define AES_PLUGIN "crypto" /* the usual one; any device may offer the same */

typedef enum ToolId {
    TOOL_CRC,
    TOOL_DEFLATING,
    TOOL_AES,
    TOOL_COUNT
} ToolId;

/* One extension, once it is found. */
typedef struct Tool Tool;
typedef struct Toolbox Toolbox;

/* A method's context, and room for the bytes that it decodes. */
typedef struct Decoder {
    struct Decoder *next;
    Tool *tool;
    const VfsMethod *method; /* NULL for stored entries */
    VfsMethodContext *context;
    uint8_t *buffer;
    size_t buffer_bytes;
} Decoder;

/* What is commonly known of a method's number. It decides nothing about who may decode it. */
typedef struct KnownMethod {
    uint16_t number;
    const char *name;
    const char *plugin; /* that usually offers it, or NULL */
} KnownMethod;

KnownMethod method_known(uint16_t number);
VfsStatus method_find(const VfsHost *host, uint16_t number, VfsExtension *out);
VfsStatus tool_find(const VfsHost *host, ToolId tool, VfsExtension *out);

Toolbox *toolbox_new(const VfsHost *host); /* NULL when out of memory */
void toolbox_free(Toolbox *toolbox);
/* The rest is called between these two. The last to leave lets the other plugins go. */
void toolbox_join(Toolbox *toolbox);
void toolbox_leave(Toolbox *toolbox);

/* Gives the extension's table, and loads its plugin the first time. */
VfsStatus toolbox_get(Toolbox *toolbox, ToolId tool, const void **out);
/* The same, but a missing plugin gives NULL. */
VfsStatus toolbox_get_if_there(Toolbox *toolbox, ToolId tool, const void **out);
VfsStatus toolbox_crc(Toolbox *toolbox, CrcFunction **out);
/* Gives a method's tool and its table, which is NULL for stored entries. */
VfsStatus toolbox_method(Toolbox *toolbox, uint16_t number, Tool **tool, const VfsMethod **method);

/* `tool` is a method's. Return `*out`, even NULL, whatever the result. */
VfsStatus decoder_borrow(Toolbox *toolbox, Tool *tool, size_t buffer_bytes, Decoder **out);
void decoder_return(Toolbox *toolbox, Decoder *decoder);

#endif
