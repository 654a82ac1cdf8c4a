if BUILD_PHYSFS
# A folder of its own, so that only the games that are pointed at it load it.
physfsexecdir = $(libdir)/vfs-physfs
if SHARED
physfsexec_LTLIBRARIES = %D%/libphysfs.la
pkgconfig_DATA += %D%/vfs-physfs.pc
endif

adapters_physfs_libphysfs_la_CPPFLAGS = $(CLIENT_CPPFLAGS) $(PHYSFS_CFLAGS) $(UTF8PROC_CFLAGS)
adapters_physfs_libphysfs_la_LDFLAGS = -no-undefined
adapters_physfs_libphysfs_la_LIBADD = libvfs.la $(UTF8PROC_LIBS) $(DL_LIBS)
adapters_physfs_libphysfs_la_SOURCES = \
    %D%/archive.c %D%/archivers.c %D%/drop_in.h %D%/errors.c %D%/files.c %D%/folder.c \
    %D%/archive.h %D%/io_source.c %D%/loose.c %D%/pages.c %D%/patches.c \
    %D%/library.c %D%/lookup.c %D%/memory.c %D%/mounts.c %D%/numbers.c %D%/paths.c %D%/places.c \
    %D%/stream.c %D%/text.c \
    %D%/replaced.c %D%/search_path.c \
    %D%/draft.c %D%/host.h %D%/writer.c

if WINDOWS
adapters_physfs_libphysfs_la_SOURCES += %D%/windows_host.c
adapters_physfs_libphysfs_la_LDFLAGS += -avoid-version -bindir $(physfsexecdir) -Wc,-static-libgcc

# PhysicsFS's DLL is libphysfs.dll when MinGW builds it, and physfs.dll when Microsoft's compiler does.
if SHARED
physfsexec_DATA = %D%/physfs.dll
endif
CLEANFILES += %D%/physfs.dll
%D%/physfs.dll: %D%/libphysfs.la
	$(AM_V_GEN)cp %D%/.libs/libphysfs.dll $@
else
adapters_physfs_libphysfs_la_SOURCES += %D%/posix_host.c
adapters_physfs_libphysfs_la_LDFLAGS += -version-info 1:0:0
endif

if BUILD_STATIC
static_DATA += libvfs-physfs-static.a
pkgconfig_DATA += %D%/vfs-physfs-static.pc
CLEANFILES += libvfs-physfs-static.a

libvfs-physfs-static.a: $(adapters_physfs_libphysfs_la_SOURCES) $(include_HEADERS) Makefile
	$(AM_V_GEN)$(MAKE) -s static-objects name=physfs part=adapters_physfs_libphysfs_la \
	    defines='-DDROP_IN_IS_STATIC -DVFS_API='
	$(AM_V_at)rm -f $@
	$(AM_V_at)$(AR) rcs $@ static/physfs/*.o
endif

# libtool links it again as it installs it, so libvfs has to be there first. The variable keeps
# Automake from taking this for a rule that replaces its own.
install_physfs = install-physfsexecLTLIBRARIES
$(install_physfs): install-libLTLIBRARIES
endif
