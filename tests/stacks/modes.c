/* Every way of writing, through every filter. */
#include "vfs_plugin.h"
#include "web.h"

#include <pthread.h>

static void on_every_stack(void (*check)(Vfs *vfs, const char *devices))
{
    Vfs *vfs = start_with_filters();
    OK(vfs_load_plugin(vfs, "xor"));
    OK(vfs_mount(vfs, "files", &(VfsMountOptions){.writable = true}, NULL));
    const char *const ends[] = {"disk", "memory", "xor:tree"};
    for (size_t i = 0; i < COUNT(ends); i++) {
        check(vfs, ends[i]);
        for (const char *const *filter = built_filters(); *filter; filter++)
            if (!sweep_skips())
                check(vfs, text("%s:%s", *filter, ends[i]));
    }
    if (is_built("zstd") && is_built("crypto"))
        check(vfs, "memory:zstd:trace:crypto:disk");
}

static void check_append(Vfs *vfs, const char *devices)
{
    Bytes all = make_bytes(TEXTURE_PROSE, 100000, 1);
    const size_t ends[] = {0, 1, 4096, 70000, 100000};
    VfsFile *file = NULL;
    for (size_t i = 0, start = 0; i < COUNT(ends); start = ends[i++]) {
        OK(vfs_open(vfs, devices, "log", VFS_APPEND | VFS_NO_SYNC, &file));
        CHECK_EQUAL(vfs_tell(file), start);
        OK(vfs_write(file, all.data + start, ends[i] - start));
        OK(vfs_close(file));
        CHECK(holds(vfs, devices, "log", (Bytes){all.data, ends[i]}));
    }
    OK(vfs_open(vfs, devices, "log", VFS_APPEND, &file));
    OK(vfs_write(file, all.data, all.size));
    vfs_discard(file);
    OK(vfs_open(vfs, devices, "log", VFS_APPEND, &file));
    OK(vfs_seek(file, 0, SEEK_SET));
    FAILS(vfs_write(file, all.data, all.size), UNSUPPORTED, "VFS_UPDATE");
    FAILS(vfs_close(file), UNSUPPORTED, "VFS_UPDATE");
    CHECK(holds(vfs, devices, "log", all));
    OK(vfs_remove(vfs, devices, "log"));
}

TEST(appending_adds_to_the_end_and_discarding_takes_it_back)
{
    on_every_stack(check_append);
}

static void check_update(Vfs *vfs, const char *devices)
{
    Bytes noise = make_bytes(TEXTURE_NOISE, 80000, 2);
    Bytes model = {scratch(2000000), 100000};
    uint8_t *buffer = scratch(noise.size);
    memcpy(model.data, make_bytes(TEXTURE_PROSE, model.size, 1).data, model.size);
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, devices, "world", VFS_UPDATE, &file), NOT_FOUND, "world: not found");
    OK(vfs_save(vfs, devices, "world", model.data, model.size));

    OK(vfs_open(vfs, devices, "world", VFS_UPDATE, &file));
    uint64_t seed = strlen(devices);
    for (size_t step = 0; step < 20; step++) {
        size_t offset = random_below(&seed, model.size + 9000);
        size_t length = random_length(&seed) % noise.size + 1;
        OK(vfs_seek(file, (int64_t)offset, SEEK_SET));
        OK(vfs_write(file, noise.data, length));
        memcpy(model.data + offset, noise.data, length);
        model.size = offset + length > model.size ? offset + length : model.size;

        offset = random_below(&seed, model.size - noise.size);
        OK(vfs_seek(file, (int64_t)offset, SEEK_SET));
        OK(vfs_read(file, buffer, length, NULL));
        CHECK(memcmp(buffer, model.data + offset, length) == 0);
    }
    OK(vfs_close(file));
    CHECK(holds(vfs, devices, "world", model));
    OK(vfs_remove(vfs, devices, "world"));
}

TEST(updating_reads_and_writes_anywhere)
{
    on_every_stack(check_update);
}

static void check_two_editors(Vfs *vfs, const char *devices)
{
    VfsFile *first = NULL;
    VfsFile *second = NULL;
    OK(save(vfs, devices, "log", "0"));
    OK(vfs_open(vfs, devices, "log", VFS_APPEND, &first));
    VfsStatus status = vfs_open(vfs, devices, "log", VFS_APPEND, &second);
    OK(vfs_write(first, "1", 1));
    OK(vfs_close(first));
    if (status == VFS_OK) {
        OK(vfs_write(second, "2", 1));
        status = vfs_close(second);
    }
    FAILS(status, BUSY, "another writer");
    CHECK_TEXT(load(vfs, devices, "log"), "01");
}

TEST(a_second_editor_is_refused_and_undoes_nothing)
{
    on_every_stack(check_two_editors);
}

static VfsFile *open_and_write(Vfs *vfs, const char *devices, unsigned mode, const char *content)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, devices, "log", mode | VFS_NO_SYNC, &file));
    OK(vfs_write(file, content, strlen(content)));
    return file;
}

static void check_overtaken(Vfs *vfs, const char *devices)
{
    const unsigned modes[] = {VFS_WRITE | VFS_IF_UNCHANGED, VFS_APPEND, VFS_UPDATE};
    for (size_t i = 0; i < COUNT(modes); i++) {
        unsigned creates = modes[i] == VFS_UPDATE ? VFS_APPEND : modes[i];
        VfsFile *file = open_and_write(vfs, devices, creates, "lost");
        OK(vfs_close(open_and_write(vfs, devices, creates, "made")));
        FAILS(vfs_close(file), BUSY, "another writer");
        CHECK_TEXT(load(vfs, devices, "log"), "made");

        file = open_and_write(vfs, devices, modes[i], "lost");
        OK(vfs_close(open_and_write(vfs, devices, VFS_WRITE, "next")));
        FAILS(vfs_close(file), BUSY, "another writer");
        CHECK_TEXT(load(vfs, devices, "log"), "next");

        OK(vfs_close(open_and_write(vfs, devices, modes[i], "kept")));
        CHECK_MENTIONS(load(vfs, devices, "log"), "kept");

        file = open_and_write(vfs, devices, modes[i], "lost");
        OK(vfs_remove(vfs, devices, "log"));
        FAILS(vfs_close(file), BUSY, "another writer");
        CHECK_TEXT(list(vfs, devices, ""), "");
    }
}

TEST(an_edit_fails_if_the_file_was_made_replaced_or_removed_meanwhile)
{
    on_every_stack(check_overtaken);
}

#define APPENDER_COUNT 4
#define APPEND_COUNT 40

typedef struct Appender {
    pthread_t thread;
    Vfs *vfs;
    const char *devices;
    char letter;
    VfsStatus status;
} Appender;

static void *append_letters(void *context)
{
    Appender *self = context;
    for (int done = 0; done < APPEND_COUNT; done += self->status == VFS_OK) {
        VfsFile *file = NULL;
        self->status = vfs_open(self->vfs, self->devices, "log", VFS_APPEND | VFS_NO_SYNC, &file);
        if (self->status == VFS_OK) {
            (void)vfs_write(file, &self->letter, 1);
            self->status = vfs_close(file);
        }
        if (self->status != VFS_OK && self->status != VFS_ERROR_BUSY)
            break;
    }
    return NULL;
}

static void check_appenders(Vfs *vfs, const char *devices, const char *other_devices)
{
    Appender appenders[APPENDER_COUNT];
    for (int i = 0; i < APPENDER_COUNT; i++) {
        appenders[i] = (Appender){
            .vfs = vfs, .devices = i % 2 ? devices : other_devices, .letter = (char)('a' + i)};
        CHECK(pthread_create(&appenders[i].thread, NULL, append_letters, &appenders[i]) == 0);
    }
    for (int i = 0; i < APPENDER_COUNT; i++)
        pthread_join(appenders[i].thread, NULL);
    const char *log = load(vfs, devices, "log");
    for (int i = 0; i < APPENDER_COUNT; i++) {
        size_t count = 0;
        for (const char *at = log; *at; at++)
            count += *at == appenders[i].letter;
        CHECK_EQUAL(appenders[i].status, VFS_OK);
        CHECK_EQUAL(count, APPEND_COUNT);
    }
    OK(vfs_remove(vfs, devices, "log"));
}

static VfsStatus write_below(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    return file->host->write(file->below, offset, buffer, size);
}

/* Changes no bytes, but does not edit in place. */
static const VfsFileDevice copier = {.struct_size = sizeof(VfsFileDevice),
                                     .name = "copier",
                                     .roles = VFS_ROLE_FILTER,
                                     .threading = VFS_THREADING_FULL,
                                     .write = write_below};

TEST(every_append_that_succeeds_among_threads_is_in_the_file)
{
    Vfs *vfs = start_with_filters();
    OK(vfs_add_device(vfs, &copier, NULL));
    OK(vfs_mount(vfs, "files", &(VfsMountOptions){.writable = true}, NULL));
    const char *const ends[] = {"disk", "memory", "tree", "memory:disk"};
    for (size_t i = 0; i < COUNT(ends); i++) {
        check_appenders(vfs, ends[i], ends[i]);
        const char *filtered = text("%s:%s", is_built("zstd") ? "zstd" : "copier", ends[i]);
        if (!sweep_skips())
            check_appenders(vfs, filtered, filtered);
    }
    /* The same bytes, which some edit in place while others replace them. */
    check_appenders(vfs, "disk", "copier:disk");
}

static void check_replace(Vfs *vfs, const char *devices)
{
    Bytes content = make_bytes(TEXTURE_PROSE, 50000, 1);
    VfsFile *file = NULL;
    OK(vfs_open(vfs, devices, "save", VFS_WRITE | VFS_CREATE_ONLY, &file));
    OK(vfs_seek(file, 2, SEEK_SET));
    OK(vfs_write(file, "old", 3));
    OK(vfs_close(file));
    FAILS(vfs_open(vfs, devices, "save", VFS_WRITE | VFS_CREATE_ONLY, &file), EXISTS, "save");
    OK(vfs_open(vfs, devices, "save", VFS_WRITE, &file));
    OK(vfs_write(file, content.data, content.size));
    vfs_discard(file);
    CHECK(holds(vfs, devices, "save", (Bytes){(uint8_t[]){0, 0, 'o', 'l', 'd'}, 5}));

    /* Going back to fill in a header either works or fails the whole save. */
    OK(vfs_open(vfs, devices, "save", VFS_WRITE, &file));
    OK(vfs_write(file, "....body", 8));
    OK(vfs_seek(file, 0, SEEK_SET));
    (void)vfs_write(file, "head", 4);
    VfsStatus status = vfs_close(file);
    if (status != VFS_OK)
        FAILS(status, UNSUPPORTED, "VFS_UPDATE");
    CHECK_TEXT(load(vfs, devices, "save"), status == VFS_OK ? "headbody" : "");
    OK(vfs_remove(vfs, devices, "save"));
}

TEST(replacing_creating_and_discarding_work_through_every_stack)
{
    on_every_stack(check_replace);
}

static void check_rename(Vfs *vfs, const char *devices)
{
    OK(save(vfs, devices, "new", "new"));
    OK(save(vfs, devices, "a/b/slot", "old"));
    OK(vfs_make_folder(vfs, devices, "a/empty"));
    CHECK_TEXT(load(vfs, devices, "a/b/slot"), "old");
    OK(vfs_rename(vfs, devices, "new", "a\\b\\slot"));
    CHECK_TEXT(load(vfs, devices, "a/b/slot"), "new");
    OK(vfs_rename(vfs, devices, "a", "x/y"));
    OK(vfs_rename(vfs, devices, "x", "./x"));
    FAILS(vfs_rename(vfs, devices, "absent", "p/q"), NOT_FOUND, "absent: cannot rename to p/q");
    FAILS(vfs_rename(vfs, devices, "x", "x/y/z"), BAD_PATH, "into itself");
    FAILS(vfs_rename(vfs, devices, "x/y/b", "x/y/empty"), EXISTS, "");
    FAILS(vfs_rename(vfs, devices, "x/y/b/slot", "x/y/empty"), EXISTS, "");
    FAILS(vfs_rename(vfs, devices, "x/y/empty", "x/y/b/slot/z"), NOT_FOLDER, "");
    CHECK_TEXT(walk(vfs, devices), "x/ x/y/ x/y/b/ x/y/b/slot x/y/empty/");
    CHECK_TEXT(load(vfs, devices, "x/y/b/slot"), "new");
    const char *const made[] = {"x/y/b/slot", "x/y/b", "x/y/empty", "x/y", "x"};
    for (size_t i = 0; i < COUNT(made); i++)
        OK(vfs_remove(vfs, devices, made[i]));
}

TEST(folders_are_made_renamed_and_removed_through_every_stack)
{
    on_every_stack(check_rename);
}

/* What a reader sees, which is what a crash would leave, is always the file at its last flush. */
static void check_flushes_in_mode(Vfs *vfs, const char *devices, unsigned mode, uint64_t seed)
{
    Bytes noise = make_bytes(TEXTURE_NOISE, 40000, seed);
    Bytes model = {scratch(600000), 0};
    Bytes flushed = {(uint8_t[]){'o', 'l', 'd'}, 3};
    OK(vfs_save(vfs, devices, "log", flushed.data, flushed.size));
    if (mode != VFS_WRITE)
        model.size = flushed.size;
    memcpy(model.data, flushed.data, model.size);
    VfsFile *file = NULL;
    OK(vfs_open(vfs, devices, "log", mode | VFS_NO_SYNC, &file));
    for (int step = 0; step < 10; step++) {
        size_t offset = model.size + (random_below(&seed, 4) == 0 ? 5000 : 0);
        size_t length = random_length(&seed) % noise.size + 1;
        OK(vfs_seek(file, (int64_t)offset, SEEK_SET));
        OK(vfs_write(file, noise.data, length));
        memcpy(model.data + offset, noise.data, length);
        model.size = offset + length;
        if (step == 0 || random_below(&seed, 2) == 0) {
            OK(vfs_flush(file));
            flushed = model;
        }
        CHECK_EQUAL(vfs_tell(file), model.size);
        if (mode != VFS_UPDATE || flushed.size == model.size)
            CHECK(holds(vfs, devices, "log", flushed));
    }
    /* Flushes take nothing from a stack that can go back to fill in a header. */
    if (mode == VFS_WRITE && !strchr(devices, ':')) {
        OK(vfs_flush(file));
        flushed = spliced(model, 0, 0, (Bytes){model.data, 0});
        OK(vfs_seek(file, 0, SEEK_SET));
        OK(vfs_write(file, noise.data + 1, 1));
        OK(vfs_seek(file, 0, SEEK_END));
        model.data[0] = noise.data[1];
    }
    bool discards = random_below(&seed, 2) == 0;
    if (discards)
        vfs_discard(file);
    else
        OK(vfs_close(file));
    CHECK(holds(vfs, devices, "log", discards ? flushed : model));
    OK(vfs_remove(vfs, devices, "log"));
}

static void check_flushes(Vfs *vfs, const char *devices)
{
    check_flushes_in_mode(vfs, devices, VFS_WRITE, strlen(devices));
    check_flushes_in_mode(vfs, devices, VFS_APPEND, strlen(devices) + 100);
    check_flushes_in_mode(vfs, devices, VFS_UPDATE, strlen(devices) + 200);

    VfsFile *file = open_and_write(vfs, devices, VFS_WRITE, "first");
    OK(vfs_flush(file));
    OK(vfs_write(file, "lost", 4));
    OK(save(vfs, devices, "log", "another's"));
    FAILS(vfs_flush(file), BUSY, "another writer");
    FAILS(vfs_close(file), BUSY, "another writer");
    CHECK_TEXT(load(vfs, devices, "log"), "another's");

    file = open_and_write(vfs, devices, VFS_APPEND, " 1");
    OK(vfs_flush(file));
    OK(vfs_rename(vfs, devices, "log", "rotated"));
    OK(vfs_close(file));
    CHECK_TEXT(load(vfs, devices, "rotated"), "another's 1");
    OK(vfs_remove(vfs, devices, "rotated"));

    file = open_and_write(vfs, devices, VFS_APPEND, "new");
    OK(vfs_flush(file));
    OK(vfs_remove(vfs, devices, "log"));
    OK(vfs_write(file, "lost", 4));
    FAILS(vfs_close(file), BUSY, "another writer");
    CHECK_TEXT(list(vfs, devices, ""), "");
}

TEST(a_flush_commits_and_the_file_stays_open_through_every_stack)
{
    on_every_stack(check_flushes);
}

TEST(every_way_of_writing_works_over_net)
{
    NEEDS_NGINX();
    Vfs *vfs = start_with_filters();
    use_webdav(vfs);
    const char *const stacks[] = {
        "net", "memory:net", is_built("zstd") && is_built("crypto") ? "zstd:crypto:net" : NULL};
    for (size_t i = 0; i < COUNT(stacks) && stacks[i]; i++) {
        check_append(vfs, stacks[i]);
        check_update(vfs, stacks[i]);
        check_overtaken(vfs, stacks[i]);
        check_replace(vfs, stacks[i]);
        check_flushes(vfs, stacks[i]);
        check_rename(vfs, stacks[i]);
        check_two_editors(vfs, stacks[i]);
        OK(vfs_remove(vfs, stacks[i], "log"));
    }
    check_appenders(vfs, "net", "net");
}

TEST(a_stack_that_cannot_write_says_so_at_open)
{
    Vfs *vfs = start_with_filters();
    put_text("source/file", "packed");
    OK(pack(vfs, "source", "files/a.vfs", NULL));
    const unsigned modes[] = {VFS_WRITE, VFS_WRITE | VFS_CREATE_ONLY, VFS_APPEND, VFS_UPDATE};
    for (size_t i = 0; i < COUNT(modes); i++) {
        VfsFile *file = NULL;
        const char *path = modes[i] & VFS_CREATE_ONLY ? "new" : "file";
        FAILS(vfs_open(vfs, "pak:disk", path, modes[i], &file), READ_ONLY, "read-only");
        FAILS(vfs_open(vfs, "buffered:memory:pak:disk", path, modes[i], &file), READ_ONLY,
              "read-only");
    }
    FAILS(vfs_rename(vfs, "pak:disk", "file", "other"), READ_ONLY, "read-only");
}
