#!/usr/bin/env bash
# Builds each of our plugins as a third party would: from a copy of its own folder, against the SDK
# that is installed in PREFIX. Then reads through them all. BUILD is a configured build, which is
# asked only for each plugin's list of files and libraries.
# Usage: outside.sh SOURCES BUILD PREFIX
set -euo pipefail

sources=$(realpath "$1")
build=$(realpath "$2")
prefix=$(realpath "$3")
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
export PATH=$prefix/bin:$PATH VFS_CONFIG=$work/vfs.conf
unset MAKEFLAGS

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

ask_build() {
    make -s --no-print-directory -C "$build" print-variable name="$1"
}

build_plugin() (
    local name=$1 files headers libraries sdk version
    files=$(ask_build "plugins_${name}_la_SOURCES" | sed -n "s|^plugins/$name/\(.*\.c\)$|\1|p")
    headers=$(ask_build "plugins_${name}_la_CPPFLAGS" | grep -vxF -e "$(ask_build AM_CPPFLAGS)" || true)
    libraries=$(ask_build "plugins_${name}_la_LIBADD" | sed '/\.la$/d')
    sdk=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs vfs-sdk)
    version=$(ask_build PACKAGE_VERSION)

    # No other plugin's folder lies beside the copy.
    mkdir -p "$work/$name"
    cp -R "$sources/plugins/$name" "$work/$name"
    cd "$work/$name/$name"
    # shellcheck disable=SC2086 # these are lists of words
    cc -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPACKAGE_VERSION="\"$version\"" \
        -Werror=implicit-function-declaration -pthread \
        -shared -fPIC -fvisibility=hidden -Wl,--no-undefined,-z,nodelete -H \
        $headers $files $sdk $libraries -o "$work/plugins/$name.so" 2>../log ||
        fail "$name does not build outside the tree:" "$(grep -m 20 -E 'error|undefined' ../log)"
    if grep -F " $sources/" ../log | grep -vF " $prefix/"; then
        fail "$name includes those files from the source tree"
    fi
    [ "$(nm -D --defined-only "$work/plugins/$name.so" | grep -o 'vfs_.*')" = vfs_plugin_entry ] ||
        fail "$name exports more than its entry"
)

mkdir "$work/plugins"
names=$(cd "$sources/plugins" && printf '%s\n' * | grep -vx tree | xargs)
for name in $names; do
    build_plugin "$name"
done

cd "$work"
printf '[plugins]\npath = %s\nload = %s\n' "$work/plugins" "${names// /, }" >vfs.conf
mkdir -p assets/maps
seq 99999 >assets/maps/numbers
vfs -q keygen key >/dev/null

gives_numbers() {
    vfs "$@" | cmp - assets/maps/numbers
}

for filter in zstd lz4 lzma gzip bzip2 crypto zip buffered fault; do
    vfs -d "$filter:disk" -o crypto.key_file=key put "by-$filter" <assets/maps/numbers
    gives_numbers -d "$filter:disk" -o crypto.key_file=key cat "by-$filter"
done
gives_numbers -d nocase:disk cat ASSETS/Maps/Numbers

vfs -q pack assets game.vfs --codec zstd
gives_numbers -m game.vfs cat maps/numbers
tar czf game.tar.gz -C assets maps
gives_numbers -m game.tar.gz cat maps/numbers
printf 'KenSilverman\1\0\0\0A.TXT\0\0\0\0\0\0\0\3\0\0\0abc' >game.grp
[ "$(vfs -m game.grp cat A.TXT)" = abc ]

mkfifo announced
vfs -q serve assets --listen 127.0.0.1:0 >announced &
server=$!
read -r url <announced
gives_numbers -m "$url" cat maps/numbers

echo "Built outside the tree, and read through: $names"
