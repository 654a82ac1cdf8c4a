#include "names.h"

#include <utf8proc.h>

#define FIRST_COMBINING_MARK 0x300
#define HIGH_SURROGATES 0xD800
#define LOW_SURROGATES 0xDC00
#define SURROGATE_BITS 10
#define REPLACEMENT_CHARACTER 0xFFFD

/* ---- From bytes ---- */

static VfsReader reader_of(const char *text)
{
    return vfs_reader(text, strlen(text));
}

static bool convert(const VfsEncoding *encoding, VfsReader stored, char *out)
{
    size_t size = 0;
    if (!encoding ||
        !vfs_encoding_convert(encoding, stored, (uint8_t *)out, VFS_MAX_PATH_BYTES, &size))
        return false;
    out[size] = '\0';
    return true;
}

static void from_latin_1(VfsReader stored, uint8_t *out)
{
    while (stored.left > 0)
        out += utf8proc_encode_char(vfs_take_u8(&stored), out);
    *out = '\0';
}

void name_read(const Naming *naming, const char *stored, Name *out)
{
    out->stored = stored ? stored : "";
    out->text = out->stored;
    out->reading = VFS_NAME_AS_STORED;
    out->is_ambiguous = false;
    VfsReader bytes = reader_of(out->stored);
    if (bytes.left >= VFS_MAX_PATH_BYTES || (naming->encoding && vfs_text_is_ascii(bytes)))
        return;
    bool is_utf8 = naming->host->is_utf8(out->stored, bytes.left);
    bool is_converted = convert(naming->encoding, bytes, out->buffer);
    out->is_ambiguous = is_utf8 && is_converted;
    if (is_utf8 && !(is_converted && naming->prefers_encoding))
        return;
    if (!is_converted)
        from_latin_1(bytes, (uint8_t *)out->buffer);
    out->text = out->buffer;
    out->reading = is_converted ? VFS_NAME_CONVERTED : VFS_NAME_BY_DEFAULT;
}

static uint64_t spelling_of(const Name *name)
{
    if (name->reading == VFS_NAME_AS_STORED)
        return VFS_CATALOG_NO_VALUE;
    return vfs_hash_bytes(0x9E3779B9U, name->stored, strlen(name->stored));
}

static uint64_t earlier_spelling_of(const Naming *naming, const Name *name)
{
    const VfsCatalogEntry *earlier =
        vfs_catalog_find_stored(&naming->spellings, name->text, strlen(name->text));
    return earlier ? earlier->value : VFS_CATALOG_NO_VALUE;
}

VfsStatus name_examine(Naming *naming, const Name *name, const VfsCatalog *catalog)
{
    bool has_replaced = catalog->replaced_count > naming->replaced_count;
    bool has_hidden = catalog->hidden_count > naming->hidden_count;
    naming->replaced_count = catalog->replaced_count;
    naming->hidden_count = catalog->hidden_count;
    naming->has_ambiguous_name |= name->is_ambiguous;
    VfsNameDoubts *doubts = &naming->doubts;
    if (name->reading == VFS_NAME_AS_STORED && doubts->foreign_count == 0)
        return VFS_OK;
    VfsStatus status = VFS_OK;
    if (doubts->foreign_count == 0)
        status = vfs_catalog_start(&naming->spellings, naming->host, 0);
    VfsReader path = reader_of(name->text);
    if (status != VFS_OK || vfs_text_is_ascii(path))
        return status;
    if (name->reading != VFS_NAME_AS_STORED)
        vfs_doubts_examine(doubts, naming->encoding, name->reading, reader_of(name->stored), path);
    /* A tar is updated by adding the very same name again, which hides in any encoding. */
    if (has_hidden || (has_replaced && earlier_spelling_of(naming, name) != spelling_of(name)))
        vfs_doubts_add_hidden(doubts, path);
    return vfs_catalog_add_or_skip(&naming->spellings, name->text, path.left, VFS_CATALOG_COPY,
                                   VFS_KIND_FILE, spelling_of(name));
}

void naming_free(Naming *naming)
{
    vfs_catalog_free(&naming->spellings);
}

/* ---- From UTF-16 ---- */

static int32_t unit_at(const uint8_t *bytes, size_t index, ByteOrder order)
{
    const uint8_t *unit = bytes + 2 * index;
    return order == LOW_BYTE_FIRST ? unit[0] | unit[1] << 8 : unit[0] << 8 | unit[1];
}

static bool is_among(int32_t unit, int32_t surrogates)
{
    return unit >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

const char *name_from_utf16(const uint8_t *bytes, size_t unit_count, ByteOrder order,
                            Utf16Buffer *buffer)
{
    utf8proc_ssize_t count = 0;
    bool may_compose = false;
    for (size_t i = 0; i < unit_count && count < MOST_NAME_POINTS; i++) {
        int32_t point = unit_at(bytes, i, order);
        if (is_among(point, HIGH_SURROGATES) && i + 1 < unit_count &&
            is_among(unit_at(bytes, i + 1, order), LOW_SURROGATES)) {
            int32_t low = unit_at(bytes, ++i, order) - LOW_SURROGATES;
            point = 0x10000 + ((point - HIGH_SURROGATES) << SURROGATE_BITS) + low;
        } else if (!utf8proc_codepoint_valid(point)) {
            point = REPLACEMENT_CHARACTER;
        }
        may_compose |= point >= FIRST_COMBINING_MARK;
        buffer->points[count++] = point;
    }
    utf8proc_option_t options = 0;
    if (may_compose && count < MOST_NAME_POINTS)
        options = UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    (void)utf8proc_reencode(buffer->points, count, options);
    return (const char *)buffer->points;
}
