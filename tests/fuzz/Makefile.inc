fuzz_sources = \
    %D%/config.c %D%/delta.c %D%/fuzz.h %D%/harness.c %D%/oracles.c %D%/pak.c %D%/pak_v1.c \
    %D%/classic.c tests/plugins/classic_builder.c tests/plugins/classic_builder.h \
    %D%/iso.c %D%/rar.c %D%/sevenzip.c \
    %D%/site.c \
    %D%/paths.c %D%/quakepak.c %D%/quick.c %D%/rules.c %D%/wad.c %D%/wildcards.c %D%/wildcards.h
# What the targets use of the test runner's other sources.
fuzz_borrowed_sources = \
    plugins/pak/v1/md5.c tests/plugins/idtech_builder.c tests/plugins/pak_repair.c \
    tests/plugins/rar_builder.c \
    tests/plugins/pak_layout.c tests/plugins/pak_reader.c tests/plugins/pak_reader_patch.c \
    tests/plugins/pak_support.c \
    tests/plugins/archive_builder.c tests/support/checks.c tests/support/data.c \
    tests/support/host.c tests/support/library.c tests/support/nginx.c tests/support/posix_host.c \
    tests/support/model.c tests/support/tree_model.c tests/support/web.c
fuzz_cppflags =
fuzz_libs = $(DL_LIBS)
include %D%/streams.inc

tests_run_tests_SOURCES += $(fuzz_sources)
tests_run_tests_CPPFLAGS += $(fuzz_cppflags)
tests_run_tests_LDADD += $(fuzz_libs)

# Needs clang and -fsanitize=fuzzer-no-link: see ./dev fuzz.
if FUZZING
noinst_PROGRAMS += tests/vfs-fuzz
fuzzer: tests/vfs-fuzz $(plugin_LTLIBRARIES)
endif
tests_vfs_fuzz_SOURCES = %D%/libfuzzer.c $(fuzz_sources) $(fuzz_borrowed_sources)
tests_vfs_fuzz_CPPFLAGS = $(TEST_CPPFLAGS) $(fuzz_cppflags)
# Coverage of the harness would only distract the fuzzer.
tests_vfs_fuzz_CFLAGS = $(AM_CFLAGS) -fsanitize-coverage-ignorelist=$(srcdir)/%D%/unguided.txt
tests_vfs_fuzz_LDFLAGS = -fsanitize=fuzzer -export-dynamic -no-install
tests_vfs_fuzz_LDADD = libvfs.la $(PAK_LIBS) $(fuzz_libs)
EXTRA_DIST += %D%/unguided.txt
