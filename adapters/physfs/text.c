/* Converting text between encodings, and comparing it in any letter case. */
#include "drop_in.h"

#include <utf8proc.h>

#define REPLACEMENT '?'
#define MOST_FOLDED 3 /* code points that one folds to */

typedef enum Encoding {
    LATIN1,
    UTF8,
    UCS2,
    UTF16,
    UCS4
} Encoding;

typedef struct Reader {
    Encoding encoding;
    const void *text;
    size_t at; /* in code units */
} Reader;

static bool is_surrogate(uint32_t unit)
{
    return unit >= 0xD800 && unit <= 0xDFFF;
}

static uint32_t read_utf8(Reader *reader)
{
    const char *next = (const char *)reader->text + reader->at;
    utf8proc_int32_t point = 0;
    utf8proc_ssize_t bytes =
        utf8proc_iterate((const uint8_t *)next, (utf8proc_ssize_t)strnlen(next, 4), &point);
    if (bytes == 0)
        return 0;
    reader->at += bytes < 0 ? 1 : (size_t)bytes;
    return bytes < 0 ? REPLACEMENT : (uint32_t)point;
}

static uint32_t read_utf16(Reader *reader)
{
    const PHYSFS_uint16 *units = reader->text;
    uint32_t first = units[reader->at++];
    if (!is_surrogate(first))
        return first;
    uint32_t second = units[reader->at];
    if (first >= 0xDC00 || !is_surrogate(second) || second < 0xDC00)
        return REPLACEMENT;
    reader->at++;
    return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
}

/* Gives 0 at the end of the text. */
static uint32_t read_point(Reader *reader)
{
    switch (reader->encoding) {
    case LATIN1: return ((const uint8_t *)reader->text)[reader->at++];
    case UTF8: return read_utf8(reader);
    case UCS2: return ((const PHYSFS_uint16 *)reader->text)[reader->at++];
    case UTF16: return read_utf16(reader);
    default: return ((const PHYSFS_uint32 *)reader->text)[reader->at++];
    }
}

/* ---- Converting ---- */

typedef union Encoded {
    uint8_t utf8[4];
    uint16_t utf16[2];
    uint32_t ucs4;
} Encoded;

/* Returns its size in bytes. */
static size_t encode(uint32_t point, Encoding encoding, Encoded *out)
{
    uint32_t highest = encoding == UCS2 ? 0xFFFF : 0x10FFFF;
    if (point > highest || is_surrogate(point) || point == 0xFFFE || point == 0xFFFF)
        point = REPLACEMENT;
    if (encoding == UTF8)
        return (size_t)utf8proc_encode_char((utf8proc_int32_t)point, out->utf8);
    if (encoding == UCS4) {
        out->ucs4 = point;
        return sizeof out->ucs4;
    }
    if (point <= 0xFFFF) {
        out->utf16[0] = (uint16_t)point;
        return sizeof *out->utf16;
    }
    out->utf16[0] = (uint16_t)(0xD800 + ((point - 0x10000) >> 10));
    out->utf16[1] = (uint16_t)(0xDC00 + (point & 0x3FF));
    return sizeof out->utf16;
}

/* Writes as many whole characters as fit before a closing zero. */
static void convert(Encoding from, const void *text, Encoding to, void *out, uint64_t out_bytes)
{
    Encoded encoded;
    size_t zero_bytes = encode(0, to, &encoded);
    if (out_bytes < zero_bytes)
        return;
    Reader reader = {from, text, 0};
    size_t used = 0;
    for (uint32_t point = read_point(&reader); point; point = read_point(&reader)) {
        size_t bytes = encode(point, to, &encoded);
        if (used + bytes + zero_bytes > out_bytes)
            break;
        memcpy((char *)out + used, &encoded, bytes);
        used += bytes;
    }
    memset((char *)out + used, 0, zero_bytes);
}

void PHYSFS_utf8FromLatin1(const char *src, char *dst, PHYSFS_uint64 len)
{
    convert(LATIN1, src, UTF8, dst, len);
}

void PHYSFS_utf8FromUcs2(const PHYSFS_uint16 *src, char *dst, PHYSFS_uint64 len)
{
    convert(UCS2, src, UTF8, dst, len);
}

void PHYSFS_utf8FromUtf16(const PHYSFS_uint16 *src, char *dst, PHYSFS_uint64 len)
{
    convert(UTF16, src, UTF8, dst, len);
}

void PHYSFS_utf8FromUcs4(const PHYSFS_uint32 *src, char *dst, PHYSFS_uint64 len)
{
    convert(UCS4, src, UTF8, dst, len);
}

void PHYSFS_utf8ToUcs2(const char *src, PHYSFS_uint16 *dst, PHYSFS_uint64 len)
{
    convert(UTF8, src, UCS2, dst, len);
}

void PHYSFS_utf8ToUtf16(const char *src, PHYSFS_uint16 *dst, PHYSFS_uint64 len)
{
    convert(UTF8, src, UTF16, dst, len);
}

void PHYSFS_utf8ToUcs4(const char *src, PHYSFS_uint32 *dst, PHYSFS_uint64 len)
{
    convert(UTF8, src, UCS4, dst, len);
}

/* ---- Comparing ---- */

int PHYSFS_caseFold(const PHYSFS_uint32 from, PHYSFS_uint32 *to)
{
    utf8proc_int32_t folded[MOST_FOLDED];
    utf8proc_ssize_t count = 0;
    if (from <= 0x10FFFF)
        count = utf8proc_decompose_char((utf8proc_int32_t)from, folded, MOST_FOLDED,
                                        UTF8PROC_CASEFOLD, NULL);
    if (count < 1 || count > MOST_FOLDED) {
        *to = from;
        return 1;
    }
    memcpy(to, folded, (size_t)count * sizeof *to);
    return (int)count;
}

typedef struct FoldingReader {
    Reader reader;
    PHYSFS_uint32 folded[MOST_FOLDED];
    int count;
    int next;
} FoldingReader;

static uint32_t read_folded(FoldingReader *folding)
{
    if (folding->next == folding->count) {
        folding->count = PHYSFS_caseFold(read_point(&folding->reader), folding->folded);
        folding->next = 0;
    }
    return folding->folded[folding->next++];
}

static int compare_folded(Encoding encoding, const void *left_text, const void *right_text)
{
    FoldingReader left = {.reader = {encoding, left_text, 0}};
    FoldingReader right = {.reader = {encoding, right_text, 0}};
    for (;;) {
        uint32_t left_point = read_folded(&left);
        uint32_t right_point = read_folded(&right);
        if (left_point != right_point)
            return left_point < right_point ? -1 : 1;
        if (left_point == 0)
            return 0;
    }
}

int PHYSFS_utf8stricmp(const char *str1, const char *str2)
{
    return compare_folded(UTF8, str1, str2);
}

int PHYSFS_utf16stricmp(const PHYSFS_uint16 *str1, const PHYSFS_uint16 *str2)
{
    return compare_folded(UTF16, str1, str2);
}

int PHYSFS_ucs4stricmp(const PHYSFS_uint32 *str1, const PHYSFS_uint32 *str2)
{
    return compare_folded(UCS4, str1, str2);
}
