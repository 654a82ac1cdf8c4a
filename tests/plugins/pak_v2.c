/* The paks and patches of version 2, which libvfs 0.1.0 wrote, as bases and under change. stored.c
 * checks what they hold. */
#include "pak_repair.h"
#include "pak_support.h"

#define BASE "game/base.vfs"

static const char *old_pak(const char *name)
{
    return text(STORED("0.1", "%s.vfs"), name);
}

static void install(const char *name, const char *path)
{
    put_file(path, get_bytes(old_pak(name)));
}

static Vfs *mounted_old(const char *base, const char *patch, const char *second_patch)
{
    Vfs *vfs = with_mounts("");
    const char *const names[] = {base, patch, second_patch};
    for (size_t i = 0; i < COUNT(names) && names[i]; i++)
        OK(vfs_mount(vfs, old_pak(names[i]), NULL, NULL));
    return vfs;
}

static Bytes loaded(Vfs *vfs, const char *path)
{
    VfsBlob blob;
    OK(vfs_load(vfs, NULL, path, &blob));
    Bytes bytes = {memcpy(scratch(blob.size), blob.data, blob.size), blob.size};
    vfs_blob_free(&blob);
    return bytes;
}

static void check_same_files(Vfs *vfs, Vfs *wanted)
{
    static const char *const paths[] = {"numbers", "table", "nothing",     "gone",
                                        "added",   "data",  "é/deep/file", "moved/deep/file"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        VfsStat stat;
        if (vfs_stat(wanted, NULL, paths[i], &stat) != VFS_OK) {
            FAILS(vfs_stat(vfs, NULL, paths[i], &stat), NOT_FOUND, "");
            continue;
        }
        Bytes content = loaded(wanted, paths[i]);
        CHECK(holds(vfs, NULL, paths[i], content));
        check_content_id(vfs, NULL, paths[i], content);
    }
}

/* The folder "next" gets an edited file and a renamed one of the tree's. */
static void put_next_version(Vfs *vfs)
{
    put_file("next/numbers", spliced(loaded(vfs, "numbers"), 7000, 3, (Bytes){scratch(5), 5}));
    put_file("next/data", loaded(vfs, "table"));
}

TEST(a_new_patch_fits_old_paks_and_a_new_full_pak_of_their_version)
{
    NEEDS("zstd");
    const char *const chains[][3] = {{"zstd", NULL, NULL},
                                     {"zstd", "patch", NULL},
                                     {"none", "none-patch", "none-patch2"},
                                     {"nameless", NULL, NULL},
                                     {"none", "nameless-patch", "nameless-patch2"}};
    for (size_t i = 0; i < COUNT(chains); i++) {
        const char *const *names = chains[i];
        for (size_t j = 0; j < 3 && names[j]; j++)
            install(names[j], text("%zu/%zu.vfs", i, 3 - j));
        Vfs *named =
            mounted_old("none", names[1] ? "none-patch" : NULL, names[2] ? "none-patch2" : NULL);
        put_next_version(named);
        VfsPackOptions options = {.source = "next", .output = text("%zu/0.vfs", i)};
        CHECK(pack_on(named, options, text("%zu/*", i), "").pak_bytes < 1400);
        check_same_files(with_mounts(text("%zu/*", i)), with_mounts("next"));

        const char *full = text("full-%zu.vfs", i);
        OK(pack(named, "tree://", full, NULL));
        check_same_files(with_mounts(text("%s %s", full, options.output)), with_mounts("next"));
    }
}

static void check_is_version_3(Vfs *vfs, const char *path)
{
    OK(vfs_verify(vfs, NULL, path));
    CHECK_EQUAL(get_bytes(path).data[AT_VERSION], 3);
}

TEST(adding_and_removing_rewrite_an_old_pak)
{
    NEEDS("zstd");
    Vfs *vfs = start("");
    const char *const names[] = {"none", "zstd", "nameless", "changed"};
    const char *const path = "table";
    VfsPackOptions change = {.source = "more", .output = BASE, .paths = &path, .path_count = 1};
    put_text("more/added", "added");
    put_text("more/nothing", "something");
    put_text("hiding/table" VFS_MARKER_SUFFIX, "");
    for (size_t i = 0; i < COUNT(names); i++) {
        install(names[i], BASE);
        OK(vfs_pak_add(vfs, &change, NULL));
        check_is_version_3(vfs, BASE);
        Vfs *wanted = mounted_old(names[i], NULL, NULL);
        OK(vfs_mount(wanted, "more", NULL, NULL));
        check_same_files(with_mounts(BASE), wanted);
        destroy_adopted();

        vfs = start("");
        install(names[i], BASE);
        OK(vfs_pak_remove(vfs, &change, NULL));
        check_is_version_3(vfs, BASE);
        wanted = mounted_old(names[i], NULL, NULL);
        OK(vfs_mount(wanted, "hiding", NULL, NULL));
        check_same_files(with_mounts(BASE), wanted);
        destroy_adopted();
        vfs = start("");
    }
}

TEST(old_patches_and_new_ones_still_fit_an_old_pak_that_was_compacted)
{
    Vfs *vfs = start("");
    install("none", BASE);
    install("none-patch", "game/1.vfs");
    install("none-patch2", "game/2.vfs");
    put_next_version(mounted_old("none", "none-patch", "none-patch2"));
    pack_on(vfs, (VfsPackOptions){.source = "next", .output = "3.vfs"}, "game/*", "");
    pack_on(vfs, (VfsPackOptions){.source = "next", .output = "all.vfs"}, BASE, "");
    FAILS(vfs_pak_add(vfs, &(VfsPackOptions){.source = "next", .output = BASE}, NULL), DENIED,
          "needs game/base.vfs as it is");
    for (int times = 0; times < 2; times++) {
        destroy_adopted();
        vfs = start("");
        OK(vfs_pak_compact(vfs, &(VfsPackOptions){.output = BASE}, NULL));
        check_is_version_3(vfs, BASE);
        check_same_files(with_mounts("game/*"), mounted_old("none", "none-patch", "none-patch2"));
        check_same_files(with_mounts("game/* 3.vfs"), with_mounts("next"));
        check_same_files(with_mounts(BASE " all.vfs"), with_mounts("next"));
    }
}

TEST(a_new_pak_replaces_old_ones_even_after_they_were_compacted)
{
    Vfs *vfs = start("");
    install("none", BASE);
    install("none-patch", "game/1.vfs");
    put_next_version(mounted_old("none", NULL, NULL));
    pack_on(vfs, (VfsPackOptions){.source = "next", .output = "game/0.vfs"}, "", "game/*");
    OK(vfs_pak_compact(vfs, &(VfsPackOptions){.output = BASE}, NULL));
    CHECK_TEXT(walk(with_mounts("game/*"), NULL), "data numbers");
}

TEST(every_flipped_byte_of_an_old_patch_is_caught)
{
    Vfs *vfs = start("");
    install("none-patch", "patch.vfs");
    Bytes patch = get_bytes("patch.vfs");
    for (size_t i = 0; i < patch.size; i++) {
        if (sweep_skips())
            continue;
        patch.data[i] ^= 4;
        overwrite("patch.vfs", patch.data, patch.size);
        patch.data[i] ^= 4;
        CHECK(vfs_verify(vfs, NULL, "patch.vfs") != VFS_OK);
    }
}
