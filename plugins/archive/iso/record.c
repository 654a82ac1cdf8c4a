#include "iso.h"

#include <time.h>

#define SECONDS_PER_ZONE_STEP (15 * 60)

uint32_t take_both_orders(VfsReader *fields)
{
    uint32_t value = vfs_take_u32(fields);
    vfs_take_u32(fields);
    return value;
}

static bool is_palindrome(const uint8_t *bytes)
{
    return bytes[0] == bytes[7] && bytes[1] == bytes[6] && bytes[2] == bytes[5] &&
           bytes[3] == bytes[4];
}

bool record_parse(const Image *image, VfsReader bytes, Record *out)
{
    if (bytes.left == 0 || bytes.next[0] > bytes.left)
        return false;
    VfsReader fields = vfs_reader(bytes.next, bytes.next[0]);
    out->bytes = vfs_take_u8(&fields);
    uint64_t attribute_blocks = vfs_take_u8(&fields); /* which come before the data */
    const uint8_t *location = fields.next;
    out->extent.offset = (take_both_orders(&fields) + attribute_blocks) * image->block_bytes;
    out->extent.size = take_both_orders(&fields);
    out->time = vfs_take_bytes(&fields, 7);
    out->flags = vfs_take_u8(&fields);
    uint8_t unit_blocks = vfs_take_u8(&fields);
    uint8_t gap_blocks = vfs_take_u8(&fields);
    out->is_interleaved = unit_blocks > 0 && gap_blocks > 0;
    vfs_take_u32(&fields); /* the number of its disc in a set */
    size_t name_bytes = vfs_take_u8(&fields);
    out->name = vfs_reader(vfs_take_bytes(&fields, name_bytes), name_bytes);
    if (fields.overrun)
        return false;
    out->has_matching_halves = is_palindrome(location);
    if (name_bytes % 2 == 0)
        vfs_take_u8(&fields);
    out->system_use = vfs_reader(fields.next, fields.left);
    return true;
}

bool record_is_self_or_parent(const Record *record)
{
    return record->name.left == 0 || (record->name.left == 1 && record->name.next[0] <= 1);
}

/* A month of 0 means that no time was recorded. */
static int64_t time_in_zone(struct tm time, uint8_t zone)
{
    if (time.tm_mon < 0)
        return 0;
    int64_t steps = zone < 128 ? zone : zone - 256;
    if (steps < -48 || steps > 52)
        steps = 0;
    return time_in_ns(utc_seconds(&time) - steps * SECONDS_PER_ZONE_STEP, 0);
}

int64_t time_from_short_form(const uint8_t bytes[7])
{
    struct tm time = {.tm_year = bytes[0],
                      .tm_mon = bytes[1] - 1,
                      .tm_mday = bytes[2],
                      .tm_hour = bytes[3],
                      .tm_min = bytes[4],
                      .tm_sec = bytes[5]};
    return time_in_zone(time, bytes[6]);
}

static int two_digits(const uint8_t *digits)
{
    return (digits[0] & 15) * 10 + (digits[1] & 15);
}

int64_t time_from_long_form(const uint8_t bytes[17])
{
    struct tm time = {.tm_year = two_digits(bytes) * 100 + two_digits(bytes + 2) - 1900,
                      .tm_mon = two_digits(bytes + 4) - 1,
                      .tm_mday = two_digits(bytes + 6),
                      .tm_hour = two_digits(bytes + 8),
                      .tm_min = two_digits(bytes + 10),
                      .tm_sec = two_digits(bytes + 12)};
    return time_in_zone(time, bytes[16]);
}

void text_append(Text *text, const void *bytes, size_t size)
{
    size = vfs_part_size(MOST_TEXT_BYTES, text->bytes, size);
    memcpy(text->text + text->bytes, bytes, size);
    text->bytes += size;
    text->text[text->bytes] = '\0';
}
