/* Append and update for a device that can only write a new file, such as one that encrypts or
 * compresses. The old content is copied through the same layer into a replacement, which takes its
 * place at commit. An append streams; an update keeps the pages that it changes until then. */
#include "edit.h"
#include "vfs_sorted.h"

#include <string.h>

#define PAGE_BYTES ((size_t)64 << 10)
#define MAX_CHANGED_BYTES ((size_t)1 << 30)
#define OVERTAKEN "another writer changed it while it was open"

typedef struct Page {
    uint64_t number;
    char *bytes;
} Page;

/* The replacement is the handle's `below`, so the core closes it. */
typedef struct Rewrite {
    VfsHandle *old; /* NULL if there was no file */
    VfsStat old_stat;
    uint64_t old_size;
    uint64_t size;
    Page *pages; /* sorted */
    size_t page_count;
    size_t page_capacity;
} Rewrite;

static size_t count_pages_up_to(const Rewrite *rewrite, uint64_t number)
{
    return vfs_sorted_count_up_to(rewrite->pages, rewrite->page_count, sizeof(Page),
                                  offsetof(Page, number), number);
}

static char *changed_page(const Rewrite *rewrite, uint64_t number)
{
    size_t count = count_pages_up_to(rewrite, number);
    bool found = count > 0 && rewrite->pages[count - 1].number == number;
    return found ? rewrite->pages[count - 1].bytes : NULL;
}

static VfsStatus rewrite_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    const Rewrite *rewrite = file->state;
    size_t start = (size_t)(offset % PAGE_BYTES);
    *got = vfs_part_size(rewrite->size, offset, vfs_part_size(PAGE_BYTES, start, size));
    const char *page = changed_page(rewrite, offset / PAGE_BYTES);
    if (page) {
        memcpy(buffer, page + start, *got);
        return VFS_OK;
    }
    size_t old_bytes = vfs_part_size(rewrite->old_size, offset, *got);
    memset((char *)buffer + old_bytes, 0, *got - old_bytes);
    return old_bytes > 0 ? vfs_read_exactly(rewrite->old, offset, buffer, old_bytes) : VFS_OK;
}

static VfsStatus copy_to_replacement(VfsHandle *file)
{
    const Rewrite *rewrite = file->state;
    Vfs *vfs = host_vfs(file->host);
    char *buffer = memory_resize(vfs, NULL, PAGE_BYTES);
    VfsStatus status = buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
    size_t got = 0;
    for (uint64_t offset = 0; status == VFS_OK && offset < rewrite->size; offset += got) {
        status = rewrite_read(file, offset, buffer, PAGE_BYTES, &got);
        if (status == VFS_OK)
            status = handle_write(file->below, offset, buffer, got);
    }
    memory_free(vfs, buffer);
    return status;
}

static VfsStatus overtaken(void)
{
    return fail(VFS_ERROR_BUSY, OVERTAKEN);
}

static VfsStatus rewrite_open(VfsHandle *file, const char *path)
{
    Rewrite *rewrite = file->state;
    VfsStatus status = layer_stat(file->layer, path, VFS_STAT_STORED, &rewrite->old_stat);
    if (status == VFS_OK && rewrite->old_stat.kind == VFS_KIND_DELETED)
        status = VFS_ERROR_NOT_FOUND;
    uint32_t mode = VFS_WRITE | (file->mode & VFS_NO_SYNC);
    if (status == VFS_ERROR_NOT_FOUND && (file->mode & VFS_APPEND)) {
        status = handle_open(file->layer, path, mode | VFS_CREATE_ONLY, &file->below);
        if (status != VFS_ERROR_EXISTS)
            return status;
        error_reset();
    } else if (status != VFS_OK) {
        return status;
    }

    /* In this order, whatever changes the file after we have read it also fails the commit. */
    status = handle_open(file->layer, path, mode | VFS_IF_UNCHANGED, &file->below);
    if (status != VFS_OK)
        return status;
    status = handle_open(file->layer, path, VFS_READ, &rewrite->old);
    if (status == VFS_ERROR_NOT_FOUND)
        return overtaken();
    if (status != VFS_OK)
        return status;
    bool streams = !(file->mode & VFS_UPDATE);
    handle_defer_checks(rewrite->old, streams);
    status = handle_size(rewrite->old, &rewrite->old_size);
    rewrite->size = rewrite->old_size;
    return status == VFS_OK && streams ? copy_to_replacement(file) : status;
}

static VfsStatus rewrite_size(VfsHandle *file, uint64_t *out)
{
    *out = ((const Rewrite *)file->state)->size;
    return VFS_OK;
}

static VfsStatus add_page(VfsHandle *file, uint64_t number, char **out)
{
    Rewrite *rewrite = file->state;
    Vfs *vfs = host_vfs(file->host);
    if (rewrite->page_count == MAX_CHANGED_BYTES / PAGE_BYTES)
        return fail(VFS_ERROR_LIMIT, "one update through this stack can change 1 GiB at most");
    if (!VFS_RESERVE(file->host, rewrite->pages, rewrite->page_capacity, rewrite->page_count + 1))
        return VFS_ERROR_NO_MEMORY;
    size_t got = 0;
    *out = memory_zeroed(vfs, PAGE_BYTES);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = rewrite_read(file, number * PAGE_BYTES, *out, PAGE_BYTES, &got);
    if (status != VFS_OK) {
        memory_free(vfs, *out);
        return status;
    }
    Page *pages = rewrite->pages;
    size_t place = count_pages_up_to(rewrite, number);
    memmove(pages + place + 1, pages + place, (rewrite->page_count++ - place) * sizeof *pages);
    pages[place] = (Page){number, *out};
    return VFS_OK;
}

static VfsStatus rewrite_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Rewrite *rewrite = file->state;
    if (!(file->mode & VFS_UPDATE))
        return handle_write(file->below, offset, buffer, size);
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = offset + done;
        char *page = changed_page(rewrite, at / PAGE_BYTES);
        VfsStatus status = page ? VFS_OK : add_page(file, at / PAGE_BYTES, &page);
        if (status != VFS_OK)
            return status;
        part = vfs_part_size(PAGE_BYTES, at % PAGE_BYTES, size - done);
        memcpy(page + at % PAGE_BYTES, (const char *)buffer + done, part);
        if (at + part > rewrite->size)
            rewrite->size = at + part;
    }
    return VFS_OK;
}

VfsStatus check_same_version(VfsLayer *layer, const char *path, const VfsStat *old,
                             const char *complaint)
{
    VfsStat now;
    VfsStatus status = layer_stat(layer, path, VFS_STAT_STORED, &now);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    bool is_same = status == VFS_OK && now.identity == old->identity && now.size == old->size &&
                   now.modified_ns == old->modified_ns;
    return is_same ? VFS_OK : fail(VFS_ERROR_BUSY, "%s", complaint);
}

static VfsStatus rewrite_commit(VfsHandle *file)
{
    const Rewrite *rewrite = file->state;
    VfsStatus status = file->mode & VFS_UPDATE ? copy_to_replacement(file) : VFS_OK;
    /* For a source that ignores VFS_IF_UNCHANGED. It misses a writer that commits just after it. */
    if (status == VFS_OK && rewrite->old)
        status = check_same_version(file->layer, handle_of(file)->written_path, &rewrite->old_stat,
                                    OVERTAKEN);
    if (status == VFS_OK)
        status = handle_commit(file->below);
    return status == VFS_ERROR_EXISTS ? overtaken() : status;
}

static void rewrite_close(VfsHandle *file)
{
    Rewrite *rewrite = file->state;
    Vfs *vfs = host_vfs(file->host);
    for (size_t i = 0; i < rewrite->page_count; i++)
        memory_free(vfs, rewrite->pages[i].bytes);
    memory_free(vfs, rewrite->pages);
    handle_close(rewrite->old);
}

const VfsFileDevice *rewrite_device(void)
{
    static const VfsFileDevice device = {
        .threading = VFS_THREADING_PER_FILE,
        .handle_bytes = sizeof(Rewrite),
        .open = rewrite_open,
        .size = rewrite_size,
        .read = rewrite_read,
        .write = rewrite_write,
        .commit = rewrite_commit,
        .close = rewrite_close,
    };
    return &device;
}
