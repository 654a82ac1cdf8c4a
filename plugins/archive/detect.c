/* Tells the formats by content. */
#include "source.h"

#define TAR_CHECKSUM_OFFSET 148
#define TAR_CHECKSUM_BYTES 8
#define TAR_MAGIC_OFFSET 257
#define ISO_MAGIC_OFFSET (16 * 2048 + 1)

static bool has_magic(const uint8_t *head, size_t head_bytes, size_t offset, const char *magic)
{
    return head_bytes >= offset + strlen(magic) && memcmp(head + offset, magic, strlen(magic)) == 0;
}

/* A version 7 tar has no magic. Some old tools summed the header as signed bytes. */
bool has_tar_checksum(const uint8_t *header)
{
    const uint8_t *digit = header + TAR_CHECKSUM_OFFSET;
    const uint8_t *end = digit + TAR_CHECKSUM_BYTES;
    int32_t stated = 0;
    while (digit < end && *digit == ' ')
        digit++;
    for (; digit < end && *digit >= '0' && *digit <= '7'; digit++)
        stated = stated * 8 + (*digit - '0');
    int32_t sum = TAR_CHECKSUM_BYTES * ' ';
    int32_t high_count = 0;
    for (size_t i = 0; i < TAR_BLOCK_BYTES; i++) {
        if (i >= TAR_CHECKSUM_OFFSET && i < TAR_CHECKSUM_OFFSET + TAR_CHECKSUM_BYTES)
            continue;
        sum += header[i];
        high_count += header[i] >> 7;
    }
    return stated > 0 && (stated == sum || stated == sum - 256 * high_count);
}

static VfsMatch match_start(const uint8_t *head, size_t head_bytes, Format *out)
{
    *out = FORMAT_TAR;
    if (has_magic(head, head_bytes, 0, "7z\xBC\xAF\x27\x1C"))
        *out = FORMAT_7Z;
    else if (has_magic(head, head_bytes, 0, "Rar!\x1A\x07"))
        *out = FORMAT_RAR;
    if (*out != FORMAT_TAR || (head_bytes >= TAR_BLOCK_BYTES && has_tar_checksum(head)))
        return VFS_MATCH_CERTAIN;
    /* A damaged or cut tar, or another format that holds one near its start. */
    return has_magic(head, head_bytes, TAR_MAGIC_OFFSET, "ustar") ? VFS_MATCH_GUESS
                                                                  : VFS_MATCH_NONE;
}

static bool is_empty_tar(const uint8_t *bytes, size_t size)
{
    return size % TAR_BLOCK_BYTES == 0 && is_zeroes(bytes, size);
}

static VfsStatus match_further(VfsHandle *container, VfsMatch *match, Format *out)
{
    uint8_t bytes[TAR_RECORD_BYTES + 1];
    size_t got = 0;
    VfsStatus status = container->host->read(container, ISO_MAGIC_OFFSET, bytes, 8, &got);
    if (status == VFS_OK && has_magic(bytes, got, 0, "CD001")) {
        /* Certain, so that an image whose last file is a zip is not taken for that zip. */
        *match = VFS_MATCH_CERTAIN;
        *out = FORMAT_ISO;
    } else if (status == VFS_OK && got == 0) {
        status = container->host->read(container, 0, bytes, sizeof bytes, &got);
        if (status == VFS_OK && is_empty_tar(bytes, got)) {
            *match = VFS_MATCH_GUESS;
            *out = FORMAT_TAR;
        }
    }
    return status;
}

VfsMatch detect_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    Format format;
    VfsMatch match = match_start(head, head_bytes, &format);
    /* Most images start with zeroes. Finding them now spares other devices a hunt for a trailer.
     * The search meets a failure again. */
    if (head_bytes == TAR_BLOCK_BYTES && is_empty_tar(head, head_bytes))
        (void)detect_search(container, &match);
    return match;
}

VfsStatus detect_search(VfsHandle *container, VfsMatch *out)
{
    Format format;
    *out = VFS_MATCH_NONE;
    return match_further(container, out, &format);
}

VfsStatus detect_format(VfsHandle *container, Format *out)
{
    const VfsHost *host = container->host;
    uint8_t head[TAR_BLOCK_BYTES];
    size_t got = 0;
    VfsStatus status = host->read(container, 0, head, sizeof head, &got);
    if (status != VFS_OK)
        return status;
    VfsMatch match = match_start(head, got, out);
    if (match != VFS_MATCH_CERTAIN)
        status = match_further(container, &match, out);
    if (status != VFS_OK || match != VFS_MATCH_NONE)
        return status;
    return vfs_fail(host, VFS_ERROR_FORMAT,
                    "it is not a 7z, RAR, tar or ISO 9660 file; a compressed tar needs its filter "
                    "below, as in archive:gzip:disk");
}
