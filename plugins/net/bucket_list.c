/* Lists an S3 bucket. It has only keys, so a folder is what some keys start with, or an empty
 * object whose key ends in a slash: its marker. */
#include "net.h"

#include <curl/mprintf.h>

#define MOST_PAGES 100000

typedef struct Listing {
    Net *net;
    VfsListBuilder *out; /* or NULL, to find only whether the folder has anything */
    BucketFolder *folder;
    char prefix[XML_MOST_TEXT_BYTES + 1];
    size_t prefix_bytes;
    char key[XML_MOST_TEXT_BYTES + 1];

    /* Of the page that is being read. */
    bool is_escaped;
    bool is_truncated;
    char *next_token; /* escaped, for curl_free */
} Listing;

/* Keys come escaped as in a form, where a plus is a space. Returns the length. */
static size_t unescape(const char *text, char *out)
{
    size_t bytes = 0;
    for (; *text; text++) {
        int byte = vfs_url_escaped_byte(text);
        if (byte >= 0)
            text += VFS_URL_ESCAPE_BYTES - 1;
        else
            byte = *text == '+' ? ' ' : *text;
        out[bytes++] = (char)byte;
    }
    return bytes;
}

static VfsStatus note_page(void *context, const XmlElement *element)
{
    Listing *listing = context;
    const char *name = element->local_name;
    if (!element->text)
        return xml_refuse(listing->net->host, "has too long a text");
    if (element->depth != 2)
        return VFS_OK;
    if (strcmp(name, "EncodingType") == 0)
        listing->is_escaped = strcmp(element->text, "url") == 0;
    if (strcmp(name, "IsTruncated") == 0)
        listing->is_truncated = strcmp(element->text, "true") == 0;
    if (strcmp(name, "NextContinuationToken") != 0 || !element->text[0] || listing->next_token)
        return VFS_OK;
    listing->next_token = curl_easy_escape(NULL, element->text, 0);
    return listing->next_token ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* ListBucketResult > Contents > Key, or CommonPrefixes > Prefix */
static VfsStatus note_key(void *context, const XmlElement *element)
{
    Listing *listing = context;
    const Net *net = listing->net;
    bool is_key =
        strcmp(element->local_name, "Key") == 0 || strcmp(element->local_name, "Prefix") == 0;
    if (element->depth != 3 || !is_key)
        return VFS_OK;
    const char *key = element->text;
    size_t bytes = strlen(key);
    if (listing->is_escaped) {
        bytes = unescape(key, listing->key);
        key = listing->key;
    }
    if (bytes < listing->prefix_bytes || memcmp(key, listing->prefix, listing->prefix_bytes) != 0)
        return xml_refuse(net->host, "lists another folder than was asked for");
    listing->folder->exists = true;
    if (bytes == listing->prefix_bytes)
        return VFS_OK;
    listing->folder->has_entries = true;
    if (!listing->out)
        return VFS_OK;
    bool is_folder = key[bytes - 1] == '/';
    return url_list_name(net->host, listing->out, key + listing->prefix_bytes,
                         bytes - listing->prefix_bytes - is_folder,
                         is_folder ? VFS_KIND_FOLDER : VFS_KIND_FILE, !net->settings.base);
}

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

/* A page may say only after its keys that they are escaped, so it is read twice. */
static VfsStatus read_next_page(Listing *listing, const CURLU *root)
{
    const VfsHost *host = listing->net->host;
    char *token = listing->next_token;
    listing->next_token = NULL;
    listing->is_escaped = listing->is_truncated = false;
    Spool page = {.host = host};
    VfsStatus status = fetch_page(listing, root, token, &page);
    if (status == VFS_OK)
        status = xml_read(host, spool_as_document(&page), note_page, listing);
    bool moves_on = listing->next_token && (!token || strcmp(token, listing->next_token) != 0);
    if (status == VFS_OK && listing->is_truncated && !moves_on)
        status = xml_refuse(host, "is part of a listing, and does not say where the rest is");
    if (status == VFS_OK)
        status = xml_read(host, spool_as_document(&page), note_key, listing);
    spool_clear(&page);
    curl_free(token);
    return status;
}

static VfsStatus read_pages(Listing *listing, const CURLU *root)
{
    for (int page = 0; page < MOST_PAGES; page++) {
        VfsStatus status = read_next_page(listing, root);
        bool knows_enough = !listing->out && listing->folder->has_entries;
        if (status != VFS_OK || !listing->is_truncated || knows_enough)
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
        listing->prefix_bytes = unescape(path + 1, listing->prefix);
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
    VfsStatus status = set_prefix(listing, url);
    if (status == VFS_OK)
        status = url_root(url, &root);
    if (status == VFS_OK)
        status = read_pages(listing, root);
    curl_url_cleanup(root);
    curl_free(listing->next_token);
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
