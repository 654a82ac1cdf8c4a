/* Makes a patch's data. ../../patch/patch.h has the words.
 *
 *   1. old_files.c lists the old version, and anchors.c takes fingerprints all through it.
 *   2. copies.c finds the files and the long stretches that the old version has exactly.
 *   3. segments.c cuts the rest, the own bytes, into segments.
 *   4. For each, sources.c picks the old bytes most like it, and choice.c the smallest coding.
 *   5. list.c describes it all.
 *
 * Nothing here depends on the number of threads, and no file is held in memory. */
#ifndef VFS_PAK_PATCHER_H
#define VFS_PAK_PATCHER_H

#include "../../patch/patch.h"
#include "../packer.h"
#include "vfs_table.h"

#define NO_OLD_FILE UINT32_MAX
#define MOST_ANCHOR_PLACES 8

typedef struct OldFile {
    Content content;
    PakHash id;
} OldFile;

typedef struct OldPlace {
    uint32_t file; /* or NO_OLD_FILE */
    uint64_t offset;
} OldPlace;

typedef struct OldRange {
    OldPlace start;
    uint64_t size;
} OldRange;

typedef struct OldVersion {
    OldFile *files;
    size_t count;
    size_t capacity;
    uint64_t total_bytes;
    PakHash folders_id; /* the folders' share of its id */
    VfsTable by_path;
    VfsTable by_id;
} OldVersion;

typedef struct Anchors {
    uint64_t gears[256];
    unsigned spacing_bits; /* there is about one anchor in two to this power bytes */
    struct Anchor *items;
    size_t count;
    uint32_t *heads;
    uint32_t head_mask;
} Anchors;

/* Picks anchors from bytes that come in parts. It starts as zeroes. */
typedef struct Roller {
    uint64_t hash;
    uint64_t last_anchor;
} Roller;

/* A stretch of a new file that an old one has exactly. */
typedef struct Copy {
    uint64_t start;
    OldRange old;
} Copy;

/* What is known of an item. */
typedef struct Plan {
    Copy *copies; /* in order; the bytes between them are its own */
    size_t copy_count;
    size_t copy_capacity;
    uint32_t namesake; /* the old file of the same path, or NO_OLD_FILE */
    bool is_moved;
    bool uses_old_bytes;
} Plan;

/* A stretch of own bytes within one block's worth of one file. */
typedef struct Part {
    size_t item;
    uint64_t offset;
    OldPlace guess; /* where it would be in the old version if nothing near it had moved */
    Coding alone;   /* how a full pak would store it */
} Part;

/* The parts that may become one segment. */
typedef struct Job {
    Part *parts;
    size_t part_count;
    const uint8_t *raw;
    size_t raw_bytes;
    uint8_t *stored; /* as much room; if they stay apart, each part has its place as in `raw` */

    bool is_joined;
    Segment joined;
    OldRange *sources;
    bool starts_afresh; /* some old bytes lie under too many patches to build on */
} Job;

typedef struct StoredSegment {
    Segment segment;
    bool is_aligned;
} StoredSegment;

typedef struct Patcher {
    Packer *packer;
    const VfsHost *host;
    OldVersion old;
    Anchors anchors;
    Plan *plans; /* one for each item */

    StoredSegment *segments;
    size_t segment_count;
    size_t segment_capacity;
    OldRange *sources;
    size_t source_count;
    size_t source_capacity;
    bool has_started_afresh;
} Patcher;

static inline uint64_t old_size(const Patcher *patcher, uint32_t file)
{
    return patcher->old.files[file].content.entry.size;
}

/* A patch is made once and downloaded often, so it is compressed harder than a full pak. */
static inline int32_t final_level(const Method *method)
{
    if (!method->codec || method->has_typed_level)
        return method->level;
    return vfs_patch_level(method->codec);
}

/* patcher.c: runs jobs 0 to `count` - 1 in rounds, with a chance to cancel between them. */
VfsStatus patcher_run_jobs(Patcher *patcher, size_t count, VfsJobFunction *job, void *context);

/* old_files.c */
VfsStatus old_version_list(Patcher *patcher);
/* Once the files' ids are known. */
VfsStatus old_version_index_ids(Patcher *patcher);
uint32_t old_version_find_path(const OldVersion *old, PakHash path);
uint32_t old_version_find_id(const OldVersion *old, PakHash id);
void old_version_free(const VfsHost *host, OldVersion *old);

/* anchors.c */
/* Reads all the old files, and also finds their ids. */
VfsStatus anchors_build(Patcher *patcher);
/* Moves `*at` to just after the next anchor. False if there is none before `size`. */
bool anchors_next(const Anchors *anchors, Roller *roller, const uint8_t *bytes, size_t size,
                  size_t *at);
/* Where the old version has the roller's last anchor. Gives MOST_ANCHOR_PLACES at most. */
size_t anchors_find(const Anchors *anchors, const Roller *roller, OldPlace *out);
void anchors_free(const VfsHost *host, Anchors *anchors);

/* copies.c */
VfsStatus copies_find(Patcher *patcher);

/* segments.c */
VfsStatus segments_write(Patcher *patcher);

/* sources.c: fills in the job's `sources`, and their count, size and cost in `joined`. */
VfsStatus sources_choose(const Patcher *patcher, Job *job);

/* choice.c */
VfsStatus choose_coding(Patcher *patcher, unsigned worker, Job *job);

/* differences.c. `out` holds `size` bytes; `*made` is 0 if they would not fit in fewer. */
VfsStatus differences_make(const VfsHost *host, VfsPrefix old, const uint8_t *raw, size_t size,
                           uint8_t *out, size_t *made);

/* list.c */
VfsStatus list_write(Patcher *patcher);

#endif
