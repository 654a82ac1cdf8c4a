#!/usr/bin/env bash
# Fetches the pairs of pairs.tsv, or those that $VFS_BENCH_PAIRS names, into FOLDER/NAME/old and new.
# Prints each one's name and the size of HDiffPatch's patch. Usage: fetch.sh FOLDER
set -euo pipefail

table=$(dirname "$0")/pairs.tsv
folder=$1
mkdir -p "$folder"
scratch=$(mktemp -d "$(realpath "$folder")/download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# The versions come from several releases of Debian. Lists of our own leave the system's as they are.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$scratch/apt/sources" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$scratch/apt/lists" -o Dir::Cache="$scratch/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@" >&2
}

prepare_apt() {
    [ ! -d "$scratch/apt" ] || return 0
    local mirror release
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    if [ -z "$mirror" ]; then
        echo "apt knows no Debian mirror. Is the package list current (apt-get update)?" >&2
        exit 1
    fi
    mkdir -p "$scratch/apt/lists/partial"
    for release in bookworm bookworm-backports trixie; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main"
    done >"$scratch/apt/sources"
    private_apt update
}

# fetch_version PACKAGE PATH_IN_IT TARGET
fetch_version() {
    [ ! -d "$3" ] || return 0
    echo "Fetching $1" >&2
    local package=$scratch/package
    rm -rf "$package"
    mkdir -p "$package" "$(dirname "$3")"
    if [[ $1 == deb:* ]]; then
        prepare_apt
        (cd "$package" && private_apt download "${1#deb:}")
        dpkg-deb -x "$package"/*.deb "$package"
    else
        (cd "$package" && npm pack --silent "${1#npm:}" >/dev/null)
        tar xf "$package"/*.tgz -C "$package"
    fi
    local content=$package/$2
    if [ -f "$content" ]; then
        mkdir "$package/alone"
        mv "$content" "$package/alone"
        content=$package/alone
    fi
    find "$content" -type l -delete
    mv "$content" "$3"
}

while IFS=$'\t' read -r -u 3 name old old_path new new_path hdiffpatch_bytes; do
    [[ $name != \#* && " ${VFS_BENCH_PAIRS:-$name} " == *" $name "* ]] || continue
    fetch_version "$old" "$old_path" "$folder/$name/old"
    fetch_version "$new" "$new_path" "$folder/$name/new"
    echo "$name $hdiffpatch_bytes"
done 3<"$table"
