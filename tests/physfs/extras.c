/* What the drop-in adds to PhysicsFS, and the calls that random sequences do not reach. */
#include "../plugins/zip_builder.h"
#include "library.h"

#include <stdatomic.h>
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

TEST(a_forked_child_keeps_its_own_files_and_leaves_its_parents_alone)
{
    begin("");
    PHYSFS_File *file = begin_writing("log", "1");
    CHECK(CALL(flush)(file));
    CHECK_EQUAL(CALL(writeBytes)(file, "2", 1), 1);
    pid_t child = fork();
    if (child == 0) {
        begin_writing("childs", "own");
        _exit(!CALL(deinit)());
    }
    int status = 1;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
    CHECK_TEXT(get_text("save/log"), "1");
    CHECK_TEXT(get_text("save/childs"), "own");
    CHECK(CALL(close)(file) && CALL(deinit)());
    CHECK_TEXT(get_text("save/log"), "12");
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

TEST(a_stale_appender_never_writes_into_a_newer_save)
{
    begin("");
    put_text("save/slot", "old");
    PHYSFS_File *stale = CALL(openAppend)("slot");
    CHECK(stale && CALL(close)(begin_writing("slot", "new")));
    CHECK(CALL(seek)(stale, 0));
    CHECK_EQUAL(CALL(writeBytes)(stale, "x", 1), -1);
    CALL(deinit)();
    CHECK_TEXT(get_text("save/slot"), "new");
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
    CHECK(!CALL(mount)("patch.zip", NULL, false));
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

TEST(a_file_outlasts_the_memory_of_its_patch)
{
    pack_three_versions();
    Bytes patch = get_bytes("second");
    begin("");
    CHECK(CALL(mountMemory)(patch.data, patch.size, NULL, "second", NULL, true));
    CHECK(CALL(mount)("base", NULL, true));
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
