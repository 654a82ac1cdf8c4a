# Built only on request, since it needs the peers: make bench/vfs-bench
EXTRA_PROGRAMS = bench/vfs-bench bench/vfs-replay bench/recorder.so
CLEANFILES += bench/vfs-bench bench/vfs-replay bench/recorder.so
EXTRA_DIST += %D%/run.sh %D%/replay/record.sh %D%/replay/run.sh %D%/versions/fetch.sh %D%/versions/pairs.tsv

bench_vfs_bench_CPPFLAGS = $(CLIENT_CPPFLAGS) -I$(srcdir)/adapters \
    -DBUILD_FOLDER='"$(abs_builddir)"' \
    $$($(PKG_CONFIG) --cflags-only-I sdl2 | sed 's/-I/-isystem /g')
bench_vfs_bench_LDADD = libvfs.la -lphysfs -lzip -lsquashfs -lSDL2 -lcurl -lgcrypt \
    -lzstd -llz4 -llzma -ldeflate -lbz2 -lm $(DL_LIBS)
bench_vfs_bench_SOURCES = \
    %D%/batch.c %D%/bench.h %D%/growth.c %D%/large_file.c %D%/libc.c %D%/libvfs.c %D%/main.c \
    %D%/million.c %D%/mods.c %D%/net.c %D%/packing.c %D%/peers.c %D%/reading.c %D%/report.c \
    %D%/failure.c %D%/solid.c %D%/streams.c %D%/support.c %D%/zip.c \
    %D%/versions/memory.c %D%/versions/rivals.c %D%/versions/versions.c %D%/versions/versions.h \
    %D%/versions/update.c %D%/squashfs.c %D%/workers.c \
    %D%/depth.c %D%/growth_mounts.c %D%/growth_nocase.c \
    %D%/matrix/checking.c %D%/matrix/flushing.c %D%/matrix/lookups.c \
    %D%/matrix/adapters.c %D%/matrix/codecs.c %D%/matrix/commands.c %D%/matrix/devices.c \
    %D%/matrix/http.c %D%/matrix/inputs.c %D%/matrix/matrix.c %D%/matrix/matrix.h \
    %D%/matrix/operations.c tests/support/nginx.c tests/support/nginx.h
bench_vfs_bench_CPPFLAGS += -DBUILD_FOLDER='"$(abs_builddir)"'
bench_vfs_bench_LDADD += $(DL_LIBS)

# It loads PhysicsFS or the drop-in as it runs, so it links neither.
bench_vfs_replay_CPPFLAGS = $(CLIENT_CPPFLAGS)
bench_vfs_replay_LDADD = $(DL_LIBS) -lm
bench_vfs_replay_SOURCES = \
    %D%/failure.c %D%/report.c %D%/replay/main.c %D%/replay/player.c %D%/replay/replay.h \
    %D%/replay/trace.c

# As a program, since Automake's libraries cannot be built on request alone.
bench_recorder_so_CPPFLAGS = $(CLIENT_CPPFLAGS)
bench_recorder_so_CFLAGS = $(AM_CFLAGS) -fPIC
bench_recorder_so_LDFLAGS = -Wc,-shared
bench_recorder_so_LDADD = $(DL_LIBS)
bench_recorder_so_SOURCES = %D%/replay/recorder.c
