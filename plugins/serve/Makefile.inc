if BUILD_SERVE
modules += plugins/serve.la
# libmicrohttpd and GnuTLS set up process-wide state when loaded, so this module is never unloaded.
plugins_serve_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(RESIDENT_LDFLAGS)
plugins_serve_la_CPPFLAGS = $(AM_CPPFLAGS) $(SERVE_CFLAGS)
plugins_serve_la_LIBADD = $(SERVE_LIBS)
plugins_serve_la_SOURCES = \
    %D%/access.c %D%/change.c %D%/conditions.c %D%/download.c %D%/folder.c %D%/os.h %D%/pace.c \
    %D%/posix.c %D%/properties.c %D%/reply.c %D%/request.c %D%/resource.c %D%/secrets.c \
    %D%/serve.h %D%/server.c %D%/text.c %D%/text.h %D%/upload.c %D%/withheld.c
endif

include_HEADERS += %D%/vfs_serve.h
