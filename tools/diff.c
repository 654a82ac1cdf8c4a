#include "diff.h"

#include <stdlib.h>

#define EXIT_DIFFERENT 1
#define EXIT_TROUBLE 2

typedef int Comparison(const void *left, const void *right);

/* Some of the entries of one side, or of both. */
typedef struct Selection {
    SideEntry **entries;
    size_t count;
} Selection;

static const char *const difference_names[DIFFERENCE_COUNT] = {[DIFFERENCE_ADDED] = "added",
                                                               [DIFFERENCE_REMOVED] = "removed",
                                                               [DIFFERENCE_CHANGED] = "changed",
                                                               [DIFFERENCE_MOVED] = "moved"};

/* ---- Comparisons of pointers to entries ---- */

static const SideEntry *entry_at(const void *pointer)
{
    return *(SideEntry *const *)pointer;
}

static int by_path_and_kind(const void *left, const void *right)
{
    int order = strcmp(entry_at(left)->path, entry_at(right)->path);
    return order != 0 ? order : (int)entry_at(left)->kind - (int)entry_at(right)->kind;
}

static int by_content(const void *left, const void *right)
{
    return memcmp(&entry_at(left)->id, &entry_at(right)->id, sizeof(VfsContentId));
}

static int by_content_and_name(const void *left, const void *right)
{
    int order = by_content(left, right);
    if (order != 0)
        return order;
    return strcmp(vfs_path_last_name(entry_at(left)->path),
                  vfs_path_last_name(entry_at(right)->path));
}

static int by_content_name_and_path(const void *left, const void *right)
{
    int order = by_content_and_name(left, right);
    return order != 0 ? order : by_path_and_kind(left, right);
}

/* ---- Finding each entry's partner ---- */

typedef struct Pairing {
    Comparison *is_equal; /* gives 0 for partners */
    Comparison *order;    /* agrees with that, and leaves no ties */
    bool finds_moves;
} Pairing;

/* Among equal files, one that keeps its name in another folder is the likeliest move. */
static const Pairing pairings[] = {{by_path_and_kind, by_path_and_kind, false},
                                   {by_content_and_name, by_content_name_and_path, true},
                                   {by_content, by_content_name_and_path, true}};

static Selection selection_new(size_t room)
{
    return (Selection){.entries = (SideEntry **)allocated(calloc(room + 1, sizeof(SideEntry *)))};
}

/* All empty files are equal, so none of them counts as moved. */
static Selection select_unpaired(const Side *side, const Pairing *pairing)
{
    Selection chosen = selection_new(side->count);
    for (size_t i = 0; i < side->count; i++) {
        SideEntry *entry = &side->entries[i];
        if (!entry->partner && (entry->size > 0 || !pairing->finds_moves))
            chosen.entries[chosen.count++] = entry;
    }
    qsort((void *)chosen.entries, chosen.count, sizeof(SideEntry *), pairing->order);
    return chosen;
}

static void join(SideEntry *old, SideEntry *new, const Pairing *pairing)
{
    old->partner = new;
    new->partner = old;
    if (pairing->finds_moves)
        new->difference = DIFFERENCE_MOVED;
    else if (memcmp(&old->id, &new->id, sizeof old->id) != 0)
        new->difference = DIFFERENCE_CHANGED;
}

static void pair_up(const Side *old_side, const Side *new_side, const Pairing *pairing)
{
    Selection old = select_unpaired(old_side, pairing);
    Selection new = select_unpaired(new_side, pairing);
    size_t old_at = 0;
    size_t new_at = 0;
    while (old_at < old.count && new_at < new.count) {
        int order = pairing->is_equal((void *)&old.entries[old_at], (void *)&new.entries[new_at]);
        if (order == 0)
            join(old.entries[old_at], new.entries[new_at], pairing);
        old_at += order <= 0;
        new_at += order >= 0;
    }
    free((void *)old.entries);
    free((void *)new.entries);
}

/* A folder that came or went shows in its contents, unless it has none. */
static void select_differences(const Side *side, Difference if_unpaired, Selection *into)
{
    for (size_t i = 0; i < side->count; i++) {
        SideEntry *entry = &side->entries[i];
        if (!entry->partner && !entry->has_children)
            entry->difference = if_unpaired;
        if (entry->difference != DIFFERENCE_NONE)
            into->entries[into->count++] = entry;
    }
}

static Selection find_differences(const Side *old, const Side *new)
{
    for (size_t i = 0; i < sizeof pairings / sizeof *pairings; i++)
        pair_up(old, new, &pairings[i]);
    Selection found = selection_new(old->count + new->count);
    select_differences(old, DIFFERENCE_REMOVED, &found);
    select_differences(new, DIFFERENCE_ADDED, &found);
    qsort((void *)found.entries, found.count, sizeof(SideEntry *), by_path_and_kind);
    return found;
}

/* ---- Printing ---- */

static void print_json(const Selection *found)
{
    json_open(NULL, '[');
    for (size_t i = 0; i < found->count; i++) {
        const SideEntry *entry = found->entries[i];
        json_open(NULL, '{');
        json_text("path", entry->path);
        json_kind(entry->kind);
        json_text("change", difference_names[entry->difference]);
        if (entry->kind == VFS_KIND_FILE)
            json_number("size", entry->size);
        if (entry->difference == DIFFERENCE_CHANGED)
            json_number("old_size", entry->partner->size);
        if (entry->difference == DIFFERENCE_MOVED)
            json_text("from", entry->partner->path);
        json_close('}');
    }
    json_close(']');
}

static void print_lines(const Selection *found)
{
    size_t counts[DIFFERENCE_COUNT] = {0};
    for (size_t i = 0; i < found->count; i++) {
        const SideEntry *entry = found->entries[i];
        counts[entry->difference]++;
        printf("%-8s ", difference_names[entry->difference]);
        if (entry->difference == DIFFERENCE_MOVED) {
            print_text(stdout, entry->partner->path);
            printf(" -> ");
        }
        print_text(stdout, entry->path);
        puts(entry->kind == VFS_KIND_FOLDER ? "/" : "");
    }
    if (found->count > 0)
        say("%zu added, %zu removed, %zu changed, %zu moved", counts[DIFFERENCE_ADDED],
            counts[DIFFERENCE_REMOVED], counts[DIFFERENCE_CHANGED], counts[DIFFERENCE_MOVED]);
}

static int report(const Invocation *call, const Side *old, const Side *new)
{
    Selection found = find_differences(old, new);
    if (option_given(call, OPTION_JSON))
        print_json(&found);
    else
        print_lines(&found);
    free((void *)found.entries);
    if (flush_output() != EXIT_SUCCESS)
        return EXIT_TROUBLE;
    return found.count > 0 ? EXIT_DIFFERENT : EXIT_SUCCESS;
}

static int run(const Invocation *call)
{
    Side old = {0};
    Side new = {0};
    VfsStatus status = sides_read(call, &old, &new);
    int exit_status = status == VFS_OK ? report(call, &old, &new) : report_failure(call, status);
    side_free(&old);
    side_free(&new);
    return exit_status;
}

const Command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "show what differs between two folders or archives",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTION_BIT(OPTION_JSON),
    .failure_status = EXIT_TROUBLE,
    .run = run,
};
