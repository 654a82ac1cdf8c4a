/* Entries of gigabytes, in sparse files, untouched memory or deflated zeroes. */
#include "vfs_plugin.h"
#include "zip_builder.h"

#include <stdio.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define HEAD_GIVES_BYTES 132
#define BYTE_GIVES_BYTES 258
#define DATA_OFFSET (30 + sizeof "file" - 1) /* of a first entry called "file" */

/* Writes a.zip with a hole before `offset`. The numbers in the zip stay as they are. */
static void put_with_hole(Bytes zip, size_t offset, uint64_t hole_bytes)
{
    FILE *file = fopen("a.zip", "wb");
    CHECK(file && fwrite(zip.data, offset, 1, file));
    CHECK(fseeko(file, (off_t)hole_bytes, SEEK_CUR) == 0);
    CHECK(fwrite(zip.data + offset, zip.size - offset, 1, file) && fclose(file) == 0);
}

/* The same in memory, where reading the hole costs far less. */
static VfsMemoryArchive with_zeroes(Bytes zip, size_t offset, size_t hole_bytes)
{
    size_t size = zip.size + hole_bytes;
    uint8_t *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(data != MAP_FAILED);
    memcpy(data, zip.data, offset);
    memcpy(data + offset + hole_bytes, zip.data + offset, zip.size - offset);
    return (VfsMemoryArchive){.struct_size = sizeof(VfsMemoryArchive), .data = data, .size = size};
}

static uint64_t size_of(Vfs *vfs, const char *path)
{
    VfsStat stat;
    OK(vfs_stat(vfs, NULL, path, &stat));
    return stat.size;
}

static const char *last_bytes(Vfs *vfs, unsigned flags, size_t count)
{
    VfsFile *file = NULL;
    char *bytes = scratch(count + 1);
    OK(vfs_open(vfs, NULL, "file", VFS_READ | flags, &file));
    OK(vfs_read_at(file, size_of(vfs, "file") - count, bytes, count, NULL));
    return bytes;
}

TEST(an_entry_of_over_a_gibibyte_is_checked_first_and_then_read_anywhere)
{
    NEEDS("gzip");
    Bytes content = make_bytes(TEXTURE_NOISE, 30000, 1);
    Bytes zip = ZIP_OF({"file", .content = content});
    size_t directory_offset = DATA_OFFSET + content.size;
    uint8_t *record = zip.data + directory_offset;
    /* The CRC's register is 0 after these four bytes, and zeroes leave it so. */
    memset(zip.data + DATA_OFFSET, 0xFF, 4);
    vfs_put_number(record + 16, crc_of((Bytes){zip.data + DATA_OFFSET, content.size}), 4);
    vfs_put_number(record + 20, content.size + GIB, 4);
    vfs_put_number(record + 24, content.size + GIB, 4);
    vfs_put_number(zip.data + zip.size - 6, directory_offset + GIB, 4);
    VfsMemoryArchive archive = with_zeroes(zip, DATA_OFFSET + 4, GIB);
    Vfs *vfs = start("");
    OK(vfs_mount_memory(vfs, &archive, NULL, NULL));
    VfsFile *file = NULL;
    OK(vfs_open(vfs, NULL, "file", VFS_READ, &file));
    uint8_t piece[100];
    for (size_t offset = 4; offset + sizeof piece < content.size; offset += 3000) {
        OK(vfs_read_at(file, GIB + offset, piece, sizeof piece, NULL));
        CHECK(memcmp(piece, content.data + offset, sizeof piece) == 0);
        OK(vfs_read_at(file, offset * 30000, piece, sizeof piece, NULL));
        CHECK_EQUAL(piece[0], 0);
    }
    destroy_adopted();
    munmap(vfs_unconst(archive.data), archive.size);
}

TEST(an_entry_that_takes_over_4_gib_without_zip64_is_whole_and_so_are_the_rest)
{
    const ZipItem items[] = {
        {"a", .text = "first"}, {"file", .text = "the end"}, {"b", .text = "last"}};
    for (size_t count = 2; count <= COUNT(items); count++) {
        Bytes zip = build_zip(items, count, (ZipLayout){0});
        const uint8_t *content = memmem(zip.data, zip.size, "the end", 7);
        put_with_hole(zip, (size_t)(content - zip.data), 8 * GIB);
        Vfs *vfs = start("[mount a]\nsource = a.zip\n");
        CHECK_EQUAL(size_of(vfs, "file"), 8 * GIB + 7);
        CHECK_TEXT(last_bytes(vfs, VFS_DEFER_CHECKS, 7), "the end");
        CHECK_TEXT(load(vfs, NULL, "a"), "first");
        CHECK(count == 2 || holds(vfs, NULL, "b", LITERAL("last")));
        destroy_adopted();
    }
}

/* The largest size up to `limit` that deflated_zeroes can make. */
static uint64_t size_near(uint64_t limit)
{
    return limit - (limit - HEAD_GIVES_BYTES) % BYTE_GIVES_BYTES;
}

/* 129 stored zeroes, and then a block with codes in which a zero byte copies 258 bytes from 129
 * back, and a 3 ends the block. zlib copies from nearer by several times more slowly. */
static Bytes deflated_zeroes(uint64_t size)
{
    static uint8_t codes[] = {0xED, 0xEE, 0x81, 0x00, 0x00, 0x00, 0x00, 0x80,
                              0x20, 0xEC, 0x4F, 0xBD, 0x48, 0x06, 0x55};
    Bytes stored = joined(LITERAL("\0\x81\0\x7E\xFF"), (Bytes){scratch(129), 129});
    size_t copy_count = (size_t)((size - HEAD_GIVES_BYTES) / BYTE_GIVES_BYTES);
    Bytes copies = {scratch(copy_count + 1), copy_count + 1};
    copies.data[copy_count] = 3;
    return joined(joined(stored, (Bytes){codes, sizeof codes}), copies);
}

static Bytes finder_zip(uint64_t size)
{
    return ZIP_OF({"file", .text = "", .packed = deflated_zeroes(size), .method = 8, .flags = 8,
                   .claimed_size = (uint32_t)size});
}

TEST(a_deflated_size_that_wrapped_is_measured)
{
    NEEDS("gzip");
    Vfs *vfs = start("");
    uint64_t size = size_near(4 * GIB + 100 * MIB);
    OK(mount_zip(vfs, finder_zip(size)));
    CHECK_EQUAL(size_of(vfs, "file"), size);
    FAILS(vfs_load(vfs, NULL, "file", &(VfsBlob){0}), LIMIT, "4 GiB");
}

TEST(a_wrapped_size_that_shows_only_in_reading_is_named_and_then_known)
{
    NEEDS("gzip");
    Vfs *vfs = start("");
    uint64_t size = size_near(4 * GIB + 24 * MIB);
    OK(mount_zip(vfs, finder_zip(size)));
    FAILS(vfs_load(vfs, NULL, "file", &(VfsBlob){0}), UNSUPPORTED, "zip64|modulo 4 GiB");
    CHECK_EQUAL(size_of(vfs, "file"), size);
}
