/* What the tests of paks and patches share. */
#ifndef VFS_TEST_PAK_SUPPORT_H
#define VFS_TEST_PAK_SUPPORT_H

#include "test.h"
#include "vfs_codec.h"

/* Packs, and has to succeed. `bases` and `replaced` are separated by spaces, and may be "". */
VfsPackSummary pack_on(Vfs *vfs, VfsPackOptions options, const char *bases, const char *replaced);
/* A new Vfs with the test's present vfs.conf, and each of these space-separated sources mounted. */
Vfs *with_mounts(const char *sources);

/* A copy of a built codec's table, to change and add under another name. */
VfsCodec *copy_of_codec(Vfs *vfs, const char *name);
void add_codec(Vfs *vfs, const char *name, const VfsCodec *codec);

/* As when code is linked again: a few bytes come in, and addresses all through it move. */
Bytes relocated(Bytes code, uint64_t *seed);
void put_file(const char *path, Bytes content);
bool are_same_bytes(Bytes one, Bytes other);
/* Checks vfs_content_id against the content's hash. */
void check_content_id(Vfs *vfs, const char *devices, const char *path, Bytes content);

#endif
