/* Renaming where links give one file several names. */
#include "disk.h"

DISK_TEST(a_link_is_never_moved_onto_its_own_file)
{
    SHELL("cd root && ln -s folder/file link && ln -s link chain && ln -s $PWD/chain absolute && "
          "ln -s folder alias && ln folder/file hard");
    const char *const moves[][2] = {{"link", "folder/file"}, {"chain", "folder/file"},
                                    {"chain", "link"},       {"absolute", "alias/file"},
                                    {"hard", "folder/file"}, {"link", "hard"}};
    for (size_t i = 0; i < COUNT(moves); i++) {
        FAILS(vfs_rename(vfs, "disk", moves[i][0], moves[i][1]), EXISTS, "the same file");
        CHECK_TEXT(load(vfs, "disk", moves[i][0]), "inside");
        CHECK_TEXT(load(vfs, "disk", moves[i][1]), "inside");
    }
    OK(vfs_rename(vfs, "disk", "alias/file", "folder/file"));
    OK(vfs_rename(vfs, "disk", "folder/file", "link"));
    CHECK_TEXT(load(vfs, "disk", "chain"), "inside");
}

DISK_TEST(a_link_to_a_folder_is_renamed_as_a_folder_is)
{
    SHELL("cd root && ln -s folder alias");
    FAILS(vfs_rename(vfs, "disk", "alias", "folder/file"), EXISTS, "");
    FAILS(vfs_rename(vfs, "disk", "folder/file", "alias"), EXISTS, "");
    FAILS(vfs_rename(vfs, "disk", "folder", "alias/inner"), BAD_PATH, "into itself");
    OK(vfs_rename(vfs, "disk", "alias", "other"));
    CHECK_TEXT(walk(vfs, "disk"), "folder/ folder/file other/ other/file");
}

DISK_TEST(a_link_is_moved_only_to_where_it_leads_to_the_same_file)
{
    SHELL("cd root && printf other > file && ln -s file relative && ln -s $PWD/file absolute");
    FAILS(vfs_rename(vfs, "disk", "relative", "folder/file"), UNSUPPORTED, "a link to file");
    FAILS(vfs_rename(vfs, "disk", "relative", "folder/new"), UNSUPPORTED, "a link to file");
    CHECK_TEXT(load(vfs, "disk", "folder/file"), "inside");
    OK(vfs_rename(vfs, "disk", "absolute", "folder/new"));
    CHECK_TEXT(load(vfs, "disk", "folder/new"), "other");
}
