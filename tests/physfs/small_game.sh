#!/usr/bin/env bash
# Has a build of small_game.c, which is in FOLDER, read a zip and a pak and keep its saves.
# Usage: small_game.sh VFS FOLDER COMMAND...
set -euo pipefail

vfs=$1
cd "$2"
game=("${@:3}")

mkdir assets save
printf packed >assets/a
"$vfs" -q pack assets data.vfs --codec none
printf zipped >b
zip -q0 data.zip b

# play ENDING TEXT FILES_AT_START
play() {
    "${game[@]}" "$1" "$2" >shown
    diff shown <(printf %s "a=packed b=zipped $3")
}

play close first ""
play close second "log=+ slot-é=first! "
play crash half "log=++ slot-é=second! "
play exit last "log=+++ slot-é=second! "
play close again "log=++++ slot-é=last "
diff <(ls -A save) <(printf '%s\n' log slot-é)
