/* Scenarios that start, mount, read, list and watch. */
#include "scenarios.h"

#include <sys/resource.h>
#include <unistd.h>

/* The archives that stay open are a quarter of this. */
#define FEW_DESCRIPTORS 24

void play_start(const char *unused)
{
    (void)unused;
    Vfs *vfs = NULL;
    put_text(OUT "/base.conf",
             "[plugins]\noptional = idtech\n[device files]\nroot = ${platform}\n");
    put_text(OUT "/vfs.conf", "include = base.conf\n" PLUGINS_SECTION "optional = idtech, debug\n"
                              "[device files]\ntype = disk\nroot = ../source\n"
                              "[aliases]\nloose = trace:files\n"
                              "[mount old]\nsource = ../stale\n"
                              "[mount game]\nsource = ../in/*.wad\n");
    ATTEMPT(round_create((VfsCreateOptions){.config_path = OUT "/vfs.conf"}, &vfs));
    attempt_load(vfs, NULL, "TEXT", world.text);
    attempt_load(vfs, "loose", "RAW", world.raw);
    ATTEMPT(vfs_set_alias(vfs, "loose", "memory:files"));
    ATTEMPT(vfs_set_option(vfs, "files", "root", "newer"));
    attempt_load(vfs, "loose", "TEXT", world.newer_text);
    ATTEMPT(vfs_check(vfs, NULL, NULL));
}

static void add_fact(void *context, const char *label, const char *value)
{
    const char **facts = context;
    *facts = text("%s%s: %s\n", *facts, label, value);
}

/* Being told to read the file instead is always a fair answer. */
static VfsStatus map_or_decline(VfsFile *file, Bytes *out)
{
    const void *data = NULL;
    VfsStatus status = vfs_map(file, &data, &out->size);
    memcpy(&out->data, &data, sizeof data);
    return status == VFS_ERROR_UNSUPPORTED ? VFS_OK : status;
}

/* The same open file has to work once the fault is over. */
static void read_in_parts(Vfs *vfs, const char *devices, const char *path)
{
    VfsFile *file = NULL;
    Bytes read = {scratch(world.text.size), world.text.size};
    Bytes mapped = {0};
    const size_t head_bytes = 100;
    ATTEMPT(vfs_open(vfs, devices, path, VFS_READ, &file));
    ATTEMPT(vfs_read(file, read.data, head_bytes, NULL));
    ATTEMPT(vfs_read(file, read.data + head_bytes, read.size - head_bytes, NULL));
    EXPECT(are_equal(read, world.text));
    ATTEMPT(map_or_decline(file, &mapped));
    EXPECT(!mapped.data || are_equal(mapped, world.text));
    ATTEMPT(vfs_close(file));
}

static void look_around(Vfs *vfs, const char *devices, const char *path)
{
    VfsStat stat;
    VfsListing listing;
    read_in_parts(vfs, devices, path);
    ATTEMPT(vfs_stat(vfs, devices, path, &stat));
    EXPECT(stat.size == world.text.size);
    ATTEMPT(vfs_glob(vfs, devices, "**", &listing));
    expect_usual_listing(&listing);
}

void play_mount(const char *source)
{
    if (!exists(source)) /* its tool is not installed */
        return;
    Vfs *vfs = world_enter();
    VfsMount *mount = NULL;
    OK(vfs_mount(vfs, "stale", NULL, NULL));
    UNTIL_DONE(vfs_mount(vfs, source, NULL, &mount))
    EXPECT(holds(vfs, NULL, "TEXT", bytes_of("stale")));
    look_around(vfs, NULL, "TEXT");
    ATTEMPT(vfs_unmount(vfs, mount));
    EXPECT(holds(vfs, NULL, "TEXT", bytes_of("stale")));
}

void play_inspect(const char *source)
{
    Vfs *vfs = world_enter();
    const char *facts = "";
    UNTIL_DONE(vfs_describe(vfs, NULL, source, add_fact, &facts))
    facts = "";
    EXPECT_USUAL(bytes_of(facts));
    ATTEMPT(vfs_verify(vfs, NULL, source));
}

void play_stack(const char *devices)
{
    Vfs *vfs = world_enter();
    OK(vfs_set_option(vfs, "pak", "archives", "in/none.vfs"));
    OK(vfs_mount(vfs, "stale", NULL, NULL));
    OK(vfs_mount(vfs, "source", NULL, NULL));
    bool ignores_case = strstr(devices, "nocase");
    look_around(vfs, devices, ignores_case ? "text" : "TEXT");
    attempt_load(vfs, devices, ignores_case ? "A/Link" : "a/link", world.raw);
}

static void add_supplier(void *context, const VfsSupplier *supplier)
{
    add_fact(context, supplier->source, supplier->is_hidden ? "hidden" : "shown");
}

static VfsStatus stat_what_is_gone(Vfs *vfs, const char *path)
{
    VfsStat stat;
    VfsStatus status = vfs_stat(vfs, NULL, path, &stat);
    EXPECT(status != VFS_OK);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* The patch deletes RAW, and the mod hides another file. */
void play_patched_tree(const char *unused)
{
    (void)unused;
    Vfs *vfs = world_enter();
    VfsListing listing;
    const char *suppliers = "";
    put_text(OUT "/mod/a/copy" VFS_MARKER_SUFFIX, "");
    ATTEMPT(vfs_mount(vfs, "patched/*.vfs", NULL, NULL));
    ATTEMPT(vfs_mount(vfs, OUT "/mod", &(VfsMountOptions){.only = "a, b"}, NULL));
    attempt_load(vfs, NULL, "TEXT", world.newer_text);
    ATTEMPT(stat_what_is_gone(vfs, "RAW"));
    ATTEMPT(stat_what_is_gone(vfs, "a/copy"));
    ATTEMPT(vfs_list(vfs, NULL, "", &listing));
    expect_usual_listing(&listing);
    ATTEMPT(vfs_conflicts(vfs, NULL, &listing));
    expect_usual_listing(&listing);
    UNTIL_DONE(vfs_which(vfs, NULL, "TEXT", add_supplier, &suppliers))
    suppliers = "";
    EXPECT_USUAL(bytes_of(suppliers));
}

static void put_mods(void)
{
    copy_file("newer/TEXT", OUT "/mods/wrapped/top/TEXT");
    CHECK_EQUAL(symlink("../../../../source/RAW", OUT "/mods/wrapped/top/link"), 0);
    copy_file("in/a.pak", OUT "/mods/quake.dat");
    put_text(OUT "/mods/excepted.vfs", "");
    put_text(OUT "/mods/picture.png", "picture");
    put_text(OUT "/mods/coming.zip", "");
    put_text(OUT "/mods/coming.zip.part", "");
    CHECK_EQUAL(symlink("gone", OUT "/mods/dead"), 0);
}

typedef struct Skips {
    const char *all;
    VfsStatus trouble; /* of the first that was skipped through no fault of its own */
    const char *reason;
} Skips;

static void add_skip(void *context, const VfsSkipped *skipped)
{
    Skips *skips = context;
    skips->all = text("%s%s:%d ", skips->all, skipped->path, skipped->status);
    /* The drive may also fail to give the key that decides whether a mod needs a signature. */
    bool is_trouble = skipped->status == VFS_ERROR_IO || skipped->status == VFS_ERROR_LIMIT ||
                      skipped->status == VFS_ERROR_KEY;
    if (is_trouble && skips->trouble == VFS_OK) {
        skips->trouble = skipped->status;
        skips->reason = text("%s", skipped->reason);
    }
}

/* An optional mount may skip what the drive fails to give, but has to say that this is why. */
static VfsStatus mount_mods(Vfs *vfs, bool is_optional, Skips *skips)
{
    VfsMountOptions options = {.struct_size = sizeof options,
                               .is_optional = is_optional,
                               .from = "auto",
                               .except = "except*",
                               .follows_links = true};
    VfsMount *mount = NULL;
    VfsStatus status = vfs_mount(vfs, OUT "/mods/*", &options, &mount);
    if (status != VFS_OK)
        return status;
    fault_pause();
    *skips = (Skips){.all = ""};
    OK(vfs_each_skipped(vfs, add_skip, skips));
    if (!is_optional || skips->trouble == VFS_OK)
        return VFS_OK;
    OK(vfs_unmount(vfs, mount));
    return attempt_result(skips->trouble, skips->reason);
}

static void load_from_mods(bool is_optional)
{
    Vfs *vfs = world_enter();
    Skips skips = {.all = ""};
    OK(vfs_mount(vfs, "stale", NULL, NULL));
    ATTEMPT(mount_mods(vfs, is_optional, &skips));
    EXPECT_USUAL(bytes_of(skips.all));
    attempt_load(vfs, NULL, "TEXT", world.newer_text);
    attempt_load(vfs, NULL, "link", world.raw);
}

void play_mods(const char *unused)
{
    (void)unused;
    put_mods();
    load_from_mods(false);
}

void play_optional_mods(const char *unused)
{
    (void)unused;
    put_mods();
    copy_file("patched/a.vfs", OUT "/mods/baseless.vfs");
    load_from_mods(true);
}

void play_nested_archives(const char *unused)
{
    (void)unused;
    Vfs *vfs = world_enter();
    Bytes pak = get_bytes("in/none.vfs");
    VfsMemoryArchive archive = {.name = "built in", .data = pak.data, .size = pak.size};
    OK(vfs_mount(vfs, "in", NULL, NULL));
    ATTEMPT(vfs_mount(vfs, "tree://a.zip", &(VfsMountOptions){.at = "inner"}, NULL));
    ATTEMPT(vfs_mount_memory(vfs, &archive, NULL, NULL));
    attempt_load(vfs, NULL, "inner/TEXT", world.text);
    attempt_load(vfs, NULL, "RAW", world.raw);
}

/* The first archive has lost its descriptor by the time that it is read. */
void play_many_archives(const char *unused)
{
    (void)unused;
    Vfs *vfs = world_enter();
    struct rlimit limit;
    CHECK_EQUAL(getrlimit(RLIMIT_NOFILE, &limit), 0);
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FEW_DESCRIPTORS, limit.rlim_max}), 0);
    for (int i = 0; i < FEW_DESCRIPTORS / 2; i++) {
        VfsMountOptions options = {.devices = "pak:disk", .at = text("%d", i)};
        if (i == 0)
            ATTEMPT(vfs_mount(vfs, "in/none.vfs", &options, NULL));
        else
            OK(vfs_mount(vfs, "in/none.vfs", &options, NULL));
    }
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &limit), 0);
    attempt_load(vfs, NULL, "0/TEXT", world.text);
}

/* Gives the first failure. Each request has its callback once, or none has if all are refused. */
static VfsStatus run_batch(VfsQueue *queue, VfsRequest *requests, Kept *kept, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        kept[i] = (Kept){0};
        requests[i].done = keep_result;
        requests[i].context = &kept[i];
    }
    VfsStatus status = vfs_submit(queue, requests, count, NULL);
    const char *message = text("%s", vfs_last_error());
    int wanted_calls = status == VFS_OK;
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    for (size_t i = 0; i < count; i++) {
        EXPECT(kept[i].calls == wanted_calls);
        if (status == VFS_OK && (status = kept[i].result.status) != VFS_OK)
            message = kept[i].result.error;
    }
    return attempt_result(status, message);
}

static void expect_loaded(const Kept *kept, Bytes expected)
{
    EXPECT(kept->calls == 0 || kept->result.status != VFS_OK || are_equal(kept->content, expected));
}

static void load_as_batch(VfsQueue *queue)
{
    VfsRequest loads[] = {
        {.path = "TEXT"}, {.path = "RAW"}, {.path = "BIG"}, {.devices = "assets", .path = "TEXT"}};
    const Bytes expected[] = {world.text, world.raw, world.big, world.text};
    Kept kept[COUNT(loads)];
    UNTIL_DONE(run_batch(queue, loads, kept, COUNT(loads)))
    for (size_t i = 0; i < COUNT(loads); i++)
        expect_loaded(&kept[i], expected[i]);
    for (size_t i = 0; i < COUNT(loads); i++)
        expect_loaded(&kept[i], expected[i]);
}

void play_async(const char *worker_count)
{
    Vfs *vfs = world_enter();
    VfsQueue *queue = NULL;
    Kept kept;
    OK(vfs_mount(vfs, "in/big.vfs", &(VfsMountOptions){.devices = "pak:disk"}, NULL));
    ATTEMPT(vfs_set_workers(vfs, (unsigned)strtoul(worker_count, NULL, 10), NULL, NULL));
    ATTEMPT(vfs_queue_create(vfs, &queue));
    load_as_batch(queue);

    ATTEMPT(
        run_batch(queue, &(VfsRequest){VFS_OP_OPEN, .path = "RAW", .mode = VFS_READ}, &kept, 1));
    VfsFile *file = kept.result.file;
    Bytes read = {scratch(world.raw.size), world.raw.size};
    VfsRequest reading = {VFS_OP_READ, .file = file, .buffer = read.data, .size = read.size};
    ATTEMPT(run_batch(queue, &reading, &kept, 1));
    EXPECT(are_equal(read, world.raw));
    ATTEMPT(run_batch(queue, &(VfsRequest){VFS_OP_CLOSE, .file = file}, &kept, 1));

    VfsRequest saving = {VFS_OP_SAVE, .devices = "saves", .path = "slot", .data = "new", .size = 3};
    put_text(OUT "/saves/slot", "old");
    UNTIL_DONE(run_batch(queue, &saving, &kept, 1))
    EXPECT(holds(vfs, "saves", "slot", bytes_of(is_made_but_unsynced() ? "new" : "old")));
    EXPECT(holds(vfs, "saves", "slot", bytes_of("new")));
}

/* Nothing is held back for a file that is renamed into place. */
static void move_in(const char *from, const char *to)
{
    copy_file(from, OUT "/next");
    put_folders_above(to);
    CHECK_EQUAL(rename(OUT "/next", to), 0);
}

/* A fault may put a change off until the next poll, or add others, but never lose one. */
static void expect_changes(VfsWatch *watch, const char *const *paths)
{
    const char *names = " ";
    for (int poll = 0; poll < 2; poll++) {
        VfsListing changes;
        ATTEMPT(vfs_watch_poll(watch, &changes));
        for (size_t i = 0; i < changes.count; i++)
            names = text("%s%s ", names, changes.entries[i].name);
        vfs_listing_free(&changes);
    }
    for (; *paths; paths++)
        EXPECT(strstr(names, text(" %s ", *paths)));
}

void play_watched_folder(const char *folder)
{
    Vfs *vfs = world_enter();
    VfsWatch *watch = NULL;
    move_in("source/RAW", OUT "/file");
    CHECK_EQUAL(symlink("file", OUT "/link"), 0);
    OK(vfs_mount(vfs, folder, NULL, NULL));
    ATTEMPT(vfs_watch(vfs, NULL, &watch));
    move_in("source/RAW", OUT "/new/a");
    expect_changes(watch, (const char *[]){"new", "new/a", NULL});
    move_in("source/RAW", OUT "/new/b");
    move_in("source/TEXT", OUT "/file");
    expect_changes(watch, (const char *[]){"file", "link", "new/b", NULL});
}

void play_watched_paks(const char *pattern)
{
    Vfs *vfs = world_enter();
    VfsWatch *watch = NULL;
    move_in("in/none.vfs", OUT "/base.vfs");
    OK(vfs_mount(vfs, pattern, &(VfsMountOptions){.devices = "pak:disk"}, NULL));
    ATTEMPT(vfs_watch(vfs, NULL, &watch));
    move_in("patched/a.vfs", OUT "/a.vfs");
    expect_changes(watch, (const char *[]){"RAW", "TEXT", "a/link", NULL});
    EXPECT(holds(vfs, NULL, "TEXT", world.newer_text));
}
