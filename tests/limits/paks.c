/* The limits of paks and of the packer. */
#include "../plugins/pak_repair.h"
#include "../plugins/pak_support.h"
#include "../plugins/zip_builder.h"
#include "limit.h"

static Verdict pack_capped(Vfs *vfs, VfsPackOptions options)
{
    put_text("source/a", "content");
    options.source = "source";
    options.output = "out.vfs";
    options.codec = "none";
    cap();
    return verdict(vfs_pack(vfs, &options, NULL));
}

static const char *const *copies(const char *word, size_t count)
{
    const char **words = scratch(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = word;
    return words;
}

LIMIT(a_paks_block, "A block of a pak or a compression filter", "4 MiB", BOTH_SIDES,
      VFS_ERROR_ARGUMENT, "block size|4 MiB")
{
    return pack_capped(start(""), (VfsPackOptions){.block_bytes = (uint32_t)(4 * MIB << excess)});
}

LIMIT(the_count_of_codecs, "Codecs in a pak", "14", BOTH_SIDES, VFS_ERROR_LIMIT, "14 codecs")
{
    need("lz4");
    Vfs *vfs = start("");
    size_t count = 14 + excess;
    VfsCodecRule *rules = scratch(count * sizeof *rules);
    for (size_t i = 0; i < count; i++) {
        const char *name = text("codec%zu", i);
        put_text(text("source/%s", name), repeated(name, 100));
        add_codec(vfs, name, copy_of_codec(vfs, "lz4"));
        rules[i] = (VfsCodecRule){name, name};
    }
    return pack_capped(vfs, (VfsPackOptions){.rules = rules, .rule_count = count});
}

LIMIT(the_count_of_bases, "Bases of a patch", "1,000", ONLY_PAST, VFS_ERROR_LIMIT, "1000 bases")
{
    size_t count = 1000 + excess;
    return pack_capped(start(""),
                       (VfsPackOptions){.bases = copies("base.vfs", count), .base_count = count});
}

LIMIT(the_count_of_replaced_paks, "Paks that one pak replaces", "1,000", BOTH_SIDES,
      VFS_ERROR_LIMIT, "replaces 1000")
{
    Vfs *vfs = start("");
    CHECK(put_folder("empty"));
    OK(pack(vfs, "empty", "old.vfs", "none"));
    Bytes pak = get_bytes("old.vfs");
    for (size_t i = 0; i < 1000 + excess; i++) {
        vfs_put_number(layout_of(pak).trailer + AT_VERSION_ID, i, 8);
        repair_pak(pak);
        put_file(text("old/%zu.vfs", i), pak);
    }
    const char *const replaced = "old/*";
    VfsPackOptions options = {
        .struct_size = sizeof options, .replaced = &replaced, .replaced_count = 1};
    return pack_capped(vfs, options);
}

static Verdict verify_capped(Bytes patch)
{
    put_file("patch.vfs", patch);
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_verify(vfs, NULL, "patch.vfs"));
}

LIMIT(a_patchs_entries, "Files, folders and deletions in a patch", "10 million", ONLY_PAST,
      VFS_ERROR_LIMIT, "patch.vfs|10000000 entries")
{
    size_t count = 10000000 + excess;
    PatchList list = {.parts = {[PART_KINDS] = {scratch(count), count}}};
    Bytes sound = get_bytes(STORED("0.2", "none-patch.vfs"));
    return verify_capped(with_list(sound, (Bytes){0}, joined_parts(&list)));
}

LIMIT(a_patchs_stretches, "A patch's record of the old bytes that it uses", "32 MiB", ONLY_PAST,
      VFS_ERROR_LIMIT, "patch.vfs|32 MiB")
{
    size_t size = 32 * MIB + excess;
    PatchList list = {.parts = {[PART_EXTENTS] = {scratch(size), size}}};
    Bytes sound = get_bytes(STORED("0.2", "none-patch.vfs"));
    return verify_capped(with_list(sound, (Bytes){0}, joined_parts(&list)));
}

LIMIT(a_patchs_list, "A patch's list of its contents", "512 MiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "patch.vfs|512 MiB")
{
    Bytes patch = get_bytes(STORED("0.2", "none-patch.vfs"));
    vfs_put_number(layout_of(patch).trailer + AT_LIST_BYTES, 512 * MIB + excess, 8);
    repair_pak(patch);
    return verify_capped(patch);
}

LIMIT(the_count_of_patterns, "Codec rules, or excludes, given to the packer", "10,000", BOTH_SIDES,
      VFS_ERROR_LIMIT, "10000 patterns")
{
    size_t count = 10000 + excess;
    return pack_capped(
        start(""), (VfsPackOptions){.excludes = copies("*.psd", count), .exclude_count = count});
}

LIMIT(a_version_1_pak, "A version 1 pak", "under 2 GiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "smaller than 2 GiB")
{
    put_hollow("source/large", (Bytes){0}, 2 * GIB - 1 + excess, (Bytes){0});
    return pack_capped(start(""), (VfsPackOptions){.format_version = 1});
}

LIMIT(a_version_1_table, "Files and folders in any other archive", "4,194,304", ONLY_PAST,
      VFS_ERROR_LIMIT, "limit of 4194304")
{
    size_t count = ((size_t)1 << 22) + excess;
    size_t size = 12 + 24 * count;
    /* A mount knows the format by its first records. */
    Bytes head = FIELDS(4, 1, 4, 0, 4, count);
    for (uint64_t i = 0; i < 16; i++)
        head = joined(head, FIELDS(8, i, 8, 0, 4, size, 4, 0));
    put_hollow("old.vfs", head, size, (Bytes){0});
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_mount(vfs, "old.vfs", NULL, NULL));
}

LIMIT(a_list_of_names, "A version 1 pak's list of names", "256 MiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "names|limit of 256 MiB")
{
    put_text("source/a", "content");
    SHELL("vfs pack source old.vfs --format v1 --no-names");
    put_hollow("names", (Bytes){0}, 256 * MIB + excess, (Bytes){0});
    Vfs *vfs = start("[device pak]\nnames = names\n");
    cap();
    return verdict(vfs_mount(vfs, "old.vfs", NULL, NULL));
}
