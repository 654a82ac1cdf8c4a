if BUILD_LZMA
modules += plugins/lzma.la
plugins_lzma_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_lzma_la_CPPFLAGS = $(AM_CPPFLAGS) $(LZMA_CFLAGS)
plugins_lzma_la_LIBADD = sdk/libstream.la $(LZMA_LIBS)
plugins_lzma_la_SOURCES = %D%/lzma.c %D%/xz.c %D%/xz.h
endif
