/* The memory that a patch takes at ten times a game's size. The game is mounted ten times, each
 * through a filter that flips other bits of its bytes. So no copy resembles another, each changes
 * between the versions as the game does, and none has to be written out. */
#include "versions.h"
#include "vfs_plugin.h"

#define COPIES 10
#define BASE "tenfold/base.vfs"
#define PATCH "tenfold/patch.vfs"

typedef struct Job {
    const char *folder;
    const char *output;
    const char *base; /* or NULL */
} Job;

typedef struct Copy {
    VfsFileDevice filter;
    char name[sizeof "copy255"]; /* of the filter, and of its folder in the tree */
    uint8_t mask;
} Copy;

static VfsStatus flip_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    uint8_t mask = ((const Copy *)file->layer->plugin->context)->mask;
    uint8_t *bytes = buffer;
    VfsStatus status = file->host->read(file->below, offset, buffer, size, got);
    size_t count = status == VFS_OK ? *got : 0;
    for (size_t i = 0; i < count; i++)
        bytes[i] ^= mask;
    return status;
}

static void mount_copy(Vfs *vfs, const char *folder, uint8_t number)
{
    static Copy copies[COPIES];
    Copy *copy = &copies[number];
    copy->mask = number;
    (void)snprintf(copy->name, sizeof copy->name, "copy%d", number);
    copy->filter = (VfsFileDevice){.struct_size = sizeof(VfsFileDevice),
                                   .name = copy->name,
                                   .roles = VFS_ROLE_FILTER,
                                   .threading = VFS_THREADING_FULL,
                                   .read = flip_read};
    must(vfs_add_device(vfs, &copy->filter, copy));
    char devices[NAME_BYTES];
    (void)snprintf(devices, sizeof devices, "%s:disk", copy->name);
    VfsMountOptions options = {.struct_size = sizeof options, .devices = devices, .at = copy->name};
    must(vfs_mount(vfs, folder, &options, NULL));
}

static void pack_copies(const void *argument)
{
    const Job *job = argument;
    Vfs *vfs = fresh_vfs();
    for (uint8_t number = 0; number < COPIES; number++)
        mount_copy(vfs, job->folder, number);
    pack_by_default(vfs, "tree://", job->output, job->base);
}

void bench_patch_memory(const Pair *pair)
{
    pair_choose(pair);
    run_script("rm -rf tenfold");
    time_child(pack_copies, &(Job){pair->old, BASE, NULL}, NULL);
    double peak_mb = 0;
    double ms = time_child(pack_copies, &(Job){pair->new, PATCH, BASE}, &peak_mb);
    /* The first copy has no bit flipped. */
    run_script("vfs -q -m " BASE " -m " PATCH " extract tenfold copy0; diff -r tenfold/copy0 $new");
    heading("A patch at ten times the size", "");
    printf("  %s: %.0f MB on a base of %.0f MB, made in %.1f s\n", pair->name,
           (double)file_bytes(PATCH) / 1e6, (double)file_bytes(BASE) / 1e6, ms / 1e3);
    verdict("peak memory", peak_mb, " MB", AT_MOST, 512);
    run_script("rm -r tenfold");
}
