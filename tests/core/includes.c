#include "test.h"
#include "vfs_plugin.h"

static Vfs *start_from(const char *path, const char *content)
{
    put_text(path, content);
    Vfs *vfs = NULL;
    OK(vfs_create(path, &vfs));
    return adopt(vfs);
}

static const char *error_from(const char *content)
{
    put_text("dev.conf", content);
    Vfs *vfs = NULL;
    VfsStatus status = vfs_create("dev.conf", &vfs);
    if (status == VFS_OK)
        status = vfs_check(adopt(vfs), NULL, NULL);
    return status == VFS_OK ? "no error" : vfs_last_error();
}

TEST(a_later_file_replaces_keys_and_each_path_starts_at_its_own_file)
{
    put_text("ship/data/a", "shipped");
    put_text("ship/extra/b", "extra");
    put_text("ship/saves/s", "save");
    put_text("work/data/a", "edited");
    put_text("work/more/c", "more");
    put_text("ship/vfs.conf",
             PLUGINS_SECTION "[device slots]\ntype = disk\nroot = saves\n"
                             "[aliases]\nsave = slots\nview = slots\n"
                             "[mount game]\nsource = data\nat = in\nonly = nothing\n"
                             "[mount extra]\nsource = extra\nat = old\n");
    Vfs *vfs =
        start_from("work/dev.conf", "include = ../ship/vfs.conf\n[mount more]\nsource = more\n"
                                    "[Mount Game]\nsource = data\nonly =\n[mount extra]\nat = new\n"
                                    "[aliases]\nview = tree\n");
    CHECK_TEXT(walk(vfs, "view"), "c in/ in/a new/ new/b");
    CHECK_TEXT(load(vfs, NULL, "in/a"), "edited");
    CHECK_TEXT(load(vfs, "save", "s"), "save");
}

TEST(includes_are_read_in_order_and_a_shared_one_only_once)
{
    put_text("left/file", "left");
    put_text("right/file", "right");
    put_text("base.conf", PLUGINS_SECTION "[device disk]\nroot = ${env:VFS_TEST_UNSET}\n");
    put_text("left.conf", "include = base.conf\n[device disk]\nroot = left\n");
    put_text("right.conf", "include = base.conf\n[device disk]\nroot = right\n");
    put_text("a, b.conf", "include = left/../base.conf\n");
    const char *const cases[][2] = {{"include = left.conf\ninclude = right.conf", "right"},
                                    {"INCLUDE = right.conf, left.conf ; both", "left"},
                                    {"include = left.conf, 'a, b.conf'", "left"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(load(start_from("dev.conf", cases[i][0]), "disk", "file"), cases[i][1]);
}

TEST(plugin_lists_and_folders_add_up_across_files)
{
    put_text("file", "here");
    put_text("base.conf", "[plugins]\npath = " PLUGIN_FOLDER "\nload = disk, absent\n");
    Vfs *vfs = start_from("dev.conf", "include = base.conf\n[plugins]\npath = " MODULE_FOLDER
                                      "\nload = memory, disk, sloppy\noptional = absent\n");
    CHECK_TEXT(load(vfs, "memory:disk", "file"), "here");
    CHECK_MENTIONS(error_from("include = base.conf\n[plugins]\npath = " MODULE_FOLDER),
                   "base.conf:3: |in " MODULE_FOLDER " or " PLUGIN_FOLDER);
}

TEST(a_plugin_folder_can_add_to_the_installed_one)
{
    put_text("add.conf", "[plugins]\nadd_path = " MODULE_FOLDER "\nload = absent\n");
    put_text("only.conf", "[plugins]\npath = " MODULE_FOLDER "\nload = absent\n");
    put_text("base.conf", "[plugins]\noptional = zstd\n");
    CHECK_MENTIONS(error_from("include = add.conf"), MODULE_FOLDER " or ");
    CHECK_MENTIONS(error_from("include = base.conf, only.conf"), MODULE_FOLDER " or ");
    CHECK(!strstr(error_from("include = only.conf"), " or "));
}

TEST(a_mistake_names_the_file_and_line_that_made_it)
{
    const char *const cases[][3] = {
        {"[device disk]\nrot = x", "", "base.conf:5: |unknown key"},
        {"[device disk]\nroot = x", "[device disk]\nrot = x", "dev.conf:3: |unknown key"},
        {"[aliases]\na = disk\na = disk", "", "base.conf:6: |also on line 5"},
        {"[mount a]\nsource = gone", "[mount a]\nat = x", "base.conf:5: |gone"},
        {"[mount a]\nsource = .", "\n[mount a]\nsource = gone", "dev.conf:4: |gone"},
        {"[aliases]\na = dsik", "", "base.conf:5: |dsik"},
        {"", "include = gone.conf", "dev.conf:2: |gone.conf: cannot open"},
        {"", "include =", "dev.conf:2: |no value"},
        {"", "include = .", "dev.conf:2: "},
        {"", "include = ./dev.conf", "dev.conf:2: include loop: dev.conf -> dev.conf"},
        {"", "include = loop.conf",
         "loop.conf:2: include loop: dev.conf -> |loop.conf -> dev.conf"},
        {"", "root = x", "dev.conf:2: |before any [section]"},
        {"", "[plugins]\ninclude = base.conf", "dev.conf:3: |before the first section"},
        {"", "include = ${env:PATH}", "dev.conf:2: |${env:PATH} is not allowed in include"},
        {"", "include = ${user_data}/x", "dev.conf:2: |not allowed in include"},
    };
    put_text("loop.conf", "\ninclude = dev.conf");
    for (size_t i = 0; i < COUNT(cases); i++) {
        put_text("base.conf", text(PLUGINS_SECTION "%s", cases[i][0]));
        CHECK_MENTIONS(error_from(text("include = base.conf\n%s", cases[i][1])), cases[i][2]);
    }
}

TEST(includes_have_limits_of_depth_and_count)
{
    const char *many = "";
    for (int i = 0; i <= 64; i++) {
        put_text(text("%d.conf", i), i > 0 ? text("include = %d.conf", i - 1) : "");
        many = text("%sinclude = %d.conf\n", many, i);
    }
    CHECK_TEXT(error_from("include = 15.conf"), "no error");
    CHECK_MENTIONS(error_from("include = 16.conf"), "1.conf:1: |limit of 16");
    CHECK_MENTIONS(error_from(many), "dev.conf:65: |limit of 64");
}

TEST(given_text_can_include_the_file_that_it_stands_for)
{
    put_text("game/data/file", "here");
    put_text("game/vfs.conf", PLUGINS_SECTION "[mount a]\nsource = data");
    VfsCreateOptions options = {.config_path = "game/vfs.conf",
                                .config_text = "include = vfs.conf\n[mount a]\nat = in"};
    Vfs *vfs = NULL;
    OK(vfs_create_with(&options, &vfs));
    CHECK_TEXT(load(adopt(vfs), NULL, "in/file"), "here");
}

static VfsStatus note_secret_file(void *context, const char *path)
{
    const char **names = context;
    *names = text("%s %s", *names, strstr(path, "/game/"));
    return VFS_OK;
}

static VfsStatus list_secret_files(VfsLayer *layer)
{
    return layer->host->each_secret_file(layer->host, note_secret_file, layer->plugin->context);
}

TEST(a_file_holds_a_secret_even_if_a_later_one_replaces_it)
{
    static const VfsOption options[] = {
        {"key", VFS_OPTION_SECRET, NULL, ""}, {"key_file", VFS_OPTION_SECRET_FILE, NULL, ""}, {0}};
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "vault",
                                         .roles = VFS_ROLE_FILTER,
                                         .options = options,
                                         .create = list_secret_files};
    put_text("game/a/one.conf", "[device vault]\nkey = one\nkey_file = old.key");
    put_text("game/b/two.conf", "[device vault]\nkey = two");
    Vfs *vfs = start_from("game/dev.conf", "include = a/one.conf, b/two.conf\n" PLUGINS_SECTION
                                           "optional = vault\n[device vault]\nkey_file =");
    const char *names = "";
    OK(vfs_add_device(vfs, &device, (void *)&names));
    VfsStat root;
    OK(vfs_stat(vfs, "vault:memory", "", &root));
    CHECK_TEXT(names, " /game/b/two.conf /game/a/old.key /game/a/one.conf");
}

TEST(check_prints_the_resolved_configuration_without_secrets)
{
    NEEDS("crypto");
    put_text("base.conf",
             PLUGINS_SECTION "optional = crypto, absent\n[device Safe]\ntype = Crypto\nsalt = old\n"
                             "passphrase = hunter1\n[device absent]\nword = hunter2\n");
    put_text("vfs.conf",
             "include = base.conf\n[device safe]\nsalt = ${env:SALT}\n"
             "[mount web]\nsource = https://me:hunter3@127.0.0.1/a.vfs\noptional = yes");
    CHECK_MENTIONS(
        SHELL("SALT='a ; b' vfs -c vfs.conf check --print | sed \"s|$PWD/||\""),
        "\n[device safe]\ntype = Crypto  ; base.conf:6\npassphrase = (hidden)  ; base.conf:8\n"
        "salt = \"a ; b\"  ; vfs.conf:3\n\n[device absent]\nword = (hidden)  ; ");
    const char *both =
        SHELL("export SALT=x; vfs check --print 2>&1; vfs check --print --json; true");
    CHECK_MENTIONS(both, "\"settings\"|127.0.0.1/a.vfs");
    CHECK(!strstr(both, "hunter"));
}
