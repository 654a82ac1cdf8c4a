/* What another project gets from `make install`. */
#include "installed.h"

#include <unistd.h>

bool use_installed(const char *requirement)
{
    const char *prefix = getenv("VFS_TEST_PREFIX");
    if (!prefix)
        return !test_skip("VFS_TEST_PREFIX");
    setenv("PREFIX", prefix, 1);
    setenv("SOURCES", SOURCE_FOLDER, 1);
    setenv("PATH", text("%s/bin:%s", prefix, getenv("PATH")), 1);
    setenv("LD_LIBRARY_PATH", text("%s/lib", prefix), 1);
    setenv("PKG_CONFIG_PATH", text("%s/lib/pkgconfig", prefix), 1);
    setenv("CMAKE_PREFIX_PATH", prefix, 1);
    unsetenv("VFS_CONFIG");
    unsetenv("MAKEFLAGS");
    unlink("vfs.conf");
    return shell(requirement).status == 0 || !test_skip(requirement);
}

void follow_guide(const char *page)
{
    SHELL(text("awk -f $SOURCES/tests/sdk/guide.awk $SOURCES/docs/%s >steps.sh &&"
               " grep -q said= steps.sh && mkdir home &&"
               " HOME=$PWD/home XDG_DATA_HOME=$PWD/home bash -ex -o pipefail steps.sh",
               page));
}

TEST(each_header_compiles_alone_as_c99_and_as_cpp)
{
    if (!use_installed("c++ --version && pkg-config sdl2 freetype2"))
        return;
    SHELL("for header in $PREFIX/include/vfs*.h; do"
          "  flags=$(pkg-config --cflags vfs sdl2 freetype2 | sed 's/-I\\/usr/-isystem \\/usr/g');"
          "  [[ $header != *sdl3.h ]] || continue;" /* ./dev test-sdl3 has that library */
          "  [[ $header != *stdio.h ]] || flags+=' -D_GNU_SOURCE';"
          "  printf '#include <%s>\\nint unit;\\n' ${header##*/} >alone.c;"
          "  cc -std=c99" STRICT "-fsyntax-only $flags alone.c &&"
          "  c++ -std=c++11" STRICT "-fsyntax-only $flags -x c++ alone.c || exit; done");
}

TEST(struct_layouts_and_constants_are_as_released)
{
    if (!use_installed("test $(getconf LONG_BIT) = 64 && test -f $PREFIX/include/vfs_serve.h"))
        return;
    SHELL("ls $PREFIX/include | grep '^vfs.*h$' | grep -vE 'sdl|stdio|freetype' |"
          " sed 's/.*/#include <&>/' >abi.c &&"
          " awk -f $SOURCES/tests/sdk/abi.awk $SOURCES/tests/sdk/abi.txt >>abi.c &&"
          " grep -q offsetof abi.c && cc -fsyntax-only $(pkg-config --cflags vfs) abi.c");
}

TEST(only_the_public_symbols_are_exported)
{
    if (!use_installed("nm --version"))
        return;
    CHECK_TEXT(SHELL("nm -D --defined-only $PREFIX/lib/libvfs.so | cut -d' ' -f3 | LC_ALL=C sort"),
               SHELL("grep -h '^VFS_API' $PREFIX/include/vfs*.h | grep -o 'vfs_[a-z_]*(' |"
                     " tr -d '(' | LC_ALL=C sort"));
    CHECK_TEXT(SHELL("for plugin in $PREFIX/lib/vfs/*.so; do nm -D --defined-only $plugin;"
                     " done | cut -d' ' -f3 | sort -u"),
               "vfs_plugin_entry\n");
    CHECK_TEXT(SHELL("readelf -d $PREFIX/lib/vfs/*.so | { grep 'NEEDED.*libvfs' || true; }"), "");
}

TEST(the_example_devices_build_from_the_installed_files_alone)
{
    if (!use_installed("cc --version"))
        return;
    put_text("vfs.conf", "[plugins]\nload = disk, memory, ./cartridge.so, ./grp.so, ./rle.so, "
                         "./xor.so\n");
    SHELL("cp $(pkg-config --variable=exampledir vfs-sdk)/devices/*.c . && for name in *.c; do"
          " libs=$(grep -o -e --libs $name || true);"
          " cc -std=c99" STRICT
          "-shared -fPIC $name $(pkg-config --cflags $libs vfs-sdk) -o ${name%c}so"
          " || exit; done");
    CHECK_MENTIONS(SHELL("vfs -c vfs.conf test-device xor:cartridge"), " 0 failed");
    SHELL("test -f $(pkg-config --variable=plugindir vfs-sdk)/disk.so");
}

TEST(a_game_and_the_template_build_through_cmake)
{
    if (!use_installed("cmake --version"))
        return;
    put_text("game/assets/hello", "from CMake");
    put_text("game/vfs.conf", "[plugins]\nload = disk, pak\noptional = zstd, lz4, lzma\n"
                              "[mount game]\nsource = build/data/*.vfs\n");
    SHELL(
        "cp -r $(pkg-config --variable=templatedir vfs-sdk)/. game && cd game && chmod -R u+w . &&"
        " echo 'add_executable(game '$SOURCES'/examples/show.c)' >>CMakeLists.txt &&"
        " sed -n '/^```cmake/,/^```$/{/```/!p}' $SOURCES/docs/guides/shipping.md >>CMakeLists.txt "
        "&&"
        " unset LD_LIBRARY_PATH && cmake -B build && cmake --build build --target all pak &&"
        " ctest --test-dir build --output-on-failure --no-tests=error");
    CHECK_TEXT(SHELL("env -i game/build/game game/vfs.conf hello"), "from CMake");
}

#define GAME_SOURCE                                                                                \
    "#include <vfs.h>\n"                                                                           \
    "int jobs_run, index_open, stream_emit; /* names that the library uses inside */\n"            \
    "int main(int count, char **words) {\n"                                                        \
    "    Vfs *vfs; VfsBlob blob;\n"                                                                \
    "    if (vfs_create(NULL, &vfs) || (count > 1 && vfs_mount(vfs, words[1], NULL, NULL)) ||\n"   \
    "        vfs_load(vfs, NULL, \"hello\", &blob)) return puts(vfs_last_error()), 1;\n"           \
    "    printf(\"%.6s\", (char *)blob.data);\n"                                                   \
    "    if (vfs_load_plugin(vfs, \"./absent.so\") == VFS_OK) return 1;\n"                         \
    "}\n"

TEST(a_game_folder_works_wherever_it_is_moved)
{
    if (!use_installed("cc --version"))
        return;
    put_text("game.c", GAME_SOURCE);
    put_text("assets/hello", "moved!");
    put_text("vfs.conf", "the current folder is never asked");
    SHELL("mkdir -p game/plugins && cp $PREFIX/lib/libvfs.so.0 game &&"
          " cp $PREFIX/lib/vfs/{disk,pak}.so game/plugins &&"
          " sed -n '/^```ini/,/^```$/{/```/!p}' $SOURCES/docs/guides/shipping.md >game/vfs.conf &&"
          " vfs -q pack assets game/data/base.vfs --codec none &&"
          " cc game.c $(pkg-config --cflags --libs vfs) -Wl,-rpath,'$ORIGIN' -o game/game &&"
          " mv game 'some where' && ln -s 'some where/game' link");
    CHECK_TEXT(SHELL("env -i 'some where/game' && env -i ./link"), "moved!moved!");
}

TEST(the_static_library_reads_a_pak_with_no_module_and_no_configuration)
{
    if (!use_installed("pkg-config vfs-static"))
        return;
    put_text("game.c", GAME_SOURCE);
    SHELL("mkdir assets && seq -f static%g 9999 >assets/hello && vfs -q pack assets game.vfs &&"
          " cc game.c $(pkg-config --cflags --libs vfs-static) -o game");
    CHECK_TEXT(SHELL("env -i ./game game.vfs"), "static");
    CHECK_TEXT(SHELL("{ nm game; ldd game; } | { grep -E 'dlopen|libvfs' || true; }"), "");
    CHECK_TEXT(SHELL("nm -g --defined-only $PREFIX/lib/libvfs-static.a |"
                     " { grep ' [A-Z] ' | grep -v ' vfs_' || true; }"),
               "");
}

TEST(bash_completes_commands_options_and_devices)
{
    if (!use_installed("true"))
        return;
    static const char *const cases[][2] = {{"vfs co", "compact conflicts\n"},
                                           {"vfs -q pack --no-n", "--no-names\n"},
                                           {"vfs ls --no-n", "\n"},
                                           {"vfs cat -d mem", "memory\n"},
                                           {"vfs cat -d a : b : mem", "memory\n"},
                                           {"vfs test-device a : mem", "memory\n"},
                                           {"vfs cat co", "\n"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(SHELL(text(". $PREFIX/share/bash-completion/completions/vfs.bash;"
                              " COMP_WORDS=(%s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                              " _vfs_complete vfs ${COMP_WORDS[-1]} ${COMP_WORDS[-2]};"
                              " echo ${COMPREPLY[*]}",
                              cases[i][0])),
                   cases[i][1]);
}
