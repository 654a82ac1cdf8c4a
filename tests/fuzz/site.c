/* A site's manifest, or the sums of its newest pak. The rest of the site is sound. */
#include "fuzz.h"
#include "vfs_bytes.h"
#include "vfs_update.h"

#include <inttypes.h>
#include <xxhash.h>

#define CHECKSUM_BYTES 8
#define CHECKSUM_DIGITS 16
#define MANIFEST "site/manifest.txt"

static Bytes manifest;
static Bytes sums;
static Bytes sums_path;

static bool is_manifest(Bytes input)
{
    return memmem(input.data, input.size, "site", 4) != NULL;
}

static void make_seeds(void)
{
    Vfs *vfs = fuzz_start("");
    VfsPackOptions pack = {.source = "source", .output = "site", .codec = "none", .threads = 1};
    remove_tree("site");
    for (int release = 1; release <= 3; release++) {
        put_text("source/file", text("version %d", release));
        OK(vfs_publish(vfs, &(VfsPublishOptions){.pack = &pack}, NULL));
        fuzz_seed(get_bytes(MANIFEST));
    }
    manifest = fuzz_keep(get_bytes(MANIFEST));
    const char *name = strstr(names_in("site"), "release-000003-full");
    char *path = text("site/%.*s.sums", (int)strcspn(name, "\n"), name);
    sums_path = fuzz_keep((Bytes){(uint8_t *)path, strlen(path)});
    sums = fuzz_keep(get_bytes(path));
    fuzz_seed(sums);
}

/* The manifest's last word is the checksum of the lines before the last. */
static void repair_manifest(Bytes input)
{
    const size_t line_bytes = strlen("end \n") + CHECKSUM_DIGITS;
    if (input.size < line_bytes)
        return;
    char digits[CHECKSUM_DIGITS + 1];
    (void)snprintf(digits, sizeof digits, "%016" PRIx64,
                   XXH3_64bits(input.data, input.size - line_bytes));
    memcpy(input.data + input.size - 1 - CHECKSUM_DIGITS, digits, CHECKSUM_DIGITS);
}

static void repair(Bytes input)
{
    if (is_manifest(input))
        repair_manifest(input);
    else if (input.size >= CHECKSUM_BYTES)
        vfs_put_number(input.data + input.size - CHECKSUM_BYTES,
                       XXH3_64bits(input.data, input.size - CHECKSUM_BYTES), CHECKSUM_BYTES);
}

/* The sound manifest, made to vouch for these sums. Its third line ends in their size and checksum.
 */
static Bytes manifest_for(Bytes input)
{
    VfsReader head = vfs_reader(input.data, input.size);
    size_t body_bytes = input.size < CHECKSUM_BYTES ? 0 : input.size - CHECKSUM_BYTES;
    const char *sound = (const char *)manifest.data;
    const char *end = strchr(strstr(sound, "full "), '\n');
    const char *size = end - CHECKSUM_DIGITS - 1;
    while (size[-1] != ' ')
        size--;
    char *changed = text("%.*s%" PRIu64 " %016" PRIx64 "%s", (int)(size - sound), sound,
                         vfs_take_u64(&head), XXH3_64bits(input.data, body_bytes), end);
    Bytes bytes = {(uint8_t *)changed, strlen(changed)};
    repair_manifest(bytes);
    return bytes;
}

static void replace(const char *path, Bytes content)
{
    CHECK(remove(path) == 0);
    put_bytes(path, content.data, content.size);
}

/* This and `list` start no shell, which would take most of an input's time. */
static void remove_files(Vfs *vfs, const char *folder)
{
    VfsListing listing;
    if (vfs_list(vfs, "disk", folder, &listing) != VFS_OK)
        return;
    for (size_t i = 0; i < listing.count; i++)
        CHECK(remove(text("%s/%s", folder, listing.entries[i].name)) == 0);
    vfs_listing_free(&listing);
}

static bool run(Bytes input)
{
    replace(MANIFEST, is_manifest(input) ? input : manifest_for(input));
    replace((const char *)sums_path.data, is_manifest(input) ? sums : input);
    Vfs *vfs = fuzz_start("");
    remove_files(vfs, "home/game/.update");
    remove_files(vfs, "home/game");
    const char *site_names = list(vfs, "disk", "site");
    VfsUpdateOptions options = {.site = "site", .folder = "home/game"};
    bool is_accepted = fuzz_ok(vfs_update(vfs, &options, NULL));
    CHECK_TEXT(list(vfs, "disk", "home"), "game/");
    CHECK_TEXT(list(vfs, "disk", "site"), site_names);
    if (!is_accepted)
        return false;
    OK(vfs_mount(vfs, "home/game/*.vfs", NULL, NULL));
    CHECK_MENTIONS(load(vfs, NULL, "file"), "version ");
    return true;
}

/* "disk" only gets the paths of those two folders, which is what this checks. */
FUZZ_TARGET(site, .plugins = "pak disk update", .make_seeds = make_seeds, .repair = repair,
            .run = run, .quick_rounds = 200)
