/* A pak's sums: its size, a checksum for each chunk, and a checksum of all that. They cover the
 * file as it is stored, so they work the same whether it is signed, encrypted or plain. */
#include "update.h"

#include <xxhash.h>

#define NUMBER_BYTES ((size_t)8)
#define MAX_SUMS_BYTES ((size_t)(MAX_PAK_BYTES / CHUNK_BYTES + 2) * NUMBER_BYTES)

static uint64_t number_at(const Sums *sums, size_t place)
{
    VfsReader reader = vfs_reader(sums->bytes + place * NUMBER_BYTES, NUMBER_BYTES);
    return vfs_take_u64(&reader);
}

size_t sums_chunk_count(const Sums *sums)
{
    return (size_t)((sums->file_bytes + CHUNK_BYTES - 1) / CHUNK_BYTES);
}

size_t sums_chunk_bytes(const Sums *sums, size_t chunk)
{
    return vfs_part_size(sums->file_bytes, (uint64_t)chunk * CHUNK_BYTES, CHUNK_BYTES);
}

bool sums_match(const Sums *sums, size_t chunk, const void *bytes)
{
    return XXH3_64bits(bytes, sums_chunk_bytes(sums, chunk)) == number_at(sums, 1 + chunk);
}

static size_t stored_size(const Sums *sums)
{
    return (sums_chunk_count(sums) + 2) * NUMBER_BYTES;
}

static VfsStatus fill_sums(VfsHandle *file, Sums *sums, uint8_t *buffer)
{
    uint8_t *out = vfs_put_number(sums->bytes, sums->file_bytes, NUMBER_BYTES);
    for (size_t chunk = 0; chunk < sums_chunk_count(sums); chunk++) {
        size_t size = sums_chunk_bytes(sums, chunk);
        VfsStatus status = vfs_read_exactly(file, (uint64_t)chunk * CHUNK_BYTES, buffer, size);
        if (status != VFS_OK)
            return status;
        out = vfs_put_number(out, XXH3_64bits(buffer, size), NUMBER_BYTES);
    }
    sums->checksum = XXH3_64bits(sums->bytes, sums->size - NUMBER_BYTES);
    vfs_put_number(out, sums->checksum, NUMBER_BYTES);
    return VFS_OK;
}

VfsStatus sums_make(VfsHandle *file, Sums *out)
{
    const VfsHost *host = file->host;
    *out = (Sums){0};
    VfsStatus status = host->size(file, &out->file_bytes);
    if (status != VFS_OK)
        return status;
    if (out->file_bytes > MAX_PAK_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT, "a published pak has 1 TiB at most");
    out->size = stored_size(out);
    out->bytes = vfs_allocate(host, out->size);
    uint8_t *buffer = vfs_allocate(host, CHUNK_BYTES);
    status = out->bytes && buffer ? fill_sums(file, out, buffer) : VFS_ERROR_NO_MEMORY;
    host->release(host, buffer);
    return status;
}

static bool is_whole(Sums *sums)
{
    if (sums->size < 2 * NUMBER_BYTES)
        return false;
    sums->file_bytes = number_at(sums, 0);
    if (sums->file_bytes == 0 || sums->file_bytes > MAX_PAK_BYTES ||
        sums->size != stored_size(sums))
        return false;
    sums->checksum = number_at(sums, 1 + sums_chunk_count(sums));
    return XXH3_64bits(sums->bytes, sums->size - NUMBER_BYTES) == sums->checksum;
}

VfsStatus sums_load(const Place *place, const char *name, Sums *out)
{
    *out = (Sums){0};
    VfsStatus status = place_load(place, name, MAX_SUMS_BYTES, &out->bytes, &out->size);
    if (status == VFS_OK && !is_whole(out))
        status = vfs_fail(place->host, VFS_ERROR_DAMAGED, "%s is damaged", name);
    if (status != VFS_OK)
        sums_free(place->host, out);
    return status;
}

void sums_free(const VfsHost *host, Sums *sums)
{
    host->release(host, sums->bytes);
    *sums = (Sums){0};
}

/* A chunk that the drive cannot read is one more that is damaged. */
VfsStatus sums_check_file(const Sums *sums, VfsHandle *file, ChunkFunction *found, void *context,
                          bool *is_sound)
{
    const VfsHost *host = file->host;
    uint8_t *buffer = vfs_allocate(host, CHUNK_BYTES);
    if (!buffer)
        return VFS_ERROR_NO_MEMORY;
    uint64_t file_bytes = 0;
    VfsStatus status = host->size(file, &file_bytes);
    *is_sound = file_bytes == sums->file_bytes;
    for (size_t chunk = 0; chunk < sums_chunk_count(sums) && status == VFS_OK; chunk++) {
        uint64_t offset = (uint64_t)chunk * CHUNK_BYTES;
        size_t size = sums_chunk_bytes(sums, chunk);
        VfsStatus read_status = vfs_read_exactly(file, offset, buffer, size);
        if (read_status == VFS_ERROR_NO_MEMORY)
            status = read_status;
        else if (read_status == VFS_OK && sums_match(sums, chunk, buffer))
            status = found(context, offset, buffer, size);
        else
            *is_sound = false;
    }
    host->release(host, buffer);
    return status;
}
