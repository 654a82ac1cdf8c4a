/* Codecs that are faulty, or that only share a name with the one that packed. */
#include "pak_support.h"

static VfsCodec sound;

static VfsStatus decompress_wrongly(void *context, const void *packed, size_t packed_bytes,
                                    void *raw, size_t raw_bytes)
{
    VfsStatus status = sound.decompress(context, packed, packed_bytes, raw, raw_bytes);
    ((uint8_t *)raw)[raw_bytes / 2] ^= 1;
    return status;
}

static VfsStatus decompress_wrongly_after(void *context, VfsPrefix prefix, const void *packed,
                                          size_t packed_bytes, void *raw, size_t raw_bytes)
{
    VfsStatus status =
        sound.decompress_after(context, prefix, packed, packed_bytes, raw, raw_bytes);
    ((uint8_t *)raw)[raw_bytes / 2] ^= 1;
    return status;
}

/* Gives the table of a sound codec "mine", for the test to spoil. The folder "new" has an edited
 * copy of the file in "old". */
static Vfs *start_with_codec(VfsCodec **out)
{
    Vfs *vfs = start("");
    *out = copy_of_codec(vfs, "zstd");
    sound = **out;
    add_codec(vfs, "mine", *out);
    Bytes old = make_bytes(TEXTURE_PROSE, 3000, 2);
    Bytes edited = spliced(old, 1000, 0, make_bytes(TEXTURE_PROSE, 600, 3));
    put_file("old/file", old);
    put_file("new/file", edited);
    return vfs;
}

static VfsStatus make_patch(Vfs *vfs)
{
    const char *const base = "base.vfs";
    VfsPackOptions options = {
        .source = "new", .output = "patch.vfs", .bases = &base, .base_count = 1};
    return vfs_pack(vfs, &options, NULL);
}

TEST(a_faulty_codec_fails_the_pack_and_is_named)
{
    NEEDS("zstd");
    VfsCodec *codec = NULL;
    Vfs *vfs = start_with_codec(&codec);
    OK(pack(vfs, "old", "base.vfs", "mine"));
    codec->decompress_after = decompress_wrongly_after;
    FAILS(make_patch(vfs), PLUGIN, "codec \"mine\" in the program|does not decompress");
    codec->decompress = decompress_wrongly;
    FAILS(pack(vfs, "old", "other.vfs", "mine"), PLUGIN, "codec \"mine\" in the program");
    FAILS(pack(vfs, "old", "base.vfs", "mine"), PLUGIN, "codec \"mine\" in the program");
    CHECK(!exists("patch.vfs") && !exists("other.vfs"));
}

TEST(a_faulty_codec_gives_a_reader_no_byte_and_is_named)
{
    NEEDS("zstd");
    const char *const blame = "other bytes|codec \"mine\" in the program";
    VfsCodec *codec = NULL;
    Vfs *vfs = start_with_codec(&codec);
    OK(pack(vfs, "old", "base.vfs", "mine"));
    OK(make_patch(vfs));
    VfsMount *mount = NULL;
    OK(vfs_mount(vfs, "*.vfs", NULL, &mount));
    codec->decompress_after = decompress_wrongly_after;
    FAILS(vfs_load(vfs, NULL, "file", &(VfsBlob){0}), DAMAGED, text("patch.vfs|%s", blame));
    codec->decompress_after = NULL;
    FAILS(vfs_load(vfs, NULL, "file", &(VfsBlob){0}), UNSUPPORTED, "\"mine\"|takes a prefix");
    OK(vfs_unmount(vfs, mount));

    codec->decompress = decompress_wrongly;
    FAILS(vfs_verify(vfs, NULL, "base.vfs"), DAMAGED, text("base.vfs|%s", blame));
    VfsFile *file = NULL;
    uint8_t byte = 0;
    OK(vfs_mount(vfs, "base.vfs", NULL, NULL));
    OK(vfs_open(vfs, NULL, "file", VFS_READ, &file));
    FAILS(vfs_read_at(file, 0, &byte, 1, NULL), DAMAGED, blame);
    OK(vfs_close(file));
}

TEST(another_module_of_the_same_name_is_named_with_its_file)
{
    NEEDS("zstd");
    VfsCodec *codec = NULL;
    Vfs *vfs = start_with_codec(&codec);
    add_codec(vfs, "rle", codec);
    OK(pack(vfs, "old", "base.vfs", "rle"));

    put_text("vfs.conf", PLUGINS_SECTION "optional = rle\n");
    vfs = with_mounts("base.vfs");
    const char *const blame = "base.vfs|codec \"rle\" in|rle" MODULE_SUFFIX "|not the one";
    FAILS(vfs_load(vfs, NULL, "file", &(VfsBlob){0}), DAMAGED, blame);
    FAILS(vfs_verify(vfs, NULL, "base.vfs"), DAMAGED, blame);
    FAILS(make_patch(vfs), DAMAGED, blame);
}
