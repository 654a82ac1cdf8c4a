/* A whole load ends alike whichever call makes it, also from a device whose size is wrong. */
#include "test.h"
#include "vfs_plugin.h"

typedef struct Claim {
    Bytes content;
    uint64_t stated_size;
    size_t failing_offset; /* past the content for none */
    size_t block_bytes;
    bool is_costly;
    bool is_doubtful;
} Claim;

static const Claim *claim_of(const VfsHandle *file)
{
    return file->layer->plugin->context;
}

static VfsStatus claim_open(VfsHandle *file, const char *path)
{
    (void)path;
    file->size_is_costly = claim_of(file)->is_costly;
    file->size_is_doubtful = claim_of(file)->is_doubtful;
    file->block_bytes = claim_of(file)->block_bytes;
    return VFS_OK;
}

static VfsStatus claim_size(VfsHandle *file, uint64_t *out)
{
    *out = claim_of(file)->stated_size;
    return VFS_OK;
}

static VfsStatus claim_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got)
{
    const Claim *claim = claim_of(file);
    *got = vfs_part_size(claim->content.size, offset, size);
    if (offset <= claim->failing_offset && claim->failing_offset < offset + *got)
        return vfs_fail(file->host, VFS_ERROR_DAMAGED, "a bad sector");
    if (*got > 0)
        memcpy(buffer, claim->content.data + offset, *got);
    return VFS_OK;
}

static const VfsFileDevice claim_device = {.struct_size = sizeof(VfsFileDevice),
                                           .name = "claim",
                                           .roles = VFS_ROLE_SOURCE,
                                           .threading = VFS_THREADING_FULL,
                                           .open = claim_open,
                                           .size = claim_size,
                                           .read = claim_read};

static Claim random_claim(uint64_t *seed, Bytes all)
{
    static const size_t sizes[] = {0, 1, 10, 1000, 65536, 70000, 700000};
    Claim claim = {.content = {all.data, sizes[random_below(seed, COUNT(sizes))]}};
    claim.stated_size = claim.content.size;
    if (random_below(seed, 2))
        claim.stated_size = sizes[random_below(seed, COUNT(sizes))];
    claim.failing_offset = random_below(seed, 5 * claim.content.size + 1);
    claim.block_bytes = 4096 * random_below(seed, 2);
    claim.is_costly = random_below(seed, 4) == 0;
    claim.is_doubtful = random_below(seed, 2) == 0;
    return claim;
}

TEST(an_asynchronous_load_ends_exactly_as_a_blocking_one)
{
    Bytes all = make_bytes(TEXTURE_NOISE, 700000, 1);
    uint8_t *buffer = scratch(all.size);
    Claim claim;
    Vfs *vfs = start("");
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_add_device(vfs, &claim_device, &claim));
    size_t failures = 0;
    for (uint64_t round = 1, seed = 1; round <= 300; round++) {
        claim = random_claim(&seed, all);
        VfsBlob blob;
        VfsStatus status = vfs_load(vfs, "claim", "file", &blob);
        const char *message = text("%s", status == VFS_OK ? "" : vfs_last_error());
        size_t size = blob.size;
        vfs_blob_free(&blob);
        failures += status != VFS_OK;
        if (status == VFS_OK)
            CHECK_EQUAL(size, claim.is_costly ? claim.content.size : claim.stated_size);

        VfsRequest request = {.operation = VFS_OP_LOAD, .devices = "claim", .path = "file"};
        if (round % 2) {
            request.buffer = buffer;
            request.size = all.size;
        }
        Kept kept = await(queue, request);
        CHECK_EQUAL(kept.result.status, status);
        CHECK_TEXT(kept.result.error ? kept.result.error : "", message);
        CHECK_EQUAL(kept.result.size, size);
        CHECK(size == 0 || memcmp(round % 2 ? buffer : kept.content.data, all.data, size) == 0);
    }
    CHECK(failures > 50 && failures < 250);
}

static VfsStatus take_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    (void)file, (void)offset, (void)buffer, (void)size;
    return VFS_OK;
}

TEST(an_append_does_not_pad_a_file_that_ends_early_with_zeroes)
{
    Claim claim = {make_bytes(TEXTURE_NOISE, 10, 1), .stated_size = 1000, .failing_offset = 10};
    VfsFileDevice device = claim_device;
    device.write = take_write;
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &device, &claim));
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, "claim", "file", VFS_APPEND, &file), DAMAGED, "truncated");
}
