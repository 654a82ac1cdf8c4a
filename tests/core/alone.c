/* The core needs neither the tree nor the workers. */
#include "test.h"

#define CORE_ALONE "'" BUILD_FOLDER "/tests/core-alone' alone.conf "
#define ALONE_CONFIG                                                                               \
    "[plugins]\npath = " PLUGIN_FOLDER "\nload = disk, crypto, zstd\n"                             \
    "[device disk]\nroot = files\n[device crypto]\nkey_file = save.key\n"

TEST(the_core_alone_saves_and_reads_through_disk_crypto_and_zstd)
{
    NEEDS("crypto");
    NEEDS("zstd");
    Vfs *vfs = start_with_filters();
    Bytes content = make_bytes(TEXTURE_PROSE, 3000000, 1);
    put_bytes("in", content.data, content.size);
    put_text("alone.conf", ALONE_CONFIG);
    SHELL(CORE_ALONE "zstd:crypto:disk slot <in >out && cmp in out");
    CHECK(get_bytes("files/slot").size < content.size / 2);
    CHECK(holds(vfs, "zstd:crypto:disk", "slot", content));

    CHECK_MENTIONS(shell(CORE_ALONE "tree slot <in").err, "unknown device \"tree\"");
    put_text("alone.conf", ALONE_CONFIG "[workers]\ncount = 1\n");
    CHECK_MENTIONS(shell(CORE_ALONE "disk slot <in").err, "unknown section \"workers\"");
}
