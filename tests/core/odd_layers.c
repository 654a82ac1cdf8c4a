/* The tree over layers that lack folders, refuse changes or are very deep. */
#include "../plugins/zip_builder.h"
#include "vfs_plugin.h"

#include <pthread.h>

static void mount(Vfs *vfs, const char *source, const char *devices, bool writable)
{
    VfsMountOptions options = {sizeof options, devices, .writable = writable};
    OK(vfs_mount(vfs, source, &options, NULL));
}

static void note_first(void *context, const VfsSupplier *supplier)
{
    const char **first = context;
    if (!*first)
        *first = text("%s%s", supplier->path, supplier->kind == VFS_KIND_DELETED ? "!" : "");
}

static const char *decider_of(Vfs *vfs, const char *devices, const char *path)
{
    const char *first = NULL;
    OK(vfs_which(vfs, devices, path, note_first, &first));
    return first;
}

/* ---- "bucket": a filter that, like an object store, has files and no folders ---- */

static VfsStatus bucket_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    VfsStatus status = layer->host->stat(layer->below, path, detail, out);
    return status == VFS_OK && path[0] && out->kind == VFS_KIND_FOLDER ? VFS_ERROR_NOT_FOUND
                                                                       : status;
}

static VfsStatus bucket_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    (void)layer;
    (void)path;
    (void)out;
    return VFS_ERROR_UNSUPPORTED;
}

TEST(markers_and_files_cover_at_any_depth_in_a_layer_without_folders)
{
    static const VfsFileDevice bucket = {.struct_size = sizeof bucket,
                                         .name = "bucket",
                                         .roles = VFS_ROLE_FILTER,
                                         .stat = bucket_stat,
                                         .list = bucket_list};
    static const char *const hidden[][2] = {
        {"a/old", "a/old!"}, {"a/b/cut/c/d", "a/b/cut!"}, {"a/b/flat/under", "a/b/flat"}};
    for (size_t i = 0; i < COUNT(hidden); i++)
        put_text(text("base/%s", hidden[i][0]), "base");
    put_text("base/a/b/kept", "kept");
    put_text("base/back.vfs-hide", "");
    put_text("mod/a/old.vfs-hide", "");
    put_text("mod/a/b/cut.vfs-hide", "");
    put_text("mod/a/b/flat", "mod");
    put_text("mod/back/again", "again");
    put_text("lowest/back/gone", "");
    for (int variant = 0; variant < (is_built("nocase") ? 4 : 2); variant++) {
        Vfs *vfs = start("");
        const char *devices = variant < 2 ? "tree" : "nocase:tree";
        OK(vfs_add_device(vfs, &bucket, NULL));
        OK(vfs_pack(vfs,
                    &(VfsPackOptions){sizeof(VfsPackOptions), "mod", "mod.pak", .format_version = 1,
                                      .no_names = true},
                    NULL));
        mount(vfs, "lowest", NULL, false);
        mount(vfs, "base", NULL, false);
        mount(vfs, variant % 2 ? "mod.pak" : "mod", variant % 2 ? NULL : "bucket:disk", false);
        for (size_t i = 0; i < COUNT(hidden); i++) {
            CHECK_MENTIONS(load(vfs, devices, hidden[i][0]), "not found");
            FAILS(vfs_stat(vfs, devices, hidden[i][0], &(VfsStat){0}), NOT_FOUND, "");
            CHECK_TEXT(decider_of(vfs, devices, hidden[i][0]), hidden[i][1]);
        }
        CHECK_TEXT(load(vfs, devices, "a/b/kept"), "kept");
        CHECK_TEXT(load(vfs, devices, "back/again"), "again");
        CHECK_MENTIONS(load(vfs, devices, "back/gone"), "not found");
    }
}

/* ---- "guard": a filter that refuses changes as Controlled Folder Access on Windows does ---- */

static VfsStatus guard_open(VfsHandle *file, const char *path)
{
    return file->mode == VFS_READ ? vfs_open_below(file, path) : VFS_ERROR_NOT_FOUND;
}

static VfsStatus guard_change(VfsLayer *layer, const char *path)
{
    (void)layer;
    (void)path;
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus guard_rename(VfsLayer *layer, const char *from, const char *to)
{
    (void)to;
    return guard_change(layer, from);
}

TEST(a_change_that_fails_never_moves_to_another_mount)
{
    static const VfsFileDevice guard = {.struct_size = sizeof guard,
                                        .name = "guard",
                                        .roles = VFS_ROLE_FILTER,
                                        .open = guard_open,
                                        .make_folder = guard_change,
                                        .remove = guard_change,
                                        .rename = guard_rename};
    put_text("low/both", "low");
    put_text("low/own", "low");
    put_text("top/both", "top");
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &guard, NULL));
    mount(vfs, "low", NULL, true);
    mount(vfs, "top", "guard:disk", true);
    static const unsigned modes[] = {VFS_WRITE, VFS_APPEND, VFS_UPDATE};
    static const char *const paths[] = {"both", "own", "new"};
    for (size_t i = 0; i < COUNT(modes) * COUNT(paths); i++) {
        VfsFile *file = NULL;
        FAILS(vfs_open(vfs, NULL, paths[i % 3], modes[i / 3], &file), NOT_FOUND, "");
    }
    FAILS(vfs_make_folder(vfs, NULL, "folder"), NOT_FOUND, "");
    FAILS(vfs_remove(vfs, NULL, "both"), NOT_FOUND, "");
    FAILS(vfs_rename(vfs, NULL, "both", "moved"), NOT_FOUND, "");
    CHECK_TEXT(names_in("low"), "both\nown\n");
    OK(vfs_remove(vfs, NULL, "own"));
}

/* ---- Depth ---- */

#define DEPTH 2000

typedef struct Descent {
    Vfs *vfs;
    const char *file;
    const char *pattern;
    size_t counts[6];
} Descent;

static VfsStatus count_path(void *context, const char *path, VfsKind kind)
{
    (void)path;
    (void)kind;
    ++*(size_t *)context;
    return VFS_OK;
}

static size_t count_matches(Vfs *vfs, const char *pattern)
{
    VfsListing matches;
    (void)(pattern ? vfs_glob(vfs, NULL, pattern, &matches) : vfs_conflicts(vfs, NULL, &matches));
    size_t count = matches.count;
    vfs_listing_free(&matches);
    return count;
}

static void *descend(void *context)
{
    Descent *descent = context;
    (void)vfs_walk(descent->vfs, NULL, "", count_path, &descent->counts[0]);
    descent->counts[1] = count_matches(descent->vfs, "**/f");
    descent->counts[2] = count_matches(descent->vfs, descent->file);
    descent->counts[3] = count_matches(descent->vfs, descent->pattern);
    descent->counts[4] = count_matches(descent->vfs, NULL);
    const char *devices = is_built("nocase") ? "nocase:tree" : "tree";
    descent->counts[5] = vfs_stat(descent->vfs, devices, descent->file, &(VfsStat){0}) == VFS_OK;
    return NULL;
}

static const char *deep_path(char letter)
{
    char *path = scratch(2 * DEPTH + 2);
    char *end = path;
    for (int i = 0; i < DEPTH; i++) {
        *end++ = letter;
        *end++ = '/';
    }
    *end = 'f';
    return path;
}

TEST(the_deepest_path_is_walked_and_matched_on_a_small_stack)
{
    NEEDS("zip");
    Descent descent = {start(""), deep_path('a'), deep_path('*'), {0}};
    OK(mount_zip(descent.vfs, ZIP_OF({descent.file, .text = "x"})));
    pthread_t thread;
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 256 << 10) == 0);
    CHECK(pthread_create(&thread, &small, descend, &descent) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    static const size_t wanted[] = {DEPTH + 1, 1, 1, 1, 0, 1};
    for (size_t i = 0; i < COUNT(wanted); i++)
        CHECK_EQUAL(descent.counts[i], wanted[i]);
}
