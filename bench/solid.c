/* Reading every file of a solid 7z, beside extracting it with 7-Zip. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS 2
#define OUTPUT "solid-output"

/* As a walk gives them, in which a folder's end sorts before any other byte. */
static int compare_paths(const void *left_file, const void *right_file)
{
    const uint8_t *left = (const uint8_t *)((const GameFile *)left_file)->path;
    const uint8_t *right = (const uint8_t *)((const GameFile *)right_file)->path;
    for (; *left && *left == *right; left++)
        right++;
    return (*left == '/' ? 0 : *left) - (*right == '/' ? 0 : *right);
}

/* From the mount on, so nothing decoded is left from before. Checking the bytes is not timed. */
static double time_reading(const Game *game, const char *archive, const GameFile *files)
{
    double start = now_ms();
    void *mounted = libvfs_reader.mount(archive);
    for (size_t i = 0; i < game->file_count; i++)
        read_file(&libvfs_reader, mounted, &files[i], game->buffer);
    double elapsed_ms = now_ms() - start;
    for (size_t i = 0; i < game->file_count; i++) {
        read_file(&libvfs_reader, mounted, &files[i], game->buffer);
        check_file(&files[i], game->buffer, archive);
    }
    libvfs_reader.unmount(mounted);
    return elapsed_ms;
}

static double time_extracting(const char *archive)
{
    double elapsed_ms =
        time_command(".", (const char *[]){"7zz", "x", "-y", ("-o" OUTPUT), archive, NULL}, NULL);
    run_script("rm -r " OUTPUT);
    return elapsed_ms;
}

void bench_solid(const Game *game)
{
    char archive[NAME_BYTES];
    char everything[VFS_MAX_PATH_BYTES];
    (void)snprintf(archive, sizeof archive, "%s.7z", game->name);
    (void)snprintf(everything, sizeof everything, "%s/.", game->folder);
    if (access(archive, F_OK) != 0)
        time_command(".", (const char *[]){"7zz", "a", "-ms=on", archive, everything, NULL}, NULL);

    size_t list_bytes = game->file_count * sizeof(GameFile);
    GameFile *listed = memcpy(allocate(list_bytes), game->files, list_bytes);
    qsort(listed, game->file_count, sizeof *listed, compare_paths);
    double listed_ms = 0;
    double shuffled_ms = 0;
    double tool_ms = 0;
    for (int round = 0; round < ROUNDS; round++) {
        keep_least(&listed_ms, time_reading(game, archive, listed));
        keep_least(&shuffled_ms, time_reading(game, archive, game->files));
        keep_least(&tool_ms, time_extracting(archive));
    }
    free(listed);
    heading("Read every file of a solid 7z (ms)",
            "  game           MB 7z    listed  shuffled     7zz x");
    printf("  %-12s %7.1f %9.0f %9.0f %9.0f\n", game->name, (double)file_bytes(archive) / 1e6,
           listed_ms, shuffled_ms, tool_ms);
    verdict("listing order over 7zz x", listed_ms / tool_ms, "x", AT_MOST, 1.5);
    verdict("shuffled over 7zz x", shuffled_ms / tool_ms, "x", AT_MOST, 2);
}
