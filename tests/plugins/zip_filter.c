/* "zip" as a filter on zips of one entry. The stack suites cover the rest. */
#include "zip_builder.h"

#include <time.h>

/* For an entry called "slot", whose first extra field is its time. */
static bool has_zip64_header(Bytes zip)
{
    const uint8_t *second_field = zip.data + 30 + strlen("slot") + 9;
    return zip.data[28] > 9 && memcmp(second_field, "\1\0\x10\0", 4) == 0;
}

TEST(other_tools_open_what_the_zip_filter_writes)
{
    Vfs *vfs = start("");
    const size_t sizes[] = {0, 1, 300000, 1200000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        Bytes content = make_bytes(i < 3 ? TEXTURE_PROSE : TEXTURE_NOISE, sizes[i], 1);
        put_bytes("expected", content.data, content.size);
        OK(vfs_save(vfs, "zip:disk", "saves/slot", content.data, content.size));
        CHECK_TEXT(SHELL("unzip -Z1 saves/slot"), "slot\n");
        SHELL("unzip -p saves/slot | cmp - expected && 7zz e -so saves/slot | cmp - expected");
        SHELL("cat saves/slot | bsdtar -xOf - | cmp - expected");
        CHECK(i != 2 || !is_built("gzip") || get_bytes("saves/slot").size < 100000);
        /* With the zip64 field, Java's ZipInputStream would fail on an entry this small. */
        CHECK(!has_zip64_header(get_bytes("saves/slot")));
    }
}

TEST(above_a_filter_a_long_entry_is_ready_for_4_gib_and_a_short_one_is_plain)
{
    NEEDS("lz4");
    Vfs *vfs = start("");
    const size_t sizes[] = {1000, 1200000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        Bytes content = make_bytes(TEXTURE_NOISE, sizes[i], 1);
        put_bytes("expected", content.data, content.size);
        OK(vfs_save(vfs, "zip:lz4:disk", "slot", content.data, content.size));
        CHECK(holds(vfs, "zip:lz4:disk", "slot", content));
        SHELL("vfs -d lz4:disk cat slot | tee plain.zip | bsdtar -xOf - | cmp - expected");
        SHELL("unzip -p plain.zip | cmp - expected && 7zz e -so plain.zip | cmp - expected");
        CHECK_EQUAL(has_zip64_header(get_bytes("plain.zip")), i);
    }
}

TEST(the_zip_filter_records_the_name_and_the_time)
{
    Vfs *vfs = start("");
    time_t before = time(NULL);
    OK(save(vfs, "zip:disk", "caf\xC3\xA9", "content"));
    Bytes zip = get_bytes("caf\xC3\xA9");
    for (int has_timestamp = 1; has_timestamp >= 0; has_timestamp--) {
        VfsStat stat;
        OK(mount_zip(vfs, zip));
        OK(vfs_stat(vfs, NULL, "caf\xC3\xA9", &stat));
        time_t modified = stat.modified_ns / 1000000000;
        CHECK(modified >= before - !has_timestamp && modified <= time(NULL));
        zip.data[zip.size - 22 - 9] = 'X';
    }
}

TEST(the_zip_filter_reads_any_zip_of_one_file_and_refuses_the_rest)
{
    Vfs *vfs = start("");
    VfsFile *file = NULL;
    OK(mount_zip(vfs, ZIP_OF({.name = "folder/"}, {"folder/any name", .text = "content"})));
    CHECK_TEXT(load(vfs, "zip:disk", "a.zip"), "content");
    OK(mount_zip(vfs, ZIP_OF({"a", .text = "1"}, {"b", .text = "2"})));
    FAILS(vfs_open(vfs, "zip:disk", "a.zip", VFS_READ, &file), FORMAT, "2 files|zip.archives");
    FAILS(vfs_open(vfs, "zip:disk", "vfs.conf", VFS_READ, &file), FORMAT, "not a zip");
}

TEST(the_zip_filter_stores_without_gzip_and_never_ignores_a_password)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = zip\n");
    CHECK_TEXT(SHELL("echo plain | vfs -d zip:disk put file && unzip -p file && "
                     "vfs -d zip:disk cat file"),
               "plain\nplain\n");
    CHECK_MENTIONS(shell("echo secret | vfs -d zip:disk -o zip.password=x put other").err,
                   "cannot encrypt");
    CHECK(!exists("other"));
}
