/* Checks the options and runs the stages. */
#include "packer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A seek decodes one block: about a tenth of a millisecond at this size. */
#define DEFAULT_BLOCK_BYTES ((size_t)128 << 10)
/* A codec's context takes up to about 16 times its block, so large blocks get fewer workers. */
#define BLOCK_BYTES_IN_WORK ((size_t)8 << 20)

void packer_notice(const Packer *packer, const char *format, ...)
{
    char message[VFS_MAX_PATH_BYTES + 200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (packer->options.notice)
        packer->options.notice(packer->options.context, message);
}

VfsStatus packer_report_progress(const Packer *packer)
{
    const VfsPackOptions *options = &packer->options;
    if (!options->progress || options->progress(options->context, &packer->progress))
        return VFS_OK;
    return vfs_fail(packer->host, VFS_ERROR_CANCELLED, "cancelled; %s was not written",
                    options->output);
}

VfsStatus packer_explain_output(const Packer *packer, VfsStatus status)
{
    return status == VFS_OK
               ? VFS_OK
               : vfs_explain(packer->host, status, "cannot write %s", packer->options.output);
}

VfsStatus packer_write(Packer *packer, const void *bytes, size_t size)
{
    VfsStatus status = packer->host->write(packer->output, packer->output_bytes, bytes, size);
    packer->output_bytes += size;
    return packer_explain_output(packer, status);
}

static void *extend_zeroed(const VfsHost *host, void *items, uint64_t count, uint64_t more,
                           size_t item_bytes)
{
    if (count + more >= SIZE_MAX / item_bytes)
        return NULL;
    uint8_t *bytes = host->reallocate(host, items, (size_t)(count + more + 1) * item_bytes);
    if (bytes)
        memset(bytes + count * item_bytes, 0, (size_t)more * item_bytes);
    return bytes;
}

VfsStatus packer_reserve(Packer *packer, size_t stored_files, uint64_t blocks)
{
    StoredFile *files = extend_zeroed(packer->host, packer->stored_files, packer->stored_count,
                                      stored_files, sizeof *files);
    if (!files)
        return VFS_ERROR_NO_MEMORY;
    packer->stored_files = files;
    PakBlock *grown =
        extend_zeroed(packer->host, packer->blocks, packer->block_count, blocks, sizeof *grown);
    if (!grown)
        return VFS_ERROR_NO_MEMORY;
    packer->blocks = grown;
    return VFS_OK;
}

static VfsStatus check_arguments(const Packer *packer)
{
    const VfsPackOptions *options = &packer->options;
    bool is_whole = options->output && (options->source || packer->task > TASK_ADD) &&
                    (options->rules || !options->rule_count) &&
                    (options->excludes || !options->exclude_count) &&
                    (options->bases || !options->base_count) &&
                    (options->replaced || !options->replaced_count) &&
                    (options->paths || !options->path_count);
    for (size_t i = 0; is_whole && i < options->base_count; i++)
        is_whole = options->bases[i];
    for (size_t i = 0; is_whole && i < options->replaced_count; i++)
        is_whole = options->replaced[i];
    return is_whole ? VFS_OK
                    : vfs_fail(packer->host, VFS_ERROR_ARGUMENT,
                               "a source, an output or a list is missing");
}

static VfsStatus settle_options(Packer *packer)
{
    const VfsHost *host = packer->host;
    VfsPackOptions *options = &packer->options;
    if (options->format_version > PAK_VERSION)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "the format version must be 1 or 3");
    if (options->format_version == 2)
        packer_notice(packer, "version 2 is no longer written, so this pak is of version 3");
    if (options->format_version == 1 && options->replaced_count > 0)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "version 1 cannot replace other paks");
    if (options->format_version == 1 && (packer->task != TASK_PACK || options->base_count > 0))
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "version 1 has no patches or changes in place");
    if (options->format_version == 1 && v1_settle_options(host, options) != VFS_OK)
        return VFS_ERROR_ARGUMENT;
    if (options->block_bytes == 0)
        options->block_bytes = DEFAULT_BLOCK_BYTES;
    size_t block_bytes = options->block_bytes;
    if (!pak_is_block_size(block_bytes))
        return vfs_fail(host, VFS_ERROR_ARGUMENT,
                        "the block size must be a power of two from 4 KiB to 4 MiB");
    if (options->min_saving_percent > 99)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "the least saving must be from 1 to 99 percent");

    if (options->threads == 0)
        options->threads = host->processor_count();
    if (options->threads > MAX_WORKERS)
        options->threads = MAX_WORKERS;
    if (options->threads > BLOCK_BYTES_IN_WORK / block_bytes)
        options->threads = (unsigned)(BLOCK_BYTES_IN_WORK / block_bytes);
    return VFS_OK;
}

/* Unlike the tree, this keeps markers as files, so a folded chain is the very same version. */
static VfsStatus open_matches(Packer *packer)
{
    const VfsHost *host = packer->host;
    Locations matches = {0};
    VfsStatus status = find_matches(packer, packer->options.source, &matches);
    if (status == VFS_OK) {
        packer->source_parts = vfs_allocate_zeroed(host, matches.count + 1, sizeof(VfsLayer *));
        status = packer->source_parts ? VFS_OK : VFS_ERROR_NO_MEMORY;
    }
    if (status == VFS_OK)
        status = host->open_overlay(host, NULL, (const char *const *)matches.items, matches.count,
                                    packer->source_parts, &packer->source);
    if (status == VFS_OK)
        packer->source_part_count = matches.count;
    free_locations(host, &matches);
    return status;
}

static VfsStatus open_source(Packer *packer)
{
    const char *source = packer->options.source;
    VfsStatus status = packer->host->open_tree(packer->host, NULL, source, &packer->source);
    if (status == VFS_ERROR_NOT_FOUND && strpbrk(source, "*?["))
        status = open_matches(packer);
    return status == VFS_ERROR_FORMAT
               ? vfs_explain(packer->host, status, "the source must be a folder or an archive")
               : status;
}

VfsStatus packer_open_destination(Packer *packer)
{
    const VfsHost *host = packer->host;
    const char *typed = packer->options.output;
    VfsStatus status =
        host->open_location(host, packer->options.devices, typed, &packer->destination);
    if (status != VFS_OK)
        return status;
    if (packer->destination->takes_host_paths)
        return host->expand_host_path(typed, packer->output_scratch, &packer->output_path);
    if (is_in_tree(typed))
        typed += strlen(TREE_SCHEME);
    return host->normalise(typed, packer->output_scratch, &packer->output_path);
}

/* Before the scan, so that a folder made for the output is there on the first run as on the next.
 */
static VfsStatus open_output(Packer *packer)
{
    const VfsHost *host = packer->host;
    VfsStatus status = packer_open_destination(packer);
    if (status == VFS_OK)
        status = host->open(packer->destination, packer->output_path, VFS_WRITE, &packer->output);
    return packer_explain_output(packer, status);
}

/* Which archives of the tree are read shows only once its files are known. */
static VfsStatus scan_and_check(Packer *packer)
{
    VfsStatus status = overwriting_identify_output(packer);
    if (status == VFS_OK)
        status = protection_check(packer);
    if (status == VFS_OK)
        status = scan_source(packer);
    if (status == VFS_OK)
        status = overwriting_check(packer);
    return status;
}

VfsStatus packer_write_header(Packer *packer)
{
    uint8_t header[PAK_HEADER_BYTES];
    pak_encode_header(&packer->header, header);
    return packer_write(packer, header, sizeof header);
}

/* Replacing a file only if it is unchanged takes the same lock, so ours goes first. */
static VfsStatus commit(Packer *packer)
{
    packer->host->close(packer->lock);
    packer->lock = NULL;
    VfsStatus status = packer->host->commit(packer->output);
    if (status != VFS_OK && status != VFS_ERROR_BUSY && (packer->output->mode & VFS_UPDATE))
        return vfs_explain(packer->host, status, "%s is whole, but may be the old pak or the new",
                           packer->options.output);
    return packer_explain_output(packer, status);
}

static void packer_free(Packer *packer)
{
    const VfsHost *host = packer->host;
    host->close(packer->output);
    host->close(packer->lock);
    host->release_layer(packer->destination);
    host->release_layer(packer->source);
    host->release(host, packer->source_parts);
    host->release_layer(packer->previous);
    workers_free(packer);
    rules_free(packer);
    reuse_close(packer);
    lineage_free(packer);
    void *const arrays[] = {packer->items,        packer->names, packer->blocks,
                            packer->stored_files, packer->olds,  packer->removals,
                            packer->unnamed,      packer->ids,   packer->held_bytes};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        host->release(host, arrays[i]);
}

static VfsStatus write_contents(Packer *packer)
{
    if (is_patch(packer))
        return write_patch(packer);
    VfsStatus status = budget_settle(packer);
    if (status == VFS_OK)
        status = reuse_open(packer);
    if (status == VFS_OK)
        status = write_data(packer);
    reuse_close(packer);
    return status;
}

typedef VfsStatus Stage(Packer *packer);

/* `stages` ends with NULL. */
static VfsStatus run(VfsPlugin *plugin, PackTask task, Stage *const *stages,
                     const VfsPackOptions *options, VfsPackSummary *summary)
{
    static const char *const verbs[] = {"pack", "add", "remove", "compact"};
    Packer packer = {.host = plugin->host, .plugin = plugin, .task = task};
    if (options) {
        size_t first_layout_bytes = offsetof(VfsPackOptions, allows_plain);
        size_t bytes = options->struct_size ? options->struct_size : first_layout_bytes;
        vfs_copy_sized(&packer.options, sizeof packer.options, options, bytes);
    }
    VfsStatus status = check_arguments(&packer);
    for (; *stages && status == VFS_OK && !packer.is_done; stages++)
        status = (*stages)(&packer);
    if (status == VFS_OK && (task == TASK_ADD || task == TASK_REMOVE))
        tail_drop(&packer);
    packer.summary.pak_bytes = packer.output_bytes;
    pak_join_codec_names(&packer.header, packer.summary.codecs);
    if (summary)
        *summary = status == VFS_OK ? packer.summary : (VfsPackSummary){0};
    packer_free(&packer);
    return status == VFS_OK ? VFS_OK : vfs_explain(plugin->host, status, "cannot %s", verbs[task]);
}

VfsStatus pack(VfsPlugin *plugin, const VfsPackOptions *options, VfsPackSummary *summary)
{
    static Stage *const stages[] = {settle_options,
                                    lineage_expand_bases,
                                    previous_open,
                                    lineage_settle,
                                    rules_prepare,
                                    open_source,
                                    open_output,
                                    scan_and_check,
                                    review_names,
                                    workers_prepare,
                                    compare_with_previous,
                                    rules_conclude,
                                    packer_write_header,
                                    find_duplicates,
                                    write_contents,
                                    source_check_unchanged,
                                    write_index,
                                    dependents_check,
                                    commit,
                                    NULL};
    static Stage *const v1_stages[] = {settle_options,   rules_prepare,  open_source,
                                       open_output,      scan_and_check, review_names,
                                       rules_conclude,   v1_write,       source_check_unchanged,
                                       dependents_check, commit,         NULL};
    bool is_v1 = options && options->format_version == 1;
    return run(plugin, TASK_PACK, is_v1 ? v1_stages : stages, options, summary);
}

VfsStatus add_in_place(VfsPlugin *plugin, const VfsPackOptions *options, VfsPackSummary *summary)
{
    static Stage *const stages[] = {
        in_place_lock,          previous_open,  in_place_adopt,  lineage_settle, settle_options,
        rules_prepare,          open_source,    scan_and_check,  review_names,   workers_prepare,
        compare_with_previous,  rules_conclude, find_duplicates, in_place_begin, write_contents,
        source_check_unchanged, write_index,    in_place_switch, commit,         NULL};
    return run(plugin, TASK_ADD, stages, options, summary);
}

VfsStatus remove_in_place(VfsPlugin *plugin, const VfsPackOptions *options, VfsPackSummary *summary)
{
    static Stage *const stages[] = {
        in_place_lock, previous_open,  in_place_adopt, lineage_settle,  previous_find_removals,
        scan_source,   in_place_begin, write_index,    in_place_switch, commit,
        NULL};
    return run(plugin, TASK_REMOVE, stages, options, summary);
}

VfsStatus compact(VfsPlugin *plugin, const VfsPackOptions *options, VfsPackSummary *summary)
{
    static Stage *const stages[] = {in_place_lock,  previous_open, in_place_adopt,
                                    lineage_settle, scan_source,   copy_kept_files,
                                    write_index,    commit,        NULL};
    return run(plugin, TASK_COMPACT, stages, options, summary);
}
