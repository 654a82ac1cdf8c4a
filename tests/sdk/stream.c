/* The stream helper, given the least that it takes. A member of the test's format is an `M`, a size
 * and that many bytes. */
#include "test.h"
#include "vfs_stream.h"

#define HEADER_BYTES 5

typedef struct Decoder {
    size_t header_left;
    size_t content_left;
} Decoder;

static VfsStatus create(const VfsHost *host, void **out)
{
    *out = vfs_allocate(host, sizeof(Decoder));
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void destroy(const VfsHost *host, void *context)
{
    host->release(host, context);
}

static size_t bound(size_t raw_bytes)
{
    return HEADER_BYTES + raw_bytes;
}

static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    (void)context, (void)level;
    memcpy(vfs_put_number(vfs_put_number(packed, 'M', 1), raw_bytes, 4), raw, raw_bytes);
    *packed_bytes = bound(raw_bytes);
    return VFS_OK;
}

static VfsStatus begin(void *context, const uint8_t *head, size_t head_bytes)
{
    VfsReader reader = vfs_reader(head, head_bytes);
    if (vfs_take_u8(&reader) != 'M')
        return VFS_ERROR_FORMAT;
    *(Decoder *)context = (Decoder){HEADER_BYTES, vfs_take_u32(&reader)};
    return VFS_OK;
}

static VfsStatus step(void *context, VfsStreamBuffers *buffers)
{
    Decoder *decoder = context;
    size_t passed = vfs_part_size(decoder->header_left, 0, buffers->in_left);
    vfs_stream_advance(buffers, passed, 0);
    decoder->header_left -= passed;
    size_t room = vfs_part_size(buffers->out_left, 0, buffers->in_left);
    size_t copied = vfs_part_size(decoder->content_left, 0, room);
    memcpy(buffers->out, buffers->in, copied);
    vfs_stream_advance(buffers, copied, copied);
    decoder->content_left -= copied;
    buffers->member_ended = decoder->header_left + decoder->content_left == 0;
    return VFS_OK;
}

static const VfsCodec codec = {.struct_size = sizeof codec,
                               .create = create,
                               .destroy = destroy,
                               .bound = bound,
                               .compress = compress};

static const VfsStreamFormat plain_format = {
    .name = "toy",
    .file_kind = "toy",
    .codec = &codec,
    .options = VFS_STREAM_OPTIONS("0", "4K"),
    .begin = begin,
    .step = step,
};

static VfsStreamFormat format;

static VfsStatus toy_entry(VfsPlugin *plugin)
{
    plugin->abi_version = VFS_ABI_VERSION;
    return vfs_stream_add_device(plugin, &format);
}

static VfsStatus create_with_format(Vfs **out)
{
    static const VfsLinkedPlugin plugins[] = {{"toy", toy_entry}, {0}};
    write_config("");
    VfsCreateOptions options = {
        .struct_size = sizeof options, .config_path = "vfs.conf", .plugins = plugins};
    return vfs_create_with(&options, out);
}

static Vfs *start_toy(void)
{
    Vfs *vfs = NULL;
    format = plain_format;
    OK(create_with_format(&vfs));
    return adopt(vfs);
}

TEST(a_codec_and_a_decoder_make_a_filter_that_seeks)
{
    Vfs *vfs = start_toy();
    static const size_t sizes[] = {0, 1, 4096, 4097, 700000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        Bytes model = make_bytes(TEXTURE_NOISE, sizes[i], i);
        OK(vfs_save(vfs, "toy:disk", "file", model.data, model.size));
        size_t member_count = model.size > 0 ? (model.size + 4095) / 4096 : 1;
        CHECK_EQUAL(get_bytes("file").size, model.size + member_count * HEADER_BYTES);
        check_random_reads(vfs, "toy:disk", "file", model, 40);
    }
}

TEST(without_a_probe_other_data_is_not_called_damaged)
{
    Vfs *vfs = start_toy();
    put_text("file", "plain text");
    CHECK_MENTIONS(load(vfs, "toy:disk", "file"), "not toy data: it starts with other bytes");
    put_text("file", "More plain text");
    CHECK_MENTIONS(load(vfs, "toy:disk", "file"), "not toy data, or it is truncated");
    put_text("file", "");
    CHECK_MENTIONS(load(vfs, "toy:disk", "file"), "not toy data: it is empty");
}

TEST(a_format_without_checksums_leaves_the_checks_below_it_on)
{
    NEEDS("gzip");
    Vfs *vfs = start_toy();
    OK(vfs_load_plugin(vfs, "gzip"));
    Bytes model = make_bytes(TEXTURE_NOISE, 6 << 20, 1);
    OK(vfs_save(vfs, "toy:disk", "file", model.data, model.size));
    SHELL("gzip -1 <file >file.gz");
    Bytes packed = get_bytes("file.gz");
    packed.data[1000] ^= 1;
    overwrite("file.gz", packed.data, packed.size);
    VfsFile *file = NULL;
    uint8_t start[2000];
    size_t got = 0;
    VfsStatus status = vfs_open(vfs, "toy:gzip:disk", "file.gz", VFS_READ, &file);
    if (status == VFS_OK) {
        status = vfs_read(file, start, sizeof start, &got);
        (void)vfs_close(file);
    }
    CHECK_EQUAL(status, VFS_ERROR_DAMAGED);
}

TEST(a_format_that_lacks_a_function_is_refused_by_name)
{
    Vfs *vfs = NULL;
    format = plain_format;
    format.step = NULL;
    FAILS(create_with_format(&vfs), PLUGIN, "needs|`step`");
    format = plain_format;
    format.bound = bound;
    FAILS(create_with_format(&vfs), PLUGIN, "both `bound` and `encode`");
}
