#!/usr/bin/env bash
# Writes a small file of each format, with the vfs command on the path, into a new folder.
# The folders here are never made again: tests/plugins/stored.c checks that they all still open.
# Usage: make.sh FOLDER
set -euo pipefail

mkdir "$1"
cd "$1"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

mkdir -p "$work"/old/{empty,"é/deep"}
seq 3000 >"$work/old/numbers"
printf 'old' >"$work/old/gone"
printf 'deep' >"$work/old/é/deep/file"
touch "$work/old/nothing"
# 32-bit numbers, which a pak stores in byte planes.
for ((i = 0; i < 2048; i++)); do
    printf '%b' "$(printf '\\x%02x\\x%02x\\x01\\x00' $((i * 7 % 256)) $((i * 7 / 256)))"
done >"$work/old/table"
cp -r "$work/old" "$work/new"
rm "$work/new/gone"
sed -i 's/^1500$/inserted/' "$work/new/numbers"
# A renamed folder, and a change to every 256th byte of the table.
cp -r "$work/new" "$work/newer"
mv "$work/newer/é" "$work/newer/moved"
seq 3001 3100 >>"$work/newer/numbers"
for ((i = 0; i < 8192; i += 256)); do
    printf '\7' | dd of="$work/newer/table" bs=1 seek=$((i + 3)) conv=notrunc status=none
done

for codec in none zstd lz4 lzma gzip bzip2; do
    vfs -q pack "$work/old" "$codec.vfs" --codec $codec --block-size 4K
done
vfs -q pack "$work/old" nameless.vfs --no-names
vfs -q pack "$work/old" changed.vfs
vfs -q add changed.vfs "$work/new"
vfs -q remove changed.vfs gone
vfs -q pack "$work/new" patch.vfs --base zstd.vfs
vfs -q pack "$work/newer" patch2.vfs --base zstd.vfs --base patch.vfs
vfs -q pack "$work/new" none-patch.vfs --base none.vfs
vfs -q pack "$work/newer" none-patch2.vfs --base none.vfs --base none-patch.vfs
vfs -q pack "$work/new" nameless-patch.vfs --base none.vfs --no-names
vfs -q pack "$work/newer" nameless-patch2.vfs --base none.vfs --base nameless-patch.vfs --no-names
vfs -q pack "$work/old" v1.vfs --format v1 -x é -x empty
vfs -q publish "$work/old" site
vfs -q publish "$work/new" site

vfs -q keygen "$work/signing" --sign
cp "$work/signing.pub" public.key
for filter in zstd lz4 lzma gzip bzip2; do
    vfs -d $filter:disk -o $filter.block_size=4K put numbers.$filter --from "$work/old/numbers"
done
vfs -d zip:disk put numbers.zip --from "$work/old/numbers"
vfs -d crypto:disk -o crypto.key="$(printf '0123456789abcdef%.0s' 1 2 3 4)" put numbers.crypto \
    --from "$work/old/numbers"
seq 3 | vfs -d crypto:disk -o crypto.passphrase=sesame put passphrase.crypto
seq 4000 | vfs -d signed:disk -o signed.key_file="$work/signing" put numbers.signed
