disk_sources = \
    %D%/attributes.c %D%/disk.c %D%/disk.h %D%/edit.c %D%/folder.c %D%/names.c %D%/read.c
disk_watch_sources = \
    %D%/watch.c %D%/watch.h %D%/watch_examine.c %D%/watch_nodes.c %D%/watch_scan.c
disk_posix_sources = \
    %D%/posix.h %D%/posix_access.c %D%/posix_commit.c %D%/posix_edit.c %D%/posix_folder.c \
    %D%/posix_path.c %D%/posix_pool.c %D%/posix_read.c %D%/posix_rename.c %D%/posix_root.c \
    %D%/posix_sync.c %D%/posix_temporary.c %D%/posix_types.h %D%/posix_write.c

modules += plugins/disk.la
plugins_disk_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
plugins_disk_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_disk_la_LIBADD = sdk/libtemporary.la
plugins_disk_la_SOURCES = $(disk_sources)
if WINDOWS
plugins_disk_la_SOURCES += $(disk_watch_sources) \
    %D%/windows_access.c %D%/windows_disk.h %D%/windows_edit.c %D%/windows_error.c \
    %D%/windows_folder.c %D%/windows_names.c %D%/windows_path.c %D%/windows_read.c \
    %D%/windows_root.c %D%/windows_types.h %D%/windows_watch.c %D%/windows_write.c
else
plugins_disk_la_SOURCES += $(disk_posix_sources)
if WEB
plugins_disk_la_SOURCES += %D%/web_lock.c
endif
if HAVE_LINUX_KERNEL
plugins_disk_la_SOURCES += $(disk_watch_sources) \
    %D%/kernel_linux.c %D%/kernel_linux_xattr.c %D%/watch_folders.c %D%/watch_linux.c \
    %D%/name_watch.c %D%/name_watch.h %D%/name_waypoints.c
else
plugins_disk_la_SOURCES += $(disk_watch_sources) %D%/kernel_generic.c %D%/watch_generic.c
endif
endif
