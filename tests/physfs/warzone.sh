# Starts the campaign of Warzone 2100 from paks, and then with a patch as a mod.
# shellcheck shell=bash

installed_data=/usr/share/games/warzone2100
warzone_data=warzone/data
patch_greeting="The patched script runs."

# copy_data_as_paks VFS
copy_data_as_paks() {
    local vfs=$1
    rm -rf warzone
    mkdir -p warzone/user "$warzone_data"
    cp -rL "$installed_data/fonts" "$warzone_data"
    local zip
    for zip in "$installed_data"/*.wz; do
        "$vfs" -q pack "$zip" "$warzone_data/${zip##*/}" || fail "cannot pack $zip"
    done
}

# make_warzone_patch VFS PATCH: adds a line to the mission's script, and paints a button magenta.
make_warzone_patch() {
    local vfs=$1 button=warzone/changed/images/intfac/image_cancel_up.png
    "$vfs" -q extract "$warzone_data/base.wz" warzone/changed || fail "cannot extract base.wz"
    echo "debug(\"$patch_greeting\");" >>warzone/changed/script/campaign/cam1a.js
    convert "$button" -fill magenta -colorize 100 "PNG32:$button"
    "$vfs" -q pack warzone/changed "$2" --base "$warzone_data/base.wz" || fail "cannot pack $2"
    rm -r warzone/changed
}

# The yellow power bar comes first, and then the brown ground fades in.
mission_is_shown() {
    pixel_is 442 614 'r > 0.6 && g > 0.6 && b < 0.4' && pixel_is 512 350 'r > 0.2 && r > b'
}

button_is_magenta() {
    pixel_is 262 554 'r > 0.8 && g < 0.2 && b > 0.8'
}

# start_campaign RUN DROP_IN_FOLDER
start_campaign() {
    # Even with --datadir the game mounts the installed zips, which would fill any gap in the paks.
    # So the copy covers them, in a mount namespace that only the game is in.
    # shellcheck disable=SC2016 # the inner shell expands these
    start_game "$1" "$2" unshare --map-root-user --mount \
        sh -c 'mount --bind "$1" "$2" && shift 2 && exec "$@"' sh "$warzone_data" "$installed_data" \
        warzone2100 --window --resolution=640x480 --nosound --noshadows --game=CAM_1A \
        --configdir="$PWD/warzone/user" --flush-debug-stderr
    wait_for "the first mission" mission_is_shown
    check_library_folder "$2"
}

# check_warzone_paks DROP_IN_FOLDER VFS
check_warzone_paks() {
    new_home warzone2100-campaign
    copy_data_as_paks "$2"
    start_campaign warzone2100-paks "$1"
    stop_game
    if button_is_magenta; then
        fail "the button is magenta without the patch"
    fi
    echo "warzone2100: starts a mission from paks"

    # The first run has made this folder, whose path holds the game's version.
    local mod_folders=(warzone/user/mods/*/autoload)
    make_warzone_patch "$2" "${mod_folders[0]}/patch.wz"
    start_campaign warzone2100-patched "$1"
    wait_for "the patch's button" button_is_magenta
    stop_game
    grep -qF "$patch_greeting" warzone2100-patched.log || fail "the patch's script did not run"
    echo "warzone2100: takes a picture and a script from a patch"
}
