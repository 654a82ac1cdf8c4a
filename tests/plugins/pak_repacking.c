/* Packing over an older pak. */
#include "pak_reader.h"
#include "pak_support.h"

#define FILE_BYTES ((size_t)9000)
#define FILE_COUNT ((size_t)6)

static void put_source(void)
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        put_file(text("source/%zu", i), make_bytes((Texture)(i % TEXTURE_COUNT), FILE_BYTES, i));
}

/* Packs over game.vfs, checks that a fresh pak is the same, and gives the bytes that it reused. */
static uint64_t repack(Vfs *vfs, VfsPackOptions options)
{
    options.source = "source";
    options.block_bytes = options.block_bytes ? options.block_bytes : 4096;
    options.output = "fresh.vfs";
    CHECK_EQUAL(pack_on(vfs, options, "", "").reused_bytes, 0);
    options.output = "game.vfs";
    uint64_t reused_bytes = pack_on(vfs, options, "", "").reused_bytes;

    VfsBlob fresh;
    OK(vfs_load(vfs, options.devices ? options.devices : "disk", "fresh.vfs", &fresh));
    bool is_same = holds(vfs, options.devices ? options.devices : "disk", "game.vfs",
                         (Bytes){fresh.data, fresh.size});
    vfs_blob_free(&fresh);
    CHECK(is_same && remove("fresh.vfs") == 0);
    return reused_bytes;
}

static void flip_byte(const char *path, size_t offset)
{
    Bytes content = get_bytes(path);
    content.data[offset] ^= 1;
    overwrite(path, content.data, content.size);
}

TEST(packing_again_reuses_the_unchanged_blocks_and_gives_a_fresh_packs_bytes)
{
    Vfs *vfs = start("");
    put_source();
    for (const char *const *codec = built_codecs(); *codec; codec++) {
        if (!vfs_tells_version(copy_of_codec(vfs, *codec)))
            continue;
        VfsPackOptions options = {.codec = *codec};
        CHECK_EQUAL(repack(vfs, options), 0);
        CHECK_EQUAL(repack(vfs, options), FILE_COUNT * FILE_BYTES);
        flip_byte("source/1", 5000);
        CHECK_EQUAL(repack(vfs, options), FILE_COUNT * FILE_BYTES - 4096);
    }
}

static const char *another_version(void)
{
    return "another";
}

TEST(other_options_or_another_encoder_reuse_nothing)
{
    NEEDS("zstd");
    Vfs *vfs = start("");
    put_source();
    const VfsPackOptions others[] = {{.codec = "zstd:2"},
                                     {.codec = "zstd:3"},
                                     {.codec = "zstd"},
                                     {.codec = "zstd", .min_saving_percent = 90},
                                     {.codec = "zstd", .block_bytes = 8192}};
    for (size_t i = 0; i < COUNT(others); i++)
        (void)repack(vfs, others[i]);
    CHECK_EQUAL(repack(vfs, others[0]), 0);

    VfsCodec *codec = copy_of_codec(vfs, "zstd");
    add_codec(vfs, "mine", codec);
    VfsPackOptions options = {.codec = "mine"};
    CHECK_EQUAL(repack(vfs, options), 0);
    CHECK(repack(vfs, options) > 0);
    codec->version = another_version;
    CHECK_EQUAL(repack(vfs, options), 0);
    codec->version = NULL;
    CHECK_EQUAL(repack(vfs, options), 0);
    CHECK_EQUAL(repack(vfs, options), 0);
}

TEST(an_encrypted_pak_and_one_changed_in_place_are_reused_too)
{
    NEEDS("zstd");
    NEEDS("crypto");
    Vfs *vfs = start("[device crypto]\nkey_file = key\n");
    OK(vfs_make_key(vfs, "key", NULL));
    put_source();
    VfsPackOptions options = {.devices = "crypto:disk", .codec = "zstd"};
    CHECK_EQUAL(repack(vfs, options), 0);
    flip_byte("source/1", 5000);
    VfsPackOptions addition = {.source = "source", .output = "game.vfs", .devices = "crypto:disk"};
    OK(vfs_pak_add(vfs, &addition, NULL));
    CHECK_EQUAL(repack(vfs, options), FILE_COUNT * FILE_BYTES);
}

TEST(damage_to_the_old_pak_never_reaches_the_new_one)
{
    NEEDS("zstd");
    Vfs *vfs = start("");
    put_source();
    VfsPackOptions options = {.source = "source", .output = "game.vfs", .block_bytes = 4096};
    pack_on(vfs, options, "", "");
    Bytes good = get_bytes("game.vfs");
    for (size_t at = 0; at < good.size; at += 499) {
        if (sweep_skips())
            continue;
        flip_byte("game.vfs", good.size - 1 - at);
        pack_on(vfs, options, "", "");
        CHECK(are_same_bytes(get_bytes("game.vfs"), good));
    }
    overwrite("game.vfs", good.data, good.size / 2);
    CHECK_EQUAL(repack(vfs, options), 0);
}

TEST(an_edit_to_one_file_changes_few_bytes_of_the_index)
{
    Vfs *vfs = start("");
    for (size_t i = 0; i < 1000; i++)
        put_text(text("source/%04zu", i), text("file %zu", i));
    VfsPackOptions options = {.source = "source", .output = "game.vfs", .codec = "none"};
    pack_on(vfs, options, "", "");
    Bytes before = read_pak(vfs, get_bytes("game.vfs"), NULL)->layout.index;
    put_file("source/0100", make_bytes(TEXTURE_NOISE, 5000, 1));
    pack_on(vfs, options, "", "");
    Bytes after = read_pak(vfs, get_bytes("game.vfs"), NULL)->layout.index;

    CHECK(after.size == before.size && after.size > 10 * (size_t)PAGE_BYTES);
    size_t changed_bytes = 0;
    size_t changed_pages = 0;
    for (size_t at = 0; at < after.size; at++)
        changed_bytes += after.data[at] != before.data[at];
    for (size_t at = 0; at < after.size; at += PAGE_BYTES)
        changed_pages += memcmp(after.data + at, before.data + at,
                                vfs_part_size(after.size, at, PAGE_BYTES)) != 0;
    CHECK(changed_bytes < 200 && changed_pages <= 4);
}
