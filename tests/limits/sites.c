/* The limits of published sites. */
#include "limit.h"
#include "vfs_update.h"

LIMIT(the_patches_of_a_release, "Patches of one release", "30", BOTH_SIDES, VFS_ERROR_ARGUMENT,
      "30 patches at most")
{
    need("update");
    put_text("source/a", "content");
    VfsPackOptions pack = {.struct_size = sizeof pack, .source = "source", .output = "site"};
    VfsPublishOptions options = {
        .struct_size = sizeof options, .pack = &pack, .patch_count = 30 + (uint32_t)excess};
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_publish(vfs, &options, NULL));
}

LIMIT(a_manifest, "A site's manifest", "64 KiB", BOTH_SIDES, VFS_ERROR_LIMIT, "manifest")
{
    need("update");
    put_text("source/a", "content");
    SHELL("vfs publish source site");
    const char *manifest = get_text("site/manifest.txt");
    put_text("site/manifest.txt",
             text("%s%s", manifest, repeated("\n", 64 * KIB + excess - strlen(manifest))));
    VfsUpdateOptions options = {.struct_size = sizeof options, .site = "site", .folder = "data"};
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_update(vfs, &options, NULL));
}
