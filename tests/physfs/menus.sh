# Starts a game on PhysicsFS and then on the drop-in, and compares the first menus.
# shellcheck shell=bash

declare -A commands=(
    [allegro]="./allegro allegro.zip"
    [asc]="asc"
    [blobby]="blobby"
    [blockattack]="blockattack"
    [colobot]="colobot"
    [hedgewars]="hedgewars"
    [lincity-ng]="lincity-ng --sdl"
    [netpanzer]="netpanzer"
    [supertux]="supertux2 --renderer sdl"
    [trigger-rally]="trigger-rally"
    [warzone2100]="warzone2100 --window --nosound"
)
settle_seconds=4
# The mean difference of two thumbnails, from 0 to 1. It is larger where a menu's backdrop moves.
usual_tolerance=0.004
declare -A tolerances=([colobot]=0.02 [supertux]=0.05)
# Only this part counts where the rest is animated or random.
declare -A regions=(
    [blockattack]=560x400+230+105
    [colobot]=180x220+372+255
    [hedgewars]=480x130+258+276
    [warzone2100]=160x50+432+220
)

# Debian has no game on Allegro's PhysicsFS addon, so a program of ours stands in for one.
build_allegro_program() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs allegro-5 allegro_image-5 allegro_physfs-5 physfs)
    cc "$1" -o allegro "${flags[@]}" || fail "cannot build $1"
    mkdir -p pictures
    convert -size 300x300 gradient:red-yellow pictures/gradient.png
    convert -size 300x300 pattern:checkerboard -type TrueColor BMP3:pictures/squares.bmp
    zip -qr allegro.zip pictures
}

# make_thumbnail GAME RUN: fails if it is blank.
make_thumbnail() {
    convert "$2.png" -crop "${regions[$1]:-100%}" +repage -resize '32x24!' "$2.ppm"
    [ "$(convert "$2.ppm" -format '%[fx:standard_deviation >= 0.02]' info:)" = 1 ]
}

# looks_like GAME RUN THUMBNAIL
looks_like() {
    make_thumbnail "$1" "$2" || return 1
    [ "$(convert "$2.ppm" "$3" -compose difference -composite \
        -format "%[fx:mean <= ${tolerances[$1]:-$usual_tolerance}]" info:)" = 1 ]
}

# has_settled GAME RUN: whether the game shows much the same as it did a while ago.
has_settled() {
    # The olive splash screen of asc can stand still for longer than that.
    if [ "$1" = asc ] && pixel_is 400 600 'r >= b'; then
        return 1
    fi
    if [ -e earlier.ppm ] && looks_like "$1" "$2" earlier.ppm; then
        return
    fi
    if make_thumbnail "$1" "$2"; then
        cp "$2.ppm" earlier.ppm
        sleep "$settle_seconds"
    fi
    return 1
}

# compare_menus GAME DROP_IN_FOLDER
compare_menus() {
    [ -n "${commands[$1]:-}" ] || fail "$1 is not one of ${!commands[*]}"
    local words
    read -ra words <<<"${commands[$1]}"

    rm -f earlier.ppm
    new_home "$1-physicsfs"
    start_game "$1-physicsfs" "" "${words[@]}"
    wait_for "a menu on PhysicsFS itself" has_settled "$1" "$1-physicsfs"
    stop_game

    new_home "$1-libvfs"
    start_game "$1-libvfs" "$2" "${words[@]}"
    wait_for "the same menu on the drop-in" looks_like "$1" "$1-libvfs" "$1-physicsfs.ppm"
    check_library_folder "$2"
    stop_game
    echo "$1: shows the same on both"
}
