/* Scratch memory and seeded test data. */
#include "test.h"

#include <stdarg.h>

typedef struct Scrap {
    struct Scrap *next;
    max_align_t bytes[];
} Scrap;

static Scrap *scraps;

void *scratch(size_t size)
{
    Scrap *scrap = calloc(1, sizeof *scrap + size + 1);
    if (!scrap)
        abort();
    scrap->next = scraps;
    scraps = scrap;
    return scrap->bytes;
}

void scratch_free_all(void)
{
    for (Scrap *next; scraps; scraps = next) {
        next = scraps->next;
        free(scraps);
    }
}

char *text(const char *format, ...)
{
    char *formatted = NULL;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        abort();
    char *kept = memcpy(scratch((size_t)bytes), formatted, (size_t)bytes);
    free(formatted);
    return kept;
}

size_t random_below(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((*seed >> 32) % limit);
}

bool sweep_skips(void)
{
    static uint64_t seed;
    const char *wanted = getenv("VFS_TEST_THINNING");
    size_t thinning = wanted ? strtoul(wanted, NULL, 10) : 1;
    bool is_first = seed == 0;
    return thinning > 1 && random_below(&seed, thinning) != 0 && !is_first;
}

Bytes make_bytes(Texture texture, size_t size, uint64_t seed)
{
    static const char *const words[] = {"goblin ", "torch ", "the ",   "gate\n",
                                        "north ",  "key ",   "opens ", "slowly "};
    Bytes bytes = {scratch(size), size};
    const char *word = "";
    uint32_t number = 0x40000000;
    for (size_t i = 0; i < size; i++) {
        if (texture == TEXTURE_NOISE) {
            bytes.data[i] = (uint8_t)random_below(&seed, 256);
        } else if (texture == TEXTURE_PROSE) {
            word = *word ? word : words[random_below(&seed, COUNT(words))];
            bytes.data[i] = (uint8_t)*word++;
        } else {
            number += i % 4 == 0 ? (uint32_t)random_below(&seed, 40) : 0;
            bytes.data[i] = (uint8_t)(number >> (8 * (i % 4)));
        }
    }
    return bytes;
}

Bytes make_mesh(size_t size, uint64_t seed)
{
    Bytes bytes = {scratch(size), size};
    uint32_t number = 0x40000000;
    for (size_t i = 0; i < size; i++) {
        if (i % 4 == 0)
            number = (number & ~0xFFU) + (uint32_t)random_below(&seed, 258);
        bytes.data[i] = (uint8_t)(number >> (8 * (i % 4)));
    }
    return bytes;
}
