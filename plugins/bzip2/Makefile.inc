if BUILD_BZIP2
modules += plugins/bzip2.la
plugins_bzip2_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_bzip2_la_CPPFLAGS = $(AM_CPPFLAGS) $(BZIP2_CFLAGS)
plugins_bzip2_la_LIBADD = sdk/libstream.la $(BZIP2_LIBS)
plugins_bzip2_la_SOURCES = %D%/bzip2.c
endif
