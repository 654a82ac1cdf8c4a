/* The fields in a record's system use area (IEEE P1281), and what Rock Ridge (IEEE P1282) says with
 * them. Serial numbers and link counts are ignored: each record says where its own bytes are. */
#include "iso.h"

#define FIELD_HEAD_BYTES 4
#define MOST_CONTINUATIONS 64
#define SIGNATURE(first, second) ((first) | (second) << 8)

#define MODE_TYPE_MASK 0170000

/* Of a name, and of each part of a link's target. */
#define PART_CONTINUES 0x01
#define PART_IS_CURRENT 0x02
#define PART_IS_PARENT 0x04
#define PART_IS_ROOT 0x08

#define TIMES_HAVE_CREATION 0x01
#define TIMES_HAVE_MODIFICATION 0x02
#define TIMES_ARE_LONG 0x80

static const Fault lost_fields = {
    VFS_ERROR_DAMAGED, "the ISO image is damaged: an entry's Rock Ridge fields are out of reach"};
static const Fault other_compression = {VFS_ERROR_UNSUPPORTED,
                                        "it is compressed with zisofs2, which is not supported"};
static const Fault sparse = {VFS_ERROR_UNSUPPORTED,
                             "it is a sparse file of Rock Ridge, which is not supported"};

static void read_mode(VfsReader field, RockRidge *out)
{
    switch (vfs_take_u32(&field) & MODE_TYPE_MASK) {
    case 0010000: /* a pipe, two kinds of device, and a socket */
    case 0020000:
    case 0060000:
    case 0140000: out->facts.is_special = true; break;
    case 0120000: out->facts.is_link = true; break;
    default: break;
    }
}

static void read_name(VfsReader field, RockRidge *out)
{
    uint8_t flags = vfs_take_u8(&field);
    if (!out->facts.name_continues)
        out->name.bytes = 0;
    text_append(&out->name, field.next, field.left);
    out->facts.has_name = out->name.bytes > 0;
    out->facts.name_continues = flags & PART_CONTINUES;
}

static void read_target(VfsReader field, RockRidge *out)
{
    out->facts.is_link = true;
    vfs_take_u8(&field);
    while (field.left >= 2) {
        uint8_t flags = vfs_take_u8(&field);
        size_t size = vfs_take_u8(&field);
        const uint8_t *part = vfs_take_bytes(&field, size);
        if (!part)
            return;
        if (out->facts.target_needs_slash || (flags & PART_IS_ROOT))
            text_append(&out->target, "/", 1);
        if (flags & PART_IS_CURRENT)
            text_append(&out->target, ".", 1);
        else if (flags & PART_IS_PARENT)
            text_append(&out->target, "..", 2);
        else
            text_append(&out->target, part, size);
        out->facts.target_needs_slash = !(flags & (PART_CONTINUES | PART_IS_ROOT));
    }
}

static void read_times(VfsReader field, RockRidge *out)
{
    uint8_t flags = vfs_take_u8(&field);
    bool are_long = flags & TIMES_ARE_LONG;
    size_t size = are_long ? 17 : 7;
    if (flags & TIMES_HAVE_CREATION)
        vfs_take_bytes(&field, size);
    const uint8_t *time = vfs_take_bytes(&field, size);
    if (!time || !(flags & TIMES_HAVE_MODIFICATION))
        return;
    out->facts.has_time = true;
    out->facts.modified_ns = are_long ? time_from_long_form(time) : time_from_short_form(time);
}

static void read_compression(VfsReader field, RockRidge *out)
{
    uint16_t algorithm = vfs_take_u16(&field);
    vfs_take_u16(&field); /* the file's own header repeats these sizes */
    out->facts.unpacked_bytes = vfs_take_u32(&field);
    out->facts.is_zisofs = algorithm == SIGNATURE('p', 'z') && !field.overrun;
    if (!out->facts.is_zisofs)
        out->facts.fault = &other_compression;
}

static void read_field(const Image *image, uint16_t signature, VfsReader field, RockRidge *out)
{
    switch (signature) {
    case SIGNATURE('P', 'X'): read_mode(field, out); break;
    case SIGNATURE('N', 'M'): read_name(field, out); break;
    case SIGNATURE('S', 'L'): read_target(field, out); break;
    case SIGNATURE('T', 'F'): read_times(field, out); break;
    case SIGNATURE('Z', 'F'): read_compression(field, out); break;
    case SIGNATURE('Z', '2'): out->facts.fault = &other_compression; break;
    case SIGNATURE('S', 'F'): out->facts.fault = &sparse; break;
    case SIGNATURE('R', 'E'): out->facts.is_relocated = true; break;
    case SIGNATURE('C', 'L'):
        out->facts.stands_in = true;
        out->facts.relocated_offset = (uint64_t)vfs_take_u32(&field) * image->block_bytes;
        break;
    case SIGNATURE('R', 'R'): break;
    default: return;
    }
    out->facts.is_present = true;
}

/* Gives the area in which the fields go on, which is empty if they do not. */
static VfsExtent read_area(const Image *image, VfsReader area, RockRidge *out)
{
    VfsExtent next = {0};
    while (area.left >= FIELD_HEAD_BYTES) {
        uint16_t signature = vfs_take_u16(&area);
        size_t size = vfs_take_u8(&area);
        vfs_take_u8(&area); /* its version */
        /* What is not a field is padding. */
        if (size < FIELD_HEAD_BYTES || size - FIELD_HEAD_BYTES > area.left ||
            signature == SIGNATURE('S', 'T'))
            break;
        size -= FIELD_HEAD_BYTES;
        VfsReader field = vfs_reader(vfs_take_bytes(&area, size), size);
        if (signature != SIGNATURE('C', 'E')) {
            read_field(image, signature, field, out);
            continue;
        }
        next.offset = (uint64_t)take_both_orders(&field) * image->block_bytes;
        next.offset += take_both_orders(&field);
        next.size = take_both_orders(&field);
    }
    return next;
}

VfsStatus rock_ridge_read(Image *image, VfsReader system_use, RockRidge *out)
{
    out->facts = (struct RockRidgeFacts){0};
    out->name.bytes = 0;
    out->target.bytes = 0;
    out->target.text[0] = '\0';
    VfsExtent next = read_area(image, system_use, out);
    for (unsigned count = 0; next.size > 0; count++) {
        if (count == MOST_CONTINUATIONS || next.size > SECTOR_BYTES ||
            !source_holds(&image->contents->source, next.offset, next.size)) {
            out->facts.fault = &lost_fields;
            return VFS_OK;
        }
        VfsReader area;
        VfsStatus status = image_spend(image, next.size);
        if (status == VFS_OK)
            status =
                image_read(image, &image->continuations, next.offset, (size_t)next.size, &area);
        if (status != VFS_OK)
            return status;
        next = read_area(image, area, out);
    }
    return VFS_OK;
}
