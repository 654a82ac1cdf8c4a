/* The allocator that the stack is given. Memory is spoilt when it is new and when it is freed, so
 * that a device which trusts it then fails a rule. */
#include "trial.h"

#include <stdlib.h>

#define LIVE 0x4C495645U
#define MAX_PERIODS 128
#define NEW_BYTE 0xCD
#define FREED_BYTE 0xDD
#define MOST_SPOILT_BYTES ((size_t)16 << 10) /* of a block, since large ones are slow to fill */

static const char guard[16] = "past the block!";

typedef union Header {
    struct {
        size_t size;
        uint32_t mark;
        uint32_t period; /* in which it was allocated */
    };
    max_align_t alignment;
} Header;

atomic_long heap_countdown;
static atomic_size_t block_count;
static atomic_size_t byte_count;
static atomic_size_t overrun_block_bytes; /* of the last block that was overrun */
static atomic_bool has_bad_release;

/* Each rule is a period, so that a leak can be traced to one. */
static struct {
    const char *name;
    atomic_size_t block_count;
} periods[MAX_PERIODS] = {{.name = "the plugins are loaded"}};
static atomic_uint present_period;

void heap_begin_period(const char *name)
{
    if (present_period + 1 < MAX_PERIODS)
        periods[++present_period].name = name;
}

static const char *first_period_with_blocks(void)
{
    size_t period = 0;
    while (period < present_period && periods[period].block_count == 0)
        period++;
    return periods[period].name;
}

/* NULL if it is no block of ours, or no longer. */
static Header *checked_header(void *memory)
{
    Header *header = (Header *)memory - 1;
    if (header->mark != LIVE) {
        has_bad_release = true;
        return NULL;
    }
    if (memcmp((char *)memory + header->size, guard, sizeof guard) != 0)
        overrun_block_bytes = header->size;
    return header;
}

void *heap_reallocate(void *context, void *memory, size_t size)
{
    (void)context;
    Header *header = memory ? checked_header(memory) : NULL;
    if ((memory && !header) || size > SIZE_MAX / 2 || countdown_ends(&heap_countdown))
        return NULL;
    size_t old_size = header ? header->size : 0;
    header = realloc(header, sizeof *header + size + sizeof guard);
    if (!header)
        return NULL;
    header->size = size;
    header->mark = LIVE;
    char *bytes = (char *)(header + 1);
    if (size > old_size)
        memset(bytes + old_size, NEW_BYTE, vfs_part_size(size, old_size, MOST_SPOILT_BYTES));
    memcpy(bytes + size, guard, sizeof guard);
    if (!memory) {
        header->period = present_period;
        periods[header->period].block_count++;
        block_count++;
    }
    byte_count += size - old_size;
    return bytes;
}

void heap_release(void *context, void *memory)
{
    /* A compiler drops a plain memset before a free. */
    static void *(*const volatile spoil)(void *, int, size_t) = memset;
    (void)context;
    Header *header = memory ? checked_header(memory) : NULL;
    if (!header)
        return;
    block_count--;
    periods[header->period].block_count--;
    byte_count -= header->size;
    spoil(header, FREED_BYTE, sizeof *header + vfs_part_size(header->size, 0, MOST_SPOILT_BYTES));
    free(header);
}

size_t heap_block_count(void)
{
    return block_count;
}

static void check_balance(Trial *trial)
{
    if (has_bad_release)
        decide(trial, VERDICT_BROKEN, "a block was released twice, or did not come from the host");
    if (overrun_block_bytes > 0)
        decide(trial, VERDICT_BROKEN, "something wrote past the end of a block of %zu bytes",
               (size_t)overrun_block_bytes);
    if (block_count > 0)
        decide(trial, VERDICT_BROKEN,
               "%zu bytes in %zu block%s leaked, the first of them allocated during \"%s\"",
               (size_t)byte_count, (size_t)block_count, plural(block_count),
               first_period_with_blocks());
}

const Rule balanced_heap = {
    "all memory is given back, once and intact",
    "For a leak, look at the slots that the named rule calls. `close` and `destroy` free what the "
    "state holds, also after a failed `open` or `create`. Close each file and free each listing "
    "that the host gave you. Check `handle_bytes` and "
    "`layer_bytes`.",
    .check = check_balance};
