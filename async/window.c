/* Lets small files that lie together share one read of their archive. Reading each by itself costs
 * a batch of them about a sixth more time. */
#include "async.h"

/* If the one read fails, each is made by itself, and only those fail that have to. */
static bool fill_window(ReadWindow *window)
{
    work_context()->window = NULL;
    window->bytes = memory_resize(host_vfs(window->file->host), NULL, window->size);
    if (!window->bytes)
        return false;
    if (handle_read(window->file, window->offset, window->bytes, window->size, &window->size) !=
        VFS_OK) {
        error_reset();
        return false;
    }
    work_context()->window = window;
    return true;
}

static bool read_from_window(VfsHandle *file, uint64_t offset, void *buffer, size_t size)
{
    ReadWindow *window = work_context()->window;
    if (!window || window->file != file || offset < window->offset)
        return false;
    uint64_t start = offset - window->offset;
    if (start >= window->size || (!window->bytes && !fill_window(window)))
        return false;
    if (vfs_part_size(window->size, start, size) < size)
        return false;
    memcpy(buffer, window->bytes + start, size);
    return true;
}

void window_open(ReadWindow *window)
{
    if (!window->file)
        return;
    handle_set_shortcut(window->file, read_from_window);
    work_context()->window = window;
}

void window_close(Vfs *vfs, ReadWindow *window)
{
    work_context()->window = NULL;
    memory_free(vfs, window->bytes);
}
