/* PPMd, variant H, by Dmitry Shkarin, with the range coder of 7z.
 *
 * The model predicts a byte from the contexts that end at it, longest first. A context that has not
 * seen the byte codes an escape, and leaves it to the next shorter one. The decoder has to build
 * the very model that the encoder did, and to run out of memory at the same byte. So every constant
 * and rounding here is part of the format, and so is the allocator. */
#ifndef VFS_ARCHIVE_7Z_PPMD_H
#define VFS_ARCHIVE_7Z_PPMD_H

#include "vfs_plugin.h"

/* ---- Memory ---- */

#define PPMD_UNIT_BYTES 12U /* a context, or two states */
#define PPMD_SIZE_CLASSES 38
#define PPMD_MOST_UNITS 128

/* A unit holds one type after another, and is looked at without knowing which. */
#define PPMD_IN_ARENA VFS_MAY_ALIAS

typedef uint32_t PpmdRef; /* an offset in the arena, or 0 for none */

/* From the bottom: the text so far, free room, states, more free room, contexts. */
typedef struct PpmdArena {
    uint8_t *base;
    uint32_t size;
    PpmdRef text_end;
    PpmdRef units_start;
    PpmdRef gap_start;
    PpmdRef gap_end;
    unsigned misses_until_merge;
    PpmdRef free_lists[PPMD_SIZE_CLASSES];
    uint8_t class_units[PPMD_SIZE_CLASSES];
    uint8_t class_of[PPMD_MOST_UNITS + 1]; /* the smallest that holds so many units */
} PpmdArena;

/* ppmd_memory.c. Those that allocate give 0 when the arena is full. Free `base` when done. */
VfsStatus ppmd_arena_start(PpmdArena *arena, const VfsHost *host, uint32_t size);
void ppmd_arena_clear(PpmdArena *arena);
PpmdRef ppmd_allocate_context(PpmdArena *arena);
PpmdRef ppmd_allocate(PpmdArena *arena, unsigned units);
PpmdRef ppmd_grow_by_one(PpmdArena *arena, PpmdRef block, unsigned units);
PpmdRef ppmd_shrink(PpmdArena *arena, PpmdRef block, unsigned units, unsigned new_units);
void ppmd_release(PpmdArena *arena, PpmdRef block, unsigned units);

/* ---- The model ---- */

#define PPMD_LEAST_ORDER 2
#define PPMD_MOST_ORDER 64
#define PPMD_SYMBOLS 256U

/* A byte that a context has seen. */
typedef struct PPMD_IN_ARENA PpmdState {
    uint8_t symbol;
    uint8_t frequency;
    /* The context that it leads to or, until that is made, where the text went on. */
    uint16_t successor_low;
    uint16_t successor_high;
} PpmdState;

/* With one state, that is kept in place of `total` and `states`. */
typedef struct PPMD_IN_ARENA PpmdContext {
    uint16_t state_count;
    uint16_t total; /* of the frequencies, with that of the escape */
    PpmdRef states;
    PpmdRef suffix; /* the context that is one byte shorter */
} PpmdContext;

typedef struct PpmdModel {
    PpmdArena arena;
    unsigned most_order;
    PpmdContext *longest; /* where the search for this byte began */
    PpmdContext *context; /* where it has got to */
    PpmdState *found;
    unsigned order_fall;   /* how much shorter `context` is than it may be */
    unsigned first_escape; /* the escape's frequency, for a context that gets its second state */
    bool is_full;          /* so it has to be restarted before the next byte */
} PpmdModel;

static inline PpmdContext *ppmd_context(const PpmdModel *model, PpmdRef ref)
{
    return (PpmdContext *)(void *)(model->arena.base + ref);
}

static inline PpmdState *ppmd_states(const PpmdModel *model, PpmdContext *context)
{
    if (context->state_count == 1)
        return (PpmdState *)(void *)&context->total;
    return (PpmdState *)(void *)(model->arena.base + context->states);
}

/* ppmd_model.c */
void ppmd_restart(PpmdModel *model);

typedef enum PpmdHit {
    PPMD_HIT_ONLY,  /* the one state of the longest context */
    PPMD_HIT_FIRST, /* the first of several there */
    PPMD_HIT_LATER,
    PPMD_HIT_AFTER_ESCAPE
} PpmdHit;

/* Learns that `state`, of the model's `context`, came next, and moves on past it. */
void ppmd_learn(PpmdModel *model, PpmdState *state, PpmdHit hit);

#endif
