/* A small game in numbered versions, and short forms for publishing and updating it. */
#ifndef VFS_TEST_SITE_H
#define VFS_TEST_SITE_H

#include "test.h"
#include "vfs_update.h"

#define SITE "files/site"
#define GAME "game"
#define PUBLIC_KEY "[device signed]\nkey_file = sign.key.pub\n"
#define SECRET_KEY "[device crypto]\nkey_file = save.key\n"
#define CHUNK_BYTES 65536
#define NO_VERSION 0

/* About 900 KB, of which the file "c" and one block of "map.bin" differ from version to version. */
const TreeModel *game_model(int version);
const char *game_source(int version); /* a folder that holds it */

/* With a signing key and an encryption key. */
Vfs *start_studio(void);
/* Fills in the source of `pack`, and its output unless that is set. */
VfsStatus publish_with(Vfs *vfs, int version, VfsPackOptions pack, VfsPublishOptions options,
                       VfsPublishSummary *summary);
VfsPublishSummary publish(Vfs *vfs, int version);
void publish_to(Vfs *vfs, int version, const char *site);
void publish_alone(Vfs *vfs, int version, const char *devices); /* with no patches */

/* `site` and `folder` default to SITE and GAME. */
VfsStatus update_with(Vfs *vfs, VfsUpdateOptions options, VfsUpdateSummary *summary);
VfsUpdateSummary update(Vfs *vfs);
VfsUpdateSummary update_from(Vfs *vfs, const char *site);

/* The version that the mounts give, checked byte for byte. */
int mounted_version(Vfs *vfs);
/* The same for a folder's paks, or NO_VERSION if it has none. */
int version_in(Vfs *vfs, const char *folder);

/* How many names in a folder contain `part`, and the path of the last that also ends in ".vfs". */
size_t count_names(const char *folder, const char *part);
const char *pak_in(const char *folder, const char *part);
size_t count_paks(const char *folder);
/* The names, sizes and a checksum of a player's files. */
const char *state_of(const char *folder);
void copy_to(const char *from, const char *to);
void flip_byte(const char *path, size_t offset);

#endif
