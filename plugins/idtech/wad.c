/* "IWAD" or "PWAD", a count and the table's offset. A record is an offset, a size and a name.
 *
 * Names repeat, and may hold any byte. This file gives every lump exactly one listed path. */
#include "wad.h"

#include <inttypes.h>
#include <stdio.h>

#define MAPS_FOLDER "maps"
#define RECORD_BYTES (8 + NAME_BYTES)
#define SPELLING_BYTES (NAME_BYTES * VFS_URL_ESCAPE_BYTES + sizeof "~4294967295")

typedef struct Path {
    char text[sizeof MAPS_FOLDER + 2 * SPELLING_BYTES + sizeof VFS_REPLACE_SUFFIX];
    size_t bytes;
} Path;

static bool take_header(VfsReader *reader, Header *out)
{
    const uint8_t *signature = vfs_take_bytes(reader, 4);
    out->table_bytes = (uint64_t)vfs_take_u32(reader) * RECORD_BYTES;
    out->table_offset = vfs_take_u32(reader);
    if (!signature)
        return false;
    out->format_name = signature[0] == 'I' ? "IWAD" : "PWAD";
    return memcmp(signature, out->format_name, 4) == 0;
}

/* Different names get different spellings, and none has a `~`. */
static void append_name(Path *path, const Lump *lump)
{
    char *end = path->text + path->bytes;
    const char *next = lump->name;
    if (!*next)
        end = vfs_url_put_byte(end, '\0', false);
    else if (is_named(lump, ".") || is_named(lump, "..") || is_named(lump, MAPS_FOLDER))
        end = vfs_url_put_byte(end, *next++, false);
    for (; *next; next++) {
        uint8_t byte = (uint8_t)*next;
        bool is_special = byte < ' ' || byte >= '~' || byte == '/' || byte == '\\' || byte == '%';
        end = vfs_url_put_byte(end, *next, !is_special);
    }
    *end = '\0';
    path->bytes = (size_t)(end - path->text);
}

static void append_index(Path *path, uint32_t index)
{
    path->bytes += (size_t)snprintf(path->text + path->bytes, sizeof path->text - path->bytes,
                                    "~%" PRIu32, index);
}

static VfsStatus add(VfsCatalog *catalog, const Path *path, uint32_t index)
{
    return vfs_catalog_add(catalog, path->text, path->bytes, VFS_CATALOG_COPY, VFS_KIND_FILE,
                           index);
}

static VfsStatus add_marker(VfsCatalog *catalog, Path path, const char *suffix)
{
    path.bytes +=
        (size_t)snprintf(path.text + path.bytes, sizeof path.text - path.bytes, "%s", suffix);
    return vfs_catalog_add(catalog, path.text, path.bytes, VFS_CATALOG_COPY, VFS_KIND_FILE,
                           VFS_CATALOG_NO_VALUE);
}

static bool has_several_maps(const VfsArchiveTable *table)
{
    return table->part_count > 1;
}

/* Lumps come from the last to the first, so the last of a name has it, as in Doom. Of several maps,
 * only the last opens in the root. */
static VfsStatus add_to_root(VfsArchiveTable *table, Lump *lump, uint32_t index,
                             const Lump *last_map)
{
    Path path = {0};
    append_name(&path, lump);
    lump->is_shadowed = vfs_catalog_find(&table->catalog, path.text) ||
                        (has_several_maps(table) && vfs_catalog_find(&table->aliases, path.text));
    if (lump->map && has_several_maps(table)) {
        bool opens = lump->map == last_map && !lump->is_shadowed;
        return opens ? add(&table->aliases, &path, index) : VFS_OK;
    }
    if (lump->is_shadowed)
        append_index(&path, index);
    return add(&table->catalog, &path, index);
}

/* A lone map is listed in the root. Its folder still opens, so that it replaces that map of a WAD
 * that is mounted below. */
static VfsStatus add_map(VfsArchiveTable *table, const Lump *lumps, uint32_t marker)
{
    VfsCatalog *catalog = has_several_maps(table) ? &table->catalog : &table->aliases;
    Path folder = {MAPS_FOLDER "/", sizeof MAPS_FOLDER};
    append_name(&folder, &lumps[marker]);
    if (lumps[marker].is_shadowed)
        append_index(&folder, marker);
    VfsStatus status = table->is_mounted ? add_marker(catalog, folder, VFS_REPLACE_SUFFIX) : VFS_OK;
    folder.text[folder.bytes++] = '/';
    for (uint32_t i = lumps[marker].map_end - 1; i > marker && status == VFS_OK; i--) {
        if (!lumps[i].map)
            continue;
        Path path = folder;
        append_name(&path, &lumps[i]);
        if (vfs_catalog_find(catalog, path.text))
            append_index(&path, i);
        status = add(catalog, &path, i);
    }
    return status;
}

static VfsStatus hide_in_root(void *context, const char *name)
{
    VfsArchiveTable *table = context;
    Lump lump = {0};
    (void)snprintf(lump.name, sizeof lump.name, "%s", name);
    Path path = {0};
    append_name(&path, &lump);
    if (vfs_catalog_find(&table->catalog, path.text))
        return VFS_OK;
    return add_marker(&table->catalog, path, VFS_MARKER_SUFFIX);
}

static VfsStatus add_lumps(VfsArchiveTable *table, Lump *lumps)
{
    const Lump *last_map = NULL;
    uint32_t count = (uint32_t)table->file_count;
    table->part_label = "maps";
    table->part_count = mark_maps(lumps, count, &last_map);
    VfsStatus status =
        last_map ? vfs_catalog_start(&table->aliases, table->catalog.host, 0) : VFS_OK;
    for (uint32_t i = count; i-- > 0 && status == VFS_OK;) {
        status = add_to_root(table, &lumps[i], i, last_map);
        if (status == VFS_OK && lumps[i].map_end > 0)
            status = add_map(table, lumps, i);
    }
    /* The map in the root must not be completed by that of a lower WAD. */
    if (status == VFS_OK && last_map && table->is_mounted)
        status = each_possible_lump(last_map, lumps + last_map->map_end, hide_in_root, table);
    return status;
}

static VfsStatus take_records(VfsReader *reader, VfsArchiveTable *table)
{
    const VfsHost *host = table->catalog.host;
    Lump *lumps = vfs_allocate_zeroed(host, table->file_count, sizeof *lumps);
    if (!lumps)
        return VFS_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < table->file_count; i++) {
        table->files[i].offset = vfs_take_u32(reader);
        table->files[i].size = vfs_take_u32(reader);
        lumps[i].is_empty = table->files[i].size == 0;
        memcpy(lumps[i].name, vfs_take_bytes(reader, NAME_BYTES), NAME_BYTES);
    }
    VfsStatus status = add_lumps(table, lumps);
    host->release(host, lumps);
    return status;
}

static const Layout layout = {"WAD", RECORD_BYTES, take_header, take_records};

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return table_probe(&layout, head, head_bytes);
}

static VfsStatus read_table(VfsArchive *archive, VfsCursor *cursor)
{
    return table_read(&layout, archive, cursor);
}

static const VfsOption options[] = {
    {"archives", VFS_OPTION_TEXT, "*.wad", "the WADs that a plain device list opens, lowest first"},
    {0},
};

const VfsArchiveFormat wad_format = {
    .name = "wad",
    .summary = "Doom's IWAD and PWAD archives",
    .file_kind = "WAD",
    .options = options,
    .probe = probe,
    .read_table = read_table,
};
