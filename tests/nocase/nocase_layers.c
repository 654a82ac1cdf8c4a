/* Over the tree: layers, markers, and paks that cannot be listed. */
#include "nocase_support.h"

TEST(the_top_layer_wins_whatever_its_spelling_and_folders_merge)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    put_text("base/Textures/Wall.png", "base");
    put_text("base/Textures/Sky.png", "sky");
    put_text("mod/textures/wall.PNG", "mod");
    OK(pack(vfs, "base", "base.vfs", NULL));
    mount_source(vfs, "base.vfs", false);
    CHECK_TEXT(load(vfs, "memory:" TREE, "Textures/Wall.png"), "base");
    VfsMount *mod = mount_source(vfs, "mod", false);
    CHECK_TEXT(load(vfs, "memory:" TREE, "Textures/Wall.png"), "mod");
    CHECK_TEXT(load(vfs, TREE, "textures/sky.png"), "sky");
    CHECK_TEXT(walk(vfs, TREE), "textures/ textures/Sky.png textures/wall.PNG");
    VfsMount *again = mount_source(vfs, "base.vfs", false);
    CHECK_TEXT(load(vfs, TREE, "textures/wall.PNG"), "base");
    OK(vfs_unmount(vfs, again));
    CHECK_TEXT(load(vfs, TREE, "textures/wall.PNG"), "mod");
    OK(vfs_unmount(vfs, mod));
    CHECK_TEXT(load(vfs, TREE, "textures/wall.PNG"), "base");
}

TEST(an_unmount_in_the_middle_of_a_lookup_does_not_let_a_lower_layer_win)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    Spy *spy = add_spy(vfs);
    put_text("base/Dir/a", "base");
    put_text("mod/dir/a", "mod");
    put_text("other/b", "");
    mount_source(vfs, "base", false);
    mount_source(vfs, "mod", false);
    spy->vfs = vfs;
    spy->mount = mount_source(vfs, "other", false);
    spy->unmounts_at = "Dir";
    CHECK_TEXT(load(vfs, "nocase:opaque:tree", "dir/a"), "mod");
    CHECK(!spy->unmounts_at);
}

static void note_supplier(void *context, const VfsSupplier *supplier)
{
    const char **paths = context;
    *paths = text(supplier->is_hidden ? "%s(%s) " : "%s%s ", *paths, supplier->path);
}

static const char *suppliers_of(Vfs *vfs, const char *path)
{
    const char *paths = "";
    OK(vfs_which(vfs, TREE, path, note_supplier, &paths));
    return paths;
}

TEST(a_marker_or_a_file_hides_every_spelling_under_it)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    SHELL("mkdir -p base/Cut base/cut base/Gone base/Plain mod top/cut && "
          "touch base/Cut/a base/cut/b base/Gone/a base/Plain/a base/File base/Old top/cut/c && "
          "cd mod && touch CUT.vfs-hide gone.vfs-hide file.vfs-hide Old.vfs-hide old plain");
    mount_source(vfs, "base", false);
    mount_source(vfs, "mod", false);
    mount_source(vfs, "top", false);
    CHECK_TEXT(walk(vfs, TREE), "cut/ cut/c old plain");
    CHECK_TEXT(load(vfs, TREE, "Old"), "");
    static const char *const hidden[] = {"File", "Gone", "Gone/a", "Plain/a", "Cut/a", "cut/b"};
    for (size_t i = 0; i < COUNT(hidden); i++) {
        VfsStat stat;
        CHECK_MENTIONS(load(vfs, TREE, hidden[i]), "not found");
        FAILS(vfs_stat(vfs, TREE, hidden[i], &stat), NOT_FOUND, "");
        FAILS(vfs_remove(vfs, TREE, hidden[i]), NOT_FOUND, "");
    }
    CHECK_TEXT(suppliers_of(vfs, "FILE"), "file (File) ");
    CHECK_TEXT(suppliers_of(vfs, "GONE/A"), "gone (Gone/a) ");
    CHECK_TEXT(suppliers_of(vfs, "plain/a"), "plain (Plain/a) ");
}

TEST(a_patch_that_changes_only_case_and_a_pak_without_names_both_read)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    SHELL("mkdir -p s/Dir && printf old >s/Foo && touch s/Dir/Gone && vfs pack s base.vfs && "
          "vfs pack s bare.pak --no-names && vfs pack s v1.pak --no-names --format v1 && "
          "rm -r s/* && mkdir s/dir && printf new >s/foo && vfs pack s patch.vfs --base base.vfs");
    CHECK_TEXT(walk(vfs, "nocase:pak:disk"), "dir/ foo");
    CHECK_TEXT(load(vfs, "nocase:pak:disk", "Foo"), "new");
    for (int version = 1; version <= 2; version++) {
        VfsMount *nameless = mount_source(vfs, version == 1 ? "v1.pak" : "bare.pak", false);
        CHECK_TEXT(load(vfs, TREE, "Dir/Gone"), "");
        CHECK_MENTIONS(load(vfs, TREE, "dir/gone"), "not found");
        OK(vfs_unmount(vfs, nameless));
    }
}

TEST(mods_above_and_below_a_pak_without_names_keep_their_places_in_any_spelling)
{
    NEEDS("nocase");
    SHELL("mkdir -p s/maps top/Maps low/MAPS && for n in a b c d; do printf pak >s/maps/$n; done &&"
          "printf top >top/Maps/A && touch top/Maps/B.vfs-hide && printf low >low/MAPS/C && "
          "printf low >low/MAPS/E && vfs pack s 2.pak --no-names && "
          "vfs pack s 1.pak --no-names --format v1");
    for (int version = 1; version <= 2; version++) {
        Vfs *vfs = start("");
        mount_source(vfs, "low", false);
        mount_source(vfs, text("%d.pak", version), false);
        mount_source(vfs, "top", true);
        CHECK_TEXT(load(vfs, TREE, "maps/a"), "top");
        CHECK_MENTIONS(load(vfs, TREE, "maps/b"), "not found");
        CHECK_TEXT(load(vfs, TREE, "maps/c"), "pak");
        CHECK_TEXT(load(vfs, TREE, "maps/d"), "pak");
        CHECK_TEXT(load(vfs, TREE, "maps/e"), "low");
        CHECK_TEXT(suppliers_of(vfs, "maps/c"), "maps/c (MAPS/C) ");
        OK(save(vfs, TREE, "mAPS/new/file", ""));
        CHECK_TEXT(names_in("top"), "Maps\n");
    }
}

TEST(a_folder_made_over_a_marker_does_not_bring_back_what_that_hid)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    put_text("base/dir/old", "");
    put_text("mod/Dir.vfs-hide", "");
    mount_source(vfs, "base", false);
    mount_source(vfs, "mod", false);
    mount_source(vfs, "saves", true);
    OK(save(vfs, TREE, "dir/a", ""));
    OK(save(vfs, TREE, "dir/b", ""));
    CHECK_TEXT(walk(vfs, TREE), "Dir/ Dir/a Dir/b");
    CHECK_MENTIONS(load(vfs, TREE, "dir/old"), "not found");
    CHECK_TEXT(SHELL("ls -A saves/Dir"), "a\nb\n");
}

TEST(what_is_written_over_other_layers_is_read_back_or_refused)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    SHELL("mkdir -p base/Dir base/Kept mod top/cut && printf base >base/Dir/File && "
          "printf base >base/Gone && printf base >base/Kept/a && mkdir mod/kept && "
          "touch mod/gone.vfs-hide mod/KEPT.vfs-hide top/High top/off.vfs-hide top/CUT.vfs-hide");
    mount_source(vfs, "base", false);
    mount_source(vfs, "mod", false);
    mount_source(vfs, "saves", true);
    mount_source(vfs, "top", false);
    static const char *const paths[][2] = {{"dir/file", "base+"}, {"GONE", "+"}, {"Kept/a", "+"}};
    for (size_t i = 0; i < COUNT(paths); i++) {
        OK(write_as(vfs, TREE, paths[i][0], VFS_APPEND, "+"));
        CHECK_TEXT(load(vfs, TREE, paths[i][0]), paths[i][1]);
    }
    CHECK_TEXT(get_text("saves/Dir/File"), "base+");
    FAILS(save(vfs, TREE, "high", ""), READ_ONLY, "");
    FAILS(save(vfs, TREE, "OFF", ""), READ_ONLY, "");
    FAILS(save(vfs, TREE, "Cut/new", ""), READ_ONLY, "CUT: it would be hidden");
    SHELL("mkdir -p topmost/off");
    mount_source(vfs, "topmost", false);
    FAILS(save(vfs, TREE, "OFF/new", ""), READ_ONLY, "it would be hidden");
}
