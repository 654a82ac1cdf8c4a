/* Takes unchanged blocks from the pak that the output replaces, in place of compressing them again.
 *
 * How a block is stored depends only on its bytes and its recipe: the options, the codec's version
 * and the kind of processor. So the new pak is the same as a fresh one. Whatever goes wrong with
 * the old pak only means that the block is compressed after all. */
#include "packer.h"

#include <stdio.h>
#include <string.h>

#define CHOICES_REVISION 2 /* of encode.c */

uint32_t recipe_of(const Method *method)
{
    const Method *quick = method->quick;
    if (!method->codec || !vfs_tells_version(method->codec))
        return 0;
    if (quick && !vfs_tells_version(quick->codec))
        return 0;
    char quick_text[128] = "";
    if (quick)
        (void)snprintf(quick_text, sizeof quick_text, "%d %u %s", method->is_all_quick,
                       quick->min_saving_percent, quick->codec->version());

    const uint16_t one = 1;
    char text[256];
    (void)snprintf(text, sizeof text, "%d %s %d %u %u %u %s %s", CHOICES_REVISION, method->name,
                   (int)method->level, method->min_saving_percent, (unsigned)sizeof(size_t),
                   (unsigned)*(const uint8_t *)&one, method->codec->version(), quick_text);
    return (uint32_t)pak_checksum(text, strlen(text)) | 1;
}

static bool can_be_reused(const Packer *packer, const VfsLayer *layer)
{
    if (layer->plugin != packer->plugin || !layer->container || layer->container->is_remote)
        return false;
    const Pak *pak = pak_of(layer);
    return !pak->v1 && !pak_is_version_2(&pak->trailer) &&
           pak->trailer.block_bytes == packer->options.block_bytes;
}

VfsStatus reuse_open(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    bool has_recipe = false;
    for (size_t i = 0; i <= options->rule_count; i++) {
        packer->methods[i].recipe = recipe_of(&packer->methods[i]);
        has_recipe |= packer->methods[i].recipe != 0;
    }
    if (!has_recipe || packer->task != TASK_PACK || !packer->output_exists ||
        packer->output->is_remote)
        return VFS_OK;
    VfsStatus status =
        host->open_tree(host, options->devices, options->output, &packer->replaced_pak);
    if (status == VFS_OK && !can_be_reused(packer, packer->replaced_pak))
        reuse_close(packer);
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

void reuse_close(Packer *packer)
{
    packer->host->release_layer(packer->replaced_pak);
    packer->replaced_pak = NULL;
}

static bool find_old_block(const Encoder *encoder, size_t item, uint64_t offset, Coding *out)
{
    const Packer *packer = encoder->packer;
    Content old = {.pak = pak_of(packer->replaced_pak)};
    if (index_find_hash(old.pak, item_hash(packer, item), &old.entry) != VFS_OK ||
        old.entry.kind != PAK_KIND_FILE || offset >= old.entry.size)
        return false;
    PakRecord record;
    if (index_record(old.pak, old.entry.first, &record) != VFS_OK ||
        record.recipe != encoder->method->recipe)
        return false;
    return content_coding(&old, offset, out) == VFS_OK;
}

bool reuse_block(const Encoder *encoder, size_t item, uint64_t offset, const uint8_t *raw,
                 Coding *coding, uint8_t *stored)
{
    const Packer *packer = encoder->packer;
    Coding old;
    if (!packer->replaced_pak || encoder->method->recipe == 0 ||
        !find_old_block(encoder, item, offset, &old))
        return false;
    if (old.raw_bytes != coding->raw_bytes || old.block.stored_bytes > old.raw_bytes ||
        old.block.raw_checksum != pak_checksum(raw, old.raw_bytes))
        return false;
    if (old.block.codec == 0) {
        old.block.stored_bytes = (uint32_t)old.raw_bytes;
        *coding = old;
        return true;
    }
    if (block_read_stored(pak_of(packer->replaced_pak), &old.block, stored) != VFS_OK)
        return false;
    const Method *method = encoder->method;
    const char *codec_name = pak_of(packer->replaced_pak)->header.codecs[old.block.codec - 1];
    if (method->quick && strcmp(codec_name, method->quick->name) == 0)
        method = method->quick;
    old.block.codec = method->number;
    if (encoder_seal(encoder, raw, &old, stored) != VFS_OK)
        return false;
    *coding = old;
    return true;
}
