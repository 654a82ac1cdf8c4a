include_HEADERS += %D%/vfs.h %D%/vfs_async.h
lib_LTLIBRARIES = libvfs.la

libvfs_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/%D% -DVFS_API=VFS_EXPORT \
    -DVFS_CONFIG_FILE='"$(sysconfdir)/vfs.conf"' -DVFS_PLUGIN_FOLDER='"$(plugindir)"'
libvfs_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
libvfs_la_LDFLAGS = -version-info 0:0:0 -no-undefined
libvfs_la_LIBADD = $(DL_LIBS)
libvfs_la_SOURCES = \
    %D%/host.c %D%/vfs.c %D%/state.h %D%/os/os.h \
    %D%/base/error.c %D%/base/error.h %D%/base/memory.c %D%/base/path.c %D%/base/path.h \
    %D%/base/host_path.c %D%/base/pattern.c %D%/base/secrets.c %D%/base/text.c %D%/base/text.h \
    %D%/registry/alias.c %D%/registry/instance.c %D%/registry/module.c %D%/registry/plugins.c \
    %D%/registry/registry.c %D%/registry/registry.h \
    %D%/config/check.c %D%/config/config.c %D%/config/config.h %D%/config/syntax.c \
    %D%/stack/dispatch.c %D%/stack/handle.c %D%/stack/layer.c %D%/stack/listing.c \
    %D%/stack/listing.h %D%/stack/nesting.c %D%/stack/rewrite.c %D%/stack/stack.c %D%/stack/stack.h \
    %D%/tree/archives.c %D%/tree/inspect.c %D%/tree/locate.c %D%/tree/mount.c \
    %D%/tree/mount_memory.c %D%/tree/name_index.c %D%/tree/overlay.c %D%/tree/overlay_read.c \
    %D%/tree/overlay_write.c %D%/tree/patches.c %D%/tree/probe.c %D%/tree/search.c \
    %D%/tree/source.c %D%/tree/suppliers.c %D%/tree/survey.c %D%/tree/tree.h \
    %D%/tree/unmounted.c \
    %D%/files/call.c %D%/files/file.c %D%/files/file.h %D%/files/glob.c %D%/files/load.c \
    %D%/async/async.h %D%/async/batch.c %D%/async/queue.c %D%/async/request.c %D%/async/submit.c \
    %D%/async/tasks.c %D%/async/transfer.c %D%/async/workers.c %D%/async/workers.h \
    %D%/watch/folders.c %D%/watch/watch.c %D%/watch/watch.h
if WINDOWS
# Or its thread-local variables would need one more DLL.
libvfs_la_LDFLAGS += -Wc,-static-libgcc
libvfs_la_SOURCES += \
    %D%/os/windows_module.c %D%/os/windows_path.c %D%/os/windows_thread.c %D%/os/windows_types.h
else
libvfs_la_SOURCES += \
    %D%/os/posix_module.c %D%/os/posix_path.c %D%/os/posix_thread.c %D%/os/posix_types.h
endif

# The two paths above are compiled in, so a new prefix must rebuild their users.
%D%/libvfs_la-vfs.lo %D%/config/libvfs_la-check.lo: Makefile
