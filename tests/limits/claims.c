/* A small file that claims a size just within a limit gets no memory on its word. */
#include "../plugins/archive_builder.h"
#include "../plugins/pak_repair.h"
#include "../plugins/zip_builder.h"
#include "limit.h"
#include "vfs_bytes.h"

#include <sys/resource.h>

#define NEARLY_4_GIB (4 * GIB - 2)

/* Mounting it and loading its file "a" has to end in damage, and not in a lack of memory. */
static void check_is_seen_through(Bytes archive, const char *devices)
{
    put_bytes("claim", archive.data, archive.size);
    Vfs *vfs = start("");
    VfsBlob blob;
    cap();
    VfsStatus status = vfs_mount(vfs, "claim", &(VfsMountOptions){.devices = devices}, NULL);
    FAILS(status == VFS_OK ? vfs_load(vfs, NULL, "a", &blob) : status, DAMAGED, "");
    uncap();
}

TEST(a_claimed_table_is_not_allocated)
{
    const uint64_t count = 1 << 22;
    check_is_seen_through(joined(LITERAL("PWAD"), FIELDS(4, count, 4, 12)), "wad:disk");
    check_is_seen_through(joined(LITERAL("PACK"), FIELDS(4, 12, 4, 64 * count)), "quakepak:disk");
    check_is_seen_through(FIELDS(4, 1, 4, 0, 4, count), "pak:disk");
    check_is_seen_through(
        joined(LITERAL("PK\3\4PK\5\6"), FIELDS(4, 0, 2, 1, 2, 1, 4, GIB, 4, 4, 2, 0)), "zip:disk");
}

TEST(the_claimed_size_of_a_stored_file_is_not_allocated)
{
    check_is_seen_through(
        joined(LITERAL("PWAD"), FIELDS(4, 1, 4, 12, 4, 12, 4, 2 * GIB - 1, 8, 'a')), "wad:disk");
    check_is_seen_through(ZIP_OF({.name = "a", .text = "a", .claimed_size = NEARLY_4_GIB}),
                          "zip:disk");
    NEEDS("archive");
    put_hollow("a", (Bytes){0}, NEARLY_4_GIB, (Bytes){0});
    SHELL("head -c 10240 <(tar -c a) >cut.tar");
    check_is_seen_through(get_bytes("cut.tar"), "archive:disk");
}

TEST(the_claimed_size_of_a_compressed_entry_is_not_allocated)
{
    NEEDS("gzip");
    Bytes noise = make_bytes(TEXTURE_NOISE, MIB / 2, 1);
    const uint64_t claims[] = {500 * MIB, NEARLY_4_GIB}; /* deflate could reach the first */
    for (size_t i = 0; i < COUNT(claims); i++)
        check_is_seen_through(ZIP_OF({.name = "a",
                                      .content = noise,
                                      .packed = deflated(noise),
                                      .method = 8,
                                      .claimed_size = claims[i]}),
                              "zip:disk");
}

/* A sound pak of 200 blocks of 4 KiB, which is then said to have blocks of 4 MiB. */
TEST(the_claimed_size_of_a_paks_file_is_not_allocated)
{
    NEEDS("lz4");
    const size_t count = 200;
    put_text("source/a", repeated("a", count * 4 * KIB));
    SHELL("vfs pack source a.vfs --codec lz4 --block-size 4K");
    Bytes pak = get_bytes("a.vfs");
    PakLayout layout = layout_of(pak);
    uint8_t *size = memmem(layout.slots.first, layout.slots.count * SLOT_BYTES,
                           FIELDS(8, count * 4 * KIB).data, 8);
    CHECK(size);
    vfs_put_number(size, count * 4 * MIB, 8);
    vfs_put_number(layout.trailer + AT_BLOCK_BYTES, 4 * MIB, 8);
    repair_pak(pak);
    check_is_seen_through(pak, "pak:disk");
}

TEST(the_claimed_size_of_a_compressed_file_is_not_allocated)
{
    NEEDS("zstd");
    /* A frame with a window of 1 KiB and a content size in four bytes. */
    Bytes frame = joined(FIELDS(4, 0xFD2FB528, 1, 0x80, 1, 0, 4, NEARLY_4_GIB, 3, 5 << 3 | 1),
                         LITERAL("hello"));
    put_bytes("a", frame.data, frame.size);
    Vfs *vfs = start("");
    cap();
    FAILS(vfs_load(vfs, "zstd:disk", "a", &(VfsBlob){0}), DAMAGED, "");
}

static long peak_resident_kib(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

/* The libraries reserve a dictionary whole, so here it is the pages in use that count. */
TEST(a_claimed_dictionary_is_not_touched)
{
    NEEDS("zstd");
    NEEDS("lzma");
    Vfs *vfs = start("");
    const Bytes files[] = {zstd_claiming(28), lzma_claiming(28)};
    const char *const devices[] = {"zstd:disk", "lzma:disk"};
    long before_kib = peak_resident_kib();
    for (size_t i = 0; i < COUNT(files); i++) {
        put_bytes("a", files[i].data, files[i].size);
        CHECK_TEXT(load(vfs, devices[i], "a"), "hello");
    }
    CHECK(IS_SANITIZED || peak_resident_kib() - before_kib < 32 << 10);
}

TEST(a_7z_dictionary_is_no_larger_than_its_data)
{
    NEEDS("archive");
    Bytes archive = sevenzip_claiming(4, DICTIONARY_OF_3_GIB);
    put_bytes("a.7z", archive.data, archive.size);
    Vfs *vfs = start("[mount a]\nsource = a.7z\n");
    cap();
    CHECK_TEXT(load(vfs, NULL, "a"), "data");
}

TEST(a_7z_dictionary_that_does_not_fit_is_not_called_damage)
{
    NEEDS("archive");
    if (IS_SANITIZED && test_skip("a cap on memory"))
        return;
    Bytes archive = sevenzip_claiming(GIB, DICTIONARY_OF_3_GIB);
    put_bytes("a.7z", archive.data, archive.size);
    Vfs *vfs = start("[device archive]\ndictionary_limit = 1G\n[mount a]\nsource = a.7z\n");
    cap();
    FAILS(vfs_load(vfs, NULL, "a", &(VfsBlob){0}), NO_MEMORY, "7z|dictionary");
}

TEST(the_claimed_size_of_a_7z_header_is_not_allocated)
{
    NEEDS("archive");
    check_is_seen_through(sevenzip_with_header_claiming(256 * MIB), "archive:disk");
}

TEST(stretching_a_passphrase_fits_the_caps)
{
    NEEDS("crypto");
    Vfs *vfs = start("[device crypto]\npassphrase = open up\n");
    cap();
    OK(save(vfs, "crypto:memory", "a", "content"));
    CHECK_TEXT(load(vfs, "crypto:memory", "a"), "content");
}
