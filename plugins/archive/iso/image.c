/* An image's volume descriptors, and the choice between its trees. */
#include "iso.h"

#include <stdio.h>

#define FIRST_DESCRIPTOR_SECTOR 16
#define MOST_DESCRIPTORS 256

#define TYPE_PRIMARY 1
#define TYPE_SUPPLEMENTARY 2
#define TYPE_TERMINATOR 255

#define ESCAPES_OFFSET 88
#define BLOCK_SIZE_OFFSET 128
#define ROOT_RECORD_OFFSET 156

#define SUSP_MARK "SP\7\1\xBE\xEF"
#define SUSP_MARK_BYTES 6

/* On a CD-ROM XA, each system use area starts with a field of that format. */
#define XA_FIELD_BYTES 14
#define XA_SIGNATURE_OFFSET 6

#define BUDGET_PER_BYTE 4

typedef struct Volume {
    uint32_t block_bytes; /* 0 if the image has no such volume */
    VfsExtent root;
} Volume;

VfsStatus image_read(Image *image, Window *window, uint64_t offset, size_t size, VfsReader *out)
{
    const Source *source = &image->contents->source;
    VfsExtent *held = &window->extent;
    size = vfs_part_size(source->size, offset, size);
    *out = vfs_reader(window->bytes, 0);
    if (size == 0)
        return VFS_OK;
    if (offset < held->offset || offset + size > held->offset + held->size) {
        uint64_t start = offset - offset % SECTOR_BYTES;
        size_t bytes = vfs_part_size(source->size, start, WINDOW_BYTES);
        *held = (VfsExtent){0};
        VfsStatus status = source_read(source, start, window->bytes, bytes);
        if (status != VFS_OK)
            return status;
        *held = (VfsExtent){start, bytes};
    }
    *out = vfs_reader(window->bytes + (offset - held->offset), size);
    return VFS_OK;
}

VfsStatus image_spend(Image *image, uint64_t bytes)
{
    if (bytes > image->budget_bytes)
        return vfs_fail(image->contents->host, VFS_ERROR_LIMIT,
                        "the ISO image's folders share their records, which together are past the "
                        "limit of %d times its size",
                        BUDGET_PER_BYTE);
    image->budget_bytes -= bytes;
    return VFS_OK;
}

static Volume parse_volume(const uint8_t *descriptor)
{
    VfsReader size_field = vfs_reader(descriptor + BLOCK_SIZE_OFFSET, 2);
    uint32_t block_bytes = vfs_take_u16(&size_field);
    if (block_bytes != 512 && block_bytes != 1024)
        block_bytes = SECTOR_BYTES;
    VfsReader root = vfs_reader(descriptor + ROOT_RECORD_OFFSET + 1, 17);
    uint64_t attribute_blocks = vfs_take_u8(&root);
    uint64_t offset = (take_both_orders(&root) + attribute_blocks) * block_bytes;
    return (Volume){block_bytes, {offset, take_both_orders(&root)}};
}

static bool is_joliet(const uint8_t *descriptor)
{
    const uint8_t *escapes = descriptor + ESCAPES_OFFSET;
    return descriptor[0] == TYPE_SUPPLEMENTARY && memcmp(escapes, "%/", 2) == 0 &&
           (escapes[2] == '@' || escapes[2] == 'C' || escapes[2] == 'E');
}

static VfsStatus find_volumes(Image *image, Volume *primary, Volume *joliet)
{
    const Source *source = &image->contents->source;
    for (uint64_t i = 0; i < MOST_DESCRIPTORS; i++) {
        VfsReader sector;
        uint64_t offset = (FIRST_DESCRIPTOR_SECTOR + i) * SECTOR_BYTES;
        VfsStatus status = image_read(image, &image->records, offset, SECTOR_BYTES, &sector);
        if (status != VFS_OK)
            return status;
        const uint8_t *descriptor = vfs_take_bytes(&sector, SECTOR_BYTES);
        if (!descriptor)
            return source_truncated(source);
        if (descriptor[0] == TYPE_TERMINATOR || memcmp(descriptor + 1, "CD001", 5) != 0)
            break;
        if (descriptor[0] == TYPE_PRIMARY && !primary->block_bytes)
            *primary = parse_volume(descriptor);
        if (is_joliet(descriptor) && !joliet->block_bytes)
            *joliet = parse_volume(descriptor);
    }
    if (!primary->block_bytes)
        return source_damaged(source, "it has no primary volume descriptor");
    return VFS_OK;
}

/* Makes it the image's volume, and gives the record that its root has of itself. */
static VfsStatus enter_volume(Image *image, Volume volume, Record *out)
{
    const Source *source = &image->contents->source;
    image->block_bytes = volume.block_bytes;
    image->root = volume.root;
    VfsReader bytes;
    VfsStatus status =
        image_read(image, &image->records, volume.root.offset, MOST_RECORD_BYTES, &bytes);
    if (status != VFS_OK || record_parse(image, bytes, out))
        return status;
    if (bytes.left < MOST_RECORD_BYTES)
        return source_truncated(source);
    return source_damaged(source, "its root folder is malformed");
}

static VfsStatus detect_rock_ridge(Image *image, const Record *root)
{
    VfsReader fields = root->system_use;
    if (fields.left >= XA_FIELD_BYTES && memcmp(fields.next + XA_SIGNATURE_OFFSET, "XA", 2) == 0)
        vfs_take_bytes(&fields, XA_FIELD_BYTES);
    const uint8_t *mark = vfs_take_bytes(&fields, SUSP_MARK_BYTES);
    if (!mark || memcmp(mark, SUSP_MARK, SUSP_MARK_BYTES) != 0)
        return VFS_OK;
    image->skipped_bytes = vfs_take_u8(&fields);
    RockRidge rock_ridge;
    VfsStatus status = rock_ridge_read(image, fields, &rock_ridge);
    image->has_rock_ridge = rock_ridge.facts.is_present;
    return status;
}

/* Rock Ridge has the truest names, and then Joliet. */
static VfsStatus choose_volume(Image *image)
{
    Volume primary = {0};
    Volume joliet = {0};
    Record root = {0};
    VfsStatus status = find_volumes(image, &primary, &joliet);
    if (status == VFS_OK)
        status = enter_volume(image, primary, &root);
    if (status == VFS_OK)
        status = detect_rock_ridge(image, &root);
    if (status != VFS_OK || image->has_rock_ridge || !joliet.block_bytes)
        return status;
    image->is_joliet = true;
    return enter_volume(image, joliet, &root);
}

VfsStatus iso_scan(Contents *contents)
{
    const VfsHost *host = contents->host;
    Image *image = vfs_allocate_zeroed(host, 1, sizeof *image);
    if (!image)
        return VFS_ERROR_NO_MEMORY;
    image->contents = contents;
    image->budget_bytes = BUDGET_PER_BYTE * contents->source.size;
    contents->unpacker.open_block = zisofs_open;
    VfsStatus status = choose_volume(image);
    if (status == VFS_OK)
        status = folders_read(image);
    (void)snprintf(contents->format_name, sizeof contents->format_name, "ISO9660%s",
                   image->has_rock_ridge ? " with Rockridge extensions" : "");
    host->release(host, image);
    return status;
}
