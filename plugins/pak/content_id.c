/* A file's content id is the hash of its bytes. Paks keep it, so that asking reads no file. */
#include "patch/patch.h"

#define BUFFER_BYTES ((size_t)512 << 10)

VfsStatus content_stored_id(const Content *content, PakHash *out)
{
    const Pak *pak = content->pak;
    if (content->entry.size == 0) {
        *out = pak_hash("", 0);
        return VFS_OK;
    }
    if (pak_is_version_2(&pak->trailer))
        return VFS_ERROR_NOT_FOUND;
    if (pak->patch) {
        const uint8_t *id = pak->patch->entries[content->entry.first].id;
        if (!id)
            return VFS_ERROR_NOT_FOUND;
        VfsReader reader = vfs_reader(id, PAK_HASH_BYTES);
        *out = pak_take_hash(&reader);
        return VFS_OK;
    }
    PakRecord record;
    VfsStatus status = index_record(pak, content->entry.first, &record);
    *out = record.id;
    return status;
}

static VfsStatus find_stored_id(const VfsPlugin *plugin, const VfsHandle *file, PakHash *out)
{
    while (file->passes_reads_down)
        file = file->below;
    const Pak *pak = file->layer->plugin == plugin ? file->layer->state : NULL;
    if (!pak || pak->v1)
        return VFS_ERROR_NOT_FOUND;
    return content_stored_id(&((const PakFile *)file->state)->content, out);
}

static VfsStatus hash_file(VfsHandle *file, PakHash *out)
{
    const VfsHost *host = file->host;
    uint8_t *buffer = vfs_allocate(host, BUFFER_BYTES);
    PakHasher *hasher = pak_hasher_new();
    VfsStatus status = buffer && hasher ? VFS_OK : VFS_ERROR_NO_MEMORY;
    host->defer_checks(file, true);
    size_t got = BUFFER_BYTES;
    for (uint64_t offset = 0; status == VFS_OK && got == BUFFER_BYTES; offset += got) {
        status = host->read(file, offset, buffer, BUFFER_BYTES, &got);
        if (status == VFS_OK)
            pak_hasher_add(hasher, buffer, got);
    }
    if (status == VFS_OK)
        *out = pak_hasher_finish(hasher);
    pak_hasher_free(hasher);
    host->release(host, buffer);
    return status;
}

static VfsStatus find_id(const VfsPlugin *plugin, VfsLayer *stack, const char *typed, PakHash *out)
{
    const VfsHost *host = plugin->host;
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    VfsStatus status = stack->takes_host_paths ? host->expand_host_path(typed, scratch, &path)
                                               : host->normalise(typed, scratch, &path);
    VfsHandle *file = NULL;
    if (status == VFS_OK)
        status = host->open(stack, path, VFS_READ, &file);
    if (status != VFS_OK)
        return status;
    status = find_stored_id(plugin, file, out);
    if (status == VFS_ERROR_NOT_FOUND)
        status = hash_file(file, out);
    host->close(file);
    return status;
}

VfsStatus file_content_id(VfsPlugin *plugin, const char *devices, const char *path,
                          VfsContentId *out)
{
    const VfsHost *host = plugin->host;
    if (!path || !out)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a path or a place for its id is missing");
    VfsLayer *stack = NULL;
    PakHash hash = {0};
    VfsStatus status = host->open_stack(host, devices, &stack);
    if (status == VFS_OK)
        status = find_id(plugin, stack, path, &hash);
    host->release_layer(stack);
    if (status != VFS_OK)
        return vfs_explain(host, status, "%s", path);
    /* High byte first, as xxHash's own tools print it. */
    VfsContentId stored = pak_id_of_hash(hash);
    for (size_t i = 0; i < PAK_HASH_BYTES; i++)
        out->bytes[i] = stored.bytes[PAK_HASH_BYTES - 1 - i];
    return VFS_OK;
}
