/* The limits of paths, stacks, the configuration and requests, and of the filters' keys. */
#include "../plugins/zip_builder.h"
#include "limit.h"

#include <stdio.h>
#include <sys/mman.h>

LIMIT(a_path, "A path", "4,095 bytes", BOTH_SIDES, VFS_ERROR_LIMIT, "limit of 4095 bytes")
{
    Vfs *vfs = start("");
    cap();
    return verdict(
        save(vfs, "memory", text("%s%s", repeated("a/", 2047), repeated("b", 1 + excess)), ""));
}

LIMIT(a_name, "The name of a device or an alias", "31 bytes", BOTH_SIDES, VFS_ERROR_CONFIG,
      "up to 31")
{
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_set_alias(vfs, repeated("a", 31 + excess), "memory"));
}

LIMIT(a_device_list, "Devices in a list", "16", BOTH_SIDES, VFS_ERROR_LIMIT, "limit of 16 devices")
{
    Vfs *vfs = start("");
    cap();
    return verdict(save(vfs, text("%smemory", repeated("buffered:", 15 + excess)), "a", ""));
}

static Verdict create_with(const char *sections)
{
    Vfs *vfs = NULL;
    write_config(sections);
    cap();
    Verdict result = verdict(vfs_create("vfs.conf", &vfs));
    vfs_destroy(vfs);
    return result;
}

/* "a0 = a1", and so on. The last names `end`, and without `is_chain` all do. */
static const char *aliases(size_t count, bool is_chain, const char *end)
{
    char *lines = scratch(32 * (count + 1));
    char *next = lines + sprintf(lines, "[aliases]\n");
    for (size_t i = 0; i < count; i++)
        next +=
            sprintf(next, "a%zu = %s\n", i, is_chain && i + 1 < count ? text("a%zu", i + 1) : end);
    return lines;
}

LIMIT(alias_nesting, "Aliases within aliases", "32 deep", BOTH_SIDES, VFS_ERROR_LIMIT,
      "aliases|limit of 32")
{
    return create_with(aliases(32 + excess, true, "memory"));
}

LIMIT(the_configurations_size, "`vfs.conf`", "16 MiB", BOTH_SIDES, VFS_ERROR_LIMIT,
      "limit of 16 MiB")
{
    need_speed();
    write_config("");
    size_t size = 16 * MIB + excess - get_bytes("vfs.conf").size;
    return create_with(memset(scratch(size + 1), ';', size));
}

LIMIT(the_count_of_settings, "Settings and sections in `vfs.conf`", "5,000", BOTH_SIDES,
      VFS_ERROR_LIMIT, "limit of 5000 settings")
{
    need_speed();
    const size_t other_lines = 5;
    return create_with(aliases(5000 + excess - other_lines, false, "memory"));
}

LIMIT(a_value, "A value in `vfs.conf`", "65,535 bytes", BOTH_SIDES, VFS_ERROR_LIMIT,
      "limit of 64 KiB")
{
    return create_with(text("[device pak]\narchives = %s\n", repeated("a", 64 * KIB - 1 + excess)));
}

LIMIT(archive_nesting, "Archives within archives", "16 deep", BOTH_SIDES, VFS_ERROR_LIMIT,
      "limit of 16 deep")
{
    size_t depth = 16 + excess;
    Bytes zip = LITERAL("core");
    for (size_t level = depth; level > 0; level--)
        zip = ZIP_OF({.name = text("%zu", level), .content = zip});
    Vfs *vfs = start("");
    cap();
    VfsStatus status = mount_zip(vfs, zip);
    for (size_t level = 1; level < depth && status == VFS_OK; level++)
        status = vfs_mount(vfs, text("tree://%zu", level), NULL, NULL);
    if (status == VFS_OK)
        CHECK_TEXT(load(vfs, NULL, text("%zu", depth)), "core");
    return verdict(status);
}

LIMIT(tree_nesting, "The tree mounted inside itself", "never", ONLY_PAST, VFS_ERROR_UNSUPPORTED,
      "cannot be mounted in itself")
{
    (void)excess;
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_mount(vfs, "tree://", &(VfsMountOptions){.at = "again"}, NULL));
}

LIMIT(wrapping, "Filters around one mounted archive", "15", BOTH_SIDES, VFS_ERROR_LIMIT,
      "wrapped|limit of 15")
{
    need("gzip");
    Vfs *vfs = start("");
    Bytes wrapped = ZIP_OF({.name = "a", .text = "core"});
    for (size_t i = 0; i < 15 + excess; i++) {
        OK(vfs_save(vfs, "gzip:disk", "wrapped", wrapped.data, wrapped.size));
        wrapped = get_bytes("wrapped");
    }
    cap();
    return verdict(vfs_mount(vfs, "wrapped", NULL, NULL));
}

LIMIT(the_count_of_spellings, "Spellings of one path under `nocase`", "1,024", BOTH_SIDES,
      VFS_ERROR_LIMIT, "limit of 1024 spellings")
{
    need("nocase");
    Vfs *vfs = start("");
    char name[] = "aaaaaaaaaaa";
    for (size_t number = 0; number < 1024 + excess; number++) {
        for (size_t bit = 0; name[bit]; bit++)
            name[bit] = number >> bit & 1 ? 'A' : 'a';
        OK(save(vfs, "memory", name, ""));
    }
    cap();
    return verdict(vfs_stat(vfs, "nocase:memory", name, &(VfsStat){0}));
}

LIMIT(a_load, "A file loaded whole", "4 GiB", ONLY_PAST, VFS_ERROR_LIMIT, "limit of 4 GiB")
{
    put_hollow("large", (Bytes){0}, 4 * GIB + excess, (Bytes){0});
    Vfs *vfs = start("");
    OK(mount_zip(vfs, build_zip(&(ZipItem){.name = "claim",
                                           .text = "a",
                                           .packed = deflated(LITERAL("a")),
                                           .method = 8,
                                           .claimed_size = 4 * GIB + excess},
                                1, (ZipLayout){.is_zip64 = true})));
    VfsBlob blob;
    cap();
    CHECK(vfs_load(vfs, NULL, "claim", &blob) != VFS_OK);
    CHECK(!strstr(vfs_last_error(), "memory"));
    return verdict(vfs_load(vfs, "disk", "large", &blob));
}

LIMIT(a_queue, "Requests in a queue", "16,777,215", ONLY_PAST, VFS_ERROR_LIMIT, "16777215 requests")
{
    VfsQueue *queue = queue_of(start(""));
    size_t count = 16777215 + excess;
    /* Pages that cannot be written do not count against the cap. */
    VfsRequest *requests =
        mmap(NULL, count * sizeof *requests, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(requests != MAP_FAILED);
    cap();
    return verdict(vfs_submit(queue, requests, count, NULL));
}

LIMIT(the_count_of_workers, "Workers for one priority", "64", BOTH_SIDES, VFS_ERROR_LIMIT,
      "limit is 64 workers")
{
    return create_with(text("[workers]\ncount = %zu\n", 64 + excess));
}

LIMIT(a_passphrase_file, "A key or passphrase file", "4,095 bytes", BOTH_SIDES, VFS_ERROR_KEY,
      "too large to be a key")
{
    need("crypto");
    put_text("secret", repeated("a", 4095 + excess));
    Vfs *vfs = start("[device crypto]\npassphrase_file = secret\n");
    cap();
    return verdict(save(vfs, "crypto:memory", "a", ""));
}
