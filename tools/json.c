/* Writes one JSON value, on one line, to standard output. */
#include "tool.h"
#include "vfs_text.h"

#include <inttypes.h>

static struct {
    unsigned depth;
    bool needs_comma;
} json;

/* JSON cannot hold a byte that is not UTF-8, so that is spelt as it is on a terminal. */
static void print_string(const char *text)
{
    char scratch[MESSAGE_BYTES];
    text = without_secrets(text, scratch);
    putchar('"');
    while (*text != '\0') {
        uint32_t point = 0;
        size_t length = vfs_utf8_next(text, SIZE_MAX, &point);
        if (length == 0) {
            printf("\\\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (vfs_is_control(point))
            printf("\\u%04" PRIx32, point);
        else if (point == '"' || point == '\\')
            printf("\\%c", *text);
        else
            (void)fwrite(text, 1, length, stdout);
        text += length;
    }
    putchar('"');
}

static void start_value(const char *key)
{
    if (json.needs_comma)
        putchar(',');
    json.needs_comma = true;
    if (!key)
        return;
    print_string(key);
    putchar(':');
}

void json_open(const char *key, char bracket)
{
    start_value(key);
    putchar(bracket);
    json.depth++;
    json.needs_comma = false;
}

void json_close(char bracket)
{
    putchar(bracket);
    json.depth--;
    json.needs_comma = json.depth > 0;
    if (json.depth == 0)
        putchar('\n');
}

void json_text(const char *key, const char *text)
{
    start_value(key);
    print_string(text);
}

void json_number(const char *key, uint64_t number)
{
    start_value(key);
    printf("%" PRIu64, number);
}

void json_bool(const char *key, bool truth)
{
    start_value(key);
    printf("%s", truth ? "true" : "false");
}

void json_kind(VfsKind kind)
{
    switch (kind) {
    case VFS_KIND_FILE: json_text("kind", "file"); break;
    case VFS_KIND_FOLDER: json_text("kind", "folder"); break;
    case VFS_KIND_DELETED: json_text("kind", "deleted"); break;
    default: json_text("kind", "unusable"); break;
    }
}
