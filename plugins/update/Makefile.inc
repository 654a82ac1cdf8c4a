if BUILD_UPDATE
modules += plugins/update.la
plugins_update_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_update_la_CPPFLAGS = $(AM_CPPFLAGS) $(UPDATE_CFLAGS)
plugins_update_la_LIBADD = $(UPDATE_LIBS)
plugins_update_la_SOURCES = \
    %D%/accept.c %D%/chunks.c %D%/download.c %D%/fetch.c %D%/folder.c %D%/install.c %D%/live.c \
    %D%/manifest.c %D%/manifest_device.c %D%/offer.c %D%/place.c %D%/plugin.c %D%/publish.c \
    %D%/seed.c %D%/session.c %D%/sums.c %D%/update.h %D%/updater.c \
    %D%/publish_manifest.c %D%/publish_paks.c %D%/publisher.h \
    %D%/foreign.c
endif

include_HEADERS += %D%/vfs_update.h
