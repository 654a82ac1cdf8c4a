/* Memory straight from the system, in pages so large that their faults cost next to nothing. */
#ifndef VFS_ASYNC_HUGE_PAGES_H
#define VFS_ASYNC_HUGE_PAGES_H

#include "builtin.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Takes addresses, and no memory until they are used. `size` is a multiple of HUGE_PAGE_BYTES.
 * NULL if that fails, or the platform has no such pages. */
INTERNAL char *huge_pages_reserve(size_t size);
/* The rest take a part of that, at multiples of 64 KiB. */
/* Gets the memory now instead of at its first use. Other threads may be writing to it. */
INTERNAL void huge_pages_prepare(char *start, size_t size);
/* Keeps the system from filling in what is discarded later, as it would to mend a huge page. */
INTERNAL void huge_pages_settle(char *start, size_t size);
/* Gives the memory back, and keeps the addresses. */
INTERNAL void huge_pages_discard(char *start, size_t size);
INTERNAL void huge_pages_release(char *start, size_t size);

#endif
