/* Walks an image's tree, depth first and without recursion. An entry that cannot be read gets a
 * fault, and the walk goes on. */
#include "../names.h"
#include "iso.h"

static const Fault outside = {VFS_ERROR_DAMAGED,
                              "it lies past the end of the ISO image, which is truncated or lacks "
                              "a track"};
static const Fault malformed = {VFS_ERROR_DAMAGED,
                                "the ISO image is damaged: a folder's records are malformed"};
static const Fault looping = {VFS_ERROR_DAMAGED,
                              "the ISO image is damaged: a folder contains itself"};
static const Fault unfinished = {VFS_ERROR_DAMAGED,
                                 "the ISO image is damaged: a file's last extent is missing"};
static const Fault interleaved = {VFS_ERROR_UNSUPPORTED,
                                  "it is an interleaved file, which is not supported"};
static const Fault scattered = {VFS_ERROR_UNSUPPORTED,
                                "it is a zisofs file in several extents, which is not supported"};

/* One that has been found, and has yet to be read. */
typedef struct Folder {
    struct Folder *next;
    VfsExtent extent;
    bool prefers_own_size; /* that of its record of itself */
    int64_t modified_ns;
    size_t depth;
    size_t parent_path_bytes;
    char name[];
} Folder;

typedef struct Walk {
    Image *image;
    Folder *waiting;
    uint64_t entry_count;
    /* Where the folders above start. Each adds at least a slash to the path. */
    uint64_t ancestors[VFS_MAX_PATH_BYTES + 1];
    Text path; /* in the image's own bytes, unless it is Joliet */

    /* The folder that is being read. */
    const Folder *folder;
    size_t folder_path_bytes;
    uint64_t position;
    uint64_t end;
    uint64_t furthest_end; /* up to which records may turn up after all */
    const Fault *fault;
    Folder **last_found; /* where its next subfolder goes in the line */
    bool has_entries;
    bool has_relocated;

    RockRidge rock_ridge; /* of the current record */
    Utf16Buffer joliet_name;
} Walk;

/* ---- Names ---- */

static const char *joliet_name(Walk *walk, VfsReader name)
{
    size_t unit_count = name.left / 2;
    if (unit_count > 2 && memcmp(name.next + 2 * (unit_count - 2), "\0;\0001", 4) == 0)
        unit_count -= 2;
    return name_from_utf16(name.next, unit_count, HIGH_BYTE_FIRST, &walk->joliet_name);
}

/* Without its version, and without the dot of a name that has no extension. */
static const char *plain_name(Walk *walk, VfsReader name)
{
    size_t bytes = name.left;
    if (bytes > 2 && memcmp(name.next + bytes - 2, ";1", 2) == 0)
        bytes -= 2;
    if (bytes > 1 && name.next[bytes - 1] == '.')
        bytes--;
    Text *text = &walk->rock_ridge.name;
    text->bytes = 0;
    text_append(text, name.next, bytes);
    return text->text;
}

static const char *name_of(Walk *walk, const Record *record)
{
    if (walk->rock_ridge.facts.has_name)
        return walk->rock_ridge.name.text;
    if (walk->image->is_joliet)
        return joliet_name(walk, record->name);
    return plain_name(walk, record->name);
}

static void set_path(Walk *walk, size_t folder_path_bytes, const char *name)
{
    walk->path.bytes = folder_path_bytes;
    if (folder_path_bytes > 0)
        text_append(&walk->path, "/", 1);
    text_append(&walk->path, name, strlen(name));
}

/* ---- Records ---- */

static bool starts_another_folder(const Walk *walk, const Record *record)
{
    return record_is_self_or_parent(record) && record->extent.offset == walk->position;
}

/* Where there is no record, the rest of the sector should be padding. */
static VfsStatus skip_sector(Walk *walk, VfsReader bytes)
{
    bool is_cut = bytes.left == 0 || bytes.next[0] > bytes.left;
    bool is_padding = !is_cut && bytes.next[0] == 0;
    if (!is_padding && walk->position < walk->end)
        walk->fault = is_cut ? &outside : &malformed;
    uint64_t skipped_bytes = SECTOR_BYTES - walk->position % SECTOR_BYTES;
    walk->position += skipped_bytes;
    if (!is_padding)
        walk->furthest_end = 0;
    return image_spend(walk->image, skipped_bytes);
}

/* Gives the folder's next record, with 0 `bytes` at its end. It lasts until the next call. Some
 * programs give a folder the wrong size, and some leave litter after it. */
static VfsStatus next_record(Walk *walk, Record *out)
{
    Image *image = walk->image;
    while (walk->position < walk->furthest_end) {
        VfsReader bytes;
        VfsStatus status =
            image_read(image, &image->records, walk->position, MOST_RECORD_BYTES, &bytes);
        if (status != VFS_OK)
            return status;
        if (record_parse(image, bytes, out) &&
            (walk->position < walk->end || out->has_matching_halves)) {
            if (starts_another_folder(walk, out))
                break;
            walk->position += out->bytes;
            return image_spend(image, out->bytes);
        }
        status = skip_sector(walk, bytes);
        if (status != VFS_OK)
            return status;
    }
    out->bytes = 0;
    return VFS_OK;
}

/* ---- Files ---- */

static VfsStatus add_extent(Contents *contents, const Record *record, Item *item)
{
    Piece piece = {item->size, record->extent.size, record->extent.offset};
    item->size += piece.size;
    if (piece.size == 0)
        return VFS_OK;
    if (record->is_interleaved)
        item->fault = &interleaved;
    if (!source_holds(&contents->source, piece.source_offset, piece.size))
        item->fault = &outside;
    return layout_add(contents, item, piece);
}

/* Takes the records of the file's further extents too. */
static VfsStatus add_extents(Walk *walk, Record record, Item *item)
{
    uint8_t name[MOST_RECORD_BYTES];
    size_t name_bytes = record.name.left;
    memcpy(name, record.name.next, name_bytes);
    for (;;) {
        VfsStatus status = add_extent(walk->image->contents, &record, item);
        if (status != VFS_OK || !(record.flags & RECORD_CONTINUES))
            return status;
        status = next_record(walk, &record);
        if (status != VFS_OK)
            return status;
        if (record.bytes == 0 || record.name.left != name_bytes ||
            memcmp(record.name.next, name, name_bytes) != 0) {
            walk->position -= record.bytes;
            item->fault = &unfinished;
            return VFS_OK;
        }
    }
}

static VfsStatus make_packed(Contents *contents, Item *item, uint64_t unpacked_bytes)
{
    if (item->piece_count > 1) {
        item->fault = &scattered;
        return VFS_OK;
    }
    Block block = {.size = unpacked_bytes, .stored_bytes = item->size};
    if (item->piece_count == 1)
        block.source_offset = contents->pieces[item->first].source_offset;
    item->size = unpacked_bytes;
    item->first = contents->unpacker.entry_count;
    item->piece_count = 0;
    item->is_packed = true;
    VfsStatus status = unpack_add_block(&contents->unpacker, &block);
    if (status != VFS_OK)
        return status;
    return unpack_add_entry(&contents->unpacker, unpacked_bytes, (Checksum){0});
}

static VfsStatus add_file(Walk *walk, const Record *record, int64_t modified_ns)
{
    Contents *contents = walk->image->contents;
    const struct RockRidgeFacts *facts = &walk->rock_ridge.facts;
    const char *path = walk->path.text;
    if (facts->is_link && !facts->fault)
        return contents_add_link(contents, path, walk->rock_ridge.target.text, 0);
    if (facts->is_special)
        return contents_add_name(contents, path, VFS_KIND_UNUSABLE, VFS_CATALOG_NO_VALUE);
    Item item = {.modified_ns = modified_ns, .fault = facts->fault};
    VfsStatus status = add_extents(walk, *record, &item);
    if (status == VFS_OK && facts->is_zisofs && !item.fault)
        status = make_packed(contents, &item, facts->unpacked_bytes);
    if (status != VFS_OK)
        return status;
    return contents_add(contents, path, VFS_KIND_FILE, &item);
}

/* ---- Folders ---- */

static VfsStatus put_in_line(Walk *walk, const Folder *found, const char *name)
{
    size_t name_bytes = strlen(name) + 1;
    Folder *folder = vfs_allocate(walk->image->contents->host, sizeof *folder + name_bytes);
    if (!folder)
        return VFS_ERROR_NO_MEMORY;
    *folder = *found;
    memcpy(folder->name, name, name_bytes);
    folder->next = *walk->last_found;
    *walk->last_found = folder;
    walk->last_found = &folder->next;
    return VFS_OK;
}

static VfsStatus add_entry(Walk *walk, const Record *record)
{
    const struct RockRidgeFacts *facts = &walk->rock_ridge.facts;
    if (++walk->entry_count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(walk->image->contents->host);
    const char *name = name_of(walk, record);
    int64_t modified_ns = facts->has_time ? facts->modified_ns : time_from_short_form(record->time);
    if (!(record->flags & RECORD_IS_FOLDER) && !facts->stands_in) {
        set_path(walk, walk->folder_path_bytes, name);
        return add_file(walk, record, modified_ns);
    }
    Folder folder = {.extent = record->extent,
                     .prefers_own_size = facts->stands_in,
                     .modified_ns = modified_ns,
                     .depth = walk->folder->depth + 1,
                     .parent_path_bytes = walk->folder_path_bytes};
    if (facts->stands_in)
        folder.extent.offset = facts->relocated_offset;
    return put_in_line(walk, &folder, name);
}

static VfsStatus visit_record(Walk *walk, const Record *record)
{
    Image *image = walk->image;
    if (record_is_self_or_parent(record) || (record->flags & RECORD_IS_ASSOCIATED))
        return VFS_OK;
    if (image->has_rock_ridge) {
        VfsReader fields = record->system_use;
        vfs_take_bytes(&fields, image->skipped_bytes);
        VfsStatus status = rock_ridge_read(image, fields, &walk->rock_ridge);
        if (status != VFS_OK)
            return status;
    }
    const struct RockRidgeFacts *facts = &walk->rock_ridge.facts;
    /* The entry's true name may be among the fields that were lost. */
    bool has_lost_fields = facts->fault && facts->fault->status == VFS_ERROR_DAMAGED;
    if (has_lost_fields && (!facts->has_name || facts->name_continues))
        walk->fault = facts->fault;
    if (facts->is_relocated) {
        walk->has_relocated = true;
        return VFS_OK;
    }
    walk->has_entries = true;
    return add_entry(walk, record);
}

/* Checks that a folder starts there, and finds its end. */
static VfsStatus find_records(Walk *walk, const Folder *folder, int64_t *modified_ns)
{
    Image *image = walk->image;
    uint64_t start = folder->extent.offset;
    for (size_t i = 0; i < folder->depth; i++) {
        if (walk->ancestors[i] == start) {
            walk->fault = &looping;
            return VFS_OK;
        }
    }
    walk->ancestors[folder->depth] = start;
    VfsReader bytes;
    VfsStatus status = image_read(image, &image->records, start, MOST_RECORD_BYTES, &bytes);
    if (status != VFS_OK)
        return status;
    Record self;
    if (!record_parse(image, bytes, &self) || !record_is_self_or_parent(&self)) {
        walk->fault = bytes.left < MOST_RECORD_BYTES ? &outside : &malformed;
        return VFS_OK;
    }
    if (folder->depth == 0)
        *modified_ns = time_from_short_form(self.time);
    uint64_t size = folder->prefers_own_size ? self.extent.size : folder->extent.size;
    uint64_t larger_size = folder->extent.size;
    if (self.extent.size > larger_size)
        larger_size = self.extent.size;
    walk->position = start + self.bytes;
    walk->end = start + size;
    walk->furthest_end = start + larger_size + (0 - larger_size) % image->block_bytes;
    return VFS_OK;
}

static VfsStatus visit_records(Walk *walk)
{
    for (;;) {
        Record record;
        VfsStatus status = next_record(walk, &record);
        if (status != VFS_OK || record.bytes == 0)
            return status;
        status = visit_record(walk, &record);
        if (status != VFS_OK)
            return status;
    }
}

/* Folders that lie deeper than ISO 9660 allows are moved to one that was not in the original. */
static bool is_only_for_relocating(const Walk *walk)
{
    const Folder *folder = walk->folder;
    if (!walk->image->has_rock_ridge || folder->depth != 1 || walk->has_entries || walk->fault)
        return false;
    return walk->has_relocated || strcmp(folder->name, "rr_moved") == 0 ||
           strcmp(folder->name, ".rr_moved") == 0;
}

static VfsStatus read_folder(Walk *walk, const Folder *folder)
{
    set_path(walk, folder->parent_path_bytes, folder->name);
    walk->folder = folder;
    walk->folder_path_bytes = walk->path.bytes;
    walk->last_found = &walk->waiting;
    walk->furthest_end = 0;
    walk->fault = NULL;
    walk->has_entries = false;
    walk->has_relocated = false;
    Item item = {.modified_ns = folder->modified_ns};
    /* The catalog refuses, and reports, a path that is too long. */
    if (walk->path.bytes < VFS_MAX_PATH_BYTES && folder->depth < VFS_MAX_PATH_BYTES) {
        VfsStatus status = find_records(walk, folder, &item.modified_ns);
        if (status == VFS_OK)
            status = visit_records(walk);
        if (status != VFS_OK || is_only_for_relocating(walk))
            return status;
    }
    item.fault = walk->fault;
    walk->path.bytes = walk->folder_path_bytes;
    walk->path.text[walk->path.bytes] = '\0';
    return contents_add(walk->image->contents, walk->path.text, VFS_KIND_FOLDER, &item);
}

VfsStatus folders_read(Image *image)
{
    const VfsHost *host = image->contents->host;
    Walk *walk = vfs_allocate_zeroed(host, 1, sizeof *walk);
    if (!walk)
        return VFS_ERROR_NO_MEMORY;
    walk->image = image;
    walk->last_found = &walk->waiting;
    Folder root = {.extent = image->root, .prefers_own_size = true};
    VfsStatus status = put_in_line(walk, &root, "");
    while (walk->waiting) {
        Folder *folder = walk->waiting;
        walk->waiting = folder->next;
        if (status == VFS_OK)
            status = host->is_cancelled() ? VFS_ERROR_CANCELLED : read_folder(walk, folder);
        host->release(host, folder);
    }
    host->release(host, walk);
    return status;
}
