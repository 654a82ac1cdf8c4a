/* RAR archives. */
#include "archive.h"
#include "rar_builder.h"

static Vfs *start_with_rar(Bytes archive)
{
    put_bytes("mod.zip", archive.data, archive.size);
    return start_with_archive("mod.zip", "");
}

static VfsStatus try_open(Vfs *vfs, const char *path)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, NULL, path, VFS_READ, &file);
    vfs_discard(file);
    return status;
}

static VfsStatus try_rar(Vfs *vfs, Bytes archive)
{
    put_bytes("other.rar", archive.data, archive.size);
    return try_mount(vfs, "other.rar");
}

/* ---- Tests ---- */

TEST(a_rar_of_either_format_is_read_whatever_its_name)
{
    NEEDS("archive");
    const Member members[] = {
        {.name = "d/stored", .content = make_bytes(TEXTURE_NOISE, 70000, 1)},
        {.name = "d/packed",
         .content = make_bytes(TEXTURE_PROSE, 200000, 2),
         .is_compressed = true},
        {.name = "empty", .content = LITERAL("")},
        {.name = "last", .content = LITERAL("the last"), .is_compressed = true}};
    const Bytes archives[] = {rar_4(0, members, 4), rar_5(MAIN_5, members, 4)};
    for (size_t i = 0; i < COUNT(archives); i++) {
        Vfs *vfs = start_with_rar(archives[i]);
        CHECK_TEXT(walk(vfs, NULL), "d/ d/packed d/stored empty last");
        for (size_t left = COUNT(members); left > 0; left--)
            CHECK(holds(vfs, NULL, members[left - 1].name, members[left - 1].content));
        OK(vfs_verify(vfs, NULL, "mod.zip"));
    }
}

TEST(a_solid_rar_is_read_in_any_order)
{
    NEEDS("archive");
    /* They declare a dictionary of 1 GiB, which so few bytes cannot use. */
    const Member members[] = {
        {"a", LITERAL("start abcd"), .is_compressed = true, .flags = 13 << 10},
        {"stored", .content = LITERAL("not in the dictionary")},
        {"b", LITERAL("abcdabcd wxyz"), .is_compressed = true, .is_solid = true, .flags = 13 << 10},
        {"c", LITERAL("wxyzwxyz!"), .is_compressed = true, .is_solid = true, .flags = 13 << 10},
        {"anew", LITERAL("a second block"), .is_compressed = true}};
    Bytes archive = rar_5(SOLID_MAIN_5, members, COUNT(members));
    for (size_t first = 0; first < COUNT(members); first++) {
        Vfs *vfs = start_with_rar(archive);
        for (size_t i = 0; i < COUNT(members); i++) {
            const Member *member = &members[(first + 2 * i) % COUNT(members)];
            CHECK(holds(vfs, NULL, member->name, member->content));
        }
    }
}

TEST(a_rar_has_links_copies_old_versions_and_wide_names)
{
    NEEDS("archive");
    const Member members[] = {{"a", .content = LITERAL("new")},
                              {"a", LITERAL("old"), .extra = LITERAL("\3\4\0\1")},
                              {"link", .extra = LITERAL("\5\5\1\0\1a")},
                              {"copy", .extra = LITERAL("\5\5\5\0\1a")}};
    Vfs *vfs = start_with_rar(rar_5(MAIN_5, members, COUNT(members)));
    for (size_t i = 0; i < COUNT(members); i++)
        CHECK_TEXT(load(vfs, NULL, members[i].name), "new");

    /* A run of two narrow letters, a backslash, and letters with the usual and another high byte.
     */
    const Member wide = {"ab\\??", LITERAL("x"), .flags = 0x200,
                         .extra = LITERAL("\4\xC6\0\\\x16\x7C\1")};
    CHECK_TEXT(walk(start_with_rar(rar_4(0, &wide, 1)), NULL), "ab/ ab/\xD0\x96\xC5\xBC");
}

TEST(a_rars_blake2_checksum_is_checked)
{
    NEEDS("archive");
    Member member = {
        "a",
        {scratch(1110), 1110},
        .extra = LITERAL("\x22\2\0"
                         "\x21\xC3\xB4\x07\xD1\xDC\xFA\xFC\x00\x7E\xC0\xD1\xB6\x97\xE8\xDC"
                         "\x17\x4D\xF0\x98\x53\xCB\x45\x56\xD1\xFA\x17\xFA\x86\x62\x8A\x81")};
    for (size_t i = 0; i < member.content.size; i++)
        member.content.data[i] = (uint8_t)('0' + i % 10);
    for (int round = 0; round < 2; round++) {
        member.is_compressed = round == 1;
        CHECK(holds(start_with_rar(rar_5(MAIN_5, &member, 1)), NULL, "a", member.content));
        member.content.data[700] ^= 1;
        FAILS(try_open(start_with_rar(rar_5(MAIN_5, &member, 1)), "a"), DAMAGED, "checksum");
        member.content.data[700] ^= 1;
    }
}

TEST(a_large_file_of_rar_4_that_decodes_wrongly_is_not_called_damaged)
{
    NEEDS("archive");
    const Member member = {"a", make_bytes(TEXTURE_NOISE, 4200000, 1), .is_compressed = true};
    Bytes archive = rar_4(0, &member, 1);
    CHECK(holds(start_with_rar(archive), NULL, "a", member.content));
    /* The top bit of its first byte, after the headers and the tables. */
    size_t bit = 8 * (7 + 13 + 35) + 2 + 4 * (20 + 404) + 1;
    archive.data[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
    FAILS(try_open(start_with_rar(archive), "a"), UNSUPPORTED, "libarchive|4 MiB");
}

TEST(what_a_rar_needs_and_is_not_supported_is_named)
{
    NEEDS("archive");
    const Member members[] = {
        {"plain", .content = LITERAL("plain")},
        {"secret", LITERAL("12345678"), .is_compressed = true, .extra = LITERAL("\1\1")},
        {"after", LITERAL("56785678"), .is_compressed = true, .is_solid = true},
        {"future", LITERAL("1"), .is_compressed = true, .flags = 1}};
    Vfs *vfs = start_with_rar(rar_5(SOLID_MAIN_5, members, COUNT(members)));
    CHECK_TEXT(load(vfs, NULL, "plain"), "plain");
    FAILS(try_open(vfs, "secret"), UNSUPPORTED, "RAR|encrypted");
    FAILS(try_open(vfs, "after"), UNSUPPORTED, "solid RAR");
    FAILS(try_open(vfs, "future"), UNSUPPORTED, "method");

    const Member old[] = {{"first", LITERAL("1"), .is_compressed = true},
                          {"second", LITERAL("2"), .is_compressed = true, .flags = SOLID_4},
                          {"secret", LITERAL("3"), .flags = 4}};
    vfs = start_with_rar(rar_4(8, old, COUNT(old)));
    CHECK_TEXT(load(vfs, NULL, "first"), "1");
    FAILS(try_open(vfs, "second"), UNSUPPORTED, "solid|RAR 4");
    FAILS(try_open(vfs, "secret"), UNSUPPORTED, "RAR|encrypted");

    FAILS(try_rar(vfs, rar_4(0x80, old, 1)), UNSUPPORTED, "RAR archive is encrypted");
    FAILS(try_rar(vfs, rar_5(LITERAL("\4\0\0"), old, 1)), UNSUPPORTED, "RAR archive is encrypted");
    FAILS(try_rar(vfs, rar_4(1, old, 1)), UNSUPPORTED, "split RAR");
    FAILS(try_rar(vfs, rar_5(LITERAL("\1\0\1"), old, 1)), UNSUPPORTED, "split RAR");
}

TEST(a_rar_that_ends_between_two_entries_is_refused)
{
    NEEDS("archive");
    const Member member = {"a", .content = LITERAL("stored")};
    Bytes archive = rar_4(0, &member, 1);
    archive.size -= 7; /* the end marker */
    FAILS(try_rar(start(""), archive), DAMAGED, "truncated|no end marker");
}

static void check_right_or_refused(Vfs *vfs, Bytes archive, const Member *members, size_t count)
{
    VfsMemoryArchive memory = {sizeof memory, "a.rar", archive.data, .size = archive.size};
    VfsMount *mount = NULL;
    if (vfs_mount_memory(vfs, &memory, NULL, &mount) != VFS_OK)
        return;
    for (size_t i = 0; i < count; i++) {
        VfsStatus status = try_open(vfs, members[i].name);
        CHECK(status != VFS_ERROR_NOT_FOUND);
        CHECK(status != VFS_OK || holds(vfs, NULL, members[i].name, members[i].content));
    }
    OK(vfs_unmount(vfs, mount));
}

TEST(a_cut_or_changed_rar_gives_no_wrong_byte_and_loses_no_file_silently)
{
    NEEDS("archive");
    const Member members[] = {{"a", .content = LITERAL("stored")},
                              {"b", LITERAL("compressed"), .is_compressed = true}};
    const Bytes archives[] = {rar_4(0, members, 2), rar_5(MAIN_5, members, 2)};
    Vfs *vfs = start("");
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(archives); i++) {
        Bytes archive = archives[i];
        for (size_t at = 0; at < archive.size; at++) {
            check_right_or_refused(vfs, (Bytes){archive.data, at}, members, 2);
            uint8_t bit = (uint8_t)(1U << random_below(&seed, 8));
            archive.data[at] ^= bit;
            check_right_or_refused(vfs, archive, members, 2);
            archive.data[at] ^= bit;
        }
        FAILS(try_rar(vfs, (Bytes){archive.data, 60}), DAMAGED, "RAR archive is truncated");
        archive.data[offset_of(archive, "stored", 6)] ^= 1;
        FAILS(try_open(start_with_rar(archive), "a"), DAMAGED, "checksum");
    }
}
