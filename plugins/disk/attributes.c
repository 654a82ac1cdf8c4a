/* What a file's attributes say of its kind and its version. */
#include "disk.h"

#include <string.h>

VfsStatus file_check_kind(const Disk *disk, VfsKind kind)
{
    if (kind == VFS_KIND_UNUSABLE)
        return vfs_fail(disk->host, VFS_ERROR_UNSUPPORTED, "is neither a file nor a folder");
    return kind == VFS_KIND_FOLDER ? VFS_ERROR_IS_FOLDER : VFS_OK;
}

uint64_t file_stamp(const Attributes *attributes)
{
    Facts facts = file_facts(attributes);
    uint64_t stamp = vfs_hash_mix(file_identity(attributes), facts.size);
    return vfs_hash_mix(vfs_hash_mix(stamp, facts.modified_ns), facts.changed_ns);
}

/* The processor mixes several lanes in the time of one. */
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t words[4];
    uint64_t lanes[4] = {1, 2, 3, 4};
    for (; size >= sizeof words; size -= sizeof words, next += sizeof words) {
        memcpy(words, next, sizeof words);
        lanes[0] = vfs_hash_mix(lanes[0], words[0]);
        lanes[1] = vfs_hash_mix(lanes[1], words[1]);
        lanes[2] = vfs_hash_mix(lanes[2], words[2]);
        lanes[3] = vfs_hash_mix(lanes[3], words[3]);
    }
    for (size_t i = 0; i < 4; i++)
        digest = vfs_hash_mix(digest, lanes[i]);
    for (size_t i = 0; i < size; i++)
        digest = vfs_hash_mix(digest, next[i]);
    return digest;
}

/* File times advance in ticks: a few milliseconds, or two seconds on FAT. */
/* How long a file system may yet give out `file_ns` as the present. */
static uint64_t tick_left_ns(uint64_t file_ns, uint64_t now_ns)
{
    uint64_t tick = file_ns % NS_PER_SECOND ? NS_PER_SECOND / 50 : 2 * NS_PER_SECOND;
    uint64_t left = file_ns + tick - now_ns;
    return left <= 2 * tick ? left : 0;
}

/* The times of FAT and of the web are coarse. FAT also tells files apart by their place in the
 * folder, which a file that is renamed over another may get. That is worth reading a save for, but
 * not a whole game. */
bool file_stamp_is_weak(const Attributes *attributes)
{
    const uint64_t coarse_ns = NS_PER_SECOND / 1000;
    const uint64_t small_bytes = 16 << 20;
    Facts facts = file_facts(attributes);
    uint64_t time_ns = facts.changed_ns ? facts.changed_ns : facts.modified_ns;
    if (time_ns % coarse_ns != 0)
        return false;
    return facts.size <= small_bytes || tick_left_ns(time_ns, vfs_wall_clock_ns()) > 0;
}

/* Until the tick of the last change is over another could go unseen, so each answer has a version
 * of its own. So has a folder on FAT under Windows, whose times ignore what happens in it. */
uint64_t file_version(const Attributes *attributes)
{
    Facts facts = file_facts(attributes);
    uint64_t now_ns = vfs_wall_clock_ns();
    bool is_unsure =
        (facts.changed_ns == 0 && facts.kind == VFS_KIND_FOLDER) ||
        tick_left_ns(facts.changed_ns ? facts.changed_ns : facts.modified_ns, now_ns) > 0;
    if (!is_unsure)
        return vfs_hash_mix(file_stamp(attributes), 0);
    /* The clock alone would not do: a browser's stands still for a millisecond at a time. */
    static atomic_uint answer_count;
    uint64_t answer = vfs_hash_mix(now_ns, atomic_fetch_add(&answer_count, 1));
    return vfs_hash_mix(file_stamp(attributes), answer);
}

void attributes_to_stat(const Attributes *attributes, VfsStat *out)
{
    Facts facts = file_facts(attributes);
    bool is_folder = facts.kind == VFS_KIND_FOLDER;
    out->kind = is_folder ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    out->size = is_folder ? 0 : facts.size;
    out->modified_ns = (int64_t)facts.modified_ns;
    out->identity = file_identity(attributes);
    out->version = file_version(attributes);
}

VfsStatus disk_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    (void)detail;
    Attributes attributes;
    VfsStatus status = path_examine(layer->state, path, &attributes, &out->is_behind_dot);
    if (status != VFS_OK)
        return status;
    attributes_to_stat(&attributes, out);
    VfsKind kind = file_facts(&attributes).kind;
    return kind == VFS_KIND_FOLDER ? VFS_OK : file_check_kind(layer->state, kind);
}
