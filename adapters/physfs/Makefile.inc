if BUILD_PHYSFS
# A folder of its own, so that only the games that are pointed at it load it.
physfsexecdir = $(libdir)/vfs-physfs
physfsexec_LTLIBRARIES = %D%/libphysfs.la
pkgconfig_DATA += %D%/vfs-physfs.pc

adapters_physfs_libphysfs_la_CPPFLAGS = $(CLIENT_CPPFLAGS) $(PHYSFS_CFLAGS) $(UTF8PROC_CFLAGS)
adapters_physfs_libphysfs_la_LDFLAGS = -version-info 1:0:0 -no-undefined
adapters_physfs_libphysfs_la_LIBADD = libvfs.la $(UTF8PROC_LIBS) $(DL_LIBS)
adapters_physfs_libphysfs_la_SOURCES = \
    %D%/archive.c %D%/archivers.c %D%/drop_in.h %D%/errors.c %D%/files.c %D%/folder.c \
    %D%/archive.h %D%/io_source.c %D%/pages.c %D%/patches.c \
    %D%/library.c %D%/lookup.c %D%/memory.c %D%/mounts.c %D%/numbers.c %D%/paths.c %D%/places.c \
    %D%/stream.c %D%/text.c \
    %D%/draft.c %D%/host.h %D%/posix_host.c %D%/writer.c

# libtool links it again as it installs it, so libvfs has to be there first. The variable keeps
# Automake from taking this for a rule that replaces its own.
install_physfs = install-physfsexecLTLIBRARIES
$(install_physfs): install-libLTLIBRARIES
endif
