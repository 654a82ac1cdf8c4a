/* The part of a 7z's header that names its files: a column for each property. */
#include "../names.h"
#include "header.h"
#include "vfs_path.h"

#include <stdio.h>

#define ATTRIBUTE_FOLDER 0x10
#define ATTRIBUTE_HAS_UNIX_MODE 0x8000 /* in the upper half */
#define UNIX_TYPE_MASK 0170000
#define UNIX_FOLDER 0040000
#define UNIX_LINK 0120000

typedef struct Column {
    Bits presence;
    VfsReader values;
} Column;

typedef struct Files {
    Contents *contents;
    const char *location;
    uint64_t count;
    Bits lacks_stream;
    Bits is_empty_file; /* these two are of those that lack one */
    Bits is_anti_item;
    bool has_names;
    VfsReader names;
    Column times;
    Column attributes;
    bool is_external;
    size_t next_entry; /* of the unpacker */
    Utf16Buffer name;
} Files;

static Column as_column(Files *files, VfsReader property)
{
    Bits presence = take_presence(&property, files->count);
    files->is_external |= vfs_take_u8(&property) != 0;
    return (Column){presence, property};
}

static void find_columns(Files *files, VfsReader *fields)
{
    for (uint64_t id = take_number(fields); id != ID_END; id = take_number(fields)) {
        VfsReader property = take_part(fields, take_number(fields));
        switch (id) {
        case ID_EMPTY_STREAMS: files->lacks_stream.bytes = property; break;
        case ID_EMPTY_FILES: files->is_empty_file.bytes = property; break;
        case ID_ANTI_ITEMS: files->is_anti_item.bytes = property; break;
        case ID_MODIFIED_TIMES: files->times = as_column(files, property); break;
        case ID_ATTRIBUTES: files->attributes = as_column(files, property); break;
        case ID_NAMES:
            files->is_external |= vfs_take_u8(&property) != 0;
            files->has_names = true;
            files->names = property;
            break;
        default: break;
        }
    }
}

/* On Unix, 7-Zip stores each byte of a name that is not UTF-8 as a private-use character, from
 * U+EF80 to U+EFFF. This turns those back, in place. */
static const char *with_stored_bytes(uint8_t *name)
{
    uint8_t *out = name;
    const uint8_t *in = name;
    while (*in) {
        if (in[0] == 0xEE && in[1] >= 0xBE) {
            *out++ = (uint8_t)(in[1] << 6 | (in[2] & 0x3F));
            in += 3;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
    return (const char *)name;
}

/* A 7z made from a pipe has a file with no name, which 7-Zip calls after the archive. */
static const char *name_after_archive(Files *files)
{
    const char *name = vfs_path_last_name(files->location);
    const char *dot = strrchr(name, '.');
    size_t bytes = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    char *out = (char *)&files->name;
    (void)snprintf(out, sizeof files->name, "%.*s", (int)bytes, name);
    return out;
}

static const char *next_name(Files *files)
{
    const uint8_t *start = files->names.next;
    size_t unit_count = 0;
    while (files->has_names && vfs_take_u16(&files->names) != 0)
        unit_count++;
    if (unit_count == 0)
        return name_after_archive(files);
    name_from_utf16(start, unit_count, LOW_BYTE_FIRST, &files->name);
    return with_stored_bytes((uint8_t *)files->name.points);
}

static int64_t next_time(Files *files)
{
    if (!take_bit(&files->times.presence))
        return 0;
    return windows_time_in_ns(vfs_take_u64(&files->times.values));
}

static uint32_t next_attributes(Files *files)
{
    if (!take_bit(&files->attributes.presence))
        return 0;
    return vfs_take_u32(&files->attributes.values);
}

static bool has_unix_type(uint32_t attributes, uint32_t type)
{
    return (attributes & ATTRIBUTE_HAS_UNIX_MODE) && (attributes >> 16 & UNIX_TYPE_MASK) == type;
}

static VfsStatus add_without_stream(Files *files, const char *path, uint32_t attributes,
                                    const Item *item)
{
    bool is_file = take_bit(&files->is_empty_file);
    /* It tells an update to delete the path, and is not an empty file. */
    if (take_bit(&files->is_anti_item))
        return contents_add_name(files->contents, path, VFS_KIND_UNUSABLE, VFS_CATALOG_NO_VALUE);
    if ((attributes & ATTRIBUTE_FOLDER) || has_unix_type(attributes, UNIX_FOLDER))
        is_file = false;
    return contents_add(files->contents, path, is_file ? VFS_KIND_FILE : VFS_KIND_FOLDER, item);
}

static VfsStatus add_next(Files *files)
{
    Contents *contents = files->contents;
    const char *path = next_name(files);
    uint32_t attributes = next_attributes(files);
    Item item = {.modified_ns = next_time(files)};
    if (files->names.overrun || files->times.values.overrun || files->attributes.values.overrun)
        return header_malformed(&contents->source);
    if (take_bit(&files->lacks_stream))
        return add_without_stream(files, path, attributes, &item);
    if (files->next_entry == contents->unpacker.entry_count)
        return header_malformed(&contents->source);
    item.first = files->next_entry++;
    if (has_unix_type(attributes, UNIX_LINK))
        return contents_add_link(contents, path, NULL, item.first);
    item.size = unpack_size(&contents->unpacker, item.first);
    item.is_packed = item.size > 0;
    return contents_add(contents, path, VFS_KIND_FILE, &item);
}

VfsStatus files_read(Contents *contents, VfsReader *fields, const char *location)
{
    Files files = {.contents = contents, .location = location, .count = take_number(fields)};
    if (files.count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(contents->host);
    find_columns(&files, fields);
    if (fields->overrun)
        return header_malformed(&contents->source);
    if (files.is_external)
        return header_is_external(&contents->source);
    contents_keep_targets_packed(contents);
    for (uint64_t i = 0; i < files.count; i++) {
        VfsStatus status = add_next(&files);
        if (status != VFS_OK)
            return status;
    }
    if (files.next_entry < contents->unpacker.entry_count)
        return header_malformed(&contents->source);
    return VFS_OK;
}
