include_HEADERS += \
    %D%/vfs_bulk_stat.h \
    %D%/vfs_bytes.h %D%/vfs_codec.h %D%/vfs_device.h %D%/vfs_hash.h %D%/vfs_host.h \
    %D%/vfs_host_path.h %D%/vfs_lineage.h %D%/vfs_linked_list.h %D%/vfs_method.h %D%/vfs_nocase.h \
    %D%/vfs_option.h %D%/vfs_pak.h %D%/vfs_path.h %D%/vfs_platform.h %D%/vfs_plugin.h \
    %D%/vfs_supply.h %D%/vfs_table.h %D%/vfs_text.h %D%/vfs_types.h %D%/vfs_url.h %D%/vfs_watch.h

# The helpers.
include_HEADERS += \
    %D%/vfs_archive.h %D%/vfs_cursor.h \
    %D%/vfs_catalog.h %D%/vfs_claimed_size.h %D%/vfs_encoding.h %D%/vfs_name_doubts.h \
    %D%/vfs_read_ahead.h %D%/vfs_resident.h %D%/vfs_secret_key.h %D%/vfs_secrets.h \
    %D%/vfs_sorted.h %D%/vfs_stream.h %D%/vfs_stream_index.h %D%/vfs_stream_method.h \
    %D%/vfs_temporary.h %D%/vfs_wall_clock.h %D%/vfs_windows_names.h

# libtool links in the whole of a library that is not installed. So ours is built in parts, and each
# of our plugins names those that it uses.
sdk_parts = \
    %D%/libarchive.la %D%/libcatalog.la %D%/libcursor.la \
    %D%/libencoding.la %D%/libstream.la %D%/libtemporary.la
noinst_LTLIBRARIES += $(sdk_parts)

# This part uses the catalog, the cursor and the encodings.
sdk_libarchive_la_SOURCES = %D%/lib/archive.h %D%/lib/archive_device.c %D%/lib/archive_table.c

sdk_libcursor_la_SOURCES = %D%/lib/cursor.c

sdk_libcatalog_la_SOURCES = \
    %D%/lib/catalog.c %D%/lib/catalog_links.c %D%/lib/catalog_private.h %D%/lib/catalog_report.c

sdk_libstream_la_SOURCES = \
    %D%/lib/skippable.c %D%/lib/stream.h %D%/lib/stream_blocks.c %D%/lib/stream_checks.c \
    %D%/lib/stream_device.c %D%/lib/stream_index.c %D%/lib/stream_input.c %D%/lib/stream_method.c \
    %D%/lib/stream_encoder.c %D%/lib/stream_sequence.c %D%/lib/stream_snapshots.c \
    %D%/lib/stream_spares.c

# This part uses the catalog.
sdk_libencoding_la_LIBADD = $(ICONV_LIBS)
sdk_libencoding_la_SOURCES = %D%/lib/converter.h %D%/lib/encoding.c %D%/lib/name_doubts.c

if WINDOWS
sdk_libencoding_la_SOURCES += %D%/lib/converter_windows.c
sdk_libtemporary_la_SOURCES = %D%/lib/temporary_windows.c
else
sdk_libencoding_la_SOURCES += %D%/lib/converter_posix.c
sdk_libtemporary_la_SOURCES = %D%/lib/temporary_posix.c
endif

# What is installed is libtool's archive of all the parts, whose objects are position-independent.
noinst_LTLIBRARIES += %D%/libvfs-sdk.la
sdk_libvfs_sdk_la_SOURCES =
sdk_libvfs_sdk_la_LIBADD = $(sdk_parts)

sdklibdir = $(libdir)
sdklib_DATA = %D%/libvfs-sdk.a
CLEANFILES += %D%/libvfs-sdk.a

%D%/libvfs-sdk.a: %D%/libvfs-sdk.la
	$(AM_V_GEN)cp %D%/.libs/libvfs-sdk.a $@
