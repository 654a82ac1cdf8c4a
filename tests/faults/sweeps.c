/* Every scenario under every kind of fault. $VFS_TEST_SCENARIO picks those with that in their name
 * or argument, and has their rounds counted. */
#include "nginx.h"
#include "scenarios.h"

#include <errno.h>

#define PLAY(name, argument, plugin)                                                               \
    {                                                                                              \
#name, play_##name, argument, plugin                                                       \
    }
#define CODEC(name) PLAY(filter, name, name), PLAY(codec, name, name)

static const Scenario scenarios[] = {
    PLAY(start, "", NULL),
    PLAY(mount, "source", NULL),
    PLAY(mount, "in/none.vfs", NULL),
    PLAY(mount, "in/v1.vfs", NULL),
    PLAY(mount, "in/program", NULL),
    PLAY(mount, "in/a.zip", NULL),
    PLAY(mount, "in/zip.exe", NULL),
    PLAY(mount, "in/a.wad", NULL),
    PLAY(mount, "in/a.pak", NULL),
    PLAY(mount, "in/a.tar", "archive"),
    PLAY(mount, "in/a.tar.gz", "archive"),
    PLAY(mount, "in/a.7z", "archive"),
    PLAY(mount, "in/vfs.zstd", "zstd"),
    PLAY(mount, "in/vfs.crypto", "crypto"),
    PLAY(inspect, "in/none.vfs", NULL),
    PLAY(inspect, "in/v1.vfs", NULL),
    PLAY(inspect, "in/a.zip", NULL),
    PLAY(inspect, "in/a.tar", "archive"),
    PLAY(stack, "memory:pak:disk", NULL),
    PLAY(stack, "buffered:assets", NULL),
    PLAY(stack, "nocase:tree", "nocase"),
    PLAY(patched_tree, "", NULL),
    PLAY(mods, "", NULL),
    PLAY(optional_mods, "", NULL),
    PLAY(nested_archives, "", NULL),
    PLAY(many_archives, "", NULL),
    PLAY(async, "0", NULL),
    PLAY(async, "2", NULL),
    PLAY(watched_folder, OUT, NULL),
    PLAY(watched_paks, OUT "/*.vfs", NULL),

    PLAY(saves, "saves", NULL),
    PLAY(saves, "memory", NULL),
    PLAY(saves, "tree", NULL),
    PLAY(filter, "zip", NULL),
    PLAY(filter, "trace:fault:throttle:buffered:memory", NULL),
    PLAY(filter, "nocase", "nocase"),
    PLAY(filter, "crypto", "crypto"),
    PLAY(filter, "signed", "crypto"),
    PLAY(folders, "saves", NULL),
    PLAY(folders, "memory", NULL),
    PLAY(folders, "tree", NULL),
    PLAY(folders, "nocase:saves", "nocase"),
    PLAY(save_through_link, "", NULL),
    PLAY(portable_disk, "", NULL),
    PLAY(net, "", "net"),

    PLAY(pack, "source", NULL),
    PLAY(pack_on_threads, "newer", NULL),
    PLAY(pack_v1, "", NULL),
    PLAY(patch, "in/none.vfs", NULL),
    PLAY(pack_into_source, "", NULL),
    PLAY(refused_packs, "", NULL),
    PLAY(in_place, "", NULL),
    PLAY(patch_on_chain, "chain/[01].vfs", "zstd"),
    PLAY(pack_with_reuse, "chain/0.vfs", "zstd"),
    PLAY(patch_chain, "", "zstd"),
    PLAY(replaced_patch, "", "zstd"),
    PLAY(version_2, "", "zstd"),

    CODEC("zstd"),
    CODEC("lz4"),
    CODEC("lzma"),
    CODEC("gzip"),
    CODEC("bzip2"),

    PLAY(publish, "", "update"),
    PLAY(update, "patch", "update"),
    PLAY(update, "blocks", "update"),
    PLAY(update, "other site", "update"),
    PLAY(update, "repair", "update"),
};

static bool can_play(const Scenario *scenario)
{
    return (!scenario->plugin || is_built(scenario->plugin)) &&
           (!strstr(scenario->argument, ".gz") || is_built("gzip")) &&
           (scenario->play != play_net || !nginx_lack());
}

static void sweep_all(const Fault *faults, size_t fault_count)
{
    const char *only = getenv("VFS_TEST_SCENARIO");
    size_t round_count = 0;
    size_t wrong_count = 0;
    world_build();
    for (const Scenario *each = scenarios; each < scenarios + COUNT(scenarios); each++) {
        if (!can_play(each) || (only && !strstr(each->name, only) && !strstr(each->argument, only)))
            continue;
        for (size_t i = 0; i < fault_count; i++)
            wrong_count += sweep(each, faults[i], &round_count);
    }
    if (only)
        printf("    %zu rounds\n", round_count);
    CHECK(only || round_count > 0);
    CHECK_EQUAL(wrong_count, 0);
}

TEST(running_out_of_memory_anywhere_is_an_error_that_leaks_and_loses_nothing)
{
    sweep_all(&(Fault){ALLOCATES, ENOMEM, false}, 1);
}

TEST(the_same_holds_when_the_drive_fails)
{
    sweep_all(&(Fault){USES_DRIVE, EIO, false}, 1);
}

TEST(the_same_holds_when_space_or_descriptors_run_out)
{
    Fault faults[] = {{TAKES_SPACE, ENOSPC, false}, {TAKES_DESCRIPTOR, EMFILE, false}};
    sweep_all(faults, COUNT(faults));
}

TEST(signals_short_transfers_and_a_lack_of_threads_fail_nothing)
{
    Fault faults[] = {{WAITS, EINTR, true}, {TRANSFERS, 0, true}, {STARTS_THREAD, EAGAIN, true}};
    sweep_all(faults, COUNT(faults));
}

/* As on a share, which may send the bytes only then. */
TEST(a_failing_close_fails_a_save_that_does_not_sync)
{
    Vfs *vfs = start("");
    VfsFile *file = NULL;
    put_text("slot", "old");
    OK(vfs_open(vfs, "disk", "slot", VFS_WRITE | VFS_NO_SYNC, &file));
    OK(vfs_write(file, "new", 3));
    fault_plan((Fault){CLOSES, ENOSPC, false}, 0, true);
    fault_resume();
    VfsStatus status = vfs_close(file);
    fault_pause();
    FAILS(status, NO_SPACE, "slot");
    CHECK_TEXT(get_text("slot"), "old");
}
