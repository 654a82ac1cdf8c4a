#include "../tests/support/nginx.h"
#include "bench.h"
#include "vfs_hash.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct CommandLine {
    const char *folder;
    const char *const *words;
} CommandLine;

void must(VfsStatus status)
{
    if (status != VFS_OK)
        die("libvfs: %s", vfs_last_error());
}

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

double cpu_ms(void)
{
    struct timespec own;
    struct rusage children;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1e3 +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e3 +
           (double)own.tv_nsec / 1e6;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t text_bytes = strlen(text);
    size_t suffix_bytes = strlen(suffix);
    return text_bytes >= suffix_bytes && strcmp(text + text_bytes - suffix_bytes, suffix) == 0;
}

void keep_least(double *best, double value)
{
    if (*best == 0 || value < *best)
        *best = value;
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

uint64_t fingerprint(const void *bytes, size_t size)
{
    return vfs_hash_bytes(VFS_HASH_START, bytes, size);
}

const char *current_folder(void)
{
    static char path[VFS_MAX_PATH_BYTES];
    if (!getcwd(path, sizeof path))
        die("no current folder");
    return path;
}

uint64_t file_bytes(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        die("cannot find %s", path);
    return (uint64_t)status.st_size;
}

double time_child(void (*work)(const void *argument), const void *argument, double *peak_mb)
{
    (void)fflush(stdout);
    /* Memory that an earlier part freed would count towards the child's peak. */
    malloc_trim(0);
    double start = now_ms();
    pid_t child = fork();
    if (child == 0) {
        work(argument);
        _exit(0);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
        die("a child process failed");
    if (peak_mb)
        *peak_mb = (double)usage.ru_maxrss * 1024 / 1e6;
    return now_ms() - start;
}

static void execute(const void *argument)
{
    const CommandLine *command = argument;
    char *words[16] = {0};
    for (size_t i = 0; command->words[i]; i++)
        words[i] = strdup(command->words[i]);
    if (words[0] && chdir(command->folder) == 0 &&
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0)
        execvp(words[0], words);
    die("cannot run %s", command->words[0]);
}

double time_command(const char *folder, const char *const *words, double *peak_mb)
{
    sync(); /* nobody pays for what the one before left unwritten */
    return time_child(execute, &(CommandLine){folder, words}, peak_mb);
}

#define BASH(script) ((const char *[]){"bash", "-eo", "pipefail", "-c", script, NULL})

void run_script(const char *script)
{
    time_child(execute, &(CommandLine){".", BASH(script)}, NULL);
}

double time_script(const char *script, double *peak_mb)
{
    return time_command(".", BASH(script), peak_mb);
}

static VfsStatus count_file(void *context, const char *path, VfsKind kind)
{
    Game *game = context;
    if (kind == VFS_KIND_FILE && game->files)
        game->files[game->file_count].path = strdup(path);
    game->file_count += kind == VFS_KIND_FILE;
    return VFS_OK;
}

void game_load(Game *game, const char *name, const char *folder)
{
    *game = (Game){.name = name, .folder = folder};
    (void)snprintf(game->zip, NAME_BYTES, "%s.zip", name);
    (void)snprintf(game->pak, NAME_BYTES, "%s.vfs", name);
    (void)snprintf(game->zstd_pak, NAME_BYTES, "%s-zstd.vfs", name);
    (void)snprintf(game->lz4_pak, NAME_BYTES, "%s-lz4.vfs", name);
    (void)snprintf(game->encrypted_pak, NAME_BYTES, "%s-crypto.vfs", name);
    void *mounted = libvfs_reader.mount(folder);
    must(vfs_walk(shared_vfs(), NULL, "", count_file, game));
    game->files = allocate(game->file_count * sizeof(GameFile));
    game->file_count = 0;
    must(vfs_walk(shared_vfs(), NULL, "", count_file, game));

    size_t largest = 0;
    uint64_t seed = 1;
    for (size_t i = 0; i < game->file_count; i++) {
        VfsBlob blob;
        GameFile file = game->files[i];
        must(vfs_load(shared_vfs(), NULL, file.path, &blob));
        file.size = blob.size;
        file.fingerprint = fingerprint(blob.data, blob.size);
        vfs_blob_free(&blob);
        largest = file.size > largest ? file.size : largest;
        game->total_bytes += file.size;
        size_t place = next_random(&seed) % (i + 1);
        game->files[i] = game->files[place];
        game->files[place] = file;
    }
    game->buffer = allocate(largest);
    libvfs_reader.unmount(mounted);
}

int serve_folder(const char *root, const char *directives)
{
    if (nginx_lack())
        die("this part needs %s", nginx_lack());
    int port = nginx_start(root, false, directives);
    if (port == 0)
        die("cannot start nginx");
    return port;
}
