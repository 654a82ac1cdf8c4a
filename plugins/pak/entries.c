/* Finds and lists a pak's entries. A checksum only proves that the bytes are the writer's, so every
 * entry is also checked for sense before it is used. */
#include "patch/patch.h"

#include <string.h>

#define GLANCED_SLOTS 11
#define HASH_TOP_OFFSET 12 /* in a slot */

static inline VfsStatus check_entry(const Pak *pak, const PakEntry *entry)
{
    uint8_t last_kind = pak->trailer.base_count > 0 ? PAK_KIND_DELETED : PAK_KIND_FOLDER;
    bool is_sound = entry->kind == PAK_KIND_FILE
                        ? index_has_blocks(pak, entry->first, entry->size)
                        : entry->kind <= last_kind && entry->size <= INT64_MAX;
    return is_sound ? VFS_OK : index_malformed(pak, "entry");
}

uint64_t index_slot_count(const Pak *pak)
{
    return pak->patch ? pak->patch->entry_count : pak->trailer.slot_count;
}

VfsStatus index_slot(const Pak *pak, uint64_t slot, PakEntry *out)
{
    if (pak->patch) {
        *out = pak->patch->entries[slot].entry;
        return VFS_OK;
    }
    VfsReader reader = {0};
    VfsStatus status = index_read(pak, pak->sections.slots + slot * PAK_SLOT_BYTES, &reader);
    *out = pak_decode_entry(&reader);
    return status == VFS_OK ? check_entry(pak, out) : status;
}

/* Nearly every entry is within a few slots of its home. Counting the lower hashes among those has
 * no branch to guess wrong. It goes by their top 32 bits, so it only suggests a slot. */
static size_t count_lower(const uint8_t *slots, uint64_t high)
{
    uint32_t top = (uint32_t)(high >> 32);
    /* Taking 1 from both sides puts the zeroes of a free slot above everything. */
    uint32_t limit = top > 0 ? top - 1 : 0;
    size_t count = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < GLANCED_SLOTS; i++) {
        VfsReader field = vfs_reader(slots + i * PAK_SLOT_BYTES + HASH_TOP_OFFSET, sizeof top);
        count += vfs_take_u32(&field) - 1 < limit;
    }
    return count;
}

/* Gives the first entry from the hash's home on whose hash is no lower. */
static VfsStatus probe(const Pak *pak, PakHash hash, PakEntry *out)
{
    uint64_t home = pak_home_slot(hash.high, pak->trailer.home_count);
    for (uint64_t slot = home; slot < pak->trailer.slot_count; slot++) {
        if (slot - home == PAK_MAX_PROBES)
            return index_malformed(pak, "table");
        VfsStatus status = index_slot(pak, slot, out);
        if (status != VFS_OK)
            return status;
        if (out->kind == PAK_KIND_NONE)
            break;
        if (pak_compare_hashes(out->hash, hash) >= 0)
            return VFS_OK;
    }
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus find_from(const Pak *pak, PakHash hash, PakEntry *out)
{
    return pak->patch ? patch_find_from(pak->patch, hash, out) : probe(pak, hash, out);
}

VfsStatus index_find_key(const Pak *pak, uint64_t key, PakEntry *out)
{
    VfsStatus status = find_from(pak, (PakHash){.high = key}, out);
    return status == VFS_OK && out->hash.high != key ? VFS_ERROR_NOT_FOUND : status;
}

/* The hash comes in halves. Copied whole, it would be read just after being written in two parts,
 * and the processor waits long for that. */
static VfsStatus find_halves(const Pak *pak, uint64_t low, uint64_t high, PakEntry *out)
{
    uint64_t home = pak_home_slot(high, pak->trailer.home_count);
    VfsReader page = {0};
    VfsStatus status = VFS_OK;
    if (pak->trailer.slot_count - home > GLANCED_SLOTS)
        status = index_read(pak, pak->sections.slots + home * PAK_SLOT_BYTES, &page);
    if (status != VFS_OK)
        return status;
    if (page.left / PAK_SLOT_BYTES > GLANCED_SLOTS) {
        size_t lower_count = count_lower(page.next, high);
        VfsReader slot = vfs_reader(page.next + lower_count * PAK_SLOT_BYTES, PAK_SLOT_BYTES);
        *out = pak_decode_entry(&slot);
        if (out->hash.low == low && out->hash.high == high && out->kind != PAK_KIND_NONE)
            return check_entry(pak, out);
    }
    status = find_from(pak, (PakHash){low, high}, out);
    if (status == VFS_OK && (out->hash.low != low || out->hash.high != high))
        return VFS_ERROR_NOT_FOUND;
    return status;
}

VfsStatus index_find_hash(const Pak *pak, PakHash hash, PakEntry *out)
{
    return find_halves(pak, hash.low, hash.high, out);
}

VfsStatus index_find(const Pak *pak, const char *path, PakEntry *out)
{
    return index_find_hash(pak, pak_hash(path, strlen(path)), out);
}

VfsStatus index_next_name(const Pak *pak, uint64_t *position, PakName *out)
{
    if (pak->patch) {
        const PatchEntry *child = &pak->patch->entries[(*position)++];
        *out = (PakName){child->name, strlen(child->name), child->entry.kind};
        return VFS_OK;
    }
    VfsReader reader = {0};
    VfsStatus status = index_read(pak, *position, &reader);
    if (status == VFS_OK && reader.next[0] == PAK_KIND_NONE) {
        *position += reader.left;
        status = index_read(pak, *position, &reader);
    }
    if (status != VFS_OK)
        return status;
    out->kind = vfs_take_u8(&reader);
    out->bytes = vfs_take_u16(&reader);
    out->text = (const char *)vfs_take_bytes(&reader, out->bytes);
    if (reader.overrun || out->kind == PAK_KIND_NONE || out->kind > PAK_KIND_DELETED)
        return index_malformed(pak, "name");
    *position += PAK_NAME_RECORD_BYTES + out->bytes;
    return VFS_OK;
}

VfsStatus index_list(const Pak *pak, const PakEntry *folder, VfsListBuilder *out)
{
    if (!pak_has_names(pak))
        return vfs_fail(pak->host, VFS_ERROR_UNSUPPORTED,
                        "%s was packed without names, so its files open but cannot be listed",
                        pak->name);
    uint64_t position = folder->first;
    for (uint64_t i = 0; i < folder->size; i++) {
        PakName name = {0};
        VfsStatus status = index_next_name(pak, &position, &name);
        if (status != VFS_OK)
            return status;
        status = pak->host->list_add(out, name.text, name.bytes, pak_public_kind(name.kind), NULL);
        if (status != VFS_OK)
            return vfs_explain(pak->host, status, "%s", pak->name);
    }
    return VFS_OK;
}
