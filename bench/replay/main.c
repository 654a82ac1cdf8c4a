/* Usage: vfs-replay DROP_IN_LIBRARY GAME...
 * It works in the folder of the recordings. bench/replay/run.sh makes them. */
#include "replay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 9
#define SMALL_READ_BYTES 4096

typedef enum Side {
    PEER,
    OWN_FILES,
    PAKS,
    PEER_ON_ZIPS,
    SIDE_COUNT
} Side;

typedef struct Setup {
    const char *name;
    bool uses_drop_in;
    Storage storage;
} Setup;

static const Setup setups[SIDE_COUNT] = {
    [PEER] = {"PhysicsFS", false, STORAGE_OWN_FILES},
    [OWN_FILES] = {"the game's own files", true, STORAGE_OWN_FILES},
    [PAKS] = {"paks", true, STORAGE_PAKS},
    [PEER_ON_ZIPS] = {"zips", false, STORAGE_ZIPS},
};

typedef struct Row {
    const char *name;
    size_t calls;
    double ms[SIDE_COUNT];
} Row;

static const char *const kinds[] = {"init", "mount",  "open",       "small read", "large read",
                                    "seek", "tell",   "eof",        "length",     "close",
                                    "stat", "exists", "getRealDir", "enumerate",  "other"};
#define KIND_COUNT (sizeof kinds / sizeof *kinds)

static const char *kind_of(const Call *call)
{
    switch (call->operation) {
    case OP_READ: return call->number <= SMALL_READ_BYTES ? "small read" : "large read";
    case OP_UNMOUNT: return "mount";
    case OP_IS_DIRECTORY: return "stat";
    case OP_ENUMERATE_FILES: return "enumerate";
    default: return operation_name(call->operation);
    }
}

static size_t row_of(const Call *call)
{
    size_t row = 0;
    while (row < KIND_COUNT - 1 && strcmp(kinds[row], kind_of(call)) != 0)
        row++;
    return row;
}

/* A new process each time, as for a game, so that nothing is kept from the round before. */
static void play_in_child(const Trace *trace, const char *drop_in, Side side, Outcome *outcomes)
{
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        const char *library = setups[side].uses_drop_in ? drop_in : "libphysfs.so.1";
        play(trace, library, setups[side].storage, outcomes);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        die("a replay failed");
}

static void check_results(const Trace *trace, Side side, const Outcome *got, const Outcome *peers)
{
    for (size_t i = 0; i < trace->count; i++) {
        const Call *call = &trace->calls[i];
        if (got[i].digest != peers[i].digest)
            die("on %s, call %zu differs from PhysicsFS's: %s of %s", setups[side].name, i,
                operation_name(call->operation), trace->calls[call->file].path);
    }
}

/* Fills `best` with each call's least time, for one side after the other. */
static void race(const Trace *trace, const char *drop_in, Outcome *best)
{
    size_t bytes = trace->count * sizeof(Outcome);
    Outcome *got = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (got == MAP_FAILED)
        die("out of memory");
    for (int round = 0; round < ROUNDS; round++) {
        for (Side side = 0; side < SIDE_COUNT; side++) {
            play_in_child(trace, drop_in, side, got);
            Outcome *kept = best + side * trace->count;
            for (size_t i = 0; i < trace->count; i++) {
                if (round == 0 || got[i].ns < kept[i].ns)
                    kept[i] = got[i];
            }
            check_results(trace, side, got, best);
        }
    }
    munmap(got, bytes);
}

static void print_row(const Row *row)
{
    if (row->calls == 0)
        return;
    const double *ms = row->ms;
    printf("  %-11s %7zu %10.3f %10.3f %6.1fx %10.3f %6.1fx %10.3f %6.1fx\n", row->name, row->calls,
           ms[PEER], ms[OWN_FILES], ms[PEER] / ms[OWN_FILES], ms[PAKS], ms[PEER] / ms[PAKS],
           ms[PEER_ON_ZIPS], ms[PEER_ON_ZIPS] / ms[PAKS]);
}

static void add_to_row(Row *row, const Trace *trace, const Outcome *best, size_t index)
{
    row->calls++;
    for (Side side = 0; side < SIDE_COUNT; side++)
        row->ms[side] += (double)best[side * trace->count + index].ns / 1e6;
}

/* Gives the total. */
static Row replay_game(const char *game, const char *drop_in)
{
    Trace trace = trace_load(game);
    Outcome *best = allocate(SIDE_COUNT * trace.count * sizeof *best);
    race(&trace, drop_in, best);

    Row rows[KIND_COUNT] = {0};
    Row total = {.name = "total"};
    for (size_t i = 0; i < trace.count; i++) {
        add_to_row(&rows[row_of(&trace.calls[i])], &trace, best, i);
        add_to_row(&total, &trace, best, i);
    }
    char title[NAME_BYTES];
    (void)snprintf(title, sizeof title, "The PhysicsFS calls of %s, ms", game);
    heading(title,
            "                calls  PhysicsFS  own files               paks       PhysicsFS, zips");
    for (size_t i = 0; i < KIND_COUNT; i++) {
        rows[i].name = kinds[i];
        print_row(&rows[i]);
    }
    print_row(&total);
    free(best);
    trace_free(&trace);
    return total;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc - 2 > MAX_GAMES)
        die("usage: vfs-replay DROP_IN_LIBRARY GAME...");
    size_t count = (size_t)argc - 2;
    double own_ratios[MAX_GAMES];
    double pak_ratios[MAX_GAMES];
    double zip_ratios[MAX_GAMES];
    for (size_t i = 0; i < count; i++) {
        Row total = replay_game(argv[i + 2], argv[1]);
        own_ratios[i] = total.ms[PEER] / total.ms[OWN_FILES];
        pak_ratios[i] = total.ms[PEER] / total.ms[PAKS];
        zip_ratios[i] = total.ms[PEER_ON_ZIPS] / total.ms[PAKS];
    }
    heading("The drop-in over PhysicsFS, as a geometric mean", "");
    verdict("on the games' own files", geometric_mean(own_ratios, count), "x", AT_LEAST, 2);
    verdict("on paks, over the games' own files", geometric_mean(pak_ratios, count), "x", AT_LEAST,
            5);
    verdict("on paks, over zips of the same files", geometric_mean(zip_ratios, count), "x",
            AT_LEAST, 5);
    return EXIT_SUCCESS;
}
