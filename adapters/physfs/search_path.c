/* The mounts in the order of search, and sorted by name so that a game's call finds one at once. */
#include "drop_in.h"

Mount *search_path;

static Mount **path_end = &search_path;
static Mount **by_name; /* all but those of vfs.conf */
static size_t name_count;
static size_t name_capacity;

/* Where the name is, or would be. */
static size_t place_of_name(const char *name)
{
    size_t low = 0;
    size_t high = name_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Mount *search_path_find(const char *name)
{
    size_t place = place_of_name(name);
    bool is_there = place < name_count && strcmp(by_name[place]->name, name) == 0;
    return is_there ? by_name[place] : NULL;
}

bool search_path_reserve(void)
{
    /* A game's archiver may mount another archive while it opens one. */
    if (2 * name_count < name_capacity)
        return true;
    size_t capacity = 2 * name_capacity + 32;
    Mount **larger = allocate_unset(capacity * sizeof(Mount *));
    if (!larger)
        return false;
    if (name_count > 0)
        memcpy(larger, by_name, name_count * sizeof(Mount *));
    release(by_name);
    by_name = larger;
    name_capacity = capacity;
    return true;
}

void search_path_add(Mount *mount, bool appends)
{
    Mount **link = appends ? path_end : &search_path;
    while (*link && (*link)->is_configured)
        link = &(*link)->next;
    mount->next = *link;
    mount->link = link;
    *link = mount;
    if (mount->next)
        mount->next->link = &mount->next;
    else
        path_end = &mount->next;
    if (mount->is_configured)
        return;
    size_t place = place_of_name(mount->name);
    memmove(by_name + place + 1, by_name + place, (name_count++ - place) * sizeof(Mount *));
    by_name[place] = mount;
}

void search_path_remove(const Mount *mount)
{
    *mount->link = mount->next;
    if (mount->next)
        mount->next->link = mount->link;
    else
        path_end = mount->link;
    size_t place = place_of_name(mount->name);
    memmove(by_name + place, by_name + place + 1, (--name_count - place) * sizeof(Mount *));
}

Mount *search_path_take_all(void)
{
    Mount *all = search_path;
    search_path = NULL;
    path_end = &search_path;
    release(by_name);
    by_name = NULL;
    name_count = name_capacity = 0;
    return all;
}
