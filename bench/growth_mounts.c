/* Ten times the mounts: each way of mounting, asking and unmounting may take ten times as long. */
#include "bench.h"
#include "vfs_pak.h"

#include <dlfcn.h>
#include <physfs.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#define FACTOR 10
#define ROUNDS 4
#define ZIPS 500 /* these five are the usual counts */
#define SECTIONS 200
#define FOLDERS 50
#define ADD_ONS 100
#define CHAINED 30
#define FILES_PER_FOLDER 10
#define DROP_IN_LIBRARY BUILD_FOLDER "/install/lib/vfs-physfs/libphysfs.so.1"
#define PLACE "growth/mounts"

typedef struct Text {
    char text[NAME_BYTES];
} Text;

typedef struct Trial {
    Vfs *vfs;
    size_t count;
    VfsMount **mounts;
    double start_ms;
} Trial;

typedef struct Row {
    const char *name;
    size_t usual_count;
    void (*work)(Trial *trial); /* may call `start_clock` to leave out what came before */
} Row;

static Text VFS_PRINTF(1, 2) text_of(const char *format, ...)
{
    Text out;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

static void start_clock(Trial *trial)
{
    trial->start_ms = cpu_ms();
}

/* Takes each number below the count once, since the prime does not divide it. */
static size_t shuffled(const Trial *trial, size_t turn)
{
    return turn * 7919 % trial->count;
}

/* ---- The files. The usual ones are in the folder "0" of their kind, and the rest in "1". ---- */

static Text path_of(const char *kind, size_t usual_count, size_t number)
{
    return text_of(PLACE "/%s/%d/%zu.mod", kind, number >= usual_count, number);
}

static Text zip_of(size_t number)
{
    return path_of("zips", ZIPS, number);
}

static Text file_of(size_t number)
{
    return text_of("mod%zu/manifest", number);
}

static void make_zip(size_t number)
{
    const Text names[] = {file_of(number), text_of("maps/%zu", number), {"readme"}};
    zip_t *zip = zip_open(zip_of(number).text, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (size_t i = 0; zip && i < sizeof names / sizeof *names; i++)
        zip_file_add(zip, names[i].text, zip_source_buffer(zip, "x", 1, 0), 0);
    if (!zip || zip_close(zip) != 0)
        die("libzip cannot write %s", zip_of(number).text);
}

/* Each has a file of its neighbour's too. */
static void make_folder(size_t number)
{
    Text folder = path_of("folders", FOLDERS, number);
    write_file(folder.text, file_of(number).text, "x", 1);
    write_file(folder.text, file_of(number + 1).text, "x", 1);
    for (int i = 0; i < FILES_PER_FOLDER; i++)
        write_file(folder.text, text_of("maps/%zu-%d", number, i).text, "x", 1);
}

static void pack_version(size_t number, const char *output, const char *base)
{
    write_file(PLACE "/version", "number", &number, sizeof number);
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = PLACE "/version",
                              .output = output,
                              .codec = "none",
                              .threads = 1,
                              .bases = &base,
                              .base_count = base != NULL};
    must(vfs_pack(shared_vfs(), &options, NULL));
}

/* The bases' names sort last, so that every patch has to be moved above them. */
static void make_patches(void)
{
    const char *base = PLACE "/add-ons/0/base.mod";
    pack_version(0, base, NULL);
    for (size_t i = 0; i < (size_t)FACTOR * ADD_ONS; i++)
        pack_version(i + 1, path_of("add-ons", ADD_ONS, i).text, base);
    pack_version(0, PLACE "/chain/0/base.mod", NULL);
    for (size_t i = 0; i < (size_t)FACTOR * CHAINED; i++) {
        pack_version(i, PLACE "/full.vfs", NULL);
        pack_version(i + 1, path_of("chain", CHAINED, i).text, PLACE "/full.vfs");
    }
}

static void make_all(void)
{
    run_script("rm -rf " PLACE "; mkdir -p " PLACE "/zips/{0,1}");
    for (size_t i = 0; i < (size_t)FACTOR * ZIPS; i++)
        make_zip(i);
    for (size_t i = 0; i < (size_t)FACTOR * FOLDERS; i++)
        make_folder(i);
    make_patches();
}

/* ---- Archives, one by one ---- */

static void mount_zip(Trial *trial, size_t number, int priority, const char *at)
{
    VfsMountOptions options = {.struct_size = sizeof options, .priority = priority, .at = at};
    must(vfs_mount(trial->vfs, zip_of(number).text, &options, &trial->mounts[number]));
}

static void look_up(const Trial *trial, const char *path)
{
    VfsStat stat;
    must(vfs_stat(trial->vfs, NULL, path, &stat));
}

static void mount_on_top(Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        mount_zip(trial, i, 0, NULL);
}

static void mount_at_bottom(Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        mount_zip(trial, i, -(int)i, NULL);
}

static void mount_anywhere(Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        mount_zip(trial, i, (int)shuffled(trial, i), NULL);
}

static void mount_and_unmount(Trial *trial)
{
    mount_on_top(trial);
    for (size_t i = 0; i < trial->count; i++)
        must(vfs_unmount(trial->vfs, trial->mounts[shuffled(trial, i)]));
}

static void look_between_mounts(Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        VfsListing listing;
        mount_zip(trial, i, 0, NULL);
        look_up(trial, file_of(i / 2).text);
        must(vfs_list(trial->vfs, NULL, text_of("mod%zu", i).text, &listing));
        vfs_listing_free(&listing);
    }
}

static void look_under_mount_points(Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        mount_zip(trial, i, 0, text_of("mods/%zu", i).text);
        look_up(trial, text_of("mods/%zu/readme", i / 2).text);
    }
}

static void poll_change(VfsWatch *watch)
{
    VfsListing changed;
    must(vfs_watch_poll(watch, &changed));
    if (changed.count == 0)
        die("a change was not reported");
    vfs_listing_free(&changed);
}

static void poll_between_mounts(Trial *trial)
{
    VfsWatch *watch = NULL;
    must(vfs_watch(trial->vfs, NULL, &watch));
    for (size_t i = 0; i < trial->count; i++) {
        mount_zip(trial, i, 0, NULL);
        poll_change(watch);
    }
    for (size_t i = 0; i < trial->count; i++) {
        must(vfs_unmount(trial->vfs, trial->mounts[i]));
        poll_change(watch);
    }
}

/* ---- Many by one pattern ---- */

static void mount_all(const Trial *trial, const char *kind, size_t usual_count)
{
    VfsMountOptions options = {.struct_size = sizeof options};
    options.has_independent_patches = strcmp(kind, "chain") != 0;
    Text pattern = text_of(PLACE "/%s/%s/*", kind, trial->count == usual_count ? "0" : "*");
    must(vfs_mount(trial->vfs, pattern.text, &options, NULL));
}

static void ignore_supplier(void *context, const VfsSupplier *supplier)
{
    (void)context;
    (void)supplier;
}

static VfsStatus ignore_path(void *context, const char *path, VfsKind kind)
{
    (void)context;
    (void)path;
    (void)kind;
    return VFS_OK;
}

static void ask_which(Trial *trial)
{
    mount_all(trial, "zips", ZIPS);
    for (size_t i = 0; i < trial->count; i++)
        must(vfs_which(trial->vfs, NULL, file_of(i).text, ignore_supplier, NULL));
}

static void walk_and_glob(const Trial *trial)
{
    VfsListing listing;
    must(vfs_walk(trial->vfs, NULL, "", ignore_path, NULL));
    must(vfs_glob(trial->vfs, NULL, "*/manifest", &listing));
    vfs_listing_free(&listing);
}

static void find_conflicts(const Trial *trial)
{
    VfsListing listing;
    must(vfs_conflicts(trial->vfs, NULL, &listing));
    vfs_listing_free(&listing);
}

static void survey_zips(Trial *trial)
{
    mount_all(trial, "zips", ZIPS);
    walk_and_glob(trial);
    find_conflicts(trial);
}

static void walk_folders(Trial *trial)
{
    mount_all(trial, "folders", FOLDERS);
    walk_and_glob(trial);
}

static void show_conflicts_of_folders(Trial *trial)
{
    const char *which = trial->count == FOLDERS ? "0" : "*";
    run_script(text_of("vfs -m '" PLACE "/folders/%s/*' conflicts > growth/out", which).text);
}

static void check_sections(Trial *trial)
{
    FILE *file = fopen(PLACE "/vfs.conf", "w");
    const size_t beside_conf = strlen(PLACE "/");
    for (size_t i = 0; file && i < trial->count; i++)
        (void)fprintf(file, "[mount m%zu]\nsource = %s\n", i, zip_of(i).text + beside_conf);
    if (!file || fputs("[plugins]\nload = disk, zip\n", file) < 0 || fclose(file) != 0)
        die("cannot write a vfs.conf");
    Vfs *vfs = NULL;
    must(vfs_create(PLACE "/vfs.conf", &vfs));
    start_clock(trial);
    must(vfs_check(vfs, NULL, NULL));
    vfs_destroy(vfs);
}

static void mount_add_ons(Trial *trial)
{
    mount_all(trial, "add-ons", ADD_ONS);
    walk_and_glob(trial);
    find_conflicts(trial);
}

static void mount_chain(Trial *trial)
{
    mount_all(trial, "chain", CHAINED);
    walk_and_glob(trial);
}

static void mount_chain_one_by_one(Trial *trial)
{
    must(vfs_mount(trial->vfs, PLACE "/chain/0/base.mod", NULL, NULL));
    for (size_t i = 0; i < trial->count; i++) {
        must(vfs_mount(trial->vfs, path_of("chain", CHAINED, i).text, NULL, NULL));
        look_up(trial, "number");
    }
}

/* ---- The drop-in, whose functions have the names of the PhysicsFS that is linked ---- */

#define DROP_IN(name) ((__typeof__(&PHYSFS_##name))drop_in_function("PHYSFS_" #name))

typedef void AnyFunction(void);

static AnyFunction *drop_in_function(const char *name)
{
    static void *library;
    if (!library)
        library = dlopen(DROP_IN_LIBRARY, RTLD_NOW | RTLD_DEEPBIND);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        die("%s", dlerror());
    AnyFunction *function = NULL;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

static void mount_in_drop_in(Trial *trial)
{
    bool is_sound = DROP_IN(init)(NULL);
    start_clock(trial);
    for (size_t i = 0; i < trial->count; i++)
        is_sound &= DROP_IN(mount)(zip_of(i).text, NULL, (int)(i % 2)) != 0;
    for (size_t i = 0; i < trial->count; i++)
        is_sound &= DROP_IN(unmount)(zip_of(shuffled(trial, i)).text) != 0;
    if (!is_sound || !DROP_IN(deinit)())
        die("the drop-in has failed");
}

/* ---- The table ---- */

static const Row rows[] = {
    {"mount zips one by one", ZIPS, mount_on_top},
    {"each at the bottom", ZIPS, mount_at_bottom},
    {"each with its own priority", ZIPS, mount_anywhere},
    {"mount, then unmount in any order", ZIPS, mount_and_unmount},
    {"look and list between mounts", ZIPS, look_between_mounts},
    {"look under mount points", ZIPS, look_under_mount_points},
    {"poll between mounts", ZIPS, poll_between_mounts},
    {"which, for each zip", ZIPS, ask_which},
    {"walk, glob and conflicts, zips", ZIPS, survey_zips},
    {"walk and glob, folders", FOLDERS, walk_folders},
    {"vfs conflicts, folders", FOLDERS, show_conflicts_of_folders},
    {"check a section for each zip", SECTIONS, check_sections},
    {"add-ons of one base", ADD_ONS, mount_add_ons},
    {"a chain, by a pattern", CHAINED, mount_chain},
    {"a chain, one by one", CHAINED, mount_chain_one_by_one},
    {"mount and unmount in the drop-in", ZIPS, mount_in_drop_in},
};

#define ROW_COUNT (sizeof rows / sizeof *rows)

static double time_row(const Row *row, size_t count)
{
    Trial trial = {fresh_vfs(), count, allocate(count * sizeof(VfsMount *)), 0};
    start_clock(&trial);
    row->work(&trial);
    double ms = cpu_ms() - trial.start_ms;
    vfs_destroy(trial.vfs);
    free(trial.mounts);
    return ms;
}

void bench_growth_of_mounts(void)
{
    double factors[ROW_COUNT];
    make_all();
    heading("Ten times the mounts, in CPU time",
            "                                     mounts       ms  ms for 10x");
    for (size_t i = 0; i < ROW_COUNT; i++) {
        double usual_ms = 0;
        double grown_ms = 0;
        for (int round = 0; round < ROUNDS; round++) {
            keep_least(&usual_ms, time_row(&rows[i], rows[i].usual_count));
            keep_least(&grown_ms, time_row(&rows[i], FACTOR * rows[i].usual_count));
        }
        printf("  %-34s %6zu %8.1f %11.1f\n", rows[i].name, rows[i].usual_count, usual_ms,
               grown_ms);
        factors[i] = grown_ms / usual_ms;
    }
    for (size_t i = 0; i < ROW_COUNT; i++)
        verdict(rows[i].name, factors[i], "x", AT_MOST, 1.3 * FACTOR);
    run_script("rm -r " PLACE " growth/out");
}
