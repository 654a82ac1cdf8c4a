/* Keeps the output from replacing an archive that the pack reads. Files are compared by identity,
 * so no spelling of a path and no link gets past. */
#include "packer.h"

/* The archives that have been looked at. */
typedef struct Survey {
    const Packer *packer;
    uintptr_t *seen;
    size_t seen_count;
    size_t seen_capacity;
} Survey;

VfsStatus find_identity(VfsLayer *layer, const char *path, uint64_t *out)
{
    VfsStat stat;
    VfsStatus status = layer->host->stat(layer, path, VFS_STAT_STORED, &stat);
    *out = status == VFS_OK ? stat.identity : 0;
    return vfs_is_trouble(status) ? vfs_explain(layer->host, status, "%s", path) : VFS_OK;
}

/* Asks the bottom of the stack, since a filter might refuse the old file's content. */
VfsStatus overwriting_identify_output(Packer *packer)
{
    VfsLayer *layer = packer->destination;
    while (layer->below)
        layer = layer->below;
    VfsStat stat;
    VfsStatus status = packer->host->stat(layer, packer->output_path, VFS_STAT_STORED, &stat);
    if (vfs_is_trouble(status))
        return vfs_explain(packer->host, status, "%s", packer->options.output);
    packer->output_exists = status == VFS_OK;
    packer->output_identity = packer->output_exists ? stat.identity : 0;
    return VFS_OK;
}

/* The archive that an open file comes from, or NULL for a loose file. */
static const VfsLayer *archive_of(const VfsHandle *file)
{
    while (file && !file->layer->container)
        file = file->below;
    return file ? file->layer : NULL;
}

/* Fails if the output is the archive's file, or one that the archive lies in. */
static VfsStatus check_spared(const Packer *packer, const VfsLayer *archive, VfsStatus refusal,
                              const char *role)
{
    for (; archive && archive->container; archive = archive_of(archive->container)) {
        uint64_t identity = 0;
        VfsStatus status = find_identity(archive->below, archive->location, &identity);
        if (status != VFS_OK)
            return status;
        if (identity == packer->output_identity)
            return vfs_fail(packer->host, refusal,
                            "%s is %s, so it cannot be the output; choose another name",
                            packer->options.output, role);
    }
    return VFS_OK;
}

/* Adding to a pak loses none of its files, but its patches would no longer fit it. */
static VfsStatus check_mounted(const Packer *packer, const VfsLayer *archive)
{
    for (size_t i = 0; i < archive->base_count; i++) {
        VfsStatus status = check_spared(packer, archive->bases[i].layer, VFS_ERROR_EXISTS,
                                        "the base of a mounted patch");
        if (status != VFS_OK)
            return status;
    }
    if (packer->task != TASK_PACK)
        return VFS_OK;
    return check_spared(packer, archive, VFS_ERROR_EXISTS, "mounted as part of the source");
}

static VfsStatus check_once(Survey *survey, const VfsLayer *archive)
{
    const VfsHost *host = survey->packer->host;
    for (size_t i = survey->seen_count; i > 0; i--)
        if (survey->seen[i - 1] == (uintptr_t)archive)
            return VFS_OK;
    if (!VFS_RESERVE(host, survey->seen, survey->seen_capacity, survey->seen_count + 1))
        return VFS_ERROR_NO_MEMORY;
    survey->seen[survey->seen_count++] = (uintptr_t)archive;
    return check_mounted(survey->packer, archive);
}

/* The tree shows a plugin its archives only through the files that they supply. */
static VfsStatus check_tree(const Packer *packer)
{
    Survey survey = {.packer = packer};
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < packer->item_count && status == VFS_OK; i++) {
        if (packer->items[i].is_folder || packer->items[i].fate != FATE_PACK)
            continue;
        VfsHandle *file = NULL;
        status = source_open(packer, i, &file);
        const VfsLayer *archive = archive_of(file);
        if (archive)
            status = check_once(&survey, archive);
        packer->host->close(file);
    }
    packer->host->release(packer->host, survey.seen);
    return status;
}

/* A pak that is its whole file can be packed anew where it is: all that it holds is kept. */
static bool is_whole_pak(const Packer *packer, const VfsLayer *archive)
{
    if (archive->plugin != packer->plugin || archive_of(archive->container))
        return false;
    const Pak *pak = archive->state;
    return pak->v1 || pak->origin == 0;
}

static VfsStatus check_source(Packer *packer)
{
    const VfsLayer *source = packer->source;
    if (is_in_tree(packer->options.source))
        return source->container ? check_mounted(packer, source) : check_tree(packer);
    if (!source->container || packer->task != TASK_PACK)
        return VFS_OK;
    if (packer->old_count > 0)
        return check_spared(packer, source, VFS_ERROR_EXISTS, "the source of the patch");
    if (!is_whole_pak(packer, source))
        return check_spared(packer, source, VFS_ERROR_EXISTS, "the source and not just a pak");
    uint64_t identity = 0;
    VfsStatus status = find_identity(source->below, source->location, &identity);
    packer->output_is_source = identity == packer->output_identity;
    return status;
}

VfsStatus overwriting_check(Packer *packer)
{
    if (packer->output_identity == 0)
        return VFS_OK;
    for (size_t i = 0; is_patch(packer) && i < packer->old_count; i++) {
        VfsStatus status = check_spared(packer, packer->olds[i], VFS_ERROR_ARGUMENT, "a base");
        if (status != VFS_OK)
            return status;
    }
    for (size_t i = 0; i < packer->source_part_count; i++) {
        VfsStatus status =
            check_spared(packer, packer->source_parts[i], VFS_ERROR_EXISTS, "a part of the source");
        if (status != VFS_OK)
            return status;
    }
    return check_source(packer);
}
