#!/usr/bin/env bash
# Unpacks Debian's source packages in FOLDER. It uses package lists of its own, so the system needs
# no deb-src line.
# Usage: debian_sources.sh FOLDER PACKAGE...
set -euo pipefail

mkdir -p "$1/lists/partial"
cd "$1"
shift
# shellcheck disable=SC2016 # apt expands these
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Label: Debian' |
    sort -u >sources.list
apt=(apt-get -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
"${apt[@]}" update
"${apt[@]}" source "$@"
