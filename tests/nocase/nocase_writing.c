/* Where changes go, also when writers overlap. */
#include "nocase_support.h"

#include <pthread.h>
#include <stdio.h>

TEST(changes_go_to_the_spelling_that_exists)
{
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    for (size_t i = 0; i < COUNT(writable_stacks); i++) {
        const char *devices = writable_stacks[i][0];
        OK(save(vfs, devices, "Slots/One", "a"));
        OK(save(vfs, devices, "SLOTS/ONE", "b"));
        OK(write_as(vfs, devices, "slots/one", VFS_APPEND, "c"));
        OK(write_as(vfs, devices, "slots/onE", VFS_UPDATE, "d"));
        FAILS(write_as(vfs, devices, "slots/one", VFS_WRITE | VFS_CREATE_ONLY, ""), EXISTS, "");
        FAILS(save(vfs, devices, "slots", ""), IS_FOLDER, "");
        FAILS(save(vfs, devices, "slots/one/a", ""), NOT_FOLDER, "");
        OK(vfs_make_folder(vfs, devices, "slots/Old"));
        OK(vfs_make_folder(vfs, devices, "SLOTS/OLD"));
        OK(save(vfs, devices, "slots/old/Two", "2"));
        CHECK_TEXT(walk(vfs, writable_stacks[i][1]), "Slots/ Slots/Old/ Slots/Old/Two Slots/One");

        FAILS(vfs_rename(vfs, devices, "slots", "SLOTS/in"), BAD_PATH, "into itself");
        OK(vfs_rename(vfs, devices, "slots/one", "SLOTS/OLD/TWO"));
        CHECK_TEXT(load(vfs, writable_stacks[i][1], "Slots/Old/Two"), "dc");
        OK(vfs_rename(vfs, devices, "slots/old/two", "SLOTS/OLD/TWO"));
        OK(vfs_rename(vfs, devices, "SLOTS", "slots"));
        CHECK_TEXT(walk(vfs, writable_stacks[i][1]), "slots/ slots/Old/ slots/Old/TWO");
        OK(vfs_remove(vfs, devices, "Slots/old/two"));
        FAILS(vfs_remove(vfs, devices, "Slots/old/two"), NOT_FOUND, "");
    }
}

TEST(writers_that_overlap_agree_on_a_spelling)
{
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    for (size_t i = 0; i < COUNT(writable_stacks); i++) {
        const char *devices = writable_stacks[i][0];
        VfsFile *files[3];
        OK(vfs_open(vfs, devices, "Dir/File", VFS_WRITE, &files[0]));
        OK(vfs_open(vfs, devices, "dir/file", VFS_WRITE | VFS_CREATE_ONLY, &files[1]));
        OK(vfs_open(vfs, devices, "DIR/FILE2", VFS_WRITE | VFS_CREATE_ONLY, &files[2]));
        OK(save(vfs, devices, "DIR/FILE", "first"));
        OK(save(vfs, writable_stacks[i][1], "Dir/file2", "from another stack"));
        OK(vfs_close(files[0]));
        FAILS(vfs_close(files[1]), EXISTS, "");
        FAILS(vfs_close(files[2]), EXISTS, "as Dir/file2");
        CHECK_TEXT(walk(vfs, writable_stacks[i][1]), "Dir/ Dir/File Dir/file2");
    }
}

TEST(a_save_replaces_a_twin_that_appeared_while_it_was_open)
{
    NEEDS_POSIX("two names that differ in case alone");
    NEEDS("nocase");
    Vfs *vfs = start_writable();
    for (size_t i = 0; i < COUNT(writable_stacks); i++) {
        VfsFile *file = NULL;
        OK(vfs_open(vfs, writable_stacks[i][0], "slot", VFS_WRITE, &file));
        OK(save(vfs, writable_stacks[i][1], "SLOT", "theirs"));
        OK(vfs_write(file, "ours", 4));
        OK(vfs_close(file));
        CHECK_TEXT(load(vfs, writable_stacks[i][0], "slot"), "ours");
        CHECK_TEXT(walk(vfs, writable_stacks[i][1]), "SLOT");
    }
}

typedef struct Racer {
    Vfs *vfs;
    const char *devices;
    char folder;
    char name;
    int failures;
} Racer;

static void *race(void *context)
{
    Racer *racer = context;
    for (int i = 0; i < 400; i++) {
        char path[32];
        VfsFile *file = NULL;
        (void)snprintf(path, sizeof path, "%c/%c%d", racer->folder, racer->name, i);
        racer->failures +=
            vfs_open(racer->vfs, racer->devices, path, QUICK_WRITE, &file) != VFS_OK ||
            vfs_close(file) != VFS_OK;
        racer->failures += vfs_stat(racer->vfs, racer->devices, path, &(VfsStat){0}) != VFS_OK;
    }
    return NULL;
}

static void check_race(Vfs *vfs, const char *devices, const char *stored)
{
    Racer racers[] = {
        {vfs, devices, 'a', 'f', 0}, {vfs, devices, 'A', 'F', 0}, {vfs, devices, 'a', 'F', 0}};
    pthread_t threads[COUNT(racers)];
    for (size_t i = 0; i < COUNT(racers); i++)
        CHECK(pthread_create(&threads[i], NULL, race, &racers[i]) == 0);
    for (size_t i = 0; i < COUNT(racers); i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(racers[0].failures + racers[1].failures + racers[2].failures, 0);
    size_t count = 1;
    for (const char *paths = walk(vfs, stored); *paths; paths++)
        count += *paths == ' ';
    CHECK_EQUAL(count, 1 + 400);
}

TEST(threads_that_write_in_different_spellings_make_each_file_once)
{
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    check_race(vfs, "nocase:memory", "memory");
#ifdef __linux__ /* elsewhere, each lookup would list the folder */
    check_race(vfs, "nocase:disk", "disk");
#endif
}
