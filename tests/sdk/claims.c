/* A source that claims host files by name: the SQLite example, built from the installed files. */
#include "installed.h"

static void configure(const char *plugins, const char *mount)
{
    put_text("vfs.conf",
             text("[plugins]\n%s\n%s%s\n", plugins, mount[0] ? "[mount m]\n" : "", mount));
}

static void check_claims_with(const char *plugins)
{
    SHELL("rm -rf data");
    configure(plugins, "source = data/a.sqlite/slot1\nwritable = yes");
    SHELL("echo one | vfs -c vfs.conf put deep/save && test -f data/a.sqlite");
    configure(plugins, "source = data/b.sqlite\nwritable = yes");
    SHELL("echo two | vfs -c vfs.conf put other && test -f data/b.sqlite");
    SHELL("vfs -c vfs.conf put packs/inner.vfs --from inner.vfs");

    configure(plugins, "");
    static const char *const mounts[][3] = {
        {"data/a.sqlite", "slot1/deep/save", "one\n"},
        {"data/a.sqlite/", "slot1/deep/save", "one\n"},
        {"data/a.sqlite/slot1", "deep/save", "one\n"},
        {"data/*.sqlite", "slot1/deep/save other", "one\ntwo\n"},
        {"data/*", "other", "two\n"},
        {"data/b.sqlite/packs/inner.vfs", "packed", "three"},
        {"data/b.sqlite/packs/*.vfs", "packed", "three"},
        {"real.sqlite/in", "packed", "three"},
    };
    for (size_t i = 0; i < COUNT(mounts); i++)
        CHECK_TEXT(SHELL(text("vfs -c vfs.conf -m '%s' cat %s", mounts[i][0], mounts[i][1])),
                   mounts[i][2]);
    CHECK_TEXT(SHELL("vfs -c vfs.conf -q pack data/a.sqlite/slot1 slot.vfs --codec none &&"
                     " vfs -c vfs.conf verify data/b.sqlite/packs/inner.vfs &&"
                     " vfs -c vfs.conf cat slot.vfs deep/save"),
               "one\n");
    CHECK_MENTIONS(shell("vfs -c vfs.conf -m data/c.sqlite/slot1 ls").err, "data/c.sqlite");
    CHECK_MENTIONS(shell("vfs -c vfs.conf -m data/a.sqlite/slot2 ls").err, "slot2");
    CHECK_TEXT(names_in("data"), "a.sqlite\nb.sqlite\n");
}

TEST(the_sqlite_example_mounts_by_name_in_any_load_order)
{
    if (!use_installed("make --version && pkg-config sqlite3"))
        return;
    SHELL("cp $(pkg-config --variable=exampledir vfs-sdk)/devices/sqlite/* . &&"
          " make -s CFLAGS='-std=c99" STRICT "'");
    put_text("real.sqlite/in/packed", "three");
    SHELL("vfs -q pack real.sqlite/in inner.vfs --codec none");
    check_claims_with("load = ./sqlite.so, disk, pak");
    check_claims_with("load = disk, pak, ./sqlite.so");
    const char *lazily = "load = disk, pak\noptional = ./sqlite.so";
    check_claims_with(lazily);

    configure(lazily, "source = data/a.sqlite/slot1\nfrom = deep\ndevices = sqlite");
    CHECK_TEXT(SHELL("vfs -c vfs.conf cat save"), "one\n");
    configure(lazily, "source = inner.vfs\n[mount saves]\nsource = saves\nwritable = yes");
    CHECK(!strstr(SHELL("LD_DEBUG=files vfs -c vfs.conf ls 2>&1"), "sqlite.so"));
    configure(lazily, "source = tested.sqlite\nwritable = yes");
    CHECK_MENTIONS(SHELL("vfs -c vfs.conf test-device tree"), " 0 failed");
}
