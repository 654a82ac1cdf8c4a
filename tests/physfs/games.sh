#!/usr/bin/env bash
# Runs games from Debian on the drop-in, and judges them by what they show.
# Usage: games.sh PREFIX WORK_FOLDER GAME...
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
prefix=$(realpath "$1")
drop_in=$prefix/lib/vfs-physfs
work=$2
shift 2

# shellcheck source=tests/physfs/screen.sh
. "$here/screen.sh"
# shellcheck source=tests/physfs/menus.sh
. "$here/menus.sh"
# shellcheck source=tests/physfs/supertux.sh
. "$here/supertux.sh"
# shellcheck source=tests/physfs/download.sh
. "$here/download.sh"
# shellcheck source=tests/physfs/warzone.sh
. "$here/warzone.sh"

check_game() {
    # The subshell ends at the game's first failure, and takes the game with it.
    trap stop_game EXIT
    if [ "$1" = allegro ]; then
        build_allegro_program "$here/allegro.c"
    fi
    compare_menus "$1" "$drop_in"
    case $1 in
    supertux)
        check_supertux_download "$prefix"
        check_supertux_progress "$drop_in"
        ;;
    warzone2100) check_warzone_paks "$drop_in" "$prefix/bin/vfs" ;;
    esac
}

mkdir -p "$work"
cd "$work"
start_screen
trap stop_screen EXIT

status=0
for game; do
    (check_game "$game") || status=1
done
exit "$status"
