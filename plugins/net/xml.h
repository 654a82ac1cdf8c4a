/* Reads the XML that a server sends, element by element. */
#ifndef VFS_NET_XML_H
#define VFS_NET_XML_H

#include "vfs_method.h"

#define XML_MOST_TEXT_BYTES (8 * VFS_MAX_PATH_BYTES)

/* An element that has just ended, so its children came before it. */
typedef struct XmlElement {
    unsigned depth;         /* 1 for the root */
    const char *name;       /* after its namespace and a space, if it has one */
    const char *local_name; /* without those */
    const char *text;       /* what follows its last child; NULL if that is too long */
} XmlElement;

typedef struct XmlDocument {
    VfsFetchFunction *fetch;
    void *context;
    uint64_t size;
} XmlDocument;

typedef VfsStatus XmlFunction(void *context, const XmlElement *element);

VfsStatus xml_read(const VfsHost *host, XmlDocument document, XmlFunction *found, void *context);
/* Fails with "the server's reply" and then `how`. */
VfsStatus xml_refuse(const VfsHost *host, const char *how);

#endif
