/* Opening what a mount's source names or matches, and telling what to leave out. */
#ifndef VFS_TREE_SOURCES_H
#define VFS_TREE_SOURCES_H

#include "../mounts/mount.h"

/* sources.c: each of these adds what a source names or matches to `into`. */
INTERNAL VfsStatus sources_open(Vfs *vfs, const MatchRequest *request, MatchSet *into);
/* The source is an `archives` option, whose files `model` is to read in the layer below it. */
INTERNAL VfsStatus sources_open_archives(Layer *model, const MatchRequest *request, MatchSet *into);

/* claims.c */
typedef struct Claim {
    Name source;
    char file[VFS_MAX_PATH_BYTES];
    const char *inner_path; /* what follows `file` in the path; NULL if nothing is claimed */
} Claim;
/* Whether paths at this location may be, or lead into, files that a source claims. */
INTERNAL bool claims_apply(const Location *location, bool names_devices);
/* For a path that is missing or cannot be mounted as it is: lets optional plugins have a say. */
INTERNAL VfsStatus claims_load_optional(const Location *location, const char *path,
                                        bool is_written);
INTERNAL VfsStatus claim_find(const Location *location, const char *path, Claim *out);
/* Gives the path's location in the source that claims it. End it whatever the result. */
INTERNAL VfsStatus claim_begin(const Claim *claim, const Location *outer, bool is_written,
                               Location *out);
/* `open_folder` for any location, also one inside a claimed file. Release `*out` after a failure
 * too. */
INTERNAL VfsStatus claim_open_folder(const Location *location, const char *path, bool checks_trust,
                                     Layer **out);

/* strays.c */
/* Why a name alone rules a match out, or NULL. */
INTERNAL const char *stray_reason_by_name(const char *name, VfsKind kind);
/* Whether a browser is still downloading the file for which this empty one keeps the name. */
INTERNAL VfsStatus stray_awaits_download(Layer *source, const char *path, bool *out);
/* VFS_ERROR_DENIED for a folder that may not be read. */
INTERNAL VfsStatus stray_check_folder(Layer *source, const char *path);
/* A stray is no archive by its content, nor one that is wiped or whose plugin is not loaded. */
INTERNAL VfsStatus stray_check_content(Layer *source, const char *path, bool *is_stray);
/* Keeps `endings` true for a match that joins the set. */
INTERNAL void stray_note_ending(MatchSet *set, const Match *match);
/* Whether it has skipped a file that a lower mount could show to be named like a patch. */
INTERNAL bool set_has_strays(const MatchSet *set);
/* Whether the name ends as archives usually do, or as one in the set does. */
INTERNAL bool stray_has_archive_name(const MatchSet *set, const char *path);
/* Fails if a mount has skipped a file that is named like an archive in a lower one, and so may be a
 * patch of it. Either mount may be the one that is `added`. */
INTERNAL VfsStatus strays_check_overlay(const Overlay *overlay, const MatchSet *added);

/* subfolder.c */
/* Does what the mount's `ignores_case` and `from` ask, and moves the caller's reference up if that
 * adds layers. */
INTERNAL VfsStatus subfolder_enter(const VfsMount *mount, bool is_pattern, Layer **top);
/* Shows one folder of `*top`, which nobody else holds yet, and moves the caller's reference up. */
INTERNAL VfsStatus subfolder_push(const char *path, Layer **top);
/* The folder of the layer below that this one shows; "" if `subfolder_enter` did not make it. */
INTERNAL const char *subfolder_of(const Layer *layer);

#endif
