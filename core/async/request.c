/* Does one request, on a worker, with the calls that a game would make. */
#include "async.h"

#include <string.h>

static Vfs *vfs_of(const Request *request)
{
    return request->submission->queue->vfs;
}

void request_finish(Request *request, VfsStatus status, RequestList *finished)
{
    VfsOperation operation = request->asked.operation;
    request->status = status;
    if (status != VFS_OK)
        request->error = memory_copy_text(vfs_of(request), vfs_last_error());
    if (status != VFS_OK && request->owns_buffer) {
        memory_free_detached(request->asked.buffer);
        request->owns_buffer = false;
    }
    Gate *gate = operation == VFS_OP_CLOSE ? NULL : request_gate(vfs_of(request), request);
    if (gate)
        gate_leave(vfs_of(request), gate);
    request_list_add(finished, request);
}

void request_finish_reading(Request *request, VfsHandle *handle, VfsStatus status, size_t got,
                            RequestList *finished)
{
    VfsRequest *asked = &request->asked;
    if (asked->operation == VFS_OP_READ) {
        file_finish(asked->file, status);
    } else {
        if (status == VFS_OK)
            status = load_check_whole(got, asked->size);
        error_finish(status, layer_of(handle->layer)->label, asked->path);
        handle_close(handle);
    }
    asked->size = got;
    request_finish(request, status, finished);
}

static void read_now_or_in_pieces(Request *request, VfsHandle *handle, RequestList *finished)
{
    const VfsRequest *asked = &request->asked;
    size_t got = 0;
    if (transfer_start(request, handle))
        return;
    VfsStatus status = handle_read(handle, asked->offset, asked->buffer, asked->size, &got);
    request_finish_reading(request, handle, status, got, finished);
}

static VfsStatus does_not_fit(size_t room)
{
    return fail(VFS_ERROR_LIMIT, "it is larger than the buffer of %zu bytes", room);
}

static VfsStatus make_room(Request *request, uint64_t size)
{
    VfsRequest *asked = &request->asked;
    VfsStatus status = !asked->buffer       ? load_check_size(size)
                       : size > asked->size ? does_not_fit(asked->size)
                                            : VFS_OK;
    if (status != VFS_OK)
        return status;
    asked->size = (size_t)size;
    if (asked->buffer)
        return VFS_OK;
    char *data = asked->buffer = memory_resize_detached(vfs_of(request), NULL, asked->size + 1);
    if ((request->owns_buffer = data != NULL))
        data[size] = '\0';
    return data ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus load_to_its_end(Request *request, VfsHandle *handle)
{
    VfsRequest *asked = &request->asked;
    if (!asked->buffer) {
        VfsBlob blob = {0};
        VfsStatus status = load_of_unknown_size(vfs_of(request), handle, &blob);
        asked->buffer = blob.owner;
        asked->size = blob.size;
        request->owns_buffer = true;
        return status;
    }
    size_t room = asked->size;
    size_t more = 0;
    VfsStatus status = handle_read(handle, 0, asked->buffer, room, &asked->size);
    if (status == VFS_OK && asked->size == room)
        status = handle_read(handle, room, &(char){0}, 1, &more);
    return more > 0 ? does_not_fit(room) : status;
}

static void load(Request *request, RequestList *finished)
{
    VfsRequest *asked = &request->asked;
    Call call;
    VfsHandle *handle = NULL;
    VfsStatus status = call_begin(&call, vfs_of(request), asked->devices, asked->path);
    if (status == VFS_OK)
        status = handle_open(&call.top->public, call.path, VFS_READ, &handle);
    call_end(&call, status);
    if (status != VFS_OK) {
        request_finish(request, status, finished);
        return;
    }
    uint64_t size = 0;
    asked->offset = 0;
    handle_defer_checks(handle, true);
    if (!handle->size_is_costly)
        status = handle_size(handle, &size);
    bool grows = handle->size_is_costly || (handle->size_is_doubtful && !asked->buffer);
    if (status == VFS_OK && grows) {
        if ((status = load_check_size(size)) == VFS_OK)
            status = load_to_its_end(request, handle);
    } else if (status == VFS_OK && (status = make_room(request, size)) == VFS_OK) {
        read_now_or_in_pieces(request, handle, finished);
        return;
    }
    request_finish_reading(request, handle, status, asked->size, finished);
}

static VfsStatus save(Request *request)
{
    const VfsRequest *asked = &request->asked;
    VfsFile *file = NULL;
    VfsStatus status =
        vfs_open(vfs_of(request), asked->devices, asked->path, VFS_WRITE | asked->mode, &file);
    if (status != VFS_OK)
        return status;
    (void)vfs_write(file, asked->data, asked->size); /* closing reports its failure */
    if (request->is_cancelled)
        file_spoil(file, VFS_ERROR_CANCELLED);
    return vfs_close(file);
}

static VfsStatus write_in_turn(const VfsRequest *asked)
{
    if (asked->operation == VFS_OP_WRITE_AT) {
        VfsStatus status = asked->offset <= INT64_MAX
                               ? vfs_seek(asked->file, (int64_t)asked->offset, SEEK_SET)
                               : file_spoil(asked->file, VFS_ERROR_ARGUMENT);
        if (status != VFS_OK)
            return status;
    }
    return vfs_write(asked->file, asked->data, asked->size);
}

/* Its own turn is the last, and the gate goes with the file. */
static VfsStatus close_file(VfsFile *file, bool is_cancelled)
{
    file_gate(file)->active = 0;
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
    case VFS_OP_CLOSE: return close_file(asked->file, is_cancelled);
    case VFS_OP_WRITE:
    case VFS_OP_WRITE_AT:
        return is_cancelled ? file_spoil(asked->file, VFS_ERROR_CANCELLED) : write_in_turn(asked);
    default: break;
    }
    if (is_cancelled)
        return error_finish(VFS_ERROR_CANCELLED, NULL, asked->path);
    if (asked->operation == VFS_OP_SAVE)
        return save(request);
    if (asked->operation == VFS_OP_OPEN)
        return vfs_open(vfs_of(request), asked->devices, asked->path, asked->mode, &asked->file);
    size_t size = asked->size;
    return vfs_read_at(asked->file, asked->offset, asked->buffer, size, &asked->size);
}

void request_run(Request *request, RequestList *finished)
{
    const VfsRequest *asked = &request->asked;
    uint8_t waiting = REQUEST_WAITING;
    if (!atomic_compare_exchange_strong(&request->stage, &waiting, REQUEST_TAKEN))
        return;
    bool is_cancelled = request->is_cancelled;
    error_reset();
    purpose.is_cancelled = &request->is_cancelled;
    if (!is_cancelled && asked->operation == VFS_OP_LOAD)
        load(request, finished);
    else if (!is_cancelled && asked->operation == VFS_OP_READ &&
             file_handle(asked->file)->mode == VFS_READ)
        read_now_or_in_pieces(request, file_handle(asked->file), finished);
    else
        request_finish(request, run_whole(request, is_cancelled), finished);
    purpose.is_cancelled = NULL;
}
