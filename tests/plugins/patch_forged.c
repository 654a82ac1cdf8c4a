/* Patches of version 3 that are damaged, or whose checksums are right and whose list is not. */
#include "pak_reader.h"
#include "pak_repair.h"
#include "pak_support.h"

#include <xxhash.h>

#define OLD_TEXT "0123456789"
#define FORM_OF_DIFFERENCES (LAYOUT_DIFFERENCES << 4)
#define STEP_TO_FIRST_FILE 2

static Bytes bytes_in(const char *string, size_t size)
{
    return (Bytes){memcpy(scratch(size), string, size), size};
}

#define BYTES(literal) bytes_in(literal, sizeof(literal) - 1)

/* Mounts base.vfs, with the files "a" and "in/b". Gives a sound patch of it, to forge from. */
static Vfs *start_with_base(bool no_names, Bytes *patch)
{
    put_text("old/a", OLD_TEXT);
    put_text("old/in/b", "kept");
    Vfs *vfs = start("");
    OK(pack(vfs, "old", "base.vfs", "none"));
    put_text("old/a", "");
    VfsPackOptions options = {.source = "old", .output = "odd.vfs", .no_names = no_names};
    pack_on(vfs, options, "base.vfs", "");
    *patch = get_bytes("odd.vfs");
    OK(vfs_mount(vfs, "base.vfs", NULL, NULL));
    return vfs;
}

/* The content of "a" with the forged patch mounted, or else the error. */
static const char *load_forged(Vfs *vfs, Bytes patch, Bytes segments, const PatchList *list)
{
    put_file("odd.vfs", with_list(patch, segments, joined_parts(list)));
    VfsMount *mount = NULL;
    if (vfs_mount(vfs, "odd.vfs", NULL, &mount) != VFS_OK)
        return text("%s", vfs_last_error());
    const char *content = load(vfs, NULL, "a");
    OK(vfs_unmount(vfs, mount));
    return content;
}

/* The file "a" is one segment of differences from all of the old "a". */
static PatchList list_for_differences(Bytes differences, const char *content)
{
    size_t size = strlen(content);
    Bytes hashes = {scratch(12), 12};
    vfs_put_number(hashes.data, XXH3_64bits(content, size), 8);
    return (PatchList){
        .parts = {[PART_NAMES] = BYTES("a\0"),
                  [PART_KINDS] = VARINTS(LISTED_FOLDER, LISTED_OWN_FILE),
                  [PART_SIZES] = VARINTS(1, size),
                  [PART_SEGMENTS] = VARINTS(FORM_OF_DIFFERENCES, size, differences.size, 1, 1),
                  [PART_SOURCES] = VARINTS(STEP_TO_FIRST_FILE, 0, strlen(OLD_TEXT)),
                  [PART_HASHES] = hashes}};
}

#define NEW_TEXT "x12345678901234:6789"
/* A literal, nine bytes, back by ten, ten bytes; then 5 more at byte 15. */
#define SOUND_DIFFERENCES VARINTS(6, 1, 9, 0, 0, 10, 19, 1, 15, 1, 5, 'x')

TEST(differences_are_applied_as_specified_and_nonsense_in_them_is_damage)
{
    Bytes patch;
    Vfs *vfs = start_with_base(false, &patch);
    const Bytes cases[] = {
        SOUND_DIFFERENCES,
        VARINTS(6, 1, 9, 0, 0, 10, 19, 1, 15, 1, 6, 'x'),      /* another change */
        VARINTS(6, 1, 9, 0, 0, 10, 19, 1, 20, 1, 5, 'x'),      /* a change past the end */
        VARINTS(6, 1, 9, 0, 0, 10, 19, 0, 1, 5, 'x'),          /* a change with no gap */
        VARINTS(6, 1, 9, 0, 0, 10, 21, 1, 15, 1, 5, 'x'),      /* from before the prefix */
        VARINTS(6, 1, 9, 0, 0, 10, 17, 1, 15, 1, 5, 'x'),      /* from past it */
        VARINTS(6, 1, 9, 0, 0, 9, 19, 1, 15, 1, 5, 'x'),       /* too short */
        VARINTS(6, 2, 9, 1, 0, 10, 19, 1, 15, 1, 5, 'x', 'y'), /* too long */
        VARINTS(6, 1, 9, 0, 0, 10, 19, 1, 15, 1, 5),           /* a literal too few */
        VARINTS(6, 1, 9, 0, 0, 10, 19, 1, 15, 1, 5, 'x', 'y'), /* one too many */
        VARINTS(60, 1, 9, 0),                                  /* a part that is cut */
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        PatchList list = list_for_differences(cases[i], NEW_TEXT);
        CHECK_MENTIONS(load_forged(vfs, patch, cases[i], &list),
                       i == 0 ? NEW_TEXT : "odd.vfs|does not fit");
    }
}

typedef struct Forgery {
    ListPart part;
    Bytes replacement;
    const char *words;
} Forgery;

TEST(nonsense_in_any_part_of_the_list_is_damage)
{
    const char *const malformed = "odd.vfs|malformed list";
    const uint64_t huge = UINT64_MAX;
    const uint64_t form = FORM_OF_DIFFERENCES;
    const Forgery forgeries[] = {
        {PART_NAMES, BYTES("a"), malformed},
        {PART_NAMES, BYTES("\0"), malformed},
        {PART_NAMES, BYTES("a\0b\0"), malformed},
        {PART_KINDS, BYTES(""), malformed},
        {PART_KINDS, VARINTS(LISTED_OWN_FILE, LISTED_OWN_FILE), malformed},
        {PART_KINDS, VARINTS(LISTED_FOLDER, LISTED_KIND_COUNT), malformed},
        {PART_KINDS, VARINTS(LISTED_FOLDER, LISTED_EQUAL_FILE), malformed},
        {PART_KINDS, VARINTS(LISTED_FOLDER, LISTED_FILE_OF_EXTENTS), malformed},
        {PART_SIZES, VARINTS(0, 20), malformed},
        {PART_SIZES, VARINTS(2, 20), malformed},
        {PART_SIZES, VARINTS(1, 21), malformed},
        {PART_SIZES, VARINTS(1, huge), malformed},
        {PART_EXTENTS, VARINTS(0), malformed},
        {PART_SEGMENTS, VARINTS(form + 1, 20, 12, 11, 1, 1), malformed}, /* no such codec */
        {PART_SEGMENTS, VARINTS(form, 20, 11, 1, 1), malformed},
        {PART_SEGMENTS, VARINTS(form, 20, 12, 1, 0), malformed},
        {PART_SEGMENTS, VARINTS(form, 20, 12, 1, 4097), malformed},
        {PART_SEGMENTS, VARINTS(form, huge, 12, 1, 1), malformed},
        {PART_SEGMENTS, VARINTS(LAYOUT_PREFIXED << 4, 20, 1, 1), malformed},
        {PART_SOURCES, VARINTS(4, 0, 10), malformed}, /* an old key that is not there */
        {PART_SOURCES, VARINTS(2, 1, 10), malformed},
        {PART_SOURCES, VARINTS(2, 0, 0), malformed},
        {PART_SOURCES, VARINTS(2, 0, (16 << 20) + 1), malformed},
        {PART_SOURCES, VARINTS(2, 0, 11), "odd.vfs|malformed source"},
        {PART_SOURCES, VARINTS(0, 0, 10), "odd.vfs|a file that its base lacks"},
        {PART_HASHES, BYTES("short"), malformed},
    };
    Bytes patch;
    Vfs *vfs = start_with_base(false, &patch);
    for (size_t i = 0; i < COUNT(forgeries); i++) {
        PatchList list = list_for_differences(SOUND_DIFFERENCES, NEW_TEXT);
        list.parts[forgeries[i].part] = forgeries[i].replacement;
        CHECK_MENTIONS(text("%zu: %s", i, load_forged(vfs, patch, SOUND_DIFFERENCES, &list)),
                       forgeries[i].words);
    }
}

TEST(verifying_a_patch_finds_names_that_no_path_has_or_that_are_out_of_order)
{
    const Bytes names[] = {BYTES("b\0a\0"), BYTES("a\0a\0"), BYTES("..\0a\0"), BYTES("a\0in/b\0")};
    Bytes patch;
    Vfs *vfs = start_with_base(false, &patch);
    for (size_t i = 0; i < COUNT(names); i++) {
        PatchList list = {
            .parts = {[PART_NAMES] = names[i],
                      [PART_KINDS] = VARINTS(LISTED_FOLDER, LISTED_MARKER, LISTED_MARKER),
                      [PART_SIZES] = VARINTS(2)}};
        put_file("odd.vfs", with_list(patch, (Bytes){0}, joined_parts(&list)));
        FAILS(vfs_verify(vfs, NULL, "odd.vfs"), DAMAGED, "odd.vfs");
    }
}

TEST(a_marker_with_no_name_and_no_folder_hides_nothing)
{
    Bytes patch;
    Vfs *vfs = start_with_base(true, &patch);
    Id id = id_of("in/b", 4);
    Bytes hashes = {scratch(ID_BYTES), ID_BYTES};
    vfs_put_number(vfs_put_number(hashes.data, id.low, 8), id.high, 8);
    PatchList list = {.parts = {[PART_KINDS] = VARINTS(LISTED_FOLDER, LISTED_MARKER),
                                [PART_SIZES] = VARINTS(0),
                                [PART_HASHES] = hashes}};
    put_file("odd.vfs", with_list(patch, (Bytes){0}, joined_parts(&list)));
    OK(vfs_mount(vfs, "odd.vfs", NULL, NULL));
    CHECK_TEXT(load(vfs, NULL, "in/b"), "kept");
}

/* Each patch claims the largest prefix, made of the file in the patch before it. */
TEST(a_chain_whose_prefixes_add_up_to_too_much_memory_is_refused)
{
    enum {
        PATCH_COUNT = 18
    };
    Vfs *vfs = start("");
    for (int i = 0; i <= PATCH_COUNT; i++) {
        put_text("source/a", text("%020d", i));
        VfsPackOptions options = {.source = "source", .output = text("%d.vfs", i), .codec = "none"};
        pack_on(vfs, options, i > 0 ? "*.vfs" : "", "");
    }
    PatchList list = list_for_differences(SOUND_DIFFERENCES, NEW_TEXT);
    list.parts[PART_SOURCES] = VARINTS(STEP_TO_FIRST_FILE, 0, 16 << 20);
    for (int i = 1; i <= PATCH_COUNT; i++) {
        const char *path = text("%d.vfs", i);
        put_file(path, with_list(get_bytes(path), SOUND_DIFFERENCES, joined_parts(&list)));
    }
    FAILS(vfs_load(with_mounts("*.vfs"), NULL, "a", &(VfsBlob){0}), LIMIT,
          "18.vfs|too many patches");
}

/* Gives the new files. The patch has a segment of each layout, and padding. */
static TreeModel pack_every_layout(Vfs *vfs)
{
    uint64_t seed = 1;
    TreeModel model = {0};
    Bytes code = make_bytes(TEXTURE_NOISE, 4000, 1);
    Bytes prose = make_bytes(TEXTURE_PROSE, 3000, 2);
    model_put(&model, "a", code);
    model_put(&model, "b", prose);
    model_put(&model, "map.bin", code);
    model_write(&model, "old");
    model_put(&model, "a", relocated(code, &seed));
    model_put(&model, "b", spliced(prose, 1000, 0, make_bytes(TEXTURE_PROSE, 600, 3)));
    model_put(&model, "c/a", make_bytes(TEXTURE_NUMBERS, 1200, 4));
    model_put(&model, "c/b", make_bytes(TEXTURE_NOISE, 20, 5));
    model_remove(&model, "map.bin");
    model_write(&model, "new");

    const VfsCodecRule rule = {"c/b", "none"};
    VfsPackOptions options = {.source = "new",
                              .output = "patch.vfs",
                              .rules = &rule,
                              .rule_count = 1,
                              .block_bytes = 4096};
    OK(pack(vfs, "old", "base.vfs", "zstd"));
    pack_on(vfs, options, "base.vfs", "");
    const ReadPak *base = read_pak(vfs, get_bytes("base.vfs"), NULL);
    PatchList list = read_pak(vfs, get_bytes("patch.vfs"), base)->list;
    unsigned layouts = 0;
    for (size_t i = 0; i < list.segment_count; i++)
        layouts |= 1U << list.segments[i].block.layout;
    CHECK_EQUAL(layouts, (1U << LAYOUT_COUNT) - 1);
    return model;
}

TEST(verifying_finds_every_flipped_byte_of_every_layout_and_no_read_gives_a_wrong_one)
{
    NEEDS("zstd");
    Vfs *vfs = start("");
    TreeModel model = pack_every_layout(vfs);
    OK(vfs_mount(vfs, "base.vfs", NULL, NULL));
    Bytes patch = get_bytes("patch.vfs");
    for (size_t i = 0; i < patch.size; i++) {
        if (sweep_skips())
            continue;
        patch.data[i] ^= (uint8_t)(1 << i % 8);
        overwrite("patch.vfs", patch.data, patch.size);
        patch.data[i] ^= (uint8_t)(1 << i % 8);
        CHECK(vfs_verify(vfs, NULL, "patch.vfs") != VFS_OK);
        VfsMount *mount = NULL;
        if (vfs_mount(vfs, "patch.vfs", NULL, &mount) != VFS_OK)
            continue;
        for (const ModelEntry *each = model.entries; each < model.entries + model.count; each++)
            if (each->content.data && !holds(vfs, NULL, each->path, each->content))
                FAILS(vfs_load(vfs, NULL, each->path, &(VfsBlob){0}), DAMAGED, "patch.vfs");
        OK(vfs_unmount(vfs, mount));
    }
}
