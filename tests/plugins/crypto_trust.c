/* What a public key demands of a mount that chooses its devices by content. */
#include "test.h"

#define PUBLIC_KEY "[device signed]\nkey_file = sign.key.pub\n"
#define REFUSAL "not signed|unsigned = yes"

static void pack_signed(const char *source, const char *output)
{
    VfsPackOptions options = {.source = source, .output = output, .devices = "signed:disk"};
    OK(vfs_pack(start_with_filters(), &options, NULL));
}

static void make_paks(void)
{
    put_text("good/file", "good");
    put_text("other/file", "other");
    pack_signed("good", "data/base.vfs");
    OK(pack(start(""), "other", "plain.vfs", NULL));
}

TEST(with_a_public_key_no_unsigned_archive_is_chosen_by_content)
{
    NEEDS("crypto");
    make_paks();
    Vfs *vfs = start(PUBLIC_KEY);
    OK(save(vfs, "zip:disk", "plain.zip", "zip"));
    OK(vfs_mount(vfs, "data/*.vfs", NULL, NULL));
    OK(vfs_verify(vfs, NULL, "data/base.vfs"));
    FAILS(vfs_mount(vfs, "plain.vfs", NULL, NULL), DENIED, "plain.vfs|" REFUSAL);
    FAILS(vfs_mount(vfs, "*.zip", NULL, NULL), DENIED, "plain.zip|" REFUSAL);
    FAILS(vfs_mount(vfs, "plain.vfs", &(VfsMountOptions){.devices = "memory:disk"}, NULL), DENIED,
          REFUSAL);
    FAILS(vfs_verify(vfs, NULL, "plain.vfs"), DENIED, REFUSAL);
    Bytes plain = get_bytes("plain.vfs");
    VfsMemoryArchive archive = {.data = plain.data, .size = plain.size};
    FAILS(vfs_mount_memory(vfs, &archive, NULL, NULL), DENIED, REFUSAL);
    CHECK_TEXT(load(vfs, NULL, "file"), "good");

    vfs = start("");
    OK(vfs_set_option(vfs, "signed", "key", strchr(get_text("sign.key.pub"), ' ') + 1));
    FAILS(vfs_mount(vfs, "plain.vfs", NULL, NULL), DENIED, REFUSAL);
    remove_tree("sign.key.pub");
    FAILS(vfs_mount(start(PUBLIC_KEY), "plain.vfs", NULL, NULL), KEY, "sign.key.pub");
}

TEST(nor_a_folder_that_a_pattern_matches_unless_the_mount_asks)
{
    NEEDS("crypto");
    make_paks();
    put_text("data/update.vfs/file", "planted");
    CHECK_MENTIONS(load(start(PUBLIC_KEY "[mount a]\nsource = data/*.vfs\n"), NULL, "file"),
                   "update.vfs|" REFUSAL);
    Vfs *vfs = start(PUBLIC_KEY "[mount a]\nsource = data/*.vfs\nunsigned = yes\n");
    CHECK_TEXT(load(vfs, NULL, "file"), "planted");

    VfsMountOptions options = {.struct_size = sizeof options, .allows_unsigned = true};
    OK(vfs_mount(vfs, "plain.vfs", &options, NULL));
    OK(vfs_mount(vfs, "plain.vfs", &(VfsMountOptions){.devices = "pak:disk"}, NULL));
    OK(vfs_mount(vfs, "saves", &(VfsMountOptions){.writable = true}, NULL));
    OK(vfs_mount(vfs, "other", NULL, NULL));
    OK(vfs_mount(start_with_filters(), "plain.vfs", NULL, NULL));
}

TEST(an_archive_in_the_tree_is_as_trusted_as_what_it_lies_in)
{
    NEEDS("crypto");
    make_paks();
    OK(pack(start(""), "good", "outer/inner.vfs", NULL));
    pack_signed("outer", "outer.vfs");
    Vfs *vfs = start(PUBLIC_KEY);
    OK(vfs_mount(vfs, "outer.vfs", NULL, NULL));
    OK(vfs_mount(vfs, "tree://inner.vfs", NULL, NULL));
    OK(vfs_mount(vfs, "outer", NULL, NULL));
    FAILS(vfs_mount(vfs, "tree://inner.vfs", NULL, NULL), DENIED, REFUSAL);
}

TEST(a_pak_never_takes_the_place_of_a_key_file)
{
    NEEDS("crypto");
    Vfs *vfs = start("");
    put_text("source/file", "packed");
    OK(vfs_make_key(vfs, "save.key", NULL));
    OK(vfs_make_key(vfs, "sign.key", "sign.key.pub"));
    put_text("edited.key", text("\357\273\277%s", get_text("save.key")));
    const char *const keys[] = {"save.key", "sign.key", "edited.key"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        const char *key = get_text(keys[i]);
        FAILS(pack(vfs, "source", keys[i], NULL), DENIED, "is a secret key");
        CHECK_TEXT(get_text(keys[i]), key);
    }
}
