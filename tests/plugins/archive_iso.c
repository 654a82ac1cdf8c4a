/* ISO images as mastering programs really write them, and damaged ones. */
#include "archive.h"
#include "archive_builder.h"

#define FOLDER(name, sector) ((IsoRecord){name, sector, ISO_SECTOR_BYTES, .flags = ISO_FOLDER})
#define CONTINUATION_BYTES 28

static Vfs *mounted(Iso iso)
{
    put_bytes("a.iso", iso.bytes.data, iso.bytes.size);
    return start_with_archive("a.iso", "");
}

static Iso iso_with_data(bool has_rock_ridge)
{
    Iso iso = iso_start(has_rock_ridge);
    iso_add(&iso, (IsoRecord){"DATA.TXT;1", 30, .text = "data"});
    return iso;
}

static uint8_t *sector_of(Iso iso, size_t number)
{
    return iso.bytes.data + number * ISO_SECTOR_BYTES;
}

static Bytes continuation(uint32_t sector, uint32_t size)
{
    Bytes field = {scratch(CONTINUATION_BYTES), CONTINUATION_BYTES};
    memcpy(field.data, "CE\x1C\1", 5);
    iso_put_both_orders(field.data + 4, sector);
    iso_put_both_orders(field.data + 20, size);
    return field;
}

TEST(files_that_share_a_serial_number_or_a_sector_keep_their_own_bytes)
{
    NEEDS("archive");
    Bytes attributes = {scratch(44), 44};
    memcpy(attributes.data, "PX\x2C\1", 5);
    iso_put_both_orders(iso_put_both_orders(attributes.data + 4, 0100444), 1);
    Iso iso = iso_start(true);
    iso_add(&iso, (IsoRecord){"A", 30, .fields = attributes, .text = "first"});
    iso_add(&iso, (IsoRecord){"B", 31, .fields = attributes, .text = "the second"});
    iso_add(&iso, (IsoRecord){"C", 31, 3, .fields = attributes});
    iso_add(&iso, (IsoRecord){"D", 31, 0, .fields = attributes});
    Vfs *vfs = mounted(iso);
    CHECK_TEXT(load(vfs, NULL, "A"), "first");
    CHECK_TEXT(load(vfs, NULL, "B"), "the second");
    CHECK_TEXT(load(vfs, NULL, "C"), "the");
    CHECK_TEXT(load(vfs, NULL, "D"), "");
}

TEST(no_byte_of_the_descriptor_matters_but_those_that_find_the_root)
{
    NEEDS("archive");
    Iso iso = iso_with_data(false);
    uint8_t *descriptor = sector_of(iso, 16);
    memset(descriptor + 6, ' ', 151);
    memset(descriptor + 162, ' ', ISO_SECTOR_BYTES - 162);
    memset(sector_of(iso, 17), 0, ISO_SECTOR_BYTES);
    CHECK_TEXT(load(mounted(iso), NULL, "DATA.TXT"), "data");
}

TEST(entries_may_lie_anywhere_and_in_any_order)
{
    NEEDS("archive");
    Iso iso = iso_start(false);
    iso_add(&iso, (IsoRecord){"EMPTY.;1", .sector = ISO_ROOT});
    iso_add(&iso, (IsoRecord){"FAR.;1", .sector = UINT32_MAX});
    iso_add(&iso, FOLDER("OUTER", 25));
    iso_add(&iso, FOLDER("TWIN", 22));
    iso_enter(&iso, 25);
    iso_add(&iso, FOLDER("INNER", 22));
    iso_enter(&iso, 22);
    iso_add(&iso, (IsoRecord){"F;1", 18, .attribute_blocks = 1, .text = "data"});
    iso_add(&iso, (IsoRecord){"F;1", 31, .flags = ISO_ASSOCIATED, .text = "resource fork"});
    Vfs *vfs = mounted(iso);
    CHECK_TEXT(walk(vfs, NULL), "EMPTY FAR OUTER/ OUTER/INNER/ OUTER/INNER/F TWIN/ TWIN/F");
    CHECK_TEXT(load(vfs, NULL, "OUTER/INNER/F"), "data");
    OK(vfs_verify(vfs, NULL, "a.iso"));
}

TEST(a_folder_of_the_wrong_size_has_just_its_own_entries)
{
    NEEDS("archive");
    static const uint32_t sizes[] = {0, 70, 102, 3 * ISO_SECTOR_BYTES};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        Iso iso = iso_start(false);
        iso_add(&iso, (IsoRecord){"D", 22, sizes[i], .flags = ISO_FOLDER});
        iso_enter(&iso, 22);
        iso_add(&iso, (IsoRecord){"A", 30, .text = "own"});
        if (sizes[i] < ISO_SECTOR_BYTES)
            memset(iso.bytes.data + iso.position, 'x', 4);
        iso_enter(&iso, 23);
        iso_add(&iso, (IsoRecord){"B", 31, .text = "another's"});
        CHECK_TEXT(walk(mounted(iso), NULL), "D/ D/A");
    }
}

TEST(a_root_that_gives_itself_no_size_is_not_empty)
{
    NEEDS("archive");
    Iso iso = iso_with_data(false);
    iso_put_both_orders(sector_of(iso, ISO_ROOT) + 10, 0);
    CHECK_TEXT(walk(mounted(iso), NULL), "DATA.TXT");
}

TEST(an_entry_that_cannot_be_read_fails_alone_and_is_reported)
{
    NEEDS("archive");
    const struct {
        IsoRecord record;
        VfsStatus status;
        const char *words;
    } cases[] = {
        {{"BAD", 200000, .size = 30000000}, VFS_ERROR_DAMAGED, "past the end"},
        {{"BAD", 63, .size = ISO_SECTOR_BYTES + 1}, VFS_ERROR_DAMAGED, "past the end"},
        {{"BAD", 31, 1, .flags = ISO_CONTINUES}, VFS_ERROR_DAMAGED, "last extent"},
        {{"BAD", 31, 1, .fields = BYTES_OF("SF\4\1")}, VFS_ERROR_UNSUPPORTED, "sparse"},
        {{"BAD", 31, 1, .fields = BYTES_OF("Z2\4\2")}, VFS_ERROR_UNSUPPORTED, "zisofs2"},
        {{"BAD", 31, 1, .fields = BYTES_OF("ZF\6\2PZ")}, VFS_ERROR_UNSUPPORTED, "zisofs2"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Iso iso = iso_start(true);
        iso_add(&iso, cases[i].record);
        iso_add(&iso, (IsoRecord){"GOOD", 30, .text = "data"});
        Vfs *vfs = mounted(iso);
        CHECK_TEXT(load(vfs, NULL, "GOOD"), "data");
        CHECK_EQUAL(vfs_load(vfs, NULL, "BAD", &(VfsBlob){0}), cases[i].status);
        CHECK_MENTIONS(vfs_last_error(), cases[i].words);
        CHECK_EQUAL(vfs_verify(vfs, NULL, "a.iso"), cases[i].status);
    }
    CHECK_MENTIONS(SHELL("vfs info a.iso"), "BAD|zisofs2");
}

TEST(a_folder_that_cannot_be_read_does_not_let_a_lower_mount_show_through)
{
    NEEDS("archive");
    static const struct {
        uint32_t sector;
        const char *words;
    } cases[] = {{1000, "past the end"}, {40, "malformed"}, {ISO_ROOT, "contains itself"}};
    put_text("old/D/E/F", "stale");
    put_text("old/OTHER", "other");
    for (size_t i = 0; i < COUNT(cases); i++) {
        Iso iso = iso_with_data(false);
        iso_add(&iso, FOLDER("D", cases[i].sector));
        put_bytes("a.iso", iso.bytes.data, iso.bytes.size);
        Vfs *vfs = start("");
        OK(vfs_mount(vfs, "old", NULL, NULL));
        OK(vfs_mount(vfs, "a.iso", NULL, NULL));
        CHECK_TEXT(load(vfs, NULL, "DATA.TXT"), "data");
        CHECK_TEXT(load(vfs, NULL, "OTHER"), "other");
        FAILS(vfs_load(vfs, NULL, "D/E/F", &(VfsBlob){0}), DAMAGED, cases[i].words);
        CHECK_MENTIONS(list(vfs, NULL, "D"), cases[i].words);
    }
}

TEST(a_name_goes_on_in_a_continuation_area_and_a_loop_of_those_ends)
{
    NEEDS("archive");
    Iso iso = iso_with_data(true);
    Bytes fields = spliced(continuation(40, 9), 0, 0, BYTES_OF("NM\x08\1\1two"));
    iso_add(&iso, (IsoRecord){"A", 31, .fields = fields, .text = "joined"});
    memcpy(sector_of(iso, 40), "NM\x09\1\0fold", 10);
    fields = spliced(continuation(41, CONTINUATION_BYTES), 0, 0, BYTES_OF("NM\x09\1\0loop"));
    iso_add(&iso, (IsoRecord){"B", 32, .fields = fields, .text = "unsure"});
    memcpy(sector_of(iso, 41), continuation(41, CONTINUATION_BYTES).data, CONTINUATION_BYTES);
    Vfs *vfs = mounted(iso);
    CHECK_TEXT(walk(vfs, NULL), "DATA.TXT loop twofold");
    CHECK_TEXT(load(vfs, NULL, "twofold"), "joined");
    FAILS(vfs_load(vfs, NULL, "loop", &(VfsBlob){0}), DAMAGED, "Rock Ridge");
}

TEST(rock_ridge_is_found_behind_the_fields_of_a_cd_rom_xa)
{
    NEEDS("archive");
#define XA_FIELD "\0\0\0\0\x8D\x55XA\0\0\0\0\0\0"
    Iso iso = iso_start(false);
    iso.position = (size_t)ISO_ROOT * ISO_SECTOR_BYTES;
    Bytes mark = BYTES_OF(XA_FIELD "SP\7\1\xBE\xEF\x0ERR\5\1\0");
    iso_add(&iso, (IsoRecord){"", ISO_ROOT, ISO_SECTOR_BYTES, ISO_FOLDER, .fields = mark});
    Bytes name = BYTES_OF(XA_FIELD "NM\x09\1\0true");
    iso_add(&iso, (IsoRecord){"A", 31, .fields = name, .text = "content"});
    CHECK_TEXT(walk(mounted(iso), NULL), "true");
}

TEST(relocated_folders_are_back_in_place_whatever_held_them)
{
    NEEDS("archive");
    put_text("in/1/2/3/4/5/6/7/8/9/10/file", "deep");
    SHELL(BSDTAR "-cf a.iso -C in --format iso9660 .");
    Bytes image = get_bytes("a.iso");
    for (int round = 0; round < 2; round++) {
        Vfs *vfs = start_with_archive("a.iso", "");
        CHECK_TEXT(list(vfs, NULL, ""), "1/");
        CHECK_TEXT(load(vfs, NULL, "1/2/3/4/5/6/7/8/9/10/file"), "deep");
        if (round == 0)
            image.data[offset_of(image, "rr_moved", 8)] = 'x';
        overwrite("a.iso", image.data, image.size);
    }
}

TEST(a_tree_deeper_than_a_path_is_cut_and_reported)
{
    NEEDS("archive");
    const uint32_t last = ISO_ROOT + 2100;
    Iso iso = iso_with_data(false);
    size_t added_bytes = (size_t)last * ISO_SECTOR_BYTES;
    iso.bytes = spliced(iso.bytes, iso.bytes.size, 0, (Bytes){scratch(added_bytes), added_bytes});
    for (uint32_t sector = 31; sector < last; sector++) {
        iso_add(&iso, FOLDER("D", sector));
        iso_enter(&iso, sector);
    }
    CHECK_TEXT(load(mounted(iso), NULL, "DATA.TXT"), "data");
    CHECK_MENTIONS(SHELL("ulimit -s 256 && vfs info a.iso"), "2048|too long");
}

TEST(a_zisofs_file_may_have_pages_of_zeroes)
{
    NEEDS("archive");
    Bytes content = make_bytes(TEXTURE_PROSE, 200000, 1);
    memset(content.data + 30000, 0, 70000);
    memset(content.data + 160000, 0, 40000);
    put_bytes("in/a", content.data, content.size);
    SHELL(BSDTAR "-cf a.iso -C in --format iso9660 --options zisofs .");
    CHECK(holds(start_with_archive("a.iso", ""), NULL, "a", content));
}

TEST(a_cut_image_gives_each_file_whole_or_says_that_it_is_truncated)
{
    NEEDS("archive");
    put_numbered_files(3, 1000);
    SHELL(BSDTAR "-cf a.iso --format iso9660 --options '!pad' in");
    Bytes whole = get_bytes("a.iso");
    Vfs *vfs = start("");
    for (size_t size = 33000; size <= whole.size - ISO_SECTOR_BYTES; size += 211) {
        (void)remove("cut");
        put_bytes("cut", whole.data, size);
        CHECK_EQUAL(vfs_verify(vfs, NULL, "cut"), VFS_ERROR_DAMAGED);
        VfsMount *mount = NULL;
        if (vfs_mount(vfs, "cut", NULL, &mount) != VFS_OK) {
            CHECK_MENTIONS(vfs_last_error(), "truncated");
            continue;
        }
        for (size_t i = 0; i < 3; i++)
            if (!holds(vfs, NULL, text("in/%zu", i), numbered_file(i, 1000)))
                CHECK_MENTIONS(load(vfs, NULL, text("in/%zu", i)), "truncated");
        OK(vfs_unmount(vfs, mount));
    }
}
