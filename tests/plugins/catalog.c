/* The catalog, as an archive plugin uses it: here behind a device that the test adds. */
#include "test.h"
#include "vfs_catalog.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct Fixture {
    Vfs *vfs;
    const VfsHost *host;
    VfsLayer *layer;
    VfsCatalog catalog;
    const char *targets[64];
    size_t link_count;
    size_t fetch_count;
    VfsStatus fetch_status;
} Fixture;

static VfsStatus create(VfsLayer *layer)
{
    Fixture *fixture = layer->plugin->context;
    fixture->host = layer->host;
    fixture->layer = layer;
    return vfs_catalog_start(&fixture->catalog, layer->host, 0);
}

static void destroy(VfsLayer *layer)
{
    vfs_catalog_free(&((Fixture *)layer->plugin->context)->catalog);
}

static VfsStatus open_nothing(VfsHandle *file, const char *path)
{
    (void)file;
    (void)path;
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus list_folder(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    return vfs_catalog_list(&((Fixture *)layer->plugin->context)->catalog, path, out);
}

static Fixture *start_catalog(void)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "flat",
                                         .roles = VFS_ROLE_FILTER,
                                         .create = create,
                                         .destroy = destroy,
                                         .open = open_nothing,
                                         .list = list_folder};
    Fixture *fixture = scratch(sizeof *fixture);
    fixture->vfs = start("");
    OK(vfs_add_device(fixture->vfs, &device, fixture));
    OK(vfs_set_alias(fixture->vfs, "default", "flat:memory"));
    CHECK_TEXT(walk(fixture->vfs, NULL), "");
    return fixture;
}

static VfsStatus add(Fixture *fixture, const char *path, VfsKind kind, uint64_t value)
{
    return vfs_catalog_add(&fixture->catalog, path, strlen(path), VFS_CATALOG_BORROW, kind, value);
}

static const VfsCatalogEntry *found(const Fixture *fixture, const char *path)
{
    const VfsCatalogEntry *entry = vfs_catalog_find(&fixture->catalog, path);
    CHECK(entry != NULL);
    return entry;
}

TEST(paths_are_normalised_and_missing_folders_made)
{
    Fixture *fixture = start_catalog();
    const char *const paths[] = {"a/b/one",      "a/b/two\\x",  "/a//three",
                                 "./c\\.\\four", "a/b/../five", "a/..."};
    for (size_t i = 0; i < COUNT(paths); i++)
        OK(add(fixture, paths[i], VFS_KIND_FILE, i));
    OK(add(fixture, "empty/", VFS_KIND_FOLDER, 7));
    OK(add(fixture, "./", VFS_KIND_FOLDER, 8));
    CHECK_TEXT(walk(fixture->vfs, NULL),
               "a/ a/... a/b/ a/b/one a/b/two/ a/b/two/x a/five a/three c/ c/four empty/");
    CHECK_EQUAL(vfs_catalog_count(&fixture->catalog), 11);
    CHECK(found(fixture, "a/b/one")->path == paths[0]);
    CHECK_EQUAL(found(fixture, "c/four")->value, 3);
    CHECK_EQUAL(found(fixture, "a/b")->value, VFS_CATALOG_NO_VALUE);
    CHECK_EQUAL(found(fixture, "")->value, 8);
    VfsListing listing;
    FAILS(vfs_list(fixture->vfs, NULL, "a/five", &listing), NOT_FOLDER, "");
    FAILS(vfs_list(fixture->vfs, NULL, "a/six", &listing), NOT_FOUND, "");
}

TEST(a_name_that_cannot_be_a_path_is_refused_and_adds_nothing)
{
    Fixture *fixture = start_catalog();
    OK(add(fixture, "a/kept", VFS_KIND_FILE, 0));
    const char *const refused[] = {"..", "../x", "a/../../x", "b\\..\\..\\x",      "/../x",
                                   "",   "a/..", "/",         text("a/%04094d", 0)};
    for (size_t i = 0; i < COUNT(refused); i++)
        CHECK_EQUAL(add(fixture, refused[i], VFS_KIND_FILE, 1), VFS_ERROR_BAD_PATH);
    for (size_t at = 0; at < 21; at++) {
        char *path = text("a/%019d", 0);
        path[at] = '\0';
        CHECK_EQUAL(
            vfs_catalog_add(&fixture->catalog, path, 21, VFS_CATALOG_COPY, VFS_KIND_FILE, 1),
            VFS_ERROR_BAD_PATH);
    }
    CHECK_MENTIONS(fixture->host->error_text(VFS_ERROR_BAD_PATH), "a/000|holds a NUL");
    CHECK_EQUAL(fixture->catalog.refused_count, COUNT(refused) + 21);
    CHECK_TEXT(walk(fixture->vfs, NULL), "a/ a/kept");
}

TEST(the_last_duplicate_wins_and_a_folder_wins_over_a_file)
{
    Fixture *fixture = start_catalog();
    const char *const paths[] = {"twice", "early", "early/x", "late/x", "late", "./twice"};
    for (size_t i = 0; i < COUNT(paths); i++)
        OK(add(fixture, paths[i], VFS_KIND_FILE, i));
    CHECK_TEXT(walk(fixture->vfs, NULL), "early/ early/x late/ late/x twice");
    CHECK_EQUAL(found(fixture, "twice")->value, 5);
    CHECK_EQUAL(found(fixture, "early")->value, VFS_CATALOG_NO_VALUE);
    CHECK_EQUAL(fixture->catalog.replaced_count, 1);
    CHECK_EQUAL(fixture->catalog.hidden_count, 2);
}

TEST(the_folders_of_the_deepest_path_share_its_text)
{
    Fixture *fixture = start_catalog();
    char *path = scratch(VFS_MAX_PATH_BYTES);
    for (size_t i = 0; i < VFS_MAX_PATH_BYTES - 1; i++)
        path[i] = i % 2 ? '/' : 'd';
    OK(vfs_catalog_add(&fixture->catalog, path, strlen(path), VFS_CATALOG_COPY, VFS_KIND_FILE, 9));
    CHECK_EQUAL(vfs_catalog_count(&fixture->catalog), VFS_MAX_PATH_BYTES / 2);
    CHECK_EQUAL(found(fixture, path)->value, 9);
    CHECK(found(fixture, "d/d")->path == found(fixture, path)->path);
}

TEST(random_paths_in_any_spelling_give_their_last_values)
{
    enum {
        PATHS = 5000
    };
    Fixture *fixture = start_catalog();
    uint64_t *values = scratch(PATHS * sizeof *values);
    uint64_t seed = 1;
    size_t distinct = 0;
    for (size_t step = 1, i = 0; step <= 2 * PATHS; step++) {
        i = random_below(&seed, 3) ? (i + 1) % PATHS : random_below(&seed, PATHS);
        const char *separators[] = {"/", "/", "/", "\\", "//", "/./"};
        char *path = text("%zu/\xC5\xBC%zu%s%0*zu", i / 500, i / 20,
                          separators[random_below(&seed, COUNT(separators))], (int)(i % 40), i);
        OK(vfs_catalog_add(&fixture->catalog, path, strlen(path), VFS_CATALOG_COPY, VFS_KIND_FILE,
                           step));
        memset(path, 'x', strlen(path));
        distinct += values[i] == 0;
        values[i] = step;
    }
    for (size_t i = 0; i < PATHS; i++) {
        const VfsCatalogEntry *entry = vfs_catalog_find(
            &fixture->catalog, text("%zu/\xC5\xBC%zu/%0*zu", i / 500, i / 20, (int)(i % 40), i));
        CHECK_EQUAL(entry ? entry->value : 0, values[i]);
    }
    CHECK_EQUAL(fixture->catalog.replaced_count, 2 * PATHS - distinct);
}

/* ---- Links ---- */

static VfsStatus read_target(void *context, uint64_t value, char *out, size_t *out_bytes)
{
    Fixture *fixture = context;
    fixture->fetch_count++;
    *out_bytes = strlen(fixture->targets[value]);
    if (*out_bytes < VFS_MAX_PATH_BYTES)
        memcpy(out, fixture->targets[value], *out_bytes);
    return fixture->fetch_status;
}

static void add_link(Fixture *fixture, const char *path, const char *target)
{
    fixture->catalog.read_target = read_target;
    fixture->catalog.target_context = fixture;
    fixture->targets[fixture->link_count] = target;
    OK(vfs_catalog_add_link(&fixture->catalog, path, strlen(path), VFS_CATALOG_COPY, NULL,
                            fixture->link_count++));
}

/* The real path, or "?" if there is none. */
static const char *resolved(const Fixture *fixture, const char *path)
{
    const VfsCatalogEntry *entry = NULL;
    VfsStatus status = vfs_catalog_resolve(&fixture->catalog, path, &entry);
    CHECK(status == VFS_OK || status == VFS_ERROR_NOT_FOUND);
    return status == VFS_OK ? text("%.*s", entry->path_bytes, entry->path) : "?";
}

/* What a packer is told of a name in a folder. */
static const char *listed(const Fixture *fixture, const char *folder, const char *name)
{
    static const char *const kinds[] = {
        [VFS_KIND_FILE] = "file", [VFS_KIND_FOLDER] = "folder", [VFS_KIND_UNUSABLE] = "unusable"};
    VfsListing listing;
    const char *said = "absent";
    OK(fixture->host->list(fixture->layer, folder, &listing));
    for (const VfsEntry *entry = listing.entries; entry < listing.entries + listing.count; entry++)
        if (strcmp(entry->name, name) == 0)
            said = text("%s: %s", kinds[entry->kind], entry->problem ? entry->problem : "");
    fixture->host->free_listing(&listing);
    return said;
}

TEST(a_good_link_resolves_anywhere_in_a_path_and_is_not_shown_to_games)
{
    Fixture *fixture = start_catalog();
    OK(add(fixture, "a/b/file", VFS_KIND_FILE, 0));
    OK(add(fixture, "a/other", VFS_KIND_FILE, 1));
    add_link(fixture, "deep", "a/b/");
    add_link(fixture, "c/up", "..\\deep/../other");
    OK(vfs_catalog_add_link(&fixture->catalog, "known", 5, VFS_CATALOG_BORROW, "./c/up", 0));
    vfs_catalog_finish(&fixture->catalog, fixture->layer);
    CHECK_EQUAL(fixture->layer->listed_count, 0);
    CHECK_TEXT(resolved(fixture, "a/b/file"), "a/b/file");
    CHECK_EQUAL(fixture->fetch_count, 0);

    CHECK_TEXT(resolved(fixture, "deep/file"), "a/b/file");
    CHECK_TEXT(resolved(fixture, "known"), "a/other");
    CHECK_TEXT(resolved(fixture, "known/x"), "?");
    CHECK_TEXT(walk(fixture->vfs, NULL), "a/ a/b/ a/b/file a/other c/");
    CHECK_TEXT(list(fixture->vfs, NULL, "deep"), "file");
    CHECK_TEXT(listed(fixture, "", "deep"), "folder: is a link");
    CHECK_TEXT(listed(fixture, "c", "up"), "file: is a link");
    CHECK_EQUAL(fixture->fetch_count, 2);
}

TEST(a_bad_link_says_why_and_spoils_nothing_else)
{
    const char *const links[][3] = {
        {"absent", "nowhere", "dangling"},  {"empty", "", "dangling"},
        {"through", "file/..", "dangling"}, {"long", text("%05000d", 0), "dangling"},
        {"special", "pipe", "dangling"},    {"self", "self", "loops"},
        {"absolute", "/file", "absolute"},  {"windows", "\\file", "absolute"},
        {"out", "../file", "leads out"},    {"onward", "out", "leads out"}};
    Fixture *fixture = start_catalog();
    OK(add(fixture, "file", VFS_KIND_FILE, 0));
    OK(add(fixture, "pipe", VFS_KIND_UNUSABLE, 0));
    for (size_t i = 0; i < COUNT(links); i++)
        add_link(fixture, links[i][0], links[i][1]);
    for (size_t i = 0; i < COUNT(links); i++) {
        CHECK_TEXT(resolved(fixture, links[i][0]), "?");
        CHECK_MENTIONS(fixture->host->error_text(VFS_ERROR_NOT_FOUND), links[i][2]);
        CHECK_MENTIONS(listed(fixture, "", links[i][0]), text("unusable|%s", links[i][2]));
    }
    CHECK_TEXT(resolved(fixture, "pipe"), "?");
    CHECK_TEXT(walk(fixture->vfs, NULL), "file");
}

TEST(links_to_folders_never_make_an_endless_tree)
{
    Fixture *fixture = start_catalog();
    add_link(fixture, "a/up", "..");
    add_link(fixture, "a/to_b", "../b");
    add_link(fixture, "b/to_a", "../a");
    for (int i = 0; i < 5; i++)
        add_link(fixture, text("%d/next", i), text("../%d", i + 1));
    CHECK_MENTIONS(listed(fixture, "a", "up"), "unusable|loops back");
    CHECK_TEXT(listed(fixture, "a", "to_b"), "folder: is a link");
    CHECK_MENTIONS(listed(fixture, "a/to_b", "to_a"), "unusable|loops back");
    CHECK_TEXT(listed(fixture, "0/next/next", "next"), "folder: is a link");
    CHECK_MENTIONS(listed(fixture, "0/next/next/next", "next"), "unusable|too many");
}

TEST(a_target_that_cannot_be_read_is_an_error_and_is_asked_for_again)
{
    Fixture *fixture = start_catalog();
    OK(add(fixture, "file", VFS_KIND_FILE, 7));
    add_link(fixture, "link", "file");
    uint64_t value = 0;
    VfsListing listing;
    fixture->fetch_status = VFS_ERROR_TIMEOUT;
    FAILS(vfs_list(fixture->vfs, NULL, "", &listing), TIMEOUT, "");
    fixture->fetch_status = VFS_ERROR_KEY;
    CHECK_MENTIONS(listed(fixture, "", "link"), "unusable|cannot be read");
    CHECK_EQUAL(vfs_catalog_resolve_file(&fixture->catalog, "link", &value), VFS_ERROR_KEY);
    fixture->fetch_status = VFS_OK;
    OK(vfs_catalog_resolve_file(&fixture->catalog, "link", &value));
    CHECK_EQUAL(value, 7);
}

static const char *random_names(uint64_t *seed, bool with_dots)
{
    static const char *const names[] = {"d", "d", "f", "l", "m", "..", "..", "."};
    const char *path = names[random_below(seed, with_dots ? COUNT(names) : 5)];
    return random_below(seed, 2) ? path : text("%s/%s", path, random_names(seed, with_dots));
}

/* The host's copy lies under a name that no link has, so a link that leaves cannot come back. */
TEST(random_links_resolve_as_the_kernel_resolves_them)
{
    uint64_t seed = 5;
    size_t found_count = 0;
    for (int round = 0; round < 30; round++) {
        Fixture *fixture = start_catalog();
        const char *root = text("a/b/c/e/g/h/%d/", round);
        const char *const folders[] = {"", "d/", "d/d/"};
        for (size_t i = 0; i < COUNT(folders); i++) {
            OK(add(fixture, text("%sf", folders[i]), VFS_KIND_FILE, i));
            put_text(text("%s%sf", root, folders[i]), text("%zu", i));
            for (const char *name = "lm"; *name; name++) {
                const char *target = random_names(&seed, true);
                add_link(fixture, text("%s%c", folders[i], *name), target);
                CHECK(symlink(target, text("%s%s%c", root, folders[i], *name)) == 0);
            }
        }
        for (int i = 0; i < 200; i++) {
            const char *path = random_names(&seed, false);
            const char *host_path = text("%s%s", root, path);
            struct stat host;
            uint64_t value = 0;
            bool is_file = stat(host_path, &host) == 0 && S_ISREG(host.st_mode);
            CHECK_EQUAL(vfs_catalog_resolve_file(&fixture->catalog, path, &value) == VFS_OK,
                        is_file);
            CHECK(!is_file || value == (uint64_t)(get_text(host_path)[0] - '0'));
            found_count += is_file && strpbrk(path, "lm");
        }
    }
    CHECK(found_count > 50);
}
