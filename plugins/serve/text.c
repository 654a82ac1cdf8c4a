#include "text.h"
#include "vfs_url.h"

#include <inttypes.h>
#include <stdio.h>

void text_add_bytes(Text *text, const char *bytes, size_t size)
{
    if (!text->is_broken)
        text->is_broken =
            !VFS_RESERVE(text->host, text->data, text->capacity, text->size + size + 1);
    if (text->is_broken)
        return;
    memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
}

void text_add(Text *text, const char *words)
{
    text_add_bytes(text, words, strlen(words));
}

void text_add_number(Text *text, uint64_t number)
{
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, number);
    text_add(text, digits);
}

static void add_percent(Text *text, char byte)
{
    char escape[VFS_URL_ESCAPE_BYTES];
    vfs_url_put_byte(escape, byte, false);
    text_add_bytes(text, escape, sizeof escape);
}

static bool is_printable(char character)
{
    return character >= ' ' && character <= '~';
}

void text_add_url(Text *text, const char *path)
{
    while (*path) {
        size_t plain_bytes = 0;
        while (vfs_url_is_plain(path[plain_bytes]))
            plain_bytes++;
        text_add_bytes(text, path, plain_bytes);
        path += plain_bytes;
        if (*path)
            add_percent(text, *path++);
    }
}

void text_add_markup(Text *text, const char *words, size_t size)
{
    bool is_utf8 = text->host->is_utf8(words, size);
    for (const char *end = words + size; words < end; words++) {
        const char *entity = *words == '&'   ? "&amp;"
                             : *words == '<' ? "&lt;"
                             : *words == '>' ? "&gt;"
                             : *words == '"' ? "&quot;"
                                             : NULL;
        if (entity)
            text_add(text, entity);
        else if (is_printable(*words) || (is_utf8 && (uint8_t)*words >= 0x80))
            text_add_bytes(text, words, 1);
        else
            add_percent(text, *words);
    }
}

void text_free(Text *text)
{
    text->host->release(text->host, text->data);
    *text = (Text){.host = text->host};
}

bool is_same_word(const char *text, const char *word)
{
    const char *rest = vfs_after_prefix(text, word);
    return rest && rest[strspn(rest, " \t")] == '\0';
}
