/* Methods that another plugin adds to zip by their numbers. */
#include "../plugins/zip_builder.h"

#define RUN_BYTES 250

static Vfs *start_with_plugins(const char *optional)
{
    put_text("vfs.conf", text(PLUGINS_SECTION "optional = %s\n", optional));
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    return adopt(vfs);
}

static ZipItem item_of_runs(const char *name, uint16_t method, size_t run_count)
{
    Bytes content = {scratch(run_count * RUN_BYTES), run_count * RUN_BYTES};
    Bytes packed = {scratch(run_count * 2), run_count * 2};
    for (size_t i = 0; i < run_count; i++) {
        packed.data[2 * i] = RUN_BYTES;
        packed.data[2 * i + 1] = (uint8_t)i;
        memset(content.data + i * RUN_BYTES, (uint8_t)i, RUN_BYTES);
    }
    return (ZipItem){.name = name, .content = content, .packed = packed, .method = method};
}

TEST(a_plugin_adds_a_zip_method_by_its_number)
{
    NEEDS("zip");
    Vfs *vfs = start_with_plugins("zip, absent, runs");
    ZipItem items[] = {item_of_runs("small", 200, 3), item_of_runs("large", 200, 2000),
                       item_of_runs("as-bzip2", 12, 3), item_of_runs("unfinished", 201, 3),
                       item_of_runs("unknown", 202, 3)};
    OK(mount_zip(vfs, build_zip(items, COUNT(items), (ZipLayout){0})));
    for (size_t i = 0; i < 3; i++) {
        CHECK(holds(vfs, NULL, items[i].name, items[i].content));
        check_random_reads(vfs, NULL, items[i].name, items[i].content, 10);
    }
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "unfinished", VFS_READ, &file), PLUGIN,
          "zip.method.201|lacks a slot");
    FAILS(vfs_open(vfs, NULL, "unknown", VFS_READ, &file), UNSUPPORTED,
          "method 202|add a plugin|zip.method.202");
    CHECK_MENTIONS(SHELL("vfs info a.zip"), "(200), added by a plugin|(202), not supported");
}

TEST(a_usual_method_loads_only_its_own_plugin)
{
    NEEDS("zip");
    NEEDS("gzip");
    put_text("vfs.conf", PLUGINS_SECTION "optional = zip, xor, gzip, runs\n");
    put_text("file", text("%500s", "text"));
    const char *loaded = SHELL("zip -q a.zip file && LD_DEBUG=files vfs -m a.zip cat file 2>&1 |"
                               " grep -oE '/(zip|xor|gzip|runs).so' | sort -u");
    CHECK_TEXT(loaded, "/gzip.so\n/zip.so\n");
}
