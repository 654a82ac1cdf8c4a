/* Scenarios that make and read patches of every kind, and that pack over older paks. */
#include "../plugins/pak_repair.h"
#include "../plugins/pak_support.h"
#include "scenarios.h"

#define PAK OUT "/game.vfs"
#define VERSION_COUNT 3

static const char *const paths[] = {"code", "script", "long"};
static Bytes latest[COUNT(paths)];

static VfsPackOptions options_for(int version, const char *output)
{
    return (VfsPackOptions){.struct_size = sizeof(VfsPackOptions),
                            .source = text("version-%d", version),
                            .output = output,
                            .codec = "zstd:1",
                            .block_bytes = 4096,
                            .threads = 1};
}

/* "code" gets differences, "script" a prefix and "long" extents, and one file keeps moving. */
void put_patch_chain(Vfs *vfs)
{
    uint64_t seed = 1;
    Bytes code = make_bytes(TEXTURE_NOISE, 4000, 1);
    Bytes script = make_bytes(TEXTURE_PROSE, 2000, 2);
    Bytes long_file = make_bytes(TEXTURE_NOISE, 17000, 3);
    for (int i = 0; i < VERSION_COUNT; i++) {
        latest[0] = code;
        latest[1] = script;
        latest[2] = long_file;
        for (size_t j = 0; j < COUNT(paths); j++)
            put_file(text("version-%d/%s", i, paths[j]), latest[j]);
        put_file(text("version-%d/%d/moving", i, i), world.raw);
        pack_on(vfs, options_for(i, text("chain/%d.vfs", i)), i > 0 ? "chain/*" : "", "");
        code = relocated(code, &seed);
        script = spliced(script, 900, 0, make_bytes(TEXTURE_PROSE, 400, seed));
        long_file = spliced(long_file, 0, 0, bytes_of("more"));
    }
    pack_on(vfs, options_for(1, "cumulative.vfs"), "chain/0.vfs", "chain/1.vfs");
}

static void pack_over(Vfs *vfs, const char *old, const VfsPackOptions *options)
{
    copy_file(old, PAK);
    UNTIL_DONE(vfs_pack(vfs, options, NULL))
    {
        if (is_made_but_unsynced())
            break;
        EXPECT(are_equal(get_bytes(PAK), get_bytes(old)));
    }
    EXPECT_USUAL(get_bytes(PAK));
}

void play_patch_on_chain(const char *bases)
{
    const char *const replaced = "cumul*.vfs";
    VfsPackOptions options = options_for(2, PAK);
    options.bases = &bases;
    options.base_count = 1;
    options.replaced = &replaced;
    options.replaced_count = 1;
    pack_over(world_enter(), "chain/1.vfs", &options);
}

/* A fault in reading the old pak may cost time, but changes no byte of the new one. */
void play_pack_with_reuse(const char *old)
{
    VfsPackOptions options = options_for(0, PAK);
    pack_over(world_enter(), old, &options);
}

static VfsStatus count_change(void *context, const char *path, VfsChange change, uint64_t size)
{
    (void)path, (void)change, (void)size;
    ++*(int *)context;
    return VFS_OK;
}

void play_patch_chain(const char *unused)
{
    (void)unused;
    Vfs *vfs = world_enter();
    VfsMountOptions options = {.devices = "pak:disk"};
    ATTEMPT(vfs_mount(vfs, "chain/*", &options, NULL));
    for (size_t i = 0; i < COUNT(paths); i++)
        attempt_load(vfs, NULL, paths[i], latest[i]);
    attempt_load(vfs, NULL, "2/moving", world.raw);

    VfsContentId id;
    int count = 0;
    ATTEMPT(vfs_content_id(vfs, NULL, "code", &id));
    EXPECT_USUAL(((Bytes){id.bytes, sizeof id.bytes}));
    ATTEMPT(vfs_verify(vfs, options.devices, "chain/2.vfs"));
    UNTIL_DONE(vfs_list_patch(vfs, options.devices, "chain/2.vfs", count_change, &count))
    count = 0;
    EXPECT(count == 6);
}

void play_replaced_patch(const char *unused)
{
    (void)unused;
    Vfs *vfs = world_enter();
    VfsMount *mount = NULL;
    VfsMountOptions options = {.devices = "pak:disk"};
    OK(vfs_mount(vfs, "chain/0.vfs", &options, NULL));
    ATTEMPT(vfs_mount(vfs, "cumulative.vfs", &options, &mount));
    ATTEMPT(vfs_mount(vfs, "chain/[12].vfs", &options, NULL));
    attempt_load(vfs, NULL, "code", latest[0]);
    ATTEMPT(vfs_unmount(vfs, mount));
    attempt_load(vfs, NULL, "script", latest[1]);
}

/* A change in place rewrites a pak of version 2. */
void play_version_2(const char *unused)
{
    (void)unused;
    Vfs *vfs = world_enter();
    const char *const old = STORED("0.1", "zstd.vfs");
    VfsPackOptions options = {.source = "more", .output = PAK, .threads = 1};
    copy_file(old, PAK);
    UNTIL_DONE(vfs_pak_add(vfs, &options, NULL))
    {
        if (is_made_but_unsynced())
            break;
        EXPECT(are_equal(get_bytes(PAK), get_bytes(old)));
    }
    EXPECT_USUAL(get_bytes(PAK));
}
