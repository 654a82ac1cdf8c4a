/* A DISK_TEST runs on the plugin as built, and on one built without Linux's shortcuts. "disk" is
 * rooted at "root", and "host" takes host paths. */
#ifndef VFS_TEST_DISK_H
#define VFS_TEST_DISK_H

#include "test.h"

#define DISK_TEST(name)                                                                            \
    static void name##_on(Vfs *vfs);                                                               \
    TEST(name)                                                                                     \
    {                                                                                              \
        name##_on(start_disk("disk"));                                                             \
    }                                                                                              \
    TEST(name##_with_plain_posix)                                                                  \
    {                                                                                              \
        name##_on(start_disk("generic_disk"));                                                     \
    }                                                                                              \
    static void name##_on(Vfs *vfs)

static inline Vfs *start_disk(const char *plugin)
{
    put_text("root/folder/file", "inside");
    put_text("root-sibling/secret", "outside");
    put_text("vfs.conf", text("[plugins]\npath = " PLUGIN_FOLDER ", " MODULE_FOLDER "\nload = %s\n"
                              "[device disk]\nroot = root\n[device host]\ntype = disk\n",
                              plugin));
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    return adopt(vfs);
}

#endif
