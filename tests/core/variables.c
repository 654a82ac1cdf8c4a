#include "test.h"

#define VALUE "VFS_TEST_VALUE"

static const char *error_in(const char *sections)
{
    put_text("vfs.conf", text(PLUGINS_SECTION "%s", sections));
    Vfs *vfs = NULL;
    VfsStatus status = vfs_create("vfs.conf", &vfs);
    adopt(vfs);
    return status == VFS_OK ? "no error" : vfs_last_error();
}

TEST(a_value_from_the_environment_is_neither_expanded_nor_split_again)
{
    NEEDS_POSIX("names with quotes and colons");
    const char *const values[] = {"a, b",         "x ; y",       "\"quoted\"", "it's, too",
                                  "${user_data}", "${env:HOME}", " edges "};
    for (size_t i = 0; i < COUNT(values); i++) {
        const char *value = values[i];
        CHECK(setenv(VALUE, value, 1) == 0);
        put_text(text("%s/%s/file", value, value), value);
        put_text(text("%s/a/other", value), "other");
        OK(pack(start(""), text("./%s", value), text("./%s.vfs", value), "none"));
        Vfs *vfs = start("[device files]\ntype = disk\nroot = ${env:" VALUE "}\n"
                         "[device pak]\narchives = ${env:" VALUE "}.vfs\n"
                         "[mount a]\nsource = ${env:" VALUE "}\nonly = none, ${env:" VALUE "}\n");
        const char *path = text("%s/file", value);
        CHECK_TEXT(load(vfs, "files", path), value);
        CHECK_TEXT(load(vfs, "pak:disk", path), value);
        CHECK_TEXT(walk(vfs, NULL), text("%s/ %s", value, path));
    }
    CHECK(unsetenv(VALUE) == 0);
}

TEST(variables_work_in_every_section_but_plugins)
{
    write_config("[aliases]\ndefault = ${env:STACK}\n[workers]\ncount = ${env:COUNT}\n"
                 "[device disk]\nroot = out${env:EMPTY}/$cost$$/${PLATFORM}\n");
    SHELL("echo one | STACK=disk COUNT=2 EMPTY= vfs put file");
#ifdef __linux__
    CHECK_TEXT(get_text("out/$cost$$/linux/file"), "one\n");
#endif
    CHECK_MENTIONS(shell("STACK=disk COUNT=x EMPTY= vfs check").err, "vfs.conf:8: |count");
    write_config("[device disk]\nroot = ${env:EMPTY}/saves\n");
    CHECK_MENTIONS(shell("EMPTY= vfs check").err, "vfs.conf:6: |\"EMPTY\" is empty");
}

TEST(the_cache_and_config_folders_follow_the_xdg_variables)
{
    write_config("[device disk]\nroot = ${user_cache}/game\n");
    SHELL("export HOME=$PWD XDG_CACHE_HOME= XDG_CONFIG_HOME=; echo one | vfs -d disk put a && "
          "echo two | XDG_CACHE_HOME=$PWD/c vfs -d disk put a && "
          "echo three | vfs -w '${user_config}/game' put a && "
          "echo four | XDG_CONFIG_HOME=$PWD/f vfs -w '${user_config}/game' put a");
    CHECK_TEXT(SHELL("cat .cache/game/a c/game/a .config/game/a f/game/a"),
               "one\ntwo\nthree\nfour\n");
}

TEST(a_variable_that_is_unset_or_misplaced_is_named)
{
    const char *const cases[][2] = {
        {"[device disk]\nroot = ${env:VFS_TEST_UNSET}",
         "vfs.conf:5: |\"VFS_TEST_UNSET\" is not set"},
        {"[device disk]\nroot = ${env:}", "vfs.conf:5: |${env:NAME}"},
        {"[device disk]\nroot = ${env:PATH", "vfs.conf:5: |${env:NAME}"},
        {"[device disk]\nroot = ${env:A:-b}", "vfs.conf:5: |not of the form"},
        {"[device disk]\nroot = ${env:${env:PATH}}", "vfs.conf:5: |not of the form"},
        {"[device disk]\nroot = ${PATH}", "vfs.conf:5: |unknown variable ${PATH}|${env:NAME}"},
        {"optional = ${env:PATH}", "vfs.conf:4: |${env:PATH} is not allowed in [plugins]"},
        {"add_path = ${user_cache}/x", "vfs.conf:4: |${user_cache} is not allowed"},
        {"optional = a, ${user_config}/x.so", "vfs.conf:4: |${user_config} is not allowed"},
        {"add_path = plugins/${platform}", "no error"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_MENTIONS(error_in(cases[i][0]), cases[i][1]);
}
