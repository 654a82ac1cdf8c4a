/* Which lumps make a map. A WAD says so only by their order and their names. */
#include "vfs_text.h"
#include "wad.h"

#include <stdio.h>

#define GL_PREFIX "GL_"

/* The name of a lump that maps have. Some are common words, which other files have too. Each of
 * those counts only in maps that have the lump `sign`, or straight after another of a map's. */
typedef struct Part {
    const char *name;
    const char *sign;
} Part;

/* Doom's own, then those of Hexen, Doom 64, GL node builders and text maps. */
static const Part parts[] = {
    {"THINGS", NULL},       {"LINEDEFS", NULL},     {"SIDEDEFS", NULL},  {"VERTEXES", NULL},
    {"SEGS", NULL},         {"SSECTORS", NULL},     {"NODES", NULL},     {"SECTORS", NULL},
    {"REJECT", NULL},       {"BLOCKMAP", NULL},     {"BEHAVIOR", NULL},  {"SCRIPTS", "BEHAVIOR"},
    {"LEAFS", NULL},        {"LIGHTS", "LEAFS"},    {"MACROS", "LEAFS"}, {"GL_LEVEL", NULL},
    {"GL_VERT", NULL},      {"GL_SEGS", NULL},      {"GL_SSECT", NULL},  {"GL_NODES", NULL},
    {"GL_PVS", NULL},       {"TEXTMAP", NULL},      {"ZNODES", NULL},    {"ENDMAP", NULL},
    {"SCRIPTS", "TEXTMAP"}, {"DIALOGUE", "TEXTMAP"}};

#define PART_COUNT (sizeof parts / sizeof *parts)

static const Part *part_of(const Lump *lump)
{
    for (const Part *part = parts; part < parts + PART_COUNT; part++)
        if (lump->name[0] == part->name[0] && is_named(lump, part->name))
            return part;
    return NULL;
}

/* MAP01 or E1M1, as the games themselves name maps. */
static bool is_classic_name(const char *name)
{
    if (strncmp(name, "MAP", 3) == 0)
        return vfs_is_digit(name[3]) && vfs_is_digit(name[4]) && name[5] == '\0';
    return name[0] == 'E' && vfs_is_digit(name[1]) && name[2] == 'M' && vfs_is_digit(name[3]) &&
           name[4] == '\0';
}

static bool is_first_part(const Lump *lump)
{
    return is_named(lump, "THINGS") || is_named(lump, "TEXTMAP");
}

static bool is_before_first_part(const Lump *lump, const Lump *end)
{
    return lump + 1 < end && is_first_part(lump + 1);
}

/* A classic name is a marker even if other lumps stand between it and the map's, unless
 * the last of those is empty, as markers are. */
static bool is_marker(const Lump *lump, const Lump *end)
{
    if (!is_classic_name(lump->name))
        return is_before_first_part(lump, end);
    for (lump++; lump < end && !is_classic_name(lump->name); lump++) {
        const Part *part = part_of(lump);
        if (part && !part->sign)
            return true;
        if (lump->is_empty && is_before_first_part(lump, end))
            return false;
    }
    return false;
}

static bool is_gl_lump(const Lump *lump)
{
    return strncmp(lump->name, GL_PREFIX, strlen(GL_PREFIX)) == 0;
}

static bool starts_other_nodes(const Lump *lump, const Lump *marker)
{
    const char *map_name = lump->name + strlen(GL_PREFIX);
    return is_gl_lump(lump) && is_classic_name(map_name) && !is_named(marker, map_name);
}

/* A text map may hold lumps of any name, and says where it ends. NULL if it does not. */
static Lump *mark_text_map(const Lump *marker, Lump *first, const Lump *end)
{
    Lump *last = first + 1;
    while (last < end && !is_named(last, "TEXTMAP") && !is_named(last, "ENDMAP"))
        last++;
    if (last == end || !is_named(last, "ENDMAP"))
        return NULL;
    for (Lump *lump = first; lump <= last; lump++)
        lump->map = marker;
    return last + 1;
}

/* Any other map runs to the next one. Stray lumps within it are no part of it, and do not end it.
 * Gives the end of its last lump. */
static Lump *mark_map(Lump *marker, const Lump *end)
{
    bool has_part[PART_COUNT] = {false};
    bool has_first_part = false;
    Lump *map_end = marker + 1;
    for (Lump *lump = marker + 1; lump < end; lump++) {
        if (is_classic_name(lump->name) || starts_other_nodes(lump, marker))
            break;
        if (has_first_part && !is_first_part(lump) && is_before_first_part(lump, end))
            break;
        if (has_first_part && is_first_part(lump))
            break;
        Lump *text_end = is_named(lump, "TEXTMAP") ? mark_text_map(marker, lump, end) : NULL;
        if (text_end)
            return text_end;

        const Part *part = part_of(lump);
        bool is_sure = part && !part->sign && !has_part[part - parts];
        bool is_own_nodes = is_gl_lump(lump) && is_named(marker, lump->name + strlen(GL_PREFIX));
        bool is_adjacent = lump == map_end && (part || is_gl_lump(lump));
        if (!is_sure && !is_own_nodes && !is_adjacent)
            continue;
        if (part)
            has_part[part - parts] = true;
        has_first_part |= is_first_part(lump);
        lump->map = marker;
        map_end = lump + 1;
    }
    return map_end;
}

uint32_t mark_maps(Lump *lumps, uint32_t count, const Lump **last_map)
{
    const Lump *end = lumps + count;
    uint32_t map_count = 0;
    for (Lump *lump = lumps; lump < end;) {
        Lump *next = is_marker(lump, end) ? mark_map(lump, end) : lump + 1;
        if (next > lump + 1) {
            lump->map_end = (uint32_t)(next - lumps);
            *last_map = lump;
            map_count++;
        }
        lump = next;
    }
    return map_count;
}

static bool map_has(const Lump *marker, const Lump *end, const char *name)
{
    for (const Lump *lump = marker + 1; lump < end; lump++)
        if (lump->map && is_named(lump, name))
            return true;
    return false;
}

VfsStatus each_possible_lump(const Lump *marker, const Lump *end, VfsPathFunction *found,
                             void *context)
{
    VfsStatus status = VFS_OK;
    for (const Part *part = parts; part < parts + PART_COUNT && status == VFS_OK; part++)
        if (!part->sign || map_has(marker, end, part->sign))
            status = found(context, part->name);
    char nodes[sizeof GL_PREFIX + NAME_BYTES];
    int bytes = snprintf(nodes, sizeof nodes, GL_PREFIX "%s", marker->name);
    return status == VFS_OK && bytes <= NAME_BYTES ? found(context, nodes) : status;
}
