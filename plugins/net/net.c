/* The device's slots: each turns its paths into URLs. */
#include "net.h"
#include "vfs_resident.h"
#include "vfs_table.h"

#define STAT_LASTS_US 2000000

typedef struct NetFile {
    Remote *remote; /* if it is read */
    bool was_statted;
    Upload upload;
} NetFile;

static bool is_fresh(const Remote *remote)
{
    return steady_us(remote->net->host) - remote->asked_us < STAT_LASTS_US;
}

/* Frees what was kept before, unless `wanted` is the URL that it is of and it is still fresh. */
static Remote *swap_statted(Net *net, Remote *kept, const CURLU *wanted)
{
    net->host->lock(net->shared->lock);
    Remote *old = net->statted;
    net->statted = kept;
    net->host->unlock(net->shared->lock);
    if (old && wanted && is_fresh(old) && url_is_same(old->url, wanted))
        return old;
    remote_free(old);
    return NULL;
}

/* Nobody's ~/.aws is read until a bucket is used. */
static VfsStatus resolve(Net *net, const char *path, CURLU **out)
{
    VfsStatus status = url_of_path(&net->settings, path, out);
    return status == VFS_OK && url_is_bucket(*out) ? account_load(&net->settings) : status;
}

static VfsStatus open_for_reading(VfsHandle *file, const CURLU *url)
{
    Net *net = file->layer->state;
    NetFile *state = file->state;
    Remote **remote = &state->remote;
    bool is_exact = file->hints & VFS_EXACT_RANGES;
    bool is_container = (file->hints & VFS_STAYS_OPEN) && !is_exact;
    if (url_ends_in_slash(url))
        return VFS_ERROR_IS_FOLDER;
    VfsStatus status = VFS_OK;
    state->was_statted = is_container && (*remote = swap_statted(net, NULL, url)) != NULL;
    if (!state->was_statted)
        status = remote_ask(net, url, is_exact ? WANT_EXACT : WANT_START_OR_ALL, remote);
    /* A miss is common in an overlay, and not worth a second request. */
    if (status != VFS_ERROR_NOT_FOUND)
        status = kind_confirm(net, url, status, *remote);
    file->is_remote = true;
    file->block_bytes = BLOCK_BYTES;
    if (status == VFS_OK)
        status = remote_settle(*remote);
    state->was_statted &= status == VFS_OK;
    return status;
}

static VfsStatus net_open(VfsHandle *file, const char *path)
{
    Net *net = file->layer->state;
    Upload *upload = &((NetFile *)file->state)->upload;
    CURLU *url = NULL;
    VfsStatus status = resolve(net, path, &url);
    if (file->mode != VFS_READ) {
        upload->url = url;
        return status == VFS_OK ? upload_begin(net, upload, file->mode) : status;
    }
    if (status == VFS_OK)
        status = open_for_reading(file, url);
    curl_url_cleanup(url);
    return status;
}

static VfsStatus net_size(VfsHandle *file, uint64_t *out)
{
    const NetFile *state = file->state;
    *out = state->remote ? state->remote->version.size : state->upload.content.size;
    return VFS_OK;
}

static VfsStatus net_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    Remote *remote = ((NetFile *)file->state)->remote;
    if (!remote)
        return VFS_ERROR_ARGUMENT;
    return remote_read(remote, file->defers_checks, offset, buffer, size, got);
}

static void net_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    ahead_notice(((NetFile *)file->state)->remote, offset, size);
}

/* A forked child has the very temporary file that its parent goes on writing to. */
static VfsStatus check_own_upload(const VfsHandle *file)
{
    const Spool *content = &((NetFile *)file->state)->upload.content;
    if (!content->file.is_open || content->process == getpid())
        return VFS_OK;
    return vfs_fail(file->host, VFS_ERROR_UNSUPPORTED,
                    "it was being written before this process was forked; open it anew");
}

static VfsStatus net_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Spool *content = &((NetFile *)file->state)->upload.content;
    VfsStatus status = check_own_upload(file);
    if (status != VFS_OK)
        return status;
    return spool_report(content, spool_write(content, offset, buffer, size));
}

static VfsStatus net_commit(VfsHandle *file)
{
    VfsStatus status = check_own_upload(file);
    if (status != VFS_OK)
        return status;
    swap_statted(file->layer->state, NULL, NULL);
    return upload_commit(file->layer->state, &((NetFile *)file->state)->upload, file->mode);
}

/* A mount that finds a file encrypted or signed closes it, and opens it again through that filter.
 */
static void net_close(VfsHandle *file)
{
    NetFile *state = file->state;
    if (state->was_statted && is_fresh(state->remote))
        swap_statted(file->layer->state, state->remote, NULL);
    else
        remote_free(state->remote);
    spool_clear(&state->upload.content);
    curl_url_cleanup(state->upload.url);
}

static VfsStatus net_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Net *net = layer->state;
    CURLU *url = NULL;
    Remote *file = NULL;
    Want want = detail == VFS_STAT_STORED ? WANT_START : WANT_FACTS;
    VfsStatus status = resolve(net, path, &url);
    if (status == VFS_OK)
        status = kind_look_up(net, url, want, &out->kind, &file);
    curl_url_cleanup(url);

    /* What the server cannot vouch for is new each time. */
    out->version = vfs_new_seed(net->host, out);
    bool is_file = status == VFS_OK && out->kind == VFS_KIND_FILE;
    if (is_file) {
        out->size = file->version.size;
        if (file->version.modified_s < INT64_MAX / 1000000000)
            out->modified_ns = file->version.modified_s * 1000000000;
        out->version = file->trust == TRUST_FULL ? file->stamp : out->version;
    }
    if (is_file && want == WANT_START) {
        swap_statted(net, file, NULL);
    } else {
        swap_statted(net, NULL, NULL);
        remote_free(file);
    }
    return status;
}

static VfsStatus net_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Net *net = layer->state;
    CURLU *url = NULL;
    VfsStatus status = resolve(net, path, &url);
    if (status == VFS_OK && url_is_bucket(url))
        status = bucket_list(net, url, out);
    else if (status == VFS_OK)
        status = dav_list(net, url, out, &(size_t){0});
    curl_url_cleanup(url);
    return status;
}

static VfsStatus change(VfsLayer *layer, const char *path, VfsStatus (*act)(Net *, const CURLU *))
{
    Net *net = layer->state;
    CURLU *url = NULL;
    swap_statted(net, NULL, NULL);
    VfsStatus status = resolve(net, path, &url);
    if (status == VFS_OK)
        status = act(net, url);
    curl_url_cleanup(url);
    return status;
}

static VfsStatus net_make_folder(VfsLayer *layer, const char *path)
{
    return change(layer, path, change_make_folder);
}

static VfsStatus net_remove(VfsLayer *layer, const char *path)
{
    return change(layer, path, change_remove);
}

static VfsStatus net_rename(VfsLayer *layer, const char *from, const char *to)
{
    Net *net = layer->state;
    CURLU *source = NULL;
    CURLU *target = NULL;
    swap_statted(net, NULL, NULL);
    VfsStatus status = resolve(net, from, &source);
    if (status == VFS_OK && (status = resolve(net, to, &target)) == VFS_OK)
        status = change_rename(net, source, target);
    curl_url_cleanup(source);
    curl_url_cleanup(target);
    return status;
}

static VfsStatus net_create(VfsLayer *layer)
{
    Net *net = layer->state;
    net->host = layer->host;
    net->shared = layer->plugin->context;
    VfsStatus status = settings_read(layer, net->shared->engine, &net->settings);
    layer->takes_host_paths = !net->settings.base;
    return status == VFS_OK ? cache_start(layer, &net->cache) : status;
}

static void net_destroy(VfsLayer *layer)
{
    Net *net = layer->state;
    remote_free(net->statted);
    layer->host->release_layer(net->cache.disk);
    settings_free(&net->settings);
}

static VfsMatch net_claim(const char *location)
{
    static const char *const schemes[] = {"http://", "https://", "s3://"};
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        if (curl_strnequal(location, schemes[i], strlen(schemes[i])))
            return VFS_MATCH_CERTAIN;
    return VFS_MATCH_NONE;
}

static const VfsOption options[] = {
    {"url", VFS_OPTION_TEXT, NULL, "the folder that paths start in; without it, paths are URLs"},
    {"user", VFS_OPTION_TEXT, NULL, "for Basic authentication, or a bucket's access key"},
    {"password", VFS_OPTION_SECRET, NULL, "the user's password, or a bucket's secret key"},
    {"password_file", VFS_OPTION_SECRET_FILE, NULL, "a file that holds the password"},
    {"token", VFS_OPTION_SECRET, NULL, "for Bearer authentication, or a bucket's session token"},
    {"token_file", VFS_OPTION_SECRET_FILE, NULL, "a file that holds the token"},
    {"plain_credentials", VFS_OPTION_BOOLEAN, "no", "send those over http to another machine"},
    {"ca_file", VFS_OPTION_HOST_PATH, NULL, "certificates to trust in place of the system's"},
    {"connect_timeout_ms", VFS_OPTION_RANGE, "10000", "1..86400000: how long connecting may take"},
    {"stall_timeout_ms", VFS_OPTION_RANGE, "15000",
     "1..86400000: how long a server may take over 1 KiB"},
    {"retries", VFS_OPTION_RANGE, "3", "0..20: how often a request is repeated"},
    {"retry_delay_ms", VFS_OPTION_RANGE, "250",
     "0..86400000: the first wait before that; it then doubles"},
    {"buffer_size", VFS_OPTION_RANGE, "64M",
     "1M..1G: memory for what is read ahead or was read lately"},
    {"download_limit", VFS_OPTION_RANGE, "4G",
     "1M..: the largest file to fetch whole, where ranges fail"},
    {"cache", VFS_OPTION_HOST_PATH, NULL, "a folder to keep fetched blocks in"},
    {"cache_size", VFS_OPTION_SIZE, "1G", "the most that it holds"},
    {"best_effort", VFS_OPTION_BOOLEAN, "no", "make changes that the server cannot make safe"},
    {"missing_is_403", VFS_OPTION_BOOLEAN, "no",
     "take 403 for \"not found\", as a bucket means it"},
    {"s3_endpoint", VFS_OPTION_TEXT, NULL, "the object store of s3:// URLs, if it is not Amazon's"},
    {"s3_region", VFS_OPTION_TEXT, NULL, "the region of their buckets"},
    {"s3_part_size", VFS_OPTION_RANGE, "64M", "5M..4G: a larger file is uploaded in such parts"},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "net",
    .summary = "files on a web server: HTTP and HTTPS ranges, WebDAV and S3",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Net),
    .handle_bytes = sizeof(NetFile),
    .options = options,
    .create = net_create,
    .destroy = net_destroy,
    .open = net_open,
    .size = net_size,
    .read = net_read,
    .expect = net_expect,
    .write = net_write,
    .commit = net_commit,
    .close = net_close,
    .stat = net_stat,
    .list = net_list,
    .make_folder = net_make_folder,
    .remove = net_remove,
    .rename = net_rename,
    .claim = net_claim,
};

static void stop(VfsPlugin *plugin)
{
    Shared *shared = plugin->context;
    engine_free(shared->engine);
    plugin->host->destroy_lock(plugin->host, shared->lock);
    plugin->host->release(plugin->host, shared);
}

/* libcurl is never cleaned up, since the game or another Vfs may be using it. */
static VfsStatus start(VfsPlugin *plugin)
{
    vfs_stay_resident();
    const VfsHost *host = plugin->host;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return vfs_fail(host, VFS_ERROR_PLUGIN, "libcurl cannot start");
    Shared *shared = plugin->context = vfs_allocate_zeroed(host, 1, sizeof *shared);
    if (!shared)
        return VFS_ERROR_NO_MEMORY;
    plugin->stop = stop;
    shared->engine = engine_new(host);
    shared->lock = host->create_lock(host);
    return shared->engine && shared->lock ? host->add_device(plugin, &device) : VFS_ERROR_NO_MEMORY;
}

VFS_PLUGIN(net, start)
