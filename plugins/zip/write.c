/* Writes a zip of one entry, whose size is not known until its end.
 *
 * The local header says whether sizes take 64 bits. A reader of a pipe needs it to say so for an
 * entry of 4 GiB or more, and Java 17's needs it not to for a smaller one. So the
 * first of the data is held back, and the header of an entry that ends within that is exact. A
 * longer one has its CRC and sizes in a descriptor after the data. Its header has room for the
 * zip64 field, which is filled in at the end if need be, or at once if there is no going back. */
#include "device.h"
#include "vfs_path.h"

#include <time.h>

#define LEVEL 6
#define MOST_HELD_BYTES ((size_t)1 << 20) /* too few to inflate to 4 GiB */
#define VERSION_DEFLATE 20
#define VERSION_ZIP64 45
#define GROWTH_HINT_SIGNATURE 0xA028
#define TIMESTAMP_BYTES 9
#define ZIP64_FIELD_BYTES 20
#define MOST_DESCRIPTOR_BYTES 24
#define MOST_NAME_AND_EXTRA_BYTES (VFS_MAX_PATH_BYTES + TIMESTAMP_BYTES + ZIP64_FIELD_BYTES)
#define MOST_ENDING_BYTES                                                                          \
    (MOST_DESCRIPTOR_BYTES + RECORD_BYTES + MOST_NAME_AND_EXTRA_BYTES + END64_BYTES +              \
     LOCATOR_BYTES + END_BYTES)

typedef enum SizeField {
    SIZE_FIELD_NONE,
    SIZE_FIELD_ROOM, /* padding as long as the zip64 field */
    SIZE_FIELD_ZIP64
} SizeField;

typedef struct Totals {
    uint32_t crc;
    uint64_t raw_bytes;
    uint64_t packed_bytes;
} Totals;

struct ZipWriter {
    VfsHandle *below;
    uint64_t written_bytes;
    CrcFunction *update_crc;
    const VfsDeflating *deflating; /* NULL to store */
    VfsDeflater *deflater;
    int64_t seconds;
    Totals totals;
    SizeField local_field; /* SIZE_FIELD_NONE while the data is held back */
    uint8_t *held;
    size_t held_capacity;
    size_t name_bytes;
    char name[];
};

/* ---- Records ---- */

static bool has_descriptor(const ZipWriter *writer)
{
    return writer->local_field != SIZE_FIELD_NONE;
}

static bool needs_zip64(const Totals *totals)
{
    return totals->raw_bytes >= UINT32_MAX || totals->packed_bytes >= UINT32_MAX;
}

static uint8_t *put_size_field(uint8_t *out, const Totals *totals, SizeField field)
{
    if (field == SIZE_FIELD_NONE)
        return out;
    out = vfs_put_number(out, field == SIZE_FIELD_ZIP64 ? EXTRA_ZIP64 : EXTRA_GROWTH_HINT, 2);
    out = vfs_put_number(out, ZIP64_FIELD_BYTES - 4, 2);
    if (field == SIZE_FIELD_ZIP64) {
        out = vfs_put_number(out, totals->raw_bytes, 8);
        return vfs_put_number(out, totals->packed_bytes, 8);
    }
    out = vfs_put_number(out, GROWTH_HINT_SIGNATURE, 2);
    out = vfs_put_number(out, ZIP64_FIELD_BYTES - 8, 2);
    out = vfs_put_number(out, 0, 4);
    return vfs_put_number(out, 0, 8);
}

/* What the local header and the directory have in common: from the version needed to the length of
 * the extra fields. */
static uint8_t *put_fields(uint8_t *out, const ZipWriter *writer, const Totals *totals,
                           SizeField field)
{
    bool is_zip64 = field == SIZE_FIELD_ZIP64;
    uint16_t flags = has_descriptor(writer) ? FLAG_DESCRIPTOR : 0;
    if (writer->below->host->is_utf8(writer->name, writer->name_bytes))
        flags |= FLAG_UTF8;
    out = vfs_put_number(out, is_zip64 ? VERSION_ZIP64 : VERSION_DEFLATE, 2);
    out = vfs_put_number(out, flags, 2);
    out = vfs_put_number(out, writer->deflating ? METHOD_DEFLATE : METHOD_STORED, 2);
    out = vfs_put_number(out, dos_time_of(writer->seconds), 4);
    out = vfs_put_number(out, totals->crc, 4);
    out = vfs_put_number(out, is_zip64 ? UINT32_MAX : totals->packed_bytes, 4);
    out = vfs_put_number(out, is_zip64 ? UINT32_MAX : totals->raw_bytes, 4);
    out = vfs_put_number(out, writer->name_bytes, 2);
    size_t field_bytes = field == SIZE_FIELD_NONE ? 0 : ZIP64_FIELD_BYTES;
    return vfs_put_number(out, TIMESTAMP_BYTES + field_bytes, 2);
}

static uint8_t *put_name_and_time(uint8_t *out, const ZipWriter *writer)
{
    memcpy(out, writer->name, writer->name_bytes);
    out = vfs_put_number(out + writer->name_bytes, EXTRA_TIMESTAMP, 2);
    out = vfs_put_number(out, TIMESTAMP_BYTES - 4, 2);
    out = vfs_put_number(out, 1, 1); /* only the time of the last change follows */
    return vfs_put_number(out, (uint64_t)writer->seconds, 4);
}

static uint8_t *put_header(uint8_t *out, const ZipWriter *writer)
{
    static const Totals unknown;
    const Totals *totals = has_descriptor(writer) ? &unknown : &writer->totals;
    out = vfs_put_number(out, SIGNATURE_LOCAL, 4);
    out = put_fields(out, writer, totals, writer->local_field);
    out = put_name_and_time(out, writer);
    return put_size_field(out, totals, writer->local_field);
}

static uint8_t *put_descriptor(uint8_t *out, const ZipWriter *writer)
{
    size_t size_bytes = writer->local_field == SIZE_FIELD_ZIP64 ? 8 : 4;
    out = vfs_put_number(out, SIGNATURE_DESCRIPTOR, 4);
    out = vfs_put_number(out, writer->totals.crc, 4);
    out = vfs_put_number(out, writer->totals.packed_bytes, size_bytes);
    return vfs_put_number(out, writer->totals.raw_bytes, size_bytes);
}

static uint8_t *put_record(uint8_t *out, const ZipWriter *writer)
{
    uint32_t mode = UNIX_FILE | (writer->below->mode & VFS_PRIVATE ? 0600 : 0644);
    SizeField field = writer->local_field == SIZE_FIELD_ZIP64 ? SIZE_FIELD_ZIP64 : SIZE_FIELD_NONE;
    out = vfs_put_number(out, SIGNATURE_RECORD, 4);
    out = vfs_put_number(out, SYSTEM_UNIX << 8 | VERSION_ZIP64, 2);
    out = put_fields(out, writer, &writer->totals, field);
    out = vfs_put_number(out, 0, 6); /* no comment, disk 0, not known to be text */
    out = vfs_put_number(out, mode << 16, 4);
    out = vfs_put_number(out, 0, 4); /* the local header's offset */
    out = put_name_and_time(out, writer);
    return put_size_field(out, &writer->totals, field);
}

static uint8_t *put_end64(uint8_t *out, VfsExtent directory)
{
    out = vfs_put_number(out, SIGNATURE_END64, 4);
    out = vfs_put_number(out, END64_BYTES - 12, 8);
    out = vfs_put_number(out, SYSTEM_UNIX << 8 | VERSION_ZIP64, 2);
    out = vfs_put_number(out, VERSION_ZIP64, 2);
    out = vfs_put_number(out, 0, 8); /* this disk, and the directory's */
    out = vfs_put_number(out, 1, 8); /* entries on this disk */
    out = vfs_put_number(out, 1, 8); /* and in all */
    out = vfs_put_number(out, directory.size, 8);
    out = vfs_put_number(out, directory.offset, 8);

    out = vfs_put_number(out, SIGNATURE_LOCATOR, 4);
    out = vfs_put_number(out, 0, 4); /* the disk of the record above */
    out = vfs_put_number(out, directory.offset + directory.size, 8);
    return vfs_put_number(out, 1, 4); /* disks in all */
}

static uint8_t *put_end(uint8_t *out, VfsExtent directory)
{
    out = vfs_put_number(out, SIGNATURE_END, 4);
    out = vfs_put_number(out, 0, 4); /* this disk, and the directory's */
    out = vfs_put_number(out, 1, 2); /* entries on this disk */
    out = vfs_put_number(out, 1, 2); /* and in all */
    out = vfs_put_number(out, directory.size, 4);
    out = vfs_put_number(out, directory.offset < UINT32_MAX ? directory.offset : UINT32_MAX, 4);
    return vfs_put_number(out, 0, 2); /* no comment */
}

/* ---- The file ---- */

static VfsStatus emit(ZipWriter *writer, const void *bytes, size_t size)
{
    uint64_t offset = writer->written_bytes;
    writer->written_bytes += size;
    return writer->below->host->write(writer->below, offset, bytes, size);
}

static VfsStatus write_header(ZipWriter *writer)
{
    uint8_t header[LOCAL_BYTES + MOST_NAME_AND_EXTRA_BYTES];
    size_t size = (size_t)(put_header(header, writer) - header);
    if (writer->written_bytes == 0)
        return emit(writer, header, size);
    return writer->below->host->write(writer->below, 0, header, size);
}

static VfsStatus stop_holding(ZipWriter *writer)
{
    const VfsHost *host = writer->below->host;
    VfsStatus status = write_header(writer);
    if (status == VFS_OK)
        status = emit(writer, writer->held, (size_t)writer->totals.packed_bytes);
    host->release(host, writer->held);
    writer->held = NULL;
    return status;
}

static VfsStatus hold(ZipWriter *writer, const void *bytes, size_t size)
{
    const VfsHost *host = writer->below->host;
    size_t used = (size_t)writer->totals.packed_bytes;
    if (!VFS_RESERVE(host, writer->held, writer->held_capacity, used + size))
        return VFS_ERROR_NO_MEMORY;
    memcpy(writer->held + used, bytes, size);
    writer->totals.packed_bytes += size;
    return VFS_OK;
}

static VfsStatus take_packed(void *context, const void *bytes, size_t size)
{
    ZipWriter *writer = context;
    if (size == 0)
        return VFS_OK;
    if (!has_descriptor(writer)) {
        if (size <= MOST_HELD_BYTES - writer->totals.packed_bytes)
            return hold(writer, bytes, size);
        writer->local_field = writer->below->writes_in_order ? SIZE_FIELD_ZIP64 : SIZE_FIELD_ROOM;
        VfsStatus status = stop_holding(writer);
        if (status != VFS_OK)
            return status;
    }
    writer->totals.packed_bytes += size;
    return emit(writer, bytes, size);
}

VfsStatus writer_open(Toolbox *toolbox, VfsHandle *below, const char *path, ZipWriter **out)
{
    const VfsHost *host = below->host;
    const char *name = vfs_path_last_name(path);
    size_t name_bytes = vfs_part_size(strlen(name), 0, VFS_MAX_PATH_BYTES);
    ZipWriter *writer = *out = vfs_allocate(host, sizeof *writer + name_bytes);
    if (!writer)
        return VFS_ERROR_NO_MEMORY;
    *writer = (ZipWriter){.below = below, .seconds = time(NULL), .name_bytes = name_bytes};
    memcpy(writer->name, name, name_bytes);
    const void *table = NULL;
    VfsStatus status = toolbox_crc(toolbox, &writer->update_crc);
    if (status == VFS_OK)
        status = toolbox_get_if_there(toolbox, TOOL_DEFLATING, &table);
    writer->deflating = table;
    if (status == VFS_OK && writer->deflating)
        status = writer->deflating->open(host, LEVEL, take_packed, writer, &writer->deflater);
    return status;
}

VfsStatus writer_write(ZipWriter *writer, const void *bytes, size_t size)
{
    writer->totals.crc = writer->update_crc(writer->totals.crc, bytes, size);
    writer->totals.raw_bytes += size;
    if (writer->deflating)
        return writer->deflating->write(writer->deflater, bytes, size);
    return take_packed(writer, bytes, size);
}

uint64_t writer_size(const ZipWriter *writer)
{
    return writer->totals.raw_bytes;
}

static VfsStatus finish_header(ZipWriter *writer)
{
    if (!has_descriptor(writer))
        return stop_holding(writer);
    if (writer->local_field == SIZE_FIELD_ZIP64 || !needs_zip64(&writer->totals))
        return VFS_OK;
    writer->local_field = SIZE_FIELD_ZIP64;
    return write_header(writer);
}

VfsStatus writer_finish(ZipWriter *writer)
{
    VfsStatus status = writer->deflating ? writer->deflating->finish(writer->deflater) : VFS_OK;
    if (status == VFS_OK)
        status = finish_header(writer);
    if (status != VFS_OK)
        return status;
    uint8_t ending[MOST_ENDING_BYTES];
    uint8_t *record = has_descriptor(writer) ? put_descriptor(ending, writer) : ending;
    uint8_t *end = put_record(record, writer);
    VfsExtent directory = {writer->written_bytes + (size_t)(record - ending),
                           (size_t)(end - record)};
    if (writer->local_field == SIZE_FIELD_ZIP64 || directory.offset >= UINT32_MAX)
        end = put_end64(end, directory);
    end = put_end(end, directory);
    return emit(writer, ending, (size_t)(end - ending));
}

void writer_close(ZipWriter *writer)
{
    if (!writer)
        return;
    const VfsHost *host = writer->below->host;
    if (writer->deflater)
        writer->deflating->close(writer->deflater);
    host->release(host, writer->held);
    host->release(host, writer);
}
