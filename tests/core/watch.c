#include "test.h"

static VfsWatch *watch_of(Vfs *vfs, const char *devices)
{
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, devices, &watch));
    return watch;
}

/* "changed folder/ -gone" */
static const char *changes(VfsWatch *watch)
{
    VfsListing listing;
    const char *all = "";
    OK(vfs_watch_poll(watch, &listing));
    for (const VfsEntry *each = listing.entries; each && each < listing.entries + listing.count;
         each++)
        all = text("%s%s%s%s%s", all, *all ? " " : "", each->kind == VFS_KIND_DELETED ? "-" : "",
                   each->name, each->kind == VFS_KIND_FOLDER ? "/" : "");
    vfs_listing_free(&listing);
    return all;
}

TEST(a_poll_gives_each_changed_path_once_and_caches_drop_it)
{
    put_text("assets/art/hero", "old");
    Vfs *vfs = start("[mount assets]\nsource = assets\nat = game\n");
    VfsWatch *watch = watch_of(vfs, "memory:tree");
    CHECK_TEXT(load(vfs, "memory:tree", "game/art/hero"), "old");
    CHECK_TEXT(changes(watch), "");
    put_text("assets/art/hero", "one");
    put_text("assets/art/hero", "new");
    CHECK_TEXT(changes(watch), "game/art/hero");
    CHECK_TEXT(load(vfs, "memory:tree", "game/art/hero"), "new");
    SHELL("cd assets/art && echo saved > hero.tmp && mv hero.tmp hero");
    CHECK_TEXT(changes(watch), "game/art/hero");
    put_text("assets/new/deep/file", "");
    CHECK_TEXT(changes(watch), "game/new/ game/new/deep/ game/new/deep/file");
    SHELL("mv assets/new/deep elsewhere");
    CHECK_TEXT(changes(watch), "-game/new/deep -game/new/deep/file");
    CHECK_TEXT(changes(watch), "");
}

TEST(a_change_that_a_higher_layer_hides_is_not_reported)
{
    put_text("base/shared", "");
    put_text("base/own", "");
    put_text("base/films/intro", "");
    put_text("mod/shared", "");
    Vfs *vfs = start("[mount base]\nsource = base\n[mount mod]\nsource = mod\n");
    VfsWatch *watch = watch_of(vfs, NULL);
    put_text("base/shared", "x");
    put_text("base/own", "x");
    CHECK_TEXT(changes(watch), "own");
    SHELL("rm mod/shared; touch mod/films.vfs-hide");
    CHECK_TEXT(changes(watch), "-films -films/intro shared");
    put_text("base/films/intro", "x");
    CHECK_TEXT(changes(watch), "");
    SHELL("rm mod/films.vfs-hide");
    CHECK_TEXT(changes(watch), "films/ films/intro");
}

TEST(lower_files_are_reported_exactly_when_something_covers_or_uncovers_them)
{
    put_text("base/maps/old", "");
    put_text("mod/maps/new", "");
    Vfs *vfs = start("[mount base]\nsource = base\n[mount mod]\nsource = mod\n");
    VfsWatch *watch = watch_of(vfs, NULL);
    const char *const steps[][2] = {
        {"rm -r maps", "maps/ -maps/new"},           {"touch maps", "maps -maps/old"},
        {"rm maps && mkdir maps", "maps/ maps/old"}, {"touch maps.vfs-hide", "maps/ maps/old"},
        {"rmdir maps", "-maps -maps/old"},           {"mkdir maps", "maps/ maps/old"}};
    for (size_t i = 0; i < COUNT(steps); i++) {
        SHELL(text("cd mod && %s", steps[i][0]));
        CHECK_TEXT(changes(watch), steps[i][1]);
    }
}

TEST(what_a_marker_hides_in_another_spelling_is_reported)
{
    NEEDS("nocase");
    put_text("base/Art/Icons/sword", "");
    put_text("mod/art/icons.vfs-hide", "");
    Vfs *vfs = start("[mount base]\nsource = base\n");
    VfsWatch *watch = watch_of(vfs, "nocase:tree");
    OK(vfs_mount(vfs, "mod", NULL, NULL));
    CHECK_MENTIONS(changes(watch), "-Art/Icons/sword");
    SHELL("rm mod/art/icons.vfs-hide");
    CHECK_TEXT(changes(watch), "Art/Icons/ Art/Icons/sword art/icons/");
}

static void *count_allocation(void *context, void *memory, size_t size)
{
    ++*(_Atomic size_t *)context;
    return realloc(memory, size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

TEST(watching_and_finding_conflicts_cost_the_same_for_each_of_many_archives)
{
    const size_t count = 300;
    static _Atomic size_t allocations;
    put_text("mod/about", "");
    OK(pack(start(""), "mod", "mod.vfs", "none"));
    SHELL(text("mkdir mods && tee mods/{1..%zu} < mod.vfs > /dev/null", count));
    Vfs *vfs = NULL;
    VfsCreateOptions options = {.config_path = "vfs.conf",
                                .allocator = {count_allocation, release, &allocations}};
    OK(vfs_create_with(&options, &vfs));
    adopt(vfs);
    for (size_t i = 1; i <= count; i++)
        OK(vfs_mount(vfs, text("mods/%zu", i), NULL, NULL));
    allocations = 0;
    VfsListing conflicts;
    OK(vfs_conflicts(vfs, NULL, &conflicts));
    CHECK_EQUAL(conflicts.count, 1);
    vfs_listing_free(&conflicts);
    VfsWatch *watch = watch_of(vfs, NULL);
    CHECK(allocations < 50 * count);

    SHELL("cat mod.vfs > mods/1");
    CHECK_TEXT(changes(watch), "");
    SHELL(text("rm mods/%zu", count));
    CHECK_TEXT(changes(watch), "about");
    SHELL(text("cp mod.vfs new && mv new mods/%zu", count));
    CHECK_TEXT(changes(watch), "about");
}

TEST(mounts_that_come_and_go_are_reported_and_watched)
{
    put_text("base/kept", "");
    put_text("base/file", "");
    put_text("mod/file", "");
    put_text("mod/extra", "");
    Vfs *vfs = start("[mount base]\nsource = base\n");
    VfsWatch *watch = watch_of(vfs, NULL);
    VfsMount *mod = NULL;
    OK(vfs_mount(vfs, "mod", NULL, &mod));
    CHECK_TEXT(changes(watch), "extra file");
    put_text("mod/extra", "x");
    CHECK_TEXT(changes(watch), "extra");
    OK(vfs_unmount(vfs, mod));
    CHECK_TEXT(changes(watch), "-extra file");
    put_text("mod/extra", "y");
    CHECK_TEXT(changes(watch), "");

    OK(vfs_mount(vfs, "saves", &(VfsMountOptions){.writable = true}, NULL));
    CHECK_TEXT(changes(watch), "");
    OK(save(vfs, NULL, "slot", "1"));
    CHECK_TEXT(changes(watch), "slot");
    OK(vfs_pack(vfs, &(VfsPackOptions){.source = "mod", .output = "m.vfs", .no_names = true},
                NULL));
    OK(vfs_mount(vfs, "m.vfs", &(VfsMountOptions){.at = "dlc"}, NULL));
    CHECK_TEXT(changes(watch), "dlc/");
    vfs_watch_close(watch);
}

TEST(a_poll_mounts_again_the_archives_that_were_replaced_added_or_removed)
{
    const char *const stacks[] = {"memory:tree", "memory:pak:disk"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        SHELL("rm -rf paks one two");
        put_text("one/a", "old");
        put_text("two/b", "b");
        Vfs *vfs = start("[device disk]\nroot = paks\n[mount all]\nsource = paks/*.vfs\n");
        OK(pack(vfs, "one", "paks/1.vfs", NULL));
        VfsWatch *watch = watch_of(vfs, stacks[i]);
        CHECK_TEXT(load(vfs, stacks[i], "a"), "old");
        OK(pack(vfs, "two", "paks/2.vfs", NULL));
        put_text("paks/notes.txt", "");
        CHECK_TEXT(changes(watch), "b");
        put_text("one/a", "new");
        OK(vfs_pak_add(vfs, &(VfsPackOptions){.source = "one", .output = "paks/1.vfs"}, NULL));
        CHECK_TEXT(load(vfs, stacks[i], "a"), "old");
        CHECK_TEXT(changes(watch), "a");
        CHECK_TEXT(load(vfs, stacks[i], "a"), "new");

        VfsListing listing;
        put_text("paks/3.vfs", "VFSPAK\r\n cut short");
        FAILS(vfs_watch_poll(watch, &listing), DAMAGED, "3.vfs|truncated");
        CHECK_TEXT(changes(watch), "");
        CHECK_TEXT(walk(vfs, stacks[i]), "a b");
        SHELL("rm paks/2.vfs paks/3.vfs");
        CHECK_TEXT(changes(watch), "-b");
    }
}

TEST(a_patch_reads_from_the_new_copy_of_its_base_after_a_poll)
{
    Bytes old = make_bytes(TEXTURE_NOISE, 50000, 1);
    Bytes new = spliced(old, 100, 0, make_bytes(TEXTURE_NOISE, 10, 2));
    put_bytes("old/a-unused", new.data, 5000);
    put_bytes("old/big", old.data, old.size);
    put_bytes("new/big", new.data, new.size);
    SHELL("vfs pack old small.vfs && vfs remove small.vfs a-unused && cp small.vfs large.vfs && "
          "vfs compact small.vfs && vfs pack new paks/patch.vfs --base small.vfs");
    const char *const configs[] = {
        "[mount all]\nsource = paks/*\n",
        "[mount base]\nsource = paks/base.vfs\n[mount patch]\nsource = paks/patch.vfs\n"};
    for (size_t i = 0; i < COUNT(configs); i++) {
        SHELL("cp large.vfs paks/base.vfs");
        Vfs *vfs = start(configs[i]);
        VfsWatch *watch = watch_of(vfs, NULL);
        CHECK(holds(vfs, NULL, "big", new));
        SHELL("cp small.vfs paks/base.vfs");
        changes(watch);
        CHECK(holds(vfs, NULL, "big", new));
        CHECK_TEXT(changes(watch), "");
    }
}

TEST(a_plain_disk_and_a_ram_disk_can_be_watched)
{
    put_text("files/a", "");
    Vfs *vfs = start("[device disk]\nroot = files\n");
    VfsWatch *watch = watch_of(vfs, "disk");
    OK(save(vfs, "disk", "b", ""));
    OK(vfs_remove(vfs, "disk", "a"));
    CHECK_TEXT(changes(watch), "-a b");
    watch = watch_of(vfs, "memory");
    OK(save(vfs, "memory", "a/b", ""));
    CHECK_TEXT(changes(watch), "a/ a/b");
}
