/* Writes the scanned files as a version 1 pak: the table, the files, then the list of names. All
 * that the format cannot hold is refused before the first byte. */
#include "../packer/packer.h"
#include "table.h"
#include "vfs_catalog.h"
#include "vfs_text.h"

#include <inttypes.h>

#define BUFFER_BYTES ((size_t)1 << 20)
#define LINE_END "\r\n"

typedef struct Writer {
    Packer *packer;
    V1Table table;
    uint32_t *items; /* of each record but the list's */
    uint32_t file_count;
    uint64_t list_bytes;
    uint8_t *buffer;
    size_t used_bytes;
} Writer;

VfsStatus v1_settle_options(const VfsHost *host, VfsPackOptions *options)
{
    bool compresses = options->codec && strcmp(options->codec, "none") != 0;
    const char *unwanted = compresses                    ? "codec"
                           : options->rule_count         ? "codec rules"
                           : options->block_bytes        ? "block size"
                           : options->min_saving_percent ? "least saving"
                                                         : NULL;
    if (unwanted)
        return vfs_fail(host, VFS_ERROR_ARGUMENT,
                        "a version 1 pak is not compressed, so it takes no %s", unwanted);
    options->codec = "none";
    return VFS_OK;
}

/* ---- Planning ---- */

static VfsStatus check_name(const Packer *packer, const char *path)
{
    const char *problem = NULL;
    if (strcmp(path, V1_LIST_NAME) == 0)
        problem = "has the name that a version 1 pak keeps for its list of names";
    else if (!packer->options.no_names && strpbrk(path, LINE_END))
        problem = "has a line break in its path, which a list of names cannot hold";
    else if (!packer->options.no_names && vfs_text_file_lead(path, strlen(path)) > 0)
        problem = "starts with a byte order mark, which a list of names cannot hold";
    if (!problem)
        return VFS_OK;
    return source_explain(packer,
                          vfs_fail(packer->host, VFS_ERROR_BAD_PATH,
                                   "%s; rename it, leave it out with --exclude, or use version 2",
                                   problem),
                          path);
}

static VfsStatus check_size(const Writer *writer, uint64_t data_bytes)
{
    const VfsHost *host = writer->packer->host;
    if (writer->list_bytes > V1_MAX_LIST_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "the list of names would be over the limit of %zu MiB; use version 2",
                        V1_MAX_LIST_BYTES >> 20);
    if (data_bytes > INT32_MAX ||
        v1_data_offset(writer->table.count) + data_bytes + writer->list_bytes > INT32_MAX)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "a version 1 pak must be smaller than 2 GiB, and these files take %" PRIu64
                        " bytes before their table and names; split them, or use version 2",
                        writer->packer->summary.source_bytes);
    return VFS_OK;
}

static VfsStatus add_record(Writer *writer, uint32_t number, const char *path, uint64_t offset,
                            uint64_t size)
{
    V1Record *record = &writer->table.records[number];
    v1_hash_path(path, strlen(path), record->hash);
    record->file = (PakV1File){(uint32_t)offset, (uint32_t)size};
    uint32_t first = v1_index_add(&writer->table, number);
    if (first == number)
        return VFS_OK;
    char other[VFS_MAX_PATH_BYTES];
    item_path(writer->packer, writer->items[first], other);
    return vfs_fail(writer->packer->host, VFS_ERROR_BAD_PATH,
                    "%s and %s have one hash in a version 1 pak, which takes every non-ASCII "
                    "letter for \"?\"; rename one, or use version 2",
                    other, path);
}

static VfsStatus plan(Writer *writer)
{
    const Packer *packer = writer->packer;
    uint64_t data_offset = v1_data_offset(writer->table.count);
    uint64_t data_bytes = 0;
    VfsStatus status = VFS_OK;
    for (uint32_t item = 0, number = 0; item < packer->item_count && status == VFS_OK; item++) {
        if (packer->items[item].is_folder)
            continue;
        char path[VFS_MAX_PATH_BYTES];
        size_t path_bytes = item_path(packer, item, path);
        uint64_t size = packer->items[item].size;
        writer->list_bytes += packer->options.no_names ? 0 : path_bytes + strlen(LINE_END);
        writer->items[number] = item;
        status = check_name(packer, path);
        if (status == VFS_OK)
            status = check_size(writer, data_bytes + size);
        if (status == VFS_OK)
            status = add_record(writer, number++, path, data_offset + data_bytes, size);
        data_bytes += size;
    }
    if (status != VFS_OK || packer->options.no_names)
        return status;
    return add_record(writer, writer->file_count, V1_LIST_NAME, data_offset + data_bytes,
                      writer->list_bytes);
}

/* A folder exists only in the paths of its files. Children follow their parents in `items`. */
static VfsStatus report_empty_folders(Packer *packer)
{
    bool *holds_file = vfs_allocate_zeroed(packer->host, packer->item_count, sizeof(bool));
    if (!holds_file)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = packer->item_count; i-- > 1;)
        holds_file[packer->items[i].parent] |= !packer->items[i].is_folder || holds_file[i];
    for (size_t i = 1; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        if (!item->is_folder || holds_file[i])
            continue;
        packer->summary.folders--;
        if (item->parent != 0 && !holds_file[item->parent])
            continue;
        char path[VFS_MAX_PATH_BYTES];
        item_path(packer, i, path);
        packer_notice(packer, "left out %s: a version 1 pak cannot hold a folder with no files",
                      path);
    }
    packer->host->release(packer->host, holds_file);
    return VFS_OK;
}

/* ---- Writing ---- */

static VfsStatus flush(Writer *writer)
{
    VfsStatus status = packer_write(writer->packer, writer->buffer, writer->used_bytes);
    writer->used_bytes = 0;
    return status == VFS_OK ? packer_report_progress(writer->packer) : status;
}

/* Gives the next `size` bytes of the output to fill in: BUFFER_BYTES at most. */
static VfsStatus take_room(Writer *writer, size_t size, uint8_t **out)
{
    VfsStatus status = size > BUFFER_BYTES - writer->used_bytes ? flush(writer) : VFS_OK;
    *out = writer->buffer + writer->used_bytes;
    writer->used_bytes += size;
    return status;
}

static VfsStatus write_table(Writer *writer)
{
    uint8_t *out = NULL;
    VfsStatus status = take_room(writer, V1_HEADER_BYTES, &out);
    out = vfs_put_number(out, V1_VERSION, 4);
    out = vfs_put_number(out, 0, 4);
    vfs_put_number(out, writer->table.count, 4);
    for (uint32_t i = 0; i < writer->table.count && status == VFS_OK; i++) {
        const V1Record *record = &writer->table.records[i];
        status = take_room(writer, V1_RECORD_BYTES, &out);
        memcpy(out, record->hash, MD5_BYTES);
        out = vfs_put_number(out + MD5_BYTES, record->file.offset, 4);
        vfs_put_number(out, record->file.size, 4);
    }
    return status;
}

static VfsStatus write_file(Writer *writer, size_t item)
{
    Packer *packer = writer->packer;
    uint64_t size = packer->items[item].size;
    VfsHandle *file = NULL;
    VfsStatus status = source_open(packer, item, &file);
    for (uint64_t offset = 0; offset < size && status == VFS_OK; offset += BUFFER_BYTES) {
        size_t part = vfs_part_size(size, offset, BUFFER_BYTES);
        uint8_t *out = NULL;
        status = take_room(writer, part, &out);
        if (status == VFS_OK)
            status = source_read(packer, item, file, offset, out, part);
        if (status == VFS_OK && offset == 0)
            status = source_check_not_secret(packer, item, out, part);
        packer->progress.done_bytes += part;
    }
    packer->host->close(file);
    return status;
}

static VfsStatus write_name(Writer *writer, size_t item)
{
    char path[VFS_MAX_PATH_BYTES];
    size_t path_bytes = item_path(writer->packer, item, path);
    uint8_t *out = NULL;
    VfsStatus status = take_room(writer, path_bytes + strlen(LINE_END), &out);
    for (size_t i = 0; i < path_bytes; i++)
        *out++ = (uint8_t)(path[i] == '/' ? '\\' : path[i]);
    for (const char *end = LINE_END; *end; end++)
        *out++ = (uint8_t)*end;
    return status;
}

static VfsStatus write_all(Writer *writer)
{
    Packer *packer = writer->packer;
    packer->progress.total_bytes = packer->summary.source_bytes;
    VfsStatus status = write_table(writer);
    for (uint32_t i = 0; i < writer->file_count && status == VFS_OK; i++)
        status = write_file(writer, writer->items[i]);
    for (uint32_t i = 0; !packer->options.no_names && i < writer->file_count && status == VFS_OK;
         i++)
        status = write_name(writer, writer->items[i]);
    return status == VFS_OK ? flush(writer) : status;
}

VfsStatus v1_write(Packer *packer)
{
    const VfsHost *host = packer->host;
    /* A reader's table of names holds the folders too, and the list takes a record. */
    if (packer->item_count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "a version 1 pak must have fewer than %zu files and folders; use version 2",
                        VFS_CATALOG_MAX_ENTRIES);
    Writer writer = {.packer = packer, .file_count = (uint32_t)packer->summary.files};
    writer.table.count = writer.file_count + !packer->options.no_names;
    writer.table.records = vfs_allocate_zeroed(host, writer.table.count, sizeof(V1Record));
    writer.items = vfs_allocate_zeroed(host, writer.file_count, sizeof *writer.items);
    writer.buffer = vfs_allocate(host, BUFFER_BYTES);
    VfsStatus status = writer.table.records && writer.items && writer.buffer
                           ? v1_index_start(&writer.table, host)
                           : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status = plan(&writer);
    if (status == VFS_OK)
        status = report_empty_folders(packer);
    if (status == VFS_OK)
        status = write_all(&writer);
    host->release(host, writer.buffer);
    host->release(host, writer.items);
    v1_table_free(&writer.table, host);
    return status;
}
