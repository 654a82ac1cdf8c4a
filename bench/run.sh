#!/usr/bin/env bash
# Fetches games from Debian and runs the benchmark on them. Usage: run.sh BUILD [PACKAGE]... [-- PACKAGE...]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
build=$1
shift
# The targets are set on the games before the --. Those after it show whether the results carry over.
[ $# -gt 0 ] || set -- wesnoth-1.16-data supertux-data neverball-data -- freedroidrpg-data extremetuxracer-data
data=$build/bench-data
mkdir -p "$data"
cd "$data"

# Unpacks a package, without its symbolic links, and prints the folder that holds its data.
fetch() {
    if [ ! -d "$1" ]; then
        echo "Fetching $1" >&2
        rm -rf download
        mkdir download
        (cd download && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1") >&2 || {
            echo "Cannot fetch $1. Is the package list current (apt-get update)?" >&2
            exit 1
        }
        dpkg-deb -x download/*.deb download/tree
        find download/tree -type l -delete
        mv download/tree "$1"
        rm -r download
    fi
    local folder=$1/usr/share children
    [ ! -d "$folder/games" ] || folder=$folder/games
    while children=("$folder"/*) && [ ${#children[@]} -eq 1 ] && [ -d "${children[0]}" ]; do
        folder=${children[0]}
    done
    echo "$data/$folder"
}

games=()
for package; do
    [ "$package" != -- ] || { games+=(--) && continue; }
    folder=$(fetch "$package")
    games+=("${package%%-*}=$folder")
done
large=$(fetch freedoom)/freedoom2.wad

mkdir -p work
if [[ ${VFS_BENCH_ONLY:-versions} =~ versions|update ]]; then
    "$here/versions/fetch.sh" versions >work/pairs
fi
cd work
# The part "growth" makes and removes 350,000 files, which can take a drive many minutes.
rm -rf growth
if [ "$(df --output=avail -BG /dev/shm 2>/dev/null | tr -dc 0-9)" -ge 8 ] 2>/dev/null; then
    memory=$(mktemp -d /dev/shm/libvfs-growth.XXXXXX)
    trap 'rm -rf "$memory"' EXIT
    ln -s "$memory" growth
fi
PATH=$build/install/bin:$PATH "$build/bench/vfs-bench" "$large" "${games[@]}"

if [[ ${VFS_BENCH_ONLY:-frames} == *frames* ]]; then
    printf '\nStreaming in a 60 Hz loop (target: under 200 us)\n'
    for game in "${games[@]}"; do
        [ "$game" != -- ] || break
        "$build/examples/stream" "$build/install/etc/vfs.conf" "${game%%=*}.vfs" |
            sed "s/^/  ${game%%=*}: /"
    done
fi
