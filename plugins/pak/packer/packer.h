/* The packer's stages, in order: rules, scan, compare, duplicates, data, index. A patch's data
 * is written by patch/.
 *
 * Output is written front to back, so any stack can take it. How a block is stored depends on that
 * block alone: the pak is the same at any thread count, and editing one file changes no other. */
#ifndef VFS_PAK_PACKER_H
#define VFS_PAK_PACKER_H

#define VFS_PLUGIN_SIDE
#include "../reader.h"
#include "../v1/v1.h"
#include "vfs_pak.h"
#include "vfs_supply.h"

#define MAX_WORKERS 32
/* The default codec's partner. Deeper searches than this slow packing for little gain. */
#define QUICK_CODEC "lz4"
#define QUICK_CODEC_LEVEL 4
#define DEFAULT_CODEC "default"
#define TREE_SCHEME "tree://"

/* A codec at a level. */
typedef struct Method {
    const VfsCodec *codec; /* NULL to store */
    VfsExtension extension;
    char name[VFS_MAX_NAME_BYTES];
    int32_t level;
    bool has_typed_level;
    unsigned min_saving_percent;
    uint32_t recipe;      /* as in a file record */
    uint8_t number;       /* in the header, once a file uses it */
    struct Method *quick; /* decodes faster, and takes the blocks that it leaves small enough */
    bool is_all_quick;    /* or all of them, where the pak has the size to spare */
} Method;

typedef struct Pattern {
    const char *typed;
    char *expanded; /* to match against a whole path */
    bool folders_only;
    bool was_used;
} Pattern;

typedef enum PackTask {
    TASK_PACK,
    TASK_ADD,
    TASK_REMOVE,
    TASK_COMPACT
} PackTask;

typedef enum Fate {
    FATE_PACK, /* read from the source */
    FATE_KEEP, /* as the old pak or the bases have it */
    FATE_DELETE
} Fate;

/* A file, a folder or a marker. They are kept breadth first, so a folder's children are
 * consecutive. Only the name is held, not the path, which keeps this near 60 bytes a file. */
typedef struct Item {
    uint64_t size;  /* a file's bytes, or a folder's children */
    uint64_t first; /* as in its entry */
    int64_t modified_ns;
    size_t name; /* offset in `names` */
    uint32_t parent;
    uint32_t original; /* the earlier item with the same bytes, or 0 */
    uint32_t held;     /* one more than the offset of its bytes in `held_bytes`, or 0 */
    uint16_t method;
    uint8_t fate;
    bool is_folder;
    bool was_there; /* in the old pak or the bases, as the same kind */
    bool was_read_twice;
} Item;

/* A file record, before it is known where its group starts. */
typedef struct StoredFile {
    PakHash id;
    uint64_t first_block; /* in `blocks` */
    uint32_t recipe;
} StoredFile;

/* One thread's buffers and codec contexts. */
typedef struct Worker {
    uint8_t *first_buffer; /* each holds a block or a segment, raw or compressed */
    uint8_t *second_buffer;
    void *contexts[PAK_MAX_CODECS];
    const VfsCodec *context_codecs[PAK_MAX_CODECS]; /* set where a context was made */
} Worker;

/* A method on one thread. */
typedef struct Encoder {
    const struct Packer *packer;
    const Method *method;
    const VfsCodec *codec; /* the method's */
    void *context;
    uint8_t *packed;
    uint8_t *scratch;
    const struct Encoder *quick; /* for the method's `quick`, on the same buffers */
} Encoder;

/* One way to compress a block. */
typedef struct Setting {
    const Encoder *encoder;
    int32_t level;
    bool is_light; /* in place of a level */
    bool uses_planes;
} Setting;

/* Locations, with the patterns among them expanded. */
typedef struct Locations {
    char **items;
    size_t count;
    size_t capacity;
} Locations;

typedef struct Packer {
    const VfsHost *host;
    VfsPlugin *plugin;
    PackTask task;
    bool is_done;           /* with stages to spare */
    VfsPackOptions options; /* with the defaults filled in */
    VfsPackSummary summary;
    VfsPackProgress progress;

    VfsLayer *source;
    VfsLayer *
        *source_parts; /* the archives that a pattern matched; NULL for one that is replaced */
    size_t source_part_count;
    VfsLayer *destination;
    const char *output_path; /* in that stack */
    char output_scratch[VFS_MAX_PATH_BYTES];
    VfsHandle *output;
    uint64_t output_bytes;
    VfsHandle *lock; /* on a pak that is being changed */
    uint64_t previous_bytes;
    uint64_t old_file_bytes; /* of that pak's file, which may go on after the pak */
    bool output_exists;
    uint64_t output_identity; /* of that file, or 0 */
    bool output_is_source;
    bool output_is_encrypted;
    VfsLayer *replaced_pak; /* the one at the output, while its blocks may be used again */
    bool copies_kept_files; /* a change makes a new file, and does not append */

    VfsLayer *previous; /* the bases overlaid, the pak that is being changed, or NULL */
    VfsLayer **olds;    /* each of those paks, lowest first */
    size_t old_count;
    bool old_has_no_names;
    PakHash *removals; /* sorted */
    size_t removal_count;

    Locations base_locations;
    VfsBase *bases; /* those that the patch names */
    size_t base_count;
    VfsLineage lineage;
    VfsContentId *replaced; /* the lineage's */
    PakHash version_id;

    Method *methods; /* the default, then one for each rule */
    Method quick_method;
    char replaced_codec[VFS_MAX_NAME_BYTES]; /* to follow; empty unless it replaces a full pak */
    Pattern *patterns;                       /* one for each rule, then one for each exclude */
    PakHeader header;

    Item *items; /* the root first */
    size_t item_count;
    size_t item_capacity;
    char *names;
    size_t names_bytes;
    size_t names_capacity;
    uint8_t *held_bytes; /* of small files that the search for duplicates had to read */

    PakEntry *unnamed; /* what is kept or deleted of paks that have no names */
    size_t unnamed_count;
    size_t unnamed_capacity;
    PakHash *ids; /* for a patch: each item's content id */

    StoredFile *stored_files;
    size_t stored_count;
    PakBlock *blocks; /* of all the stored files, or of a patch's list; with whole offsets */
    uint64_t block_count;
    uint64_t list_bytes;

    Worker workers[MAX_WORKERS];
} Packer;

static inline bool is_in_tree(const char *location)
{
    return strncmp(location, TREE_SCHEME, strlen(TREE_SCHEME)) == 0;
}

static inline const char *item_name(const Packer *packer, size_t item)
{
    return packer->names + packer->items[item].name;
}

static inline const Pak *pak_of(const VfsLayer *layer)
{
    return layer->state;
}

static inline bool is_patch(const Packer *packer)
{
    return packer->options.base_count > 0;
}

/* Whether an item brings bytes of its own. */
static inline bool has_bytes_to_store(const Item *item)
{
    return item->fate == FATE_PACK && !item->is_folder && item->original == 0 && item->size > 0;
}

/* NULL unless the file is in memory. It then has one block. */
static inline uint8_t *held_bytes_of(const Packer *packer, size_t item)
{
    uint32_t held = packer->items[item].held;
    return held ? packer->held_bytes + (held - 1) : NULL;
}

/* pack.c */
VfsPackFunction pack, add_in_place, remove_in_place, compact;
void packer_notice(const Packer *packer, const char *format, ...) VFS_PRINTF(2, 3);
VfsStatus packer_report_progress(const Packer *packer);
VfsStatus packer_open_destination(Packer *packer);
VfsStatus packer_explain_output(const Packer *packer, VfsStatus status);
VfsStatus packer_write(Packer *packer, const void *bytes, size_t size);
VfsStatus packer_write_header(Packer *packer);
/* Makes room for so many more, and zeroes it. */
VfsStatus packer_reserve(Packer *packer, size_t stored_files, uint64_t blocks);

/* rules.c */
/* Fills in the method that has only its name so far. */
VfsStatus rules_find_codec(const VfsHost *host, Method *method);
/* The codec's default if it lacks that level, as another plugin of the same name may. */
int32_t usable_level(const VfsCodec *codec, int32_t level);
/* The codec for what builds on, or replaces, a pak with this header. */
const char *rules_codec_to_follow(const Packer *packer, const PakHeader *old);
VfsStatus rules_prepare(Packer *packer);
bool rules_exclude(Packer *packer, const char *path, bool is_folder);
uint16_t rules_method(Packer *packer, const char *path, bool is_folder, uint16_t inherited);
/* Lists the codecs that files use in the header, and reports patterns that matched nothing. */
VfsStatus rules_conclude(Packer *packer);
/* The method for a patch's list: one whose codec the patch needs anyway, if there is any. */
const Method *rules_list_method(const Packer *packer);
void rules_free(Packer *packer);

/* scan.c */
VfsStatus scan_source(Packer *packer);
/* With NULL `name`, the item has one already. */
VfsStatus item_append(Packer *packer, Item item, const char *name);
/* Writes an entry's path to `out`, which starts with the folder's. False if it is too long. */
bool path_extend(char *out, size_t folder_bytes, const char *name);

/* litter.c. The file manager that leaves such entries behind, or NULL. */
const char *litter_maker(const VfsEntry *entry);

/* previous.c */
VfsStatus previous_open(Packer *packer);
VfsStatus previous_find_removals(Packer *packer);
/* Merges the old entries of a folder into its children, which are the last items. */
VfsStatus previous_merge(Packer *packer, size_t folder, size_t first_child);
VfsStatus previous_merge_unnamed(Packer *packer);

/* lineage.c */
/* Replaces the options' bases with the locations that they name or match. */
VfsStatus find_matches(const Packer *packer, const char *pattern, Locations *out);
void free_locations(const VfsHost *host, const Locations *locations);
VfsStatus lineage_expand_bases(Packer *packer);
VfsStatus lineage_settle(Packer *packer);
/* Once the version's id is known. */
void lineage_conclude(Packer *packer);
void lineage_free(Packer *packer);

/* compare.c */
VfsStatus compare_with_previous(Packer *packer);

/* patch/patcher.c: the stage that writes all of a patch but its header and index. */
VfsStatus write_patch(Packer *packer);

/* ../patch/contents.c */
VfsStatus list_patch(VfsPlugin *plugin, const char *devices, const char *source,
                     VfsPatchEntryFunction *found, void *context);

/* supply.c */
VfsStatus supply_blocks(VfsPlugin *plugin, const VfsSupply *supply);

/* reuse.c */
/* 0 for a codec that does not tell its version. */
uint32_t recipe_of(const Method *method);
VfsStatus reuse_open(Packer *packer);
void reuse_close(Packer *packer);
/* Does what encode_block and encoder_seal would, if the replaced pak has this very block. */
bool reuse_block(const Encoder *encoder, size_t item, uint64_t offset, const uint8_t *raw,
                 Coding *coding, uint8_t *stored);

/* in_place.c */
VfsStatus in_place_lock(Packer *packer);
VfsStatus in_place_adopt(Packer *packer);
VfsStatus in_place_begin(Packer *packer);
VfsStatus in_place_switch(Packer *packer);

/* compact.c: writes the header, and the blocks of the files that are kept. */
VfsStatus copy_kept_files(Packer *packer);

/* tail.c */
void tail_drop(Packer *packer);

/* overwriting.c */
/* `*out` is 0 if there is no such file, or no telling. The checks that rest on it protect the
 * user's files, so a drive that fails to answer is an error. */
VfsStatus find_identity(VfsLayer *layer, const char *path, uint64_t *out);
VfsStatus overwriting_identify_output(Packer *packer);
VfsStatus overwriting_check(Packer *packer);

/* dependents.c: for a pak that is about to be replaced or changed. */
VfsStatus dependents_check(Packer *packer);

/* protection.c */
VfsStatus protection_check(Packer *packer);
/* For each file that is read, since the tree may take them from any number of archives. */
VfsStatus protection_check_input(const Packer *packer, const VfsHandle *file);

/* portability.c */
VfsStatus review_names(Packer *packer);

/* source.c. `out` holds VFS_MAX_PATH_BYTES; the path's length is returned. */
size_t item_path(const Packer *packer, size_t item, char *out);
PakHash item_hash(const Packer *packer, size_t item);
VfsStatus source_explain(const Packer *packer, VfsStatus status, const char *path);
VfsStatus source_open(const Packer *packer, size_t item, VfsHandle **out);
VfsStatus source_read(const Packer *packer, size_t item, VfsHandle *file, uint64_t offset,
                      void *buffer, size_t size);
VfsStatus source_check_not_secret(const Packer *packer, size_t item, const void *head, size_t size);
VfsStatus source_check_unchanged(Packer *packer);

/* budget.c */
VfsStatus budget_settle(Packer *packer);

/* duplicates.c */
VfsStatus find_duplicates(Packer *packer);

/* encode.c */
/* Chooses how to store `coding->raw_bytes`. Writes `stored` only if that is with a codec. */
VfsStatus encode_block(const Encoder *encoder, int32_t level, const uint8_t *raw, Coding *coding,
                       uint8_t *stored);

/* encoder.c */
VfsStatus workers_prepare(Packer *packer);
void workers_free(Packer *packer);
VfsStatus encoder_start(Packer *packer, unsigned worker, const Method *method, Encoder *out);
VfsStatus encoder_explain(const Encoder *encoder, VfsStatus status);
/* Fills in a block's checksums, once its stored bytes are seen to decode to `raw`. */
VfsStatus encoder_seal(const Encoder *encoder, const uint8_t *raw, Coding *coding,
                       const uint8_t *stored);
/* Leaves the result in the `packed` of the setting's encoder. */
VfsStatus encode_as(Setting setting, const uint8_t *raw, size_t raw_bytes, size_t *packed_bytes);

/* write_data.c and write_index.c */
VfsStatus write_data(Packer *packer);
VfsStatus write_index(Packer *packer);

#endif
