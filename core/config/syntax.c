/* Cuts vfs.conf into sections and settings, however an editor saved it. What a person cannot see
 * and we cannot guess at, such as a no-break space, is refused by name. */
#include "config.h"
#include "vfs_host_path.h"

#include <errno.h>
#include <string.h>

#define MAX_CONFIG_BYTES ((size_t)16 << 20)
#define MAX_CONFIG_LINES 5000 /* not counting blank lines and comments */
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const struct {
    const char *bytes;
    const char *description;
} look_alikes[] = {
    {"\xC2\xA0", "a no-break space (U+00A0)"},
    {"\xE2\x80\xAF", "a narrow no-break space (U+202F)"},
    {"\xE2\x80\x89", "a thin space (U+2009)"},
    {"\xE2\x80\x8B", "a zero-width space (U+200B)"},
    {"\xE3\x80\x80", "an ideographic space (U+3000)"},
    /* NOLINTNEXTLINE(misc-misleading-bidirectional): Windows puts it before a copied path */
    {"\xE2\x80\xAA", "an invisible direction mark (U+202A)"},
    {BYTE_ORDER_MARK, "a byte order mark (U+FEFF)"},
    {"\xE2\x80\x9C", "a curly quote (U+201C)"},
    {"\xE2\x80\x9D", "a curly quote (U+201D)"},
    {"\xE2\x80\x98", "a curly quote (U+2018)"},
};

static VfsStatus read_config_file(Vfs *vfs, FILE *file, ConfigFile *out)
{
    size_t capacity = 0;
    (void)setvbuf(file, NULL, _IONBF, 0); /* leaves no copy in the C library */
    do {
        if (!VFS_RESERVE(&vfs->host, out->text, capacity, out->text_bytes + (16 << 10)))
            return VFS_ERROR_NO_MEMORY;
        out->text_bytes +=
            fread(out->text + out->text_bytes, 1, capacity - out->text_bytes - 1, file);
        out->text[out->text_bytes] = '\0';
        if (ferror(file))
            return fail(VFS_ERROR_CONFIG, "cannot read the configuration: %s", strerror(errno));
        if (out->text_bytes > MAX_CONFIG_BYTES)
            return fail(VFS_ERROR_LIMIT, "the configuration is larger than the limit of 16 MiB");
    } while (!feof(file));
    return VFS_OK;
}

static VfsStatus check_character(const char *text)
{
    if ((uint8_t)*text < ' ' && *text != '\t')
        return fail(VFS_ERROR_CONFIG, "there is a control character (0x%02X)", (unsigned)*text);
    for (size_t i = 0; (uint8_t)*text >= 0x80 && i < sizeof look_alikes / sizeof *look_alikes; i++)
        if (strncmp(text, look_alikes[i].bytes, strlen(look_alikes[i].bytes)) == 0)
            return fail(VFS_ERROR_CONFIG,
                        "there is %s; retype it, or put the value in plain quotes if it is meant",
                        look_alikes[i].description);
    return VFS_OK;
}

/* How far the reading of a line has come. */
typedef struct LineScan {
    bool is_in_value;
    bool starts_item; /* a value, or an item of a list */
    bool is_after_quote;
} LineScan;

static bool starts_comment(const char *line, const char *at, LineScan scan)
{
    if (*at != ';' && *at != '#')
        return false;
    if (at == line || vfs_is_blank(at[-1]) || scan.is_after_quote)
        return true;
    return !scan.is_in_value && at[-1] == ']';
}

/* Ends the line at its comment. A quote opens only where a value or a list item starts, so that
 * the apostrophe in `root = Bob's Game` is just that. */
static VfsStatus cut_comment(char *line)
{
    LineScan scan = {0};
    char *at = line;
    for (; *at && !starts_comment(line, at, scan); at++) {
        if (vfs_is_blank(*at))
            continue;
        VfsStatus status = check_character(at);
        if (status != VFS_OK)
            return status;
        if (scan.is_after_quote && *at != ',')
            return fail(VFS_ERROR_CONFIG, "there is text after the closing quote");
        scan.is_after_quote = scan.starts_item && (*at == '"' || *at == '\'');
        if (scan.is_after_quote)
            at = strchr(at + 1, *at);
        if (!at)
            return fail(VFS_ERROR_CONFIG, "the quote is not closed");
        scan.starts_item = *at == (scan.is_in_value ? ',' : '=');
        scan.is_in_value |= scan.starts_item;
    }
    *at = '\0';
    if (!text_is_utf8(line, strlen(line)))
        return fail(VFS_ERROR_CONFIG, "the line is not UTF-8; save the file as UTF-8");
    return VFS_OK;
}

static VfsStatus split_line(char *text, ConfigLine *out)
{
    char *last = text + strlen(text) - 1;
    char *separator = strchr(text, '=');
    if (text[0] == '[') {
        out->kind = LINE_SECTION;
        if (*last != ']')
            return fail(VFS_ERROR_CONFIG, "a section's line must end with \"]\"");
        *last = '\0';
        text = text_trim(text + 1);
        text_lower_all(text);
        separator = text + strcspn(text, " \t");
    } else if (!separator || separator == text) {
        return fail(VFS_ERROR_CONFIG, "expected \"key = value\" or \"[section]\"");
    }
    out->value = text_trim(separator + (*separator != '\0'));
    *separator = '\0';
    out->key = text_trim(text);
    text_lower_all(out->key);
    if (out->kind == LINE_SECTION)
        out->value = text_unquote(out->value);
    return VFS_OK;
}

bool config_lines_match(const ConfigLine *left, const ConfigLine *right)
{
    if (left->kind != right->kind || strcmp(left->key, right->key) != 0)
        return false;
    return left->kind != LINE_SECTION || strcmp(left->value, right->value) == 0;
}

/* Refuses a repeat, and gives a key the kind that its place in the file calls for. */
static VfsStatus place_line(const ConfigFile *file, const ConfigLines *lines, ConfigLine *line)
{
    for (size_t i = lines->count; i > 0; i--) {
        const ConfigLine *earlier = &lines->items[i - 1];
        int number = earlier->number - file->lines_before;
        if (line->kind == LINE_SECTION) {
            if (config_lines_match(earlier, line))
                return fail(VFS_ERROR_CONFIG,
                            "the section [%s%s%s] is repeated; it is also on line %d", line->key,
                            line->value[0] ? " " : "", line->value, number);
        } else if (earlier->kind == LINE_SECTION) {
            line->kind = strcmp(earlier->key, "plugins") == 0 ? LINE_PLUGINS : LINE_SETTING;
            return VFS_OK;
        } else if (earlier->kind != LINE_INCLUDE && strcmp(earlier->key, line->key) == 0) {
            return fail(VFS_ERROR_CONFIG, "the key \"%s\" is repeated; it is also on line %d",
                        line->key, number);
        }
    }
    if (line->kind == LINE_SECTION)
        return VFS_OK;
    if (strcmp(line->key, "include") != 0)
        return fail(VFS_ERROR_CONFIG,
                    "\"%s\" comes before any [section], where only \"include\" can", line->key);
    line->kind = LINE_INCLUDE;
    return VFS_OK;
}

VfsStatus config_lines_insert(Vfs *vfs, ConfigLines *lines, size_t at, const ConfigLine *line)
{
    if (lines->count == MAX_CONFIG_LINES)
        return fail(VFS_ERROR_LIMIT, "there are more than the limit of %d settings",
                    MAX_CONFIG_LINES);
    if (!VFS_RESERVE(&vfs->host, lines->items, lines->capacity, lines->count + 1))
        return VFS_ERROR_NO_MEMORY;
    memmove(lines->items + at + 1, lines->items + at, (lines->count - at) * sizeof *line);
    lines->items[at] = *line;
    lines->count++;
    return VFS_OK;
}

static VfsStatus add_line(Vfs *vfs, const ConfigFile *file, ConfigLines *lines, char *text,
                          int number)
{
    VfsStatus status = cut_comment(text);
    text = text_trim(text);
    if (status != VFS_OK || *text == '\0')
        return status;
    ConfigLine line = {.number = number, .hooks = vfs->config_hooks};
    status = split_line(text, &line);
    if (status == VFS_OK)
        status = place_line(file, lines, &line);
    return status == VFS_OK ? config_lines_insert(vfs, lines, lines->count, &line) : status;
}

static VfsStatus add_lines(Vfs *vfs, ConfigFile *file, ConfigLines *lines)
{
    size_t bytes = file->text_bytes;
    char *next = file->text;
    const char *end = next + bytes;
    bool has_wide_mark = strncmp(next, "\xFF\xFE", 2) == 0 || strncmp(next, "\xFE\xFF", 2) == 0;
    if (has_wide_mark || memchr(next, '\0', bytes < 2 ? bytes : 2))
        return at_line(vfs, file->lines_before + 1,
                       fail(VFS_ERROR_CONFIG, "the file is UTF-16 or UTF-32; save it as UTF-8"));

    while (next < end) {
        file->line_count++;
        int number = file->lines_before + file->line_count;
        /* Any line may start with the mark: that is what joining two files leaves. */
        if (strncmp(next, BYTE_ORDER_MARK, 3) == 0)
            next += 3;
        char *line = next;
        char *line_end = line + strcspn(line, "\r\n");
        VfsStatus status = VFS_OK;
        if (line_end < end && *line_end == '\0')
            status = check_character(line_end);
        size_t returns = strspn(line_end, "\r");
        next = line_end[returns] == '\n' ? line_end + returns + 1 : line_end + 1;
        *line_end = '\0';
        if (status == VFS_OK)
            status = add_line(vfs, file, lines, line, number);
        if (status != VFS_OK)
            return at_line(vfs, number, status);
    }
    return VFS_OK;
}

VfsStatus config_parse(Vfs *vfs, ConfigFile *file, const char *given, ConfigLines *out)
{
    if (given) {
        file->is_given = true;
        file->text_bytes = strlen(given);
        file->text = memory_copy_text(vfs, given);
        return file->text ? add_lines(vfs, file, out) : VFS_ERROR_NO_MEMORY;
    }
    VfsStatus status = VFS_OK;
    FILE *stream = vfs_open_host_stream(file->path, 'r');
    if (stream) {
        status = read_config_file(vfs, stream, file);
        (void)fclose(stream);
    } else {
        status = fail(VFS_ERROR_CONFIG, "cannot open the configuration: %s", strerror(errno));
    }
    if (status != VFS_OK)
        return at_line(vfs, file->included_at, explain(status, "%s", file->path));
    return add_lines(vfs, file, out);
}
