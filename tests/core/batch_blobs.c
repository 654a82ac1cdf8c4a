/* The blobs of a batch that is large enough for them to share memory. */
#include "test.h"

#include <stdalign.h>
#include <stdatomic.h>
#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#define FILE_COUNT 400
#define LARGEST_BYTES ((size_t)700 << 10)

typedef struct Asset {
    Bytes content;
    VfsBlob blob;
    bool is_dropped_at_once;
} Asset;

static Asset assets[FILE_COUNT];

/* About 10 MB, in files from empty to several blocks. */
static void pack_assets(void)
{
    uint64_t seed = 1;
    Bytes noise = make_bytes(TEXTURE_NOISE, LARGEST_BYTES + FILE_COUNT, 1);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        size_t size = i % 25 == 1 ? LARGEST_BYTES - random_below(&seed, LARGEST_BYTES / 3)
                                  : random_below(&seed, i % 2 ? 10000 : 3);
        assets[i] = (Asset){.content = {noise.data + i, size}};
        put_bytes(text("source/%zu", i), assets[i].content.data, size);
    }
    OK(pack(start(""), "source", "game.vfs", "none"));
}

static void check_and_free(Asset *asset)
{
    const char *bytes = asset->blob.data;
    size_t size = asset->content.size;
    CHECK(bytes && asset->blob.size == size && (uintptr_t)bytes % alignof(max_align_t) == 0);
    CHECK(memcmp(bytes, asset->content.data, size) == 0 && bytes[size] == '\0');
    memset(asset->blob.data, 0xEE, size + 1);
    vfs_blob_free(&asset->blob);
}

static void keep_asset(void *context, VfsResult *result)
{
    Asset *asset = context;
    asset->blob = result->blob;
    if (asset->is_dropped_at_once)
        check_and_free(asset);
}

/* The blobs outlive the Vfs. */
static void load_assets(unsigned workers, VfsAllocator allocator)
{
    static VfsRequest requests[FILE_COUNT];
    Vfs *vfs = NULL;
    OK(vfs_create_with(&(VfsCreateOptions){.config_path = "vfs.conf", .allocator = allocator},
                       &vfs));
    OK(vfs_set_workers(vfs, workers, NULL, NULL));
    OK(vfs_mount(vfs, "game.vfs", NULL, NULL));
    for (size_t i = 0; i < FILE_COUNT; i++)
        requests[i] =
            (VfsRequest){.path = text("%zu", i), .done = keep_asset, .context = &assets[i]};
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_submit(queue, requests, FILE_COUNT, NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    vfs_destroy(vfs);
}

TEST(each_blob_keeps_its_bytes_whenever_the_others_are_freed)
{
    uint64_t seed = 1;
    pack_assets();
    for (unsigned round = 0; round < 8; round++) {
        for (size_t i = 0; i < FILE_COUNT; i++)
            assets[i].is_dropped_at_once = random_below(&seed, 7) < round;
        load_assets(round % 2 * 3, (VfsAllocator){0});
        for (size_t i = 0; i < FILE_COUNT; i++) {
            Asset *asset = &assets[i * 7919 % FILE_COUNT];
            if (!asset->is_dropped_at_once)
                check_and_free(asset);
        }
    }
}

static atomic_int live_blocks;

static void *count_reallocate(void *context, void *memory, size_t size)
{
    (void)context;
    live_blocks += !memory;
    return realloc(memory, size);
}

static void count_release(void *context, void *memory)
{
    (void)context;
    live_blocks--;
    free(memory);
}

TEST(a_games_own_allocator_supplies_every_blob)
{
    pack_assets();
    load_assets(2, (VfsAllocator){count_reallocate, count_release, NULL});
    CHECK_EQUAL(live_blocks, FILE_COUNT);
    for (size_t i = 0; i < FILE_COUNT; i++)
        check_and_free(&assets[i]);
    CHECK_EQUAL(live_blocks, 0);
}

#if defined __linux__ && SIZE_MAX > UINT32_MAX
static bool is_in_memory(char *address)
{
    unsigned char page = 0;
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    return mincore(address - (uintptr_t)address % page_bytes, 1, &page) == 0 && page & 1;
}

TEST(the_blobs_that_a_game_keeps_do_not_hold_on_to_the_memory_of_the_others)
{
    pack_assets();
    load_assets(2, (VfsAllocator){0});
    for (size_t i = 1; i < FILE_COUNT; i += 25) {
        char *middle = (char *)assets[i].blob.data + assets[i].blob.size / 2;
        CHECK(is_in_memory(middle));
        check_and_free(&assets[i]);
        CHECK(!is_in_memory(middle));
    }
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (assets[i].blob.data)
            check_and_free(&assets[i]);
}
#endif
