/* What is particular to a flush. modes.c compares flushes with a model on every stack. */
#include "test.h"

#include <unistd.h>

static VfsFile *open_flushed(Vfs *vfs, const char *devices, unsigned mode, const char *content)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, devices, "log", mode, &file));
    OK(vfs_write(file, content, strlen(content)));
    OK(vfs_flush(file));
    return file;
}

TEST(a_header_written_over_flushed_bytes_appears_only_at_the_next_commit)
{
    Vfs *vfs = start("");
    VfsFile *file = open_flushed(vfs, "disk", VFS_WRITE, "....");
    OK(vfs_write(file, "body", 4));
    OK(vfs_flush(file));
    OK(vfs_write(file, "tail", 4));
    OK(vfs_seek(file, 0, SEEK_SET));
    OK(vfs_write(file, "head", 4));
    OK(vfs_seek(file, 0, SEEK_END));
    CHECK_TEXT(get_text("log"), "....body");
    OK(vfs_flush(file));
    CHECK_TEXT(get_text("log"), "headbodytail");
    OK(vfs_seek(file, 0, SEEK_SET));
    OK(vfs_write(file, "lost", 4));
    OK(vfs_seek(file, 0, SEEK_END));
    vfs_discard(file);
    CHECK_TEXT(get_text("log"), "headbodytail");
}

TEST(an_updated_file_can_be_read_after_a_flush)
{
    Vfs *vfs = start("");
    const char *const stacks[] = {"disk", "memory"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        char got[7] = "";
        OK(save(vfs, stacks[i], "log", "abcdef"));
        VfsFile *file = open_flushed(vfs, stacks[i], VFS_UPDATE, "AB");
        OK(vfs_read_at(file, 0, got, 6, NULL));
        CHECK_TEXT(got, "ABcdef");
        OK(vfs_write(file, "C", 1));
        OK(vfs_close(file));
        CHECK_TEXT(load(vfs, stacks[i], "log"), "ABCdef");
    }
}

TEST(a_flushed_file_stays_in_its_mount_when_that_is_unmounted)
{
    Vfs *vfs = start("");
    const VfsMountOptions writable = {.writable = true};
    VfsMount *mount = NULL;
    put_text("base/log", "0");
    OK(vfs_mount(vfs, "base", NULL, NULL));
    OK(vfs_mount(vfs, "first", &writable, &mount));
    VfsFile *file = open_flushed(vfs, NULL, VFS_APPEND, "1");
    OK(vfs_unmount(vfs, mount));
    OK(vfs_mount(vfs, "second", &writable, NULL));
    OK(vfs_write(file, "2", 1));
    OK(vfs_close(file));
    CHECK_TEXT(get_text("first/log"), "012");
    CHECK_TEXT(get_text("base/log"), "0");
    CHECK(!exists("second/log"));
}

TEST(more_than_is_held_in_memory_still_waits_for_the_next_flush)
{
    Vfs *vfs = start("");
    Bytes piece = make_bytes(TEXTURE_NOISE, 1 << 20, 1);
    VfsFile *file = open_flushed(vfs, "disk", VFS_APPEND | VFS_NO_SYNC, "start");
    for (int i = 0; i < 66; i++)
        OK(vfs_write(file, piece.data, piece.size));
    CHECK_TEXT(get_text("log"), "start");
    OK(vfs_close(file));
    Bytes all = get_bytes("log");
    CHECK_EQUAL(all.size, 5 + 66 * piece.size);
    for (size_t i = 0; i < 66; i++)
        CHECK(memcmp(all.data + 5 + i * piece.size, piece.data, piece.size) == 0);
}

TEST(a_log_on_disk_grows_in_place)
{
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "user", &(VfsMountOptions){.writable = true}, NULL));
    VfsFile *file = open_flushed(vfs, NULL, VFS_WRITE, "1");
    FILE *follower = fopen("user/log", "rb");
    CHECK(follower != NULL);
    OK(vfs_write(file, "2", 1));
    OK(vfs_flush(file));
    OK(vfs_flush(file));
    CHECK_EQUAL(drain(follower).size, 2);
    OK(vfs_close(file));
}

TEST(a_failed_flush_keeps_the_one_before_it)
{
    Vfs *vfs = start("[device fault]\noperations = commit\nat = 2\n");
    OK(vfs_load_plugin(vfs, "debug"));
    VfsFile *file = open_flushed(vfs, "fault:disk", VFS_WRITE, "kept");
    OK(vfs_write(file, "lost", 4));
    FAILS(vfs_flush(file), IO, "log");
    FAILS(vfs_write(file, "more", 4), IO, "log");
    FAILS(vfs_close(file), IO, "log");
    CHECK_TEXT(get_text("log"), "kept");
}

TEST(flushing_a_file_that_is_read_does_nothing)
{
    Vfs *vfs = start("");
    VfsFile *file = NULL;
    put_text("log", "text");
    OK(vfs_open(vfs, "disk", "log", VFS_READ, &file));
    OK(vfs_flush(file));
    OK(vfs_close(file));
    FAILS(vfs_flush(NULL), ARGUMENT, "vfs_flush");
}

TEST(a_flushed_file_stays_where_it_is_when_the_current_folder_changes)
{
    Vfs *vfs = start("");
    put_text("other/log", "other");
    VfsFile *file = open_flushed(vfs, "disk", VFS_WRITE, "..body");
    CHECK(chdir("other") == 0);
    VfsStatus status = vfs_seek(file, 0, SEEK_SET);
    (void)vfs_write(file, "hd", 2);
    if (status == VFS_OK)
        status = vfs_close(file);
    CHECK(chdir("..") == 0);
    OK(status);
    CHECK_TEXT(get_text("log"), "hdbody");
    CHECK_TEXT(get_text("other/log"), "other");
}

TEST(a_flush_above_the_tree_never_moves_to_another_mount)
{
    NEEDS("nocase");
    const VfsMountOptions writable = {.writable = true};
    Vfs *vfs = start("");
    OK(vfs_load_plugin(vfs, "nocase"));
    OK(vfs_mount(vfs, "first", &writable, NULL));
    VfsFile *kept = open_flushed(vfs, "nocase:tree", VFS_APPEND, "1");
    OK(vfs_mount(vfs, "second", &writable, NULL));
    OK(vfs_write(kept, "2", 1));
    OK(vfs_close(kept));
    CHECK_TEXT(get_text("first/log"), "12");

    VfsFile *copied = open_flushed(vfs, "nocase:tree", VFS_WRITE, "3");
    OK(vfs_mount(vfs, "third", &writable, NULL));
    OK(vfs_seek(copied, 0, SEEK_SET));
    OK(vfs_write(copied, "4", 1));
    OK(vfs_close(copied));
    CHECK_TEXT(get_text("second/log"), "4");
    CHECK(!exists("third/log"));
}

TEST(a_second_appender_cannot_end_a_log_that_is_flushed)
{
    Vfs *vfs = start("");
    VfsFile *file = open_flushed(vfs, "disk", VFS_APPEND, "1");
    VfsFile *second = NULL;
    FAILS(vfs_open(vfs, "disk", "log", VFS_APPEND, &second), BUSY, "another writer");
    OK(vfs_write(file, "2", 1));
    OK(vfs_close(file));
    CHECK_TEXT(get_text("log"), "12");
}

static void append_as_another_program(const char *content)
{
    FILE *stream = fopen("log", "ab");
    CHECK(stream && fputs(content, stream) >= 0 && fclose(stream) == 0);
}

TEST(a_flushed_log_goes_on_after_what_another_program_appends)
{
    Vfs *vfs = start("");
    const unsigned modes[] = {VFS_WRITE, VFS_APPEND};
    for (size_t i = 0; i < COUNT(modes); i++) {
        VfsFile *file = open_flushed(vfs, "disk", modes[i], "1");
        append_as_another_program("a");
        OK(vfs_write(file, "2", 1));
        OK(vfs_flush(file));
        OK(vfs_write(file, "3", 1));
        OK(vfs_flush(file));
        OK(vfs_write(file, "4", 1));
        append_as_another_program("b");
        OK(vfs_close(file));
        CHECK_TEXT(get_text("log"), "1a23b4");
        OK(vfs_remove(vfs, "disk", "log"));
    }
}

TEST(a_seek_back_never_writes_over_what_another_program_appended)
{
    Vfs *vfs = start("");
    VfsFile *file = open_flushed(vfs, "disk", VFS_WRITE, "1");
    append_as_another_program("a");
    OK(vfs_write(file, "2", 1));
    OK(vfs_flush(file));
    OK(vfs_seek(file, 1, SEEK_SET));
    (void)vfs_write(file, "x", 1);
    FAILS(vfs_close(file), BUSY, "another writer");
    CHECK_TEXT(get_text("log"), "1a2");
}

TEST(two_games_take_turns_at_one_compressed_log)
{
    NEEDS("zstd");
    Vfs *vfs = start("");
    OK(vfs_load_plugin(vfs, "zstd"));
    VfsFile *first = open_flushed(vfs, "zstd:disk", VFS_APPEND, "1");
    VfsFile *second = open_flushed(vfs, "zstd:disk", VFS_APPEND, "a");
    OK(vfs_write(first, "2", 1));
    OK(vfs_write(second, "b", 1));
    OK(vfs_close(first));
    OK(vfs_close(second));
    CHECK_TEXT(load(vfs, "zstd:disk", "log"), "1a2b");
}

TEST(a_file_flushed_through_a_filter_above_the_tree_outlives_its_mount)
{
    NEEDS("zstd");
    const VfsMountOptions writable = {.writable = true};
    Vfs *vfs = start("");
    VfsMount *mount = NULL;
    OK(vfs_load_plugin(vfs, "zstd"));
    OK(vfs_mount(vfs, "first", &writable, &mount));
    VfsFile *file = open_flushed(vfs, "zstd:tree", VFS_WRITE, "1");
    OK(vfs_mount(vfs, "second", &writable, NULL));
    OK(vfs_write(file, "2", 1));
    OK(vfs_flush(file));
    OK(vfs_unmount(vfs, mount));
    OK(vfs_write(file, "3", 1));
    OK(vfs_close(file));
    CHECK_TEXT(load(vfs, "zstd:disk", "first/log"), "123");
    CHECK(!exists("second/log"));
}
