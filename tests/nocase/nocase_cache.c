/* What is kept of folders is never out of date, and spares listing them. */
#include "nocase_support.h"

#include <ctype.h>
#include <stdio.h>

#define MOD_COUNT 100

static char *random_path(uint64_t *seed)
{
    return text("%c/%c%zu", "aAbB"[random_below(seed, 4)], "xX"[random_below(seed, 2)],
                random_below(seed, 4));
}

/* Each file holds its own path. Capitals come first, in the folder and then in the name. */
static const char *expected_winner(Vfs *vfs, const char *stored, const char *path)
{
    for (int lower = 0; lower < 4; lower++) {
        VfsStat stat;
        const char *spelling = text("%c/%c%s", lower & 2 ? tolower(path[0]) : toupper(path[0]),
                                    lower & 1 ? 'x' : 'X', path + 3);
        if (vfs_stat(vfs, stored, spelling, &stat) == VFS_OK)
            return spelling;
    }
    return "not found";
}

TEST(a_lookup_sees_each_change_made_behind_its_back_at_any_budget)
{
    NEEDS_POSIX("two names that differ in case alone");
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    uint64_t seed = 1;
    for (int round = 0; round < 600; round++) {
        if (round % 150 == 0)
            OK(vfs_set_option(vfs, "nocase", "budget", round % 300 ? "1K" : "1M"));
        const char *const *stacks = writable_stacks[round % 3];
        const char *path = random_path(&seed);
        if (random_below(&seed, 3) == 0)
            OK(write_as(vfs, stacks[1], path, VFS_WRITE | VFS_NO_SYNC, path));
        else
            (void)vfs_remove(vfs, stacks[1], path);
        const char *expected = expected_winner(vfs, stacks[1], path);
        CHECK_MENTIONS(load(vfs, stacks[0], respelt(&seed, path)), expected);
        CHECK_MENTIONS(load(vfs, text("memory:%s", stacks[0]), respelt(&seed, path)), expected);
    }
}

TEST(hits_and_misses_list_each_folder_once)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    Spy *spy = add_spy(vfs);
    put_text("source/Dir/File", "x");
    OK(pack(vfs, "source", "game.vfs", NULL));
    mount_source(vfs, "game.vfs", false);
    OK(save(vfs, "memory", "Dir/File", "x"));
    OK(save(vfs, "memory", "elsewhere/file", ""));
    static const char *const stacks[] = {"nocase:spy:memory", "nocase:opaque:pak:disk",
                                         "nocase:opaque:tree"};
    for (size_t i = 0; i < 10 * COUNT(stacks); i++) {
        CHECK_TEXT(load(vfs, stacks[i % COUNT(stacks)], "dir/file"), "x");
        CHECK_MENTIONS(load(vfs, stacks[i % COUNT(stacks)], text("dir/%zu", i)), "not found");
        OK(save(vfs, "memory", text("elsewhere/%zu", i), ""));
    }
    CHECK_EQUAL(spy->listings, 2 * COUNT(stacks));
}

TEST(filling_and_emptying_a_large_folder_lists_it_seldom_and_makes_no_twin)
{
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    Spy *spy = add_spy(vfs);
    const char *devices = "nocase:spy:disk";
    for (int i = 0; i < 1000; i++)
        OK(write_as(vfs, devices, text(i % 2 ? "File%d" : "Dir%d/a", i), QUICK_WRITE, "old"));
    put_text("files/Foreign", "");
    FAILS(write_as(vfs, devices, "foreign", VFS_WRITE | VFS_CREATE_ONLY, ""), EXISTS, "");
    for (int i = 1; i < 200; i += 2) {
        FAILS(write_as(vfs, devices, text("FILE%d", i), VFS_WRITE | VFS_CREATE_ONLY, ""), EXISTS,
              "");
        OK(vfs_rename(vfs, devices, text("file%d", i), text("Moved%d", i)));
        OK(vfs_remove(vfs, devices, text("MOVED%d", i)));
    }
    CHECK(spy->root_listings < 300);
    OK(save(vfs, devices, "DIR998/A", "new"));
    CHECK_TEXT(get_text("files/Dir998/a"), "new");
    CHECK_MENTIONS(load(vfs, devices, "file1"), "not found");
}

TEST(a_twin_that_appears_during_a_save_in_bulk_is_not_missed)
{
    NEEDS_POSIX("two names that differ in case alone");
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    Spy *spy = add_spy(vfs);
    spy->vfs = vfs;
    OK(vfs_mount(vfs, "saves", &(VfsMountOptions){.devices = "spy:disk", .writable = true}, NULL));
    static const char *const stacks[][2] = {
        {"nocase:spy:disk", "disk"}, {"nocase:spy:memory", "memory"}, {TREE, "tree"}};
    for (size_t stack = 0; stack < COUNT(stacks); stack++) {
        const char *devices = stacks[stack][0];
        spy->twin_devices = stacks[stack][1];
        for (int i = 0; i < 300; i++)
            OK(write_as(vfs, devices, text("d/filler%d", i), QUICK_WRITE, ""));
        for (int i = 0; i < 20; i++) {
            spy->twin = text("d/FILE%d", i);
            OK(write_as(vfs, devices, text("d/other%d", i), QUICK_WRITE, ""));
            OK(write_as(vfs, devices, text("d/file%d", i), QUICK_WRITE, "new"));
        }
        for (int i = 0; i < 20; i++)
            CHECK_TEXT(load(vfs, stacks[stack][1], text("d/FILE%d", i)), "new");
    }
    /* The root is left out: it is listed at each lookup until the clock tick that made "d" ends. */
    CHECK(spy->listings - spy->root_listings < 600);
    FILE *unfinished = fopen("saves/d/OPEN", "w");
    CHECK(unfinished != NULL);
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, TREE, "d/open", VFS_WRITE | VFS_CREATE_ONLY, &file);
    CHECK(fclose(unfinished) == 0);
    FAILS(status, EXISTS, "");
    put_text("lower/d/LATE", "");
    OK(vfs_mount(vfs, "lower", &(VfsMountOptions){.priority = -1}, NULL));
    FAILS(write_as(vfs, TREE, "d/late", VFS_WRITE | VFS_CREATE_ONLY, ""), EXISTS, "");
}

TEST(looking_before_each_save_lists_a_growing_folder_seldom)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    Spy *spy = add_spy(vfs);
    for (int i = 0; i < 1000; i++) {
        const char *path = text("cache/Shader%d", i);
        FAILS(vfs_stat(vfs, "nocase:spy:memory", path, &(VfsStat){0}), NOT_FOUND, "");
        OK(save(vfs, i % 2 ? "nocase:spy:memory" : "memory", path, ""));
        OK(vfs_stat(vfs, "nocase:spy:memory", text("CACHE/SHADER%d", i), &(VfsStat){0}));
    }
    CHECK(spy->listings < 200);
}

TEST(a_lookup_after_a_mount_or_an_unmount_lists_no_other_archive)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    Spy *spy = add_spy(vfs);
    put_text("source/Manifest", "x");
    OK(pack(vfs, "source", "mod.vfs", NULL));
    VfsMount *mounts[MOD_COUNT];
    for (size_t i = 0; i < MOD_COUNT; i++) {
        VfsMountOptions options = {.devices = "spy:pak:disk", .priority = i % 2 ? 1 : -(int)i};
        OK(vfs_mount(vfs, "mod.vfs", &options, &mounts[i]));
        CHECK_TEXT(load(vfs, TREE, "MANIFEST"), "x");
    }
    for (size_t i = 1; i < MOD_COUNT; i++) {
        OK(vfs_unmount(vfs, mounts[i]));
        CHECK_TEXT(load(vfs, TREE, "MANIFEST"), "x");
    }
    /* The tree lists each once too, for its own index. */
    CHECK(spy->listings <= 2 * MOD_COUNT);
}

TEST(an_older_mount_that_gains_a_newer_ones_folder_is_asked_for_it)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    put_text("source/Mod/Packed", "packed");
    put_text("loose/readme", "");
    OK(pack(vfs, "source", "mod.vfs", NULL));
    mount_source(vfs, "loose", false);
    keep_busy(vfs, TREE, "README");
    mount_source(vfs, "mod.vfs", false);
    CHECK_TEXT(load(vfs, TREE, "mod/packed"), "packed");
    put_text("loose/Mod/Late", "late");
    CHECK_TEXT(load(vfs, TREE, "mod/late"), "late");
}

TEST(a_pak_that_comes_back_when_its_replacement_leaves_is_listed)
{
    NEEDS("nocase");
    put_text("old/Dropped", "old");
    put_text("new/Other", "");
    SHELL("vfs -q pack old old.vfs && vfs -q pack new new.vfs --replaces old.vfs");
    Vfs *vfs = start("");
    mount_source(vfs, "old.vfs", false);
    VfsMount *replacement = mount_source(vfs, "new.vfs", false);
    CHECK_MENTIONS(load(vfs, TREE, "dropped"), "not found");
    OK(vfs_unmount(vfs, replacement));
    CHECK_TEXT(load(vfs, TREE, "dropped"), "old");
}
