if BUILD_NET
modules += plugins/net.la
# libcurl's TLS and resolver libraries cannot be unloaded safely, so this module never is.
plugins_net_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(RESIDENT_LDFLAGS)
plugins_net_la_CPPFLAGS = $(AM_CPPFLAGS) $(NET_CFLAGS)
plugins_net_la_LIBADD = sdk/libtemporary.la $(NET_LIBS)
plugins_net_la_SOURCES = \
    %D%/account.c %D%/bucket.c %D%/bucket_list.c %D%/bucket_put.c %D%/outcome.c \
    %D%/bucket_page.c %D%/bucket_page.h %D%/range.c %D%/span.h %D%/xml.c %D%/xml.h \
    %D%/ahead.c %D%/cache.c %D%/change.c %D%/engine.c %D%/exchange.c %D%/http.h %D%/kind.c \
    %D%/listing.c %D%/net.c %D%/net.h %D%/os.h %D%/remote.c %D%/reply.c \
    %D%/multistatus.c %D%/multistatus.h \
    %D%/settings.c %D%/spans.c %D%/spool.c %D%/upload.c %D%/url.c
if WINDOWS
plugins_net_la_SOURCES += %D%/windows.c
else
plugins_net_la_SOURCES += %D%/posix.c
endif
endif
