/* Parts of a zip's entries: checked first, and the same bytes when they are read again. */
#include "vfs_plugin.h"
#include "zip_builder.h"

#include <stdatomic.h>

#define LARGE_BYTES 1300000 /* too large to be decoded anew at each open */
#define PIECE_BYTES 100000

/* Changes that show when the entry is read again. Noise is stored even inside deflate. */
static const char *const writers[] = {"zip -0", "zip -1", "zip -0 -P sesame",
                                      "7zz a -mm=Copy -mem=AES128 -psesame",
                                      "7zz a -mx1 -mem=AES256 -psesame"};

/* The zip is mounted from memory, so that a test can change it with no other device noticing. */
static Vfs *start_on(Bytes zip)
{
    Vfs *vfs = start("[device zip]\npassword = sesame\n");
    VfsMemoryArchive archive = {.struct_size = sizeof archive, .data = zip.data, .size = zip.size};
    OK(vfs_mount_memory(vfs, &archive, NULL, NULL));
    return vfs;
}

static VfsFile *open_entry(Vfs *vfs, unsigned flags)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, NULL, "file", VFS_READ | flags, &file));
    return file;
}

static VfsStatus read_in_pieces(VfsFile *file)
{
    uint8_t *piece = scratch(PIECE_BYTES);
    VfsStatus status = VFS_OK;
    for (size_t offset = 0; status == VFS_OK && offset < LARGE_BYTES; offset += PIECE_BYTES)
        status = vfs_read_at(file, offset, piece, PIECE_BYTES, NULL);
    return status;
}

TEST(an_entry_that_changes_after_its_check_gives_its_old_bytes_or_an_error)
{
    NEEDS("gzip");
    NEEDS("crypto");
    Bytes content = joined(make_bytes(TEXTURE_NOISE, LARGE_BYTES - 50000, 1),
                           make_bytes(TEXTURE_PROSE, 50000, 1));
    uint8_t *buffer = scratch(3 * PIECE_BYTES);
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(writers); i++) {
        Bytes zip = zipped_by(writers[i], content);
        Vfs *vfs = start_on(zip);
        OK(vfs_read_at(open_entry(vfs, 0), 0, buffer, 1, NULL));
        zip.data[zip.size / 2] ^= 1;
        FAILS(read_in_pieces(open_entry(vfs, 0)), IO, "differ from those that were checked");
        VfsFile *file = open_entry(vfs, 0);
        for (int step = 0; step < 40; step++) {
            size_t offset = content.size / 3 + random_below(&seed, content.size / 3);
            size_t size = 1 + random_below(&seed, step % 2 ? 5000 : 3 * PIECE_BYTES);
            if (vfs_read_at(file, offset, buffer, size, NULL) == VFS_OK)
                CHECK(memcmp(buffer, content.data + offset, size) == 0);
        }
        zip.data[zip.size / 2] ^= 1;
        check_random_reads(vfs, NULL, "file", content, 30);
    }
}

TEST(a_whole_load_does_not_vouch_for_parts_that_are_read_later)
{
    Bytes content = make_bytes(TEXTURE_NOISE, LARGE_BYTES, 1);
    Bytes zip = ZIP_OF({"file", .content = content});
    Vfs *vfs = start_on(zip);
    CHECK(holds(vfs, NULL, "file", content));
    zip.data[1000] ^= 1;
    FAILS(vfs_read(open_entry(vfs, 0), scratch(2000), 2000, NULL), DAMAGED, "fails its CRC");
}

static VfsStatus count_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got)
{
    atomic_fetch_add((atomic_size_t *)file->layer->plugin->context, size);
    return file->host->read(file->below, offset, buffer, size, got);
}

TEST(one_read_of_a_whole_stored_entry_fetches_it_once_although_workers_are_idle)
{
    static const VfsFileDevice counter = {.struct_size = sizeof counter,
                                          .name = "counter",
                                          .roles = VFS_ROLE_FILTER,
                                          .threading = VFS_THREADING_FULL,
                                          .read = count_read};
    static atomic_size_t read_bytes;
    Bytes content = make_bytes(TEXTURE_NOISE, 2 * (size_t)LARGE_BYTES, 1);
    Bytes zip = ZIP_OF({"file", .content = content});
    put_bytes("a.zip", zip.data, zip.size);
    Vfs *vfs = start("[workers]\ncount = 2\n");
    OK(vfs_add_device(vfs, &counter, &read_bytes));
    OK(vfs_mount(vfs, "a.zip", &(VfsMountOptions){.devices = "zip:counter:disk"}, NULL));
    uint8_t *buffer = scratch(content.size);
    OK(vfs_read(open_entry(vfs, 0), buffer, content.size, NULL));
    CHECK(memcmp(buffer, content.data, content.size) == 0);
    CHECK(read_bytes < content.size + LARGE_BYTES);
}

TEST(deferred_damage_is_reported_by_the_last_read_and_is_not_given_to_others)
{
    NEEDS("crypto");
    Bytes content = make_bytes(TEXTURE_NOISE, LARGE_BYTES, 1);
    const char *const storing[] = {writers[0], writers[2], writers[3]};
    for (size_t i = 0; i < COUNT(storing); i++) {
        Bytes zip = flipped(zipped_by(storing[i], content), 1000);
        Vfs *vfs = start_on(zip);
        OK(vfs_read(open_entry(vfs, VFS_DEFER_CHECKS), scratch(2000), 2000, NULL));
        FAILS(vfs_read(open_entry(vfs, 0), scratch(2000), 2000, NULL), DAMAGED, "is damaged");
        FAILS(read_in_pieces(open_entry(start_on(zip), VFS_DEFER_CHECKS)), DAMAGED, "is damaged");
    }
}

TEST(a_second_deferred_pass_is_checked_like_the_first)
{
    Bytes zip = ZIP_OF({"file", .content = make_bytes(TEXTURE_NOISE, LARGE_BYTES, 1)});
    VfsFile *file = open_entry(start_on(zip), VFS_DEFER_CHECKS);
    OK(read_in_pieces(file));
    OK(read_in_pieces(file));
    zip.data[1000] ^= 1;
    FAILS(read_in_pieces(file), DAMAGED, "fails its CRC");
}

/* Probing reads the inner zip unchecked. Its directory has no checksum of its own. */
TEST(a_damaged_zip_inside_a_zip_does_not_mount)
{
    Bytes inner = ZIP_OF({"name", .content = make_bytes(TEXTURE_NOISE, LARGE_BYTES, 1)});
    Bytes zip = ZIP_OF({"file", .content = inner});
    const uint8_t *name = memmem(zip.data + LARGE_BYTES, zip.size - LARGE_BYTES, "name", 4);
    CHECK(name != NULL);
    VfsMountOptions options = {.devices = "tree"};
    OK(vfs_mount(start_on(zip), "file", &options, NULL));
    Vfs *vfs = start_on(flipped(zip, (size_t)(name - zip.data)));
    FAILS(vfs_mount(vfs, "file", &options, NULL), DAMAGED, "fails its CRC");
}
