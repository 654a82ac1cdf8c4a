/* Questions about many layers or many paths. */
#ifndef VFS_TREE_INSPECT_H
#define VFS_TREE_INSPECT_H

#include "../overlay/overlay.h"

/* locate.c */
/* Gives what a path stands for at `layer_bottom`, after the filters that change names. */
INTERNAL VfsStatus layer_translate(Layer *layer, const char *path, VfsPathFunction *found,
                                   void *context);
/* As `vfs_path_inside`, but takes any spelling of the folder if the layer ignores case. */
INTERNAL const char *layer_path_inside(const Layer *layer, const char *path, const char *folder);
INTERNAL VfsStatus layer_locate(Layer *layer, const char *path, StoredExtent *out);
/* For one who only sorts. Zeroes after a failure. */
INTERNAL VfsStatus layer_position(Layer *layer, const char *path, VfsPosition *out);

/* survey.c */
INTERNAL const VfsSurvey *survey_functions(void);
/* Once the sets are out of the draft and in it. Either may be NULL. */
INTERNAL void survey_count_change(Overlay *draft, const MatchSet *removed, const MatchSet *added);

/* walk.c: visits entries of every kind, but enters only folders that are shown or are second paths.
 * Its own failures name the folder. */
typedef VfsStatus EntryFunction(void *context, const char *path, const VfsEntry *entry);
INTERNAL VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit,
                                void *context);

/* A layer as one call sees it that asks about many paths. Set the layer, and leave the rest zeroes.
 */
typedef struct LayerView {
    VfsLayer *layer;
    Overlay *overlay;    /* that the layer had, if it is one */
    NameIndex *snapshot; /* of that, if it has many folders */
} LayerView;

/* From now on it may be asked only about what lies under the folder. Does nothing a second time. */
INTERNAL void view_take_snapshot(LayerView *view, const char *folder);
INTERNAL VfsStatus view_find_kind(const LayerView *view, const char *path, VfsKind *out);
INTERNAL VfsStatus view_list(const LayerView *view, const char *path, VfsListing *out);
/* The same as `listing_walk`. */
INTERNAL VfsStatus view_walk(const LayerView *view, const char *path, EntryFunction *visit,
                             void *context);
INTERNAL void view_end(LayerView *view);

/* glob.c */
typedef struct GlobJudge {
    /* Is asked about each entry that a wildcard matches, also one that cannot be opened. Returns
     * VFS_ERROR_NOT_FOUND to leave it out. `takes_any_ending` if that name of the pattern ends in
     * a star. */
    VfsStatus (*admit)(void *context, const char *path, const VfsEntry *entry,
                       bool takes_any_ending);
    void *context;
} GlobJudge;
/* With a `judge` it finds sources: ASCII case is ignored, a name that exists as typed is no
 * pattern, `**` is `*`, and a wildcard passes over names that start with a dot. */
INTERNAL VfsStatus glob_find(Layer *layer, const char *pattern, const GlobJudge *judge,
                             VfsListing *out);

#endif
