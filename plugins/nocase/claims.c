/* A new file is in no listing until its commit, so two writers could make it in two spellings. Each
 * therefore claims its path before it looks below, and takes over the spelling of earlier claims.
 * By the time that a claim is dropped, what it made can be seen. */
#include "nocase.h"

/* One name of a claimed path, which all claims with the same keys up to there share. */
typedef struct ClaimedName {
    struct ClaimedName *folder;
    size_t users;
    const char *spelling; /* after the key */
    char key[];
} ClaimedName;

struct Claim {
    ClaimedName *last;
    char path[VFS_MAX_PATH_BYTES];
};

/* ---- These need the lock. ---- */

static uint64_t hash_of(const Nocase *nocase, const ClaimedName *folder, const char *key)
{
    return vfs_hash_bytes((uintptr_t)nocase + (uintptr_t)folder, key, strlen(key));
}

static ClaimedName *find_name(const Nocase *nocase, const ClaimedName *folder, const char *key)
{
    VfsTableSearch search = vfs_table_search(hash_of(nocase, folder, key));
    for (;;) {
        ClaimedName *name = vfs_map_next(&nocase->claimed_names, &search);
        if (!name || (name->folder == folder && strcmp(name->key, key) == 0))
            return name;
    }
}

/* NULL when out of memory. */
static ClaimedName *add_name(Nocase *nocase, ClaimedName *folder, const Text *key,
                             const char *typed, size_t typed_bytes)
{
    if (!vfs_map_reserve(&nocase->claimed_names, nocase->host, 1))
        return NULL;
    ClaimedName *name =
        vfs_allocate_zeroed(nocase->host, 1, sizeof *name + key->size + typed_bytes + 1);
    if (!name)
        return NULL;
    name->folder = folder;
    memcpy(name->key, key->bytes, key->size);
    name->spelling = memcpy(name->key + key->size, typed, typed_bytes);
    vfs_map_add(&nocase->claimed_names, hash_of(nocase, folder, name->key), name);
    return name;
}

/* Makes a typed name the claim's last. `key` is scratch. */
static VfsStatus claim_name(Nocase *nocase, Claim *claim, const char *typed, size_t typed_bytes,
                            Text *key)
{
    key->size = 0;
    VfsStatus status = text_add_key(nocase->host, key, typed, typed_bytes);
    if (status != VFS_OK)
        return status;
    ClaimedName *name = find_name(nocase, claim->last, key->bytes);
    if (!name)
        name = add_name(nocase, claim->last, key, typed, typed_bytes);
    if (!name)
        return VFS_ERROR_NO_MEMORY;
    name->users++;
    claim->last = name;
    return VFS_OK;
}

static VfsStatus claim_names(Nocase *nocase, Claim *claim, const char *path, Text *key)
{
    for (size_t used_bytes = 0;; path++) {
        size_t typed_bytes = strcspn(path, "/");
        VfsStatus status = claim_name(nocase, claim, path, typed_bytes, key);
        if (status != VFS_OK)
            return status;
        size_t spelling_bytes = strlen(claim->last->spelling);
        if (used_bytes + spelling_bytes >= sizeof claim->path)
            return VFS_ERROR_LIMIT;
        memcpy(claim->path + used_bytes, claim->last->spelling, spelling_bytes);
        used_bytes += spelling_bytes;
        path += typed_bytes;
        claim->path[used_bytes++] = *path;
        if (*path == '\0')
            return VFS_OK;
    }
}

/* ---- What the rest of the device calls ---- */

VfsStatus claim_take(Nocase *nocase, const char *path, Claim **out)
{
    const VfsHost *host = nocase->host;
    *out = vfs_allocate(host, sizeof **out);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    (*out)->last = NULL;
    Text key = {0};
    host->lock(nocase->lock);
    VfsStatus status = claim_names(nocase, *out, path, &key);
    host->unlock(nocase->lock);
    host->release(host, key.bytes);
    return status;
}

const char *claim_path(const Claim *claim)
{
    return claim->path;
}

void claim_drop(Nocase *nocase, Claim *claim)
{
    const VfsHost *host = nocase->host;
    if (!claim)
        return;
    host->lock(nocase->lock);
    for (ClaimedName *name = claim->last, *folder; name; name = folder) {
        folder = name->folder;
        if (--name->users > 0)
            continue;
        vfs_map_remove(&nocase->claimed_names, hash_of(nocase, folder, name->key), name);
        host->release(host, name);
    }
    host->unlock(nocase->lock);
    host->release(host, claim);
}
