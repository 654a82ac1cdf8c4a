/* Serves a game's small reads from memory. Image loaders go back to the start a dozen times, and
 * font engines jump between tables, where libvfs's own buffer only looks ahead. */
#include "drop_in.h"

static bool holds(const Page *page, uint64_t offset)
{
    return offset - page->offset < page->filled;
}

static Page *find_page(Pages *pages, uint64_t offset)
{
    for (Page *page = pages->all; page < pages->all + MOST_PAGES; page++) {
        if (holds(page, offset))
            return page;
    }
    return NULL;
}

/* A file that is read straight through needs only one page. */
static Page *choose_page(Pages *pages, uint64_t offset)
{
    const Page *last = &pages->all[pages->newest];
    if (offset != pages->next_offset)
        pages->jumps_left = MOST_PAGES;
    if (last->filled > 0 && pages->jumps_left > 0) {
        pages->jumps_left--;
        pages->newest = (pages->newest + 1) % MOST_PAGES;
    }
    return &pages->all[pages->newest];
}

static Page *load_page(Pages *pages, uint64_t offset)
{
    uint64_t start = offset - offset % pages->page_bytes;
    Page *page = choose_page(pages, offset);
    size_t capacity = vfs_part_size(pages->size, 0, pages->page_bytes);
    if (!page->bytes)
        page->bytes = allocate_unset(capacity);
    if (!page->bytes)
        return NULL;
    page->filled = 0;
    size_t wanted = vfs_part_size(pages->size, start, capacity);
    int64_t got = pages->read_at(pages->source, start, page->bytes, wanted);
    if (got < 0)
        return NULL;
    page->offset = start;
    page->filled = (size_t)got;
    pages->next_offset = start + page->filled;
    return page;
}

/* How much of a read is better made straight into the game's memory. */
static size_t direct_bytes(const Pages *pages, uint64_t offset, size_t size)
{
    if (!pages->reads_blocks)
        return size >= pages->page_bytes / 4 || size == pages->size ? size : 0;
    if (offset % pages->page_bytes != 0)
        return 0;
    return offset + size == pages->size ? size : size - size % pages->page_bytes;
}

/* Gives 0 only at the end of the file, and -1 for a failure. */
static int64_t read_some(Pages *pages, uint64_t offset, uint8_t *out, size_t size)
{
    Page *page = find_page(pages, offset);
    size_t direct = page ? 0 : direct_bytes(pages, offset, size);
    if (direct > 0) {
        pages->next_offset = offset + direct;
        return pages->read_at(pages->source, offset, out, direct);
    }
    if (!page)
        page = load_page(pages, offset);
    if (!page)
        return -1;
    pages->current = page;
    size_t start = (size_t)(offset - page->offset);
    size_t got = vfs_part_size(page->filled, start, size);
    if (got > 0)
        memcpy(out, page->bytes + start, got);
    return (int64_t)got;
}

int64_t pages_read(Pages *pages, uint64_t offset, void *buffer, size_t size)
{
    size_t wanted = vfs_part_size(pages->size, offset, size);
    size_t done = 0;
    while (done < wanted) {
        int64_t got = read_some(pages, offset + done, (uint8_t *)buffer + done, wanted - done);
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (int64_t)done;
}

void pages_forget(Pages *pages)
{
    for (size_t i = 0; i < MOST_PAGES; i++) {
        release(pages->all[i].bytes);
        pages->all[i] = (Page){0};
    }
}
