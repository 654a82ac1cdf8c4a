/* Bytewise differences: new bytes as stretches of old ones in which some bytes have changed.
 *
 * When code is compiled again or a table is rebuilt, addresses move by the same few amounts all
 * over it. A codec finds only short matches between those, while their differences repeat. */
#ifndef VFS_PAK_DIFFERENCES_H
#define VFS_PAK_DIFFERENCES_H

#include "vfs_codec.h"

/* Fills exactly `size` bytes, or returns false. The input may be anything. */
bool differences_apply(VfsReader differences, VfsPrefix old, uint8_t *out, size_t size);

#endif
