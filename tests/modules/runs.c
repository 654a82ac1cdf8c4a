/* A third party's zip method, number 200: pairs of a count and a byte. */
#include "vfs_method.h"

struct VfsMethodReader {
    const VfsHost *host;
    VfsMethodInput input;
};

static VfsStatus runs_create(const VfsMethod *method, const VfsHost *host, VfsMethodContext **out)
{
    (void)method;
    *out = vfs_unconst(host);
    return VFS_OK;
}

static void runs_destroy(VfsMethodContext *context)
{
    (void)context;
}

static VfsStatus runs_open(const VfsMethod *method, const VfsHost *host,
                           const VfsMethodInput *input, VfsMethodReader **out)
{
    (void)method;
    *out = vfs_allocate(host, sizeof **out);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    **out = (VfsMethodReader){host, *input};
    return VFS_OK;
}

static VfsStatus runs_read(VfsMethodReader *reader, uint64_t offset, void *buffer, size_t size,
                           size_t *got)
{
    const VfsMethodInput *input = &reader->input;
    uint64_t position = 0;
    *got = 0;
    for (uint64_t at = 0; at + 2 <= input->packed_bytes; at += 2) {
        uint8_t pair[2];
        VfsStatus status = input->fetch(input->context, at, pair, sizeof pair);
        if (status != VFS_OK)
            return status;
        position += pair[0];
        size_t part = vfs_part_size(position, offset + *got, size - *got);
        memset((char *)buffer + *got, pair[1], part);
        *got += part;
    }
    if (position != input->raw_bytes)
        return vfs_fail(reader->host, VFS_ERROR_DAMAGED, "the runs do not add up");
    return VFS_OK;
}

static void runs_close(VfsMethodReader *reader)
{
    if (reader)
        reader->host->release(reader->host, reader);
}

static VfsStatus fetch_from_memory(void *packed, uint64_t offset, void *buffer, size_t size)
{
    memcpy(buffer, (const char *)packed + offset, size);
    return VFS_OK;
}

static VfsStatus runs_decode(VfsMethodContext *context, const void *packed, size_t packed_bytes,
                             void *raw, size_t raw_bytes)
{
    VfsMethodReader reader = {(const VfsHost *)context,
                              {fetch_from_memory, vfs_unconst(packed), packed_bytes, raw_bytes}};
    size_t got = 0;
    return runs_read(&reader, 0, raw, raw_bytes, &got);
}

static const VfsMethod runs = {sizeof runs, runs_create, runs_destroy, runs_decode,
                               runs_open,   runs_read,   runs_close};
static const VfsMethod unfinished = {.struct_size = sizeof unfinished, .decode = runs_decode};

static const VfsExtensionOffer offers[] = {
    {VFS_ZIP_METHOD(200), VFS_METHOD_VERSION, &runs},
    {VFS_ZIP_METHOD(12), VFS_METHOD_VERSION, &runs},
    {VFS_ZIP_METHOD(201), VFS_METHOD_VERSION, &unfinished},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof device, .name = "run-lengths", .extensions = offers};

static VfsStatus start(VfsPlugin *plugin)
{
    return plugin->host->add_device(plugin, &device);
}

VFS_PLUGIN(runs, start)
