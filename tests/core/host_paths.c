/* Variables in host paths: ours work wherever one is taken, and other programs' are refused. */
#include "test.h"

#include <unistd.h>

static const char *const foreign[] = {"$HOME",
                                      "${HOME}",
                                      "$(HOME)",
                                      "$env:APPDATA",
                                      "%APPDATA%",
                                      "~",
                                      "%ProgramFiles(x86)%",
                                      "$HOME-saves",
                                      "$XDG_DATA_HOME.d",
                                      "%LOCALAPPDATA%game",
                                      "~bob"};

static void use_as_user_data(const char *folder)
{
    char here[VFS_MAX_PATH_BYTES];
    CHECK(getcwd(here, sizeof here) != NULL);
    setenv("XDG_DATA_HOME", text("%s/%s", here, folder), 1);
    setenv("APPDATA", text("%s/%s", here, folder), 1);
}

TEST(user_data_works_in_every_call_that_takes_a_host_path)
{
    use_as_user_data("data");
    Vfs *vfs = start("");
    OK(save(vfs, "disk", "${user_data}/game/first", "1"));
    OK(vfs_rename(vfs, "disk", "${user_data}/game/first", "${USER_DATA}\\game\\plain"));
    CHECK_TEXT(list(vfs, "disk", "${user_data}/game"), "plain");

    OK(vfs_mount(vfs, "${user_data}/game", &(VfsMountOptions){.writable = true}, NULL));
    OK(save(vfs, NULL, "mounted", "2"));
    OK(vfs_set_option(vfs, "disk", "root", "${user_data}/game"));
    OK(save(vfs, "disk", "rooted", "3"));
    CHECK_TEXT(names_in("data/game"), "mounted\nplain\nrooted\n");

    OK(pack(vfs, "${user_data}/game", "${user_data}/all.vfs", "none"));
    OK(vfs_verify(vfs, NULL, "${user_data}/all.vfs"));
    OK(vfs_mount(vfs, "${user_data}/*.vfs", &(VfsMountOptions){.at = "pak"}, NULL));
    CHECK_TEXT(load(vfs, NULL, "pak/rooted"), "3");

    Bytes plugin = get_bytes(MODULE_FOLDER "/xor" MODULE_SUFFIX);
    put_bytes("data/xor" MODULE_SUFFIX, plugin.data, plugin.size);
    OK(vfs_load_plugin(vfs, "${user_data}/xor" MODULE_SUFFIX));
    if (is_built("crypto")) {
        OK(vfs_make_key(vfs, "${user_data}/key", "${user_data}/key.pub"));
        CHECK(exists("data/key") && exists("data/key.pub"));
    }

    put_text("data/vfs.conf", PLUGINS_SECTION "[device disk]\nroot = game\n");
    Vfs *other = NULL;
    OK(vfs_create("${user_data}/vfs.conf", &other));
    CHECK_TEXT(load(adopt(other), "disk", "plain"), "1");
    CHECK_TEXT(names_in("."), "data\nvfs.conf\n");
}

TEST(another_programs_variable_never_becomes_a_folder)
{
    put_text("source/file", "");
    for (size_t i = 0; i < COUNT(foreign); i++) {
        const char *path = text("%s/saves", foreign[i]);
        const char *words = text("%s|${user_data}", foreign[i]);
        Vfs *vfs = start("");
        FAILS(save(vfs, "disk", path, ""), BAD_PATH, words);
        FAILS(vfs_make_folder(vfs, "disk", text("%s\\saves", foreign[i])), BAD_PATH, words);
        FAILS(vfs_rename(vfs, "disk", "source", path), BAD_PATH, words);
        FAILS(vfs_set_option(vfs, "disk", "root", path), BAD_PATH, words);
        FAILS(vfs_mount(vfs, path, &(VfsMountOptions){.writable = true}, NULL), BAD_PATH, words);
        FAILS(pack(vfs, "source", path, "none"), BAD_PATH, words);

        const char *const sections[] = {"[device disk]\nroot = ",
                                        "[mount saves]\nwritable = yes\nsource = "};
        for (size_t j = 0; j < COUNT(sections); j++) {
            write_config(text("%s%s\n", sections[j], path));
            Vfs *configured = NULL;
            VfsStatus status = vfs_create("vfs.conf", &configured);
            if (status == VFS_OK)
                status = save(adopt(configured), j ? "tree" : "disk", "slot", "");
            CHECK(status != VFS_OK);
            CHECK_MENTIONS(vfs_last_error(), text("vfs.conf:|%s", words));
        }
    }
    CHECK_TEXT(names_in("."), "source\nvfs.conf\n");
}

TEST(a_name_that_only_looks_like_a_variable_works)
{
    put_text("$mods/$HOME/file", "mod");
    Vfs *vfs = start("[mount mods]\nsource = $mods/*\n");
    CHECK_TEXT(load(vfs, NULL, "file"), "mod");
    const char *const paths[] = {"$mods/new", "./$HOME/a", "$5",  "~$a.doc",
                                 "%E3%81%82", "~old",      "a/$b"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        OK(save(vfs, "disk", paths[i], "saved"));
        CHECK_TEXT(get_text(paths[i]), "saved");
    }
    OK(save(vfs, "memory", "${user_data}/$HOME", ""));
    CHECK_TEXT(walk(vfs, "memory"), "${user_data}/ ${user_data}/$HOME");

    put_text("matches/${user_data}/inner", "match");
    CHECK(chdir("matches") == 0);
    OK(vfs_mount(vfs, "*", NULL, NULL));
    CHECK(chdir("..") == 0);
    CHECK_TEXT(load(vfs, NULL, "inner"), "match");
}

TEST(the_user_folder_is_what_user_data_means)
{
    use_as_user_data("data");
    char folder[VFS_MAX_PATH_BYTES];
    OK(save(start(""), "disk", "${user_data}/game/slot", "saved"));
    OK(vfs_user_folder(folder));
    CHECK_TEXT(get_text(text("%s/game/slot", folder)), "saved");
}
