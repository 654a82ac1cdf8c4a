/* Copies the planned items. Files go in the order in which they are stored, so that a solid archive
 * is decoded once, and workers load and save them a few batches at a time. */
#include "extract.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BATCH_FILES 128
#define BATCH_BYTES ((uint64_t)4 << 20)
#define PENDING_FILES 1024
#define PENDING_BYTES ((uint64_t)32 << 20) /* a larger file is streamed */
#define PIECE_BYTES ((size_t)4 << 20)

/* ---- Failures ---- */

VfsStatus extraction_stop(Extraction *extraction, const char *path, const char *why)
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
    if (status == VFS_ERROR_EXISTS) {
        extraction_stop(extraction, path, "was made meanwhile, perhaps by " TWIN_ENTRY);
        return;
    }
    if (strncmp(message, TARGET ": ", strlen(TARGET ": ")) == 0) {
        /* The name of our private device would only puzzle. */
        message += strlen(TARGET ": ");
        size_t path_bytes = (path[0] ? strlen(path) : 1) + strlen(": ");
        extraction_stop(extraction, path,
                        strlen(message) > path_bytes ? message + path_bytes : message);
        return;
    }
    complain(EXIT_FAILURE, "%s", message);
    extraction->has_failed = true;
    extraction->has_stopped = status != VFS_ERROR_DAMAGED && status != VFS_ERROR_UNSUPPORTED;
}

bool extraction_check(Extraction *extraction, const char *path, VfsStatus status)
{
    if (status != VFS_OK)
        report(extraction, path, status, vfs_last_error());
    return status == VFS_OK;
}

bool extraction_goes_on(Extraction *extraction)
{
    if (platform_is_interrupted())
        extraction->has_failed = extraction->has_stopped = true;
    return !extraction->has_stopped;
}

/* ---- Copying ---- */

/* Waiting for the drive once a file would take minutes, and the archive is still there. Only a file
 * that the plan found is replaced, and so never one that another entry has just made. */
static unsigned write_flags(const Item *item)
{
    return VFS_NO_SYNC | (item->replaces ? 0 : VFS_CREATE_ONLY);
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
    return extraction_check(extraction, path, vfs_make_folder(vfs, TARGET, path));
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
                       .mode = write_flags(item),
                       .data = item->content.data,
                       .size = item->content.size,
                       .done = on_saved,
                       .context = item};
    if (result->status != VFS_OK || !extraction_goes_on(extraction) ||
        !extraction_check(extraction, item->path,
                          vfs_submit(extraction->queue, &save, 1, &item->request)))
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
                                    .path = items[count].source_path,
                                    .done = on_loaded,
                                    .context = &items[count]};
    } while (++count < BATCH_FILES && first + count < extraction->item_count &&
             bytes < BATCH_BYTES && items[count].size <= BATCH_BYTES - bytes);
    make_room(extraction, first, PENDING_FILES - count, PENDING_BYTES - bytes);
    VfsRequestId id = 0;
    if (extraction_check(extraction, items->path,
                         vfs_submit(extraction->queue, loads, count, &id))) {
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
            extraction_check(extraction, item->path,
                             status == VFS_OK ? vfs_write(to, buffers[!turn], size) : status);
        count_bytes(extraction, size);
        (void)vfs_wait(extraction->queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT);
        if (!was_written || !piece.was_read || !extraction_goes_on(extraction))
            return false;
        if (is_last)
            return true;
    }
}

static void stream_file(Extraction *extraction, const Item *item)
{
    Vfs *vfs = extraction->call->vfs;
    uint64_t bytes_before = extraction->done_bytes;
    VfsFile *from = NULL;
    VfsFile *to = NULL;
    VfsStatus status = vfs_open(vfs, extraction->call->devices, item->source_path,
                                VFS_READ | VFS_DEFER_CHECKS, &from);
    if (status == VFS_OK)
        status = vfs_open(vfs, TARGET, item->path, VFS_WRITE | write_flags(item), &to);
    bool is_whole = extraction_check(extraction, item->path, status) && copy_pieces(item, from, to);
    vfs_close(from);
    if (!is_whole)
        vfs_discard(to);
    if (is_whole && extraction_check(extraction, item->path, vfs_close(to)))
        extraction->done_files++;
    else
        extraction->done_bytes = bytes_before;
}

static void copy_items(Extraction *extraction)
{
    size_t next = 0;
    while (next < extraction->item_count && extraction_goes_on(extraction)) {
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
    if (extraction_goes_on(extraction))
        make_room(extraction, next, 0, 0);
}

static VfsStatus extract(Extraction *extraction)
{
    const Invocation *call = extraction->call;
    VfsStatus status = vfs_set_option(call->vfs, TARGET, "type", "disk");
    if (status == VFS_OK)
        status = vfs_set_option(call->vfs, TARGET, "root", extraction->folder);
    if (status == VFS_OK)
        status = vfs_queue_create(call->vfs, &extraction->queue);
    if (status != VFS_OK)
        return status;
    status = extraction_plan(extraction);
    if (status != VFS_OK)
        return extraction->has_stopped ? VFS_OK : status;
    if (make_folder(extraction, ""))
        copy_items(extraction);
    return VFS_OK;
}

static int extract_and_report(const Invocation *call)
{
    if (call->operand_count == 0)
        return complain(EXIT_WRONG_CALL, "name a folder to extract into, after the archive");
    char scratch[VFS_MAX_PATH_BYTES];
    Extraction extraction = {.call = call,
                             .folder = host_path_expanded(call->vfs, call->operands[0], scratch),
                             .may_replace = option_given(call, OPTION_FORCE)};
    int exit_status = exit_status_of(extract(&extraction));
    vfs_queue_destroy(extraction.queue);
    if (extraction.item_count == 0)
        note_if_nothing_is_mounted(call);
    bool may_be_mistyped = !call->devices && call->operand_count > 1 && !extraction.target_exists;
    if (extraction.item_count == 0 && may_be_mistyped)
        say("note: there is no archive %s, so it was taken for the folder to extract into",
            call->operands[0]);
    if (exit_status == EXIT_SUCCESS && !extraction.has_stopped)
        say("Extracted %s%" PRIu64 " file%s (%s) into %s", extraction.has_failed ? "only " : "",
            extraction.done_files, plural(extraction.done_files),
            size_text(extraction.done_bytes).text, extraction.folder);
    for (size_t i = 0; i < extraction.item_count; i++)
        free(extraction.items[i].source_path);
    free(extraction.items);
    return extraction.has_failed ? EXIT_FAILURE : exit_status;
}

/* A mod that is extracted by itself keeps its markers, or it would stop hiding files. */
static int run(const Invocation *call)
{
    if (call->root[0] == '\0')
        return extract_and_report(call);
    VfsStatus status = add_marker_filter(call->vfs);
    if (status != VFS_OK)
        return exit_status_of(status);
    Invocation view = *call;
    view.devices = MARKER_FILTER ":tree";
    return extract_and_report(&view);
}

const Command extract_command = {
    .name = "extract",
    .operands = "[ARCHIVE] DIR [PATH]...",
    .summary = "copy everything, or some paths or patterns, into DIR",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = OPTION_BIT(OPTION_FORCE),
    .cleans_up = true,
    .names_archive = names_host_file,
    .run = run,
};
