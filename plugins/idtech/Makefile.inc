modules += plugins/idtech.la
plugins_idtech_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_idtech_la_LIBADD = sdk/libarchive.la sdk/libcatalog.la sdk/libcursor.la sdk/libencoding.la
plugins_idtech_la_SOURCES = %D%/device.c %D%/idtech.h %D%/quakepak.c %D%/table.c %D%/wad.c \
    %D%/classic.c %D%/wad.h %D%/wad_maps.c
