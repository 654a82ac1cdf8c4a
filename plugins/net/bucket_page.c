/* A key is never followed: it gives a name, and only if it is the prefix and one more step. */
#include "bucket_page.h"

#include "http.h"

typedef struct Parser {
    const VfsHost *host;
    BucketPage *page;
    bool is_escaped;
    char key[XML_MOST_TEXT_BYTES + 1];
} Parser;

size_t bucket_unescape(const char *text, char *out)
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
    out[bytes] = '\0';
    return bytes;
}

static VfsStatus note_fact(void *context, const XmlElement *element)
{
    Parser *parser = context;
    BucketPage *page = parser->page;
    const char *name = element->local_name;
    if (!element->text)
        return xml_refuse(parser->host, "has too long a text");
    if (element->depth != 2)
        return VFS_OK;
    if (strcmp(name, "EncodingType") == 0)
        parser->is_escaped = strcmp(element->text, "url") == 0;
    if (strcmp(name, "IsTruncated") == 0)
        page->is_truncated = strcmp(element->text, "true") == 0;
    if (strcmp(name, "NextContinuationToken") != 0 || !element->text[0] || page->next_token)
        return VFS_OK;
    page->next_token = curl_easy_escape(NULL, element->text, 0);
    return page->next_token ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* ListBucketResult > Contents > Key, or CommonPrefixes > Prefix */
static VfsStatus note_key(void *context, const XmlElement *element)
{
    Parser *parser = context;
    BucketPage *page = parser->page;
    bool is_key =
        strcmp(element->local_name, "Key") == 0 || strcmp(element->local_name, "Prefix") == 0;
    if (element->depth != 3 || !is_key)
        return VFS_OK;
    const char *key = element->text;
    size_t bytes = strlen(key);
    if (parser->is_escaped) {
        bytes = bucket_unescape(key, parser->key);
        key = parser->key;
    }
    size_t prefix_bytes = strlen(page->prefix);
    if (bytes < prefix_bytes || memcmp(key, page->prefix, prefix_bytes) != 0)
        return xml_refuse(parser->host, "lists another folder than was asked for");
    if (bytes == prefix_bytes) {
        page->has_marker = true;
        return VFS_OK;
    }
    page->has_entries = true;
    if (!page->out)
        return VFS_OK;
    bool is_folder = key[bytes - 1] == '/';
    return url_list_name(parser->host, page->out, key + prefix_bytes,
                         bytes - prefix_bytes - is_folder,
                         is_folder ? VFS_KIND_FOLDER : VFS_KIND_FILE, page->escapes_names);
}

static bool moves_on(const BucketPage *page)
{
    return page->next_token && (!page->token || strcmp(page->token, page->next_token) != 0);
}

/* A page may say only after its keys that they are escaped, so it is read twice. */
VfsStatus bucket_page_parse(const VfsHost *host, BucketPage *page)
{
    Parser *parser = vfs_allocate_zeroed(host, 1, sizeof *parser);
    if (!parser)
        return VFS_ERROR_NO_MEMORY;
    parser->host = host;
    parser->page = page;
    VfsStatus status = xml_read(host, page->document, note_fact, parser);
    if (status == VFS_OK && page->is_truncated && !moves_on(page))
        status = xml_refuse(host, "is part of a listing, and does not say where the rest is");
    if (status == VFS_OK)
        status = xml_read(host, page->document, note_key, parser);
    host->release(host, parser);
    return status;
}
