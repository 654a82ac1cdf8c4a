/* RAR archives. No free program writes them, so these are built here, with the simplest codes. */
#include "archive.h"

#define MOST_BYTES ((size_t)1 << 19)
#define SOLID_4 0x10
#define SOLID_5 0x40
#define PACKED_5 (3 << 7)

typedef struct Member {
    const char *name;
    Bytes content;
    bool is_compressed;
    bool is_solid;  /* then its first 8 bytes are the last 4 of the file before, twice */
    unsigned flags; /* more of them: for RAR 5, in the field on compression */
    Bytes extra;    /* RAR 5: its records. RAR 4: what follows the name's NUL. */
} Member;

#define LITERAL(string) copy_of(string, sizeof(string) - 1)

static Bytes copy_of(const char *bytes, size_t size)
{
    return (Bytes){memcpy(scratch(size + 1), bytes, size), size};
}

static Bytes empty_buffer(size_t room)
{
    return (Bytes){memset(scratch(room), 0, room), 0};
}

static void append(Bytes *out, Bytes more)
{
    if (more.size > 0)
        memcpy(out->data + out->size, more.data, more.size);
    out->size += more.size;
}

static void append_fixed(Bytes *out, uint64_t number, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        out->data[out->size++] = (uint8_t)(number >> 8 * i);
}

static void append_number(Bytes *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        append_fixed(out, number | 0x80, 1);
    append_fixed(out, number, 1);
}

static uint32_t crc_of(Bytes bytes)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= bytes.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

/* ---- Compression ---- */

/* Here `size` counts bits. */
static void put_bits(Bytes *out, unsigned value, unsigned width, size_t times)
{
    for (size_t i = 0; i < times * width; i++, out->size++)
        if (value >> (width - 1 - i % width) & 1)
            out->data[out->size / 8] |= (uint8_t)(0x80 >> out->size % 8);
}

/* A byte is a 1 and its own eight bits. The end of the file is a 0, and two more. */
static Bytes compress_4(const Member *member)
{
    Bytes bits = empty_buffer(2 * member->content.size + 512);
    put_bits(&bits, 0, 2, 1);
    put_bits(&bits, 4, 4, 16); /* the code in which the lengths of the other codes follow */
    put_bits(&bits, 0, 4, 4);
    put_bits(&bits, 9, 4, 256);
    put_bits(&bits, 1, 4, 1);
    put_bits(&bits, 0, 4, 404 - 257);
    for (size_t i = 0; i < member->content.size; i++)
        put_bits(&bits, 256U | member->content.data[i], 9, 1);
    return (Bytes){bits.data, bits.size / 8 + 4};
}

/* In each table all codes are as long, so a symbol is its own code. */
static void put_tables_5(Bytes *bits)
{
    put_bits(bits, 5, 4, 20);
    put_bits(bits, 9, 5, 306);
    put_bits(bits, 6, 5, 64);
    put_bits(bits, 4, 5, 16);
    put_bits(bits, 6, 5, 44);
}

static Bytes compress_5(const Member *member)
{
    Bytes bits = empty_buffer(2 * member->content.size + 512);
    if (member->is_solid)
        put_bits(&bits, (262 + 6) << 6 | 3, 15, 1); /* 8 bytes from 4 back */
    else
        put_tables_5(&bits);
    for (size_t i = member->is_solid ? 8 : 0; i < member->content.size; i++)
        put_bits(&bits, member->content.data[i], 9, 1);
    size_t size = (bits.size + 7) / 8;
    size_t flags = (member->is_solid ? 0x50 : 0xD0) | (bits.size - 1) % 8;
    Bytes block = empty_buffer(size + 5);
    append_fixed(&block, flags, 1);
    append_fixed(&block, 0x5A ^ flags ^ size ^ size >> 8 ^ size >> 16, 1);
    append_fixed(&block, size, 3);
    append(&block, (Bytes){bits.data, size});
    return block;
}

/* ---- Archives ---- */

static void append_header_4(Bytes *out, uint8_t type, unsigned flags, Bytes fields)
{
    Bytes header = empty_buffer(fields.size + 5);
    append_fixed(&header, type, 1);
    append_fixed(&header, flags, 2);
    append_fixed(&header, fields.size + 7, 2);
    append(&header, fields);
    append_fixed(out, crc_of(header), 2);
    append(out, header);
}

static Bytes rar_4(unsigned main_flags, const Member *members, size_t count)
{
    Bytes out = empty_buffer(MOST_BYTES + 2 * members->content.size);
    append(&out, LITERAL("Rar!\x1A\7\0"));
    append_header_4(&out, 0x73, main_flags, LITERAL("\0\0\0\0\0\0"));
    for (const Member *member = members; member < members + count; member++) {
        Bytes data = member->is_compressed ? compress_4(member) : member->content;
        Bytes name = copy_of(member->name, strlen(member->name) + (member->extra.size > 0));
        Bytes fields = empty_buffer(256);
        append_fixed(&fields, data.size, 4);
        append_fixed(&fields, member->content.size, 4);
        append_fixed(&fields, 2, 1);
        append_fixed(&fields, crc_of(member->content), 4);
        append_fixed(&fields, 0x00210000, 4); /* the first of January 1980 */
        append_fixed(&fields, member->is_compressed ? 0x331D : 0x3014, 2);
        append_fixed(&fields, name.size + member->extra.size, 6);
        append(&fields, name);
        append(&fields, member->extra);
        append_fixed(&fields, 0, 2); /* exact times, which the flag 0x1000 announces: none */
        append_header_4(&out, 0x74, 0x9000 | member->flags, fields);
        append(&out, data);
    }
    append_header_4(&out, 0x7B, 0, LITERAL(""));
    return out;
}

static void append_header_5(Bytes *out, Bytes fields)
{
    Bytes header = empty_buffer(fields.size + 3);
    append_number(&header, fields.size);
    append(&header, fields);
    append_fixed(out, crc_of(header), 4);
    append(out, header);
}

static Bytes rar_5(Bytes first_header, const Member *members, size_t count)
{
    Bytes out = empty_buffer(MOST_BYTES);
    append(&out, LITERAL("Rar!\x1A\7\1\0"));
    append_header_5(&out, first_header);
    for (const Member *member = members; member < members + count; member++) {
        Bytes data = member->is_compressed ? compress_5(member) : member->content;
        Bytes fields = empty_buffer(256);
        append(&fields, LITERAL("\2\3"));
        append_number(&fields, member->extra.size);
        append_number(&fields, data.size);
        append_number(&fields, 4);
        append_number(&fields, member->content.size);
        append_number(&fields, 0);
        append_fixed(&fields, crc_of(member->content), 4);
        append_number(&fields, member->flags | (member->is_compressed ? PACKED_5 : 0) |
                                   (member->is_solid ? SOLID_5 : 0));
        append_number(&fields, 0);
        append_number(&fields, strlen(member->name));
        append(&fields, copy_of(member->name, strlen(member->name)));
        append(&fields, member->extra);
        append_header_5(&out, fields);
        append(&out, data);
    }
    append_header_5(&out, LITERAL("\5\0\0"));
    return out;
}

#define MAIN_5 LITERAL("\1\0\0")
#define SOLID_MAIN_5 LITERAL("\1\0\4")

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
        "a", empty_buffer(1110),
        .extra = LITERAL("\x22\2\0"
                         "\x21\xC3\xB4\x07\xD1\xDC\xFA\xFC\x00\x7E\xC0\xD1\xB6\x97\xE8\xDC"
                         "\x17\x4D\xF0\x98\x53\xCB\x45\x56\xD1\xFA\x17\xFA\x86\x62\x8A\x81")};
    for (int i = 0; i < 111; i++)
        append(&member.content, LITERAL("0123456789"));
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
