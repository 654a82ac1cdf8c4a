# Linked into each compression plugin.
noinst_LTLIBRARIES += %D%/libstream.la
plugins_common_libstream_la_SOURCES = \
    %D%/skippable.c %D%/stream.h %D%/stream_blocks.c %D%/stream_checks.c \
    %D%/stream_device.c %D%/stream_index.c %D%/stream_input.c %D%/stream_method.c \
    %D%/stream_sequence.c %D%/stream_snapshots.c

noinst_HEADERS = \
    %D%/claimed_size.h %D%/host_file.h %D%/name_rules.h %D%/read_ahead.h %D%/resident.h \
    %D%/secret_key.h %D%/sorted.h %D%/wall_clock.h

# Linked into each plugin whose archives hold a flat list of paths.
noinst_LTLIBRARIES += %D%/libcatalog.la
plugins_common_libcatalog_la_SOURCES = \
    %D%/catalog.c %D%/catalog.h %D%/catalog_links.c %D%/catalog_private.h %D%/catalog_report.c

# Linked, before the catalog, into each plugin whose archives may have names that are not UTF-8.
noinst_LTLIBRARIES += %D%/libencoding.la
plugins_common_libencoding_la_LIBADD = $(ICONV_LIBS)
plugins_common_libencoding_la_SOURCES = \
    %D%/converter.h %D%/encoding.c %D%/encoding.h %D%/name_doubts.c %D%/name_doubts.h
if WINDOWS
plugins_common_libencoding_la_SOURCES += %D%/converter_windows.c
else
plugins_common_libencoding_la_SOURCES += %D%/converter_posix.c
endif

# Linked into each plugin that keeps on a drive what would not fit in memory.
noinst_LTLIBRARIES += %D%/libtemporary.la
plugins_common_libtemporary_la_SOURCES = %D%/temporary.h
if WINDOWS
plugins_common_libtemporary_la_SOURCES += %D%/temporary_windows.c
else
plugins_common_libtemporary_la_SOURCES += %D%/temporary_posix.c
endif
