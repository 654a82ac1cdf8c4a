# One build for the whole tree. Each folder and plugin adds to these in its Makefile.inc.
# CMake reads the lists of files from those too: see cmake/autotools.cmake.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(srcdir)/sdk
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(PLT_CFLAGS) $(WARNING_CFLAGS)

# Plugins all land in one folder, plugins/.libs, so that the tests can name it in a vfs.conf.
PLUGIN_LDFLAGS = -module -avoid-version -shared -no-undefined $(MODULE_LDFLAGS)

modules =
plugin_LTLIBRARIES =
check_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
include_HEADERS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md CHANGELOG.md dev docs CMakeLists.txt cmake

pkgconfig_DATA =
if SHARED
pkgconfig_DATA += vfs.pc
sysconf_DATA = etc/vfs.conf
endif
dist_man_MANS = docs/man/vfs.1 docs/man/vfs.conf.5

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/vfs.bash

include sdk/Makefile.inc
include sdk/package.inc
include adapters/Makefile.inc
include core/Makefile.inc
include async/Makefile.inc
include compose/Makefile.inc
include edit/Makefile.inc
include manage/Makefile.inc
include plugins/tree/Makefile.inc
include plugins/disk/Makefile.inc
include plugins/memory/Makefile.inc
include plugins/pak/Makefile.inc
include plugins/zstd/Makefile.inc
include plugins/lz4/Makefile.inc
include plugins/lzma/Makefile.inc
include plugins/gzip/Makefile.inc
include plugins/bzip2/Makefile.inc
include plugins/crypto/Makefile.inc
include plugins/nocase/Makefile.inc
include plugins/zip/Makefile.inc
include plugins/archive/Makefile.inc
include plugins/idtech/Makefile.inc
include plugins/net/Makefile.inc
include plugins/serve/Makefile.inc
include plugins/update/Makefile.inc
include plugins/debug/Makefile.inc
include core/static.inc
include adapters/physfs/Makefile.inc
include tools/Makefile.inc
include tests/Makefile.inc
include bench/Makefile.inc
include examples/Makefile.inc

if SHARED
plugin_LTLIBRARIES += $(modules)
endif

# For ./dev lint and ./dev fuzz.
.PHONY: everything fuzzer print-lint-flags
everything: all $(check_LTLIBRARIES) $(check_PROGRAMS) $(EXTRA_PROGRAMS) libvfs-one-file.o
print-lint-flags:
	@printf "%s\n" -std=c11 $(DEFS) $(libvfs_la_CPPFLAGS) $(TEST_CPPFLAGS)

# For tests/sdk/outside.sh: the words of a variable, one a line.
.PHONY: print-variable
print-variable:
	@printf "%s\n" $($(name))

# Without ldconfig, nothing would find the library in /usr/local/lib.
install-exec-hook:
	if test -z "$(DESTDIR)" && test "$$(id -u)" = 0 && test "$(prefix)" = /usr/local; then \
	    PATH="$$PATH:/sbin" ldconfig || true; \
	fi
