if BUILD_DEFLATE
modules += plugins/gzip.la
plugins_gzip_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_gzip_la_CPPFLAGS = $(AM_CPPFLAGS) $(DEFLATE_CFLAGS)
plugins_gzip_la_LIBADD = sdk/libstream.la $(DEFLATE_LIBS)
plugins_gzip_la_SOURCES = \
    %D%/deflate64.c %D%/deflater.c %D%/gzip.c %D%/gzip.h %D%/huffman.c %D%/huffman.h
endif
