/* Wildcards. Both matchers only ever go back to the latest star, so no pattern takes longer than
 * its length times the path's. */
#include "paths.h"
#include "vfs_url.h"

#include <string.h>

static bool ends_name(char letter)
{
    return letter == '\0' || letter == '/';
}

static const char *next_character(const char *text)
{
    do
        text++;
    while (((uint8_t)*text & 0xC0) == 0x80);
    return text;
}

static uint8_t fold_case(char letter, bool ignore_case)
{
    return (uint8_t)(ignore_case ? vfs_ascii_lower(letter) : letter);
}

/* The `]` that closes the set opening at `pattern`, or NULL if it is a plain `[`. */
static const char *set_end(const char *pattern)
{
    if (pattern[0] != '[')
        return NULL;
    const char *first = pattern + 1 + (pattern[1] == '!' || pattern[1] == '^');
    if (ends_name(*first))
        return NULL;
    const char *end = first + 1 + strcspn(first + 1, "]/");
    return *end == ']' ? end : NULL;
}

/* Moves past a character, and gives its bytes as a number. These rise as code points do. */
static uint32_t take_character(const char **text, bool ignore_case)
{
    uint32_t number = 0;
    for (const char *end = next_character(*text); *text < end; (*text)++)
        number = number << 8 | fold_case(**text, ignore_case);
    return number;
}

static bool set_holds(const char *set, const char *end, const char *letter, bool ignore_case)
{
    bool negated = *set == '!' || *set == '^';
    uint32_t wanted = take_character(&letter, ignore_case);
    for (set += negated; set < end;) {
        uint32_t low = take_character(&set, ignore_case);
        uint32_t high = low;
        if (set + 1 < end && *set == '-') {
            set++;
            high = take_character(&set, ignore_case);
        }
        if (wanted >= low && wanted <= high)
            return !negated;
    }
    return negated;
}

bool pattern_has_wildcard(const char *pattern)
{
    bool is_web = strncmp(pattern, "http://", 7) == 0 || strncmp(pattern, "https://", 8) == 0;
    if (is_web && strchr(pattern, '?'))
        return false; /* it starts the query */
    return strpbrk(pattern + (is_web ? vfs_url_origin_bytes(pattern) : 0), "*?[") != NULL;
}

bool pattern_matches_name(const char *pattern, const char *name, bool ignore_case)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (!ends_name(*name)) {
        const char *end = set_end(pattern);
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (end ? set_holds(pattern + 1, end, name, ignore_case) : *pattern == '?') {
            pattern = (end ? end : pattern) + 1;
            name = next_character(name);
        } else if (!end && fold_case(*pattern, ignore_case) == fold_case(*name, ignore_case)) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = retry = next_character(retry);
        } else {
            return false;
        }
    }
    return ends_name(pattern[strspn(pattern, "*")]);
}

static const char *after_name(const char *path)
{
    path += strcspn(path, "/");
    return path + (*path == '/');
}

static bool spans_folders(const char *pattern)
{
    return pattern[0] == '*' && pattern[1] == '*' && ends_name(pattern[2]);
}

bool pattern_matches_path(const char *pattern, const char *path, bool ignore_case)
{
    const char *after_stars = NULL;
    const char *retry = NULL;
    while (*path != '\0') {
        if (spans_folders(pattern)) {
            after_stars = pattern = after_name(pattern);
            retry = path;
        } else if (*pattern != '\0' && pattern_matches_name(pattern, path, ignore_case)) {
            pattern = after_name(pattern);
            path = after_name(path);
        } else if (after_stars) {
            pattern = after_stars;
            path = retry = after_name(retry);
        } else {
            return false;
        }
    }
    return *pattern == '\0';
}
