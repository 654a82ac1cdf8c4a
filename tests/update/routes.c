/* How a player's folder gets to the newest release, and what it holds afterwards. */
#include "site.h"

static void check_route(Vfs *vfs, const char *site, VfsUpdateRoute route, int version)
{
    CHECK_EQUAL(update_from(vfs, site).route, route);
    CHECK_EQUAL(version_in(vfs, GAME), version);
    VfsUpdateSummary again = update_from(vfs, site);
    CHECK_EQUAL(again.route, VFS_ROUTE_NONE);
    CHECK_EQUAL(again.downloaded_bytes, 0);
}

TEST(a_player_takes_a_patch_where_there_is_one_and_else_the_full_pak)
{
    NEEDS("update");
    Vfs *vfs = start("");
    FAILS(update_with(vfs, (VfsUpdateOptions){0}, NULL), NOT_FOUND,
          "nothing is published|manifest.txt: not found");
    publish(vfs, 1);
    check_route(vfs, SITE, VFS_ROUTE_FULL, 1);
    publish(vfs, 2);
    publish(vfs, 3);
    VfsUpdateSummary summary = update(vfs);
    CHECK_EQUAL(summary.release, 3);
    CHECK_EQUAL(summary.route, VFS_ROUTE_PATCH);
    CHECK(summary.downloaded_bytes < 10000);
    CHECK_EQUAL(version_in(vfs, GAME), 3);
    publish_alone(vfs, 4, NULL);
    check_route(vfs, SITE, VFS_ROUTE_FULL, 4);
    CHECK_EQUAL(count_paks(GAME), 1);
    CHECK_EQUAL(count_names(GAME "/.update", "release-"), 1);
    publish(vfs, 4);
    check_route(vfs, SITE, VFS_ROUTE_NONE, 4);
}

TEST(a_folder_may_have_wildcards_in_its_name)
{
    NEEDS("update");
    Vfs *vfs = start("");
    const char *folder = "My Game [beta] é/";
    for (int version = 1; version <= 2; version++) {
        publish(vfs, version);
        OK(update_with(vfs, (VfsUpdateOptions){.folder = folder}, NULL));
        CHECK_EQUAL(count_paks(folder), version);
    }
}

TEST(older_content_rolls_players_back_and_newer_forward_again)
{
    NEEDS("update");
    Vfs *vfs = start("");
    const int versions[] = {1, 2, 1, 2, 3, 2, 1};
    for (size_t i = 0; i < COUNT(versions); i++) {
        publish(vfs, versions[i]);
        check_route(vfs, SITE, i == 0 ? VFS_ROUTE_FULL : VFS_ROUTE_PATCH, versions[i]);
    }
}

TEST(a_long_chain_is_folded_from_what_is_there)
{
    NEEDS("update");
    Vfs *vfs = start("");
    VfsUpdateSummary summary;
    for (int version = 1; version <= 9; version++) {
        OK(publish_with(vfs, version, (VfsPackOptions){0}, (VfsPublishOptions){.patch_count = 1},
                        NULL));
        summary = update(vfs);
        CHECK_EQUAL(summary.has_folded, version == 9);
        CHECK_EQUAL(count_paks(GAME), version == 9 ? 1 : version);
    }
    CHECK(summary.downloaded_bytes < 3 * CHUNK_BYTES);
    check_route(vfs, SITE, VFS_ROUTE_NONE, 9);
}

TEST(a_pak_that_an_installer_put_there_is_built_on_and_stays)
{
    NEEDS("update");
    Vfs *vfs = start("");
    OK(pack(vfs, game_source(2), GAME "/z.vfs", NULL));
    publish(vfs, 1);
    publish(vfs, 2);
    check_route(vfs, SITE, VFS_ROUTE_NONE, 2);
    publish(vfs, 3);
    check_route(vfs, SITE, VFS_ROUTE_PATCH, 3);
    publish_alone(vfs, 4, NULL);
    check_route(vfs, SITE, VFS_ROUTE_FULL, 4);
    CHECK_EQUAL(count_paks(GAME), 2);
    CHECK(exists(GAME "/z.vfs"));
}

TEST(a_pak_that_is_published_is_replaced_by_later_releases_whatever_it_says_of_others)
{
    NEEDS("update");
    Vfs *vfs = start("");
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = game_source(1),
                              .output = GAME "/z.vfs",
                              .generation = 7};
    OK(vfs_pack(vfs, &options, NULL));
    options = (VfsPackOptions){.source = GAME "/z.vfs", .output = SITE};
    OK(vfs_publish(vfs, &(VfsPublishOptions){.pack = &options}, NULL));
    publish_alone(vfs, 2, NULL);
    check_route(vfs, SITE, VFS_ROUTE_FULL, 2);
}

TEST(so_is_one_of_the_first_libvfs_that_the_site_replaces)
{
    NEEDS("update");
    Vfs *vfs = start("");
    const char *shipped = SOURCE_FOLDER "/tests/formats/0.1/none.vfs";
    copy_to(shipped, GAME "/z.vfs");
    OK(publish_with(vfs, 1, (VfsPackOptions){.replaced = &shipped, .replaced_count = 1},
                    (VfsPublishOptions){0}, NULL));
    publish(vfs, 2);
    check_route(vfs, SITE, VFS_ROUTE_FULL, 2);
    publish(vfs, 3);
    check_route(vfs, SITE, VFS_ROUTE_PATCH, 3);
    OK(vfs_mount(vfs, GAME "/*.vfs", NULL, NULL));
    CHECK_TEXT(walk(vfs, NULL), "a b c map.bin");
    CHECK(exists(GAME "/z.vfs"));
}

static void keep_notice(void *context, const char *message)
{
    *(const char **)context = text("%s", message);
}

TEST(files_that_no_update_made_stay)
{
    NEEDS("update");
    Vfs *vfs = start("");
    put_text("extra/hat", "hat");
    OK(pack(vfs, "extra", GAME "/release-000001-full-0123456789abcdef.vfs", NULL));
    put_text(GAME "/save.dat", "save");
    put_text(GAME "/.update/notes.part", "notes");
    const char *notice = "";
    for (int version = 1; version <= 3; version++) {
        publish_alone(vfs, version, NULL);
        OK(update_with(
            vfs, (VfsUpdateOptions){.repairs = true, .notice = keep_notice, .context = &notice},
            NULL));
    }
    CHECK_MENTIONS(notice, "0123456789abcdef.vfs|stays");
    CHECK_EQUAL(version_in(vfs, GAME), 3);
    CHECK_EQUAL(count_paks(GAME), 2);
    CHECK(exists(GAME "/save.dat") && exists(GAME "/.update/notes.part"));
}

TEST(a_players_own_patch_of_the_newest_release_leaves_it_up_to_date)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    update(vfs);
    const char *base = GAME "/*.vfs";
    VfsPackOptions mod = {
        .source = game_source(9), .output = GAME "/mod.vfs", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &mod, NULL));
    check_route(vfs, SITE, VFS_ROUTE_NONE, 9);
}

TEST(a_pak_that_is_newer_than_the_site_is_named)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    Bytes stale = get_bytes(SITE "/manifest.txt");
    publish(vfs, 2);
    copy_to(pak_in(SITE, "full"), GAME "/store.vfs");
    put_bytes(SITE "/manifest.txt", stale.data, stale.size);
    FAILS(update_with(vfs, (VfsUpdateOptions){0}, NULL), DENIED, "store.vfs|newer");
    CHECK_EQUAL(version_in(vfs, GAME), 2);
}

TEST(a_running_game_keeps_its_view)
{
    NEEDS("update");
    Vfs *vfs = start("");
    Vfs *game = start("");
    for (int version = 1; version <= 2; version++) {
        publish(vfs, version);
        update(vfs);
    }
    OK(vfs_mount(game, GAME "/*.vfs", NULL, NULL));
    publish_alone(vfs, 3, NULL);
    check_route(vfs, SITE, VFS_ROUTE_FULL, 3);
    CHECK_EQUAL(mounted_version(game), 2);
}

TEST(a_folder_moves_between_two_sites)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish_to(vfs, 1, "stable");
    update_from(vfs, "stable");
    publish_to(vfs, 2, "stable");
    update_from(vfs, "stable");
    publish_to(vfs, 5, "beta");
    check_route(vfs, "beta", VFS_ROUTE_FULL, 5);
    CHECK_EQUAL(count_paks(GAME), 1);
    check_route(vfs, "stable", VFS_ROUTE_FULL, 2);
    publish_to(vfs, 2, "beta");
    publish_to(vfs, 6, "beta");
    check_route(vfs, "beta", VFS_ROUTE_PATCH, 6);
    check_route(vfs, "stable", VFS_ROUTE_FULL, 2);
    CHECK_EQUAL(count_paks(GAME), 1);
}

TEST(even_where_one_undoes_the_others_patch)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish_to(vfs, 1, "stable");
    update_from(vfs, "stable");
    publish_to(vfs, 2, "stable");
    update_from(vfs, "stable");
    publish_to(vfs, 2, "beta");
    publish_to(vfs, 1, "beta");
    check_route(vfs, "beta", VFS_ROUTE_PATCH, 1);
    check_route(vfs, "stable", VFS_ROUTE_FULL, 2);
}

typedef struct Watcher {
    Vfs *rival;
    uint64_t most_bytes;
    VfsUpdateProgress last;
} Watcher;

static bool watch(void *context, const VfsUpdateProgress *progress)
{
    Watcher *watcher = context;
    CHECK(progress->done_bytes >= watcher->last.done_bytes);
    CHECK(progress->done_bytes <= progress->total_bytes);
    watcher->last = *progress;
    FAILS(update_with(watcher->rival, (VfsUpdateOptions){0}, NULL), BUSY, "another update|" GAME);
    return progress->done_bytes < watcher->most_bytes;
}

TEST(progress_rises_and_can_cancel_and_one_update_runs_at_a_time)
{
    NEEDS("update");
    Vfs *vfs = start("");
    uint64_t full_bytes = publish(vfs, 1).full_bytes;
    Watcher watcher = {.rival = start(""), .most_bytes = 1};
    VfsUpdateOptions options = {.progress = watch, .context = &watcher};
    FAILS(update_with(vfs, options, NULL), CANCELLED, "next run");
    CHECK_EQUAL(watcher.last.total_bytes, full_bytes);
    CHECK_EQUAL(version_in(vfs, GAME), NO_VERSION);

    uint64_t left_bytes = full_bytes - watcher.last.done_bytes;
    watcher = (Watcher){.rival = watcher.rival, .most_bytes = UINT64_MAX};
    VfsUpdateSummary summary;
    OK(update_with(vfs, options, &summary));
    CHECK_EQUAL(summary.downloaded_bytes, left_bytes);
    CHECK_EQUAL(watcher.last.done_bytes, left_bytes);
    CHECK_EQUAL(version_in(vfs, GAME), 1);
}

TEST(a_dry_run_changes_nothing_and_gives_what_a_real_run_downloads)
{
    NEEDS("update");
    Vfs *vfs = start("");
    for (int version = 1; version <= 3; version++) {
        VfsPublishOptions how = {.patch_count = version == 3 ? VFS_NO_PATCHES : 0};
        OK(publish_with(vfs, version, (VfsPackOptions){0}, how, NULL));
        const char *before = state_of(GAME);
        VfsUpdateSummary dry;
        OK(update_with(vfs, (VfsUpdateOptions){.is_dry_run = true}, &dry));
        CHECK_EQUAL(exists(GAME), version > 1);
        CHECK_TEXT(state_of(GAME), before);
        VfsUpdateSummary real = update(vfs);
        CHECK_EQUAL(dry.route, real.route);
        CHECK_EQUAL(dry.downloaded_bytes, real.downloaded_bytes);
    }
}
