if BUILD_CRYPTO
modules += plugins/crypto.la
# libgcrypt leaks when it is unloaded, so this module never is.
plugins_crypto_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(RESIDENT_LDFLAGS)
plugins_crypto_la_CPPFLAGS = $(AM_CPPFLAGS) $(CRYPTO_CFLAGS)
plugins_crypto_la_LIBADD = $(CRYPTO_LIBS)
plugins_crypto_la_SOURCES = \
    %D%/crypto.h %D%/encrypted.c %D%/keys.c %D%/plugin.c %D%/primitives.c %D%/signed.c \
    %D%/winzip.c
if WINDOWS
plugins_crypto_la_SOURCES += %D%/windows_random.c
plugins_crypto_la_LIBADD += -lbcrypt
else
plugins_crypto_la_SOURCES += %D%/posix_random.c
endif
endif

include_HEADERS += %D%/vfs_crypto.h
