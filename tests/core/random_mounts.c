/* Every way of asking the tree, against a plain model, over random mounts.
 * $VFS_TEST_SEEDS asks for more of them. */
#include "../plugins/zip_builder.h"
#include "layer_model.h"

#define USUAL_MOUNTS 10
#define MAX_MOUNTS 32
#define MAX_VERSIONS 3
#define PATH_COUNT (3 + 9 + 27 + 81) /* of up to four names, of three spellings */

typedef enum Form {
    FOLDER,
    ZIP,
    PAK,
    PATCHED_PAK,
    NAMELESS_PAK
} Form;

typedef struct Mount {
    Form form;
    Items layers[MAX_VERSIONS]; /* lowest first */
    const char *sources[MAX_VERSIONS];
    size_t layer_count;
    const char *source;
    VfsMount *mounted; /* NULL while it is out of the tree */
    const char *at;
    const char *from; /* the folder, with its slash, that all the items are stored in; or "" */
    const char *const *only; /* two, of which the second or both may be NULL */
} Mount;

typedef struct Trial {
    uint64_t number;
    uint64_t seed;
    Vfs *vfs;
    const char *devices;
    Mount mounts[MAX_MOUNTS]; /* lowest first */
    size_t mount_count;
    bool has_nameless;
    Pile pile;
} Trial;

/* ---- Making the mounts ---- */

static bool one_in(Trial *trial, size_t count)
{
    return random_below(&trial->seed, count) == 0;
}

static const char *random_path(Trial *trial, const char *letters)
{
    const char *path = "";
    for (size_t depth = 1 + random_below(&trial->seed, 3); depth > 0; depth--)
        path = text("%s%s%c", path, path[0] ? "/" : "",
                    letters[random_below(&trial->seed, strlen(letters))]);
    return path;
}

static void add_random_items(Trial *trial, Items *items, const char *letters, bool has_markers)
{
    for (size_t count = 1 + random_below(&trial->seed, 6); count > 0; count--) {
        Item item = {random_path(trial, letters), VFS_KIND_FILE,
                     .content = text("%zu", random_below(&trial->seed, 1000000000))};
        if (one_in(trial, strlen(item.path) == 1 ? 2 : 6))
            item = (Item){.path = item.path, .kind = VFS_KIND_FOLDER};
        else if (has_markers && one_in(trial, 4))
            item = (Item){.path = item.path, .kind = VFS_KIND_DELETED};
        items_add(items, item);
    }
}

/* The files that store the items, with some markers that have no effect. */
static size_t files_of(Trial *trial, Items *items, Form form, ZipItem *out)
{
    size_t count = 0;
    for (Item *item = items->all; item < items->all + items->count; item++) {
        if (item->kind != VFS_KIND_DELETED)
            out[count++] = (ZipItem){.name = text(item->content ? "%s" : "%s/", item->path),
                                     .text = item->content ? item->content : ""};
        if (form == PATCHED_PAK)
            continue;
        if (item->kind == VFS_KIND_DELETED || one_in(trial, 10))
            out[count++] = (ZipItem){.name = text("%s" VFS_MARKER_SUFFIX, item->path), .text = ""};
        if (one_in(trial, 10)) {
            out[count++] = (ZipItem){.name = text("%s" VFS_REPLACE_SUFFIX, item->path), .text = ""};
            item->replaces = item->kind == VFS_KIND_FOLDER;
        }
    }
    return count;
}

static const char *store(Trial *trial, Items *items, const Mount *mount, const char *name)
{
    Form form = mount->form;
    ZipItem *files = scratch((3 * items->count + 1) * sizeof *files);
    size_t count = files_of(trial, items, form, files);
    for (size_t i = 0; i < count; i++)
        files[i].name = text("%s%s", mount->from, files[i].name);
    if (mount->from[0])
        files[count++] = (ZipItem){.name = "b", .text = "outside the mount"};
    if (form != FOLDER) {
        Bytes zip = build_zip(files, count, (ZipLayout){0});
        put_bytes(text("%s.zip", name), zip.data, zip.size);
        return text("%s.zip", name);
    }
    for (const ZipItem *file = files; file < files + count; file++) {
        if (file->name[strlen(file->name) - 1] == '/')
            put_folders_above(text("%s/%s", name, file->name));
        else
            put_text(text("%s/%s", name, file->name), file->text);
    }
    return name;
}

static void add_layer(Trial *trial, Mount *mount, Items *items, const char *name)
{
    const char *source = store(trial, items, mount, name);
    if (mount->form >= PAK) {
        VfsPackOptions options = {.struct_size = sizeof options,
                                  .source = source,
                                  .output = text("%s.vfs", name),
                                  .codec = "none",
                                  .threads = 1,
                                  .bases = mount->sources,
                                  .base_count = mount->layer_count,
                                  .no_names = mount->form == NAMELESS_PAK};
        OK(vfs_pack(trial->vfs, &options, NULL));
        source = options.output;
    }
    mount->layers[mount->layer_count] = *items;
    mount->sources[mount->layer_count++] = source;
}

static void add_patch(Trial *trial, Mount *mount, Items *version, const char *letters,
                      const char *name)
{
    Items next = {0};
    add_random_items(trial, &next, letters, false);
    for (size_t i = 0; i < version->count && next.count + 3 < COUNT(next.all) / 2; i++)
        if (one_in(trial, 2))
            items_add(&next, version->all[i]);
    add_layer(trial, mount, &next, name);
    mount->layers[mount->layer_count - 1] = items_patch(version, &next);
    *version = next;
}

static void make_mount(Trial *trial, Mount *mount, const char *name)
{
    static const char *const points[] = {"", "", "", "", "a", "A", "b/a"};
    static const char *const subtrees[][2] = {{NULL}, {"a"}, {"b/a"}, {"a/b", "b"}, {"a/a", "a/b"}};
    static const char *const tops[] = {"", "", "", "a/", "top/a/"};
    mount->from = tops[random_below(&trial->seed, COUNT(tops))];
    mount->form = (Form)random_below(&trial->seed, trial->has_nameless ? 5 : 4);
    if (trial->mount_count == MAX_MOUNTS && one_in(trial, 3))
        mount->form = FOLDER;
    mount->at = points[random_below(&trial->seed, COUNT(points))];
    mount->only = subtrees[one_in(trial, 3) ? random_below(&trial->seed, COUNT(subtrees)) : 0];
    /* Only the spelling that is typed can be found in a pak without names. */
    const char *letters = mount->form >= PATCHED_PAK ? "ab" : "aaAb";
    if (mount->form == PATCHED_PAK && one_in(trial, 2))
        letters = "Ab";

    Items items = {0};
    add_random_items(trial, &items, letters, mount->form != PATCHED_PAK);
    add_layer(trial, mount, &items, text("%s-0", name));
    while (mount->form == PATCHED_PAK && mount->layer_count < MAX_VERSIONS &&
           (mount->layer_count == 1 || one_in(trial, 2)))
        add_patch(trial, mount, &items, letters, text("%s-%zu", name, mount->layer_count));
    mount->source = mount->layer_count > 1 ? text("%s-*.vfs", name) : mount->sources[0];
}

static void put_in_tree(Trial *trial, Mount *mount, int priority)
{
    VfsMountOptions options = {
        .struct_size = sizeof options, .at = mount->at, .from = mount->from, .priority = priority};
    options.only = mount->only[1] ? text("%s, %s", mount->only[0], mount->only[1]) : mount->only[0];
    OK(vfs_mount(trial->vfs, mount->source, &options, &mount->mounted));
}

static void make_pile(Trial *trial)
{
    trial->pile.count = trial->pile.rank_count = 0;
    for (Mount *mount = trial->mounts + trial->mount_count; mount-- > trial->mounts;)
        for (size_t layer = mount->layer_count; mount->mounted && layer-- > 0;)
            for (size_t i = 0; i == 0 || (i == 1 && mount->only[1]); i++)
                pile_add(&trial->pile, (ModelLayer){mount->layers, mount->layer_count, layer},
                         mount->sources[layer], mount->at, mount->only[i]);
}

/* ---- Asking ---- */

static void agree(const Trial *trial, const char *call, const char *path, const char *got,
                  const char *wanted)
{
    if (strcmp(got, wanted) != 0)
        test_fail(__FILE__, __LINE__, "seed %d, %s: %s %s gives \"%s\", and the model \"%s\"",
                  (int)trial->number, trial->devices, call, path, got, wanted);
}

static const char *numbered_path(size_t number)
{
    char letter = "aAb"[number % 3];
    return number < 3 ? text("%c", letter) : text("%s/%c", numbered_path(number / 3 - 1), letter);
}

static const char *failure(VfsStatus status)
{
    if (status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_IS_FOLDER)
        return status == VFS_ERROR_NOT_FOUND ? "nothing" : "folder";
    return status == VFS_ERROR_NOT_FOLDER ? "file" : text("%s", vfs_last_error());
}

static void check_open_and_stat(const Trial *trial, const char *path)
{
    const Placed *winner = pile_winner(&trial->pile, path);
    const char *content = winner ? winner->item.content : NULL;
    const char *other = winner ? "folder" : "nothing";
    VfsBlob blob;
    VfsStatus status = vfs_load(trial->vfs, trial->devices, path, &blob);
    const char *got = status == VFS_OK ? text("%s", (const char *)blob.data) : failure(status);
    vfs_blob_free(&blob);
    agree(trial, "open", path, got, content ? content : other);

    VfsStat stat;
    status = vfs_stat(trial->vfs, trial->devices, path, &stat);
    got = stat.kind == VFS_KIND_FOLDER ? "folder" : text("%zu", (size_t)stat.size);
    agree(trial, "stat", path, status == VFS_OK ? got : failure(status),
          content ? text("%zu", strlen(content)) : other);
}

static void note_supplier(void *context, const VfsSupplier *supplier)
{
    static const char *const marks[] = {"", "", "/", "!"};
    const char **all = context;
    *all = text("%s%s%s:%s%s ", *all, supplier->is_hidden ? "-" : "", supplier->source,
                supplier->path, marks[supplier->kind]);
}

static void check_which(const Trial *trial, const char *path)
{
    const char *got = "";
    VfsStatus status = vfs_which(trial->vfs, trial->devices, path, note_supplier, &got);
    CHECK_EQUAL(status, got[0] ? VFS_OK : VFS_ERROR_NOT_FOUND);
    agree(trial, "which", path, got, pile_which(&trial->pile, path));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

typedef struct Names {
    const char *all[1024];
    size_t count;
} Names;

static void check_listing(const Trial *trial, const char *call, const char *path, VfsStatus status,
                          VfsListing *listing, Names *names)
{
    const char *got = status == VFS_OK ? "" : failure(status);
    for (const VfsEntry *entry = listing->entries;
         entry && entry < listing->entries + listing->count; entry++)
        got = text("%s%s %s", got, entry->name, entry->kind == VFS_KIND_FOLDER ? "/ " : "");
    vfs_listing_free(listing);
    qsort(names->all, names->count, sizeof *names->all, compare_texts);
    const char *wanted = "";
    for (size_t i = 0; i < names->count; i++)
        wanted = text("%s%s", wanted, names->all[i]);
    if (status != VFS_ERROR_UNSUPPORTED || !trial->has_nameless)
        agree(trial, call, path, got, wanted);
}

static void add_name(Names *names, const char *name, VfsKind kind)
{
    names->all[names->count++] = text("%s %s", name, kind == VFS_KIND_FOLDER ? "/ " : "");
}

/* Adds the paths that match `rest` in `folder`. Its names are `*`, `**` or one letter. */
static void add_matches(const Pile *pile, const char *folder, const char *rest,
                        size_t skipped_bytes, Names *names)
{
    bool spans = strcmp(rest, "**") == 0;
    for (const char *letter = "Aab"; *letter; letter++) {
        const char *path = text("%s%s%c", folder, folder[0] ? "/" : "", *letter);
        const Placed *winner = pile_winner(pile, path);
        if (!winner || *letter != (*rest == '*' ? strrchr(winner->item.path, '\0')[-1] : *rest))
            continue;
        if (spans || rest[1] == '\0')
            add_name(names, path + skipped_bytes, winner->item.kind);
        if (spans || rest[1] != '\0')
            add_matches(pile, path, spans ? rest : rest + 2, skipped_bytes, names);
    }
}

static void check_list(const Trial *trial, const char *path)
{
    Names names = {0};
    const Placed *winner = pile_winner(&trial->pile, path);
    if (!path[0] || (winner && winner->item.kind == VFS_KIND_FOLDER))
        add_matches(&trial->pile, path, "*", strlen(path) + (path[0] != '\0'), &names);
    else
        names.all[names.count++] = winner ? "file" : "nothing";
    VfsListing listing;
    VfsStatus status = vfs_list(trial->vfs, trial->devices, path, &listing);
    check_listing(trial, "list", path, status, &listing, &names);
}

static void check_glob(const Trial *trial, const char *pattern)
{
    Names names = {0};
    add_matches(&trial->pile, "", pattern, 0, &names);
    VfsListing listing;
    VfsStatus status = vfs_glob(trial->vfs, trial->devices, pattern, &listing);
    check_listing(trial, "glob", pattern, status, &listing, &names);
}

static void check_conflicts(const Trial *trial)
{
    Names names = {0};
    const Pile *pile = &trial->pile;
    for (const Placed *each = pile->all; each < pile->all + pile->count; each++)
        if (pile_is_conflict(pile, each))
            add_name(&names, each->item.path, VFS_KIND_FILE);
    VfsListing listing;
    VfsStatus status = vfs_conflicts(trial->vfs, trial->devices, &listing);
    check_listing(trial, "conflicts", "", status, &listing, &names);
}

/* The name index is built on the way, so each seed starts at another path. */
static void check_answers(Trial *trial)
{
    static const char *const patterns[] = {"**", "*/*", "a/*", "*/A", "A/*/b", "b/**", "a/a/a"};
    size_t start = random_below(&trial->seed, PATH_COUNT);
    for (size_t i = 0; i < PATH_COUNT; i++) {
        const char *path = numbered_path((start + i) % PATH_COUNT);
        if (trial->has_nameless && trial->pile.ignores_case && strchr(path, 'A'))
            continue;
        check_open_and_stat(trial, path);
        check_which(trial, path);
        check_list(trial, path);
    }
    if (trial->has_nameless)
        return;
    check_list(trial, "");
    for (size_t i = 0; i < COUNT(patterns); i++)
        check_glob(trial, patterns[i]);
    check_conflicts(trial);
}

static void check_saves(Trial *trial)
{
    for (int i = 0; i < 8; i++) {
        const char *path = random_path(trial, trial->has_nameless ? "ab" : "aAb");
        const char *content = text("%s %d", trial->devices, i);
        VfsFile *file = NULL;
        if (vfs_open(trial->vfs, trial->devices, path, VFS_WRITE | VFS_NO_SYNC, &file) != VFS_OK)
            continue;
        OK(vfs_write(file, content, strlen(content)));
        OK(vfs_close(file));
        agree(trial, "after a save,", path, load(trial->vfs, trial->devices, path), content);
    }
}

static void use_stack(Trial *trial, bool ignores_case)
{
    trial->pile.ignores_case = ignores_case;
    trial->devices = ignores_case ? "nocase:tree" : "tree";
}

static void run_trial(uint64_t number)
{
    Trial *trial = scratch(sizeof *trial);
    trial->number = trial->seed = number;
    trial->vfs = start("");
    trial->has_nameless = number % 4 == 3;
    trial->mount_count = 1 + random_below(&trial->seed, USUAL_MOUNTS);
    /* The saves lie among the other mounts, and have nothing until the end. */
    size_t saves_place = random_below(&trial->seed, trial->mount_count);
    VfsMountOptions writable = {.struct_size = sizeof writable, .writable = true};
    for (size_t i = 0; i < trial->mount_count; i++) {
        make_mount(trial, &trial->mounts[i], text("mounts/%zu", i));
        put_in_tree(trial, &trial->mounts[i], 0);
        if (i == saves_place)
            OK(vfs_mount(trial->vfs, "mounts/saves", &writable, NULL));
        /* What nocase keeps of these mounts has to take in the later ones. */
        (void)walk(trial->vfs, "nocase:tree");
    }
    make_pile(trial);
    for (int ignores_case = 0; ignores_case < 2; ignores_case++) {
        use_stack(trial, ignores_case);
        check_answers(trial);
    }
    use_stack(trial, one_in(trial, 2));
    check_saves(trial);
}

/* There are enough of them for parts of the overlay to get name indexes of their own, and for walks
 * and `conflicts` to take a snapshot of the folders. */
static void run_changing_trial(uint64_t number)
{
    Trial *trial = scratch(sizeof *trial);
    trial->number = trial->seed = number;
    trial->vfs = start("");
    trial->mount_count = MAX_MOUNTS;
    for (size_t i = 0; i < MAX_MOUNTS; i++)
        make_mount(trial, &trial->mounts[i], text("mounts/%zu", i));
    for (size_t step = 0; step < (size_t)4 * MAX_MOUNTS; step++) {
        size_t place =
            step < MAX_MOUNTS ? step * 13 % MAX_MOUNTS : random_below(&trial->seed, MAX_MOUNTS);
        Mount *mount = &trial->mounts[place];
        if (!mount->mounted) {
            put_in_tree(trial, mount, (int)place);
        } else if (one_in(trial, 3)) {
            OK(vfs_unmount(trial->vfs, mount->mounted));
            mount->mounted = NULL;
        }
        make_pile(trial);
        use_stack(trial, one_in(trial, 4));
        for (int i = 0; i < 3; i++) {
            const char *path = random_path(trial, "aAb");
            check_open_and_stat(trial, path);
            check_which(trial, path);
            check_list(trial, path);
        }
    }
    for (int ignores_case = 0; ignores_case < 2; ignores_case++) {
        use_stack(trial, ignores_case);
        check_answers(trial);
    }
}

static void run_trials(void (*run)(uint64_t number), uint64_t usual_count)
{
    NEEDS_POSIX("two names that differ in case alone");
    NEEDS("nocase");
    NEEDS("zip");
    const char *asked = getenv("VFS_TEST_SEEDS");
    uint64_t seed_count = asked ? strtoull(asked, NULL, 10) : usual_count;
    for (uint64_t number = 0; number < seed_count; number++) {
        if (sweep_skips())
            continue;
        run(number);
        destroy_adopted();
        remove_tree("mounts");
        scratch_free_all();
    }
}

TEST(every_call_agrees_with_a_plain_model_over_random_mounts)
{
    run_trials(run_trial, 40);
}

TEST(every_call_agrees_with_a_plain_model_while_many_mounts_come_and_go)
{
    run_trials(run_changing_trial, 3);
}
