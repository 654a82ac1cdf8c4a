#!/usr/bin/env bash
# Unpacks in FOLDER Debian's builds, for another processor, of the libraries that the formats need.
# It uses package lists of its own, so the system needs no foreign architecture.
# Usage: libraries.sh ARCHITECTURE FOLDER
set -euo pipefail

architecture=$1
out=$2

packages=(libcunit1{,-dev} libxxhash{0,-dev} libzstd{1,-dev} liblz4-{1,dev} liblzma{5,-dev}
    libdeflate{0,-dev} zlib1g{,-dev} libbz2-{1.0,dev} libgcrypt20{,-dev} libgpg-error{0,-dev}
    libutf8proc{2,-dev} libarchive{13,-dev})
if [ "$architecture" = amd64 ]; then
    # These are linked to, and never loaded.
    packages+=(libcurl4{,-openssl-dev} libexpat1{,-dev} libmicrohttpd{12,-dev})
else
    # libarchive loads these.
    packages+=(libacl1 libnettle8 libxml2 libicu72 libstdc++6)
fi

rm -rf "$out"
mkdir -p "$out"/{apt/lists/partial,include,lib}
cd "$out/apt"
apt=(apt-get -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD"
    -o Acquire::Languages=none)
"${apt[@]}" update
"${apt[@]}" download "${packages[@]}"
for package in *.deb; do
    dpkg-deb --extract "$package" root
done

# One folder of headers and one of libraries, with no link that leads to the host's own.
cp -r root/usr/include/. "$out/include"
cp -r root/usr/include/*-linux-*/. "$out/include"
cp -a root/usr/lib/*-linux-*/. root/lib/*-linux-*/. "$out/lib"
find "$out/lib" -lname '/*' | while read -r link; do
    ln -sf "$(basename "$(readlink "$link")")" "$link"
done
sed -i -e '/^Requires.private/d' -e "s|^libdir=.*|libdir=$out/lib|" -e "s|^includedir=.*|includedir=$out/include|" \
    "$out"/lib/pkgconfig/*.pc
rm -rf "$out/apt" "$out"/lib/*.a
