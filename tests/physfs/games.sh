#!/usr/bin/env bash
# Starts games from Debian on PhysicsFS and then on the drop-in, and compares what they show.
# Usage: games.sh DROP_IN_FOLDER WORK_FOLDER PACKAGE...
set -euo pipefail

drop_in=$1
work=$2
shift 2

declare -A commands=(
    [blobby]="blobby"
    [colobot]="colobot"
    [lincity-ng]="lincity-ng --sdl"
    [supertux]="supertux2 --renderer sdl"
    [trigger-rally]="trigger-rally"
    [warzone2100]="warzone2100 --window --nosound"
)
settle_seconds=5
most_seconds=60
# The mean difference of two thumbnails, from 0 to 1. It is larger where a menu's backdrop moves.
usual_tolerance=0.004
declare -A tolerances=([colobot]=0.02 [supertux]=0.05)
# Only this part counts where the rest is animated or random: a dialog, and the menu's logo.
declare -A regions=([colobot]=180x220+372+255 [warzone2100]=160x50+432+220)

game_pid=
server_pid=
stop_game() {
    [ -n "$game_pid" ] || return 0
    kill -KILL "$game_pid" 2>/dev/null || true
    wait "$game_pid" 2>/dev/null || true
    game_pid=
}
trap 'stop_game; [ -z "$server_pid" ] || kill "$server_pid"' EXIT

# start_game PACKAGE RUN LIBRARY_PATH
start_game() {
    local words
    read -ra words <<<"${commands[$1]}"
    rm -rf "$1-$2.home"
    mkdir "$1-$2.home"
    env -i DISPLAY="$DISPLAY" PATH="$PATH:/usr/games" HOME="$PWD/$1-$2.home" LD_LIBRARY_PATH="$3" \
        SDL_AUDIODRIVER=dummy ALSOFT_DRIVERS=null "${words[@]}" >"$1-$2.log" 2>&1 &
    game_pid=$!
}

# look PACKAGE RUN: takes a picture and its thumbnail.
look() {
    import -window root "$2.png"
    convert "$2.png" -crop "${regions[$1]:-100%}" +repage -resize '32x24!' "$2.ppm"
}

is_blank() {
    [ "$(convert "$1.ppm" -format '%[fx:standard_deviation < 0.02]' info:)" = 1 ]
}

# are_alike PACKAGE RUN RUN
are_alike() {
    [ "$(convert "$2.ppm" "$3.ppm" -compose difference -composite \
        -format "%[fx:mean <= ${tolerances[$1]:-$usual_tolerance}]" info:)" = 1 ]
}

# Waits until the game on PhysicsFS has shown much the same for a while.
find_menu() {
    local run=$1-physicsfs
    start_game "$1" physicsfs ""
    look "$1" "$run"
    for ((waited = 0; waited < most_seconds; waited += settle_seconds)); do
        cp "$run.ppm" earlier.ppm
        sleep "$settle_seconds"
        kill -0 "$game_pid" 2>/dev/null || return 1
        look "$1" "$run"
        if ! is_blank "$run" && are_alike "$1" earlier "$run"; then
            return 0
        fi
    done
    return 1
}

reach_menu() {
    start_game "$1" libvfs "$drop_in"
    for ((waited = 0; waited < most_seconds; waited++)); do
        sleep 1
        kill -0 "$game_pid" 2>/dev/null || return 1
        look "$1" "$1-libvfs"
        if ! is_blank "$1-libvfs" && are_alike "$1" "$1-physicsfs" "$1-libvfs"; then
            grep -qF "$(realpath "$drop_in")/libphysfs" "/proc/$game_pid/maps"
            return
        fi
    done
    return 1
}

check_game() {
    if [ -z "${commands[$1]:-}" ]; then
        echo "$1: FAILED: the games are ${!commands[*]}"
        return 1
    fi
    if ! find_menu "$1"; then
        echo "$1: FAILED to show a menu on PhysicsFS itself; see $work/$1-physicsfs.log"
        return 1
    fi
    stop_game
    if ! reach_menu "$1"; then
        echo "$1: FAILED to show the same on the drop-in; see $work/$1-libvfs.png and .log"
        return 1
    fi
    echo "$1: shows the same on both"
}

mkdir -p "$work"
cd "$work"
rm -f display
mkfifo display
Xvfb -displayfd 3 -noreset -nolisten tcp -screen 0 1024x768x24 3>display 2>server.log &
server_pid=$!
read -r number <display
export DISPLAY=:$number

status=0
for package; do
    check_game "$package" || status=1
    stop_game
done
exit "$status"
