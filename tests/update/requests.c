/* What updates cost, by the server's count, and publishing to a server. */
#include "server.h"

TEST(being_up_to_date_costs_one_request)
{
    NEEDS("update");
    NEEDS("net");
    Vfs *vfs = start("");
    const char *url = host_start();
    for (int version = 1; version <= 2; version++) {
        publish(vfs, version);
        host_reset();
        VfsUpdateSummary summary = update_from(vfs, url);
        CHECK(host.sent_bytes >= summary.downloaded_bytes);
        CHECK(host.sent_bytes < summary.downloaded_bytes + 1000);
        CHECK_EQUAL(version_in(vfs, GAME), version);
        host_reset();
        CHECK_EQUAL(update_from(vfs, url).route, VFS_ROUTE_NONE);
        CHECK_EQUAL(host.request_count, 1);
    }
}

TEST(a_player_with_no_patch_fetches_only_the_blocks_that_they_lack)
{
    NEEDS("update");
    NEEDS("net");
    NEEDS("crypto");
    Vfs *studio = start_studio();
    Vfs *player = start(SECRET_KEY PUBLIC_KEY);
    const char *url = host_start();
    const char *const stacks[] = {NULL, "signed:disk", "crypto:disk"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        Vfs *vfs = i == 1 ? player : studio;
        publish_alone(studio, 1, stacks[i]);
        update_from(vfs, url);
        publish_alone(studio, 2, stacks[i]);
        host_reset();
        update_from(vfs, url);
        /* The chunks of the header and the index, and the blocks that differ. A signed block lies
         * across two chunks. */
        CHECK(host.sent_bytes < (i == 1 ? 4 : 2) * CHUNK_BYTES + CHUNK_BYTES / 4);
        CHECK_EQUAL(version_in(vfs, GAME), 2);
        remove_tree(SITE);
        remove_tree(GAME);
    }
}

TEST(a_connection_that_is_cut_within_a_reply_leaves_the_old_version)
{
    NEEDS("update");
    NEEDS("net");
    Vfs *vfs = start(QUICK_RETRIES);
    const char *url = host_start();
    publish(vfs, 1);
    update_from(vfs, url);
    publish_alone(vfs, 2, NULL);
    for (size_t bytes = 0; bytes < CHUNK_BYTES; bytes += 20000) {
        host_reset();
        host.cut_at_bytes = bytes;
        FAILS(update_with(vfs, (VfsUpdateOptions){.site = url}, NULL), IO, "cannot update");
        CHECK_EQUAL(version_in(vfs, GAME), 1);
    }
    host_reset();
    update_from(vfs, url);
    CHECK_EQUAL(version_in(vfs, GAME), 2);
}

TEST(a_studio_publishes_straight_to_a_server)
{
    NEEDS("update");
    NEEDS_NGINX();
    Vfs *vfs = start("[device net]\nbest_effort = yes\n");
    const char *url = text("%s/site", serve_with_nginx(WEBDAV));
    for (int version = 1; version <= 3; version++) {
        OK(publish_with(vfs, version, (VfsPackOptions){.output = url},
                        (VfsPublishOptions){.kept_count = 2}, NULL));
        CHECK_EQUAL(update_from(vfs, url).route, version == 1 ? VFS_ROUTE_FULL : VFS_ROUTE_PATCH);
        CHECK_EQUAL(version_in(vfs, GAME), version);
    }
    CHECK_EQUAL(count_names(SITE, "000001-"), 0);
}
