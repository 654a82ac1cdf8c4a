/* Reading every file, mounting, and looking names up. The contestants take turns within each round,
 * so that a slow spell of the machine falls on all of them. */
#include "bench.h"

#include <math.h>

#define ROUNDS 5
#define QUICK_ROUNDS 21

void read_file(const Reader *reader, void *mounted, const GameFile *file, void *buffer)
{
    if (reader->read) {
        reader->read(mounted, file, buffer);
        return;
    }
    void *opened = reader->open(mounted, file);
    reader->read_next(opened, buffer, file->size);
    reader->close(opened);
}

void check_file(const GameFile *file, const void *bytes, const char *source)
{
    if (fingerprint(bytes, file->size) != file->fingerprint)
        die("%s in %s has the wrong bytes", file->path, source);
}

double time_lookups(const Game *game, const Reader *reader, void *mounted)
{
    double start = now_ms();
    for (size_t i = 0; i < game->file_count; i++)
        reader->look_up(mounted, &game->files[i]);
    return now_ms() - start;
}

/* Mounting is not timed, but it is fresh each round: no index page or decoded byte is left over. */
static double read_every_file(const Game *game, const Contestant *who, bool checks_bytes)
{
    void *mounted = who->reader->mount(who->source);
    double start = now_ms();
    for (size_t i = 0; i < game->file_count; i++) {
        const GameFile *file = &game->files[i];
        read_file(who->reader, mounted, file, game->buffer);
        if (checks_bytes)
            check_file(file, game->buffer, who->source);
    }
    double elapsed = now_ms() - start;
    who->reader->unmount(mounted);
    return elapsed;
}

void race_reading(const Game *game, Contestant *all, size_t count, int rounds)
{
    for (size_t i = 0; i < count; i++)
        read_every_file(game, &all[i], true);
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            keep_least(&all[i].best_ms, read_every_file(game, &all[i], false));
}

static double megabytes(const char *path)
{
    return (double)file_bytes(path) / 1e6;
}

void bench_reading(const Game *games, size_t count)
{
    double gain[MAX_GAMES];
    double zstd_gain[MAX_GAMES];
    double lz4_gain[MAX_GAMES];
    double crypto_gain[MAX_GAMES];
    double growth[MAX_GAMES];
    heading("Read every file, shuffled, one thread and no workers (ms)",
            "  game         PhysicsFS  libzip     pak    zstd     lz4 +crypto  MB zip  MB pak"
            " MB zstd  MB lz4");
    use_workers(false);
    for (size_t i = 0; i < count; i++) {
        const Game *game = &games[i];
        Contestant all[] = {
            {&physfs_reader, game->zip, 0},     {&libzip_reader, game->zip, 0},
            {&libvfs_reader, game->pak, 0},     {&libvfs_reader, game->zstd_pak, 0},
            {&libvfs_reader, game->lz4_pak, 0}, {&libvfs_reader, game->encrypted_pak, 0}};
        size_t side_count = sizeof all / sizeof *all;
        race_reading(game, all, side_count, ROUNDS);
        double peer_ms = fmin(all[0].best_ms, all[1].best_ms);
        gain[i] = peer_ms / all[2].best_ms;
        zstd_gain[i] = peer_ms / all[3].best_ms;
        lz4_gain[i] = peer_ms / all[4].best_ms;
        crypto_gain[i] = peer_ms / all[5].best_ms;
        growth[i] = 100 * (megabytes(game->pak) / megabytes(game->zip) - 1);
        printf("  %-14s", game->name);
        for (size_t side = 0; side < side_count; side++)
            printf(" %7.1f", all[side].best_ms);
        printf(" %7.1f %7.1f %7.1f %7.1f\n", megabytes(game->zip), megabytes(game->pak),
               megabytes(game->zstd_pak), megabytes(game->lz4_pak));
    }
    use_workers(true);
    verdict("default pak over the faster peer, geometric mean", geometric_mean(gain, count), "x",
            AT_LEAST, 9);
    verdict("the same, worst game", extreme(gain, count, AT_LEAST), "x", AT_LEAST, 2.4);
    verdict("pak larger than the zip, worst game", extreme(growth, count, AT_MOST), "%", AT_MOST,
            2);
    verdict("zstd pak, geometric mean", geometric_mean(zstd_gain, count), "x", AT_LEAST, 5);
    verdict("lz4 pak, geometric mean", geometric_mean(lz4_gain, count), "x", AT_LEAST, 8);
    verdict("pak:crypto:disk, geometric mean", geometric_mean(crypto_gain, count), "x", AT_LEAST,
            3);
    verdict("the same, worst game", extreme(crypto_gain, count, AT_LEAST), "x", AT_LEAST, 2);
}

void bench_loose_reading(const Game *games, size_t count)
{
    double overhead[MAX_GAMES];
    heading("Read every loose file (ms)", "  game         open/read/close   libvfs  PhysicsFS");
    for (size_t i = 0; i < count; i++) {
        const Game *game = &games[i];
        Contestant all[] = {{&syscall_reader, game->folder, 0},
                            {&libvfs_reader, game->folder, 0},
                            {&physfs_reader, game->folder, 0}};
        race_reading(game, all, 2, QUICK_ROUNDS);
        race_reading(game, all + 2, 1, ROUNDS); /* no target hangs on it */
        overhead[i] = 100 * (all[1].best_ms / all[0].best_ms - 1);
        printf("  %-12s %15.1f %8.1f %10.1f\n", game->name, all[0].best_ms, all[1].best_ms,
               all[2].best_ms);
    }
    verdict("slower than the system calls, worst game", extreme(overhead, count, AT_MOST), "%",
            AT_MOST, 15);
}

/* Another file each round, and the mean, so that both stored and compressed ones count. */
bool race_mounting(const Game *game, Contestant *all, size_t count)
{
    int rounds = 0;
    for (size_t next = 0; next < game->file_count && rounds < QUICK_ROUNDS; next++) {
        const GameFile *file = &game->files[next];
        if (file->size >= 4096)
            continue;
        for (size_t i = 0; i < count; i++) {
            double best_ms = 0;
            for (int repeat = 0; repeat < 3; repeat++) {
                double start = now_ms();
                void *mounted = all[i].reader->mount(all[i].source);
                read_file(all[i].reader, mounted, file, game->buffer);
                keep_least(&best_ms, now_ms() - start);
                all[i].reader->unmount(mounted);
            }
            all[i].best_ms += best_ms;
        }
        rounds++;
    }
    for (size_t i = 0; i < count && rounds > 0; i++)
        all[i].best_ms /= rounds;
    return rounds > 0;
}

void bench_mounting(const Game *game)
{
    Contestant all[] = {{&physfs_reader, game->zip, 0},
                        {&libzip_reader, game->zip, 0},
                        {&libvfs_reader, game->pak, 0}};
    if (!race_mounting(game, all, 3))
        return;
    heading("Mount and read one file under 4 KiB (ms)",
            "  game         PhysicsFS   libzip      pak");
    printf("  %-12s %9.1f %8.1f %8.3f\n", game->name, all[0].best_ms, all[1].best_ms,
           all[2].best_ms);
    verdict("over the faster peer", fmin(all[0].best_ms, all[1].best_ms) / all[2].best_ms, "x",
            AT_LEAST, 100);
}

void bench_lookup(const Game *game)
{
    Contestant all[] = {{&physfs_reader, game->zip, 0},
                        {&libzip_reader, game->zip, 0},
                        {&libvfs_reader, game->pak, 0}};
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < 3; i++) {
            void *mounted = all[i].reader->mount(all[i].source);
            for (int repeat = 0; repeat < 3; repeat++)
                keep_least(&all[i].best_ms, time_lookups(game, all[i].reader, mounted));
            all[i].reader->unmount(mounted);
        }
    }
    double to_ns = 1e6 / (double)game->file_count;
    heading("Look up a name (ns)", "  game         PhysicsFS   libzip      pak");
    printf("  %-12s %9.0f %8.0f %8.0f\n", game->name, all[0].best_ms * to_ns,
           all[1].best_ms * to_ns, all[2].best_ms * to_ns);
    verdict("over PhysicsFS", all[0].best_ms / all[2].best_ms, "x", AT_LEAST, 20);
    verdict("over libzip", all[1].best_ms / all[2].best_ms, "x", AT_LEAST, 1);
}
