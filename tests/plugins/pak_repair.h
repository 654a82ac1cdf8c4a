/* Forges paks of versions 2 and 3. It follows docs/formats/pak.md and docs/formats/pak-v2.md, and
 * shares no code with the plugin. */
#ifndef VFS_TEST_PAK_REPAIR_H
#define VFS_TEST_PAK_REPAIR_H

#include "pak_layout.h"

/* Makes every checksum that it can find right, whatever the bytes around it. It decodes nothing, so
 * it leaves those of decoded bytes, and those within a list that has a codec. */
void repair_pak(Bytes file);

/* A repaired copy of a sound version 3 patch, with these stored segments and this list. The list
 * has no codec, so repairing reaches into it. */
Bytes with_list(Bytes patch, Bytes segments, Bytes list);
Bytes segments_of(Bytes patch);
Bytes joined_parts(const PatchList *list);
Bytes varints(const uint64_t *numbers, size_t count);
#define VARINTS(...) varints((uint64_t[]){__VA_ARGS__}, COUNT(((uint64_t[]){__VA_ARGS__})))

/* One of the files that a version of libvfs wrote. tests/formats/make.sh says what they hold. */
#define STORED(version, name) SOURCE_FOLDER "/tests/formats/" version "/" name

#endif
