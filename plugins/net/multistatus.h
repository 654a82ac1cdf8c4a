/* The body of a reply to PROPFIND (RFC 4918). */
#ifndef VFS_NET_MULTISTATUS_H
#define VFS_NET_MULTISTATUS_H

#include "xml.h"

typedef struct Multistatus {
    const char *url; /* that answered */
    XmlDocument document;
    VfsListBuilder *out; /* or NULL */
    bool escapes_names;  /* since they will be joined to a whole URL */

    /* The outcome, which starts as zeroes. */
    VfsKind kind; /* of the URL itself */
    size_t other_count;
} Multistatus;

VfsStatus multistatus_parse(const VfsHost *host, Multistatus *reply);

#endif
