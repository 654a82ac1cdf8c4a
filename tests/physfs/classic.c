/* The archives of the device "classic", as the real PhysicsFS reads them and as the drop-in does.
 */
#include "../limits/limit.h"
#include "../plugins/zip_builder.h"
#include "library.h"

static Bytes padded(const char *name, size_t size, char filler)
{
    Bytes field = {memset(scratch(size), filler, size), size};
    memcpy(field.data, name, strlen(name));
    return field;
}

static Bytes all_of(const Bytes *parts)
{
    Bytes all = parts[0];
    for (const Bytes *part = parts + 1; part->data; part++)
        all = joined(all, *part);
    return all;
}

#define ALL_OF(...) all_of((const Bytes[]){__VA_ARGS__, {0}})

static Bytes make_archive(const char *type)
{
    Bytes data = LITERAL("onesecond");
    if (strcmp(type, "grp") == 0)
        return ALL_OF(LITERAL("KenSilverman"), FIELDS(4, 2), padded("A.ART", 12, ' '), FIELDS(4, 3),
                      LITERAL("LONGNAME.MAP"), FIELDS(4, 6), data);
    if (strcmp(type, "mvl") == 0)
        return ALL_OF(LITERAL("DMVL"), FIELDS(4, 2), padded("A.ART", 13, 0), FIELDS(4, 3),
                      padded("LONGNAME.MAP", 13, 0), FIELDS(4, 6), data);
    if (strcmp(type, "hog") == 0)
        return ALL_OF(LITERAL("DHF"), padded("A.ART", 13, 0), FIELDS(4, 3), LITERAL("one"),
                      padded("LONGNAME.MAP", 13, 0), FIELDS(4, 6), LITERAL("second"));
    if (strcmp(type, "slb") == 0)
        return ALL_OF(FIELDS(4, 0, 4, 2, 4, 21), data, padded("\\A.ART", 64, 0),
                      FIELDS(4, 12, 4, 3), padded("\\LONGNAME.MAP", 64, 0), FIELDS(4, 15, 4, 6));
    return ALL_OF(padded("a comment", 256, '\x1A'), LITERAL("PSVDSC_V2.00\n\r\n\r"),
                  FIELDS(4, 3, 4, 2, 4, 0, 4, 9, 4, 296, 4, 80), padded("FOLDER", 64, ' '),
                  FIELDS(4, 1, 4, 0, 4, 0xC0000000, 4, 0), padded("A.ART", 64, ' '),
                  FIELDS(4, 536, 4, 3, 4, 0, 4, 32), padded("LONGNAME.MAP", 64, ' '),
                  FIELDS(4, 539, 4, 6, 4, 0x40000000, 4, 32), data);
}

static const char *const types[] = {"grp", "mvl", "hog", "slb", "vdf"};

/* Leaves out what cannot be mounted or read. */
static const char *contents_of(Bytes archive, const char *type)
{
    const char *all = "";
    if (!CALL(mountMemory)(archive.data, archive.size, NULL, text("a.%s", type), NULL, true))
        return all;
    char **names = CALL(enumerateFiles)("");
    for (char **name = names; *name; name++) {
        char content[10] = "";
        PHYSFS_File *file = CALL(openRead)(*name);
        if (file && CALL(readBytes)(file, content, sizeof content - 1) >= 0)
            all = text("%s%s=%s ", all, *name, content);
        CHECK(!file || CALL(close)(file));
    }
    CALL(freeList)(names);
    CHECK(CALL(unmount)(text("a.%s", type)));
    return all;
}

static void check_all_types(void)
{
    CHECK(CALL(init)("game"));
    for (size_t i = 0; i < COUNT(types); i++)
        CHECK_TEXT(contents_of(make_archive(types[i]), types[i]), "A.ART=one LONGNAME.MAP=second ");
    CHECK(CALL(deinit)());
}

TEST(the_archives_of_classic_games_read_as_in_physicsfs)
{
    load_libraries("");
    check_all_types();
    use_real();
    check_all_types();
}

TEST(a_classic_archive_that_is_cut_gives_only_whole_files)
{
    load_libraries("");
    CHECK(CALL(init)("game"));
    for (size_t i = 0; i < COUNT(types); i++) {
        Bytes archive = make_archive(types[i]);
        while (archive.size > 1) {
            archive.size--;
            const char *got = contents_of(archive, types[i]);
            CHECK(*got == '\0' || strcmp(got, "A.ART=one ") == 0);
        }
    }
    CHECK(CALL(deinit)());
}
