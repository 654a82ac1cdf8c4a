# Starts SuperTux from a slow site before its download ends, and then again with no site.
# shellcheck shell=bash

supertux_data=/usr/share/games/supertux2
site_port=8080 # in the game's own network, where nothing else listens

# write_download_configs PREFIX: the drop-in takes the vfs.conf in its own folder, so it is copied.
write_download_configs() {
    mkdir -p download/drop-in
    cp "$1"/lib/vfs-physfs/libphysfs.so* download/drop-in
    cat >download/drop-in/vfs.conf <<END
[plugins]
path = $1/lib/vfs
load = disk, pak, zstd, lz4, net, update

[device update]
site = http://127.0.0.1:$site_port
folder = $PWD/download/player

[mount game]
source = update://*.vfs
END
    # The rate is that of one request, and small ones would otherwise pass unslowed.
    cat >download/nginx.conf <<END
daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
events {}
http {
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {
        listen 127.0.0.1:$site_port; root site; access_log requests.log;
        output_buffers 1 16k; limit_rate 1m;
    }
}
END
}

# start_from_site RUN PREFIX online|offline
# An empty folder covers the game's own files. nginx runs in the game's network, and ends with it.
start_from_site() {
    # shellcheck disable=SC2016 # the inner shell expands these
    start_game "$1" "$PWD/download/drop-in:$2/lib" unshare --map-root-user --mount --net sh -ec '
        mount -t tmpfs none "$1"
        ip link set lo up
        if [ "$2" = online ]; then
            setpriv --pdeathsig KILL /usr/sbin/nginx -p download/ -c nginx.conf -e stderr &
            until [ -s download/nginx.pid ]; do kill -0 $!; sleep 0.1; done
        fi
        exec supertux2 --renderer sdl' sh "$supertux_data" "$3"
    wait_for "the menu, $3" looks_like supertux "$1" supertux-physicsfs.ppm
    check_library_folder "$PWD/download/drop-in"
    stop_game
}

served_bytes() {
    awk '{ bytes += $10 } END { printf "%.0f", bytes }' download/requests.log
}

# check_supertux_download PREFIX: follows compare_menus, whose picture it uses.
check_supertux_download() {
    local vfs=$1/bin/vfs
    rm -rf download
    write_download_configs "$1"
    # Debian's links lead out of the folder, to the system's fonts.
    cp -rL "$supertux_data" download/build
    "$vfs" -q publish download/build download/site || fail "cannot publish SuperTux"
    rm -r download/build

    new_home supertux-download
    start_from_site supertux-online "$1" online
    if compgen -G 'download/player/*.vfs' >/dev/null; then
        fail "the download ended before the menu showed"
    fi
    echo "supertux: starts from a URL after $(served_bytes) of" \
        "$(stat -c %s download/site/*.vfs) bytes"

    start_from_site supertux-offline "$1" offline
    echo "supertux: starts again with the server stopped"
}
