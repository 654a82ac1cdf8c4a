if BUILD_NOCASE
modules += plugins/nocase.la
plugins_nocase_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_nocase_la_CPPFLAGS = $(AM_CPPFLAGS) $(NOCASE_CFLAGS)
plugins_nocase_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
plugins_nocase_la_LIBADD = $(NOCASE_LIBS)
plugins_nocase_la_SOURCES = \
    %D%/cache.c %D%/cache.h %D%/change.c %D%/claims.c %D%/fold.c %D%/follow.c %D%/index.c \
    %D%/list.c %D%/nocase.c %D%/nocase.h %D%/query.c %D%/resolve.c %D%/shortcut.c
endif
