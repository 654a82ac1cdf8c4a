/* vfs.conf: its syntax, its meaning, and the checks on both. */
#ifndef VFS_CORE_CONFIG_H
#define VFS_CORE_CONFIG_H

#include "stack/stack.h"

#define MAX_VALUE_BYTES ((size_t)64 << 10)

typedef enum LineKind {
    LINE_SETTING,
    LINE_SECTION,
    LINE_INCLUDE,
    LINE_PLUGINS
} LineKind;

/* `[key value]` or `key = value`. The key is lower case; the value is trimmed and free of its
 * comment, but keeps its quotes. Both may be edited in place. */
typedef struct ConfigLine {
    int number;
    LineKind kind;    /* LINE_PLUGINS is a setting of [plugins] */
    bool is_replaced; /* by a later file */
    char *key;
    char *value;
    char *expanded; /* see `config_expand` */
    const struct ConfigHooks *hooks;
} ConfigLine;

typedef struct ConfigLines {
    ConfigLine *items;
    size_t count;
    size_t capacity;
} ConfigLines;

typedef struct Config {
    const VfsCreateOptions *options;
    ConfigLines lines; /* of all the files */
    char *expanded;    /* room for two values: a list and one of its items */
} Config;

/* What a built-in adds to the language. */
typedef struct ConfigHooks {
    /* Parses the file and those that it includes into `config->lines`. */
    VfsStatus (*merge)(Vfs *vfs, Config *config, ConfigFile *file);
    /* Appends the variable in the first `bytes` of `typed`, or gives VFS_ERROR_NOT_FOUND. */
    VfsStatus (*append)(const ConfigLine *line, char *out, const char *typed, size_t bytes);
} ConfigHooks;

/* The findings of vfs_check. */
typedef struct Report {
    Vfs *vfs;
    VfsReportFunction *receive;
    void *context;
    VfsStatus status;
    char last_error[ERROR_TEXT_BYTES];
} Report;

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

/* syntax.c: parses `given` or, if that is NULL, the file. Free `out` whatever the result. */
INTERNAL VfsStatus config_parse(Vfs *vfs, ConfigFile *file, const char *given, ConfigLines *out);
INTERNAL VfsStatus config_lines_insert(Vfs *vfs, ConfigLines *lines, size_t at,
                                       const ConfigLine *line);
/* Whether they are the same section, or the same key. */
INTERNAL bool config_lines_match(const ConfigLine *left, const ConfigLine *right);

/* read.c: reads and applies the file, or the options' `config_text` in its place. */
INTERNAL VfsStatus config_load(Vfs *vfs, const char *path, const VfsCreateOptions *options);
INTERNAL VfsStatus config_add_file(Vfs *vfs, const char *path, int included_at, ConfigFile **out);

/* config.c */
INTERNAL void config_add_section(Vfs *vfs, ConfigSection *section);
INTERNAL VfsStatus config_apply(Vfs *vfs, const Config *config);
/* Finds `typed` in a list that ends with NULL. `what` is for the message, such as "key". */
INTERNAL VfsStatus config_choose(const char *typed, const char *const *known, const char *what,
                                 size_t *out);

/* variables.c. The first two copy `text`, from the line's value, to `line->expanded` with its
 * variables expanded. */
INTERNAL VfsStatus config_expand(const ConfigLine *line, const char *text);
INTERNAL VfsStatus config_expand_list(const ConfigLine *line, char *text);
INTERNAL VfsStatus config_append(char *out, const char *text, size_t bytes);
INTERNAL VfsStatus config_refuse_variable(const ConfigLine *line, const char *typed, size_t bytes);

/* validate.c */
/* Loads the required plugins and checks all that can be without opening a stack. */
INTERNAL VfsStatus config_validate(Vfs *vfs);
INTERNAL VfsStatus config_validate_list(Vfs *vfs, const char *devices, int line);
/* Whether an optional plugin has this instance's device name, and is not loaded. */
INTERNAL bool config_awaits_plugin(Vfs *vfs, const char *name);

/* report.c: these report the current message, if `status` is a failure. */
INTERNAL void report_error(Report *report, VfsStatus status);
INTERNAL void report_warning(Report *report, int line, VfsStatus status);

#endif
