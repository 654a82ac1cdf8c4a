/* Updates that are killed, or cut off from the server, at random moments. $VFS_TEST_KILLS asks for
 * more rounds, such as 300, and has the figures printed. No check depends on when a round strikes.
 */
#include "server.h"

#include <time.h>

#define MIB ((size_t)1 << 20)
#define FILE_BYTES (4 * MIB)

typedef struct Journey {
    const char *site;
    int old_version;
    size_t usual_bytes;
    size_t usual_us;
} Journey;

typedef struct Tally {
    size_t interrupted_count;
    size_t old_count;
    size_t most_repeated_bytes;
} Tally;

static Vfs *vfs;
static const char *url;

/* The bytes that nginx has logged since the last call. It logs in order, so one more request
 * makes sure that it has caught up. */
static size_t take_log(void)
{
    load(vfs, "net", text("%s/absent", url));
    return strtoul(SHELL("awk '$9 < 300 { sum += $10 } END { print sum + 0 }' log && : >log"), NULL,
                   10);
}

static void add_release(int version, const char *site, uint32_t patch_count)
{
    VfsPackOptions pack = {
        .source = game_source(version), .output = text("files/%s", site), .codec = "none"};
    OK(vfs_publish(vfs, &(VfsPublishOptions){.pack = &pack, .patch_count = patch_count}, NULL));
}

static const char *command_of(const Journey *journey)
{
    return text("vfs -q update %s/%s " GAME, url, journey->site);
}

static void set_out(const Journey *journey)
{
    remove_tree(GAME);
    if (journey->old_version != NO_VERSION)
        SHELL("cp -al old " GAME);
}

static size_t now_us(void)
{
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return (size_t)now.tv_sec * 1000000 + (size_t)now.tv_nsec / 1000;
}

static void measure(Journey *journey)
{
    set_out(journey);
    size_t start_us = now_us();
    SHELL(command_of(journey));
    journey->usual_us = now_us() - start_us;
    journey->usual_bytes = take_log();
    CHECK(journey->usual_bytes >= FILE_BYTES);
}

/* The large file, which the usual check does not know, has to be of the same version. */
static int whole_version(void)
{
    int version = version_in(vfs, GAME);
    if (version != NO_VERSION)
        SHELL(text("vfs -m '" GAME "/*.vfs' cat large | cmp - %s/large", game_source(version)));
    return version;
}

static void interrupt(Journey *journey, uint64_t *seed, Tally *tally)
{
    set_out(journey);
    size_t delay_us = 1 + random_below(seed, journey->usual_us);
    const char *seconds = text("%zu.%06zu", delay_us / 1000000, delay_us % 1000000);
    const char *line = text("timeout -s KILL %s %s", seconds, command_of(journey));
    if (random_below(seed, 3) == 0)
        line =
            text("{ sleep %s; touch files/cut; } & %s; status=$?; wait; rm files/cut; exit $status",
                 seconds, command_of(journey));
    bool was_in_time = shell(line).status != 0;
    tally->interrupted_count += was_in_time;
    /* Keeps the moments spread over a run, as the machine's load changes. */
    journey->usual_us = was_in_time ? journey->usual_us * 21 / 20 : journey->usual_us * 4 / 5 + 1;
    int version = whole_version();
    CHECK(version == journey->old_version || version == 2);
    tally->old_count += version != 2;

    SHELL(command_of(journey));
    CHECK_EQUAL(whole_version(), 2);
    CHECK_EQUAL(count_names(GAME "/.update", ".part"), 0);
    size_t bytes = take_log();
    CHECK(bytes <= journey->usual_bytes + 2 * MIB);
    if (bytes > journey->usual_bytes + tally->most_repeated_bytes)
        tally->most_repeated_bytes = bytes - journey->usual_bytes;
}

TEST(each_leaves_a_whole_version_and_the_next_run_repeats_2_mib_at_most)
{
    NEEDS("update");
    NEEDS_NGINX();
    vfs = start(QUICK_RETRIES);
    url = serve_with_nginx("access_log log; if (-f $document_root/cut) { return 444; }");
    for (int version = 1; version <= 2; version++) {
        Bytes large = make_bytes(TEXTURE_NOISE, FILE_BYTES, 100 + (uint64_t)version);
        put_bytes(text("%s/large", game_source(version)), large.data, large.size);
    }
    add_release(1, "patched", 0);
    OK(update_with(vfs, (VfsUpdateOptions){.site = "files/patched", .folder = "old"}, NULL));
    SHELL("cp -al files/patched files/unpatched");
    add_release(2, "patched", 0);
    add_release(2, "unpatched", VFS_NO_PATCHES);
    add_release(2, "other", 0);

    Journey journeys[] = {{.site = "patched", .old_version = 1},
                          {.site = "unpatched", .old_version = 1},
                          {.site = "patched", .old_version = NO_VERSION},
                          {.site = "other", .old_version = 1}};
    const char *wanted = getenv("VFS_TEST_KILLS");
    size_t wanted_count = wanted ? strtoul(wanted, NULL, 10) : 2;
    uint64_t seed = 1;
    Tally tally = {0};
    size_t round = 0;
    for (; tally.interrupted_count < wanted_count; round++) {
        Journey *journey = &journeys[round % COUNT(journeys)];
        if (round < COUNT(journeys))
            measure(journey);
        interrupt(journey, &seed, &tally);
    }
    if (wanted)
        printf("    %zu of %zu were interrupted, %zu left the old version, and at most %zu bytes "
               "came twice\n",
               tally.interrupted_count, round, tally.old_count, tally.most_repeated_bytes);
}
