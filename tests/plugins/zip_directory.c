/* Finding a zip's directory, and the tree that its names make. */
#include "vfs_bytes.h"
#include "zip_builder.h"

#include <unistd.h>

static const ZipItem pair[] = {{"a", .text = "first"}, {"dir/b", .text = "second"}};

static Bytes pair_with(ZipLayout layout)
{
    return build_zip(pair, COUNT(pair), layout);
}

static void check_pair(Vfs *vfs, Bytes zip)
{
    OK(mount_zip(vfs, zip));
    CHECK_TEXT(walk(vfs, NULL), "a dir/ dir/b");
    CHECK_TEXT(load(vfs, NULL, "a"), "first");
    CHECK_TEXT(load(vfs, NULL, "dir/b"), "second");
}

static int64_t modified_ns(Vfs *vfs, const char *path)
{
    VfsStat stat;
    OK(vfs_stat(vfs, NULL, path, &stat));
    return stat.modified_ns;
}

TEST(a_zip_is_found_between_any_prefix_comment_and_trailer)
{
    Vfs *vfs = start("");
    Bytes decoy = ZIP_OF({"decoy", .text = "wrong"});
    Bytes empty = build_zip(NULL, 0, (ZipLayout){0});
    Bytes signatures = {scratch(65535), 65535};
    for (size_t i = 0; i + 4 <= signatures.size; i += 4)
        vfs_put_number(signatures.data + i, 0x06054B50, 4);
    const Bytes prefixes[] = {{0}, LITERAL("PK00"), make_bytes(TEXTURE_NOISE, 70000, 1), decoy};
    const Bytes comments[] = {{0}, decoy, empty, joined(empty, LITERAL("more")), signatures};
    const Bytes trailers[] = {{0}, LITERAL("\x1A"), {scratch(200000), 200000}};
    for (size_t i = 0; i < COUNT(prefixes) * COUNT(comments) * COUNT(trailers) * 4; i++) {
        size_t choice = i / 4;
        ZipLayout layout = {.prefix = prefixes[choice % COUNT(prefixes)],
                            .comment = comments[choice / COUNT(prefixes) % COUNT(comments)],
                            .trailer = trailers[choice / COUNT(prefixes) / COUNT(comments)],
                            .is_zip64 = i & 1};
        layout.offset_bias = i & 2 ? (int64_t)layout.prefix.size : 0;
        check_pair(vfs, pair_with(layout));
    }
}

TEST(a_zip_that_lost_its_stub_or_has_a_careless_end_record_mounts)
{
    Vfs *vfs = start("");
    check_pair(vfs, pair_with((ZipLayout){.offset_bias = 5000}));
    check_pair(vfs, pair_with((ZipLayout){.gap = LITERAL("padding")}));
    check_pair(vfs, pair_with((ZipLayout){.gap = LITERAL("PK\5\5\2\0ab"), .is_zip64 = true}));
    check_pair(vfs, pair_with((ZipLayout){.disk = 1}));
    Bytes zip = pair_with((ZipLayout){0});
    vfs_put_number(zip.data + zip.size - 10, 7, 4); /* the directory's size */
    check_pair(vfs, zip);
    zip = pair_with((ZipLayout){0});
    vfs_put_number(zip.data + zip.size - 6, UINT32_MAX, 4); /* its offset */
    check_pair(vfs, zip);
}

TEST(a_zip64_end_record_may_carry_data_of_any_length)
{
    Vfs *vfs = start("");
    const size_t sizes[] = {6, 2000, 70000, 900000, 3000000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        ZipLayout layout = {.is_zip64 = true, .extensible_data = {scratch(sizes[i]), sizes[i]}};
        vfs_put_number(layout.extensible_data.data, 0x65 | (uint64_t)(sizes[i] - 6) << 16, 6);
        check_pair(vfs, pair_with(layout));
        layout.prefix = LITERAL("a stub that the offsets do not count");
        if (sizes[i] < 1000000)
            check_pair(vfs, pair_with(layout));
    }
}

TEST(an_encrypted_directory_is_named_and_not_called_damage)
{
    Vfs *vfs = start("");
    Bytes zip = pair_with((ZipLayout){.is_zip64 = true, .extensible_data = {scratch(32), 32}});
    uint8_t *end64 = memmem(zip.data, zip.size, "PK\6\6", 4);
    end64[14] = 62; /* the version needed */
    check_pair(vfs, zip);
    uint8_t *directory = memmem(zip.data, zip.size, "PK\1\2", 4);
    memset(directory, 0xA5, (size_t)(end64 - directory));
    FAILS(mount_zip(vfs, zip), UNSUPPORTED, "directory|strong encryption");
}

TEST(an_empty_zip_is_an_empty_folder)
{
    Vfs *vfs = start("");
    const ZipLayout layouts[] = {{.disk = 0}, {.is_zip64 = true}, {.prefix = LITERAL("stub")}};
    for (size_t i = 0; i < COUNT(layouts); i++) {
        OK(mount_zip(vfs, build_zip(NULL, 0, layouts[i])));
        CHECK_TEXT(walk(vfs, NULL), "");
    }
}

TEST(a_count_that_overflowed_without_zip64_loses_no_entry)
{
    Vfs *vfs = start("");
    size_t count = 65536 + 3;
    ZipItem *items = scratch(count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i].name = items[i].text = text("%zu", i);
    Bytes zip = build_zip(items, count, (ZipLayout){0});
    OK(mount_zip(vfs, zip));
    CHECK_TEXT(load(vfs, NULL, "65538"), "65538");
    memset(zip.data + zip.size - 14, 0xFF, 4);
    OK(mount_zip(vfs, zip));
    CHECK_TEXT(load(vfs, NULL, "65538"), "65538");
}

/* The 4 GiB between the two entries is a hole in the file. */
TEST(offsets_that_overflowed_without_zip64_are_put_right)
{
    const ZipItem items[] = {
        {"a", .text = "first"}, {"near", .text = "the end"}, {"dir/b", .text = "second"}};
    Bytes zip = build_zip(items, COUNT(items), (ZipLayout){0});
    const size_t second = 30 + 1 + 5;
    const size_t third = second + 30 + 4 + 7;
    const uint64_t near = UINT32_MAX - 1000;
    uint8_t *record = memmem(zip.data + third, zip.size - third, "near", 4);
    vfs_put_number(record - 4, near, 4);
    FILE *file = fopen("wrapped.zip", "wb");
    CHECK(file && fwrite(zip.data, second, 1, file) && fseeko(file, (off_t)near, SEEK_SET) == 0);
    CHECK(fwrite(zip.data + second, third - second, 1, file));
    CHECK(fseeko(file, (off_t)third + ((off_t)1 << 32), SEEK_SET) == 0);
    CHECK(fwrite(zip.data + third, zip.size - third, 1, file) && fclose(file) == 0);
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "wrapped.zip", NULL, NULL));
    for (size_t i = 0; i < COUNT(items); i++)
        CHECK_TEXT(load(vfs, NULL, items[i].name), items[i].text);
}

TEST(a_zip_cut_anywhere_is_called_truncated_and_never_taken_for_the_zip_inside_it)
{
    Vfs *vfs = start("");
    Bytes inner = pair_with((ZipLayout){0});
    Bytes empty = build_zip(NULL, 0, (ZipLayout){0});
    const ZipItem items[] = {{"inner.zip", .content = inner}, {"empty.zip", .content = empty}};
    for (int is_zip64 = 0; is_zip64 < 2; is_zip64++) {
        Bytes zip = build_zip(items, COUNT(items), (ZipLayout){.is_zip64 = is_zip64});
        for (size_t size = 4; size < zip.size; size++)
            FAILS(mount_zip(vfs, (Bytes){zip.data, size}), DAMAGED, "a.zip|truncated");
    }
    Bytes commented = pair_with((ZipLayout){.comment = LITERAL("all files are whole")});
    check_pair(vfs, (Bytes){commented.data, commented.size - 1});
    FAILS(vfs_verify(vfs, NULL, "a.zip"), DAMAGED, "truncated inside its comment");
}

TEST(a_directory_that_lacks_entries_is_refused)
{
    Vfs *vfs = start("");
    Bytes zip = pair_with((ZipLayout){0});
    zip.data[zip.size - 22 - 46 - strlen("dir/b")] = 'X';
    FAILS(mount_zip(vfs, zip), DAMAGED, "directory is damaged|1 entries instead of 2");
}

TEST(each_end_of_a_spanned_zip_is_refused_by_name)
{
    Vfs *vfs = start("");
    Bytes noise = make_bytes(TEXTURE_NOISE, 150000, 1);
    put_bytes("noise", noise.data, noise.size);
    SHELL("zip -q -s 64k parts.zip noise && zip -q -fz -s 64k wide.zip noise");
    FAILS(vfs_mount(vfs, "parts.zip", NULL, NULL), UNSUPPORTED, "last part of a spanned");
    FAILS(vfs_mount(vfs, "wide.zip", NULL, NULL), UNSUPPORTED, "last part of a spanned");
    FAILS(vfs_mount(vfs, "parts.z01", NULL, NULL), UNSUPPORTED, "first part of a spanned");
}

TEST(the_directory_is_trusted_over_local_headers_and_padding_is_passed_over)
{
    Vfs *vfs = start("");
    Bytes padding = {scratch(4093), 4093};
    check_pair(vfs,
               ZIP_OF({"a", .text = "first", .local_name = "another", .extra = LITERAL("\0\0\0")},
                      {"dir/b", .text = "second", .local_extra = padding,
                       .extra = LITERAL("\1\0\x40\0cut short")}));
}

TEST(every_name_is_kept_inside_the_mount_as_unzip_keeps_it)
{
    Vfs *vfs = start("");
    const char *const cases[][2] = {{"/abs/a", "abs/ abs/a"},
                                    {"C:\\win\\b", "win/ win/b"},
                                    {"d:e", "d:e"},
                                    {"./x//y/../c", "x/ x/y/ x/y/c"},
                                    {"../../CREDITS", "CREDITS"},
                                    {"C:\\..\\\x82", "\xC3\xA9"},
                                    {"..a/b../...", "..a/ ..a/b../ ..a/b../..."},
                                    {"", "-"},
                                    {"/", ""},
                                    {"..", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(mount_zip(vfs, ZIP_OF({.name = cases[i][0]})));
        CHECK_TEXT(walk(vfs, NULL), cases[i][1]);
    }
    OK(mount_zip(vfs, ZIP_OF({"end\0", .name_bytes = 4}, {"in\0side", .name_bytes = 7})));
    CHECK_TEXT(walk(vfs, NULL), "end");
    FAILS(vfs_verify(vfs, NULL, "a.zip"), BAD_PATH, "holds a NUL");
}

TEST(folders_are_known_by_name_or_attribute_and_the_last_duplicate_wins)
{
    Vfs *vfs = start("");
    OK(mount_zip(vfs,
                 ZIP_OF({"a", .text = "old"}, {.name = "back\\"}, {"dos", .dos_attributes = 0x10},
                        {"file", .text = "kept", .dos_attributes = 0x10},
                        {"slash/", .method = 8, .packed = LITERAL("\3\0")},
                        {"unix", .unix_mode = 040755}, {"a", .text = "new"})));
    CHECK_TEXT(walk(vfs, NULL), "a back/ dos/ file slash/ unix/");
    CHECK_TEXT(load(vfs, NULL, "a"), "new");
    CHECK_MENTIONS(load(vfs, NULL, "dos"), "is a folder");
    CHECK_MENTIONS(load(vfs, NULL, "absent"), "not found");
}

static Bytes unicode_path_for(Bytes name)
{
    Bytes field = LITERAL("\x75\x70\x08\0\1....\xE2\x82\xAC");
    vfs_put_number(field.data + 5, crc_of(name), 4);
    return field;
}

TEST(a_name_is_utf8_if_it_can_be_and_otherwise_code_page_437)
{
    Vfs *vfs = start("");
    const struct {
        ZipItem item;
        const char *name;
    } cases[] = {
        {{"\xC3\xA9", .flags = 0x800}, "\xC3\xA9"},
        {{.name = "unflagged \xC3\xA9"}, "unflagged \xC3\xA9"},
        {{.name = "\x82 and \xDB, further on"}, "\xC3\xA9 and \xE2\x96\x88, further on"},
        {{"wrong flag \x82", .flags = 0x800}, "wrong flag \xC3\xA9"},
        {{"?", .extra = unicode_path_for(LITERAL("?"))}, "\xE2\x82\xAC"},
        {{"renamed", .extra = unicode_path_for(LITERAL("?"))}, "renamed"},
        {{.name = memset(scratch(2000), 0xDB, 2000)}, ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(mount_zip(vfs, build_zip(&cases[i].item, 1, (ZipLayout){0})));
        CHECK_TEXT(walk(vfs, NULL), cases[i].name);
    }
}

TEST(links_in_a_zip_open_by_path_but_only_inside_it)
{
    Vfs *vfs = start("");
    put_text("outside", "secret");
    OK(mount_zip(
        vfs, ZIP_OF({"dir/\x82", .text = "content"},
                    {"good", .text = "dir/\x82", .unix_mode = UNIX_LINK_MODE},
                    {"folder", .text = "dir", .unix_mode = UNIX_LINK_MODE},
                    {"out", .text = "../outside", .unix_mode = UNIX_LINK_MODE},
                    {"long", .text = memset(scratch(5000), 'a', 5000), .unix_mode = UNIX_LINK_MODE},
                    {"dangling", .text = "outside", .unix_mode = UNIX_LINK_MODE})));
    CHECK_TEXT(walk(vfs, NULL), "dir/ dir/\xC3\xA9");
    CHECK_TEXT(load(vfs, NULL, "good"), "content");
    CHECK_TEXT(load(vfs, NULL, "folder/\xC3\xA9"), "content");
    CHECK_MENTIONS(load(vfs, NULL, "out"), "leads out of the archive");
    CHECK_MENTIONS(load(vfs, NULL, "long"), "dangling");
    CHECK_MENTIONS(load(vfs, NULL, "dangling"), "dangling");
    OK(vfs_verify(vfs, NULL, "a.zip"));
}

TEST(an_entry_has_the_most_exact_of_its_times)
{
    Vfs *vfs = start("");
    const uint32_t leap_day = (uint32_t)(20 << 9 | 2 << 5 | 29) << 16 | 13 << 11 | 14 << 5 | 8;
    Bytes stamp = LITERAL("UT\5\0\3\0\0\0\xC0");
    Bytes ntfs = LITERAL("\x0A\0\x20\0\0\0\0\0\1\0\x18\0modifiedaccessedcreated.");
    vfs_put_number(ntfs.data + 12, 116444736000000000 + 12345, 8);
    OK(mount_zip(vfs, ZIP_OF({.name = "none"}, {"dos/", .dos_time = leap_day},
                             {"early", .dos_time = leap_day, .extra = stamp},
                             {"late", .dos_time = 92U << 25, .extra = stamp},
                             {"ntfs", .extra = joined(ntfs, stamp)})));
    CHECK_EQUAL(modified_ns(vfs, "none"), 0);
    CHECK_EQUAL(modified_ns(vfs, "dos"), INT64_C(951830056) * 1000000000);
    CHECK_EQUAL(modified_ns(vfs, "early"), INT64_C(-0x40000000) * 1000000000);
    CHECK_EQUAL(modified_ns(vfs, "late"), INT64_C(0xC0000000) * 1000000000);
    CHECK_EQUAL(modified_ns(vfs, "ntfs"), 1234500);
}

TEST(zips_overlay_in_a_plain_device_list_and_cannot_be_changed)
{
    Vfs *vfs = start("[device zip]\narchives = *.pk3\n");
    Bytes base = pair_with((ZipLayout){0});
    Bytes mod = ZIP_OF({"a", .text = "modded"});
    put_bytes("pak9.pk3", base.data, base.size);
    put_bytes("pak10.pk3", mod.data, mod.size);
    CHECK_TEXT(load(vfs, "zip:disk", "a"), "modded");
    CHECK_TEXT(load(vfs, "zip:disk", "dir/b"), "second");
    FAILS(save(vfs, "zip:disk", "a", "new"), READ_ONLY, "");
    FAILS(vfs_remove(vfs, "zip:disk", "a"), READ_ONLY, "");
}

TEST(info_says_what_a_zip_holds_and_needs)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = zip\n");
    const ZipItem items[] = {{"a", .text = "1", .method = 12},
                             {"b", .text = "22", .method = 98, .flags = 1}};
    Bytes zip = build_zip(items, COUNT(items), (ZipLayout){.prefix = LITERAL("stub")});
    put_bytes("setup.exe", zip.data, zip.size);
    CHECK_MENTIONS(
        SHELL("vfs info setup.exe | tr -s ' '"),
        "zip:disk|files: 2|file bytes: 3|starts at: 4|method: bzip2|missing plugin: bzip2"
        "|PPMd (98), not supported|encryption: ZipCrypto");
}

TEST(a_zip_of_any_tree_holds_that_tree)
{
    Vfs *vfs = start("");
    TreeModel model = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 6; round++) {
        model_edit(&model, &seed, 12);
        model_write(&model, text("tree%d", round));
        SHELL(text("cd tree%d && zip -qr %s %s - . | cat > ../tree.zip", round,
                   round % 2 && is_built("gzip") ? "-1" : "-0", round % 3 ? "-fz-" : ""));
        OK(mount_zip(vfs, get_bytes("tree.zip")));
        CHECK_TEXT(model_difference(vfs, NULL, &model, true), "");
    }
}
