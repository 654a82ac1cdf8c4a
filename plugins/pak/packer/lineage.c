/* Settles what the new pak will say of others: its bases, and those that it replaces. */
#include "packer.h"

#include <stdio.h>
#include <string.h>

/* ---- Patterns ---- */

typedef struct Expansion {
    const Packer *packer;
    const char *typed;
    uint64_t output_identity;
    Locations *into;
} Expansion;

static VfsStatus identify_location(const VfsHost *host, const char *typed, uint64_t *out)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    VfsLayer *layer = NULL;
    *out = 0;
    VfsStatus status = host->open_location(host, NULL, typed, &layer);
    if (status == VFS_OK && layer->takes_host_paths && !strstr(typed, "://")) {
        status = host->expand_host_path(typed, scratch, &path);
        if (status == VFS_OK)
            status = find_identity(layer, path, out);
    }
    host->release_layer(layer);
    return vfs_is_trouble(status) ? status : VFS_OK;
}

/* On a second run a pattern also matches the output, which cannot be meant. */
static VfsStatus add_location(void *context, const char *location)
{
    const Expansion *expansion = context;
    const VfsHost *host = expansion->packer->host;
    if (expansion->output_identity != 0 && strcmp(location, expansion->typed) != 0) {
        uint64_t identity = 0;
        VfsStatus status = identify_location(host, location, &identity);
        if (status != VFS_OK || identity == expansion->output_identity)
            return status;
    }
    Locations *into = expansion->into;
    if (!VFS_RESERVE(host, into->items, into->capacity, into->count + 1))
        return VFS_ERROR_NO_MEMORY;
    char *copy = vfs_copy_text(host, location);
    if (!copy)
        return VFS_ERROR_NO_MEMORY;
    into->items[into->count++] = copy;
    return VFS_OK;
}

static VfsStatus expand(const Packer *packer, const char *const *typed, size_t count,
                        Locations *out)
{
    const VfsHost *host = packer->host;
    Expansion expansion = {.packer = packer, .into = out};
    VfsStatus status = identify_location(host, packer->options.output, &expansion.output_identity);
    for (size_t i = 0; i < count && status == VFS_OK; i++) {
        expansion.typed = typed[i];
        status = host->each_match(host, typed[i], add_location, &expansion);
    }
    return status;
}

void free_locations(const VfsHost *host, const Locations *locations)
{
    for (size_t i = 0; i < locations->count; i++)
        host->release(host, locations->items[i]);
    host->release(host, locations->items);
}

VfsStatus find_matches(const Packer *packer, const char *pattern, Locations *out)
{
    Expansion expansion = {.packer = packer, .typed = pattern, .into = out};
    return packer->host->each_match(packer->host, pattern, add_location, &expansion);
}

VfsStatus lineage_expand_bases(Packer *packer)
{
    VfsPackOptions *options = &packer->options;
    if (!is_patch(packer))
        return VFS_OK;
    VfsStatus status = expand(packer, options->bases, options->base_count, &packer->base_locations);
    if (status != VFS_OK)
        return status;
    if (packer->base_locations.count == 0)
        return vfs_fail(packer->host, VFS_ERROR_NOT_FOUND, "%s matches only the output",
                        options->bases[0]);
    options->bases = (const char *const *)packer->base_locations.items;
    options->base_count = packer->base_locations.count;
    return VFS_OK;
}

/* ---- Bases ---- */

static void come_after(Packer *packer, const VfsLineage *earlier)
{
    if (earlier->generation >= packer->lineage.generation)
        packer->lineage.generation = earlier->generation + 1;
}

/* Whether the highest base builds on all the others, so that they add up to its version. */
static bool are_one_chain(const Packer *packer)
{
    size_t top = packer->old_count - 1;
    while (top > 0 && packer->olds[top]->base_count == 1) {
        if (!vfs_serves_as_base(packer->olds[top - 1], packer->olds[top], 0))
            return false;
        top--;
    }
    return packer->olds[top]->base_count == top;
}

/* Any paks of the same version can stand for a chain. Several paks that add up to no known version
 * are each named as they are. */
static VfsStatus name_bases(Packer *packer)
{
    packer->bases = vfs_allocate_zeroed(packer->host, packer->old_count, sizeof(VfsBase));
    if (!packer->bases)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < packer->old_count; i++) {
        const VfsLayer *old = packer->olds[i];
        packer->bases[i] = (VfsBase){.id = old->lineage->own_id, .name = old->location};
        come_after(packer, old->lineage);
    }
    packer->base_count = packer->old_count;
    if (!are_one_chain(packer))
        return VFS_OK;
    const VfsLayer *top = packer->olds[packer->old_count - 1];
    packer->bases[0] = (VfsBase){.id = top->id, .name = top->location};
    packer->base_count = 1;
    packer->lineage.other_base_id = top->lineage->former_id;
    return VFS_OK;
}

/* ---- What it replaces ---- */

static bool is_known(const Packer *packer, const VfsContentId *id)
{
    for (size_t i = 0; is_patch(packer) && i < packer->old_count; i++) {
        const VfsLineage *base = packer->olds[i]->lineage;
        if (vfs_same_id(&base->own_id, id) || vfs_same_id(&base->former_id, id))
            return true;
    }
    for (size_t i = 0; i < packer->lineage.replaced_count; i++)
        if (vfs_same_id(&packer->replaced[i], id))
            return true;
    return vfs_is_no_id(id);
}

/* A base is never replaced. False if there is no room. */
static bool add_replaced(Packer *packer, const VfsContentId *id)
{
    if (is_known(packer, id))
        return true;
    if (packer->lineage.replaced_count == PAK_MAX_REPLACED)
        return false;
    packer->replaced[packer->lineage.replaced_count++] = *id;
    return true;
}

/* A player may have skipped the versions in between. Lists start with the newest, so where there is
 * no room, the oldest are forgotten. */
static void inherit_replaced(Packer *packer, const VfsLineage *lineage)
{
    for (size_t i = 0; i < lineage->replaced_count; i++)
        if (!add_replaced(packer, &lineage->replaced[i]))
            return;
}

static VfsContentId plain_pak_id(PakHash version_id)
{
    return pak_id_of_hash(lineage_own_id(version_id, &(VfsLineage){0}, NULL, 0));
}

/* A full pak also stands for a plain pack of its files, which is what an installer may hold. */
static bool add_ids_of(Packer *packer, const VfsLayer *pak)
{
    if (!add_replaced(packer, &pak->lineage->own_id) ||
        !add_replaced(packer, &pak->lineage->former_id))
        return false;
    if (pak->base_count > 0 || pak_is_version_2(&pak_of(pak)->trailer))
        return true;
    VfsContentId plain_id = plain_pak_id(pak_hash_of_id(pak->id));
    return add_replaced(packer, &plain_id);
}

/* After a rollback, a later patch may repeat one that is replaced here. It must get another id, or
 * it would be passed over too, so the generations go on rising. */
static VfsStatus replace(Packer *packer, const VfsLayer *pak)
{
    if (!add_ids_of(packer, pak))
        return vfs_fail(packer->host, VFS_ERROR_LIMIT, "a pak replaces %d others at most",
                        PAK_MAX_REPLACED);
    if (is_patch(packer) || packer->options.generation == 0)
        come_after(packer, pak->lineage);
    bool shows_codec = pak->base_count == 0 && pak_of(pak)->trailer.source_bytes > 0;
    if (shows_codec && packer->replaced_codec[0] == '\0')
        (void)snprintf(packer->replaced_codec, sizeof packer->replaced_codec, "%s",
                       rules_codec_to_follow(packer, &pak_of(pak)->header));
    return VFS_OK;
}

/* A game that ships one codec must not be given a pak that needs another. The last full pak that
 * was named decides, as the newest. */
static void follow_replaced_codec(Packer *packer)
{
    const char *codec = packer->replaced_codec;
    if (packer->options.codec || is_patch(packer) || codec[0] == '\0')
        return;
    packer->options.codec = codec;
    if (strcmp(codec, DEFAULT_CODEC) != 0)
        packer_notice(packer, "the codec is %s, as in the pak that this one replaces", codec);
}

static VfsStatus note_replaced(Packer *packer, const char *location, bool inherits)
{
    const VfsHost *host = packer->host;
    VfsLayer *layer = NULL;
    VfsStatus status = host->open_archive(host, NULL, location, false, &layer);
    if (status != VFS_OK && status != VFS_ERROR_NO_MEMORY && packer->options.devices)
        status = host->open_archive(host, packer->options.devices, location, false, &layer);
    if (status != VFS_OK)
        return status;
    const VfsLineage *lineage = layer->lineage;
    if (!lineage || layer->plugin != packer->plugin)
        status =
            vfs_fail(host, VFS_ERROR_FORMAT,
                     "%s is not a pak of version 2 or later, so it cannot be replaced", location);
    else if (inherits)
        inherit_replaced(packer, lineage);
    else
        status = replace(packer, layer);
    host->release_layer(layer);
    return status;
}

static VfsStatus name_replaced(Packer *packer)
{
    const VfsPackOptions *options = &packer->options;
    Locations locations = {0};
    VfsStatus status = expand(packer, options->replaced, options->replaced_count, &locations);
    for (size_t i = locations.count; i-- > 0 && status == VFS_OK;)
        status = note_replaced(packer, locations.items[i], false);
    for (size_t i = locations.count; i-- > 0 && status == VFS_OK;)
        status = note_replaced(packer, locations.items[i], true);
    free_locations(packer->host, &locations);
    if (status == VFS_OK)
        follow_replaced_codec(packer);
    return status;
}

/* Compacting changes no content, so the patches that name a version 2 pak still apply. */
static void keep_lineage(Packer *packer)
{
    const Pak *old = pak_of(packer->previous);
    inherit_replaced(packer, &old->lineage);
    packer->lineage.generation = old->lineage.generation;
    if (packer->task == TASK_COMPACT)
        packer->lineage.former_id =
            pak_is_version_2(&old->trailer) ? old->lineage.own_id : old->lineage.former_id;
}

VfsStatus lineage_settle(Packer *packer)
{
    packer->replaced = vfs_allocate(packer->host, PAK_MAX_REPLACED * sizeof(VfsContentId));
    if (!packer->replaced)
        return VFS_ERROR_NO_MEMORY;
    packer->lineage.replaced = packer->replaced;
    if (packer->task != TASK_PACK) {
        keep_lineage(packer);
        return VFS_OK;
    }
    packer->lineage.generation = is_patch(packer) ? 0 : packer->options.generation;
    VfsStatus status = is_patch(packer) ? name_bases(packer) : VFS_OK;
    if (status == VFS_OK && packer->options.replaced_count > 0)
        status = name_replaced(packer);
    return status;
}

/* An update can then put a published pak in the place of an installer's that is damaged. */
void lineage_conclude(Packer *packer)
{
    if (packer->task == TASK_PACK && !is_patch(packer) && packer->options.generation > 0) {
        VfsContentId plain_id = plain_pak_id(packer->version_id);
        if (!add_replaced(packer, &plain_id))
            packer->replaced[PAK_MAX_REPLACED - 1] = plain_id;
    }
    PakHash own_id =
        lineage_own_id(packer->version_id, &packer->lineage, packer->bases, packer->base_count);
    packer->lineage.own_id = pak_id_of_hash(own_id);
}

void lineage_free(Packer *packer)
{
    free_locations(packer->host, &packer->base_locations);
    packer->host->release(packer->host, packer->bases);
    packer->host->release(packer->host, packer->replaced);
}
