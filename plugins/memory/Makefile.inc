modules += plugins/memory.la
plugins_memory_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_memory_la_SOURCES = \
    %D%/buffered.c %D%/cache.c %D%/memory.c %D%/ram_disk.c %D%/store.c %D%/store.h \
    %D%/watch.c
