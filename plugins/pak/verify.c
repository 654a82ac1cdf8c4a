/* Checks what the core has not. Mounting checked both ends, and the core has read every file unless
 * the pak is a patch or has no names. That leaves the index, the padding, and what changes in place
 * have left behind. */
#include "patch/patch.h"

#include <inttypes.h>
#include <string.h>

#define BACKWARD_BYTES ((uint64_t)6 << 20)

typedef struct Verification {
    const Pak *pak;
    /* For each run of blocks, its file's bytes from there on, or 0 if no file has it. NULL if the
     * core has read the files. */
    uint64_t *rest_bytes;
    uint8_t *buffer; /* for a block; NULL if the core has read them all */
} Verification;

/* ---- The entries, and the files that the core cannot reach ---- */

/* Equal files share their blocks, so a walk ends where another has been. In version 3 one run has
 * all of a file's blocks. */
static VfsStatus note_blocks(const Verification *verification, const PakEntry *file)
{
    const Pak *pak = verification->pak;
    uint64_t run_bytes = pak_is_version_2(&pak->trailer) ? pak->trailer.block_bytes : file->size;
    uint64_t bytes = file->size;
    for (uint64_t run = file->first; bytes > 0 && verification->rest_bytes[run] != bytes; run++) {
        if (verification->rest_bytes[run] != 0)
            return index_malformed(pak, "entry");
        verification->rest_bytes[run] = bytes;
        bytes -= bytes < run_bytes ? bytes : run_bytes;
    }
    return VFS_OK;
}

static VfsStatus note_entry(const Verification *verification, const PakEntry *entry)
{
    const Pak *pak = verification->pak;
    PakEntry found;
    VfsStatus status = index_find_hash(pak, entry->hash, &found);
    if (status != VFS_OK)
        return status == VFS_ERROR_NOT_FOUND ? index_malformed(pak, "table") : status;
    if (entry->kind == PAK_KIND_FILE)
        return note_blocks(verification, entry);
    if (entry->kind != PAK_KIND_DELTA)
        return VFS_OK;
    DeltaHead head;
    status = version_2_read_head(&(Content){pak, *entry}, &head);
    return status == VFS_OK ? note_blocks(verification, &head.own.entry) : status;
}

/* Only a full pak of version 3 has the ids that its version's id is made from. */
static VfsStatus add_to_version(const Pak *pak, const PakEntry *entry, PakHash *version)
{
    PakHash id = {0};
    bool is_file = entry->kind == PAK_KIND_FILE;
    VfsStatus status = is_file ? content_stored_id(&(Content){pak, *entry}, &id) : VFS_OK;
    pak_add_to_version(version, entry->hash, is_file ? &id : NULL);
    return status;
}

static VfsStatus count_named(void *context, const char *path, const PakEntry *entry)
{
    (void)path;
    (void)entry;
    ++*(uint64_t *)context;
    return VFS_OK;
}

/* Otherwise a pak could hold files that open and that no listing shows. */
static VfsStatus verify_names(const Pak *pak, uint64_t entry_count)
{
    uint64_t named_count = 0;
    VfsStatus status = walk_names(pak, count_named, &named_count);
    if (status == VFS_OK && pak_has_names(pak) && named_count != entry_count)
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "%s has entries that no listing shows",
                        pak->name);
    return status;
}

static VfsStatus verify_entries(const Verification *verification)
{
    const Pak *pak = verification->pak;
    bool has_ids = !pak_is_version_2(&pak->trailer) && !pak->patch;
    PakHash version = {0};
    uint64_t entry_count = 0;
    for (uint64_t slot = 0; slot < index_slot_count(pak); slot++) {
        PakEntry entry;
        VfsStatus status = index_slot(pak, slot, &entry);
        if (status == VFS_OK && entry.kind == PAK_KIND_NONE)
            continue;
        if (status == VFS_OK && verification->rest_bytes)
            status = note_entry(verification, &entry);
        if (status == VFS_OK && has_ids)
            status = add_to_version(pak, &entry, &version);
        if (status != VFS_OK)
            return status;
        entry_count++;
    }
    VfsStatus status = verify_names(pak, entry_count);
    if (status == VFS_OK && has_ids && !pak_same_hash(version, pak->trailer.version_id))
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "the index of %s does not match its content id", pak->name);
    return status;
}

/* With no names, nothing ties a marker to a folder. But the id of a version 2 patch is the hash of
 * its index, so an entry that was put in or changed afterwards shows there. */
static VfsStatus verify_version_2_id(const Pak *pak)
{
    uint8_t page[PAK_PAGE_BYTES + PAK_HASH_BYTES];
    PakHash id = {0};
    for (uint64_t at = 0; at < pak->trailer.stream_bytes; at += PAK_PAGE_BYTES) {
        VfsReader reader = {0};
        VfsStatus status = index_read(pak, at, &reader);
        if (status != VFS_OK)
            return status;
        memcpy(page, reader.next, reader.left);
        id = pak_extend_index_hash(id, page, reader.left);
    }
    if (!pak_same_hash(id, pak->trailer.index_hash))
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                        "the index of %s does not match its content id", pak->name);
    return VFS_OK;
}

/* Only a file says how long a block is when decoded, so an unused one has just its checksum. */
static VfsStatus verify_block(const Verification *verification, uint64_t run, uint64_t number,
                              const PakBlock *block)
{
    const Pak *pak = verification->pak;
    size_t block_bytes = (size_t)pak->trailer.block_bytes;
    uint64_t rest_bytes = verification->rest_bytes ? verification->rest_bytes[run] : 0;
    Coding coding = coding_of(*block, vfs_part_size(rest_bytes, number * block_bytes, block_bytes));
    if (coding.raw_bytes == 0)
        return block_read_stored(pak, block, verification->buffer);
    return block_read(pak, &coding, verification->buffer);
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
void verify_in_passing(Pak *pak, const PakBlock *block)
{
    uint64_t start = pak->padded_until;
    if (block->offset - start < PAK_FILE_ALIGNMENT &&
        verify_padding(pak, start, block->offset) == VFS_OK)
        pak->padded_until = block->offset + block->stored_bytes;
}

static VfsStatus verify_pages(const Pak *pak, const PakTrailer *trailer)
{
    uint8_t page[PAK_PAGE_BYTES + PAK_CHECKSUM_BYTES];
    VfsStatus status = VFS_OK;
    for (uint64_t i = 0; i * PAK_PAGE_BYTES < trailer->stream_bytes && status == VFS_OK; i++)
        status = index_read_page(pak, trailer, i, page);
    return status;
}

/* How far the walk backwards has come. */
typedef struct Progress {
    PakTrailer trailer; /* the earliest that it has passed */
    uint64_t checked_from;
    uint64_t expected_from;
} Progress;

/* Goes back over the indexes that changes in place have left after `offset`. */
static VfsStatus verify_back_to(const Pak *pak, uint64_t offset, Progress *progress)
{
    PakTrailer *trailer = &progress->trailer;
    while (trailer->previous_bytes > offset) {
        VfsStatus status = verify_padding(pak, trailer->previous_bytes, progress->checked_from);
        if (status != VFS_OK)
            return status;
        status = pak_read_trailer(pak->container, pak->origin, trailer->previous_bytes, trailer);
        if (status != VFS_OK)
            return vfs_explain(pak->host, status, "an earlier index of %s", pak->name);
        status = verify_pages(pak, trailer);
        if (status != VFS_OK)
            return status;
        progress->checked_from = trailer->index_offset;
    }
    uint64_t end = progress->checked_from;
    bool is_known = end <= pak->padded_until && end - offset < PAK_FILE_ALIGNMENT;
    return is_known ? VFS_OK : verify_padding(pak, offset, end);
}

/* No device foresees reads that go backwards. */
static void expect_before(const Pak *pak, Progress *progress)
{
    uint64_t end = progress->checked_from;
    uint64_t size = end < BACKWARD_BYTES ? end : BACKWARD_BYTES;
    pak->host->expect(pak->container, pak->origin + end - size, size);
    progress->expected_from = end - size;
}

/* Checks what lies between a block and the one after it. */
static VfsStatus step_back(const Verification *verification, const PakBlock *block,
                           Progress *progress)
{
    const Pak *pak = verification->pak;
    uint64_t end = block->offset + block->stored_bytes;
    bool reads_padding = end < progress->checked_from && progress->checked_from > pak->padded_until;
    bool reads = verification->buffer || reads_padding;
    if (reads && block->offset < progress->expected_from && pak->container->is_remote)
        expect_before(pak, progress);
    VfsStatus status = verify_back_to(pak, end, progress);
    progress->checked_from = block->offset;
    return status;
}

static VfsStatus verify_run(const Verification *verification, uint64_t run, Progress *progress)
{
    const Pak *pak = verification->pak;
    uint64_t length = 0;
    VfsStatus status = index_run_length(pak, run, &length);
    if (status == VFS_OK && verification->rest_bytes && !pak_is_version_2(&pak->trailer) &&
        verification->rest_bytes[run] > length * pak->trailer.block_bytes)
        return index_malformed(pak, "entry");
    for (uint64_t number = length; number-- > 0 && status == VFS_OK;) {
        PakBlock block;
        status = index_file_block(pak, run, number, &block);
        if (status == VFS_OK)
            status = step_back(verification, &block, progress);
        if (status == VFS_OK && verification->buffer)
            status = verify_block(verification, run, number, &block);
    }
    return status;
}

/* Without its bases, a segment that has sources can only be checked as it is stored. */
static VfsStatus verify_segment(const Verification *verification, const Segment *segment)
{
    const Coding *coding = &segment->coding;
    if (segment->source_count > 0)
        return block_read_stored(verification->pak, &coding->block, verification->buffer);
    return block_read(verification->pak, coding, verification->buffer);
}

/* Mounting has read the list's blocks. */
static VfsStatus verify_patch(const Verification *verification, Progress *progress)
{
    const Pak *pak = verification->pak;
    VfsStatus status = VFS_OK;
    for (uint64_t i = pak->trailer.block_count; i-- > 0 && status == VFS_OK;) {
        PakBlock block;
        status = index_block(pak, i, 0, &block);
        if (status == VFS_OK)
            status = step_back(verification, &block, progress);
    }
    for (size_t i = pak->patch->segment_count; i-- > 0 && status == VFS_OK;) {
        const Segment *segment = &pak->patch->segments[i];
        status = step_back(verification, &segment->coding.block, progress);
        if (status == VFS_OK)
            status = verify_segment(verification, segment);
    }
    return status;
}

static VfsStatus verify_data(const Verification *verification)
{
    const Pak *pak = verification->pak;
    Progress progress = {pak->trailer, pak->trailer.index_offset, pak->trailer.index_offset};
    VfsStatus status = pak->patch ? verify_patch(verification, &progress) : VFS_OK;
    for (uint64_t run = index_run_count(pak); run-- > 0 && status == VFS_OK;)
        status = verify_run(verification, run, &progress);
    return status == VFS_OK ? verify_back_to(pak, PAK_HEADER_BYTES, &progress) : status;
}

static VfsStatus prepare(Verification *verification)
{
    const Pak *pak = verification->pak;
    bool has_unread_files = pak->trailer.base_count > 0 || !pak_has_names(pak);
    if (has_unread_files && !pak->patch) {
        verification->rest_bytes =
            vfs_allocate_zeroed(pak->host, index_run_count(pak), sizeof(uint64_t));
        if (!verification->rest_bytes)
            return VFS_ERROR_NO_MEMORY;
    }
    if (!has_unread_files && pak->trailer.previous_bytes == 0)
        return VFS_OK;
    size_t bytes = pak->patch ? VFS_MAX_BLOCK_BYTES : (size_t)pak->trailer.block_bytes;
    verification->buffer = vfs_allocate(pak->host, bytes);
    return verification->buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

VfsStatus pak_verify(VfsLayer *layer)
{
    const Pak *pak = layer->state;
    if (pak->v1)
        return v1_verify(pak->v1);
    const PakTrailer *trailer = &pak->trailer;
    Verification verification = {.pak = pak};
    VfsStatus status = verify_pages(pak, trailer);
    if (status == VFS_OK)
        status = prepare(&verification);
    if (status == VFS_OK)
        status = verify_entries(&verification);
    if (status == VFS_OK)
        status = verify_data(&verification);
    if (status == VFS_OK && pak_is_version_2(trailer) && trailer->base_count > 0 &&
        !pak_has_names(pak))
        status = verify_version_2_id(pak);
    pak->host->release(pak->host, verification.buffer);
    pak->host->release(pak->host, verification.rest_bytes);
    return status;
}
