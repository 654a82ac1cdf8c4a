/* Loading as one asynchronous batch, beside the peers and one thread of ours, which read the same
 * files into the same memory; and the same from a cold start. */
#include "bench.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS 5
#define QUICK_ROUNDS 15
#define ONE_FILE_ROUNDS 15
#define COLD_ROUNDS 3

void insist(void *context, VfsResult *result)
{
    (void)context;
    if (result->status != VFS_OK)
        die("%s", result->error);
}

Level level_new(const Game *game)
{
    Level level = {game, allocate(game->total_bytes + 1),
                   allocate(game->file_count * sizeof(VfsRequest))};
    char *next = memset(level.memory, 1, game->total_bytes);
    for (size_t i = 0; i < game->file_count; next += game->files[i++].size)
        level.requests[i] = (VfsRequest){.operation = VFS_OP_LOAD,
                                         .path = game->files[i].path,
                                         .buffer = next,
                                         .size = game->files[i].size,
                                         .done = insist};
    return level;
}

void level_free(Level *level)
{
    free(level->memory);
    free(level->requests);
}

void run_batch(Vfs *vfs, const VfsRequest *requests, size_t count)
{
    VfsQueue *queue = NULL;
    must(vfs_queue_create(vfs, &queue));
    must(vfs_submit(queue, requests, count, NULL));
    must(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    vfs_queue_destroy(queue);
}

void level_read(const Level *level, const Reader *reader, void *mounted)
{
    const Game *game = level->game;
    for (size_t i = 0; reader && i < game->file_count; i++)
        read_file(reader, mounted, &game->files[i], level->requests[i].buffer);
    if (!reader)
        run_batch(shared_vfs(), level->requests, game->file_count);
}

void level_check(const Level *level, const char *source)
{
    for (size_t i = 0; i < level->game->file_count; i++)
        check_file(&level->game->files[i], level->requests[i].buffer, source);
    memset(level->memory, 1, level->game->total_bytes);
}

double level_load(const Level *level, const Reader *reader, const char *source)
{
    const Reader *mounter = reader ? reader : &libvfs_reader;
    double start = now_ms();
    void *mounted = mounter->mount(source);
    level_read(level, reader, mounted);
    double elapsed = now_ms() - start;
    mounter->unmount(mounted);
    level_check(level, source);
    return elapsed;
}

/* A contestant with no reader is the batch. The others get no workers. */
static void race_loading(const Game *game, Contestant *all, size_t count, int rounds)
{
    Level level = level_new(game);
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++) {
            use_workers(!all[i].reader);
            keep_least(&all[i].best_ms, level_load(&level, all[i].reader, all[i].source));
        }
    use_workers(true);
    level_free(&level);
}

void bench_batch(const Game *games, size_t count)
{
    double over_thread[MAX_GAMES];
    double over_peer[MAX_GAMES];
    heading("Mount and load every file into memory of its own (ms)",
            "  game         PhysicsFS   libzip  pak, one thread  pak, batch  over the peer");
    for (size_t i = 0; i < count; i++) {
        const Game *game = &games[i];
        Contestant all[] = {{&physfs_reader, game->zip, 0},
                            {&libzip_reader, game->zip, 0},
                            {&libvfs_reader, game->pak, 0},
                            {NULL, game->pak, 0}};
        race_loading(game, all, 4, ROUNDS);
        /* Ours are over so soon that one late start of a worker shows. */
        race_loading(game, all + 2, 2, QUICK_ROUNDS);
        over_thread[i] = all[2].best_ms / all[3].best_ms;
        over_peer[i] = fmin(all[0].best_ms, all[1].best_ms) / all[3].best_ms;
        printf("  %-12s %9.1f %8.1f %16.1f %11.1f %13.1fx\n", game->name, all[0].best_ms,
               all[1].best_ms, all[2].best_ms, all[3].best_ms, over_peer[i]);
    }
    verdict("batch over the faster peer, geometric mean", geometric_mean(over_peer, count), "x",
            AT_LEAST, 15);
    verdict("batch over one thread, geometric mean", geometric_mean(over_thread, count), "x",
            AT_LEAST, 1.7);
    verdict("the same, worst game", extreme(over_thread, count, AT_LEAST), "x", AT_LEAST, 1.7);
}

void bench_batch_of_one(const char *large_path)
{
    static Game game;
    VfsBlob content;
    must(vfs_load(shared_vfs(), "disk", large_path, &content));
    write_file("single", "file", content.data, content.size);
    vfs_blob_free(&content);
    run_script("vfs -q pack single single.vfs");
    game_load(&game, "single", "single");
    Contestant all[] = {{&libvfs_reader, game.pak, 0}, {NULL, game.pak, 0}};
    race_loading(&game, all, 2, ONE_FILE_ROUNDS);
    heading("Mount and load one large file (ms)", "  one thread    batch");
    printf("  %10.1f %8.1f\n", all[0].best_ms, all[1].best_ms);
    verdict("batch over one thread", all[0].best_ms / all[1].best_ms, "x", AT_LEAST, 1.7);
}

/* Folders and inodes stay cached, which only helps the loose files. */
static void drop_from_page_cache(const char *folder, const char *path)
{
    char full[2 * VFS_MAX_PATH_BYTES];
    (void)snprintf(full, sizeof full, "%s/%s", folder, path);
    int descriptor = open(full, O_RDONLY);
    if (descriptor < 0 || posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED) != 0)
        die("cannot drop %s from the page cache", full);
    close(descriptor);
}

void bench_cold_start(const Game *game)
{
    Level level = level_new(game);
    double loose_ms = 0;
    double batch_ms = 0;
    sync(); /* only clean pages can be dropped */
    for (int round = 0; round < COLD_ROUNDS; round++) {
        for (size_t i = 0; i < game->file_count; i++)
            drop_from_page_cache(game->folder, game->files[i].path);
        keep_least(&loose_ms, level_load(&level, &physfs_reader, game->folder));
        drop_from_page_cache(".", game->pak);
        keep_least(&batch_ms, level_load(&level, NULL, game->pak));
    }
    level_free(&level);
    heading("Mount and load every file, with the page cache dropped (ms)",
            "  game         PhysicsFS, loose   pak, batch");
    printf("  %-12s %16.1f %12.1f\n", game->name, loose_ms, batch_ms);
    verdict("over PhysicsFS", loose_ms / batch_ms, "x", AT_LEAST, 5);
}
