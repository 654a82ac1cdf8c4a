/* The ids of files and of versions depend on content, and not on how it is stored. */
#include "pak_reader.h"
#include "pak_support.h"

/* A patch keeps the ids of files from 64 KiB on, and others are read in parts of 512 KiB. */
static const size_t sizes[] = {0, 1, 65535, 65536, (size_t)512 << 10};

static Bytes sample(size_t number)
{
    return make_bytes(TEXTURE_PROSE, sizes[number], number);
}

static void check_samples(Vfs *vfs, const char *devices)
{
    for (size_t i = 0; i < COUNT(sizes); i++)
        check_content_id(vfs, devices, text("in/%zu", i), sample(i));
}

TEST(a_content_id_is_the_hash_of_the_bytes_in_any_pak_or_patch)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        put_file(text("new/in/%zu", i), sample(i));
        put_file(text("moved/%zu", i), sample(i));
        put_file(text("longer/in/%zu", i), spliced(sample(i), sizes[i], 0, sample(1)));
    }
    Vfs *vfs = start("");
    check_samples(with_mounts("new"), NULL);
    const VfsPackOptions ways[] = {{.codec = "none"}, {.no_names = true}, {.format_version = 1}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        VfsPackOptions options = ways[i];
        options.source = "new";
        options.output = text("%zu.pak", i);
        pack_on(vfs, options, "", "");
        check_samples(with_mounts(options.output), NULL);
    }
    const char *const olds[] = {"moved", "longer"};
    for (size_t i = 0; i < COUNT(olds); i++) {
        const char *base = text("%s.vfs", olds[i]);
        VfsPackOptions options = {.source = "new", .output = text("%s-patch.vfs", olds[i])};
        OK(pack(vfs, olds[i], base, "none"));
        pack_on(vfs, options, base, "");
        check_samples(with_mounts(text("%s*.vfs", olds[i])), NULL);
    }
    VfsContentId id;
    vfs = with_mounts("0.pak");
    FAILS(vfs_content_id(vfs, NULL, "in", &id), IS_FOLDER, "in");
    FAILS(vfs_content_id(vfs, NULL, "absent", &id), NOT_FOUND, "absent");
}

/* The pak has the id of what is stored, which a filter above it may turn into other bytes. */
TEST(a_content_id_is_of_the_bytes_that_a_filter_gives)
{
    Bytes content = sample(2);
    Vfs *vfs = start_with_filters();
    for (const char *const *filter = built_filters(); *filter; filter++) {
        const char *devices = text("%s:disk", strcmp(*filter, "memory") ? *filter : "trace");
        OK(vfs_save(vfs, devices, *filter, content.data, content.size));
        check_content_id(vfs, devices, *filter, content);
    }
    OK(pack(vfs, "files", "game.vfs", "none"));
    VfsMountOptions options = {.struct_size = sizeof options, .allows_unsigned = true};
    OK(vfs_mount(vfs, "game.vfs", &options, NULL));
    for (const char *const *filter = built_filters(); *filter; filter++) {
        check_content_id(vfs, text("%s:tree", *filter), *filter, content);
        check_content_id(vfs, NULL, *filter, get_bytes(text("files/%s", *filter)));
    }
}

TEST(a_paks_content_id_is_given_without_reading_the_file)
{
    put_file("source/file", sample(3));
    OK(pack(start(""), "source", "game.vfs", "none"));
    Bytes pak = get_bytes("game.vfs");
    pak.data[HEADER_BYTES]++;
    overwrite("game.vfs", pak.data, pak.size);
    Vfs *vfs = with_mounts("game.vfs");
    CHECK(!holds(vfs, NULL, "file", sample(3)));
    check_content_id(vfs, NULL, "file", sample(3));
}

TEST(the_second_reader_finds_the_source_in_a_pak_of_any_codec_and_block_size)
{
    uint64_t seed = 1;
    TreeModel model = {0};
    model_put(&model, "a/numbers", make_bytes(TEXTURE_NUMBERS, 20001, 1));
    model_put(&model, "a/b", (Bytes){0});
    model_put(&model, "b/empty", make_bytes(TEXTURE_NOISE, 0, 1));
    for (size_t i = 0; i < 70; i++) /* names for three pages, and records for two groups */
        model_put(&model, text("c/%0240zu", i), make_bytes((Texture)(i % 3), 1 + 90 * i, i));
    model_write(&model, "source");
    Vfs *vfs = start("");
    for (const char *const *codec = built_codecs();; codec++) {
        VfsPackOptions options = {.source = "source",
                                  .output = "game.vfs",
                                  .codec = *codec ? text("%s:1", *codec) : "none",
                                  .block_bytes = (size_t)4096 << random_below(&seed, 2),
                                  .no_names = !*codec};
        pack_on(vfs, options, "", "");
        check_pak_gives(read_pak(vfs, get_bytes("game.vfs"), NULL), &model);
        if (!*codec)
            break;
    }
}

TEST(a_pak_that_was_changed_in_place_has_the_id_of_its_new_version)
{
    TreeModel model = {0};
    model_put(&model, "kept", sample(2));
    model_put(&model, "in/gone", sample(1));
    model_write(&model, "old");
    model_put(&model, "added", sample(3));
    model_remove(&model, "in/gone");
    model_write(&model, "new");
    const char *const path = "in/gone";
    VfsPackOptions change = {
        .source = "new", .output = "game.vfs", .paths = &path, .path_count = 1};
    Vfs *vfs = start("");
    for (int no_names = 0; no_names < 2; no_names++) {
        VfsPackOptions options = {.source = "old", .output = "game.vfs", .no_names = no_names};
        pack_on(vfs, options, "", "");
        OK(vfs_pak_add(vfs, &change, NULL));
        OK(vfs_pak_remove(vfs, &change, NULL));
        check_pak_gives(read_pak(vfs, get_bytes("game.vfs"), NULL), &model);
        OK(vfs_pak_compact(vfs, &change, NULL));
        check_pak_gives(read_pak(vfs, get_bytes("game.vfs"), NULL), &model);
    }
}
