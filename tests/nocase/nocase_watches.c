/* A busy stack watches folders instead of asking for their versions, and still misses nothing. */
#include "nocase_support.h"

#ifdef __linux__

#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define DISK "nocase:disk"

static void needs_local_drive(void)
{
    struct statfs drive;
    CHECK(statfs(".", &drive) == 0);
    const uint32_t usual[] = {EXT4_SUPER_MAGIC, TMPFS_MAGIC, BTRFS_SUPER_MAGIC, XFS_SUPER_MAGIC,
                              OVERLAYFS_SUPER_MAGIC};
    for (size_t i = 0; i < COUNT(usual); i++)
        if ((uint32_t)drive.f_type == usual[i])
            return;
    test_abandon("a local drive");
}

TEST(a_busy_stack_asks_only_for_the_file_however_deep_it_is)
{
    NEEDS("nocase");
    needs_local_drive();
    Vfs *vfs = start(ROOTED);
    Spy *spy = add_spy(vfs);
    put_text("files/a/b/c/d/File", "");
    keep_busy(vfs, "nocase:spy:disk", "A/B/C/D/FILE");
    spy->stats = spy->listings = 0;
    OK(vfs_stat(vfs, "nocase:spy:disk", "a/B/c/D/file", &(VfsStat){0}));
    FAILS(vfs_stat(vfs, "nocase:spy:disk", "a/B/c/D/none", &(VfsStat){0}), NOT_FOUND, "");
    CHECK_EQUAL(spy->stats, 2);
    CHECK_EQUAL(spy->listings, 0);
}

TEST(looking_before_each_save_lists_a_folder_on_disk_seldom)
{
    NEEDS("nocase");
    needs_local_drive();
    SHELL("mkdir real && ln -s real Link");
    Vfs *vfs = start("");
    Spy *spy = add_spy(vfs);
    for (int i = 0; i < 500; i++) {
        const char *path = text("link/Shader%d", i);
        FAILS(vfs_stat(vfs, "nocase:spy:disk", path, &(VfsStat){0}), NOT_FOUND, "");
        OK(write_as(vfs, "nocase:spy:disk", path, QUICK_WRITE, ""));
    }
    CHECK(spy->listings < 200);
}

TEST(a_busy_stack_sees_a_folder_above_or_a_link_come_to_mean_another)
{
    NEEDS("nocase");
    put_text("game/files/Real/Dir/File", "first");
    SHELL("ln -s Real game/files/Link");
    Vfs *vfs = start("[device disk]\nroot = game/files\n");
    static const char *const changes[][2] = {
        {"cd game/files && mkdir Real/DIR && printf twin >Real/DIR/fILE", "twin"},
        {"cd game/files && mv Real Old && mkdir -p Real/dir && printf moved >Real/dir/FIle",
         "moved"},
        {"cd game/files && ln -sfn ../files/Old Link", "twin"},
        {"cd game/files && rm -r Old/DIR", "first"},
        {"mv game old && mkdir -p game/files/LINK/DIr && printf root >game/files/LINK/DIr/filE",
         "root"},
        {"cd game/files && rm LINK/DIr/filE && ln -s ../../late LINK/DIr/FiLe", "not found"},
        {"printf late >game/files/late", "late"}};
    for (size_t i = 0; i < COUNT(changes); i++) {
        keep_busy(vfs, DISK, "link/dir/file");
        SHELL(changes[i][0]);
        CHECK_MENTIONS(load(vfs, DISK, "link/dir/file"), changes[i][1]);
    }
}

TEST(a_busy_stack_with_no_root_follows_the_current_folder)
{
    NEEDS("nocase");
    put_text("Dir/File", "outer");
    put_text("inner/DIR/FILE", "inner");
    put_text("inner/Dir/File", "loser");
    Vfs *vfs = start("");
    keep_busy(vfs, DISK, "dir/file");
    CHECK(chdir("inner") == 0);
    const char *content = load(vfs, DISK, "dir/file");
    CHECK(chdir("..") == 0);
    CHECK_TEXT(content, "inner");
}

TEST(a_forked_child_and_its_parent_both_see_a_change)
{
    NEEDS("nocase");
    put_text("files/file", "old");
    Vfs *vfs = start(ROOTED);
    keep_busy(vfs, DISK, "File");
    put_text("files/FILE", "new");
    pid_t child = fork();
    if (child == 0)
        _exit(strcmp(load(vfs, DISK, "File"), "new") != 0);
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
    CHECK_TEXT(load(vfs, DISK, "File"), "new");
}

TEST(a_link_whose_target_turns_into_a_folder_is_followed)
{
    NEEDS("nocase");
    put_text("files/far/target", "a file");
    put_text("files/near/other", "");
    CHECK(symlink("../far/target", "files/near/Link") == 0);
    Vfs *vfs = start(ROOTED);
    keep_busy(vfs, DISK, "NEAR/LINK");
    CHECK(remove("files/far/target") == 0);
    put_text("files/far/target/Inner", "inside");
    CHECK_TEXT(load(vfs, DISK, "NEAR/link/inner"), "inside");
}

TEST(a_link_wins_over_its_twin_just_while_it_leads_somewhere)
{
    NEEDS("nocase");
    put_text("files/near/ab", "plain");
    put_text("files/near/dir/one", "one");
    put_folder("files/far");
    CHECK(symlink("../far/file", "files/near/AB") == 0);
    CHECK(symlink("../far/folder", "files/near/DIR") == 0);
    Vfs *vfs = start(ROOTED);
    keep_busy(vfs, DISK, "near/Ab");
    CHECK_TEXT(list(vfs, DISK, "near/Dir"), "one");
    put_text("files/far/file", "linked");
    put_text("files/far/folder/two", "two");
    CHECK_TEXT(load(vfs, DISK, "near/Ab"), "linked");
    CHECK_TEXT(list(vfs, DISK, "near/Dir"), "one two");

    Vfs *later = start(ROOTED);
    keep_busy(later, DISK, "near/Ab");
    remove_tree("files/far");
    CHECK_TEXT(load(later, DISK, "near/Ab"), "plain");
    CHECK_TEXT(list(later, DISK, "near/Dir"), "one");
}

TEST(a_save_in_a_busy_folder_takes_the_spelling_of_whatever_has_just_come)
{
    NEEDS("nocase");
    put_text("files/Dir/file", "");
    Vfs *vfs = start(ROOTED);
    keep_busy(vfs, DISK, "dir/File");
    OK(save(vfs, DISK, "DIR/New", "first"));
    put_text("files/Dir/Other", "");
    CHECK(symlink("nowhere", "files/Dir/Dangling") == 0);
    OK(save(vfs, DISK, "dir/new", "second"));
    OK(save(vfs, DISK, "dir/OTHER", "third"));
    FAILS(save(vfs, DISK, "dir/dangling", ""), BAD_PATH, "dangling link");
    CHECK_TEXT(names_in("files"), "Dir\n");
    CHECK_TEXT(names_in("files/Dir"), "Dangling\nNew\nOther\nfile\n");
    CHECK_TEXT(get_text("files/Dir/New"), "second");

    VfsFile *file = NULL;
    OK(vfs_open(vfs, DISK, "dir/late", VFS_WRITE | VFS_CREATE_ONLY, &file));
    put_text("files/Dir/LATE", "");
    FAILS(vfs_close(file), EXISTS, "Dir/LATE");
}

TEST(a_change_among_more_than_the_kernel_queues_is_seen)
{
    NEEDS("nocase");
    put_text("files/file", "old");
    put_text("files/a", "");
    Vfs *vfs = start(ROOTED);
    keep_busy(vfs, DISK, "File");
    /* Each rename is two events, and the queue usually holds 16,384. */
    for (int i = 0; i < 4200; i++)
        CHECK(rename("files/a", "files/b") == 0 && rename("files/b", "files/a") == 0);
    put_text("files/FILE", "new");
    CHECK_TEXT(load(vfs, DISK, "File"), "new");
}

#endif
