/* Reads one block. Its stored bytes are checked before a codec sees them, and what the codec gives
 * is checked again, so that a faulty codec cannot return wrong bytes either. */
#include "patch/differences.h"
#include "planes.h"
#include "reader.h"

#include <inttypes.h>

static VfsStatus damaged(const Pak *pak, const PakBlock *block, const char *how)
{
    return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "the block at byte %" PRIu64 " of %s %s",
                    block->offset, pak->name, how);
}

VfsStatus block_check_stored(const Pak *pak, const PakBlock *block, const uint8_t *stored)
{
    uint64_t checksum = pak_checksum(stored, block->stored_bytes);
    bool passes = checksum == block->stored_checksum;
    if (!pak_is_version_2(&pak->trailer)) {
        bool is_raw = block->codec == 0 && block->layout == PAK_LAYOUT_PLAIN;
        passes =
            is_raw ? checksum == block->raw_checksum : (uint32_t)checksum == block->stored_checksum;
    }
    return passes ? VFS_OK : damaged(pak, block, "fails its checksum");
}

VfsStatus block_read_stored(const Pak *pak, const PakBlock *block, uint8_t *out)
{
    VfsStatus status = pak_read_bytes(pak, block->offset, out, block->stored_bytes);
    return status == VFS_OK ? block_check_stored(pak, block, out) : status;
}

VfsStatus block_decode(const Coding *coding, const VfsCodec *codec, void *context,
                       const uint8_t *stored, uint8_t *scratch, uint8_t *out)
{
    const PakBlock *block = &coding->block;
    if (block->layout == PAK_LAYOUT_PREFIXED) {
        if (!vfs_takes_prefixes(codec))
            return VFS_ERROR_UNSUPPORTED;
        VfsPrefix prefix = {coding->prefix, coding->prefix_bytes};
        return codec->decompress_after(context, prefix, stored, block->stored_bytes, out,
                                       coding->raw_bytes);
    }
    const uint8_t *coded = stored;
    if (codec) {
        uint8_t *target = block->layout == PAK_LAYOUT_PLAIN ? out : scratch;
        VfsStatus status =
            codec->decompress(context, stored, block->stored_bytes, target, coding->coded_bytes);
        if (status != VFS_OK)
            return status;
        coded = target;
    }
    if (block->layout == PAK_LAYOUT_PLANES)
        planes_join(coded, coding->raw_bytes, out);
    if (block->layout != PAK_LAYOUT_DIFFERENCES)
        return VFS_OK;
    VfsReader differences = vfs_reader(coded, coding->coded_bytes);
    VfsPrefix old = {coding->prefix, coding->prefix_bytes};
    return differences_apply(differences, old, out, coding->raw_bytes) ? VFS_OK : VFS_ERROR_DAMAGED;
}

static bool is_as_packed(const Pak *pak, const Coding *coding, const uint8_t *raw)
{
    return pak_is_version_2(&pak->trailer) ||
           pak_checksum(raw, coding->raw_bytes) == coding->block.raw_checksum;
}

/* The stored bytes have passed their checksum, so the codec is the likelier cause. */
static VfsStatus blame_codec(const Pak *pak, const PakBlock *block, const Decoder *decoder,
                             VfsStatus status)
{
    const char *name = pak->header.codecs[block->codec - 1];
    const char *module = decoder->extension->plugin->module;
    if (status == VFS_ERROR_UNSUPPORTED)
        return vfs_fail(pak->host, status,
                        "%s needs a codec \"%s\" that takes a prefix, and the one in %s does not",
                        pak->name, name, module);
    return vfs_fail(pak->host, VFS_ERROR_DAMAGED,
                    "the block at byte %" PRIu64 " of %s %s: the codec \"%s\" in %s is faulty or "
                    "is not the one that packed it, or else the pak was written wrongly",
                    block->offset, pak->name,
                    status == VFS_OK ? "decompresses to other bytes than were packed"
                                     : "cannot be decompressed",
                    name, module);
}

static VfsStatus read_compressed(const Pak *pak, const Coding *coding, uint8_t *out)
{
    const PakBlock *block = &coding->block;
    CodecPool *pool = pak->codecs[block->codec - 1];
    size_t room = (size_t)pak->trailer.block_bytes;
    while (room < coding->raw_bytes)
        room *= 2;
    Decoder *decoder = NULL;
    VfsStatus status = decoder_borrow(pool, room, &decoder);
    if (status != VFS_OK)
        return status;
    status = block_read_stored(pak, block, decoder->stored);
    if (status == VFS_OK) {
        status = block_decode(coding, decoder->extension->table, decoder->context, decoder->stored,
                              decoder->scratch, out);
        bool is_right = status == VFS_OK && is_as_packed(pak, coding, out);
        if (!is_right && status != VFS_ERROR_NO_MEMORY)
            status = blame_codec(pak, block, decoder, status);
    }
    decoder_return(pool, decoder);
    return status;
}

static VfsStatus read_stored_differences(const Pak *pak, const Coding *coding, uint8_t *out)
{
    uint8_t *stored = vfs_allocate(pak->host, coding->coded_bytes);
    if (!stored)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = block_read_stored(pak, &coding->block, stored);
    if (status == VFS_OK && (block_decode(coding, NULL, NULL, stored, NULL, out) != VFS_OK ||
                             !is_as_packed(pak, coding, out)))
        status = damaged(pak, &coding->block, "does not fit the old bytes that it builds on");
    pak->host->release(pak->host, stored);
    return status;
}

VfsStatus block_read(const Pak *pak, const Coding *coding, uint8_t *out)
{
    const PakBlock *block = &coding->block;
    bool has_right_size = block->codec ? block->stored_bytes < coding->coded_bytes
                                       : block->stored_bytes == coding->coded_bytes;
    if (!has_right_size)
        return damaged(pak, block, "has the wrong size");
    if (block->codec)
        return read_compressed(pak, coding, out);
    if (block->layout == PAK_LAYOUT_DIFFERENCES)
        return read_stored_differences(pak, coding, out);
    return block_read_stored(pak, block, out);
}
