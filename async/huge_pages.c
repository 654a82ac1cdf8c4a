/* Only Linux gives huge pages to any program that asks, and only 64 bits have addresses to spare.
 */
#include "huge_pages.h"

#if defined(__linux__) && SIZE_MAX > UINT32_MAX

#include <sys/mman.h>

char *huge_pages_reserve(size_t size)
{
    char *mapped = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead_bytes = (0 - (uintptr_t)mapped) % HUGE_PAGE_BYTES;
    char *start = mapped + lead_bytes;
    huge_pages_release(mapped, lead_bytes);
    huge_pages_release(start + size, HUGE_PAGE_BYTES - lead_bytes);
    (void)madvise(start, size, MADV_HUGEPAGE);
    return start;
}

void huge_pages_prepare(char *start, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    /* A page at a time, since the game's own calls of mmap have to wait for each. */
    for (size_t done = 0; done < size; done += HUGE_PAGE_BYTES)
        (void)madvise(start + done, vfs_part_size(size, done, HUGE_PAGE_BYTES),
                      MADV_POPULATE_WRITE);
#else
    (void)start, (void)size;
#endif
}

void huge_pages_settle(char *start, size_t size)
{
    (void)madvise(start, size, MADV_NOHUGEPAGE);
}

void huge_pages_discard(char *start, size_t size)
{
    (void)madvise(start, size, MADV_DONTNEED);
}

void huge_pages_release(char *start, size_t size)
{
    if (size > 0)
        (void)munmap(start, size);
}

#else

char *huge_pages_reserve(size_t size)
{
    (void)size;
    return NULL;
}

void huge_pages_prepare(char *start, size_t size)
{
    (void)start, (void)size;
}

void huge_pages_settle(char *start, size_t size)
{
    (void)start, (void)size;
}

void huge_pages_discard(char *start, size_t size)
{
    (void)start, (void)size;
}

void huge_pages_release(char *start, size_t size)
{
    (void)start, (void)size;
}

#endif
