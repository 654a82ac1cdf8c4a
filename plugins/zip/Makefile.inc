modules += plugins/zip.la
plugins_zip_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_zip_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
plugins_zip_la_LIBADD = sdk/libencoding.la sdk/libcatalog.la
plugins_zip_la_SOURCES = \
    %D%/archive.c %D%/coverage.c %D%/crc.c %D%/crc.h %D%/decode.c %D%/device.c %D%/device.h \
    %D%/directory.c %D%/end.c %D%/entry.c %D%/entry.h %D%/format.h %D%/hidden.c \
    %D%/huge_entries.c %D%/inspect.c %D%/ledger.c %D%/ledger.h %D%/marks.c %D%/methods.c \
    %D%/methods.h %D%/names.c %D%/names.h %D%/packed.c %D%/password.c %D%/read.c %D%/times.c \
    %D%/wrapped_size.c %D%/write.c %D%/zipcrypto.c %D%/zipcrypto.h
