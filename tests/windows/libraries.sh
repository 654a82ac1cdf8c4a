#!/usr/bin/env bash
# Gathers, in FOLDER, the Windows builds of the libraries that Debian has no MinGW package of:
# include/, lib/, lib/pkgconfig/, and in bin/ every DLL that is needed at run time.
# Usage: libraries.sh FOLDER
set -euo pipefail

out=$1
target=x86_64-w64-mingw32
mingw=/usr/$target

# describe MODULE VERSION LIBS [CFLAGS]
describe() {
    printf 'Name: %s\nDescription: for MinGW\nVersion: %s\nLibs: %s\nCflags: %s\n' \
        "$1" "$2" "${3:+-L$out/lib $3}" "-isystem $out/include ${4:-}" >"$out/lib/pkgconfig/$1.pc"
}

# Their own descriptions are for Microsoft's compiler.
# describe_conda MODULE PACKAGE LIBRARY
describe_conda() {
    local record=("$out/conda/conda-meta/$2"-[0-9]*.json)
    local version=${record[0]##*/"$2"-}
    cp "$out/conda/Library/lib/$3.lib" "$out/lib/lib${3#lib}.dll.a"
    describe "$1" "${version%%-*}" "-l${3#lib}"
}

from_conda_forge() {
    if ! command -v micromamba >/dev/null; then
        echo "The Windows libraries come from conda-forge: put micromamba on the PATH." >&2
        exit 1
    fi
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --prefix "$out/conda" --platform win-64 \
        --override-channels --channel conda-forge \
        liblzma-devel zstd lz4-c libdeflate bzip2 libcurl expat libarchive
    cp -r "$out/conda/Library/include/." "$out/include"
    cp "$out"/conda/Library/bin/*.dll "$out/bin"
    rm -f "$out"/bin/{api-ms-*,ucrtbase.dll} "$out"/include/{zlib,zconf}.h
    describe_conda liblzma liblzma lzma
    describe_conda libzstd zstd zstd
    describe_conda liblz4 lz4-c lz4
    describe_conda libdeflate libdeflate deflate
    describe_conda libbz2 bzip2 libbz2
    describe_conda libcurl libcurl libcurl
    describe_conda expat expat libexpat
    describe_conda libarchive libarchive archive
}

from_debian_packages() {
    cp "$mingw"/bin/lib{gcrypt,gpg-error}-*.dll "$mingw"/lib/{zlib1,libwinpthread-1}.dll "$out/bin"
    describe libgcrypt "$(pkg-config --modversion "$mingw/lib/pkgconfig/libgcrypt.pc")" \
        "-lgcrypt -lgpg-error"
    describe zlib "$(pkg-config --modversion "$mingw/lib/pkgconfig/zlib.pc")" -lz
    cp /usr/include/{physfs,xxhash}.h "$out/include"
    describe physfs "$(pkg-config --modversion physfs)" ""
    describe libxxhash "$(pkg-config --modversion libxxhash)" "" -DXXH_INLINE_ALL
}

from_debian_sources() {
    "$(dirname "$0")/../debian_sources.sh" "$out/sources" cunit utf8proc
    cd "$out/sources"

    cp -r cunit-*/CUnit/Headers "$out/include/CUnit"
    $target-gcc -O1 -c -I"$out/include/CUnit" cunit-*/CUnit/Sources/Framework/*.c
    $target-ar rcs "$out/lib/libcunit.a" ./*.o
    describe cunit 2.1 -lcunit

    cp utf8proc-*/utf8proc.h "$out/include"
    $target-gcc -O2 -shared -DUTF8PROC_EXPORTS utf8proc-*/utf8proc.c -o "$out/bin/utf8proc.dll" \
        -Wl,--out-implib,"$out/lib/libutf8proc.dll.a"
    describe libutf8proc "$(basename utf8proc-*/ | cut -d- -f2)" -lutf8proc
}

rm -rf "$out"
mkdir -p "$out"/{bin,include,lib/pkgconfig}
from_conda_forge
from_debian_packages
(from_debian_sources)
rm -rf "$out"/{conda,sources}
