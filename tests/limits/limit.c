/* Runs a row of the table, and holds the table against the manual's. */
#include "limit.h"

#include "vfs_bytes.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define CAP_BYTES 256000000
#if defined(__OPTIMIZE__) && !defined(COUNTS_COVERAGE)
#define CAP_SECONDS 1
#else
#define CAP_SECONDS 10 /* no user runs such a build */
#endif

/* No claim reaches these: only that much real data does, which is more than a test may use. */
static Limit unreached[] = {
    {.what = "Bytes changed by one update through a filter", .figure = "1 GiB"},
    {.what = "Writers of one file at once", .figure = "1,000"},
    {.what = "Files and folders in a pak", .figure = "100 million"},
    {.what = "A published pak", .figure = "1 TiB"},
    {.what = "A bucket's listing", .figure = "100,000 pages of 64 MiB"},
    {.what = "Connections to the server", .figure = "256"},
};

static Limit *limits;
static bool is_at_limit;
static bool was_capped;

void limit_register(Limit *limit)
{
    limit->next = limits;
    limits = limit;
}

/* The test program's own buffers, and the input that it has made. */
static rlim_t held_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    char line[256];
    rlim_t kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmData:", strlen("VmData:")) == 0)
            kib = strtoull(line + strlen("VmData:"), NULL, 10);
    CHECK(fclose(status) == 0 && kib > 0);
    return kib * KIB;
}

static void set_caps(bool is_on)
{
    struct rlimit data;
    CHECK(getrlimit(RLIMIT_DATA, &data) == 0);
    data.rlim_cur = is_on ? held_bytes() + CAP_BYTES : data.rlim_max;
    CHECK(setrlimit(RLIMIT_DATA, &data) == 0);
    /* Unlike RLIMIT_CPU, this leaves out the time spent on making the input. It ends the test. */
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = is_on ? CAP_SECONDS : 0},
                    NULL) == 0);
}

void cap(void)
{
    was_capped = true;
    if (!IS_SANITIZED && !is_at_limit)
        set_caps(true);
}

void uncap(void)
{
    set_caps(false);
}

void limit_check(const Limit *limit, Attempt *attempt)
{
    Verdict past = attempt(1);
    uncap();
    CHECK(was_capped);
    CHECK_MENTIONS(past.message, limit->words);
    CHECK_EQUAL(past.code, limit->code);
    if (limit->sides == ONLY_PAST)
        return;
    is_at_limit = true;
    CHECK(put_folder("at") && chdir("at") == 0);
    CHECK_TEXT(attempt(0).message, "accepted");
}

Verdict verdict(VfsStatus status)
{
    return (Verdict){(int)status, text("%s", status == VFS_OK ? "accepted" : vfs_last_error())};
}

void need(const char *plugin)
{
    if (!is_built(plugin))
        test_abandon(plugin);
}

void need_speed(void)
{
#ifdef __SANITIZE_THREAD__
    test_abandon("a build without ThreadSanitizer");
#endif
}

char *repeated(const char *piece, size_t count)
{
    size_t bytes = strlen(piece);
    char *all = scratch(bytes * count + 1);
    for (size_t i = 0; i < bytes * count; i++)
        all[i] = piece[i % bytes];
    return all;
}

void put_hollow(const char *path, Bytes head, uint64_t size, Bytes tail)
{
    put_bytes(path, head.data ? (const void *)head.data : "", head.size);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    CHECK(ftruncate(file, (off_t)size) == 0);
    if (tail.size > 0)
        CHECK_EQUAL(pwrite(file, tail.data, tail.size, (off_t)(size - tail.size)), tail.size);
    close(file);
}

Bytes fields(const uint64_t *pairs, size_t count)
{
    Bytes bytes = {scratch(count * sizeof *pairs), 0};
    for (size_t i = 0; i < count; bytes.size += pairs[i], i += 2)
        vfs_put_number(bytes.data + bytes.size, pairs[i + 1], pairs[i]);
    return bytes;
}

TEST(the_manuals_tables_have_exactly_these_rows)
{
    for (size_t i = 0; i < COUNT(unreached); i++)
        limit_register(&unreached[i]);
    const char *rows = "";
    for (const Limit *limit = limits; limit; limit = limit->next)
        rows = text("%s| %s | %s \n", rows, limit->what, limit->figure);
    put_text("tested", rows);
    SHELL("diff <(sort -u tested) <(grep '^| ' " SOURCE_FOLDER
          "/docs/reference/limits.md | grep -v '^| What |' |"
          " cut -d'|' -f1-3 | sort)");
}
