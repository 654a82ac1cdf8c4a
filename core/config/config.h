/* vfs.conf: its syntax, its meaning, and the checks on both. */
#ifndef VFS_CORE_CONFIG_H
#define VFS_CORE_CONFIG_H

#include "stack/stack.h"

/* `[key value]` or `key = value`. The key is lower case; the value is trimmed and free of its
 * comment, but keeps its quotes. Both may be edited in place. */
typedef struct ConfigLine {
    int number;
    bool is_section;
    char *key;
    char *value;
    char *expanded; /* see `config_expand` */
} ConfigLine;

typedef struct ConfigText {
    char *text; /* may hold a passphrase, so it is wiped and never quoted whole */
    size_t text_bytes;
    ConfigLine *lines;
    size_t count;
    size_t capacity;
} ConfigText;

/* The findings of vfs_check. */
typedef struct Report Report;

/* A kind of section, and whoever gives it meaning. Only `set` is required. */
typedef struct ConfigSection {
    const char *kind;
    void *context;
    VfsStatus (*begin)(void *context, const ConfigLine *line); /* if it takes a name */
    VfsStatus (*set)(void *context, const ConfigLine *line);
    VfsStatus (*validate)(void *context); /* at start, once the required plugins are loaded */
    /* vfs_check calls these, before and after it opens the aliases. */
    void (*open_all)(void *context, Report *report);
    void (*warn)(void *context, Report *report);
    struct ConfigSection *next;
} ConfigSection;

/* syntax.c: parses `given` or, if that is NULL, the file `vfs->config_path`. Free `out`
 * whatever the result. */
INTERNAL VfsStatus config_parse(Vfs *vfs, const char *given, ConfigText *out);
INTERNAL void config_text_free(Vfs *vfs, ConfigText *text);

/* config.c */
INTERNAL void config_add_section(Vfs *vfs, ConfigSection *section);
INTERNAL VfsStatus config_apply(Vfs *vfs, const ConfigText *text);
/* Finds `typed` in a list that ends with NULL. `what` is for the message, such as "key". */
INTERNAL VfsStatus config_choose(const char *typed, const char *const *known, const char *what,
                                 size_t *out);
/* Copies `text`, a part of the line's value, to `line->expanded` with its variables expanded. */
INTERNAL VfsStatus config_expand(const ConfigLine *line, const char *text);

/* check.c */
/* Loads the required plugins and checks all that can be without opening a stack. */
INTERNAL VfsStatus config_validate(Vfs *vfs);
INTERNAL VfsStatus config_validate_list(Vfs *vfs, const char *devices, int line);
/* Reports the current message, if `status` is a failure. */
INTERNAL void report_error(Report *report, VfsStatus status);
INTERNAL void report_warning(Report *report, int line, VfsStatus status);

#endif
