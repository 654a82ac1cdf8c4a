/* Putting patches above their bases, and passing over the paks that others replace. */
#ifndef VFS_TREE_PATCHES_H
#define VFS_TREE_PATCHES_H

#include "../overlay/overlay.h"

/* patch_order.c */
INTERNAL VfsStatus patches_order(MatchSet *set);
/* Fails if the matches from `first` on, which are of one pattern, hold two versions of one game. */
INTERNAL VfsStatus patches_check_versions(MatchSet *set, size_t first);

/* patches.c */
/* Gives the patches of `added` their bases, and checks those whose bases differ from `old`'s. */
INTERNAL VfsStatus patches_link(Overlay *draft, const Overlay *old, MatchSet *added);
/* Gives bases to the patches that an archive which has gone from `old` had replaced. */
INTERNAL void patches_link_uncovered(Overlay *draft, const Overlay *old);

/* replaced.c */
INTERNAL bool replaces_others(const Match *match);
/* Names, for people, the archive for whose sake the member is passed over. */
INTERNAL const char *replacer_of(const Overlay *overlay, const Member *member);
/* Settles which archives are passed over, now that a set has come or gone. */
INTERNAL VfsStatus pass_over_replaced(Overlay *draft, const MatchSet *changed);

#endif
