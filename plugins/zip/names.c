#include "names.h"
#include "vfs_text.h"

static const uint16_t code_page_437[128] = {
    0x00C7, 0x00FC, 0x00E9, 0x00E2, 0x00E4, 0x00E0, 0x00E5, 0x00E7, 0x00EA, 0x00EB, 0x00E8, 0x00EF,
    0x00EE, 0x00EC, 0x00C4, 0x00C5, 0x00C9, 0x00E6, 0x00C6, 0x00F4, 0x00F6, 0x00F2, 0x00FB, 0x00F9,
    0x00FF, 0x00D6, 0x00DC, 0x00A2, 0x00A3, 0x00A5, 0x20A7, 0x0192, 0x00E1, 0x00ED, 0x00F3, 0x00FA,
    0x00F1, 0x00D1, 0x00AA, 0x00BA, 0x00BF, 0x2310, 0x00AC, 0x00BD, 0x00BC, 0x00A1, 0x00AB, 0x00BB,
    0x2591, 0x2592, 0x2593, 0x2502, 0x2524, 0x2561, 0x2562, 0x2556, 0x2555, 0x2563, 0x2551, 0x2557,
    0x255D, 0x255C, 0x255B, 0x2510, 0x2514, 0x2534, 0x252C, 0x251C, 0x2500, 0x253C, 0x255E, 0x255F,
    0x255A, 0x2554, 0x2569, 0x2566, 0x2560, 0x2550, 0x256C, 0x2567, 0x2568, 0x2564, 0x2565, 0x2559,
    0x2558, 0x2552, 0x2553, 0x256B, 0x256A, 0x2518, 0x250C, 0x2588, 0x2584, 0x258C, 0x2590, 0x2580,
    0x03B1, 0x00DF, 0x0393, 0x03C0, 0x03A3, 0x03C3, 0x00B5, 0x03C4, 0x03A6, 0x0398, 0x03A9, 0x03B4,
    0x221E, 0x03C6, 0x03B5, 0x2229, 0x2261, 0x00B1, 0x2265, 0x2264, 0x2320, 0x2321, 0x00F7, 0x2248,
    0x00B0, 0x2219, 0x00B7, 0x221A, 0x207F, 0x00B2, 0x25A0, 0x00A0};

/* Nearly every name is ASCII with no NUL, and needs nothing done. */
static bool is_plain(VfsReader text)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t word = ones;
    if (text.left < sizeof word)
        memcpy(&word, text.next, text.left);
    else
        memcpy(&word, text.next + text.left - sizeof word, sizeof word);
    uint64_t marks = word | (word - ones);
    for (size_t at = 0; at + sizeof word < text.left; at += sizeof word) {
        memcpy(&word, text.next + at, sizeof word);
        marks |= word | (word - ones);
    }
    return (marks & ones * 0x80) == 0;
}

static bool is_utf8(const VfsHost *host, VfsReader text)
{
    return host->is_utf8((const char *)text.next, text.left);
}

static VfsReader from_code_page_437(VfsReader text, uint8_t *out)
{
    size_t used = 0;
    while (text.left > 0 && used < VFS_MAX_PATH_BYTES) {
        uint8_t byte = vfs_take_u8(&text);
        unsigned point = byte < 0x80 ? byte : code_page_437[byte - 0x80];
        used += vfs_utf8_put(point, (char *)out + used);
    }
    return vfs_reader(out, used);
}

/* Some writers count a C string's NUL into its length. */
static VfsReader without_last_nuls(VfsReader text)
{
    while (text.left > 0 && text.next[text.left - 1] == '\0')
        text.left--;
    return text;
}

static VfsStatus note_unix_name(void *context, const ZipRecord *record)
{
    Naming *naming = context;
    if (record_is_from_unix(record) && !is_utf8(naming->host, without_last_nuls(record->name)))
        naming->unix_names_are_utf8 = false;
    return VFS_OK;
}

VfsStatus naming_start(Naming *naming, const VfsEncoding *encoding, const ZipDirectory *directory)
{
    *naming = (Naming){directory->container->host, encoding, true};
    return encoding ? directory_walk(directory, note_unix_name, naming) : VFS_OK;
}

static bool should_be_utf8(const Naming *naming, const ZipRecord *record)
{
    if (record->flags & FLAG_UTF8)
        return true;
    return record_is_from_unix(record) && naming->unix_names_are_utf8;
}

/* Points `text` to its UTF-8. */
static VfsNameReading read_text(const Naming *naming, const ZipRecord *record, VfsReader *text,
                                uint8_t *scratch)
{
    if (is_plain(*text))
        return VFS_NAME_AS_STORED;
    *text = without_last_nuls(*text);
    bool can_be_utf8 = is_utf8(naming->host, *text);
    if (can_be_utf8 && should_be_utf8(naming, record))
        return VFS_NAME_AS_STORED;
    size_t size = 0;
    if (naming->encoding &&
        vfs_encoding_convert(naming->encoding, *text, scratch, VFS_MAX_PATH_BYTES, &size)) {
        *text = vfs_reader(scratch, size);
        return VFS_NAME_CONVERTED;
    }
    if (can_be_utf8)
        return VFS_NAME_AS_STORED;
    *text = from_code_page_437(*text, scratch);
    return VFS_NAME_BY_DEFAULT;
}

VfsReader link_target(const Naming *naming, const ZipRecord *record, VfsReader stored,
                      char *scratch)
{
    read_text(naming, record, &stored, (uint8_t *)scratch);
    return stored;
}

/* The field is stale if the name has changed since it was written. */
static bool find_unicode_path(const VfsHost *host, const ZipRecord *record, VfsReader *out)
{
    VfsReader field = record->unicode_path;
    bool is_current = vfs_take_u8(&field) == 1 &&
                      vfs_take_u32(&field) == crc_update(0, record->name.next, record->name.left);
    if (!is_current || field.left == 0 || !is_utf8(host, field))
        return false;
    if ((record->flags & FLAG_UTF8) && is_utf8(host, record->name))
        return false;
    *out = without_last_nuls(field);
    return true;
}

static bool is_separator(uint8_t byte)
{
    return byte == '/' || byte == '\\';
}

static bool starts_with_drive(VfsReader path)
{
    int letter = vfs_take_u8(&path) | ('a' - 'A');
    return vfs_take_u8(&path) == ':' && letter >= 'a' && letter <= 'z' &&
           is_separator(vfs_take_u8(&path));
}

/* As unzip does, and games rely on it: OpenArena ships "../CREDITS". Each becomes slashes, which
 * normalising drops. */
static VfsReader without_parents(VfsReader path, uint8_t *scratch)
{
    for (size_t at = 0; at + 1 < path.left; at++) {
        const uint8_t *dot = memchr(path.next + at, '.', path.left - at - 1);
        if (!dot)
            break;
        at = (size_t)(dot - path.next);
        if (dot[1] != '.' || (at > 0 && !is_separator(dot[-1])) ||
            (at + 2 < path.left && !is_separator(dot[2])))
            continue;
        if (path.next != scratch)
            path.next = memmove(scratch, path.next, path.left);
        memset(scratch + at, '/', 2);
    }
    return path;
}

/* Attributes are often careless, and a backslash may be half of a letter in an unknown encoding, so
 * neither makes a folder of what has content. */
static bool is_folder(const ZipRecord *record, VfsReader path)
{
    if (record->name.left > 0 && record->name.next[record->name.left - 1] == '/')
        return true;
    if (record->raw_bytes > 0)
        return false;
    return (path.left > 0 && path.next[path.left - 1] == '\\') || record_has_folder_mode(record);
}

ZipName record_name(const Naming *naming, const ZipRecord *record, char *scratch)
{
    ZipName name = {.path = record->name, .reading = VFS_NAME_AS_STORED};
    if (!find_unicode_path(naming->host, record, &name.path))
        name.reading = read_text(naming, record, &name.path, (uint8_t *)scratch);
    name.is_folder = is_folder(record, name.path);
    if (name.path.left >= VFS_MAX_PATH_BYTES)
        return name;
    if (starts_with_drive(name.path))
        vfs_take_bytes(&name.path, 2);
    name.path = without_parents(name.path, (uint8_t *)scratch);
    /* What came from standard input has no name. Info-ZIP calls it this. */
    if (name.path.left == 0 && !name.is_folder)
        name.path = vfs_reader("-", 1);
    return name;
}
