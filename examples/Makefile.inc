EXTRA_DIST += %D%/demo.sh %D%/web

exampledir = $(pkgdatadir)/examples
dist_example_DATA = %D%/font.c %D%/show.c %D%/sound.c %D%/stream.c %D%/texture.c %D%/viewer.c

# The manual links to these. The whole example is built in the sources.
webexampledir = $(exampledir)/web
webexample_DATA = %D%/web/gallery.c %D%/web/saves.js

# The tests and the benchmark run it.
if SHARED
noinst_PROGRAMS += examples/stream
endif
examples_stream_SOURCES = %D%/stream.c
examples_stream_CPPFLAGS = $(CLIENT_CPPFLAGS)
examples_stream_LDADD = libvfs.la
