if BUILD_ARCHIVE
modules += plugins/archive.la
plugins_archive_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_archive_la_CPPFLAGS = $(AM_CPPFLAGS) $(ARCHIVE_CFLAGS)
plugins_archive_la_LIBADD = \
    sdk/libencoding.la sdk/libcatalog.la sdk/libtemporary.la \
    $(ARCHIVE_LIBS) -lbz2
plugins_archive_la_SOURCES = \
    %D%/contents.c %D%/contents.h %D%/decoder.c %D%/decoder.h %D%/detect.c %D%/device.c \
    %D%/layout.c %D%/names.c %D%/names.h %D%/source.c %D%/source.h %D%/store.c %D%/store.h \
    %D%/unpack.c %D%/unpack.h \
    %D%/7z/bcj2.c %D%/7z/blocks.c %D%/7z/borrowed.c %D%/7z/coder.h %D%/7z/files.c \
    %D%/7z/header.c %D%/7z/header.h %D%/7z/libraries.c %D%/7z/methods.c %D%/7z/ppmd.h \
    %D%/7z/ppmd_decoder.c %D%/7z/ppmd_memory.c %D%/7z/ppmd_model.c %D%/7z/streams.c \
    %D%/iso/folders.c %D%/iso/image.c %D%/iso/iso.h %D%/iso/record.c %D%/iso/rock_ridge.c \
    %D%/iso/zisofs.c \
    %D%/rar/decoder.c %D%/rar/headers.c %D%/rar/rar.h %D%/rar/scan.c %D%/rar/version4.c \
    %D%/rar/version5.c %D%/rar/blake2.c %D%/rar/blake2.h \
    %D%/tar/headers.c %D%/tar/reader.c %D%/tar/reader.h %D%/tar/scan.c
if WINDOWS
plugins_archive_la_SOURCES += %D%/tar/windows_charset.c
else
plugins_archive_la_SOURCES += %D%/tar/posix_charset.c
endif
endif
