#include "library.h"

/* All that the conversions make of one text in buffers of one size. */
typedef struct Conversions {
    PHYSFS_uint32 ucs4[16];
    PHYSFS_uint16 utf16[16];
    PHYSFS_uint16 ucs2[16];
    char utf8[4][64];
} Conversions;

static Conversions convert(const char *utf8, size_t bytes)
{
    Conversions whole = {0};
    CALL(utf8ToUcs4)(utf8, whole.ucs4, sizeof whole.ucs4);
    CALL(utf8ToUtf16)(utf8, whole.utf16, sizeof whole.utf16);
    CALL(utf8ToUcs2)(utf8, whole.ucs2, sizeof whole.ucs2);

    Conversions out = {0};
    CALL(utf8ToUcs4)(utf8, out.ucs4, bytes);
    CALL(utf8ToUtf16)(utf8, out.utf16, bytes);
    CALL(utf8ToUcs2)(utf8, out.ucs2, bytes);
    CALL(utf8FromUcs4)(whole.ucs4, out.utf8[0], bytes);
    CALL(utf8FromUtf16)(whole.utf16, out.utf8[1], bytes);
    CALL(utf8FromUcs2)(whole.ucs2, out.utf8[2], bytes);
    CALL(utf8FromLatin1)(utf8, out.utf8[3], bytes);
    return out;
}

static const char *const texts[] = {
    "",
    "plain",
    "PLAIN",
    "Ma\xC3\x9F",
    "MASS",
    "\xCE\xA3\xE2\x82\xAC",
    "\xCF\x83\xE2\x82\xAC",
    "a\x80z",
};

TEST(text_is_converted_as_in_physicsfs)
{
    load_libraries("");
    for (size_t i = 0; i < COUNT(texts); i++) {
        for (size_t bytes = 4; bytes <= 32; bytes += 4) {
            use_real();
            Conversions expected = convert(texts[i], bytes);
            use_drop_in();
            Conversions got = convert(texts[i], bytes);
            if (memcmp(&got, &expected, sizeof got) != 0)
                test_fail(__FILE__, __LINE__, "text %zu differs in %zu bytes", i, bytes);
        }
    }
}

TEST(text_is_compared_as_in_physicsfs)
{
    load_libraries("");
    for (size_t left = 0; left < COUNT(texts); left++) {
        for (size_t right = 0; right < COUNT(texts); right++) {
            use_real();
            int expected = CALL(utf8stricmp)(texts[left], texts[right]);
            use_drop_in();
            CHECK_EQUAL(CALL(utf8stricmp)(texts[left], texts[right]), expected);
        }
    }
}

TEST(characters_beyond_16_bits_take_two_units_of_utf16)
{
    load_libraries("");
    Conversions got = convert("\xF0\x9F\x98\x80", 32);
    CHECK_EQUAL(got.ucs4[0], 0x1F600);
    CHECK_EQUAL(got.utf16[0], 0xD83D);
    CHECK_EQUAL(got.utf16[1], 0xDE00);
    CHECK_EQUAL(got.ucs2[0], '?');
    CHECK_TEXT(got.utf8[1], "\xF0\x9F\x98\x80");
}
