# Finishes a level of SuperTux, kills the game, and looks for the progress after a restart.
# shellcheck shell=bash

# The user's folder lies above the game's data, so this takes the place of the story's first world.
write_short_world() {
    mkdir -p "$1"
    cat >"$1/worldmap.stwm" <<END
(supertux-level (version 2) (name "One level") (tileset "images/worldmap.strf")
  (sector (name "main")
    (worldmap-spawnpoint (name "main") (x 1) (y 1))
    (level (name "short.stl") (x 1) (y 1))
    (tilemap (solid #t) (width 3) (height 3) (tiles 9 9 9 9 9 9 9 9 9))))
END
    local air floor
    air=$(printf '0 %.0s' {1..80})
    floor=$(printf '47 %.0s' {1..20})
    cat >"$1/short.stl" <<END
(supertux-level (version 3) (name "A short walk")
  (sector (name "main")
    (camera (name "Camera") (mode "normal"))
    (spawnpoint (name "main") (x 64) (y 64))
    (coin (x 160) (y 96))
    (sequencetrigger (sequence "endsequence") (x 256) (y 0) (width 32) (height 128))
    (sequencetrigger (sequence "stoptux") (x 320) (y 0) (width 64) (height 128))
    (tilemap (solid #t) (width 20) (height 5) (tiles $air $floor))))
END
}

# The window's left edge is bright in the menus and in the level, and black on the world map.
edge_is_bright() {
    pixel_is 212 294 'b > 0.3'
}

# The level's dot on the world map is red at first, and green once the level is finished.
dot_is_red() {
    pixel_is 512 388 'r > 0.5 && g < 0.3 && b < 0.3'
}

dot_is_green() {
    pixel_is 512 388 'g > 0.5 && r < 0.4 && b < 0.4'
}

# Return chooses "Start Game", and then "Story Mode".
step_to_map() {
    edge_is_bright || return 0
    press Return
    return 1
}

# Return enters the level, and then leaves its title card.
step_to_level() {
    edge_is_bright && return
    press Return
    return 1
}

# start_story RUN DROP_IN_FOLDER
start_story() {
    start_game "$1" "$2" supertux2 --renderer sdl --geometry 640x480
    wait_for "the menu" edge_is_bright
    check_library_folder "$2"
    wait_for "the world map" step_to_map
}

# check_supertux_progress DROP_IN_FOLDER
check_supertux_progress() {
    new_home supertux-story
    local user_folder=supertux-story.home/.local/share/supertux2
    local save=$user_folder/profile1/world1.stsg
    write_short_world "$user_folder/levels/world1"

    start_story supertux-played "$1"
    wait_for "an unfinished level on the map" dot_is_red
    wait_for "the level" step_to_level
    xdotool keydown Right
    trap 'xdotool keyup Right; stop_game' EXIT
    wait_for "a save of the finished level" grep -qsF '(solved #t)' "$save"
    xdotool keyup Right
    stop_game
    grep -qF '(coins-collected 1)' "$save" || fail "$save lacks the level's coin"

    start_story supertux-restarted "$1"
    wait_for "a finished level on the map" dot_is_green
    stop_game
    echo "supertux: keeps a finished level across a restart"
}
