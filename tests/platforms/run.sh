#!/usr/bin/env bash
# Builds for another platform in FOLDER, and tests the result if it can run here.
# ./dev test-platforms runs it.
# Usage: run.sh SOURCES FOLDER PLATFORM HOST_VFS
set -euo pipefail

sources=$1
folder=$2
platform=$3
host_vfs=$4

here=$sources/tests/platforms
build=$folder/$platform
jobs=$(getconf _NPROCESSORS_ONLN)
libraries=
emulator=()
llvm_tools=(AR=llvm-ar RANLIB=llvm-ranlib NM=llvm-nm)
# Compiling takes longer than testing, so nothing is optimised.
settings=(--enable-werror --disable-lto CFLAGS=-O0 PKG_CONFIG=pkg-config)

say() {
    printf '\n==> %s\n' "$*" >&2
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

make_here() {
    make --silent --no-print-directory --keep-going -j "$jobs" -C "$build" "$@"
}

# use_debian_libraries ARCHITECTURE
use_debian_libraries() {
    libraries=$folder/libraries/$1
    cmp -s "$here/libraries.sh" "$libraries/made-by" && return
    say "Fetching Debian's libraries for $1"
    quietly "$here/libraries.sh" "$1" "$libraries"
    cp "$here/libraries.sh" "$libraries/made-by"
}

# configure_for HOST LDFLAGS [SETTING]...
configure_for() {
    say "Building for $platform"
    [ ! -f "$build/Makefile" ] || return 0
    mkdir -p "$build"
    (cd "$build" && quietly "$sources/configure" --host="$1" "${settings[@]}" \
        CPPFLAGS="-isystem $libraries/include" LDFLAGS="-L$libraries/lib $2" \
        PKG_CONFIG_LIBDIR="$libraries/lib/pkgconfig" "${@:3}")
}

# The shell cannot start another processor's program, so the tests get a script in its place.
emulate_the_command() {
    mkdir -p "$build/emulated"
    install "$build/tools/.libs/vfs" "$build/emulated/real-vfs"
    chmod -x "$build/tools/.libs/vfs"
    printf '#!/bin/sh\nexec %s "$@"\n' "${emulator[*]} $build/emulated/real-vfs" >"$build/emulated/vfs"
    chmod +x "$build/emulated/vfs"
    PATH=$build/emulated:$PATH
}

# run_tests SUITES_FILE COMMAND...
run_tests() {
    say "Testing on $platform"
    VFS_TEST_ONLY=$(awk '/^tests/ { $1 = ""; printf "%s", $0 }' "$1") \
        VFS_TEST_STRIDE=${VFS_TEST_STRIDE:-97} VFS_TEST_THINNING=${VFS_TEST_THINNING:-23} \
        "${@:2}" | grep --line-buffered -v ' \.\.\. passed$'
}

# Builds and runs the suites that suites.txt names, and no others.
run_suites() {
    local objects
    objects=$(make_here print-variable name=tests_run_tests_OBJECTS |
        grep -Ef <(sed -n 's|^\([^ ]*\)/\([^ ]*\)\.c.*|^\1/[a-z_]*-\2\\.o$|p' "$here/suites.txt") | xargs)
    quietly make_here all tests/modules/generic_disk.la tests/run-tests \
        tests_run_tests_OBJECTS="$objects"
    [ ${#emulator[@]} -eq 0 ] || emulate_the_command
    LD_LIBRARY_PATH=$build/.libs run_tests "$here/suites.txt" "${emulator[@]}" "$build/tests/.libs/run-tests"
}

# test_under_qemu TRIPLE DEBIAN_ARCHITECTURE QEMU
test_under_qemu() {
    use_debian_libraries "$2"
    emulator=("$3" -L "/usr/$1")
    configure_for "$1" "-Wl,--disable-new-dtags,-rpath,$libraries/lib"
    run_suites
}

test_on_musl() {
    use_debian_libraries amd64
    # musl-gcc hides the kernel's headers, which a system that is built on musl has.
    mkdir -p "$build/kernel"
    ln -sfn /usr/include/{linux,asm-generic,x86_64-linux-gnu/asm} "$build/kernel"
    musl-gcc -shared -fPIC -fno-builtin "$here/glibc_names.c" -o "$libraries/lib/libglibc-names.so"
    configure_for x86_64-linux-musl "-Wl,--allow-shlib-undefined,-rpath,$libraries/lib" \
        CC="musl-gcc -isystem $build/kernel" LIBS=-lglibc-names --disable-{archive,net,serve}
    run_suites
}

# install_from_conda_forge PACKAGE PROGRAM VERSION
install_from_conda_forge() {
    [ ! -x "$folder/$1/bin/$2" ] || return 0
    say "Installing $1 from conda-forge"
    quietly micromamba create --yes --prefix "$folder/$1" --override-channels \
        --channel conda-forge "$1=$3"
}

# zig comes with the headers and the C libraries of macOS and FreeBSD.
install_zig() {
    install_from_conda_forge zig zig 0.15
}

# build_only MODULE_SUFFIX
build_only() {
    quietly make_here all
    # Short of a library, libtool makes a static archive and still succeeds.
    local plugin
    for plugin in "$build"/plugins/*.la; do
        quietly ls "$build/plugins/.libs/$(basename "$plugin" .la)$1"
    done
    echo "Compiled and linked, but not run: the library, the command and" \
        "$(cd "$build/plugins/.libs" && echo *"$1")"
}

# Writes, for the names on standard input, what Apple's linker takes in place of a library.
# write_stub LIBRARY
write_stub() {
    cat >"$libraries/lib/$1.tbd" <<END
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/usr/local/lib/$1.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [ $(sed 's/^/_/' | paste -sd,) ]
...
END
}

# Debian's headers, and the names in its libraries, stand in for the libraries of macOS.
build_for_macos() {
    use_debian_libraries amd64
    local debian=$libraries library
    libraries=$folder/libraries/macos
    mkdir -p "$libraries/lib/pkgconfig"
    ln -sfn "$debian/include" "$libraries/include"
    for library in "$debian"/lib/pkgconfig/*.pc; do
        sed "s|$debian|$libraries|" "$library" >"$libraries/lib/pkgconfig/$(basename "$library")"
    done
    for library in "$debian"/lib/*.so; do
        nm -DP --defined-only --without-symbol-versions "$library" | awk '$2 != "A" { print $1 }' |
            write_stub "$(basename "$library" .so)"
    done
    printf '%s\n' iconv iconv_open iconv_close | write_stub libiconv

    # zig cannot link a bundle, which is what libtool makes of a plugin, so clang takes its files.
    install_zig
    mkdir -p "$libraries/usr/lib"
    ln -sfn "$folder/zig/lib/zig/libc/include/any-macos-any" "$libraries/usr/include"
    local name
    for name in System m dl pthread; do
        ln -sf "$folder/zig/lib/zig/libc/darwin/libSystem.tbd" "$libraries/usr/lib/lib$name.tbd"
    done
    # Those headers need a macro that clang 14 lacks.
    local version=-D__ENVIRONMENT_OS_VERSION_MIN_REQUIRED__=130000
    configure_for aarch64-apple-darwin22 -fuse-ld=lld "${llvm_tools[@]}" lt_cv_prog_gnu_ld=no \
        CC="clang --target=arm64-apple-macos13 -isysroot $libraries $version"
    build_only .dylib
}

# Debian's libraries stand in for FreeBSD's, which have the same names in them.
build_for_freebsd() {
    use_debian_libraries amd64
    install_zig
    export ZIG_GLOBAL_CACHE_DIR=$folder/zig/cache ZIG_LOCAL_CACHE_DIR=$folder/zig/cache
    configure_for x86_64-unknown-freebsd14 "" "${llvm_tools[@]}" \
        CC="$folder/zig/bin/zig cc -target x86_64-freebsd -fno-sanitize=undefined -g0"
    build_only .so
}

# test_on_the_web with|without [FLAG], where the first word is about threads
test_on_the_web() {
    install_from_conda_forge emscripten emcc 4.0
    PATH=$folder/emscripten/bin:$PATH
    libraries=$folder/libraries/web
    local recipe=("$here"/web/{libraries.sh,gcrypt_config.h})
    if ! cat "${recipe[@]}" | cmp -s - "$libraries/made-by"; then
        say "Building Debian's libraries as WebAssembly"
        quietly "$here/web/libraries.sh" "$libraries"
        cat "${recipe[@]}" >"$libraries/made-by"
    fi
    say "Building for $platform"
    # Emscripten would first compile its C++ library, which takes minutes.
    local linking="-sDEFAULT_TO_CXX=0 -sSTACK_OVERFLOW_CHECK=1"
    [ -f "$build/build.ninja" ] || quietly emcmake cmake -S "$here/web" -B "$build" -G Ninja \
        -DCMAKE_C_FLAGS="${2:-}" -DCMAKE_EXE_LINKER_FLAGS="$linking" -DVFS_COMMAND="$host_vfs" \
        -DXXHASH_FOLDER="$libraries/xxhash" -DZSTD_FOLDER="$libraries/libzstd" \
        -DLZ4_FOLDER="$libraries/lz4" -DCMAKE_FIND_ROOT_PATH="$libraries"
    quietly cmake --build "$build" --parallel "$jobs" -- -k 0
    local lists=("$here/web/suites.txt")
    [ "$1" = without ] || lists+=("$here/web/threads.txt")
    run_tests <(cat "${lists[@]}") node "$build/run-tests.js"
    say "Loading the pages in Chromium"
    node "$here/web/browser.mjs" "$build" "$1"
}

case $platform in
aarch64) test_under_qemu aarch64-linux-gnu arm64 qemu-aarch64 ;;
armhf) test_under_qemu arm-linux-gnueabihf armhf qemu-arm ;;
s390x) test_under_qemu s390x-linux-gnu s390x qemu-s390x ;;
musl) test_on_musl ;;
macos) build_for_macos ;;
freebsd) build_for_freebsd ;;
web) test_on_the_web without ;;
web-threads) test_on_the_web with -pthread ;;
esac
