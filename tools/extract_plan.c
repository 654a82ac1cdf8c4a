/* Lists what to extract, and finds all that would go wrong in the target before a byte is written.
 */
#include "extract.h"

#include <stdlib.h>
#include <string.h>

/* ---- What is in the way ---- */

static PlatformEntry examine(const Extraction *extraction, const char *path, size_t path_bytes)
{
    char host_path[2 * VFS_MAX_PATH_BYTES];
    (void)snprintf(host_path, sizeof host_path, "%s/%.*s", extraction->folder, (int)path_bytes,
                   path);
    return platform_examine(host_path);
}

/* Writing through a link would change a file that the archive does not name. */
static VfsStatus refuse_link(Extraction *extraction, const char *path)
{
    return extraction_stop(extraction, path,
                           "a link is in the way, and extract writes through none; remove it");
}

/* The walk shows only what lies under `top`. */
static VfsStatus check_no_link_to(Extraction *extraction, const char *top)
{
    for (size_t end = strspn(top, "/\\"); top[end] != '\0'; end += strspn(top + end, "/\\")) {
        end += strcspn(top + end, "/\\");
        if (examine(extraction, top, end).is_link)
            return refuse_link(extraction, top);
    }
    return VFS_OK;
}

static VfsStatus check_free(Extraction *extraction, const char *path, Item *item)
{
    VfsStat stat;
    VfsStatus status = vfs_stat(extraction->call->vfs, TARGET, path, &stat);
    if (status != VFS_ERROR_NOT_FOUND && !extraction_check(extraction, path, status))
        return status;
    PlatformEntry entry = examine(extraction, path, strlen(path));
    if (entry.is_link)
        return refuse_link(extraction, path);
    if (status == VFS_ERROR_NOT_FOUND)
        return VFS_OK;
    if (stat.kind != item->kind)
        return extraction_stop(extraction, path, "a file and a folder would have the same name");
    if (item->kind == VFS_KIND_FOLDER)
        return VFS_OK;
    if (!extraction->may_replace)
        return extraction_stop(extraction, path, "already exists; --force replaces it");
    if (entry.name_count == 0)
        return extraction_stop(extraction, path,
                               "might be a link; give the folder's path as the system spells it");
    item->replaces = true;
    item->old_identity = stat.identity;
    item->old_name_count = entry.name_count;
    return VFS_OK;
}

/* Replacing one hard link leaves the others, so a file may be met once for each name that it has. A
 * file that is replaced by its own content is read first. */
static VfsStatus check_replacement(const Item *item, const Identities *read,
                                   const Identities *replaced)
{
    if (identities_count(replaced, item->old_identity) > item->old_name_count)
        return extraction_stop(item->extraction, item->path, "is also the file of " TWIN_ENTRY);
    if (item->old_identity != item->identity && identities_count(read, item->old_identity) > 0)
        return extraction_stop(item->extraction, item->path,
                               "is being extracted from, so it cannot be replaced");
    return VFS_OK;
}

static VfsStatus check_replacements(Extraction *extraction)
{
    const Invocation *call = extraction->call;
    Identities read = {0};
    Identities replaced = {0};
    VfsStatus status = identities_add_mounted(&read, call->vfs, call->devices);
    for (size_t i = 0; i < extraction->item_count; i++) {
        identities_add(&read, extraction->items[i].identity);
        identities_add(&replaced, extraction->items[i].old_identity);
    }
    identities_sort(&read);
    identities_sort(&replaced);
    for (size_t i = 0; i < extraction->item_count && status == VFS_OK; i++)
        status = check_replacement(&extraction->items[i], &read, &replaced);
    identities_free(&read);
    identities_free(&replaced);
    return status;
}

/* ---- The items ---- */

static void add_item(Extraction *extraction, Item item, const char *source_path)
{
    item.source_path = allocated(strdup(source_path));
    item.path = path_as_shown(extraction->call, item.source_path);
    extraction->items = with_room_for_one(extraction->items, extraction->item_count,
                                          &extraction->item_capacity, sizeof item);
    extraction->items[extraction->item_count++] = item;
    extraction->total_bytes += item.size;
}

/* Writing a file makes the folders above it, so only an empty one needs an item. */
static void forget_folder_above(Extraction *extraction, const char *path)
{
    if (extraction->item_count == 0)
        return;
    Item *last = &extraction->items[extraction->item_count - 1];
    if (last->kind == VFS_KIND_FOLDER && vfs_path_inside(path, last->path)) {
        free(last->source_path);
        extraction->item_count--;
    }
}

static VfsStatus plan_item(void *context, const char *source_path, VfsKind kind)
{
    Extraction *extraction = context;
    const Invocation *call = extraction->call;
    const char *path = path_as_shown(call, source_path);
    if (!extraction_goes_on(extraction))
        return VFS_ERROR_CANCELLED;
    Item item = {.extraction = extraction, .kind = kind};
    VfsStatus status = extraction->target_exists ? check_free(extraction, path, &item) : VFS_OK;
    if (status != VFS_OK)
        return status;
    if (kind == VFS_KIND_FILE) {
        VfsStat stat;
        status = vfs_stat(call->vfs, call->devices, source_path, &stat);
        if (!extraction_check(extraction, path, status))
            return extraction->has_stopped ? VFS_ERROR_CANCELLED : VFS_OK;
        item.size = stat.size;
        item.identity = stat.identity;
        (void)vfs_locate(call->vfs, call->devices, source_path, &item.position);
    }
    forget_folder_above(extraction, path);
    item.walk_order = extraction->item_count;
    add_item(extraction, item, source_path);
    return VFS_OK;
}

/* ---- What the operands choose ---- */

/* A file, or a folder with all that is in it. */
static VfsStatus plan_whole(Extraction *extraction, const char *source_path, VfsKind kind)
{
    const Invocation *call = extraction->call;
    const char *path = path_as_shown(call, source_path);
    VfsStatus status = check_no_link_to(extraction, path);
    if (status == VFS_OK && path[0] != '\0')
        status = plan_item(extraction, source_path, kind);
    if (status != VFS_OK || kind != VFS_KIND_FOLDER)
        return status;
    return vfs_walk(call->vfs, call->devices, source_path, plan_item, extraction);
}

static VfsStatus plan_matches(Extraction *extraction, const char *pattern)
{
    const Invocation *call = extraction->call;
    VfsListing matches;
    VfsStatus status = vfs_glob(call->vfs, call->devices, pattern, &matches);
    if (status == VFS_OK && matches.count == 0) {
        complain(EXIT_FAILURE, "nothing matches %s", pattern);
        extraction->has_failed = extraction->has_stopped = true;
        status = VFS_ERROR_CANCELLED;
    }
    for (size_t i = 0; i < matches.count && status == VFS_OK; i++)
        status = plan_whole(extraction, matches.entries[i].name, matches.entries[i].kind);
    vfs_listing_free(&matches);
    return status;
}

static VfsStatus plan_operand(Extraction *extraction, const char *typed)
{
    const Invocation *call = extraction->call;
    char tidy[MESSAGE_BYTES + 1];
    if (!tidy_path(typed, tidy))
        return extraction_stop(extraction, typed, "leads out of the folder");
    char scratch[MESSAGE_BYTES];
    const char *path = path_in_stack(call, tidy, scratch);
    VfsStat stat;
    VfsStatus status = vfs_stat(call->vfs, call->devices, path, &stat);
    if (status == VFS_ERROR_NOT_FOUND && is_pattern(path))
        return plan_matches(extraction, path);
    if (status != VFS_OK)
        return status;
    return plan_whole(extraction, path, stat.kind);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const Item *)left)->path, ((const Item *)right)->path);
}

/* Two operands may choose one file, and a pattern may match both it and its folder. */
static void drop_repeats(Extraction *extraction)
{
    Item *items = extraction->items;
    qsort(items, extraction->item_count, sizeof(Item), compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < extraction->item_count; i++) {
        if (compare_paths(&items[i], &items[kept - 1]) != 0) {
            items[kept++] = items[i];
            continue;
        }
        extraction->total_bytes -= items[i].size;
        free(items[i].source_path);
    }
    extraction->item_count = kept;
}

/* ---- The plan ---- */

/* Folders come first. One batch of everything would be sorted for us, but its loads could run ahead
 * of the saves until memory ran out. */
static int compare_items(const void *left_item, const void *right_item)
{
    const Item *left = left_item;
    const Item *right = right_item;
    if (left->kind != right->kind)
        return left->kind == VFS_KIND_FOLDER ? -1 : 1;
    int order = vfs_compare_positions(left->position, right->position);
    if (order != 0)
        return order;
    return (left->walk_order > right->walk_order) - (left->walk_order < right->walk_order);
}

VfsStatus extraction_plan(Extraction *extraction)
{
    const Invocation *call = extraction->call;
    VfsStat stat;
    VfsStatus status = vfs_stat(call->vfs, TARGET, "", &stat);
    if (status != VFS_ERROR_NOT_FOUND && !extraction_check(extraction, "", status))
        return status;
    extraction->target_exists = status == VFS_OK;

    status = call->operand_count == 1 ? plan_operand(extraction, "") : VFS_OK;
    for (size_t i = 1; i < call->operand_count && status == VFS_OK; i++)
        status = plan_operand(extraction, call->operands[i]);
    if (status == VFS_OK && call->operand_count > 1 && extraction->item_count > 0)
        drop_repeats(extraction);
    if (status == VFS_OK && extraction->target_exists && extraction->may_replace)
        status = check_replacements(extraction);
    if (status == VFS_OK && extraction->item_count > 0)
        qsort(extraction->items, extraction->item_count, sizeof(Item), compare_items);
    return status;
}
