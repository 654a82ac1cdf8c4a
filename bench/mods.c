/* Mods and patches: lookups with a thousand archives mounted, and the size of a delta. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>

#define ARCHIVES 1000
#define ROUNDS 3
#define INSERTED_BYTES 100

typedef struct ArchiveName {
    char text[NAME_BYTES];
} ArchiveName;

static ArchiveName name_of(size_t number, const char *suffix)
{
    ArchiveName name;
    (void)snprintf(name.text, sizeof name.text, "mods/%zu%s", number, suffix);
    return name;
}

/* The game's paths are dealt out among the archives. Each file holds its own path. */
static void make_archive(const Game *game, size_t number)
{
    ArchiveName folder = name_of(number, "");
    must(vfs_make_folder(shared_vfs(), "disk", folder.text));
    zip_t *zip = zip_open(name_of(number, ".zip").text, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (size_t i = number; zip && i < game->file_count + ARCHIVES; i += ARCHIVES) {
        const char *path = i < game->file_count ? game->files[i].path : "mod.txt";
        write_file(folder.text, path, path, strlen(path));
        zip_file_add(zip, path, zip_source_buffer(zip, path, strlen(path), 0), 0);
    }
    if (!zip || zip_close(zip) != 0)
        die("libzip cannot write %s.zip", folder.text);
    pack_by_default(shared_vfs(), folder.text, name_of(number, ".vfs").text, NULL);
}

typedef struct Timing {
    double mount_ms;
    double first_ns; /* a lookup in the first pass over the names, which builds the index */
    double lookup_ns;
} Timing;

static Timing time_archives(const Game *game, const Reader *reader, const char *suffix)
{
    static void *mounted[ARCHIVES];
    Timing best = {0};
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ms();
        for (size_t i = 0; i < ARCHIVES; i++)
            mounted[i] = reader->mount(name_of(i, suffix).text);
        keep_least(&best.mount_ms, now_ms() - start);
        for (int pass = 0; pass < 3; pass++) {
            double ns = time_lookups(game, reader, NULL) * 1e6 / (double)game->file_count;
            keep_least(pass == 0 ? &best.first_ns : &best.lookup_ns, ns);
        }
        for (size_t i = 0; i < ARCHIVES; i++)
            reader->unmount(mounted[i]);
    }
    return best;
}

static void print_timing(const char *label, Timing timing)
{
    printf("  %-16s %9.1f %16.0f %12.0f\n", label, timing.mount_ms, timing.first_ns,
           timing.lookup_ns);
}

void bench_many_archives(const Game *game)
{
    for (size_t i = 0; i < ARCHIVES; i++)
        make_archive(game, i);
    Timing peer = time_archives(game, &physfs_reader, ".zip");
    Timing paks = time_archives(game, &libvfs_reader, ".vfs");
    heading("1,000 archives mounted",
            "                   mount (ms)  first pass (ns)  lookup (ns)");
    print_timing("PhysicsFS, zips", peer);
    print_timing("libvfs, paks", paks);
    verdict("lookup over PhysicsFS", peer.lookup_ns / paks.lookup_ns, "x", AT_LEAST, 50);
}

void bench_patch(const char *path)
{
    VfsBlob old;
    must(vfs_load(shared_vfs(), "disk", path, &old));
    char *changed = allocate(old.size + INSERTED_BYTES);
    size_t middle = old.size / 2;
    uint64_t seed = 1;
    memcpy(changed, old.data, middle);
    for (size_t i = 0; i < INSERTED_BYTES; i++)
        changed[middle + i] = (char)next_random(&seed);
    memcpy(changed + middle + INSERTED_BYTES, (char *)old.data + middle, old.size - middle);
    run_script("rm -rf patching");
    write_file("patching/old", "file", old.data, old.size);
    write_file("patching/new", "file", changed, old.size + INSERTED_BYTES);
    pack_by_default(shared_vfs(), "patching/old", "patching/base.vfs", NULL);
    double start = now_ms();
    pack_by_default(shared_vfs(), "patching/new", "patching/patch.vfs", "patching/base.vfs");
    double pack_ms = now_ms() - start;

    VfsBlob patched;
    void *mounted = libvfs_reader.mount("patching/*.vfs");
    must(vfs_load(shared_vfs(), NULL, "file", &patched));
    if (patched.size != old.size + INSERTED_BYTES ||
        memcmp(patched.data, changed, patched.size) != 0)
        die("the patched file has the wrong bytes");
    libvfs_reader.unmount(mounted);
    heading("A patch for 100 bytes inserted into the middle of the large file", "");
    printf("  made in %.0f ms\n", pack_ms);
    verdict("size", (double)file_bytes("patching/patch.vfs") / 1000, " kB", AT_MOST, 16);
    vfs_blob_free(&patched);
    vfs_blob_free(&old);
    free(changed);
}
