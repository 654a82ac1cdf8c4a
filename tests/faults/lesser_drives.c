/* Writing to drives that lack something, or refuse some names. */
#include "../plugins/disk.h"
#include "drive.h"

#include <errno.h>

static Drive drive_lacking(unsigned bits)
{
    return (Drive){.lacks_hard_links = bits & 1,
                   .lacks_unnamed_files = bits & 2,
                   .lacks_rename_flags = bits & 4};
}

#define DRIVE_COUNT 8

static VfsFile *begin(Vfs *vfs, const char *path, unsigned mode, const char *content)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "disk", path, mode | VFS_NO_SYNC, &file));
    OK(vfs_write(file, content, strlen(content)));
    return file;
}

DISK_TEST(a_new_file_appears_whole_and_replaces_nothing_whatever_the_drive_lacks)
{
    const unsigned modes[] = {VFS_WRITE | VFS_CREATE_ONLY, VFS_WRITE | VFS_IF_UNCHANGED,
                              VFS_APPEND};
    const char *content = text("%040000d", 1);
    for (unsigned bits = 0; bits < DRIVE_COUNT; bits++) {
        drive_pretend(drive_lacking(bits));
        for (size_t i = 0; i < COUNT(modes); i++) {
            VfsFile *winner = begin(vfs, "saves/new", modes[i], content);
            VfsFile *loser = begin(vfs, "saves/new", modes[i], "loser");
            CHECK(!exists("root/saves/new"));
            OK(vfs_close(winner));
            CHECK_EQUAL(vfs_close(loser), i == 0 ? VFS_ERROR_EXISTS : VFS_ERROR_BUSY);
            CHECK_TEXT(get_text("root/saves/new"), content);
            OK(vfs_close(begin(vfs, "saves/new", VFS_WRITE, "replaced")));
            CHECK_TEXT(get_text("root/saves/new"), "replaced");
            CHECK_TEXT(names_in("root/saves"), "new\n");
            OK(vfs_remove(vfs, "disk", "saves/new"));
        }
    }
}

DISK_TEST(a_name_that_the_drive_refuses_is_named)
{
    const int errors[] = {ENOENT, EINVAL, EILSEQ, EPERM};
    const unsigned modes[] = {VFS_WRITE, VFS_WRITE | VFS_CREATE_ONLY, VFS_APPEND};
    const char *words = "the drive refuses the name \"a:b\"";
    for (unsigned bits = 0; bits < DRIVE_COUNT; bits++) {
        for (size_t i = 0; i < COUNT(errors); i++) {
            Drive drive = drive_lacking(bits);
            drive.name_error = errors[i];
            drive_pretend(drive);
            for (size_t mode = 0; mode < COUNT(modes); mode++)
                FAILS(vfs_close(begin(vfs, "folder/a:b", modes[mode], "x")), BAD_PATH, words);
            FAILS(save(vfs, "disk", "folder/a:b/slot", "x"), BAD_PATH, words);
            FAILS(vfs_make_folder(vfs, "disk", "folder/a:b"), BAD_PATH, words);
            VfsStatus status = vfs_rename(vfs, "disk", "folder/file", "folder/a:b");
            CHECK_EQUAL(status, errors[i] == EPERM ? VFS_ERROR_DENIED : VFS_ERROR_BAD_PATH);
            CHECK_MENTIONS(vfs_last_error(), words);
            CHECK_TEXT(names_in("root/folder"), "file\n");
        }
    }
}

DISK_TEST(a_name_that_cannot_even_be_looked_up_is_missing_to_a_reader_and_refused_to_a_writer)
{
    VfsStat stat;
    drive_pretend((Drive){.name_error = EINVAL, .refuses_lookups = true});
    FAILS(vfs_stat(vfs, "disk", "a:b", &stat), NOT_FOUND, "");
    FAILS(vfs_remove(vfs, "disk", "a:b"), NOT_FOUND, "");
    FAILS(save(vfs, "disk", "a:b", "x"), BAD_PATH, "refuses the name");
    FAILS(vfs_rename(vfs, "disk", "folder/file", "a:b"), BAD_PATH, "refuses the name");
}

DISK_TEST(a_folder_that_is_removed_during_a_save_is_not_blamed_on_the_name)
{
    VfsFile *file = begin(vfs, "saves/slot", VFS_WRITE, "x");
    remove_tree("root/saves");
    FAILS(vfs_close(file), IO, "folder was removed");
}

DISK_TEST(a_checked_save_notices_a_change_that_coarse_times_hide)
{
    drive_pretend((Drive){.has_stopped_clock = true});
    VfsFile *checked = begin(vfs, "folder/file", VFS_WRITE | VFS_IF_UNCHANGED, "lost");
    OK(vfs_close(begin(vfs, "folder/file", VFS_UPDATE, "IN")));
    FAILS(vfs_close(checked), BUSY, "another writer");
    CHECK_TEXT(get_text("root/folder/file"), "INside");
    OK(vfs_close(begin(vfs, "folder/file", VFS_WRITE | VFS_IF_UNCHANGED, "kept")));
}

DISK_TEST(a_large_save_fails_if_a_sync_on_the_way_did)
{
    Bytes piece = make_bytes(TEXTURE_NOISE, 1 << 20, 1);
    VfsFile *file = NULL;
    OK(vfs_set_workers(vfs, 0, NULL, NULL));
    OK(vfs_open(vfs, "disk", "folder/file", VFS_WRITE, &file));
    drive_pretend((Drive){.fails_one_sync = true});
    size_t sync_count = 0;
    for (int i = 0; i < 25; i++) {
        OK(vfs_write(file, piece.data, piece.size));
        sync_count += vfs_work(vfs);
    }
    CHECK(sync_count >= 2);
    FAILS(vfs_close(file), IO, strerror(EIO));
    CHECK_TEXT(get_text("root/folder/file"), "inside");
    CHECK_TEXT(names_in("root/folder"), "file\n");
}
