/* Names in tars, ISO images and 7z archives that are not UTF-8. */
#include "archive.h"
#include "archive_builder.h"

/* In Shift JIS, each of these two letters ends with the byte of a backslash. */
#define HYOU "\x95\x5C"
#define NOU "\x94\x5C"

/* Each makes the file "out.a" from the folder "in". */
static const char *const writers[] = {
    "tar -cf out.a -C in --format gnu .", SEVEN_ZIP "out.a './in/*'",
    "LC_ALL=C tar -cf out.a -C in --format pax .",
    "LC_ALL=C bsdtar -cf out.a -C in --format iso9660 --options '!joliet' ."};

static Vfs *made_by(const char *writer, const char *encoding)
{
    SHELL(text("rm -f out.a && %s", writer));
    return start_with_archive("out.a", text("encoding = %s", encoding));
}

static void check_doubts(const char *encoding, const char *words)
{
    for (size_t i = 0; i < COUNT(writers); i++) {
        const char *expected = text("archive.encoding|%s", words);
        FAILS(vfs_verify(made_by(writers[i], encoding), NULL, "out.a"), BAD_PATH, expected);
        CHECK_MENTIONS(shell(text("vfs -o archive.encoding=%s -m out.a ls", encoding)).err,
                       expected);
    }
    SHELL("rm -r in");
}

TEST(an_archives_names_are_read_in_the_encoding_that_is_set)
{
    NEEDS("archive");
    put_text("in/" NOU, "one");
    put_text("in/" HYOU "/" NOU HYOU, "two");
    SHELL("cd in && ln '" NOU "' '" NOU NOU "' && ln -s '" NOU "' link");
    for (size_t i = 0; i < COUNT(writers); i++) {
        Vfs *vfs = made_by(writers[i], "cp932");
        CHECK_TEXT(walk(vfs, NULL), "能 能能 表/ 表/能表");
        CHECK_TEXT(load(vfs, NULL, "能能"), "one");
        CHECK_TEXT(load(vfs, NULL, "link"), "one");
        CHECK_TEXT(load(vfs, NULL, "表/能表"), "two");
        OK(vfs_verify(vfs, NULL, "out.a"));
    }
}

TEST(a_plain_iso_name_is_read_in_the_encoding_too)
{
    NEEDS("archive");
    Iso iso = iso_start(false);
    iso_add(&iso, (IsoRecord){HYOU ".TXT;1", 30, .text = "table"});
    put_bytes("out.a", iso.bytes.data, iso.bytes.size);
    CHECK_TEXT(load(start_with_archive("out.a", "encoding = cp932"), NULL, "表.TXT"), "table");
}

TEST(an_archives_names_stay_utf8_only_if_all_of_them_are)
{
    NEEDS("archive");
    put_text("in/é/a", "1");
    for (size_t i = 0; i < COUNT(writers); i++)
        CHECK_TEXT(walk(made_by(writers[i], "gbk"), NULL), "é/ é/a");
    put_text("in/é/\xD6\xD0", "2");
    for (size_t i = 0; i < COUNT(writers); i++)
        CHECK_TEXT(walk(made_by(writers[i], "gbk"), NULL), "茅/ 茅/a 茅/中");
}

TEST(an_archives_name_that_may_be_split_or_hides_another_is_reported)
{
    NEEDS("archive");
    put_text("in/" HYOU ".png", "1");
    check_doubts("", "may have been split");
    put_text("in/caf\xE9", "1");
    put_text("in/café", "2");
    check_doubts("", "café|hides");
    put_text("in/\xE9", "1");
    put_text("in/é/a", "2");
    check_doubts("", "hides");
    put_text("in/caf\x82", "1");
    check_doubts("cp932", "neither UTF-8 nor");
    /* Code page 932 has this sign twice. */
    put_text("in/\x81\xE6", "1");
    put_text("in/\x87\x9A", "2");
    check_doubts("cp932", "hides");
}

TEST(a_name_that_a_tar_holds_twice_raises_no_doubt)
{
    NEEDS("archive");
    put_text("in/caf\xE9", "1");
    put_text("in/ü", "2");
    OK(vfs_verify(made_by("tar -cf out.a in && tar -rf out.a in", ""), NULL, "out.a"));
}
