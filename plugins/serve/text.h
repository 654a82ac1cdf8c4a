/* Text that grows, and reading the small pieces that headers are made of. Nothing here depends on
 * the game's locale. */
#ifndef VFS_SERVE_TEXT_H
#define VFS_SERVE_TEXT_H

#include "vfs_plugin.h"
#include "vfs_text.h"

/* Starts as zeroes with a `host`. Adding never fails at once: check `is_broken` at the end. */
typedef struct Text {
    const VfsHost *host;
    char *data; /* NULL, or ends with a NUL */
    size_t size;
    size_t capacity;
    bool is_broken; /* memory ran out */
} Text;

void text_add_bytes(Text *text, const char *bytes, size_t size);
void text_add(Text *text, const char *words);
void text_add_number(Text *text, uint64_t number);
/* Percent-encodes all but letters, digits, `-._~` and `/`, so it is safe in XML and HTML too. */
void text_add_url(Text *text, const char *path);
/* For XML and HTML, in content and in double quotes. Bytes that are no text are percent-encoded. */
void text_add_markup(Text *text, const char *words, size_t size);
void text_free(Text *text);

/* Ignores the case of ASCII letters, and blanks after the word. */
bool is_same_word(const char *text, const char *word);

#endif
