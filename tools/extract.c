/* Copies everything out through a `disk` rooted at the target, so no name or link leads elsewhere.
 * All is listed and checked first: a clash writes nothing, and a target inside a mounted folder is
 * not copied into itself. Files are then copied in the order in which they are stored, so that a
 * solid archive is decoded once, and workers load and save them a few batches at a time. */
#include "tool.h"
#include "vfs_async.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TARGET "extract-target"

#define BATCH_FILES 128
#define BATCH_BYTES ((uint64_t)4 << 20)
#define PENDING_FILES 1024
#define PENDING_BYTES ((uint64_t)32 << 20) /* a larger file is streamed */
#define PIECE_BYTES ((size_t)4 << 20)

typedef struct Item {
    struct Extraction *extraction;
    char *path;
    VfsKind kind;
    size_t walk_order;
    VfsPosition position;
    uint64_t size;
    VfsRequestId request; /* its load, then its save; 0 before and after */
    VfsBlob content;
} Item;

typedef struct Extraction {
    const Invocation *call;
    const char *folder;
    bool may_replace;
    bool target_exists;
    bool has_failed; /* and has said why */
    bool has_stopped;
    Item *items;
    size_t item_count;
    size_t item_capacity;
    VfsQueue *queue;
    size_t first_pending; /* the items before it are done */
    uint64_t pending_bytes;
    uint64_t done_files;
    uint64_t done_bytes;
    uint64_t total_bytes;
} Extraction;

/* ---- Failures ---- */

static VfsStatus stop(Extraction *extraction, const char *path, const char *why)
{
    if (!extraction->has_stopped)
        complain(EXIT_FAILURE, "%s/%s: %s", extraction->folder, path, why);
    extraction->has_failed = extraction->has_stopped = true;
    return VFS_ERROR_CANCELLED;
}

/* One entry that cannot be read does not keep back the others. */
static void report(Extraction *extraction, const char *path, VfsStatus status, const char *message)
{
    if (extraction->has_stopped)
        return;
    if (strncmp(message, TARGET ": ", strlen(TARGET ": ")) == 0) {
        /* The name of our private device would only puzzle. */
        message += strlen(TARGET ": ");
        size_t path_bytes = (path[0] ? strlen(path) : 1) + strlen(": ");
        stop(extraction, path, strlen(message) > path_bytes ? message + path_bytes : message);
        return;
    }
    complain(EXIT_FAILURE, "%s", message);
    extraction->has_failed = true;
    extraction->has_stopped = status != VFS_ERROR_DAMAGED && status != VFS_ERROR_UNSUPPORTED;
}

static bool succeeded(Extraction *extraction, const char *path, VfsStatus status)
{
    if (status != VFS_OK)
        report(extraction, path, status, vfs_last_error());
    return status == VFS_OK;
}

/* ---- Planning ---- */

static VfsStatus check_free(Extraction *extraction, const char *path, VfsKind kind)
{
    VfsStat stat;
    VfsStatus status = vfs_stat(extraction->call->vfs, TARGET, path, &stat);
    if (status == VFS_ERROR_NOT_FOUND)
        return VFS_OK;
    if (!succeeded(extraction, path, status))
        return status;
    if (stat.kind != kind)
        return stop(extraction, path, "a file and a folder would have the same name");
    if (kind == VFS_KIND_FILE && !extraction->may_replace)
        return stop(extraction, path, "already exists; --force replaces it");
    return VFS_OK;
}

static VfsStatus add_item(Extraction *extraction, Item item, const char *path)
{
    if (extraction->item_count == extraction->item_capacity) {
        size_t capacity = extraction->item_capacity * 2 + BATCH_FILES;
        Item *items = realloc(extraction->items, capacity * sizeof item);
        if (!items)
            return stop(extraction, path, "out of memory");
        extraction->items = items;
        extraction->item_capacity = capacity;
    }
    size_t path_bytes = strlen(path) + 1;
    if (!(item.path = malloc(path_bytes)))
        return stop(extraction, path, "out of memory");
    memcpy(item.path, path, path_bytes);
    extraction->items[extraction->item_count++] = item;
    extraction->total_bytes += item.size;
    return VFS_OK;
}

/* Writing a file makes the folders above it, so only an empty one needs an item. */
static void forget_folder_above(Extraction *extraction, const char *path)
{
    Item *last = extraction->item_count > 0 ? &extraction->items[extraction->item_count - 1] : NULL;
    size_t folder_bytes = last && last->kind == VFS_KIND_FOLDER ? strlen(last->path) : 0;
    if (folder_bytes > 0 && strncmp(path, last->path, folder_bytes) == 0 &&
        path[folder_bytes] == '/') {
        free(last->path);
        extraction->item_count--;
    }
}

static VfsStatus plan(void *context, const char *path, VfsKind kind)
{
    Extraction *extraction = context;
    const Invocation *call = extraction->call;
    Item item = {.extraction = extraction, .kind = kind};
    VfsStatus status = extraction->target_exists ? check_free(extraction, path, kind) : VFS_OK;
    if (status != VFS_OK)
        return status;
    if (kind == VFS_KIND_FILE) {
        VfsStat stat;
        if (!succeeded(extraction, path, vfs_stat(call->vfs, call->devices, path, &stat)))
            return extraction->has_stopped ? VFS_ERROR_CANCELLED : VFS_OK;
        item.size = stat.size;
        (void)vfs_locate(call->vfs, call->devices, path, &item.position);
    }
    forget_folder_above(extraction, path);
    item.walk_order = extraction->item_count;
    return add_item(extraction, item, path);
}

/* Folders come first. One batch of everything would be sorted for us, but its loads could run ahead
 * of the saves until memory ran out. */
static int compare_items(const void *left_item, const void *right_item)
{
    const Item *left = left_item;
    const Item *right = right_item;
    if (left->kind != right->kind)
        return left->kind == VFS_KIND_FOLDER ? -1 : 1;
    if (left->position.archive != right->position.archive)
        return left->position.archive < right->position.archive ? -1 : 1;
    if (left->position.offset != right->position.offset)
        return left->position.offset < right->position.offset ? -1 : 1;
    return (left->walk_order > right->walk_order) - (left->walk_order < right->walk_order);
}

/* ---- Copying ---- */

/* Waiting for the drive once a file would take minutes, and the archive is still there. */
static unsigned write_flags(const Extraction *extraction)
{
    return VFS_NO_SYNC | (extraction->may_replace ? 0 : VFS_CREATE_ONLY);
}

/* vfs_make_folder waits for the drive at each new folder. Opening a file makes them without. */
static bool make_folder(Extraction *extraction, const char *path)
{
    Vfs *vfs = extraction->call->vfs;
    char inside[VFS_MAX_PATH_BYTES];
    VfsFile *file = NULL;
    if ((size_t)snprintf(inside, sizeof inside, "%s/_", path) < sizeof inside)
        (void)vfs_open(vfs, TARGET, inside, VFS_WRITE | VFS_CREATE_ONLY | VFS_NO_SYNC, &file);
    vfs_discard(file);
    return succeeded(extraction, path, vfs_make_folder(vfs, TARGET, path));
}

static void count_bytes(Extraction *extraction, size_t bytes)
{
    extraction->done_bytes += bytes;
    show_progress(extraction->done_bytes, extraction->total_bytes);
}

static void end_item(Item *item)
{
    vfs_blob_free(&item->content);
    item->request = 0;
    item->extraction->pending_bytes -= item->size;
}

static void on_saved(void *context, VfsResult *result)
{
    Item *item = context;
    if (result->status == VFS_OK) {
        item->extraction->done_files++;
        count_bytes(item->extraction, item->content.size);
    } else {
        report(item->extraction, item->path, result->status, result->error);
    }
    end_item(item);
}

static void on_loaded(void *context, VfsResult *result)
{
    Item *item = context;
    Extraction *extraction = item->extraction;
    item->content = result->blob;
    if (result->status != VFS_OK)
        report(extraction, item->path, result->status, result->error);
    VfsRequest save = {.operation = VFS_OP_SAVE,
                       .devices = TARGET,
                       .path = item->path,
                       .mode = write_flags(extraction),
                       .data = item->content.data,
                       .size = item->content.size,
                       .done = on_saved,
                       .context = item};
    if (result->status != VFS_OK || extraction->has_stopped ||
        !succeeded(extraction, item->path, vfs_submit(extraction->queue, &save, 1, &item->request)))
        end_item(item);
}

/* Waits until the items before `end` that are pending fit these limits. */
static void make_room(Extraction *extraction, size_t end, size_t most_files, uint64_t most_bytes)
{
    while (end - extraction->first_pending > most_files || extraction->pending_bytes > most_bytes) {
        VfsRequestId request = extraction->items[extraction->first_pending].request;
        if (request)
            (void)vfs_wait(extraction->queue, request, VFS_NO_TIMEOUT);
        else
            extraction->first_pending++;
    }
}

/* Returns how many items it took. */
static size_t start_batch(Extraction *extraction, size_t first)
{
    Item *items = extraction->items + first;
    VfsRequest loads[BATCH_FILES];
    size_t count = 0;
    uint64_t bytes = 0;
    do {
        bytes += items[count].size;
        loads[count] = (VfsRequest){.operation = VFS_OP_LOAD,
                                    .devices = extraction->call->devices,
                                    .path = items[count].path,
                                    .done = on_loaded,
                                    .context = &items[count]};
    } while (++count < BATCH_FILES && first + count < extraction->item_count &&
             bytes < BATCH_BYTES && items[count].size <= BATCH_BYTES - bytes);
    make_room(extraction, first, PENDING_FILES - count, PENDING_BYTES - bytes);
    VfsRequestId id = 0;
    if (succeeded(extraction, items->path, vfs_submit(extraction->queue, loads, count, &id))) {
        extraction->pending_bytes += bytes;
        for (size_t i = 0; i < count; i++)
            items[i].request = id + i;
    }
    return count;
}

typedef struct Piece {
    const Item *item;
    bool was_read;
    size_t size;
} Piece;

static void on_read(void *context, VfsResult *result)
{
    Piece *piece = context;
    piece->was_read = result->status == VFS_OK;
    piece->size = result->size;
    if (!piece->was_read)
        report(piece->item->extraction, piece->item->path, result->status, result->error);
}

/* Workers read each piece while this thread writes the one before. */
static bool copy_pieces(const Item *item, VfsFile *from, VfsFile *to)
{
    static char buffers[2][PIECE_BYTES];
    Extraction *extraction = item->extraction;
    Piece piece = {.item = item};
    VfsRequest read = {.operation = VFS_OP_READ,
                       .file = from,
                       .size = PIECE_BYTES,
                       .done = on_read,
                       .context = &piece};
    for (size_t turn = 0;; turn ^= 1, read.offset += PIECE_BYTES) {
        size_t size = piece.size;
        bool is_last = read.offset > 0 && size < PIECE_BYTES;
        read.buffer = buffers[turn];
        VfsStatus status = is_last ? VFS_OK : vfs_submit(extraction->queue, &read, 1, NULL);
        bool was_written =
            succeeded(extraction, item->path,
                      status == VFS_OK ? vfs_write(to, buffers[!turn], size) : status);
        count_bytes(extraction, size);
        (void)vfs_wait(extraction->queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT);
        if (is_last || !was_written || !piece.was_read)
            return was_written && piece.was_read;
    }
}

static void stream_file(Extraction *extraction, const Item *item)
{
    Vfs *vfs = extraction->call->vfs;
    uint64_t bytes_before = extraction->done_bytes;
    VfsFile *from = NULL;
    VfsFile *to = NULL;
    VfsStatus status =
        vfs_open(vfs, extraction->call->devices, item->path, VFS_READ | VFS_DEFER_CHECKS, &from);
    if (status == VFS_OK)
        status = vfs_open(vfs, TARGET, item->path, VFS_WRITE | write_flags(extraction), &to);
    bool is_whole = succeeded(extraction, item->path, status) && copy_pieces(item, from, to);
    vfs_close(from);
    if (!is_whole)
        vfs_discard(to);
    if (is_whole && succeeded(extraction, item->path, vfs_close(to)))
        extraction->done_files++;
    else
        extraction->done_bytes = bytes_before;
}

static void copy_items(Extraction *extraction)
{
    size_t next = 0;
    while (next < extraction->item_count && !extraction->has_stopped) {
        const Item *item = &extraction->items[next];
        if (item->kind == VFS_KIND_FOLDER) {
            make_folder(extraction, item->path);
            next++;
        } else if (item->size > PENDING_BYTES) {
            make_room(extraction, next++, 0, 0);
            if (!extraction->has_stopped)
                stream_file(extraction, item);
        } else {
            next += start_batch(extraction, next);
        }
    }
    if (!extraction->has_stopped)
        make_room(extraction, next, 0, 0);
}

static VfsStatus extract(Extraction *extraction)
{
    const Invocation *call = extraction->call;
    const char *top = call->operand_count > 1 ? call->operands[1] : "";
    VfsStatus status = vfs_set_option(call->vfs, TARGET, "type", "disk");
    if (status == VFS_OK)
        status = vfs_set_option(call->vfs, TARGET, "root", extraction->folder);
    if (status == VFS_OK)
        status = vfs_queue_create(call->vfs, &extraction->queue);
    if (status != VFS_OK)
        return status;
    VfsStat stat;
    status = vfs_stat(call->vfs, TARGET, "", &stat);
    extraction->target_exists = status == VFS_OK;
    if (status != VFS_ERROR_NOT_FOUND && !succeeded(extraction, "", status))
        return VFS_OK;
    if ((status = vfs_walk(call->vfs, call->devices, top, plan, extraction)) != VFS_OK)
        return extraction->has_stopped ? VFS_OK : status;
    if (extraction->item_count > 0)
        qsort(extraction->items, extraction->item_count, sizeof(Item), compare_items);
    if (make_folder(extraction, top))
        copy_items(extraction);
    return VFS_OK;
}

static int run(const Invocation *call)
{
    Extraction extraction = {
        .call = call, .folder = call->operands[0], .may_replace = option_given(call, OPTION_FORCE)};
    int exit_status = exit_status_of(extract(&extraction));
    vfs_queue_destroy(extraction.queue);
    if (exit_status == EXIT_SUCCESS && !extraction.has_stopped)
        say("Extracted %s%" PRIu64 " file%s (%s) into %s", extraction.has_failed ? "only " : "",
            extraction.done_files, plural(extraction.done_files),
            size_text(extraction.done_bytes).text, extraction.folder);
    for (size_t i = 0; i < extraction.item_count; i++)
        free(extraction.items[i].path);
    free(extraction.items);
    return extraction.has_failed ? EXIT_FAILURE : exit_status;
}

const Command extract_command = {
    .name = "extract",
    .operands = "DIR [FOLDER]",
    .summary = "copy everything, or one folder, out into DIR",
    .least_operands = 1,
    .most_operands = 2,
    .options = OPTION_BIT(OPTION_FORCE),
    .run = run,
};
