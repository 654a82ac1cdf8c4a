/* Which layer wins: markers, files over folders, subtrees, and finding out. */
#include "test.h"

static void mount(Vfs *vfs, const char *source)
{
    OK(vfs_mount(vfs, source, NULL, NULL));
}

static const char *joined(VfsListing listing)
{
    const char *names = "";
    for (size_t i = 0; i < listing.count; i++)
        names = text("%s%s%s", names, i ? " " : "", listing.entries[i].name);
    vfs_listing_free(&listing);
    return names;
}

static const char *glob(Vfs *vfs, const char *pattern)
{
    VfsListing matches;
    OK(vfs_glob(vfs, NULL, pattern, &matches));
    return joined(matches);
}

static void note_supplier(void *context, const VfsSupplier *supplier)
{
    static const char *const marks[] = {"", "", "/", "!"};
    const char **all = context;
    *all = text("%s%s%s%s:%s%s", *all, **all ? " " : "", supplier->is_hidden ? "-" : "",
                supplier->source, supplier->path, marks[supplier->kind]);
}

static const char *which(Vfs *vfs, const char *devices, const char *path)
{
    const char *all = "";
    return vfs_which(vfs, devices, path, note_supplier, &all) == VFS_OK ? all : vfs_last_error();
}

TEST(where_a_file_and_a_folder_share_a_name_the_top_layer_decides)
{
    put_text("low/x/deep/file", "low");
    put_text("low/y", "low");
    put_text("middle/x", "middle");
    put_text("middle/y/file", "middle");
    put_text("top/x/other", "top");
    Vfs *vfs = start("");
    mount(vfs, "low");
    mount(vfs, "middle");
    CHECK_TEXT(walk(vfs, NULL), "x y/ y/file");
    CHECK_MENTIONS(load(vfs, NULL, "x/deep/file"), "not found");
    CHECK_MENTIONS(list(vfs, NULL, "x/deep"), "not found");
    CHECK_MENTIONS(load(vfs, NULL, "y"), "is a folder");
    mount(vfs, "top");
    CHECK_TEXT(walk(vfs, NULL), "x/ x/other y/ y/file");
    CHECK_MENTIONS(load(vfs, NULL, "x/deep/file"), "not found");
}

TEST(a_marker_file_hides_a_file_or_a_folder_in_loose_and_packed_mods)
{
    put_text("base/art/sword", "sword");
    put_text("base/art/shield", "shield");
    put_text("base/intro/film", "film");
    put_text("base/both", "base");
    put_text("mod/art/sword.vfs-hide", "");
    put_text("mod/intro.vfs-hide", "");
    put_text("mod/both.vfs-hide", "");
    put_text("mod/both", "mod");
    put_text("mod/.vfs-hide", "no marker");
    const char *const mods[] = {"mod", "mod.vfs"};
    for (size_t i = 0; i < COUNT(mods); i++) {
        Vfs *vfs = start("");
        OK(pack(vfs, "mod", "mod.vfs", "none"));
        mount(vfs, "base");
        mount(vfs, mods[i]);
        for (int round = 0; round < 10; round++) { /* before and after the name index is built */
            VfsStat stat;
            CHECK_TEXT(walk(vfs, NULL), ".vfs-hide art/ art/shield both");
            CHECK_MENTIONS(load(vfs, NULL, "art/sword"), "not found");
            CHECK_MENTIONS(load(vfs, NULL, "intro/film"), "not found");
            FAILS(vfs_stat(vfs, NULL, "intro", &stat), NOT_FOUND, "");
            CHECK_TEXT(load(vfs, NULL, "both"), "mod");
        }
        OK(vfs_mount(vfs, "saves", &(VfsMountOptions){.priority = -1, .writable = true}, NULL));
        FAILS(save(vfs, NULL, "intro/new", "x"), READ_ONLY, "hidden by mod");
        CHECK_TEXT(which(vfs, NULL, "intro/film"), text("%s:intro! -base:intro/film", mods[i]));
    }
}

TEST(a_mount_limited_to_subtrees_cannot_supply_hide_or_take_anything_else)
{
    put_text("game/saves/slot", "mine");
    put_text("game/data/rules", "rules");
    put_text("game/data/maps/old", "old");
    put_text("level/saves/slot", "theirs");
    put_text("level/saves.vfs-hide", "");
    put_text("level/data/rules", "theirs");
    put_text("level/data/maps.vfs-hide", "");
    put_text("level/data/maps/new", "new");
    put_text("level/data/mapsx", "theirs");
    put_text("level/readme", "hello");
    put_text("odd/a, b/file", "");
    CHECK_TEXT(walk(start("[mount odd]\nsource = odd\nonly = 'a, b',\n"), NULL), "a, b/ a, b/file");
    Vfs *vfs = start("[mount game]\nsource = game\nwritable = yes\n[mount level]\nsource = level\n"
                     "only = data\\maps/, \"readme\", absent, data/maps/inner\nwritable = yes\n");
    CHECK_TEXT(walk(vfs, NULL), "data/ data/maps/ data/maps/new data/maps/old data/rules readme "
                                "saves/ saves/slot");
    CHECK_TEXT(load(vfs, NULL, "saves/slot"), "mine");
    CHECK_TEXT(load(vfs, NULL, "data/maps/../rules"), "rules");
    CHECK_TEXT(load(vfs, NULL, "readme"), "hello");
    OK(save(vfs, NULL, "saves/two", "2"));
    OK(save(vfs, NULL, "data/maps/made", "3"));
    CHECK(exists("game/saves/two") && exists("level/data/maps/made"));
    FAILS(vfs_rename(vfs, NULL, "data/maps/made", "saves/three"), UNSUPPORTED, "outside");

    OK(vfs_mount(vfs, "level", &(VfsMountOptions){.at = "dlc", .only = "data/maps"}, NULL));
    CHECK_TEXT(glob(vfs, "dlc/**"), "dlc/data dlc/data/maps dlc/data/maps/made dlc/data/maps/new");
    FAILS(vfs_mount(vfs, "level", &(VfsMountOptions){.only = " , "}, NULL), ARGUMENT, "no folder");
    FAILS(vfs_mount(vfs, "level", &(VfsMountOptions){.only = "../x"}, NULL), BAD_PATH, "only ../x");
    FAILS(vfs_mount(vfs, "level", &(VfsMountOptions){.only = "*.map"}, NULL), ARGUMENT, "patterns");
}

TEST(a_subtree_that_a_mod_lacks_adds_no_folders_and_hides_nothing)
{
    put_text("base/sounds", "a file");
    put_text("mod/art/real/file", "");
    const char *const mods[] = {"mod", "mod.vfs"};
    for (size_t i = 0; i < COUNT(mods); i++) {
        Vfs *vfs = start("");
        VfsStat stat;
        OK(pack(vfs, "mod", "mod.vfs", "none"));
        mount(vfs, "base");
        VfsMountOptions options = {.only = "sounds/level1, maps/e1/m1, art/real/file"};
        OK(vfs_mount(vfs, mods[i], &options, NULL));
        for (int round = 0; round < 10; round++) {
            CHECK_TEXT(walk(vfs, NULL), "art/ art/real/ art/real/file sounds");
            CHECK_TEXT(load(vfs, NULL, "sounds"), "a file");
            CHECK_MENTIONS(load(vfs, NULL, "art/real"), "is a folder");
            CHECK_MENTIONS(list(vfs, NULL, "maps/e1"), "not found");
            FAILS(vfs_stat(vfs, NULL, "maps", &stat), NOT_FOUND, "");
        }
        CHECK_TEXT(which(vfs, NULL, "sounds"), "base:sounds");
    }
}

TEST(a_mount_point_is_an_empty_folder_while_its_source_is_missing)
{
    const char *const stacks[] = {"tree", "memory:tree", "nocase:tree"};
    for (size_t i = 0; i < COUNT(stacks) - !is_built("nocase"); i++) {
        Vfs *vfs = start("[mount saves]\nsource = user\nat = game/saves\nwritable = yes\n");
        VfsStat stat;
        CHECK_TEXT(walk(vfs, stacks[i]), "game/ game/saves/");
        OK(vfs_stat(vfs, stacks[i], "game/saves", &stat));
        CHECK_MENTIONS(load(vfs, stacks[i], "game/saves"), "is a folder");
        OK(save(vfs, stacks[i], "game/saves/slot", ""));
        CHECK_TEXT(list(vfs, stacks[i], "game/saves"), "slot");
        SHELL("rm -r user");
    }
}

TEST(globbing_merges_the_layers_and_gives_each_path_once)
{
    put_text("a/art/one.png", "");
    put_text("a/art/gone.png", "");
    put_text("a/art/deep/two.png", "");
    put_text("a/top.png", "");
    put_text("b/art/one.png", "");
    put_text("b/art/gone.png.vfs-hide", "");
    put_text("b/art/.dot.png", "");
    put_text("b/art/UP.PNG", "");
    Vfs *vfs = start("");
    mount(vfs, "a");
    mount(vfs, "b");
    CHECK_TEXT(glob(vfs, "art/*.png"), "art/.dot.png art/one.png");
    CHECK_TEXT(glob(vfs, "**/*.png"), "art/.dot.png art/deep/two.png art/one.png top.png");
    CHECK_TEXT(glob(vfs, "*\\d[a-e]?p/*"), "art/deep/two.png");
    CHECK_TEXT(glob(vfs, "art/one.png"), "art/one.png");
    CHECK_TEXT(glob(vfs, "art/gone.png"), "");
    CHECK_TEXT(glob(vfs, "top.png/*"), "");
    CHECK_TEXT(glob(vfs, "absent/**"), "");
}

TEST(a_set_in_a_pattern_holds_whole_characters)
{
    const char *const names[] = {"a/e", "a/è", "a/é", "a/ż"};
    for (size_t i = 0; i < COUNT(names); i++)
        put_text(names[i], "");
    Vfs *vfs = start("");
    mount(vfs, "a");
    CHECK_TEXT(glob(vfs, "[é]"), "é");
    CHECK_TEXT(glob(vfs, "[!é]"), "e è ż");
    CHECK_TEXT(glob(vfs, "[é-ż]"), "é ż");
    CHECK_TEXT(glob(vfs, "[a-è]"), "e è");
}

static void count_release(void *context)
{
    ++*(int *)context;
}

TEST(an_archive_mounts_from_memory_which_is_released_after_its_last_use)
{
    put_text("source/file", "content");
    Vfs *vfs = start("");
    OK(vfs_load_plugin(vfs, "xor"));
    OK(vfs_pack(vfs, &(VfsPackOptions){.source = "source", .output = "p", .devices = "xor:disk"},
                NULL));
    Bytes bytes = get_bytes("p");
    int releases = 0;
    VfsMemoryArchive archive = {.name = "built-in",
                                .data = bytes.data,
                                .size = bytes.size,
                                .release = count_release,
                                .context = &releases};
    FAILS(vfs_mount_memory(vfs, &archive, NULL, NULL), FORMAT, "built-in: it is not an archive");
    VfsMount *mounted = NULL;
    VfsFile *file = NULL;
    char content[8] = "";
    OK(vfs_mount_memory(vfs, &archive, &(VfsMountOptions){.devices = "xor", .at = "in"}, &mounted));
    CHECK_TEXT(which(vfs, NULL, "in/file"), "built-in:file");
    OK(vfs_open(vfs, NULL, "in/file", VFS_READ, &file));
    OK(vfs_unmount(vfs, mounted));
    OK(vfs_read(file, content, 7, NULL));
    CHECK_TEXT(content, "content");
    CHECK_EQUAL(releases, 0);
    OK(vfs_close(file));
    CHECK_EQUAL(releases, 1);
}

TEST(an_archive_inside_a_mount_can_be_mounted_and_outlives_that_mount)
{
    put_text("source/file", "inner");
    Vfs *vfs = start("[mount inner]\nsource = tree://packs/*.vfs\npriority = 1\n"
                     "[mount outer]\nsource = outer.vfs\n");
    OK(pack(vfs, "source", "outer/packs/inner.vfs", NULL));
    OK(pack(vfs, "outer", "outer.vfs", NULL));
    CHECK_TEXT(load(vfs, NULL, "file"), "inner");

    vfs = start("");
    VfsMount *outer = NULL;
    OK(vfs_mount(vfs, "outer.vfs", NULL, &outer));
    OK(vfs_mount(vfs, "tree://packs/inner.vfs", &(VfsMountOptions){.at = "one"}, NULL));
    OK(vfs_mount(vfs, "packs/inner.vfs", &(VfsMountOptions){.devices = "pak:tree", .at = "two"},
                 NULL));
    FAILS(vfs_mount(vfs, "tree://packs", NULL, NULL), UNSUPPORTED, "a folder of tree");
    FAILS(vfs_mount(vfs, "tree://", NULL, NULL), UNSUPPORTED, "in itself");
    OK(vfs_unmount(vfs, outer));
    CHECK_TEXT(walk(vfs, NULL), "one/ one/file two/ two/file");
    CHECK_TEXT(load(vfs, NULL, "two/file"), "inner");
}

TEST(which_and_conflicts_name_the_winner_and_all_that_it_hides)
{
    put_text("base/art/a", "");
    put_text("base/art/b", "");
    put_text("base/x/under", "");
    put_text("mod/art/a", "");
    put_text("mod/art/new", "");
    put_text("mod/x", "");
    Vfs *vfs = start("[device disk]\nroot = base\n");
    OK(pack(vfs, "base", "base.vfs", NULL));
    mount(vfs, "base.vfs");
    mount(vfs, "mod");
    CHECK_TEXT(which(vfs, NULL, "art\\a"), "mod:art/a -base.vfs:art/a");
    CHECK_TEXT(which(vfs, "memory:tree", "art"), "mod:art/ base.vfs:art/");
    CHECK_TEXT(which(vfs, NULL, "x/under"), "mod:x -base.vfs:x/under");
    CHECK_TEXT(which(vfs, NULL, "absent"), "tree: absent: not found");
    CHECK_TEXT(which(vfs, "disk", "art/b"), "disk:art/b");
    VfsListing conflicts;
    OK(vfs_conflicts(vfs, NULL, &conflicts));
    CHECK_TEXT(joined(conflicts), "art/a x/under");

    CHECK_TEXT(SHELL("vfs -m base.vfs -m mod which art/a"),
               "mod: art/a\n  hides base.vfs: art/a\n");
    CHECK_MENTIONS(SHELL("vfs -m base.vfs -m mod conflicts"),
                   "x/under\n  mod: x\n  hides base.vfs");
    CHECK_EQUAL(shell("vfs -m base.vfs -m mod which x/under").status, 1);
    CHECK_TEXT(SHELL("vfs -m base.vfs -m mod ls '*/?'"), "art/a\nart/b\n");
}

static void note_conflict(void *context, const char *path, const VfsSupplier *suppliers,
                          size_t count)
{
    const char **all = context;
    *all = text("%s%s%s", *all, **all ? " " : "", path);
    for (size_t i = 0; i < count; i++)
        note_supplier(all, &suppliers[i]);
}

TEST(globs_and_conflicts_among_many_folders_are_those_of_single_lookups)
{
    Vfs *vfs = start("");
    const char *manifests = "";
    for (int i = 10; i < 50; i++) {
        put_text(text("mods/%d/in/%d/manifest", i, i), "");
        if (i != 20)
            manifests = text("%s%sin/%d/manifest", manifests, i > 10 ? " " : "", i);
    }
    put_text("mods/30/in/20/manifest.vfs-hide", "");
    put_text("mods/40/in/11/manifest", "");
    mount(vfs, "mods/*");
    CHECK_TEXT(glob(vfs, "in/*/manifest"), manifests);
    CHECK_TEXT(glob(vfs, "*/*/m*"), manifests);
    CHECK_TEXT(glob(vfs, "in/*/**/manifest"), manifests);
    const char *conflicts = "";
    OK(vfs_each_conflict(vfs, NULL, note_conflict, &conflicts));
    CHECK_TEXT(conflicts,
               text("in/11/manifest %s in/20/manifest %s", which(vfs, NULL, "in/11/manifest"),
                    which(vfs, NULL, "in/20/manifest")));
}

static void describe_source(void *context, const VfsMountInfo *info)
{
    *(const char **)context = text("%s %d %d", info->source, info->has_paks, info->replaces_others);
}

TEST(one_mount_can_be_described_while_it_is_in_the_tree)
{
    put_text("mod/file", "");
    Vfs *vfs = start("");
    OK(pack(vfs, "mod", "mod.vfs", "none"));
    VfsMount *folder = NULL;
    VfsMount *pak = NULL;
    OK(vfs_mount(vfs, "mod", NULL, &folder));
    OK(vfs_mount(vfs, "mod.vfs", NULL, &pak));
    const char *facts = "";
    OK(vfs_describe_mount(vfs, folder, describe_source, &facts));
    CHECK_TEXT(facts, "mod 0 0");
    OK(vfs_describe_mount(vfs, pak, describe_source, &facts));
    CHECK_TEXT(facts, "mod.vfs 1 0");
    OK(vfs_unmount(vfs, pak));
    FAILS(vfs_describe_mount(vfs, pak, describe_source, &facts), ARGUMENT, "not in the tree");
}

static void lay_over(TreeModel *tree, const TreeModel *layer, const char *hidden, const char *only)
{
    const char *parent = text("%.*s", (int)(strrchr(hidden, '/') - hidden), hidden);
    if (!model_find(layer, hidden) && model_find(layer, parent) &&
        !model_find(layer, parent)->content.data && (!only || hidden[0] == only[0]))
        model_remove(tree, hidden);
    for (size_t i = 0; i < layer->count; i++)
        if (!only || layer->entries[i].path[0] == only[0])
            model_put(tree, layer->entries[i].path, layer->entries[i].content);
}

TEST(any_pile_of_folders_and_paks_reads_as_the_plain_model_says)
{
    for (uint64_t round = 0; round < 4; round++) {
        if (sweep_skips())
            continue;
        uint64_t seed = round;
        Vfs *vfs = start("");
        TreeModel tree = {0};
        for (int i = 0; i < 25; i++) {
            TreeModel layer = {0};
            const char *folder = text("layer-%d-%d", (int)round, i);
            for (int j = 0; j < 4; j++)
                model_put(&layer, model_random_path(&seed), make_bytes(TEXTURE_NOISE, 4, seed));
            model_write(&layer, folder);
            const char *hidden =
                text("%c/%c", 'a' + (int)random_below(&seed, 3), 'a' + (int)random_below(&seed, 3));
            FILE *marker = fopen(text("%s/%s.vfs-hide", folder, hidden), "w");
            CHECK(!marker || fclose(marker) == 0);
            const char *only = random_below(&seed, 5) ? NULL : "b";
            const char *source = random_below(&seed, 4) ? text("%s.vfs", folder) : folder;
            if (source != folder)
                OK(pack(vfs, folder, source, "none"));
            OK(vfs_mount(vfs, source, &(VfsMountOptions){.only = only}, NULL));
            lay_over(&tree, &layer, hidden, only);
            CHECK_TEXT(model_difference(vfs, NULL, &tree, true), "");
        }
    }
}
