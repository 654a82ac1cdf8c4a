# libvfs-static.a: the library and the plugins that --with-static names. No inner name may clash with
# a game's. The library is compiled as one file, in which they are static. Each plugin is linked into
# one object, whose inner names objcopy then makes local.
EXTRA_DIST += %D%/os/static_module.c

CLEANFILES += libvfs-one-file.c libvfs-one-file.o

LIST_INCLUDES = printf '\043include "%s"\n' $(core_libcore_la_SOURCES) $(libvfs_la_SOURCES) | grep '\.c"'

# The platform's files come last, since <windows.h> defines many macros.
libvfs-one-file.c: Makefile
	$(AM_V_GEN)$(LIST_INCLUDES) | grep -vE '(posix|windows)_' >$@
	$(AM_V_at)$(LIST_INCLUDES) | grep -E '(posix|windows)_' | sed -E 's/[a-z]+_module/static_module/' >>$@

# The shared build stands for its sources and headers.
libvfs-one-file.o: libvfs-one-file.c libvfs.la %D%/os/static_module.c
	$(AM_V_CC)$(CC) $(DEFS) $(CPPFLAGS) $(libvfs_la_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -I$(srcdir) -fPIC \
	    -DVFS_AS_ONE_FILE -DLINKED_PLUGINS="$$(for name in $(STATIC_PLUGINS); do printf 'PLUGIN(%s) ' $$name; done)" \
	    -c libvfs-one-file.c -o $@

if BUILD_STATIC
staticdir = $(libdir)
static_DATA = libvfs-static.a
pkgconfig_DATA += vfs-static.pc
CLEANFILES += libvfs-static.a vfs-static.pc static-*.o

LINK_AS_ONE = $(CC) $(DEFS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -fPIC -r -nostdlib

libvfs-static.a: libvfs-one-file.o $(plugin_LTLIBRARIES)
	$(AM_V_GEN)rm -f $@ static-*.o
	$(AM_V_at)for name in $(STATIC_PLUGINS); do $(MAKE) -s static-object name=$$name || exit; done
	$(AM_V_at)for object in static-*.o; do $(OBJCOPY) -w -G 'vfs_plugin_*' $$object || exit; done
	$(AM_V_at)$(AR) rcs $@ libvfs-one-file.o static-*.o

vfs-static.pc: vfs.pc
	$(AM_V_GEN)libraries=$$(for name in $(STATIC_PLUGINS); do \
	    $(MAKE) -s --no-print-directory static-libraries name=$$name; done); \
	sed "s|-lvfs|-lvfs-static $$(echo $$libraries) -pthread|" vfs.pc >$@

# These two are made for one plugin, as in `make static-object name=pak`.
static-object:
	$(LINK_AS_ONE) $(AM_CPPFLAGS) $(plugins_$(name)_la_CPPFLAGS) -DVFS_STATIC_PLUGIN \
	    -o static-$(name).o $$(printf '$(srcdir)/%s\n' $(plugins_$(name)_la_SOURCES) | grep '\.c$$') \
	    $$(printf '%s\n' $(plugins_$(name)_la_LIBADD) | sed -n 's|\([^/]*\)\.la$$|.libs/\1.a|p')
static-libraries:
	@printf '%s\n' $(plugins_$(name)_la_LIBADD) | sed '/\.la$$/d'
endif
