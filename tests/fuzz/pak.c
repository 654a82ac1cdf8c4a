/* Paks of versions 2 and 3: with each codec, with no names, changed in place, replacing another,
 * and inside another file. */
#include "../plugins/pak_repair.h"
#include "fuzz.h"

static const char *const paths[] = {"noise", "prose", "in/numbers", "in/copy", "in/empty",
                                    "in",    "added", "numbers",    "table",   NULL};

static Bytes packed(Vfs *vfs, VfsPackOptions options)
{
    options.source = options.source ? options.source : "source";
    options.output = "seed.vfs";
    options.block_bytes = 4096;
    OK(vfs_pack(vfs, &options, NULL));
    return get_bytes("seed.vfs");
}

static void seed_changed_in_place(Vfs *vfs, bool no_names)
{
    (void)packed(vfs, (VfsPackOptions){.no_names = no_names});
    put_text("more/added", "one more file");
    OK(vfs_pak_add(vfs, &(VfsPackOptions){.source = "more", .output = "seed.vfs"}, NULL));
    OK(vfs_pak_remove(vfs, &(VfsPackOptions){.output = "seed.vfs", .paths = paths, .path_count = 1},
                      NULL));
    fuzz_seed(get_bytes("seed.vfs"));
}

static void seed_embedded(Bytes pak, size_t before_bytes, size_t after_bytes)
{
    Bytes file = make_bytes(TEXTURE_NOISE, before_bytes + pak.size + after_bytes, 4);
    memcpy(file.data + before_bytes, pak.data, pak.size);
    fuzz_seed(file);
}

static void make_seeds(void)
{
    const Bytes contents[] = {make_bytes(TEXTURE_NOISE, 45, 1), make_bytes(TEXTURE_PROSE, 4200, 2),
                              make_bytes(TEXTURE_NUMBERS, 1001, 3),
                              make_bytes(TEXTURE_PROSE, 4200, 2), make_bytes(TEXTURE_NOISE, 0, 0)};
    for (size_t i = 0; i < COUNT(contents); i++)
        put_bytes(text("source/%s", paths[i]), contents[i].data, contents[i].size);
    for (int i = 0; i < 33; i++) /* names for two pages */
        put_text(text("long/%0250d", i), "");

    Vfs *vfs = fuzz_start("");
    for (const char *const *codec = built_codecs(); *codec; codec++)
        fuzz_seed(packed(vfs, (VfsPackOptions){.codec = *codec}));
    fuzz_seed(packed(vfs, (VfsPackOptions){.codec = "none"}));
    fuzz_seed(packed(vfs, (VfsPackOptions){.no_names = true}));
    fuzz_seed(packed(vfs, (VfsPackOptions){.source = "long"}));
    seed_changed_in_place(vfs, false);
    seed_changed_in_place(vfs, true);
    Bytes tiny = packed(vfs, (VfsPackOptions){.source = "more"});
    const char *const replaced = "seed.vfs";
    fuzz_seed(packed(vfs, (VfsPackOptions){.struct_size = sizeof(VfsPackOptions),
                                           .replaced = &replaced,
                                           .replaced_count = 1}));
    fuzz_seed(get_bytes(STORED("0.1", "zstd.vfs")));
    fuzz_seed(get_bytes(STORED("0.1", "nameless.vfs")));
    fuzz_seed(get_bytes(STORED("0.1", "changed.vfs")));
    seed_embedded(tiny, 0, 0);
    seed_embedded(tiny, 20, 0);
    seed_embedded(tiny, 20, 30);
}

static bool run(Bytes input)
{
    FuzzArchive archive = {.devices = input.size % 2 ? "memory" : "pak:memory",
                           .paths = paths,
                           .may_list_missing = true};
    return fuzz_check_archive(fuzz_start(""), &archive, input);
}

FUZZ_TARGET(pak, .plugins = "pak zstd lz4 lzma gzip bzip2", .make_seeds = make_seeds,
            .repair = repair_pak, .run = run, .quick_rounds = 1200)
