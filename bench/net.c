/* A pak on nginx, over loopback: loaded as one batch, beside downloading it and loading the copy.
 */
#include "bench.h"

#include <stdlib.h>
#include <unistd.h>

#define ROUNDS 5
#define URL_BYTES (NAME_BYTES + 64)
#define DOWNLOAD "download.vfs"
#define REQUEST_LOG "requests.log"
#define DIRECTIVES                                                                                 \
    "location /at-once/ { alias ./; }"                                                             \
    "location /counted/ { alias ./; access_log " REQUEST_LOG "; }"                                 \
    "location ~ ^/delayed/(.*) { echo_sleep 0.02; echo_exec /at-once/$1; }"

/* Mounting is timed too. */
static double load_all(const Level *level, const char *source)
{
    Vfs *vfs = fresh_vfs();
    double start = now_ms();
    must(vfs_mount(vfs, source, NULL, NULL));
    run_batch(vfs, level->requests, level->game->file_count);
    double elapsed = now_ms() - start;
    vfs_destroy(vfs);
    level_check(level, source);
    return elapsed;
}

/* By curl's own clock, which leaves out starting the program. */
static double download(const char *url)
{
    const char *line = "curl -q -sSf -o " DOWNLOAD " -w '%{time_total}' \"$0\" > curl.time";
    const char *words[] = {"sh", "-c", line, url, NULL};
    char seconds[32] = "";
    (void)remove(DOWNLOAD);
    time_command(".", words, NULL);
    FILE *file = fopen("curl.time", "re");
    if (!file || !fgets(seconds, sizeof seconds, file) || fclose(file) != 0)
        die("curl gave no time");
    return 1e3 * strtod(seconds, NULL);
}

static double race(const Game *game, int port, const char *way)
{
    char url[URL_BYTES];
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d/%s/%s", port, way, game->pak);
    Level level = level_new(game);
    double curl_ms = 0;
    double local_ms = 0;
    double net_ms = 0;
    for (int round = 0; round < ROUNDS; round++) {
        keep_least(&curl_ms, download(url));
        keep_least(&local_ms, load_all(&level, DOWNLOAD));
        keep_least(&net_ms, load_all(&level, url));
    }
    (void)remove(DOWNLOAD);
    level_free(&level);
    printf("  %-12s %-8s %8.1f %8.1f %8.1f\n", game->name, way, curl_ms, local_ms, net_ms);
    return net_ms / (curl_ms + local_ms);
}

static double count_requests(const Game *game, int port)
{
    char url[URL_BYTES];
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d/counted/%s", port, game->pak);
    Vfs *vfs = fresh_vfs();
    VfsBlob blob;
    if (truncate(REQUEST_LOG, 0) != 0)
        die("nginx made no " REQUEST_LOG);
    must(vfs_mount(vfs, url, NULL, NULL));
    must(vfs_load(vfs, NULL, game->files[0].path, &blob));
    vfs_blob_free(&blob);
    /* nginx logs a request after answering it, but before it takes the next. */
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d/at-once/%s", port, game->pak);
    must(vfs_stat(vfs, "net", url, &(VfsStat){0}));
    vfs_destroy(vfs);

    FILE *log = fopen(REQUEST_LOG, "re");
    int lines = 0;
    for (int byte; log && (byte = getc(log)) != EOF;)
        lines += byte == '\n';
    if (!log || fclose(log) != 0)
        die("cannot read " REQUEST_LOG);
    return lines;
}

void bench_net(const Game *games, size_t count)
{
    double at_once[MAX_GAMES];
    double delayed[MAX_GAMES];
    double requests[MAX_GAMES];
    int port = serve_folder(".", DIRECTIVES);
    heading("Load every file of a pak over HTTP, as one batch (ms)",
            "  game         replies      curl    local      net");
    for (size_t i = 0; i < count; i++) {
        at_once[i] = race(&games[i], port, "at-once");
        delayed[i] = race(&games[i], port, "delayed");
        requests[i] = count_requests(&games[i], port);
    }
    verdict("net over curl plus a local load, worst game", extreme(at_once, count, AT_MOST), "x",
            AT_MOST, 1.5);
    verdict("the same with 20 ms of delay per request", extreme(delayed, count, AT_MOST), "x",
            AT_MOST, 1.5);
    verdict("requests to mount and read one file", extreme(requests, count, AT_MOST), "", AT_MOST,
            4);
}
