# A built-in: part of libvfs itself.
tree_sources = \
    %D%/container_copy.c %D%/offers.c %D%/path_list.c %D%/paths.h %D%/pattern.c %D%/tree.c \
    %D%/tree.h \
    %D%/device/device.h %D%/device/overlay_read.c %D%/device/overlay_write.c %D%/device/target.c \
    %D%/inspect/glob.c %D%/inspect/inspect.h %D%/inspect/locate.c %D%/inspect/survey.c \
    %D%/inspect/verify.c %D%/inspect/walk.c %D%/inspect/which.c \
    %D%/mounts/descriptor.h %D%/mounts/match.c %D%/mounts/mount.c %D%/mounts/mount.h \
    %D%/mounts/mount_descriptor.c %D%/mounts/mount_list.c %D%/mounts/mount_memory.c \
    %D%/mounts/sections.c %D%/mounts/unmounted.c \
    %D%/overlay/ids.c %D%/overlay/overlay.c %D%/overlay/overlay.h %D%/overlay/overlay_change.c \
    %D%/overlay/roster.c %D%/overlay/roster.h \
    %D%/patches/id_list.c %D%/patches/patch_links.c %D%/patches/patch_order.c \
    %D%/patches/patch_order.h %D%/patches/patches.c %D%/patches/patches.h %D%/patches/replaced.c \
    %D%/search/candidates.c %D%/search/clear_folder.c %D%/search/family.c %D%/search/merge.c \
    %D%/search/name_index.c %D%/search/place.c %D%/search/search.c %D%/search/search.h \
    %D%/sources/claims.c %D%/sources/sources.c %D%/sources/sources.h %D%/sources/strays.c \
    %D%/sources/subfolder.c \
    %D%/watch/watch.c %D%/watch/watch.h %D%/watch/watch_folders.c %D%/watch/watch_mounts.c \
    %D%/watch/watch_stacks.c
if WINDOWS
tree_sources += %D%/mounts/windows_descriptor.c
else
tree_sources += %D%/mounts/posix_descriptor.c
endif
