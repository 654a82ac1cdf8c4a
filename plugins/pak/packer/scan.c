/* Walks the source and decides what goes in. All that can stop a pack for its names or links does
 * so here, before a byte is written. */
#include "scan_ahead.h"
#include "vfs_sorted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ITEMS 100000000
#define MOST_NAMED_LITTER 10 /* there may be one for each file */

typedef struct Scan {
    Packer *packer;
    uint64_t base_identities[PAK_MAX_BASES];
    char path[VFS_MAX_PATH_BYTES];
    ScanAhead ahead;
    uint64_t *repositories; /* the identities of version control's folders that were left out */
    size_t repository_count;
    size_t repository_capacity;
    size_t litter_count;
} Scan;

/* In a submodule or a work tree, ".git" is a file. */
static bool is_version_control(const VfsEntry *entry)
{
    static const char *const folders[] = {".hg",      ".svn",   ".bzr", ".jj",
                                          ".plastic", "_darcs", "CVS"};
    for (size_t i = 0; entry->kind != VFS_KIND_FILE && i < sizeof folders / sizeof *folders; i++)
        if (strcmp(entry->name, folders[i]) == 0)
            return true;
    return strcmp(entry->name, ".git") == 0;
}

VfsStatus item_append(Packer *packer, Item item, const char *name)
{
    const VfsHost *host = packer->host;
    size_t name_bytes = name ? strlen(name) + 1 : 0;
    if (packer->item_count == MAX_ITEMS)
        return vfs_fail(host, VFS_ERROR_LIMIT, "a pak holds %d files and folders at most",
                        MAX_ITEMS);
    if (!VFS_RESERVE(host, packer->items, packer->item_capacity, packer->item_count + 1) ||
        !VFS_RESERVE(host, packer->names, packer->names_capacity, packer->names_bytes + name_bytes))
        return VFS_ERROR_NO_MEMORY;
    if (name) {
        item.name = packer->names_bytes;
        memcpy(packer->names + item.name, name, name_bytes);
    }
    packer->names_bytes += name_bytes;
    packer->items[packer->item_count++] = item;
    return VFS_OK;
}

static VfsStatus refuse(const Scan *scan, const char *problem)
{
    const Packer *packer = scan->packer;
    const char *way_on = strstr(problem, "link")   ? "replace it with a copy of what it should hold"
                         : strstr(problem, "name") ? "rename it"
                                                   : "remove it";
    VfsStatus status = vfs_fail(packer->host, VFS_ERROR_BAD_PATH,
                                "%s; %s, or leave it out with --exclude", problem, way_on);
    return source_explain(packer, status, scan->path);
}

static VfsStatus note_repository(Scan *scan)
{
    const VfsHost *host = scan->packer->host;
    if (!VFS_RESERVE(host, scan->repositories, scan->repository_capacity,
                     scan->repository_count + 1))
        return VFS_ERROR_NO_MEMORY;
    return find_identity(scan->packer->source, scan->path,
                         &scan->repositories[scan->repository_count++]);
}

/* Only after the walk, which may meet a link before the folder that it leads to. */
static VfsStatus check_no_link_to_repository(Scan *scan)
{
    const Packer *packer = scan->packer;
    qsort(scan->repositories, scan->repository_count, sizeof(uint64_t), vfs_compare_u64);
    for (size_t i = 0; i < packer->item_count; i++) {
        if (!packer->items[i].is_folder || packer->items[i].fate != FATE_PACK)
            continue;
        item_path(packer, i, scan->path);
        uint64_t identity = 0;
        VfsStatus status = find_identity(packer->source, scan->path, &identity);
        if (status != VFS_OK)
            return status;
        if (identity != 0 && bsearch(&identity, scan->repositories, scan->repository_count,
                                     sizeof identity, vfs_compare_u64))
            return refuse(scan, "is a folder of version control by another path");
    }
    return VFS_OK;
}

static VfsStatus check_output_is_pak(const Packer *packer)
{
    const VfsHost *host = packer->host;
    char magic[PAK_MAGIC_BYTES] = "";
    size_t got = 0;
    VfsHandle *old = NULL;
    VfsStatus status = host->open(packer->destination, packer->output_path, VFS_READ, &old);
    if (status == VFS_OK)
        status = host->read(old, 0, magic, sizeof magic, &got);
    bool is_pak = status == VFS_OK && memcmp(magic, PAK_MAGIC, sizeof magic) == 0;
    if (status == VFS_OK && !is_pak)
        status = v1_recognise(old, &is_pak);
    host->close(old);
    if (is_pak || vfs_is_trouble(status))
        return status;
    return vfs_fail(host, VFS_ERROR_EXISTS,
                    "is part of the source and no pak, so it cannot be the output");
}

static size_t base_count_of(const Packer *packer)
{
    return is_patch(packer) ? packer->old_count : 0;
}

static VfsStatus add_file(Scan *scan, Item item, const char *name, VfsStat stat)
{
    Packer *packer = scan->packer;
    VfsStatus status =
        stat.kind ? VFS_OK : packer->host->stat(packer->source, scan->path, VFS_STAT_EXACT, &stat);
    if (status != VFS_OK)
        return source_explain(packer, status, scan->path);
    if (stat.identity != 0 && stat.identity == packer->output_identity) {
        if (stat.size > 0 && (status = check_output_is_pak(packer)) != VFS_OK)
            return source_explain(packer, status, scan->path);
        packer_notice(packer, "left out %s: it is the output", scan->path);
        return VFS_OK;
    }
    for (size_t i = 0; stat.identity != 0 && i < base_count_of(packer); i++) {
        if (stat.identity == scan->base_identities[i]) {
            packer_notice(packer, "left out %s: it is a base", scan->path);
            return VFS_OK;
        }
    }
    item.size = stat.size;
    item.modified_ns = stat.modified_ns;
    packer->progress.files = ++packer->summary.files;
    packer->summary.source_bytes += stat.size;
    return item_append(packer, item, name);
}

static bool leave_out_litter(Scan *scan, const VfsEntry *entry)
{
    const char *maker = scan->packer->options.keep_litter ? NULL : litter_maker(entry);
    if (!maker)
        return false;
    scan->litter_count++;
    if (scan->litter_count <= MOST_NAMED_LITTER)
        packer_notice(scan->packer, "left out %s: it is litter from %s", scan->path, maker);
    return true;
}

static VfsStatus add_entry(Scan *scan, const ListedFolder *folder, size_t index)
{
    Packer *packer = scan->packer;
    const VfsEntry *entry = &folder->listing.entries[index];
    if (entry->kind == VFS_KIND_DELETED)
        return VFS_OK;
    bool is_private = !packer->options.keep_version_control && is_version_control(entry);
    VfsStatus status =
        is_private && entry->kind == VFS_KIND_FOLDER ? note_repository(scan) : VFS_OK;
    if (status != VFS_OK)
        return status;
    /* A broken link may have been meant as either kind, so patterns for folders catch it too. */
    if (rules_exclude(packer, scan->path, entry->kind != VFS_KIND_FILE)) {
        packer->summary.excluded++;
        return VFS_OK;
    }
    if (is_private) {
        packer_notice(packer, "left out %s: it belongs to version control", scan->path);
        return VFS_OK;
    }
    if (leave_out_litter(scan, entry))
        return VFS_OK;
    if (entry->kind == VFS_KIND_UNUSABLE)
        return refuse(scan, entry->problem ? entry->problem : "cannot be read");
    if (!packer->host->is_utf8(entry->name, strlen(entry->name)))
        return refuse(scan, "has a name that is not UTF-8");

    Item item = {.parent = (uint32_t)folder->item, .is_folder = entry->kind == VFS_KIND_FOLDER};
    item.method =
        rules_method(packer, scan->path, item.is_folder, packer->items[folder->item].method);
    if (!item.is_folder)
        return add_file(scan, item, entry->name, folder->stats[index]);
    packer->summary.folders++;
    return item_append(packer, item, entry->name);
}

bool path_extend(char *out, size_t folder_bytes, const char *name)
{
    size_t room = VFS_MAX_PATH_BYTES - folder_bytes;
    return (size_t)snprintf(out + folder_bytes, room, "%s%s", folder_bytes ? "/" : "", name) < room;
}

static VfsStatus scan_folder(Scan *scan, size_t item)
{
    const ListedFolder *folder = NULL;
    VfsStatus status = scan_ahead_take(&scan->ahead, item, &folder);
    size_t folder_bytes = item_path(scan->packer, item, scan->path);
    for (size_t i = 0; status == VFS_OK && i < folder->listing.count; i++)
        status = path_extend(scan->path, folder_bytes, folder->listing.entries[i].name)
                     ? add_entry(scan, folder, i)
                     : refuse(scan, "has a name that makes its path too long");
    return status;
}

static VfsStatus identify_bases(Scan *scan)
{
    const Packer *packer = scan->packer;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < base_count_of(packer) && status == VFS_OK; i++) {
        const VfsLayer *base = packer->olds[i];
        status = find_identity(base->below, base->location, &scan->base_identities[i]);
    }
    return status;
}

VfsStatus scan_source(Packer *packer)
{
    Scan scan = {.packer = packer};
    Item root = {.is_folder = true,
                 .fate = packer->source ? FATE_PACK : FATE_KEEP,
                 .was_there = packer->previous};
    VfsStatus status = scan_ahead_start(&scan.ahead, packer);
    if (status == VFS_OK)
        status = identify_bases(&scan);
    if (status == VFS_OK)
        status = item_append(packer, root, "");
    for (size_t i = 0; i < packer->item_count && status == VFS_OK; i++) {
        if (!packer->items[i].is_folder)
            continue;
        size_t first_child = packer->item_count;
        status = packer->items[i].fate == FATE_PACK ? scan_folder(&scan, i) : VFS_OK;
        if (status == VFS_OK)
            status = previous_merge(packer, i, first_child);
        packer->items[i].size = packer->item_count - first_child;
        if (status == VFS_OK)
            status = packer_report_progress(packer);
    }
    scan_ahead_stop(&scan.ahead);
    if (scan.litter_count > MOST_NAMED_LITTER)
        packer_notice(packer, "left out %lu more of the Finder's and Explorer's litter",
                      (unsigned long)(scan.litter_count - MOST_NAMED_LITTER));
    if (status == VFS_OK && scan.repository_count > 0)
        status = check_no_link_to_repository(&scan);
    packer->host->release(packer->host, scan.repositories);
    return status == VFS_OK ? previous_merge_unnamed(packer) : status;
}
