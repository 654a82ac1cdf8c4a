# The targets for zip, streams, encryption and HTTP. Adds to the variables of Makefile.inc.
fuzz_sources += %D%/large.c %D%/large.h
fuzz_borrowed_sources += tests/plugins/zip_builder.c tests/support/entries.c

if BUILD_DEFLATE
fuzz_sources += %D%/deflate64.c %D%/streams.c
fuzz_cppflags += $(DEFLATE_CFLAGS)
fuzz_libs += $(DEFLATE_LIBS)
endif

if BUILD_CRYPTO
fuzz_sources += %D%/sealed.c plugins/crypto/primitives.c
fuzz_cppflags += $(CRYPTO_CFLAGS)
fuzz_libs += $(CRYPTO_LIBS)
if BUILD_DEFLATE
fuzz_sources += %D%/zip.c %D%/zip_repair.c %D%/zip_repair.h
endif
endif

if BUILD_NET
if BUILD_SERVE
fuzz_sources += \
    %D%/webdav.c %D%/webdav.h %D%/webdav_request.c plugins/net/multistatus.c plugins/net/reply.c \
    %D%/bucket.c plugins/net/bucket_page.c plugins/net/xml.c \
    plugins/net/url.c plugins/serve/access.c plugins/serve/conditions.c plugins/serve/posix.c \
    plugins/serve/properties.c plugins/serve/reply.c plugins/serve/resource.c plugins/serve/text.c \
    plugins/serve/withheld.c
fuzz_cppflags += $(NET_CFLAGS) $(SERVE_CFLAGS)
fuzz_libs += $(NET_LIBS) $(SERVE_LIBS)
endif
endif
