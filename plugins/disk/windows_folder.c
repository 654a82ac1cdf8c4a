/* Listing, making, removing and renaming. */
#include "windows_disk.h"

typedef VfsStatus FoundFunction(void *context, const WIN32_FIND_DATAW *entry, const char *name);

/* One that is not Unicode is made into one that is not UTF-8. */
static void narrow_name(const wchar_t *name, char *out)
{
    if (WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, name, -1, out, NAME_BYTES, NULL, NULL))
        return;
    int bytes = WideCharToMultiByte(CP_UTF8, 0, name, -1, out, NAME_BYTES - 1, NULL, NULL);
    memcpy(out + (bytes > 0 ? bytes - 1 : 0), "\xFF", 2);
}

static VfsStatus search_folder(const Disk *disk, const char *path, FoundFunction *found,
                               void *context)
{
    wchar_t pattern[VFS_WIDE_PATH_UNITS + 2];
    Attributes attributes;
    DWORD error = path_resolve(disk, path, pattern, &attributes);
    if (error != 0 || file_facts(&attributes).kind != VFS_KIND_FOLDER)
        return error ? host_error(disk, error, path) : VFS_ERROR_NOT_FOLDER;
    wmemcpy(pattern + wcslen(pattern), L"\\*", 3);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL,
                                     FIND_FIRST_EX_LARGE_FETCH);
    if ((error = error_unless(is_handle(search))) != 0) /* an empty drive has no "." */
        return error == ERROR_FILE_NOT_FOUND ? VFS_OK : host_error(disk, error, path);
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && error == 0) {
        char name[NAME_BYTES];
        narrow_name(entry.cFileName, name);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            status = found(context, &entry, name);
        error = error_unless(FindNextFileW(search, &entry));
    }
    FindClose(search);
    return status != VFS_OK || error == ERROR_NO_MORE_FILES ? status
                                                            : host_error(disk, error, path);
}

static bool is_aside(const char *name)
{
    return _strnicmp(name, ASIDE_PREFIX, strlen(ASIDE_PREFIX)) == 0 && name[strlen(ASIDE_PREFIX)];
}

typedef struct Visitor {
    EntryFunction *found;
    void *context;
} Visitor;

static VfsStatus visit(void *context, const WIN32_FIND_DATAW *entry, const char *name)
{
    const Visitor *visitor = context;
    if (temporary_has_name(name))
        return VFS_OK;
    if (is_aside(name) && !name_problem(name)) /* if the name is there too, the core keeps one */
        name += strlen(ASIDE_PREFIX);
    VfsKind kind = entry_is_link(entry) || name_problem(name)           ? VFS_KIND_UNUSABLE
                   : entry->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? VFS_KIND_FOLDER
                                                                        : VFS_KIND_FILE;
    return visitor->found(visitor->context, name, kind);
}

VfsStatus folder_each(const Disk *disk, const char *path, EntryFunction *found, void *context)
{
    return search_folder(disk, path, visit, &(Visitor){found, context});
}

/* Before any folder is made for it. */
static VfsStatus check_new_names(const Disk *disk, const char *path)
{
    if (!disk->host->is_utf8(path, strlen(path)))
        return vfs_fail(disk->host, VFS_ERROR_BAD_PATH, "cannot exist on Windows: it is not UTF-8");
    for (path += disk->root ? 0 : vfs_host_root_bytes(path); *path; path += *path == '/') {
        size_t bytes = strcspn(path, "/");
        const char *rule = name_rule_broken(path, bytes);
        if (!rule && is_aside(path))
            rule =
                "its name starts with " ASIDE_PREFIX ", which is for files that are being replaced";
        if (rule)
            return vfs_fail(disk->host, VFS_ERROR_BAD_PATH, "%.*s cannot exist on Windows: %s",
                            (int)bytes, path, rule);
        path += bytes;
    }
    return VFS_OK;
}

static VfsStatus find_folder(const Disk *disk, const char *folder, Place *out)
{
    Attributes attributes;
    DWORD error = path_resolve(disk, folder, out->path, &attributes);
    if (error == 0 && file_facts(&attributes).kind != VFS_KIND_FOLDER)
        error = ERROR_PATH_NOT_FOUND;
    /* Any name has to fit, since Windows may answer with a longer one than was asked for. */
    if (error == 0 && (out->folder_units = wcslen(out->path) + 1) + MAX_PATH >= VFS_WIDE_PATH_UNITS)
        error = ERROR_INSUFFICIENT_BUFFER;
    if (error == 0)
        out->path[out->folder_units - 1] = L'\\';
    return host_error(disk, error, folder);
}

VfsStatus place_find(const Disk *disk, const char *path, Missing missing, Place *out)
{
    char anchored[VFS_MAX_PATH_BYTES];
    char folder[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_anchor(disk, path, anchored);
    if (status != VFS_OK)
        return status;
    if (strncmp(anchored, "//./", 4) == 0)
        return file_check_kind(disk, VFS_KIND_UNUSABLE);
    const char *name = path_split(anchored, folder);
    if (anchored[disk->root ? 0 : vfs_host_root_bytes(anchored)] == '\0')
        return VFS_ERROR_IS_FOLDER;
    if ((status = check_new_names(disk, anchored)) != VFS_OK)
        return missing == MISSING_FAILS ? VFS_ERROR_NOT_FOUND : status;
    (void)snprintf(out->name, sizeof out->name, "%.*s", (int)strcspn(name, "/"), name);
    status = find_folder(disk, folder, out);
    if (status != VFS_ERROR_NOT_FOUND || missing == MISSING_FAILS)
        return status;
    status = folder_make_missing(disk, folder, missing == MISSING_IS_MADE_AND_SYNCED);
    if (status == VFS_OK && (status = find_folder(disk, folder, out)) == VFS_ERROR_NOT_FOUND)
        return vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "%s is not a folder", folder);
    return status;
}

/* Not every file system or user can, and NTFS has the change in its journal even so. */
void place_sync_folder(const Place *place)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    HANDLE folder = NULL;
    if (place_sibling(place, "", "", path) == 0 && wide_open(path, GENERIC_WRITE, 0, &folder) == 0)
        (void)FlushFileBuffers(folder);
    descriptor_close(&folder);
}

typedef struct Change {
    const Disk *disk;
    Place from;
    Place to;
} Change;

static DWORD make(void *context)
{
    Change *change = context;
    DWORD error = place_inspect(change->disk, &change->to);
    if (error == 0 && !change->to.is_taken)
        error = error_unless(CreateDirectoryW(change->to.path, NULL));
    return error == ERROR_ALREADY_EXISTS ? 0 : error;
}

VfsStatus folder_make_one(const Disk *disk, const char *path, bool sync)
{
    Change change = {.disk = disk};
    VfsStatus status = disk->root ? check_new_names(disk, path) : VFS_OK;
    if (status == VFS_OK)
        status = place_find(disk, path, MISSING_FAILS, &change.to);
    if (status == VFS_ERROR_NOT_FOUND) {
        char folder[VFS_MAX_PATH_BYTES];
        path_split(path, folder);
        return vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "%s is not a folder", folder);
    }
    if (status == VFS_OK)
        status = creation_error(disk, names_locked(disk, make, &change), &change.to, path);
    if (status == VFS_OK && sync)
        place_sync_folder(&change.to);
    return status;
}

static DWORD inspect_existing(const Disk *disk, Place *place)
{
    DWORD error = place_inspect(disk, place);
    return error == OUR_ERROR_OTHER_SPELLING || (error == 0 && !place->is_taken)
               ? ERROR_FILE_NOT_FOUND
               : error;
}

static DWORD take_away(void *context)
{
    Change *change = context;
    DWORD error = inspect_existing(change->disk, &change->from);
    return error ? error : place_empty(&change->from);
}

static VfsStatus sweep_entry(void *context, const WIN32_FIND_DATAW *entry, const char *name)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    (void)entry;
    if (temporary_has_name(name) && place_sibling(context, "", name, path) == 0)
        temporary_remove_if_abandoned(path);
    return VFS_OK;
}

VfsStatus disk_remove(VfsLayer *layer, const char *path)
{
    const Disk *disk = layer->state;
    Change change = {.disk = disk};
    VfsStatus status = place_find(disk, path, MISSING_FAILS, &change.from);
    if (status != VFS_OK)
        return status;
    DWORD error = names_locked(disk, take_away, &change);
    /* A folder that lists as empty may still hold what a killed writer left. */
    if (error == ERROR_DIR_NOT_EMPTY && find_folder(disk, path, &change.to) == VFS_OK &&
        search_folder(disk, path, sweep_entry, &change.to) == VFS_OK)
        error = names_locked(disk, take_away, &change);
    return host_error(disk, error, path);
}

static DWORD identity_behind(const Place *place, uint64_t *out)
{
    HANDLE file = NULL;
    Attributes attributes;
    DWORD error = wide_open(place->path, FILE_READ_ATTRIBUTES, 0, &file);
    if (error == 0)
        error = attributes_of(file, &attributes);
    if (error == 0)
        *out = file_identity(&attributes);
    descriptor_close(&file);
    return error;
}

/* A link would replace its own file. */
static DWORD check_leads_elsewhere(const Place *link, const Place *to)
{
    uint64_t behind_link = 0;
    uint64_t replaced = 0;
    DWORD error = identity_behind(link, &behind_link);
    if (error == 0)
        error = identity_behind(to, &replaced);
    if (error == 0 && behind_link == replaced)
        return OUR_ERROR_SAME_FILE;
    return error_means_absent(error) ? 0 : error;
}

static bool may_add_folder(const Place *place)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    HANDLE folder = NULL;
    DWORD error = place_sibling(place, "", "", path);
    if (error == 0)
        error = wide_open(path, FILE_ADD_SUBDIRECTORY, 0, &folder);
    descriptor_close(&folder);
    return error == 0;
}

static DWORD move(void *context)
{
    Change *change = context;
    Place *from = &change->from;
    Place to = change->to; /* inspecting respells the name of a host path */
    DWORD error = inspect_existing(change->disk, from);
    if (error != 0)
        return error;
    error = place_inspect(change->disk, &to);
    bool is_itself = to.is_taken && wcscmp(from->path, to.path) == 0;
    bool respells = is_itself && strcmp(from->name, change->to.name) != 0;
    if (error != 0 && !respells)
        return error;
    if (to.is_taken && !respells && ((from->flags | to.flags) & FILE_ATTRIBUTE_DIRECTORY))
        return ERROR_ALREADY_EXISTS;
    if (is_itself && !respells)
        return 0;
    error = from->is_link && to.is_taken && !is_itself ? check_leads_elsewhere(from, &to) : 0;
    HANDLE file = NULL;
    if (error == 0)
        error = place_open(from, DELETE, &file);
    if (error != 0)
        return error;
    error = respells ? place_respell(&change->to, file) : place_fill(&to, file);
    descriptor_close(&file);
    /* With the rights at both ends, this means that a file inside is open, as by a scanner. */
    if (error == ERROR_ACCESS_DENIED && (from->flags & FILE_ATTRIBUTE_DIRECTORY) &&
        may_add_folder(&to))
        return ERROR_SHARING_VIOLATION;
    return error;
}

VfsStatus disk_rename(VfsLayer *layer, const char *from, const char *to)
{
    const Disk *disk = layer->state;
    Change change = {.disk = disk};
    Attributes source;
    VfsStatus status = path_stat(disk, from, &source); /* before any folder is made */
    if (status == VFS_OK)
        status = place_find(disk, from, MISSING_FAILS, &change.from);
    if (status == VFS_OK)
        status = place_find(disk, to, MISSING_IS_MADE_AND_SYNCED, &change.to);
    if (status != VFS_OK)
        return status;
    DWORD error = names_locked(disk, move, &change);
    if (error_means_absent(error) && !change.from.is_taken)
        return host_error(disk, error, from);
    if (error != 0)
        return creation_error(disk, error, &change.to, from);
    place_sync_folder(&change.to);
    place_sync_folder(&change.from);
    return VFS_OK;
}

/* Windows tells a file's identity only once it is open, so there is no quicker way than `stat`. */
void disk_stat_files(VfsLayer *layer, const char *folder, const VfsEntry *entries, size_t count,
                     VfsStat *out)
{
    (void)layer;
    (void)folder;
    (void)entries;
    (void)count;
    (void)out;
}
