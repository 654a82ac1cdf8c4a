if BUILD_LZ4
modules += plugins/lz4.la
plugins_lz4_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_lz4_la_CPPFLAGS = $(AM_CPPFLAGS) $(LZ4_CFLAGS)
plugins_lz4_la_LIBADD = sdk/libstream.la $(LZ4_LIBS)
plugins_lz4_la_SOURCES = %D%/legacy.c %D%/legacy.h %D%/lz4.c
endif
