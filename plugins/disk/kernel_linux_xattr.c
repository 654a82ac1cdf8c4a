/* Carrying extended attributes over to a new file. Linux keeps access lists among them. */
#include "posix.h"

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <string.h>
#include <sys/xattr.h>

#define POSIX_LIST "system.posix_acl_access"
#define NFS_LIST "system.nfs4_acl"

/* A version, then entries of a 16-bit tag, 16 bits of rights and a 32-bit id, little-endian. */
#define LIST_HEADER_BYTES 4
#define ENTRY_BYTES 8
#define RIGHTS_OFFSET 2

typedef struct Copy {
    int from;
    int to;
    bool keeps_group;
    char names[XATTR_LIST_MAX];
    uint8_t value[XATTR_SIZE_MAX];
} Copy;

/* The others vouch for the old bytes, as capabilities and signatures do, or are a file system's
 * own bookkeeping. */
static bool is_label(const char *name)
{
    return strncmp(name, "user.", strlen("user.")) == 0 || strcmp(name, "security.selinux") == 0 ||
           strcmp(name, "security.SMACK64") == 0;
}

/* When the file's group changes, people move between that entry and "other" or a named group. So
 * both get only what all of those had. */
static void narrow_for_another_group(uint8_t *list, size_t size)
{
    uint8_t common = ACL_READ | ACL_WRITE | ACL_EXECUTE;
    for (size_t at = LIST_HEADER_BYTES; at + ENTRY_BYTES <= size; at += ENTRY_BYTES)
        if (list[at] != ACL_USER_OBJ && list[at] != ACL_USER)
            common &= list[at + RIGHTS_OFFSET];
    for (size_t at = LIST_HEADER_BYTES; at + ENTRY_BYTES <= size; at += ENTRY_BYTES)
        if (list[at] == ACL_GROUP_OBJ || list[at] == ACL_OTHER)
            list[at + RIGHTS_OFFSET] = common;
}

/* Returns -1 with errno set on failure. */
static int copy_one(Copy *copy, const char *name)
{
    ssize_t size = fgetxattr(copy->from, name, copy->value, sizeof copy->value);
    if (size < 0)
        return -1;
    if (!copy->keeps_group && strcmp(name, POSIX_LIST) == 0)
        narrow_for_another_group(copy->value, (size_t)size);
    return fsetxattr(copy->to, name, copy->value, (size_t)size, 0);
}

/* A refusal does not stop the save, but a drive that is failing or full does. */
static int failure_after(int result)
{
    return result < 0 && (errno == ENOSPC || errno == EDQUOT) ? errno : trouble_after(result);
}

static int copy_all(Copy *copy, bool is_private, ListOutcome *out)
{
    ssize_t size = flistxattr(copy->from, copy->names, sizeof copy->names);
    if (size < 0)
        return failure_after(-1);
    const char *list = NULL;
    for (const char *name = copy->names; name < copy->names + size; name += strlen(name) + 1) {
        if (strcmp(name, POSIX_LIST) == 0 || strcmp(name, NFS_LIST) == 0)
            list = name;
        int error = is_label(name) ? failure_after(copy_one(copy, name)) : 0;
        if (error != 0)
            return error;
    }
    if (!list || is_private) {
        *out = LIST_ABSENT;
        return 0;
    }
    if (!copy->keeps_group && strcmp(list, NFS_LIST) == 0)
        return 0;
    /* Last, since it may take away our right to set the others. */
    if (copy_one(copy, list) != 0)
        return failure_after(-1);
    *out = LIST_COPIED;
    return 0;
}

int kernel_copy_attributes(const VfsHandle *file, int from, int to, bool keeps_group,
                           ListOutcome *out)
{
    *out = LIST_LOST;
    if (fgetxattr(to, POSIX_LIST, NULL, 0) >= 0) {
        if (fremovexattr(to, POSIX_LIST) != 0)
            return failure_after(-1);
    } else if (failure_after(-1) != 0) {
        return errno;
    }

    ssize_t size = flistxattr(from, NULL, 0);
    if (size == 0 || (size < 0 && errno == ENOTSUP))
        *out = LIST_ABSENT;
    if (size <= 0)
        return failure_after((int)size);

    Copy *copy = vfs_allocate(file->host, sizeof *copy);
    if (!copy)
        return ENOMEM;
    copy->from = from;
    copy->to = to;
    copy->keeps_group = keeps_group;
    int error = copy_all(copy, file->mode & VFS_PRIVATE, out);
    file->host->release(file->host, copy);
    return error;
}
