/* Playing while downloading, and with no network. */
#include "server.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define PATTERN "update://*.vfs"
#define READER_COUNT 4

static const char *url;

static Vfs *start_game(void)
{
    url = url ? url : host_start();
    return start(text(QUICK_RETRIES "[device update]\nsite = %s\nfolder = " GAME "\n", url));
}

static Vfs *play(void)
{
    Vfs *vfs = start_game();
    OK(vfs_mount(vfs, PATTERN, NULL, NULL));
    return vfs;
}

/* Until the download is done or held up. */
static VfsStatus await_download(Vfs *vfs)
{
    for (;; usleep(1000)) {
        VfsUpdateProgress progress = {0};
        bool is_done = false;
        VfsStatus status = vfs_poll_update(vfs, &progress, &is_done);
        CHECK(progress.done_bytes <= progress.total_bytes);
        CHECK(!is_done || progress.done_bytes == progress.total_bytes);
        if (is_done || status != VFS_OK)
            return status;
    }
}

/* The download then stops within the file "a", which comes first. */
static Vfs *play_held(void)
{
    Vfs *vfs = start_game();
    host.held_start = CHUNK_BYTES;
    host.held_end = 4 * CHUNK_BYTES;
    OK(vfs_mount(vfs, PATTERN, NULL, NULL));
    while (host.held_count == 0)
        usleep(1000);
    return vfs;
}

static bool reads(Vfs *vfs, int version, const char *path)
{
    return holds(vfs, NULL, path, model_find(game_model(version), path)->content);
}

#define NEEDS_BOTH()                                                                               \
    NEEDS("update");                                                                               \
    NEEDS("net")

TEST(reads_go_before_the_download_and_nothing_is_fetched_twice)
{
    NEEDS_BOTH();
    uint64_t full_bytes = publish(start(""), 1).full_bytes;
    Vfs *vfs = play_held();
    CHECK(reads(vfs, 1, "map.bin"));
    VfsUpdateProgress progress;
    bool is_done = true;
    OK(vfs_poll_update(vfs, &progress, &is_done));
    CHECK(!is_done && progress.done_bytes < progress.total_bytes);
    CHECK_EQUAL(count_paks(GAME), 0);
    host.held_end = 0;
    OK(await_download(vfs));
    CHECK_EQUAL(mounted_version(vfs), 1);
    CHECK(host.sent_bytes < full_bytes + 1000);
    CHECK_EQUAL(version_in(start(""), GAME), 1);
    host_reset();
    CHECK_EQUAL(mounted_version(play()), 1);
    CHECK_EQUAL(host.request_count, 1);
}

typedef struct Reader {
    pthread_t thread;
    Vfs *vfs;
    const TreeModel *model;
    size_t first;
    size_t right_count;
} Reader;

static void *read_all(void *context)
{
    Reader *reader = context;
    for (size_t i = 0; i < reader->model->count; i++) {
        const ModelEntry *file =
            &reader->model->entries[(reader->first + i) % reader->model->count];
        reader->right_count += holds(reader->vfs, NULL, file->path, file->content);
    }
    return NULL;
}

static void read_on_threads(Vfs *vfs, int version)
{
    Reader readers[READER_COUNT];
    for (size_t i = 0; i < READER_COUNT; i++) {
        readers[i] = (Reader){.vfs = vfs, .model = game_model(version), .first = i % 2 * 3};
        CHECK(pthread_create(&readers[i].thread, NULL, read_all, &readers[i]) == 0);
    }
    for (size_t i = 0; i < READER_COUNT; i++)
        CHECK(pthread_join(readers[i].thread, NULL) == 0);
    for (size_t i = 0; i < READER_COUNT; i++)
        CHECK_EQUAL(readers[i].right_count, game_model(version)->count);
}

TEST(nor_when_several_threads_read_the_same_files)
{
    NEEDS_BOTH();
    uint64_t full_bytes = publish(start(""), 1).full_bytes;
    for (int round = 0; round < 5; round++) {
        Vfs *vfs = play();
        read_on_threads(vfs, 1);
        OK(await_download(vfs));
        CHECK(host.sent_bytes < full_bytes + 1000);
        destroy_adopted();
        remove_tree(GAME);
        host_reset();
    }
}

TEST(asynchronous_reads_fetch_what_they_need_too)
{
    NEEDS_BOTH();
    publish(start(""), 1);
    Vfs *vfs = play_held();
    check_async_reads(queue_of(vfs), NULL, "map.bin",
                      model_find(game_model(1), "map.bin")->content);
}

TEST(a_game_starts_as_the_newest_version_by_each_route)
{
    NEEDS_BOTH();
    for (int version = 1; version <= 3; version++) {
        VfsPublishOptions how = {.patch_count = version == 3 ? VFS_NO_PATCHES : 0};
        OK(publish_with(start(""), version, (VfsPackOptions){0}, how, NULL));
        Vfs *vfs = play();
        read_on_threads(vfs, version);
        OK(await_download(vfs));
        CHECK_EQUAL(mounted_version(vfs), version);
        CHECK_EQUAL(version_in(start(""), GAME), version);
        destroy_adopted();
    }
    play();
    CHECK_EQUAL(count_paks(GAME), 1);
}

TEST(with_no_network_a_whole_version_plays_and_polling_says_why_it_is_old)
{
    NEEDS_BOTH();
    publish(start(""), 1);
    update(start(""));
    publish(start(""), 2);
    Vfs *vfs = start_game();
    host.cut_at_bytes = 0;
    OK(vfs_mount(vfs, PATTERN, NULL, NULL));
    CHECK_EQUAL(mounted_version(vfs), 1);
    FAILS(await_download(vfs), IO, "manifest.txt");
}

static void check_plays_in_part_offline(void)
{
    Vfs *vfs = start_game();
    publish(vfs, 1);
    CHECK(reads(play_held(), 1, "map.bin"));
    destroy_adopted();
    host_reset();
    host.cut_at_bytes = 0;
    vfs = play();
    CHECK(reads(vfs, 1, "map.bin"));
    VfsBlob blob;
    FAILS(vfs_load(vfs, NULL, "a", &blob), IO, "not downloaded yet");
    CHECK(await_download(vfs) != VFS_OK);
    host_reset();
    CHECK_EQUAL(mounted_version(vfs), 1);
}

TEST(of_a_first_download_what_is_there_reads_and_the_rest_says_that_it_is_missing)
{
    NEEDS_BOTH();
    Vfs *vfs = start_game();
    host.cut_at_bytes = 0;
    FAILS(vfs_mount(vfs, PATTERN, NULL, NULL), IO, "not downloaded yet");
    host_reset();
    check_plays_in_part_offline();
}

TEST(an_add_on_is_not_taken_for_a_whole_version)
{
    NEEDS_BOTH();
    put_text("extra/hat", "hat");
    OK(pack(start(""), "extra", GAME "/hat.vfs", NULL));
    check_plays_in_part_offline();
}

TEST(a_second_game_on_the_folder_plays_the_whole_version_that_is_there)
{
    NEEDS_BOTH();
    publish(start(""), 1);
    play_held();
    FAILS(vfs_mount(start_game(), PATTERN, NULL, NULL), BUSY, "not downloaded yet|another update");
    CHECK_MENTIONS(shell(text("vfs update %s " GAME, url)).err, "another update");
    destroy_adopted();
    host_reset();
    update(start(""));

    publish_alone(start(""), 2, NULL);
    Vfs *first = start_game();
    host.held_start = 2 * CHUNK_BYTES;
    host.held_end =
        get_bytes(pak_in(SITE, "000002")).size / CHUNK_BYTES * CHUNK_BYTES - CHUNK_BYTES;
    OK(vfs_mount(first, PATTERN, NULL, NULL));
    Vfs *second = play();
    host.held_end = 0;
    OK(await_download(first));
    CHECK_EQUAL(mounted_version(first), 2);
    CHECK_EQUAL(mounted_version(second), 1);
}

TEST(the_download_outlasts_an_unmount)
{
    NEEDS_BOTH();
    publish(start(""), 1);
    Vfs *vfs = start_game();
    VfsMount *mount = NULL;
    host.held_start = CHUNK_BYTES;
    host.held_end = 4 * CHUNK_BYTES;
    OK(vfs_mount(vfs, PATTERN, NULL, &mount));
    OK(vfs_unmount(vfs, mount));
    OK(vfs_mount(vfs, PATTERN, NULL, &mount));
    CHECK(reads(vfs, 1, "map.bin"));
    OK(vfs_unmount(vfs, mount));
    host.held_end = 0;
    OK(await_download(vfs));
    CHECK_EQUAL(version_in(vfs, GAME), 1);
}

/* The limit on a file's size stands for a full drive. */
TEST(a_game_reads_on_once_the_drive_has_room_again)
{
    NEEDS_BOTH();
    publish(start(""), 1);
    Vfs *vfs = play_held();
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){CHUNK_BYTES, usual.rlim_max}) == 0);
    bool was_read = reads(vfs, 1, "map.bin");
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK(!was_read);
    CHECK_MENTIONS(vfs_last_error(), "cannot write in");
    host.held_end = 0;
    CHECK_EQUAL(mounted_version(vfs), 1);
    OK(await_download(vfs));
}

TEST(a_mount_needs_a_site_and_a_folder)
{
    NEEDS("update");
    FAILS(vfs_mount(start(""), PATTERN, NULL, NULL), CONFIG, "\"site\" and \"folder\"");
}
