#include "test.h"
#include "vfs_plugin.h"

static const VfsOption typed_options[] = {
    {"flag", VFS_OPTION_BOOLEAN, "on", "a switch"},
    {"mode", VFS_OPTION_CHOICE, "small", "fast|small|smallest: how: to|pack"},
    {"level", VFS_OPTION_RANGE, NULL, "-5..22: the level"},
    {"size", VFS_OPTION_RANGE, "1M", "4K..: the size"},
    {0}};

static bool is_aligned(const void *state)
{
    return (uintptr_t)state % _Alignof(max_align_t) == 0;
}

static VfsStatus note_numbers(VfsLayer *layer)
{
    int64_t *numbers = layer->plugin->context;
    for (size_t i = 0; typed_options[i].name; i++)
        numbers[i] = layer->host->option_number(layer, typed_options[i].name);
    return is_aligned(layer->state) ? VFS_OK : VFS_ERROR_PLUGIN;
}

static VfsStatus open_if_aligned(VfsHandle *file, const char *path)
{
    return is_aligned(file->state) ? vfs_open_below(file, path) : VFS_ERROR_PLUGIN;
}

static const VfsFileDevice typed = {.struct_size = sizeof typed,
                                    .name = "typed",
                                    .roles = VFS_ROLE_FILTER,
                                    .layer_bytes = 3,
                                    .handle_bytes = 5,
                                    .options = typed_options,
                                    .create = note_numbers,
                                    .open = open_if_aligned};

TEST(booleans_choices_and_ranges_reach_a_device_as_numbers)
{
    static int64_t numbers[4];
    const struct {
        size_t option;
        const char *value;
        int64_t number;
    } cases[] = {{0, NULL, 1},
                 {0, "No", 0},
                 {0, "TRUE", 1},
                 {0, "0", 0},
                 {1, NULL, 1},
                 {1, "Fast", 0},
                 {1, "smallest", 2},
                 {2, NULL, 0},
                 {2, "-5", -5},
                 {2, "22", 22},
                 {3, NULL, 1 << 20},
                 {3, "4096", 4096},
                 {3, "8 GiB", INT64_C(8) << 30}};
    put_text("file", "here");
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &typed, numbers));
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(vfs_set_option(vfs, "typed", typed_options[cases[i].option].name, cases[i].value));
        CHECK_TEXT(load(vfs, "typed:disk", "file"), "here");
        CHECK_EQUAL(numbers[cases[i].option], cases[i].number);
    }
}

TEST(the_core_refuses_a_value_that_an_option_does_not_accept)
{
    const char *const cases[][3] = {{"flag", "y", "typed.flag must be yes or no, not \"y\""},
                                    {"flag", "", "no value"},
                                    {"mode", "smal", "must be fast, small or smallest"},
                                    {"mode", "pack", "must be fast"},
                                    {"mode", "fast|small", "must be fast"},
                                    {"level", "23", "must be from -5 to 22"},
                                    {"level", "-6", "must be from -5 to 22"},
                                    {"level", "1.5", "must be from -5 to 22"},
                                    {"level", "18446744073709551615", "must be from"},
                                    {"size", "4095", "must be from 4K up"}};
    put_text("vfs.conf", PLUGINS_SECTION "optional = typed\n[device typed]\nlevel = 99");
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    OK(vfs_add_device(adopt(vfs), &typed, NULL));
    FAILS(vfs_check(vfs, NULL, NULL), CONFIG, "vfs.conf:6: typed.level must be from -5 to 22");
    for (size_t i = 0; i < COUNT(cases); i++)
        FAILS(vfs_set_option(vfs, "typed", cases[i][0], cases[i][1]), CONFIG, cases[i][2]);
}

TEST(an_option_that_is_declared_wrongly_is_refused_with_its_device)
{
    const VfsOption wrong[][2] = {{{"x", VFS_OPTION_CHOICE, NULL, NULL}},
                                  {{"x", VFS_OPTION_CHOICE, NULL, "how to pack"}},
                                  {{"x", VFS_OPTION_CHOICE, "c", "a|b: which"}},
                                  {{"x", VFS_OPTION_RANGE, NULL, "the level"}},
                                  {{"x", VFS_OPTION_RANGE, NULL, "9..1: the level"}},
                                  {{"x", VFS_OPTION_RANGE, "0", "1..9: the level"}},
                                  {{"x", VFS_OPTION_BOOLEAN, "maybe", NULL}}};
    Vfs *vfs = start("");
    for (size_t i = 0; i < COUNT(wrong); i++) {
        VfsFileDevice device = typed;
        device.options = wrong[i];
        FAILS(vfs_add_device(vfs, &device, NULL), PLUGIN, "the option typed.x");
    }
}
