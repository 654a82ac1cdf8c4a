# What a program needs to use the library from the build tree.
CLIENT_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/include -I$(srcdir)/plugins/update \
    -I$(srcdir)/plugins/crypto -I$(srcdir)/plugins/serve

bin_PROGRAMS = tools/vfs
tools_vfs_CPPFLAGS = $(CLIENT_CPPFLAGS)
if SHARED
tools_vfs_LDADD = libvfs.la
tools_vfs_DEPENDENCIES = libvfs.la
else
tools_vfs_CPPFLAGS += -DVFS_API=
tools_vfs_LDADD = libvfs-static.a $(STATIC_PLUGIN_LIBS)
tools_vfs_DEPENDENCIES = libvfs-static.a
endif
tools_vfs_SOURCES = \
    %D%/add.c %D%/cat.c %D%/check.c %D%/commands.c %D%/compact.c %D%/conflicts.c \
    %D%/extract.c %D%/extract.h \
    %D%/extract_plan.c %D%/identities.c %D%/info.c %D%/keygen.c \
    %D%/settings.c \
    %D%/ls.c %D%/main.c %D%/mkdir.c %D%/mount.c %D%/mv.c %D%/options.c %D%/output.c %D%/pack.c \
    %D%/packing.c %D%/packing.h %D%/platform.h %D%/plugins.c %D%/put.c %D%/remove.c %D%/rm.c \
    %D%/serve.c %D%/set.c %D%/shell.c %D%/test_device.c %D%/tool.h %D%/verify.c %D%/watch.c \
    %D%/which.c
tools_vfs_SOURCES += %D%/archive_operand.c %D%/json.c %D%/suggest.c
tools_vfs_SOURCES += %D%/publish.c %D%/update.c
tools_vfs_SOURCES += %D%/diff.c %D%/diff.h %D%/markers.c %D%/diff_sides.c %D%/ls_patch.c
tools_vfs_SOURCES += \
    %D%/conformance/against.c %D%/conformance/codec.c %D%/conformance/failures.c \
    %D%/conformance/folders.c %D%/conformance/formats.c %D%/conformance/heap.c \
    %D%/conformance/layers.c %D%/conformance/listings.c %D%/conformance/model.c \
    %D%/conformance/names.c %D%/conformance/reading.c %D%/conformance/steps.c \
    %D%/conformance/damage.c %D%/conformance/specimen.c %D%/conformance/specimen.h \
    %D%/conformance/watcher.c \
    %D%/conformance/threads.c %D%/conformance/trial.c %D%/conformance/trial.h \
    %D%/conformance/versions.c %D%/conformance/watching.c %D%/conformance/writing.c
if WINDOWS
tools_vfs_SOURCES += %D%/windows_interruption.c %D%/windows_platform.c
else
tools_vfs_SOURCES += %D%/posix_interruption.c %D%/posix_platform.c
endif
