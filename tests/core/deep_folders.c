/* Archives whose folders are nested very deep, above other mounts. */
#include "../plugins/zip_builder.h"
#include "vfs_plugin.h"

#include <stdatomic.h>

#define DEPTH 300

/* So many folders, each with a slash after it. */
static const char *nested(size_t depth)
{
    char *path = scratch(2 * depth + 1);
    for (size_t i = 0; i < depth; i++)
        memcpy(path + 2 * i, "a/", 3);
    return path;
}

static void put_zip(const char *path, Bytes zip)
{
    put_bytes(path, zip.data, zip.size);
}

static VfsStatus count_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    atomic_fetch_add((atomic_size_t *)layer->plugin->context, 1);
    return layer->host->stat(layer->below, path, detail, out);
}

static VfsStatus count_entry(void *count, const char *path, VfsKind kind)
{
    (void)path, (void)kind;
    ++*(size_t *)count;
    return VFS_OK;
}

TEST(a_walk_asks_a_deep_archive_about_each_folder_only_a_few_times)
{
    NEEDS("zip");
    static const VfsFileDevice counter = {.struct_size = sizeof counter,
                                          .name = "counter",
                                          .roles = VFS_ROLE_FILTER,
                                          .stat = count_stat};
    static atomic_size_t stat_count;
    put_zip("deep.zip", ZIP_OF({text("%sfile", nested(DEPTH)), .text = "x"}));
    put_text("lower/file", "y");
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &counter, &stat_count));
    OK(vfs_mount(vfs, "lower", NULL, NULL));
    OK(vfs_mount(vfs, "deep.zip", &(VfsMountOptions){.devices = "counter:zip:disk"}, NULL));
    size_t entry_count = 0;
    OK(vfs_walk(vfs, NULL, "", count_entry, &entry_count));
    CHECK_EQUAL(entry_count, DEPTH + 2);
    CHECK(stat_count < 20 * DEPTH);
}

typedef struct Probe {
    const char *path;
    bool is_found;
} Probe;

TEST(what_a_deep_archive_covers_does_not_depend_on_the_lookups_before)
{
    NEEDS("zip");
    const char *top = nested(100);
    const Probe probes[] = {
        {text("%sopen/x/low", top), true},     {text("%sopen/x/y/low", top), true},
        {text("%sopen/xy/low", top), false},   {text("%sopener/x/low", top), false},
        {text("%sope/x/low", top), false},     {text("%sopen/x/gone", top), false},
        {text("%sopen/z/x/low", top), false},  {text("%snew/x/low", top), true},
        {text("%sopen/x/gone.txt", top), true}};
    ZipItem lower[COUNT(probes)];
    for (size_t i = 0; i < COUNT(probes); i++)
        lower[i] = (ZipItem){probes[i].path, .text = "lower"};
    put_zip("lower.zip", build_zip(lower, COUNT(lower), (ZipLayout){0}));
    put_zip("upper.zip", ZIP_OF({text("%sopen/x/y/high", top), .text = ""},
                                {text("%sopen/x/gone" VFS_MARKER_SUFFIX, top), .text = ""},
                                {text("%sopen/xy", top), .text = "a file"},
                                {text("%sopen/z/x/high", top), .text = ""},
                                {text("%sopen/z" VFS_REPLACE_SUFFIX, top), .text = ""},
                                {text("%sopener" VFS_MARKER_SUFFIX, top), .text = ""},
                                {text("%sope", top), .text = "a file"}));
    const char *const limits[] = {NULL, "a/a, b"};
    for (size_t i = 0; i < COUNT(limits); i++) {
        Vfs *vfs = start("");
        OK(vfs_mount(vfs, "lower.zip", NULL, NULL));
        OK(vfs_mount(vfs, "upper.zip", &(VfsMountOptions){.only = limits[i]}, NULL));
        uint64_t seed = 1;
        for (int round = 0; round < 500; round++) {
            const Probe *probe = &probes[random_below(&seed, COUNT(probes))];
            CHECK_EQUAL(strcmp(load(vfs, NULL, probe->path), "lower") == 0, probe->is_found);
        }
    }
}
