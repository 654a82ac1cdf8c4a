include_HEADERS += include/vfs.h include/vfs_async.h include/vfs_io.h
if SHARED
lib_LTLIBRARIES = libvfs.la
noinst_LTLIBRARIES += %D%/libcore.la
endif

libvfs_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/include -I$(srcdir)/%D% -DVFS_API=VFS_EXPORT \
    -DVFS_CONFIG_FILE='"$(sysconfdir)/vfs.conf"' -DVFS_PLUGIN_FOLDER='"$(plugindir)"'
libvfs_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
libvfs_la_LDFLAGS = -version-info 0:0:0 -no-undefined
libvfs_la_LIBADD = %D%/libcore.la
libvfs_la_SOURCES = %D%/builtins.c $(async_sources) $(compose_sources) $(edit_sources) \
    $(manage_sources) $(tree_sources)

# All of the core but its list of built-ins, so that a test can link it alone.
core_libcore_la_CPPFLAGS = $(libvfs_la_CPPFLAGS)
core_libcore_la_CFLAGS = $(libvfs_la_CFLAGS)
core_libcore_la_LIBADD = $(DL_LIBS)
core_libcore_la_SOURCES = \
    %D%/base/error.c %D%/base/error.h %D%/base/host_path.c %D%/base/memory.c %D%/base/memory.h \
    %D%/base/path.c %D%/base/path.h %D%/base/state.h %D%/base/text.c %D%/base/text.h %D%/builtin.h \
    %D%/config/config.c %D%/config/config.h %D%/config/read.c %D%/config/report.c \
    %D%/config/syntax.c %D%/config/validate.c %D%/config/variables.c \
    %D%/create.c %D%/files/call.c %D%/files/file.c %D%/files/file.h \
    %D%/files/load.c %D%/host.c %D%/open/location.c %D%/open/open.c \
    %D%/open/open.h %D%/open/probe.c %D%/open/trust.c %D%/os/compiler.h %D%/os/os.h \
    %D%/registry/alias.c %D%/registry/instance.c %D%/registry/module.c %D%/registry/plugins.c \
    %D%/registry/registry.c %D%/registry/registry.h %D%/stack/dispatch.c %D%/stack/handle.c \
    %D%/stack/handle.h %D%/stack/handle_read.c %D%/stack/handle_write.c %D%/stack/layer.c \
    %D%/stack/listing.c %D%/stack/listing.h %D%/stack/nesting.c \
    %D%/stack/stack.c %D%/stack/stack.h
if WINDOWS
# Or its thread-local variables would need one more DLL.
libvfs_la_LDFLAGS += -Wc,-static-libgcc
core_libcore_la_SOURCES += \
    %D%/os/windows_lock.c %D%/os/windows_module.c %D%/os/windows_path.c %D%/os/windows_types.h
else
core_libcore_la_SOURCES += \
    %D%/os/posix_lock.c %D%/os/posix_module.c %D%/os/posix_path.c %D%/os/posix_types.h
endif

# The two paths above are compiled in, so a new prefix must rebuild their users.
%D%/libcore_la-create.lo %D%/config/libcore_la-validate.lo: Makefile
