/* Patches that one pattern matches beside their base are versions of one game. */
#include "test.h"

#define MOST_PAKS 7

/* Pak `number` is made on `parent` and all of its ancestors, or is a full pak if that is -1. */
static void make_version(const char *folder, int number, const int *parents)
{
    const char *bases[MOST_PAKS];
    VfsPackOptions options = {.source = text("%s-source%d", folder, number),
                              .output = text("%s/%c%d.vfs", folder, 'z' - number * 5 % 7, number),
                              .codec = "none",
                              .bases = bases};
    put_text(text("%s/version", options.source), text("%d", number));
    for (int base = parents[number]; base >= 0; base = parents[base])
        bases[options.base_count++] = text("%s/%c%d.vfs", folder, 'z' - base * 5 % 7, base);
    Vfs *vfs = start("");
    OK(vfs_pack(vfs, &options, NULL));
}

static void make_fork(void)
{
    static const int parents[] = {-1, 0, 0};
    for (int i = 0; i < 3; i++)
        make_version("data", i, parents);
}

TEST(a_patch_left_beside_a_cumulative_one_is_an_error_that_names_both)
{
    make_fork();
    const char *words = "u1.vfs|w2.vfs|z0.vfs|remove the older|patches = independent";
    Vfs *vfs = start("[device disk]\nroot = data\n[mount game]\nsource = data/*.vfs\n");
    CHECK_MENTIONS(load(vfs, "tree", "version"), words);
    CHECK_MENTIONS(load(vfs, "pak:disk", "version"), words);
    FAILS(vfs_mount(start(""), "data/*", NULL, NULL), CONFIG, words);
    remove_tree("data/u1.vfs");
    CHECK_TEXT(load(vfs, "tree", "version"), "2");
    CHECK_TEXT(load(vfs, "pak:disk", "version"), "2");
}

TEST(patches_are_independent_in_another_mount_or_if_their_mount_says_so)
{
    make_fork();
    Vfs *vfs = start("[mount game]\nsource = data/*.vfs\npatches = Independent\n");
    CHECK_TEXT(load(vfs, NULL, "version"), "2");

    vfs = start("[mount game]\nsource = data/z0.vfs\n[mount mods]\nsource = data/[uw]?.vfs\n");
    CHECK_TEXT(load(vfs, NULL, "version"), "2");

    vfs = start("[device disk]\nroot = data\n[device pak]\narchives = z0.vfs, w2.vfs, u1.vfs\n");
    CHECK_TEXT(load(vfs, "pak:disk", "version"), "1");

    /* With no `struct_size` the caller's struct may be the first, shorter one. */
    VfsMountOptions options = {.has_independent_patches = true};
    FAILS(vfs_mount(vfs, "data/*.vfs", &options, NULL), CONFIG, "two versions");
    options.struct_size = sizeof options;
    OK(vfs_mount(vfs, "data/*.vfs", &options, NULL));
}

TEST(a_copy_of_a_patch_is_the_same_version)
{
    make_fork();
    Bytes patch = get_bytes("data/w2.vfs");
    put_bytes("data/u1.vfs", patch.data, patch.size);
    CHECK_TEXT(load(start("[mount game]\nsource = data/*.vfs\n"), NULL, "version"), "2");
}

TEST(a_folder_of_paks_mounts_exactly_if_no_version_has_two_successors)
{
    size_t refusals = 0;
    for (uint64_t round = 1, seed = 1; round <= 24; round++) {
        const char *folder = text("paks%d", (int)round);
        int parents[MOST_PAKS] = {-1};
        int count = 2 + (int)random_below(&seed, MOST_PAKS - 1);
        bool is_chain = true;
        make_version(folder, 0, parents);
        for (int i = 1; i < count; i++) {
            parents[i] = random_below(&seed, 3) ? i - 1 : (int)random_below(&seed, (size_t)i);
            is_chain &= parents[i] == i - 1;
            make_version(folder, i, parents);
        }
        Vfs *vfs = start(text("[mount game]\nsource = %s/*.vfs\n", folder));
        if (is_chain)
            CHECK_TEXT(load(vfs, NULL, "version"), text("%d", count - 1));
        else
            CHECK_MENTIONS(load(vfs, NULL, "version"), "two versions");
        refusals += !is_chain;
    }
    CHECK(refusals > 3 && refusals < 21);
}
