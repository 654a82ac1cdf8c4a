/* Large blocking reads, which idle workers share, and the batches that a waiting thread shares. */
#include "test.h"
#include "vfs_pak.h"
#include "vfs_plugin.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

#define BIG_BYTES ((size_t)2500001)
#define BLOCK_BYTES ((size_t)128 << 10)
#define PATIENCE_MS 20000

/* A filter that sees which threads read through it, and can hold them up. */
typedef struct Lookout {
    atomic_int reads_elsewhere;    /* than on the test's thread */
    atomic_bool waits_for_company; /* after one slow read, which shows that sharing pays */
    atomic_bool has_been_slow;
    atomic_bool is_slow;
    atomic_bool is_stuck; /* for the file "stuck" */
    atomic_int reading;
    atomic_bool has_overlapped;
    atomic_bool went_back;
    atomic_int announcements;
    bool poses_as_server;
    _Atomic uint64_t end; /* if not 0, files end here, and a read that starts well after fails */
} Lookout;

typedef struct WatchedFile {
    bool can_stick;
    _Atomic uint64_t last_offset;
} WatchedFile;

static Lookout lookout;
static pthread_t tests_thread;

static VfsStatus lookout_open(VfsHandle *file, const char *path)
{
    ((WatchedFile *)file->state)->can_stick = strcmp(path, "stuck") == 0;
    file->is_remote = lookout.poses_as_server;
    return vfs_open_below(file, path);
}

static void hold_up(const WatchedFile *file)
{
    if (!pthread_equal(pthread_self(), tests_thread))
        lookout.reads_elsewhere++;
    if (lookout.waits_for_company && !atomic_exchange(&lookout.has_been_slow, true)) {
        usleep(1000);
        return;
    }
    for (int ms = 0; lookout.waits_for_company && lookout.reads_elsewhere == 0; ms++) {
        lookout.waits_for_company = ms < PATIENCE_MS;
        usleep(1000);
    }
    while (file->can_stick && lookout.is_stuck)
        usleep(1000);
    if (lookout.is_slow)
        usleep(1000);
}

static VfsStatus lookout_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    WatchedFile *watched = file->state;
    if (++lookout.reading > 1)
        lookout.has_overlapped = true;
    if (atomic_exchange(&watched->last_offset, offset) > offset)
        lookout.went_back = true;
    hold_up(watched);
    lookout.reading--;
    if (lookout.end > 0 && offset > lookout.end)
        return VFS_ERROR_IO;
    if (lookout.end > 0)
        size = vfs_part_size(lookout.end, offset, size);
    return file->host->read(file->below, offset, buffer, size, got);
}

static void lookout_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    (void)file, (void)offset, (void)size;
    lookout.announcements++;
}

static Bytes big;

/* "big" is then both a loose file and in a pak, whose index is in memory. */
static Vfs *start_looking(unsigned workers, VfsThreading threading)
{
    static VfsFileDevice device = {.struct_size = sizeof device,
                                   .name = "lookout",
                                   .roles = VFS_ROLE_FILTER,
                                   .handle_bytes = sizeof(WatchedFile),
                                   .open = lookout_open,
                                   .read = lookout_read,
                                   .expect = lookout_expect};
    destroy_adopted();
    device.threading = threading;
    tests_thread = pthread_self();
    lookout = (Lookout){0};
    Vfs *vfs = start(text("[workers]\ncount = %u\n", workers));
    OK(vfs_add_device(vfs, &device, NULL));
    if (!exists("game.vfs")) {
        big = make_bytes(TEXTURE_NOISE, BIG_BYTES, 1);
        put_bytes("source/big", big.data, big.size);
        OK(pack(vfs, "source", "game.vfs", "none"));
    }
    OK(vfs_mount(vfs, "game.vfs", &(VfsMountOptions){.devices = "pak:lookout:disk"}, NULL));
    VfsFile *file = NULL;
    OK(vfs_open(vfs, NULL, "big", VFS_READ, &file));
    OK(vfs_read_at(file, BIG_BYTES - 1, scratch(1), 1, NULL));
    OK(vfs_close(file));
    return vfs;
}

static bool loads_big(Vfs *vfs, const char *devices, const char *path)
{
    VfsBlob blob;
    bool is_right = vfs_load(vfs, devices, path, &blob) == VFS_OK && blob.size == big.size &&
                    memcmp(blob.data, big.data, big.size) == 0;
    vfs_blob_free(&blob);
    return is_right;
}

TEST(an_idle_worker_shares_a_large_load_from_a_pak_or_a_folder)
{
    Vfs *vfs = start_looking(2, VFS_THREADING_FULL);
    lookout.waits_for_company = true;
    CHECK(loads_big(vfs, NULL, "big") && lookout.reads_elsewhere > 0);

    vfs = start_looking(2, VFS_THREADING_FULL);
    lookout.waits_for_company = true;
    CHECK(loads_big(vfs, "lookout:disk", "source/big") && lookout.reads_elsewhere > 0);
}

TEST(an_idle_worker_shares_a_read_of_three_blocks)
{
    uint8_t *buffer = scratch(3 * BLOCK_BYTES);
    for (int uses_cursor = 0; uses_cursor < 2; uses_cursor++) {
        VfsFile *file = NULL;
        OK(vfs_open(start_looking(2, VFS_THREADING_FULL), NULL, "big", VFS_READ, &file));
        lookout.waits_for_company = true;
        if (uses_cursor)
            OK(vfs_read(file, buffer, 3 * BLOCK_BYTES, NULL));
        else
            OK(vfs_read_at(file, 0, buffer, 3 * BLOCK_BYTES, NULL));
        CHECK(memcmp(buffer, big.data, 3 * BLOCK_BYTES) == 0 && lookout.reads_elsewhere > 0);
        CHECK_EQUAL(vfs_tell(file), uses_cursor ? 3 * BLOCK_BYTES : 0);
        OK(vfs_close(file));
    }
}

TEST(shared_reads_of_any_range_give_the_files_bytes)
{
    uint64_t seed = 1;
    uint8_t *buffer = scratch(2 * BIG_BYTES);
    Vfs *vfs = start_looking(4, VFS_THREADING_FULL);
    VfsFile *files[2] = {0};
    OK(vfs_open(vfs, NULL, "big", VFS_READ, &files[0]));
    OK(vfs_open(vfs, "disk", "source/big", VFS_READ, &files[1]));
    for (int round = 0; round < 100; round++) {
        size_t unit = round % 3 == 0 ? BLOCK_BYTES : 1;
        size_t offset =
            random_below(&seed, round % 5 ? BIG_BYTES / 4 : 2 * BIG_BYTES) / unit * unit;
        size_t size = random_below(&seed, 2 * BIG_BYTES) / unit * unit;
        size_t got = 0;
        OK(vfs_read_at(files[round % 2], offset, buffer, size, &got));
        CHECK_EQUAL(got, vfs_part_size(BIG_BYTES, offset, size));
        CHECK(got == 0 || memcmp(buffer, big.data + offset, got) == 0);
    }
    OK(vfs_close(files[0]));
    OK(vfs_close(files[1]));
}

static void count_call(void *context)
{
    ++*(int *)context;
}

TEST(a_read_stays_on_its_thread_without_workers_or_above_a_device_that_is_not_parallel)
{
    int jobs = 0;
    Vfs *vfs = start_looking(2, VFS_THREADING_FULL);
    OK(vfs_set_workers(vfs, 0, count_call, &jobs));
    lookout.is_slow = true;
    CHECK(loads_big(vfs, NULL, "big") && lookout.reads_elsewhere == 0 && jobs == 0);
    OK(vfs_set_workers(vfs, 0, NULL, NULL));

    vfs = start_looking(2, VFS_THREADING_NONE);
    lookout.is_slow = true;
    CHECK(loads_big(vfs, NULL, "big") && lookout.reads_elsewhere == 0);
}

TEST(a_large_load_does_not_wait_for_workers_that_are_busy)
{
    Vfs *vfs = start_looking(2, VFS_THREADING_FULL);
    VfsQueue *queue = queue_of(vfs);
    VfsRequest stuck = {.devices = "lookout:disk", .path = "stuck"};
    put_text("stuck", "stuck");
    lookout.is_stuck = true;
    OK(vfs_submit(queue, (VfsRequest[]){stuck, stuck, stuck}, 3, NULL));
    while (lookout.reading < 2)
        usleep(1000);
    bool is_right = loads_big(vfs, NULL, "big");
    int reads_elsewhere = lookout.reads_elsewhere;
    lookout.is_stuck = false;
    CHECK(is_right && reads_elsewhere == 2);
}

static const char *error_with_workers(unsigned workers)
{
    Vfs *vfs = start_looking(workers, VFS_THREADING_FULL);
    VfsBlob blob;
    lookout.is_slow = true;
    FAILS(vfs_load(vfs, NULL, "big", &blob), DAMAGED, "fails its checksum");
    CHECK(!blob.data);
    return text("%s", vfs_last_error());
}

TEST(damage_in_several_blocks_gives_the_same_error_as_without_workers)
{
    start_looking(0, VFS_THREADING_FULL);
    destroy_adopted();
    Bytes pak = get_bytes("game.vfs");
    for (size_t block = 6; block > 0; block--) {
        pak.data[block * BLOCK_BYTES - 1000] ^= 1;
        overwrite("game.vfs", pak.data, pak.size);
        const char *alone = error_with_workers(0);
        CHECK_TEXT(error_with_workers(4), alone);
    }
}

TEST(a_failure_after_the_place_where_a_file_ends_early_does_not_count)
{
    VfsFile *file = NULL;
    size_t got = 0;
    OK(vfs_open(start_looking(4, VFS_THREADING_FULL), "lookout:disk", "source/big", VFS_READ,
                &file));
    lookout.end = 600000;
    lookout.is_slow = lookout.waits_for_company = true;
    OK(vfs_read(file, scratch(BIG_BYTES), BIG_BYTES, &got));
    CHECK_EQUAL(got, 600000);
    OK(vfs_close(file));
}

static atomic_int right_loads;

static void *load_often(void *vfs)
{
    for (int i = 0; i < 5; i++)
        right_loads += loads_big(vfs, NULL, "big");
    return NULL;
}

static bool three_threads_load_often(Vfs *vfs)
{
    pthread_t threads[3];
    right_loads = 0;
    for (size_t i = 0; i < COUNT(threads); i++)
        if (pthread_create(&threads[i], NULL, load_often, vfs) != 0)
            abort();
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    return right_loads == 15;
}

static Vfs *nested_vfs;

static VfsStatus open_after_loading(VfsHandle *file, const char *path)
{
    load_often(nested_vfs);
    return vfs_open_below(file, path);
}

static void load_in_callback(void *vfs, VfsResult *result)
{
    vfs_blob_free(&result->blob);
    load_often(vfs);
}

TEST(large_loads_work_from_several_threads_a_worker_and_a_callback)
{
    static const VfsFileDevice nesting = {.struct_size = sizeof nesting,
                                          .name = "nesting",
                                          .roles = VFS_ROLE_FILTER,
                                          .threading = VFS_THREADING_FULL,
                                          .open = open_after_loading};
    Vfs *vfs = nested_vfs = start_looking(2, VFS_THREADING_FULL);
    CHECK(three_threads_load_often(vfs));

    right_loads = 0;
    OK(vfs_add_device(vfs, &nesting, NULL));
    VfsQueue *queue = queue_of(vfs);
    VfsRequest request = {
        .devices = "nesting:disk", .path = "vfs.conf", .done = load_in_callback, .context = vfs};
    OK(vfs_submit(queue, (VfsRequest[]){request, request}, 2, NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, PATIENCE_MS));
    CHECK_EQUAL(right_loads, 20);
}

/* ThreadSanitizer forbids new threads in the child of a process that had some. */
#if !defined __SANITIZE_THREAD__ && !defined _WIN32
TEST(the_threads_of_a_forked_child_share_their_loads_with_workers_of_its_own)
{
    Vfs *vfs = start_looking(2, VFS_THREADING_FULL);
    CHECK(loads_big(vfs, NULL, "big"));
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_MS / 1000);
        bool is_right = three_threads_load_often(vfs);
        vfs_destroy(vfs);
        _exit(!is_right);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}
#endif

/* Reads of two files, far apart and in falling order. */
static void read_as_batch(Vfs *vfs, uint32_t timeout_ms)
{
    VfsFile *files[2] = {0};
    VfsRequest reads[16];
    for (size_t i = 0; i < 2; i++)
        OK(vfs_open(vfs, "lookout:disk", "source/big", VFS_READ, &files[i]));
    for (size_t i = 0; i < COUNT(reads); i++)
        reads[i] =
            (VfsRequest){VFS_OP_READ, .file = files[i % 2], .offset = (COUNT(reads) - i) * 150001,
                         .buffer = scratch(100), .size = 100};
    lookout = (Lookout){.is_slow = true};
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_submit(queue, reads, COUNT(reads), NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, timeout_ms));
    for (size_t i = 0; i < COUNT(reads); i++)
        CHECK(memcmp(reads[i].buffer, big.data + reads[i].offset, 100) == 0);
    for (size_t i = 0; i < 2; i++)
        OK(vfs_close(files[i]));
}

TEST(small_reads_that_prove_slow_are_announced_and_a_waiter_keeps_to_the_count_of_workers)
{
    read_as_batch(start_looking(1, VFS_THREADING_FULL), VFS_NO_TIMEOUT);
    CHECK_EQUAL(lookout.announcements, 15);
    CHECK(!lookout.went_back && !lookout.has_overlapped);
}

TEST(a_wait_with_a_timeout_leaves_all_reading_to_the_workers)
{
    read_as_batch(start_looking(2, VFS_THREADING_FULL), PATIENCE_MS);
    CHECK_EQUAL(lookout.reads_elsewhere, 16);
}

TEST(a_server_is_told_of_a_read_of_a_mebibyte_in_a_patched_file)
{
    Vfs *vfs = start_looking(0, VFS_THREADING_FULL);
    Bytes changed = make_bytes(TEXTURE_NOISE, BIG_BYTES, 1);
    changed.data[BIG_BYTES - 1] ^= 1;
    put_bytes("source/big", changed.data, changed.size);
    const char *base = "game.vfs";
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = "source",
                              .output = "game2.vfs",
                              .bases = &base,
                              .base_count = 1};
    OK(vfs_pack(vfs, &options, NULL));
    lookout.poses_as_server = true;
    OK(vfs_mount(vfs, "game*.vfs", &(VfsMountOptions){.devices = "pak:lookout:disk"}, NULL));

    VfsFile *file = NULL;
    OK(vfs_open(vfs, NULL, "big", VFS_READ, &file));
    const size_t size = (size_t)1 << 20;
    size_t got = 0;
    lookout.announcements = 0;
    memset(changed.data, 0, size);
    OK(vfs_read_at(file, 0, changed.data, size, &got));
    CHECK(lookout.announcements > 0);
    CHECK(got == size && memcmp(changed.data, big.data, size) == 0);
    OK(vfs_close(file));
}
