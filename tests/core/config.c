#include "test.h"

static VfsStatus create_from(const char *content, size_t size, Vfs **out)
{
    put_bytes("game/vfs.conf", content, size);
    VfsStatus status = vfs_create("game/vfs.conf", out);
    adopt(*out);
    return status;
}

/* Takes the first use of the default stack too, since that is where an optional plugin loads. */
static const char *error_of(const char *content)
{
    Vfs *vfs = NULL;
    VfsStat stat;
    bool works = create_from(content, strlen(content), &vfs) == VFS_OK &&
                 vfs_stat(vfs, NULL, "", &stat) == VFS_OK;
    return works ? "no error" : vfs_last_error();
}

TEST(a_config_reads_the_same_however_it_was_typed_or_saved)
{
    put_text("game/my assets/sub/hello.txt", "hello");
    const char *padding = memset(scratch(100000), ' ', 100000);
    const char *const forms[] = {
        "[plugins]\npath = @\nload = disk, memory\n[device disk]\nroot = my assets/sub\n"
        "[aliases]\ndefault = memory:disk\n",
        "[plugins]\r\npath = @\r\nload = disk, memory\r\n[device disk]\r\nroot = my assets/sub\r\n"
        "[aliases]\r\ndefault = memory:disk\r\n",
        "[plugins]\rpath = @\rload = disk, memory\r[device disk]\rroot = my assets/sub\r"
        "[aliases]\rdefault = memory:disk",
        "\xEF\xBB\xBF[plugins]\npath=@\nload=disk,memory,\n[device disk]\nroot=my assets\\sub\\\n"
        "[aliases]\ndefault=memory:disk",
        "\n  [ plugins ]  \n\tpath\t=\t@\t\n  load = disk , memory  \n\n [device \t disk]\n"
        "  root = ./my assets/sub/  \n[aliases] \n default = memory : disk \n",
        "; caf\xE9 in Latin-1\n# it's\n[plugins] ; one\npath = @ # \"two\nload = disk, memory ;3\n"
        "[device disk]; four\nroot = my assets/sub\t; five\n[aliases]\ndefault = memory:disk #",
        "[plugins]\npath = \"@\"\nload = \"disk, memory\"\n[device \"disk\"]\n"
        "root = 'my assets/sub' ; \"\n[aliases]\ndefault = \"memory:disk\";\n",
        "[plugins]\npath = nowhere, '@'\nload = \"disk.so\", 'memory.dll'\n[device disk]\n"
        "root = my assets/sub\n[aliases]\ndefault = memory:disk\n",
        "[PLUGINS]\nPath = @\nLOAD = Disk, MEMORY\n[Device DISK]\nRoot = my assets/sub\n"
        "[Aliases]\nDefault = Memory:Disk\n",
        "[aliases]\ndefault = cached\ncached = memory:files\n[device files]\nroot = my assets/sub\n"
        "type = disk\n[plugins]\nload = disk, memory\npath = @\n",
        text(
            "[plugins]\npath = @\nload = disk,%smemory ;%sx\n[device disk]\nroot =%smy assets/sub\n"
            "[aliases]\ndefault = memory:disk\n",
            padding, padding, padding),
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *mark = strchr(forms[i], '@');
        const char *content =
            text("%.*s" PLUGIN_FOLDER "%s", (int)(mark - forms[i]), forms[i], mark + 1);
        Vfs *vfs = NULL;
        OK(create_from(content, strlen(content), &vfs));
        CHECK_TEXT(load(vfs, NULL, "hello.txt"), "hello");
        CHECK_MENTIONS(load(vfs, NULL, "absent"), "memory:");
    }
}

TEST(values_keep_backslashes_apostrophes_and_quoted_comment_marks)
{
    const char *const roots[][2] = {{"C:\\Games\\x", "C:\\Games\\x"},
                                    {"\"D:\\Games\\new\"", "D:/Games/new"},
                                    {"Bob's Game ; mine", "Bob's Game"},
                                    {"\"a ; b # c\"", "a ; b # c"},
                                    {"level#2;b", "level#2;b"},
                                    {"\"no\xC2\xA0space\"", "no\xC2\xA0space"},
                                    {"a=b, c", "a=b, c"}};
    for (size_t i = 0; i < COUNT(roots); i++) {
        put_text(text("%s/file", roots[i][1]), roots[i][0]);
        Vfs *vfs = start(text("[device disk]\nroot = %s\n", roots[i][0]));
        CHECK_TEXT(load(vfs, "disk", "file"), roots[i][0]);
    }
}

TEST(user_data_follows_the_xdg_variable)
{
    write_config("[device disk]\nroot = ${user_data}/game\n");
    SHELL("echo one | XDG_DATA_HOME=$PWD/xdg vfs -d disk put save");
    SHELL("echo two | XDG_DATA_HOME= HOME=$PWD/home vfs -d disk put save");
    CHECK_TEXT(get_text("xdg/game/save"), "one\n");
    CHECK_TEXT(get_text("home/.local/share/game/save"), "two\n");
}

TEST(a_mistake_is_reported_with_its_file_line_and_cause)
{
    put_text("game/text.so",
             "This is not even a shared object, though it is long enough to be one.");
    const char *const cases[][2] = {
        {"[device disk]\nroot =\xC2\xA0x", "vfs.conf:5: |no-break space"},
        {"\xC2\xA0[aliases]", "vfs.conf:4: |no-break space"},
        {"[device disk]\nroot = \xE2\x80\x9Cx\xE2\x80\x9D", "vfs.conf:5: |curly quote"},
        {"[device disk]\nroot = caf\xE9", "vfs.conf:5: |not UTF-8"},
        {"[device disk]\nroot = a\033b", "vfs.conf:5: |control character"},
        {"[device disk]\nrot = x", "vfs.conf:5: |unknown key \"rot\"|\"root\""},
        {"optinal = zstd", "vfs.conf:4: |unknown key|\"optional\""},
        {"[mount a]\nsoruce = x", "vfs.conf:5: |\"source\""},
        {"[alaises]", "vfs.conf:4: |unknown section|\"aliases\""},
        {"[device dsik]", "vfs.conf:4: |unknown device \"dsik\"|\"disk\""},
        {"optional = absent\n[device dsik]", "vfs.conf:5: |unknown device \"dsik\"|\"disk\""},
        {"[device save]\n\ntype = dsik", "vfs.conf:6: |unknown device|\"disk\""},
        {"[aliases]\ndefault = pka:disk", "vfs.conf:5: |unknown device \"pka\"|\"pak\""},
        {"[aliases]\na = memory:b\nb = a", "vfs.conf:|alias loop|a -> b"},
        {"[aliases]\ndisk = memory", "vfs.conf:5: |is a device"},
        {"[aliases]\na = disk:memory", "vfs.conf:5: |\"disk\" is a source"},
        {"[aliases]\na = pak", "vfs.conf:5: |needs a device below"},
        {"[aliases]\na = pak::disk", "vfs.conf:5: |name is missing"},
        {"[aliases]\na = memory:memory\nb = a:a:a\nc = b:b:b", "vfs.conf:|limit of 16"},
        {"[aliases]\na = disk\nA = disk", "vfs.conf:6: |repeated|line 5"},
        {"[device disk]\n[Device Disk]", "vfs.conf:5: |repeated|line 4"},
        {"optional = disk", "vfs.conf:4: |\"disk\" is repeated"},
        {"[device disk]\nroot = \"x", "vfs.conf:5: |not closed"},
        {"[device disk]\nroot = \"x\" y", "vfs.conf:5: |after the closing quote"},
        {"[device disk]\nroot =", "vfs.conf:5: |no value"},
        {"[device disk]\nroot assets", "vfs.conf:5: |key = value"},
        {"[device disk]\nroot = ${userdata}/x", "vfs.conf:5: |unknown variable ${userdata}"},
        {"[device disk]\nroot = ~/x", "vfs.conf:5: |not expanded"},
        {"[device memory]\nbudget = lots", "vfs.conf:5: |not a size"},
        {"[device disk", "vfs.conf:4: |]"},
        {"[device]", "vfs.conf:4: |needs a name"},
        {"[aliases mine]", "vfs.conf:4: |takes no name"},
        {"[mount a]\nsource = x\nonly = 'maps, art'", "vfs.conf:6: |quote each path"},
        {"[mount a]\nat = x", "vfs.conf:4: |no \"source\""},
        {"[mount a]\nsource = absent.vfs", "vfs.conf:5: |absent.vfs: not found"},
        {"[mount a]\nsource = .\npriority = high", "vfs.conf:6: |not a whole number"},
        {"[mount a]\nsource = .\nwritable = yse", "vfs.conf:6: |\"yes\""},
        {"optional = not_a_plugin\n[aliases]\ndefault = not_a_plugin:disk",
         "vfs.conf:4: |not_a_plugin" MODULE_SUFFIX " is not a plugin"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_MENTIONS(error_of(text(PLUGINS_SECTION "%s\n", cases[i][0])), cases[i][1]);

    const char *const loads[][2] = {{"not_a_plugin", "is not a plugin|vfs_plugin_entry"},
                                    {"./text.so", "not a plugin|text.so"},
                                    {"too_new", "interface 999|has only 2"},
                                    {"absent", "no absent" MODULE_SUFFIX " in " MODULE_FOLDER}};
    for (size_t i = 0; i < COUNT(loads); i++)
        CHECK_MENTIONS(
            error_of(text("[plugins]\npath = " MODULE_FOLDER "\nload = %s", loads[i][0])),
            text("game/vfs.conf:3: |%s", loads[i][1]));
    CHECK_MENTIONS(error_of("load = disk"), "vfs.conf:1: |before any [section]");
}

TEST(utf16_and_other_unreadable_files_are_named_as_such)
{
    Vfs *vfs = NULL;
    FAILS(create_from("\xFF\xFE[\0p\0", 6, &vfs), CONFIG, "vfs.conf:1: |UTF-16");
    FAILS(create_from("\xFE\xFF\0[\0p", 6, &vfs), CONFIG, "vfs.conf:1: |UTF-16");
    FAILS(create_from("[\0p\0l\0", 6, &vfs), CONFIG, "vfs.conf:1: |UTF-16");
    FAILS(create_from("[aliases]\na\0 = b", 16, &vfs), CONFIG, "vfs.conf:2: |0x00");
    FAILS(vfs_create("absent.conf", &vfs), CONFIG, "absent.conf|No such file");
    FAILS(vfs_create("game", &vfs), CONFIG, "game|directory");
    NEEDS_POSIX("/dev/zero");
    FAILS(vfs_create("/dev/zero", &vfs), LIMIT, "16 MiB");
    CHECK(vfs == NULL);
}

TEST(an_absent_optional_plugin_fails_only_when_it_is_used)
{
    put_text("hello", "hello");
    put_text("vfs.conf", PLUGINS_SECTION "optional = absent\n[device absent]\nkey = x\n"
                                         "[device other]\n[aliases]\nsave = absent:other:disk\n");
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    CHECK_TEXT(load(adopt(vfs), "disk", "hello"), "hello");
    CHECK_MENTIONS(load(vfs, "save", "hello"), "vfs.conf:4: |no absent" MODULE_SUFFIX);
}

TEST(a_config_of_random_fragments_is_accepted_or_refused_with_a_line)
{
    const char *const parts[] = {"\n", "\n", "\r\n", "[", "]",   "[aliases]\n", "[mount a]\n",
                                 "=",  "\"", "'",    ",", " ;",  "source",      "[device disk]\n",
                                 ":",  " ",  "disk", "a", "${",  "root = ",     "\xC2",
                                 "\\", "\t", "load", "/", "pak", "a = "};
    uint64_t seed = 1;
    for (int round = 0; round < 1500; round++) {
        if (sweep_skips())
            continue;
        const char *content = PLUGINS_SECTION;
        for (size_t count = random_below(&seed, 9); count > 0; count--)
            content = text("%s%s", content, parts[random_below(&seed, COUNT(parts))]);
        put_text("vfs.conf", content);
        Vfs *vfs = NULL;
        if (vfs_create("vfs.conf", &vfs) != VFS_OK)
            CHECK_MENTIONS(vfs_last_error(), "vfs.conf:");
        vfs_destroy(vfs);
    }
}

TEST(a_config_can_be_given_as_text)
{
    put_text("game/assets/file", "given");
    VfsCreateOptions options = {.config_path = "game/none.conf",
                                .config_text = PLUGINS_SECTION "[mount a]\r\nsource = assets"};
    Vfs *vfs = NULL;
    OK(vfs_create_with(&options, &vfs));
    CHECK_TEXT(load(adopt(vfs), NULL, "file"), "given");
    options = (VfsCreateOptions){.config_text = "\n[plugnis]"};
    FAILS(vfs_create_with(&options, &vfs), CONFIG, "the configuration:2|plugins");
}
