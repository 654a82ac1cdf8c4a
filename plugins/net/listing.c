/* Asks a WebDAV server (RFC 4918) what a URL is, and what a folder holds. */
#include "multistatus.h"
#include "net.h"

#define MOST_REPLY_BYTES ((uint64_t)1 << 30)

static VfsStatus check_size(Exchange *exchange, uint64_t bytes)
{
    if (bytes <= MOST_REPLY_BYTES || bytes == UNKNOWN_SIZE)
        return VFS_OK;
    return exchange_fail(exchange, VFS_ERROR_LIMIT, "the listing is past the limit of 1 GiB");
}

static VfsStatus begin_reply(Exchange *exchange)
{
    spool_clear(exchange->context);
    if (exchange->reply.code == 207)
        return check_size(exchange, exchange->reply.body_bytes);
    return exchange_fail(exchange, VFS_ERROR_UNSUPPORTED, "no WebDAV");
}

static VfsStatus take_reply(Exchange *exchange, const uint8_t *bytes, size_t size)
{
    VfsStatus status = check_size(exchange, exchange->position + size);
    return status == VFS_OK ? exchange_spool(exchange, exchange->context, bytes, size) : status;
}

static VfsStatus lack_webdav(const Net *net, long code)
{
    return vfs_fail(net->host, VFS_ERROR_UNSUPPORTED,
                    "the server allows no WebDAV here (it answers PROPFIND with %ld), so files "
                    "can be read by name but not listed",
                    code);
}

/* Object stores and CDNs refuse the method with 400, 403 or a code of their own. */
static bool refuses_method(VfsStatus status, long code)
{
    if (status == VFS_ERROR_UNSUPPORTED || code == 403)
        return true;
    return code / 100 == 4 && code != 429 && status == VFS_ERROR_IO;
}

static bool is_top(const Net *net, const CURLU *url)
{
    const CURLU *base = net->settings.base;
    return base && (url_is_same(url, base) || url_is_folder_of(url, base));
}

/* `*answered`, for curl_free, is the URL that answered, which a redirect may have changed. */
static VfsStatus fetch(Net *net, const CURLU *url, const char *depth, Spool *reply, char **answered)
{
    static const Receiver receiver = {begin_reply, take_reply, NULL};
    static const char question[] = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<propfind "
                                   "xmlns=\"DAV:\"><prop><resourcetype/></prop></propfind>\n";
    Exchange exchange = {.settings = &net->settings,
                         .method = "PROPFIND",
                         .url = url,
                         .headers = {depth, "Content-Type: application/xml; charset=utf-8"},
                         .body = &(Spool){.size = strlen(question), .bytes = vfs_unconst(question)},
                         .receiver = &receiver,
                         .context = reply};
    VfsStatus status = engine_run(&exchange);
    *answered =
        status == VFS_OK ? url_text(exchange.reached ? exchange.reached : url, false) : NULL;
    exchange_clear(&exchange);
    long code = exchange.reply.code;
    bool is_refused = refuses_method(status, code);
    /* A 400 or a 403 may be about one path alone, unless that path is the top. */
    bool is_for_all = status == VFS_ERROR_UNSUPPORTED || is_top(net, url);
    if (status == VFS_OK || (is_refused && is_for_all))
        remember(net, &net->has_webdav, status == VFS_OK);
    if (is_refused)
        return lack_webdav(net, code);
    return status == VFS_OK && !*answered ? VFS_ERROR_NO_MEMORY : status;
}

static VfsStatus ask(Net *net, const CURLU *url, const char *depth, VfsListBuilder *out,
                     VfsKind *kind, size_t *other_count)
{
    Spool body = {.host = net->host};
    char *answered = NULL;
    VfsStatus status = fetch(net, url, depth, &body, &answered);
    Multistatus reply = {.url = answered,
                         .document = spool_as_document(&body),
                         .out = out,
                         .escapes_names = !net->settings.base};
    if (status == VFS_OK)
        status = multistatus_parse(net->host, &reply);
    *kind = reply.kind;
    *other_count = reply.other_count;
    curl_free(answered);
    spool_clear(&body);
    return status;
}

VfsStatus dav_guess_kind(Net *net, const CURLU *url, VfsKind *out)
{
    return ask(net, url, "Depth: 0", NULL, out, &(size_t){0});
}

/* Some static hosts answer every PROPFIND with 404. It means "not found" only from a server that
 * does answer for some folder further up. */
static VfsStatus confirm_missing(Net *net, const CURLU *url)
{
    if (net->has_webdav == FINDING_YES)
        return vfs_fail(net->host, VFS_ERROR_NOT_FOUND, "not found");
    if (url_is_root(url))
        return lack_webdav(net, 404);
    CURLU *parent = NULL;
    VfsStatus status = url_parent(url, &parent);
    if (status == VFS_OK)
        status = dav_kind(net, parent, &(VfsKind){0});
    curl_url_cleanup(parent);
    if (status == VFS_OK)
        return vfs_fail(net->host, VFS_ERROR_NOT_FOUND, "not found");
    if (status != VFS_ERROR_UNSUPPORTED && status != VFS_ERROR_DENIED)
        return status;
    if (is_top(net, url))
        remember(net, &net->has_webdav, false);
    return lack_webdav(net, 404);
}

VfsStatus dav_kind(Net *net, const CURLU *url, VfsKind *out)
{
    VfsStatus status = dav_guess_kind(net, url, out);
    return status == VFS_ERROR_NOT_FOUND ? confirm_missing(net, url) : status;
}

VfsStatus dav_list(Net *net, const CURLU *url, VfsListBuilder *out, size_t *count)
{
    CURLU *folder = NULL;
    VfsKind kind = VFS_KIND_FOLDER;
    VfsStatus status = url_as_folder(url, &folder);
    if (status == VFS_OK)
        status = ask(net, folder, "Depth: 1", out, &kind, count);
    if (status == VFS_ERROR_NOT_FOUND)
        status = confirm_missing(net, folder);
    curl_url_cleanup(folder);
    return status == VFS_OK && kind != VFS_KIND_FOLDER ? VFS_ERROR_NOT_FOLDER : status;
}
