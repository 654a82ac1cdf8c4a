if BUILD_ZSTD
modules += plugins/zstd.la
plugins_zstd_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_zstd_la_CPPFLAGS = $(AM_CPPFLAGS) $(ZSTD_CFLAGS)
plugins_zstd_la_LIBADD = sdk/libstream.la $(ZSTD_LIBS)
plugins_zstd_la_SOURCES = %D%/zstd.c
endif
