/* The scenarios of the sweeps, and the files that they share. */
#ifndef VFS_SCENARIOS_H
#define VFS_SCENARIOS_H

#include "round.h"

/* ---- world.c ----
 * The folder "source" has the file TEXT among others, and so has each archive in "in".
 * "stale" has other bytes under that name. "newer" is "source" after some work on it. */

typedef struct World {
    Bytes text;
    Bytes raw;
    Bytes newer_text;
    Bytes numbers; /* NUMBERS, alone in the folder "single" */
    Bytes big;     /* BIG in "in/big.vfs", which several workers share */
} World;

extern World world;

void world_build(void);
/* The round's Vfs, made out of the fault's reach. It has no workers, so that the calls come in the
 * same order each round. */
Vfs *world_enter(void);

Bytes bytes_of(const char *string);
bool are_equal(Bytes one, Bytes other);
void copy_file(const char *from, const char *to);
/* Attempts to load the file, and expects these bytes. */
void attempt_load(Vfs *vfs, const char *devices, const char *path, Bytes expected);
/* Frees the listing, and expects the usual names and kinds. */
void expect_usual_listing(VfsListing *listing);

/* ---- reading.c ---- */
void play_start(const char *unused);
void play_mount(const char *source);
void play_inspect(const char *source);
void play_stack(const char *devices);
void play_patched_tree(const char *unused);
void play_mods(const char *unused);
void play_optional_mods(const char *unused);
void play_nested_archives(const char *unused);
void play_many_archives(const char *unused);
void play_async(const char *worker_count);
void play_watched_folder(const char *folder);
void play_watched_paks(const char *pattern);

/* ---- updating.c ---- */
void play_publish(const char *unused);
void play_update(const char *route);

/* ---- saving.c ---- */
/* Whether the failed attempt says that only the last sync went wrong. */
bool is_made_but_unsynced(void);
void play_saves(const char *devices);
void play_filter(const char *filter);
void play_folders(const char *devices);
void play_save_through_link(const char *unused);
void play_portable_disk(const char *unused);
void play_net(const char *unused);

/* ---- packing.c ---- */
void play_pack(const char *source);
void play_codec(const char *codec);
void play_pack_on_threads(const char *source);
void play_pack_v1(const char *unused);
void play_patch(const char *base);
void play_pack_into_source(const char *unused);
void play_refused_packs(const char *unused);
void play_in_place(const char *unused);

/* ---- patching.c ---- */
/* In "chain": a pak and two patches. It needs zstd. */
void put_patch_chain(Vfs *vfs);
void play_patch_on_chain(const char *bases);
void play_pack_with_reuse(const char *old);
void play_patch_chain(const char *unused);
void play_replaced_patch(const char *unused);
void play_version_2(const char *unused);

#endif
