/* Every device and operation beside its peer, on many small files and on one large file. */
#ifndef VFS_BENCH_MATRIX_H
#define VFS_BENCH_MATRIX_H

#include "../bench.h"

#define SIGNING_KEY_FILE "signing.key"

typedef enum InputKind {
    SMALL = 1,
    LARGE = 2,
    BOTH = SMALL | LARGE
} InputKind;

typedef enum Naming {
    AS_STORED,
    IN_CAPITALS,
    AS_LUMPS, /* of a WAD: eight letters, and no folders */
    NAMING_COUNT
} Naming;

/* While its rows run, the current folder has it as plain/ and in each format. old/ is an earlier
 * version, and patched/ a pak of that with the patch that leads on from it. */
typedef struct Input {
    InputKind kind;
    const char *name;
    char *content; /* the files, one after the other */
    Game games[NAMING_COUNT];
    Level levels[NAMING_COUNT];
} Input;

/* inputs.c. It makes the input's folder, and goes into it. */
void input_enter(Input *input, InputKind kind, const Game *game, const char *large_path);
void input_leave(Input *input);

/* matrix.c */
typedef struct Timing {
    double ms;
    double cpu_ms;
} Timing;

typedef struct Row {
    const char *device;
    const char *operation;
    const char *input;
    const char *peer;
    Timing ours;
    Timing theirs;
    const char *plain_peer; /* NULL, or one that does less work than `peer` and is only shown */
    double plain_ms;
} Row;

bool is_wanted(const char *device);
bool has_time_for(int round, double start_ms);
Timing timing_start(void);
void timing_keep_least(Timing *best, Timing start);
void add_row(Row row);

/* operations.c: one contestant's turn at an operation. */
typedef struct Turn {
    const Reader *reader;
    const char *source;
    void *mounted;
    const Level *level;
    const char *content;
    bool is_libvfs; /* only then is an asynchronous operation run as such */
} Turn;

/* What an operation asks of a Reader. */
typedef enum Need {
    MOUNTS = 1 << 0,
    OPENS = 1 << 1,
    LOOKS_UP = 1 << 2,
    LISTS = 1 << 3,
    READS = 1 << 4,
    SEEKS = 1 << 5,
    STREAMS = 1 << 6,
    WRITES = 1 << 7,
    SAVES = 1 << 8,
    LOGS = 1 << 9,
    BATCHES = 1 << 10 /* of libvfs alone */
} Need;

typedef struct Operation {
    const char *name;
    InputKind inputs;
    unsigned needs;
    void (*run)(const Turn *turn);   /* and checks what it got, unless it is whole files */
    void (*check)(const Turn *turn); /* optional, and not timed */
} Operation;

extern const Operation operations[]; /* ends with a NULL name */
unsigned abilities_of(const Reader *reader);

/* devices.c and commands.c */
void race_devices(const Input *input);
void race_commands(const Input *input);
/* Roots the device list of the row at a folder, with no mount. */
void *stack_mount(const char *source);
void stack_unmount(void *mounted);

/* adapters.c: each adapter, and the same calls on a host file. */
extern const Reader stdio_adapter_reader, stdio_reader, sdl_adapter_reader, sdl_reader;

/* checking.c */
extern const Reader overlay_reader;
Reader make_checking_reader(void);

/* lookups.c */
extern const Reader confined_reader, folding_reader;

/* flushing.c: their `save` flushes after half of the file. */
extern const Reader libvfs_flushing_reader, syscall_flushing_reader, checked_log_reader;

/* codecs.c: what it mounts is a folder with the name of a filter. */
extern const Reader codec_reader;
const char *codec_library(const char *filter);

/* http.c: libcurl, and our own nginx on loopback for the current folder. */
extern const Reader curl_reader;
void http_start(void);
const char *http_url(const char *folder); /* lasts until the next call */

#endif
