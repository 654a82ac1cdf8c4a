/* GET and HEAD of a file. A body that arrives whole is the version that its ETag names. */
#include "serve.h"

#include <inttypes.h>
#include <stdio.h>

/* Belongs to its response, once there is one. */
typedef struct Download {
    const VfsHost *host;
    const Request *request; /* lasts while the body is read, but may end before the response */
    VfsHandle *file;
    VfsStat stat;
    ByteRange range;
    char whole_body[]; /* if it is short */
} Download;

static void download_free(void *context)
{
    Download *download = context;
    download->host->close(download->file);
    download->host->release(download->host, download);
}

static VfsStatus read_part(const Download *download, uint64_t position, char *buffer, size_t size)
{
    return resource_read(download->request, download->file, &download->stat,
                         download->range.offset + position, buffer, size,
                         position + size == download->range.size);
}

static ssize_t stream_part(void *context, uint64_t position, char *buffer, size_t capacity)
{
    const Download *download = context;
    size_t size = vfs_part_size(download->range.size, position, capacity);
    VfsStatus status = read_part(download, position, buffer, size);
    if (status == VFS_OK)
        return (ssize_t)size;
    log_request(download->request, MHD_HTTP_INTERNAL_SERVER_ERROR,
                download->host->error_text(status));
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

/* Takes `file`. A short body is read first, so that a failure can still have a status, and leaves
 * with the headers in one packet. */
static VfsStatus make_response(const Request *request, VfsHandle *file, const VfsStat *stat,
                               ByteRange range, bool has_body, struct MHD_Response **out)
{
    const VfsHost *host = request->host;
    size_t whole_bytes = has_body && range.size <= TRANSFER_BYTES ? (size_t)range.size : 0;
    Download *download = vfs_allocate(host, sizeof *download + whole_bytes);
    if (!download) {
        host->close(file);
        return VFS_ERROR_NO_MEMORY;
    }
    *download = (Download){host, request, file, *stat, range};
    VfsStatus status = VFS_OK;
    if (has_body)
        status = check_not_secret(request->server, file, stat, range.offset);
    if (status == VFS_OK && whole_bytes > 0)
        status = read_part(download, 0, download->whole_body, whole_bytes);
    if (status == VFS_OK && whole_bytes == 0)
        *out = MHD_create_response_from_callback(range.size, has_body ? TRANSFER_BYTES : 1,
                                                 stream_part, download, download_free);
    else if (status == VFS_OK)
        *out = MHD_create_response_from_buffer_with_free_callback_cls(
            whole_bytes, download->whole_body, download_free, download);
    if (*out)
        return VFS_OK;
    download_free(download);
    return status == VFS_OK ? VFS_ERROR_NO_MEMORY : status;
}

static void add_file_headers(Request *request, Answer answer, const VfsStat *stat, ByteRange range)
{
    Validator date = modification_date(stat);
    reply_add_header(request, MHD_HTTP_HEADER_ETAG, entity_tag(request->server, stat).text);
    reply_add_header(request, MHD_HTTP_HEADER_ACCEPT_RANGES, "bytes");
    if (date.text[0] != '\0')
        reply_add_header(request, MHD_HTTP_HEADER_LAST_MODIFIED, date.text);
    char text[80];
    if (answer == MHD_HTTP_PARTIAL_CONTENT)
        (void)snprintf(text, sizeof text, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, range.offset,
                       range.offset + range.size - 1, stat->size);
    else if (answer == MHD_HTTP_RANGE_NOT_SATISFIABLE)
        (void)snprintf(text, sizeof text, "bytes */%" PRIu64, stat->size);
    else
        return;
    reply_add_header(request, MHD_HTTP_HEADER_CONTENT_RANGE, text);
}

/* Takes `file`. */
static Answer reply_file(Request *request, VfsHandle *file, const VfsStat *stat)
{
    bool is_head = strcmp(request->method->name, MHD_HTTP_METHOD_HEAD) == 0;
    ByteRange range = {0, stat->size};
    Answer answer = weigh_conditions(request, stat, true);
    if (answer == GO_ON)
        answer = is_head ? MHD_HTTP_OK : choose_range(request, stat, &range);

    if (answer >= MHD_HTTP_BAD_REQUEST) {
        request->host->close(file);
        if (answer == MHD_HTTP_PRECONDITION_FAILED)
            refuse_condition(request);
        else
            refuse(request, answer, "the range is not in the file");
    } else {
        struct MHD_Response *response = NULL;
        bool has_body = !is_head && answer != MHD_HTTP_NOT_MODIFIED && range.size > 0;
        /* A client uses a whole body only once it is complete, and damage cuts it short. It may use
         * the parts of a range as they come. */
        request->host->defer_checks(file, answer == MHD_HTTP_OK);
        VfsStatus status = make_response(request, file, stat, range, has_body, &response);
        if (status != VFS_OK)
            return reply_failure(request, status);
        reply(request, answer, FILE_TYPE, response);
    }
    add_file_headers(request, answer, stat, range);
    return answer;
}

Answer download_finish(Request *request)
{
    VfsStat stat;
    Answer answer = resource_find(request, VFS_STAT_STORED, &stat);
    if (answer != GO_ON)
        return answer;
    if (stat.kind == VFS_KIND_FOLDER)
        return index_reply(request);
    VfsHandle *file = NULL;
    VfsStatus status = resource_settle(request->server, request->target.path, &stat, &file);
    return status == VFS_OK ? reply_file(request, file, &stat) : reply_failure(request, status);
}
