# Runs one game at a time on a screen of its own, presses its keys and looks at it.
# Each run has a name, and leaves NAME.log and its last picture, NAME.png, in the current folder.
# shellcheck shell=bash

most_seconds=90
run=
game_pid=

start_screen() {
    rm -f display
    mkfifo display
    Xvfb -displayfd 3 -noreset -nolisten tcp -screen 0 1024x768x24 3>display 2>server.log &
    server_pid=$!
    local number
    read -r number <display
    export DISPLAY=:$number
}

stop_screen() {
    kill "$server_pid"
}

fail() {
    echo "FAILED: $*${run:+; see $PWD/$run.png and .log}"
    exit 1
}

new_home() {
    home=$PWD/$1.home
    rm -rf "$home"
    mkdir "$home"
}

# start_game RUN LIBRARY_PATH COMMAND...
# The game gets the latest new_home. It has no network, since some games call their servers unasked.
start_game() {
    run=$1
    local library_path=$2
    shift 2
    # Root needs no user namespace for that, and in a chroot can have none.
    local isolation=(--net)
    [ "$(id -u)" -eq 0 ] || isolation+=(--map-current-user)
    # Block Attack ignores HOME when root runs it, but heeds XDG_DATA_HOME.
    env -i DISPLAY="$DISPLAY" PATH="$PATH:/usr/games" LD_LIBRARY_PATH="$library_path" \
        HOME="$home" XDG_DATA_HOME="$home/.local/share" SDL_AUDIODRIVER=dummy ALSOFT_DRIVERS=null \
        nice unshare "${isolation[@]}" "$@" >"$run.log" 2>&1 &
    game_pid=$!
}

# The game gets no chance to tidy up, so what it has saved must already be safe.
stop_game() {
    [ -n "$game_pid" ] || return 0
    kill -KILL "$game_pid" 2>/dev/null || true
    wait "$game_pid" 2>/dev/null || true
    game_pid=
}

check_library_folder() {
    grep -qF "$1/libphysfs" "/proc/$game_pid/maps" || fail "the game did not load the drop-in"
}

# wait_for DESCRIPTION COMMAND...: takes pictures until the command succeeds.
wait_for() {
    local description=$1
    local deadline=$((SECONDS + most_seconds))
    shift
    while ((SECONDS < deadline)); do
        sleep 1
        kill -0 "$game_pid" 2>/dev/null || fail "the game ended before $description"
        import -window root "$run.png"
        if "$@"; then
            return
        fi
    done
    fail "$most_seconds seconds passed without $description"
}

# pixel_is X Y CONDITION: the condition is on r, g and b, which go from 0 to 1.
pixel_is() {
    [ "$(convert "$run.png" -crop "1x1+$1+$2" -format "%[fx:$3]" info:)" = 1 ]
}

# A game that polls its keys misses one that goes down and up within a frame.
press() {
    xdotool keydown "$1" sleep 0.3 keyup "$1"
}
