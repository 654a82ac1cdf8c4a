/* Archives above a filter that can only decode forwards. */
#include "../plugins/zip_builder.h"
#include "vfs_plugin.h"

#define FILE_COUNT 20
#define FILE_BYTES 40000

typedef struct Tally {
    uint64_t position;
    uint64_t decoded_bytes;
    bool decrypts;
} Tally;

static VfsStatus forward_open(VfsHandle *file, const char *path)
{
    file->seek_is_costly = true;
    file->is_decrypted = ((const Tally *)file->layer->plugin->context)->decrypts;
    return vfs_open_below(file, path);
}

static VfsStatus forward_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    Tally *tally = file->layer->plugin->context;
    VfsStatus status = file->host->read(file->below, offset, buffer, size, got);
    tally->decoded_bytes += offset + *got - (offset < tally->position ? 0 : tally->position);
    tally->position = offset + *got;
    return status;
}

/* Loads the files last to first, and gives how many times over the archive was decoded. */
static uint64_t passes_over(const char *path, const char *device, const char *options,
                            bool decrypts)
{
    static const VfsFileDevice forward = {.struct_size = sizeof forward,
                                          .name = "forward",
                                          .roles = VFS_ROLE_FILTER,
                                          .open = forward_open,
                                          .read = forward_read};
    Tally *tally = scratch(sizeof *tally);
    *tally = (Tally){.decrypts = decrypts};
    Vfs *vfs = start(options);
    OK(vfs_add_device(vfs, &forward, tally));
    OK(vfs_mount(vfs, path, &(VfsMountOptions){.devices = text("%s:forward:disk", device)}, NULL));
    for (size_t i = FILE_COUNT; i-- > 0;)
        CHECK(holds(vfs, NULL, text("%02zu", i), make_bytes(TEXTURE_NOISE, FILE_BYTES, i + 1)));
    return tally->decoded_bytes / get_bytes(path).size;
}

static void put_files(void)
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        put_bytes(text("in/%02zu", i), make_bytes(TEXTURE_NOISE, FILE_BYTES, i + 1).data,
                  FILE_BYTES);
}

TEST(any_archive_reads_a_costly_container_once)
{
    NEEDS("zip");
    put_files();
    OK(pack(start(""), "in", "a.vfs", "none"));
    SHELL("cd in && zip -q0 ../a.zip *");
    CHECK_EQUAL(passes_over("a.vfs", "pak", "", false), 1);
    CHECK_EQUAL(passes_over("a.zip", "zip", "", false), 1);
    CHECK_EQUAL(passes_over("a.zip", "zip", "", true), 1);
}

TEST(a_copy_goes_on_in_a_file_unless_it_was_decrypted)
{
    NEEDS("archive");
    put_files();
    SHELL("cd in && tar -cf ../a.tar *");
    const char *little_memory = "[device archive]\ncache_size = 300K\n";
    CHECK_EQUAL(passes_over("a.tar", "archive", little_memory, false), 1);
    CHECK(passes_over("a.tar", "archive", little_memory, true) > 3);
    CHECK(passes_over("a.tar", "archive", text("%sspill_size = 300K\n", little_memory), false) > 1);
}
