#!/usr/bin/env bash
# Checks that CMake builds what Autotools builds, and that a game outside the tree can take libvfs in
# each way. PREFIX holds a shared installation by Autotools.
# Usage: run.sh SOURCES PREFIX [CHECK]...
set -euo pipefail

sources=$(realpath "$1")
prefix=$(realpath "$2")
shift 2
work=$(mktemp -d)
mingw=x86_64-w64-mingw32
jobs=$(getconf _NPROCESSORS_ONLN)

export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_GENERATOR=Ninja
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
unset DISPLAY MAKEFLAGS VFS_CONFIG

clean_up() {
    [ ! -d "$WINEPREFIX" ] || wineserver --kill || true # that of WINEPREFIX alone
    rm -rf "$work"
}
trap clean_up EXIT

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# Shows a command's output only if it fails, and leaves it in $work/log.
quietly() {
    "$@" >"$work/log" 2>&1 || fail "$(cat "$work/log")"
}

# configure SOURCE BUILD [SETTING]...
configure() {
    quietly cmake -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-Wall -Werror" "${@:3}"
}

# install_with_cmake PREFIX [SETTING]...
install_with_cmake() {
    configure "$sources" "$1.build" -DCMAKE_INSTALL_PREFIX="$1" -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
    quietly cmake --build "$1.build" --target install
    rm -rf "$1.build"
}

# Makes a new game, enters its folder, and builds it.
build_game() {
    cd "$(mktemp -d "$work/my game.XXXXXX")"
    cp "$sources"/tests/cmake/game/* .
    mkdir "assets [1]"
    seq 99999 >"assets [1]/numbers"
    configure . build "$@"
    quietly cmake --build build
}

# reads ASSET COMMAND...
reads() {
    "${@:2}" build/data/base.vfs "$1" >output || fail "The game in $PWD does not read $1"
    tr -d '\r' <output | cmp - "assets [1]/$1"
}

plays_alone() {
    reads numbers build/game
    if nm build/game | grep dlopen || ldd build/game | grep libvfs; then
        fail "The static game needs the loader"
    fi
}

plays_on_the_shared_library() {
    reads numbers build/game
    [[ $(ldd build/game) == *libvfs.so* ]] || fail "The game in $PWD does not use the shared library"
}

# packs_again yes|no WHEN
packs_again() {
    local packed=no
    quietly cmake --build build
    if grep -q Packing "$work/log"; then
        packed=yes
    fi
    [ $packed = "$1" ] || fail "Packed $2: $packed"
}

follows_the_assets() {
    # shellcheck disable=SC2016 # the dollar sign is part of the name
    local odd='new [$a #1.txt'
    packs_again no "with no change"
    echo first >"assets [1]/$odd"
    packs_again yes "after a file was added"
    echo other >"assets [1]/$odd"
    packs_again yes "after a file was changed"
    reads "$odd" build/game
    touch game.c
    packs_again no "after the code was changed"
    rm "assets [1]/$odd"
    packs_again yes "after a file was removed"
    rm build/data/base.vfs
    packs_again yes "after the pak was removed"
}

# names_in NM FILE...
names_in() {
    "$1" -gP --defined-only "${@:2}" | awk 'NF > 2 { print $1 }' | sort -u
}

# MinGW's own names start with a dot or an underscore, or are inline functions of its <stdio.h>.
has_only_our_names() {
    local foreign
    foreign=$(names_in "$@" | grep -vE '^(vfs_|[._]|v?sn?printf$)' || true)
    [ -z "$foreign" ] || fail "These names could clash with a game's. Declare each in a header:" "$foreign"
}

describe_shared() (
    cd "$1"
    ls include
    grep -v '^[#;]' etc/vfs.conf
    objdump -p lib/libvfs.so | grep SONAME
    for library in lib/libvfs.so lib/vfs/*.so; do
        echo "$library"
        names_in nm -D "$library"
        readelf -d "$library" | grep -o NODELETE || true
    done
    names_in nm lib/libvfs-sdk.a
)

check_shared() {
    install_with_cmake "$work/shared" -DBUILD_SHARED_LIBS=ON
    diff <(describe_shared "$prefix") <(describe_shared "$work/shared") ||
        fail "The shared builds of Autotools (<) and CMake (>) differ"
    local installed
    for installed in "$prefix" "$work/shared"; do
        build_game -DCMAKE_PREFIX_PATH="$installed"
        plays_on_the_shared_library
    done
    CMAKE_GENERATOR="Unix Makefiles" build_game -DCMAKE_PREFIX_PATH="$prefix"
    follows_the_assets
}

check_static() {
    mkdir "$work/no-dlopen.build"
    cd "$work/no-dlopen.build"
    quietly "$sources/configure" --prefix="$work/no-dlopen" --with-static --enable-werror \
        --disable-lto --disable-dependency-tracking CFLAGS=-O0 ac_cv_search_dlopen=no
    quietly make -j "$jobs" install
    install_with_cmake "$work/static"

    local theirs=$work/no-dlopen/lib/libvfs-static.a
    has_only_our_names nm "$theirs"
    diff <(names_in nm "$theirs") <(names_in nm "$work"/static/lib/libvfs{,-sdk}.a) ||
        fail "The static builds of Autotools (<) and CMake (>) differ"
    local installed
    for installed in "$work/no-dlopen" "$work/static"; do
        build_game -DCMAKE_PREFIX_PATH="$installed"
        plays_alone
    done
}

check_subdirectory() {
    build_game -DVFS_FOLDER="$sources" -DVFS_PLUGINS="disk;pak;zstd;lz4"
    plays_alone
    build_game -DVFS_FOLDER="$sources" -DBUILD_SHARED_LIBS=ON -DVFS_PLUGINS="disk;pak;zstd;lz4"
    plays_on_the_shared_library
    follows_the_assets
}

make_repository() {
    [ ! -d "$work/repository" ] || return 0
    mkdir "$work/repository"
    cd "$work/repository"
    cp -R "$sources"/{CMakeLists.txt,configure.ac,adapters,async,cmake,compose,core,edit,etc,include,manage} .
    cp -R "$sources"/{plugins,sdk,tools} .
    git init -q
    git add .
    git -c user.name=test -c user.email=test@localhost commit -qm release
    git tag release
}

check_fetch() {
    make_repository
    build_game -DVFS_URL="file://$work/repository" -DBUILD_SHARED_LIBS=ON -DVFS_PLUGINS="disk;pak;zstd;lz4"
    plays_on_the_shared_library
    build_game -DVFS_URL="file://$work/repository" -DVFS_PLUGINS="disk;pak;zip;zstd;lz4" \
        -DXXHASH_HEADER=/usr/include/xxhash.h
    plays_alone
    if ldd build/game | grep xxhash; then
        fail "libvfs did not take the game's xxHash"
    fi
}

# plays_under_wine ON|OFF, which says whether it uses the DLL
plays_under_wine() {
    local uses_dll=OFF
    reads numbers wine build/game.exe
    if [[ $($mingw-objdump -p build/game.exe) == *libvfs-0.dll* ]]; then
        uses_dll=ON
    fi
    [ $uses_dll = "$1" ] || fail "The game in $PWD uses the DLL: $uses_dll"
}

# Debian has no xxHash for MinGW.
install_xxhash_for_windows() {
    mkdir -p "$1"/{include,lib}
    cp /usr/include/xxhash.h "$1/include"
    $mingw-gcc -c -x c -DXXH_STATIC_LINKING_ONLY -DXXH_IMPLEMENTATION "$1/include/xxhash.h" -o "$1/xxhash.o"
    $mingw-ar rcs "$1/lib/libxxhash.a" "$1/xxhash.o"
}

check_windows() {
    local root=$work/windows shared
    install_xxhash_for_windows "$root"
    make_repository
    local windows=(-DCMAKE_SYSTEM_NAME=Windows "-DCMAKE_C_COMPILER=$mingw-gcc"
        "-DCMAKE_FIND_ROOT_PATH=/usr/$mingw;$root" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}"=ONLY"
        "-DVFS_COMMAND=$prefix/bin/vfs" "-DPACK_OPTIONS=--codec;none" "-DVFS_PLUGINS=disk;pak")
    for shared in OFF ON; do
        build_game "${windows[@]}" -DBUILD_SHARED_LIBS=$shared -DVFS_FOLDER="$sources" \
            -DVFS_PLUGINS="disk;pak;zip" -DXXHASH_HEADER=/usr/include/xxhash.h
        [ $shared = ON ] || has_only_our_names $mingw-nm build/vfs/libvfs{,-sdk}.a
        plays_under_wine $shared

        build_game "${windows[@]}" -DBUILD_SHARED_LIBS=$shared -DVFS_URL="file://$work/repository"
        plays_under_wine $shared

        install_with_cmake "$root/$shared" "${windows[@]}" -DBUILD_SHARED_LIBS=$shared
        build_game "${windows[@]}" -DCMAKE_PREFIX_PATH="$root/$shared"
        WINEPATH=$root/$shared/bin plays_under_wine $shared
    done
}

[ $# -gt 0 ] || set -- shared static subdirectory fetch windows
for check; do
    echo "$check"
    "check_$check"
done
