/* The game's folder, the user's folders and discs, and the usual search path made of them. */
#include "host.h"

/* Each is spelt with the host's separator, and ends with it. */
static char *base_folder;
static char *home_folder;
static char *preferences_folder;

static char *copy_with_slash(const char *folder)
{
    char path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, ".", path))
        return NULL;
    path[strlen(path) - 1] = '\0';
    for (char *next = path; *next; next++) {
        if (*next == '/')
            *next = *host_separator;
    }
    return copy_text(path);
}

bool places_start(void)
{
    char program_folder[VFS_MAX_PATH_BYTES];
    char home[VFS_MAX_PATH_BYTES];
    if (!succeeded(vfs_program_folder(program_folder)) || !host_home_folder(home))
        return false;
    base_folder = copy_with_slash(program_folder);
    home_folder = copy_with_slash(home);
    return base_folder && home_folder;
}

void places_stop(void)
{
    release(base_folder);
    release(home_folder);
    release(preferences_folder);
    base_folder = NULL;
    home_folder = NULL;
    preferences_folder = NULL;
}

const char *PHYSFS_getDirSeparator(void)
{
    return host_separator;
}

const char *PHYSFS_getBaseDir(void)
{
    return base_folder;
}

const char *PHYSFS_getUserDir(void)
{
    return home_folder;
}

const char *PHYSFS_getPrefDir(const char *org, const char *app)
{
    HOLD_LOCK();
    if (!check_initialised())
        return NULL;
    if (!org || !*org || !app || !*app)
        return fail_null(PHYSFS_ERR_INVALID_ARGUMENT);
    char user_folder[VFS_MAX_PATH_BYTES];
    char name[VFS_MAX_PATH_BYTES];
    char path[VFS_MAX_PATH_BYTES];
    if (!join_path(host_has_organisation_folder ? org : "", app, name))
        return NULL;
    if (!succeeded(vfs_user_folder(user_folder)) || !join_path(user_folder, name, path))
        return NULL;
    if (!succeeded(vfs_make_folder(libvfs, "disk", path)))
        return NULL;
    release(preferences_folder);
    preferences_folder = copy_with_slash(path);
    return preferences_folder;
}

void PHYSFS_getCdRomDirsCallback(PHYSFS_StringCallback c, void *d)
{
    host_each_disc(c, d);
}

char **PHYSFS_getCdRomDirs(void)
{
    Names names = {0};
    PHYSFS_getCdRomDirsCallback(names_add, &names);
    return names_finish(&names);
}

static void append_disc(void *context, const char *folder)
{
    (void)context;
    PHYSFS_mount(folder, NULL, true);
}

static void mount_archives_in_root(const char *extension, bool appends)
{
    char **names = PHYSFS_enumerateFiles("");
    for (char **name = names; name && *name; name++) {
        if (!has_extension(*name, extension))
            continue;
        const char *folder = PHYSFS_getRealDir(*name);
        char path[VFS_MAX_PATH_BYTES];
        /* A game unmounts these by name, so the slash is doubled just as PhysicsFS doubles it. */
        if (folder &&
            snprintf(path, sizeof path, "%s%s%s", folder, host_separator, *name) < (int)sizeof path)
            PHYSFS_mount(path, NULL, appends);
    }
    PHYSFS_freeList(names);
}

int PHYSFS_setSaneConfig(const char *organization, const char *appName, const char *archiveExt,
                         int includeCdRoms, int archivesFirst)
{
    HOLD_LOCK();
    const char *preferences = PHYSFS_getPrefDir(organization, appName);
    if (!preferences)
        return false;
    if (!PHYSFS_setWriteDir(preferences))
        return fail(PHYSFS_ERR_NO_WRITE_DIR);
    PHYSFS_mount(preferences, NULL, false);
    PHYSFS_mount(base_folder, NULL, true);
    if (includeCdRoms)
        PHYSFS_getCdRomDirsCallback(append_disc, NULL);
    if (archiveExt)
        mount_archives_in_root(archiveExt, !archivesFirst);
    return true;
}
