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
    check_passes("disk", "ok      a watch reaches|ok      each change| 0 failed");
    check_passes("memory", "ok      a watch reaches|ok      each change| 0 failed");
    check_passes("tree -w files", "ok      a watch reaches|ok      each change| 0 failed");
    for (const char *const *filter = built_filters(); *filter; filter++)
        check_passes(text("%s:memory", *filter), "ok      a removed file is gone| 0 failed");
    for (const char *const *codec = built_codecs(); *codec; codec++)
        check_passes(*codec, "7 passed, 0 failed");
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
    CHECK_MENTIONS(shell("vfs test-device pak").err, "test-device pak:disk --against");
}

TEST(the_examples_of_the_sdk_pass)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = xor, rle, cartridge, grp\n");
    const char group[] = "KenSilverman\2\0\0\0A.TXT\0\0\0\0\0\0\0\3\0\0\0TWELVEBY.TES\2\0\0\0abcde";
    put_bytes("game.grp", group, sizeof group - 1);
    check_passes("xor:memory", " 0 failed");
    check_passes("rle", "7 passed, 0 failed");
    check_passes("xor:cartridge", "ok      updating|skipped a folder is made| 0 failed");
    check_passes("grp:disk", "ok      `probe`|ok      an archive that is cut| 0 failed");
    CHECK_TEXT(SHELL("vfs -m game.grp cat TWELVEBY.TES A.TXT"), "deabc");
    CHECK_MENTIONS(shell("head -c 52 game.grp >cut; vfs -m cut cat TWELVEBY.TES").err, "truncated");
    CHECK_MENTIONS(shell("seq 999 | vfs -d cartridge -o cartridge.capacity=1K put a").err, "full");
}

/* A mistake, the start of the name of the rule that it breaks, and words of the report. */
typedef const char *const Plant[3];

static void load_sloppy_devices(void)
{
    put_text("vfs.conf", "[plugins]\npath = " PLUGIN_FOLDER ", " MODULE_FOLDER
                         "\nload = disk, memory, sloppy\n");
}

/* The mistake's name completes `arguments`. Only its rule is tried, to save time. */
static void check_caught(const char *arguments, Plant *plants, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *rule = plants[i][1];
        Outcome outcome = shell(text("ASAN_OPTIONS=detect_leaks=0 vfs test-device %s%s --rule '%s'",
                                     arguments, plants[i][0], rule));
        CHECK_MENTIONS(text("%s: %s%s", plants[i][0], outcome.out, outcome.err),
                       text("FAILED  %s|%s", rule, plants[i][2]));
        CHECK_EQUAL(outcome.status, 1);
    }
}

TEST(each_mistake_of_a_filter_fails_with_the_rule_that_it_breaks)
{
    static Plant plants[] = {
        {"pieces", "what is written reads back", "byte 0 of|not on the piece"},
        {"buffer", "what is written reads back", "changed the buffer"},
        {"unopened", "what is written reads back", "must call vfs_open_below"},
        {"source", "what is written reads back", "VFS_ROLE_FILTER"},
        {"exact-mode", "a mode may come with flags", "VFS_NO_SYNC"},
        {"size", "size and stat", "vfs_stat 1"},
        {"cursor", "reads work at any offset", "must not assume"},
        {"narrow", "a read at or past the end", "4294967297|64 bits"},
        {"status", "a missing file", "lower mount"},
        {"race", "threads can read", "wrong bytes"},
        {"identity", "times are in nanoseconds, and identities", "one identity"},
        {"leak", "repeating a call", "each open, read and close leaks"},
        {"overrun", "all memory is given back", "past the end of a block"},
        {"deaf", "a failure below", "gave 0 and not"},
        {"all-missing", "a failure below", "became \"not found\""},
        {"eager", "a file appears only at its commit", "loses a save"},
        {"flags", "VFS_CREATE_ONLY", "creating a file that is there succeeded"},
        {"flags", "VFS_IF_UNCHANGED", "another's work succeeded"},
        {"folder-status", "a folder is neither read", "opening a folder gave the wrong status"},
        {"version", "a changed file has a new version", "Caches"},
        {"folder-version", "a folder whose names change", "was added"},
        {"seconds", "a file", "time is when it was written|1700000000"},
    };
    load_sloppy_devices();
    check_passes("sloppy:memory", " 0 failed");
    check_caught("sloppy:memory -o sloppy.mistake=", plants, COUNT(plants));
}

TEST(each_mistake_of_a_source_fails_with_the_rule_that_it_breaks)
{
    static Plant plants[] = {
        {"missing-folder", "a missing folder", "succeeded"},
        {"start", "only a listed name", "in no listing"},
        {"unchecked", "a lack of memory", "left out"},
        {"no-truncate", "writing replaces", "gave 5000 and not 4500"},
        {"early-check", "VFS_CREATE_ONLY", "came after the open"},
        {"gap", "a write past the end", "is 0x01 and not 0x00"},
        {"shrink", "a write can go back", "gave 20 and"},
        {"one-buffer", "writers that are open together", "a buffer"},
        {"remove-missing", "a removed file", "removing a missing file succeeded"},
        {"exists", "a folder is made", "vfs_make_folder failed"},
        {"no-parents", "writing and renaming make", "vfs_stat failed"},
        {"not-empty", "only an empty folder", "holds a file succeeded"},
        {"under-file", "nothing is made under a file", "writing under a file"},
        {"orphans", "a renamed folder", "newer/file"},
        {"rename-prefix", "a renamed folder", "old2/file"},
        {"replace-folder", "renaming never replaces a folder", "a file to a folder"},
        {"long-name", "a written file is listed", "nnnn"},
        {"list-prefix", "a listing has the folder", "not 2"},
        {"phantom", "a listing has no name that is gone", "listing of"},
        {"one-page", "a large folder", "has 20 of"},
        {"case", "names keep their letter case", "save opens"},
        {"repeats", "a watch hears", "although nothing changes"},
        {"shallow --timeout 5", "a watch reaches", "old/in/save was not reported"},
        {"whole-paths", "a watch on one file", "save2"},
        {"late-folder", "a commit looks", "over a folder that came"},
        {"hasty-parents", "each change in a random series", "at step|renaming"},
    };
    load_sloppy_devices();
    check_passes("sloppy-source", "ok      a watch reaches| 0 failed");
    check_caught("sloppy-source -o sloppy-source.mistake=", plants, COUNT(plants));
}

#define SLOPPY_ARCHIVE "tree -m game.slop --against game -o sloppy-archive.mistake="

static void put_sloppy_archive(void)
{
    static const char bytes[] = "SLOP\3"
                                "readme\0\0\0\0\0\0\0\0\0\5"
                                "maps/e1\0\0\0\0\0\0\0\0\6"
                                "maps/in/e2\0\0\0\0\0\7"
                                "hellolevel1level22";
    put_bytes("game.slop", bytes, sizeof bytes - 1);
    put_text("game/readme", "hello");
    put_text("game/maps/e1", "level1");
    put_text("game/maps/in/e2", "level22");
}

TEST(each_mistake_of_an_archive_fails_with_the_rule_that_it_breaks)
{
    static Plant plants[] = {
        {"offset", "it holds what its source folder", "maps/e1 differs|byte 0"},
        {"last-entry", "it holds what its source folder", "lacks \"e2\""},
        {"no-folders", "list, stat and open agree", "maps"},
        {"last-name", "only a listed name", "\"e1\" is in no listing"},
        {"greedy", "`probe`", "plain text"},
        {"past-head", "`probe`", "looks past"},
        {"locate", "`locate`", "read elsewhere"},
        {"short-read", "an archive that is cut short", "wrong maps/in/e2"},
        {"locate-nothing", "`locate`", "a size of 0"},
        {"any-signature", "`create` and `probe`", "`create` mounts a file"},
        {"cut-ends", "an archive that is cut short", "loses files"},
        {"failure-ends", "an archive never takes", "a failed read|mounts a part"},
        {"leak", "all memory is given back", "10 bytes in 1 block leaked|allocated during"},
    };
    load_sloppy_devices();
    put_sloppy_archive();
    check_passes(SLOPPY_ARCHIVE "none", "ok      it holds|ok      `locate`| 0 failed");
    check_caught(SLOPPY_ARCHIVE, plants, COUNT(plants));
    CHECK_MENTIONS(shell("ulimit -c 0; vfs test-device " SLOPPY_ARCHIVE "trusting --rule harm").err,
                   "CRASHED a damaged archive");
    CHECK_MENTIONS(shell("rm game/readme; vfs test-device " SLOPPY_ARCHIVE "none").out,
                   "has \"readme\", unlike the folder");
    CHECK_MENTIONS(shell("vfs test-device memory --against none").err, "none is not a folder");
}

TEST(each_mistake_of_a_codec_fails_with_the_rule_that_it_breaks)
{
    static Plant plants[] = {
        {"tight", "blocks come back", "more than their bound"},
        {"narrow", "the largest block", "4194304 equal bytes"},
        {"mindful", "a block always compresses", "a used context"},
        {"trusting", "a bad block", "half of a block"},
        {"racy", "threads can use a context", "did not come back"},
    };
    load_sloppy_devices();
    check_passes("sound", "7 passed, 0 failed");
    check_caught("", plants, COUNT(plants));
    CHECK_MENTIONS(shell("ASAN_OPTIONS=detect_leaks=0 vfs test-device leaky").out,
                   "FAILED  all memory is given back");
}

TEST(a_hang_is_reported_with_the_rule_that_was_running)
{
    load_sloppy_devices();
    Outcome outcome = shell("vfs test-device sloppy:memory -o sloppy.mistake=hang --timeout 1");
    CHECK_MENTIONS(outcome.err, "HUNG    what is written reads back");
    CHECK_EQUAL(outcome.status, 1);
}

TEST(a_device_that_ignores_the_path_is_never_written_to)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = sloppy\n");
    put_text("slot", "a real save");
    Outcome outcome = shell("vfs test-device sloppy:disk -o sloppy.mistake=path");
    CHECK_MENTIONS(outcome.out, "FAILED  a new name opens no file|1 passed, 1 failed");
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

TEST(a_codec_is_refused_if_it_lacks_a_function)
{
    put_text("vfs.conf",
             "[plugins]\npath = " PLUGIN_FOLDER ", " MODULE_FOLDER "\nload = disk, pak, sloppy\n");
    put_text("game/a", "text");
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
