/* Scenarios that publish and update. A site or a player's folder always gives a whole version. */
#include "../update/site.h"
#include "scenarios.h"

#include <limits.h>

#define PLAYER OUT "/game"
#define STRIDE 23

/* A round syncs many files, so most are played only when $VFS_TEST_SCENARIO asks for these. */
static bool is_skipped(void)
{
    long spared_calls = fault_calls_left();
    bool has_fault = spared_calls < LONG_MAX / 2;
    return has_fault && spared_calls % STRIDE != 0 && !getenv("VFS_TEST_SCENARIO");
}

static VfsStatus publish_folder(Vfs *vfs, const char *source, const char *site,
                                uint32_t patch_count)
{
    VfsPackOptions pack = {.source = source, .output = site, .codec = "none", .threads = 1};
    return vfs_publish(vfs, &(VfsPublishOptions){.pack = &pack, .patch_count = patch_count}, NULL);
}

/* Of its files alone. */
static void copy_folder(const char *from, const char *to)
{
    for (const char *name = names_in(from); *name; name = strchr(name, '\n') + 1) {
        int bytes = (int)strcspn(name, "\n");
        if (name[0] != '.')
            copy_file(text("%s/%.*s", from, bytes, name), text("%s/%.*s", to, bytes, name));
    }
}

/* The sites are named after the routes to them. "repair" has only the old version. */
static void build_sites(Vfs *vfs)
{
    if (exists("sites"))
        return;
    OK(publish_folder(vfs, "source", "sites/repair", 0));
    OK(update_with(vfs, (VfsUpdateOptions){.site = "sites/repair", .folder = "sites/player"},
                   NULL));
    copy_folder("sites/repair", "sites/patch");
    copy_folder("sites/repair", "sites/blocks");
    OK(publish_folder(vfs, "newer", "sites/patch", 0));
    OK(publish_folder(vfs, "newer", "sites/blocks", VFS_NO_PATCHES));
    OK(publish_folder(vfs, "newer", "sites/other site", 0));
}

static bool player_has(Vfs *vfs, Bytes expected)
{
    VfsMount *mount = NULL;
    EXPECT(vfs_mount(vfs, PLAYER "/*.vfs", NULL, &mount) == VFS_OK);
    bool is_so = holds(vfs, NULL, "TEXT", expected);
    OK(vfs_unmount(vfs, mount));
    return is_so;
}

void play_publish(const char *unused)
{
    (void)unused;
    if (is_skipped())
        return;
    Vfs *vfs = world_enter();
    build_sites(vfs);
    copy_folder("sites/repair", OUT "/site");
    VfsUpdateOptions options = {.site = OUT "/site", .folder = PLAYER};
    UNTIL_DONE(publish_folder(vfs, "newer", OUT "/site", 0))
    {
        VfsUpdateSummary summary;
        EXPECT(update_with(vfs, options, &summary) == VFS_OK);
        EXPECT(player_has(vfs, summary.release == 1 ? world.text : world.newer_text));
    }
    EXPECT(update_with(vfs, options, NULL) == VFS_OK);
    EXPECT(player_has(vfs, world.newer_text));
}

void play_update(const char *route)
{
    if (is_skipped())
        return;
    Vfs *vfs = world_enter();
    build_sites(vfs);
    copy_folder("sites/player", PLAYER);
    copy_folder("sites/player/.update", PLAYER "/.update");
    VfsUpdateOptions options = {.site = text("sites/%s", route), .folder = PLAYER};
    options.repairs = strcmp(route, "repair") == 0;
    if (options.repairs)
        flip_byte(pak_in(PLAYER, "full"), 5000);
    UNTIL_DONE(update_with(vfs, options, NULL))
    {
        EXPECT(options.repairs || player_has(vfs, world.text) || player_has(vfs, world.newer_text));
    }
    EXPECT(player_has(vfs, options.repairs ? world.text : world.newer_text));
}
