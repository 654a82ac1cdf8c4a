/* The compression filters, through the command, beside the tools of their formats. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

typedef struct Format {
    const char *stack;
    const char *tool;
    size_t sample_mib;
    int write_rounds;
    int read_rounds;
    double least_foreign_ratio; /* over the tool, in reading the tool's own file */
} Format;

/* An equal share of each game's files, in their shuffled order. */
static void make_sample(const Game *games, size_t count, size_t sample_bytes)
{
    VfsFile *sample = NULL;
    must(vfs_open(shared_vfs(), "disk", "sample", VFS_WRITE, &sample));
    for (const Game *game = games; game < games + count; game++) {
        void *mounted = libvfs_reader.mount(game->folder);
        for (size_t i = 0, bytes = 0; i < game->file_count && bytes < sample_bytes / count; i++) {
            read_file(&libvfs_reader, mounted, &game->files[i], game->buffer);
            must(vfs_write(sample, game->buffer, game->files[i].size));
            bytes += game->files[i].size;
        }
        libvfs_reader.unmount(mounted);
    }
    must(vfs_close(sample));
}

static void race(const char *ours, const char *theirs, int rounds, double *best_ms)
{
    best_ms[0] = best_ms[1] = 0;
    for (int round = 0; round < rounds; round++) {
        keep_least(&best_ms[0], time_script(ours, NULL));
        keep_least(&best_ms[1], time_script(theirs, NULL));
    }
}

static void bench_format(const Format *format)
{
    double write_ms[2];
    double own_ms[2];
    double foreign_ms[2];
    setenv("stack", format->stack, 1);
    setenv("tool", format->tool, 1);
    /* Our close waits for the drive, so the tool's output is synced too. */
    race("vfs -d $stack put ours < sample", "$tool -c sample > theirs; sync theirs",
         format->write_rounds, write_ms);
    run_script("vfs -d $stack cat theirs | cmp - sample; $tool -d < ours | cmp - sample");
    race("vfs -d $stack cat ours", "$tool -dc ours", format->read_rounds, own_ms);
    race("vfs -d $stack cat theirs", "$tool -dc theirs", format->read_rounds, foreign_ms);

    printf("  %-6s %7.0f %7.0f %9.0f %7.0f %10.0f %7.0f %8.1f %7.1f %7.1f\n", format->tool,
           write_ms[0], write_ms[1], own_ms[0], own_ms[1], foreign_ms[0], foreign_ms[1],
           (double)file_bytes("sample") / 1e6, (double)file_bytes("ours") / 1e6,
           (double)file_bytes("theirs") / 1e6);
    verdict("writing", write_ms[1] / write_ms[0], "x", AT_LEAST, 1);
    verdict("reading our file", own_ms[1] / own_ms[0], "x", AT_LEAST, 1.6);
    verdict("reading the tool's file", foreign_ms[1] / foreign_ms[0], "x", AT_LEAST,
            format->least_foreign_ratio);
}

void bench_streams(const Game *games, size_t count)
{
    /* An xz file is one block, and we use the tool's own decoder. That is a tie, which noise
     * decides. */
    static const Format formats[] = {{"zstd:disk", "zstd", 90, 3, 15, 1},
                                     {"gzip:disk", "gzip", 90, 1, 3, 1},
                                     {"lzma:disk", "xz", 24, 1, 3, 0.95}};
    heading(
        "Compression filters beside the tools (ms)",
        "               write        read ours       read theirs              MB\n"
        "  tool       vfs    tool       vfs    tool        vfs    tool      raw    ours  theirs");
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        make_sample(games, count, formats[i].sample_mib << 20);
        bench_format(&formats[i]);
    }
}

#define HUGE_CONTENT "(while cat \"$large\"; do :; done; true) | head -c 5000000000"
#define HUGE_STACK "vfs " KEY_OPTION " -d zstd:crypto:disk"

/* The peak is that of the largest process in each pipe. */
void bench_huge_stream(const char *large_path)
{
    double write_mb = 0;
    double read_mb = 0;
    setenv("large", large_path, 1);
    double write_ms = time_script(HUGE_CONTENT " | " HUGE_STACK " put huge", &write_mb);
    double read_ms = time_script(HUGE_STACK " cat huge | cmp - <(" HUGE_CONTENT ")", &read_mb);
    (void)remove("huge");
    heading("5 GB through zstd:crypto:disk", "");
    printf("  written in %.1f s, read and compared in %.1f s\n", write_ms / 1e3, read_ms / 1e3);
    verdict("peak memory", fmax(write_mb, read_mb), " MB", AT_MOST, 64);
}
