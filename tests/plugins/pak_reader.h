/* A second reader of version 3 paks and patches, written from docs/formats/pak.md alone. It reads a
 * sound pak whole, and fails the test wherever the pak is not as that page says. Only the codecs
 * come from libvfs. */
#ifndef VFS_TEST_PAK_READER_H
#define VFS_TEST_PAK_READER_H

#include "pak_layout.h"

typedef struct Id {
    uint64_t low;
    uint64_t high;
} Id;

typedef enum ReadKind {
    READ_FILE = 1,
    READ_FOLDER,
    READ_MARKER
} ReadKind;

typedef struct ReadEntry {
    const char *path; /* NULL if the pak has no names */
    Id path_hash;
    ReadKind kind;
    Bytes content;
} ReadEntry;

typedef struct ReadPak {
    PakLayout layout;
    PatchList list;
    const struct ReadPak *base;
    ReadEntry *entries;
    size_t entry_count;
    Id version_id;
    Id pak_id;
    uint64_t generation;
    const uint8_t *replaced_ids;
    size_t replaced_count;
} ReadPak;

Id id_at(const uint8_t *bytes);
Id id_of(const void *bytes, size_t size);
bool are_same_id(Id one, Id other);

/* `base` is NULL for a full pak. For a patch it is any pak of the version that it was made on. */
const ReadPak *read_pak(Vfs *vfs, Bytes pak, const ReadPak *base);
/* The file or folder in the version that the pak gives, or NULL. */
const ReadEntry *read_pak_find(const ReadPak *pak, const char *path);
/* Checks the version's id, and its entry at each path that the model or any pak of it has. */
void check_pak_gives(const ReadPak *pak, const TreeModel *model);

/* A patch's list, decoded. */
Bytes read_list(Vfs *vfs, const PakLayout *layout);

/* ---- Between pak_reader.c and pak_reader_patch.c ---- */

/* The stored bytes, checked, decoded and out of their planes. */
Bytes decode_block(Vfs *vfs, const PakLayout *layout, Block block, Bytes prefix, size_t size);
void check_block_content(Block block, Bytes content);
const char *child_path(const char *folder, const char *name);
void read_patch(Vfs *vfs, ReadPak *patch);

#endif
