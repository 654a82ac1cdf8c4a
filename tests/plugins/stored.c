/* Files that earlier versions wrote must keep opening. tests/formats/make.sh says what they hold.
 */
#include "test.h"
#include "vfs_bytes.h"

static const char *const folders[] = {SOURCE_FOLDER "/tests/formats/0.1",
                                      SOURCE_FOLDER "/tests/formats/0.2", NULL};

static const char *numbers(int last, bool is_edited)
{
    char *all = scratch(30000);
    size_t used = 0;
    for (int i = 1; i <= last; i++)
        used += (size_t)snprintf(all + used, 10, is_edited && i == 1500 ? "inserted\n" : "%d\n", i);
    return all;
}

/* The folders "old", "new" and "newer" of make.sh. */
typedef enum Age {
    OLD,
    NEW,
    NEWER
} Age;

static void check_files(Vfs *vfs, Age age)
{
    Bytes table = {scratch(8192), 8192};
    for (size_t i = 0; i < 2048; i++)
        vfs_put_number(table.data + 4 * i, 0x10000 + 7 * i, 4);
    for (size_t i = 3; age == NEWER && i < table.size; i += 256)
        table.data[i] = 7;
    CHECK(holds(vfs, NULL, "table", table));
    CHECK_TEXT(load(vfs, NULL, "numbers"), numbers(age == NEWER ? 3100 : 3000, age != OLD));
    CHECK_TEXT(load(vfs, NULL, "nothing"), "");
    CHECK_TEXT(load(vfs, NULL, "gone"), age == OLD ? "old" : "tree: gone: not found");
}

static void add_mount(Vfs *vfs, const char *folder, const char *name)
{
    OK(vfs_verify(vfs, NULL, text("%s/%s.vfs", folder, name)));
    OK(vfs_mount(vfs, text("%s/%s.vfs", folder, name), NULL, NULL));
}

static Vfs *mounted(const char *folder, const char *name)
{
    Vfs *vfs = start("");
    add_mount(vfs, folder, name);
    return vfs;
}

TEST(stored_paks_of_each_codec_and_version_open)
{
    const char *const codecs[] = {"none", "zstd", "lz4", "lzma", "gzip", "bzip2"};
    for (const char *const *folder = folders; *folder; folder++) {
        for (size_t i = 0; i < COUNT(codecs); i++) {
            if (i > 0 && !is_built(codecs[i]))
                continue;
            Vfs *vfs = mounted(*folder, codecs[i]);
            check_files(vfs, OLD);
            CHECK_TEXT(walk(vfs, NULL), "empty/ gone nothing numbers table é/ é/deep/ é/deep/file");
        }
        check_files(mounted(*folder, "v1"), OLD);
    }
}

TEST(stored_changed_paks_and_paks_without_names_open)
{
    NEEDS("zstd");
    for (const char *const *folder = folders; *folder; folder++) {
        check_files(mounted(*folder, "nameless"), OLD);
        check_files(mounted(*folder, "changed"), NEW);
    }
}

TEST(stored_chains_of_patches_open)
{
    NEEDS("zstd");
    const char *const chains[][3] = {{"zstd", "patch", "patch2"},
                                     {"none", "none-patch", "none-patch2"},
                                     {"none", "nameless-patch", "nameless-patch2"}};
    for (const char *const *folder = folders; *folder; folder++) {
        for (size_t i = 0; i < COUNT(chains); i++) {
            Vfs *vfs = start("");
            for (Age age = OLD; age <= NEWER; age++) {
                add_mount(vfs, *folder, chains[i][age]);
                check_files(vfs, age);
            }
            CHECK_TEXT(load(vfs, NULL, "moved/deep/file"), "deep");
            CHECK_MENTIONS(load(vfs, NULL, "é/deep/file"), "not found");
        }
    }
}

TEST(stored_compressed_files_open)
{
    const char *const filters[] = {"zstd", "lz4", "lzma", "gzip", "bzip2", "zip"};
    for (const char *const *folder = folders; *folder; folder++) {
        Vfs *vfs = start(text("[device disk]\nroot = %s\n", *folder));
        for (size_t i = 0; i < COUNT(filters); i++)
            if (is_built(strcmp(filters[i], "zip") == 0 ? "gzip" : filters[i]))
                CHECK_TEXT(load(vfs, text("%s:disk", filters[i]), text("numbers.%s", filters[i])),
                           numbers(3000, false));
    }
}

TEST(stored_encrypted_and_signed_files_open)
{
    NEEDS("crypto");
    for (const char *const *folder = folders; *folder; folder++) {
        Vfs *vfs = start(text("[device disk]\nroot = %s\n"
                              "[device signed]\nkey_file = %s/public.key\n"
                              "[device phrase]\ntype = crypto\npassphrase = sesame\n"
                              "[device crypto]\nkey = 0123456789abcdef0123456789abcdef"
                              "0123456789abcdef0123456789abcdef\n",
                              *folder, *folder));
        CHECK_TEXT(load(vfs, "crypto:disk", "numbers.crypto"), numbers(3000, false));
        CHECK_TEXT(load(vfs, "phrase:disk", "passphrase.crypto"), "1\n2\n3\n");
        CHECK_TEXT(load(vfs, "signed:disk", "numbers.signed"), numbers(4000, false));
    }
}
