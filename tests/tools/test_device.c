#include "test.h"
#include "vfs_plugin.h"

static void check_passes(const char *arguments, const char *words)
{
    Outcome outcome = shell(text("vfs test-device %s", arguments));
    CHECK_MENTIONS(text("%s: %s%s", arguments, outcome.out, outcome.err), words);
    CHECK_EQUAL(outcome.status, 0);
}

TEST(our_sources_filters_and_codecs_pass_and_leave_nothing_behind)
{
    start_with_filters();
    put_text("files/mine", "kept");
    check_passes("disk", "20 passed, 0 failed, 0 skipped");
    check_passes("memory", "20 passed, 0 failed, 0 skipped");
    check_passes("tree -w files", "20 passed, 0 failed, 0 skipped");
    for (const char *const *filter = built_filters(); *filter; filter++)
        check_passes(text("%s:memory", *filter), "ok      a removed file is gone| 0 failed");
    for (const char *const *codec = built_codecs(); *codec; codec++)
        check_passes(*codec, "4 passed, 0 failed");
    CHECK_TEXT(SHELL("ls -A files"), "mine\n");
}

TEST(a_read_only_stack_is_tried_on_the_files_that_it_has)
{
    write_config("");
    put_bytes("game/maps/a", make_bytes(TEXTURE_PROSE, 400000, 1).data, 400000);
    SHELL("vfs -q pack game game.vfs && mkdir empty && vfs -q pack empty nothing.pak");
    check_passes("pak:disk", "ok      every listed file loads|ok      threads| 0 failed");
    Outcome outcome = shell("vfs -m nothing.pak test-device tree");
    CHECK_EQUAL(outcome.status, 1);
    CHECK_MENTIONS(outcome.err, "nothing was tested");
    CHECK_MENTIONS(shell("vfs test-device dsik").err, "dsik|disk");
}

TEST(the_examples_of_the_sdk_pass)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = xor, rle, cartridge, grp\n");
    const char group[] = "KenSilverman\2\0\0\0A.TXT\0\0\0\0\0\0\0\3\0\0\0TWELVEBY.TES\2\0\0\0abcde";
    put_bytes("game.grp", group, sizeof group - 1);
    check_passes("xor:memory", "19 passed, 0 failed");
    check_passes("rle", "4 passed, 0 failed");
    check_passes("xor:cartridge", "ok      updating|skipped folders| 0 failed");
    check_passes("grp:disk", "8 passed, 0 failed");
    CHECK_TEXT(SHELL("vfs -m game.grp cat TWELVEBY.TES A.TXT"), "deabc");
    CHECK_MENTIONS(shell("head -c 52 game.grp >cut; vfs -m cut cat TWELVEBY.TES").err, "truncated");
    CHECK_MENTIONS(shell("seq 999 | vfs -d cartridge -o cartridge.capacity=1K put a").err, "full");
}

TEST(each_mistake_fails_with_the_rule_that_it_breaks)
{
    static const char *const cases[][2] = {
        {"pieces", "FAILED  what is written reads back|byte 0 of|not on the piece"},
        {"size", "FAILED  size and stat|vfs_stat 1"},
        {"cursor", "FAILED  reads work at any offset|must not assume"},
        {"narrow", "FAILED  a read at or past the end|4294967297|64 bits"},
        {"status", "FAILED  a missing file|lower mount"},
        {"eager", "FAILED  a file appears only at its commit|loses a save"},
        {"flags", "FAILED  VFS_CREATE_ONLY|FAILED  VFS_IF_UNCHANGED"},
        {"version", "FAILED  a changed file has a new version|Caches"},
        {"buffer", "FAILED  what is written reads back|changed the buffer"},
        {"unopened", "FAILED  what is written reads back|must call vfs_open_below"},
        {"source", "FAILED  what is written reads back|VFS_ROLE_FILTER"},
    };
    put_text("vfs.conf", PLUGINS_SECTION "optional = sloppy\n");
    check_passes("sloppy:memory", "19 passed, 0 failed");
    for (size_t i = 0; i < COUNT(cases); i++) {
        Outcome outcome =
            shell(text("vfs test-device sloppy:memory -o sloppy.mistake=%s", cases[i][0]));
        CHECK_MENTIONS(outcome.out, cases[i][1]);
        CHECK_EQUAL(outcome.status, 1);
    }
    CHECK_MENTIONS(shell("vfs test-device sloppy").out, "FAILED  a bad block|half of a block");
}

TEST(a_device_that_ignores_the_path_is_never_written_to)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = sloppy\n");
    put_text("slot", "a real save");
    Outcome outcome = shell("vfs test-device sloppy:disk -o sloppy.mistake=path");
    CHECK_MENTIONS(outcome.out, "FAILED  a new name opens no file|0 passed, 1 failed");
    CHECK_EQUAL(outcome.status, 1);
    CHECK_TEXT(SHELL("cat slot"), "a real save");
}

TEST(a_crash_is_reported_with_the_rule_that_was_running)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = sloppy\n");
    /* A sanitizer's own report of the crash is kept out of the way. */
    Outcome outcome = shell("ulimit -c 0; ASAN_OPTIONS=handle_segv=0 vfs test-device sloppy:memory "
                            "-o sloppy.mistake=abort 2>&1 | grep -A1 CRASHED");
    CHECK_MENTIONS(outcome.out, "CRASHED what is written reads back|Usual");
}

TEST(a_device_that_opens_its_own_layer_fails_without_a_crash)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = sloppy\n");
    Outcome outcome = shell("vfs test-device sloppy:memory -o sloppy.mistake=itself 2>&1");
    CHECK_EQUAL(outcome.status, 1);
    CHECK_MENTIONS(outcome.out, "contains itself");
}

TEST(a_codec_is_tried_on_the_largest_block_and_refused_if_it_lacks_a_function)
{
    put_text("vfs.conf",
             "[plugins]\npath = " PLUGIN_FOLDER ", " MODULE_FOLDER "\nload = disk, pak, sloppy\n");
    put_text("game/a", "text");
    CHECK_MENTIONS(shell("vfs test-device narrow").out,
                   "ok      blocks come back|FAILED  the largest block|4194304 equal bytes");
    CHECK_MENTIONS(shell("vfs test-device unbound").err, "needs `bound`");
    CHECK_MENTIONS(shell("vfs test-device unpaired").err, "both `create` and `destroy`");
    CHECK_MENTIONS(shell("vfs pack game a.vfs --codec unbound").err, "needs `bound`");
    CHECK_MENTIONS(shell("vfs pack game a.vfs --codec unpaired").err,
                   "both `create` and `destroy`");
}

TEST(an_extension_with_no_version_or_no_table_is_refused)
{
    static const VfsExtensionOffer offers[][2] = {{{"codec", 0, ""}}, {{"codec", 1, NULL}}};
    Vfs *bare = NULL;
    OK(vfs_create_with(
        &(VfsCreateOptions){.struct_size = sizeof(VfsCreateOptions), .config_text = ""}, &bare));
    for (size_t i = 0; i < COUNT(offers); i++) {
        VfsFileDevice device = {
            .struct_size = sizeof device, .name = "mine", .extensions = offers[i]};
        CHECK_EQUAL(vfs_add_device(bare, &device, NULL), VFS_ERROR_PLUGIN);
        CHECK_MENTIONS(vfs_last_error(), "needs a `version` and a `table`");
    }
    vfs_destroy(bare);
}

static VfsStatus open_without_state(VfsHandle *file, const char *path)
{
    (void)path;
    return file->state || file->layer->state ? VFS_ERROR_IO : VFS_ERROR_NOT_FOUND;
}

TEST(a_device_that_declares_no_state_is_given_no_memory_to_overrun)
{
    const VfsFileDevice device = {.struct_size = sizeof device,
                                  .name = "mine",
                                  .roles = VFS_ROLE_SOURCE,
                                  .open = open_without_state};
    VfsCreateOptions options = {.struct_size = sizeof options, .config_text = ""};
    Vfs *bare = NULL;
    VfsFile *file = NULL;
    OK(vfs_create_with(&options, &bare));
    OK(vfs_add_device(bare, &device, NULL));
    CHECK_EQUAL(vfs_open(bare, "mine", "a", VFS_READ, &file), VFS_ERROR_NOT_FOUND);
    vfs_destroy(bare);
}
