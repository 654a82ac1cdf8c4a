/* What Emscripten's file system leaves to libvfs. */
#include "test.h"

#include <emscripten.h>
#include <emscripten/threading.h>

TEST(two_writers_of_one_file_do_not_mix)
{
    Vfs *vfs = start("[device disk]\nroot = saves\n");
    VfsFile *first = NULL;
    VfsFile *second = NULL;
    OK(vfs_open(vfs, "disk", "slot", VFS_WRITE, &first));
    OK(vfs_write(first, "first", 5));
    OK(vfs_open(vfs, "disk", "slot", VFS_WRITE, &second));
    OK(vfs_write(second, "sec", 3));
    OK(vfs_close(first));
    CHECK_TEXT(get_text("saves/slot"), "first");
    OK(vfs_write(second, "ond", 3));
    OK(vfs_close(second));
    CHECK_TEXT(get_text("saves/slot"), "second");
    CHECK_TEXT(names_in("saves"), "slot\n");
}

TEST(a_file_has_one_editor_at_a_time)
{
    Vfs *vfs = start("");
    VfsFile *first = NULL;
    VfsFile *second = NULL;
    put_text("log", "a");
    OK(vfs_open(vfs, "disk", "log", VFS_APPEND, &first));
    FAILS(vfs_open(vfs, "disk", "log", VFS_APPEND, &second), BUSY, "");
    OK(vfs_close(first));
    VfsFile *reader = NULL; /* which gets the editor's descriptor */
    OK(vfs_open(vfs, "disk", "log", VFS_READ, &reader));
    OK(vfs_open(vfs, "disk", "log", VFS_APPEND, &second));
    OK(vfs_close(second));
    OK(vfs_close(reader));
}

/* Emscripten's clock and its files' times count whole milliseconds. */
TEST(changes_are_noticed_while_the_clock_stands_still)
{
    MAIN_THREAD_EM_ASM(Date.now = Number.bind(null, 1700000000123));
    Vfs *vfs = start("");
    put_text("file", "old");
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "disk", "file", VFS_WRITE | VFS_IF_UNCHANGED, &file));
    VfsStat before;
    VfsStat after;
    OK(vfs_stat(vfs, "disk", "file", &before));
    overwrite("file", (const uint8_t *)"new", 3);
    OK(vfs_stat(vfs, "disk", "file", &after));
    CHECK(after.version != before.version);
    FAILS(vfs_close(file), BUSY, "another writer");
}

TEST(a_reader_keeps_the_old_bytes_of_a_file_that_is_saved_again)
{
    Vfs *vfs = start("");
    VfsFile *reader = NULL;
    char bytes[4] = "";
    put_text("slot", "old");
    OK(vfs_open(vfs, "disk", "slot", VFS_READ, &reader));
    OK(save(vfs, "disk", "slot", "newer"));
    OK(vfs_read(reader, bytes, 3, NULL));
    OK(vfs_close(reader));
    CHECK_TEXT(bytes, "old");
}

TEST(a_file_that_is_saved_again_is_noticed_by_a_watch)
{
    put_text("assets/file", "old");
    Vfs *vfs = start("[device disk]\nroot = assets\n");
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, "disk", &watch));
    OK(save(vfs, "disk", "file", "new"));
    VfsListing changes = {0};
    while (changes.count == 0) {
        vfs_listing_free(&changes);
        OK(vfs_watch_poll(watch, &changes));
    }
    CHECK_TEXT(changes.entries[changes.count - 1].name, "file");
    vfs_listing_free(&changes);
}

TEST(polling_alone_completes_requests)
{
    VfsQueue *queue = queue_of(start(""));
    Kept kept;
    put_text("file", "content");
    submit_kept(queue, (VfsRequest){VFS_OP_LOAD, .devices = "disk", .path = "file"}, &kept);
    while (vfs_poll(queue, 0) > 0)
        emscripten_thread_sleep(1); /* in which the main thread serves the workers' file calls */
    CHECK_TEXT((const char *)kept.content.data, "content");
}
