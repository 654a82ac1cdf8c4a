/* Checks what the core has not. Mounting checked both ends, and the core has read every file unless
 * the pak is a patch or has no names. That leaves the index, the padding, and what changes in place
 * have left behind. */
#include "reader.h"

#include <inttypes.h>
#include <string.h>

#define BACKWARD_BYTES ((uint64_t)6 << 20)

typedef struct Verification {
    const Pak *pak;
    /* For each block, its file's bytes from there on, or 0 if no file has it. NULL if the core has
     * read the files. */
    uint64_t *rest_bytes;
    uint8_t *buffer; /* for a block; NULL if the core has read them all */
} Verification;

/* ---- The entries, and the files that the core cannot reach ---- */

/* Equal files share their blocks, so a walk ends where another has been. */
static VfsStatus note_blocks(const Verification *verification, uint64_t first, uint64_t bytes)
{
    const Pak *pak = verification->pak;
    for (uint64_t *rest = verification->rest_bytes + first; bytes > 0 && *rest != bytes; rest++) {
        if (*rest != 0)
            return index_malformed(pak, "entry");
        *rest = bytes;
        bytes -= vfs_part_size(bytes, 0, (size_t)pak->trailer.block_bytes);
    }
    return VFS_OK;
}

static VfsStatus note_entry(const Verification *verification, const PakEntry *entry)
{
    const Pak *pak = verification->pak;
    PakEntry found;
    VfsStatus status = index_find_hash(pak, entry->hash, &found);
    if (status == VFS_ERROR_NOT_FOUND)
        return index_malformed(pak, "table");
    if (status == VFS_OK && entry->kind == PAK_KIND_FILE)
        return note_blocks(verification, entry->first, entry->size);
    DeltaHead head;
    if (status == VFS_OK && entry->kind == PAK_KIND_DELTA &&
        (status = delta_read_head(pak, entry, &head)) == VFS_OK)
        return note_blocks(verification, head.first_block, head.own_bytes);
    return status;
}

static VfsStatus verify_entries(const Verification *verification)
{
    const Pak *pak = verification->pak;
    uint64_t entry_count = 0;
    for (uint64_t slot = 0; slot < pak->trailer.slot_count; slot++) {
        PakEntry entry;
        VfsStatus status = index_slot(pak, slot, &entry);
        if (status == VFS_OK && entry.kind != PAK_KIND_NONE && verification->rest_bytes)
            status = note_entry(verification, &entry);
        if (status != VFS_OK)
            return status;
        entry_count += entry.kind != PAK_KIND_NONE;
    }
    return verify_names(pak, entry_count);
}

/* With no names, nothing ties a marker to a folder. But a patch is never compacted, so its id is
 * still the hash of its index, and an entry that was put in or changed afterwards shows there. */
static VfsStatus verify_id(const Pak *pak)
{
    uint8_t payload[PAK_PAYLOAD_BYTES + sizeof(PakHash)];
    PakHash id = {0};
    for (uint64_t at = 0; at < pak->trailer.stream_bytes; at += PAK_PAYLOAD_BYTES) {
        VfsReader page = {0};
        VfsStatus status = index_read(pak, at, &page);
        if (status != VFS_OK)
            return status;
        memcpy(payload, page.next, page.left);
        id = pak_extend_id(id, payload, page.left);
    }
    if (pak_compare_hashes(id, pak->trailer.id) != 0)
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "the index of %s does not match its content id", pak->name);
    return VFS_OK;
}

/* Only a file says how long a block is when decoded, so an unused one has just its checksum. */
static VfsStatus verify_block(const Verification *verification, uint64_t number,
                              const PakBlock *block)
{
    const Pak *pak = verification->pak;
    PakFile rest = {.pak = pak,
                    .first_block = number,
                    .own_bytes = verification->rest_bytes ? verification->rest_bytes[number] : 0};
    size_t got = 0;
    return rest.own_bytes == 0 ? file_read_stored(pak, number, block, verification->buffer)
                               : file_read_own(&rest, 0, verification->buffer,
                                               (size_t)pak->trailer.block_bytes, &got);
}

/* ---- Every byte, from the last to the first ---- */

static VfsStatus verify_padding(const Pak *pak, uint64_t start, uint64_t end)
{
    static const uint8_t zeroes[PAK_FILE_ALIGNMENT];
    uint8_t padding[PAK_FILE_ALIGNMENT];
    if (start == end)
        return VFS_OK;
    size_t size = (size_t)(end - start);
    bool fits = end - start < sizeof padding;
    VfsStatus status = fits ? pak_read_bytes(pak, start, padding, size) : VFS_OK;
    if (status == VFS_OK && (!fits || memcmp(padding, zeroes, size) != 0))
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "the padding at byte %" PRIu64 " of %s is damaged", start, pak->name);
    return status;
}

/* The core reads the files in stored order. Going back for their padding would fetch them again. */
void verify_in_passing(Pak *pak, uint64_t number)
{
    PakBlock block;
    PakBlock next = {.offset = pak->trailer.index_offset};
    if (number == pak->padded_blocks && index_block(pak, number, &block) == VFS_OK &&
        (number + 1 == pak->trailer.block_count || index_block(pak, number + 1, &next) == VFS_OK) &&
        verify_padding(pak, block.offset + block.stored_bytes, next.offset) == VFS_OK)
        pak->padded_blocks = number + 1;
}

static VfsStatus verify_pages(const Pak *pak, const PakTrailer *trailer)
{
    uint8_t page[PAK_PAGE_BYTES];
    VfsStatus status = VFS_OK;
    for (uint64_t i = 0; i * PAK_PAYLOAD_BYTES < trailer->stream_bytes && status == VFS_OK; i++)
        status = index_read_page(pak, trailer, i, page);
    return status;
}

/* Goes back over the indexes that changes in place have left after `offset`. */
static VfsStatus verify_back_to(const Pak *pak, uint64_t offset, PakTrailer *trailer,
                                uint64_t *checked_from)
{
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && trailer->previous_bytes > offset) {
        if ((status = verify_padding(pak, trailer->previous_bytes, *checked_from)) != VFS_OK)
            return status;
        status = pak_read_trailer(pak->container, pak->origin, trailer->previous_bytes, trailer);
        if (status != VFS_OK)
            return vfs_explain(pak->host, status, "an earlier index of %s", pak->name);
        status = verify_pages(pak, trailer);
        *checked_from = trailer->index_offset;
    }
    return status == VFS_OK ? verify_padding(pak, offset, *checked_from) : status;
}

/* No device foresees reads that go backwards. Returns where the stretch before `end` starts. */
static uint64_t expect_before(const Pak *pak, uint64_t end)
{
    uint64_t size = end < BACKWARD_BYTES ? end : BACKWARD_BYTES;
    pak->host->expect(pak->container, pak->origin + end - size, size);
    return end - size;
}

static VfsStatus verify_data(const Verification *verification)
{
    const Pak *pak = verification->pak;
    PakTrailer trailer = pak->trailer;
    uint64_t checked_from = trailer.index_offset;
    uint64_t expected_from = checked_from;
    for (uint64_t number = trailer.block_count; number-- > 0;) {
        PakBlock block;
        VfsStatus status = index_block(pak, number, &block);
        if (status != VFS_OK)
            return status;
        uint64_t end = block.offset + block.stored_bytes;
        if (!verification->buffer && number < pak->padded_blocks)
            checked_from = end;
        bool reads = verification->buffer || end < checked_from;
        if (reads && block.offset < expected_from && pak->container->is_remote)
            expected_from = expect_before(pak, checked_from);
        status = verify_back_to(pak, end, &trailer, &checked_from);
        if (status == VFS_OK && verification->buffer)
            status = verify_block(verification, number, &block);
        if (status != VFS_OK)
            return status;
        checked_from = block.offset;
    }
    return verify_back_to(pak, PAK_HEADER_BYTES, &trailer, &checked_from);
}

VfsStatus pak_verify(VfsLayer *layer)
{
    const Pak *pak = layer->state;
    if (pak->v1)
        return v1_verify(pak->v1);
    const PakTrailer *trailer = &pak->trailer;
    Verification verification = {.pak = pak};
    bool has_unread_files = pak->bases || (trailer->flags & PAK_HAS_NO_NAMES);
    VfsStatus status = verify_pages(pak, trailer);
    if (status == VFS_OK && has_unread_files &&
        !(verification.rest_bytes =
              vfs_allocate_zeroed(pak->host, trailer->block_count, sizeof(uint64_t))))
        status = VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status = verify_entries(&verification);
    if (status == VFS_OK && (has_unread_files || trailer->previous_bytes != 0) &&
        !(verification.buffer = vfs_allocate(pak->host, (size_t)trailer->block_bytes)))
        status = VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status = verify_data(&verification);
    if (status == VFS_OK && pak->bases && (trailer->flags & PAK_HAS_NO_NAMES))
        status = verify_id(pak);
    pak->host->release(pak->host, verification.buffer);
    pak->host->release(pak->host, verification.rest_bytes);
    return status;
}
