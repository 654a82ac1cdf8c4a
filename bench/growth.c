/* Ten times a usual game beside a usual one: neither time nor memory may grow faster than that. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_FILES 16000
#define FACTOR 10
#define FILES_PER_FOLDER 100
#define LEAST_BYTES 16
#define MOST_BYTES 25000
#define PATH_BYTES 48
#define LEAST_ROUNDS 2
#define ROUNDS 5
#define ENOUGH_MS 1500 /* after this, only the least rounds run */
#define FOLDER "growth/files"
#define PAK "growth/game.vfs"

typedef struct Step {
    const char *name;
    const char *script;
    void (*work)(const void *file_count); /* in place of a script, in a child process */
    const char *before;                   /* neither of these is timed */
    const char *check;
} Step;

typedef struct Cost {
    double ms;
    double peak_mb;
} Cost;

static const char *path_of(size_t number, char path[PATH_BYTES])
{
    uint16_t folder = (uint16_t)(number / FILES_PER_FOLDER);
    (void)snprintf(path, PATH_BYTES, "set-%d/folder-%d/asset-%u.%s", folder / 16, folder % 16,
                   (unsigned)number, number % 4 ? "png" : "map");
    return path;
}

/* A file starts and ends with its number. As in real games, most bytes do not compress. */
static void make_files(const char *large_path, size_t count)
{
    static uint32_t noise[MOST_BYTES / sizeof(uint32_t)];
    VfsFile *large = NULL;
    uint64_t large_bytes = file_bytes(large_path);
    uint64_t seed = 1;
    must(vfs_open(shared_vfs(), "disk", large_path, VFS_READ, &large));
    for (size_t number = 0; number < count; number++) {
        char path[PATH_BYTES];
        size_t size = LEAST_BYTES + next_random(&seed) % (MOST_BYTES - LEAST_BYTES);
        if (number % 4 == 0)
            must(vfs_read_at(large, next_random(&seed) % (large_bytes - size), noise, size, NULL));
        for (size_t i = 0; number % 4 && i < size / sizeof *noise; i++)
            noise[i] = (uint32_t)(next_random(&seed) ^ seed >> 32 << 31);
        memcpy(noise, &number, sizeof number);
        memcpy((char *)noise + size - sizeof number, &number, sizeof number);
        write_file(FOLDER, path_of(number, path), noise, size);
    }
    must(vfs_close(large));
}

/* The pak's checksums and the comparison after extracting cover the bytes in between. */
static void check_and_free(const char *path, VfsBlob *blob)
{
    size_t number = strtoul(strrchr(path, '-') + 1, NULL, 10);
    if (blob->size < LEAST_BYTES || memcmp(blob->data, &number, sizeof number) != 0 ||
        memcmp((char *)blob->data + blob->size - sizeof number, &number, sizeof number) != 0)
        die("%s has the wrong bytes", path);
    vfs_blob_free(blob);
}

/* Takes each number below `count` once, since the prime does not divide it. */
static size_t shuffled(size_t turn, size_t count)
{
    return turn * 7919 % count;
}

static Vfs *mount_pak(void)
{
    Vfs *vfs = NULL;
    must(vfs_create(NULL, &vfs));
    must(vfs_mount(vfs, PAK, NULL, NULL));
    return vfs;
}

static void read_all(const void *file_count)
{
    size_t count = *(const size_t *)file_count;
    Vfs *vfs = mount_pak();
    for (size_t i = 0; i < count; i++) {
        char path[PATH_BYTES];
        VfsBlob blob;
        must(vfs_load(vfs, NULL, path_of(shuffled(i, count), path), &blob));
        check_and_free(path, &blob);
    }
}

static void on_loaded(void *context, VfsResult *result)
{
    insist(context, result);
    check_and_free(result->path, &result->blob);
}

static void load_as_batch(const void *file_count)
{
    size_t count = *(const size_t *)file_count;
    VfsRequest *requests = allocate(count * sizeof *requests);
    char *paths = allocate(count * PATH_BYTES);
    for (size_t i = 0; i < count; i++)
        requests[i] = (VfsRequest){.path = path_of(shuffled(i, count), paths + i * PATH_BYTES),
                                   .done = on_loaded};
    run_batch(mount_pak(), requests, count);
    free(paths);
    free(requests);
}

#define FIRST "set-0/folder-0/asset-0.map"
#define COUNTS(expected) "[ $(grep -vc /$ growth/out) = $((" expected ")) ]"

/* A virtual machine gives idle memory back to its host, and pays to touch it again. That makes even
 * dd 40 times slower at ten times the size. So a step that fills memory finds it just used. */
#define WARM_MEMORY "; head -c $((files * 20000)) /dev/zero > growth/warm; rm growth/warm"

/* In this order. The patch is for a line added to one file in a hundred. */
static const Step steps[] = {
    {"pack", "vfs -q pack " FOLDER " " PAK, .before = "rm -f " PAK WARM_MEMORY},
    {"mount", "vfs -m " PAK " cat " FIRST " > growth/out",
     .check = "cmp growth/out " FOLDER "/" FIRST},
    {"list", "vfs -m " PAK " ls -r > growth/out", .check = COUNTS("files")},
    {"glob", "vfs -m " PAK " ls '**/*.map' > growth/out", .check = COUNTS("files / 4")},
    {"read", .work = read_all},
    {"batch", .work = load_as_batch},
    {"verify", .script = "vfs -q verify " PAK},
    {"extract", "vfs -q -m " PAK " extract growth/copy", .before = "rm -rf growth/copy" WARM_MEMORY,
     .check = "diff -r growth/copy " FOLDER "; rm -r growth/copy"},
    {"patch", "vfs -q pack " FOLDER " growth/patch.vfs --base " PAK,
     .before = "rm -f growth/patch.vfs; for file in " FOLDER "/*/*/*00.map " FOLDER "/" FIRST
               "; do echo new >> $file; done",
     .check = "vfs -m " PAK " -m growth/patch.vfs cat " FIRST " | cmp - " FOLDER "/" FIRST}};

#define STEP_COUNT (sizeof steps / sizeof *steps)

static Cost take_step(const Step *step, size_t file_count)
{
    Cost cost = {0};
    double start = now_ms();
    for (int round = 0; round < LEAST_ROUNDS || (round < ROUNDS && now_ms() - start < ENOUGH_MS);
         round++) {
        if (step->before)
            run_script(step->before);
        keep_least(&cost.ms, step->script ? time_script(step->script, &cost.peak_mb)
                                          : time_child(step->work, &file_count, &cost.peak_mb));
    }
    if (step->check)
        run_script(step->check);
    return cost;
}

static void take_steps(const char *large_path, size_t file_count, Cost costs[STEP_COUNT])
{
    char count_text[24];
    (void)snprintf(count_text, sizeof count_text, "%zu", file_count);
    setenv("files", count_text, 1);
    run_script("mkdir -p growth; rm -rf growth/*");
    make_files(large_path, file_count);
    for (size_t i = 0; i < STEP_COUNT; i++)
        costs[i] = take_step(&steps[i], file_count);
}

void bench_growth(const char *large_path)
{
    Cost usual[STEP_COUNT];
    Cost grown[STEP_COUNT];
    double time_factor = 0;
    double memory_factor = 0;
    take_steps(large_path, USUAL_FILES, usual);
    take_steps(large_path, (size_t)USUAL_FILES * FACTOR, grown);
    run_script("rm -r growth/*");
    heading("16,000 files of 200 MB, then 160,000 of 2 GB, each step in a process of its own",
            "                 ms       ms  factor   peak MB  peak MB");
    for (size_t i = 0; i < STEP_COUNT; i++) {
        printf("  %-8s %8.1f %8.1f %7.1f %9.1f %8.1f\n", steps[i].name, usual[i].ms, grown[i].ms,
               grown[i].ms / usual[i].ms, usual[i].peak_mb, grown[i].peak_mb);
        time_factor = fmax(time_factor, grown[i].ms / usual[i].ms);
        memory_factor = fmax(memory_factor, grown[i].peak_mb / usual[i].peak_mb);
    }
    verdict("growth of time, worst step", time_factor, "x", AT_MOST, 1.3 * FACTOR);
    verdict("growth of memory, worst step", memory_factor, "x", AT_MOST, FACTOR);
}
