#include "text.h"

#include "error.h"
#include "vfs_text.h"

#include <string.h>

#define OVERLONG_QUOTE_BYTES 8

/* Quotes only the start, in whole characters: the rest may be a secret, as in "key=SECRET". */
static VfsStatus refuse_name(const char *text, size_t bytes, size_t quoted_bytes)
{
    while (quoted_bytes < bytes && ((uint8_t)text[quoted_bytes] & 0xC0) == 0x80)
        quoted_bytes++;
    return fail(VFS_ERROR_CONFIG, "\"%.*s%s\" is not a name: use up to %d letters, digits, _ and -",
                (int)quoted_bytes, text, quoted_bytes < bytes ? "..." : "", VFS_MAX_NAME_BYTES - 1);
}

VfsStatus name_parse_part(const char *text, size_t bytes, Name *out)
{
    for (; bytes > 0 && vfs_is_blank(text[0]); bytes--)
        text++;
    while (bytes > 0 && vfs_is_blank(text[bytes - 1]))
        bytes--;
    if (bytes == 0)
        return fail(VFS_ERROR_CONFIG, "a name is missing");

    *out = (Name){{0}};
    for (size_t i = 0; i < bytes; i++) {
        char letter = vfs_ascii_lower(text[i]);
        bool allowed = (letter >= 'a' && letter <= 'z') || vfs_is_digit(letter) || letter == '_' ||
                       letter == '-';
        if (i + 1 == sizeof out->text)
            return refuse_name(text, bytes, OVERLONG_QUOTE_BYTES);
        if (!allowed)
            return refuse_name(text, bytes, i + 1);
        out->text[i] = letter;
    }
    return VFS_OK;
}

VfsStatus name_parse(const char *text, Name *out)
{
    return text ? name_parse_part(text, strlen(text), out) : VFS_ERROR_ARGUMENT;
}

bool name_is(const Name *name, const char *text)
{
    return strcmp(name->text, text) == 0;
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Counts insertions, deletions, changes, and swaps of neighbours. */
static size_t edit_distance(const char *left, const char *right)
{
    size_t rows = strnlen(left, VFS_MAX_NAME_BYTES - 1);
    size_t columns = strnlen(right, VFS_MAX_NAME_BYTES - 1);
    size_t cost[VFS_MAX_NAME_BYTES][VFS_MAX_NAME_BYTES] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(Suggestion *suggestion, const char *known)
{
    size_t distance = edit_distance(suggestion->typed, known);
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

void text_lower_all(char *text)
{
    for (; *text; text++)
        *text = vfs_ascii_lower(*text);
}

char *text_trim(char *text)
{
    while (vfs_is_blank(*text))
        text++;
    size_t bytes = strlen(text);
    while (bytes > 0 && vfs_is_blank(text[bytes - 1]))
        text[--bytes] = '\0';
    return text;
}

static char *closing_quote(char *text)
{
    return text[0] == '"' || text[0] == '\'' ? strchr(text + 1, text[0]) : NULL;
}

char *text_unquote(char *text)
{
    char *closing = closing_quote(text);
    if (!closing || closing[1] != '\0')
        return text;
    *closing = '\0';
    return text + 1;
}

char *text_next_item(char **rest)
{
    char *item = *rest + strspn(*rest, ", \t");
    if (*item == '\0')
        return NULL;
    char *closing = closing_quote(item);
    char *end = closing ? closing : item;
    end += strcspn(end, ",");
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return text_unquote(text_trim(item));
}

bool text_is_utf8(const char *text, size_t bytes)
{
    uint32_t point = 0;
    for (size_t done = 0; done < bytes;) {
        size_t length = vfs_utf8_next(text + done, bytes - done, &point);
        if (length == 0)
            return false;
        done += length;
    }
    return true;
}
