/* Usage: vfs-bench LARGE_FILE NAME=FOLDER... [-- NAME=FOLDER...]
 * bench/run.sh supplies these, and puts the vfs command first in PATH. */
#include "bench.h"

#include <ctype.h>
#include <physfs.h>
#include <stdlib.h>
#include <string.h>

typedef struct Games {
    Game all[MAX_GAMES];
    size_t count;
} Games;

/* VFS_BENCH_ONLY=lookup, say, runs one part on the archives that an earlier run left. */
static bool wanted(const char *part)
{
    const char *only = getenv("VFS_BENCH_ONLY");
    for (const char *at = only; at && (at = strstr(at, part)) != NULL; at++)
        if ((at == only || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(part)]))
            return true;
    return !only;
}

/* Takes the words up to the next "--", and returns those after it. */
static char **load_games(char **words, Games *games)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        char *folder = strchr(*words, '=');
        if (!folder || games->count == MAX_GAMES)
            die("expected up to %d of NAME=FOLDER, not %s", MAX_GAMES, *words);
        *folder++ = '\0';
        game_load(&games->all[games->count++], *words, folder);
    }
    return *words ? words + 1 : words;
}

static const Game *smallest(const Games *games)
{
    const Game *found = games->all;
    for (size_t i = 1; i < games->count; i++)
        found = games->all[i].total_bytes < found->total_bytes ? &games->all[i] : found;
    return found;
}

static void run_parts_for_every_game(const Games *games)
{
    if (wanted("pack"))
        bench_packing(games->all, games->count);
    if (wanted("read"))
        bench_reading(games->all, games->count);
    if (wanted("squashfs"))
        bench_squashfs(games->all, games->count);
    if (wanted("batch"))
        bench_batch(games->all, games->count);
    if (wanted("workers"))
        bench_allocating_batch(games->all, games->count);
    if (wanted("loose"))
        bench_loose_reading(games->all, games->count);
    if (wanted("zip"))
        bench_zip_reading(games->all, games->count);
}

static void run_other_parts(const Games *games, const char *large_path)
{
    const Game *first = &games->all[0];
    if (wanted("batch"))
        bench_batch_of_one(large_path);
    if (wanted("workers"))
        bench_shared_reads(large_path);
    if (wanted("zip"))
        bench_zip_mounting(first);
    if (wanted("cold"))
        bench_cold_start(first);
    if (wanted("mount"))
        bench_mounting(first);
    if (wanted("lookup"))
        bench_lookup(first);
    if (wanted("large"))
        bench_large_file(large_path);
    if (wanted("many"))
        bench_many_archives(first);
    if (wanted("patch"))
        bench_patch(large_path);
    if (wanted("depth"))
        bench_depth();
    if (wanted("streams"))
        bench_streams(games->all, games->count);
    if (wanted("solid"))
        bench_solid(smallest(games));
    if (wanted("net"))
        bench_net(games->all, games->count);
    if (wanted("matrix"))
        bench_matrix(first, large_path);
}

int main(int argc, char **argv)
{
    static Games usual;
    static Games untuned;
    if (argc < 3 || strcmp(argv[2], "--") == 0)
        die("usage: vfs-bench LARGE_FILE NAME=FOLDER... [-- NAME=FOLDER...]");
    libvfs_start();
    if (!PHYSFS_init(NULL))
        die("cannot start PhysicsFS");

    /* First, since a child's peak memory includes what this process holds when it forks. */
    if (wanted("huge"))
        bench_huge_stream(argv[1]);
    if (wanted("hugezip"))
        bench_huge_zip();
    if (wanted("growth"))
        bench_growth(argv[1]);
    if (wanted("growth") || wanted("nocase"))
        bench_growth_of_nocase();
    if (wanted("growth") || wanted("mounts"))
        bench_growth_of_mounts();
    if (wanted("million"))
        bench_million_entries();
    if (wanted("versions"))
        bench_versions();
    if (wanted("update"))
        bench_update();

    char **rest = load_games(argv + 2, &usual);
    run_parts_for_every_game(&usual);
    load_games(rest, &untuned);
    report_untuned_games(true);
    if (untuned.count > 0)
        run_parts_for_every_game(&untuned);
    report_untuned_games(false);
    run_other_parts(&usual, argv[1]);

    vfs_destroy(shared_vfs());
    PHYSFS_deinit();
    printf("\nTargets missed: %d\n", missed_targets());
    return EXIT_SUCCESS;
}
