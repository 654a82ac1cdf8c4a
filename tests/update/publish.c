/* What a studio's publishing leaves on a site. */
#include "site.h"

#define MANIFEST SITE "/manifest.txt"

TEST(a_release_has_a_full_pak_and_patches_from_the_last_few_versions)
{
    NEEDS("update");
    Vfs *vfs = start("");
    for (int version = 1; version <= 5; version++) {
        VfsPublishSummary summary = publish(vfs, version);
        CHECK_EQUAL(summary.release, version);
        CHECK_EQUAL(summary.patch_count, version > 3 ? 3 : version - 1);
        CHECK_EQUAL(summary.full_bytes, get_bytes(pak_in(SITE, "full")).size);
        CHECK(version == 1 || (summary.patch_bytes > 0 && summary.patch_bytes < 10000));
    }
    CHECK_EQUAL(count_names(SITE, "000005-"), 8);
    VfsPublishSummary summary;
    OK(publish_with(vfs, 6, (VfsPackOptions){0}, (VfsPublishOptions){.patch_count = 1}, &summary));
    CHECK_EQUAL(summary.patch_count, 1);
    publish_alone(vfs, 7, NULL);
    CHECK_EQUAL(count_names(SITE, "000007-"), 2);
    OK(vfs_mount(vfs, pak_in(SITE, "000007-"), NULL, NULL));
    CHECK_EQUAL(mounted_version(vfs), 7);
}

TEST(a_pak_can_be_the_source)
{
    NEEDS("update");
    Vfs *vfs = start("");
    OK(pack(vfs, game_source(1), "built.vfs", NULL));
    VfsPackOptions built = {.source = "built.vfs", .output = SITE};
    OK(vfs_publish(vfs, &(VfsPublishOptions){.pack = &built}, NULL));
    update(vfs);
    CHECK_EQUAL(version_in(vfs, GAME), 1);
}

static bool check_manifest_is_old(void *old, const VfsPackProgress *progress)
{
    (void)progress;
    CHECK_TEXT(get_text(MANIFEST), old);
    return true;
}

TEST(the_manifest_is_written_last_and_no_other_file_ever_changes)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    char *old = text("%s", get_text(MANIFEST));
    const char *after_manifest = strchr(state_of(SITE), '\n');
    OK(publish_with(vfs, 2, (VfsPackOptions){.progress = check_manifest_is_old, .context = old},
                    (VfsPublishOptions){0}, NULL));
    CHECK(strcmp(get_text(MANIFEST), old) != 0);
    CHECK(strstr(state_of(SITE), after_manifest));
}

TEST(it_writes_through_any_stack)
{
    NEEDS("update");
    NEEDS("zstd");
    Vfs *vfs = start("");
    const char *const stacks[] = {"buffered:disk", "zstd:disk"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        VfsPackOptions options = {.devices = stacks[i]};
        for (int version = 1; version <= 3; version++) {
            VfsPublishOptions how = {.patch_count = version == 3 ? VFS_NO_PATCHES : 0};
            OK(publish_with(vfs, version, options, how, NULL));
            CHECK_EQUAL(update(vfs).route, version == 2 ? VFS_ROUTE_PATCH : VFS_ROUTE_FULL);
            CHECK_EQUAL(version_in(vfs, GAME), version);
        }
        remove_tree(SITE);
        remove_tree(GAME);
    }
}

TEST(old_releases_are_dropped_when_asked_and_nothing_else_is)
{
    NEEDS("update");
    Vfs *vfs = start("");
    put_text(SITE "/index.html", "ours");
    put_text(SITE "/release-000001-notes.vfs", "ours");
    publish(vfs, 1);
    update(vfs);
    publish(vfs, 2);
    publish(vfs, 3);
    VfsPublishSummary summary;
    OK(publish_with(vfs, 4, (VfsPackOptions){0}, (VfsPublishOptions){.kept_count = 2}, &summary));
    CHECK_EQUAL(summary.removed_files, 2 + 4);
    CHECK_EQUAL(count_names(SITE, "000001-") + count_names(SITE, "000002-"), 1);
    CHECK_EQUAL(count_names(SITE, "000003-"), 6);
    CHECK_TEXT(get_text(SITE "/index.html"), "ours");
    CHECK_EQUAL(update(vfs).route, VFS_ROUTE_PATCH);
    CHECK_EQUAL(version_in(vfs, GAME), 4);
    CHECK_EQUAL(publish(vfs, 5).patch_count, 2);
}

TEST(publishing_goes_on_after_old_paks_were_removed_by_hand)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    update(vfs);
    publish(vfs, 2);
    remove_tree(pak_in(SITE, "000001-full"));
    CHECK_EQUAL(publish(vfs, 3).patch_count, 1);
    remove_tree(pak_in(SITE, "000003-full"));
    CHECK_EQUAL(publish(vfs, 4).patch_count, 1);
    update(vfs);
    CHECK_EQUAL(version_in(vfs, GAME), 4);
    CHECK_EQUAL(count_paks(GAME), 1);
}

static bool publish_meanwhile(void *context, const VfsPackProgress *progress)
{
    Vfs **rival = context;
    (void)progress;
    if (*rival)
        publish(*rival, 9);
    *rival = NULL;
    return true;
}

TEST(of_two_publishers_at_once_the_later_fails_and_leaves_nothing)
{
    NEEDS("update");
    Vfs *vfs = start("");
    for (int release = 1; release <= 3; release += 2) {
        Vfs *rival = start("");
        VfsPackOptions options = {.progress = publish_meanwhile, .context = &rival};
        FAILS(publish_with(vfs, 2, options, (VfsPublishOptions){0}, NULL), BUSY, "publish again");
        CHECK_EQUAL(count_names(SITE, text("%06d-full", release)), 2);
        update(vfs);
        CHECK_EQUAL(version_in(vfs, GAME), 9);
        CHECK_EQUAL(publish(vfs, 2).release, release + 1);
    }
}

static bool cancel_once_a_pak_is_there(void *context, const VfsPackProgress *progress)
{
    (void)context;
    (void)progress;
    return count_names(SITE, "000002-") < 2;
}

TEST(a_publish_that_fails_leaves_no_files)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    const char *before = state_of(SITE);
    FAILS(publish_with(vfs, 2, (VfsPackOptions){.progress = cancel_once_a_pak_is_there},
                       (VfsPublishOptions){0}, NULL),
          CANCELLED, "cannot publish");
    VfsPackOptions absent = {.source = "absent", .output = SITE};
    FAILS(vfs_publish(vfs, &(VfsPublishOptions){.pack = &absent}, NULL), NOT_FOUND, "absent");
    FAILS(publish_with(vfs, 2, (VfsPackOptions){0}, (VfsPublishOptions){.patch_count = 31}, NULL),
          ARGUMENT, "30 patches");
    FAILS(publish_with(vfs, 2, (VfsPackOptions){.format_version = 1}, (VfsPublishOptions){0}, NULL),
          ARGUMENT, "format");
    FAILS(vfs_publish(vfs, NULL, NULL), ARGUMENT, "missing");
    CHECK_TEXT(state_of(SITE), before);
}

TEST(a_file_that_is_no_manifest_is_not_written_over)
{
    NEEDS("update");
    put_text(MANIFEST, "a list of our own");
    FAILS(publish_with(start(""), 1, (VfsPackOptions){0}, (VfsPublishOptions){0}, NULL), FORMAT,
          "no manifest");
    CHECK_TEXT(names_in(SITE), "manifest.txt\n");
    CHECK_TEXT(get_text(MANIFEST), "a list of our own");
}
