/* A base and its patches act as the full pak of their version does, also in what they hide.
 * $VFS_TEST_SEEDS asks for more random versions. */
#include "zip_builder.h"

#define MOST_PATCHES 3
#define PATH_COUNT (2 + 4 + 8 + 16) /* of up to four names, each "a" or "b" */

static Vfs *mounted_over_mod(const char *source)
{
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "mod", NULL, NULL));
    OK(vfs_mount(vfs, source, NULL, NULL));
    return vfs;
}

static void pack_versions(void)
{
    Vfs *vfs = start("");
    const char *base = "game/base.vfs";
    OK(pack(vfs, "old", base, "none"));
    VfsPackOptions options = {
        .source = "new", .output = "game/patch.vfs", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &options, NULL));
}

TEST(a_patch_can_make_a_folder_of_its_base_replace_the_lower_ones)
{
    put_text("mod/maps/extra", "");
    put_text("old/maps/e1", "");
    put_text("new/maps/e1", "");
    put_text("new/maps.vfs-replace", "");
    pack_versions();
    CHECK_TEXT(walk(mounted_over_mod("game/*.vfs"), NULL), "maps/ maps/e1");
}

TEST(what_a_patch_deletes_uncovers_the_lower_mounts)
{
    const char *const names[] = {"maps/extra", "intro", "music"};
    for (size_t i = 0; i < COUNT(names); i++)
        put_text(text("mod/%s", names[i]), "mod");
    put_text("old/maps/e1", "");
    put_text("old/maps.vfs-replace", "");
    put_text("old/intro.vfs-hide", "");
    put_text("old/music", "game");
    put_text("new/maps/e1", "");
    pack_versions();
    Vfs *vfs = mounted_over_mod("game/*.vfs");
    CHECK_TEXT(walk(vfs, NULL), "intro maps/ maps/e1 maps/extra music");
    CHECK_TEXT(load(vfs, NULL, "music"), "mod");
}

TEST(a_patch_deletes_from_a_folded_pak_and_from_the_chain_beside_it)
{
    put_text("mod/other", "");
    put_text("first/gone", "1");
    put_text("old/gone", "1");
    put_text("old/kept", "");
    put_text("new/kept", "");
    pack_versions();
    Vfs *vfs = start("");
    const char *base = "game/first.vfs";
    OK(pack(vfs, "first", base, "none"));
    VfsPackOptions options = {
        .source = "old", .output = "game/middle.vfs", .bases = &base, .base_count = 1};
    OK(vfs_pack(vfs, &options, NULL));
    CHECK_TEXT(walk(mounted_over_mod("game/*.vfs"), NULL), "kept other");
}

/* ---- Random versions ---- */

typedef struct Trial {
    uint64_t number;
    uint64_t seed;
    Vfs *patched;
    Vfs *full;
    bool has_no_names;
    const char *paks[2 + MOST_PATCHES]; /* lowest first */
    size_t pak_count;
} Trial;

static bool one_in(Trial *trial, size_t count)
{
    return random_below(&trial->seed, count) == 0;
}

static const char *numbered_path(size_t number)
{
    char letter = "ab"[number % 2];
    return number < 2 ? text("%c", letter) : text("%s/%c", numbered_path(number / 2 - 1), letter);
}

/* To a model, markers are plain files. */
static void edit(Trial *trial, TreeModel *model, size_t edit_count)
{
    static const char *const suffixes[] = {"", "", "", VFS_MARKER_SUFFIX, VFS_REPLACE_SUFFIX};
    for (size_t i = 0; i < edit_count; i++) {
        const char *path = numbered_path(random_below(&trial->seed, one_in(trial, 2) ? 6 : 14));
        const char *suffix = suffixes[random_below(&trial->seed, COUNT(suffixes))];
        char *content = text("%zu", suffix[0] ? 0 : random_below(&trial->seed, 1000000));
        if (model->count > 0 && one_in(trial, 3))
            model_remove(model, model->entries[random_below(&trial->seed, model->count)].path);
        else if (!suffix[0] && one_in(trial, 3))
            model_put(model, path, (Bytes){0});
        else
            model_put(model, text("%s%s", path, suffix),
                      (Bytes){(uint8_t *)content, 1 + strlen(content)});
    }
}

static void write_zip(const TreeModel *model, const char *path)
{
    ZipItem items[COUNT(model->entries)];
    for (size_t i = 0; i < model->count; i++) {
        const char *content = (const char *)model->entries[i].content.data;
        items[i] = (ZipItem){.name = text(content ? "%s" : "%s/", model->entries[i].path),
                             .text = content ? content : ""};
    }
    Bytes zip = build_zip(items, model->count, (ZipLayout){0});
    put_bytes(path, zip.data, zip.size);
}

static const char *pack_model(Trial *trial, const TreeModel *model, const char *name,
                              size_t base_count)
{
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = text("trial/%s.zip", name),
                              .output = text("trial/%s.vfs", name),
                              .codec = "none",
                              .threads = 1,
                              .bases = trial->paks,
                              .base_count = base_count,
                              .no_names = trial->has_no_names};
    write_zip(model, options.source);
    OK(vfs_pack(trial->full, &options, NULL));
    return options.output;
}

static void add_pak(Trial *trial, const TreeModel *model, bool is_patch)
{
    const char *name = text("%zu", trial->pak_count);
    const char *pak = pack_model(trial, model, name, is_patch ? trial->pak_count : 0);
    trial->paks[trial->pak_count++] = pak;
}

static void note_shown(void *context, const VfsSupplier *supplier)
{
    const char **shown = context;
    if (!supplier->is_hidden && strstr(supplier->source, "mod") &&
        supplier->kind != VFS_KIND_DELETED)
        *shown = text("%s %s:%s", *shown, supplier->source, supplier->path);
}

/* All that a game can learn of a path. */
static const char *describe(const Trial *trial, Vfs *vfs, const char *devices, const char *path)
{
    VfsStat stat;
    VfsStatus status = vfs_stat(vfs, devices, path, &stat);
    const char *content = load(vfs, devices, path);
    if (status != VFS_OK)
        return content;
    const char *shown = "";
    OK(vfs_which(vfs, devices, path, note_shown, &shown));
    bool lists = stat.kind == VFS_KIND_FOLDER && !trial->has_no_names;
    return text("%s [%s]%s", content, lists ? list(vfs, devices, path) : "", shown);
}

static void agree(const Trial *trial, const char *what, const char *patched, const char *full)
{
    if (strcmp(patched, full) != 0)
        test_fail(__FILE__, __LINE__, "seed %d: %s is \"%s\" when patched, and else \"%s\"",
                  (int)trial->number, what, patched, full);
}

static void compare_trees(Trial *trial, const char *devices)
{
    size_t start = random_below(&trial->seed, PATH_COUNT); /* the name index is built on the way */
    for (size_t i = 0; i < PATH_COUNT; i++) {
        const char *path = numbered_path((start + i) % PATH_COUNT);
        agree(trial, text("%s %s", devices, path), describe(trial, trial->patched, devices, path),
              describe(trial, trial->full, devices, path));
    }
    if (!trial->has_no_names)
        agree(trial, devices, walk(trial->patched, devices), walk(trial->full, devices));
}

static bool is_listed(const VfsListing *listing, const char *path)
{
    for (size_t i = 0; i < listing->count; i++)
        if (strcmp(listing->entries[i].name, path) == 0)
            return true;
    return false;
}

/* Hot reload must tell of each path that the patch changes, also in the lower mounts. */
static void mount_watched(Trial *trial, const char *patch, const VfsMountOptions *options)
{
    const char *before[PATH_COUNT];
    for (size_t i = 0; i < PATH_COUNT; i++)
        before[i] = load(trial->patched, NULL, numbered_path(i));
    VfsWatch *watch = NULL;
    VfsListing changed;
    OK(vfs_watch(trial->patched, NULL, &watch));
    OK(vfs_mount(trial->patched, patch, options, NULL));
    OK(vfs_watch_poll(watch, &changed));
    for (size_t i = 0; i < PATH_COUNT; i++) {
        const char *path = numbered_path(i);
        bool may_lead_to_subtree =
            options->only && strlen(path) < strlen("b/a/a/b") &&
            (strstr(before[i], "folder") || strstr(load(trial->patched, NULL, path), "folder"));
        if (!is_listed(&changed, path) && !may_lead_to_subtree)
            agree(trial, text("the unreported %s", path), load(trial->patched, NULL, path),
                  before[i]);
    }
    vfs_listing_free(&changed);
    vfs_watch_close(watch);
}

static void mount_lower_mod(Trial *trial, const char *path)
{
    TreeModel mod = {0};
    edit(trial, &mod, 14);
    write_zip(&mod, path);
    OK(vfs_mount(trial->patched, path, NULL, NULL));
    OK(vfs_mount(trial->full, path, NULL, NULL));
}

static void run_trial(Trial *trial)
{
    static const char *const subtrees[] = {"a", "b/a", "a/b, b", "a/a/b"};
    VfsMountOptions options = {.struct_size = sizeof options, .at = one_in(trial, 5) ? "b" : ""};
    if (one_in(trial, 4))
        options.only = subtrees[random_below(&trial->seed, COUNT(subtrees))];
    mount_lower_mod(trial, "trial/mod1.zip");
    mount_lower_mod(trial, "trial/mod2.zip");

    TreeModel version = {0};
    if (one_in(trial, 4)) { /* an unrelated pak, on which the first patch builds too */
        edit(trial, &version, 8);
        model_put(&version, "unrelated", (Bytes){0});
        add_pak(trial, &version, false);
    }
    edit(trial, &version, 10);
    model_remove(&version, "unrelated");
    add_pak(trial, &version, false);
    for (size_t count = 1 + random_below(&trial->seed, MOST_PATCHES); count > 0; count--) {
        edit(trial, &version, 1 + random_below(&trial->seed, 5));
        add_pak(trial, &version, true);
    }
    OK(vfs_mount(trial->full, pack_model(trial, &version, "full", 0), &options, NULL));
    for (size_t i = 0; i + 1 < trial->pak_count; i++)
        OK(vfs_mount(trial->patched, trial->paks[i], &options, NULL));
    const char *last = trial->paks[trial->pak_count - 1];
    if (trial->has_no_names)
        OK(vfs_mount(trial->patched, last, &options, NULL));
    else
        mount_watched(trial, last, &options);
    compare_trees(trial, "tree");
    compare_trees(trial, "nocase:tree");
}

TEST(a_patched_game_reads_as_its_full_pak_does_above_any_mods)
{
    NEEDS("zip");
    NEEDS("nocase");
    const char *asked = getenv("VFS_TEST_SEEDS");
    uint64_t seed_count = asked ? strtoull(asked, NULL, 10) : 60;
    for (uint64_t number = 0; number < seed_count; number++) {
        if (sweep_skips())
            continue;
        run_trial(&(Trial){number, number, start(""), start(""), .has_no_names = number % 5 == 4});
        destroy_adopted();
        remove_tree("trial");
        scratch_free_all();
    }
}
