# A built-in: part of libvfs itself.
tree_sources = \
    %D%/walk.c \
    %D%/patch_order.c %D%/replaced.c \
    %D%/claims.c %D%/container_copy.c %D%/offers.c %D%/watch_stacks.c \
    %D%/glob.c %D%/locate.c %D%/match.c %D%/merge.c %D%/mount.c %D%/mount_memory.c \
    %D%/name_index.c %D%/overlay.c %D%/overlay_read.c %D%/overlay_write.c %D%/patches.c \
    %D%/path_list.c %D%/pattern.c %D%/search.c %D%/sections.c %D%/sources.c %D%/survey.c \
    %D%/tree.c %D%/tree.h %D%/unmounted.c %D%/verify.c %D%/watch.c %D%/watch.h %D%/watch_folders.c \
    %D%/mount_list.c %D%/strays.c %D%/target.c %D%/subfolder.c %D%/which.c
tree_sources += %D%/clear_folder.c
tree_sources += %D%/candidates.c %D%/family.c %D%/ids.c %D%/overlay_change.c %D%/place.c \
    %D%/roster.c %D%/roster.h %D%/id_list.c %D%/watch_mounts.c %D%/patch_links.c %D%/patch_order.h
tree_sources += %D%/descriptor.h %D%/mount_descriptor.c
if WINDOWS
tree_sources += %D%/windows_descriptor.c
else
tree_sources += %D%/posix_descriptor.c
endif
