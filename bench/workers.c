/* What the workers do for a game that makes blocking calls, or that brings no memory of its own. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_WORKERS 64
#define ROUNDS 5
#define ONE_FILE_ROUNDS 15
/* A game does something with what it has read, so that each read finds the workers asleep. */
#define PAUSE_US 300
#define READS_OF_EACH_SIZE 100

void use_workers(bool is_on)
{
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    unsigned count = processors < MOST_WORKERS ? (unsigned)processors : MOST_WORKERS;
    must(vfs_set_workers(shared_vfs(), is_on ? count : 0, NULL, NULL));
}

static void check_same(const void *got, const void *expected, size_t size)
{
    if (memcmp(got, expected, size) != 0)
        die("a shared read gave the wrong bytes");
}

static double time_load(const VfsBlob *content)
{
    VfsBlob blob;
    double start = now_ms();
    must(vfs_load(shared_vfs(), NULL, "file", &blob));
    double elapsed = now_ms() - start;
    check_same(blob.data, content->data, content->size);
    vfs_blob_free(&blob);
    return elapsed;
}

/* Gives the mean time of one. */
static double time_reads(const VfsBlob *content, size_t size)
{
    VfsFile *file = NULL;
    char *buffer = memset(allocate(size), 1, size);
    double total_ms = 0;
    must(vfs_open(shared_vfs(), NULL, "file", VFS_READ, &file));
    for (size_t i = 0; i < READS_OF_EACH_SIZE; i++) {
        size_t offset = i % (content->size / size) * size;
        usleep(PAUSE_US);
        double start = now_ms();
        must(vfs_read_at(file, offset, buffer, size, NULL));
        total_ms += now_ms() - start;
        check_same(buffer, (const char *)content->data + offset, size);
    }
    must(vfs_close(file));
    free(buffer);
    return total_ms / READS_OF_EACH_SIZE;
}

/* Reads `size` bytes, or with 0 loads the file. Prints a row, and gives its ratio. */
static double race_threads(const char *name, const VfsBlob *content, size_t size, int rounds)
{
    double best_ms[2] = {0};
    for (int turn = 0; turn < 2 * rounds; turn++) {
        use_workers(turn % 2);
        keep_least(&best_ms[turn % 2], size ? time_reads(content, size) : time_load(content));
    }
    double ratio = best_ms[0] / best_ms[1];
    printf("  %-20s %10.3f %13.3f %6.2fx\n", name, best_ms[0], best_ms[1], ratio);
    return ratio;
}

void bench_shared_reads(const char *large_path)
{
    VfsBlob content;
    must(vfs_load(shared_vfs(), "disk", large_path, &content));
    write_file("shared", "file", content.data, content.size);
    run_script("vfs -q pack shared shared.vfs");
    void *mounted = libvfs_reader.mount("shared.vfs");
    heading("Blocking calls on one large file in a pak (ms)",
            "  call                 no workers  with workers");
    race_threads("read 256 KiB", &content, (size_t)256 << 10, 3);
    race_threads("read 512 KiB", &content, (size_t)512 << 10, 3);
    race_threads("read 1 MiB", &content, (size_t)1 << 20, 3);
    double ratio = race_threads("vfs_load", &content, 0, ONE_FILE_ROUNDS);
    verdict("vfs_load over one thread", ratio, "x", AT_LEAST, 1.7);
    libvfs_reader.unmount(mounted);
    vfs_blob_free(&content);
}

static void free_blob(void *context, VfsResult *result)
{
    const GameFile *file = context;
    insist(NULL, result);
    if (result->size != file->size)
        die("%s has the wrong size", file->path);
    vfs_blob_free(&result->blob);
}

static void keep_blob(void *blob, VfsResult *result)
{
    insist(NULL, result);
    *(VfsBlob *)blob = result->blob;
}

/* With NULL `blobs`, each callback frees its own. */
static double time_allocating(const Game *game, VfsBlob *blobs)
{
    VfsRequest *requests = allocate(game->file_count * sizeof *requests);
    for (size_t i = 0; i < game->file_count; i++)
        requests[i] = (VfsRequest){.operation = VFS_OP_LOAD,
                                   .path = game->files[i].path,
                                   .done = blobs ? keep_blob : free_blob,
                                   .context = blobs ? (void *)&blobs[i] : &game->files[i]};
    double start = now_ms();
    void *mounted = libvfs_reader.mount(game->pak);
    run_batch(shared_vfs(), requests, game->file_count);
    double elapsed = now_ms() - start;
    libvfs_reader.unmount(mounted);
    for (size_t i = 0; blobs && i < game->file_count; i++) {
        check_file(&game->files[i], blobs[i].data, game->pak);
        vfs_blob_free(&blobs[i]);
    }
    free(requests);
    return elapsed;
}

/* The system clears each page that it hands out, which no loader can avoid. So the target is set on
 * a game that frees each file once it has used it. */
void bench_allocating_batch(const Game *games, size_t count)
{
    double percent_slower[MAX_GAMES];
    heading("Mount and load every file as a batch, by where its memory comes from (ms)",
            "  game         warm buffers  blobs, freed in callbacks  blobs, all kept");
    for (size_t i = 0; i < count; i++) {
        const Game *game = &games[i];
        Level level = level_new(game);
        VfsBlob *blobs = allocate(game->file_count * sizeof *blobs);
        double given_ms = 0;
        double freed_ms = 0;
        double kept_ms = 0;
        for (int round = 0; round < ROUNDS; round++) {
            keep_least(&given_ms, level_load(&level, NULL, game->pak));
            keep_least(&freed_ms, time_allocating(game, NULL));
            keep_least(&kept_ms, time_allocating(game, blobs));
        }
        printf("  %-12s %12.1f %26.1f %16.1f\n", game->name, given_ms, freed_ms, kept_ms);
        percent_slower[i] = (freed_ms / given_ms - 1) * 100;
        free(blobs);
        level_free(&level);
    }
    verdict("blobs freed in callbacks, slower than warm buffers, worst game",
            extreme(percent_slower, count, AT_MOST), "%", AT_MOST, 10);
}
