/* Random and tiny reads inside one large file. libzip cannot seek in a deflated entry. */
#include "bench.h"

#include <physfs.h>
#include <string.h>

#define ROUNDS 3
#define NAME "large.bin"
#define PIECE_BYTES 4096

static const GameFile large = {.path = (char[]){NAME}};

static double time_random_reads(const Reader *reader, void *opened, const VfsBlob *expected,
                                int count)
{
    char piece[PIECE_BYTES];
    uint64_t seed = 1;
    double start = now_ms();
    for (int i = 0; i < count; i++) {
        uint64_t offset = next_random(&seed) % (expected->size - sizeof piece);
        reader->read_at(opened, offset, piece, sizeof piece);
        if (memcmp(piece, (const char *)expected->data + offset, sizeof piece) != 0)
            die("a random read gave the wrong bytes");
    }
    return (now_ms() - start) / count;
}

/* One of the files is NULL. The calls are direct, since a Reader's would be much of the time. */
static double time_tiny_reads(VfsFile *ours, PHYSFS_File *theirs, const VfsBlob *content)
{
    const uint32_t *expected = content->data;
    size_t count = content->size / sizeof *expected;
    double start = now_ms();
    for (size_t i = 0; i < count; i++) {
        uint32_t word = 0;
        size_t got = 0;
        bool was_read = ours ? vfs_read(ours, &word, sizeof word, &got) == VFS_OK
                             : PHYSFS_readBytes(theirs, &word, sizeof word) > 0;
        if (!was_read || word != expected[i])
            die("a 4-byte read gave the wrong bytes");
    }
    return (now_ms() - start) / (double)count;
}

static void make_archives(const VfsBlob *content)
{
    write_file("large", NAME, content->data, content->size);
    run_script("rm -f large.zip; zip -6qj large.zip large/" NAME "; vfs -q pack large large.vfs");
}

static void time_through(const char *devices, const VfsBlob *content, double physfs_ms)
{
    VfsFile *ours = NULL;
    double best_ms = 0;
    must(vfs_save(shared_vfs(), devices, "large.filtered", content->data, content->size));
    for (int round = 0; round < ROUNDS; round++) {
        must(vfs_open(shared_vfs(), devices, "large.filtered", VFS_READ, &ours));
        keep_least(&best_ms, time_random_reads(&libvfs_reader, ours, content, 5000));
        must(vfs_close(ours));
    }
    char what[80];
    (void)snprintf(what, sizeof what, "random reads through %s, at %.1f us", devices,
                   best_ms * 1e3);
    verdict(what, physfs_ms / best_ms, "x", AT_LEAST, 75);
}

void bench_large_file(const char *path)
{
    VfsBlob content;
    must(vfs_load(shared_vfs(), "disk", path, &content));
    make_archives(&content);
    void *pak = libvfs_reader.mount("large.vfs");
    void *zip = physfs_reader.mount("large.zip");

    double random_ms[2] = {0};
    double tiny_ms[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        void *theirs = physfs_reader.open(zip, &large);
        void *ours = libvfs_reader.open(pak, &large);
        physfs_reader.start_buffering(theirs);
        keep_least(&tiny_ms[0], time_tiny_reads(NULL, theirs, &content));
        keep_least(&tiny_ms[1], time_tiny_reads(ours, NULL, &content));
        PHYSFS_setBuffer(theirs, 0);
        keep_least(&random_ms[0], time_random_reads(&physfs_reader, theirs, &content, 50));
        keep_least(&random_ms[1], time_random_reads(&libvfs_reader, ours, &content, 5000));
        PHYSFS_close(theirs);
        must(vfs_close(ours));
    }

    heading("Inside one large file", "                          PhysicsFS      pak");
    printf("  random 4 KiB read (us) %10.0f %8.1f\n", random_ms[0] * 1e3, random_ms[1] * 1e3);
    printf("  4-byte read (ns)       %10.1f %8.1f\n", tiny_ms[0] * 1e6, tiny_ms[1] * 1e6);
    verdict("random reads", random_ms[0] / random_ms[1], "x", AT_LEAST, 75);
    verdict("4-byte reads, over buffered PhysicsFS", tiny_ms[0] / tiny_ms[1], "x", AT_LEAST, 2);
    time_through("crypto:disk", &content, random_ms[0]);
    time_through("zstd:disk", &content, random_ms[0]);
    physfs_reader.unmount(zip);
    libvfs_reader.unmount(pak);
    vfs_blob_free(&content);
}
