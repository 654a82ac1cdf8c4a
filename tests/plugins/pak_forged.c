/* Paks of versions 2 and 3 whose checksums are right and whose index is not. The tests start from
 * the stored files, since nothing writes version 2 any more. */
#include "pak_reader.h"
#include "pak_repair.h"

#include <xxhash.h>

#define ROOT_HASH_START "\x7F\x49\x8D\x46" /* of no bytes; it starts the root's slot */
#define ZSTD_MAGIC "\x28\xB5\x2F\xFD"
#define MARKER_IN_VERSION_2 4

static const char *const versions[] = {"0.1", "0.2"};

static Bytes stored(const char *version, const char *name)
{
    return get_bytes(text(STORED("%s", "%s.vfs"), version, name));
}

static uint8_t *place_of(Bytes pak, const char *bytes)
{
    uint64_t index_offset = number_at(pak.data + pak.size - TRAILER_BYTES + AT_INDEX_OFFSET);
    size_t size = pak.size - (size_t)index_offset;
    uint8_t *place = memmem(pak.data + index_offset, size, bytes, strlen(bytes));
    CHECK(place);
    return place;
}

static VfsStatus verify_forged(Vfs *vfs, Bytes pak)
{
    repair_pak(pak);
    overwrite("odd.vfs", pak.data, pak.size);
    return vfs_verify(vfs, NULL, "odd.vfs");
}

static Vfs *start_forging(void)
{
    put_text("odd.vfs", "");
    return start("");
}

TEST(repairing_a_sound_pak_changes_nothing)
{
    const char *const names[] = {"none",   "zstd",        "nameless",       "changed",
                                 "patch2", "none-patch2", "nameless-patch2"};
    for (size_t i = 0; i < COUNT(versions) * COUNT(names); i++) {
        Bytes good = stored(versions[i % 2], names[i / 2]);
        Bytes pak = stored(versions[i % 2], names[i / 2]);
        repair_pak(pak);
        CHECK(memcmp(pak.data, good.data, good.size) == 0);
    }
}

TEST(nonsense_behind_valid_checksums_is_refused_without_a_crash)
{
    NEEDS("zstd");
    static const uint8_t values[] = {0, 1, 2, 3, 0x2E, 0x2F, 0x80, 0xFF};
    Vfs *vfs = start_forging();
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(versions); i++) {
        Bytes good = stored(versions[i], "zstd");
        Bytes pak = stored(versions[i], "zstd");
        size_t index_offset =
            (size_t)number_at(good.data + good.size - TRAILER_BYTES + AT_INDEX_OFFSET);
        int refused = 0;
        int tried = 0;
        for (int round = 0; round < 1500; round++) {
            if (sweep_skips())
                continue;
            memcpy(pak.data, good.data, good.size);
            for (size_t count = 1 + random_below(&seed, 3); count > 0; count--)
                pak.data[index_offset + random_below(&seed, pak.size - index_offset)] =
                    values[random_below(&seed, COUNT(values))];
            tried++;
            refused += verify_forged(vfs, pak) != VFS_OK;
        }
        CHECK(refused > tried / 2);
    }
}

TEST(verifying_decodes_the_files_that_no_listing_reaches)
{
    NEEDS("zstd");
    Vfs *vfs = start_forging();
    Bytes prose = make_bytes(TEXTURE_PROSE, 4500, 2);
    put_bytes("new/prose", prose.data, prose.size);
    const char *const base = STORED("0.2", "zstd.vfs");
    VfsPackOptions options = {.source = "new", .output = "patch", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &options, NULL));
    Bytes patch = get_bytes("patch");
    PakLayout layout = layout_of(patch);
    patch = with_list(patch, segments_of(patch), read_list(vfs, &layout));
    const Bytes paks[] = {stored("0.1", "nameless"), stored("0.1", "patch2"),
                          stored("0.2", "nameless"), patch};
    for (size_t i = 0; i < COUNT(paks); i++) {
        OK(verify_forged(vfs, paks[i]));
        uint8_t *frame = memmem(paks[i].data, paks[i].size, ZSTD_MAGIC, strlen(ZSTD_MAGIC));
        CHECK(frame);
        frame[0]++;
        FAILS(verify_forged(vfs, paks[i]), DAMAGED, "of odd.vfs cannot be decompressed");
    }
}

TEST(verifying_finds_names_that_disagree_with_the_entries)
{
    const char *const paks[][2] = {{"0.1", "none"}, {"0.1", "none-patch"}, {"0.2", "none"}};
    Vfs *vfs = start_forging();
    for (size_t i = 0; i < COUNT(paks); i++) {
        Bytes pak = stored(paks[i][0], paks[i][1]);
        place_of(pak, ROOT_HASH_START)[16]--; /* one child fewer */
        FAILS(verify_forged(vfs, pak), DAMAGED, "no listing shows");

        pak = stored(paks[i][0], paks[i][1]);
        place_of(pak, "numbers")[6]++;
        CHECK(verify_forged(vfs, pak) != VFS_OK);
        CHECK_MENTIONS(vfs_last_error(), "numbert");

        pak = stored(paks[i][0], paks[i][1]);
        place_of(pak, "numbers")[-3] = MARKER_IN_VERSION_2;
        FAILS(verify_forged(vfs, pak), DAMAGED, "disagree at /");
    }
}

TEST(verifying_finds_a_version_id_that_the_files_do_not_add_up_to)
{
    Vfs *vfs = start_forging();
    Bytes pak = stored("0.2", "none");
    layout_of(pak).trailer[AT_VERSION_ID]++;
    FAILS(verify_forged(vfs, pak), DAMAGED, "odd.vfs|content id");
    pak = stored("0.2", "none");
    layout_of(pak).files.first[BLOCK_RECORD_BYTES]++;
    FAILS(verify_forged(vfs, pak), DAMAGED, "odd.vfs|content id");
}

TEST(a_version_2_patch_with_no_names_must_still_have_a_root)
{
    Bytes pak = stored("0.1", "nameless-patch");
    place_of(pak, ROOT_HASH_START)[0]++;
    FAILS(verify_forged(start_forging(), pak), DAMAGED, "disagree at /");
}

TEST(a_forged_marker_with_no_folder_in_version_2_fails_to_verify_and_hides_nothing)
{
    const char *const path = "é/deep/file";
    Vfs *vfs = start_forging();

    /* The table is made anew, with the root and a marker whose folders it lacks. */
    Bytes pak = stored("0.1", "nameless-patch");
    const uint8_t *trailer = pak.data + pak.size - TRAILER_BYTES;
    uint8_t *slots = pak.data + number_at(trailer + AT_INDEX_OFFSET) +
                     padded(number_at(trailer + AT_BLOCK_COUNT) * BLOCK_RECORD_BYTES, SLOT_BYTES);
    uint64_t home_count = number_at(trailer + AT_HOME_COUNT);
    uint64_t slot_count = number_at(trailer + AT_SLOT_COUNT);
    XXH128_hash_t hashes[] = {XXH3_128bits("", 0), XXH3_128bits(path, strlen(path))};
    size_t lower = hashes[1].high64 < hashes[0].high64;
    memset(slots, 0, (size_t)slot_count * SLOT_BYTES);
    for (size_t i = 0, next_free = 0; i < 2; i++) {
        size_t which = i ^ lower;
        size_t home = (size_t)((hashes[which].high64 >> 32) * home_count >> 32);
        size_t slot = home > next_free ? home : next_free;
        CHECK(slot < slot_count);
        uint8_t *out = vfs_put_number(slots + SLOT_BYTES * slot, hashes[which].low64, 8);
        vfs_put_number(out, hashes[which].high64, 8);
        slots[SLOT_BYTES * slot + 31] = which == 0 ? 2 : MARKER_IN_VERSION_2;
        next_free = slot + 1;
    }
    FAILS(verify_forged(vfs, pak), DAMAGED, "odd.vfs|content id");

    VfsStat stat;
    OK(vfs_mount(vfs, STORED("0.1", "none.vfs"), NULL, NULL));
    OK(vfs_mount(vfs, "odd.vfs", NULL, NULL));
    OK(vfs_stat(vfs, NULL, path, &stat));
    CHECK_TEXT(load(vfs, NULL, path), "deep");
}

static void *reallocate_little(void *context, void *memory, size_t size)
{
    (void)context;
    return size > (size_t)64 << 20 ? NULL : realloc(memory, size);
}

static void release_plainly(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static Bytes version_2_claiming(uint64_t size)
{
    const char *const path = "numbers";
    uint8_t hash[8];
    vfs_put_number(hash, XXH3_128bits(path, strlen(path)).low64, 8);
    Bytes patch = stored("0.1", "none-patch");
    uint8_t *slot = memmem(patch.data, patch.size, hash, sizeof hash);
    CHECK(slot);
    vfs_put_number(slot + 16, size, 8);
    repair_pak(patch);
    return patch;
}

/* One extent, from the start of the old file at the same path. */
static Bytes version_3_claiming(uint64_t size)
{
    const PatchList list = {.parts = {[PART_NAMES] = {(uint8_t *)text("numbers"), 8},
                                      [PART_KINDS] = VARINTS(LISTED_FOLDER, LISTED_FILE_OF_EXTENTS),
                                      [PART_SIZES] = VARINTS(1, size),
                                      [PART_EXTENTS] = VARINTS(0, 3, 0),
                                      [PART_HASHES] = {scratch(ID_BYTES), ID_BYTES}}};
    return with_list(stored("0.2", "none-patch"), (Bytes){0}, joined_parts(&list));
}

TEST(a_delta_that_claims_a_huge_size_is_not_believed)
{
    const uint64_t size = (uint64_t)3 << 30;
    const Bytes patches[] = {version_2_claiming(size), version_3_claiming(size)};
    VfsCreateOptions frugal = {.config_path = "vfs.conf",
                               .allocator = {reallocate_little, release_plainly, NULL}};
    for (size_t i = 0; i < COUNT(versions); i++) {
        const char *patch = text("patch-%zu.vfs", i);
        put_bytes(patch, patches[i].data, patches[i].size);
        Vfs *vfs = NULL;
        OK(vfs_create_with(&frugal, &vfs));
        OK(vfs_mount(adopt(vfs), text(STORED("%s", "none.vfs"), versions[i]), NULL, NULL));
        OK(vfs_mount(vfs, patch, NULL, NULL));
        FAILS(vfs_load(vfs, NULL, "numbers", &(VfsBlob){0}), DAMAGED,
              text("%s|malformed delta", patch));
    }
}
