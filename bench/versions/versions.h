/* Patches between real versions. bench/run.sh fetches them, and lists them in PAIR_LIST. */
#ifndef VFS_BENCH_VERSIONS_H
#define VFS_BENCH_VERSIONS_H

#include "../bench.h"

#define PAIR_LIST "pairs"
#define PAIR_NAME_BYTES 64

typedef struct Delta {
    double bytes; /* 0 if it was not made */
    double cpu_ms;
} Delta;

typedef enum Rival {
    RIVAL_ZSTD_3,
    RIVAL_ZSTD_19,
    RIVAL_XDELTA3,
    RIVAL_BSDIFF,
    RIVAL_COUNT
} Rival;

typedef struct Pair {
    char name[PAIR_NAME_BYTES];
    char old[NAME_BYTES]; /* these three are folders */
    char new[NAME_BYTES];
    char work[NAME_BYTES];
    Game game; /* the new version */
    double hdiffpatch_bytes;
    Delta ours;
    Delta rivals[RIVAL_COUNT];
} Pair;

typedef struct Pairs {
    Pair all[MAX_GAMES];
    size_t count;
} Pairs;

/* versions.c. Each pair's `work` lies in `work_folder`. */
void list_pairs(Pairs *pairs, const char *work_folder);
/* Sets $old, $new and $work for the scripts that follow. */
void pair_choose(const Pair *pair);
Delta make_delta(const Pair *pair, const char *script, const char *name_in_work);

/* rivals.c: fills in `rivals`. */
void race_rivals(Pair *pair);

/* memory.c */
void bench_patch_memory(const Pair *pair);

#endif
