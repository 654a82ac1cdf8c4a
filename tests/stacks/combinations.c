/* Every filter, pair and triple of filters, over both sources, and with a pak above and below. */
#include "web.h"

/* Empty, one byte, a boundary of every filter's blocks, and several blocks. */
static const size_t sizes[] = {0, 1, 16384, 34567};
static Bytes models[COUNT(sizes)];

static VfsQueue *queue; /* if set, the files are written and read through it */

#define STEPS 12

static Vfs *prepare(void)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        models[i] = make_bytes(i % 2 ? TEXTURE_NUMBERS : TEXTURE_PROSE, sizes[i], i);
        put_bytes(text("plain/%zu", i), models[i].data, models[i].size);
    }
    return start_with_filters();
}

static void write_models(Vfs *vfs, const char *devices)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        if (queue) {
            write_async(queue, devices, text("%zu", i), models[i]);
            continue;
        }
        VfsFile *file = NULL;
        size_t split = sizes[i] / 3;
        OK(vfs_open(vfs, devices, text("%zu", i), VFS_WRITE | VFS_NO_SYNC, &file));
        OK(vfs_write(file, models[i].data, split));
        OK(vfs_write(file, models[i].data + split, sizes[i] - split));
        OK(vfs_close(file));
    }
}

static void check_models(Vfs *vfs, const char *devices)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        if (queue)
            check_async_reads(queue, devices, text("%zu", i), models[i]);
        else
            check_random_reads(vfs, devices, text("%zu", i), models[i], STEPS);
    }
    VfsStat stat;
    OK(vfs_stat(vfs, devices, "3", &stat));
    CHECK_EQUAL(stat.size, sizes[3]);
    CHECK(holds(vfs, devices, "3", models[3]));
}

static const char *output = "a.vfs";

static void pack_through(Vfs *vfs, const char *source, const char *devices)
{
    VfsPackOptions options = {.struct_size = sizeof options,
                              .allows_plain = true,
                              .source = source,
                              .output = output,
                              .devices = devices,
                              .codec = "none",
                              .block_bytes = 8192,
                              .threads = 1};
    OK(vfs_pack(vfs, &options, NULL));
    OK(vfs_set_option(vfs, "pak", "archives", "a.vfs")); /* so that stacks open the new one */
}

static void check_over_memory(Vfs *vfs, const char *filters)
{
    write_models(vfs, text("%s:memory", filters));
    check_models(vfs, text("%s:memory", filters));
}

static void check_over_disk_and_pak(Vfs *vfs, const char *filters)
{
    write_models(vfs, text("%s:disk", filters));
    check_models(vfs, text("%s:disk", filters));
    pack_through(vfs, "files", "memory");
    check_models(vfs, text("%s:pak:memory", filters));
}

static void check_under_pak(Vfs *vfs, const char *filters)
{
    pack_through(vfs, "plain", text("%s:memory", filters));
    check_models(vfs, text("pak:%s:memory", filters));
}

static void check_filters(Vfs *vfs, const char *filters)
{
    check_over_memory(vfs, filters);
    check_over_disk_and_pak(vfs, filters);
    check_under_pak(vfs, filters);
}

static void check_pairs(Vfs *vfs)
{
    for (const char *const *top = built_filters(); *top; top++) {
        check_filters(vfs, *top);
        for (const char *const *bottom = built_filters(); *bottom; bottom++)
            if (!sweep_skips())
                check_filters(vfs, text("%s:%s", *top, *bottom));
    }
}

TEST(every_filter_and_pair_of_filters_agrees_with_an_array)
{
    check_pairs(prepare());
}

TEST(every_filter_and_pair_of_filters_agrees_with_an_array_asynchronously)
{
    Vfs *vfs = prepare();
    queue = queue_of(vfs);
    check_pairs(vfs);
}

static void check_over_net(Vfs *vfs, const char *filters)
{
    write_models(vfs, text("%snet", filters));
    check_models(vfs, text("%snet", filters));
    /* The output is a whole URL, in which nocase has no folders to search. */
    pack_through(vfs, "plain", strcmp(filters, "nocase:") == 0 ? "net" : text("%snet", filters));
    check_models(vfs, text("pak:%snet", filters));
}

TEST(every_filter_agrees_with_an_array_over_net_also_asynchronously)
{
    NEEDS_NGINX();
    Vfs *vfs = prepare();
    output = text("%s/a.vfs", use_webdav(vfs));
    for (int round = 0; round < 2; round++, queue = queue_of(vfs)) {
        check_over_net(vfs, "");
        for (const char *const *filter = built_filters(); *filter; filter++)
            check_over_net(vfs, text("%s:", *filter));
    }
}

/* The sanitizers make this too slow to do in full, so they set a stride. */
static void check_triples(void (*check)(Vfs *vfs, const char *filters))
{
    const char *stride_text = getenv("VFS_TEST_STRIDE");
    size_t stride = stride_text ? strtoul(stride_text, NULL, 10) : 1;
    const char *const *filters = built_filters();
    size_t count = 0;
    while (filters[count])
        count++;
    Vfs *vfs = prepare();
    for (size_t i = 0; i < count * count * count; i += stride)
        check(vfs, text("%s:%s:%s", filters[i % count], filters[i / count % count],
                        filters[i / count / count]));
}

TEST(every_triple_of_filters_agrees_with_an_array_over_disk_and_pak)
{
    check_triples(check_over_disk_and_pak);
}

TEST(every_triple_of_filters_agrees_with_an_array_over_memory)
{
    check_triples(check_over_memory);
}

static void check_over_memory_asynchronously(Vfs *vfs, const char *filters)
{
    queue = queue ? queue : queue_of(vfs);
    check_over_memory(vfs, filters);
}

TEST(every_triple_of_filters_agrees_with_an_array_asynchronously)
{
    check_triples(check_over_memory_asynchronously);
}

TEST(every_triple_of_filters_agrees_with_an_array_under_pak)
{
    check_triples(check_under_pak);
}

TEST(a_pak_on_disk_works_above_and_below_every_filter)
{
    Vfs *vfs = prepare();
    for (const char *const *filter = built_filters(); *filter; filter++) {
        remove_tree("files");
        write_models(vfs, text("%s:disk", *filter));
        OK(pack(vfs, "files", "files/a.vfs", NULL));
        OK(vfs_set_option(vfs, "pak", "archives", "a.vfs"));
        check_models(vfs, text("%s:pak:disk", *filter));

        VfsPackOptions options = {
            .source = "plain", .output = "files/a.vfs", .devices = text("%s:disk", *filter)};
        OK(vfs_pack(vfs, &options, NULL));
        OK(vfs_set_option(vfs, "pak", "archives", "a.vfs"));
        check_models(vfs, text("pak:%s:disk", *filter));
        if (strcmp(*filter, "zip") == 0)
            continue; /* a mount takes it for an archive */
        VfsMount *mount = NULL;
        OK(vfs_mount(vfs, "files/a.vfs", NULL, &mount)); /* finds the filter by the content */
        check_models(vfs, "tree");
        OK(vfs_unmount(vfs, mount));
    }
}
