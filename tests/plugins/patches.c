#include "test.h"

#define BASES(...)                                                                                 \
    (const char *const[])                                                                          \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static VfsPackSummary summary;

static VfsStatus patch(Vfs *vfs, const char *source, const char *output, const char *const *bases)
{
    VfsPackOptions options = {.source = source, .output = output, .bases = bases};
    while (bases[options.base_count])
        options.base_count++;
    return vfs_pack(vfs, &options, &summary);
}

static Vfs *mounted(const char *source)
{
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, source, NULL, NULL));
    return vfs;
}

TEST(a_patch_holds_only_what_changed)
{
    Bytes big = make_bytes(TEXTURE_NOISE, 3000000, 1);
    put_bytes("old/same", big.data, 100000);
    put_bytes("old/big", big.data, big.size);
    put_text("old/gone/file", "");
    put_text("old/kept/file", "");
    Vfs *vfs = start("");
    OK(pack(vfs, "old", "base.vfs", "none"));
    SHELL("cp -r old new && rm -r new/gone && echo new > new/added");
    Bytes hundred = make_bytes(TEXTURE_NOISE, 100, 2);
    Bytes moved = spliced(spliced(big, 2000000, 300000, hundred), 70000, 0,
                          (Bytes){big.data + 2000000, 300000});
    Bytes scattered = spliced(big, 0, 0, hundred);
    for (size_t at = 0; at < big.size; at += 50000)
        scattered = spliced(scattered, at, at % 3, (Bytes){hundred.data, at % 7});
    const Bytes edits[] = {spliced(big, 1500000, 0, hundred),
                           spliced(big, 0, 1000, hundred),
                           spliced(big, big.size, 0, hundred),
                           (Bytes){big.data, 2000000},
                           moved,
                           scattered};
    for (size_t i = 0; i < COUNT(edits); i++) {
        put_bytes("new/big", edits[i].data, edits[i].size);
        OK(patch(vfs, "new", "a-patch.vfs", BASES("base.vfs")));
        CHECK(summary.pak_bytes < 4500);
        CHECK(summary.unchanged_files == 2 && summary.delta_files == 1 && summary.deletions == 1);
        CHECK_TEXT(summary.codecs, ""); /* as the base has none */
        CHECK(holds(mounted("*.vfs"), NULL, "big", edits[i]));
    }
    CHECK_TEXT(walk(mounted("*.vfs"), NULL), "added big kept/ kept/file same");
    CHECK_MENTIONS(SHELL("vfs info a-patch.vfs"), "deltas:         1|deletions:      1|(base.vfs)");
    SHELL("vfs -m base.vfs -m a-patch.vfs pack tree:// flat.pak && vfs -m flat.pak extract out && "
          "diff -r out new");
}

TEST(a_patch_that_drops_one_spelling_of_a_name_keeps_the_others_under_nocase)
{
    NEEDS("nocase");
    const char *const kept[] = {"art/deep/sword", "readme", "ReadMe", "żaba", "other"};
    const char *const dropped[] = {"Art/shield", "README", "Żaba", "art/deep/axe"};
    for (size_t i = 0; i < COUNT(kept); i++)
        put_text(text("new/%s", kept[i]), kept[i]);
    SHELL("mkdir new/art/empty && cp -r new old");
    for (size_t i = 0; i < COUNT(dropped); i++)
        put_text(text("old/%s", dropped[i]), "");
    Vfs *vfs = start("");
    OK(pack(vfs, "old", "base.vfs", "none"));
    OK(patch(vfs, "new", "patch.vfs", BASES("base.vfs")));
    CHECK_EQUAL(summary.unchanged_files, 1);
    CHECK_TEXT(walk(mounted("*.vfs"), NULL), walk(mounted("new"), NULL));
    CHECK_TEXT(walk(mounted("*.vfs"), "nocase:tree"), walk(mounted("new"), "nocase:tree"));
    CHECK_TEXT(load(mounted("*.vfs"), "nocase:tree", "readme"), "ReadMe");
}

TEST(a_marker_file_in_a_patch_does_not_hide_the_name_beside_it)
{
    SHELL("mkdir -p old/maps && touch old/{file,maps/one,file.vfs-hide,back.vfs-hide} && "
          "cp -r old new && rm new/back.vfs-hide && touch new/maps.vfs-hide && "
          "vfs pack old base.vfs");
    SHELL("vfs pack new patch.vfs --base base.vfs");
    CHECK_TEXT(walk(mounted("*.vfs"), NULL), "file maps/ maps/one");
}

static void count_reads(void *context, const char *line)
{
    *(int *)context += strstr(line, "read") != NULL;
}

TEST(a_seek_in_a_patched_file_reads_one_block)
{
    Bytes big = make_bytes(TEXTURE_PROSE, 4000000, 1);
    put_bytes("old/big", big.data, big.size);
    Bytes changed = spliced(big, 1000, 0, make_bytes(TEXTURE_NOISE, 100, 2));
    put_bytes("new/big", changed.data, changed.size);
    Vfs *vfs = start("");
    OK(pack(vfs, "old", "base.vfs", NULL));
    OK(patch(vfs, "new", "patch.vfs", BASES("base.vfs")));
    VfsFile *file = NULL;
    uint8_t bytes[100];
    int reads = 0;
    OK(vfs_open(vfs, "pak:trace:disk", "big", VFS_READ, &file));
    OK(vfs_read_at(file, 0, bytes, 1, NULL)); /* for the base's index */
    vfs_set_log(vfs, count_reads, &reads);
    OK(vfs_read_at(file, 3000000, bytes, sizeof bytes, NULL));
    vfs_set_log(vfs, NULL, NULL);
    CHECK(memcmp(bytes, changed.data + 3000000, sizeof bytes) == 0);
    CHECK_EQUAL(reads, 1);
}

TEST(a_patch_over_a_wrong_missing_or_higher_base_is_an_error_that_names_both)
{
    put_text("one/file", "1");
    put_text("two/file", "2");
    put_text("three/file", "3");
    Vfs *vfs = start("");
    OK(pack(vfs, "one", "game/base.vfs", NULL));
    OK(patch(vfs, "two", "game/update.vfs", BASES("game/base.vfs")));
    FAILS(patch(vfs, "three", "x.vfs", BASES("game/update.vfs")), CONFIG, "update.vfs|base.vfs");
    FAILS(patch(vfs, "three", "game/base.vfs", BASES("game/base.vfs")), ARGUMENT, "is a base");
    FAILS(patch(vfs, "three", "x.vfs", BASES("one")), FORMAT, "one is not a pak");
    FAILS(patch(vfs, "three", "x.vfs", BASES("game/base.vfs", "./game/base.vfs")), ARGUMENT,
          "same");
    FAILS(pack(vfs, "game/update.vfs", "x.vfs", NULL), CONFIG, "is a patch");
    FAILS(vfs_mount(vfs, "game/update.vfs", NULL, NULL), CONFIG, "update.vfs|its base base.vfs");
    OK(vfs_mount(vfs, "game/base.vfs", &(VfsMountOptions){.priority = 1}, NULL));
    FAILS(vfs_mount(vfs, "game/update.vfs", NULL, NULL), CONFIG, "needs game/base.vfs below it");

    vfs = start("[mount update]\nsource = game/update.vfs\npriority = 1\n"
                "[mount base]\nsource = game/base.vfs\n");
    CHECK_TEXT(load(vfs, NULL, "file"), "2");
    vfs = start("[mount base]\nsource = game/base.vfs\n");
    OK(vfs_mount(vfs, "game/update.vfs", NULL, NULL));
    SHELL("cp game/base.vfs game/z-copy.vfs");
    CHECK_TEXT(load(mounted("game/*.vfs"), NULL, "file"), "2");

    SHELL("rm game/base.vfs game/z-copy.vfs");
    OK(pack(vfs, "three", "game/other.vfs", NULL));
    FAILS(vfs_mount(start(""), "game/*.vfs", NULL, NULL), CONFIG,
          "patch game/update.vfs|base base.vfs|game/other.vfs has");
}

TEST(any_flipped_byte_of_a_patch_is_an_error_or_harmless_and_never_the_old_file)
{
    Bytes old = make_bytes(TEXTURE_NOISE, 5000, 1);
    Bytes new = spliced(old, 2000, 10, make_bytes(TEXTURE_NOISE, 30, 2));
    put_bytes("old/delta", old.data, old.size);
    put_text("old/whole", "old");
    put_text("old/gone", "old");
    put_bytes("new/delta", new.data, new.size);
    put_text("new/whole", "new");
    Vfs *vfs = start("");
    OK(pack(vfs, "old", "base.vfs", "none"));
    OK(patch(vfs, "new", "patch.vfs", BASES("base.vfs")));
    OK(vfs_mount(vfs, "base.vfs", NULL, NULL));
    Bytes bytes = get_bytes("patch.vfs");
    for (size_t i = 0; i < bytes.size; i++) {
        if (sweep_skips())
            continue;
        bytes.data[i] ^= 0x10;
        overwrite("patch.vfs", bytes.data, bytes.size);
        bytes.data[i] ^= 0x10;
        CHECK(vfs_verify(vfs, NULL, "patch.vfs") != VFS_OK);
        VfsMount *mount = NULL;
        if (vfs_mount(vfs, "patch.vfs", NULL, &mount) != VFS_OK)
            continue;
        CHECK(holds(vfs, NULL, "delta", new) || strstr(vfs_last_error(), "patch.vfs"));
        const char *whole = load(vfs, NULL, "whole");
        CHECK(strcmp(whole, "new") == 0 || strstr(whole, "patch.vfs"));
        CHECK(strcmp(load(vfs, NULL, "gone"), "old") != 0);
        OK(vfs_unmount(vfs, mount));
    }
}

TEST(a_patch_of_an_encrypted_pak_is_made_and_read_through_the_same_stack)
{
    NEEDS("crypto");
    put_text("old/file", "old");
    put_text("new/file", "new");
    SHELL("vfs keygen key && both='-o secret.type=crypto -o secret.key_file=key' && "
          "vfs $both -d secret:disk pack old base.vfs && "
          "vfs $both -d secret:disk pack new a.vfs --base base.vfs && "
          "test $(vfs $both -d pak:secret:disk cat file) = new");
}

TEST(a_pak_without_names_opens_by_path_and_gives_none_away)
{
    put_text("source/secret-level/boss", "content");
    SHELL("vfs pack source p.vfs --no-names && vfs verify p.vfs && ! grep -qa -e secret -e boss "
          "p.vfs");
    Vfs *vfs = mounted("p.vfs");
    CHECK_TEXT(load(vfs, NULL, "secret-level\\boss"), "content");
    CHECK_MENTIONS(load(vfs, NULL, "secret-level/other"), "not found");
    CHECK_MENTIONS(list(vfs, NULL, ""), "p.vfs was packed without names");
    CHECK_EQUAL(shell("vfs -m p.vfs extract out").status, 1);
}

TEST(a_pak_is_found_after_a_program_with_or_without_a_signature_after_it)
{
    put_text("inner/file", "inner");
    put_text("source/file", "outer");
    Vfs *vfs = start("");
    OK(pack(vfs, "inner", "source/z.vfs", "none"));
    OK(pack(vfs, "source", "p.vfs", "none"));
    const size_t signature_sizes[] = {0, 1, 7000, 65536 - 100, 65536, 900000};
    for (size_t i = 0; i < COUNT(signature_sizes); i++) {
        Bytes signature = make_bytes(TEXTURE_NOISE, signature_sizes[i], i);
        put_bytes("signature", signature.data, signature.size);
        SHELL("cat " PLUGIN_FOLDER "/pak.so p.vfs signature > game");
        CHECK_TEXT(load(mounted("game"), NULL, "file"), "outer");
        OK(vfs_verify(vfs, NULL, "game"));
    }
    FAILS(vfs_pak_compact(vfs, &(VfsPackOptions){.output = "game"}, NULL), UNSUPPORTED, "inside");
    FAILS(vfs_mount(vfs, PLUGIN_FOLDER "/pak.so", NULL, NULL), FORMAT, "not an archive");
}
