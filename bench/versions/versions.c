/* What a patch costs to make and to read, and what packing again costs. */
#include "versions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 3
#define SEEKS 100
#define PIECE_BYTES 4096
#define PATH_BYTES ((size_t)2 * NAME_BYTES)

void list_pairs(Pairs *pairs, const char *work_folder)
{
    FILE *list = fopen(PAIR_LIST, "r");
    char name[PAIR_NAME_BYTES];
    while (list && pairs->count < MAX_GAMES && fgets(name, sizeof name, list)) {
        Pair *pair = &pairs->all[pairs->count++];
        size_t name_bytes = strcspn(name, " \n");
        pair->hdiffpatch_bytes = strtod(name + name_bytes, NULL);
        name[name_bytes] = '\0';
        memcpy(pair->name, name, sizeof name);
        (void)snprintf(pair->old, NAME_BYTES, "../versions/%s/old", name);
        (void)snprintf(pair->new, NAME_BYTES, "../versions/%s/new", name);
        (void)snprintf(pair->work, NAME_BYTES, "%s/%s", work_folder, name);
    }
    if (!list || fclose(list) != 0 || pairs->count == 0)
        die("no pair of versions is listed; see VFS_BENCH_PAIRS in docs/internals/benchmark.md");
}

void pair_choose(const Pair *pair)
{
    setenv("old", pair->old, 1);
    setenv("new", pair->new, 1);
    setenv("work", pair->work, 1);
}

static const char *work_path(const Pair *pair, const char *name, char out[PATH_BYTES])
{
    (void)snprintf(out, PATH_BYTES, "%s/%s", pair->work, name);
    return out;
}

/* ---- Making ---- */

Delta make_delta(const Pair *pair, const char *script, const char *name_in_work)
{
    char path[PATH_BYTES];
    double start = cpu_ms();
    run_script(script);
    double spent = cpu_ms() - start;
    return (Delta){(double)file_bytes(work_path(pair, name_in_work, path)), spent};
}

static void make_paks(Pair *pair)
{
    pair_choose(pair);
    run_script("rm -rf $work; vfs -q pack $old $work/patched/base.vfs;"
               "vfs -q pack $new $work/full.vfs");
    pair->ours =
        make_delta(pair, "vfs -q pack $new $work/patched/patch.vfs --base $work/patched/base.vfs",
                   "patched/patch.vfs");
}

static void print_delta(Delta delta)
{
    if (delta.bytes > 0)
        printf(" %7.3f (%4.1f)", delta.bytes / 1e6, delta.cpu_ms / 1e3);
    else
        printf(" %14s", "too slow");
}

static double smallest_rival_bytes(const Pair *pair)
{
    double least = pair->hdiffpatch_bytes;
    for (size_t i = 0; i < RIVAL_COUNT; i++)
        if (pair->rivals[i].bytes > 0)
            keep_least(&least, pair->rivals[i].bytes);
    return least;
}

static void bench_making(Pairs *pairs)
{
    double sizes[MAX_GAMES];
    double times[MAX_GAMES];
    size_t time_count = 0;
    heading("A patch between real versions: MB (CPU seconds). HDiffPatch was measured apart.",
            "  pair       full pak           ours        zstd -3       zstd -19        xdelta3"
            "         bsdiff HDiffPatch  ours/best");
    for (size_t i = 0; i < pairs->count; i++) {
        Pair *pair = &pairs->all[i];
        make_paks(pair);
        race_rivals(pair);
        sizes[i] = pair->ours.bytes / smallest_rival_bytes(pair);
        if (pair->rivals[RIVAL_ZSTD_19].bytes > 0)
            times[time_count++] = pair->ours.cpu_ms / pair->rivals[RIVAL_ZSTD_19].cpu_ms;
        char path[PATH_BYTES];
        printf("  %-10s %8.2f", pair->name,
               (double)file_bytes(work_path(pair, "full.vfs", path)) / 1e6);
        print_delta(pair->ours);
        for (size_t rival = 0; rival < RIVAL_COUNT; rival++)
            print_delta(pair->rivals[rival]);
        printf(" %10.3f %10.2f\n", pair->hdiffpatch_bytes / 1e6, sizes[i]);
    }
    verdict("size over the smallest rival's, geometric mean", geometric_mean(sizes, pairs->count),
            "x", AT_MOST, 1.2);
    verdict("the same, worst pair", extreme(sizes, pairs->count, AT_MOST), "x", AT_MOST, 1.5);
    if (time_count > 0)
        verdict("CPU time over zstd -19's, worst pair", extreme(times, time_count, AT_MOST), "x",
                AT_MOST, 0.5);
}

/* ---- Reading ---- */

typedef struct Seeks {
    double mount_ms;
    double mean_ms;
    double worst_ms;
} Seeks;

static const char *loose_path(const Game *game, const GameFile *file)
{
    static char path[NAME_BYTES + VFS_MAX_PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s/%s", game->folder, file->path);
    return path;
}

static void read_piece(const char *devices, const char *path, uint64_t offset, void *piece)
{
    VfsFile *file = NULL;
    size_t got = 0;
    must(vfs_open(shared_vfs(), devices, path, VFS_READ, &file));
    must(vfs_read_at(file, offset, piece, PIECE_BYTES, &got));
    must(vfs_close(file));
}

/* `offset` counts through all the game's files. The mount is fresh, so no block is cached. */
static double time_seek(const Game *game, const char *source, uint64_t offset, double *mount_ms)
{
    const GameFile *file = game->files;
    for (; offset >= file->size; file++)
        offset -= file->size;
    char expected[PIECE_BYTES] = {0};
    read_piece("disk", loose_path(game, file), offset, expected);

    char piece[PIECE_BYTES] = {0};
    double start = now_ms();
    void *mounted = libvfs_reader.mount(source);
    keep_least(mount_ms, now_ms() - start);
    start = now_ms();
    read_piece(NULL, file->path, offset, piece);
    double elapsed = now_ms() - start;
    libvfs_reader.unmount(mounted);
    if (memcmp(piece, expected, sizeof piece) != 0)
        die("%s in %s has the wrong bytes", file->path, source);
    return elapsed;
}

static Seeks time_seeks(const Game *game, const char *source)
{
    Seeks seeks = {0};
    uint64_t seed = 1;
    for (int i = 0; i < SEEKS; i++) {
        uint64_t offset = next_random(&seed) % game->total_bytes;
        double best_ms = 0;
        for (int round = 0; round < ROUNDS; round++)
            keep_least(&best_ms, time_seek(game, source, offset, &seeks.mount_ms));
        seeks.mean_ms += best_ms / SEEKS;
        seeks.worst_ms = fmax(seeks.worst_ms, best_ms);
    }
    return seeks;
}

static void bench_patched_reading(const Pairs *pairs)
{
    double ratios[MAX_GAMES];
    heading("Read the new version from a full pak, and through the patch (ms)",
            "                  every file, shuffled    first 4 KiB read, at random\n"
            "  pair           full    patch   ratio     full    patch    worst  mount patch");
    for (size_t i = 0; i < pairs->count; i++) {
        const Pair *pair = &pairs->all[i];
        char full[PATH_BYTES];
        char patched[PATH_BYTES];
        Contestant all[] = {{&libvfs_reader, work_path(pair, "full.vfs", full), 0},
                            {&libvfs_reader, work_path(pair, "patched/*.vfs", patched), 0}};
        race_reading(&pair->game, all, 2, ROUNDS);
        ratios[i] = all[1].best_ms / all[0].best_ms;
        Seeks full_seeks = time_seeks(&pair->game, full);
        Seeks patch_seeks = time_seeks(&pair->game, patched);
        printf("  %-10s %8.1f %8.1f %7.2f %8.3f %8.3f %8.3f %12.2f\n", pair->name, all[0].best_ms,
               all[1].best_ms, ratios[i], full_seeks.mean_ms, patch_seeks.mean_ms,
               patch_seeks.worst_ms, patch_seeks.mount_ms);
    }
    verdict("every file, over the full pak, geometric mean", geometric_mean(ratios, pairs->count),
            "x", AT_MOST, 2.5);
    verdict("the same, worst pair", extreme(ratios, pairs->count, AT_MOST), "x", AT_MOST, 2.5);
}

/* ---- Packing again ---- */

#define PACK "vfs -q --codec zstd:15 pack "

/* The pak that is replaced has another first byte in one file. */
static void pack_edited(const Pair *pair)
{
    const GameFile *file = pair->game.files;
    while (file->size == 0)
        file++;
    VfsBlob content;
    char folder[PATH_BYTES];
    must(vfs_load(shared_vfs(), "disk", loose_path(&pair->game, file), &content));
    *(uint8_t *)content.data ^= 1;
    write_file(work_path(pair, "edit", folder), file->path, content.data, content.size);
    vfs_blob_free(&content);
    run_script("cp $work/fresh.vfs $work/edited.vfs;" PACK
               "-m $new -m $work/edit tree:// $work/edited.vfs");
}

static void bench_repacking(const Pairs *pairs)
{
    double gains[MAX_GAMES];
    heading("Pack again at zstd:15 after one file has changed (ms)",
            "  pair          fresh    again   ratio");
    for (size_t i = 0; i < pairs->count; i++) {
        pair_choose(&pairs->all[i]);
        double fresh_ms = time_script(PACK "$new $work/fresh.vfs", NULL);
        pack_edited(&pairs->all[i]);
        double again_ms = 0;
        for (int round = 0; round < ROUNDS; round++) {
            /* The packer leaves a pak on the drive, and cp only on its way there. */
            run_script("cp $work/edited.vfs $work/again.vfs; sync $work/again.vfs");
            keep_least(&again_ms, time_script(PACK "$new $work/again.vfs", NULL));
            run_script("cmp $work/fresh.vfs $work/again.vfs");
        }
        gains[i] = fresh_ms / again_ms;
        printf("  %-10s %8.0f %8.0f %7.1f\n", pairs->all[i].name, fresh_ms, again_ms, gains[i]);
    }
    verdict("over a fresh pack, with the same bytes, worst pair",
            extreme(gains, pairs->count, AT_LEAST), "x", AT_LEAST, 10);
}

/* The last pair is the largest. Memory comes first, while this process holds little. */
void bench_versions(void)
{
    static Pairs pairs;
    list_pairs(&pairs, "patches");
    bench_patch_memory(&pairs.all[pairs.count - 1]);
    for (size_t i = 0; i < pairs.count; i++)
        game_load(&pairs.all[i].game, pairs.all[i].name, pairs.all[i].new);
    bench_making(&pairs);
    bench_patched_reading(&pairs);
    bench_repacking(&pairs);
    run_script("rm -r patches");
}
