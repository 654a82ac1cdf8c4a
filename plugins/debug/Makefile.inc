modules += plugins/debug.la
plugins_debug_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_debug_la_SOURCES = %D%/debug.c %D%/debug.h %D%/fault.c %D%/throttle.c %D%/trace.c
