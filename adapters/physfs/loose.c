/* A file of the host as a PHYSFS_Io that reads. It has a descriptor of its own, as in PhysicsFS,
 * because a game may follow a file that changes, and a file of libvfs keeps the size that it had.
 */
#include "host.h"

#include <unistd.h>

typedef struct Loose {
    PHYSFS_Io io;
    uint64_t position;
    uint64_t seen_writes; /* `write_count` when the pages were last known to be right */
    Pages pages;          /* their size is the last that was seen */
    int descriptor;
    char path[];
} Loose;

static int64_t read_descriptor(void *context, uint64_t offset, void *buffer, size_t size)
{
    const Loose *loose = context;
    size_t done = 0;
    while (done < size) {
        size_t wanted = vfs_transfer_size(size - done);
        int64_t count =
            host_read_at(loose->descriptor, offset + done, (char *)buffer + done, wanted);
        if (count < 0)
            return -1;
        done += (size_t)count;
        if ((size_t)count < wanted)
            break;
    }
    return (int64_t)done;
}

static uint64_t writes_so_far(void)
{
    return atomic_load_explicit(&write_count, memory_order_relaxed);
}

static PHYSFS_sint64 loose_length(PHYSFS_Io *io)
{
    Loose *loose = io->opaque;
    uint64_t writes = writes_so_far();
    int64_t size = size_of_descriptor(loose->descriptor);
    if (size < 0)
        return -1;
    if ((uint64_t)size != loose->pages.size || writes != loose->seen_writes)
        pages_forget(&loose->pages);
    loose->pages.size = (uint64_t)size;
    loose->seen_writes = writes;
    return size;
}

static bool is_known_to_hold(const Loose *loose, uint64_t size)
{
    return loose->position + size <= loose->pages.size && loose->seen_writes == writes_so_far();
}

bool loose_has_more(const PHYSFS_Io *io)
{
    return io->length == loose_length && is_known_to_hold(io->opaque, 1);
}

/* Kept out of line, or every small read would pay for its registers. */
VFS_NOINLINE static int64_t read_unheld(Loose *loose, void *buffer, size_t size)
{
    if (loose->seen_writes != writes_so_far() && loose_length(&loose->io) < 0)
        return -1;
    /* Only the system knows whether the end is still where it was. */
    int64_t got = is_known_to_hold(loose, size)
                      ? pages_read(&loose->pages, loose->position, buffer, size)
                      : read_descriptor(loose, loose->position, buffer, size);
    if (got < 0)
        return -1;
    loose->position += (uint64_t)got;
    bool has_grown = got > 0 && loose->position > loose->pages.size;
    bool has_shrunk = (size_t)got < size && loose->position < loose->pages.size;
    if (has_grown || has_shrunk)
        loose_length(&loose->io);
    return got;
}

static PHYSFS_sint64 loose_read(PHYSFS_Io *io, void *buffer, PHYSFS_uint64 size)
{
    Loose *loose = io->opaque;
    const uint8_t *held = pages_peek(&loose->pages, loose->position, size);
    if (!held || loose->seen_writes != writes_so_far())
        return read_unheld(loose, buffer, (size_t)size);
    loose->position += size;
    memcpy(buffer, held, (size_t)size);
    return (PHYSFS_sint64)size;
}

static PHYSFS_sint64 loose_tell(PHYSFS_Io *io)
{
    const Loose *loose = io->opaque;
    return (PHYSFS_sint64)loose->position;
}

static int loose_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
    Loose *loose = io->opaque;
    if (offset > INT64_MAX)
        return fail(PHYSFS_ERR_OS_ERROR);
    loose->position = offset;
    return true;
}

static PHYSFS_Io *loose_duplicate(PHYSFS_Io *io)
{
    const Loose *loose = io->opaque;
    return loose_open(loose->path);
}

static void loose_destroy(PHYSFS_Io *io)
{
    Loose *loose = io->opaque;
    if (loose->descriptor >= 0)
        close(loose->descriptor);
    pages_forget(&loose->pages);
    release(loose);
}

PHYSFS_Io *loose_open(const char *host_path)
{
    size_t path_bytes = strlen(host_path) + 1;
    Loose *loose = allocate(sizeof *loose + path_bytes);
    if (!loose)
        return NULL;
    memcpy(loose->path, host_path, path_bytes);
    loose->io = (PHYSFS_Io){
        .opaque = loose,
        .read = loose_read,
        .write = reader_write,
        .seek = loose_seek,
        .tell = loose_tell,
        .length = loose_length,
        .duplicate = loose_duplicate,
        .flush = reader_flush,
        .destroy = loose_destroy,
    };
    loose->pages.read_at = read_descriptor;
    loose->pages.source = loose;
    loose->pages.page_bytes = LOOSE_PAGE_BYTES;
    loose->pages.current = loose->pages.all;
    loose->descriptor = host_open_to_read(host_path);
    if (loose->descriptor >= 0 && loose_length(&loose->io) >= 0)
        return &loose->io;
    loose_destroy(&loose->io);
    return NULL;
}
