/* Text as people type it: names, lists, sizes. Nothing here depends on the locale. */
#ifndef VFS_CORE_TEXT_H
#define VFS_CORE_TEXT_H

#include "os/compiler.h"
#include "vfs_text.h"
#include "vfs_types.h"

/* A device, alias, plugin or option name, in lower case. */
typedef struct Name {
    char text[VFS_MAX_NAME_BYTES];
} Name;

/* Keeps the best of the names offered as a correction for `typed`. */
typedef struct Suggestion {
    const char *typed;
    const char *best; /* NULL until one is offered */
    size_t distance;
} Suggestion;

/* Trims and lowers the first `bytes` of `text`, and fails if that is not a name. */
INTERNAL VfsStatus name_parse_part(const char *text, size_t bytes, Name *out);
INTERNAL VfsStatus name_parse(const char *text, Name *out);
INTERNAL bool name_is(const Name *name, const char *text);

INTERNAL void suggestion_offer(Suggestion *suggestion, const char *known);

/* These four work in place. */
INTERNAL void text_lower_all(char *text);
INTERNAL char *text_trim(char *text);
INTERNAL char *text_unquote(char *text);
/* Cuts the next item, unquoted, off a comma-separated list. Skips empty ones; NULL at the end. */
INTERNAL char *text_next_item(char **rest);

INTERNAL bool text_is_utf8(const char *text, size_t bytes);

#endif
