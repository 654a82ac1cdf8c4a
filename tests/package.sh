#!/usr/bin/env bash
# Checks the release: `make distcheck`, and installs from its tarball and from a clone that go on
# working once their sources and builds are gone. Usage: package.sh SOURCES BUILD
set -euo pipefail

sources=$1
build=$2
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
MAKEFLAGS=-sj$(getconf _NPROCESSORS_ONLN)
export MAKEFLAGS VFS_TEST_STRIDE=37 VFS_TEST_THINNING=23
unset VFS_CONFIG VFS_TEST_PREFIX
quick=(CFLAGS=-O0 --disable-lto)

# Builds in the current folder as if only these libraries were there, and installs into PREFIX.
install_with_few_libraries() {
    local prefix=$1 package
    shift
    mkdir -p "$work/pkgconfig"
    for package in liblzma libgcrypt gpg-error libxxhash cunit physfs libutf8proc; do
        cp "$(pkg-config --path "$package")" "$work/pkgconfig"
    done
    PKG_CONFIG_LIBDIR=$work/pkgconfig ./configure --prefix="$prefix" "${quick[@]}" "$@" \
        ac_cv_header_bzlib_h=no | tee summary
    grep -q '^Plugins left out: zstd (needs libzstd.*bzip2 (needs' summary
    make install
}

# use PREFIX PACKAGE
use() (
    cd "$(mktemp -d -p "$work")"
    export PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/lib/pkgconfig
    mkdir assets
    seq 99999 >assets/numbers
    vfs pack assets game.vfs
    vfs info game.vfs | grep lzma
    vfs -m game.vfs cat numbers | cmp - assets/numbers

    printf '[plugins]\nload = disk, pak, lzma\n[mount game]\nsource = game.vfs\n' >vfs.conf
    cp "$(pkg-config --variable=exampledir vfs-sdk)/show.c" .
    read -ra flags <<<"$(pkg-config --cflags --libs "$2")"
    cc show.c "${flags[@]}" -Wl,-rpath,"$1/lib" -o show
    ./show vfs.conf numbers | cmp - assets/numbers

    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(show C)' \
        'find_package(vfs REQUIRED)' 'add_executable(show show.c)' \
        'target_link_libraries(show vfs::vfs)' >CMakeLists.txt
    cmake -B cmake -DCMAKE_PREFIX_PATH="$1"
    cmake --build cmake
    cmake/show vfs.conf numbers | cmp - assets/numbers
)

# play_on_the_static_drop_in PREFIX
play_on_the_static_drop_in() (
    cd "$(mktemp -d -p "$work")"
    read -ra flags <<<"$(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs vfs-physfs-static)"
    cc "$sources/tests/physfs/small_game.c" "${flags[@]}" -o game
    [[ $(ldd game) != *@(libvfs|libphysfs)* ]]
    "$sources/tests/physfs/small_game.sh" "$1/bin/vfs" . ./game
)

# The other runs cover the suites, so this one needs only a sample of them.
VFS_TEST_ONLY=sdk/ make -C "$build" distcheck DISTCHECK_CONFIGURE_FLAGS="${quick[*]}"

cd "$work"
tar xf "$build"/libvfs-*.tar.gz
cd libvfs-*
install_with_few_libraries "$work/from-tarball" --with-static=disk,pak,lzma,crypto,zip
make check
VFS_TEST_PREFIX=$work/from-tarball VFS_TEST_ONLY=static_library make check | grep '^1 passed'
cd "$work"
rm -rf libvfs-*
use "$work/from-tarball" vfs-static
play_on_the_static_drop_in "$work/from-tarball"
"$sources/tests/sdk/outside.sh" "$sources" "$build" "$work/from-tarball"

if [ -e "$sources/.git" ]; then
    git clone -q "file://$sources" clone
    (cd clone && autoreconf --install && install_with_few_libraries "$work/from-clone")
    rm -rf clone
    use "$work/from-clone" vfs
fi
