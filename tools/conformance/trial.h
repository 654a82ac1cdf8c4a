/* The rules that every device keeps, as `vfs test-device` checks them.
 *
 * A rule is a plain row of steps. The first step that fails decides the verdict, and the later ones
 * do nothing. */
#ifndef VFS_TRIAL_H
#define VFS_TRIAL_H

#include "../tool.h"
#include "vfs_codec.h"

#include <stdatomic.h>

#define SAMPLE_BYTES ((size_t)3 << 20)
#define BUFFER_BYTES (VFS_MAX_BLOCK_BYTES + ((size_t)1 << 20)) /* room for a codec to overrun */
#define MAX_SUBJECTS 40
#define MAX_LAYERS 32
#define THREAD_COUNT 4

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef enum Verdict {
    VERDICT_KEPT,
    VERDICT_SKIPPED, /* the stack says that it cannot do this, which is allowed */
    VERDICT_BROKEN
} Verdict;

typedef struct Span {
    const uint8_t *bytes;
    size_t size;
} Span;

/* A file that the reading rules use, and what it has to hold. */
typedef struct Subject {
    char *path;
    Span content;
    VfsBlob loaded; /* holds the content, if the file was found and not written */
} Subject;

typedef struct ScratchPath {
    struct ScratchPath *earlier;
    char path[];
} ScratchPath;

typedef struct Trial {
    Vfs *vfs;
    const char *devices;
    const char *source_folder; /* of --against, or NULL */
    unsigned timeout_seconds;
    const VfsHost *host; /* reaches what a game cannot: layers, handles and threads */
    VfsExtension host_owner;
    VfsLayer *top;
    VfsExtension codec;
    uint64_t seed;
    uint8_t *samples;     /* SAMPLE_BYTES */
    uint8_t *buffer;      /* BUFFER_BYTES */
    char prefix[16];      /* of every name that is written, so that nobody's file is touched */
    char rule_prefix[32]; /* the same and a number, so that no rule meets another's files */
    unsigned rule_count;
    ScratchPath *scratch; /* what has to be removed, the latest first */
    bool has_left_files;
    bool is_writable;
    unsigned write_flags; /* VFS_NO_SYNC, once the stack is known to take it */
    Subject subjects[MAX_SUBJECTS];
    size_t subject_count;
    Verdict verdict;
    char finding[1024];
    char hang_words[512];
} Trial;

typedef struct Coder Coder;
typedef struct Specimen Specimen;
typedef void SubjectCheck(Trial *trial, const Subject *subject, VfsFile *file);
typedef void CoderCheck(Trial *trial, Coder *coder);
typedef bool SpecimenCheck(Trial *trial, const Specimen *specimen); /* whether it applied */

/* It has at least one of the four kinds of check, which run in this order. */
typedef struct Rule {
    const char *name;
    const char *advice; /* for the author of a device that breaks it */
    void (*check)(Trial *trial);
    SubjectCheck *each_subject;
    CoderCheck *each_variant;
    SpecimenCheck *each_specimen;
    const char *why_skipped; /* if it applies to no specimen */
} Rule;

/* reading.c, codec.c and specimen.c */
void on_each_subject(Trial *trial, SubjectCheck *check);
void on_each_variant(Trial *trial, CoderCheck *check);
void on_each_specimen(Trial *trial, SpecimenCheck *check, const char *why_not);

/* Each ends with a NULL name. These use the subjects, and write only if the stack is writable. */
extern const Rule reading_rules[], name_rules[], format_rules[], damage_rules[], failure_rules[];
/* These make files of their own. */
extern const Rule writing_rules[], folder_rules[], listing_rules[], version_rules[], thread_rules[],
    watching_rules[], watcher_rules[], model_rules[];
extern const Rule codec_rules[];
/* Nothing is written to a stack that breaks this one. */
extern const Rule unused_names;
/* These two fill in the subjects. */
extern const Rule writing_subjects, finding_subjects;
/* Later rules are quicker if this one is kept. */
extern const Rule mode_flags;
extern const Rule equal_to_folder;
/* For when the Vfs is destroyed. */
extern const Rule balanced_heap;

/* trial.c */
void trial_start(Trial *trial, Vfs *vfs, const char *devices);
/* From now on a crash or a hang is reported under this name. */
void trial_begin_rule(Trial *trial, const char *name);
void trial_note_progress(const Trial *trial); /* starts the time limit anew */
void trial_remove_files(Trial *trial);
void trial_end(Trial *trial);
uint64_t trial_random(Trial *trial);
/* Variants differ in nearly every byte. Parts compress, and parts do not. */
Span trial_sample(const Trial *trial, size_t variant, size_t size);
/* A path of this rule's own. It and its folders are removed afterwards. */
const char *trial_path(Trial *trial, const char *name);

static inline bool goes_on(const Trial *trial)
{
    return trial->verdict == VERDICT_KEPT;
}

/* These two are small, to fit any store. */
static inline Span old_bytes(const Trial *trial)
{
    return trial_sample(trial, 11, 5000);
}

static inline Span new_bytes(const Trial *trial)
{
    return trial_sample(trial, 12, 4500);
}

static inline bool spans_are_equal(Span left, Span right)
{
    if (!left.bytes || !right.bytes)
        return left.size == 0 && right.size == 0;
    return left.size == right.size && memcmp(left.bytes, right.bytes, left.size) == 0;
}

bool is_declined(VfsStatus status); /* the stack cannot do that, or is full */
/* These return whether the rule goes on. */
bool decide(Trial *trial, Verdict verdict, const char *format, ...) VFS_PRINTF(3, 4);
bool must_succeed(Trial *trial, VfsStatus status, const char *call);
bool may_decline(Trial *trial, VfsStatus status, const char *call);
bool must_refuse(Trial *trial, VfsStatus status, const char *what); /* with any status */
bool must_fail(Trial *trial, VfsStatus status, VfsStatus wanted, const char *what);
bool must_fail_or_decline(Trial *trial, VfsStatus status, VfsStatus wanted, const char *what);
/* `got` bytes were read at `offset`, where `size` were asked for. */
bool must_match(Trial *trial, const Subject *subject, uint64_t offset, size_t size, Span got);
bool must_equal(Trial *trial, const char *path, Span wanted, Span got);

/* steps.c */
/* NULL once the rule has ended. The two after it take that. */
VfsFile *step_open(Trial *trial, const char *path, unsigned mode);
void step_write(Trial *trial, VfsFile *file, Span content);
void step_close(Trial *trial, VfsFile *file);
void step_save_with(Trial *trial, const char *path, unsigned mode, Span content);
void step_save(Trial *trial, const char *path, Span content);
/* Both give the trial_path of `name`. The file holds the old bytes. */
const char *step_new_file(Trial *trial, const char *name);
const char *step_new_folder(Trial *trial, const char *name);
void step_remove(Trial *trial, const char *path);
void step_rename(Trial *trial, const char *from, const char *to);
VfsStat step_stat(Trial *trial, const char *path);
VfsListing step_list(Trial *trial, const char *folder);
void step_expect(Trial *trial, const char *path, Span content);
void step_expect_none(Trial *trial, const char *path);
void step_expect_folder(Trial *trial, const char *path);
void step_expect_listed(Trial *trial, const char *path, VfsKind kind); /* 0 for not at all */
/* In the root, only the names of this rule count. */
void step_expect_count(Trial *trial, const char *folder, size_t count);
void step_pause(void); /* of a few milliseconds, between tries */
/* These three judge nothing. A file that opens is closed, and so committed. */
VfsStatus try_opening(const Trial *trial, const char *path, unsigned mode);
VfsStatus try_saving(const Trial *trial, const char *path, unsigned mode, Span content);
VfsStatus try_listing(const Trial *trial, const char *path);
VfsKind kind_in(const VfsListing *listing, const char *name); /* 0 if it is not there */

/* layers.c */
/* The way of one open file down the stack, as far as its source or its archive. */
typedef struct Descent {
    VfsHandle *handles[MAX_LAYERS];
    VfsFileDevice devices[MAX_LAYERS]; /* zeroes for an instance with a name of its own */
    size_t count;
} Descent;

VfsStatus layers_start(Trial *trial); /* finds the host */
void layers_end(Trial *trial);
bool descent_open(Trial *trial, const char *path, Descent *out); /* whether the rule goes on */
void descent_close(const Trial *trial, Descent *descent);
/* Whether the stack may open this file by a name in another letter case. */
bool may_ignore_case(Trial *trial, const char *path);

/* watching.c */
/* The source of this file, and its watch. NULL, with the rule skipped, if it has none. */
VfsLayer *find_watched_source(Trial *trial, const char *path, VfsExtension *out);
double report_deadline(const Trial *trial); /* for a change that is made now */

/* threads.c: runs `job` on THREAD_COUNT threads that start together, with their numbers. */
typedef VfsStatus ThreadFunction(const Trial *trial, const void *context, size_t number);
void step_on_threads(Trial *trial, ThreadFunction *job, const void *context);

/* heap.c: an allocator that counts its blocks, guards their ends, and can be made to fail. */
void *heap_reallocate(void *context, void *memory, size_t size);
void heap_release(void *context, void *memory);
size_t heap_block_count(void);
void heap_begin_period(const char *name); /* a leak's report names the period of its block */
extern atomic_long heap_countdown;

/* A countdown that is set to N makes the Nth call fail, and is positive until then. */
static inline bool countdown_ends(atomic_long *countdown)
{
    return *countdown > 0 && atomic_fetch_sub(countdown, 1) == 1;
}

#endif
