/* Lists of whole paths, which own their text. */
#include "paths.h"

#include <stdlib.h>
#include <string.h>

VfsStatus path_list_add(Vfs *vfs, PathList *list, const char *folder, const char *name)
{
    char path[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_join(path, folder, name);
    if (status != VFS_OK)
        return status;
    if (!VFS_RESERVE(&vfs->host, list->paths, list->capacity, list->count + 1))
        return VFS_ERROR_NO_MEMORY;
    list->paths[list->count] = memory_copy_text(vfs, path);
    if (!list->paths[list->count])
        return VFS_ERROR_NO_MEMORY;
    list->count++;
    return VFS_OK;
}

/* Like strcmp, but runs of digits compare as numbers. */
static int natural_order(const char *left, const char *right)
{
    int spelling = strcmp(left, right); /* settles "01" against "1", and "A" against "a" */
    while (*left && *right) {
        if (!vfs_is_digit(*left) || !vfs_is_digit(*right)) {
            if (vfs_ascii_lower(*left) != vfs_ascii_lower(*right))
                break;
            left++;
            right++;
            continue;
        }
        left += strspn(left, "0");
        right += strspn(right, "0");
        size_t digits = strspn(left, "0123456789");
        size_t right_digits = strspn(right, "0123456789");
        if (digits != right_digits)
            return digits < right_digits ? -1 : 1;
        int order = strncmp(left, right, digits);
        if (order != 0)
            return order;
        left += digits;
        right += digits;
    }
    int order = (uint8_t)vfs_ascii_lower(*left) - (uint8_t)vfs_ascii_lower(*right);
    return order != 0 ? order : spelling;
}

static int compare_naturally(const void *left, const void *right)
{
    return natural_order(*(char *const *)left, *(char *const *)right);
}

void path_list_sort(PathList *list)
{
    if (list->count > 1)
        qsort(list->paths, list->count, sizeof *list->paths, compare_naturally);
}

bool path_list_has(const PathList *sorted, const char *path)
{
    return sorted->count > 0 &&
           bsearch(&path, sorted->paths, sorted->count, sizeof path, compare_naturally);
}

void path_list_free(Vfs *vfs, PathList *list)
{
    for (size_t i = 0; i < list->count; i++)
        memory_free(vfs, list->paths[i]);
    memory_free(vfs, list->paths);
    *list = (PathList){0};
}
