/* The disk cache: a file for each block, named by hashes, so no URL is stored. A file holds a check
 * of its version, place and bytes, and then the bytes. Files appear whole and never change, so
 * processes share the folder with no lock, and whatever is torn or stale is a miss. */
#include "net.h"

#include <inttypes.h>
#include <stdlib.h>

#define CHECK_BYTES 8
#define NAME_DIGITS 16
#define SUFFIX ".block"
#define CLUSTER_BYTES 4096

typedef struct Stored {
    const char *name;
    uint64_t bytes;
    int64_t modified_ns;
} Stored;

VfsStatus cache_start(VfsLayer *layer, Cache *out)
{
    const VfsHost *host = layer->host;
    out->folder = host->option(layer, "cache");
    out->limit_bytes = host->option_size(layer, "cache_size");
    if (!out->folder)
        return VFS_OK;
    if (out->limit_bytes < 16 * BLOCK_BYTES)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s.cache_size must be at least 1M", layer->name);
    if (strlen(out->folder) + NAME_DIGITS + sizeof "/" SUFFIX > VFS_MAX_PATH_BYTES)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s.cache is too long a path", layer->name);
    return host->open_location(host, NULL, out->folder, &out->disk);
}

bool cache_takes(const Remote *remote)
{
    return remote->net->cache.folder && remote->trust == TRUST_FULL && !remote->is_exact;
}

/* Block 0 is named without the version, so that it can be looked for before that is known. */
static const char *path_of(const Remote *remote, uint64_t block, char *out)
{
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s/%016" PRIx64 SUFFIX, remote->net->cache.folder,
                   net_hash(block == 0 ? remote->url_hash : remote->stamp, &block, sizeof block));
    return out;
}

static uint64_t check_of(const Remote *remote, uint64_t block, const uint8_t *bytes, size_t size)
{
    return net_hash(net_hash(~remote->stamp, &block, sizeof block), bytes, size);
}

bool cache_has(const Remote *remote, uint64_t block)
{
    const Net *net = remote->net;
    char path[VFS_MAX_PATH_BYTES];
    VfsStat stat;
    return net->host->stat(net->cache.disk, path_of(remote, block, path), VFS_STAT_STORED, &stat) ==
           VFS_OK;
}

bool cache_load(const Remote *remote, uint64_t block, uint8_t *out, size_t size)
{
    const VfsHost *host = remote->net->host;
    char path[VFS_MAX_PATH_BYTES];
    uint8_t check[CHECK_BYTES] = {0};
    VfsHandle *file = NULL;
    size_t got = 0;
    bool is_read = host->open(remote->net->cache.disk, path_of(remote, block, path), VFS_READ,
                              &file) == VFS_OK &&
                   host->read(file, 0, check, sizeof check, &got) == VFS_OK &&
                   host->read(file, sizeof check, out, size, &got) == VFS_OK && got == size;
    host->close(file);
    VfsReader reader = vfs_reader(check, sizeof check);
    return is_read && vfs_take_u64(&reader) == check_of(remote, block, out, size);
}

static uint64_t on_disk(uint64_t bytes)
{
    return (bytes + CLUSTER_BYTES - 1) / CLUSTER_BYTES * CLUSTER_BYTES;
}

static const char *path_in(const Cache *cache, const char *name, char *out)
{
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s/%s", cache->folder, name);
    return out;
}

/* Leaves out whatever else the folder holds. Returns the count. */
static size_t measure(const Net *net, const VfsListing *listing, Stored *out)
{
    char path[VFS_MAX_PATH_BYTES];
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i].name;
        VfsStat stat;
        if (strspn(name, "0123456789abcdef") == NAME_DIGITS &&
            strcmp(name + NAME_DIGITS, SUFFIX) == 0 &&
            net->host->stat(net->cache.disk, path_in(&net->cache, name, path), VFS_STAT_STORED,
                            &stat) == VFS_OK)
            out[count++] = (Stored){name, on_disk(stat.size), stat.modified_ns};
    }
    return count;
}

static int newest_first(const void *left, const void *right)
{
    int64_t left_ns = ((const Stored *)left)->modified_ns;
    int64_t right_ns = ((const Stored *)right)->modified_ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

/* Removes the oldest blocks until `spare_bytes` of the limit are free. */
static void trim(const Net *net, uint64_t spare_bytes)
{
    const VfsHost *host = net->host;
    const Cache *cache = &net->cache;
    VfsListing listing = {0};
    Stored *stored = host->list(cache->disk, cache->folder, &listing) == VFS_OK
                         ? vfs_allocate_zeroed(host, listing.count + 1, sizeof *stored)
                         : NULL;
    size_t count = stored ? measure(net, &listing, stored) : 0;
    if (count > 1)
        qsort(stored, count, sizeof *stored, newest_first);
    char path[VFS_MAX_PATH_BYTES];
    uint64_t total = spare_bytes;
    for (size_t i = 0; i < count; i++)
        if ((total += stored[i].bytes) > cache->limit_bytes)
            (void)host->remove(cache->disk, path_in(cache, stored[i].name, path));
    host->release(host, stored);
    host->free_listing(&listing);
}

/* False if the block has to go uncached, because another thread is making room. */
static bool claim_room(Net *net, int64_t bytes)
{
    Cache *cache = &net->cache;
    if (atomic_fetch_sub(&cache->room_bytes, bytes) >= bytes)
        return true;
    if (atomic_exchange(&cache->is_trimming, true))
        return false;
    trim(net, cache->limit_bytes / 8);
    cache->room_bytes = (int64_t)(cache->limit_bytes / 8) - bytes;
    cache->is_trimming = false;
    return true;
}

void cache_store(const Remote *remote, uint64_t block, const uint8_t *bytes, size_t size)
{
    Net *net = remote->net;
    const VfsHost *host = net->host;
    if (!claim_room(net, (int64_t)on_disk(CHECK_BYTES + size)))
        return;
    char path[VFS_MAX_PATH_BYTES];
    uint8_t check[CHECK_BYTES];
    vfs_put_number(check, check_of(remote, block, bytes, size), sizeof check);
    VfsHandle *file = NULL;
    VfsStatus status = host->open(net->cache.disk, path_of(remote, block, path),
                                  VFS_WRITE | VFS_NO_SYNC | VFS_PRIVATE, &file);
    if (status == VFS_OK && (status = host->write(file, 0, check, sizeof check)) == VFS_OK &&
        (status = host->write(file, sizeof check, bytes, size)) == VFS_OK)
        status = host->commit(file);
    host->close(file);
    if (status != VFS_OK && !atomic_exchange(&net->cache.has_complained, true)) {
        (void)snprintf(path, sizeof path, "%s.cache cannot be written: %s", net->settings.name,
                       host->error_text(status));
        host->log(host, path);
    }
}
