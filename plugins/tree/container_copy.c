/* Spares every archive the seeks in a container that can only be decoded in order. The container is
 * read once, and its bytes are kept: the first in memory, the next in a temporary file. What has no
 * room is read from the container, which is only slower. A copy never changes once it is made. */
#include "stack/handle.h"
#include "tree.h"
#include "vfs_temporary.h"

#include <string.h>

#define COPY_CHUNK_BYTES ((size_t)256 << 10)
#define USUAL_MEMORY_BYTES ((uint64_t)16 << 20)
#define DECRYPTED_MEMORY_BYTES ((uint64_t)1 << 30) /* which has no file to go on in */
#define USUAL_SPILL_BYTES ((uint64_t)256 << 30)

typedef struct CopyRoom {
    uint64_t memory_bytes;
    uint64_t spill_bytes;
    const char *folder; /* or NULL */
} CopyRoom;

typedef struct ContainerCopy {
    uint64_t size;
    uint64_t memory_end; /* the bytes before this are in `chunks` */
    uint64_t kept_end;   /* those from there up to this are in `spill` */
    char **chunks;
    size_t chunk_count;
    size_t chunk_capacity;
    VfsExtension extension;
    VfsTemporary spill;
} ContainerCopy;

/* An archive device lets its users set the room by declaring these options. */
static CopyRoom room_for_copy(const VfsLayer *archive, bool is_decrypted)
{
    CopyRoom room = {is_decrypted ? DECRYPTED_MEMORY_BYTES : USUAL_MEMORY_BYTES, USUAL_SPILL_BYTES,
                     layer_option(archive, "spill_folder")};
    if (room.folder && room.folder[0] == '\0')
        room.folder = NULL;
    if (layer_option(archive, "cache_size"))
        room.memory_bytes = archive->host->option_size(archive, "cache_size");
    if (layer_option(archive, "spill_size"))
        room.spill_bytes = archive->host->option_size(archive, "spill_size");
    if (is_decrypted)
        room.spill_bytes = 0;
    return room;
}

static VfsStatus keep_in_memory(Vfs *vfs, ContainerCopy *copy, const char *bytes, size_t size)
{
    if (!VFS_RESERVE(&vfs->host, copy->chunks, copy->chunk_capacity, copy->chunk_count + 1))
        return VFS_ERROR_NO_MEMORY;
    char *chunk = memory_resize(vfs, NULL, size);
    if (!chunk)
        return VFS_ERROR_NO_MEMORY;
    copy->chunks[copy->chunk_count++] = memcpy(chunk, bytes, size);
    copy->memory_end += size;
    return VFS_OK;
}

static VfsStatus open_spill(const VfsHost *host, ContainerCopy *copy, const char *folder)
{
    VfsStatus status =
        offer_find(host, NULL, VFS_SPILL_EXTENSION, VFS_SPILL_VERSION, &copy->extension);
    if (status != VFS_OK)
        return status;
    const VfsSpillTable *table = copy->extension.table;
    return vfs_temporary_report(host, table->open(folder, &copy->spill));
}

static VfsStatus keep_in_spill(Vfs *vfs, ContainerCopy *copy, const CopyRoom *room,
                               const char *bytes, size_t size)
{
    uint64_t offset = copy->kept_end - copy->memory_end;
    if (offset + size > room->spill_bytes)
        return VFS_ERROR_LIMIT;
    VfsStatus status = copy->spill.is_open ? VFS_OK : open_spill(&vfs->host, copy, room->folder);
    if (status == VFS_OK)
        status = vfs_temporary_check_room(&vfs->host, &copy->spill, offset + size);
    if (status != VFS_OK)
        return status;
    const VfsSpillTable *table = copy->extension.table;
    return vfs_temporary_report(&vfs->host, table->write(&copy->spill, offset, bytes, size));
}

/* Finding no room is no failure, but nothing further is kept. */
static VfsStatus keep_chunk(Vfs *vfs, ContainerCopy *copy, const CopyRoom *room, const char *bytes,
                            size_t size)
{
    if (size == 0 || copy->kept_end < copy->size)
        return VFS_OK;
    VfsStatus status;
    if (copy->size + size <= room->memory_bytes)
        status = keep_in_memory(vfs, copy, bytes, size);
    else
        status = keep_in_spill(vfs, copy, room, bytes, size);
    if (status == VFS_ERROR_NO_MEMORY)
        return status;
    if (status == VFS_OK)
        copy->kept_end += size;
    error_reset();
    return VFS_OK;
}

/* Reads on even once the room is full: a compressed file's checksum is at its very end. */
static VfsStatus fill_copy(ContainerCopy *copy, const Layer *archive, VfsHandle *container)
{
    Vfs *vfs = archive->vfs;
    CopyRoom room = room_for_copy(&archive->public, container->is_decrypted);
    char *buffer = memory_resize(vfs, NULL, COPY_CHUNK_BYTES);
    if (!buffer)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = VFS_OK;
    for (size_t got = COPY_CHUNK_BYTES; status == VFS_OK && got == COPY_CHUNK_BYTES;) {
        status = handle_read(container, copy->size, buffer, COPY_CHUNK_BYTES, &got);
        if (status == VFS_OK)
            status = keep_chunk(vfs, copy, &room, buffer, got);
        if (status == VFS_OK && vfs->host.is_cancelled())
            status = VFS_ERROR_CANCELLED;
        copy->size += got;
    }
    memory_free(vfs, buffer);
    return status;
}

static VfsStatus container_copy_size(VfsHandle *file, uint64_t *out)
{
    const ContainerCopy *copy = file->state;
    *out = copy->size;
    return VFS_OK;
}

static VfsStatus container_copy_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                                     size_t *got)
{
    const ContainerCopy *copy = file->state;
    if (offset >= copy->size)
        return VFS_OK;
    if (offset >= copy->kept_end)
        return handle_read(file->below, offset, buffer, size, got);
    size = vfs_part_size(copy->kept_end, offset, size);
    if (offset >= copy->memory_end) {
        const VfsSpillTable *table = copy->extension.table;
        *got = size;
        int error = table->read(&copy->spill, offset - copy->memory_end, buffer, size);
        return vfs_temporary_report(file->host, error);
    }
    size_t start = (size_t)(offset % COPY_CHUNK_BYTES);
    *got = vfs_part_size(COPY_CHUNK_BYTES, start, size);
    memcpy(buffer, copy->chunks[offset / COPY_CHUNK_BYTES] + start, *got);
    return VFS_OK;
}

static void container_copy_close(VfsHandle *file)
{
    ContainerCopy *copy = file->state;
    Vfs *vfs = host_vfs(file->host);
    for (size_t i = 0; i < copy->chunk_count; i++)
        memory_free(vfs, copy->chunks[i]);
    memory_free(vfs, (void *)copy->chunks);
    const VfsSpillTable *table = copy->extension.table;
    if (copy->spill.is_open)
        table->close(&copy->spill);
    vfs_extension_release(&copy->extension);
}

VfsStatus container_copy(const Layer *archive, VfsHandle **container)
{
    static const VfsFileDevice slots = {.threading = VFS_THREADING_FULL,
                                        .handle_bytes = sizeof(ContainerCopy),
                                        .size = container_copy_size,
                                        .read = container_copy_read,
                                        .close = container_copy_close};
    VfsHandle *original = *container;
    Handle *handle = handle_new(layer_of(original->layer), &slots, VFS_READ | VFS_STAYS_OPEN, "");
    if (!handle)
        return VFS_ERROR_NO_MEMORY;
    VfsHandle *file = &handle->public;
    file->below = original;
    *container = file;

    /* No byte is used before the last has been read, so a filter needs no pass of its own. */
    ContainerCopy *copy = file->state;
    handle_defer_checks(original, true);
    VfsStatus status = fill_copy(copy, archive, original);
    handle_defer_checks(original, false);

    bool is_all_kept = copy->kept_end == copy->size;
    file->was_read_whole = true;
    file->is_decrypted = original->is_decrypted;
    file->is_signed = original->is_signed;
    file->is_remote = original->is_remote && !is_all_kept;
    file->seek_is_costly = original->seek_is_costly && !is_all_kept;
    file->block_bytes = is_all_kept ? COPY_CHUNK_BYTES : original->block_bytes;
    return status;
}
