/* Questions about a path, which each mount is asked in turn. */
#include "drop_in.h"

#include <stdlib.h>

/* What the search for links meets on the way to a path. */
typedef enum Way {
    WAY_CLEAR,
    WAY_HAS_LINK,
    WAY_ENDS_EARLY
} Way;

static bool find_type(const Mount *mount, const char *path, PHYSFS_FileType *out)
{
    if (mount->archiver == &folder_archiver)
        return folder_find_type(mount->archive, path, out);
    PHYSFS_Stat facts = {.filetype = PHYSFS_FILETYPE_OTHER};
    bool is_found = mount->archiver->stat(mount->archive, path, &facts);
    *out = facts.filetype;
    return is_found;
}

static Way check_step(const Mount *mount, const char *path)
{
    PHYSFS_FileType type;
    if (find_type(mount, path, &type))
        return type == PHYSFS_FILETYPE_SYMLINK ? WAY_HAS_LINK : WAY_CLEAR;
    /* A game's archiver may know files and not their folders. */
    if (mount->archiver == &folder_archiver && current_error() == PHYSFS_ERR_NOT_FOUND)
        return WAY_ENDS_EARLY;
    return WAY_CLEAR;
}

static bool must_check_links(const Mount *mount)
{
    return !permits_links && mount->archiver->info.supportsSymlinks;
}

static Way check_way(const Mount *mount, char *path)
{
    if (!must_check_links(mount) || !*path)
        return WAY_CLEAR;
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        Way way = check_step(mount, path);
        *slash = '/';
        if (way != WAY_CLEAR)
            return way;
    }
    return check_step(mount, path);
}

static bool enter_mount(const Mount *mount, const char *path, bool must_exist, char *out)
{
    const char *inner = path_below(mount->point, path);
    if (!inner)
        return fail(PHYSFS_ERR_NOT_FOUND);
    if (!join_path(mount->root ? mount->root : "", inner, out))
        return false;
    Way way = check_way(mount, out);
    if (way == WAY_HAS_LINK)
        return fail(PHYSFS_ERR_SYMLINK_FORBIDDEN);
    return way == WAY_CLEAR || !must_exist;
}

bool path_in_mount(const Mount *mount, const char *path, char *out)
{
    return enter_mount(mount, path, false, out);
}

bool existing_path_in_mount(const Mount *mount, const char *path, char *out)
{
    return enter_mount(mount, path, true, out);
}

/* If `path` is a folder above the mount point, the rest of the way there. Otherwise NULL. */
static const char *way_to_mount(const Mount *mount, const char *path)
{
    const char *rest = path_below(path, mount->point);
    return rest && *rest ? rest : NULL;
}

/* ---- One path ---- */

int PHYSFS_stat(const char *fname, PHYSFS_Stat *stat)
{
    HOLD_LOCK();
    if (!fname || !stat)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    *stat = (PHYSFS_Stat){-1, -1, -1, -1, PHYSFS_FILETYPE_OTHER, true};
    char path[VFS_MAX_PATH_BYTES];
    if (!clean_path(fname, path))
        return false;
    if (!*path) {
        stat->filetype = PHYSFS_FILETYPE_DIRECTORY;
        stat->readonly = !write_folder;
        return true;
    }
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        if (way_to_mount(mount, path)) {
            stat->filetype = PHYSFS_FILETYPE_DIRECTORY;
            return true;
        }
        char inner[VFS_MAX_PATH_BYTES];
        if (!existing_path_in_mount(mount, path, inner))
            continue;
        if (mount->archiver->stat(mount->archive, inner, stat))
            return true;
        if (current_error() != PHYSFS_ERR_NOT_FOUND)
            return false;
    }
    return false;
}

const char *PHYSFS_getRealDir(const char *filename)
{
    HOLD_LOCK();
    char path[VFS_MAX_PATH_BYTES];
    if (!clean_path(filename, path))
        return NULL;
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        if (way_to_mount(mount, path))
            return mount->name;
        char inner[VFS_MAX_PATH_BYTES];
        PHYSFS_FileType type;
        if (existing_path_in_mount(mount, path, inner) && find_type(mount, inner, &type))
            return mount->name;
    }
    return NULL;
}

int PHYSFS_exists(const char *fname)
{
    return PHYSFS_getRealDir(fname) != NULL;
}

int PHYSFS_isDirectory(const char *fname)
{
    PHYSFS_Stat facts;
    return PHYSFS_stat(fname, &facts) && facts.filetype == PHYSFS_FILETYPE_DIRECTORY;
}

int PHYSFS_isSymbolicLink(const char *fname)
{
    PHYSFS_Stat facts;
    return PHYSFS_stat(fname, &facts) && facts.filetype == PHYSFS_FILETYPE_SYMLINK;
}

PHYSFS_sint64 PHYSFS_getLastModTime(const char *filename)
{
    PHYSFS_Stat facts;
    return PHYSFS_stat(filename, &facts) ? facts.modtime : -1;
}

/* ---- Folders ---- */

typedef struct Gathering {
    Names *names;
    const Mount *mount;
    const char *folder; /* in the mount's archive */
} Gathering;

static PHYSFS_EnumerateCallbackResult gather_name(void *context, const char *typed,
                                                  const char *name)
{
    (void)typed;
    const Gathering *gathering = context;
    char path[VFS_MAX_PATH_BYTES];
    /* A folder leaves out its links itself, since it learns of them as it lists. */
    if (gathering->mount->archiver != &folder_archiver && must_check_links(gathering->mount) &&
        join_path(gathering->folder, name, path) &&
        check_step(gathering->mount, path) == WAY_HAS_LINK)
        return PHYSFS_ENUM_OK;
    names_add(gathering->names, name);
    return PHYSFS_ENUM_OK;
}

static bool gather_from_mount(const Mount *mount, const char *path, const char *typed, Names *names)
{
    char inner[VFS_MAX_PATH_BYTES];
    const char *way = way_to_mount(mount, path);
    if (way) {
        (void)snprintf(inner, sizeof inner, "%.*s", (int)strcspn(way, "/"), way);
        names_add(names, inner);
        return true;
    }
    if (!existing_path_in_mount(mount, path, inner))
        return true;
    PHYSFS_FileType type;
    if (!find_type(mount, inner, &type))
        return current_error() != PHYSFS_ERR_OUT_OF_MEMORY && current_error() != PHYSFS_ERR_IO;
    if (type != PHYSFS_FILETYPE_DIRECTORY)
        return true;
    Gathering gathering = {names, mount, inner};
    return mount->archiver->enumerate(mount->archive, inner, gather_name, typed, &gathering) !=
           PHYSFS_ENUM_ERROR;
}

/* Each mount's names in turn, with their repeats. The game's callbacks run on this copy, without
 * the lock, so they may mount and unmount. */
static char **gather(const char *typed)
{
    HOLD_LOCK();
    char path[VFS_MAX_PATH_BYTES];
    if (!typed)
        return fail_null(PHYSFS_ERR_INVALID_ARGUMENT);
    Names names = {0};
    /* In PhysicsFS a forbidden path lists as an empty folder. */
    if (!clean_path(typed, path))
        return names_finish(&names);
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        if (!gather_from_mount(mount, path, typed, &names)) {
            PHYSFS_freeList(names.items);
            return NULL;
        }
    }
    return names_finish(&names);
}

int PHYSFS_enumerate(const char *dir, PHYSFS_EnumerateCallback c, void *d)
{
    if (!c)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    char **names = gather(dir);
    if (!names)
        return false;
    PHYSFS_EnumerateCallbackResult result = PHYSFS_ENUM_OK;
    for (char **name = names; *name && result == PHYSFS_ENUM_OK; name++)
        result = c(d, dir, *name);
    PHYSFS_freeList(names);
    return result != PHYSFS_ENUM_ERROR || fail(PHYSFS_ERR_APP_CALLBACK);
}

void PHYSFS_enumerateFilesCallback(const char *dir, PHYSFS_EnumFilesCallback c, void *d)
{
    char **names = gather(dir);
    for (char **name = names; name && *name; name++)
        c(d, dir, *name);
    PHYSFS_freeList(names);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char **PHYSFS_enumerateFiles(const char *dir)
{
    char **names = gather(dir);
    if (!names)
        return NULL;
    size_t count = 0;
    while (names[count])
        count++;
    qsort(names, count, sizeof *names, compare_names);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && strcmp(names[kept - 1], names[i]) == 0)
            release(names[i]);
        else
            names[kept++] = names[i];
    }
    names[kept] = NULL;
    return names;
}
