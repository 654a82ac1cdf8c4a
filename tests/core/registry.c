/* Plugins, devices, aliases and options, changed while the program runs. */
#include "test.h"
#include "vfs_plugin.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#define XOR_MODULE MODULE_FOLDER "/xor" MODULE_SUFFIX

TEST(the_same_paths_read_the_same_whatever_default_is)
{
    put_text("assets/maps/one.txt", "first");
    put_text("assets/empty", "");
    OK(pack(start(""), "assets", "assets/game.vfs", NULL));
    const char *const lists[] = {"disk", "pak:disk", "memory:pak:disk", "memory:disk"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        Vfs *vfs = start(text("[device disk]\nroot = assets\n[aliases]\ndefault = %s\n", lists[i]));
        CHECK_TEXT(load(vfs, NULL, "maps/one.txt"), "first");
        CHECK_TEXT(load(vfs, NULL, "\\maps\\.\\x/..//one.txt"), "first");
        CHECK_TEXT(load(vfs, NULL, "empty"), "");
        CHECK_TEXT(load(vfs, NULL, "maps/One.txt"), text("%s: maps/One.txt: not found", lists[i]));
        CHECK_TEXT(load(vfs, NULL, "maps"), text("%s: maps: is a folder", lists[i]));
        CHECK_TEXT(list(vfs, NULL, "maps/"), "one.txt");
    }
}

TEST(an_optional_plugin_loads_at_its_first_use)
{
    put_text("vfs.conf",
             PLUGINS_SECTION "optional = absent, not_a_plugin, xor\n[device xor]\nmask = 32\n");
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    OK(save(adopt(vfs), "disk", "file", "shout"));
    CHECK(!module_is_loaded(XOR_MODULE));
    CHECK_TEXT(load(vfs, "xor:disk", "file"), "SHOUT");
    CHECK(module_is_loaded(XOR_MODULE));
}

TEST(an_unloaded_plugin_stays_until_its_last_file_closes)
{
    Vfs *vfs = start("");
    CHECK_MENTIONS(load(vfs, "xor:memory", "file"), "unknown device \"xor\"|[plugins]");
    OK(vfs_load_plugin(vfs, "xor"));
    OK(save(vfs, "xor:memory", "file", "secret"));
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "xor:memory", "file", VFS_READ, &file));

    OK(vfs_unload_plugin(vfs, "xor"));
    CHECK_MENTIONS(load(vfs, "xor:memory", "file"), "unknown device \"xor\"");
    char content[7] = "";
    OK(vfs_read(file, content, 6, NULL));
    CHECK_TEXT(content, "secret");
    CHECK(module_is_loaded(XOR_MODULE));
    OK(vfs_close(file));
    CHECK(!module_is_loaded(XOR_MODULE));

    OK(vfs_load_plugin(vfs, XOR_MODULE));
    CHECK_TEXT(load(vfs, "xor:memory", "file"), "secret");
    FAILS(vfs_unload_plugin(vfs, "absent"), NOT_FOUND, "absent");
    FAILS(vfs_load_plugin(vfs, "absent"), PLUGIN, "absent" MODULE_SUFFIX);
    Bytes disk = get_bytes(PLUGIN_FOLDER "/disk" MODULE_SUFFIX);
    put_bytes("twin" MODULE_SUFFIX, disk.data, disk.size);
    FAILS(vfs_load_plugin(vfs, "./twin" MODULE_SUFFIX), EXISTS, "\"disk\" already");
    CHECK_TEXT(load(vfs, "disk", "absent"), "disk: absent: not found");
}

/* A source with only the three required slots, which gives one byte at a time. */
typedef struct Echo {
    atomic_int inside;
    atomic_bool overlapped;
} Echo;

static VfsStatus echo_open(VfsHandle *file, const char *path)
{
    (void)snprintf(file->state, 64, "%s", path);
    return strcmp(path, "absent") == 0 ? VFS_ERROR_NOT_FOUND : VFS_OK;
}

static VfsStatus echo_size(VfsHandle *file, uint64_t *out)
{
    *out = strlen(file->state);
    return VFS_OK;
}

static VfsStatus echo_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    Echo *echo = file->layer->plugin->context;
    (void)size;
    if (echo->inside++ > 0)
        echo->overlapped = true;
    sched_yield();
    if ((*got = offset < strlen(file->state)) > 0)
        *(char *)buffer = ((const char *)file->state)[offset];
    echo->inside--;
    return VFS_OK;
}

static const VfsFileDevice echo_device = {.struct_size = offsetof(VfsFileDevice, write),
                                          .name = "echo",
                                          .roles = VFS_ROLE_SOURCE,
                                          .handle_bytes = 64,
                                          .open = echo_open,
                                          .size = echo_size,
                                          .read = echo_read};

TEST(a_program_adds_and_removes_a_device_of_its_own)
{
    Echo echo = {0};
    Vfs *vfs = start("");
    Vfs *other = start("");
    OK(vfs_add_device(vfs, &echo_device, &echo));
    CHECK_TEXT(load(vfs, "memory:echo", "a/b"), "a/b");
    CHECK_MENTIONS(load(other, "echo", "a/b"), "unknown device");
    VfsStat stat;
    OK(vfs_stat(vfs, "echo", "four", &stat));
    CHECK_EQUAL(stat.size, 4);
    FAILS(vfs_stat(vfs, "echo", "absent", &stat), NOT_FOUND, "echo: absent: not found");
    FAILS(save(vfs, "memory:echo", "a", "x"), READ_ONLY, "echo is read-only");
    FAILS(vfs_remove(vfs, "echo", "a"), READ_ONLY, "");
    CHECK_MENTIONS(list(vfs, "echo", ""), "cannot list");

    FAILS(vfs_add_device(vfs, &echo_device, &echo), EXISTS, "echo");
    FAILS(vfs_add_device(vfs, &(VfsFileDevice){.name = "x"}, NULL), PLUGIN, "struct_size");
    OK(vfs_remove_device(vfs, "echo"));
    CHECK_MENTIONS(load(vfs, "memory:echo", "a/b"), "unknown device");
    FAILS(vfs_remove_device(vfs, "tree"), ARGUMENT, "cannot be removed");
}

static void *load_echoes(void *vfs)
{
    for (int i = 0; i < 200; i++) {
        VfsBlob blob;
        bool loaded = vfs_load(vfs, "echo", "word", &blob) == VFS_OK && blob.size == 4;
        vfs_blob_free(&blob);
        if (!loaded)
            return NULL;
    }
    return vfs;
}

TEST(the_core_locks_for_a_device_that_is_not_thread_safe)
{
    Echo echo = {0};
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &echo_device, &echo));
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, load_echoes, vfs) == 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result = NULL;
        CHECK(pthread_join(threads[i], &result) == 0 && result == vfs);
    }
    CHECK(!echo.overlapped);
}

static VfsStatus start_echo(VfsPlugin *plugin)
{
    static Echo echo;
    plugin->context = &echo;
    return plugin->host->add_device(plugin, &echo_device);
}

TEST(a_linked_plugin_can_be_named_in_the_config)
{
    put_text("vfs.conf", "[plugins]\nload = echo\n[aliases]\ndefault = echo\n");
    const VfsLinkedPlugin plugins[] = {{"echo", start_echo}, {0}};
    Vfs *vfs = NULL;
    OK(vfs_create_with(&(VfsCreateOptions){.config_path = "vfs.conf", .plugins = plugins}, &vfs));
    CHECK_TEXT(load(adopt(vfs), NULL, "hello"), "hello");
}

TEST(an_alias_changes_for_new_files_only_and_a_bad_change_is_refused)
{
    Vfs *vfs = start("[aliases]\nsave = memory\ncached = memory:save\n");
    OK(save(vfs, "memory", "slot", "in memory"));
    put_text("slot", "on disk");
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "save", "slot", VFS_READ, &file));
    CHECK_TEXT(load(vfs, "cached", "slot"), "in memory");

    OK(vfs_set_alias(vfs, "save", "disk"));
    CHECK_TEXT(load(vfs, "cached", "slot"), "on disk");
    char content[10] = "";
    OK(vfs_read(file, content, 9, NULL));
    CHECK_TEXT(content, "in memory");

    FAILS(vfs_set_alias(vfs, "save", "cached"), CONFIG, "alias loop");
    FAILS(vfs_set_alias(vfs, "save", "dsk"), PLUGIN, "\"disk\"");
    FAILS(vfs_set_alias(vfs, "pak", "disk"), CONFIG, "is a device");
    CHECK_TEXT(load(vfs, "save", "slot"), "on disk");
    OK(vfs_set_alias(vfs, "save", NULL));
    CHECK_MENTIONS(load(vfs, "save", "slot"), "unknown device \"save\"");
}

TEST(options_and_instances_can_be_set_from_code)
{
    put_text("one/file", "1");
    put_text("two/file", "2");
    Vfs *vfs = start("[device disk]\nroot = one\n");
    OK(save(vfs, "memory", "kept", "yes"));
    CHECK_TEXT(load(vfs, "memory:disk", "file"), "1");
    OK(vfs_set_option(vfs, "disk", "root", "two"));
    CHECK_TEXT(load(vfs, "memory:disk", "file"), "2");
    CHECK_TEXT(load(vfs, "memory", "kept"), "yes");

    OK(vfs_set_option(vfs, "host", "type", "disk"));
    CHECK_TEXT(load(vfs, "host", "one/../two/file"), "2");
    OK(vfs_set_option(vfs, "disk", "root", NULL));
    CHECK_TEXT(load(vfs, "disk", "one/file"), "1");
    FAILS(vfs_set_option(vfs, "disk", "rooot", "x"), CONFIG, "\"root\"");
    FAILS(vfs_set_option(vfs, "memory", "budget", "-1"), CONFIG, "not a size");
    FAILS(vfs_set_option(vfs, "dusk", "root", "x"), PLUGIN, "\"disk\"");
}

typedef struct Gate {
    atomic_bool entered;
    atomic_bool open;
} Gate;

static VfsStatus wait_at_gate(VfsLayer *layer)
{
    Gate *gate = layer->plugin->context;
    gate->entered = true;
    for (int waited_ms = 0; !gate->open && waited_ms < 10000; waited_ms++)
        usleep(1000);
    return gate->open ? VFS_OK : VFS_ERROR_IO;
}

static void *open_gated_stack(void *vfs)
{
    VfsStat stat;
    return vfs_stat(vfs, "gate:memory", "", &stat) == VFS_OK ? vfs : NULL;
}

TEST(a_reader_does_not_wait_for_another_stack_to_open)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "gate",
                                         .roles = VFS_ROLE_FILTER,
                                         .create = wait_at_gate};
    Gate gate = {0};
    Vfs *vfs = start("[aliases]\ndefault = memory\n");
    OK(save(vfs, NULL, "file", "here"));
    OK(vfs_add_device(vfs, &device, &gate));
    OK(vfs_set_alias(vfs, "unrelated", "disk"));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, open_gated_stack, vfs) == 0);
    while (!gate.entered)
        sched_yield();
    const char *content = load(vfs, NULL, "file");
    gate.open = true;
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0 && result == vfs);
    CHECK_TEXT(content, "here");
}

static VfsStatus vanish(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    (void)offset, (void)buffer, (void)size;
    *got = 0;
    return vfs_fail(file->host, VFS_ERROR_NOT_FOUND, "it is gone");
}

TEST(a_file_that_goes_while_it_is_open_is_never_taken_for_a_missing_one)
{
    Vfs *vfs = start("");
    VfsFileDevice device = echo_device;
    device.read = vanish;
    OK(vfs_add_device(vfs, &device, NULL));
    VfsBlob blob;
    FAILS(vfs_load(vfs, "echo", "file", &blob), IO, "it is gone");
    FAILS(vfs_load(vfs, "memory:echo", "file", &blob), IO, "it is gone");
    FAILS(vfs_mount(vfs, "file", &(VfsMountOptions){.devices = "pak:echo"}, NULL), IO, "is gone");
}

TEST(a_plugin_that_cannot_be_loaded_is_named_when_no_other_reads_a_source)
{
    put_text("broken" MODULE_SUFFIX, "no shared object");
    put_text("unknown", "some archive");
    put_text("vfs.conf", PLUGINS_SECTION "optional = ./broken" MODULE_SUFFIX "\n");
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    FAILS(vfs_mount(adopt(vfs), "unknown", NULL, NULL), PLUGIN, "not an archive|plugin \"broken\"");
    FAILS(vfs_mount(vfs, "odd://place", NULL, NULL), PLUGIN, "such a location|plugin \"broken\"");
}

typedef struct Visits {
    Vfs *vfs;
    int count;
} Visits;

static void add_one_more(void *context, const VfsFileDevice *device, const char *origin)
{
    (void)device, (void)origin;
    Visits *visits = context;
    VfsFileDevice added = {.struct_size = sizeof added, .roles = VFS_ROLE_FILTER};
    added.name = text("added%d", visits->count++);
    CHECK(visits->count < 100);
    OK(vfs_add_device(visits->vfs, &added, NULL));
}

TEST(devices_that_are_added_during_a_visit_are_not_visited)
{
    Visits visits = {start(""), 0};
    OK(vfs_each_device(visits.vfs, add_one_more, &visits));
    CHECK(visits.count > 3);
}
