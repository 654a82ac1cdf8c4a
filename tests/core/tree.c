#include "test.h"

#include <pthread.h>
#include <stdatomic.h>

static void make_pak(Vfs *vfs, const char *output, const char *path, const char *content)
{
    remove_tree("staging");
    put_text(text("staging/%s", path), content);
    OK(pack(vfs, "staging", output, "none"));
}

TEST(the_highest_priority_wins_and_then_the_later_mount)
{
    put_text("a/file", "a");
    put_text("b/file", "b");
    put_text("c/file", "c");
    put_text("c/only-c", "");
    Vfs *vfs = start("");
    VfsMount *a = NULL;
    VfsMount *b = NULL;
    OK(vfs_mount(vfs, "a", &(VfsMountOptions){.priority = 5}, &a));
    OK(vfs_mount(vfs, "c", NULL, NULL));
    OK(vfs_mount(vfs, "b", NULL, &b));
    CHECK_TEXT(load(vfs, NULL, "file"), "a");
    CHECK_TEXT(list(vfs, NULL, ""), "file only-c");
    OK(vfs_unmount(vfs, a));
    CHECK_TEXT(load(vfs, NULL, "file"), "b");
    OK(vfs_unmount(vfs, b));
    CHECK_TEXT(load(vfs, NULL, "file"), "c");
    FAILS(vfs_unmount(vfs, b), ARGUMENT, "not in the tree");
    CHECK_MENTIONS(load(vfs, "disk", "only-c"), "not found");
}

TEST(a_mount_point_makes_the_folders_above_it)
{
    put_text("dlc/map", "map");
    put_text("base/game/rules", "rules");
    Vfs *vfs =
        start("[mount dlc]\nsource = dlc\nat = /game\\extra/one/\n[mount base]\nsource = base\n");
    CHECK_TEXT(walk(vfs, NULL), "game/ game/extra/ game/extra/one/ game/extra/one/map game/rules");
    CHECK_TEXT(load(vfs, NULL, "game/extra/one/map"), "map");
    CHECK_MENTIONS(load(vfs, NULL, "game/extra"), "is a folder");
    CHECK_MENTIONS(load(vfs, NULL, "game/extra/onemap"), "not found");
    FAILS(vfs_mount(vfs, "dlc", &(VfsMountOptions){.at = "../x"}, NULL), BAD_PATH, "mount point");
}

TEST(matches_stack_in_natural_order_in_a_mount_and_in_a_plain_list)
{
    Vfs *vfs = start("[device disk]\nroot = [mods]\n[mount mods]\nsource = [mods]/*.vfs\n"
                     "[mount none-yet]\nsource = more/*.vfs\n");
    make_pak(vfs, "[mods]/mod9.vfs", "file", "9");
    make_pak(vfs, "[mods]/MOD10.VFS", "file", "10");
    make_pak(vfs, "[mods]/mod2.vfs", "other", "2");
    put_text("[mods]/._mod9.vfs", "left by macOS");
    CHECK_TEXT(load(vfs, "tree", "file"), "10");
    CHECK_TEXT(load(vfs, "pak:disk", "file"), "10");
    CHECK_TEXT(list(vfs, "pak:disk", ""), "file other");

    OK(vfs_set_option(vfs, "pak", "archives", "MOD10.VFS, mod[0-9].vfs"));
    CHECK_TEXT(load(vfs, "pak:disk", "file"), "9");
    OK(vfs_set_option(vfs, "pak", "archives", "*.pak"));
    CHECK_MENTIONS(load(vfs, "pak:disk", "file"), "pak.archives = *.pak matches no file");
    OK(vfs_set_option(vfs, "pak", "archives", "mod9.vfs, absent.vfs"));
    VfsStat stat;
    FAILS(vfs_stat(vfs, "pak:disk", "file", &stat), CONFIG, "absent.vfs: not found");
    OK(vfs_mount(vfs, "*/mod?.vfs", NULL, NULL));
    CHECK_TEXT(load(vfs, "tree", "file"), "9");
}

TEST(notes_among_mods_are_skipped_but_what_may_be_a_damaged_mod_is_not)
{
    Vfs *vfs = start("");
    put_text("mods/loose.txt/a", "");
    make_pak(vfs, "mods/packed", "b", "");
    SHELL("cd mods && touch 'Put mods here.TXT' README README.md desktop.ini Thumbs.db .DS_Store");
    OK(vfs_mount(vfs, "mods/*", NULL, NULL));
    CHECK_TEXT(walk(vfs, NULL), "a b");
    FAILS(vfs_mount(vfs, "mods/*.md", NULL, NULL), FORMAT, "README.md");
    put_text("mods/update.vfs", "<html>404</html>");
    FAILS(vfs_mount(vfs, "mods/*", NULL, NULL), FORMAT, "update.vfs");
}

TEST(a_source_that_cannot_be_mounted_is_named_with_the_cause)
{
    Vfs *vfs = start("");
    put_text("notes.txt", "no archive");
    put_text("empty.vfs", "");
    SHELL("mkdir mods && ln -s absent mods/patch.vfs");
    FAILS(vfs_mount(vfs, "absent.vfs", NULL, NULL), NOT_FOUND,
          "cannot mount: absent.vfs: not found");
    FAILS(vfs_mount(vfs, "*.zip", NULL, NULL), NOT_FOUND, "*.zip: nothing matches");
    FAILS(vfs_mount(vfs, "notes.txt", NULL, NULL), FORMAT, "notes.txt: it is not an archive");
    FAILS(vfs_mount(vfs, "empty.vfs", NULL, NULL), FORMAT, "empty.vfs: the file is empty");
    FAILS(vfs_mount(vfs, "mods/*.vfs", NULL, NULL), BAD_PATH, "patch.vfs is a dangling link");
    FAILS(vfs_mount(vfs, "", NULL, NULL), BAD_PATH, "empty");
    FAILS(vfs_mount(vfs, "gopher://x/y", NULL, NULL), PLUGIN, "gopher://x/y|no plugin");
    FAILS(vfs_mount(vfs, "notes.txt", &(VfsMountOptions){.devices = "pak:disk"}, NULL), FORMAT,
          "not a pak");
    CHECK_TEXT(load(vfs, NULL, "file"), "tree: file: not found: nothing is mounted");
}

TEST(a_mount_reads_through_the_devices_that_it_is_given)
{
    Vfs *vfs = start("[device disk]\nroot = elsewhere\n");
    OK(vfs_load_plugin(vfs, "xor"));
    put_text("source/file", "packed");
    VfsPackOptions options = {.source = "source", .output = "hidden", .devices = "xor:disk"};
    OK(vfs_pack(vfs, &options, NULL));
    options.devices = "memory";
    OK(vfs_pack(vfs, &options, NULL));
    const char *const lists[] = {"pak:xor:disk", "xor:disk", "memory:pak:xor:disk", "pak:memory"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        VfsMount *mount = NULL;
        OK(vfs_mount(vfs, "hidden", &(VfsMountOptions){.devices = lists[i]}, &mount));
        CHECK_TEXT(load(vfs, NULL, "file"), "packed");
        OK(vfs_unmount(vfs, mount));
    }
}

TEST(damaged_patch_is_an_error_not_the_old_file)
{
    Vfs *vfs = start("");
    make_pak(vfs, "base.vfs", "file", "old asset");
    make_pak(vfs, "patch.vfs", "file", "new asset");
    Bytes patch = get_bytes("patch.vfs");
    *(char *)memmem(patch.data, patch.size, "new asset", 9) = 'N';
    put_bytes("patch.vfs", patch.data, patch.size);
    OK(vfs_mount(vfs, "*.vfs", NULL, NULL));
    CHECK_TEXT(load(vfs, NULL, "file"),
               "tree: file: the block at byte 512 of patch.vfs fails its checksum");
}

TEST(a_write_goes_to_the_top_writable_mount_unless_it_would_be_hidden)
{
    put_text("base/settings", "default");
    put_text("base/kept", "base");
    put_text("locked/rules", "fixed");
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "base", NULL, NULL));
    FAILS(save(vfs, NULL, "new", ""), READ_ONLY, "no writable mount");
    OK(vfs_mount(vfs, "user/data", &(VfsMountOptions){.writable = true}, NULL));
    OK(vfs_mount(vfs, "locked", NULL, NULL));
    CHECK(!exists("user"));

    OK(save(vfs, NULL, "settings", "mine"));
    CHECK_TEXT(get_text("user/data/settings"), "mine");
    FAILS(save(vfs, NULL, "rules", "mine"), READ_ONLY, "locked|read-only");
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "kept", VFS_WRITE | VFS_CREATE_ONLY, &file), EXISTS, "");
    OK(vfs_remove(vfs, NULL, "settings"));
    CHECK_TEXT(load(vfs, NULL, "settings"), "default");
    FAILS(vfs_remove(vfs, NULL, "settings"), READ_ONLY, "base");
}

TEST(a_file_stays_readable_after_its_mount_is_gone)
{
    Vfs *vfs = start("");
    VfsMount *mount = NULL;
    VfsFile *file = NULL;
    make_pak(vfs, "game.vfs", "file", "still here");
    OK(vfs_mount(vfs, "game.vfs", NULL, &mount));
    OK(vfs_open(vfs, NULL, "file", VFS_READ, &file));
    OK(vfs_unmount(vfs, mount));
    OK(vfs_unload_plugin(vfs, "pak"));
    char content[11] = "";
    OK(vfs_read(file, content, 10, NULL));
    CHECK_TEXT(content, "still here");
}

typedef struct Stress {
    Vfs *vfs;
    VfsFile *shared;
    Bytes expected;
    atomic_uint next_seed;
    atomic_bool failed;
} Stress;

static void *read_while_things_change(void *argument)
{
    Stress *stress = argument;
    uint64_t seed = stress->next_seed++;
    for (int i = 0; i < 150; i++) {
        uint8_t piece[100];
        size_t offset = random_below(&seed, stress->expected.size - sizeof piece);
        if (!holds(stress->vfs, "assets", "big", stress->expected) ||
            vfs_read_at(stress->shared, offset, piece, sizeof piece, NULL) != VFS_OK ||
            memcmp(piece, stress->expected.data + offset, sizeof piece) != 0)
            stress->failed = true;
    }
    return NULL;
}

TEST(threads_read_the_right_bytes_while_mounts_aliases_and_options_change)
{
    Stress stress = {.vfs = start("[aliases]\nassets = tree\n"),
                     .expected = make_bytes(TEXTURE_NUMBERS, 300000, 1)};
    put_bytes("source/big", stress.expected.data, stress.expected.size);
    OK(pack(stress.vfs, "source", "game.vfs", NULL));
    OK(vfs_mount(stress.vfs, "game.vfs", NULL, NULL));
    OK(vfs_open(stress.vfs, NULL, "big", VFS_READ, &stress.shared));
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, read_while_things_change, &stress) == 0);
    const char *const lists[] = {"tree", "pak:disk", "memory:pak:disk", "memory:tree"};
    for (size_t i = 0; i < 300; i++) {
        VfsMount *mount = NULL;
        if (vfs_mount(stress.vfs, i % 2 ? "source" : "game.vfs", NULL, &mount) != VFS_OK ||
            vfs_set_alias(stress.vfs, "assets", lists[i % COUNT(lists)]) != VFS_OK ||
            vfs_set_option(stress.vfs, "pak", "archives", "game.vfs") != VFS_OK ||
            vfs_unmount(stress.vfs, mount) != VFS_OK)
            stress.failed = true;
    }
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    CHECK(!stress.failed);
}

TEST(nothing_is_written_under_a_name_that_the_tree_shows_as_a_file)
{
    put_text("low/below", "file");
    put_text("high/above", "file");
    Vfs *vfs = start("[mount low]\nsource = low\n[mount user]\nsource = user[1]\nwritable = "
                     "yes\n[mount high]\nsource = high\n");
    CHECK_TEXT(load(vfs, NULL, "absent"), "tree: absent: not found");
    OK(save(vfs, NULL, "mine", ""));
    FAILS(save(vfs, NULL, "above/x", ""), NOT_FOLDER, "above is not a folder");
    FAILS(vfs_make_folder(vfs, NULL, "below/x"), NOT_FOLDER, "below is not a folder");
    FAILS(vfs_rename(vfs, NULL, "mine", "below/x"), NOT_FOLDER, "below is not a folder");
    FAILS(vfs_rename(vfs, NULL, "mine", "above"), EXISTS, "hidden by|high");
    FAILS(vfs_rename(vfs, NULL, "below", "moved"), READ_ONLY, "low");
    CHECK_TEXT(SHELL("ls 'user[1]'"), "mine\n");
    FAILS(vfs_mount(vfs, "low/below", &(VfsMountOptions){.writable = true}, NULL), READ_ONLY,
          "only a folder");
}

TEST(appending_to_a_file_of_a_lower_mount_copies_it_up)
{
    put_text("base/log", "one");
    Vfs *vfs = start("[mount base]\nsource = base\n[mount user]\nsource = user\nwritable = yes\n");
    for (int i = 0; i < 2; i++) {
        VfsFile *file = NULL;
        OK(vfs_open(vfs, NULL, "log", VFS_APPEND, &file));
        OK(vfs_write(file, "+", 1));
        OK(vfs_close(file));
    }
    CHECK_TEXT(SHELL("cat base/log user/log"), "oneone++");
}

TEST(a_folder_that_a_lower_layer_fills_is_neither_removed_nor_half_moved)
{
    put_text("base/maps/deep/theirs", "");
    put_text("base/art", "a file");
    put_text("user/maps/deep/mine", "");
    put_text("user/art/mine", "");
    Vfs *vfs = start("[mount base]\nsource = base\n[mount user]\nsource = user\nwritable = yes\n");
    FAILS(vfs_rename(vfs, NULL, "maps", "levels"), UNSUPPORTED, "merged from|user and|base");
    OK(vfs_remove(vfs, NULL, "maps/deep/mine"));
    FAILS(vfs_remove(vfs, NULL, "maps/deep"), NOT_EMPTY, "");
    OK(vfs_rename(vfs, NULL, "art", "pictures"));
    CHECK_TEXT(walk(vfs, NULL), "art maps/ maps/deep/ maps/deep/theirs pictures/ pictures/mine");
    OK(vfs_remove(vfs, NULL, "pictures/mine"));
    OK(vfs_remove(vfs, NULL, "pictures"));
}

TEST(a_change_that_must_not_replace_stops_if_a_layer_cannot_say_what_is_there)
{
    NEEDS("debug");
    put_text("low/taken", "low");
    put_text("top/folder/file", "top");
    Vfs *vfs = start("[device fault]\nat = 1\ncount = 0\npath = taken\n"
                     "[mount low]\nsource = low\ndevices = fault:disk\n"
                     "[mount top]\nsource = top\nwritable = yes\n");
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "taken", VFS_WRITE | VFS_CREATE_ONLY, &file), IO, "taken");
    FAILS(vfs_rename(vfs, NULL, "folder", "taken"), IO, "taken");
    CHECK_TEXT(names_in("top"), "folder\n");
    OK(vfs_rename(vfs, NULL, "folder/file", "taken"));
    OK(vfs_remove(vfs, NULL, "taken"));
    OK(save(vfs, NULL, "taken", "saved"));
}

TEST(an_append_through_a_filter_starts_afresh_where_a_marker_hides_a_file)
{
    NEEDS("gzip");
    Vfs *vfs =
        start("[mount base]\nsource = base\n[mount saves]\nsource = saves\nwritable = yes\n");
    OK(save(vfs, "gzip:disk", "base/log", "hidden"));
    put_text("saves/log.vfs-hide", "");
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "gzip:tree", "log", VFS_APPEND, &file));
    OK(vfs_write(file, "new", 3));
    OK(vfs_close(file));
    CHECK_TEXT(load(vfs, "gzip:tree", "log"), "new");
}
