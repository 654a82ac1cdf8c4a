/* What a game's own file code needs: its folders, lines and numbers. */
#include "test.h"
#include "vfs_io.h"

static VfsFile *open_holding(Vfs *vfs, const char *content, size_t size)
{
    VfsFile *file = NULL;
    OK(vfs_save(vfs, "memory", "file", content, size));
    OK(vfs_open(vfs, "memory", "file", VFS_READ, &file));
    return file;
}

/* Each line in brackets, with a star if it was cut. */
static const char *lines_of(Vfs *vfs, const char *content)
{
    VfsFile *file = open_holding(vfs, content, strlen(content));
    const char *all = "";
    for (;;) {
        char buffer[5];
        VfsLine line;
        OK(vfs_read_line(file, buffer, sizeof buffer, &line));
        CHECK_EQUAL(line.size, strlen(buffer));
        if (line.is_none)
            break;
        all = text("%s[%s]%s", all, buffer, line.is_cut ? "*" : "");
    }
    OK(vfs_close(file));
    return all;
}

TEST(lines_are_the_same_however_the_file_was_saved)
{
    Vfs *vfs = start("");
    const char *const savings[] = {"a\n\nb", "a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r",
                                   "\357\273\277a\r\n\nb"};
    for (size_t i = 0; i < COUNT(savings); i++)
        CHECK_TEXT(lines_of(vfs, savings[i]), "[a][][b]");
    CHECK_TEXT(lines_of(vfs, ""), "");
    CHECK_TEXT(lines_of(vfs, "\357\273\277"), "");
    CHECK_TEXT(lines_of(vfs, "\357\273"), "[\357\273]");
    CHECK_TEXT(lines_of(vfs, "1234\r\n12345\r\nx"), "[1234][1234]*[x]");
}

TEST(numbers_are_written_and_read_in_either_order)
{
    Vfs *vfs = start("");
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "memory", "file", VFS_WRITE, &file));
    OK(vfs_write_u16(file, VFS_BIG_ENDIAN, 0x0102));
    OK(vfs_write_i32(file, VFS_LITTLE_ENDIAN, -2));
    OK(vfs_write_f32(file, VFS_BIG_ENDIAN, 1.0F));
    OK(vfs_write_u64(file, VFS_LITTLE_ENDIAN, 0x0807060504030201));
    OK(vfs_close(file));
    char stored[] = "\1\2\376\377\377\377\77\200\0\0\1\2\3\4\5\6\7\10";
    CHECK(holds(vfs, "memory", "file", (Bytes){(uint8_t *)stored, sizeof stored - 1}));

    uint16_t small = 0;
    int32_t negative = 0;
    float fraction = 0;
    uint64_t large = 0;
    OK(vfs_open(vfs, "memory", "file", VFS_READ, &file));
    OK(vfs_read_u16(file, VFS_LITTLE_ENDIAN, &small));
    OK(vfs_read_i32(file, VFS_LITTLE_ENDIAN, &negative));
    OK(vfs_read_f32(file, VFS_BIG_ENDIAN, &fraction));
    OK(vfs_read_u64(file, VFS_BIG_ENDIAN, &large));
    CHECK_EQUAL(small, 0x0201);
    CHECK_EQUAL(negative, -2);
    CHECK_EQUAL(fraction * 8, 8);
    CHECK_EQUAL(large, 0x0102030405060708);
    OK(vfs_close(file));
}

TEST(the_end_is_seen_without_a_failed_read)
{
    VfsFile *file = open_holding(start(""), "abc", 3);
    uint32_t number = 1;
    FAILS(vfs_read_u32(file, VFS_BIG_ENDIAN, &number), DAMAGED, "ends after 3");
    CHECK_EQUAL(number, 0);
    for (uint64_t at = 0; at <= 3; at++) {
        bool is_at_end = false;
        OK(vfs_seek(file, (int64_t)at, SEEK_SET));
        OK(vfs_is_at_end(file, &is_at_end));
        CHECK_EQUAL(is_at_end, at == 3);
        CHECK_EQUAL(vfs_tell(file), at);
    }
    OK(vfs_close(file));
}

TEST(the_program_folder_has_the_program)
{
    char folder[VFS_MAX_PATH_BYTES];
    OK(vfs_program_folder(folder));
#ifdef __EMSCRIPTEN__
    CHECK_TEXT(folder, "/");
#else
    CHECK_MENTIONS(names_in(folder), "run-tests");
    CHECK(folder[strlen(folder) - 1] != '/');
#endif
}
