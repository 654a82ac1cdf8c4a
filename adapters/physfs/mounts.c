/* Mounting, unmounting and the write folder. */
#include "host.h"

Mount *write_folder;

static void mount_free(Mount *mount)
{
    if (!mount)
        return;
    if (mount->archive)
        mount->archiver->closeArchive(mount->archive);
    if (mount->io)
        mount->io->destroy(mount->io);
    if (mount->free_memory)
        mount->free_memory(mount->memory);
    release(mount->name);
    release(mount->point);
    release(mount->shown_point);
    release(mount->root);
    release(mount);
}

static Mount *mount_create(const char *name, const char *typed_point)
{
    char point[VFS_MAX_PATH_BYTES + 1];
    if (!clean_path(typed_point ? typed_point : "", point))
        return NULL;
    Mount *mount = allocate(sizeof *mount);
    if (!mount)
        return NULL;
    mount->name = copy_text(name);
    mount->point = copy_text(point);
    memcpy(point + strlen(point), "/", 2);
    mount->shown_point = copy_text(point);
    if (mount->name && mount->point && mount->shown_point)
        return mount;
    mount_free(mount);
    return NULL;
}

static Mount *find_mount(const char *name)
{
    if (!name)
        return fail_null(PHYSFS_ERR_INVALID_ARGUMENT);
    Mount *mount = search_path_find(name);
    return mount ? mount : fail_null(PHYSFS_ERR_NOT_MOUNTED);
}

/* Adds a mount whose archive has opened, and frees any other. */
static bool finish_mount(Mount *mount, bool appends)
{
    if (!mount->archive) {
        mount_free(mount);
        return false;
    }
    search_path_add(mount, appends);
    patches_add(mount, appends);
    return true;
}

bool mount_configured(const char *name)
{
    Mount *mount = mount_create(name, NULL);
    if (!mount)
        return false;
    mount->is_configured = true;
    mount->archiver = &libvfs_archiver;
    mount->archive = archive_open_configured();
    return finish_mount(mount, false);
}

/* The same as offer_to_archivers for a stream of ours, which is destroyed unless one keeps it.
 * A stream that could not be made counts as a claim that failed. */
static bool offer_stream(Mount *mount, PHYSFS_Io *stream)
{
    if (!stream)
        return true;
    bool is_claimed = offer_to_archivers(mount, stream);
    if (!mount->archive)
        stream->destroy(stream);
    return is_claimed;
}

static void open_host_file(Mount *mount, const char *real_path)
{
    reveal_file(real_path);
    if (has_game_archivers() && offer_stream(mount, loose_open(real_path)))
        return;
    mount->archiver = &libvfs_archiver;
    mount->archive = archive_open_file(real_path);
}

static bool is_folder(const char *host_path)
{
    PHYSFS_Stat facts;
    return host_stat(host_path, &facts) && facts.filetype == PHYSFS_FILETYPE_DIRECTORY;
}

static void open_on_host(Mount *mount)
{
    char *real_path = folder_open(mount->name);
    if (!real_path)
        return;
    if (is_folder(real_path)) {
        mount->archiver = &folder_archiver;
        mount->archive = real_path;
        return;
    }
    open_host_file(mount, real_path);
    release(real_path);
}

/* Leaves `*out` NULL if the name is mounted already, which is no failure. */
static bool begin_mount(const void *source, const char *name, const char *point, Mount **out)
{
    *out = NULL;
    if (!source || !name)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    if (!check_initialised())
        return false;
    if (search_path_find(name))
        return true;
    if (search_path_reserve())
        *out = mount_create(name, point);
    return *out != NULL;
}

int PHYSFS_mount(const char *newDir, const char *mountPoint, int appendToPath)
{
    HOLD_LOCK();
    Mount *mount;
    bool is_valid = begin_mount(newDir, newDir, mountPoint, &mount);
    if (!mount)
        return is_valid;
    open_on_host(mount);
    return finish_mount(mount, appendToPath);
}

int PHYSFS_mountIo(PHYSFS_Io *io, const char *newDir, const char *mountPoint, int appendToPath)
{
    HOLD_LOCK();
    if (io && newDir && io->version != 0)
        return fail(PHYSFS_ERR_UNSUPPORTED);
    Mount *mount;
    bool is_valid = begin_mount(io, newDir, mountPoint, &mount);
    if (!mount)
        return is_valid;
    if (!offer_to_archivers(mount, io)) {
        mount->archiver = &libvfs_archiver;
        mount->archive = archive_open_io(io);
        if (mount->archive)
            mount->io = io;
    }
    return finish_mount(mount, appendToPath);
}

int PHYSFS_mountMemory(const void *buf, PHYSFS_uint64 len, void (*del)(void *), const char *newDir,
                       const char *mountPoint, int appendToPath)
{
    HOLD_LOCK();
    Mount *mount;
    bool is_valid = begin_mount(buf, newDir, mountPoint, &mount);
    if (!mount)
        return is_valid;
    if (!offer_stream(mount, stream_of_memory(buf, len))) {
        mount->archiver = &libvfs_archiver;
        mount->archive = archive_open_memory(buf, (size_t)len);
    }
    if (mount->archive) {
        mount->memory = vfs_unconst(buf);
        mount->free_memory = del;
    }
    return finish_mount(mount, appendToPath);
}

int PHYSFS_mountHandle(PHYSFS_File *file, const char *newDir, const char *mountPoint,
                       int appendToPath)
{
    HOLD_LOCK();
    if (!file || !newDir)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    if (search_path_find(newDir))
        return true;
    PHYSFS_Io *io = io_of_file(file);
    /* A file that is being written cannot be read as an archive. */
    if (!io->duplicate)
        return fail(PHYSFS_ERR_UNSUPPORTED);
    PHYSFS_Io *copy = io->duplicate(io);
    if (!copy)
        return false;
    if (!PHYSFS_mountIo(copy, newDir, mountPoint, appendToPath)) {
        copy->destroy(copy);
        return false;
    }
    Mount *mount = find_mount(newDir);
    if (mount)
        mount->file = file;
    return true;
}

int PHYSFS_addToSearchPath(const char *newDir, int appendToPath)
{
    return PHYSFS_mount(newDir, NULL, appendToPath);
}

int PHYSFS_unmount(const char *oldDir)
{
    HOLD_LOCK();
    Mount *mount = find_mount(oldDir);
    if (!mount)
        return false;
    if (mount->open_files > 0)
        return fail(PHYSFS_ERR_FILES_STILL_OPEN);
    search_path_remove(mount);
    PHYSFS_File *file = mount->file;
    mount_free(mount);
    if (file)
        PHYSFS_close(file);
    return true;
}

int PHYSFS_removeFromSearchPath(const char *oldDir)
{
    return PHYSFS_unmount(oldDir);
}

/* All files have been closed, so those that were mounted are gone too. */
void unmount_all(void)
{
    /* Emptied first, or each patch would look for another base as its own goes. */
    Mount *all = search_path_take_all();
    /* A mounted file is read through the mount that it came from, which must outlast it. */
    for (Mount **link = &all; *link;) {
        Mount *mount = *link;
        if (!mount->file) {
            link = &mount->next;
            continue;
        }
        *link = mount->next;
        mount_free(mount);
    }
    while (all) {
        Mount *mount = all;
        all = mount->next;
        mount_free(mount);
    }
    mount_free(write_folder);
    write_folder = NULL;
}

int PHYSFS_setRoot(const char *archive, const char *subdir)
{
    HOLD_LOCK();
    Mount *mount = find_mount(archive);
    char path[VFS_MAX_PATH_BYTES];
    if (!mount || !clean_path(subdir ? subdir : "", path))
        return false;
    char *root = copy_text(path);
    if (!root)
        return false;
    release(mount->root);
    mount->root = root;
    return true;
}

const char *PHYSFS_getMountPoint(const char *dir)
{
    HOLD_LOCK();
    const Mount *mount = find_mount(dir);
    return mount ? mount->shown_point : NULL;
}

char **PHYSFS_getSearchPath(void)
{
    HOLD_LOCK();
    Names names = {0};
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        if (!mount->is_configured)
            names_add(&names, mount->name);
    }
    return names_finish(&names);
}

void PHYSFS_getSearchPathCallback(PHYSFS_StringCallback c, void *d)
{
    char **names = PHYSFS_getSearchPath();
    for (char **name = names; name && *name; name++)
        c(d, *name);
    PHYSFS_freeList(names);
}

const char *PHYSFS_getWriteDir(void)
{
    HOLD_LOCK();
    return write_folder ? write_folder->name : NULL;
}

static Mount *open_write_folder(const char *name)
{
    Mount *mount = mount_create(name, NULL);
    if (!mount)
        return NULL;
    mount->archiver = &folder_archiver;
    mount->archive = folder_open(name);
    if (mount->archive && is_folder(name))
        return mount;
    if (mount->archive)
        fail(PHYSFS_ERR_UNSUPPORTED);
    mount_free(mount);
    return NULL;
}

int PHYSFS_setWriteDir(const char *newDir)
{
    HOLD_LOCK();
    if (!check_initialised())
        return false;
    if (write_folder && write_folder->open_files > 0)
        return fail(PHYSFS_ERR_FILES_STILL_OPEN);
    /* `newDir` may be the old folder's own name, so that is freed last. */
    Mount *old = write_folder;
    write_folder = newDir ? open_write_folder(newDir) : NULL;
    mount_free(old);
    return !newDir || write_folder;
}
