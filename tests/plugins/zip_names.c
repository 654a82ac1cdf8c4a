/* Names, links' targets and passwords that are not UTF-8. */
#include "zip_builder.h"

#include <stdio.h>

#define UNIX_FILE_MODE 0100644

/* In Shift JIS, each of these two letters ends with the byte of a backslash. */
#define HYOU "\x95\x5C"
#define NOU "\x94\x5C"

static char last_line[1024];

static void keep_line(void *context, const char *line)
{
    (void)context;
    (void)snprintf(last_line, sizeof last_line, "%s", line);
}

static Vfs *start_in(const char *encoding)
{
    Vfs *vfs = start(encoding ? text("[device zip]\nencoding = %s\n", encoding) : "");
    last_line[0] = '\0';
    vfs_set_log(vfs, keep_line, NULL);
    return vfs;
}

static void check_has_no_doubts(Vfs *vfs)
{
    OK(vfs_verify(vfs, NULL, "a.zip"));
    CHECK_TEXT(last_line, "");
}

static void check_doubts(Vfs *vfs, Bytes zip, const char *words)
{
    last_line[0] = '\0';
    OK(mount_zip(vfs, zip));
    CHECK_MENTIONS(last_line, text("a.zip|zip.encoding|%s", words));
    FAILS(vfs_verify(vfs, NULL, "a.zip"), BAD_PATH, text("zip.encoding|%s", words));
}

TEST(names_are_read_in_the_encoding_that_is_set)
{
    static const char *const cases[][3] = {
        {"cp932", HYOU "\\" NOU "~.txt", "表/能~.txt"},
        {"shift_jis", HYOU "\\" NOU "~.txt", "表/能~.txt"},
        {"932", "\xB1/\x87\x40", "ｱ/①"},
        {"gbk", "\xD5\x5C/\xD6\xD0", "誠/中"},
        {"gbk", "\xCD\xBC\xC6\xAC", "图片"}, /* which is valid as UTF-8 too */
        {"gb18030", "\x94\x39\xFC\x36", "😀"},
        {"big5", "\xB3\x5C\xA5\x5C", "許功"},
        {"cp949", "\xC7\xD1\\\x8C\x63", "한/똠"},
        {"cp866", "\x8A\xA0\xE0\xE2\xA0\\1", "Карта/1"},
        {"cp1258", "\xE0", "à"},
        {"cp437", "\x82\\a", "é/a"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Vfs *vfs = start_in(cases[i][0]);
        OK(mount_zip(vfs, ZIP_OF({cases[i][1], .text = "content"})));
        CHECK_TEXT(load(vfs, NULL, cases[i][2]), "content");
        check_has_no_doubts(vfs);
    }
}

TEST(a_letter_that_ends_like_a_backslash_makes_no_folder)
{
    Vfs *vfs = start_in("cp932");
    OK(mount_zip(vfs, ZIP_OF({.name = NOU}, {NOU HYOU, .text = "table"}, {.name = HYOU "\\"},
                             {"link", .text = NOU HYOU, .unix_mode = UNIX_LINK_MODE})));
    CHECK_TEXT(walk(vfs, NULL), "能 能表 表/");
    CHECK_TEXT(load(vfs, NULL, "link"), "table");
    OK(mount_zip(vfs, ZIP_OF({.name = NOU})));
    CHECK_TEXT(load(vfs, "zip:disk", "a.zip"), "");
}

TEST(names_that_are_known_to_be_utf8_ignore_the_encoding)
{
    Vfs *vfs = start_in("gbk");
    OK(mount_zip(vfs, ZIP_OF({"flagged é", .flags = 0x800},
                             {"from a Mac é", .unix_mode = UNIX_FILE_MODE}, {.name = "no GBK €"},
                             {"wrongly flagged \xD6\xD0", .flags = 0x800})));
    CHECK_TEXT(walk(vfs, NULL), "flagged é from a Mac é no GBK € wrongly flagged 中");
    check_has_no_doubts(vfs);
    OK(mount_zip(vfs, ZIP_OF({"\xCD\xBC\xC6\xAC", .unix_mode = UNIX_FILE_MODE},
                             {"\xD6\xD0", .unix_mode = UNIX_FILE_MODE})));
    CHECK_TEXT(walk(vfs, NULL), "中 图片");
}

TEST(a_name_that_may_be_split_or_hides_another_is_reported)
{
    Vfs *vfs = start_in(NULL);
    OK(mount_zip(vfs, ZIP_OF({"dir\\\x82", .text = "old"}, {"dir\\\x82", .text = "new"},
                             {"é\\a", .text = "1"})));
    check_has_no_doubts(vfs);
    check_doubts(vfs, ZIP_OF({HYOU ".png", .text = "1"}), "may have been split");
    CHECK_MENTIONS(shell("vfs -m a.zip ls").err, "may have been split|zip.encoding");
    check_doubts(vfs, ZIP_OF({NOU, .text = "1"}, {NOU HYOU, .text = "2"}), "more in doubt");
    check_doubts(vfs, ZIP_OF({"\x82", .text = "1"}, {"é", .text = "2"}), "\"é\"|hides");
    check_doubts(vfs, ZIP_OF({"é", .text = "1"}, {"\x82/a", .text = "2"}), "\"é\"|hides");
}

TEST(a_name_that_does_not_fit_the_encoding_is_kept_and_reported)
{
    Vfs *vfs = start_in("cp932");
    check_doubts(vfs, ZIP_OF({"caf\x82", .text = "1"}), "neither UTF-8 nor|cp932");
    CHECK_TEXT(load(vfs, NULL, "café"), "1");
    /* Code page 932 has this sign twice. */
    check_doubts(vfs, ZIP_OF({"\x81\xE6", .text = "1"}, {"\x87\x9A", .text = "2"}), "hides");
}

TEST(an_unknown_encoding_is_an_error)
{
    FAILS(mount_zip(start_in("klingon"), ZIP_OF({.name = "a"})), CONFIG, "zip.encoding|klingon");
}

TEST(a_password_is_also_tried_in_the_encoding)
{
    static const char *const commands[] = {"zip -0 -P '" HYOU "'", "zip -0 -P 表"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        Bytes zip = zipped_by(commands[i], LITERAL("treasure"));
        uint8_t *record = memmem(zip.data, zip.size, "PK\1\2", 4);
        record[5] = i == 0 ? 0 : 3; /* made on MS-DOS, or on Unix */
        Vfs *vfs = start("[device zip]\npassword = 表\nencoding = cp932\n");
        OK(mount_zip(vfs, zip));
        CHECK_TEXT(load(vfs, NULL, "file"), "treasure");
    }
}

/* One entry in about 128 lets the other spelling through ZipCrypto's check as well. */
TEST(the_spelling_of_a_password_that_only_seems_right_spoils_no_entry)
{
    SHELL("mkdir in && cd in && for i in {1..1500}; do echo $i >$i; done && "
          "zip -q0 -P '" HYOU "' ../a.zip *");
    OK(vfs_verify(start("[device zip]\npassword = 表\nencoding = cp932\n"), NULL, "a.zip"));
}
