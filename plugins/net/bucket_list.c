/* Lists an S3 bucket. It has only keys, so a folder is what some keys start with, or an empty
 * object whose key ends in a slash: its marker. */
#include "bucket_page.h"
#include "net.h"

#include <curl/mprintf.h>

#define MOST_PAGES 100000

typedef struct Listing {
    Net *net;
    VfsListBuilder *out; /* or NULL, to find only whether the folder has anything */
    BucketFolder *folder;
    char prefix[XML_MOST_TEXT_BYTES + 1];
} Listing;

/* The query's fields are in the order of the alphabet, since libcurl 7.88 signs them unsorted. */
static VfsStatus fetch_page(Listing *listing, const CURLU *root, const char *token, Spool *page)
{
    char *prefix = curl_easy_escape(NULL, listing->prefix, 0);
    if (!prefix)
        return VFS_ERROR_NO_MEMORY;
    CURLU *url = NULL;
    VfsStatus status =
        url_with_query(root, &url, "%s%s%sdelimiter=%%2F&encoding-type=url&list-type=2%s&prefix=%s",
                       token ? "continuation-token=" : "", token ? token : "", token ? "&" : "",
                       listing->out ? "" : "&max-keys=2", prefix);
    Exchange exchange = {.settings = &listing->net->settings, .method = "GET", .url = url};
    if (status == VFS_OK)
        status = bucket_call(&exchange, "ListBucketResult", page);
    curl_url_cleanup(url);
    curl_free(prefix);
    return status;
}

/* Replaces `*token` with that of the next page, or with NULL after the last. */
static VfsStatus read_page(Listing *listing, const CURLU *root, char **token)
{
    const Net *net = listing->net;
    Spool body = {.host = net->host};
    VfsStatus status = fetch_page(listing, root, *token, &body);
    BucketPage page = {.prefix = listing->prefix,
                       .token = *token,
                       .document = spool_as_document(&body),
                       .out = listing->out,
                       .escapes_names = !net->settings.base};
    if (status == VFS_OK)
        status = bucket_page_parse(net->host, &page);
    spool_clear(&body);
    listing->folder->exists |= page.has_marker || page.has_entries;
    listing->folder->has_entries |= page.has_entries;
    curl_free(*token);
    *token = NULL;
    if (page.is_truncated)
        *token = page.next_token;
    else
        curl_free(page.next_token);
    return status;
}

static VfsStatus read_pages(Listing *listing, const CURLU *root, char **token)
{
    for (int page = 0; page < MOST_PAGES; page++) {
        VfsStatus status = read_page(listing, root, token);
        bool knows_enough = !listing->out && listing->folder->has_entries;
        if (status != VFS_OK || !*token || knows_enough)
            return status;
    }
    return vfs_fail(listing->net->host, VFS_ERROR_LIMIT,
                    "the listing is past the limit of %d pages", MOST_PAGES);
}

static VfsStatus set_prefix(Listing *listing, const CURLU *url)
{
    CURLU *folder = NULL;
    char *path = NULL;
    VfsStatus status = url_as_folder(url, &folder);
    if (status == VFS_OK && curl_url_get(folder, CURLUPART_PATH, &path, 0) != CURLUE_OK)
        status = VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        bucket_unescape(path + 1, listing->prefix);
    curl_free(path);
    curl_url_cleanup(folder);
    return status;
}

VfsStatus bucket_survey(Net *net, const CURLU *url, VfsListBuilder *out, BucketFolder *folder)
{
    *folder = (BucketFolder){0};
    Listing *listing = vfs_allocate_zeroed(net->host, 1, sizeof *listing);
    if (!listing)
        return VFS_ERROR_NO_MEMORY;
    listing->net = net;
    listing->out = out;
    listing->folder = folder;
    CURLU *root = NULL;
    char *token = NULL;
    VfsStatus status = set_prefix(listing, url);
    if (status == VFS_OK)
        status = url_root(url, &root);
    if (status == VFS_OK)
        status = read_pages(listing, root, &token);
    curl_url_cleanup(root);
    curl_free(token);
    net->host->release(net->host, listing);
    return status;
}

VfsStatus bucket_list(Net *net, const CURLU *url, VfsListBuilder *out)
{
    BucketFolder folder;
    VfsStatus status = bucket_survey(net, url, out, &folder);
    if (status != VFS_OK || folder.exists || url_ends_in_slash(url))
        return status;
    Remote *file = NULL;
    status = remote_ask(net, url, WANT_FACTS, &file);
    remote_free(file);
    return status == VFS_OK ? VFS_ERROR_NOT_FOLDER : status;
}
