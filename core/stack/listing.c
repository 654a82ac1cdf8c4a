/* Collects what devices list into a sorted listing. */
#include "listing.h"

#include <stdlib.h>
#include <string.h>

static VfsStatus add_record(VfsListBuilder *list, const char *name, size_t name_bytes, VfsKind kind,
                            const char *problem)
{
    ListRecord record = {.kind = kind};
    if (list->filter && !list->filter(list->context, &record, name, &name_bytes, problem))
        return VFS_OK;
    size_t problem_bytes = problem ? strlen(problem) : 0;
    size_t needed = list->text_bytes + sizeof record + name_bytes + problem_bytes + 2;
    char *text = memory_reserve(list->vfs, list->text, &list->text_capacity, needed, 1);
    if (!text)
        return VFS_ERROR_NO_MEMORY;
    list->text = text;
    text += list->text_bytes;
    memcpy(text, &record, sizeof record);
    text += sizeof record;
    memcpy(text, name, name_bytes);
    text[name_bytes] = '\0';
    memcpy(text + name_bytes + 1, problem ? problem : "", problem_bytes + 1);
    list->text_bytes = needed;
    list->count++;
    return VFS_OK;
}

VfsStatus listing_add(VfsListBuilder *list, const char *name, size_t name_bytes, VfsKind kind,
                      const char *problem)
{
    /* Whatever an archive holds, a listed name must not lead anywhere but into its folder. */
    if (!vfs_is_name(name, name_bytes) || memchr(name, '/', name_bytes) ||
        memchr(name, '\0', name_bytes))
        return fail(VFS_ERROR_DAMAGED, "\"%.*s\" cannot be a name in a folder", (int)name_bytes,
                    name);
    if (memchr(name, '\\', name_bytes))
        return add_record(list, name, name_bytes, VFS_KIND_UNUSABLE,
                          "has a backslash in its name, which paths use as a separator");
    return add_record(list, name, name_bytes, kind, problem);
}

VfsStatus listing_add_path(VfsListBuilder *list, const char *path, VfsKind kind)
{
    return add_record(list, path, strlen(path), kind, NULL);
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const VfsEntry *left = left_entry;
    const VfsEntry *right = right_entry;
    int order = strcmp(left->name, right->name);
    if (order != 0)
        return order;
    if (record_of(left).order != record_of(right).order)
        return record_of(left).order < record_of(right).order ? -1 : 1;
    return (left->name > right->name) - (left->name < right->name);
}

/* Returns whether they came in order, and so with no name twice. */
static bool point_into_text(VfsEntry *entries, size_t count, const char *text)
{
    bool is_ascending = true;
    for (size_t i = 0; i < count; i++) {
        VfsEntry *entry = &entries[i];
        *entry = (VfsEntry){.name = text + sizeof(ListRecord)};
        entry->kind = record_of(entry).kind;
        entry->rank = record_of(entry).rank;
        const char *problem = entry->name + strlen(entry->name) + 1;
        if (problem[0] != '\0')
            entry->problem = problem;
        is_ascending = is_ascending && (i == 0 || strcmp(entries[i - 1].name, entry->name) < 0);
        text = problem + strlen(problem) + 1;
    }
    return is_ascending;
}

static bool keep_first_shown(const VfsEntry *equal, size_t count, VfsEntry *out)
{
    for (size_t i = count; i-- > 0;)
        if (entry_is_shown(&equal[i]))
            *out = equal[i];
    return true;
}

VfsStatus listing_sort(const VfsListBuilder *list, bool with_all, VfsListing *out)
{
    *out = (VfsListing){0};
    if (list->count == 0)
        return VFS_OK;
    VfsEntry *entries =
        memory_resize_detached(list->vfs, NULL, list->count * sizeof *entries + list->text_bytes);
    if (!entries)
        return VFS_ERROR_NO_MEMORY;

    const char *text = memcpy(entries + list->count, list->text, list->text_bytes);
    bool is_ascending = point_into_text(entries, list->count, text);
    if (!is_ascending)
        qsort(entries, list->count, sizeof *entries, compare_entries);

    ListMerge *merge = list->merge ? list->merge : keep_first_shown;
    *out = (VfsListing){.entries = entries, .owner = entries};
    for (size_t start = 0, end = 0; start < list->count; start = end) {
        VfsEntry merged = entries[start];
        end = start + 1;
        while (!is_ascending && end < list->count && strcmp(entries[end].name, merged.name) == 0)
            end++;
        bool exists = merged.kind <= VFS_KIND_UNUSABLE;
        if (end > start + 1)
            exists = merge(entries + start, end - start, &merged);
        if (exists && (with_all || entry_is_shown(&merged)))
            entries[out->count++] = merged;
    }
    return VFS_OK;
}

VfsStatus listing_finish(VfsListBuilder *list, VfsStatus status, bool with_all, VfsListing *out)
{
    *out = (VfsListing){0};
    if (status == VFS_OK)
        status = listing_sort(list, with_all, out);
    memory_free(list->vfs, list->text);
    return status;
}

VfsStatus listing_make(VfsLayer *layer, const char *path, bool with_all, VfsListing *out)
{
    VfsListBuilder list = {.vfs = layer_of(layer)->vfs};
    return listing_finish(&list, layer_list_into(layer, path, &list), with_all, out);
}

void vfs_listing_free(VfsListing *listing)
{
    if (listing) {
        memory_free_detached(listing->owner);
        *listing = (VfsListing){0};
    }
}
