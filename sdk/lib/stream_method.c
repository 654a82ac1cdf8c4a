/* A format as one of zip's methods: the table of vfs_method.h, over decoding in order. */
#include "stream.h"

struct VfsMethodReader {
    VfsStreamFile file;
};

/* A reader that is pointed at one buffer after another. */
struct VfsMethodContext {
    VfsMethodReader reader;
};

static void set_input(VfsStreamFile *file, VfsMethodInput input)
{
    file->input = input;
    file->size = input.raw_bytes;
    file->size_is_known = true;
}

VfsStatus vfs_stream_method_open(const VfsMethod *method, const VfsHost *host,
                                 const VfsMethodInput *input, VfsMethodReader **out)
{
    const VfsStreamMethod *ours = (const VfsStreamMethod *)method;
    VfsMethodReader *reader = *out = vfs_allocate(host, sizeof *reader);
    if (!reader)
        return VFS_ERROR_NO_MEMORY;
    reader->file = (VfsStreamFile){.host = host, .format = ours->format, .method = ours};
    set_input(&reader->file, *input);
    VfsStatus status = vfs_sequence_open(&reader->file);
    if (status != VFS_OK) {
        vfs_stream_method_close(reader);
        *out = NULL;
    }
    return status;
}

VfsStatus vfs_stream_method_read(VfsMethodReader *reader, uint64_t offset, void *buffer,
                                 size_t size, size_t *got)
{
    VfsStreamFile *file = &reader->file;
    *got = 0;
    /* An empty entry has no last byte to hold back, and is checked all the same. */
    if (file->size == 0 && file->input.packed_bytes > 0)
        return vfs_sequence_measure(file);
    return vfs_sequence_read(file, offset, buffer, vfs_part_size(file->size, offset, size), got);
}

void vfs_stream_method_close(VfsMethodReader *reader)
{
    if (!reader)
        return;
    const VfsHost *host = reader->file.host;
    vfs_sequence_close(&reader->file);
    host->release(host, reader);
}

VfsStatus vfs_stream_method_create(const VfsMethod *method, const VfsHost *host,
                                   VfsMethodContext **out)
{
    VfsMethodReader *reader = NULL;
    VfsStatus status = vfs_stream_method_open(method, host, &(VfsMethodInput){0}, &reader);
    if (status == VFS_OK)
        reader->file.snapshots.are_off = true;
    *out = (VfsMethodContext *)reader;
    return status;
}

void vfs_stream_method_destroy(VfsMethodContext *context)
{
    vfs_stream_method_close((VfsMethodReader *)context);
}

static VfsStatus fetch_from_memory(void *packed, uint64_t offset, void *buffer, size_t size)
{
    memcpy(buffer, (const uint8_t *)packed + offset, size);
    return VFS_OK;
}

VfsStatus vfs_stream_method_decode(VfsMethodContext *context, const void *packed,
                                   size_t packed_bytes, void *raw, size_t raw_bytes)
{
    VfsStreamFile *file = &context->reader.file;
    if (file->method->decode_quickly && packed_bytes > 0 && raw_bytes > 0 &&
        file->method->decode_quickly(file->decoder, packed, packed_bytes, raw, raw_bytes) == VFS_OK)
        return VFS_OK;
    vfs_sequence_reset(file);
    set_input(file,
              (VfsMethodInput){fetch_from_memory, vfs_unconst(packed), packed_bytes, raw_bytes});
    size_t got = 0;
    return vfs_stream_method_read(&context->reader, 0, raw, raw_bytes, &got);
}
