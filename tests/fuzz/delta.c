/* Patches of versions 2 and 3, mounted above a sound pak and a sound patch of it. */
#include "../plugins/pak_reader.h"
#include "../plugins/pak_repair.h"
#include "../plugins/pak_support.h"
#include "fuzz.h"

#define BASE_COUNT 2
#define CHAIN "base.vfs first.vfs"

static const char *const paths[] = {"map",  "in/code", "in/script", "in/same", "moved",
                                    "gone", "new",     "numbers",   "table",   NULL};
static Bytes bases[BASE_COUNT];
static Bytes version_2_bases[BASE_COUNT];

static Bytes packed(Vfs *vfs, const char *output, const char *on, VfsPackOptions options)
{
    options.source = "source";
    options.output = output;
    options.block_bytes = 4096;
    options.codec = options.codec ? options.codec : "none";
    VfsPackSummary summary = pack_on(vfs, options, on, exists("other.vfs") ? "other.vfs" : "");
    CHECK(!*on || summary.delta_files > 0);
    return get_bytes(output);
}

/* With its list stored plain, mutations reach the parser and not only the codec. Gives a bit for
 * each layout that it has. */
static unsigned seed_patch(Vfs *vfs, const char *on, VfsPackOptions options)
{
    Bytes patch = packed(vfs, "seed.vfs", on, options);
    PakLayout layout = layout_of(patch);
    Bytes bytes = read_list(vfs, &layout);
    fuzz_seed(with_list(patch, segments_of(patch), bytes));
    PatchList list;
    CHECK(parse_list(bytes, layout.has_names, &list));
    unsigned layouts = 0;
    for (size_t i = 0; i < list.segment_count; i++)
        layouts |= 1U << list.segments[i].block.layout;
    return layouts;
}

static void edit_source(uint64_t *seed)
{
    Bytes inserted = make_bytes(TEXTURE_PROSE, 200, *seed);
    put_file("source/map", spliced(get_bytes("source/map"), 17000, 10, (Bytes){inserted.data, 20}));
    put_file("source/in/code", relocated(get_bytes("source/in/code"), seed));
    put_file("source/in/script", spliced(get_bytes("source/in/script"), 1000, 0, inserted));
}

static void make_version_3_seeds(void)
{
    uint64_t seed = 1;
    Bytes moving = make_bytes(TEXTURE_NOISE, 40, 4);
    put_file("source/map", make_bytes(TEXTURE_NOISE, 35000, 1));
    put_file("source/in/code", make_bytes(TEXTURE_NOISE, 2500, 2));
    put_file("source/in/script", make_bytes(TEXTURE_PROSE, 2000, 3));
    put_text("source/in/same", "same");
    put_file("source/gone/file", moving);
    Vfs *vfs = fuzz_start("");
    bases[0] = fuzz_keep(packed(vfs, "base.vfs", "", (VfsPackOptions){0}));
    edit_source(&seed);
    bases[1] = fuzz_keep(packed(vfs, "first.vfs", "base.vfs", (VfsPackOptions){.codec = "zstd"}));

    edit_source(&seed);
    remove_tree("source/gone");
    put_file("source/moved", moving);
    put_text("source/new", "new");
    put_text("source/in/twin", "new");
    unsigned layouts = seed_patch(vfs, "base.vfs", (VfsPackOptions){0});
    layouts |= seed_patch(vfs, CHAIN, (VfsPackOptions){.no_names = true});
    layouts |= seed_patch(vfs, CHAIN, (VfsPackOptions){.codec = "zstd"});
    put_file("source/numbers", make_bytes(TEXTURE_NUMBERS, 4000, 5));
    OK(pack(vfs, "source/in", "other.vfs", "none"));
    layouts |= seed_patch(vfs, CHAIN, (VfsPackOptions){.codec = "lz4"});
    CHECK_EQUAL(layouts, (1U << LAYOUT_COUNT) - 1);
}

static void make_seeds(void)
{
    make_version_3_seeds();
    version_2_bases[0] = fuzz_keep(get_bytes(STORED("0.1", "none.vfs")));
    version_2_bases[1] = fuzz_keep(get_bytes(STORED("0.1", "none-patch.vfs")));
    fuzz_seed(get_bytes(STORED("0.1", "none-patch2.vfs")));
    fuzz_seed(get_bytes(STORED("0.1", "nameless-patch.vfs")));
}

static bool run(Bytes input)
{
    bool is_version_2 = input.size > AT_VERSION && input.data[AT_VERSION] == 2;
    Vfs *vfs = fuzz_start("");
    VfsMountOptions options = {.struct_size = sizeof options};
    for (size_t i = 0; i < BASE_COUNT; i++) {
        Bytes pak = is_version_2 ? version_2_bases[i] : bases[i];
        VfsMemoryArchive base = {sizeof base, text("%zu.vfs", i), pak.data, pak.size, NULL, NULL};
        OK(vfs_mount_memory(vfs, &base, &options, NULL));
    }
    FuzzArchive archive = {
        .devices = "pak:memory", .paths = paths, .may_list_missing = true, .is_patch = true};
    return fuzz_check_archive(vfs, &archive, input);
}

FUZZ_TARGET(delta, .plugins = "pak zstd lz4", .make_seeds = make_seeds, .repair = repair_pak,
            .run = run, .quick_rounds = 1200)
