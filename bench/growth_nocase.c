/* Work through nocase at ten times its size: the processor time may grow no faster than that. */
#include "bench.h"
#include "vfs_bytes.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#define FACTOR 10
#define ROUNDS 3
#define FOLDER "growth/nocase"
#define DISK "nocase:disk"
#define TREE "nocase:tree"
#define DEEP_LOOKUPS 2000
#define DEEP_SAVES 200
#define PAK_HEADER_BYTES 12
#define PAK_NAME_BYTES 56
#define PAK_ENTRY_BYTES 64

typedef struct Work {
    const char *name;
    size_t usual_size;
    void (*before)(Vfs *vfs, size_t size); /* is not timed; may be NULL */
    void (*run)(Vfs *vfs, size_t size);
} Work;

/* It lasts until the next call but one. */
VFS_PRINTF(1, 2) static const char *path_of(const char *format, ...)
{
    static char paths[2][VFS_MAX_PATH_BYTES];
    static size_t turn;
    char *path = paths[turn++ % 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path, sizeof *paths, format, arguments);
    va_end(arguments);
    return path;
}

static void expect(Vfs *vfs, const char *devices, const char *path, VfsStatus expected)
{
    VfsStat stat;
    if (vfs_stat(vfs, devices, path, &stat) != expected)
        die("nocase gave the wrong answer for %s", path);
}

/* ---- One large folder ---- */

static void fill(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_through(vfs, "disk", path_of("cache/shader%zu", i), "", 0);
}

static void look_then_save_through(Vfs *vfs, const char *devices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect(vfs, DISK, path_of("Cache/Shader%zu", i), VFS_ERROR_NOT_FOUND);
        write_through(vfs, devices, path_of("cache/shader%zu", i), "", 0);
    }
}

static void look_then_save(Vfs *vfs, size_t count)
{
    look_then_save_through(vfs, DISK, count);
}

static void look_while_another_saves(Vfs *vfs, size_t count)
{
    look_then_save_through(vfs, "disk", count);
}

static void save_in_new_folders(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect(vfs, DISK, path_of("Slot%zu/State", i), VFS_ERROR_NOT_FOUND);
        write_through(vfs, DISK, path_of("slot%zu/state", i), "", 0);
    }
}

static void hit_and_miss(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect(vfs, DISK, path_of("Cache/Shader%zu", i), VFS_OK);
        expect(vfs, DISK, path_of("Cache/Missing%zu", i), VFS_ERROR_NOT_FOUND);
    }
}

static void list(Vfs *vfs, size_t count)
{
    VfsListing listing;
    must(vfs_list(vfs, DISK, "Cache", &listing));
    if (listing.count != count)
        die("nocase listed %zu names of %zu", listing.count, count);
    vfs_listing_free(&listing);
}

static void look_then_rename(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect(vfs, DISK, path_of("Cache/Old%zu", i), VFS_ERROR_NOT_FOUND);
        must(vfs_rename(vfs, DISK, path_of("Cache/Shader%zu", i), path_of("Cache/Old%zu", i)));
    }
}

static void look_then_remove(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect(vfs, DISK, path_of("Cache/Shader%zu", i), VFS_OK);
        must(vfs_remove(vfs, DISK, path_of("Cache/Shader%zu", i)));
    }
}

/* On the RAM disk, since a process has few descriptors. */
static void write_all_at_once(Vfs *vfs, size_t count)
{
    VfsFile **files = allocate(count * sizeof(VfsFile *));
    for (size_t i = 0; i < count; i++)
        must(vfs_open(vfs, "nocase:memory", path_of("cache/shader%zu", i), VFS_WRITE, &files[i]));
    for (size_t i = 0; i < count; i++)
        must(vfs_close(files[i]));
    free((void *)files);
}

/* ---- One deep path ---- */

static const char *deep_path(const char *name, size_t depth)
{
    const char *path = name;
    for (size_t i = 0; i < depth; i++)
        path = path_of("%s/%s", path, name);
    return path;
}

static void dig(Vfs *vfs, size_t depth)
{
    write_through(vfs, "disk", deep_path("deep", depth), "", 0);
}

static void look_deep(Vfs *vfs, size_t depth)
{
    const char *path = deep_path("DEEP", depth);
    for (size_t i = 0; i < DEEP_LOOKUPS; i++)
        expect(vfs, DISK, path, VFS_OK);
}

static void save_deep_in_tree(Vfs *vfs, size_t depth)
{
    must(vfs_mount(vfs, FOLDER, &(VfsMountOptions){.writable = true}, NULL));
    const char *path = deep_path("DEEP", depth);
    for (size_t i = 0; i < DEEP_SAVES; i++)
        write_through(vfs, TREE, path, "", 0);
}

/* ---- Many mods ---- */

/* A Quake PAK of two empty files: one in a folder of its own, and one in a folder that all have. */
static void make_paks(Vfs *vfs, size_t count)
{
    (void)vfs;
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[PAK_HEADER_BYTES + 2 * PAK_ENTRY_BYTES] = "PACK";
        char *names = (char *)bytes + PAK_HEADER_BYTES;
        vfs_put_number(vfs_put_number(bytes + 4, PAK_HEADER_BYTES, 4),
                       sizeof bytes - PAK_HEADER_BYTES, 4);
        (void)snprintf(names, PAK_NAME_BYTES, "mod%zu/manifest", i);
        (void)snprintf(names + PAK_ENTRY_BYTES, PAK_NAME_BYTES, "%s/map%zu",
                       i % 2 ? "maps" : "Maps", i);
        write_file(FOLDER, path_of("mod%zu", i), bytes, sizeof bytes);
    }
}

static void make_mod_folders(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_through(vfs, "disk", path_of("mod%zu/mod%zu/manifest", i, i), "", 0);
}

static VfsMount *mount_mod(Vfs *vfs, size_t number, int priority)
{
    VfsMount *mount = NULL;
    VfsMountOptions options = {.struct_size = sizeof options, .priority = priority};
    must(vfs_mount(vfs, path_of(FOLDER "/mod%zu", number), &options, &mount));
    return mount;
}

static void mount_and_look(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mount_mod(vfs, i, 0);
        expect(vfs, TREE, path_of("Mod%zu/Manifest", i), VFS_OK);
    }
}

static void mount_below_and_miss(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mount_mod(vfs, i, -(int)i);
        expect(vfs, TREE, path_of("Mod%zu/Icon", i), VFS_ERROR_NOT_FOUND);
    }
}

static void mount_and_look_in_shared_folder(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mount_mod(vfs, i, 0);
        expect(vfs, TREE, path_of("MAPS/MAP%zu", i), VFS_OK);
    }
}

static void mount_all_then_look(Vfs *vfs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mount_mod(vfs, i, 0);
    for (size_t i = 0; i < count; i++)
        expect(vfs, TREE, path_of("Mod%zu/Manifest", i), VFS_OK);
}

static void unmount_and_look(Vfs *vfs, size_t count)
{
    VfsMount **mounts = allocate(count * sizeof(VfsMount *));
    for (size_t i = 0; i < count; i++)
        mounts[i] = mount_mod(vfs, i, 0);
    for (size_t i = count; i-- > 0;) {
        expect(vfs, TREE, path_of("Mod%zu/Manifest", i), VFS_OK);
        must(vfs_unmount(vfs, mounts[i]));
    }
    free((void *)mounts);
}

static const Work works[] = {
    {"look, then save", 600, NULL, look_then_save},
    {"look while another stack saves", 600, NULL, look_while_another_saves},
    {"look, then save in a new folder", 300, NULL, save_in_new_folders},
    {"hits and misses in one folder", 600, fill, hit_and_miss},
    {"list one folder", 600, fill, list},
    {"look, then rename", 300, fill, look_then_rename},
    {"look, then remove", 600, fill, look_then_remove},
    {"write with all files open", 600, NULL, write_all_at_once},
    {"lookups at this depth", 20, dig, look_deep},
    {"saves at this depth", 20, dig, save_deep_in_tree},
    {"mount a pak, then look", 200, make_paks, mount_and_look},
    {"mount a pak below, then miss", 200, make_paks, mount_below_and_miss},
    {"mount a pak, then look in maps/", 200, make_paks, mount_and_look_in_shared_folder},
    {"mount all paks, then look in each", 200, make_paks, mount_all_then_look},
    {"look, then unmount a pak", 200, make_paks, unmount_and_look},
    {"mount a folder, then look", 200, make_mod_folders, mount_and_look}};

static double cost_of(const Work *work, size_t size)
{
    double best_ms = 0;
    for (int round = 0; round < ROUNDS; round++) {
        run_script("rm -rf " FOLDER "; mkdir -p " FOLDER);
        Vfs *vfs = fresh_vfs();
        must(vfs_set_option(vfs, "disk", "root", FOLDER));
        if (work->before)
            work->before(vfs, size);
        double start_ms = cpu_ms();
        work->run(vfs, size);
        keep_least(&best_ms, cpu_ms() - start_ms);
        vfs_destroy(vfs);
    }
    return best_ms;
}

void bench_growth_of_nocase(void)
{
    double worst = 0;
    heading("Through nocase, at one size and at ten times that, in ms of processor time",
            "                                       size       ms       ms  factor");
    for (const Work *work = works; work < works + sizeof works / sizeof *works; work++) {
        double usual_ms = cost_of(work, work->usual_size);
        double grown_ms = cost_of(work, work->usual_size * FACTOR);
        printf("  %-34s %6zu %8.1f %8.1f %7.1f\n", work->name, work->usual_size, usual_ms, grown_ms,
               grown_ms / usual_ms);
        worst = fmax(worst, grown_ms / usual_ms);
    }
    run_script("rm -r " FOLDER);
    verdict("growth of time through nocase, worst row", worst, "x", AT_MOST, 1.3 * FACTOR);
}
