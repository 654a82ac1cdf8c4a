/* The packed bytes for decoding in order. Once a file has been read in order for a while, a worker
 * fetches the next piece while this one is decoded. */
#include "stream.h"
#include "vfs_read_ahead.h"

#define PIECE_BYTES ((size_t)128 << 10)
#define SMALL_FILE_BYTES ((size_t)32 << 10)
#define AHEAD_AFTER_BYTES ((uint64_t)1 << 20)
#define AHEAD_BYTES ((size_t)512 << 10)

typedef struct StreamPieces {
    uint64_t start; /* where reading in order began */
    uint64_t end;   /* of what `file->in` holds */
    bool is_last;
    VfsReadAhead ahead; /* each stretch has room before it for what is left of the last */
    size_t room_bytes;
    uint8_t room[];
} StreamPieces;

/* One read of all of a small file costs less than one of its head and one of the rest. */
VfsStatus vfs_input_read_head(VfsStreamFile *file, uint8_t *head, size_t *got)
{
    const VfsHost *host = file->host;
    if (!file->below->size_is_costly) {
        VfsStatus status = host->size(file->below, &file->packed_size);
        if (status != VFS_OK)
            return status;
    }
    if (file->packed_size == 0 || file->packed_size > SMALL_FILE_BYTES)
        return host->read(file->below, 0, head, VFS_STREAM_HEAD_BYTES, got);
    size_t size = (size_t)file->packed_size;
    file->small_file = vfs_allocate(host, size);
    if (!file->small_file)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = vfs_read_exactly(file->below, 0, file->small_file, size);
    if (status != VFS_OK)
        return status;
    *got = vfs_part_size(size, 0, VFS_STREAM_HEAD_BYTES);
    memcpy(head, file->small_file, *got);
    return VFS_OK;
}

/* It serves once, since a second pass may be made for the sake of the checks below. */
static size_t take_small_file(VfsStreamFile *file, uint8_t *out)
{
    memcpy(out, file->small_file, (size_t)file->packed_size);
    file->host->release(file->host, file->small_file);
    file->small_file = NULL;
    return (size_t)file->packed_size;
}

/* An entry's `fetch` may only be called during a call of its reader. */
static bool reads_ahead(const VfsStreamFile *file)
{
    const StreamPieces *pieces = file->pieces;
    return !file->method && !pieces->is_last && pieces->end - pieces->start >= AHEAD_AFTER_BYTES;
}

/* `bytes` were asked for at `piece`, and `got` came. */
static void join_piece(VfsStreamFile *file, const uint8_t *piece, size_t bytes, size_t got)
{
    file->in = vfs_reader(piece - file->in.left, file->in.left + got);
    file->pieces->end += got;
    file->pieces->is_last = got < bytes;
}

static VfsStatus take_ahead(VfsStreamFile *file)
{
    VfsStretch *stretch = vfs_read_ahead_aim(&file->pieces->ahead, file->pieces->end);
    VfsStatus status = vfs_stretch_finish(stretch, file->host);
    if (status != VFS_OK)
        return status;
    memcpy(vfs_stretch_data(stretch) - file->in.left, file->in.next, file->in.left);
    join_piece(file, vfs_stretch_data(stretch), AHEAD_BYTES, stretch->size);
    return VFS_OK;
}

static VfsStatus fetch_now(VfsStreamFile *file)
{
    StreamPieces *pieces = file->pieces;
    memmove(pieces->room, file->in.next, file->in.left);
    uint8_t *piece = pieces->room + file->in.left;
    size_t bytes = pieces->room_bytes - file->in.left;
    size_t got = 0;
    VfsStatus status = VFS_OK;
    if (file->small_file)
        got = take_small_file(file, piece);
    else if (!file->method)
        status = file->host->read(file->below, pieces->end, piece, bytes, &got);
    else if ((got = vfs_part_size(file->input.packed_bytes, pieces->end, bytes)) > 0)
        status = file->input.fetch(file->input.context, pieces->end, piece, got);
    if (status == VFS_OK)
        join_piece(file, piece, bytes, got);
    return status;
}

VfsStatus vfs_input_want(VfsStreamFile *file, size_t bytes)
{
    StreamPieces *pieces = file->pieces;
    if (file->in.left >= bytes || pieces->is_last)
        return VFS_OK;
    VfsStatus status = reads_ahead(file) ? take_ahead(file) : fetch_now(file);
    if (status != VFS_OK || !reads_ahead(file))
        return status;
    return vfs_read_ahead_start(&pieces->ahead, pieces->end) ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

uint64_t vfs_input_offset(const VfsStreamFile *file)
{
    return file->pieces->end - file->in.left;
}

void vfs_input_seek(VfsStreamFile *file, uint64_t offset)
{
    StreamPieces *pieces = file->pieces;
    vfs_read_ahead_drop(&pieces->ahead, file->host);
    pieces->start = pieces->end = offset;
    pieces->is_last = false;
    file->in = vfs_reader(pieces->room, 0);
}

VfsStatus vfs_input_open(VfsStreamFile *file)
{
    size_t room_bytes = PIECE_BYTES;
    if (file->small_file)
        room_bytes = (size_t)file->packed_size + STREAM_LOOK_BYTES;
    file->pieces = vfs_allocate(file->host, sizeof *file->pieces + room_bytes);
    if (!file->pieces)
        return VFS_ERROR_NO_MEMORY;
    *file->pieces = (StreamPieces){.room_bytes = room_bytes};
    file->pieces->ahead = (VfsReadAhead){
        .from = file->below, .stretch_bytes = AHEAD_BYTES, .lead_bytes = STREAM_LOOK_BYTES};
    return VFS_OK;
}

void vfs_input_close(VfsStreamFile *file)
{
    file->host->release(file->host, file->small_file);
    if (!file->pieces)
        return;
    vfs_read_ahead_free(&file->pieces->ahead, file->host);
    file->host->release(file->host, file->pieces);
}
