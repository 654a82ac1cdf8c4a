/* Temporary names. A target's few possible names are always the same, and a writer holds a lock on
 * its file, so the next writer of that target finds what a killed one left, and removes it. */
#include "posix.h"

/* The name may have changed hands between opening the file and locking it. Returns EEXIST if so,
 * another errno value, or 0. */
static int check_name(int descriptor, int folder, const char *name)
{
    struct stat opened;
    struct stat named;
    if (fstat(descriptor, &opened) != 0 || fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || errno == ESTALE ? EEXIST : errno;
    return is_same_file(&opened, &named) ? 0 : EEXIST;
}

void temporary_remove_if_abandoned(int folder, const char *name)
{
    int descriptor = open_at(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (descriptor < 0)
        return;
    if (descriptor_lock(descriptor, LOCK_EX) == 0 && check_name(descriptor, folder, name) == 0)
        unlinkat(folder, name, 0);
    descriptor_close_locked(descriptor);
}

bool file_lock(int descriptor)
{
    return descriptor_lock(descriptor, LOCK_EX) == 0 || errno != EWOULDBLOCK;
}

static int take_name(int folder, const char *name, mode_t mode, int *descriptor)
{
    if (*descriptor >= 0) {
        file_lock(*descriptor);
        return kernel_give_name(*descriptor, folder, name) == 0 ? 0 : errno;
    }
    int created = open_at(folder, name, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (created < 0)
        return errno;
    int error = file_lock(created) ? check_name(created, folder, name) : EEXIST;
    if (error == 0) {
        *descriptor = created;
        return 0;
    }
    descriptor_close_locked(created);
    temporary_remove_if_abandoned(folder, name);
    return error;
}

int temporary_claim(int folder, const char *target, mode_t mode, int *descriptor, char *name)
{
    int error = EEXIST;
    for (int writer = 0; writer < MAX_WRITERS && error == EEXIST; writer++) {
        temporary_name(target, writer, name);
        temporary_remove_if_abandoned(folder, name);
        error = take_name(folder, name, mode, descriptor);
    }
    if (error != 0)
        name[0] = '\0';
    return error == EEXIST ? EBUSY : error;
}
