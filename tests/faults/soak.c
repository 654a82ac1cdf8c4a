/* Runs the soak for a second, or for $VFS_TEST_SOAK_SECONDS and then prints its figures. */
#include "soak.h"

#include "../plugins/zip_builder.h"
#include "resources.h"
#include "runner.h"

#include <inttypes.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define PLAYER_COUNT 8
#define WORKER_COUNT 2
/* Requests may use them all, and so may blocking reads, which rank higher. */
#define MOST_WORKERS (2 * WORKER_COUNT)
#define ZIP_DEFLATE 8
#define STEP_MS 10
#define MIB ((size_t)1 << 20)

/* Room for what is bounded, but may not be full at the first count: the caches, and the decoders
 * that the lasting archives keep for each thread. */
#define SPARE_ALLOCATED_BYTES (8 * MIB)
#define SPARE_RESIDENT_BYTES (32 * MIB)

/* A sanitizer holds on to freed memory. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define HAS_PLAIN_ALLOCATOR false
#else
#define HAS_PLAIN_ALLOCATOR true
#endif

typedef struct Holdings {
    size_t allocated_bytes;
    size_t resident_bytes;
    size_t descriptors;
    size_t threads;
} Holdings;

static Soak soak;
static Player players[PLAYER_COUNT];

static void add_source(const char *path, const Bytes *files)
{
    soak.sources[soak.source_count++] = (Source){path, files};
}

static void put_edition(Vfs *vfs, size_t edition)
{
    const char *folder = text("files/%zu", edition);
    Bytes *files = soak.editions[edition];
    ZipItem items[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++) {
        size_t size = (i % 2 ? MAX_FILE_BYTES >> i / 2 : 100 + 700 * i) - edition;
        files[i] = make_bytes((Texture)(i % TEXTURE_COUNT), size, edition * FILE_COUNT + i);
        soak.paths[i] = text("data/%zu/%02zu", i / 4, i);
        put_bytes(text("%s/%s", folder, soak.paths[i]), files[i].data, size);
        items[i] = (ZipItem){soak.paths[i], .content = files[i]};
        if (i % 3 != 0 && is_built("gzip")) {
            items[i].packed = deflated(files[i]);
            items[i].method = ZIP_DEFLATE;
        }
    }
    Bytes zip = build_zip(items, FILE_COUNT, (ZipLayout){0});
    put_bytes(text("%s.zip", folder), zip.data, zip.size);
    OK(pack(vfs, folder, text("%s.vfs", folder), edition && is_built("lz4") ? "lz4" : NULL));
    add_source(folder, files);
    add_source(text("%s.zip", folder), files);
    add_source(text("%s.vfs", folder), files);
    if (is_built("crypto")) {
        Bytes pak = get_bytes(text("%s.vfs", folder));
        OK(vfs_save(vfs, "crypto:disk", text("%zu.secret", edition), pak.data, pak.size));
        add_source(text("%s.secret", folder), files);
    }
}

static void choose_stacks(void)
{
    static const char *const reading[] = {"tree",     "memory:tree", "buffered:tree",
                                          "pak:disk", "zipped:disk", "nocase:tree"};
    static const char *const saving[] = {"memory", "zip", "zstd", "lz4", "gzip", "crypto"};
    soak.reading_stack_count = COUNT(reading) - !is_built("nocase");
    memcpy((void *)soak.reading_stacks, (const void *)reading, sizeof reading);
    soak.saving_stacks[soak.saving_stack_count++] = "saves";
    soak.saving_stacks[soak.saving_stack_count++] = "memory";
    for (size_t i = 0; i < COUNT(saving); i++)
        if (i == 0 || is_built(saving[i]))
            soak.saving_stacks[soak.saving_stack_count++] = text("%s:saves", saving[i]);
}

static void set_up(void)
{
    Vfs *packer = start_with_filters();
    for (size_t edition = 0; edition < EDITION_COUNT; edition++)
        put_edition(packer, edition);
    destroy_adopted();
    choose_stacks();
    put_folder("saves");
    const char *config =
        text("%s[device saves]\ntype = disk\nroot = saves\n[device memory]\nbudget = 256K\n"
             "[device pak]\narchives = 0.vfs\n[device zipped]\ntype = zip\narchives = 1.zip\n"
             "[aliases]\nassets = tree\nsave = saves\n[workers]\ncount = %d\n"
             "[mount game]\nsource = files/0.vfs\n",
             get_text("vfs.conf"), WORKER_COUNT);
    OK(vfs_create_with(
        &(VfsCreateOptions){.config_text = config, .allocator = counting_allocator()}, &soak.vfs));
    VfsStat stat; /* each stack takes its descriptors now */
    for (size_t i = 0; i < soak.reading_stack_count; i++)
        OK(vfs_stat(soak.vfs, soak.reading_stacks[i], "", &stat));
    OK(vfs_stat(soak.vfs, "saves", "", &stat));
    for (unsigned i = 0; i < PLAYER_COUNT; i++)
        players[i] = (Player){&soak, i, .seed = i + 1, .queue = queue_of(soak.vfs),
                              .buffer = scratch(2 * MAX_FILE_BYTES)};
}

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void play_for(long milliseconds)
{
    pthread_t threads[PLAYER_COUNT];
    soak.is_stopping = false;
    for (size_t i = 0; i < PLAYER_COUNT; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, player_run, &players[i]), 0);
    for (long end_ms = now_ms() + milliseconds; now_ms() < end_ms && !soak.is_stopping;)
        usleep(STEP_MS * 1000);
    soak.is_stopping = true;
    for (size_t i = 0; i < PLAYER_COUNT; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
}

static Holdings count_holdings(void)
{
    return (Holdings){allocated_bytes(), resident_bytes(), descriptor_count(), thread_count()};
}

static const char *growth_between(Holdings first, Holdings last)
{
    if (last.allocated_bytes > first.allocated_bytes + SPARE_ALLOCATED_BYTES)
        return "allocated memory grew";
    if (HAS_PLAIN_ALLOCATOR && last.resident_bytes > first.resident_bytes + SPARE_RESIDENT_BYTES)
        return "resident memory grew";
    if (last.descriptors > first.descriptors)
        return "descriptors grew";
    return last.threads > first.threads + MOST_WORKERS ? "threads grew" : "";
}

/* A thread that was joined takes a moment to go, and a worker to let go of its last request. */
static Holdings settled_holdings(Holdings first)
{
    for (int step = 0; step < 50 && growth_between(first, count_holdings())[0]; step++)
        usleep(STEP_MS * 1000);
    return count_holdings();
}

static void print_holdings(const char *when, Holdings held)
{
    printf("    %s: %zu bytes allocated, %zu resident, %zu descriptors, %zu threads\n", when,
           held.allocated_bytes, held.resident_bytes, held.descriptors, held.threads);
}

static void print_work(void)
{
    uint64_t operations = 0;
    uint64_t checked_bytes = 0;
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        operations += players[i].operations;
        checked_bytes += players[i].checked_bytes;
    }
    printf("    %" PRIu64 " operations, %" PRIu64 " bytes checked\n", operations, checked_bytes);
}

TEST(eight_threads_get_only_right_bytes_and_nothing_grows)
{
    const char *seconds = getenv("VFS_TEST_SOAK_SECONDS");
    long milliseconds = 1000 * (seconds ? strtol(seconds, NULL, 10) : 1);
    alarm((unsigned)(milliseconds / 1000) + TIME_LIMIT_SECONDS);
    set_up();
    Holdings idle = count_holdings();
    play_for(milliseconds / 10);
    CHECK_TEXT(soak.problem, "");
    Holdings first = count_holdings();
    Holdings allowed = {first.allocated_bytes, first.resident_bytes, idle.descriptors,
                        idle.threads};
    play_for(milliseconds - milliseconds / 10);
    Holdings last = settled_holdings(allowed);
    if (seconds) {
        print_work();
        print_holdings("after a tenth", first);
        print_holdings("at the end", last);
    }
    CHECK_TEXT(soak.problem, "");
    CHECK_TEXT(growth_between(allowed, last), "");
    vfs_destroy(soak.vfs);
    CHECK_EQUAL(allocated_bytes(), 0);
}

TEST(the_soak_notices_one_wrong_byte)
{
    set_up();
    for (size_t i = 0; i < FILE_COUNT; i++) {
        const char *path = text("files/1/%s", soak.paths[i]);
        Bytes content = get_bytes(path);
        content.data[content.size / 2] ^= 1;
        overwrite(path, content.data, content.size);
    }
    play_for(100000);
    CHECK_MENTIONS(soak.problem, "wrong bytes");
    vfs_destroy(soak.vfs);
}

static void *wait_at(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

TEST(the_soak_notices_each_kind_of_leak)
{
    VfsAllocator allocator = counting_allocator();
    Holdings first = count_holdings();
    CHECK_TEXT(growth_between(first, count_holdings()), "");

    pthread_t threads[MOST_WORKERS + 1];
    pthread_barrier_t barrier;
    CHECK_EQUAL(pthread_barrier_init(&barrier, NULL, COUNT(threads) + 1), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, wait_at, &barrier), 0);
    CHECK_TEXT(growth_between(first, count_holdings()), "threads grew");
    wait_at(&barrier);
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);

    CHECK(dup(STDIN_FILENO) >= 0);
    CHECK_TEXT(growth_between(first, count_holdings()), "descriptors grew");
    if (HAS_PLAIN_ALLOCATOR) {
        memset(scratch(2 * SPARE_RESIDENT_BYTES), 1, 2 * SPARE_RESIDENT_BYTES);
        CHECK_TEXT(growth_between(first, count_holdings()), "resident memory grew");
    }
    void *block = allocator.reallocate(NULL, NULL, SPARE_ALLOCATED_BYTES + 1);
    CHECK_TEXT(growth_between(first, count_holdings()), "allocated memory grew");
    allocator.release(NULL, block);
}
