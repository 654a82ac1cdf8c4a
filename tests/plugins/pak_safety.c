/* What the packer must not destroy, give away or leave behind. */
#include "test.h"

#include <pthread.h>

#define KEYS "[device crypto]\nkey_file = secret.key\n[device signed]\nkey_file = signing.key\n"

static VfsStatus pack_with(Vfs *vfs, VfsPackOptions options)
{
    options.struct_size = sizeof options;
    options.codec = "none";
    return vfs_pack(vfs, &options, NULL);
}

static void make_patch(Vfs *vfs, const char *output, const char *base, const char *devices)
{
    OK(pack_with(vfs, (VfsPackOptions){.source = "source",
                                       .output = output,
                                       .devices = devices,
                                       .bases = &base,
                                       .base_count = 1}));
}

TEST(folding_replaces_no_mounted_pak_by_any_spelling)
{
    Vfs *vfs = start("");
    put_text("source/file", "old");
    OK(pack(vfs, "source", "data/base.vfs", NULL));
    put_text("source/file", "new");
    make_patch(vfs, "data/update.vfs", "data/base.vfs", NULL);
    SHELL("cp -r data kept && ln -s data/base.vfs link && ln -s data folder");
    OK(vfs_mount(vfs, "data/*.vfs", NULL, NULL));

    const char *const outputs[] = {"data/base.vfs", "./data/../data/base.vfs", "link",
                                   "folder/base.vfs", "data/update.vfs"};
    for (size_t i = 0; i < COUNT(outputs); i++)
        FAILS(pack(vfs, "tree://", outputs[i], NULL), EXISTS, "mounted|cannot be the output");
    FAILS(vfs_pak_add(vfs, &(VfsPackOptions){.source = "tree://", .output = "link"}, NULL), EXISTS,
          "base of a mounted patch");
    SHELL("diff -r data kept");
    OK(pack(vfs, "tree://", "all.vfs", NULL));
    OK(pack(vfs, "tree://", "all.vfs", NULL));
}

TEST(the_command_also_spares_a_mounted_patch_that_supplies_no_file)
{
    put_text("source/file", "");
    put_text("source/gone", "");
    SHELL("vfs pack source data/base.vfs && rm source/gone && "
          "vfs pack source data/update.vfs --base data/base.vfs && cp -r data kept");
    CHECK_MENTIONS(shell("vfs -m 'data/*.vfs' pack tree:// data/update.vfs").err, "is mounted");
    CHECK_MENTIONS(shell("vfs -m 'data/*.vfs' pack source data/base.vfs").err, "is mounted");
    write_config("[mount game]\nsource = data/*.vfs\nat = game\n");
    CHECK_MENTIONS(shell("vfs pack tree:// data/update.vfs").err, "is mounted");
    SHELL("diff -r data kept");
}

TEST(only_a_whole_pak_is_packed_anew_over_itself)
{
    Vfs *vfs = start("");
    put_text("source/file", "content");
    OK(pack(vfs, "source", "outer/game.vfs", NULL));
    OK(pack(vfs, "outer/game.vfs", "outer/game.vfs", "none"));
    OK(pack(vfs, "outer", "outer.vfs", NULL));
    SHELL("cat vfs.conf outer/game.vfs > program");
    FAILS(pack(vfs, "program", "./program", NULL), EXISTS, "not just a pak");

    OK(vfs_mount(vfs, "outer.vfs", NULL, NULL));
    FAILS(pack(vfs, "tree://game.vfs", "outer.vfs", NULL), EXISTS, "cannot be the output");
    const char *const base = "tree://game.vfs";
    VfsPackOptions patch = {
        .source = "source", .output = "outer/game.vfs", .bases = &base, .base_count = 1};
    OK(vfs_mount(vfs, "outer", NULL, NULL));
    FAILS(pack_with(vfs, patch), ARGUMENT, "is a base");
}

TEST(a_variable_in_the_outputs_path_is_expanded_or_refused)
{
    put_text("source/file", "");
    SHELL("export XDG_DATA_HOME=$PWD/data; pak='${user_data}/game.vfs'; "
          "vfs pack source $pak && vfs remove $pak file && vfs compact $pak");
    CHECK(exists("data/game.vfs") && !exists("${user_data}"));
    CHECK_EQUAL(shell("vfs pack source '$HOME/game.vfs'").status, 1);
    CHECK(!exists("$HOME"));
}

TEST(an_output_in_the_tree_lands_in_its_writable_mount)
{
    put_text("source/file", "");
    SHELL("vfs -w saves pack source tree://game.vfs && vfs -w saves remove tree://game.vfs file");
    CHECK_TEXT(names_in("saves"), "game.vfs\n");
}

static Vfs *start_with_keys(void)
{
    Vfs *vfs = start(KEYS "[device vault]\ntype = crypto\nkey_file = secret.key\n");
    OK(vfs_make_key(vfs, "secret.key", NULL));
    OK(vfs_make_key(vfs, "signing.key", "signing.pub"));
    put_text("source/story", "the butler did it");
    return vfs;
}

TEST(what_was_encrypted_is_stored_in_plain_only_on_request)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_keys();
    const char *const secret = "secret.vfs";
    OK(pack_with(vfs,
                 (VfsPackOptions){.source = "source", .output = secret, .devices = "crypto:disk"}));
    OK(vfs_mount(vfs, secret, NULL, NULL));
    const VfsPackOptions ways[] = {{.source = secret},
                                   {.source = secret, .format_version = 1},
                                   {.source = "tree://"},
                                   {.source = "source", .bases = &secret, .base_count = 1}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        VfsPackOptions options = ways[i];
        options.output = text("%d.vfs", (int)i);
        FAILS(pack_with(vfs, options), DENIED, "is encrypted|-d crypto:disk|--plain");
        options.devices = "signed:disk";
        FAILS(pack_with(vfs, options), DENIED, "is encrypted");
        CHECK(!exists(options.output));
        options.devices = "vault:disk";
        OK(pack_with(vfs, options));
        options.devices = NULL;
        options.allows_plain = true;
        OK(pack_with(vfs, options));
    }
    FAILS(pack(vfs, secret, secret, NULL), DENIED, "is encrypted");

    put_text("other/file", "");
    OK(pack(vfs, "other", "plain.vfs", NULL));
    VfsPackOptions addition = {
        .struct_size = sizeof addition, .source = "tree://", .output = "plain.vfs"};
    FAILS(vfs_pak_add(vfs, &addition, NULL), DENIED, "is encrypted|--plain");
    CHECK_EQUAL(shell("grep -q butler plain.vfs").status, 1);
    SHELL("vfs add plain.vfs secret.vfs --plain && grep -q butler plain.vfs");
}

TEST(a_plain_delta_of_an_encrypted_file_is_still_a_secret)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_keys();
    const char *const base = "data/base.vfs";
    Bytes content = make_bytes(TEXTURE_NOISE, 9000, 1);
    put_bytes("source/story", content.data, content.size);
    OK(pack_with(vfs,
                 (VfsPackOptions){.source = "source", .output = base, .devices = "crypto:disk"}));
    put_bytes("source/story", content.data, content.size - 1);
    SHELL("vfs pack source data/patch.vfs --base data/base.vfs --plain");
    OK(vfs_mount(vfs, "data/*.vfs", NULL, NULL));
    FAILS(pack(vfs, "tree://", "all.vfs", NULL), DENIED, "story: is encrypted");
}

TEST(packing_over_a_file_keeps_its_encryption_and_signature_or_is_refused)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_keys();
    const char *const stacks[] = {"disk", "crypto:disk", "signed:disk", "crypto:signed:disk",
                                  "signed:crypto:disk"};
    for (size_t old = 0; old < COUNT(stacks); old++) {
        for (size_t new = 0; new < COUNT(stacks); new ++) {
            VfsPackOptions options = {.source = "source",
                                      .output = "game.vfs",
                                      .devices = stacks[old],
                                      .allows_plain = true};
            OK(pack_with(vfs, options));
            options.devices = stacks[new];
            options.allows_plain = false;
            bool loses = (strstr(stacks[old], "crypto") && !strstr(stacks[new], "crypto")) ||
                         (strstr(stacks[old], "signed") && !strstr(stacks[new], "signed"));
            CHECK_EQUAL(pack_with(vfs, options), loses ? VFS_ERROR_DENIED : VFS_OK);
        }
    }
}

TEST(packing_over_a_file_whose_key_is_not_set_says_what_is_lost)
{
    NEEDS("crypto");
    put_text("source/file", "");
    SHELL("vfs keygen crypto.key && vfs keygen --sign signed.key");
    const char *const devices[][2] = {{"crypto", "was encrypted"}, {"signed", "was signed"}};
    for (size_t i = 0; i < COUNT(devices); i++)
        CHECK_MENTIONS(SHELL(text("d=%s; vfs pack source game.vfs -d $d:disk -o $d.key_file=$d.key "
                                  "&& vfs pack source game.vfs 2>&1",
                                  devices[i][0])),
                       devices[i][1]);
}

TEST(the_next_change_drops_the_tail_of_one_that_was_killed)
{
    Vfs *vfs = start("");
    put_text("source/file", "old");
    put_text("first/a", "a");
    put_text("second/b", "b");
    SHELL("vfs pack source game.vfs && vfs add game.vfs first && cp game.vfs clean.vfs");
    const char *const changes[] = {"add $pak second", "add $pak second", "remove $pak a"};
    for (size_t i = 0; i < COUNT(changes); i++) {
        SHELL("head -c 100000 /dev/zero >> game.vfs");
        SHELL(text("for pak in game.vfs clean.vfs; do vfs %s || exit; done; cmp game.vfs clean.vfs",
                   changes[i]));
    }
    OK(vfs_verify(vfs, NULL, "game.vfs"));
}

TEST(a_source_that_fails_its_last_check_leaves_no_output)
{
    NEEDS("gzip");
    Bytes content = make_bytes(TEXTURE_NOISE, 3000000, 1);
    put_bytes("source/file", content.data, content.size);
    SHELL("vfs pack source base.vfs && mkdir files && gzip -1 < source/file > files/file");
    Bytes packed = get_bytes("files/file");
    packed.data[packed.size / 2] ^= 1;
    overwrite("files/file", packed.data, packed.size);
    write_config("[mount game]\nsource = files\ndevices = gzip:disk\n");
    const char *const lines[] = {"pack tree:// out/file", "pack tree:// out/file --format v1",
                                 "pack tree:// out/file --base base.vfs", "extract out",
                                 "cat file > /dev/null"};
    for (size_t i = 0; i < COUNT(lines); i++) {
        CHECK_EQUAL(shell(text("vfs %s", lines[i])).status, 1);
        CHECK(!exists("out/file"));
    }
}

typedef struct DeepWork {
    Vfs *vfs;
    VfsStatus status;
} DeepWork;

static void *pack_and_verify(void *context)
{
    DeepWork *work = context;
    VfsPackOptions options = {.source = "tree://", .output = "deep.vfs"};
    work->status = vfs_pack(work->vfs, &options, NULL);
    if (work->status == VFS_OK)
        work->status = vfs_pak_compact(work->vfs, &options, NULL);
    if (work->status == VFS_OK)
        work->status = vfs_verify(work->vfs, NULL, "deep.vfs");
    return NULL;
}

TEST(two_thousand_nested_folders_are_packed_and_verified_on_a_small_stack)
{
    DeepWork work = {.vfs = start("")};
    char *deep = scratch(4001);
    for (size_t i = 0; i < 4000; i++)
        deep[i] = i % 2 ? '/' : 'd';
    deep[4000] = '\0';
    put_text("source/file", "");
    VfsMountOptions options = {.struct_size = sizeof options, .at = deep};
    OK(vfs_mount(work.vfs, "source", &options, NULL));

    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)256 << 10) == 0);
    CHECK(pthread_create(&thread, &attributes, pack_and_verify, &work) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
    CHECK_EQUAL(work.status, VFS_OK);
}

TEST(a_base_with_a_patch_beside_it_can_be_rebuilt_but_not_changed)
{
    put_text("first/file", "old");
    put_text("second/file", "new");
    SHELL("vfs pack first data/base.vfs && "
          "vfs pack second data/update.vfs --base data/base.vfs && cp -r data kept");
    const char *const changes[] = {"vfs add data/base.vfs second",
                                   "cd data && vfs remove base.vfs file",
                                   "vfs pack data/base.vfs $PWD/data/base.vfs -x file"};
    for (size_t i = 0; i < COUNT(changes); i++)
        CHECK_MENTIONS(shell(changes[i]).err, "update.vfs needs|as it is");
    SHELL("diff -r data kept && vfs add data/base.vfs first");
    CHECK(!strstr(shell("vfs pack first data/base.vfs").err, "update.vfs"));
    CHECK_TEXT(SHELL("vfs -q pack data/base.vfs data/base.vfs --no-names && "
                     "vfs -m 'data/*' cat file"),
               "new");

    Outcome rebuild = shell("vfs pack second data/base.vfs");
    CHECK_EQUAL(rebuild.status, 0);
    CHECK_MENTIONS(rebuild.err, "data/update.vfs fits only the old");
}

/* A call at each link would overflow this. The sanitizers need more for themselves. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SMALL_STACK_KIB "1024"
#else
#define SMALL_STACK_KIB "72"
#endif

TEST(a_long_chain_of_deltas_fits_a_small_stack)
{
    enum {
        PAK_COUNT = 170
    };
    Vfs *vfs = start("");
    Bytes content = make_bytes(TEXTURE_NOISE, 9000, 1);
    const char *paks[PAK_COUNT];
    put_bytes("source/file", content.data, content.size);
    for (size_t i = 0; i < PAK_COUNT; i++) {
        content.data[i * 50]++;
        overwrite("source/file", content.data, content.size);
        paks[i] = text("data/%zu.vfs", i);
        OK(pack_with(vfs,
                     (VfsPackOptions){
                         .source = "source", .output = paks[i], .bases = paks, .base_count = i}));
    }
    SHELL("(ulimit -s " SMALL_STACK_KIB
          " && exec vfs -m 'data/*.vfs' cat file) | cmp - source/file");
}

TEST(an_unsigned_patch_of_a_signed_base_is_pointed_out)
{
    NEEDS("crypto");
    start_with_keys();
    SHELL("vfs pack source base.vfs -d signed:disk && echo more >source/more");
    CHECK_MENTIONS(SHELL("vfs pack source plain.vfs --base base.vfs 2>&1"),
                   "base.vfs is signed and this patch is not|-d signed:disk");
    SHELL("vfs pack source signed.vfs --base base.vfs -d signed:disk 2>said");
    CHECK_EQUAL(shell("grep -q 'is not' said").status, 1);
}

TEST(folding_a_pattern_keeps_markers_and_replaces_none_of_its_matches)
{
    write_config("");
    put_text("source/file", "old");
    put_text("source/intro.vfs-hide", "");
    SHELL("vfs pack source data/base.vfs && echo new >source/file &&"
          " vfs pack source data/patch.vfs --base data/base.vfs &&"
          " vfs pack 'data/*.vfs' all.vfs && vfs pack source fresh.vfs && cmp all.vfs fresh.vfs");
    Vfs *vfs = start("");
    FAILS(pack(vfs, "data/*.vfs", "data/base.vfs", NULL), EXISTS, "a part of the source");
    FAILS(pack(vfs, "data/*.vfs", "data/patch.vfs", NULL), EXISTS, "a part of the source");
    FAILS(pack(vfs, "data/*.zip", "none.vfs", NULL), NOT_FOUND, "data/*.zip");
}

TEST(folding_a_pattern_drops_no_encryption_unasked)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_keys();
    SHELL("vfs pack source data/base.vfs -d crypto:disk");
    FAILS(pack(vfs, "data/*.vfs", "all.vfs", NULL), DENIED, "is encrypted");
}
