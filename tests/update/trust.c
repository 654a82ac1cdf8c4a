/* Signed and encrypted sites, and sites that are not what the studio published. */
#include "site.h"

#define MANIFEST SITE "/manifest.txt"

static VfsStatus publish_through(Vfs *vfs, int version, const char *devices, bool allows_plain)
{
    VfsPackOptions options = {.devices = devices, .allows_plain = allows_plain};
    return publish_with(vfs, version, options, (VfsPublishOptions){0}, NULL);
}

static void check_refused(Vfs *player, VfsStatus status, const char *words, int version)
{
    check_status(__FILE__, __LINE__, update_with(player, (VfsUpdateOptions){0}, NULL), status,
                 words);
    CHECK_EQUAL(version_in(player, GAME), version);
}

TEST(signed_and_encrypted_sites_update_by_patch_and_from_blocks)
{
    NEEDS("update");
    NEEDS("crypto");
    Vfs *studio = start_studio();
    const char *const stacks[] = {"signed:disk", "crypto:disk", "signed:crypto:disk",
                                  "crypto:signed:disk"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        Vfs *player = start(strstr(stacks[i], "signed") ? SECRET_KEY PUBLIC_KEY : SECRET_KEY);
        OK(publish_through(studio, 1, stacks[i], false));
        update(player);
        OK(publish_through(studio, 2, stacks[i], false));
        CHECK_EQUAL(update(player).route, VFS_ROUTE_PATCH);
        CHECK_EQUAL(version_in(player, GAME), 2);
        publish_alone(studio, 3, stacks[i]);
        CHECK(update(player).downloaded_bytes < 4 * CHUNK_BYTES);
        CHECK_EQUAL(version_in(player, GAME), 3);
        Bytes stored = get_bytes(pak_in(GAME, "full"));
        const uint8_t *plain = game_model(3)->entries[0].content.data;
        CHECK_EQUAL(!memmem(stored.data, stored.size, plain, 32), !!strstr(stacks[i], "crypto"));
        remove_tree(SITE);
        remove_tree(GAME);
    }
}

TEST(a_signature_or_encryption_is_dropped_only_when_asked)
{
    NEEDS("update");
    NEEDS("crypto");
    Vfs *studio = start_studio();
    OK(publish_through(studio, 1, "signed:crypto:disk", false));
    const char *before = state_of(SITE);
    FAILS(publish_through(studio, 2, "crypto:disk", false), DENIED, "is signed|--plain");
    FAILS(publish_through(studio, 2, "signed:disk", false), DENIED, "is encrypted|--plain");
    FAILS(publish_through(start(""), 2, NULL, false), KEY, "manifest.txt");
    CHECK_TEXT(state_of(SITE), before);
    OK(publish_through(studio, 2, NULL, true));
    Vfs *player = start("");
    update(player);
    CHECK_EQUAL(version_in(player, GAME), 2);
}

TEST(a_site_can_begin_to_sign)
{
    NEEDS("update");
    NEEDS("crypto");
    Vfs *studio = start_studio();
    publish(studio, 1);
    update(start(""));
    OK(publish_through(studio, 2, "signed:disk", false));
    Vfs *player = start(PUBLIC_KEY);
    update(player);
    CHECK_EQUAL(version_in(player, GAME), 2);
}

TEST(with_a_public_key_unsigned_forged_and_replayed_manifests_are_refused)
{
    NEEDS("update");
    NEEDS("crypto");
    Vfs *studio = start_studio();
    Vfs *player = start(PUBLIC_KEY);
    OK(publish_through(studio, 1, "signed:disk", false));
    copy_to(MANIFEST, "first");
    OK(publish_through(studio, 2, "signed:disk", false));
    copy_to(MANIFEST, "second");
    update(player);

    copy_to("first", MANIFEST);
    check_refused(player, VFS_ERROR_DENIED, "release 1|release 2|replayed", 2);
    copy_to("second", MANIFEST);
    OK(publish_through(studio, 3, NULL, true));
    check_refused(player, VFS_ERROR_DENIED, "not signed", 2);

    Vfs *stranger = start("[device signed]\nkey_file = other.key\n");
    OK(vfs_make_key(stranger, "other.key", "other.key.pub"));
    Bytes plain = get_bytes(MANIFEST);
    OK(vfs_save(stranger, "signed:disk", MANIFEST, plain.data, plain.size));
    check_refused(player, VFS_ERROR_KEY, "manifest.txt", 2);
    FAILS(update_with(player, (VfsUpdateOptions){0}, NULL), KEY, SITE ": manifest.txt");

    Bytes signed_manifest = get_bytes("second");
    for (size_t at = 0; at < signed_manifest.size; at += 13) {
        signed_manifest.data[at] ^= 1;
        overwrite(MANIFEST, signed_manifest.data, signed_manifest.size);
        CHECK(update_with(player, (VfsUpdateOptions){0}, NULL) != VFS_OK);
        signed_manifest.data[at] ^= 1;
    }
    copy_to("second", MANIFEST);
    CHECK_EQUAL(update(player).route, VFS_ROUTE_NONE);
}

TEST(a_pak_or_sums_swapped_for_another_is_refused)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    update(vfs);
    publish_alone(vfs, 2, NULL);
    publish_to(vfs, 3, "other");
    const char *pak = pak_in(SITE, "000002");
    const char *sums = text("%s.sums", pak);
    copy_to(sums, "sums");
    copy_to(text("%s.sums", pak_in("other", "full")), sums);
    check_refused(vfs, VFS_ERROR_DAMAGED, "not the manifest's", 1);
    copy_to("sums", sums);
    copy_to(pak, "pak");
    copy_to(pak_in("other", "full"), pak);
    check_refused(vfs, VFS_ERROR_DAMAGED, "the site's release-000002", 1);
    copy_to("pak", pak);
    /* The player has the other blocks, and does not fetch them. */
    Bytes sound = get_bytes(pak);
    Bytes label = game_model(2)->entries[2].content;
    const uint8_t *new_block = memmem(sound.data, sound.size, label.data, label.size);
    CHECK(new_block);
    flip_byte(pak, (size_t)(new_block - sound.data));
    check_refused(vfs, VFS_ERROR_DAMAGED, "the site's release-000002", 1);
    copy_to("pak", pak);
    update(vfs);
    CHECK(holds(vfs, "disk", pak_in(GAME, "000002"), sound));
    CHECK_EQUAL(version_in(vfs, GAME), 2);
}

TEST(no_word_of_a_manifest_can_be_a_path)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    publish(vfs, 2);
    const char *sound = get_text(MANIFEST);
    const char *const paths[] = {"../../outside", "..\\..\\outside", "../././././././o", "-1"};
    VfsUpdateOptions options = {.folder = "home/game"};
    for (const char *word = sound; *word; word += strcspn(word, " \n") + 1) {
        for (size_t i = 0; i < COUNT(paths); i++) {
            const char *changed =
                text("%.*s%s%s", (int)(word - sound), sound, paths[i], word + strcspn(word, " \n"));
            remove_tree(MANIFEST);
            put_text(MANIFEST, changed);
            VfsStatus status = update_with(vfs, options, NULL);
            CHECK(status == VFS_ERROR_DAMAGED || status == VFS_ERROR_FORMAT);
        }
    }
    CHECK_TEXT(names_in("home"), "game\n");
    CHECK_TEXT(names_in("home/game/.update"), "lock\n");
    CHECK_TEXT(names_in("."), "files\nhome\nsource-1\nsource-2\nvfs.conf\n");
}

TEST(a_manifest_survives_an_upload_as_text_and_tells_of_a_later_format)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    const char *converted = "\xEF\xBB\xBF";
    for (const char *line = get_text(MANIFEST); *line; line += strcspn(line, "\n") + 1)
        converted = text("%s%.*s\r\n", converted, (int)strcspn(line, "\n"), line);
    put_text(MANIFEST, converted);
    CHECK_EQUAL(update(vfs).release, 1);
    put_text(MANIFEST, "libvfs site 2\nanything\n");
    check_refused(vfs, VFS_ERROR_UNSUPPORTED, "newer libvfs", 1);
    put_text(MANIFEST, "<html>Sign in to the hotel's network</html>");
    check_refused(vfs, VFS_ERROR_FORMAT, "no manifest", 1);
}

/* tests/formats/make.sh made the site. */
TEST(a_stored_site_still_updates)
{
    NEEDS("update");
    NEEDS("zstd");
    Vfs *vfs = start("");
    const char *site = SOURCE_FOLDER "/tests/formats/0.2/site";
    const char *first = pak_in(site, "000001");
    copy_to(first, text(GAME "%s", strrchr(first, '/')));
    copy_to(text("%s.sums", first), text(GAME "/.update%s.sums", strrchr(first, '/')));
    CHECK_EQUAL(update_from(vfs, site).route, VFS_ROUTE_PATCH);
    VfsUpdateSummary summary;
    OK(update_with(vfs, (VfsUpdateOptions){.site = site, .repairs = true}, &summary));
    CHECK_EQUAL(summary.repaired_files, 0);
    OK(update_with(vfs, (VfsUpdateOptions){.site = site, .folder = "new"}, NULL));
    OK(vfs_mount(vfs, GAME "/*.vfs", &(VfsMountOptions){.at = "patched"}, NULL));
    OK(vfs_mount(vfs, "new/*.vfs", &(VfsMountOptions){.at = "new"}, NULL));
    CHECK_MENTIONS(load(vfs, NULL, "patched/numbers"), "1499\ninserted\n1501");
    CHECK_TEXT(load(vfs, NULL, "new/numbers"), load(vfs, NULL, "patched/numbers"));
}
