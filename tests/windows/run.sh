#!/usr/bin/env bash
# Cross-builds for Windows in FOLDER, and tests the result under Wine. ./dev test-windows runs it.
# Usage: run.sh SOURCES FOLDER LINUX_VFS [NAME]
set -euo pipefail

sources=$1
folder=$2
linux_vfs=$3
only=${4:-}

target=x86_64-w64-mingw32
libraries=$folder/libraries
build=$folder/build
programs=$folder/install/bin
plugins=(disk memory debug pak zip idtech zstd lz4 lzma gzip bzip2 crypto nocase net archive update)
jobs=$(getconf _NPROCESSORS_ONLN)
work=$(mktemp -d)
nginx_process=
url=
secure_url=

export LC_ALL=C.UTF-8 WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
export no_proxy=127.0.0.1
unset DISPLAY VFS_CONFIG

say() {
    printf '\n==> %s\n' "$*" >&2
}

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# Shows a command's output only if it fails. Not through a pipe, which Wine's services would hold.
quietly() {
    local log
    log=$(mktemp -p "$work")
    "$@" >"$log" 2>&1 || fail "$(cat "$log")"
}

clean_up() {
    [ -z "$nginx_process" ] || kill "$nginx_process" || true
    wineserver --kill || true # that of WINEPREFIX alone
    rm -rf "$work"
}
trap clean_up EXIT

install() {
    if ! cmp -s "$sources/tests/windows/libraries.sh" "$libraries/made-by"; then
        say "Installing the libraries for Windows"
        quietly "$sources/tests/windows/libraries.sh" "$libraries"
        cp "$sources/tests/windows/libraries.sh" "$libraries/made-by"
    fi
    mkdir -p "$WINEPREFIX"
    wineserver --kill || true
    quietly wineserver --persistent
    quietly wineboot
    mkdir -p "$WINEPREFIX/dosdevices/unc/server/share"
}

make_here() {
    make --silent --no-print-directory -j "$jobs" -C "$build" "$@"
}

# libtool would refuse the import libraries of Microsoft's compiler, and start Wine for each path.
cross_build() {
    say "Building for Windows"
    mkdir -p "$build"
    [ -f "$build/Makefile" ] || (cd "$build" && quietly "$sources/configure" --host=$target \
        --prefix="$folder/install" --enable-werror --disable-lto CFLAGS=-O1 \
        CPPFLAGS="-isystem $libraries/include" LDFLAGS="-L$libraries/lib" \
        PKG_CONFIG=pkg-config PKG_CONFIG_LIBDIR="$libraries/lib/pkgconfig" \
        lt_cv_deplibs_check_method=pass_all lt_cv_to_host_file_cmd=func_convert_file_noop)
    quietly make_here check TESTS=
    quietly make_here install
    cp -lf "$libraries"/bin/*.dll "$programs"
    cp -lf "$programs"/*.dll "$build/tools/.libs"
    cp -lf "$programs"/*.dll "$build/tests/.libs"
}

exports_of() {
    $target-objdump -p "$1" | sed -n '/Ordinal\/Name Pointer/,/^$/s/^\t\[ *[0-9]*\] //p' | sort
}

# Short of a library, libtool makes a static archive and still succeeds.
check_dlls() {
    say "Checking the DLLs and what they export"
    local plugin
    for plugin in "${plugins[@]}"; do
        [ -f "$programs/plugins/$plugin.vfs.dll" ] || fail "$plugin.vfs.dll was not built"
        [ "$(exports_of "$programs/plugins/$plugin.vfs.dll")" = vfs_plugin_entry ] ||
            fail "$plugin.vfs.dll must export vfs_plugin_entry alone"
    done
    diff <(sed -n 's/^VFS_API [^(]*\b\(vfs_[a-z_]*\)(.*/\1/p' "$sources"/include/vfs*.h | sort) \
        <(exports_of "$programs/libvfs-0.dll") ||
        fail "libvfs-0.dll must export the public API alone"
}

# Prints the DLLs that the file needs, also through others, and that are not part of Windows.
needs_of() {
    local name
    for name in $($target-objdump -p "$1" | sed -n 's/.*DLL Name: \(.*\)/\L\1/p'); do
        [ -f "$libraries/bin/$name" ] || continue
        echo "$name"
        needs_of "$libraries/bin/$name"
    done
}

# Wine has its own vcruntime140.dll, so running would not show that it is missing.
check_documented_needs() {
    local file name row
    for file in "$programs"/{libvfs-0.dll,vfs.exe,plugins/*.dll,../lib/vfs-physfs/physfs.dll}; do
        row=$(grep "^|[^|]*\`${file##*/}\`" "$sources/docs/guides/windows.md" || true)
        for name in $(needs_of "$file" | sed 's/^\(icu[a-z]*\)[0-9]*/\1*/' | sort -u); do
            [[ $row == *"\`$name\`"* ]] || fail "docs/guides/windows.md must say that ${file##*/} needs $name"
        done
    done
}

run_suites() {
    say "Testing under Wine"
    TMPDIR=$work VFS_TEST_ONLY=$only VFS_TEST_STRIDE=${VFS_TEST_STRIDE:-97} \
        VFS_TEST_THINNING=${VFS_TEST_THINNING:-23} \
        VFS_TEST_SERVER=$url VFS_TEST_SECURE_SERVER=$secure_url \
        VFS_TEST_SHARE='\\server\share' wine "$build/tests/.libs/run-tests.exe"
}

# The installed folder, which finds its vfs.conf and its plugins wherever it is.
windows_vfs() {
    wine "$work/moved é/vfs.exe" "$@"
}

make_game() {
    mkdir -p game/{empty,"é 🐸"/deep}
    cp -r "$sources/core" game/code
    cp "$libraries/bin/zlib1.dll" "game/é 🐸/deep/Binary"
    printf 'a\r\nb\n\032' >game/line-ends
    touch game/nothing
}

# extracts_the_game COMMAND...
extracts_the_game() {
    rm -rf out
    "$@" -q extract out && diff -r game out
}

# The same bytes cannot be asked of a codec, since the two sides have different versions of it.
exchange_with_linux() {
    say "Exchanging files with Linux"
    local codec rules=(--codec zstd --codec 'code/[a-d]*=lz4' --codec 'code/[e-m]*=lzma'
        --codec 'code/[n-r]*=gzip' --codec 'code/os/*=bzip2')
    "$linux_vfs" -q pack game linux.vfs --codec none
    windows_vfs -q pack game windows.vfs --codec none
    cmp linux.vfs windows.vfs
    "$linux_vfs" -q pack game linux.vfs "${rules[@]}"
    windows_vfs -q pack game windows.vfs "${rules[@]}"
    extracts_the_game windows_vfs -m linux.vfs
    extracts_the_game "$linux_vfs" -m windows.vfs

    (cd game && zip -qr ../linux.zip .)
    extracts_the_game windows_vfs -m linux.zip

    local stack=(-o crypto.key_file=key -d zstd:crypto:disk)
    windows_vfs -q keygen key
    windows_vfs "${stack[@]}" put save <linux.zip
    "$linux_vfs" "${stack[@]}" cat save | cmp - linux.zip
    for codec in zstd:zstd lz4:lz4 lzma:xz gzip:gzip bzip2:bzip2; do
        "${codec#*:}" <game/code/create.c >theirs
        windows_vfs -d "${codec%:*}:disk" put -a theirs <game/line-ends
        "${codec#*:}" -d <theirs | cmp - <(cat game/code/create.c game/line-ends)
    done
}

read_archives() {
    say "Reading 7z, tar and ISO"
    local archive
    (cd game && 7zz a -bso0 -bsp0 ../game.7z .)
    tar -cf pax.tar -C game --format pax .
    tar -czf gnu.tar.gz -C game --format gnu .
    bsdtar -cf game.iso -C game --format iso9660 .
    for archive in game.7z pax.tar gnu.tar.gz game.iso; do
        extracts_the_game windows_vfs -m $archive
    done
}

# Serves the current folder at `url` and `secure_url`. nginx writes its process id once it listens,
# and ends if a port is taken.
start_nginx() {
    local port
    quietly openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem
    for port in $(shuf -i 20000-30000 -n 5); do
        cat >nginx.conf <<END
load_module /usr/lib/nginx/modules/ngx_http_dav_ext_module.so;
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_max_body_size 0; client_body_temp_path tmp; proxy_temp_path tmp;
    fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {
        listen 127.0.0.1:$port; root .;
        listen 127.0.0.1:$((port + 1)) ssl; ssl_certificate server.pem; ssl_certificate_key server.key;
        dav_methods PUT DELETE MKCOL MOVE; dav_ext_methods PROPFIND OPTIONS;
        location /whole/ { alias ./; max_ranges 0; }
    }
}
END
        /usr/sbin/nginx -p "$PWD/" -c nginx.conf -e stderr &
        nginx_process=$!
        while [ ! -f nginx.pid ] && kill -0 $nginx_process 2>/dev/null; do sleep 0.05; done
        url=http://127.0.0.1:$port
        secure_url=https://127.0.0.1:$((port + 1))
        [ ! -f nginx.pid ] || return 0
    done
    nginx_process=
    fail "nginx did not start"
}

use_a_server() {
    say "Reading from and writing to nginx"
    extracts_the_game windows_vfs -o net.cache=cache -m "$url/linux.vfs"
    extracts_the_game windows_vfs -m "$url/whole/linux.zip"
    extracts_the_game windows_vfs -o "net.url=$url/game" -d net
    windows_vfs -d net put "$url/uploaded" <linux.zip
    cmp uploaded linux.zip
}

publish_and_update() {
    say "Publishing and updating"
    windows_vfs -q publish game site
    windows_vfs -q update "$url/site" data
    extracts_the_game windows_vfs -m 'data/*.vfs'
    echo "a new line" >>game/code/create.c
    "$linux_vfs" -q publish game site
    windows_vfs -q update "$url/site" data
    extracts_the_game windows_vfs -m 'data/*.vfs'
}

play_on_the_drop_in() {
    say "Playing on the drop-in PhysicsFS"
    local drop_in=$folder/install/lib/vfs-physfs
    cp -r "$programs" "player é"
    cp "$drop_in"/*.dll "player é"
    diff <(echo '#include <physfs.h>' | cc -E - | grep visibility | grep -o 'PHYSFS_[A-Za-z0-9]*(' |
        tr -d '(' | { cat && echo PHYSFS_setRoot; } | sort -u) <(exports_of "$drop_in/physfs.dll") ||
        fail "physfs.dll must export PhysicsFS's calls alone"
    $target-gcc -isystem "$libraries/include" "$sources/tests/physfs/small_game.c" \
        -L"$drop_in" -lphysfs -o "player é/game.exe"
    "$sources/tests/physfs/small_game.sh" "$linux_vfs" "player é" wine game.exe
}

# cert-dcl16-c objects to the numbers in MinGW's own macros.
analyse() {
    say "clang-tidy"
    { make_here print-lint-flags && echo --target=$target; } >"$build/compile_flags.txt"
    find "$sources"/{adapters,core,async,compose,edit,manage,plugins,tools,tests} -name '*.c' \
        \( -name 'windows*' -o -path '*/tests/windows/*' \) -print0 |
        quietly xargs -0 -P "$jobs" -n 1 clang-tidy --quiet --extra-arg=-fno-caret-diagnostics \
            --checks=-cert-dcl16-c -p "$build"
}

install
cross_build
check_dlls
check_documented_needs
cd "$work"
start_nginx
run_suites
[ -z "$only" ] || exit 0
cp -r "$programs" "moved é"
make_game
exchange_with_linux
read_archives
use_a_server
publish_and_update
play_on_the_drop_in
analyse
