/* Making folders, removing and renaming in an S3 bucket. */
#include "net.h"

#include <curl/mprintf.h>

#define MOST_REPLY_BYTES ((uint64_t)64 << 20)

/* ---- Calls that are answered in XML ---- */

static VfsStatus begin_result(Exchange *exchange)
{
    spool_clear(exchange->context);
    return VFS_OK;
}

/* While a store works it sends white space, which XML does not allow at the very start. */
static VfsStatus take_result(Exchange *exchange, const uint8_t *bytes, size_t size)
{
    Spool *result = exchange->context;
    if (exchange->position + size > MOST_REPLY_BYTES)
        return exchange_fail(exchange, VFS_ERROR_LIMIT, "the reply is past the limit of 64 MiB");
    size_t skipped = 0;
    while (result->size == 0 && skipped < size && bytes[skipped] <= ' ')
        skipped++;
    if (skipped == size)
        return VFS_OK;
    return exchange_spool(exchange, result, bytes + skipped, size - skipped);
}

typedef struct Expectation {
    const VfsHost *host;
    const char *root;
} Expectation;

/* A store that fails after it has sent 200 says so in the body. */
static VfsStatus check_root(void *context, const XmlElement *element)
{
    const Expectation *expected = context;
    if (element->depth > 1 || strcmp(element->local_name, expected->root) == 0)
        return VFS_OK;
    return vfs_fail(expected->host, VFS_ERROR_IO, "the store did not do it: its reply is no %s",
                    expected->root);
}

VfsStatus bucket_call(Exchange *exchange, const char *root, Spool *result)
{
    static const Receiver receiver = {begin_result, take_result, NULL};
    const VfsHost *host = exchange->settings->host;
    exchange->receiver = &receiver;
    exchange->context = result;
    exchange->may_drip = exchange->body != NULL;
    VfsStatus status = change_run(exchange);
    if (status != VFS_OK)
        return status;
    return xml_read(host, spool_as_document(result), check_root, &(Expectation){host, root});
}

/* ---- Changes ---- */

static VfsStatus find_kind(Net *net, const CURLU *url, VfsKind *kind)
{
    Remote *file = NULL;
    VfsStatus status = kind_look_up(net, url, WANT_FACTS, kind, &file);
    remote_free(file);
    return status;
}

static VfsStatus mark_folder(Net *net, const CURLU *url)
{
    BucketFolder folder;
    VfsStatus status = bucket_survey(net, url, NULL, &folder);
    if (status != VFS_OK || folder.exists || url_is_root(url))
        return status;
    CURLU *marker = NULL;
    status = url_as_folder(url, &marker);
    if (status == VFS_OK)
        status = bucket_put(net, marker, &(Spool){0}, NULL);
    curl_url_cleanup(marker);
    return status;
}

VfsStatus bucket_make_folder(Net *net, const CURLU *url)
{
    VfsKind kind = VFS_KIND_FOLDER;
    VfsStatus status = find_kind(net, url, &kind);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    if (status == VFS_OK && kind == VFS_KIND_FILE)
        return VFS_ERROR_EXISTS;
    return mark_folder(net, url);
}

/* A folder would vanish with its last key, and a program that removes a tree does not expect that.
 * Keys that may not list or write still remove, so only the removal decides the result. */
static VfsStatus delete_key(Net *net, const CURLU *url)
{
    VfsStatus status = change_delete(net, url);
    CURLU *parent = NULL;
    if (status == VFS_OK && url_parent(url, &parent) == VFS_OK && !url_is_root(parent))
        (void)mark_folder(net, parent);
    curl_url_cleanup(parent);
    return status;
}

static VfsStatus remove_folder(Net *net, const CURLU *url)
{
    BucketFolder folder;
    VfsStatus status = bucket_survey(net, url, NULL, &folder);
    if (status != VFS_OK)
        return status;
    if (folder.has_entries)
        return VFS_ERROR_NOT_EMPTY;
    if (url_is_root(url))
        return vfs_fail(net->host, VFS_ERROR_UNSUPPORTED, "a bucket itself is never removed");
    CURLU *marker = NULL;
    status = url_as_folder(url, &marker);
    if (status == VFS_OK)
        status = delete_key(net, marker);
    curl_url_cleanup(marker);
    return status;
}

VfsStatus bucket_remove(Net *net, const CURLU *url)
{
    VfsKind kind = VFS_KIND_FILE;
    VfsStatus status = find_kind(net, url, &kind);
    if (status != VFS_OK)
        return status;
    return kind == VFS_KIND_FILE ? delete_key(net, url) : remove_folder(net, url);
}

static VfsStatus copy_key(Net *net, const CURLU *from, const CURLU *to)
{
    char *text = url_text(from, false);
    char *source = text ? curl_maprintf("x-amz-copy-source: /%s", text + strlen("s3://")) : NULL;
    curl_free(text);
    if (!source)
        return VFS_ERROR_NO_MEMORY;
    Spool result = {.host = net->host};
    Exchange exchange = {.settings = &net->settings,
                         .method = "PUT",
                         .url = to,
                         .headers = {source},
                         .body = &(Spool){0}};
    VfsStatus status = bucket_call(&exchange, "CopyObjectResult", &result);
    spool_clear(&result);
    curl_free(source);
    return status;
}

static VfsStatus check_movable(Net *net, const CURLU *url)
{
    VfsKind kind = VFS_KIND_FILE;
    Remote *file = NULL;
    VfsStatus status = kind_look_up(net, url, WANT_FACTS, &kind, &file);
    if (status == VFS_OK && (kind != VFS_KIND_FILE || file->version.size > BUCKET_MOST_PUT_BYTES))
        status = vfs_fail(net->host, VFS_ERROR_UNSUPPORTED,
                          "a bucket can rename only a file, of up to 5 GB");
    remote_free(file);
    return status;
}

VfsStatus bucket_rename(Net *net, const CURLU *from, const CURLU *to)
{
    VfsStatus status = check_movable(net, from);
    if (status != VFS_OK || url_is_same(from, to))
        return status;
    VfsKind replaced = VFS_KIND_FILE;
    status = find_kind(net, to, &replaced);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    if (replaced == VFS_KIND_FOLDER)
        return VFS_ERROR_EXISTS;
    status = copy_key(net, from, to);
    return status == VFS_OK ? delete_key(net, from) : status;
}
