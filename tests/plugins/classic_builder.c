#include "classic_builder.h"

#include "vfs_bytes.h"
#include "zip_builder.h"

const char *const classic_types[] = {"grp", "mvl", "hog", "slb", "vdf"};

static Bytes padded(const char *name, size_t size, char filler)
{
    Bytes field = {memset(scratch(size), filler, size), size};
    memcpy(field.data, name, strlen(name));
    return field;
}

static Bytes words(const uint32_t *numbers, size_t count)
{
    Bytes bytes = {scratch(4 * count), 4 * count};
    for (size_t i = 0; i < count; i++)
        vfs_put_number(bytes.data + 4 * i, numbers[i], 4);
    return bytes;
}

#define WORDS(...) words((uint32_t[]){__VA_ARGS__}, COUNT(((uint32_t[]){__VA_ARGS__})))

static Bytes all_of(const Bytes *parts)
{
    Bytes all = parts[0];
    for (const Bytes *part = parts + 1; part->data; part++)
        all = joined(all, *part);
    return all;
}

#define ALL_OF(...) all_of((const Bytes[]){__VA_ARGS__, {0}})

Bytes classic_archive(const char *type)
{
    Bytes data = LITERAL("onesecond");
    if (strcmp(type, "grp") == 0)
        return ALL_OF(LITERAL("KenSilverman"), WORDS(2), padded("A.ART", 12, ' '), WORDS(3),
                      LITERAL("LONGNAME.MAP"), WORDS(6), data);
    if (strcmp(type, "mvl") == 0)
        return ALL_OF(LITERAL("DMVL"), WORDS(2), padded("A.ART", 13, 0), WORDS(3),
                      padded("LONGNAME.MAP", 13, 0), WORDS(6), data);
    if (strcmp(type, "hog") == 0)
        return ALL_OF(LITERAL("DHF"), padded("A.ART", 13, 0), WORDS(3), LITERAL("one"),
                      padded("LONGNAME.MAP", 13, 0), WORDS(6), LITERAL("second"));
    if (strcmp(type, "slb") == 0)
        return ALL_OF(WORDS(0, 2, 21), data, padded("\\A.ART", 64, 0), WORDS(12, 3),
                      padded("\\LONGNAME.MAP", 64, 0), WORDS(15, 6));
    return ALL_OF(padded("a comment", 256, '\x1A'), LITERAL("PSVDSC_V2.00\n\r\n\r"),
                  WORDS(3, 2, 0, 9, 296, 80), padded("FOLDER", 64, ' '), WORDS(1, 0, 0xC0000000, 0),
                  padded("A.ART", 64, ' '), WORDS(536, 3, 0, 32), padded("LONGNAME.MAP", 64, ' '),
                  WORDS(539, 6, 0x40000000, 32), data);
}
