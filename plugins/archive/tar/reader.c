/* No libarchive filter is ever enabled, since those can run other programs. */
#include "reader.h"

#include <errno.h>

/* Reads grow while they follow one another, and shrink after a leap over a large file. */
#define LEAST_WINDOW_BYTES ((size_t)8 << 10)
#define MOST_WINDOW_BYTES ((size_t)256 << 10)

/* ---- What libarchive calls ---- */

static la_ssize_t on_read(struct archive *library, void *context, const void **out)
{
    Reader *reader = context;
    (void)library;
    size_t size = vfs_part_size(reader->source->size, reader->position, reader->window_bytes);
    if (reader->source_status == VFS_OK)
        reader->source_status = source_read(reader->source, reader->position, reader->buffer, size);
    if (reader->source_status != VFS_OK)
        return ARCHIVE_FATAL;
    reader->window_bytes = vfs_part_size(MOST_WINDOW_BYTES, 0, 2 * reader->window_bytes);
    reader->has_met_end |= size == 0;
    reader->position += size;
    *out = reader->buffer;
    return (la_ssize_t)size;
}

static la_int64_t on_skip(struct archive *library, void *context, la_int64_t wanted)
{
    Reader *reader = context;
    (void)library;
    size_t bytes = vfs_part_size(reader->source->size, reader->position,
                                 vfs_part_size((uint64_t)wanted, 0, SIZE_MAX));
    if (bytes > MOST_WINDOW_BYTES / 4)
        reader->window_bytes = LEAST_WINDOW_BYTES;
    reader->position += bytes;
    return (la_int64_t)bytes;
}

/* ---- Failures ---- */

/* libarchive's codes do not tell damage from what it cannot handle, so the headers have to. */
static VfsStatus judge(const Reader *reader, int result)
{
    const Source *source = reader->source;
    if (reader->source_status != VFS_OK || result == ARCHIVE_OK)
        return reader->source_status;
    if (archive_errno(reader->library) == ENOMEM)
        return VFS_ERROR_NO_MEMORY;
    if (reader->has_met_end && result != ARCHIVE_WARN)
        return source_truncated(source);
    bool are_sound = false;
    VfsStatus status = headers_are_sound(source, reader->header_offset, &are_sound);
    if (status != VFS_OK)
        return status;
    if (!are_sound)
        return source_damaged(source, "an entry's header is malformed or fails its checksum");
    /* With sound headers, a warning is about owners and rights, or a name that is left as it is. */
    if (result == ARCHIVE_WARN)
        return VFS_OK;
    const char *message = archive_error_string(reader->library);
    return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                    "the tar archive has an entry that libarchive cannot read: %s",
                    message ? message : "it gives no reason");
}

/* ---- Passes ---- */

VfsStatus reader_open(const Source *source, Reader **out)
{
    Reader *reader = *out = vfs_allocate(source->host, sizeof *reader + MOST_WINDOW_BYTES);
    if (!reader)
        return VFS_ERROR_NO_MEMORY;
    *reader = (Reader){
        .source = source, .library = archive_read_new(), .window_bytes = LEAST_WINDOW_BYTES};
    if (!reader->library || archive_read_support_format_tar(reader->library) != ARCHIVE_OK ||
        !charset_start(reader))
        return VFS_ERROR_NO_MEMORY;
    return judge(reader, archive_read_open2(reader->library, reader, NULL, on_read, on_skip, NULL));
}

void reader_close(Reader *reader)
{
    if (!reader)
        return;
    archive_read_free(reader->library);
    charset_stop(reader);
    reader->source->host->release(reader->source->host, reader);
}

VfsStatus reader_next(Reader *reader)
{
    VfsStatus status = reader->entry ? reader_skip(reader) : VFS_OK;
    if (status != VFS_OK)
        return status;
    reader->header_offset = reader_offset(reader);
    int result = charset_read_header(reader);
    if (result == ARCHIVE_EOF) {
        reader->entry = NULL;
        return reader->source_status;
    }
    reader->entry_count++;
    return judge(reader, result);
}

VfsStatus reader_skip(Reader *reader)
{
    reader->entry = NULL;
    return judge(reader, archive_read_data_skip(reader->library));
}

uint64_t reader_offset(const Reader *reader)
{
    return (uint64_t)archive_filter_bytes(reader->library, 0);
}
