#include "hash.h"

#ifdef HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

void pak_hash_prepare(void)
{
    /* The dispatcher fills a global, with no lock, when it first meets a long input. */
    static const uint8_t long_input[1024];
    volatile uint64_t kept = pak_checksum(long_input, sizeof long_input);
    (void)kept;
}

uint64_t pak_checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

uint64_t pak_seeded_checksum(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

PakHash pak_hash(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (PakHash){hash.low64, hash.high64};
}

PakHash pak_hash_pair(PakHash first, PakHash second)
{
    uint8_t bytes[2 * PAK_HASH_BYTES];
    pak_put_hash(bytes, first);
    pak_put_hash(bytes + PAK_HASH_BYTES, second);
    return pak_hash(bytes, sizeof bytes);
}

static XXH3_state_t *state_of(PakHasher *hasher)
{
    return (XXH3_state_t *)hasher;
}

PakHasher *pak_hasher_new(void)
{
    XXH3_state_t *state = XXH3_createState();
    if (state)
        XXH3_128bits_reset(state);
    return (PakHasher *)state;
}

void pak_hasher_add(PakHasher *hasher, const void *bytes, size_t size)
{
    XXH3_128bits_update(state_of(hasher), bytes, size);
}

PakHash pak_hasher_finish(PakHasher *hasher)
{
    XXH128_hash_t hash = XXH3_128bits_digest(state_of(hasher));
    XXH3_128bits_reset(state_of(hasher));
    return (PakHash){hash.low64, hash.high64};
}

void pak_hasher_free(PakHasher *hasher)
{
    if (hasher)
        XXH3_freeState(state_of(hasher));
}
