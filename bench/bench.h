/* The benchmark. It works in the current folder, through the public API and default settings. */
#ifndef VFS_BENCH_H
#define VFS_BENCH_H

#include "vfs_async.h"

#define MAX_GAMES 16
#define NAME_BYTES 256
#define LOG_LINE_BYTES 64
#define KEY_FILE "bench.key"
#define KEY_OPTION "-ocrypto.key_file=" KEY_FILE

typedef struct GameFile {
    char *path;
    size_t size;
    uint64_t fingerprint; /* of the loose file, to check every reader against */
} GameFile;

typedef struct Game {
    const char *name;
    const char *folder;
    char zip[NAME_BYTES];
    char pak[NAME_BYTES];
    char zstd_pak[NAME_BYTES];
    char lz4_pak[NAME_BYTES];
    char encrypted_pak[NAME_BYTES];
    GameFile *files; /* shuffled */
    size_t file_count;
    uint64_t total_bytes;
    char *buffer; /* holds the largest file */
} Game;

/* One way to get at a game's files. Each function ends the benchmark if it fails. Those after
 * `unmount` may be NULL, and one with no `read` is read through `read_next`. */
typedef struct Reader {
    const char *name;
    void *(*mount)(const char *source);
    void (*unmount)(void *mounted);
    void (*read)(void *mounted, const GameFile *file, void *buffer);
    void (*look_up)(void *mounted, const GameFile *file);
    /* Lists every folder, and counts the files whose names end with `suffix`. */
    size_t (*count)(void *mounted, const char *suffix);
    void (*write)(void *mounted, const GameFile *file, const void *data); /* with no sync */
    void (*save)(void *mounted, const GameFile *file, const void *data);  /* atomic, and synced */
    /* Adds lines of LOG_LINE_BYTES to a file, and flushes each. */
    void (*log)(void *mounted, const char *path, const char *lines, size_t line_count);

    void *(*open)(void *mounted, const GameFile *file);
    void (*close)(void *opened);
    void (*read_at)(void *opened, uint64_t offset, void *buffer, size_t size);
    void (*start_buffering)(void *opened);
    void (*read_next)(void *opened, void *buffer, size_t size);
} Reader;

/* libvfs.c */
extern const Reader libvfs_reader;
void libvfs_start(void);
Vfs *shared_vfs(void);
/* One with its plugins loaded, and no connection, byte or thread from earlier work. */
Vfs *fresh_vfs(void);
void write_through(Vfs *own, const char *devices, const char *path, const void *data, size_t size);
/* Writes a host file and the folders above it, with no sync. */
void write_file(const char *folder, const char *path, const void *data, size_t size);
void pack_by_default(Vfs *own, const char *source, const char *output, const char *base);

/* peers.c */
extern const Reader physfs_reader, drop_in_reader, libzip_reader;

/* libc.c. What it mounts is a folder, for host_path. */
extern const Reader syscall_reader;
void *folder_mount(const char *source);
const char *host_path(void *folder, const char *path); /* lasts until the next call */

/* reading.c */
void read_file(const Reader *reader, void *mounted, const GameFile *file, void *buffer);
void check_file(const GameFile *file, const void *bytes, const char *source);
double time_lookups(const Game *game, const Reader *reader, void *mounted); /* one pass */

typedef struct Contestant {
    const Reader *reader;
    const char *source;
    double best_ms;
} Contestant;

void race_reading(const Game *game, Contestant *all, size_t count, int rounds);
/* Mounts and reads one small file. False if the game has none. */
bool race_mounting(const Game *game, Contestant *all, size_t count);

/* failure.c */
_Noreturn void die(const char *format, ...) VFS_PRINTF(1, 2);
void *allocate(size_t size);
void find_function(void *module, const char *name, void *out);

/* support.c */
void must(VfsStatus status);
int serve_folder(const char *root, const char *directives); /* by nginx, whose port it returns */
double now_ms(void);
double cpu_ms(void); /* of this process and of its children that have ended */
bool ends_with(const char *text, const char *suffix);
void keep_least(double *best, double value);
uint64_t next_random(uint64_t *state);
uint64_t fingerprint(const void *bytes, size_t size);
const char *current_folder(void); /* lasts until the next call */
uint64_t file_bytes(const char *path);
/* Runs `work` in a child process, and gives its time and its peak memory. */
double time_child(void (*work)(const void *argument), const void *argument, double *peak_mb);
double time_command(const char *folder, const char *const *words, double *peak_mb);
/* The same for a line of bash in the current folder, in which `vfs` is the command under test. */
double time_script(const char *script, double *peak_mb);
/* For what is not timed. It does not sync: a file that never reached the drive is quick to remove.
 */
void run_script(const char *script);
void game_load(Game *game, const char *name, const char *folder);

/* batch.c: memory for all of a game's files at once. */
typedef struct Level {
    const Game *game;
    char *memory;
    VfsRequest *requests;
} Level;

Level level_new(const Game *game);
void level_free(Level *level);
void insist(void *context, VfsResult *result);
/* Submits the requests together, and waits for them. */
void run_batch(Vfs *vfs, const VfsRequest *requests, size_t count);
/* Reads it all, as one batch if `reader` is NULL. */
void level_read(const Level *level, const Reader *reader, void *mounted);
/* Checks the bytes that were read, and wipes them. */
void level_check(const Level *level, const char *source);
/* Times mounting and level_read, then does level_check. */
double level_load(const Level *level, const Reader *reader, const char *source);

/* workers.c: gives shared_vfs its usual workers, or none, so that reads stay on one thread. */
void use_workers(bool is_on);

/* report.c */
typedef enum Bound {
    AT_LEAST,
    AT_MOST
} Bound;

/* While this is on, headings say so, and a target that is missed is not counted. */
void report_untuned_games(bool is_on);
void heading(const char *title, const char *columns);
void verdict(const char *what, double value, const char *unit, Bound bound, double target);
double geometric_mean(const double *values, size_t count);
double extreme(const double *values, size_t count, Bound bound); /* the worst for that bound */
int missed_targets(void);

/* One function for each kind of work. Packing makes the archives that the others read. */
void bench_growth(const char *large_path);
void bench_depth(void);
void bench_growth_of_nocase(void);
void bench_growth_of_mounts(void);
void bench_packing(const Game *games, size_t count);
void bench_reading(const Game *games, size_t count);
void bench_squashfs(const Game *games, size_t count);
void bench_batch(const Game *games, size_t count);
void bench_batch_of_one(const char *large_path);
void bench_allocating_batch(const Game *games, size_t count);
void bench_shared_reads(const char *large_path);
void bench_cold_start(const Game *game);
void bench_loose_reading(const Game *games, size_t count);
void bench_mounting(const Game *game);
void bench_lookup(const Game *game);
void bench_large_file(const char *path);
void bench_many_archives(const Game *game);
void bench_patch(const char *path);
void bench_versions(void);
void bench_update(void);
void bench_million_entries(void);
void bench_zip_reading(const Game *games, size_t count);
void bench_zip_mounting(const Game *game);
void bench_huge_zip(void);
void bench_streams(const Game *games, size_t count);
void bench_huge_stream(const char *large_path);
void bench_solid(const Game *game);
void bench_net(const Game *games, size_t count);
void bench_matrix(const Game *game, const char *large_path);

#endif
