/* What the commands that make or change a pak share. */
#ifndef VFS_TOOL_PACKING_H
#define VFS_TOOL_PACKING_H

#include "tool.h"
#include "vfs_pak.h"

#define ENCODING_OPTIONS                                                                           \
    (OPTION_BIT(OPTION_CODEC) | OPTION_BIT(OPTION_EXCLUDE) | OPTION_BIT(OPTION_KEEP_VCS) |         \
     OPTION_BIT(OPTION_MIN_SAVING) | OPTION_BIT(OPTION_THREADS) | OPTION_BIT(OPTION_PLAIN) |       \
     OPTION_BIT(OPTION_KEEP_LITTER))

typedef VfsStatus PackerCall(Vfs *vfs, const VfsPackOptions *options, VfsPackSummary *summary);
typedef void Summariser(const VfsPackOptions *options, const VfsPackSummary *summary,
                        double seconds);

/* Completes `options` from the command line, and runs with a progress bar until done or
 * interrupted. */
int run_packer(const Invocation *call, VfsPackOptions options, PackerCall *packer,
               Summariser *summarise);

#endif
