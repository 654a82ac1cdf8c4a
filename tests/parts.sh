#!/usr/bin/env bash
# Checks from the library's objects that uses point one way, that its inner names stay private, and
# that the core stays small. A part is a folder of core/, a file directly in it, or a built-in.
# Usage: parts.sh SOURCES BUILD
set -euo pipefail

most_core_lines=7000

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# Prints "USER USED SYMBOL" for each symbol that one part takes from another.
uses() {
    local object part source
    for source in $(cd "$1" && find core async compose edit manage plugins/tree -name '*.c'); do
        part=$(dirname "$source")
        [ "$part" != core ] || part=$source
        [[ $part != plugins/tree/* ]] || part=plugins/tree
        for object in "$2/$(dirname "$source")"/.libs/*la-"$(basename "$source" .c)".o; do
            [ ! -f "$object" ] || nm -gP "$object" | sed "s|^|$part |"
        done
    done | awk '
        $3 == "U" { wanted[$1 " " $2] = 1; next }
        { home[$2] = $1 }
        END {
            for (use in wanted) {
                split(use, words, " ")
                if (words[2] in home && home[words[2]] != words[1])
                    print words[1], home[words[2]], words[2]
            }
        }' | sort
}

all_uses=$(uses "$1" "$2")
grep -q '^core/builtins.c plugins/tree ' <<<"$all_uses" || fail "$2 does not hold the library's objects"

upward=$(awk '$2 !~ /^core/ && $1 != "core/builtins.c"' <<<"$all_uses")
[ -z "$upward" ] || fail "Only core/builtins.c may name a built-in. User, used and symbol:" "$upward"

circle=$(cut -d' ' -f1,2 <<<"$all_uses" | tsort 2>&1 >/dev/null) ||
    fail "These parts use each other in a circle:" "$circle"

exposed=$(nm -gP "$2/libvfs-one-file.o" | awk '$2 != "U" && $1 !~ /^vfs_/')
[ -z "$exposed" ] || fail "These names would clash with a game's in a static build. Mark them INTERNAL:" "$exposed"

lines=$(find "$1/core" -name '*.[ch]' -exec cat {} + | wc -l)
[ "$lines" -lt $most_core_lines ] || fail "The core has $lines lines, and must stay under $most_core_lines."
