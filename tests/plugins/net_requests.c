/* How many requests and bytes "net" needs, with and without its disk cache. */
#include "web.h"
#include "zip_builder.h"

#define MB ((size_t)1 << 20)
#define FILE_COUNT 3000

static Bytes large;

/* Its index is several blocks long. */
static Bytes make_pak(void)
{
    Vfs *vfs = start("");
    large = make_bytes(TEXTURE_NOISE, 2 * MB, 1);
    put_bytes("game/large", large.data, large.size);
    for (size_t i = 0; i < FILE_COUNT; i++)
        put_bytes(text("game/%zu", i), make_bytes(TEXTURE_NOISE, 1000, i).data, 1000);
    OK(pack(vfs, "game", "game.vfs", "none"));
    return get_bytes("game.vfs");
}

TEST(mounting_a_pak_and_reading_a_file_takes_four_requests_on_kept_connections)
{
    NEEDS("net");
    Mock *mock = mock_start(visit_serve, make_pak());
    const char *const sources[] = {"game.vfs", "game.vfs?signature=1", NULL};
    for (size_t i = 0; i < 2 * COUNT(sources); i++) {
        const char *source = sources[i / 2];
        Bytes wanted = i % 2 ? large : make_bytes(TEXTURE_NOISE, 1000, 1500);
        Vfs *vfs = start_net(mock->url, "[device pak]\narchives = game.vfs\n");
        mock_handle(mock, visit_serve);
        if (source)
            OK(vfs_mount(vfs, text("%s/%s", mock->url, source), NULL, NULL));
        CHECK(holds(vfs, source ? "tree" : "pak:net", i % 2 ? "large" : "1500", wanted));
        CHECK(mock->request_count <= 4);
        CHECK(mock->connection_count <= 2); /* the data need not wait for all of the index */
        CHECK(mock->sent_bytes < wanted.size + MB / 2);
    }
}

/* Runs a command on the served file, and gives the number of requests. */
static int count_requests(Mock *mock, const char *file, const char *command)
{
    mock_replace(mock, get_bytes(file));
    mock_handle(mock, visit_serve);
    SHELL(text("U=%s/a; vfs -o crypto.key_file=key %s", mock->url, command));
    return mock->request_count;
}

TEST(an_encrypted_pak_and_one_of_many_files_take_four_requests_too)
{
    NEEDS("net");
    NEEDS("crypto");
    NEEDS("zip");
    Mock *mock = mock_start(visit_serve, make_pak());
    SHELL("vfs keygen key && vfs pack game secret.vfs -d crypto:disk -o crypto.key_file=key");
    CHECK(count_requests(mock, "secret.vfs", "-m $U cat 1500") <= 4);
    const size_t count = 40000;
    ZipItem *items = scratch(count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (ZipItem){.name = text("%zu", i), .text = text("%040zu", i)};
    Bytes zip = build_zip(items, count, (ZipLayout){0});
    put_bytes("many.zip", zip.data, zip.size);
    SHELL("vfs pack many.zip many.vfs");
    CHECK(count_requests(mock, "many.vfs", "-m $U cat 20000") <= 4);
}

TEST(a_signed_pak_takes_four_requests_and_verifying_fetches_a_pak_once)
{
    NEEDS("net");
    NEEDS("crypto");
    /* Its hash tree is longer than what a read of the trailer brings. */
    SHELL("mkdir game && truncate -s 100M game/large && echo content >game/a && vfs keygen --sign "
          "s &&"
          " vfs pack game signed.vfs --codec none -d signed:disk -o signed.key_file=s");
    Mock *mock = mock_start(visit_serve, get_bytes("game/a"));
    CHECK(count_requests(mock, "signed.vfs", "-o signed.key_file=s.pub -m $U cat a") <= 4);
    for (size_t i = 0; i < 150; i++)
        put_bytes(text("many/%zu", i), make_bytes(TEXTURE_NOISE, 70001, i).data, 70001);
    SHELL("vfs pack many many.vfs --codec none");
    count_requests(mock, "many.vfs", "-o net.buffer_size=4M verify $U");
    CHECK(mock->sent_bytes < get_bytes("many.vfs").size / 10 * 11);
}

TEST(verifying_an_archive_and_mounting_a_tar_read_in_long_ranges)
{
    NEEDS("net");
    NEEDS("archive");
    for (size_t i = 0; i < 150; i++)
        put_bytes(text("game/%zu", i), make_bytes(TEXTURE_NOISE, 70000, i).data, 70000);
    SHELL("vfs pack game game.vfs && cd game && tar cf ../game.tar $(ls | sort -r)");
    Mock *mock = mock_start(visit_serve, get_bytes("game.vfs"));
    CHECK(count_requests(mock, "game.tar", "-m $U cat 1") <= 30);
    CHECK(count_requests(mock, "game.tar", "-o net.buffer_size=8M verify $U") <= 70);
    CHECK(count_requests(mock, "game.vfs", "-o net.buffer_size=8M verify $U") <= 50);
}

TEST(a_batch_fetches_a_pak_once_in_a_few_requests)
{
    NEEDS("net");
    Bytes pak = make_pak();
    Mock *mock = mock_start(visit_serve, pak);
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, text("%s/game.vfs", mock->url), NULL, NULL));
    VfsRequest *requests = scratch(FILE_COUNT * sizeof *requests);
    Kept *kept = scratch(FILE_COUNT * sizeof *kept);
    for (size_t i = 0; i < FILE_COUNT; i++)
        requests[i] =
            (VfsRequest){.path = text("%zu", i), .done = keep_result, .context = &kept[i]};
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_submit(queue, requests, FILE_COUNT, NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    for (size_t i = 0; i < FILE_COUNT; i++)
        CHECK(kept[i].content.size == 1000 &&
              memcmp(kept[i].content.data, make_bytes(TEXTURE_NOISE, 1000, i).data, 1000) == 0);
    CHECK(mock->request_count <= 8);
    CHECK(mock->sent_bytes <= pak.size);
}

static void read_in_order(Vfs *vfs, Bytes model)
{
    VfsFile *file = NULL;
    uint8_t piece[4096];
    OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
    for (size_t at = 0; at < model.size; at += sizeof piece)
        if (vfs_read(file, piece, sizeof piece, NULL) != VFS_OK ||
            memcmp(piece, model.data + at, sizeof piece) != 0)
            test_fail(__FILE__, __LINE__, "wrong at %zu: %s", at, vfs_last_error());
    OK(vfs_close(file));
}

TEST(small_reads_in_order_are_merged_and_scattered_ones_fetch_little)
{
    NEEDS("net");
    Bytes model = make_bytes(TEXTURE_NOISE, 8 * MB, 1);
    Mock *mock = mock_start(visit_serve, model);
    Vfs *vfs = start_net(mock->url, "");
    read_in_order(vfs, model);
    CHECK(mock->request_count <= 20);
    /* A request that only confirms the version brings one byte. */
    CHECK(mock->sent_bytes < model.size + (size_t)mock->request_count);

    VfsFile *file = NULL;
    mock_handle(mock, visit_serve);
    OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
    for (size_t i = 1; i < 8; i++)
        OK(vfs_read_at(file, i * MB, scratch(100), 100, NULL));
    CHECK_EQUAL(mock->sent_bytes, 8 * (64 << 10));

    mock_handle(mock, visit_serve);
    read_in_order(start_net(mock->url, "buffer_size = 1M\n"), model);
    CHECK_EQUAL(mock->sent_bytes, model.size);
}

TEST(more_streams_than_there_is_room_for_are_still_merged)
{
    NEEDS("net");
    enum {
        STREAMS = 6,
        STREAM_BYTES = 4 << 20,
        PIECE_BYTES = 32 << 10
    };
    Bytes model = {scratch((size_t)STREAMS * STREAM_BYTES), (size_t)STREAMS * STREAM_BYTES};
    Mock *mock = mock_start(visit_serve, model);
    VfsFile *file = NULL;
    OK(vfs_open(start_net(mock->url, "buffer_size = 8M\n"), "net", "a", VFS_READ, &file));
    for (size_t at = 0; at < STREAM_BYTES; at += PIECE_BYTES)
        for (size_t i = 0; i < STREAMS; i++)
            OK(vfs_read_at(file, i * STREAM_BYTES + at, model.data, PIECE_BYTES, NULL));
    CHECK(mock->request_count < 150 && mock->sent_bytes < model.size / 2 * 3);
}

TEST(the_disk_cache_is_revalidated_and_survives_damage)
{
    NEEDS("net");
    Bytes model = make_bytes(TEXTURE_NOISE, MB + 5, 1);
    Mock *mock = mock_start(visit_serve, model);
    const char *url = text("%s/?signature=s3cret", mock->url);
    CHECK(holds(start_net(url, "cache = cache\n"), "net", "a", model));
    CHECK_EQUAL(shell("grep -r s3cret cache").status, 1);
    mock_handle(mock, visit_serve);
    Vfs *vfs = start_net(url, "cache = cache\n");
    check_random_reads(vfs, "net", "a", model, 40);
    CHECK_EQUAL(mock->request_count, 1);
    CHECK_EQUAL(mock->sent_bytes, 1);

    SHELL("cd cache; set -- *; truncate -s 9 $1; cp $2 $3; printf xy | dd of=$4 seek=9 bs=1 "
          "conv=notrunc status=none");
    CHECK(holds(vfs, "net", "a", model));
    mock_handle(mock, visit_serve);
    CHECK(holds(vfs, "net", "a", model));
    CHECK_EQUAL(mock->sent_bytes, 1);

    model = make_bytes(TEXTURE_NOISE, model.size, 2);
    mock_replace(mock, model);
    CHECK(holds(vfs, "net", "a", model));
    put_text("blocked", "a file");
    CHECK(holds(start_net(url, "cache = blocked/cache\n"), "net", "a", model));
}

TEST(processes_share_a_disk_cache_that_stays_within_its_size)
{
    NEEDS("net");
    Bytes model = make_bytes(TEXTURE_NOISE, 3 * MB, 1);
    Mock *mock = mock_start(visit_serve, model);
    put_bytes("model", model.data, model.size);
    put_text("cache/notes", "not ours");
    start_net(mock->url, "cache = cache\ncache_size = 1M\n");
    const char *check = "vfs -d net cat a | cmp - model";
    SHELL(text("(%s && %s) & %s && %s && wait $! && %s", check, check, check, check, check));
    size_t bytes = strtoul(SHELL("cat cache/*.block | wc -c"), NULL, 10);
    CHECK(bytes > MB / 2 && bytes <= MB);
    CHECK_TEXT(get_text("cache/notes"), "not ours");
}
