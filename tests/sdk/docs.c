/* The manual's code compiles, its walk-throughs run, and its links lead somewhere. */
#include "installed.h"

TEST(the_tutorial_works_as_written)
{
    if (!use_installed("cc --version"))
        return;
    follow_guide("plugins/tutorial.md");
    SHELL("sed -i '/.size = stamp_size/d' stamp.c && eval $(grep '^cc -shared' steps.sh)");
    CHECK_MENTIONS(shell("vfs -c vfs.conf test-device stamp:memory").out, "FAILED|`size` slot");
}

TEST(every_block_of_c_and_cpp_compiles)
{
    if (!use_installed("c++ --version && pkg-config physfs"))
        return;
    SHELL("awk -f $SOURCES/tests/sdk/blocks.awk $SOURCES/README.md $SOURCES/docs/*.md"
          "  $SOURCES/docs/*/*.md &&"
          " flags=\"-fsyntax-only -Wall -Wno-unused -Werror $(pkg-config --cflags vfs)\" &&"
          " cc $flags -include $SOURCES/tests/sdk/game.h block*.c && c++ $flags block*.cpp");
}

static const char *broken_links(const char *folder, const char *pages)
{
    return SHELL(text("cd %s && awk -f " SOURCE_FOLDER "/tests/sdk/links.awk %s", folder, pages));
}

TEST(every_link_between_pages_has_its_target)
{
    CHECK_TEXT(broken_links(SOURCE_FOLDER, "README.md docs/*.md docs/*/*.md"), "");
}

TEST(the_installed_manual_leads_to_the_installed_headers_and_examples)
{
    if (!use_installed("pkg-config vfs-sdk"))
        return;
    CHECK_MENTIONS(SHELL("cat $(pkg-config --variable=docdir vfs-sdk)/plugins/README.md"),
                   "# Writing a plugin");
    CHECK_TEXT(shell("grep -rF '](/' $(pkg-config --variable=docdir vfs-sdk)").out, "");
    CHECK_TEXT(broken_links("$(pkg-config --variable=docdir vfs-sdk)", "*.md */*.md"), "");
}

#define PLUGIN_HEADERS "sdk/vfs_device.h sdk/vfs_host.h"

/* Gives the members of a struct of the plugin header that no heading of the page names. */
static const char *members_without_section(const char *name, const char *page)
{
    return SHELL(text("cd " SOURCE_FOLDER " &&"
                      " members=$(awk -v name=%s -f tests/sdk/members.awk " PLUGIN_HEADERS ") &&"
                      " [[ $members == struct_size* ]] && for member in $members; do"
                      "  grep -q '^### .*`'$member'`' docs/plugins/%s || echo $member; done",
                      name, page));
}

TEST(every_slot_field_and_host_call_has_a_section_in_the_manual)
{
    CHECK_TEXT(members_without_section("VfsFileDevice", "slots.md"), "");
    CHECK_TEXT(members_without_section("VfsHost", "host.md"), "");
    CHECK_TEXT(members_without_section("VfsLayer", "fields.md"), "");
    CHECK_TEXT(members_without_section("VfsHandle", "fields.md"), "");
    CHECK_TEXT(members_without_section("VfsPlugin", "fields.md"), "");
}

TEST(every_constant_of_the_plugin_header_is_in_the_manual)
{
    CHECK_TEXT(SHELL("cd " SOURCE_FOLDER " &&"
                     " names=$(grep -ohP '^    \\KVFS_[A-Z_]+(?=,| =| +/|$)' " PLUGIN_HEADERS ") &&"
                     " for name in $names; do"
                     "  grep -qw $name docs/plugins/*.md || echo $name; done"),
               "");
}

TEST(the_whole_plugins_in_the_manual_work)
{
    if (!use_installed("c++ --version"))
        return;
    SHELL("cd $SOURCES/docs/plugins && pages=$(realpath kinds.md languages.md) && cd - &&"
          " awk -f $SOURCES/tests/sdk/blocks.awk $pages &&"
          " flags=\"-shared -fPIC $(pkg-config --cflags --libs vfs-sdk)\" &&"
          " cc block1.c $flags -o motto.so && cc block2.c $flags -o mask.so &&"
          " c++ block3.cpp $flags -o note.so &&"
          " printf '[plugins]\\nload = disk, ./motto.so, ./mask.so, ./note.so\\n' >vfs.conf &&"
          " printf '[mount mottos]\\nsource = motto://\\ndevices = motto\\n' >>vfs.conf &&"
          " printf 'MASK\\1\\0\\0\\0a/b\\0\\25\\0\\0\\0\\2\\0\\0\\0 HI' >game.mask");
    CHECK_MENTIONS(SHELL("vfs -c vfs.conf cat motto.txt"), "Never a wrong byte.");
    CHECK_TEXT(SHELL("vfs -c vfs.conf -d note cat note.txt"), "hello");
    CHECK_TEXT(SHELL("vfs -c vfs.conf -m game.mask cat a/b"), "hi");
    CHECK_TEXT(SHELL("vfs -c vfs.conf -d mask:disk cat a/b"), "hi");
    SHELL("vfs -c vfs.conf test-device motto && vfs -c vfs.conf -m game.mask test-device tree");
}

TEST(the_manual_page_has_every_command_and_option)
{
    CHECK_TEXT(
        SHELL("page=" SOURCE_FOLDER "/docs/man/vfs.1;"
              " names=$(vfs --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z-]*\\) .*/\\1/p');"
              " [[ $names == *pack* ]] && for name in $names; do"
              "  grep -qw \"^.It Cm $name\" $page || echo $name;"
              "  for option in $(vfs $name --help | grep -oP '^  (-.,|   ) -\\K-[a-z-]+'); do"
              "    grep -qw \"Fl $option\" $page || echo $name $option;"
              "  done; done"),
        "");
}
