/* Who may use a file once it has been saved again. */
#include "test.h"

#include <errno.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"
#define DEFAULT_LIST "system.posix_acl_default"
#define FRIEND 65534

/* As Linux stores it. Each of the octal `digits` is the rights of one entry: the owner, FRIEND,
 * the group, the mask and others. */
static Bytes list_of(const char *digits)
{
    const uint8_t tags[] = {ACL_USER_OBJ, ACL_USER, ACL_GROUP_OBJ, ACL_MASK, ACL_OTHER};
    Bytes list = {scratch(4 + 8 * COUNT(tags)), 4 + 8 * COUNT(tags)};
    list.data[0] = 2;
    for (size_t i = 0; i < COUNT(tags); i++) {
        uint8_t *entry = list.data + 4 + 8 * i;
        uint32_t id = tags[i] == ACL_USER ? FRIEND : UINT32_MAX;
        entry[0] = tags[i];
        entry[2] = (uint8_t)(digits[i] - '0');
        for (size_t byte = 0; byte < sizeof id; byte++)
            entry[4 + byte] = (uint8_t)(id >> 8 * byte);
    }
    return list;
}

static void put_attribute(const char *path, const char *name, const void *value, size_t size)
{
    if (setxattr(path, name, value, size, 0) == 0)
        return;
    CHECK_EQUAL(errno, ENOTSUP);
    test_abandon("extended attributes");
}

static void put_list(const char *path, const char *name, const char *digits)
{
    put_attribute(path, name, list_of(digits).data, list_of(digits).size);
}

/* The five digits of its list, or else the three of its mode. */
static const char *rights_of(const char *path)
{
    uint8_t list[100];
    struct stat attributes;
    CHECK(stat(path, &attributes) == 0);
    if (getxattr(path, ACCESS_LIST, list, sizeof list) < 0)
        return text("%o", attributes.st_mode & 0777);
    return text("%d%d%d%d%d", list[6], list[14], list[22], list[30], list[38]);
}

TEST(a_save_keeps_the_access_list_and_the_users_attributes)
{
    Vfs *vfs = start("");
    char tag[10] = "";
    put_text("slot", "old");
    put_list("slot", ACCESS_LIST, "66060");
    put_attribute("slot", "user.xdg.tags", "red", 3);
    OK(save(vfs, "disk", "slot", "new"));
    CHECK_TEXT(rights_of("slot"), "66060");
    CHECK_EQUAL(getxattr("slot", "user.xdg.tags", tag, sizeof tag), 3);
    CHECK_TEXT(tag, "red");
}

TEST(a_folders_default_list_goes_only_to_files_that_are_new_and_not_private)
{
    Vfs *vfs = start("");
    VfsFile *file = NULL;
    put_text("saves/slot", "old");
    CHECK(chmod("saves/slot", 0640) == 0);
    put_list("saves", DEFAULT_LIST, "66060");
    OK(save(vfs, "disk", "saves/slot", "new"));
    CHECK_TEXT(rights_of("saves/slot"), "640");
    OK(save(vfs, "disk", "saves/new", "new"));
    CHECK_TEXT(rights_of("saves/new"), "66060");
    OK(vfs_open(vfs, "disk", "saves/new", VFS_WRITE | VFS_PRIVATE, &file));
    OK(vfs_close(file));
    CHECK_TEXT(rights_of("saves/new"), "600");
}

TEST(access_that_is_taken_away_during_a_save_stays_away)
{
    Vfs *vfs = start("");
    VfsFile *file = NULL;
    put_text("slot", "old");
    put_list("slot", ACCESS_LIST, "66464");
    OK(vfs_open(vfs, "disk", "slot", VFS_WRITE, &file));
    CHECK(removexattr("slot", ACCESS_LIST) == 0 && chmod("slot", 0600) == 0);
    OK(vfs_close(file));
    CHECK_TEXT(rights_of("slot"), "600");
}

TEST(nobody_gains_when_a_save_has_to_change_the_group)
{
    if (geteuid() != 0 && test_skip("root"))
        return;
    Vfs *vfs = start("");
    SHELL("touch listed barred && chown 0:1 listed && chown 65534:1 barred && chmod 604 barred && "
          "chmod a+x .. && chmod a+rwx .");
    put_list("listed", ACCESS_LIST, "66660");
    CHECK(setgroups(0, NULL) == 0 && seteuid(FRIEND) == 0);
    VfsStatus listed = save(vfs, "disk", "listed", "new");
    VfsStatus barred = save(vfs, "disk", "barred", "new");
    CHECK(seteuid(0) == 0);
    OK(listed);
    OK(barred);
    CHECK_TEXT(rights_of("listed"), "66060");
    CHECK_TEXT(rights_of("barred"), "600");
}
