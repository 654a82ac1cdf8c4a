/* One page of a bucket's listing: the body of a reply to ListObjectsV2. */
#ifndef VFS_NET_BUCKET_PAGE_H
#define VFS_NET_BUCKET_PAGE_H

#include "xml.h"

typedef struct BucketPage {
    const char *prefix; /* that was asked for: empty, or a folder's path and a slash */
    const char *token;  /* that it was asked for with, or NULL for the first */
    XmlDocument document;
    VfsListBuilder *out; /* or NULL */
    bool escapes_names;  /* since they will be joined to a whole URL */

    /* The outcome, which starts as zeroes. */
    bool has_marker;
    bool has_entries;
    bool is_truncated;
    char *next_token; /* escaped; free it with curl_free whatever the result */
} BucketPage;

VfsStatus bucket_page_parse(const VfsHost *host, BucketPage *page);
/* Keys come escaped as in a form, where a plus is a space. Adds a NUL, and returns the length. */
size_t bucket_unescape(const char *text, char *out);

#endif
