/* Runs the steps that patcher.h lists. */
#include "patcher.h"

#define JOBS_PER_ROUND 256

typedef struct Round {
    VfsJobFunction *job;
    void *context;
    size_t first;
} Round;

static VfsStatus run_in_round(void *context, size_t index, unsigned worker)
{
    const Round *round = context;
    return round->job(round->context, round->first + index, worker);
}

VfsStatus patcher_run_jobs(Patcher *patcher, size_t count, VfsJobFunction *job, void *context)
{
    const Packer *packer = patcher->packer;
    VfsStatus status = VFS_OK;
    for (size_t first = 0; first < count && status == VFS_OK; first += JOBS_PER_ROUND) {
        Round round = {job, context, first};
        size_t size = vfs_part_size(count, first, JOBS_PER_ROUND);
        status = patcher->host->run_jobs(patcher->host, packer->options.threads, size, run_in_round,
                                         &round);
        if (status == VFS_OK)
            status = packer_report_progress(packer);
    }
    return status;
}

/* A version 2 pak does not say which version it gives. */
static bool must_identify_base(const Packer *packer)
{
    const Pak *top = pak_of(packer->olds[packer->old_count - 1]);
    return packer->base_count == 1 && pak_is_version_2(&top->trailer);
}

static void identify_base(const Patcher *patcher)
{
    const OldVersion *old = &patcher->old;
    PakHash id = old->folders_id;
    for (size_t i = 0; i < old->count; i++)
        pak_add_to_version(&id, old->files[i].content.entry.hash, &old->files[i].id);
    patcher->packer->lineage.other_base_id = pak_id_of_hash(id);
}

static VfsStatus study_old_version(Patcher *patcher)
{
    const Packer *packer = patcher->packer;
    bool is_needed = must_identify_base(packer);
    for (size_t i = 0; i < packer->item_count; i++)
        is_needed |= has_bytes_to_store(&packer->items[i]);
    if (!is_needed)
        return VFS_OK;
    VfsStatus status = old_version_list(patcher);
    if (status == VFS_OK)
        status = anchors_build(patcher);
    if (status == VFS_OK)
        status = old_version_index_ids(patcher);
    if (status == VFS_OK && must_identify_base(packer))
        identify_base(patcher);
    return status;
}

static void summarise(const Patcher *patcher)
{
    Packer *packer = patcher->packer;
    VfsPackSummary *summary = &packer->summary;
    for (size_t i = 0; i < packer->item_count; i++) {
        const Plan *plan = &patcher->plans[i];
        summary->moved_files += plan->is_moved;
        summary->delta_files += plan->uses_old_bytes && !plan->is_moved;
        for (size_t j = 0; j < plan->copy_count; j++)
            summary->copied_bytes += plan->copies[j].old.size;
    }
    for (size_t i = 0; i < patcher->segment_count; i++) {
        const Segment *segment = &patcher->segments[i].segment;
        if (segment->source_count > 0)
            summary->delta_bytes += segment->coding.block.stored_bytes;
        else
            summary->new_bytes += segment->coding.block.stored_bytes;
    }
}

static void patcher_free(Patcher *patcher)
{
    const VfsHost *host = patcher->host;
    for (size_t i = 0; i < patcher->packer->item_count; i++)
        host->release(host, patcher->plans[i].copies);
    host->release(host, patcher->plans);
    host->release(host, patcher->segments);
    host->release(host, patcher->sources);
    anchors_free(host, &patcher->anchors);
    old_version_free(host, &patcher->old);
}

VfsStatus write_patch(Packer *packer)
{
    const VfsHost *host = packer->host;
    if (packer->item_count + packer->unnamed_count > PATCH_MAX_ENTRIES)
        return vfs_fail(host, VFS_ERROR_LIMIT, "a patch holds %d entries at most; make a full pak",
                        PATCH_MAX_ENTRIES);
    Patcher patcher = {.packer = packer, .host = host};
    patcher.plans = vfs_allocate_zeroed(host, packer->item_count, sizeof(Plan));
    if (!patcher.plans)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = study_old_version(&patcher);
    if (status == VFS_OK)
        status = copies_find(&patcher);
    if (status == VFS_OK)
        status = segments_write(&patcher);
    if (status == VFS_OK)
        status = list_write(&patcher);
    if (status == VFS_OK && patcher.has_started_afresh)
        packer_notice(packer,
                      "some bytes lie under so many patches that they are stored anew; a patch "
                      "made on a full pak of the old version would be smaller");
    summarise(&patcher);
    patcher_free(&patcher);
    return status;
}
