/* Matches the lines of the lists of names to records, and builds the folder tree from them. */
#include "reader.h"
#include "vfs_text.h"

#include <inttypes.h>
#include <stdio.h>

/* What a record is called so far. */
typedef struct Name {
    const char *path; /* NULL for none, or for two */
    uint16_t bytes;
    bool is_given; /* by the option, and not by the pak */
} Name;

/* A "?" may be all that an ASCII list kept of a letter, so the option may spell it out. */
static void claim(PakV1 *pak, Name *known, uint32_t record, Name name)
{
    uint8_t *role = &pak->roles[record];
    if (*role == V1_NO_FILE || *role == V1_COLLIDING)
        return;
    bool is_same_list = known->bytes > 0 && known->is_given == name.is_given;
    if (is_same_list) {
        if (known->path &&
            (known->bytes != name.bytes || memcmp(known->path, name.path, name.bytes) != 0)) {
            known->path = NULL;
            *role = V1_DISPUTED;
        }
    } else if (!known->path || memchr(known->path, '?', known->bytes)) {
        *known = name;
        *role = V1_UNNAMED;
    }
}

/* If the line names a record, it is normalised in place, for the catalog to point to. */
static bool try_line(PakV1 *pak, Name *names, char *line, size_t bytes, bool is_given)
{
    char path[VFS_MAX_PATH_BYTES];
    size_t path_bytes = 0;
    if (vfs_catalog_normalise(line, bytes, path, &path_bytes) != NULL || path_bytes == 0 ||
        !pak->host->is_utf8(path, path_bytes))
        return false;
    uint32_t record = v1_index_find(&pak->table, path, path_bytes);
    if (record == V1_NO_RECORD)
        return false;
    memcpy(line, path, path_bytes);
    claim(pak, &names[record], record, (Name){line, (uint16_t)path_bytes, is_given});
    return true;
}

/* Spaces at its ends are part of a name if that finds an entry. False for a stray line. */
static bool take_line(PakV1 *pak, Name *names, char *line, size_t bytes, bool is_given)
{
    size_t mark_bytes = vfs_text_file_lead(line, bytes);
    line += mark_bytes;
    bytes -= mark_bytes;
    if (bytes == 0 || try_line(pak, names, line, bytes, is_given))
        return true;
    size_t start = 0;
    size_t end = bytes;
    while (start < end && vfs_is_blank(line[start]))
        start++;
    while (start < end && vfs_is_blank(line[end - 1]))
        end--;
    return start == end ||
           (end - start < bytes && try_line(pak, names, line + start, end - start, is_given));
}

static void take_list(PakV1 *pak, Name *names, V1List *list)
{
    for (size_t start = 0, end = 0; start < list->bytes; start = ++end) {
        while (end < list->bytes && list->text[end] != '\n' && list->text[end] != '\r')
            end++;
        list->stray_count +=
            !take_line(pak, names, list->text + start, end - start, list == &pak->given_list);
    }
}

static VfsStatus load_lists(PakV1 *pak, const char *location)
{
    VfsStatus status =
        location ? v1_list_load_location(pak->host, location, &pak->given_list) : VFS_OK;
    if (status != VFS_OK)
        return vfs_explain(pak->host, status, "%s.names = %s", pak->instance, location);
    uint32_t record = v1_index_find(&pak->table, V1_LIST_NAME, strlen(V1_LIST_NAME));
    if (record == V1_NO_RECORD || pak->roles[record] == V1_COLLIDING)
        return VFS_OK;
    pak->roles[record] = V1_NO_FILE;
    PakV1File file = pak->table.records[record].file;
    return v1_list_load(pak->container, file.offset, file.size, &pak->own_list);
}

static VfsStatus build_tree(PakV1 *pak, const Name *names)
{
    VfsCatalog *catalog = &pak->catalog;
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < pak->table.count && status == VFS_OK; i++)
        if (names[i].path)
            status = vfs_catalog_add(catalog, names[i].path, names[i].bytes, VFS_CATALOG_BORROW,
                                     VFS_KIND_FILE, i);
    /* A file that has lost its path to a folder stays unnamed. */
    for (size_t i = 0; i < catalog->entry_count; i++)
        if (catalog->entries[i].kind == VFS_KIND_FILE)
            pak->roles[catalog->entries[i].value] = V1_NAMED;
    return status;
}

VfsStatus v1_learn_names(PakV1 *pak, const char *names_location)
{
    const VfsHost *host = pak->host;
    VfsStatus status = load_lists(pak, names_location);
    bool has_list = pak->own_list.text || pak->given_list.text;
    if (status == VFS_OK)
        status = vfs_catalog_start(&pak->catalog, host, has_list ? pak->table.count : 0);
    if (status != VFS_OK || !has_list)
        return status;
    Name *names = vfs_allocate_zeroed(host, pak->table.count, sizeof *names);
    if (!names)
        return VFS_ERROR_NO_MEMORY;
    take_list(pak, names, &pak->own_list);
    take_list(pak, names, &pak->given_list);
    status = build_tree(pak, names);
    host->release(host, names);
    return status;
}

static VfsStatus list_by_hash(PakV1 *pak, const char *folder, uint32_t record)
{
    char hash[2 * MD5_BYTES + 1];
    char path[VFS_MAX_PATH_BYTES + sizeof hash + sizeof "-4294967295"];
    vfs_to_hex(pak->table.records[record].hash, MD5_BYTES, hash);
    int bytes = pak->roles[record] == V1_COLLIDING
                    ? snprintf(path, sizeof path, "%s/%s-%" PRIu32, folder, hash, record + 1)
                    : snprintf(path, sizeof path, "%s/%s", folder, hash);
    return vfs_catalog_add(&pak->catalog, path, (size_t)bytes, VFS_CATALOG_COPY, VFS_KIND_FILE,
                           record);
}

VfsStatus v1_list_unnamed(PakV1 *pak, const char *folder)
{
    const VfsCatalog *catalog = &pak->catalog;
    char path[VFS_MAX_PATH_BYTES];
    size_t path_bytes = 0;
    const char *problem = vfs_catalog_normalise(folder, strlen(folder), path, &path_bytes);
    size_t lost_count = catalog->hidden_count + catalog->replaced_count;
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; !problem && i < pak->table.count && status == VFS_OK; i++)
        if (pak->roles[i] != V1_NAMED && pak->roles[i] != V1_NO_FILE)
            status = list_by_hash(pak, path, i);
    if (catalog->hidden_count + catalog->replaced_count > lost_count)
        problem = "would hide a file";
    if (problem)
        return vfs_fail(pak->host, VFS_ERROR_CONFIG, "%s.unnamed = %s %s", pak->instance, folder,
                        problem);
    pak->lists_everything = true;
    return status;
}
