/* What "net" fetches for a plugin that opens a file with VFS_EXACT_RANGES. */
#include "web.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define MB ((size_t)1 << 20)
#define DATE "Sat, 01 Jan 2000 00:00:00 GMT\r\n"

static Bytes content;

static Mock *serve(Handler *handler)
{
    content = make_bytes(TEXTURE_NOISE, MB, 1);
    return mock_start(handler, content);
}

static bool reads(VfsHandle *file, size_t offset, size_t size)
{
    uint8_t *bytes = malloc(size);
    bool is_right = bytes && vfs_read_exactly(file, offset, bytes, size) == VFS_OK &&
                    memcmp(bytes, content.data + offset, size) == 0;
    free(bytes);
    return is_right;
}

TEST(exact_ranges_fetch_each_byte_that_is_named_once_and_no_other)
{
    NEEDS("net");
    Mock *mock = serve(visit_serve);
    VfsHandle *file = open_exact(start_net(mock->url, "cache = cache\n"), "a");
    CHECK_EQUAL(mock->sent_bytes, 1);
    uint8_t *is_named = memset(scratch(MB), 0, MB);
    is_named[0] = 1;
    uint64_t seed = 1;
    for (int round = 0; round < 10; round++) {
        VfsExtent ranges[8];
        for (size_t i = 0; i < COUNT(ranges); i++) {
            ranges[i].size = 1 + random_below(&seed, 20000);
            ranges[i].offset = random_below(&seed, MB - ranges[i].size);
            memset(is_named + ranges[i].offset, 1, ranges[i].size);
            if (i % 2)
                file->host->expect(file, ranges[i].offset, ranges[i].size);
        }
        for (size_t i = 0; i < COUNT(ranges); i++)
            CHECK(reads(file, ranges[i].offset, ranges[i].size));
    }
    size_t named_bytes = 0;
    for (size_t i = 0; i < MB; i++)
        named_bytes += is_named[i];
    CHECK_EQUAL(mock->sent_bytes, named_bytes);
    file->host->close(file);
    CHECK_TEXT(SHELL("mkdir -p cache && find cache -type f"), "");
}

static void *read_in_pieces(void *file)
{
    for (size_t offset = 0; offset < MB; offset += MB / 32)
        if (!reads(file, offset, MB / 32))
            return NULL;
    return file;
}

TEST(threads_share_exact_ranges)
{
    NEEDS("net");
    Mock *mock = serve(visit_serve);
    VfsHandle *file = open_exact(start_net(mock->url, ""), "a");
    pthread_t thread;
    void *result = NULL;
    CHECK(pthread_create(&thread, NULL, read_in_pieces, file) == 0);
    bool is_right = reads(file, 0, MB);
    CHECK(pthread_join(thread, &result) == 0 && result && is_right);
    CHECK_EQUAL(mock->sent_bytes, MB);
    file->host->close(file);
}

/* Each reply is as from another mirror: too fresh to trust, with its own ETag, or with nothing. */
static void vary_version(Visit *visit)
{
    visit->headers[0] = '\0';
    if (visit->number == 1)
        strcpy(visit->headers, "Date: " DATE "Last-Modified: " DATE);
    else if (visit->number % 2)
        (void)snprintf(visit->headers, sizeof visit->headers, "ETag: \"%d\"\r\n", visit->number);
    visit_serve(visit);
}

TEST(exact_ranges_need_only_the_same_size_and_are_never_confirmed)
{
    NEEDS("net");
    Mock *mock = serve(vary_version);
    VfsHandle *file = open_exact(start_net(mock->url, ""), "a");
    CHECK(reads(file, 100, 10) && reads(file, 1000, MB / 2));
    CHECK_EQUAL(mock->request_count, 3);
    CHECK_EQUAL(mock->sent_bytes, 11 + MB / 2);
    mock_replace(mock, (Bytes){content.data, MB - 1});
    FAILS(vfs_read_exactly(file, MB - 100, scratch(1), 1), IO, "");
    file->host->close(file);
}

static void ignore_ranges(Visit *visit)
{
    visit->is_range = false;
    visit_serve(visit);
}

TEST(exact_ranges_come_from_one_whole_fetch_where_the_server_has_none)
{
    NEEDS("net");
    Mock *mock = serve(ignore_ranges);
    VfsHandle *file = open_exact(start_net(mock->url, ""), "a");
    CHECK(reads(file, MB / 2, 10) && reads(file, 5, 10));
    CHECK_EQUAL(mock->request_count, 1);
    file->host->close(file);
}

TEST(an_exact_range_is_requested_by_expect_and_dropped_by_close)
{
    NEEDS("net");
    Mock *mock = serve(visit_serve);
    VfsHandle *file = open_exact(start_net(mock->url, ""), "a");
    mock_handle(mock, visit_stall);
    file->host->expect(file, 1000, 1000);
    while (mock->request_count == 0)
        usleep(1000);
    file->host->close(file);
    CHECK_EQUAL(mock->request_count, 1);
}

static void cut_short(Visit *visit)
{
    visit->cut_after = visit->start == 0 || visit->start == 1000 ? 300 : 0;
    visit_serve(visit);
}

TEST(the_part_of_an_exact_range_that_came_before_a_failure_is_kept)
{
    NEEDS("net");
    Mock *mock = serve(cut_short);
    VfsHandle *file = open_exact(start_net(mock->url, "retries = 0\n"), "a");
    FAILS(vfs_read_exactly(file, 1000, scratch(1000), 1000), IO, "");
    mock_handle(mock, visit_serve);
    CHECK(reads(file, 1000, 1000));
    CHECK_EQUAL(mock->sent_bytes, 700);
    file->host->close(file);
}
