/* Runs the rows for each input, and ranks them. */
#include "matrix.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ROWS 512
#define MOST_GAP 3
#define MOST_ROUNDS 9
#define ENOUGH_MS 150    /* for a row; one that is slower gets two rounds */
#define TOO_LONG_MS 1000 /* or only one */

static Row rows[MAX_ROWS];
static size_t row_count;

/* VFS_BENCH_DEVICE=zstd, say, runs only the rows of that device. */
bool is_wanted(const char *device)
{
    const char *only = getenv("VFS_BENCH_DEVICE");
    return !only || strcmp(only, device) == 0;
}

bool has_time_for(int round, double start_ms)
{
    return round == 0 ||
           (round < MOST_ROUNDS && now_ms() - start_ms < (round < 2 ? TOO_LONG_MS : ENOUGH_MS));
}

Timing timing_start(void)
{
    double used_ms = cpu_ms();
    return (Timing){now_ms(), used_ms};
}

void timing_keep_least(Timing *best, Timing start)
{
    keep_least(&best->ms, now_ms() - start.ms);
    keep_least(&best->cpu_ms, cpu_ms() - start.cpu_ms);
}

void add_row(Row row)
{
    if (row_count == MAX_ROWS)
        die("the matrix has more than %d rows", MAX_ROWS);
    rows[row_count++] = row;
}

static double gap(const Row *row)
{
    return row->ours.ms / row->theirs.ms;
}

static int worst_first(const void *left, const void *right)
{
    return (gap(left) < gap(right)) - (gap(left) > gap(right));
}

static void print_row(const Row *row)
{
    printf("  %7.2f %7.2f  %-14s %-16s %-5s %9.3f %9.3f  %s", gap(row),
           row->ours.cpu_ms / row->theirs.cpu_ms, row->device, row->operation, row->input,
           row->ours.ms, row->theirs.ms, row->peer);
    if (row->plain_peer)
        printf(" (%s alone: %.3f)", row->plain_peer, row->plain_ms);
    putchar('\n');
}

void bench_matrix(const Game *game, const char *large_path)
{
    run_script("rm -rf matrix");
    http_start();
    for (InputKind kind = SMALL; kind <= LARGE; kind++) {
        Input input;
        input_enter(&input, kind, game, large_path);
        race_devices(&input);
        race_commands(&input);
        input_leave(&input);
    }
    qsort(rows, row_count, sizeof *rows, worst_first);
    heading("Every device and operation, worst first. A gap is our time over the peer's (ms)",
            "      gap  in CPU  device         operation        input      ours      peer");
    size_t slow_count = 0;
    for (const Row *row = rows; row < rows + row_count; row++) {
        print_row(row);
        slow_count += gap(row) > MOST_GAP;
    }
    verdict("rows over 3x", (double)slow_count, "", AT_MOST, 0);
}
