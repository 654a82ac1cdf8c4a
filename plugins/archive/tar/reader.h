/* One pass of libarchive over a tar, from the first entry onwards. One thread at a time. */
#ifndef VFS_ARCHIVE_READER_H
#define VFS_ARCHIVE_READER_H

#include "../source.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct Reader {
    const Source *source;
    struct archive *library;
    struct archive_entry *entry; /* the current one, or NULL after the last */
    uint64_t entry_count;        /* up to and including it */
    uint64_t header_offset;      /* where its headers start */

    uint64_t position;
    bool has_met_end;
    VfsStatus source_status; /* of a read that failed under libarchive */
    void *locale;            /* for posix_charset.c */
    size_t window_bytes;
    uint8_t buffer[];
} Reader;

/* Close `*out` whatever the result. */
VfsStatus reader_open(const Source *source, Reader **out);
void reader_close(Reader *reader); /* takes NULL */

VfsStatus reader_next(Reader *reader);
/* Passes over the rest of the entry's bytes, after which there is no current one. */
VfsStatus reader_skip(Reader *reader);
/* How far libarchive has got in the source. */
uint64_t reader_offset(const Reader *reader);

/* posix_charset.c and windows_charset.c keep libarchive from converting names to the program's
 * character set. */
bool charset_start(Reader *reader);
void charset_stop(Reader *reader);
int charset_read_header(Reader *reader); /* gives libarchive's result */

/* Each is NULL if the entry has none. */
typedef struct EntryNames {
    const char *path;
    const char *hard_link;
    const char *symbolic_link;
} EntryNames;

EntryNames charset_names(struct archive_entry *entry);

/* headers.c. Whether the entry at `offset` has well-formed headers, its extended ones included. */
VfsStatus headers_are_sound(const Source *source, uint64_t offset, bool *out);

#endif
