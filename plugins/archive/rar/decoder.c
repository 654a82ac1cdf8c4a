/* Gives the files of a block in a row. libarchive is fed an archive of the compressed ones, and the
 * stored ones are read from the source. The unpacker checks their CRCs. */
#include "rar.h"

#include <archive.h>
#include <errno.h>
#include <zlib.h>

#define MOST_DICTIONARY_BITS 26 /* libarchive refuses more */
#define RAR4_WINDOW_BYTES ((uint64_t)4 << 20)

typedef struct RarDecoder {
    Decoder base;
    const RarWriter *writer;
    struct archive *library; /* NULL until a compressed file is reached */
    const RarData *end;      /* of the block's files */
    uint8_t dictionary_bits;

    const RarData *current; /* the file that is being given */
    uint64_t given_bytes;
    Blake2 blake2; /* of those bytes, where it is needed; and so is the next */
    uint32_t crc;

    const RarData *unfed; /* the first whose header libarchive has yet to get */
    VfsExtent unfed_data; /* what is left of the one before it */
    bool has_fed_file;
    bool has_fed_end;
    VfsStatus source_status;
    uint8_t buffer[INPUT_BYTES];
} RarDecoder;

/* ---- Feeding libarchive ---- */

static size_t write_next_header(RarDecoder *decoder)
{
    while (decoder->unfed < decoder->end && !decoder->unfed->is_compressed)
        decoder->unfed++;
    if (decoder->unfed == decoder->end) {
        decoder->has_fed_end = true;
        return decoder->writer->end(decoder->buffer);
    }
    RarData data = *decoder->unfed++;
    data.dictionary_bits = decoder->dictionary_bits;
    size_t size = decoder->has_fed_file ? 0 : decoder->writer->start(decoder->buffer);
    size += decoder->writer->file(decoder->buffer + size, &data, decoder->has_fed_file);
    decoder->has_fed_file = true;
    decoder->unfed_data = data.packed;
    return size;
}

static la_ssize_t on_read(struct archive *library, void *context, const void **out)
{
    RarDecoder *decoder = context;
    VfsExtent *data = &decoder->unfed_data;
    (void)library;
    *out = decoder->buffer;
    if (decoder->source_status != VFS_OK)
        return ARCHIVE_FATAL;
    if (data->size == 0)
        return decoder->has_fed_end ? 0 : (la_ssize_t)write_next_header(decoder);
    size_t size = vfs_part_size(data->size, 0, sizeof decoder->buffer);
    decoder->source_status =
        pipeline_read_source(decoder->base.pipeline, data->offset, decoder->buffer, size);
    data->offset += size;
    data->size -= size;
    return decoder->source_status == VFS_OK ? (la_ssize_t)size : ARCHIVE_FATAL;
}

/* ---- Decoding ---- */

/* Data of RAR 4 may hold filters that libarchive lacks, and it fails on those as on damage. */
static VfsStatus library_failure(const RarDecoder *decoder)
{
    const Pipeline *pipeline = decoder->base.pipeline;
    if (decoder->source_status != VFS_OK)
        return decoder->source_status;
    if (archive_errno(decoder->library) == ENOMEM)
        return VFS_ERROR_NO_MEMORY;
    if (decoder->writer == &rar5_writer)
        return pipeline_damaged(pipeline);
    return vfs_fail(pipeline->source->host, VFS_ERROR_UNSUPPORTED,
                    "libarchive cannot decode this file of the RAR archive: it needs a filter that "
                    "is not supported, or its bytes have been changed");
}

static VfsStatus start_library(RarDecoder *decoder)
{
    struct archive *library = archive_read_new();
    if (!library)
        return VFS_ERROR_NO_MEMORY;
    decoder->library = library;
    int result = decoder->writer == &rar5_writer ? archive_read_support_format_rar5(library)
                                                 : archive_read_support_format_rar(library);
    if (result != ARCHIVE_OK)
        return VFS_ERROR_NO_MEMORY;
    if (archive_read_open(library, decoder, NULL, on_read, NULL) != ARCHIVE_OK)
        return library_failure(decoder);
    return VFS_OK;
}

static VfsStatus start_file(RarDecoder *decoder)
{
    VfsStatus status = decoder->library ? VFS_OK : start_library(decoder);
    if (status != VFS_OK)
        return status;
    struct archive_entry *entry = NULL;
    if (archive_read_next_header(decoder->library, &entry) != ARCHIVE_OK)
        return library_failure(decoder);
    return VFS_OK;
}

static VfsStatus read_current(RarDecoder *decoder, uint8_t *out, size_t size)
{
    const RarData *data = decoder->current;
    if (!data->is_compressed)
        return pipeline_read_source(decoder->base.pipeline,
                                    data->packed.offset + decoder->given_bytes, out, size);
    VfsStatus status = decoder->given_bytes == 0 ? start_file(decoder) : VFS_OK;
    if (status != VFS_OK)
        return status;
    if (archive_read_data(decoder->library, out, size) != (la_ssize_t)size)
        return library_failure(decoder);
    return decoder->source_status;
}

static VfsStatus check_blake2(RarDecoder *decoder, const uint8_t *bytes, size_t size)
{
    if (decoder->given_bytes == 0)
        blake2_start(&decoder->blake2);
    blake2_add(&decoder->blake2, bytes, size);
    if (decoder->given_bytes + size < decoder->current->size)
        return VFS_OK;
    uint8_t hash[BLAKE2_HASH_BYTES];
    blake2_finish(&decoder->blake2, hash);
    if (memcmp(hash, decoder->current->blake2, sizeof hash) != 0)
        return source_damaged(decoder->base.pipeline->source, "an entry fails its checksum");
    return VFS_OK;
}

/* libarchive 3.6 lets a match run over bytes of its window that it has yet to give out. */
static bool may_be_decoded_wrongly(const RarDecoder *decoder)
{
    const RarData *data = decoder->current;
    return decoder->writer == &rar4_writer && data->is_compressed && data->size > RAR4_WINDOW_BYTES;
}

/* The unpacker would find the same, but call the archive damaged. */
static VfsStatus check_decoding(RarDecoder *decoder, const uint8_t *bytes, size_t size)
{
    const RarData *data = decoder->current;
    decoder->crc = (uint32_t)crc32(decoder->crc, bytes, (uInt)size);
    if (decoder->given_bytes + size < data->size || decoder->crc == data->checksum.crc)
        return VFS_OK;
    return vfs_fail(decoder->base.pipeline->source->host, VFS_ERROR_UNSUPPORTED,
                    "it fails its checksum: either this libarchive is one that cannot decode files "
                    "of over 4 MiB in the format of RAR 4, or its bytes have been changed");
}

static VfsStatus decode(Decoder *base, uint8_t *out, size_t size)
{
    RarDecoder *decoder = (RarDecoder *)base;
    for (size_t done = 0; done < size;) {
        if (decoder->given_bytes == decoder->current->size) {
            decoder->current++;
            decoder->given_bytes = 0;
        }
        size_t part = vfs_part_size(decoder->current->size, decoder->given_bytes, size - done);
        VfsStatus status = read_current(decoder, out + done, part);
        if (status == VFS_OK && decoder->current->has_blake2)
            status = check_blake2(decoder, out + done, part);
        if (status == VFS_OK && may_be_decoded_wrongly(decoder))
            status = check_decoding(decoder, out + done, part);
        if (status != VFS_OK)
            return status;
        decoder->given_bytes += part;
        done += part;
    }
    return VFS_OK;
}

static void close_decoder(Decoder *base)
{
    archive_read_free(((RarDecoder *)base)->library);
}

/* ---- Opening ---- */

/* No match reaches back past the start of its block, so a small block needs less than it declares.
 * libarchive wants twice the room for a filter's bytes. */
static VfsStatus fit_dictionary(RarDecoder *decoder)
{
    Pipeline *pipeline = decoder->base.pipeline;
    uint64_t block_bytes = decoder->base.left_bytes;
    while (decoder->dictionary_bits > RAR5_LEAST_DICTIONARY_BITS &&
           block_bytes <= (uint64_t)1 << (decoder->dictionary_bits - 2))
        decoder->dictionary_bits--;
    if (decoder->dictionary_bits <= MOST_DICTIONARY_BITS)
        return pipeline_claim_dictionary(pipeline, (uint64_t)1 << decoder->dictionary_bits);
    if (block_bytes > (uint64_t)1 << MOST_DICTIONARY_BITS)
        return vfs_fail(
            pipeline->source->host, VFS_ERROR_UNSUPPORTED,
            "the RAR archive needs a dictionary of over 64 MiB, which is not supported");
    decoder->dictionary_bits = MOST_DICTIONARY_BITS;
    return pipeline_claim_dictionary(pipeline, (uint64_t)1 << MOST_DICTIONARY_BITS);
}

VfsStatus rar_open(void *context, const Block *block, Pipeline *pipeline, Decoder **out)
{
    const Contents *contents = context;
    RarDecoder *decoder = pipeline_add(pipeline, sizeof *decoder, 0);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.decode = decode;
    decoder->base.close = close_decoder;
    decoder->writer = contents->rar_writer;
    decoder->current = &contents->rar_data[block->first_entry];
    decoder->unfed = decoder->current;
    decoder->end = decoder->current + block->entry_count;
    for (const RarData *data = decoder->current; data < decoder->end; data++) {
        decoder->base.left_bytes += data->size;
        if (data->is_compressed && data->dictionary_bits > decoder->dictionary_bits)
            decoder->dictionary_bits = data->dictionary_bits;
    }
    *out = &decoder->base;
    return decoder->writer == &rar5_writer ? fit_dictionary(decoder) : VFS_OK;
}
