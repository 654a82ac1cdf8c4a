/* The filter's table, and what its readers and its writer share. */
#include "stream.h"
#include "vfs_claimed_size.h"

#define TRAILING_BYTES_IGNORE 1 /* the option's second choice */
#define CHEAP_BLOCK_BYTES ((size_t)128 << 10)

static VfsStatus stream_create(VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    const VfsStreamFormat *format = layer->plugin->context;
    const VfsCodec *codec = format->codec;
    uint64_t level = host->option_size(layer, "level");
    if (level < (uint64_t)codec->fastest_level || level > (uint64_t)codec->smallest_level)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s.level must be from %d to %d", layer->name,
                        (int)codec->fastest_level, (int)codec->smallest_level);
    return VFS_OK;
}

static void stream_destroy(VfsLayer *layer)
{
    const VfsStreamFormat *format = layer->plugin->context;
    vfs_spares_free(layer->state, layer->host, format->codec);
}

static void take_reading_options(VfsStreamFile *file, const VfsLayer *layer)
{
    const VfsHost *host = file->host;
    file->instance = layer->name;
    file->ignores_trailing_bytes =
        host->option_number(layer, "trailing_bytes") == TRAILING_BYTES_IGNORE;
    file->checks.limit_bytes = STREAM_ALL;
    if (host->option(layer, "check_limit"))
        file->checks.limit_bytes = host->option_size(layer, "check_limit");
}

static VfsStatus read_index(VfsStreamFile *file, const uint8_t *head, size_t head_bytes,
                            bool *is_lost)
{
    VfsStreamIndex index = {.below = file->below,
                            .packed_size = file->packed_size,
                            .head = head,
                            .head_bytes = head_bytes};
    VfsStatus status = file->indexing->read(file, &index);
    file->size = index.size;
    file->size_is_known = index.size_is_known;
    file->checks.lacks_checksum = index.lacks_checksum;
    if (index.is_lost || index.has_huge_blocks)
        file->block_count = 0;
    *is_lost = index.is_lost;
    return status;
}

static VfsStatus find_index(VfsStreamFile *file, bool *is_lost)
{
    const VfsHost *host = file->host;
    const VfsStreamFormat *format = file->format;
    uint8_t head[VFS_STREAM_HEAD_BYTES];
    size_t got = 0;
    VfsStatus status = vfs_input_read_head(file, head, &got);
    if (status != VFS_OK)
        return status;
    if (got == 0 || (format->probe && format->probe(file->below, head, got) == VFS_MATCH_NONE))
        return vfs_fail(host, VFS_ERROR_FORMAT, "it is not %s data: %s", format->file_kind,
                        got ? "it starts with other bytes" : "it is empty");
    /* An index is at the end. A pass over the file below to find that is worth it only if the start
     * says that there is one. */
    if (file->below->size_is_costly) {
        if (!vfs_index_is_promised(file, head, got))
            return VFS_OK;
        status = host->size(file->below, &file->packed_size);
    }
    if (status != VFS_OK || !file->indexing)
        return status;
    return read_index(file, head, got, is_lost);
}

static size_t largest_block_bytes(const VfsStreamFile *file)
{
    size_t largest = 0;
    for (size_t i = 0; i < file->block_count; i++)
        if (file->blocks[i].raw_bytes > largest)
            largest = file->blocks[i].raw_bytes;
    return largest;
}

static VfsStatus open_for_reading(VfsStreamFile *file)
{
    /* The format's own checksums cover what is read below. Where it turns out to have none, this is
     * taken back. They cannot show that an archive was overwritten with other sound frames. */
    bool can_defer = file->format->has_checksums && !(file->below->hints & VFS_STAYS_OPEN);
    file->host->defer_checks(file->below, can_defer);
    bool has_lost_index = false;
    VfsStatus status = find_index(file, &has_lost_index);
    if (status != VFS_OK)
        return status;
    size_t block_bytes = largest_block_bytes(file);
    if (block_bytes > 0) {
        file->host->defer_checks(file->below, can_defer && !file->checks.lacks_checksum);
        return vfs_ring_open(file, block_bytes, STREAM_READING);
    }
    status = vfs_sequence_open(file);
    /* The file may be cut, joined to others or followed by other data. Only a pass tells which. */
    if (status == VFS_OK && has_lost_index)
        return vfs_sequence_measure(file);
    return status;
}

static VfsStatus open_for_writing(VfsStreamFile *file, const VfsLayer *layer)
{
    int32_t level = (int32_t)file->host->option_size(layer, "level");
    if (file->format->encode_step)
        return vfs_encoder_open(file, level);
    return vfs_ring_open(file, (size_t)file->host->option_number(layer, "block_size"), level);
}

static const VfsStreamIndexing *indexing_of(const VfsStreamFormat *format)
{
    if (format->indexing)
        return format->indexing;
    return format->carrier ? &vfs_marked_indexing : NULL;
}

static VfsStatus stream_open(VfsHandle *handle, const char *path)
{
    const VfsHost *host = handle->host;
    const VfsStreamFormat *format = handle->layer->plugin->context;
    VfsStreamFile *file = handle->state;
    VfsStatus status = vfs_open_below(handle, path);
    *file = (VfsStreamFile){
        .host = host, .format = format, .indexing = indexing_of(format), .below = handle->below};
    if (format->is_worth_keeping)
        file->spares = handle->layer->state;
    if (status != VFS_OK)
        return status;
    if (handle->mode != VFS_READ)
        return open_for_writing(file, handle->layer);
    take_reading_options(file, handle->layer);
    status = open_for_reading(file);
    handle->size_is_costly = !file->size_is_known;
    handle->size_is_doubtful = vfs_size_is_doubtful(file->size, file->packed_size);
    handle->seek_is_costly =
        file->sequence || (file->block_count > 0 && file->blocks[0].raw_bytes > CHEAP_BLOCK_BYTES);
    return status;
}

static VfsStatus stream_size(VfsHandle *handle, uint64_t *out)
{
    VfsStreamFile *file = handle->state;
    VfsStatus status = file->sequence && !file->size_is_known ? vfs_sequence_measure(file) : VFS_OK;
    *out = file->size;
    return status;
}

static VfsStatus stream_read(VfsHandle *handle, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    VfsStreamFile *file = handle->state;
    if (file->size_is_known && offset >= file->size)
        return VFS_OK;
    if (!file->sequence)
        return vfs_ring_read(file, offset, buffer, size, got);
    if (handle->defers_checks)
        return vfs_sequence_read(file, offset, buffer, size, got);
    return vfs_checked_read(file, offset, buffer, size, got);
}

static VfsStatus stream_write(VfsHandle *handle, uint64_t offset, const void *buffer, size_t size)
{
    (void)offset;
    VfsStreamFile *file = handle->state;
    if (file->encoder)
        return vfs_encoder_write(file, buffer, size);
    return vfs_ring_write(file, buffer, size);
}

static VfsStatus stream_commit(VfsHandle *handle)
{
    VfsStreamFile *file = handle->state;
    return file->encoder ? vfs_encoder_commit(file) : vfs_ring_commit(file);
}

static void stream_close(VfsHandle *handle)
{
    VfsStreamFile *file = handle->state;
    vfs_ring_close(file);
    vfs_encoder_close(file);
    vfs_sequence_close(file);
    handle->host->release(handle->host, file->blocks);
}

static const char *problem_of(const VfsStreamFormat *format)
{
    if (!format->file_kind || !format->codec || !format->options || !format->begin || !format->step)
        return "needs `file_kind`, `codec`, `options`, `begin` and `step`";
    if (!format->codec->create != !format->codec->destroy)
        return "needs a codec with both `create` and `destroy`, or neither";
    if (!format->bound != !format->encode)
        return "needs both `bound` and `encode`, or neither";
    if (!format->begin_encoding != !format->encode_step)
        return "needs both `begin_encoding` and `encode_step`, or neither";
    if (!format->encode && !format->encode_step &&
        !(format->codec->bound && format->codec->compress))
        return "needs `encode`, `encode_step`, or a codec with `bound` and `compress`";
    if (format->encode_step && (format->carrier || format->indexing))
        return "that has `encode_step` can have no index";
    return NULL;
}

VfsStatus vfs_stream_add_device(VfsPlugin *plugin, const VfsStreamFormat *format)
{
    const char *problem = problem_of(format);
    if (problem)
        return vfs_fail(plugin->host, VFS_ERROR_PLUGIN, "a stream format %s", problem);
    const VfsFileDevice device = {
        .struct_size = sizeof(VfsFileDevice),
        .name = format->name,
        .summary = format->summary,
        .roles = VFS_ROLE_FILTER,
        .flags = VFS_WRITES_IN_ORDER | VFS_KEEPS_NAMES,
        .threading = VFS_THREADING_PER_FILE,
        .layer_bytes = sizeof(StreamSpares),
        .handle_bytes = sizeof(VfsStreamFile),
        .options = format->options,
        .extensions = format->extensions,
        .create = stream_create,
        .destroy = stream_destroy,
        .open = stream_open,
        .size = stream_size,
        .read = stream_read,
        .write = stream_write,
        .commit = stream_commit,
        .close = stream_close,
        .probe = format->probe,
    };
    plugin->context = vfs_unconst(format);
    return plugin->host->add_device(plugin, &device);
}

VfsStatus vfs_stream_add_block(VfsStreamFile *file, VfsStreamBlock block)
{
    if (!VFS_RESERVE(file->host, file->blocks, file->block_capacity, file->block_count + 1))
        return VFS_ERROR_NO_MEMORY;
    file->blocks[file->block_count++] = block;
    return VFS_OK;
}

/* Nothing has shown that the file is in this format at all. */
static bool may_be_other_data(const VfsStreamFile *file)
{
    return !file->method && !file->format->probe;
}

VfsStatus vfs_stream_truncated(const VfsStreamFile *file)
{
    if (may_be_other_data(file))
        return vfs_fail(file->host, VFS_ERROR_DAMAGED, "it is not %s data, or it is truncated",
                        file->format->file_kind);
    return vfs_fail(file->host, VFS_ERROR_DAMAGED, "the %s data is truncated",
                    file->format->file_kind);
}

VfsStatus vfs_stream_emit(VfsStreamFile *file, const void *bytes, size_t size)
{
    file->packed_size += size;
    return file->host->write(file->below, file->packed_size - size, bytes, size);
}

VfsStatus vfs_stream_decoder_error(const VfsStreamFile *file, VfsStatus status)
{
    const VfsHost *host = file->host;
    const char *kind = file->format->file_kind;
    switch (status) {
    case VFS_ERROR_FORMAT: /* where a member has to be */
    case VFS_ERROR_DAMAGED:
        if (may_be_other_data(file))
            return vfs_fail(host, VFS_ERROR_DAMAGED, "it is not %s data, or it is damaged", kind);
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the %s data is damaged", kind);
    case VFS_ERROR_LIMIT:
        return vfs_fail(host, status, "the %s data needs a dictionary past the limit of 256 MiB",
                        kind);
    case VFS_ERROR_UNSUPPORTED:
        return vfs_fail(host, status,
                        "the %s data needs a dictionary, a filter or a setting that we lack", kind);
    default: return status;
    }
}
