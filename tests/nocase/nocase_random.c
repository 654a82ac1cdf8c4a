/* A stack that has seen every change must answer as one that has just started and kept nothing. */
#include "nocase_support.h"
#include "vfs_plugin.h"

#include <stdio.h>

#define FOLDER_COUNT 3
#define PAK_COUNT 6
#define MAX_MOUNTS 8
#define STEP_COUNT 100

typedef struct World {
    Vfs *vfs;
    uint64_t seed;
    VfsMount *mounts[MAX_MOUNTS];
    VfsMount *patch; /* of a base that stays mounted */
    int file_count;
} World;

static size_t pick(World *world, size_t limit)
{
    return random_below(&world->seed, limit);
}

static const char *random_path(World *world)
{
    static const char *const paths[] = {"a", "b", "a/b", "a/c", "b/a", "a/b/c", "a/b/d", "b/a/c"};
    const char *path = paths[pick(world, COUNT(paths))];
    return pick(world, 2) ? path : respelt(&world->seed, path);
}

/* A change that is not possible, such as a file under a file, is left out. */
static void change_folder(World *world, const char *folder)
{
    const char *path = text("%s/%s", folder, random_path(world));
    const char *other = text("%s/%s", folder, random_path(world));
    switch (pick(world, 10)) {
    case 0: remove_tree(path); break;
    case 1: (void)rename(path, other); break;
    case 2: (void)vfs_make_folder(world->vfs, "disk", path); break;
    case 3:
        path = text("%s%s", path, pick(world, 2) ? VFS_MARKER_SUFFIX : VFS_REPLACE_SUFFIX);
        if (remove(path) != 0)
            (void)write_as(world->vfs, "disk", path, QUICK_WRITE, "");
        break;
    default: (void)write_as(world->vfs, "disk", path, QUICK_WRITE, text("%d", ++world->file_count));
    }
}

static void change_mounts(World *world)
{
    VfsMount **mount = &world->mounts[pick(world, MAX_MOUNTS)];
    if (*mount) {
        OK(vfs_unmount(world->vfs, *mount));
        *mount = NULL;
        return;
    }
    VfsMountOptions options = {.priority = (int)pick(world, 3) - 1};
    if (pick(world, 4) == 0)
        options.at = pick(world, 2) ? "a" : "B/a";
    const char *source = pick(world, 3) ? text("world/%zu.vfs", pick(world, PAK_COUNT))
                                        : text("world/%zu", pick(world, FOLDER_COUNT));
    OK(vfs_mount(world->vfs, source, &options, mount));
}

static void toggle_patch(World *world)
{
    if (world->patch) {
        OK(vfs_unmount(world->vfs, world->patch));
        world->patch = NULL;
    } else {
        OK(vfs_mount(world->vfs, "world/patch.vfs", NULL, &world->patch));
    }
}

static void note_supplier(void *context, const VfsSupplier *supplier)
{
    const char **paths = context;
    *paths = text(supplier->is_hidden ? "%s(%s) " : "%s%s ", *paths, supplier->path);
}

/* Without the device list, which starts the text of an error. */
static const char *answer(World *world, const char *devices, const char *path)
{
    const char *content = load(world->vfs, devices, path);
    const char *names = list(world->vfs, devices, path);
    const char *suppliers = "";
    (void)vfs_which(world->vfs, devices, path, note_supplier, &suppliers);
    size_t skipped = strlen(devices);
    return text("%s: %s; %s; %s", path, suppliers,
                content + (strncmp(content, devices, skipped) ? 0 : skipped),
                names + (strncmp(names, devices, skipped) ? 0 : skipped));
}

static void compare(World *world)
{
    for (int i = 0; i < 4; i++) {
        const char *path = random_path(world);
        OK(vfs_set_option(world->vfs, "fresh", "budget", "0"));
        const char *expected = answer(world, "fresh:tree", path);
        CHECK_TEXT(answer(world, "kept:tree", path), expected);
        CHECK_TEXT(answer(world, "kept:tree", path), expected);
    }
}

static void make_sources(World *world)
{
    for (size_t i = 0; i < FOLDER_COUNT + PAK_COUNT; i++) {
        const char *folder = text("world/%zu", i);
        put_text(text("%s/readme", folder), "");
        for (int change = 0; change < 4; change++)
            change_folder(world, folder);
        if (i >= FOLDER_COUNT)
            OK(pack(world->vfs, folder, text("world/%zu.vfs", i - FOLDER_COUNT), NULL));
    }
}

static void make_game(World *world)
{
    put_text("world/game/readme", "");
    for (int change = 0; change < 8; change++)
        change_folder(world, "world/game");
    OK(pack(world->vfs, "world/game", "world/base.vfs", NULL));
    remove_tree(text("world/game/%c", "ab"[pick(world, 2)]));
    put_text("world/game/readme", "new");
    for (int change = 0; change < 4; change++)
        change_folder(world, "world/game");
    SHELL("vfs -q pack world/game world/patch.vfs --base world/base.vfs");
    OK(vfs_mount(world->vfs, "world/base.vfs", NULL, NULL));
}

static void run_world(uint64_t seed)
{
    World world = {.seed = seed};
    world.vfs = start(text("[device fresh]\ntype = nocase\n[device kept]\ntype = nocase\n%s",
                           seed % 4 == 3 ? "budget = 4K\n" : ""));
    make_sources(&world);
    make_game(&world);
    for (int step = 0; step < STEP_COUNT; step++) {
        if (pick(&world, 3) == 0)
            change_mounts(&world);
        else
            change_folder(&world, text("world/%zu", pick(&world, FOLDER_COUNT)));
        if (pick(&world, 20) == 0)
            toggle_patch(&world);
        if (step % 30 == 10)
            keep_busy(world.vfs, "kept:tree", random_path(&world));
        compare(&world);
    }
}

TEST(a_stack_that_has_kept_folders_through_random_changes_answers_as_a_new_one)
{
    NEEDS_POSIX("two names that differ in case alone");
    NEEDS("nocase");
    const char *asked = getenv("VFS_TEST_SEEDS");
    uint64_t seed_count = asked ? strtoull(asked, NULL, 10) : 4;
    for (uint64_t seed = 0; seed < seed_count; seed++) {
        if (sweep_skips())
            continue;
        run_world(seed);
        destroy_adopted();
        remove_tree("world");
        scratch_free_all();
    }
}
