#!/usr/bin/env bash
# Puts in FOLDER Debian's sources of xxHash, zstd and lz4, which the example builds itself. Builds
# the other libraries of the tests there as WebAssembly that suits programs with and without threads.
# Usage: libraries.sh FOLDER
set -euo pipefail

out=$1

# build NAME FILE_OR_FLAG...
build() {
    (
        cd "$(mktemp -d -p "$out/sources")"
        emcc -c -w -matomics -mbulk-memory "${@:2}"
        emar rcs "$out/lib/lib$1.a" ./*.o
    )
}

build_lzma() {
    local from=$out/xz-utils/src file files=() flags=(-DHAVE_{STDBOOL,STDINT,INTTYPES}_H
        -DHAVE_CHECK_{CRC32,CRC64,SHA256} -DHAVE_MF_{HC3,HC4,BT2,BT3,BT4} -DHAVE_{EN,DE}CODERS
        -DHAVE_{EN,DE}CODER_{LZMA1,LZMA2,DELTA})
    for file in "$from"/liblzma/{check,common,delta,lz,lzma,rangecoder}/*.c; do
        [[ ${file##*/} =~ tablegen|_small|_mt|outqueue|hardware|lzip ]] || files+=("$file")
    done
    build lzma "${flags[@]}" "${files[@]}" -I"$from/common" \
        -I"$from"/liblzma/{api,check,common,delta,lz,lzma,rangecoder,simple}
    cp -r "$from"/liblzma/api/lzma{,.h} "$out/include"
}

rm -rf "$out"
mkdir -p "$out"/{include,lib,sources}
packages=(xxhash libzstd lz4 xz-utils libdeflate zlib bzip2 utf8proc cunit)
"$(dirname "$0")/../../debian_sources.sh" "$out/sources" "${packages[@]}"
cd "$out"
for package in "${packages[@]}"; do
    mv sources/"$package"-*/ "$package"
done

build_lzma &
lzma_process=$!
cp -r cunit/CUnit/Headers include/CUnit
cp libdeflate/libdeflate.h zlib/{zlib,zconf}.h bzip2/bzlib.h utf8proc/utf8proc.h include
build cunit -I"$out/include/CUnit" "$out"/cunit/CUnit/Sources/Framework/*.c
build deflate -I"$out/libdeflate" "$out"/libdeflate/lib/*.c
build z "$out"/zlib/{adler32,crc32,deflate,inffast,inflate,inftrees,trees,zutil}.c
build bz2 "$out"/bzip2/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
build utf8proc "$out/utf8proc/utf8proc.c"
wait $lzma_process
rm -rf sources
