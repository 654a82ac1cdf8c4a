/* Starting and stopping. */
#include "host.h"

#include <pthread.h>

Vfs *libvfs;
bool has_write_stack;
bool permits_links;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned lock_depth;

int lock_library(void)
{
    if (lock_depth == 0)
        pthread_mutex_lock(&lock);
    lock_depth++;
    return 0;
}

void unlock_library(const int *unused)
{
    (void)unused;
    lock_depth--;
    if (lock_depth == 0)
        pthread_mutex_unlock(&lock);
}

bool check_initialised(void)
{
    return libvfs || fail(PHYSFS_ERR_NOT_INITIALIZED);
}

static bool find_own_folder(char *out)
{
#ifdef DROP_IN_IS_STATIC
    return vfs_program_folder(out) == VFS_OK;
#else
    if (!host_own_file(out))
        return false;
    char *slash = strrchr(out, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
#endif
}

/* An error code cannot say what is wrong with a vfs.conf, and the game knows of no such file. */
static bool check_configuration(VfsStatus status)
{
    if (status != VFS_OK)
        (void)fprintf(stderr, "libvfs: %s\n", vfs_last_error());
    return succeeded(status);
}

static bool start_libvfs(VfsAllocator allocator)
{
    VfsCreateOptions options = {.struct_size = sizeof options, .allocator = allocator};
    char folder[VFS_MAX_PATH_BYTES] = "";
    char config_path[VFS_MAX_PATH_BYTES];
    if (find_own_folder(folder) && join_path(folder, "vfs.conf", config_path) &&
        host_identify_path(config_path).number != 0)
        options.config_path = config_path;
    if (!check_configuration(vfs_create_with(&options, &libvfs)))
        return false;

    if (!succeeded(vfs_add_device(libvfs, &io_device, NULL)))
        return false;

    /* The name is taken if vfs.conf has an alias of it. */
    VfsStatus status = vfs_set_option(libvfs, WRITE_DEVICES, "type", "disk");
    if (status == VFS_ERROR_NO_MEMORY)
        return succeeded(status);
    has_write_stack = status != VFS_OK;

    VfsListing root;
    if (!check_configuration(vfs_list(libvfs, "tree", "", &root)))
        return false;
    bool has_mounts = root.count > 0;
    vfs_listing_free(&root);
    return !has_mounts || mount_configured(folder);
}

static void stop(void)
{
    unmount_all();
    archivers_stop();
    places_stop();
    vfs_destroy(libvfs);
    libvfs = NULL;
    permits_links = false;
    allocator_stop();
}

int PHYSFS_init(const char *argv0)
{
    (void)argv0;
    HOLD_LOCK();
    if (libvfs)
        return fail(PHYSFS_ERR_IS_INITIALIZED);
    VfsAllocator allocator;
    if (!allocator_start(&allocator))
        return false;
    if (places_start() && archivers_start() && start_libvfs(allocator))
        return true;
    stop();
    return false;
}

int PHYSFS_deinit(void)
{
    HOLD_LOCK();
    if (!check_initialised())
        return false;
    leave_inherited_files();
    bool is_saved = close_all_files();
    stop();
    return is_saved;
}

int PHYSFS_isInit(void)
{
    HOLD_LOCK();
    return libvfs != NULL;
}

void PHYSFS_getLinkedVersion(PHYSFS_Version *ver)
{
    if (ver)
        *ver = (PHYSFS_Version){PHYSFS_VER_MAJOR, PHYSFS_VER_MINOR, PHYSFS_VER_PATCH};
}

void PHYSFS_permitSymbolicLinks(int allow)
{
    HOLD_LOCK();
    permits_links = allow;
}

int PHYSFS_symbolicLinksPermitted(void)
{
    HOLD_LOCK();
    return permits_links;
}
