TEST_CPPFLAGS = $(CLIENT_CPPFLAGS) -I$(srcdir)/%D%/support $(CUNIT_CFLAGS) $(PAK_CFLAGS) \
    -DSOURCE_FOLDER='"$(abs_srcdir)"' \
    -DBUILD_FOLDER='"$(abs_builddir)"' -DOPTIONAL_PLUGINS='"$(OPTIONAL_PLUGINS)"'

# libtool makes a shared object only of what has a place to be installed, though these never are.
TEST_MODULE_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath /nowhere

check_LTLIBRARIES += tests/modules/xor.la
tests_modules_xor_la_SOURCES = sdk/examples/xor.c
tests_modules_xor_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

check_LTLIBRARIES += tests/modules/rle.la
tests_modules_rle_la_SOURCES = sdk/examples/rle.c
tests_modules_rle_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

check_LTLIBRARIES += tests/modules/cartridge.la
tests_modules_cartridge_la_SOURCES = sdk/examples/cartridge.c
tests_modules_cartridge_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

check_LTLIBRARIES += tests/modules/grp.la
tests_modules_grp_la_SOURCES = sdk/examples/grp.c
tests_modules_grp_la_LIBADD = sdk/libvfs-sdk.la
tests_modules_grp_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

check_LTLIBRARIES += tests/modules/sloppy.la
tests_modules_sloppy_la_SOURCES = \
    %D%/modules/sloppy.c %D%/modules/sloppy.h %D%/modules/sloppy_archive.c \
    %D%/modules/sloppy_codec.c %D%/modules/sloppy_filter.c %D%/modules/sloppy_source.c
tests_modules_sloppy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

check_LTLIBRARIES += tests/modules/not_a_plugin.la
tests_modules_not_a_plugin_la_SOURCES = %D%/modules/not_a_plugin.c
tests_modules_not_a_plugin_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

check_LTLIBRARIES += tests/modules/too_new.la
tests_modules_too_new_la_SOURCES = %D%/modules/too_new.c
tests_modules_too_new_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

if !WINDOWS
check_LTLIBRARIES += tests/modules/generic_disk.la
tests_modules_generic_disk_la_SOURCES = \
    $(disk_sources) $(disk_posix_sources) $(disk_watch_sources) \
    plugins/disk/kernel_generic.c plugins/disk/watch_generic.c
tests_modules_generic_disk_la_LIBADD = $(plugins_disk_la_LIBADD)
tests_modules_generic_disk_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
endif

check_PROGRAMS = tests/core-alone
tests_core_alone_SOURCES = %D%/modules/core_alone.c
tests_core_alone_CPPFLAGS = $(libvfs_la_CPPFLAGS)
tests_core_alone_LDADD = core/libcore.la

if HAVE_CUNIT
check_PROGRAMS += tests/run-tests
TESTS = tests/run-tests
else
check-local:
	@echo "The tests need CUnit and the shared library. See what configure said." >&2; exit 1
endif

tests_run_tests_CPPFLAGS = $(TEST_CPPFLAGS)
tests_run_tests_LDADD = libvfs.la sdk/libvfs-sdk.la $(CUNIT_LIBS) $(PAK_LIBS)
tests_run_tests_SOURCES = \
    %D%/core/includes.c %D%/core/options.c %D%/core/variables.c \
    %D%/core/batch_blobs.c %D%/core/shared_reads.c \
    %D%/core/async.c %D%/core/config.c %D%/core/file.c %D%/core/host_paths.c \
    %D%/core/layer_model.c %D%/core/layer_model.h %D%/core/layers.c %D%/core/loads.c \
    %D%/core/descriptors.c %D%/core/mods.c \
    %D%/plugins/patch_markers.c \
    %D%/core/nesting.c %D%/core/random_mounts.c %D%/core/registry.c %D%/core/text.c \
    %D%/core/tree.c %D%/core/versions.c %D%/core/watch.c %D%/plugins/archive_builder.c \
    %D%/plugins/archive_builder.h %D%/plugins/catalog.c %D%/plugins/crypto.c \
    %D%/plugins/crypto_trust.c %D%/plugins/debug.c %D%/plugins/idtech.c \
    %D%/plugins/idtech_builder.c %D%/plugins/idtech_builder.h %D%/plugins/memory.c \
    %D%/plugins/methods.c %D%/plugins/methods_aes.c %D%/plugins/methods_deflate.c \
    %D%/plugins/packer.c %D%/plugins/pak_damage.c %D%/plugins/pak_in_place.c \
    %D%/plugins/pak_repair.c %D%/plugins/pak_repair.h %D%/plugins/pak_v1.c %D%/plugins/patches.c \
    %D%/plugins/portability.c %D%/plugins/stored.c %D%/plugins/streams.c %D%/plugins/zip_builder.c \
    %D%/plugins/zip_builder.h %D%/plugins/zip_directory.c %D%/plugins/zip_entries.c \
    %D%/plugins/zip_filter.c %D%/stacks/combinations.c %D%/stacks/mapping.c %D%/stacks/modes.c \
    %D%/nocase/nocase_cache.c %D%/nocase/nocase_layers.c %D%/nocase/nocase_names.c \
    %D%/nocase/nocase_random.c %D%/nocase/nocase_support.c %D%/nocase/nocase_support.h \
    %D%/nocase/nocase_watches.c %D%/nocase/nocase_writing.c \
    %D%/sdk/archive.c %D%/sdk/cursor.c %D%/sdk/stream.c \
    %D%/plugins/pak_forged.c %D%/plugins/pak_layout.c %D%/plugins/pak_layout.h \
    %D%/plugins/pak_reader.c %D%/plugins/pak_reader.h %D%/plugins/pak_reader_patch.c \
    %D%/plugins/pak_default.c \
    %D%/plugins/pak_codecs.c %D%/plugins/pak_ids.c %D%/plugins/pak_repacking.c \
    %D%/plugins/pak_support.c %D%/plugins/pak_support.h %D%/plugins/pak_v2.c \
    %D%/plugins/patch_chains.c %D%/plugins/patch_forged.c %D%/plugins/patch_sizes.c \
    %D%/plugins/patch_versions.c \
    %D%/core/io.c %D%/sdk/table.c %D%/stacks/flushing.c \
    %D%/stacks/overwriting.c %D%/stacks/saves.c %D%/support/async.c %D%/support/checks.c \
    %D%/support/data.c %D%/support/entries.c %D%/support/entries.h %D%/support/host.c \
    %D%/support/library.c %D%/support/main.c %D%/support/model.c %D%/support/platform.h \
    %D%/support/runner.h %D%/support/test.h %D%/support/tree_model.c plugins/pak/v1/md5.c

EXTRA_DIST += %D%/cmake
EXTRA_DIST += %D%/formats %D%/package.sh %D%/parts.sh %D%/sdk/abi.awk %D%/sdk/abi.txt \
    %D%/sdk/adapters.cpp %D%/sdk/blocks.awk %D%/sdk/links.awk %D%/sdk/members.awk %D%/sdk/game.h

installcheck-local: $(check_PROGRAMS)
	VFS_TEST_PREFIX=$(prefix) VFS_TEST_ONLY=sdk/installed tests/run-tests

EXTRA_DIST += %D%/debian_sources.sh %D%/hosts.sh %D%/platforms
EXTRA_DIST += %D%/sdk/outside.sh
EXTRA_DIST += %D%/sdk/sdl3.cpp
EXTRA_DIST += %D%/windows
tests_run_tests_SOURCES += \
    %D%/plugins/archive_rar.c %D%/plugins/archive_support.c %D%/plugins/rar_builder.c \
    %D%/plugins/rar_builder.h
if WINDOWS
TEST_CPPFLAGS += -I$(srcdir)/%D%/windows/posix
tests_run_tests_SOURCES += \
    %D%/support/windows_host.c %D%/support/windows_runner.c %D%/support/windows_test.h \
    %D%/support/windows_web.c %D%/windows/command.c %D%/windows/forced.c %D%/windows/paths.c \
    %D%/windows/forced_sharing.c %D%/windows/forcing.c %D%/windows/forcing.h \
    %D%/windows/https.c %D%/windows/watch.c %D%/windows/writing.c
else
# These need sockets, a shell or POSIX files from their first line.
tests_run_tests_SOURCES += \
    %D%/core/alone.c \
    %D%/sdk/helper_examples.c \
    %D%/core/odd_layers.c %D%/plugins/archive.c %D%/plugins/archive.h %D%/plugins/archive_7z.c \
    %D%/plugins/archive_damage.c %D%/plugins/archive_iso.c %D%/plugins/archive_names.c \
    %D%/plugins/crypto_host.c %D%/plugins/disk.c %D%/plugins/disk.h %D%/plugins/disk_access.c \
    %D%/plugins/disk_pool.c %D%/plugins/disk_rename.c %D%/plugins/disk_watch.c %D%/plugins/net.c \
    %D%/plugins/net_bucket.c %D%/plugins/net_exact.c %D%/plugins/net_hosts.c \
    %D%/plugins/net_faults.c %D%/plugins/net_requests.c %D%/plugins/net_versions.c \
    %D%/plugins/net_webdav.c %D%/plugins/pak_safety.c %D%/plugins/public_files.c \
    %D%/plugins/stream_checks.c %D%/plugins/zip_checks.c %D%/plugins/zip_large.c \
    %D%/plugins/zip_names.c %D%/sdk/docs.c %D%/sdk/examples.c %D%/sdk/installed.c \
    %D%/sdk/installed.h %D%/support/nginx.c %D%/support/nginx.h %D%/support/posix_host.c \
    %D%/support/posix_runner.c %D%/support/web.c %D%/support/web.h %D%/tools/command.c \
    %D%/tools/extract.c %D%/tools/interruption.c %D%/tools/serve.h %D%/tools/serve_access.c \
    %D%/tools/serve_net.c %D%/tools/serve_read.c %D%/tools/serve_secrets.c \
    %D%/tools/serve_support.c %D%/tools/serve_write.c %D%/tools/shell.c %D%/tools/test_device.c
tests_run_tests_SOURCES += %D%/core/deep_folders.c
tests_run_tests_SOURCES += %D%/tools/json.c %D%/tools/operands.c
tests_run_tests_SOURCES += %D%/platforms/wide.c %D%/plugins/disk_scan.c
tests_run_tests_SOURCES += %D%/sdk/guides.c
EXTRA_DIST += %D%/sdk/guide.awk
tests_run_tests_SOURCES += %D%/tools/diff.c %D%/tools/patches.c
tests_run_tests_SOURCES += \
    %D%/sdk/claims.c %D%/sdk/costly_seeks.c %D%/sdk/forwarded_watch.c %D%/sdk/zip_method.c
check_LTLIBRARIES += tests/modules/runs.la
tests_modules_runs_la_SOURCES = %D%/modules/runs.c
tests_modules_runs_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
include %D%/faults/Makefile.inc
include %D%/fuzz/Makefile.inc
include %D%/limits/Makefile.inc
include %D%/physfs/Makefile.inc
endif

include %D%/update/Makefile.inc

# The list of plugins is compiled in.
$(tests_run_tests_OBJECTS): Makefile
