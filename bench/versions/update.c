/* What a player downloads to get from one real version to the next, by nginx's log. */
#include "versions.h"

#include <stdlib.h>

#define ROUNDS 3
#define LOG "updates.log"
#define DIRECTIVES "location /updates/ { access_log " LOG "; }"
#define FULL_PAK(release) "$(echo $work/site/release-00000" release "-full-*.vfs)"

typedef struct Traffic {
    double bytes; /* of the replies' bodies */
    double requests;
} Traffic;

static Traffic count_traffic(const char *script)
{
    run_script(": >" LOG);
    run_script(script);
    /* nginx logs a request after answering it, but before it takes the next. */
    run_script("curl -q -s -o /dev/null $server/;"
               "awk '{ bytes += $10 } END { printf \"%.0f %d\", bytes, NR }' " LOG " >traffic");
    VfsBlob text;
    must(vfs_load(shared_vfs(), "disk", "traffic", &text));
    char *rest = NULL;
    Traffic traffic = {.bytes = strtod(text.data, &rest)};
    traffic.requests = strtod(rest, NULL);
    vfs_blob_free(&text);
    return traffic;
}

/* Each site gets a player who has the old version. */
static void publish_both_versions(void)
{
    run_script("rm -rf $work; vfs -q publish $old $work/site;"
               "vfs -q update $work/site $work/player;"
               "cp -r $work/site $work/bare-site; cp -r $work/player $work/bare-player;"
               "vfs -q publish $new $work/site; vfs -q publish $new $work/bare-site --no-patches");
}

static Traffic run_zsync(void)
{
    run_script("cp " FULL_PAK("2") " $work/new.vfs; cd $work; zsyncmake -u new.vfs new.vfs");
    Traffic traffic = count_traffic("zsync -q -i " FULL_PAK("1") " -o $work/synced.vfs"
                                                                 " $server/$work/new.vfs.zsync");
    run_script("cmp $work/synced.vfs $work/new.vfs");
    return traffic;
}

static void check_player(const char *folder)
{
    setenv("player", folder, 1);
    run_script("vfs -q -m \"$work/$player/*.vfs\" extract $work/out; diff -r $work/out $new;"
               "rm -r $work/out");
}

static void print_traffic(Traffic traffic)
{
    printf(" %8.3f (%4.0f)", traffic.bytes / 1e6, traffic.requests);
}

/* Both wait for the drive. Only ours checks what it got. */
static void race_first_download(void)
{
    double ours_ms = 0;
    double curl_ms = 0;
    for (int round = 0; round < ROUNDS; round++) {
        run_script("rm -rf $work/first $work/first.vfs");
        keep_least(&ours_ms, time_script("vfs -q update $server/$work/site $work/first", NULL));
        keep_least(&curl_ms, time_script("curl -q -sSf -o $work/first.vfs $server/$work/new.vfs;"
                                         "sync $work/first.vfs",
                                         NULL));
    }
    run_script("cmp $work/first/*.vfs $work/first.vfs");
    printf(" %8.0f %8.0f", ours_ms, curl_ms);
}

static void start_server(void)
{
    int port = serve_folder(".", DIRECTIVES);
    char url[NAME_BYTES];
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d", port);
    setenv("server", url, 1);
}

void bench_update(void)
{
    static Pairs pairs;
    double ratios[MAX_GAMES];
    double idle_requests[MAX_GAMES];
    list_pairs(&pairs, "updates");
    start_server();
    heading("Update a player from the version before: MB (requests). Then a first download (ms).",
            "  pair             by a patch   with no patch           zsync  patch/zsync"
            "     ours     curl");
    for (size_t i = 0; i < pairs.count; i++) {
        pair_choose(&pairs.all[i]);
        publish_both_versions();
        Traffic patched = count_traffic("vfs -q update $server/$work/site $work/player");
        Traffic bare = count_traffic("vfs -q update $server/$work/bare-site $work/bare-player");
        Traffic idle = count_traffic("vfs -q update $server/$work/site $work/player");
        Traffic zsync = run_zsync();
        check_player("player");
        check_player("bare-player");
        ratios[i] = patched.bytes / zsync.bytes;
        idle_requests[i] = idle.requests;

        printf("  %-11s", pairs.all[i].name);
        print_traffic(patched);
        print_traffic(bare);
        print_traffic(zsync);
        printf(" %12.3f", ratios[i]);
        race_first_download();
        putchar('\n');
        run_script("rm -r $work");
    }
    verdict("bytes over zsync's, geometric mean", geometric_mean(ratios, pairs.count), "x", AT_MOST,
            0.333);
    verdict("requests when up to date", extreme(idle_requests, pairs.count, AT_MOST), "", AT_MOST,
            1);
}
