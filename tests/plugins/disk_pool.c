/* More mounted archives than there are descriptors. */
#include "test.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#define DESCRIPTOR_LIMIT 256
#define DISTINCT_COUNT 7

static const char *const plugins[] = {"disk", "generic_disk"};
static struct rlimit usual_limit;

static void restore_limit(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &usual_limit) == 0);
}

/* Archive N is mounted at N, and its one file holds the digit N % DISTINCT_COUNT. */
static Vfs *start_with_archives(const char *plugin, int count)
{
    put_text("vfs.conf", text("[plugins]\npath = " PLUGIN_FOLDER ", " MODULE_FOLDER
                              "\nload = %s, pak\n[device rooted]\ntype = disk\nroot = .\n",
                              plugin));
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    adopt(vfs);
    Bytes paks[DISTINCT_COUNT];
    for (int i = 0; i < DISTINCT_COUNT; i++) {
        put_text("source/file", text("%d", i));
        OK(pack(vfs, "source", "model.vfs", "none"));
        paks[i] = get_bytes("model.vfs");
    }
    for (int i = 0; i < count; i++)
        put_bytes(text("%s/%d.vfs", plugin, i), paks[i % DISTINCT_COUNT].data,
                  paks[i % DISTINCT_COUNT].size);
    if (usual_limit.rlim_cur == 0)
        CHECK(getrlimit(RLIMIT_NOFILE, &usual_limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTOR_LIMIT, usual_limit.rlim_max}) == 0);
    for (int i = 0; i < count; i++)
        OK(vfs_mount(vfs, text("%s/%d.vfs", plugin, i), &(VfsMountOptions){.at = text("%d", i)},
                     NULL));
    return vfs;
}

static bool reads_right(Vfs *vfs, size_t number)
{
    char path[32];
    VfsBlob blob;
    (void)snprintf(path, sizeof path, "%zu/file", number);
    bool is_right = vfs_load(vfs, NULL, path, &blob) == VFS_OK && blob.size == 1 &&
                    *(const char *)blob.data == (char)('0' + number % DISTINCT_COUNT);
    vfs_blob_free(&blob);
    return is_right;
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTOR_LIMIT; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

TEST(five_thousand_archives_are_read_with_few_descriptors_from_any_folder)
{
    int before = count_descriptors();
    Vfs *vfs = start_with_archives("disk", 5000);
    CHECK(chdir("source") == 0);
    for (size_t i = 0; i < 5000; i++)
        CHECK(reads_right(vfs, i));
    CHECK(count_descriptors() <= before + DESCRIPTOR_LIMIT / 4);
    destroy_adopted();
    CHECK_EQUAL(count_descriptors(), before);
    restore_limit();
}

typedef struct Reader {
    pthread_t thread;
    Vfs *vfs;
    uint64_t seed;
    int wrong_count;
} Reader;

static void *read_at_random(void *context)
{
    Reader *reader = context;
    for (int i = 0; i < 2000; i++)
        reader->wrong_count += !reads_right(reader->vfs, random_below(&reader->seed, 100));
    return NULL;
}

TEST(threads_read_archives_that_are_being_closed_and_opened_again)
{
    for (size_t plugin = 0; plugin < COUNT(plugins); plugin++) {
        Vfs *vfs = start_with_archives(plugins[plugin], 100);
        Reader readers[6];
        for (size_t i = 0; i < COUNT(readers); i++) {
            readers[i] = (Reader){.vfs = vfs, .seed = i / 2 + 1};
            CHECK(pthread_create(&readers[i].thread, NULL, read_at_random, &readers[i]) == 0);
        }
        for (size_t i = 0; i < COUNT(readers); i++)
            pthread_join(readers[i].thread, NULL);
        for (size_t i = 0; i < COUNT(readers); i++)
            CHECK_EQUAL(readers[i].wrong_count, 0);
    }
    restore_limit();
}

TEST(an_idle_archive_keeps_its_view_when_it_is_replaced_moved_or_removed)
{
    for (size_t plugin = 0; plugin < COUNT(plugins); plugin++) {
        const char *folder = plugins[plugin];
        Vfs *vfs = start_with_archives(folder, 200);
        /* 1 would be likely to get its inode number back, and has its size and time. */
        SHELL(text(
            "cd %s && touch -r 1.vfs time && rm 1.vfs && cp 5.vfs 1.vfs && touch -r time 1.vfs"
            " && rm 0.vfs && mv 6.vfs 2.vfs && rm 3.vfs && mkfifo 3.vfs && vfs -q compact 4.vfs",
            folder));
        for (size_t i = 0; i < DISTINCT_COUNT; i++)
            CHECK(reads_right(vfs, i));
    }
    restore_limit();
}

/* Version 1 has no checksums that would notice. */
TEST(an_idle_archive_that_was_overwritten_is_an_error_wherever_it_has_gone)
{
    const char *const changes[] = {"cp new.v1 old.v1", "cp new.v1 old.v1 && rm old.v1",
                                   "mv old.v1 moved && cp new.v1 moved",
                                   "mv old.v1 moved && truncate -s 0 moved"};
    put_bytes("old/music", make_bytes(TEXTURE_NOISE, 50000, 1).data, 50000);
    put_bytes("new/music", make_bytes(TEXTURE_NOISE, 50000, 2).data, 50000);
    for (size_t plugin = 0; plugin < COUNT(plugins); plugin++) {
        Vfs *vfs = start_with_archives(plugins[plugin], 200);
        for (size_t i = 0; i < COUNT(changes); i++) {
            VfsBlob blob;
            SHELL("vfs -q pack old old.v1 --format v1 && vfs -q pack new new.v1 --format v1");
            OK(vfs_mount(vfs, "old.v1", &(VfsMountOptions){.at = "game"}, NULL));
            for (size_t other = 0; other < 200; other++)
                CHECK(reads_right(vfs, other));
            SHELL(changes[i]);
            FAILS(vfs_load(vfs, NULL, "game/music", &blob), IO,
                  i < 3 ? "overwritten" : "cut short");
        }
    }
    restore_limit();
}

TEST(an_idle_archive_is_read_when_the_program_has_every_descriptor)
{
    Vfs *vfs = start_with_archives("disk", 10);
    int taken[DESCRIPTOR_LIMIT];
    int count = 0;
    for (int round = 0; round < 2; round++) {
        while ((taken[count] = dup(STDERR_FILENO)) >= 0)
            count++;
        (void)load(vfs, "disk", "source/file"); /* for which the archives give theirs up */
    }
    bool is_right = reads_right(vfs, 3);
    while (count > 0)
        close(taken[--count]);
    CHECK(is_right);
    restore_limit();
}

TEST(an_idle_archive_that_was_appended_to_is_the_same_file)
{
    Vfs *vfs = start_with_archives("disk", 200);
    SHELL("echo more >> disk/0.vfs");
    CHECK(reads_right(vfs, 0));
    restore_limit();
}

TEST(idle_archives_give_way_when_descriptors_run_out)
{
    for (size_t plugin = 0; plugin < COUNT(plugins); plugin++) {
        Vfs *vfs = start_with_archives(plugins[plugin], 10);
        for (int spare_count = 0; spare_count < 3; spare_count++) {
            int taken[DESCRIPTOR_LIMIT];
            int count = 0;
            for (size_t i = 0; i < 10; i++)
                CHECK(reads_right(vfs, i));
            while ((taken[count] = dup(STDERR_FILENO)) >= 0)
                count++;
            for (int i = 0; i < spare_count && count > 0; i++)
                close(taken[--count]);
            VfsStatus status = save(vfs, "rooted", "source/save", "saved");
            while (count > 0)
                close(taken[--count]);
            OK(status);
        }
    }
    restore_limit();
}
