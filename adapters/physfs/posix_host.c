/* The host on Linux. */
#include "host.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Places ---- */

const char host_separator[] = "/";
/* PhysicsFS leaves the organisation out on Linux, so that is where players' saves are. */
const bool host_has_organisation_folder = false;

bool host_own_file(char *out)
{
    Dl_info library;
    return dladdr(host_separator, &library) && join_path(library.dli_fname, "", out);
}

bool host_home_folder(char *out)
{
    const char *home = getenv("HOME");
    struct stat facts;
    if (home && stat(home, &facts) == 0 && S_ISDIR(facts.st_mode))
        return join_path(home, "", out);
    const struct passwd *user = getpwuid(getuid());
    return join_path(user ? user->pw_dir : "/", "", out);
}

void host_each_disc(PHYSFS_StringCallback visit, void *context)
{
    FILE *table = setmntent("/etc/mtab", "r");
    if (!table)
        return;
    struct mntent entry;
    char strings[2 * VFS_MAX_PATH_BYTES];
    while (getmntent_r(table, &entry, strings, sizeof strings)) {
        if (strcmp(entry.mnt_type, "iso9660") == 0 || strcmp(entry.mnt_type, "udf") == 0)
            visit(context, entry.mnt_dir);
    }
    endmntent(table);
}

/* ---- Names ---- */

_Static_assert(VFS_MAX_PATH_BYTES >= PATH_MAX, "realpath fills up to PATH_MAX bytes");

bool host_real_path(const char *path, char *out)
{
    return realpath(path, out) || fail_with_errno();
}

static PHYSFS_FileType type_of(mode_t mode)
{
    if (S_ISREG(mode))
        return PHYSFS_FILETYPE_REGULAR;
    if (S_ISDIR(mode))
        return PHYSFS_FILETYPE_DIRECTORY;
    return S_ISLNK(mode) ? PHYSFS_FILETYPE_SYMLINK : PHYSFS_FILETYPE_OTHER;
}

bool host_stat(const char *path, PHYSFS_Stat *out)
{
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return fail_with_errno();
    *out = (PHYSFS_Stat){
        .filesize = S_ISDIR(facts.st_mode) || S_ISLNK(facts.st_mode) ? 0 : facts.st_size,
        .modtime = facts.st_mtime,
        .createtime = facts.st_ctime,
        .accesstime = facts.st_atime,
        .filetype = type_of(facts.st_mode),
    };
    return true;
}

bool host_is_read_only(const char *path)
{
    return access(path, W_OK) != 0;
}

static bool is_link(DIR *listing, const struct dirent *entry)
{
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_LNK;
    struct stat facts;
    return fstatat(dirfd(listing), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISLNK(facts.st_mode);
}

bool host_list(const char *path, NameFunction *visit, void *context)
{
    DIR *listing = opendir(path);
    if (!listing)
        return fail_with_errno();
    bool is_listed = true;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            is_listed = errno == 0 || fail_with_errno();
            break;
        }
        if (!permits_links && is_link(listing, entry))
            continue;
        if (!visit(context, entry->d_name))
            break;
    }
    closedir(listing);
    return is_listed;
}

bool host_remove(const char *path)
{
    return remove(path) == 0 || fail_with_errno();
}

bool host_make_folder(const char *path)
{
    return mkdir(path, S_IRWXU) == 0 || fail_with_errno();
}

/* ---- Open files ---- */

/* A folder opens, as it does in PhysicsFS, and reading it fails. A pipe must not make it wait. */
int host_open_to_read(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        fail_with_errno();
    return descriptor;
}

/* As in PhysicsFS, a new file is its owner's alone. */
int host_open_to_write(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        fail_with_errno();
    return descriptor;
}

int host_open_draft(void)
{
    int descriptor = memfd_create("save", MFD_CLOEXEC);
    if (descriptor < 0)
        fail_with_errno();
    return descriptor;
}

int64_t host_read_at(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    ssize_t count = pread(descriptor, buffer, size, (off_t)offset);
    if (count < 0)
        fail_with_errno();
    return count;
}

/* EINVAL is from a file such as /dev/null, which has nothing to wait for. */
bool host_sync(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL || fail_with_errno();
}

FileIdentity host_identify(int descriptor)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return (FileIdentity){0};
    return (FileIdentity){facts.st_dev, facts.st_ino};
}

FileIdentity host_identify_path(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return (FileIdentity){0};
    return (FileIdentity){facts.st_dev, facts.st_ino};
}

bool host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0 || fail(PHYSFS_ERR_OUT_OF_MEMORY);
}

__attribute__((destructor)) static void on_unload(void)
{
    commit_at_exit();
}
