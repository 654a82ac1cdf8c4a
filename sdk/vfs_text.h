/* Text from outside: names made safe to show, and sizes as people type them. */
#ifndef VFS_TEXT_H
#define VFS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define VFS_ESCAPE_GROWTH 4 /* the most bytes that one becomes */

/* Gives the length of the character that starts `bytes` bytes of text, or 0 if that is not UTF-8.
 * mbstowcs would depend on the game's locale, and iconv is not part of every C library. */
static inline size_t vfs_utf8_next(const char *text, size_t bytes, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)text[0];
    if ((*point = first) < 0x80)
        return 1;
    size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    if (first < 0xC0 || first > 0xF4 || length > bytes)
        return 0;
    *point &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)text[i] & 0xC0) != 0x80)
            return 0;
        *point = *point << 6 | ((uint8_t)text[i] & 0x3FU);
    }
    bool is_surrogate = *point >= 0xD800 && *point <= 0xDFFF;
    return *point < least[length] || *point > 0x10FFFF || is_surrogate ? 0 : length;
}

/* Writes a character in 1 to 4 bytes, with no NUL, and gives their number. */
static inline size_t vfs_utf8_put(uint32_t point, char *out)
{
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t extra = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    out[0] = (char)(leads[extra] | point >> (6 * extra));
    for (size_t i = 1; i <= extra; i++)
        out[i] = (char)(0x80 | (point >> (6 * (extra - i)) & 0x3F));
    return extra + 1;
}

static inline bool vfs_is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static inline bool vfs_is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Whatever the program's locale. */
static inline char vfs_ascii_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
}

/* What follows `prefix` at the start of `text`, in any ASCII case; or NULL. */
static inline const char *vfs_after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (vfs_ascii_lower(*text) != vfs_ascii_lower(*prefix))
            return NULL;
    return text;
}

/* The bytes of a byte order mark at the start, or 0. */
static inline size_t vfs_text_file_lead(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Whether the name, of `bytes` bytes, is something followed by `suffix`. */
static inline bool vfs_has_suffix(const char *name, size_t bytes, const char *suffix)
{
    size_t suffix_bytes = strlen(suffix);
    return bytes > suffix_bytes && memcmp(name + bytes - suffix_bytes, suffix, suffix_bytes) == 0;
}

/* Control characters, line separators, and the marks that reorder a line. */
static inline bool vfs_is_control(uint32_t point)
{
    if (point < 0xA0)
        return point < ' ' || point >= 0x7F;
    return point == 0x061C || point == 0x200E || point == 0x200F ||
           (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

/* How many bytes at the start of `text` a terminal would show as they are. */
static inline size_t vfs_printable_span(const char *text)
{
    for (size_t span = 0, length = 0;; span += length) {
        uint32_t point = 0;
        length = vfs_utf8_next(text + span, SIZE_MAX, &point); /* a NUL continues no character */
        if (length == 0 || vfs_is_control(point))
            return span;
    }
}

/* Copies `text` with every other byte as `\x1b`, cut to fit `room`. No path has a
 * backslash, so an escape cannot be taken for part of one. Doing it twice changes nothing more. */
static inline void vfs_escape(char *out, size_t room, const char *text)
{
    while (room > 0) {
        size_t span = vfs_printable_span(text);
        if (span >= room)
            for (span = room - 1; span > 0 && ((uint8_t)text[span] & 0xC0) == 0x80;)
                span--;
        memcpy(out, text, span);
        out[span] = '\0';
        text += span;
        if (*text == '\0' || room - span <= VFS_ESCAPE_GROWTH)
            return;
        (void)snprintf(out + span, room - span, "\\x%02x", (unsigned char)*text++);
        out += span + VFS_ESCAPE_GROWTH;
        room -= span + VFS_ESCAPE_GROWTH;
    }
}

/* Moves `*text` past a decimal number, which stops growing at UINT64_MAX. False with no digit. */
static inline bool vfs_take_decimal(const char **text, uint64_t *out)
{
    const char *start = *text;
    for (*out = 0; vfs_is_digit(**text); ++*text) {
        uint64_t digit = (uint64_t)(**text - '0');
        *out = *out > (UINT64_MAX - digit) / 10 ? UINT64_MAX : *out * 10 + digit;
    }
    return *text > start;
}

/* Reads a whole number with an optional K, M or G (powers of 1,024), such as "4096", "512k" or
 * "64 MiB". Returns false, and leaves `*out` alone, if `text` is anything else or too large. */
static inline bool vfs_parse_size(const char *text, uint64_t *out)
{
    const char *unit = text;
    uint64_t number = 0;
    if (!vfs_take_decimal(&unit, &number) || number == UINT64_MAX)
        return false;

    unit += strspn(unit, " \t");
    unsigned shift = 0;
    if (*unit == 'K' || *unit == 'k')
        shift = 10;
    else if (*unit == 'M' || *unit == 'm')
        shift = 20;
    else if (*unit == 'G' || *unit == 'g')
        shift = 30;
    if (shift > 0)
        unit += unit[1] == 'i' || unit[1] == 'I' ? 2 : 1;
    if (*unit == 'B' || *unit == 'b')
        unit++;
    if (*unit != '\0' || number > UINT64_MAX >> shift)
        return false;
    *out = number << shift;
    return true;
}

#endif
