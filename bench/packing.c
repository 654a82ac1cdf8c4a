#include "bench.h"

#define ROUNDS 4
#define ZIP_ROUNDS 1 /* it takes ten times as long, and varies least */

typedef struct PackTimes {
    double vfs_ms;
    double zip_ms;
    double squashfs_ms;
    double peak_mb;
} PackTimes;

static void pack_with(const Game *game, const char *output, const char *first, const char *second)
{
    const char *words[] = {"vfs", "-q", "pack", game->folder, output, first, second, NULL};
    (void)remove(output);
    time_command(".", words, NULL);
}

static PackTimes pack_game(const Game *game)
{
    char zip[VFS_MAX_PATH_BYTES + NAME_BYTES];
    (void)snprintf(zip, sizeof zip, "%s/%s", current_folder(), game->zip);
    /* -X leaves out times and owners, which makes the zip smaller and so harder to match. */
    const char *zip_words[] = {"zip", "-6", "-q", "-r", "-X", zip, ".", NULL};
    const char *vfs_words[] = {"vfs", "-q", "pack", game->folder, game->pak, NULL};
    const char *squashfs_words[] = {"mksquashfs", game->folder, "game.squashfs",
                                    "-comp",      "zstd",       "-Xcompression-level",
                                    "9",          NULL};
    PackTimes times = {0};
    for (int round = 0; round < ROUNDS; round++) {
        if (round < ZIP_ROUNDS) {
            (void)remove(game->zip);
            keep_least(&times.zip_ms, time_command(game->folder, zip_words, NULL));
        }
        (void)remove(game->pak);
        (void)remove("game.squashfs");
        keep_least(&times.squashfs_ms, time_command(".", squashfs_words, NULL));
        keep_least(&times.vfs_ms, time_command(".", vfs_words, &times.peak_mb));
    }
    (void)remove("game.squashfs");
    pack_with(game, game->zstd_pak, "--codec", "zstd");
    pack_with(game, game->lz4_pak, "--codec", "lz4");
    pack_with(game, game->encrypted_pak, "-dcrypto:disk", KEY_OPTION);
    return times;
}

void bench_packing(const Game *games, size_t count)
{
    double over_zip[MAX_GAMES];
    double over_squashfs[MAX_GAMES];
    double peaks[MAX_GAMES];
    heading("Pack (ms)",
            "  game           files  MB raw   vfs pack     zip -6  mksquashfs  vfs peak MB");
    for (size_t i = 0; i < count; i++) {
        const Game *game = &games[i];
        PackTimes times = pack_game(game);
        printf("  %-12s %7zu %7.1f %10.0f %10.0f %11.0f %12.0f\n", game->name, game->file_count,
               (double)game->total_bytes / 1e6, times.vfs_ms, times.zip_ms, times.squashfs_ms,
               times.peak_mb);
        over_zip[i] = times.zip_ms / times.vfs_ms;
        over_squashfs[i] = times.squashfs_ms / times.vfs_ms;
        peaks[i] = times.peak_mb;
    }
    verdict("over zip -6, geometric mean", geometric_mean(over_zip, count), "x", AT_LEAST, 5);
    verdict("over mksquashfs zstd 9, geometric mean", geometric_mean(over_squashfs, count), "x",
            AT_LEAST, 2);
    verdict("peak memory", extreme(peaks, count, AT_MOST), " MB", AT_MOST, 256);
}
