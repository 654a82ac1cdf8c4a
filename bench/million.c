/* A pak of a million files. They come from a device that makes them up, which spares the disk. */
#include "bench.h"
#include "vfs_plugin.h"

#include <malloc.h>

#define SOURCE "million://"
#define FAN_OUT 1000 /* folders, and files in each */
#define FILE_BYTES 256
#define ROUNDS 21

/* Each file is its own path, over and over. */
static VfsStatus made_up_open(VfsHandle *file, const char *path)
{
    size_t path_bytes = strlen(path);
    if (!strstr(path, ".txt"))
        return VFS_ERROR_IS_FOLDER;
    for (size_t i = 0; i < FILE_BYTES; i++)
        ((char *)file->state)[i] = path[i % path_bytes];
    return VFS_OK;
}

static VfsStatus made_up_size(VfsHandle *file, uint64_t *out)
{
    (void)file;
    *out = FILE_BYTES;
    return VFS_OK;
}

static VfsStatus made_up_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    if ((*got = vfs_part_size(FILE_BYTES, offset, size)) > 0)
        memcpy(buffer, (const char *)file->state + offset, *got);
    return VFS_OK;
}

static VfsStatus made_up_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    VfsStatus status = VFS_OK;
    for (int i = 0; i < FAN_OUT && status == VFS_OK; i++) {
        char name[32];
        int bytes = snprintf(name, sizeof name, path[0] ? "asset-%03d.txt" : "folder-%03d", i);
        status = layer->host->list_add(out, name, (size_t)bytes,
                                       path[0] ? VFS_KIND_FILE : VFS_KIND_FOLDER, NULL);
    }
    return status;
}

static VfsMatch made_up_claim(const char *location)
{
    return strcmp(location, SOURCE) == 0 ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static const VfsFileDevice made_up_device = {.struct_size = sizeof(VfsFileDevice),
                                             .name = "million",
                                             .roles = VFS_ROLE_SOURCE,
                                             .threading = VFS_THREADING_FULL,
                                             .handle_bytes = FILE_BYTES,
                                             .open = made_up_open,
                                             .size = made_up_size,
                                             .read = made_up_read,
                                             .list = made_up_list,
                                             .claim = made_up_claim};

static void pack_million(const void *argument)
{
    must(vfs_add_device(shared_vfs(), &made_up_device, NULL));
    pack_by_default(shared_vfs(), SOURCE, argument, NULL);
}

static double heap_mb(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / 1e6;
}

void bench_million_entries(void)
{
    double peak_mb = 0;
    (void)remove("million.vfs"); /* or its blocks would be reused */
    double pack_ms = time_child(pack_million, "million.vfs", &peak_mb);
    double total_ms = 0;
    double most_mb = 0;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        char path[64];
        char buffer[FILE_BYTES];
        int bytes = snprintf(path, sizeof path, "folder-%03d/asset-%03d.txt",
                             (int)(next_random(&seed) % FAN_OUT), round);
        double before_mb = heap_mb();
        double start = now_ms();
        void *mounted = libvfs_reader.mount("million.vfs");
        read_file(&libvfs_reader, mounted, &(GameFile){.path = path, .size = FILE_BYTES}, buffer);
        total_ms += now_ms() - start;
        most_mb = heap_mb() - before_mb > most_mb ? heap_mb() - before_mb : most_mb;
        libvfs_reader.unmount(mounted);
        if (memcmp(buffer, path, (size_t)bytes) != 0)
            die("%s has the wrong bytes", path);
    }
    heading("A million entries", "");
    printf("  packed in %.0f ms\n", pack_ms);
    verdict("peak memory of packing", peak_mb, " MB", AT_MOST, 256 + 200);
    verdict("mount and read one file, mean", total_ms / ROUNDS, " ms", AT_MOST, 1);
    verdict("memory for that", most_mb, " MB", AT_MOST, 2);
}
