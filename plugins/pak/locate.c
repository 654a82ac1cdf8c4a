/* Finds a pak in its container: at the start, or after a program and perhaps before a signature. */
#include "format.h"

#include <inttypes.h>
#include <string.h>

#define CHUNK_BYTES ((size_t)64 << 10)
/* Authenticode adds some kilobytes, and a Mach-O signature 1/128 of the file. */
#define SIGNATURE_BYTES(file_bytes) (((uint64_t)1 << 20) + (file_bytes) / 64)

/* Leaves `*end` alone unless a trailer lies whole in this chunk, which is at `offset`. */
static void find_last_in(const uint8_t *chunk, size_t size, uint64_t offset, uint64_t *start,
                         uint64_t *end)
{
    const uint8_t *at = chunk;
    for (; (at = memchr(at, 'V', size - (size_t)(at - chunk))) != NULL; at++) {
        PakTrailer trailer;
        size_t after = (size_t)(at - chunk) + PAK_TRAILER_BYTES;
        if (after <= size && !pak_decode_trailer(at, &trailer) &&
            trailer.pak_bytes <= offset + after) {
            *end = offset + after;
            *start = *end - trailer.pak_bytes;
        }
    }
}

/* `*end` stays 0 if there is no trailer. Reads forwards, which is what filters do well. */
static VfsStatus find_last_trailer(VfsHandle *container, uint64_t size, uint64_t *start,
                                   uint64_t *end)
{
    const VfsHost *host = container->host;
    uint8_t *chunk = vfs_allocate(host, CHUNK_BYTES);
    VfsStatus status = chunk ? VFS_OK : VFS_ERROR_NO_MEMORY;
    const uint64_t reaches[] = {PAK_TRAILER_BYTES, CHUNK_BYTES, SIGNATURE_BYTES(size)};
    for (size_t i = 0; i < sizeof reaches / sizeof *reaches && *end == 0; i++) {
        for (uint64_t offset = size > reaches[i] ? size - reaches[i] : 0;
             status == VFS_OK && offset + PAK_TRAILER_BYTES <= size;
             offset += CHUNK_BYTES - PAK_TRAILER_BYTES + 1) {
            size_t got = 0;
            status = host->read(container, offset, chunk, CHUNK_BYTES, &got);
            find_last_in(chunk, got, offset, start, end);
        }
    }
    host->release(host, chunk);
    return status;
}

/* With bytes after it, it may as well be a file in some other archive. */
VfsStatus pak_search(VfsHandle *container, VfsMatch *out)
{
    uint64_t size = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    VfsStatus status = container->host->size(container, &size);
    if (status == VFS_OK)
        status = find_last_trailer(container, size, &start, &end);
    *out = end == 0 ? VFS_MATCH_NONE : end == size ? VFS_MATCH_TRAILER : VFS_MATCH_GUESS;
    return status;
}

static VfsStatus read_header(VfsHandle *container, PakEnds *ends)
{
    uint8_t bytes[PAK_HEADER_BYTES];
    size_t got = 0;
    VfsStatus status = container->host->read(container, ends->origin, bytes, sizeof bytes, &got);
    return status == VFS_OK ? pak_decode_header(container->host, bytes, got, &ends->header)
                            : status;
}

VfsStatus pak_read_trailer(VfsHandle *container, uint64_t origin, uint64_t pak_bytes,
                           PakTrailer *out)
{
    const VfsHost *host = container->host;
    uint8_t bytes[PAK_TRAILER_BYTES] = {0};
    size_t got = 0;
    VfsStatus status =
        pak_bytes < PAK_HEADER_BYTES || pak_bytes > INT64_MAX
            ? VFS_OK
            : host->read(container, origin + pak_bytes - sizeof bytes, bytes, sizeof bytes, &got);
    if (status != VFS_OK)
        return status;
    const char *problem = pak_decode_trailer(bytes, out);
    if (problem)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "%s", problem);
    if (out->pak_bytes != pak_bytes)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the pak has %" PRIu64 " bytes instead of %" PRIu64, pak_bytes,
                        out->pak_bytes);
    return VFS_OK;
}

VfsStatus pak_read_ends(VfsHandle *container, PakEnds *out)
{
    const VfsHost *host = container->host;
    uint64_t size = 0;
    uint64_t end = 0;
    out->origin = 0;
    VfsStatus status = host->size(container, &size);
    if (status != VFS_OK)
        return status;
    status = read_header(container, out);
    if (status == VFS_ERROR_FORMAT &&
        (status = find_last_trailer(container, size, &out->origin, &end)) == VFS_OK)
        status = read_header(container, out);
    if (status != VFS_OK)
        return status;

    uint64_t pak_bytes = out->header.pak_bytes;
    status =
        pak_read_trailer(container, out->origin,
                         pak_bytes ? pak_bytes : (end ? end : size) - out->origin, &out->trailer);
    if (status != VFS_OK)
        return status;
    const PakTrailer *trailer = &out->trailer;
    if (trailer->codecs_checksum != pak_codecs_checksum(&out->header) ||
        pak_is_version_2(trailer) != (out->header.version == 2))
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the pak's header and trailer do not match");
    if (trailer->flags & ~(uint64_t)(PAK_HAS_NO_NAMES | PAK_IS_VERSION_3))
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED, "the pak needs a newer libvfs");
    return VFS_OK;
}
