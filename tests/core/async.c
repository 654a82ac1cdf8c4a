#include "test.h"
#include "vfs_plugin.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* A filter whose reads of files named "slow..." wait until they are let go or cancelled. */
typedef struct Valve {
    atomic_bool is_open;
    atomic_int waiting;
    atomic_int reads;
    atomic_int most_at_once;
    _Atomic uint64_t last_offset;
    atomic_bool went_back;
    _Atomic uint64_t expected_bytes;
} Valve;

static Valve valve;

static VfsStatus valve_open(VfsHandle *file, const char *path)
{
    *(bool *)file->state = strncmp(path, "slow", 4) == 0;
    return vfs_open_below(file, path);
}

static VfsStatus valve_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got)
{
    int waiting = ++valve.waiting;
    if (waiting > valve.most_at_once)
        valve.most_at_once = waiting;
    while (*(bool *)file->state && !valve.is_open && !file->host->is_cancelled())
        usleep(200);
    valve.waiting--;
    valve.reads++;
    if (atomic_exchange(&valve.last_offset, offset) > offset)
        valve.went_back = true;
    return file->host->is_cancelled() ? VFS_ERROR_CANCELLED
                                      : file->host->read(file->below, offset, buffer, size, got);
}

static void valve_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    (void)file, (void)offset;
    valve.expected_bytes += size;
}

static Vfs *start_with_valve(unsigned workers)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "valve",
                                         .roles = VFS_ROLE_FILTER,
                                         .threading = VFS_THREADING_FULL,
                                         .handle_bytes = sizeof(bool),
                                         .open = valve_open,
                                         .read = valve_read,
                                         .expect = valve_expect};
    put_text("slow", "slow");
    put_text("quick", "quick");
    Vfs *vfs = start(text("[workers]\ncount = %u\n", workers));
    OK(vfs_add_device(vfs, &device, NULL));
    return vfs;
}

static void wait_for_waiting(int count)
{
    while (valve.waiting < count)
        usleep(200);
}

static const VfsRequest load_slow = {.devices = "valve:disk", .path = "slow"};
static const VfsRequest load_quick = {.devices = "valve:disk", .path = "quick"};

TEST(a_load_gives_a_blob_or_fills_the_callers_buffer_and_each_failure_has_its_own_text)
{
    VfsQueue *queue = queue_of(start_with_valve(2));
    char buffer[8] = "";
    CHECK_TEXT((const char *)await(queue, load_quick).content.data, "quick");
    VfsRequest request = {.devices = "disk", .path = "quick", .buffer = buffer, .size = 5};
    CHECK_EQUAL(await(queue, request).result.size, 5);
    CHECK_TEXT(buffer, "quick");
    request.size = 4;
    CHECK_TEXT(await(queue, request).result.error,
               "disk: quick: it is larger than the buffer of 4 bytes");

    Kept kept[3];
    submit_kept(queue, (VfsRequest){.devices = "disk", .path = "one"}, &kept[0]);
    submit_kept(queue, (VfsRequest){.devices = "disk", .path = "two"}, &kept[1]);
    submit_kept(queue, (VfsRequest){.devices = "absent", .path = "three"}, &kept[2]);
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    CHECK_TEXT(kept[0].result.error, "disk: one: not found");
    CHECK_TEXT(kept[1].result.error, "disk: two: not found");
    CHECK_EQUAL(kept[1].result.status, VFS_ERROR_NOT_FOUND);
    CHECK_MENTIONS(kept[2].result.error, "unknown device \"absent\"");
}

TEST(a_submission_with_one_bad_request_accepts_none)
{
    VfsQueue *queue = queue_of(start_with_valve(2));
    const VfsRequest bad[] = {{.path = NULL},
                              {.operation = VFS_OP_READ},
                              {.operation = (VfsOperation)99},
                              {.path = "x", .priority = (VfsPriority)3},
                              {VFS_OP_SAVE, .path = "x", .size = 1}};
    for (size_t i = 0; i < COUNT(bad); i++)
        FAILS(vfs_submit(queue, (VfsRequest[]){load_quick, bad[i]}, 2, NULL), ARGUMENT,
              "request 1");
    CHECK_EQUAL(vfs_poll(queue, 0), 0);
}

TEST(callbacks_come_only_from_a_poll_and_a_wait_can_time_out)
{
    VfsQueue *queue = queue_of(start_with_valve(2));
    Kept slow;
    Kept quick[2];
    VfsRequestId id = submit_kept(queue, load_slow, &slow);
    FAILS(vfs_wait(queue, id, 10), TIMEOUT, "timed out");
    submit_kept(queue, load_quick, &quick[0]);
    submit_kept(queue, load_quick, &quick[1]);
    while (valve.reads < 2)
        usleep(200);
    CHECK_EQUAL(quick[0].calls + quick[1].calls, 0);
    while (vfs_poll(queue, 1) == 3)
        usleep(200);
    CHECK_EQUAL(quick[0].calls + quick[1].calls, 1);
    valve.is_open = true;
    OK(vfs_wait(queue, id, VFS_NO_TIMEOUT));
    OK(vfs_wait(queue, id, 0));
    CHECK(slow.calls == 1 && slow.result.id == id);
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT)); /* while `quick` is still there */
}

TEST(an_urgent_request_does_not_wait_while_every_worker_is_stuck_in_a_bulk_load)
{
    VfsQueue *queue = queue_of(start_with_valve(2));
    VfsRequest bulk[50];
    for (size_t i = 0; i < COUNT(bulk); i++)
        bulk[i] = load_slow;
    OK(vfs_submit(queue, bulk, COUNT(bulk), NULL));
    wait_for_waiting(2);
    VfsRequest urgent = load_quick;
    urgent.priority = VFS_PRIORITY_HIGH;
    CHECK_TEXT((const char *)await(queue, urgent).content.data, "quick");
    CHECK_EQUAL(vfs_poll(queue, 0), COUNT(bulk));
    CHECK_EQUAL(valve.waiting, 2);
}

TEST(cancelling_ends_waiting_and_running_requests_once_each)
{
    VfsQueue *queue = queue_of(start_with_valve(1));
    Kept running;
    Kept waiting;
    Kept later;
    VfsRequestId first = submit_kept(queue, load_slow, &running);
    wait_for_waiting(1);
    VfsRequestId second = submit_kept(queue, load_quick, &waiting);
    vfs_cancel(queue, second);
    vfs_cancel(queue, second);
    OK(vfs_wait(queue, second, VFS_NO_TIMEOUT));
    CHECK(waiting.calls == 1 && waiting.result.status == VFS_ERROR_CANCELLED && running.calls == 0);
    VfsRequestId third = submit_kept(queue, load_quick, &later); /* in the slot that `second` had */
    vfs_cancel(queue, second);
    vfs_cancel(queue, first);
    OK(vfs_wait(queue, third, VFS_NO_TIMEOUT));
    CHECK_TEXT(running.result.error, "valve:disk: slow: cancelled");
    CHECK(running.calls == 1 && later.result.status == VFS_OK);
}

TEST(a_cancelled_write_or_close_keeps_the_old_file)
{
    Vfs *vfs = start_with_valve(0);
    VfsQueue *queue = queue_of(vfs);
    for (VfsRequestId victim = 0; victim < 3; victim++) {
        VfsFile *file = NULL;
        Kept closed = {0};
        VfsRequestId first = 0;
        OK(vfs_open(vfs, "disk", "quick", VFS_WRITE, &file));
        VfsRequest requests[] = {
            {VFS_OP_WRITE, .file = file, .data = "ab", .size = 2},
            {VFS_OP_WRITE, .file = file, .data = "cd", .size = 2},
            {VFS_OP_CLOSE, .file = file, .done = keep_result, .context = &closed}};
        OK(vfs_submit(queue, requests, COUNT(requests), &first));
        vfs_cancel(queue, first + victim);
        OK(vfs_wait(queue, first + 2, VFS_NO_TIMEOUT));
        CHECK_TEXT(closed.result.error, "disk: quick: cancelled");
        CHECK_TEXT(get_text("quick"), "quick");
    }
}

TEST(writes_to_one_file_and_saves_of_one_path_keep_their_order)
{
    Vfs *vfs = start_with_valve(4);
    VfsQueue *queues[] = {queue_of(vfs), queue_of(vfs)};
    VfsFile *file = NULL;
    const char *const spellings[] = {"saves/slot/", "saves\\slot", "saves/slot/.", "saves/slot"};
    const char *expected = "";
    uint64_t seed = 1;
    OK(vfs_open(vfs, "disk", "log", VFS_WRITE, &file));
    for (int i = 0; i < 300; i++) {
        const char *line = text("%d,", i);
        VfsPriority priority = (VfsPriority)((int)random_below(&seed, 4) - 1);
        VfsRequest requests[] = {
            {VFS_OP_WRITE, priority, .file = file, .data = line, .size = strlen(line)},
            {VFS_OP_SAVE, priority, "memory", spellings[i % 4], .data = line,
             .size = strlen(line)}};
        OK(vfs_submit(queues[i % 2], requests, 2, NULL));
        expected = text("%s%s", expected, line);
    }
    OK(vfs_submit(queues[0], &(VfsRequest){VFS_OP_WRITE_AT, .file = file, .data = "#", .size = 1},
                  1, NULL));
    OK(vfs_close(file)); /* which waits for them */
    OK(vfs_wait(queues[0], VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    OK(vfs_wait(queues[1], VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    CHECK_TEXT(get_text("log"), text("#%s", expected + 1));
    CHECK_TEXT(load(vfs, "memory", "saves/slot"), "299,");
}

TEST(destroying_cancels_the_reads_finishes_the_saves_and_calls_every_callback)
{
    for (unsigned workers = 0; workers < 3; workers++) {
        Vfs *vfs = start_with_valve(workers);
        VfsQueue *queue = queue_of(vfs);
        VfsFile *file = NULL;
        Kept kept[6];
        const char *path = text("save-%u", workers);
        OK(vfs_open(vfs, "valve:disk", "slow", VFS_READ, &file));
        for (size_t i = 0; i < 4; i++)
            submit_kept(queue, load_slow, &kept[i]);
        submit_kept(queue, (VfsRequest){VFS_OP_READ, .file = file, .buffer = scratch(4), .size = 4},
                    &kept[4]);
        submit_kept(
            queue,
            (VfsRequest){VFS_OP_SAVE, VFS_PRIORITY_LOW, "disk", path, .data = "new", .size = 3},
            &kept[5]);
        wait_for_waiting((int)workers);
        destroy_adopted();
        for (size_t i = 0; i < COUNT(kept); i++)
            CHECK(kept[i].calls == 1 &&
                  kept[i].result.status == (i < 5 ? VFS_ERROR_CANCELLED : VFS_OK));
        CHECK_TEXT(get_text(path), "new");
    }
}

static void count_work(void *context)
{
    ++*(int *)context;
}

static int thread_count(void)
{
    return (int)strtol(SHELL(text("ls /proc/%d/task | wc -l", getpid())), NULL, 10);
}

TEST(with_no_workers_the_games_own_jobs_run_the_requests_most_urgent_first)
{
    Vfs *vfs = start_with_valve(2);
    int threads = thread_count();
    int jobs = 0;
    Kept low;
    Kept high;
    OK(vfs_set_workers(vfs, 0, count_work, &jobs));
    FAILS(vfs_set_workers(vfs, 1000, NULL, NULL), LIMIT, "64");
    VfsQueue *queue = queue_of(vfs);
    submit_kept(queue, (VfsRequest){VFS_OP_LOAD, VFS_PRIORITY_LOW, "disk", .path = "quick"}, &low);
    submit_kept(queue, (VfsRequest){VFS_OP_LOAD, VFS_PRIORITY_HIGH, "disk", .path = "quick"},
                &high);
    CHECK(jobs == 2 && vfs_poll(queue, 0) == 2);
    CHECK(vfs_work(vfs) && vfs_poll(queue, 0) == 1 && high.calls == 1);
    CHECK(vfs_work(vfs) && vfs_poll(queue, 0) == 0 && !vfs_work(vfs));
    CHECK_EQUAL(thread_count(), threads);
}

TEST(polling_alone_completes_requests_when_the_configuration_has_no_workers)
{
    VfsQueue *queue = queue_of(start("[workers]\ncount = 0\n"));
    Kept kept;
    put_text("file", "content");
    submit_kept(queue, (VfsRequest){VFS_OP_LOAD, .devices = "disk", .path = "file"}, &kept);
    for (int frame = 0; frame < 10; frame++)
        vfs_poll(queue, 0);
    CHECK_EQUAL(kept.calls, 1);
    CHECK_TEXT((const char *)kept.content.data, "content");
}

#define BATCH_FILES 600

static Bytes content_of(size_t number)
{
    return make_bytes(TEXTURE_NOISE, number % 100 == 0 ? 50000 : number % 50 * 20, number);
}

static VfsRequest *make_batch(Vfs *vfs, Kept *kept)
{
    VfsRequest *requests = scratch(BATCH_FILES * sizeof *requests);
    for (size_t i = 0; i < BATCH_FILES; i++) {
        size_t number = i * 7919 % BATCH_FILES;
        put_bytes(text("source/%zu", number), content_of(number).data, content_of(number).size);
        requests[i] = (VfsRequest){
            .path = text("%zu", number), .done = keep_result, .context = &kept[number]};
    }
    OK(pack(vfs, "source", "game.vfs", "none"));
    return requests;
}

TEST(a_batch_is_announced_and_read_in_storage_order_with_neighbours_merged)
{
    static Kept kept[BATCH_FILES];
    Vfs *vfs = start_with_valve(1);
    VfsRequest *requests = make_batch(vfs, kept);
    put_text("mod/7", "modded");
    OK(vfs_mount(vfs, "game.vfs", &(VfsMountOptions){.devices = "pak:valve:disk"}, NULL));
    OK(vfs_mount(vfs, "mod", NULL, NULL));
    for (size_t i = 0; i < BATCH_FILES; i++)
        load(vfs, NULL, requests[i].path); /* so that the index is in memory */
    valve = (Valve){0};
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_submit(queue, requests, BATCH_FILES, NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    CHECK(valve.reads < BATCH_FILES / 20 && !valve.went_back && valve.expected_bytes > 500000);
    for (size_t i = 0; i < BATCH_FILES; i++) {
        Bytes expected = i == 7 ? (Bytes){(uint8_t *)text("modded"), 6} : content_of(i);
        CHECK(kept[i].calls == 1 && kept[i].content.size == expected.size &&
              memcmp(kept[i].content.data, expected.data, expected.size) == 0);
    }
}

TEST(a_failed_merged_read_fails_no_request_that_can_be_read_alone)
{
    static Kept kept[BATCH_FILES];
    Vfs *vfs = start("[device fault]\noperations = read\nat = 9\n");
    VfsRequest *requests = make_batch(vfs, kept);
    OK(vfs_mount(vfs, "game.vfs", &(VfsMountOptions){.devices = "pak:fault:disk"}, NULL));
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_submit(queue, requests, BATCH_FILES, NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    for (size_t i = 0; i < BATCH_FILES; i++)
        CHECK(kept[i].result.status == VFS_OK || content_of(i).size == 50000);
}

TEST(workers_share_a_large_files_blocks_and_damage_in_any_fails_the_load)
{
    Bytes big = make_bytes(TEXTURE_NOISE, 3000001, 1);
    put_bytes("source/big", big.data, big.size);
    Vfs *vfs = start_with_valve(3);
    OK(pack(vfs, "source", "slow.vfs", "none"));
    valve.is_open = true;
    CHECK(holds(vfs, "pak:valve:disk", "big", big));
    valve = (Valve){0};
    VfsQueue *queue = queue_of(vfs);
    VfsRequest request = {.devices = "pak:valve:disk", .path = "big"};
    Kept kept;
    submit_kept(queue, request, &kept);
    wait_for_waiting(3);
    valve.is_open = true;
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    CHECK(kept.content.size == big.size && memcmp(kept.content.data, big.data, big.size) == 0);

    Bytes pak = get_bytes("slow.vfs");
    pak.data[2000000] ^= 1;
    overwrite("slow.vfs", pak.data, pak.size);
    kept = await(queue, request);
    CHECK_TEXT(kept.result.error,
               "pak:valve:disk: big: the block at byte 1966592 of slow.vfs fails its checksum");
    CHECK(!kept.content.data);
}

static void *churn_mounts(void *context)
{
    while (!valve.is_open) {
        VfsMount *mount = NULL;
        if (vfs_mount(context, "game.vfs", NULL, &mount) != VFS_OK)
            abort();
        usleep(300);
        vfs_unmount(context, mount);
    }
    return NULL;
}

TEST(every_request_ends_exactly_once_amid_cancels_and_unmounts)
{
    static Kept kept[BATCH_FILES];
    Vfs *vfs = start_with_valve(3);
    VfsRequest *requests = make_batch(vfs, kept);
    VfsQueue *queue = queue_of(vfs);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn_mounts, vfs) == 0);
    uint64_t seed = 1;
    for (int round = 1; round <= 20; round++) {
        for (size_t at = 0, count; at < BATCH_FILES; at += count) {
            VfsRequestId first = 0;
            count = vfs_part_size(BATCH_FILES, at, 1 + random_below(&seed, 100));
            requests[at].priority = (VfsPriority)((int)random_below(&seed, 4) - 1);
            OK(vfs_submit(queue, requests + at, count, &first));
            vfs_cancel(queue, random_below(&seed, 40) ? first + random_below(&seed, count)
                                                      : VFS_ALL_REQUESTS);
            vfs_poll(queue, random_below(&seed, 50));
        }
        OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
        for (size_t i = 0; i < BATCH_FILES; i++) {
            VfsStatus status = kept[i].result.status;
            CHECK_EQUAL(kept[i].calls, round);
            CHECK(status == VFS_ERROR_CANCELLED || status == VFS_ERROR_NOT_FOUND ||
                  (status == VFS_OK &&
                   memcmp(kept[i].content.data, content_of(i).data, content_of(i).size) == 0));
        }
    }
    valve.is_open = true;
    CHECK(pthread_join(thread, NULL) == 0);
}

static void load_next(void *context, VfsResult *result)
{
    vfs_blob_free(&result->blob);
    CHECK_TEXT((const char *)await(context, load_quick).content.data, "quick");
}

TEST(an_old_id_never_names_a_later_request)
{
    VfsQueue *queue = queue_of(start_with_valve(0));
    VfsRequestId old = 0;
    VfsRequestId id = 0;
    for (int i = 0; i < 70000; i++) {
        OK(vfs_submit(queue, &load_quick, 1, i == 0 ? &old : &id));
        if (id == old)
            test_fail(__FILE__, __LINE__, "submission %d has the first one's id", i);
        vfs_cancel(queue, i == 0 ? old : id);
        CHECK_EQUAL(vfs_poll(queue, 0), 0);
    }
}

TEST(a_callback_can_submit_and_wait)
{
    VfsQueue *queue = queue_of(start_with_valve(1));
    VfsRequest requests[] = {load_quick, load_quick, load_quick};
    for (size_t i = 0; i < COUNT(requests); i++) {
        requests[i].done = load_next;
        requests[i].context = queue;
    }
    OK(vfs_submit(queue, requests, COUNT(requests), NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    CHECK_EQUAL(valve.reads, 6);
}

TEST(the_example_loop_streams_in_every_file)
{
    for (int i = 0; i < 150; i++)
        put_text(text("game/%d/%d", i % 7, i), "ten bytes.");
    write_config("");
    SHELL("vfs -q pack game game.vfs --codec none");
    CHECK_MENTIONS(SHELL(BUILD_FOLDER "/examples/stream vfs.conf game.vfs"),
                   "150 files, 1500 bytes");
}
