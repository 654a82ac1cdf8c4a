/* The devices "wad" and "quakepak". */
#include "idtech_builder.h"
#include "vfs_bytes.h"

#include <unistd.h>

typedef struct Contents {
    Vfs *vfs;
    const char *text;
} Contents;

static void put_archive(const char *path, Layout layout, const char *names)
{
    Bytes archive = idtech_archive(layout, names, false);
    put_bytes(path, archive.data, archive.size);
}

static Vfs *mounted(Layout layout, const char *names)
{
    Vfs *vfs = start("");
    (void)unlink("archive");
    put_archive("archive", layout, names);
    OK(vfs_mount(vfs, "archive", NULL, NULL));
    return vfs;
}

static VfsStatus add_content(void *context, const char *path, VfsKind kind)
{
    Contents *contents = context;
    if (kind == VFS_KIND_FILE)
        contents->text = text("%s%s%s%s", contents->text, contents->text[0] ? " " : "", path,
                              load(contents->vfs, NULL, path));
    return VFS_OK;
}

/* Each listed file's path, then its content. */
static const char *contents_of(Vfs *vfs)
{
    Contents contents = {vfs, ""};
    OK(vfs_walk(vfs, NULL, "", add_content, &contents));
    return contents.text;
}

TEST(a_wad_with_one_map_is_flat_and_the_last_of_a_name_wins)
{
    Vfs *vfs = mounted(WAD, "DEMO1|MAP01|THINGS|LINEDEFS|DEMO1");
    CHECK_TEXT(contents_of(vfs), "DEMO1<4> DEMO1~0<0> LINEDEFS<3> MAP01<1> THINGS<2>");
    CHECK_TEXT(list(vfs, NULL, "maps/MAP01"), "LINEDEFS THINGS");
    CHECK_TEXT(contents_of(mounted(WAD, "")), "");
}

TEST(each_of_many_maps_has_a_folder)
{
    Vfs *vfs = mounted(WAD, "E1M1|THINGS|BEHAVIOR|GL_E1M1|GL_VERT|PLAYPAL|"
                            "TEXT|TEXTMAP|ANY|ANY|ENDMAP|E1M1|THINGS|LIGHTS|THINGS");
    CHECK_TEXT(contents_of(vfs),
               "E1M1<11> E1M1~0<0> LIGHTS<13> PLAYPAL<5> TEXT<6> maps/E1M1/THINGS<12> "
               "maps/E1M1~0/BEHAVIOR<2> maps/E1M1~0/GL_E1M1<3> maps/E1M1~0/GL_VERT<4> "
               "maps/E1M1~0/THINGS<1> maps/LIGHTS/THINGS<14> maps/TEXT/ANY<9> maps/TEXT/ANY~8<8> "
               "maps/TEXT/ENDMAP<10> maps/TEXT/TEXTMAP<7>");
    CHECK_TEXT(load(vfs, NULL, "THINGS"), "<14>");
}

TEST(a_pwad_of_one_map_replaces_that_map_of_an_iwad)
{
    put_archive("wads/1.wad", WAD, "MAP01|THINGS|MAP02|THINGS");
    put_archive("wads/2.wad", WAD, "A|B|C|D|MAP02|THINGS");
    Vfs *vfs = start("[device disk]\nroot = wads\n");
    /* Often enough that the tree starts to remember names. */
    for (int i = 0; i < 20; i++) {
        CHECK_TEXT(load(vfs, "wad:disk", "maps/MAP01/THINGS"), "<1>");
        CHECK_TEXT(load(vfs, "wad:disk", "maps/MAP02/THINGS"), "<5>");
    }
}

static const char *packed(Vfs *vfs, const char *wad)
{
    OK(pack(vfs, wad, text("%s.vfs", wad), "none"));
    return text("%s.vfs", wad);
}

TEST(a_map_takes_no_lump_from_a_lower_map_in_a_wad_or_a_pak)
{
    /* Each has one map and then two. The mod's lumps are numbered from 10. */
    static const char *const bases[] = {
        "LIGHTS|MAP01|THINGS|LINEDEFS|REJECT|BEHAVIOR|GL_MAP01|GL_VERT",
        "LIGHTS|MAP02|THINGS|MAP01|TEXTMAP|ODD|ZNODES|ENDMAP"};
    static const char *const mods[] = {"A|A|A|A|A|A|A|A|A|MAP01|THINGS|LINEDEFS",
                                       "A|A|A|A|A|A|A|MAP03|THINGS|MAP01|THINGS|LINEDEFS"};
    static const char *const lacking[] = {"REJECT",  "BEHAVIOR", "GL_MAP01", "GL_VERT",
                                          "TEXTMAP", "ZNODES",   "ENDMAP"};
    for (unsigned variant = 0; variant < (is_built("nocase") ? 32 : 16); variant++) {
        Vfs *vfs = start("");
        const char *devices = variant & 16 ? "nocase:tree" : "tree";
        const char *base = text("base%u", variant);
        const char *mod = text("mod%u", variant);
        put_archive(base, WAD, bases[variant & 1]);
        put_archive(mod, WAD, mods[variant >> 1 & 1]);
        OK(vfs_mount(vfs, variant & 4 ? packed(vfs, base) : base, NULL, NULL));
        OK(vfs_mount(vfs, variant & 8 ? packed(vfs, mod) : mod, NULL, NULL));
        CHECK_TEXT(list(vfs, devices, "maps/MAP01"), "LINEDEFS THINGS");
        CHECK_TEXT(load(vfs, devices, "maps/MAP01/THINGS"), "<10>");
        CHECK_MENTIONS(load(vfs, devices, "maps/MAP01/ODD"), "not found");
        for (size_t i = 0; i < COUNT(lacking); i++) {
            CHECK_MENTIONS(load(vfs, devices, text("maps/MAP01/%s", lacking[i])), "not found");
            CHECK_MENTIONS(load(vfs, devices, lacking[i]), "not found");
        }
        CHECK_TEXT(load(vfs, devices, "LIGHTS"), "<0>");
        if (variant & 1)
            CHECK_TEXT(load(vfs, devices, "maps/MAP02/THINGS"), "<2>");
        if (!(variant & 8))
            CHECK_TEXT(load(vfs, devices, variant & 16 ? "things" : "THINGS"), "<10>");
        destroy_adopted();
    }
}

TEST(stray_lumps_do_not_part_a_map)
{
    Vfs *vfs = mounted(WAD, "MAP01|NOTE|THINGS|CREDITS|LINEDEFS|REJECT|PIC|LIGHTS|"
                            "MAP02|LINEDEFS|THINGS|GL_MAP01|GL_VERT");
    CHECK_TEXT(contents_of(vfs),
               "CREDITS<3> GL_MAP01<11> GL_VERT<12> LIGHTS<7> MAP01<0> MAP02<8> NOTE<1> PIC<6> "
               "maps/MAP01/LINEDEFS<4> maps/MAP01/REJECT<5> maps/MAP01/THINGS<2> "
               "maps/MAP02/LINEDEFS<9> maps/MAP02/THINGS<10>");
    CHECK_MENTIONS(load(vfs, NULL, "REJECT"), "not found");
}

TEST(a_patch_of_a_packed_wad_keeps_the_lumps_that_it_does_not_change)
{
    put_archive("1.wad", WAD, "MAP01|THINGS|REJECT|MAP02|THINGS");
    put_archive("2.wad", WAD, "MAP01|THINGS|REJECT|SEGS|MAP02|THINGS");
    SHELL("vfs pack 1.wad 1.vfs && vfs pack 2.wad 2.vfs --base 1.vfs");
    CHECK_TEXT(SHELL("vfs -m '*.vfs' ls -r"), SHELL("vfs -m 2.wad ls -r"));
}

TEST(a_watch_reports_the_lumps_that_a_mounted_map_replaces_or_hides)
{
    Vfs *vfs = mounted(WAD, "MAP01|THINGS|REJECT|MAP02|THINGS");
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, NULL, &watch));
    put_archive("mod", WAD, "MAP01|THINGS|SEGS");
    OK(vfs_mount(vfs, "mod", NULL, NULL));
    VfsListing changes;
    OK(vfs_watch_poll(watch, &changes));
    const char *names = "";
    for (size_t i = 0; i < changes.count; i++)
        names = text("%s %s", names, changes.entries[i].name);
    vfs_listing_free(&changes);
    CHECK_MENTIONS(names, "maps/MAP01/REJECT maps/MAP01/SEGS maps/MAP01/THINGS");
}

TEST(lump_names_that_cannot_be_file_names_are_escaped)
{
    CHECK_TEXT(contents_of(mounted(WAD, "VILE\\1|..|.||A/B|\x80\x1B|maps|A~0|%41|VILE[1|"
                                        "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF")),
               "%00<3> %2541<8> %2E<2> %2E.<1> %6Daps<6> %80%1B<5> %FF%FF%FF%FF%FF%FF%FF%FF<10> "
               "A%2FB<4> A%7E0<7> VILE%5C1<0> VILE[1<9>");
}

TEST(every_lump_of_a_random_wad_is_listed_exactly_once)
{
    const char *const pool[] = {"MAP01", "MAP02", "THINGS", "THINGS", "SEGS", "TEXTMAP", "ENDMAP",
                                "maps",  "A",     "A~1",    "..",     "\\",   "GL_A"};
    uint64_t seed = 3;
    for (int round = 0; round < 150; round++) {
        size_t count = 1 + random_below(&seed, 24);
        const char *names = "";
        size_t last_things = SIZE_MAX;
        for (size_t i = 0; i < count; i++) {
            const char *name = pool[random_below(&seed, COUNT(pool))];
            names = text("%s%s%s", names, i ? "|" : "", name);
            if (strcmp(name, "THINGS") == 0)
                last_things = i;
            else if (strstr(name, "MAP")) /* another map may start here */
                last_things = SIZE_MAX;
        }
        Vfs *vfs = mounted(WAD, names);
        const char *contents = contents_of(vfs);
        for (size_t i = 0; i < count; i++) {
            const char *first = strstr(contents, idtech_content(i));
            CHECK(first && !strstr(first + 1, idtech_content(i)));
        }
        if (last_things != SIZE_MAX)
            CHECK_TEXT(load(vfs, NULL, "THINGS"), idtech_content(last_things));
    }
}

TEST(a_quake_pak_is_a_tree_and_reports_names_that_it_cannot_use)
{
    const char *longest = text("%056d", 0);
    Vfs *vfs =
        mounted(PAK, text("maps\\e1.bsp|twice|../out|twice|empty/|caf\xE9|\xC5\xBC|%s", longest));
    CHECK_TEXT(contents_of(vfs),
               text("%s<7> caf%%E9<5> maps/e1.bsp<0> twice<3> \xC5\xBC<6>", longest));
    CHECK_TEXT(list(vfs, NULL, "empty"), "");
    FAILS(vfs_verify(vfs, NULL, "archive"), BAD_PATH, "../out|leads out");
    CHECK_MENTIONS(SHELL("vfs info archive | tr -s ' '"),
                   "quakepak:disk|files: 5|folders: 2|shadowed: 1|skipped: the name \"../out\"");
    CHECK_MENTIONS(shell("vfs -m archive extract in/here").err, "skipped in|../out");
    CHECK_TEXT(SHELL("ls in"), "here\n");
}

TEST(an_archive_cut_anywhere_is_called_truncated)
{
    Vfs *vfs = start("");
    for (int variant = 0; variant < 4; variant++) {
        Bytes archive = idtech_archive(variant % 2 ? PAK : WAD, "A|B", variant >= 2);
        for (size_t size = 4; size <= archive.size; size++) {
            const char *path = text("%d-%zu", variant, size);
            put_bytes(path, archive.data, size);
            if (size < archive.size)
                FAILS(vfs_verify(vfs, NULL, path), DAMAGED, "truncated");
            else
                OK(vfs_verify(vfs, NULL, path));
        }
    }
}

TEST(an_entry_that_lies_about_its_size_fails_alone)
{
    Bytes archive = idtech_archive(WAD, "LIAR|GOOD", true);
    vfs_put_number(archive.data + 16, UINT32_MAX, 4);
    put_bytes("archive", archive.data, archive.size);
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "archive", NULL, NULL));
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "LIAR", VFS_READ, &file), DAMAGED, "truncated");
    CHECK_TEXT(load(vfs, NULL, "GOOD"), "<1>");
    CHECK_MENTIONS(SHELL("vfs info archive | tr -s ' '"), "format: PWAD|truncated: 1");
}

TEST(a_changed_byte_gives_a_tree_or_a_refusal)
{
    Vfs *vfs = start("");
    for (Layout layout = WAD; layout <= PAK; layout++) {
        Bytes archive = idtech_archive(layout, "M|THINGS|N|TEXTMAP", false);
        for (size_t at = 0; at < archive.size; at++) {
            archive.data[at] ^= 0xAF;
            put_bytes(text("changed-%d-%zu", layout, at), archive.data, archive.size);
            archive.data[at] ^= 0xAF;
            VfsStatus status = vfs_verify(vfs, NULL, text("changed-%d-%zu", layout, at));
            CHECK(status == VFS_OK || status == VFS_ERROR_FORMAT || status == VFS_ERROR_DAMAGED ||
                  status == VFS_ERROR_BAD_PATH);
        }
    }
}

TEST(an_entry_is_read_at_any_offset_and_through_a_filter)
{
    NEEDS("gzip");
    Bytes model = make_bytes(TEXTURE_PROSE, 1500000, 1);
    Bytes head = idtech_archive(PAK, "big", true);
    vfs_put_number(head.data + 72, model.size, 4);
    Bytes archive = spliced(head, 76, 0, model);
    Vfs *vfs = start("");
    OK(vfs_save(vfs, "gzip:disk", "packed", archive.data, archive.size));
    OK(vfs_mount(vfs, "packed", NULL, NULL));
    check_random_reads(vfs, NULL, "big", model, 30);
    check_async_reads(queue_of(vfs), NULL, "big", model);
}

TEST(a_file_is_located_where_its_bytes_are)
{
    Vfs *vfs = mounted(WAD, "Z|A");
    VfsPosition first;
    VfsPosition second;
    OK(vfs_locate(vfs, NULL, "Z", &first));
    OK(vfs_locate(vfs, NULL, "A", &second));
    CHECK(first.archive != 0 && first.archive == second.archive);
    CHECK(first.offset == 12 && second.offset == 15);
    FAILS(vfs_locate(vfs, "disk", "archive", &first), NOT_FOUND, "");
}

TEST(a_wad_converts_to_a_pak)
{
    put_archive("doom.wad", WAD, "MAP01|THINGS|MAP02|THINGS|VILE\\1|\xFF");
    SHELL("vfs pack doom.wad doom.vfs && vfs -m doom.wad extract one && "
          "vfs -m doom.vfs extract two && diff -r one two");
    CHECK_TEXT(get_text("two/maps/MAP02/THINGS"), "<3>");
}
