/* Damaged paks, and paks whose codec is missing. */
#include "pak_repair.h"
#include "vfs_bytes.h"
#include "vfs_codec.h"

#include <xxhash.h>

#define ROOT_HASH_START "\x7F\x49\x8D\x46" /* of no bytes; it starts the root's slot */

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

TEST(nonsense_behind_valid_checksums_is_refused_without_a_crash)
{
    Vfs *vfs = start("");
    Bytes good = make_sample(vfs, NULL);
    Bytes pak = get_bytes("game.vfs");
    size_t index_offset =
        (size_t)number_at(good.data + good.size - TRAILER_BYTES + AT_INDEX_OFFSET);
    repair_pak(pak);
    CHECK(memcmp(pak.data, good.data, good.size) == 0);

    uint64_t seed = 1;
    int refused = 0;
    int tried = 0;
    for (int round = 0; round < 4000; round++) {
        if (sweep_skips())
            continue;
        static const uint8_t values[] = {0, 1, 2, 3, 0x2E, 0x2F, 0x80, 0xFF};
        memcpy(pak.data, good.data, good.size);
        for (size_t count = 1 + random_below(&seed, 3); count > 0; count--)
            pak.data[index_offset + random_below(&seed, pak.size - index_offset)] =
                values[random_below(&seed, COUNT(values))];
        repair_pak(pak);
        overwrite("game.vfs", pak.data, pak.size);
        tried++;
        refused += vfs_verify(vfs, NULL, "game.vfs") != VFS_OK;
    }
    CHECK(refused > tried / 2);
}

TEST(verifying_decodes_the_files_that_no_listing_reaches)
{
    Vfs *vfs = start("");
    (void)make_sample(vfs, NULL);
    put_bytes("new/renamed", contents[1].data, contents[1].size);
    const char *const base = "game.vfs";
    for (size_t base_count = 0; base_count < 2; base_count++) {
        VfsPackOptions options = {.source = "new",
                                  .output = "odd.vfs",
                                  .bases = &base,
                                  .base_count = base_count,
                                  .no_names = base_count == 0};
        OK(vfs_pack(vfs, &options, NULL));
        OK(vfs_verify(vfs, NULL, "odd.vfs"));
        Bytes pak = get_bytes("odd.vfs");
        memset(pak.data + HEADER_BYTES, 0xFF, 8);
        repair_pak(pak);
        overwrite("odd.vfs", pak.data, pak.size);
        FAILS(vfs_verify(vfs, NULL, "odd.vfs"), DAMAGED, "block 0 of odd.vfs|be decompressed");
    }
}

TEST(verifying_finds_names_that_disagree_with_the_entries)
{
    Vfs *vfs = start("");
    (void)make_sample(vfs, "none");
    put_text("new/first", "");
    put_text("new/second", "");
    const char *const base = "game.vfs";
    for (size_t base_count = 0; base_count < 2; base_count++) {
        VfsPackOptions options = {
            .source = "new", .output = "odd.vfs", .bases = &base, .base_count = base_count};
        OK(vfs_pack(vfs, &options, NULL));
        Bytes good = get_bytes("odd.vfs");
        size_t name = (size_t)((uint8_t *)memmem(good.data, good.size, "first", 5) - good.data);
        size_t root =
            (size_t)((uint8_t *)memmem(good.data, good.size, ROOT_HASH_START, 4) - good.data);
        /* One child fewer, another name, and another kind. */
        const size_t places[] = {root + 16, name, name - 3};
        for (size_t i = 0; i < COUNT(places); i++) {
            Bytes pak = spliced(good, 0, 0, (Bytes){good.data, 0});
            pak.data[places[i]] = (uint8_t)(i < 2 ? pak.data[places[i]] - 1 : 4);
            repair_pak(pak);
            overwrite("odd.vfs", pak.data, pak.size);
            CHECK(vfs_verify(vfs, NULL, "odd.vfs") != VFS_OK);
            if (i != 1 || base_count > 0)
                CHECK_MENTIONS(vfs_last_error(), i == 0 ? "no listing shows" : "disagree at /");
        }
    }
}

TEST(a_patch_with_no_names_must_still_have_a_root)
{
    Vfs *vfs = start("");
    put_text("new/other", "");
    const char *const base = "base.vfs";
    OK(pack(vfs, "new", base, "none"));
    put_text("new/other", "changed");
    VfsPackOptions options = {
        .source = "new", .output = "odd.vfs", .bases = &base, .base_count = 1, .no_names = true};
    OK(vfs_pack(vfs, &options, NULL));
    Bytes pak = get_bytes("odd.vfs");
    uint8_t *root = memmem(pak.data, pak.size, ROOT_HASH_START, 4);
    CHECK(root != NULL);
    root[0]++;
    repair_pak(pak);
    overwrite("odd.vfs", pak.data, pak.size);
    FAILS(vfs_verify(vfs, NULL, "odd.vfs"), DAMAGED, "disagree at /");
}

TEST(a_forged_marker_with_no_folder_fails_to_verify_and_hides_nothing)
{
    Vfs *vfs = start("");
    const char *const base = "base.vfs";
    put_text("source/kept/file", "kept");
    put_text("source/gone", "");
    OK(pack(vfs, "source", base, "none"));
    CHECK(remove("source/gone") == 0);
    VfsPackOptions options = {
        .source = "source", .output = "odd.vfs", .bases = &base, .base_count = 1, .no_names = true};
    OK(vfs_pack(vfs, &options, NULL));
    OK(vfs_verify(vfs, NULL, "odd.vfs"));

    /* The table is made anew, with the root and a marker whose folder it lacks. */
    Bytes pak = get_bytes("odd.vfs");
    const uint8_t *trailer = pak.data + pak.size - TRAILER_BYTES;
    uint8_t *slots = pak.data + number_at(trailer + AT_INDEX_OFFSET);
    uint64_t home_count = number_at(trailer + 32);
    uint64_t slot_count = number_at(trailer + 40);
    XXH128_hash_t hashes[] = {XXH3_128bits("", 0), XXH3_128bits("kept/file", 9)};
    size_t lower = hashes[1].high64 < hashes[0].high64;
    memset(slots, 0, (size_t)slot_count * 32);
    for (size_t i = 0, next_free = 0; i < 2; i++) {
        size_t which = i ^ lower;
        size_t home = (size_t)((hashes[which].high64 >> 32) * home_count >> 32);
        size_t slot = home > next_free ? home : next_free;
        CHECK(slot < slot_count);
        uint8_t *out = vfs_put_number(slots + 32 * slot, hashes[which].low64, 8);
        vfs_put_number(out, hashes[which].high64, 8);
        slots[32 * slot + 31] = which == 0 ? 2 : 4;
        next_free = slot + 1;
    }
    repair_pak(pak);
    overwrite("odd.vfs", pak.data, pak.size);
    FAILS(vfs_verify(vfs, NULL, "odd.vfs"), DAMAGED, "odd.vfs|content id");

    VfsStat stat;
    OK(vfs_mount(vfs, "*.vfs", NULL, NULL));
    OK(vfs_stat(vfs, NULL, "kept/file", &stat));
    CHECK_TEXT(load(vfs, NULL, "kept/file"), "kept");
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

static void *reallocate_little(void *context, void *memory, size_t size)
{
    (void)context;
    return size > (size_t)64 << 20 ? NULL : realloc(memory, size);
}

static void release_plainly(void *context, void *memory)
{
    (void)context;
    free(memory);
}

TEST(a_delta_that_claims_a_huge_size_is_not_believed)
{
    Vfs *vfs = start("");
    Bytes content = make_bytes(TEXTURE_NOISE, 20000, 1);
    const char *const base = "base.vfs";
    put_bytes("source/file", content.data, content.size);
    OK(pack(vfs, "source", base, "none"));
    put_bytes("source/file", content.data, --content.size);
    VfsPackOptions options = {
        .source = "source", .output = "patch.vfs", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &options, NULL));
    Bytes patch = get_bytes("patch.vfs");
    for (size_t at = HEADER_BYTES; at < patch.size - TRAILER_BYTES; at++)
        if (number_at(patch.data + at) == content.size)
            vfs_put_number(patch.data + at, (uint64_t)3 << 30, 8);
    repair_pak(patch);
    overwrite("patch.vfs", patch.data, patch.size);

    VfsCreateOptions frugal = {.config_path = "vfs.conf",
                               .allocator = {reallocate_little, release_plainly, NULL}};
    VfsBlob blob;
    OK(vfs_create_with(&frugal, &vfs));
    OK(vfs_mount(adopt(vfs), "*.vfs", NULL, NULL));
    FAILS(vfs_load(vfs, NULL, "file", &blob), DAMAGED, "patch.vfs|malformed delta");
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
