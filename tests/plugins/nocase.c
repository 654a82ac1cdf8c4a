#include "test.h"
#include "vfs_plugin.h"

#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define ROOTED "[device disk]\nroot = files\n"
#define TREE "nocase:tree"
#define QUICK_WRITE (VFS_WRITE | VFS_NO_SYNC)

/* Each with the stack that shows what is really stored. */
static const char *const writable[][2] = {
    {"nocase:disk", "disk"}, {"nocase:memory", "memory"}, {TREE, "tree"}};

static VfsMount *mount(Vfs *vfs, const char *source, bool is_writable)
{
    VfsMount *mounted = NULL;
    OK(vfs_mount(vfs, source, &(VfsMountOptions){.writable = is_writable}, &mounted));
    return mounted;
}

static Vfs *start_writable(void)
{
    Vfs *vfs = start(ROOTED);
    mount(vfs, "saves", true);
    return vfs;
}

static VfsStatus write_as(Vfs *vfs, const char *devices, const char *path, unsigned mode,
                          const char *content)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, devices, path, mode, &file);
    if (status == VFS_OK)
        OK(vfs_write(file, content, strlen(content)));
    return status == VFS_OK ? vfs_close(file) : status;
}

/* ---- "spy": a filter that counts listings, and can refuse or disturb them ---- */

typedef struct Spy {
    atomic_int listings;
    atomic_int root_listings;
    const char *twin; /* saved through `twin_devices` just before the next commit */
    const char *twin_devices;
    const char *unlistable;
    const char *unmounts_at; /* before it lists this folder */
    Vfs *vfs;
    VfsMount *mount;
} Spy;

static VfsStatus spy_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Spy *spy = layer->plugin->context;
    spy->listings++;
    spy->root_listings += path[0] == '\0';
    if (spy->unmounts_at && strcmp(path, spy->unmounts_at) == 0) {
        spy->unmounts_at = NULL;
        OK(vfs_unmount(spy->vfs, spy->mount));
    }
    if (spy->unlistable && strcmp(path, spy->unlistable) == 0)
        return VFS_ERROR_UNSUPPORTED;
    return layer->host->list_into(layer->below, path, out);
}

static VfsStatus spy_commit(VfsHandle *file)
{
    Spy *spy = file->layer->plugin->context;
    const char *twin = spy->twin;
    spy->twin = NULL;
    return twin ? write_as(spy->vfs, spy->twin_devices, twin, QUICK_WRITE | VFS_CREATE_ONLY, "twin")
                : VFS_OK;
}

/* "opaque" is the same, but does not say that it keeps names, so the tree is not asked past it. */
static Spy *add_spy(Vfs *vfs)
{
    VfsFileDevice device = {.struct_size = sizeof device,
                            .name = "opaque",
                            .roles = VFS_ROLE_FILTER,
                            .threading = VFS_THREADING_FULL,
                            .commit = spy_commit,
                            .list = spy_list};
    Spy *spy = scratch(sizeof *spy);
    OK(vfs_add_device(vfs, &device, spy));
    device.name = "spy";
    device.flags = VFS_KEEPS_NAMES;
    OK(vfs_add_device(vfs, &device, spy));
    return spy;
}

/* ---- One layer ---- */

TEST(loose_and_packed_files_are_found_in_any_case_or_normalisation)
{
    NEEDS("nocase");
    static const char *const names[][2] = {{"Maps/E1M1.bsp", "mAPS\\e1m1.BSP"},
                                           {"\u017B\u00F3\u0142w/a", "z\u0307O\u0301\u0141W/A"},
                                           {"Stra\u00DFe", "STRASSE"},
                                           {"\u03A3\u0391\u03A3", "\u03C3\u03B1\u03C2"},
                                           {"\uD55C", "\u1112\u1161\u11AB"},
                                           {"\u1FB4", "\u0391\u0345\u0301"},
                                           {"\u212A", "k"}};
    Vfs *vfs = start(ROOTED);
    for (size_t i = 0; i < COUNT(names); i++)
        put_text(text("files/%s", names[i][0]), names[i][0]);
    OK(pack(vfs, "files", "files/game.vfs", NULL));
    OK(vfs_mount(vfs, "files", &(VfsMountOptions){.devices = "nocase:disk", .at = "loose"}, NULL));
    OK(vfs_mount(vfs, "files/game.vfs", &(VfsMountOptions){.devices = "nocase:pak:disk"}, NULL));
    for (size_t i = 0; i < COUNT(names); i++) {
        CHECK_TEXT(load(vfs, "nocase:disk", names[i][1]), names[i][0]);
        CHECK_TEXT(load(vfs, "nocase:pak:disk", names[i][1]), names[i][0]);
        CHECK_TEXT(load(vfs, "tree", names[i][1]), names[i][0]);
        CHECK_TEXT(load(vfs, "tree", text("loose/%s", names[i][1])), names[i][0]);
    }
    CHECK_TEXT(load(vfs, "nocase:pak:disk", "Strase"), "nocase:pak:disk: Strase: not found");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "MAPS"), "is a folder");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "K/a"), "not found");
    CHECK_MENTIONS(list(vfs, "nocase:disk", "K"), "is not a folder");
}

TEST(a_glob_through_it_ignores_case)
{
    NEEDS("nocase");
    put_text("files/Art/WALL.PNG", "");
    Vfs *vfs = start(ROOTED);
    const char *const patterns[] = {"art/*.png", "**/wall.*", "a*/[v-x]all.png"};
    for (size_t i = 0; i < 2 * COUNT(patterns); i++) {
        VfsListing matches;
        OK(vfs_glob(vfs, i % 2 ? "nocase:disk" : "disk", patterns[i / 2], &matches));
        CHECK_EQUAL(matches.count, i % 2);
        vfs_listing_free(&matches);
    }
}

TEST(a_name_that_is_not_utf8_is_folded_as_ascii)
{
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    put_text("files/Caf\xE9", "latin");
    CHECK_TEXT(load(vfs, "nocase:disk", "CAF\xE9"), "latin");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "CAF\xC9"), "not found");
}

TEST(twins_in_one_layer_have_one_winner_however_they_are_asked_for)
{
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    SHELL("mkdir files && cd files && mkdir Dir dir x && printf 1 >Ab && printf 2 >aB && "
          "printf 3 >Dir/f && printf 4 >dir/F && touch dir/g X && ln -s nowhere AB");
    CHECK_TEXT(walk(vfs, "nocase:disk"), "Ab Dir/ Dir/f Dir/g x/");
    CHECK_TEXT(load(vfs, "nocase:disk", "aB"), "1");
    CHECK_TEXT(load(vfs, "nocase:disk", "dir/F"), "3");
    FAILS(vfs_rename(vfs, "nocase:disk", "Ab", "aB"), EXISTS, "also exists as aB");
    FAILS(vfs_rename(vfs, "nocase:disk", "dir", "new"), UNSUPPORTED, "merged from Dir and dir");
    SHELL("rm files/Dir/f");
    FAILS(vfs_remove(vfs, "nocase:disk", "dir"), NOT_EMPTY, "");
    SHELL("rm files/dir/*");
    OK(vfs_remove(vfs, "nocase:disk", "DIR"));
    CHECK_TEXT(list(vfs, "nocase:disk", ""), "Ab x/");
}

TEST(changes_go_to_the_spelling_that_exists)
{
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    for (size_t i = 0; i < COUNT(writable); i++) {
        const char *devices = writable[i][0];
        OK(save(vfs, devices, "Slots/One", "a"));
        OK(save(vfs, devices, "SLOTS/ONE", "b"));
        OK(write_as(vfs, devices, "slots/one", VFS_APPEND, "c"));
        OK(write_as(vfs, devices, "slots/onE", VFS_UPDATE, "d"));
        FAILS(write_as(vfs, devices, "slots/one", VFS_WRITE | VFS_CREATE_ONLY, ""), EXISTS, "");
        FAILS(save(vfs, devices, "slots", ""), IS_FOLDER, "");
        FAILS(save(vfs, devices, "slots/one/a", ""), NOT_FOLDER, "");
        OK(vfs_make_folder(vfs, devices, "slots/Old"));
        OK(vfs_make_folder(vfs, devices, "SLOTS/OLD"));
        OK(save(vfs, devices, "slots/old/Two", "2"));
        CHECK_TEXT(walk(vfs, writable[i][1]), "Slots/ Slots/Old/ Slots/Old/Two Slots/One");

        FAILS(vfs_rename(vfs, devices, "slots", "SLOTS/in"), BAD_PATH, "into itself");
        OK(vfs_rename(vfs, devices, "slots/one", "SLOTS/OLD/TWO"));
        CHECK_TEXT(load(vfs, writable[i][1], "Slots/Old/Two"), "dc");
        OK(vfs_rename(vfs, devices, "slots/old/two", "SLOTS/OLD/TWO"));
        OK(vfs_rename(vfs, devices, "SLOTS", "slots"));
        CHECK_TEXT(walk(vfs, writable[i][1]), "slots/ slots/Old/ slots/Old/TWO");
        OK(vfs_remove(vfs, devices, "Slots/old/two"));
        FAILS(vfs_remove(vfs, devices, "Slots/old/two"), NOT_FOUND, "");
    }
}

TEST(writers_that_overlap_agree_on_a_spelling)
{
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    for (size_t i = 0; i < COUNT(writable); i++) {
        const char *devices = writable[i][0];
        VfsFile *files[3];
        OK(vfs_open(vfs, devices, "Dir/File", VFS_WRITE, &files[0]));
        OK(vfs_open(vfs, devices, "dir/file", VFS_WRITE | VFS_CREATE_ONLY, &files[1]));
        OK(vfs_open(vfs, devices, "DIR/FILE2", VFS_WRITE | VFS_CREATE_ONLY, &files[2]));
        OK(save(vfs, devices, "DIR/FILE", "first"));
        OK(save(vfs, writable[i][1], "Dir/file2", "from another stack"));
        OK(vfs_close(files[0]));
        FAILS(vfs_close(files[1]), EXISTS, "");
        FAILS(vfs_close(files[2]), EXISTS, "as Dir/file2");
        CHECK_TEXT(walk(vfs, writable[i][1]), "Dir/ Dir/File Dir/file2");
    }
}

TEST(host_paths_work_over_a_disk_with_no_root)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    char *here = getcwd(scratch(VFS_MAX_PATH_BYTES), VFS_MAX_PATH_BYTES);
    put_text("Data/Deep/File", "x");
    SHELL("ln -s Data/Deep Link && ln -s . Loop");
    CHECK_TEXT(load(vfs, "nocase:disk", text("%s/DATA//deep/./file", here)), "x");
    CHECK_TEXT(load(vfs, "nocase:disk", text("..%s/loop/link/../DEEP/file", strrchr(here, '/'))),
               "x");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "data/deep/file/"), "not found");
    OK(save(vfs, "nocase:disk", text("%s/data/deep/../New", here), "y"));
    OK(vfs_rename(vfs, "nocase:disk", "./data/deep/", "./data/DEEP/"));
    CHECK_TEXT(list(vfs, "nocase:disk", "data/"), "DEEP/ New");
    CHECK_TEXT(list(vfs, "nocase:disk", "/"), list(vfs, "disk", "/"));
}

TEST(a_folder_that_cannot_be_listed_is_asked_for_the_exact_spelling)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    add_spy(vfs)->unlistable = "Top";
    OK(save(vfs, "memory", "Top/Sub/File", "x"));
    CHECK_TEXT(load(vfs, "nocase:spy:memory", "top/Sub/file"), "x");
    CHECK_MENTIONS(load(vfs, "nocase:spy:memory", "top/sub/File"), "not found");
}

TEST(a_failure_below_is_an_error_and_never_another_spelling)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    OK(save(vfs, "memory", "A/F", "winner"));
    OK(save(vfs, "memory", "a/f", "loser"));
    OK(vfs_set_option(vfs, "fault", "operations", "stat, list, open"));
    for (int call = 1; call <= 8; call++) {
        OK(vfs_set_option(vfs, "fault", "at", text("%d", call)));
        CHECK_MENTIONS(load(vfs, "nocase:fault:memory", "a/f"), "injected");
        CHECK_TEXT(load(vfs, "nocase:fault:memory", "a/f"), "winner");
    }
}

/* ---- The cache ---- */

static char *random_path(uint64_t *seed)
{
    return text("%c/%c%zu", "aAbB"[random_below(seed, 4)], "xX"[random_below(seed, 2)],
                random_below(seed, 4));
}

static char *respelt(uint64_t *seed, const char *path)
{
    char *copy = text("%s", path);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)(random_below(seed, 2) ? toupper(*letter) : tolower(*letter));
    return copy;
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
        const char *const *stacks = writable[round % 3];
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
    mount(vfs, "game.vfs", false);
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

TEST(a_save_replaces_a_twin_that_appeared_while_it_was_open)
{
    NEEDS_POSIX("two names that differ in case alone");
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    for (size_t i = 0; i < COUNT(writable); i++) {
        VfsFile *file = NULL;
        OK(vfs_open(vfs, writable[i][0], "slot", VFS_WRITE, &file));
        OK(save(vfs, writable[i][1], "SLOT", "theirs"));
        OK(vfs_write(file, "ours", 4));
        OK(vfs_close(file));
        CHECK_TEXT(load(vfs, writable[i][0], "slot"), "ours");
        CHECK_TEXT(walk(vfs, writable[i][1]), "SLOT");
    }
}

typedef struct Racer {
    Vfs *vfs;
    char folder;
    char name;
    int failures;
} Racer;

static void *race(void *context)
{
    Racer *racer = context;
    for (int i = 0; i < 400; i++) {
        char path[32];
        VfsStat stat;
        (void)snprintf(path, sizeof path, "%c/%c%d", racer->folder, racer->name, i);
        racer->failures += save(racer->vfs, "nocase:memory", path, "") != VFS_OK;
        racer->failures +=
            i % 8 == 0 && vfs_stat(racer->vfs, "nocase:memory", path, &stat) != VFS_OK;
    }
    return NULL;
}

TEST(threads_that_write_in_different_spellings_make_each_file_once)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    Racer racers[] = {{vfs, 'a', 'f', 0}, {vfs, 'A', 'F', 0}, {vfs, 'a', 'F', 0}};
    pthread_t threads[COUNT(racers)];
    for (size_t i = 0; i < COUNT(racers); i++)
        CHECK(pthread_create(&threads[i], NULL, race, &racers[i]) == 0);
    for (size_t i = 0; i < COUNT(racers); i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(racers[0].failures + racers[1].failures + racers[2].failures, 0);
    size_t count = 1;
    for (const char *paths = walk(vfs, "memory"); *paths; paths++)
        count += *paths == ' ';
    CHECK_EQUAL(count, 1 + 400);
}

/* ---- Over the tree ---- */

TEST(the_top_layer_wins_whatever_its_spelling_and_folders_merge)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    put_text("base/Textures/Wall.png", "base");
    put_text("base/Textures/Sky.png", "sky");
    put_text("mod/textures/wall.PNG", "mod");
    OK(pack(vfs, "base", "base.vfs", NULL));
    mount(vfs, "base.vfs", false);
    CHECK_TEXT(load(vfs, "memory:" TREE, "Textures/Wall.png"), "base");
    VfsMount *mod = mount(vfs, "mod", false);
    CHECK_TEXT(load(vfs, "memory:" TREE, "Textures/Wall.png"), "mod");
    CHECK_TEXT(load(vfs, TREE, "textures/sky.png"), "sky");
    CHECK_TEXT(walk(vfs, TREE), "textures/ textures/Sky.png textures/wall.PNG");
    VfsMount *again = mount(vfs, "base.vfs", false);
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
    mount(vfs, "base", false);
    mount(vfs, "mod", false);
    spy->vfs = vfs;
    spy->mount = mount(vfs, "other", false);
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
    mount(vfs, "base", false);
    mount(vfs, "mod", false);
    mount(vfs, "top", false);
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
        VfsMount *nameless = mount(vfs, version == 1 ? "v1.pak" : "bare.pak", false);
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
        mount(vfs, "low", false);
        mount(vfs, text("%d.pak", version), false);
        mount(vfs, "top", true);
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
    mount(vfs, "base", false);
    mount(vfs, "mod", false);
    mount(vfs, "saves", true);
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
    mount(vfs, "base", false);
    mount(vfs, "mod", false);
    mount(vfs, "saves", true);
    mount(vfs, "top", false);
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
    mount(vfs, "topmost", false);
    FAILS(save(vfs, TREE, "OFF/new", ""), READ_ONLY, "it would be hidden");
}
