#!/usr/bin/env bash
# Saves, lists, reads, removes, publishes and updates through real servers on loopback: nginx with
# HTTP/1.1 and with HTTP/2, Apache with mod_dav, and MinIO as an S3 store.
# Usage: hosts.sh PREFIX MINIO
set -euo pipefail

PATH=$1/bin:$PATH:/usr/sbin
minio=$2
work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || :; wait; rm -rf "$work"' EXIT
chmod 755 "$work" # Apache will not serve as root
cd "$work"
unset VFS_CONFIG "${!AWS_@}"
export HOME=$work

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect WANTED COMMAND...
expect() {
    local wanted=$1 got
    shift
    got=$("$@" | xargs)
    [ "$got" = "$wanted" ] || fail "$* gave \"$got\", not \"$wanted\""
}

# refuses WORDS COMMAND...
refuses() {
    local words=$1 said
    shift
    if said=$("$@" 2>&1); then
        fail "$* succeeded"
    fi
    [[ $said == *"$words"* ]] || fail "$* said \"$said\", without \"$words\""
}

# ---- What every server must do ----

# expect_update ROUTE BUILD PLAYER URL VFS_COMMAND...
expect_update() {
    local route=$1 build=$2 player=$3 url=$4 said
    shift 4
    said=$("$@" update "$url" "$player" --json)
    [[ $said == *"\"route\":\"$route\""* ]] || fail "$player was updated as $said, not by $route"
    vfs -q diff "$player/*.vfs" "$build" || fail "$player does not have $build"
    vfs -q verify "$player"/*.vfs >/dev/null
}

# try_updates URL VFS_COMMAND...
try_updates() {
    local url=$1
    shift
    rm -rf keen late
    refuses "nothing is published" "$@" update "$url" keen
    "$@" publish game "$url"
    expect_update full game keen "$url" "$@"
    cp -r keen late

    "$@" publish game-2 "$url"
    expect_update patch game-2 keen "$url" "$@"
    expect_update none game-2 keen "$url" "$@"

    # The late player's release is dropped, and has no patch.
    "$@" publish game-3 "$url" --patches 1 --keep 2
    expect "000002 000003" releases_at "$url" "$@"
    expect_update patch game-3 keen "$url" "$@"
    expect_update full game-3 late "$url" "$@"

    printf damage | dd of="$(echo late/*.vfs)" bs=1 seek=5000000 conv=notrunc status=none
    expect_update none game-3 late "$url" "$@" --repair

    rm -rf playing
    "$@" -o "update.site=$url" -o update.folder=playing -m 'update://*.vfs' cat large |
        cmp - game-3/large
}

# try_signed_site URL VFS_COMMAND...: publishing needs no best_effort, even on nginx.
try_signed_site() {
    local url=$1
    shift
    local publish=("$@" -o net.best_effort=no -o signed.key_file=release.key -d signed:net publish)
    local update=("$@" -o signed.key_file=release.key.pub update "$url" signed)
    rm -rf signed
    "${publish[@]}" game "$url"
    "${update[@]}"
    "${publish[@]}" game-2 "$url" --keep 1
    "${update[@]}"
    vfs -q -o signed.key_file=release.key.pub diff 'signed/*.vfs' game-2
}

# releases_at URL VFS_COMMAND...
releases_at() {
    "${@:2}" -m "$1/" ls | grep '^release-' | cut -d- -f2 | sort -u
}

# try_host NAME URL [VFS_OPTION]... The URL is of an empty folder, and has no slash at the end.
try_host() {
    local name=$1 url=$2
    shift 2
    local vfs=(vfs -q "$@")
    local net=("${vfs[@]}" -o "net.url=$url" -d net)
    local odd='50% of a+b & é#'

    echo old | "${net[@]}" put saves/slot
    echo new | "${net[@]}" put saves/slot
    echo odd | "${net[@]}" put "saves/$odd"
    "${net[@]}" put saves/empty </dev/null
    expect new "${net[@]}" cat saves/slot saves/empty
    expect "$odd empty slot" "${net[@]}" ls saves
    "${net[@]}" mv "saves/$odd" "moved/$odd/file"
    expect file "${net[@]}" ls "moved/$odd"
    expect odd "${vfs[@]}" -m "$url/moved" cat "$odd/file"
    refuses "not found" "${net[@]}" cat saves/absent
    refuses "not empty" "${net[@]}" rm saves

    "${vfs[@]}" pack game "$url/game.vfs"
    "${vfs[@]}" verify "$url/game.vfs" >/dev/null
    "${vfs[@]}" -m "$url/*.vfs" cat large | cmp - game/large

    "${net[@]}" mkdir made
    expect "game.vfs made/ moved/ saves/" "${net[@]}" ls
    "${net[@]}" rm game.vfs made saves/slot saves/empty saves "moved/$odd/file" "moved/$odd" moved
    expect "" "${net[@]}" ls

    try_updates "$url/published" "${vfs[@]}"
    try_signed_site "$url/signed" "${vfs[@]}"
    echo "$name: passed"
}

# ---- The servers ----

is_listening() {
    grep -Eq ":$(printf %04X "$1") 0+:0000 0A" /proc/net/tcp*
}

# Below the ports that the system hands out.
free_port() {
    local port=$((20000 + RANDOM % 10000))
    if is_listening "$port"; then free_port; else echo "$port"; fi
}

# run_server PORT COMMAND...
run_server() {
    local port=$1
    shift
    "$@" >"$port.log" 2>&1 &
    servers+=($!)
    until is_listening "$port"; do
        kill -0 $! 2>/dev/null || fail "$1 did not start: $(cat "$port.log")"
        sleep 0.1
    done
}

# start_nginx PORT LISTEN_FLAGS DIRECTIVES
start_nginx() {
    mkdir -p "nginx-$1/site"
    cat >"nginx-$1.conf" <<END
load_module /usr/lib/nginx/modules/ngx_http_dav_ext_module.so;
daemon off; master_process off; pid nginx-$1.pid;
events {}
http {
    access_log off; client_max_body_size 0;
    client_body_temp_path nginx.tmp; proxy_temp_path nginx.tmp; fastcgi_temp_path nginx.tmp;
    uwsgi_temp_path nginx.tmp; scgi_temp_path nginx.tmp;
    server {
        listen 127.0.0.1:$1 $2; root nginx-$1; $3
        dav_methods PUT DELETE MKCOL MOVE; dav_ext_methods PROPFIND OPTIONS;
    }
}
END
    run_server "$1" nginx -p "$work/" -c "nginx-$1.conf" -e stderr
}

start_apache() {
    mkdir -p apache/files/site
    chmod -R a+rwX apache
    local module
    for module in mpm_event authz_core dav dav_fs; do
        echo "LoadModule ${module}_module /usr/lib/apache2/modules/mod_$module.so"
    done >apache.conf
    cat >>apache.conf <<END
ServerName 127.0.0.1
Listen 127.0.0.1:$1
User #65534
Group #65534
PidFile apache.pid
ErrorLog /dev/stderr
DavLockDB $work/apache/locks
DocumentRoot $work/apache/files
<Directory $work/apache/files>
    Dav On
</Directory>
END
    run_server "$1" apache2 -X -d "$work" -f apache.conf
}

# By default MinIO listens everywhere, opens a console, and asks its maker for updates.
start_minio() {
    mkdir -p minio/bucket
    run_server "$1" env -i HOME="$work" MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off \
        MINIO_ROOT_USER="$AWS_ACCESS_KEY_ID" MINIO_ROOT_PASSWORD="$AWS_SECRET_ACCESS_KEY" \
        "$minio" server --quiet --address "127.0.0.1:$1" minio
    curl --silent --fail --noproxy '*' --retry 30 --retry-delay 1 --output /dev/null \
        "http://127.0.0.1:$1/minio/health/cluster"
}

mkdir game
head -c 12000000 /dev/urandom >game/large
cp -r game game-2
echo news >game-2/news
cp -r game game-3
echo more >>game-3/large
vfs -q keygen --sign release.key

# nginx heeds no conditions on a PUT, and lists no names that start with a dot.
port=$(free_port)
start_nginx "$port" "" ""
try_host nginx "http://127.0.0.1:$port/site" -o net.best_effort=yes

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
port=$(free_port)
start_nginx "$port" "ssl http2" \
    "ssl_certificate certificate.pem; ssl_certificate_key key.pem; if (\$http2 = '') { return 505; }"
try_host "nginx with HTTP/2" "https://127.0.0.1:$port/site" -o net.best_effort=yes \
    -o "net.ca_file=$work/certificate.pem"

port=$(free_port)
start_apache "$port"
try_host Apache "http://127.0.0.1:$port/site"

port=$(free_port)
export AWS_ENDPOINT_URL=http://127.0.0.1:$port
export AWS_ACCESS_KEY_ID=made-up-key AWS_SECRET_ACCESS_KEY=made-up/secret+key
start_minio "$port"
try_host MinIO s3://bucket/site -o net.s3_part_size=5M
refuses "secret key is wrong" env AWS_SECRET_ACCESS_KEY=wrong vfs -d net ls s3://bucket/
