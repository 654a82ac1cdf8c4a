/* Sound devices, one of each kind, that make the mistake which their option names. */
#ifndef VFS_SLOPPY_H
#define VFS_SLOPPY_H

#include <vfs_plugin.h>

#define MISTAKE_OPTION                                                                             \
    {                                                                                              \
        "mistake", VFS_OPTION_TEXT, "none", "the one to make"                                      \
    }

extern const VfsFileDevice sloppy_filter, sloppy_source, sloppy_archive;
/* A codec has no options, so each of its mistakes is a device. */
VfsStatus sloppy_add_codecs(VfsPlugin *plugin);

static inline bool errs(const VfsLayer *layer, const char *mistake)
{
    return strcmp(layer->host->option(layer, "mistake"), mistake) == 0;
}

/* Lets other threads run, so that a race is not left to luck. */
void sloppy_pause(const VfsHost *host, uint32_t ms);

#endif
