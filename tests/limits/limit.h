/* The rows of docs/reference/limits.md, each with the input that passes its limit. */
#ifndef VFS_TEST_LIMIT_H
#define VFS_TEST_LIMIT_H

#include "test.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

typedef struct Verdict {
    int code; /* a VfsStatus, or a server's refusal */
    const char *message;
} Verdict;

/* Makes input that is `excess`, 0 or 1, past the limit. Then calls `cap`, and uses the input. */
typedef Verdict Attempt(size_t excess);

typedef enum Sides {
    BOTH_SIDES,
    ONLY_PAST /* input at the limit is too costly to make or to use */
} Sides;

typedef struct Limit {
    const char *what; /* these two are the row's first cells */
    const char *figure;
    Sides sides;
    int code;
    const char *words; /* of the refusal, as for CHECK_MENTIONS */
    struct Limit *next;
} Limit;

void limit_register(Limit *limit);
void limit_check(const Limit *limit, Attempt *attempt);

/* A row, and a test of it in a process of its own. The body of its Attempt follows. */
#define LIMIT(name, ...)                                                                           \
    static Attempt attempt_##name;                                                                 \
    static Limit limit_##name = {__VA_ARGS__, NULL};                                               \
    __attribute__((constructor)) static void list_##name(void)                                     \
    {                                                                                              \
        limit_register(&limit_##name);                                                             \
    }                                                                                              \
    TEST(name##_has_a_limit)                                                                       \
    {                                                                                              \
        limit_check(&limit_##name, attempt_##name);                                                \
    }                                                                                              \
    static Verdict attempt_##name(size_t excess)

/* From here the process has 256 MB more memory and a second more processor time, unless it runs
 * under a sanitizer. */
void cap(void);
void uncap(void);

Verdict verdict(VfsStatus status);
void need(const char *plugin); /* or the test ends, as skipped */
/* The same under ThreadSanitizer, for a long test in one thread, where it would find nothing. */
void need_speed(void);
char *repeated(const char *piece, size_t count);
/* `head`, then a hole, with `tail` as the last of `size` bytes. */
void put_hollow(const char *path, Bytes head, uint64_t size, Bytes tail);

/* Little-endian numbers, each given as its width in bytes and its value. */
Bytes fields(const uint64_t *pairs, size_t count);
#define FIELDS(...) fields((uint64_t[]){__VA_ARGS__}, COUNT(((uint64_t[]){__VA_ARGS__})))

/* Each holds "hello", and claims a dictionary of 2 to the `power` bytes. */
Bytes zstd_claiming(unsigned power);
Bytes lzma_claiming(unsigned power);

#endif
