#include "names.h"

#include <utf8proc.h>

#define FIRST_COMBINING_MARK 0x300
#define HIGH_SURROGATES 0xD800
#define LOW_SURROGATES 0xDC00
#define SURROGATE_BITS 10
#define REPLACEMENT_CHARACTER 0xFFFD

const char *name_from_bytes(const VfsHost *host, const char *name, char *buffer)
{
    if (!name)
        return "";
    size_t bytes = strlen(name);
    if (bytes >= VFS_MAX_PATH_BYTES || host->is_utf8(name, bytes))
        return name;
    uint8_t *out = (uint8_t *)buffer;
    for (size_t i = 0; i < bytes; i++)
        out += utf8proc_encode_char((uint8_t)name[i], out);
    *out = '\0';
    return buffer;
}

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
