/* Mending a player's folder. Each test starts from a full pak of version 1 and a patch to 2. */
#include "site.h"

static Vfs *start_patched(void)
{
    Vfs *vfs = start("");
    for (int version = 1; version <= 2; version++) {
        publish(vfs, version);
        update(vfs);
    }
    return vfs;
}

/* Returns the bytes that it took, which a dry run has to foresee. */
static uint64_t repair(Vfs *vfs, int version)
{
    const char *before = state_of(GAME);
    VfsUpdateSummary dry;
    VfsUpdateSummary real;
    VfsUpdateSummary again;
    OK(update_with(vfs, (VfsUpdateOptions){.repairs = true, .is_dry_run = true}, &dry));
    CHECK_TEXT(state_of(GAME), before);
    OK(update_with(vfs, (VfsUpdateOptions){.repairs = true}, &real));
    CHECK_EQUAL(version_in(vfs, GAME), version);
    CHECK_EQUAL(dry.downloaded_bytes, real.downloaded_bytes);
    OK(update_with(vfs, (VfsUpdateOptions){.repairs = true}, &again));
    CHECK_EQUAL(again.repaired_files + again.downloaded_bytes, 0);
    return real.downloaded_bytes;
}

static const char *sums_of(const char *pak)
{
    return text(GAME "/.update%s.sums", strrchr(pak, '/'));
}

TEST(only_the_chunks_with_flipped_bytes_are_fetched)
{
    NEEDS("update");
    Vfs *vfs = start_patched();
    CHECK_EQUAL(repair(vfs, 2), 0);
    flip_byte(pak_in(GAME, "full"), 100000);
    flip_byte(pak_in(GAME, "full"), 500000);
    CHECK_EQUAL(repair(vfs, 2), 2 * CHUNK_BYTES);
    flip_byte(pak_in(GAME, "patch"), 500);
    CHECK_EQUAL(repair(vfs, 2), get_bytes(pak_in(GAME, "patch")).size);
}

TEST(a_damaged_header_costs_one_chunk)
{
    NEEDS("update");
    Vfs *vfs = start_patched();
    flip_byte(pak_in(GAME, "full"), 1);
    CHECK_EQUAL(repair(vfs, 2), CHUNK_BYTES);
    flip_byte(pak_in(GAME, "full"), 1);
    publish(vfs, 3);
    CHECK(repair(vfs, 3) < CHUNK_BYTES + 10000);
}

TEST(a_pak_that_is_cut_or_has_grown_is_mended)
{
    NEEDS("update");
    Vfs *vfs = start_patched();
    const char *pak = pak_in(GAME, "full");
    Bytes sound = get_bytes(pak);
    put_bytes(pak, sound.data, 10 * CHUNK_BYTES + 5);
    CHECK_EQUAL(repair(vfs, 2), sound.size - 10 * CHUNK_BYTES);
    put_bytes(pak, sound.data, sound.size + 1);
    CHECK_EQUAL(repair(vfs, 2), 0);
    CHECK_EQUAL(get_bytes(pak).size, sound.size);
}

TEST(a_missing_pak_comes_back)
{
    NEEDS("update");
    Vfs *vfs = start_patched();
    remove_tree(pak_in(GAME, "patch"));
    CHECK(repair(vfs, 2) < 10000);
    remove_tree(pak_in(GAME, "full"));
    repair(vfs, 2);
    CHECK_EQUAL(count_paks(GAME), 1);
}

TEST(missing_or_damaged_sums_do_not_stop_a_repair)
{
    NEEDS("update");
    Vfs *vfs = start_patched();
    flip_byte(sums_of(pak_in(GAME, "full")), 9);
    CHECK(repair(vfs, 2) < 4 * CHUNK_BYTES);
    flip_byte(pak_in(GAME, "full"), 300000);
    remove_tree(GAME "/.update");
    CHECK(repair(vfs, 2) < 2 * CHUNK_BYTES);
}

TEST(a_release_that_the_site_has_dropped_gives_way_to_the_newest)
{
    NEEDS("update");
    Vfs *vfs = start_patched();
    OK(publish_with(vfs, 3, (VfsPackOptions){0}, (VfsPublishOptions){.kept_count = 1}, NULL));
    flip_byte(pak_in(GAME, "full"), 300000);
    CHECK(repair(vfs, 3) < 4 * CHUNK_BYTES);
    CHECK_EQUAL(count_paks(GAME), 1);
}

TEST(so_does_a_damaged_pak_of_an_installer)
{
    NEEDS("update");
    Vfs *vfs = start("");
    OK(pack(vfs, game_source(1), GAME "/z.vfs", NULL));
    publish(vfs, 1);
    publish(vfs, 2);
    update(vfs);
    flip_byte(GAME "/z.vfs", 300000);
    CHECK(repair(vfs, 2) < 6 * CHUNK_BYTES);
    CHECK(exists(GAME "/z.vfs"));
}

TEST(even_if_it_is_of_the_newest_version)
{
    NEEDS("update");
    Vfs *vfs = start("");
    OK(pack(vfs, game_source(1), GAME "/z.vfs", NULL));
    publish(vfs, 1);
    flip_byte(GAME "/z.vfs", 300000);
    CHECK(repair(vfs, 1) < 6 * CHUNK_BYTES);
}

TEST(one_that_the_newest_release_does_not_replace_is_named)
{
    NEEDS("update");
    Vfs *vfs = start("");
    VfsPackOptions unusual = {.struct_size = sizeof unusual,
                              .source = game_source(1),
                              .output = GAME "/z.vfs",
                              .generation = 7};
    OK(vfs_pack(vfs, &unusual, NULL));
    publish(vfs, 1);
    flip_byte(GAME "/z.vfs", 300000);
    FAILS(update_with(vfs, (VfsUpdateOptions){.repairs = true}, NULL), DAMAGED, "z.vfs|remove it");
    remove_tree(GAME "/z.vfs");
    CHECK_EQUAL(repair(vfs, 1), 0);
}

TEST(a_full_pak_that_does_not_open_stays_ours_when_others_are_in_its_way)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    update(vfs);
    publish_to(vfs, 1, "beta");
    publish_to(vfs, 2, "beta");
    update_from(vfs, "beta");
    flip_byte(pak_in(GAME, "full"), 1);
    update(vfs);
    CHECK_EQUAL(version_in(vfs, GAME), 1);
    CHECK(exists(sums_of(pak_in(GAME, "full"))));
}

static void note_notice(void *context, const char *message)
{
    const char **all = context;
    *all = text("%s%s\n", *all, message);
}

static const char *notices_of_repair(Vfs *vfs)
{
    const char *all = "";
    VfsUpdateOptions options = {.repairs = true, .notice = note_notice, .context = &all};
    OK(update_with(vfs, options, NULL));
    return all;
}

static void pack_patch(Vfs *vfs, int version, const char *output)
{
    const char *base = GAME "/*.vfs";
    VfsPackOptions options = {
        .source = game_source(version), .output = output, .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &options, NULL));
}

TEST(a_pak_from_before_the_site_that_does_not_open_is_set_aside)
{
    NEEDS("update");
    Vfs *vfs = start("");
    OK(pack(vfs, game_source(1), GAME "/base.vfs", NULL));
    pack_patch(vfs, 2, GAME "/u1.vfs");
    const char *shipped = GAME "/*.vfs";
    OK(publish_with(vfs, 2, (VfsPackOptions){.replaced = &shipped, .replaced_count = 1},
                    (VfsPublishOptions){0}, NULL));
    publish(vfs, 3);
    update(vfs);
    flip_byte(GAME "/base.vfs", 20);
    Bytes damaged = get_bytes(GAME "/base.vfs");
    put_text(GAME "/base.vfs.disabled", "the player's");

    FAILS(update_with(vfs, (VfsUpdateOptions){0}, NULL), DAMAGED, "base.vfs|a repair");
    const char *notices = notices_of_repair(vfs);
    CHECK_MENTIONS(notices, "set aside as base.vfs.2.disabled");
    CHECK(!strstr(notices, "base.vfs, so it stays"));
    CHECK_EQUAL(version_in(vfs, GAME), 3);
    CHECK(holds(vfs, "disk", GAME "/base.vfs.2.disabled", damaged));
    CHECK_TEXT(get_text(GAME "/base.vfs.disabled"), "the player's");
    CHECK(exists(GAME "/u1.vfs"));
    CHECK_EQUAL(repair(vfs, 3), 0);
}

TEST(so_are_add_ons_whose_version_has_gone)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    update(vfs);
    pack_patch(vfs, 8, GAME "/z-mod.vfs");
    pack_patch(vfs, 9, GAME "/a-mod.vfs");
    publish(vfs, 2);
    FAILS(update_with(vfs, (VfsUpdateOptions){0}, NULL), CONFIG, "mod.vfs|a repair");
    CHECK_MENTIONS(notices_of_repair(vfs), "a-mod.vfs.disabled|z-mod.vfs.disabled");
    CHECK_EQUAL(version_in(vfs, GAME), 2);
}
