# libvfs-static.a: the library and the plugins that --with-static names. No inner name may clash with
# a game's. The library is compiled as one file, in which they are static. A plugin's are given the
# prefix vfs_private_NAME_ by the preprocessor. Neither asks anything of the linker.
EXTRA_DIST += %D%/os/static_module.c

CLEANFILES += libvfs-one-file.c libvfs-one-file.o

LIST_INCLUDES = printf '\043include "%s"\n' $(core_libcore_la_SOURCES) $(libvfs_la_SOURCES) | grep '\.c"'

# The platform's files come last, since <windows.h> defines many macros.
libvfs-one-file.c: Makefile
	$(AM_V_GEN)$(LIST_INCLUDES) | grep -vE '(posix|windows)_' >$@
	$(AM_V_at)$(LIST_INCLUDES) | grep -E '(posix|windows)_' | sed -E 's/[a-z]+_module/static_module/' >>$@

libvfs-one-file.o: libvfs-one-file.c $(core_libcore_la_SOURCES) $(libvfs_la_SOURCES) \
    $(include_HEADERS) %D%/os/static_module.c
	$(AM_V_CC)$(CC) $(DEFS) $(CPPFLAGS) $(libvfs_la_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -I$(srcdir) -fPIC \
	    -UVFS_API -DVFS_API= -DVFS_AS_ONE_FILE \
	    -DLINKED_PLUGINS="$$(for name in $(STATIC_PLUGINS); do printf 'PLUGIN(%s) ' $$name; done)" \
	    -c libvfs-one-file.c -o $@

# What a program links besides the static library, as a command for the shell.
STATIC_PLUGIN_LIBS = $$(echo $(STATIC_LIBADD) | sed 's|sdk/[a-z_]*\.la||g') $(ICONV_LIBS)
STATIC_LIBS = $(STATIC_PLUGIN_LIBS) -pthread

if BUILD_STATIC
staticdir = $(libdir)
static_DATA = libvfs-static.a
pkgconfig_DATA += vfs-static.pc
CLEANFILES += libvfs-static.a vfs-static.pc static/*.stamp static/*/*

libvfs-static.a: libvfs-one-file.o sdk/libvfs-sdk.a $(STATIC_STAMPS)
	$(AM_V_GEN)cp sdk/libvfs-sdk.a $@
	$(AM_V_at)$(AR) rs $@ libvfs-one-file.o $$(printf 'static/%s/*.o ' $(STATIC_PLUGINS))

vfs-static.pc: vfs.pc Makefile
	$(AM_V_GEN)sed -e "s|-lvfs|-lvfs-static $(STATIC_LIBS)|" -e 's|^Cflags:|& -DVFS_API=|' vfs.pc >$@

$(STATIC_STAMPS): $(SOURCES) $(include_HEADERS) Makefile
	$(AM_V_GEN)name=$$(basename $@ .stamp) && \
	    $(MAKE) -s static-objects name=$$name part=plugins_$${name}_la defines=-DVFS_STATIC_PLUGIN
	$(AM_V_at)touch $@

# The compiler's warnings make sure that a header declares each function that is not static. So the
# private names are those on a header's unindented lines, up to any first parenthesis, that stand
# before one of ( , ; [. cmake/plugins.cmake follows the same rule.
LIST_PRIVATE_NAMES = sed -nE '/^(static|typedef)/d; s|^([A-Za-z][^(/]*\(?).*| \1|p' | \
    grep -oE '[ *][a-z][a-z0-9_]*[(,;[]' | tr -d ' *(,;[' | grep -v '^vfs_'

# Compiles into static/NAME/, as in `make static-objects name=pak part=plugins_pak_la defines=-DX`.
# The last line of names.h keeps the entry's name where a function is called the same as its plugin.
static-objects:
	rm -rf static/$(name)
	$(MKDIR_P) static/$(name)
	(cd $(srcdir) && cat /dev/null $$(printf '%s\n' $($(part)_SOURCES) | grep '\.h$$')) | \
	    $(LIST_PRIVATE_NAMES) | awk '{ print "\043define", $$1, "vfs_private_$(name)_" $$1 }' \
	    >static/$(name)/names.h
	printf '\043define vfs_plugin_vfs_private_$(name)_$(name) vfs_plugin_$(name)\n' >>static/$(name)/names.h
	for source in $$(printf '%s\n' $($(part)_SOURCES) | grep '\.c$$'); do \
	    $(CC) $(DEFS) $(CPPFLAGS) $(AM_CPPFLAGS) $($(part)_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -fPIC \
	        $(defines) -include static/$(name)/names.h -c $(srcdir)/$$source \
	        -o static/$(name)/$$(echo $${source%.c} | tr / -).o || exit; \
	done
endif
