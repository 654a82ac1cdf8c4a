/* What the drop-in adds to PhysicsFS, and the calls that random sequences do not reach. */
#include "../plugins/zip_builder.h"
#include "library.h"

#include <linux/capability.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void begin(const char *sections)
{
    load_libraries(sections);
    CHECK(put_folder("save"));
    CHECK(CALL(init)(NULL) && CALL(setWriteDir)("save"));
}

static const char *content_of(const char *path)
{
    PHYSFS_File *file = CALL(openRead)(path);
    if (!file)
        return CALL(getLastError)();
    char content[100] = "";
    bool is_read = CALL(readBytes)(file, content, sizeof content - 1) >= 0;
    CHECK(CALL(close)(file));
    return is_read ? text("%s", content) : CALL(getLastError)();
}

static PHYSFS_File *begin_writing(const char *path, const char *content)
{
    PHYSFS_File *file = CALL(openWrite)(path);
    CHECK(file);
    CHECK_EQUAL(CALL(writeBytes)(file, content, strlen(content)), strlen(content));
    return file;
}

TEST(a_save_stays_whole_until_it_is_flushed_or_closed)
{
    begin("");
    put_text("save/slot", "old");
    CHECK(CALL(mount)("save", NULL, true));
    PHYSFS_File *file = begin_writing("slot", "new");
    CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "slot ");
    CHECK_TEXT(get_text("save/slot"), "old");
    CHECK(CALL(flush)(file));
    CHECK_TEXT(get_text("save/slot"), "new");
    CHECK(CALL(deinit)());
}

TEST(a_file_that_is_open_at_exit_is_kept)
{
    load_libraries("");
    CHECK(fflush(NULL) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(CALL(init)(NULL) && CALL(setWriteDir)("."));
        begin_writing("log", "last words");
        exit(0);
    }
    CHECK_EQUAL(waitpid(child, NULL, 0), child);
    CHECK_TEXT(get_text("log"), "last words");
}

static void wait_for(pid_t child)
{
    int status = 1;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
}

TEST(a_forked_child_keeps_its_own_files_and_leaves_its_parents_save_alone)
{
    begin("");
    put_text("save/slot", "old");
    PHYSFS_File *file = begin_writing("slot", "half");
    pid_t child = fork();
    if (child == 0) {
        begin_writing("childs", "own");
        _exit(!CALL(deinit)());
    }
    wait_for(child);
    CHECK_TEXT(get_text("save/slot"), "old");
    CHECK_TEXT(get_text("save/childs"), "own");
    CHECK(CALL(close)(file) && CALL(deinit)());
    CHECK_TEXT(get_text("save/slot"), "half");
}

TEST(a_parent_and_its_child_may_both_go_on_with_one_file)
{
    begin("");
    for (int round = 0; round < 2; round++) {
        PHYSFS_File *file = begin_writing("log", "1");
        pid_t child = fork();
        if (child == 0)
            _exit(CALL(writeBytes)(file, "2", 1) != 1 || !CALL(close)(file));
        wait_for(child);
        CHECK_TEXT(get_text("save/log"), "12");
        CHECK(CALL(writeBytes)(file, "3", 1) == 1 && CALL(close)(file));
        CHECK_TEXT(SHELL("ls -A save; cat save/log"), "log\n123");
    }
    CHECK(CALL(deinit)());
}

TEST(a_sudden_end_loses_only_what_would_have_replaced_an_old_save)
{
    begin("");
    put_text("save/slot", "old");
    put_text("save/flushed", "old");
    put_text("save/log", "1");
    pid_t child = fork();
    if (child == 0) {
        begin_writing("slot", "half");
        begin_writing("new", "first");
        CALL(writeBytes)(CALL(openAppend)("log"), "2", 1);
        PHYSFS_File *flushed = begin_writing("flushed", "a");
        CALL(flush)(flushed);
        _exit(CALL(writeBytes)(flushed, "b", 1) != 1);
    }
    wait_for(child);
    CHECK_TEXT(SHELL("cd save; grep -r . | sort"), "flushed:ab\nlog:12\nnew:first\nslot:old\n");
    CHECK(CALL(deinit)());
}

TEST(a_save_goes_where_a_link_leads)
{
    begin("");
    CALL(permitSymbolicLinks)(true);
    CHECK(symlink("/dev/null", "save/quiet") == 0 && symlink("target", "save/dangling") == 0);
    CHECK(CALL(close)(begin_writing("quiet", "nothing")));
    CHECK(CALL(close)(begin_writing("dangling", "first")));
    PHYSFS_File *file = begin_writing("dangling", "next");
    CHECK(CALL(mount)("save", NULL, true));
    CHECK_TEXT(content_of("target"), "next");
    CHECK(CALL(close)(file));
    CHECK_TEXT(get_text("save/target"), "next");
    CHECK(CALL(deinit)());
}

TEST(a_writable_file_in_a_read_only_folder_is_saved)
{
    begin("");
    put_text("save/slot", "an old save");
    SHELL("chmod 666 save/slot && chmod 555 save");
    pid_t child = fork();
    if (child == 0) {
        /* Without its capabilities, root is bound by a folder's mode too. */
        struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
        struct __user_cap_data_struct none[2] = {0};
        bool is_bound = syscall(SYS_capset, &header, none) == 0;
        _exit(!is_bound || !CALL(close)(begin_writing("slot", "new")));
    }
    wait_for(child);
    SHELL("chmod 755 save");
    CHECK_TEXT(get_text("save/slot"), "new");
    CHECK(CALL(deinit)());
}

TEST(looking_at_a_half_written_save_keeps_the_old_one)
{
    begin("");
    put_text("save/slot", "old");
    CHECK(CALL(mount)("save", NULL, true));
    begin_writing("slot", "n");
    PHYSFS_Stat facts;
    CHECK(CALL(exists)("slot") && CALL(stat)("slot", &facts));
    CHECK_EQUAL(facts.filesize, 1);
    CHECK_TEXT(get_text("save/slot"), "old");
    CHECK(CALL(deinit)());
}

TEST(a_pak_mounts_under_any_name_and_takes_a_patch)
{
    put_text("old/kept", "kept");
    put_text("old/gone", "gone");
    put_text("new/kept", "kept");
    put_text("new/added", "added");
    write_config("");
    SHELL("vfs pack old base.zip && vfs pack new patch.zip --base base.zip");
    begin("");
    CHECK(CALL(mount)("base.zip", NULL, false) && CALL(mount)("patch.zip", NULL, false));
    CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "added kept ");
    CHECK_TEXT(content_of("kept"), "kept");
    CHECK(CALL(unmount)("patch.zip"));
    CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "gone kept ");
    CHECK(CALL(deinit)());
}

static void pack_three_versions(void)
{
    put_text("one/version", "1");
    put_text("one/rules", "the base's");
    put_text("two/version", "2");
    put_text("two/rules", "the base's");
    put_text("three/version", "3");
    put_text("three/rules", "the base's");
    write_config("");
    SHELL("vfs pack one base && vfs pack two second --base base && "
          "vfs pack three third --base base --base second");
}

TEST(an_appended_patch_waits_for_its_base)
{
    pack_three_versions();
    begin("");
    CHECK(CALL(mount)("third", NULL, true) && CALL(mount)("second", NULL, true));
    for (int round = 0; round < 2; round++) {
        CHECK(!CALL(exists)("version"));
        CHECK(CALL(mount)("base", NULL, true));
        CHECK_TEXT(content_of("version"), "3");
        CHECK(CALL(unmount)("base"));
    }
    CHECK(CALL(deinit)());
}

TEST(a_patch_does_not_lift_its_base_above_other_mounts)
{
    pack_three_versions();
    put_text("mod/rules", "the mod's");
    begin("");
    CHECK(CALL(mount)("base", NULL, false) && CALL(mount)("mod", NULL, false));
    CHECK(CALL(mount)("second", NULL, false));
    CHECK_TEXT(content_of("version"), "2");
    CHECK_TEXT(content_of("rules"), "the mod's");
    CHECK(CALL(deinit)());
}

TEST(a_full_pak_switches_off_the_paks_that_it_replaces_in_any_order)
{
    put_text("one/gone", "");
    put_text("one/version", "1");
    put_text("two/gone", "");
    put_text("two/version", "2");
    put_text("three/version", "3");
    put_text("four/version", "4");
    write_config("");
    SHELL("vfs pack one base && vfs pack two second --base base && "
          "vfs pack three full --replaces base --replaces second && "
          "vfs pack four fourth --base full");
    const char *const names[] = {"base", "second", "full", "fourth"};
    begin("");
    for (size_t order = 0; order < 8; order++) {
        for (size_t i = 0; i < COUNT(names); i++)
            CHECK(CALL(mount)(names[(order + i) % COUNT(names)], NULL, order >= 4));
        CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "version ");
        CHECK_TEXT(content_of("version"), "4");
        CHECK(CALL(unmount)("fourth") && CALL(unmount)("full"));
        CHECK_TEXT(content_of("version"), "2");
        CHECK(CALL(mount)("full", "elsewhere", false) && CALL(exists)("gone"));
        CHECK(CALL(unmount)("base") && CALL(unmount)("second") && CALL(unmount)("full"));
    }
    CHECK(CALL(deinit)());
}

TEST(a_file_outlasts_the_memory_of_its_patch)
{
    pack_three_versions();
    Bytes patch = get_bytes("second");
    begin("");
    CHECK(CALL(mountMemory)(patch.data, patch.size, NULL, "second", NULL, true));
    CHECK(CALL(mount)("base", NULL, false));
    PHYSFS_File *file = CALL(openRead)("version");
    CHECK(file && CALL(unmount)("second"));
    memset(patch.data, 0, patch.size);
    char version = 0;
    CHECK_EQUAL(CALL(readBytes)(file, &version, 1), 1);
    CHECK_EQUAL(version, '2');
    CHECK(CALL(deinit)());
}

TEST(the_configuration_mounts_above_the_game)
{
    put_text("mod/a", "the mod's");
    Bytes zip = ZIP_OF({"a", .text = "the game's"}, {"b", .text = "only the game's"});
    put_bytes("data.zip", zip.data, zip.size);
    begin("[mount mod]\nsource = ../mod\n");
    CHECK(CALL(mount)("data.zip", NULL, false));
    CHECK_TEXT(content_of("a"), "the mod's");
    CHECK_TEXT(content_of("b"), "only the game's");
    CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "a b ");
    CHECK_TEXT(joined_names(CALL(getSearchPath)()), "data.zip ");
    CHECK(CALL(deinit)());
}

TEST(the_configuration_puts_a_stack_under_the_write_folder)
{
    NEEDS("gzip");
    begin("[aliases]\nwrite = gzip:disk\n");
    CHECK(CALL(close)(begin_writing("slot", "progress")));
    CHECK_TEXT(SHELL("gzip -dc < save/slot"), "progress");
    CHECK(CALL(mount)("save", NULL, true));
    CHECK_TEXT(content_of("slot"), "progress");
    PHYSFS_Stat facts;
    CHECK(CALL(stat)("slot", &facts));
    CHECK_EQUAL(facts.filesize, 8);
    PHYSFS_File *file = CALL(openAppend)("slot");
    CHECK(CALL(writeBytes)(file, " made", 5) == 5 && CALL(flush)(file));
    CHECK(CALL(seek)(file, 0) && CALL(writeBytes)(file, "P", 1) == 1 && CALL(close)(file));
    CHECK_TEXT(SHELL("gzip -dc < save/slot"), "Progress made");
    CHECK(CALL(deinit)());
}

TEST(a_damaged_file_is_an_error)
{
    Bytes zip = ZIP_OF({"a", .text = "some content"});
    zip = flipped(zip, 33);
    begin("");
    CHECK(CALL(mountMemory)(zip.data, zip.size, NULL, "zip", NULL, true));
    CHECK_TEXT(content_of("a"), "damaged");
    CHECK(CALL(deinit)());
}

TEST(an_archive_in_an_archive_mounts_from_its_handle_and_takes_a_root)
{
    Bytes inner = ZIP_OF({"top/a", .text = "nested"});
    Bytes outer = ZIP_OF({"inner.zip", .content = inner});
    begin("");
    CHECK(CALL(mountMemory)(outer.data, outer.size, NULL, "outer", NULL, true));
    CHECK(CALL(mountHandle)(CALL(openRead)("inner.zip"), "inner", "at", true));
    CHECK_TEXT(content_of("at/top/a"), "nested");
    CHECK(CALL(setRoot)("inner", "/top"));
    CHECK_TEXT(content_of("at/a"), "nested");
    CHECK(!CALL(unmount)("outer"));
    CHECK(CALL(unmount)("inner") && CALL(unmount)("outer"));
    CHECK(CALL(deinit)());
}

static const char *sane_search_path(void)
{
    CHECK(CALL(init)("game") && CALL(setSaneConfig)("studio", "game", "ZIP", false, true));
    const char *names = joined_names(CALL(getSearchPath)());
    const char *result = text("%s%s %s", names, CALL(getWriteDir)(), CALL(getUserDir)());
    CHECK(CALL(deinit)());
    return result;
}

TEST(the_sane_configuration_is_that_of_physicsfs)
{
    load_libraries("");
    Bytes zip = ZIP_OF({"a", .text = "a"});
    put_bytes("data/game/mod.zip", zip.data, zip.size);
    char folder[VFS_MAX_PATH_BYTES];
    CHECK(getcwd(folder, sizeof folder));
    CHECK(setenv("XDG_DATA_HOME", text("%s/data", folder), true) == 0);
    const char *got = sane_search_path();
    use_real();
    CHECK_TEXT(got, sane_search_path());
}

/* ---- An archiver whose archive is its one file, "whole" ---- */

static void *whole_open(PHYSFS_Io *io, const char *name, int for_writing, int *claimed)
{
    (void)name;
    char first = 0;
    *claimed = !for_writing && io->read(io, &first, 1) == 1 && first == '!';
    return *claimed ? io : NULL;
}

static PHYSFS_EnumerateCallbackResult whole_enumerate(void *archive, const char *path,
                                                      PHYSFS_EnumerateCallback visit,
                                                      const char *typed, void *context)
{
    (void)archive;
    (void)path;
    return visit(context, typed, "whole");
}

static PHYSFS_Io *whole_open_file(void *archive, const char *path)
{
    PHYSFS_Io *io = archive;
    return strcmp(path, "whole") == 0 ? io->duplicate(io) : NULL;
}

static int whole_refuse(void *archive, const char *path)
{
    (void)archive;
    (void)path;
    return false;
}

static int whole_stat(void *archive, const char *path, PHYSFS_Stat *out)
{
    (void)archive;
    out->filetype = *path ? PHYSFS_FILETYPE_REGULAR : PHYSFS_FILETYPE_DIRECTORY;
    return true;
}

static void whole_close(void *archive)
{
    PHYSFS_Io *io = archive;
    io->destroy(io);
}

TEST(a_games_own_archiver_reads_the_files_that_it_claims)
{
    const PHYSFS_Archiver archiver = {
        .info = {"one", "One file", "", "", false},
        .openArchive = whole_open,
        .enumerate = whole_enumerate,
        .openRead = whole_open_file,
        .openWrite = whole_open_file,
        .openAppend = whole_open_file,
        .remove = whole_refuse,
        .mkdir = whole_refuse,
        .stat = whole_stat,
        .closeArchive = whole_close,
    };
    Bytes zip = ZIP_OF({"a", .text = "zipped"});
    put_bytes("data.zip", zip.data, zip.size);
    put_text("data.one", "!content");
    begin("");
    CHECK(CALL(registerArchiver)(&archiver));
    CHECK(!CALL(registerArchiver)(&archiver));
    CHECK_EQUAL(CALL(getLastErrorCode)(), PHYSFS_ERR_DUPLICATE);
    CHECK_TEXT(CALL(supportedArchiveTypes)()[0]->extension, "one");

    CHECK(CALL(mount)("data.one", NULL, true) && CALL(mount)("data.zip", NULL, true));
    CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "a whole ");
    CHECK_TEXT(content_of("whole"), "!content");
    CHECK(!CALL(deregisterArchiver)("ONE"));
    CHECK(CALL(unmount)("data.one") && CALL(deregisterArchiver)("ONE"));
    CHECK(CALL(deinit)());
}

/* ---- An allocator that counts ---- */

static atomic_int live_blocks;

static void *counted_malloc(PHYSFS_uint64 size)
{
    live_blocks++;
    return malloc((size_t)size);
}

static void *counted_realloc(void *memory, PHYSFS_uint64 size)
{
    return realloc(memory, (size_t)size);
}

static void counted_free(void *memory)
{
    live_blocks--;
    free(memory);
}

TEST(all_that_the_games_allocator_gave_goes_back_to_it)
{
    load_libraries("");
    PHYSFS_Allocator allocator = {NULL, NULL, counted_malloc, counted_realloc, counted_free};
    Bytes zip = ZIP_OF({"a", .text = "a"});
    CHECK(CALL(setAllocator)(&allocator) && CALL(init)(NULL));
    CHECK(CALL(mountMemory)(zip.data, zip.size, NULL, "zip", NULL, true));
    CHECK(CALL(openRead)("a"));
    CHECK(live_blocks > 0);
    CHECK(CALL(deinit)());
    CHECK_EQUAL(live_blocks, 0);
}
