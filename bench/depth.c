/* Walking a zip whose one file lies very deep. A walk hands out every folder's whole path, so its
 * size is the square of the depth: 2,000 folders are ten times 632. */
#include "bench.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <zip.h>

#define USUAL_DEPTH 632
#define GROWN_DEPTH 2000
#define ROUNDS 5
#define ZIP "deep.zip"

typedef struct Layout {
    const char *name;
    bool has_lower_mount;
    bool has_link; /* with one, a name that is missing is looked for a folder at a time */
} Layout;

static void add_entry(zip_t *zip, const char *name, const char *content, zip_uint32_t mode)
{
    zip_source_t *source = zip_source_buffer(zip, content, strlen(content), 0);
    zip_int64_t number = source ? zip_file_add(zip, name, source, 0) : -1;
    if (number < 0 || zip_file_set_external_attributes(zip, (zip_uint64_t)number, 0, ZIP_OPSYS_UNIX,
                                                       mode << 16) != 0)
        die("libzip cannot add to " ZIP);
}

static void make_zip(size_t depth, bool has_link)
{
    char path[VFS_MAX_PATH_BYTES];
    for (size_t i = 0; i < depth; i++)
        memcpy(path + 2 * i, "a/f", sizeof "a/f");
    zip_t *zip = zip_open(ZIP, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!zip)
        die("libzip cannot make " ZIP);
    add_entry(zip, path, "content", S_IFREG | 0644);
    if (has_link)
        add_entry(zip, "link", "a", S_IFLNK | 0777);
    if (zip_close(zip) != 0)
        die("libzip cannot write " ZIP);
}

static double time_walk(const Layout *layout, size_t depth)
{
    double best_ms = 0;
    make_zip(depth, layout->has_link);
    for (int round = 0; round < ROUNDS; round++) {
        void *lower = layout->has_lower_mount ? libvfs_reader.mount(ZIP) : NULL;
        void *mounted = libvfs_reader.mount(ZIP);
        double start = cpu_ms();
        if (libvfs_reader.count(mounted, "") != 1)
            die("the walk of " ZIP " found the wrong files");
        keep_least(&best_ms, cpu_ms() - start);
        libvfs_reader.unmount(mounted);
        if (lower)
            libvfs_reader.unmount(lower);
    }
    (void)remove(ZIP);
    return best_ms;
}

void bench_depth(void)
{
    static const Layout layouts[] = {
        {"alone", false, false}, {"above another", true, false}, {"and with a link", true, true}};
    heading("Walk a zip of 632 nested folders, then of 2,000, whose paths are ten times as much",
            "                    CPU ms   CPU ms  factor");
    double worst_factor = 0;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        double usual_ms = time_walk(&layouts[i], USUAL_DEPTH);
        double grown_ms = time_walk(&layouts[i], GROWN_DEPTH);
        printf("  %-15s %8.1f %8.1f %7.1f\n", layouts[i].name, usual_ms, grown_ms,
               grown_ms / usual_ms);
        worst_factor = fmax(worst_factor, grown_ms / usual_ms);
    }
    verdict("growth of time, worst row", worst_factor, "x", AT_MOST, 13);
}
