/* Mounts as players and ports make them: stray files, wrapped mods, and folders mounted twice. */
#include "../plugins/zip_builder.h"
#include "test.h"

#define WITH(...) (&(VfsMountOptions){.struct_size = sizeof(VfsMountOptions), __VA_ARGS__})
#define MODS "[mount mods]\nsource = mods/*\n"

static void put_pak(const char *output, const char *path, const char *content, const char *base)
{
    remove_tree("staging");
    put_text(text("staging/%s", path), content);
    VfsPackOptions options = {.source = "staging",
                              .output = output,
                              .codec = "none",
                              .bases = &base,
                              .base_count = base != NULL};
    OK(vfs_pack(start(""), &options, NULL));
}

static void note_skipped(void *context, const VfsSkipped *skipped)
{
    const char **all = context;
    *all = text("%s%s: %s\n", *all, skipped->path, skipped->reason);
}

static const char *skipped_by(Vfs *vfs)
{
    const char *all = "";
    OK(vfs_each_skipped(vfs, note_skipped, &all));
    return all;
}

static void note_finding(void *context, VfsStatus status, const char *message)
{
    const char **all = context;
    OK(status);
    *all = text("%s%s\n", *all, message);
}

static void check_changes_work(Vfs *vfs, const char *folder)
{
    const char *slot = text("%sslots/1", folder);
    OK(save(vfs, NULL, slot, "first"));
    OK(save(vfs, NULL, slot, "second"));
    VfsFile *file = NULL;
    OK(vfs_open(vfs, NULL, slot, VFS_APPEND, &file));
    OK(vfs_write(file, "!", 1));
    OK(vfs_close(file));
    OK(vfs_rename(vfs, NULL, slot, text("%sslots/2", folder)));
    OK(vfs_rename(vfs, NULL, text("%sslots", folder), text("%sold", folder)));
    CHECK_TEXT(get_text("home/user/old/2"), "second!");
    OK(vfs_remove(vfs, NULL, text("%sold/2", folder)));
    OK(vfs_remove(vfs, NULL, text("%sold", folder)));
    CHECK(!exists("home/user/old"));
}

TEST(the_write_folder_mounted_again_still_takes_changes)
{
    put_text("home/user/settings", "old");
    put_text("game/settings", "default");
    put_text("game/asset", "");
    for (int priority = -1; priority <= 1; priority += 2) {
        Vfs *vfs = start("");
        OK(vfs_mount(vfs, "home/user", WITH(.writable = true), NULL));
        OK(vfs_mount(vfs, "./home/user/", WITH(.priority = priority), NULL));
        check_changes_work(vfs, "");
    }
    Vfs *vfs = start("");
    VfsMount *writable = NULL;
    OK(vfs_mount(vfs, "home/user", WITH(.writable = true), &writable));
    OK(vfs_mount(vfs, "game", NULL, NULL));
    OK(vfs_mount(vfs, "home", WITH(.from = "user"), NULL));
    OK(save(vfs, NULL, "settings", "new"));
    CHECK_TEXT(load(vfs, NULL, "settings"), "new");
    CHECK_TEXT(get_text("game/settings"), "default");
    OK(vfs_unmount(vfs, writable));
    FAILS(save(vfs, NULL, "settings", "newer"), READ_ONLY, "read-only");
}

TEST(the_write_folder_mounted_again_through_other_devices_still_takes_changes)
{
    NEEDS("nocase");
    put_text("home/user/Slots/Last", "old");
    Vfs *vfs = start("");
    OK(vfs_load_plugin(vfs, "nocase"));
    OK(vfs_mount(vfs, "home/user", WITH(.writable = true), NULL));
    OK(vfs_mount(vfs, "home", WITH(.devices = "nocase:disk", .from = "user"), NULL));
    OK(save(vfs, NULL, "slots/last", "new"));
    CHECK_TEXT(get_text("home/user/Slots/Last"), "new");
    OK(vfs_rename(vfs, NULL, "slots/last", "slots/LAST"));
    CHECK_TEXT(names_in("home/user/Slots"), "LAST\n");
    OK(vfs_remove(vfs, NULL, "SLOTS/last"));
    OK(vfs_remove(vfs, NULL, "slots"));
    CHECK_TEXT(names_in("home/user"), "");
    check_changes_work(vfs, "");
}

TEST(a_save_passes_through_the_devices_of_the_writable_mount)
{
    NEEDS("gzip");
    put_folder("saves");
    Vfs *vfs = start("");
    OK(vfs_load_plugin(vfs, "gzip"));
    OK(vfs_mount(vfs, "saves", WITH(.devices = "gzip:disk", .writable = true), NULL));
    OK(vfs_mount(vfs, "saves", NULL, NULL));
    OK(save(vfs, NULL, "slot", "first"));
    OK(save(vfs, NULL, "slot", "second"));
    CHECK_TEXT(load(vfs, "gzip:disk", "saves/slot"), "second");
    CHECK_EQUAL(get_bytes("saves/slot").data[0], 0x1F);
}

TEST(a_folder_around_the_write_folder_stays_read_only_outside_it)
{
    put_text("home/asset", "kept");
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "home/user", WITH(.writable = true, .at = "user"), NULL));
    OK(vfs_mount(vfs, "home", NULL, NULL));
    check_changes_work(vfs, "user/");
    OK(save(vfs, NULL, "user/slot", ""));
    FAILS(save(vfs, NULL, "asset", ""), READ_ONLY, "read-only");
    CHECK(vfs_rename(vfs, NULL, "user/slot", "asset") != VFS_OK);
    CHECK(vfs_rename(vfs, NULL, "user/slot", "moved") != VFS_OK);
    CHECK_TEXT(names_in("home"), "asset\nuser\n");
    CHECK_TEXT(get_text("home/asset"), "kept");
}

TEST(stray_files_among_mods_are_skipped_and_reported)
{
    put_pak("mods/good.vfs", "good", "", NULL);
    put_pak("mods/off.vfs.disabled", "off", "", NULL);
    put_pak("mods/new.vfs.part", "new", "", NULL);
    put_text("mods/new.vfs", "");
    put_text("mods/loose.disabled/loose", "");
    put_text("mods/preview.png", "\x89PNG picture");
    put_text("mods/list.json", "");
    put_folder("mods/hollow");
    Vfs *vfs = start(MODS);
    const char *words = "off.vfs.disabled: its name|new.vfs.part: its name|new.vfs: it is still|"
                        "loose.disabled|preview.png: it is no archive|list.json";
    CHECK_MENTIONS(skipped_by(vfs), words);
    CHECK_TEXT(walk(vfs, NULL), "good");
    const char *findings = "";
    OK(vfs_check(vfs, note_finding, &findings));
    CHECK_MENTIONS(findings, text("%s|vfs.conf:6: skipped|hollow supplies nothing", words));
    CHECK(!strstr(findings, "good.vfs"));
}

TEST(dead_links_and_unreadable_folders_among_mods_are_skipped)
{
    put_text("mods/good/data/file", "good");
    SHELL("cd mods && ln -s gone dead && mkfifo pipe && mkdir -m 0 locked && mkdir -m 600 shut");
    const char *const sources[] = {"mods/*", "mods/*/data"};
    for (size_t i = 0; i < COUNT(sources); i++) {
        Vfs *vfs = start("");
        OK(vfs_mount(vfs, sources[i], NULL, NULL));
        CHECK_TEXT(load(vfs, NULL, i == 0 ? "data/file" : "file"), "good");
        CHECK_MENTIONS(skipped_by(vfs), "dead is a dangling link|mods/pipe");
        if (shell("ls mods/locked").status != 0)
            CHECK_MENTIONS(skipped_by(vfs), "mods/locked|mods/shut");
    }
    SHELL("rmdir mods/locked mods/shut && ln -s gone mods/update.vfs");
    FAILS(vfs_mount(start(""), "mods/*", NULL, NULL), BAD_PATH, "update.vfs is a dangling link");
}

TEST(a_damaged_patch_is_never_taken_for_a_stray_file)
{
    put_pak("mods/base.dat", "file", "old", NULL);
    put_pak("patch", "file", "new", "mods/base.dat");
    Bytes patch = get_bytes("patch");
    Bytes zeroes = {memset(scratch(patch.size), 0, patch.size), patch.size};
    const Bytes damaged[] = {{patch.data, 0}, {patch.data, 3}, {patch.data, 40}, zeroes};
    const char *const names[] = {"mods/a.dat", "mods/z.DAT", "mods/z.vfs", "mods/z.vfs.2"};
    for (size_t i = 0; i < COUNT(names) * COUNT(damaged); i++) {
        const char *name = names[i % COUNT(names)];
        put_bytes(name, damaged[i / COUNT(names)].data, damaged[i / COUNT(names)].size);
        CHECK_MENTIONS(load(start(MODS), NULL, "file"), name);
        remove_tree(name);
    }
    put_bytes("mods/z.png", patch.data, 40);
    CHECK_MENTIONS(load(start(MODS), NULL, "file"), "z.png");
}

TEST(a_damaged_patch_is_an_error_wherever_its_base_is)
{
    put_pak("base.dat", "file", "old", NULL);
    put_text("mods/PUT_MODS_HERE", "");
    put_text("mods/cache.bin", "\1\2\3");
    const char *sections = "[mount base]\nsource = base.dat\n" MODS;
    CHECK_TEXT(load(start(sections), NULL, "file"), "old");
    const char zeroes[600] = {0};
    const size_t sizes[] = {0, sizeof zeroes};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        put_bytes("mods/update.mod", zeroes, sizes[i]);
        CHECK_MENTIONS(load(start(sections), NULL, "file"), "update.mod");
    }
    put_text("mods/update.mod", "VFS");
    CHECK_MENTIONS(load(start(sections), NULL, "file"), "update.mod");
    remove_tree("mods/update.mod");

    put_text("mods/update.dat", "<html>");
    CHECK_MENTIONS(load(start(sections), NULL, "file"), "update.dat|base.dat");
    Vfs *vfs = start("[mount base]\nsource = base.dat\n");
    OK(vfs_mount(vfs, "mods/*", NULL, NULL));
    CHECK_MENTIONS(load(vfs, NULL, "file"), "update.dat|base.dat");
}

TEST(an_archive_whose_plugin_is_not_loaded_is_never_taken_for_a_stray_file)
{
    Bytes zip = ZIP_OF({"file", .text = "new"});
    put_bytes("mods/update.mod", zip.data, zip.size);
    put_text("bare.conf", PLUGINS_SECTION);
    Vfs *vfs = NULL;
    OK(vfs_create("bare.conf", &vfs));
    FAILS(vfs_mount(adopt(vfs), "mods/*", NULL, NULL), FORMAT, "update.mod|plugin");
}

TEST(a_folder_cannot_stand_in_for_a_signed_pak)
{
    NEEDS("crypto");
    start_with_filters();
    put_text("game.dat/file", "unsigned");
    put_text("v1.0/file", "unsigned");
    Vfs *vfs = start("[device signed]\nkey_file = sign.key.pub\n");
    FAILS(vfs_mount(vfs, "game.dat", NULL, NULL), DENIED, "game.dat|not signed");
    OK(vfs_mount(vfs, "game.dat/", NULL, NULL));
    OK(vfs_mount(vfs, "game.dat", WITH(.allows_unsigned = true), NULL));
    OK(vfs_mount(vfs, "game.dat", WITH(.writable = true), NULL));
    OK(vfs_mount(vfs, "v1.0", NULL, NULL));
}

TEST(a_folder_or_a_patch_can_replace_a_folder)
{
    put_text("game/maps/a/old", "");
    put_text("game/maps/b/old", "");
    put_text("mod/maps/a/kept", "");
    put_text("mod/maps/a" VFS_REPLACE_SUFFIX, "");
    Vfs *vfs = start("");
    OK(pack(vfs, "mod", "base.vfs", "none"));
    put_text("mod/maps/a/new", "");
    put_text("mod/maps/b/new", "");
    put_text("mod/maps/b" VFS_REPLACE_SUFFIX, "");
    const char *base = "base.vfs";
    VfsPackOptions patch = {.source = "mod", .output = "up.vfs", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &patch, NULL));
    const char *const sources[] = {"mod", "*.vfs"};
    for (size_t i = 0; i < COUNT(sources); i++) {
        vfs = start(text("[mount game]\nsource = game\n[mount mod]\nsource = %s\n", sources[i]));
        const char *all = "maps/ maps/a/ maps/a/kept maps/a/new maps/b/ maps/b/new";
        CHECK_TEXT(walk(vfs, NULL), all);
        CHECK_MENTIONS(load(vfs, NULL, "maps/b/old"), "not found");
        if (is_built("nocase"))
            CHECK_TEXT(walk(vfs, "nocase:tree"), all);
    }
}

TEST(a_marker_in_a_mounted_folder_takes_effect_at_once)
{
    NEEDS("nocase");
    put_text("game/maps/old", "");
    put_text("mod/maps/new", "");
    put_text("mod/maps" VFS_REPLACE_SUFFIX, "");
    Vfs *vfs = start("[mount game]\nsource = game\n[mount mod]\nsource = mod\n");
    CHECK_TEXT(list(vfs, "nocase:tree", "MAPS"), "new");
    VfsStat before;
    VfsStat after;
    OK(vfs_stat(vfs, NULL, "maps", &before));
    remove_tree("mod/maps" VFS_REPLACE_SUFFIX);
    OK(vfs_stat(vfs, NULL, "maps", &after));
    CHECK(before.version != after.version);
    CHECK_TEXT(list(vfs, NULL, "maps"), "new old");
}

TEST(a_file_that_may_not_be_read_is_never_taken_for_a_stray_file)
{
    put_pak("mods/update.dat", "file", "new", NULL);
    Vfs *vfs = start("[device fault]\noperations = open\nerror = denied\nat = 1\ncount = 0\n");
    OK(vfs_load_plugin(vfs, "debug"));
    FAILS(vfs_mount(vfs, "mods/*", WITH(.devices = "fault:disk"), NULL), DENIED, "update.dat");
}

TEST(auto_does_not_step_into_what_only_names_in_another_case)
{
    NEEDS("nocase");
    put_text("mods/mod/Maps/a", "map");
    Vfs *vfs = start(MODS "from = auto\nonly = maps\ndevices = nocase:disk\n");
    OK(vfs_load_plugin(vfs, "nocase"));
    CHECK_TEXT(load(vfs, NULL, "maps/a"), "map");
}

TEST(an_optional_mount_skips_what_is_missing_or_cannot_be_opened)
{
    put_pak("base.vfs", "file", "old", NULL);
    put_pak("other.vfs", "file", "other", NULL);
    put_pak("mods/fits.vfs", "file", "new", "base.vfs");
    put_pak("mods/stale.vfs", "file", "stale", "other.vfs");
    put_text("mods/broken.vfs", "<html>");
    Vfs *vfs = start("[mount base]\nsource = base.vfs\n"
                     "[mount extra]\nsource = extra.vfs\noptional = yes\n");
    OK(vfs_mount(vfs, "mods/*.vfs", WITH(.is_optional = true), NULL));
    OK(vfs_mount(vfs, "none/*", WITH(.is_optional = true), NULL));
    CHECK_TEXT(load(vfs, NULL, "file"), "new");
    CHECK_MENTIONS(skipped_by(vfs), "extra.vfs: not found|broken.vfs: it is not an archive|"
                                    "stale.vfs needs its base|none/*: nothing matches");
}

TEST(with_a_public_key_skipping_lets_nothing_unsigned_in)
{
    NEEDS("crypto");
    start_with_filters();
    put_pak("mods/plain.png", "file", "unsigned", NULL);
    const char *key = "[device signed]\nkey_file = sign.key.pub\n";
    FAILS(vfs_mount(start(key), "mods/*", NULL, NULL), DENIED, "plain.png|not signed");
    put_text("mods/loose/file", "unsigned");
    Vfs *vfs = start(text("%s" MODS "optional = yes\n", key));
    CHECK_MENTIONS(load(vfs, NULL, "file"), "not found");
    CHECK_MENTIONS(skipped_by(vfs), "plain.png|loose|not signed");
}

TEST(except_leaves_matches_out)
{
    put_text("mods/kept/a", "");
    put_text("mods/Old-1/b", "");
    put_text("mods/[wip] x/c", "");
    put_text("mods/broken.vfs", "");
    Vfs *vfs = start(MODS "except = old-*, mods/broken.vfs, [wip] x\n");
    CHECK_TEXT(walk(vfs, NULL), "a");
    CHECK_TEXT(skipped_by(vfs), "");
}

TEST(from_auto_steps_into_a_lone_top_folder)
{
    NEEDS("zip");
    const ZipItem items[] = {{.name = "Mod-main/maps/a", .text = "a"},
                             {.name = "__MACOSX/Mod-main/._a", .text = ""},
                             {.name = ".DS_Store", .text = ""}};
    Bytes zip = build_zip(items, COUNT(items), (ZipLayout){0});
    put_bytes("mods/wrapped.zip", zip.data, zip.size);
    put_text("mods/plain/maps/b", "");
    put_text("mods/two/maps/c", "");
    put_text("mods/two/sounds/d", "");
    CHECK_TEXT(walk(start(MODS "from = auto\nonly = maps\n"), NULL), "maps/ maps/a maps/b maps/c");
    CHECK_TEXT(list(start(MODS "from = Auto\n"), NULL, ""), "b maps/ sounds/");
    CHECK_TEXT(walk(start(MODS "from = Mod-main\n"), NULL), "maps/ maps/a");
    const char *findings = "";
    OK(vfs_check(start(MODS "only = maps\n"), note_finding, &findings));
    CHECK_MENTIONS(findings, "wrapped.zip supplies nothing|\"from\"");
    Vfs *vfs = start("");
    FAILS(vfs_mount(vfs, "mods/wrapped.zip", WITH(.from = "Mod"), NULL), NOT_FOUND, "from Mod");
    FAILS(vfs_mount(vfs, "mods/two", WITH(.from = "../plain"), NULL), BAD_PATH, "from ../plain");
}

TEST(from_auto_passes_what_only_keeps_out_anyway)
{
    put_text("mods/noted/README.txt", "");
    put_text("mods/noted/Cool/maps/a", "");
    put_text("mods/shots/Screenshots/1.png", "");
    put_text("mods/shots/Cool/maps/b", "");
    put_text("mods/flat/maps/c", "");
    put_text("mods/flat/Extra/maps/extra", "");
    put_text("mods/either/Easy/maps/easy", "");
    put_text("mods/either/Hard/maps/hard", "");
    Vfs *vfs = start(MODS "from = auto\nonly = maps\n");
    CHECK_TEXT(list(vfs, NULL, "maps"), "a b c");
    CHECK_MENTIONS(skipped_by(vfs), "either: it has no file that \"only\" admits");
    CHECK_TEXT(list(start(MODS "from = auto\n"), NULL, "Cool/maps"), "a b");
}

static void put_mods_in_other_letters(void)
{
    const ZipItem items[] = {{.name = "Cool/DATA/MAPS/Zipped", .text = "zipped"},
                             {.name = "Cool/DATA/Scripts/evil", .text = ""},
                             {.name = "README.txt", .text = ""}};
    Bytes zip = build_zip(items, COUNT(items), (ZipLayout){0});
    put_bytes("mods/a.zip", zip.data, zip.size);
    put_text("mods/b/Data/Maps/LOOSE", "loose");
    put_text("mods/b/Data/Maps/GONE.vfs-hide", "");
    put_text("mods/b/Data/SCRIPTS.vfs-hide", "");
    put_pak("mods/c.vfs", "data/mapS/Packed", "packed", NULL);
    put_text("game/data/maps/loose", "old");
    put_text("game/data/maps/gone", "");
    put_text("game/data/scripts/main", "");
}

#define GAME_AND_MODS "[mount game]\nsource = game\n" MODS "only = data/maps\nfrom = auto\n"

TEST(a_mod_in_other_letters_is_reported_with_the_reason)
{
    NEEDS("zip");
    put_mods_in_other_letters();
    Vfs *vfs = start(GAME_AND_MODS);
    CHECK_TEXT(list(vfs, NULL, "data/maps"), "gone loose");
    CHECK_MENTIONS(skipped_by(vfs), "a.zip: it has DATA/MAPS|b: it has Data/Maps|letter case");
    const char *findings = "";
    OK(vfs_check(vfs, note_finding, &findings));
    CHECK_MENTIONS(findings, "c.vfs supplies nothing: it has data/mapS|ignore_case");
}

TEST(ignore_case_covers_every_kind_of_match_and_keeps_to_only)
{
    NEEDS("zip");
    NEEDS("nocase");
    put_mods_in_other_letters();
    const char *const devices[] = {"tree", "nocase:tree"};
    Vfs *vfs = start(GAME_AND_MODS "ignore_case = yes\n");
    OK(vfs_load_plugin(vfs, "nocase"));
    for (size_t i = 0; i < COUNT(devices); i++) {
        CHECK_TEXT(load(vfs, devices[i], "data/maps/zipped"), "zipped");
        CHECK_TEXT(load(vfs, devices[i], "data/maps/loose"), "loose");
        CHECK_TEXT(load(vfs, devices[i], "data/maps/packed"), "packed");
        CHECK_MENTIONS(load(vfs, devices[i], "DATA/Scripts/evil"), "not found");
        CHECK_TEXT(list(vfs, devices[i], ""), "data/");
        CHECK_TEXT(list(vfs, devices[i], "data/scripts"), "main");
    }
    CHECK_TEXT(list(vfs, "nocase:tree", "DATA/maps"), "LOOSE Packed Zipped");
    CHECK_TEXT(skipped_by(vfs), "");
}

static void note_supplier(void *context, const VfsSupplier *supplier)
{
    const char **all = context;
    *all = text("%s%s\n", *all, strrchr(supplier->source, '/') + 1);
}

TEST(a_mod_that_ignores_case_hides_no_file_of_its_own_and_is_watched)
{
    NEEDS("nocase");
    put_text("game/data/maps/e1", "old");
    put_text("mods/b/Top/Data/Maps/E1", "new");
    Vfs *vfs = start("[mount game]\nsource = game\n" MODS
                     "only = data/maps\nfrom = top\nignore_case = yes\n");
    OK(vfs_load_plugin(vfs, "nocase"));
    const char *suppliers = "";
    OK(vfs_which(vfs, "nocase:tree", "data/maps/e1", note_supplier, &suppliers));
    CHECK_TEXT(suppliers, "b\ngame\n");

    NEEDS_POSIX("a change that is reported at once");
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, "nocase:tree", &watch));
    put_text("mods/b/Top/Data/outside", "changed");
    put_text("mods/b/Top/Data/Maps/E1", "changed");
    VfsListing changed;
    OK(vfs_watch_poll(watch, &changed));
    CHECK_EQUAL(changed.count, 1);
    CHECK_TEXT(changed.entries[0].name, "data/maps/E1");
    vfs_listing_free(&changed);
}

TEST(a_replaced_pak_is_reported_as_that)
{
    put_pak("data/base.vfs", "file", "old", NULL);
    put_text("new/file", "new");
    const char *old = "data/*.vfs";
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = "new",
                              .output = "data/full.vfs",
                              .replaced = &old,
                              .replaced_count = 1};
    OK(vfs_pack(start(""), &options, NULL));
    const char *findings = "";
    OK(vfs_check(start("[mount game]\nsource = data/*.vfs\n"), note_finding, &findings));
    CHECK_MENTIONS(findings, "base.vfs supplies nothing: it is replaced by |full.vfs");
}

TEST(from_never_shows_what_a_patch_has_replaced)
{
    put_pak("data/base.vfs", "top/file", "old", NULL);
    put_pak("data/patch.vfs", "top/file", "new", "data/base.vfs");
    Vfs *vfs = start("");
    FAILS(vfs_mount(vfs, "data/*", WITH(.from = "auto"), NULL), CONFIG, "the same folder");
    OK(vfs_mount(vfs, "data/*", WITH(.from = "top"), NULL));
    CHECK_TEXT(load(vfs, NULL, "file"), "new");
    destroy_adopted();
    put_pak("data/patch.vfs", "moved/file", "new", "data/base.vfs");
    FAILS(vfs_mount(start(""), "data/*", WITH(.from = "top"), NULL), CONFIG, "removes the folder");
}

TEST(a_folder_mounted_with_from_can_be_written_and_watched)
{
    put_text("home/outside", "");
    Vfs *vfs = start("[mount saves]\nsource = home\nfrom = user\nwritable = yes\n");
    check_changes_work(vfs, "");
    NEEDS_POSIX("a change that is reported at once");
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, NULL, &watch));
    put_text("home/outside", "changed");
    put_text("home/user/inside", "changed");
    VfsListing changed;
    OK(vfs_watch_poll(watch, &changed));
    CHECK_EQUAL(changed.count, 1);
    CHECK_TEXT(changed.entries[0].name, "inside");
    vfs_listing_free(&changed);
}

TEST(links_lead_out_of_a_mount_only_where_it_says_so)
{
    put_text("share/fonts/sans", "font");
    SHELL("mkdir -p share/games/ours && cd share/games/ours && ln -s ../../fonts/sans sans && "
          "ln -s \"$PWD/../../fonts\" all && ln -s .. up");
    const char *mount = "[mount game]\nsource = share/games/ours\nwritable = yes\n";
    Vfs *vfs = start(mount);
    CHECK_MENTIONS(load(vfs, NULL, "sans"), "leads out");
    FAILS(vfs_mount(vfs, "share/games/ours", WITH(.from = "all"), NULL), BAD_PATH, "leads out");
    vfs = start(text("%slinks = follow\n", mount));
    CHECK_TEXT(list(vfs, NULL, ""), "all/ sans up/");
    CHECK_TEXT(list(vfs, NULL, "up/ours"), "all/ sans");
    CHECK_TEXT(load(vfs, NULL, "sans"), "font");
    OK(save(vfs, NULL, "sans", "saved"));
    CHECK_TEXT(load(vfs, NULL, "all/sans"), "saved");
    CHECK_MENTIONS(load(vfs, NULL, "../../fonts/sans"), "tree: ../../fonts/sans");
}

static void note_mount(void *context, const VfsMountInfo *info)
{
    const char **all = context;
    *all = text("%s%s at '%s' %d%s", *all, info->source, info->at, info->priority,
                info->writable ? " writable" : "");
    for (size_t i = 0; i < info->opened_count; i++)
        *all = text("%s, %s", *all, info->opened[i]);
    *all = text("%s\n", *all);
}

TEST(the_mounts_are_listed_from_the_top)
{
    put_text("mods/a/file", "");
    put_text("mods/b/file", "");
    Vfs *vfs = start("[mount none]\nsource = none/*\npriority = 2\n");
    OK(vfs_mount(vfs, "mods/*", NULL, NULL));
    OK(vfs_mount(vfs, "saves", WITH(.at = "user/", .writable = true, .priority = 5), NULL));
    const char *all = "";
    OK(vfs_each_mount(vfs, note_mount, &all));
    CHECK_TEXT(all, "saves at 'user' 5 writable, saves\nnone/* at '' 2\n"
                    "mods/* at '' 0, mods/b, mods/a\n");
}
