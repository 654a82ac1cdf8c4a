#!/usr/bin/env bash
# Puts in FOLDER Debian's sources of xxHash, zstd and lz4, which the example builds itself. Builds
# the other libraries of the tests there as WebAssembly that suits programs with and without threads.
# Usage: libraries.sh FOLDER
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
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

# Writes the headers that libgpg-error's makefile would, with the library's own tools.
write_gpg_error_headers() (
    cd "$out/libgpg-error/src"
    cp "$here/gcrypt_config.h" config.h
    cc -w mkheader.c -o mkheader
    # A lock of 32-bit ARM has the size and the first value of Emscripten's.
    ./mkheader --cross arm-unknown-linux-gnueabi ./gpg-error.h.in config.h "$1" 0 >gpg-error.h
    awk -f mkerrnos.awk errnos.in >code-to-errno.h
    awk -f mkerrcodes1.awk errnos.in | emcc -E -P -x c - | grep GPG_ERR_ |
        awk -f mkerrcodes.awk >mkerrcodes.h
    cc -w mkerrcodes.c -o mkerrcodes
    ./mkerrcodes | awk -f mkerrcodes2.awk >code-from-errno.h
    cp gpg-error.h "$out/include"
    cp gpg-error.h "$out/include/gpgrt.h"
)

# Builds libgcrypt and libgpg-error as one library, since a static libgcrypt is of no use alone.
build_gcrypt() {
    local errors=$out/libgpg-error/src from=$out/libgcrypt20 version
    version=$(head -n 1 "$errors/../VERSION")
    write_gpg_error_headers "$version"
    build gcrypt -DHAVE_CONFIG_H -DPACKAGE_VERSION="\"$version\"" -I"$errors" -I"$out/include" \
        "$errors"/{b64dec,code-{from,to}-errno,estream{,-printf},init,logging,posix-{lock,thread}}.c \
        "$errors"/{strerror,stringutils,strsource,syscall-clamp,sysutils,visibility}.c
    # Both libraries have a file of this name.
    mv "$from"/src/{,gcrypt-}visibility.c

    version=$(head -n 1 "$from/VERSION")
    cp "$here/gcrypt_config.h" "$from/src/config.h"
    echo 'static char mod_source_info[] = ":generic";' >"$from/mpi/mod-source-info.h"
    cp "$from/mpi/generic/mpi-asm-defs.h" "$from/mpi"
    sed -e "s/@VERSION@/$version/" -e 's/@VERSION_NUMBER@/0/' "$from/src/gcrypt.h.in" >"$out/include/gcrypt.h"
    build gcrypt -O1 -DHAVE_CONFIG_H -D{,PACKAGE_}VERSION="\"$version\"" -I"$from"/{src,mpi} -I"$out/include" \
        "$from"/src/{context,fips,gcrypt-visibility,global,hwfeatures,misc,secmem,sexp,stdmem}.c \
        "$from"/cipher/{cipher,cipher-{aeswrap,cbc,ccm,cfb,cmac,ctr,eax,gcm,gcm-siv,ocb,ofb}}.c \
        "$from"/cipher/{cipher-{poly1305,selftest,siv,xts},{dsa,hash,rsa}-common,kdf,mac*,md}.c \
        "$from"/cipher/{blake2,chacha20,ecc*,poly1305,primegen,pubkey{,-util}}.c \
        "$from"/cipher/{rijndael,sha{1,256,512}}.c \
        "$from"/mpi/{ec,ec-nist,mpi*,generic/mpih-*}.c "$from/compat/compat.c" \
        "$from"/random/{random*,rnd{getentropy,hw,jent}}.c
}

rm -rf "$out"
mkdir -p "$out"/{include,lib,sources}
packages=(xxhash libzstd lz4 xz-utils libdeflate zlib bzip2 utf8proc cunit libgpg-error libgcrypt20)
"$here/../../debian_sources.sh" "$out/sources" "${packages[@]}"
cd "$out"
for package in "${packages[@]}"; do
    mv sources/"$package"-*/ "$package"
done

build_gcrypt &
gcrypt_process=$!
build_lzma
cp -r cunit/CUnit/Headers include/CUnit
cp libdeflate/libdeflate.h zlib/{zlib,zconf}.h bzip2/bzlib.h utf8proc/utf8proc.h include
build cunit -I"$out/include/CUnit" "$out"/cunit/CUnit/Sources/Framework/*.c
build deflate -I"$out/libdeflate" "$out"/libdeflate/lib/*.c
build z "$out"/zlib/{adler32,crc32,deflate,inffast,inflate,inftrees,trees,zutil}.c
build bz2 "$out"/bzip2/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
build utf8proc "$out/utf8proc/utf8proc.c"
wait $gcrypt_process
rm -rf sources
