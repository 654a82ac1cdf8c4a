/* The limits of other tools' archives and compressed files. */
#include "../plugins/archive_builder.h"
#include "../plugins/zip_builder.h"
#include "limit.h"

#include <stdio.h>

#define MOST_ENTRIES ((size_t)1 << 22)
#define TAR_BLOCK_BYTES ((size_t)512)

static Verdict mount_capped(const char *path)
{
    Vfs *vfs = start("");
    cap();
    return verdict(vfs_mount(vfs, path, NULL, NULL));
}

/* Each name of 2,000 parts makes as many folders, so the zip is small. */
LIMIT(the_count_of_entries, "Files and folders in any other archive", "4,194,304", ONLY_PAST,
      VFS_ERROR_LIMIT, "limit of 4194304 files and folders")
{
    need_speed();
    const size_t depth = 2000;
    size_t total = MOST_ENTRIES + excess;
    size_t count = (total + depth - 1) / depth;
    ZipItem *items = scratch(count * sizeof *items);
    const char *parts = repeated("/a", depth);
    for (size_t i = 0; i < count; i++) {
        int part_count = (int)(i + 1 < count ? depth : total - i * depth) - 1;
        items[i] = (ZipItem){
            .name = text("%zu%.*s", i, 2 * part_count, parts), .local_name = "a", .text = ""};
    }
    Bytes zip = build_zip(items, count, (ZipLayout){0});
    put_bytes("deep.zip", zip.data, zip.size);
    return mount_capped("deep.zip");
}

static void put_tar_header(uint8_t *header, char type, size_t size)
{
    (void)sprintf((char *)header, "a");
    (void)sprintf((char *)header + 124, "%011zo", size);
    (void)sprintf((char *)header + 148, "        %ca", type); /* and a link's short target */
    (void)sprintf((char *)header + 257, "ustar  ");
    unsigned sum = 0;
    for (size_t i = 0; i < TAR_BLOCK_BYTES; i++)
        sum += header[i];
    (void)sprintf((char *)header + 148, "%06o", sum);
}

/* Links with GNU's long targets, whose frames are joined to spare compressing them all. */
LIMIT(the_size_of_names, "All the names and link targets of such an archive", "128 MiB", ONLY_PAST,
      VFS_ERROR_LIMIT, "names|limit of 128 MiB")
{
    need_speed();
    need("archive");
    need("zstd");
    const size_t target_bytes = 512 * KIB;
    size_t size = target_bytes + 2 * TAR_BLOCK_BYTES;
    uint8_t *entry = scratch(size);
    put_tar_header(entry, 'K', target_bytes);
    memset(entry + TAR_BLOCK_BYTES, 'a', target_bytes - 1); /* the name has the other byte */
    put_tar_header(entry + size - TAR_BLOCK_BYTES, '2', 0);
    OK(vfs_save(start("[device zstd]\nblock_size = 1M\n"), "zstd:disk", "frame", entry, size));
    Bytes frame = get_bytes("frame");
    size_t count = 128 * MIB / target_bytes + excess;
    Bytes tar = {scratch(count * frame.size), count * frame.size};
    for (size_t i = 0; i < count; i++)
        memcpy(tar.data + i * frame.size, frame.data, frame.size);
    put_bytes("links.tar.zst", tar.data, tar.size);
    return mount_capped("links.tar.zst");
}

LIMIT(a_wads_directory, "Files and folders in any other archive", "4,194,304", ONLY_PAST,
      VFS_ERROR_LIMIT, "limit of 4194304")
{
    size_t count = MOST_ENTRIES + excess;
    put_hollow("a.wad", joined(LITERAL("PWAD"), FIELDS(4, count, 4, 12)), 12 + 16 * count,
               (Bytes){0});
    return mount_capped("a.wad");
}

LIMIT(a_quake_paks_directory, "Files and folders in any other archive", "4,194,304", ONLY_PAST,
      VFS_ERROR_LIMIT, "limit of 4194304")
{
    size_t size = 64 * (MOST_ENTRIES + excess);
    put_hollow("a.pak", joined(LITERAL("PACK"), FIELDS(4, 12, 4, size)), 12 + size, (Bytes){0});
    return mount_capped("a.pak");
}

LIMIT(a_zips_directory, "A zip's directory", "1 GiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "directory|limit of 1 GiB")
{
    uint64_t size = GIB + excess;
    Bytes end = joined(LITERAL("PK\5\6"), FIELDS(4, 0, 2, 1, 2, 1, 4, size, 4, 0, 2, 0));
    put_hollow("a.zip", LITERAL("PK\1\2"), size + end.size, end);
    return mount_capped("a.zip");
}

LIMIT(a_zips_password, "The password in `zip.password_file`", "4,096 bytes", BOTH_SIDES,
      VFS_ERROR_LIMIT, "password|limit of 4096 bytes")
{
    put_text("secret", repeated("a", 4 * KIB + excess));
    Vfs *vfs = start("[device zip]\npassword_file = secret\n");
    Bytes zip = ZIP_OF({.name = "a", .text = ""});
    cap();
    return verdict(mount_zip(vfs, zip));
}

LIMIT(a_chain_of_links, "Links followed for one path in an archive", "40", BOTH_SIDES,
      VFS_ERROR_NOT_FOUND, "more than 40 links")
{
    size_t count = 40 + excess;
    ZipItem *items = scratch((count + 1) * sizeof *items);
    for (size_t i = 0; i <= count; i++)
        items[i] = (ZipItem){.name = text("%zu", i),
                             .text = text("%zu", i + 1),
                             .unix_mode = i < count ? UNIX_LINK_MODE : 0};
    Vfs *vfs = start("");
    OK(mount_zip(vfs, build_zip(items, count + 1, (ZipLayout){0})));
    cap();
    return verdict(vfs_stat(vfs, NULL, "0", &(VfsStat){0}));
}

LIMIT(what_a_7z_keeps, "What `archive` keeps decoded", "16 MiB, then 256 GiB on a drive",
      BOTH_SIDES, VFS_ERROR_LIMIT, "archive.cache_size|archive.spill_size")
{
    need("archive");
    put_text("a", repeated("a", 3 * KIB + excess));
    SHELL("7zz a -bso0 a.7z a");
    Vfs *vfs =
        start("[device archive]\ncache_size = 1K\nspill_size = 2K\n[mount a]\nsource = a.7z\n");
    cap();
    return verdict(vfs_verify(vfs, NULL, "a.7z"));
}

static Verdict load_from_7z(Bytes archive)
{
    need("archive");
    put_bytes("a.7z", archive.data, archive.size);
    Vfs *vfs = start("[mount a]\nsource = a.7z\n");
    cap();
    return verdict(vfs_load(vfs, NULL, "a", &(VfsBlob){0}));
}

LIMIT(a_7z_dictionary, "A 7z's dictionary or PPMd model", "256 MiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "limit of 256 MiB|archive.dictionary_limit")
{
    return load_from_7z(sevenzip_claiming(256 * MIB + excess, DICTIONARY_OF_3_GIB));
}

LIMIT(a_ppmd_model, "A 7z's dictionary or PPMd model", "256 MiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "limit of 256 MiB|archive.dictionary_limit")
{
    Bytes header = joined(LITERAL("\1\4\6\0\1\x09\1\0\7\x0B\1\0\1\x23\3\4\1\5\6"),
                          FIELDS(4, 256 * MIB + excess));
    header = joined(header, LITERAL("\x0C\1\0\0" SEVENZIP_ONE_FILE));
    return load_from_7z(sevenzip_of(LITERAL("\0"), header));
}

LIMIT(a_7z_header, "A 7z's table of files", "256 MiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "table of files|limit of 256 MiB")
{
    return load_from_7z(sevenzip_with_header_claiming(256 * MIB + excess));
}

/* Each folder holds the next one twice. */
LIMIT(shared_iso_records, "An ISO's folders, counted each time they are reached",
      "4 times its size", ONLY_PAST, VFS_ERROR_LIMIT, "limit of 4 times its size")
{
    need("archive");
    Iso iso = iso_start(false);
    for (uint32_t sector = ISO_ROOT; sector < ISO_ROOT + 30 + excess; sector++) {
        iso_add(&iso, (IsoRecord){"A", sector + 1, ISO_SECTOR_BYTES, .flags = ISO_FOLDER});
        iso_add(&iso, (IsoRecord){"B", sector + 1, ISO_SECTOR_BYTES, .flags = ISO_FOLDER});
        iso_enter(&iso, sector + 1);
    }
    put_bytes("a.iso", iso.bytes.data, iso.bytes.size);
    return mount_capped("a.iso");
}

Bytes zstd_claiming(unsigned power)
{
    return joined(FIELDS(4, 0xFD2FB528, 1, 0, 1, (power - 10) << 3, 3, 5 << 3 | 1),
                  LITERAL("hello"));
}

Bytes lzma_claiming(unsigned power)
{
    return joined(FIELDS(1, 0x5D, 4, 1U << power, 8, UINT64_MAX),
                  LITERAL("\x00\x34\x19\x49\xee\x8e\x68\x21\xff\xff\xff\xb9\xe0\x00\x00"));
}

static Verdict load_through(const char *filter, Bytes file)
{
    need(filter);
    put_bytes("a", file.data, file.size);
    Vfs *vfs = start("");
    VfsBlob blob;
    cap();
    Verdict result = verdict(vfs_load(vfs, text("%s:disk", filter), "a", &blob));
    vfs_blob_free(&blob);
    return result;
}

LIMIT(a_zstd_dictionary, "A compressed file's or a zip entry's dictionary", "256 MiB", BOTH_SIDES,
      VFS_ERROR_LIMIT, "dictionary|limit of 256 MiB")
{
    return load_through("zstd", zstd_claiming(28 + (unsigned)excess));
}

LIMIT(an_lzma_dictionary, "A compressed file's or a zip entry's dictionary", "256 MiB", BOTH_SIDES,
      VFS_ERROR_LIMIT, "dictionary|limit of 256 MiB")
{
    return load_through("lzma", lzma_claiming(28 + (unsigned)excess));
}

LIMIT(a_zip_entrys_dictionary, "A compressed file's or a zip entry's dictionary", "256 MiB",
      ONLY_PAST, VFS_ERROR_LIMIT, "dictionary|limit of 256 MiB")
{
    need("lzma");
    Bytes packed = FIELDS(2, 0, 2, 5, 1, 0x5D, 4, 256 * MIB + excess, 8, 0);
    Vfs *vfs = start("");
    OK(mount_zip(
        vfs,
        ZIP_OF({.name = "a", .text = "", .packed = packed, .method = 14, .claimed_size = GIB})));
    cap();
    return verdict(vfs_load(vfs, NULL, "a", &(VfsBlob){0}));
}

LIMIT(a_filters_block, "A block of a pak or a compression filter", "4 MiB", BOTH_SIDES,
      VFS_ERROR_CONFIG, "block_size|4M")
{
    need("lz4");
    Vfs *vfs = start("");
    cap();
    VfsStatus status = vfs_set_option(vfs, "lz4", "block_size", text("%zu", 4 * MIB + excess));
    return verdict(status == VFS_OK ? save(vfs, "lz4:memory", "a", "") : status);
}
