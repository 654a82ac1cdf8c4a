/* Warns of names that work in the pak, but not as loose files on every system, and keeps a patch's
 * markers from hiding more than they are meant to. */
#include "packer.h"
#include "vfs_nocase.h"
#include "vfs_table.h"
#include "vfs_text.h"
#include "vfs_windows_names.h"

#include <string.h>

#define MAX_WARNINGS 20

/* What a byte says about its name. */
enum {
    IS_RESERVED = 1 << 0,
    IS_CONTROL = 1 << 1,
    MAY_FOLD = 1 << 2
};

/* The items of a folder whose names have one key. */
typedef struct Twins {
    uint32_t item; /* the first that is no marker, if there is one */
    bool has_marker;
} Twins;

typedef struct Review {
    Packer *packer;
    size_t warning_count;
    uint8_t traits[256];
    VfsExtension folding;
    bool sought_folding;
    Twins *twins; /* of the folder in hand */
    uint32_t twins_count;
    size_t twins_capacity;
    VfsTable table; /* finds them by key */
    char key[VFS_MAX_PATH_BYTES * VFS_FOLDING_GROWTH];
    char other_key[VFS_MAX_PATH_BYTES * VFS_FOLDING_GROWTH];
} Review;

static bool is_deleted(const Review *review, size_t item)
{
    return review->packer->items[item].fate == FATE_DELETE;
}

/* The length of the name that an item of a patch hides in the bases, or 0. */
static size_t hidden_bytes(const Review *review, size_t item)
{
    const char *name = item_name(review->packer, item);
    size_t bytes = strlen(name);
    if (is_deleted(review, item))
        return bytes;
    bool is_marker = is_patch(review->packer) && !review->packer->items[item].is_folder &&
                     vfs_has_suffix(name, bytes, VFS_MARKER_SUFFIX);
    return is_marker ? bytes - strlen(VFS_MARKER_SUFFIX) : 0;
}

/* Both names are cut to what leaves room for the reason. */
static void warn(Review *review, size_t item, const char *reason, const char *other_name)
{
    char path[VFS_MAX_PATH_BYTES];
    if (review->warning_count++ >= MAX_WARNINGS)
        return;
    item_path(review->packer, item, path);
    packer_notice(review->packer, "%.3000s %s%.1000s", path, reason, other_name);
}

/* ---- Windows ---- */

/* Returns the traits of the name's bytes. */
static unsigned review_name(Review *review, size_t item)
{
    const char *name = item_name(review->packer, item);
    unsigned traits = 0;
    size_t bytes = 0;
    for (; name[bytes] != '\0'; bytes++)
        traits |= review->traits[(uint8_t)name[bytes]];
    const char *problem =
        vfs_problem_on_windows(name, bytes, traits & IS_RESERVED, traits & IS_CONTROL);
    if (problem)
        warn(review, item, "cannot be created on Windows: ", problem);
    return traits;
}

/* ---- Twins ---- */

static VfsStatus fold(Review *review, size_t item, char *key, size_t *key_bytes)
{
    const VfsHost *host = review->packer->host;
    const char *name = item_name(review->packer, item);
    if ((*key_bytes = hidden_bytes(review, item)) == 0)
        *key_bytes = strlen(name);
    if (vfs_fold_ascii(name, *key_bytes, key))
        return VFS_OK;
    if (!review->sought_folding) {
        review->sought_folding = true;
        if (host->find_extension(host, "nocase", VFS_FOLDING_EXTENSION, VFS_FOLDING_VERSION,
                                 &review->folding) == VFS_ERROR_NO_MEMORY)
            return VFS_ERROR_NO_MEMORY;
    }
    const VfsFolding *folding = review->folding.table;
    return folding ? folding->fold(host, name, *key_bytes, key, key_bytes) : VFS_OK;
}

/* A marker hides its name in the bases, and under nocase in every spelling. So a twin that stays
 * cannot be left to them, however unchanged it is. */
static void meet_twin(Review *review, size_t item, Twins *twins)
{
    Item *items = review->packer->items;
    if (hidden_bytes(review, item) > 0)
        return;
    if (hidden_bytes(review, twins->item) > 0)
        twins->item = (uint32_t)item;
    else
        warn(review, item, "differs only by case or Unicode normalisation from ",
             item_name(review->packer, twins->item));
    items[item].was_there &= !twins->has_marker;
}

/* Adds the item to the table, unless a twin is there. */
static VfsStatus find_twin(Review *review, size_t item)
{
    size_t key_bytes = 0;
    VfsStatus status = fold(review, item, review->key, &key_bytes);
    if (status != VFS_OK)
        return status;
    uint64_t hash = vfs_hash_bytes((uintptr_t)review, review->key, key_bytes);
    VfsTableSearch search = vfs_table_search(hash);
    for (uint32_t number; (number = vfs_table_next(&review->table, &search)) != 0;) {
        Twins *twins = &review->twins[number - 1];
        size_t other_bytes = 0;
        status = fold(review, twins->item, review->other_key, &other_bytes);
        if (status != VFS_OK)
            return status;
        if (other_bytes == key_bytes && memcmp(review->key, review->other_key, key_bytes) == 0) {
            meet_twin(review, item, twins);
            return VFS_OK;
        }
    }
    review->twins[review->twins_count++] = (Twins){(uint32_t)item, hidden_bytes(review, item) > 0};
    vfs_table_add(&review->table, hash, review->twins_count);
    return VFS_OK;
}

static VfsStatus find_twins(Review *review, size_t first, size_t end)
{
    const VfsHost *host = review->packer->host;
    if (!VFS_RESERVE(host, review->twins, review->twins_capacity, end - first))
        return VFS_ERROR_NO_MEMORY;
    review->twins_count = 0;
    VfsStatus status =
        vfs_table_reset(&review->table, host, end - first) ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (int markers = is_patch(review->packer); markers >= 0; markers--)
        for (size_t item = first; item < end && status == VFS_OK; item++)
            if ((hidden_bytes(review, item) > 0) == markers)
                status = find_twin(review, item);
    return status;
}

static VfsStatus review_folders(Review *review)
{
    const Packer *packer = review->packer;
    VfsStatus status = VFS_OK;
    for (size_t first = 1, end = 1; first < packer->item_count && status == VFS_OK; first = end) {
        unsigned traits = 0;
        uint32_t parent = packer->items[first].parent;
        for (; end < packer->item_count && packer->items[end].parent == parent; end++) {
            packer->items[end].was_there &= packer->items[parent].was_there;
            traits |= is_deleted(review, end) ? 0 : review_name(review, end);
        }
        /* Names that are their own keys are all different. */
        if (((traits & MAY_FOLD) || is_patch(review->packer)) && end - first > 1)
            status = find_twins(review, first, end);
    }
    return status;
}

VfsStatus review_names(Packer *packer)
{
    const VfsHost *host = packer->host;
    if (!packer->options.notice && packer->options.base_count == 0)
        return VFS_OK;
    Review *review = vfs_allocate_zeroed(host, 1, sizeof *review);
    if (!review)
        return VFS_ERROR_NO_MEMORY;
    review->packer = packer;
    for (int byte = 1; byte < 256; byte++)
        review->traits[byte] = byte < ' '                                      ? IS_CONTROL
                               : byte > 0x7F || (byte >= 'A' && byte <= 'Z')   ? MAY_FOLD
                               : strchr(VFS_WINDOWS_RESERVED_CHARACTERS, byte) ? IS_RESERVED
                                                                               : 0;
    VfsStatus status = review_folders(review);
    if (status == VFS_OK && review->warning_count > MAX_WARNINGS)
        packer_notice(packer, "and %zu more of these problems with names",
                      review->warning_count - MAX_WARNINGS);
    host->release_extension(&review->folding);
    vfs_table_free(&review->table, host);
    host->release(host, review->twins);
    host->release(host, review);
    return status;
}
