#!/usr/bin/env bash
# Starts installed games on PhysicsFS, and records the calls that each makes on the way to its menu.
# A game that is recorded already is left alone. Usage: record.sh RECORDER GAME...
set -euo pipefail

recorder=$1
shift

declare -A commands=(
    [blobby]="blobby"
    [colobot]="colobot"
    [lincity-ng]="lincity-ng --sdl"
    [supertux]="supertux2 --renderer sdl"
    [trigger-rally]="trigger-rally"
    [warzone2100]="warzone2100 --window --nosound"
)
# Music plays on in a menu, so a game has arrived once it has opened nothing for this long.
quiet_seconds=4
most_seconds=60

server_pid=
game_pid=
trap 'kill -KILL $game_pid 2>/dev/null || true; kill $server_pid 2>/dev/null || true' EXIT

start_server() {
    rm -f display
    mkfifo display
    Xvfb -displayfd 3 -noreset -nolisten tcp -screen 0 1024x768x24 3>display 2>server.log &
    server_pid=$!
    read -r screen <display
}

record() {
    local words opens=0 before waited
    read -ra words <<<"${commands[$1]}"
    rm -rf "$1.home"
    mkdir "$1.home"
    : >"$1.partial"
    env -i DISPLAY=":$screen" PATH="$PATH:/usr/games" HOME="$PWD/$1.home" \
        SDL_AUDIODRIVER=dummy ALSOFT_DRIVERS=null LD_PRELOAD="$recorder" \
        VFS_TRACE="$PWD/$1.partial" "${words[@]}" >"$1.log" 2>&1 &
    game_pid=$!
    for ((waited = 0; waited < most_seconds; waited += quiet_seconds)); do
        sleep "$quiet_seconds"
        before=$opens
        opens=$(grep -c '^open' "$1.partial") || continue
        [ "$opens" -gt "$before" ] || break
    done
    if ! kill -KILL "$game_pid" || [ "$opens" -eq 0 ]; then
        echo "$1 did not reach its menu; see $PWD/$1.log" >&2
        exit 1
    fi
    wait "$game_pid" 2>/dev/null || true
    game_pid=
    mv "$1.partial" "$1.trace"
}

for game; do
    [ ! -f "$game.trace" ] || continue
    echo "Recording $game" >&2
    [ -n "$server_pid" ] || start_server
    record "$game"
done
