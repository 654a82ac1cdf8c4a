#include "../plugins/zip_builder.h"
#include "scenarios.h"
#include "vfs_bytes.h"

#include <unistd.h>

#define MAX_PLUGINS 32
#define ID_HEADER_BYTES 12
#define ZIP_DEFLATE 8

World world;
static const char *config;
static VfsLinkedPlugin plugins[MAX_PLUGINS];

Bytes bytes_of(const char *string)
{
    return (Bytes){(uint8_t *)text("%s", string), strlen(string)};
}

bool are_equal(Bytes one, Bytes other)
{
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

static void put(const char *path, Bytes content)
{
    put_bytes(path, content.data, content.size);
}

void copy_file(const char *from, const char *to)
{
    put(to, get_bytes(from));
}

/* A WAD or a Quake PAK with one entry. */
static void put_id_archive(const char *path, bool is_wad)
{
    Bytes header = {scratch(ID_HEADER_BYTES), ID_HEADER_BYTES};
    Bytes record = {scratch(64), is_wad ? 16 : 64};
    uint64_t table_offset = ID_HEADER_BYTES + world.text.size;
    memcpy(header.data, is_wad ? "PWAD" : "PACK", 5);
    vfs_put_number(header.data + 4,
                   is_wad ? 1 | table_offset << 32 : table_offset | (uint64_t)record.size << 32, 8);
    memcpy(record.data + (is_wad ? 8 : 0), "TEXT", 5);
    vfs_put_number(record.data + (is_wad ? 0 : 56),
                   ID_HEADER_BYTES | (uint64_t)world.text.size << 32, 8);
    put(path, joined(joined(header, world.text), record));
}

static void put_folders(void)
{
    world.text = make_bytes(TEXTURE_PROSE, 9000, 1);
    world.raw = make_bytes(TEXTURE_NOISE, 700, 2);
    world.newer_text = spliced(world.text, 5000, 10, bytes_of("an edit"));
    put("source/TEXT", world.text);
    put("source/RAW", world.raw);
    put("source/a/copy", world.text);
    CHECK_EQUAL(symlink("../RAW", "source/a/link"), 0);
    put_text("stale/TEXT", "stale");
    put("newer/TEXT", world.newer_text);
    put("newer/a/copy", world.text);
    world.numbers = make_bytes(TEXTURE_NUMBERS, 2000, 6);
    put("single/NUMBERS", world.numbers);
    world.big = make_bytes(TEXTURE_PROSE, 600000, 5);
    put("large/BIG", world.big);
    put("large/TEXT", world.text);
    put("large/RAW", world.raw);
    put_text("more/b/added", "added");
}

static void put_paks(Vfs *vfs)
{
    const char *base = "in/none.vfs";
    VfsPackOptions options = {.source = "source", .output = base, .codec = "none"};
    OK(vfs_pack(vfs, &options, NULL));
    OK(pack(vfs, "large", "in/big.vfs", NULL));
    VfsPackOptions v1 = {.source = "source", .output = "in/v1.vfs", .format_version = 1};
    OK(vfs_pack(vfs, &v1, NULL));
    VfsPackOptions patch = {
        .source = "newer", .output = "patched/a.vfs", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &patch, NULL));
    copy_file(base, "patched/base.vfs");
    put("in/program", joined(make_bytes(TEXTURE_NOISE, 3000, 3), get_bytes(base)));
    Bytes pak = get_bytes(base);
    if (is_built("zstd"))
        OK(vfs_save(vfs, "zstd:disk", "in/vfs.zstd", pak.data, pak.size));
    if (is_built("crypto"))
        OK(vfs_save(vfs, "crypto:disk", "in/vfs.crypto", pak.data, pak.size));
}

static void put_other_archives(void)
{
    ZipItem packed = {"TEXT", .content = world.text};
    if (is_built("gzip")) {
        packed.packed = deflated(world.text);
        packed.method = ZIP_DEFLATE;
    }
    Bytes zip = ZIP_OF(packed, {"a/RAW", .content = world.raw});
    put("in/a.zip", zip);
    put("in/zip.exe", joined(make_bytes(TEXTURE_NOISE, 3000, 4), zip));
    put_id_archive("in/a.wad", true);
    put_id_archive("in/a.pak", false);
    SHELL("tar -C source -cf in/a.tar . && gzip -k in/a.tar");
    shell("cd source && 7zz a ../in/a.7z TEXT RAW");
}

/* Opening a module takes a sanitizer milliseconds, so the rounds share them. play_start does not.
 */
static void link_plugins(void)
{
    char *rest = NULL;
    size_t count = 0;
    for (char *name = strtok_r(text("disk, memory, pak, " OPTIONAL_PLUGINS), ", ", &rest); name;
         name = strtok_r(NULL, ", ", &rest)) {
        CHECK(count + 1 < MAX_PLUGINS);
        plugins[count++] = (VfsLinkedPlugin){name, plugin_entry(PLUGIN_FOLDER, name)};
    }
}

void world_build(void)
{
    put_folders();
    link_plugins();
    /* Unloading it within a round would put its coverage counters through the faults. */
    plugin_entry(MODULE_FOLDER, "generic_disk");
    Vfs *vfs = start_with_filters();
    OK(vfs_set_option(vfs, "disk", "root", NULL));
    put_paks(vfs);
    if (is_built("zstd"))
        put_patch_chain(vfs);
    put_other_archives();
    /* The filters' sections stay, but "disk" takes host paths. */
    const char *filters = strstr(get_text("vfs.conf"), "[device buffered]");
    CHECK(filters);
    config = text("%s[workers]\ncount = 0\n[device saves]\ntype = disk\nroot = " OUT "/saves\n"
                  "[device assets]\ntype = disk\nroot = source\n",
                  filters);
    if (is_built("archive"))
        config = text("%s[device archive]\ncache_size = 4K\n", config);
    CHECK_EQUAL(setenv("TMPDIR", OUT, 1), 0);
}

Vfs *world_enter(void)
{
    Vfs *vfs = NULL;
    OK(round_create((VfsCreateOptions){.config_text = config, .plugins = plugins}, &vfs));
    return vfs;
}

void attempt_load(Vfs *vfs, const char *devices, const char *path, Bytes expected)
{
    VfsBlob blob;
    ATTEMPT(vfs_load(vfs, devices, path, &blob));
    bool has_right_bytes = are_equal((Bytes){blob.data, blob.size}, expected);
    vfs_blob_free(&blob);
    EXPECT(has_right_bytes);
}

void expect_usual_listing(VfsListing *listing)
{
    const char *names = "";
    for (size_t i = 0; i < listing->count; i++)
        names = text("%s%s:%d ", names, listing->entries[i].name, listing->entries[i].kind);
    vfs_listing_free(listing);
    EXPECT_USUAL(bytes_of(names));
}
