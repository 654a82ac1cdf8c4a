/* The workers' buffers and codec contexts, and the check that every block passes before it is
 * written: a faulty codec would otherwise show only when a player reads the pak. */
#include "../patch/patch.h"
#include "packer.h"

#include <string.h>

VfsStatus workers_prepare(Packer *packer)
{
    size_t raw_bytes = packer->options.block_bytes;
    if (is_patch(packer))
        raw_bytes = segment_bytes_for(raw_bytes);
    size_t buffer_bytes = raw_bytes;
    for (size_t i = 0; i <= packer->options.rule_count; i++)
        for (const Method *method = &packer->methods[i]; method; method = method->quick)
            if (method->codec && method->codec->bound(raw_bytes) > buffer_bytes)
                buffer_bytes = method->codec->bound(raw_bytes);
    for (size_t i = 0; i < packer->options.threads; i++) {
        Worker *worker = &packer->workers[i];
        worker->first_buffer = vfs_allocate(packer->host, 2 * buffer_bytes);
        if (!worker->first_buffer)
            return VFS_ERROR_NO_MEMORY;
        worker->second_buffer = worker->first_buffer + buffer_bytes;
    }
    return VFS_OK;
}

void workers_free(Packer *packer)
{
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        Worker *worker = &packer->workers[i];
        for (size_t j = 0; j < PAK_MAX_CODECS; j++)
            if (worker->context_codecs[j])
                worker->context_codecs[j]->destroy(packer->host, worker->contexts[j]);
        packer->host->release(packer->host, worker->first_buffer);
    }
}

VfsStatus encoder_explain(const Encoder *encoder, VfsStatus status)
{
    const Method *method = encoder->method;
    return vfs_explain(encoder->packer->host, status, "the codec \"%s\" in %s", method->name,
                       method->extension.plugin->module);
}

VfsStatus encoder_start(Packer *packer, unsigned worker_number, const Method *method, Encoder *out)
{
    Worker *worker = &packer->workers[worker_number];
    const VfsCodec *codec = method->codec;
    *out = (Encoder){.packer = packer,
                     .method = method,
                     .codec = codec,
                     .packed = worker->first_buffer,
                     .scratch = worker->second_buffer};
    if (!codec || !codec->create)
        return VFS_OK;
    size_t place = method->number - 1U;
    if (!worker->context_codecs[place]) {
        VfsStatus status = codec->create(packer->host, &worker->contexts[place]);
        if (status != VFS_OK)
            return encoder_explain(out, status);
        worker->context_codecs[place] = codec;
    }
    out->context = worker->contexts[place];
    return VFS_OK;
}

VfsStatus encoder_seal(const Encoder *encoder, const uint8_t *raw, Coding *coding,
                       const uint8_t *stored)
{
    PakBlock *block = &coding->block;
    block->raw_checksum = pak_checksum(raw, coding->raw_bytes);
    block->stored_checksum = (uint32_t)block->raw_checksum;
    if (block->codec == 0 && block->layout == PAK_LAYOUT_PLAIN)
        return VFS_OK;
    block->stored_checksum = (uint32_t)pak_checksum(stored, block->stored_bytes);

    if (encoder->quick && block->codec == encoder->quick->method->number)
        encoder = encoder->quick;
    const VfsCodec *codec = block->codec ? encoder->codec : NULL;
    VfsStatus status =
        block_decode(coding, codec, encoder->context, stored, encoder->scratch, encoder->packed);
    if (status == VFS_ERROR_NO_MEMORY)
        return status;
    if (status == VFS_OK && memcmp(encoder->packed, raw, coding->raw_bytes) == 0)
        return VFS_OK;
    status = vfs_fail(encoder->packer->host, VFS_ERROR_PLUGIN,
                      "a block does not decompress to the bytes that were compressed");
    return codec ? encoder_explain(encoder, status) : status;
}
