/* Hot reload on a system that gives no events. */
#include "disk.h"

#include <time.h>
#include <unistd.h>

#define MOST_POLLS 6000

static VfsWatch *start_scanning(Vfs **vfs)
{
    *vfs = start_disk("generic_disk");
    OK(vfs_mount(*vfs, "root", NULL, NULL));
    VfsWatch *watch = NULL;
    OK(vfs_watch(*vfs, NULL, &watch));
    return watch;
}

/* Polls until each of `paths`, which ends with NULL, has been reported. Gives all that was. */
static const char *await_changes(VfsWatch *watch, const char *const *paths)
{
    const char *seen = " ";
    for (int i = 0; i < MOST_POLLS && *paths; i++) {
        VfsListing changes;
        OK(vfs_watch_poll(watch, &changes));
        for (size_t j = 0; j < changes.count; j++)
            seen = text("%s%s ", seen, changes.entries[j].name);
        vfs_listing_free(&changes);
        while (*paths && strstr(seen, text(" %s ", *paths)))
            paths++;
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
    CHECK_TEXT(*paths ? *paths : "none is missing", "none is missing");
    return seen;
}

#define AWAIT(watch, ...) await_changes(watch, (const char *const[]){__VA_ARGS__, NULL})

TEST(scanning_finds_files_that_come_change_and_go)
{
    put_text("root/doomed/deep/file", "old");
    put_text("root/becomes-folder", "old");
    Vfs *vfs = NULL;
    VfsWatch *watch = start_scanning(&vfs);
    remove_tree("root/doomed");
    CHECK(unlink("root/becomes-folder") == 0);
    put_text("root/becomes-folder/file", "new");
    put_text("root/new/deep/file", "new");
    CHECK(symlink("../root-sibling/secret", "root/outside") == 0);
    const char *seen = AWAIT(watch, "doomed/deep/file", "becomes-folder/file", "new/deep/file");
    CHECK(!strstr(seen, "outside"));

    overwrite("root/new/deep/file", (const uint8_t *)"NEW", 3);
    CHECK_TEXT(AWAIT(watch, "new/deep/file"), " new/deep/file ");
    vfs_watch_close(watch);
}

TEST(scanning_follows_a_folder_that_is_removed_and_made_again)
{
    Vfs *vfs = NULL;
    VfsWatch *watch = start_scanning(&vfs);
    remove_tree("root");
    AWAIT(watch, "folder/file");
    put_text("root/again", "new");
    AWAIT(watch, "again");
    CHECK_TEXT(load(vfs, NULL, "again"), "new");
    vfs_watch_close(watch);
}

/* nocase relies on a watch for a folder that is filled in bulk, if that tells of changes at once.
 */
TEST(nocase_does_not_rely_on_scanning)
{
    NEEDS("nocase");
    Vfs *vfs = start_disk("generic_disk, nocase");
    for (int i = 0; i < 200; i++) {
        OK(save(vfs, "nocase:disk", text("ours%d", i), ""));
        put_text(text("root/Theirs%d", i), "found");
        CHECK_TEXT(load(vfs, "nocase:disk", text("THEIRS%d", i)), "found");
    }
}
