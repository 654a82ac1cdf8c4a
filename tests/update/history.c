/* Random histories of two sites and some players, against a plain model. */
#include "site.h"

#define PLAYER_COUNT 3
#define STEP_COUNT 40

typedef struct History {
    Vfs *vfs;
    uint64_t seed;
    TreeModel versions[STEP_COUNT + 1];
    size_t version_count;
    const TreeModel *newest[2]; /* on each site */
    const TreeModel *held[PLAYER_COUNT];
    size_t calls_left; /* of `progress`, before it cancels */
} History;

static const char *const sites[] = {"stable", "beta"};

/* Now and then an earlier one, which is a rollback, or a promotion from the other site. */
static size_t pick_version(History *history)
{
    size_t count = history->version_count;
    if (count > 0 && random_below(&history->seed, 5) < 2)
        return count - 1 - random_below(&history->seed, count < 3 ? count : 3);
    TreeModel *model = &history->versions[count];
    if (count > 0)
        *model = history->versions[count - 1];
    model_edit(model, &history->seed, count > 0 ? 2 : 8);
    model_write(model, text("history/source-%zu", count));
    return history->version_count++;
}

static void publish_some(History *history, size_t site)
{
    size_t version = pick_version(history);
    VfsPackOptions pack = {.source = text("history/source-%zu", version),
                           .output = text("history/%s", sites[site]),
                           .threads = 1};
    const uint32_t patch_counts[] = {0, 0, 1, VFS_NO_PATCHES};
    VfsPublishOptions options = {.pack = &pack};
    options.patch_count = patch_counts[random_below(&history->seed, COUNT(patch_counts))];
    options.kept_count = random_below(&history->seed, 6) == 0 ? 2 : 0;
    OK(vfs_publish(history->vfs, &options, NULL));
    history->newest[site] = &history->versions[version];
}

static bool count_down(void *context, const VfsUpdateProgress *progress)
{
    History *history = context;
    (void)progress;
    return history->calls_left-- > 0;
}

/* A NULL model is an empty folder. */
static bool mounts_as(Vfs *vfs, const char *folder, const TreeModel *model)
{
    if (!model || count_paks(folder) == 0)
        return !model && count_paks(folder) == 0;
    VfsMount *mount = NULL;
    OK(vfs_mount(vfs, text("%s/*.vfs", folder), NULL, &mount));
    bool is_same = model_difference(vfs, NULL, model, true)[0] == '\0';
    OK(vfs_unmount(vfs, mount));
    return is_same;
}

static void update_some(History *history, size_t site)
{
    size_t player = random_below(&history->seed, 2) * random_below(&history->seed, PLAYER_COUNT);
    const char *folder = text("history/player-%zu", player);
    bool is_interrupted = random_below(&history->seed, 4) == 0;
    history->calls_left = is_interrupted ? random_below(&history->seed, 12) : SIZE_MAX;
    VfsUpdateOptions options = {.site = text("history/%s", sites[site]),
                                .folder = folder,
                                .repairs = random_below(&history->seed, 4) == 0,
                                .progress = count_down,
                                .context = history};
    VfsStatus status = update_with(history->vfs, options, NULL);
    if (status == VFS_ERROR_CANCELLED && mounts_as(history->vfs, folder, history->held[player]))
        return;
    if (status != VFS_ERROR_CANCELLED)
        OK(status);
    CHECK(mounts_as(history->vfs, folder, history->newest[site]));
    CHECK(count_paks(folder) <= 9);
    history->held[player] = history->newest[site];
}

/* $VFS_TEST_HISTORIES asks for more of them. */
TEST(each_player_has_the_newest_version_or_after_an_interruption_their_old_one)
{
    NEEDS("update");
    const char *wanted = getenv("VFS_TEST_HISTORIES");
    size_t count = wanted ? strtoul(wanted, NULL, 10) : 2;
    for (uint64_t seed = 1; seed <= count; seed++) {
        History *history = scratch(sizeof *history);
        history->vfs = start("");
        history->seed = seed;
        CHECK(put_folder("history"));
        for (int step = 0; step < STEP_COUNT; step++) {
            size_t site = seed % 2 == 0 ? random_below(&history->seed, COUNT(sites)) : 0;
            if (!history->newest[site] || random_below(&history->seed, 5) < 2)
                publish_some(history, site);
            else
                update_some(history, site);
        }
        destroy_adopted();
        remove_tree("history");
        scratch_free_all();
    }
}
