#!/usr/bin/env bash
# The benchmark's part "replay". Usage: run.sh BUILD GAME...
set -euo pipefail

build=$1
here=$(cd "$(dirname "$0")" && pwd)
shift
games=("$@")
vfs=$build/install/bin/vfs

# The installed folders and archives that a game mounted.
sources_of() {
    awk -F '\t' '$1 == "mount" && $4 ~ /^\/usr\/share\// { print $4 }' "$1.trace" | sort -u |
        while read -r source; do
            [ ! -e "$source" ] || echo "$source"
        done
}

# holds_archive FOLDER SOURCE...
holds_archive() {
    local folder=$1 source
    shift
    for source; do
        [[ -f $source && $source == "${folder%/}"/* ]] && return 0
    done
    return 1
}

# Packs and zips each source, apart from a folder that holds an archive which is mounted itself.
make_paks() {
    local sources source
    mapfile -t sources < <(sources_of "$1")
    rm -rf "$1.paks" copy
    mkdir "$1.paks"
    for source in "${sources[@]}"; do
        local pak=$1.paks/${source//\//_}.vfs
        if [ -f "$source" ]; then
            "$vfs" -q extract "$source" copy
        elif ! holds_archive "$source" "${sources[@]}"; then
            cp -RL "$source" copy # Debian links a game's fonts to other packages
        else
            continue
        fi
        mkdir -p copy
        "$vfs" pack copy "$pak" 2>/dev/null
        (cd copy && zip -6 -q -r -X "../${pak%.vfs}.zip" .) || [ -z "$(ls -A copy)" ]
        rm -r copy
    done
}

mkdir -p "$build/bench-data/replay"
cd "$build/bench-data/replay"
"$here/record.sh" "$build/bench/recorder.so" "${games[@]}"
for game in "${games[@]}"; do
    [ "$game.paks" -nt "$vfs" ] || make_paks "$game"
done
"$build/bench/vfs-replay" "$build/install/lib/vfs-physfs/libphysfs.so.1" "${games[@]}"
