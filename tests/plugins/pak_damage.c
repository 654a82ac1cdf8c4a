/* Damaged paks, and paks whose codec is missing. */
#include "pak_repair.h"
#include "vfs_codec.h"

static const char *const paths[] = {"noise", "prose", "in/numbers", "in/copy", "in/empty", "tiny"};
static Bytes contents[COUNT(paths)];

static Bytes make_sample(Vfs *vfs, const char *codec)
{
    contents[0] = make_bytes(TEXTURE_NOISE, 301, 1);
    contents[1] = contents[3] = make_bytes(TEXTURE_PROSE, 4500, 2);
    contents[2] = make_bytes(TEXTURE_NUMBERS, 1001, 3);
    contents[4] = make_bytes(TEXTURE_NOISE, 0, 4);
    contents[5] = make_bytes(TEXTURE_NOISE, 1, 5);
    for (size_t i = 0; i < COUNT(paths); i++)
        put_bytes(text("source/%s", paths[i]), contents[i].data, contents[i].size);
    VfsPackOptions options = {
        .source = "source", .output = "game.vfs", .codec = codec, .block_bytes = 4096};
    OK(vfs_pack(vfs, &options, NULL));
    OK(vfs_verify(vfs, NULL, "game.vfs"));
    return get_bytes("game.vfs");
}

static void check_caught(Vfs *vfs)
{
    CHECK(vfs_verify(vfs, NULL, "game.vfs") != VFS_OK);
    CHECK_MENTIONS(vfs_last_error(), "game.vfs");
    VfsMount *mount = NULL;
    if (vfs_mount(vfs, "game.vfs", NULL, &mount) != VFS_OK) {
        CHECK_MENTIONS(vfs_last_error(), "game.vfs");
        return;
    }
    for (size_t i = 0; i < COUNT(paths); i++) {
        VfsBlob blob;
        VfsStatus status = vfs_load(vfs, NULL, paths[i], &blob);
        if (status == VFS_OK)
            CHECK(blob.size == contents[i].size &&
                  memcmp(blob.data, contents[i].data, blob.size) == 0);
        else
            FAILS(status, DAMAGED, text("%s|game.vfs", paths[i]));
        vfs_blob_free(&blob);
    }
    OK(vfs_unmount(vfs, mount));
}

TEST(every_flipped_byte_and_every_cut_is_caught_and_no_wrong_byte_is_read)
{
    Vfs *vfs = start("");
    for (const char *const *codec = built_codecs(); *codec; codec++) {
        Bytes pak = make_sample(vfs, *codec);
        for (size_t i = 0; i < pak.size; i++) {
            if (sweep_skips())
                continue;
            pak.data[i] ^= (uint8_t)(1 << i % 8);
            overwrite("game.vfs", pak.data, pak.size);
            check_caught(vfs);
            pak.data[i] ^= (uint8_t)(1 << i % 8);
        }
        for (size_t size = 0; size <= pak.size + 1; size += size + 1 == pak.size ? 2 : 1) {
            if (sweep_skips())
                continue;
            overwrite("game.vfs", pak.data, size);
            check_caught(vfs);
        }
        overwrite("game.vfs", pak.data, pak.size - 1);
        FAILS(vfs_mount(vfs, "game.vfs", NULL, NULL), DAMAGED, "game.vfs: the pak is truncated");
    }
}

TEST(a_pak_cut_or_overwritten_while_mounted_is_an_error)
{
    Vfs *vfs = start("");
    Bytes pak = make_sample(vfs, "none");
    OK(vfs_mount(vfs, "game.vfs", NULL, NULL));
    put_text("source/tiny", "?");
    OK(pack(vfs, "source", "other.vfs", "none"));
    Bytes other = get_bytes("other.vfs");
    overwrite("game.vfs", other.data, other.size);
    CHECK_MENTIONS(load(vfs, NULL, "tiny"), "game.vfs");
    overwrite("game.vfs", pak.data, pak.size);
    CHECK(holds(vfs, NULL, "tiny", contents[5]));
    overwrite("game.vfs", pak.data, HEADER_BYTES);
    CHECK_MENTIONS(load(vfs, NULL, "tiny"), "game.vfs|cut short");
}

/* With names for many pages, and two blocks a file that the patch turns into deltas. */
static void pack_build(Vfs *vfs, uint64_t build, const char *base, const char *patch)
{
    for (int patched = 0; patched < 2; patched++) {
        for (uint64_t i = 0; i < 300; i++) {
            Bytes content = make_bytes(TEXTURE_NOISE, 5000, 1000 * build + i);
            content.data[0] ^= (uint8_t)patched;
            put_bytes(text("source/%d", (int)i), content.data, content.size);
        }
        VfsPackOptions options = {.source = "source",
                                  .output = patched ? patch : base,
                                  .codec = "none",
                                  .block_bytes = 4096,
                                  .bases = &base,
                                  .base_count = (size_t)patched};
        OK(vfs_pack(vfs, &options, NULL));
    }
}

TEST(a_pak_or_patch_overwritten_by_one_of_the_same_layout_gives_old_bytes_or_an_error)
{
    Vfs *vfs = start("");
    const char *const names[] = {"base.vfs", "patch.vfs"};
    pack_build(vfs, 2, "new/base.vfs", "new/patch.vfs");
    pack_build(vfs, 1, "old/base.vfs", "old/patch.vfs");
    for (size_t round = 0; round < 2 * COUNT(names); round++) {
        const char *path = text("old/%s", names[round / 2]);
        Bytes old = get_bytes(path);
        Bytes new = get_bytes(text("new/%s", names[round / 2]));
        CHECK_EQUAL(new.size, old.size);
        VfsMount *mount = NULL;
        OK(vfs_mount(vfs, "old/*.vfs", NULL, &mount));
        for (int i = 0; round % 2 && i < 300; i++) /* reads the index pages first */
            CHECK(holds(vfs, NULL, text("%d", i), get_bytes(text("source/%d", i))));
        overwrite(path, new.data, new.size);
        for (int i = 0; i < 300; i++) {
            VfsBlob blob;
            FAILS(vfs_load(vfs, NULL, text("%d", i), &blob), DAMAGED, "checksum");
        }
        OK(vfs_unmount(vfs, mount));
        overwrite(path, old.data, old.size);
    }
}

TEST(a_header_from_the_future_or_naming_a_path_is_refused)
{
    Vfs *vfs = start("");
    Bytes pak = make_sample(vfs, "none");
    memcpy(pak.data + 32, "../xor", 7);
    repair_pak(pak);
    overwrite("game.vfs", pak.data, pak.size);
    FAILS(vfs_mount(vfs, "game.vfs", NULL, NULL), DAMAGED, "list of codecs");
    memcpy(pak.data + 32, "xor\0\0\0", 7); /* in a plugin folder, but not in vfs.conf */
    repair_pak(pak);
    overwrite("game.vfs", pak.data, pak.size);
    FAILS(vfs_mount(vfs, "game.vfs", NULL, NULL), PLUGIN, "unknown device \"xor\"");
    pak.data[12] = 1;
    repair_pak(pak);
    overwrite("game.vfs", pak.data, pak.size);
    FAILS(vfs_mount(vfs, "game.vfs", NULL, NULL), UNSUPPORTED, "newer libvfs");
}

TEST(however_a_codec_is_typed_the_header_names_it_as_a_reader_needs)
{
    NEEDS("lz4");
    Vfs *vfs = start("");
    const char *const spellings[] = {"\tlz4", " LZ4\t: 2\t",
                                     "lz4                               :2"};
    for (size_t i = 0; i < COUNT(spellings); i++)
        CHECK_TEXT((const char *)make_sample(vfs, spellings[i]).data + 32, "lz4");
    const char *const refused[] = {"", ":1", "l z4", "lz4\n", "lz4,zstd", text("lz4%040d", 0)};
    for (size_t i = 0; i < COUNT(refused); i++)
        FAILS(pack(vfs, "source", "game.vfs", refused[i]), ARGUMENT, "codec|1 to 31 letters");
}

TEST(a_pak_names_the_plugin_that_it_needs_and_others_work_without_it)
{
    NEEDS("lzma");
    Vfs *vfs = start("");
    CHECK_TEXT((const char *)make_sample(vfs, "lzma").data + 32, "lzma");
    OK(pack(vfs, "source", "plain.vfs", "none"));
    const char *const configs[][2] = {
        {PLUGINS_SECTION, "game.vfs|plugin \"lzma\"|add that to|vfs.conf"},
        {"[plugins]\npath = few\nload = disk, pak\noptional = lzma\n",
         "game.vfs|no lzma.so in|few"}};
    SHELL("mkdir few && cp " PLUGIN_FOLDER "/{disk,pak}.so few");
    for (size_t i = 0; i < COUNT(configs); i++) {
        put_text("vfs.conf", configs[i][0]);
        OK(vfs_create("vfs.conf", &vfs));
        FAILS(vfs_mount(adopt(vfs), "game.vfs", NULL, NULL), PLUGIN, configs[i][1]);
        OK(vfs_mount(vfs, "plain.vfs", NULL, NULL));
        CHECK(holds(vfs, NULL, "prose", contents[1]));
        CHECK_MENTIONS(SHELL("vfs info game.vfs | tr -s ' '"), "codecs: lzma|missing plugin: lzma");
    }
}

TEST(neither_the_core_nor_pak_links_a_codec)
{
    NEEDS("lzma");
    const char *const files[][2] = {{BUILD_FOLDER "/.libs/libvfs.so", "0\n"},
                                    {PLUGIN_FOLDER "/pak.so", "0\n"},
                                    {PLUGIN_FOLDER "/lzma.so", "1\n"}};
    for (size_t i = 0; i < COUNT(files); i++)
        CHECK_TEXT(
            shell(text("ldd %s | grep -cE 'lib(lzma|zstd|lz4|z|bz2|deflate)[.]so'", files[i][0]))
                .out,
            files[i][1]);
}

TEST(a_codec_refuses_a_block_of_the_wrong_size_or_with_damage)
{
    Vfs *vfs = start("");
    Bytes raw = make_bytes(TEXTURE_PROSE, 3000, 1);
    uint8_t *out = scratch(raw.size + 1);
    for (const char *const *name = built_codecs(); *name; name++) {
        VfsExtension extension;
        OK(vfs_extension(vfs, *name, VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &extension));
        const VfsCodec *codec = extension.table;
        void *context = NULL;
        uint8_t *packed = scratch(codec->bound(raw.size));
        size_t size = 0;
        OK(codec->create ? codec->create(extension.plugin->host, &context) : VFS_OK);
        for (int32_t level = codec->fastest_level; level <= codec->smallest_level; level++) {
            OK(codec->compress(context, level, raw.data, raw.size, packed, &size));
            CHECK_EQUAL(codec->decompress(context, packed, size, out, raw.size - 1),
                        VFS_ERROR_DAMAGED);
            CHECK_EQUAL(codec->decompress(context, packed, size, out, raw.size + 1),
                        VFS_ERROR_DAMAGED);
            CHECK_EQUAL(codec->decompress(context, packed, size - 1, out, raw.size),
                        VFS_ERROR_DAMAGED);
            OK(codec->decompress(context, packed, size, out, raw.size));
            CHECK(memcmp(out, raw.data, raw.size) == 0);
        }
        if (codec->destroy)
            codec->destroy(extension.plugin->host, context);
        vfs_extension_release(&extension);
    }
}
