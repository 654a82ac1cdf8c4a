/* Does one request, on a worker, with the calls that a game would make. */
#include "async.h"

static void request_finish(Request *request, VfsStatus status, RequestList *finished)
{
    request->status = status;
    if (status != VFS_OK)
        request->error = memory_copy_text(queue_of(request)->vfs, vfs_last_error());
    if (request->asked.operation != VFS_OP_CLOSE)
        gate_leave(request);
    request_list_add(finished, request);
}

void request_finish_reading(Request *request, Load *read, VfsStatus status, RequestList *finished)
{
    VfsRequest *asked = &request->asked;
    if (asked->operation == VFS_OP_READ) {
        file_finish(asked->file, status);
    } else {
        status = load_end(read, status);
        error_finish(status, layer_of(read->file->layer)->label, asked->path);
        handle_close(read->file);
        asked->buffer = read->data;
        request->owns_buffer = read->owns_data && status == VFS_OK;
    }
    asked->size = read->got;
    request_finish(request, status, finished);
}

static void read_part(Request *request, RequestList *finished)
{
    const VfsRequest *asked = &request->asked;
    Load read = {
        .file = file_handle(asked->file), .data = asked->buffer, .stated_size = asked->size};
    if (transfer_start(request, &read))
        return;
    VfsStatus status = handle_read(read.file, asked->offset, read.data, asked->size, &read.got);
    request_finish_reading(request, &read, status, finished);
}

static VfsStatus give_memory(Load *load, Arena *arena)
{
    if (!load->owns_data || !load->has_sure_size)
        return VFS_OK;
    load->data = arena_take(arena, load->stated_size + 1);
    return load->data ? VFS_OK : load_resize(load, load->stated_size);
}

static void load_whole(Request *request, Arena *arena, RequestList *finished)
{
    VfsRequest *asked = &request->asked;
    Call call;
    VfsHandle *handle = NULL;
    VfsStatus status = call_begin(&call, queue_of(request)->vfs, asked->devices, asked->path);
    if (status == VFS_OK)
        status = handle_open(&call.top->public, call.path, VFS_READ, &handle);
    call_end(&call, status);
    if (status != VFS_OK) {
        asked->size = 0;
        request_finish(request, status, finished);
        return;
    }
    Load load;
    asked->offset = 0;
    status = load_begin(&load, handle, asked->buffer, asked->size);
    if (status == VFS_OK)
        status = give_memory(&load, arena);
    if (status == VFS_OK && load.has_sure_size && transfer_start(request, &load))
        return;
    if (status == VFS_OK)
        status = load_read(&load);
    request_finish_reading(request, &load, status, finished);
}

static VfsStatus save_whole(Request *request)
{
    const VfsRequest *asked = &request->asked;
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(queue_of(request)->vfs, asked->devices, asked->path,
                                VFS_WRITE | asked->mode, &file);
    if (status != VFS_OK)
        return status;
    (void)vfs_write(file, asked->data, asked->size); /* closing reports its failure */
    if (request->is_cancelled)
        file_fail(file, VFS_ERROR_CANCELLED);
    return vfs_close(file);
}

static VfsStatus write_in_turn(const VfsRequest *asked)
{
    VfsStatus status = VFS_OK;
    if (asked->operation == VFS_OP_WRITE_AT && asked->offset > INT64_MAX)
        return file_fail(asked->file, VFS_ERROR_ARGUMENT);
    if (asked->operation == VFS_OP_WRITE_AT)
        status = vfs_seek(asked->file, (int64_t)asked->offset, SEEK_SET);
    return status == VFS_OK ? vfs_write(asked->file, asked->data, asked->size) : status;
}

/* It leaves the gate first, or closing would wait for it. No request can come after it. */
static VfsStatus close_file(const Request *request, bool is_cancelled)
{
    VfsFile *file = request->asked.file;
    gate_leave(request);
    if (!is_cancelled)
        return vfs_close(file);
    VfsStatus status = file_finish(file, VFS_ERROR_CANCELLED);
    vfs_discard(file);
    return status;
}

static VfsStatus run_whole(Request *request, bool is_cancelled)
{
    VfsRequest *asked = &request->asked;
    switch (asked->operation) {
    case VFS_OP_CLOSE: return close_file(request, is_cancelled);
    case VFS_OP_WRITE:
    case VFS_OP_WRITE_AT:
        return is_cancelled ? file_fail(asked->file, VFS_ERROR_CANCELLED) : write_in_turn(asked);
    default: break;
    }
    if (is_cancelled)
        return error_finish(VFS_ERROR_CANCELLED, NULL, asked->path);
    if (asked->operation == VFS_OP_SAVE)
        return save_whole(request);
    if (asked->operation == VFS_OP_OPEN)
        return vfs_open(queue_of(request)->vfs, asked->devices, asked->path, asked->mode,
                        &asked->file);
    size_t size = asked->size;
    return vfs_read_at(asked->file, asked->offset, asked->buffer, size, &asked->size);
}

void request_run(Request *request, Arena *arena, RequestList *finished)
{
    const VfsRequest *asked = &request->asked;
    uint8_t waiting = REQUEST_WAITING;
    if (!atomic_compare_exchange_strong(&request->stage, &waiting, REQUEST_TAKEN))
        return;
    bool is_cancelled = request->is_cancelled;
    error_reset();
    work_context()->is_cancelled = &request->is_cancelled;
    if (!is_cancelled && asked->operation == VFS_OP_LOAD)
        load_whole(request, arena, finished);
    else if (!is_cancelled && is_batched(asked))
        read_part(request, finished);
    else
        request_finish(request, run_whole(request, is_cancelled), finished);
    work_context()->is_cancelled = NULL;
}
