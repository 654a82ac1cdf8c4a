/* Finds, among matches that are in no overlay yet, the archives that answer to an id. */
#include "patch_order.h"

#include <stdlib.h>

static int compare_id_rows(const void *left_row, const void *right_row)
{
    const IdRow *left = left_row;
    const IdRow *right = right_row;
    int order = memcmp(left->id, right->id, sizeof *left->id);
    return order != 0 ? order : (left->number > right->number) - (left->number < right->number);
}

static VfsStatus add_id_rows(IdList *list, const Match *match, size_t number)
{
    for (size_t i = 0; archive_in(match); i++) {
        const VfsContentId *id = archive_id(archive_in(match), ID_ANSWERED_TO, i);
        if (!id)
            break;
        if (vfs_is_no_id(id))
            continue;
        if (!VFS_RESERVE(&match->layer->vfs->host, list->rows, list->capacity, list->count + 1))
            return VFS_ERROR_NO_MEMORY;
        list->rows[list->count++] = (IdRow){id, number};
    }
    return VFS_OK;
}

VfsStatus id_list_make(Match *const *matches, size_t count, IdList *out)
{
    *out = (IdList){0};
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = add_id_rows(out, matches[i], i);
    if (out->count > 1)
        qsort(out->rows, out->count, sizeof *out->rows, compare_id_rows);
    return status;
}

static const IdRow *first_row_from(const IdList *list, IdRow wanted)
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_id_rows(&list->rows[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return list->rows + low;
}

IdRange id_list_find(const IdList *list, const VfsContentId *id)
{
    if (list->count == 0)
        return (IdRange){0};
    return (IdRange){first_row_from(list, (IdRow){id, 0}),
                     first_row_from(list, (IdRow){id, SIZE_MAX})};
}
