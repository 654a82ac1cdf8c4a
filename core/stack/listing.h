/* Listings: the names that devices give, collected and sorted. */
#ifndef VFS_CORE_LISTING_H
#define VFS_CORE_LISTING_H

#include "stack.h"

/* A name as it is collected. A copy of this stands just before the name. */
typedef struct ListRecord {
    VfsKind kind;
    uint32_t rank;
    uint32_t order; /* among equal names the lowest goes first, and then the earliest */
} ListRecord;

/* May change the record and shorten the name. Returns false to leave it out. */
typedef bool ListFilter(void *context, ListRecord *record, const char *name, size_t *name_bytes,
                        const char *problem);

/* Makes one entry of several that have one name; `out` starts as the first. Returns false to leave
 * the name out. A filter may give an entry a kind of its own, which is then seen only here. */
typedef bool ListMerge(const VfsEntry *equal, size_t count, VfsEntry *out);

struct VfsListBuilder {
    Vfs *vfs;
    char *text; /* for each entry: its record, its name and its problem, both ending in NUL */
    size_t text_bytes;
    size_t text_capacity;
    size_t count;

    /* For one who lists several layers into one builder. */
    ListFilter *filter;
    void *context;
    ListMerge *merge;
};

/* For an entry of a sorted listing. */
static inline ListRecord record_of(const VfsEntry *entry)
{
    ListRecord record;
    memcpy(&record, entry->name - sizeof record, sizeof record);
    return record;
}

/* Whether a game sees it in listings. */
static inline bool entry_is_shown(const VfsEntry *entry)
{
    return (entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_FOLDER) && !entry->problem;
}

/* listing.c */
INTERNAL VfsStatus listing_add(VfsListBuilder *list, const char *name, size_t name_bytes,
                               VfsKind kind, const char *problem);
INTERNAL VfsStatus listing_add_path(VfsListBuilder *list, const char *path, VfsKind kind);
/* Gives each name once and, unless `with_all`, only those that are shown. */
INTERNAL VfsStatus listing_sort(const VfsListBuilder *list, bool with_all, VfsListing *out);
/* The same if `status` is no failure, and frees the builder. */
INTERNAL VfsStatus listing_finish(VfsListBuilder *list, VfsStatus status, bool with_all,
                                  VfsListing *out);
INTERNAL VfsStatus listing_make(VfsLayer *layer, const char *path, bool with_all, VfsListing *out);

#endif
