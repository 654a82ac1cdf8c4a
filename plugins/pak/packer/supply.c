/* Makes the stored blocks of one pak from the contents of others, for an update.
 *
 * A block that another full pak stores alike is copied. One whose content lies elsewhere, as in a
 * patch, is compressed again, and counts only if that gives the very same bytes. What cannot be
 * read or made is left for the update to download. */
#include "packer.h"
#include "vfs_table.h"

typedef struct KnownBlock {
    const Pak *pak;
    PakBlock block;
} KnownBlock;

typedef struct Supplier {
    const VfsSupply *supply;
    Packer packer; /* lends its encoders */
    const Pak *target;
    PakEntry *files; /* for each of the target's records, an entry that has it */
    KnownBlock *known;
    size_t known_count;
    size_t known_capacity;
    VfsTable by_checksum;
    uint64_t end; /* of the target's block before */
    uint8_t *raw;
    uint8_t *stored;
} Supplier;

static VfsStatus unless_out_of_memory(VfsStatus status)
{
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

static const Pak *as_pak(const Supplier *supplier, const VfsLayer *layer)
{
    bool is_pak = layer->plugin == supplier->packer.plugin && layer->container;
    return is_pak && !pak_of(layer)->v1 ? pak_of(layer) : NULL;
}

/* ---- What is at hand ---- */

static VfsStatus note_run(Supplier *supplier, const Pak *pak, uint64_t run)
{
    const VfsHost *host = supplier->packer.host;
    uint64_t length = 0;
    VfsStatus status = index_run_length(pak, run, &length);
    for (uint64_t i = 0; i < length && status == VFS_OK; i++) {
        if (!VFS_RESERVE(host, supplier->known, supplier->known_capacity,
                         supplier->known_count + 1))
            return VFS_ERROR_NO_MEMORY;
        supplier->known[supplier->known_count].pak = pak;
        status = index_file_block(pak, run, i, &supplier->known[supplier->known_count].block);
        supplier->known_count += status == VFS_OK;
    }
    return unless_out_of_memory(status);
}

static const KnownBlock *find_known(const Supplier *supplier, const PakBlock *wanted)
{
    VfsTableSearch search = vfs_table_search(wanted->raw_checksum);
    for (;;) {
        uint32_t number = vfs_table_next(&supplier->by_checksum, &search);
        if (number == 0)
            return NULL;
        const KnownBlock *known = &supplier->known[number - 1];
        if (known->block.raw_checksum == wanted->raw_checksum)
            return known;
    }
}

static VfsStatus note_known_blocks(Supplier *supplier)
{
    const VfsSupply *supply = supplier->supply;
    for (size_t i = 0; i < supply->pak_count; i++) {
        const Pak *pak = as_pak(supplier, supply->paks[i]);
        if (!pak || pak_is_version_2(&pak->trailer))
            continue;
        for (uint64_t run = 0; run < index_run_count(pak); run++)
            if (note_run(supplier, pak, run) != VFS_OK)
                return VFS_ERROR_NO_MEMORY;
    }
    if (!vfs_table_reset(&supplier->by_checksum, supplier->packer.host, supplier->known_count))
        return VFS_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < supplier->known_count; i++)
        if (!find_known(supplier, &supplier->known[i].block))
            vfs_table_add(&supplier->by_checksum, supplier->known[i].block.raw_checksum, i + 1);
    return VFS_OK;
}

/* The bytes at the same place in the file of the same path. */
static VfsStatus read_namesake(const Supplier *supplier, const PakEntry *file, uint64_t offset,
                               size_t size)
{
    const VfsSupply *supply = supplier->supply;
    for (size_t i = supply->version_count; i-- > 0;) {
        Content old = {.pak = as_pak(supplier, supply->version[i])};
        VfsStatus status =
            old.pak ? index_find_hash(old.pak, file->hash, &old.entry) : VFS_ERROR_NOT_FOUND;
        if (status == VFS_ERROR_NOT_FOUND)
            continue;
        if (status != VFS_OK)
            return status;
        if (pak_public_kind(old.entry.kind) != VFS_KIND_FILE || old.entry.size < offset + size)
            break;
        return content_read(&old, offset, supplier->raw, size);
    }
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus read_content(const Supplier *supplier, const PakEntry *file, uint64_t offset,
                              const Coding *wanted)
{
    const KnownBlock *known = find_known(supplier, &wanted->block);
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    if (known && wanted->raw_bytes <= known->pak->trailer.block_bytes) {
        Coding coding = coding_of(known->block, wanted->raw_bytes);
        status = block_read(known->pak, &coding, supplier->raw);
    }
    if (status != VFS_OK)
        status = read_namesake(supplier, file, offset, wanted->raw_bytes);
    if (status == VFS_OK &&
        pak_checksum(supplier->raw, wanted->raw_bytes) != wanted->block.raw_checksum)
        return VFS_ERROR_NOT_FOUND;
    return status;
}

/* ---- Making a block ---- */

static bool is_stored_alike(const PakBlock *block, const PakBlock *other)
{
    return block->stored_bytes == other->stored_bytes &&
           block->stored_checksum == other->stored_checksum;
}

/* Tries every choice that the packer had. With another encoder than ours none fits, and the usual
 * level may still give the same bytes. The least saving only decides whether a block is compressed
 * at all, which is known here. */
static void guess_level(Method *method, uint32_t recipe)
{
    const VfsCodec *codec = method->codec;
    for (method->level = codec->fastest_level; method->level <= codec->smallest_level;
         method->level++)
        for (method->min_saving_percent = 1; method->min_saving_percent <= 99;
             method->min_saving_percent++)
            if (recipe_of(method) == recipe)
                return;
    method->level = codec->default_level;
}

static VfsStatus try_setting(Supplier *supplier, Setting setting, const Coding *wanted)
{
    size_t made = 0;
    VfsStatus status = encode_as(setting, supplier->raw, wanted->raw_bytes, &made);
    if (status != VFS_OK)
        return status;
    const uint8_t *packed = setting.encoder->packed;
    if (made != wanted->block.stored_bytes || made > wanted->raw_bytes ||
        (uint32_t)pak_checksum(packed, made) != wanted->block.stored_checksum)
        return VFS_ERROR_NOT_FOUND;
    memcpy(supplier->stored, packed, made);
    return VFS_OK;
}

static VfsStatus compress_again(Supplier *supplier, const Coding *wanted, uint32_t recipe)
{
    Packer *packer = &supplier->packer;
    Method *method = &packer->methods[wanted->block.codec];
    if (method->recipe != recipe) {
        guess_level(method, recipe);
        method->recipe = recipe;
    }
    Encoder encoder;
    VfsStatus status = encoder_start(packer, 0, method, &encoder);
    if (status != VFS_OK)
        return status;

    /* The packer chose among these. The cheapest to try come first. */
    const VfsCodec *codec = method->codec;
    bool uses_planes = wanted->block.layout == PAK_LAYOUT_PLANES;
    Setting fastest = {&encoder, .level = codec->fastest_level, .uses_planes = uses_planes};
    Setting light = {&encoder, .is_light = true, .uses_planes = uses_planes};
    Setting quick = {&encoder, .level = usable_level(codec, QUICK_CODEC_LEVEL),
                     .uses_planes = uses_planes};
    Setting full = {&encoder, .level = method->level, .uses_planes = uses_planes};
    bool is_default = method->level == codec->default_level;
    status = is_default ? try_setting(supplier, fastest, wanted) : VFS_ERROR_NOT_FOUND;
    if (status == VFS_ERROR_NOT_FOUND && is_default && vfs_compresses_lightly(codec))
        status = try_setting(supplier, light, wanted);
    if (status == VFS_ERROR_NOT_FOUND && is_default && strcmp(method->name, QUICK_CODEC) == 0)
        status = try_setting(supplier, quick, wanted);
    if (status == VFS_ERROR_NOT_FOUND)
        status = try_setting(supplier, full, wanted);
    return status;
}

static VfsStatus make_block(Supplier *supplier, const PakEntry *file, uint64_t offset,
                            const Coding *wanted, uint32_t recipe, const uint8_t **out)
{
    const KnownBlock *known = find_known(supplier, &wanted->block);
    *out = supplier->stored;
    if (known && is_stored_alike(&known->block, &wanted->block) &&
        block_read_stored(known->pak, &known->block, supplier->stored) == VFS_OK)
        return VFS_OK;
    VfsStatus status = read_content(supplier, file, offset, wanted);
    if (status != VFS_OK)
        return status;
    if (wanted->block.codec != 0)
        return compress_again(supplier, wanted, recipe);
    *out = supplier->raw;
    return wanted->block.stored_bytes == wanted->raw_bytes ? VFS_OK : VFS_ERROR_NOT_FOUND;
}

static VfsStatus give_block(Supplier *supplier, const PakBlock *block, const uint8_t *bytes)
{
    static const uint8_t zeroes[PAK_FILE_ALIGNMENT];
    const VfsSupply *supply = supplier->supply;
    uint64_t origin = supplier->target->origin;
    uint64_t padding = block->offset - supplier->end;
    VfsStatus status = VFS_OK;
    if (padding > 0 && padding < sizeof zeroes)
        status = supply->found(supply->context, origin + supplier->end, zeroes, (size_t)padding);
    if (status != VFS_OK)
        return status;
    return supply->found(supply->context, origin + block->offset, bytes, block->stored_bytes);
}

static VfsStatus supply_file(Supplier *supplier, const PakEntry *file)
{
    const VfsSupply *supply = supplier->supply;
    const Content content = {supplier->target, *file};
    PakRecord record;
    VfsStatus status = index_record(content.pak, file->first, &record);
    for (uint64_t offset = 0; offset < file->size && status == VFS_OK;
         offset += content.pak->trailer.block_bytes) {
        Coding wanted;
        status = supply->keep_going(supply->context);
        if (status == VFS_OK)
            status = content_coding(&content, offset, &wanted);
        if (status != VFS_OK)
            return status;
        const uint8_t *bytes = NULL;
        status = make_block(supplier, file, offset, &wanted, record.recipe, &bytes);
        status = status == VFS_OK ? give_block(supplier, &wanted.block, bytes)
                                  : unless_out_of_memory(status);
        supplier->end = wanted.block.offset + wanted.block.stored_bytes;
    }
    return status;
}

/* ---- The whole ---- */

static VfsStatus find_files(Supplier *supplier)
{
    const Pak *target = supplier->target;
    supplier->files =
        vfs_allocate_zeroed(supplier->packer.host, index_run_count(target), sizeof(PakEntry));
    if (!supplier->files)
        return VFS_ERROR_NO_MEMORY;
    for (uint64_t slot = 0; slot < index_slot_count(target); slot++) {
        PakEntry entry;
        VfsStatus status = index_slot(target, slot, &entry);
        if (status != VFS_OK)
            return status;
        if (entry.kind == PAK_KIND_FILE && entry.size > 0)
            supplier->files[entry.first] = entry;
    }
    return VFS_OK;
}

/* Method n is the header's codec n. */
static VfsStatus prepare_encoders(Supplier *supplier)
{
    Packer *packer = &supplier->packer;
    const VfsHost *host = packer->host;
    const PakHeader *header = &supplier->target->header;
    packer->methods = vfs_allocate_zeroed(host, header->codec_count + 1, sizeof(Method));
    if (!packer->methods)
        return VFS_ERROR_NO_MEMORY;
    packer->options.rule_count = header->codec_count;
    for (size_t i = 0; i < header->codec_count; i++) {
        Method *method = &packer->methods[i + 1];
        memcpy(method->name, header->codecs[i], sizeof method->name);
        method->number = (uint8_t)(i + 1);
        VfsStatus status = rules_find_codec(host, method);
        if (status != VFS_OK)
            return status;
    }
    return workers_prepare(packer);
}

static VfsStatus supply_all(Supplier *supplier)
{
    size_t block_bytes = supplier->packer.options.block_bytes;
    supplier->raw = vfs_allocate(supplier->packer.host, 2 * block_bytes);
    if (!supplier->raw)
        return VFS_ERROR_NO_MEMORY;
    supplier->stored = supplier->raw + block_bytes;
    VfsStatus status = prepare_encoders(supplier);
    if (status == VFS_OK)
        status = note_known_blocks(supplier);
    if (status == VFS_OK)
        status = find_files(supplier);
    for (uint64_t i = 0; i < index_run_count(supplier->target) && status == VFS_OK; i++)
        if (supplier->files[i].kind == PAK_KIND_FILE)
            status = supply_file(supplier, &supplier->files[i]);
    return status;
}

VfsStatus supply_blocks(VfsPlugin *plugin, const VfsSupply *supply)
{
    const VfsHost *host = plugin->host;
    Supplier supplier = {.supply = supply, .packer = {.host = host, .plugin = plugin}};
    const Pak *target = as_pak(&supplier, supply->target);
    if (!target || pak_is_version_2(&target->trailer) || target->patch)
        return VFS_OK;
    supplier.target = target;
    supplier.end = PAK_HEADER_BYTES;
    supplier.packer.options =
        (VfsPackOptions){.block_bytes = (size_t)target->trailer.block_bytes, .threads = 1};
    VfsStatus status = supply_all(&supplier);
    workers_free(&supplier.packer);
    rules_free(&supplier.packer);
    vfs_table_free(&supplier.by_checksum, host);
    host->release(host, supplier.known);
    host->release(host, supplier.files);
    host->release(host, supplier.raw);
    return status;
}
