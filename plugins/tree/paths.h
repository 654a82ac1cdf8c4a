/* Wildcards, and lists of paths. */
#ifndef VFS_TREE_PATHS_H
#define VFS_TREE_PATHS_H

#include "tree.h"

typedef struct PathList {
    char **paths;
    size_t count;
    size_t capacity;
} PathList;

static inline bool is_plain_ascii(const char *text)
{
    while (*text > 0 && *text < INT8_MAX)
        text++;
    return *text == '\0';
}

/* pattern.c */
INTERNAL bool pattern_has_wildcard(const char *pattern);
INTERNAL bool pattern_matches_name(const char *pattern, const char *name, bool ignore_case);
INTERNAL bool pattern_matches_path(const char *pattern, const char *path, bool ignore_case);

/* path_list.c */
INTERNAL VfsStatus path_list_add(Vfs *vfs, PathList *list, const char *folder, const char *name);
INTERNAL void path_list_sort(PathList *list); /* in natural order: "mod9" comes before "mod10" */
INTERNAL bool path_list_has(const PathList *sorted, const char *path);
INTERNAL void path_list_free(Vfs *vfs, PathList *list);

#endif
