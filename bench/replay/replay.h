/* Replays the PhysicsFS calls that recorder.c took from a game. */
#ifndef VFS_BENCH_REPLAY_H
#define VFS_BENCH_REPLAY_H

#include "../bench.h"

typedef enum Operation {
    OP_INIT,
    OP_PERMIT_LINKS,
    OP_MOUNT,
    OP_UNMOUNT,
    OP_OPEN,
    OP_READ,
    OP_SEEK,
    OP_TELL,
    OP_EOF,
    OP_LENGTH,
    OP_SET_BUFFER,
    OP_CLOSE,
    OP_STAT,
    OP_IS_DIRECTORY,
    OP_EXISTS,
    OP_GET_REAL_DIR,
    OP_ENUMERATE,
    OP_ENUMERATE_FILES,
    OPERATION_COUNT
} Operation;

/* What is mounted for the game's installed folders and archives. */
typedef enum Storage {
    STORAGE_OWN_FILES,
    STORAGE_PAKS,
    STORAGE_ZIPS
} Storage;

typedef struct Call {
    Operation operation;
    size_t file; /* the index of the call that opened it */
    uint64_t number;
    char *path;
    char *point;
    /* What a mount takes in place of `path`, when those are used. */
    char *pak;
    char *zip;
} Call;

typedef struct Trace {
    Call *calls;
    size_t count;
    size_t largest_read;
} Trace;

typedef struct Outcome {
    uint64_t digest; /* of the result, and of the bytes or names that came with it */
    uint64_t ns;
} Outcome;

/* trace.c */
const char *operation_name(Operation operation);
/* Reads GAME.trace, and finds the paks and zips in GAME.paks. */
Trace trace_load(const char *game);
void trace_free(Trace *trace);

/* player.c. Loads a libphysfs, makes every call, and leaves the rest to the end of the process. */
void play(const Trace *trace, const char *library_path, Storage storage, Outcome *outcomes);

#endif
