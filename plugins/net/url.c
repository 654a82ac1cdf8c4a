/* URLs, as libcurl parses them. */
#include "http.h"
#include "vfs_path.h"

#include <curl/mprintf.h>
#include <stdarg.h>

#define TYPED_BYTES (3 * VFS_MAX_PATH_BYTES)
#define BUCKET_SCHEME "s3://"

/* For curl_free, or NULL. Older versions of libcurl lack the `const`. */
static char *part_of(const CURLU *url, CURLUPart part)
{
    char *text = NULL;
    (void)curl_url_get(vfs_unconst(url), part, &text,
                       part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    return text;
}

static bool part_is(const CURLU *url, CURLUPart part, const char *wanted)
{
    char *text = part_of(url, part);
    bool is_equal =
        text && wanted &&
        (part == CURLUPART_HOST ? curl_strequal(text, wanted) : strcmp(text, wanted) == 0);
    curl_free(text);
    return is_equal;
}

static CURLU *copy_of(const CURLU *url)
{
    return curl_url_dup(vfs_unconst(url));
}

bool url_is_secure(const CURLU *url)
{
    return part_is(url, CURLUPART_SCHEME, "https");
}

bool url_is_bucket(const CURLU *url)
{
    return part_is(url, CURLUPART_SCHEME, "s3");
}

bool url_is_root(const CURLU *url)
{
    return part_is(url, CURLUPART_PATH, "/");
}

/* A signature is of one spelling of the key: with all but the plainest bytes escaped. */
static CURLUcode set_bucket(CURLU *url, const char *text)
{
    const char *bucket = text + strlen(BUCKET_SCHEME);
    size_t bucket_bytes = strcspn(bucket, "/");
    for (size_t i = 0; i < bucket_bytes; i++)
        if (!vfs_url_is_plain(bucket[i]))
            return CURLUE_BAD_HOSTNAME;
    if (bucket_bytes == 0 || bucket[0] == '.')
        return CURLUE_NO_HOST;
    if (strpbrk(text, "?#") || strlen(text) >= VFS_MAX_PATH_BYTES)
        return CURLUE_BAD_PATH;
    char encoded[TYPED_BYTES + 1] = BUCKET_SCHEME;
    char *out = encoded + strlen(BUCKET_SCHEME);
    for (const char *at = bucket; *at; at++) {
        int escaped = vfs_url_escaped_byte(at);
        char byte = (char)(escaped >= 0 ? escaped : *at);
        if (byte == '\0')
            return CURLUE_BAD_PATH;
        if (escaped >= 0)
            at += VFS_URL_ESCAPE_BYTES - 1;
        out = vfs_url_put_byte(out, byte, vfs_url_is_plain(byte));
    }
    return curl_url_set(url, CURLUPART_URL, encoded, CURLU_NON_SUPPORT_SCHEME);
}

/* `text` may be relative to what `url` holds. Spaces and other scripts get encoded. */
static CURLUcode set_typed(CURLU *url, const char *text)
{
    char encoded[TYPED_BYTES + 1];
    char *out = encoded;
    const char *scheme_end = strstr(text, "://");
    const char *path = scheme_end ? scheme_end + 3 + strcspn(scheme_end + 3, "/?") : text;
    for (; *text && out + 3 <= encoded + TYPED_BYTES; text++)
        out = vfs_url_put_byte(out, *text, text < path || (*text != ' ' && (uint8_t)*text < 0x80));
    *out = '\0';
    CURLUcode code = *text ? CURLUE_MALFORMED_INPUT : curl_url_set(url, CURLUPART_URL, encoded, 0);
    if (code == CURLUE_OK && !url_is_secure(url) && !part_is(url, CURLUPART_SCHEME, "http"))
        return CURLUE_UNSUPPORTED_SCHEME;
    return code == CURLUE_OK ? curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0) : code;
}

VfsStatus url_parse(const VfsHost *host, const char *text, CURLU **out)
{
    *out = curl_url();
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    bool is_bucket = curl_strnequal(text, BUCKET_SCHEME, strlen(BUCKET_SCHEME));
    CURLUcode code = is_bucket ? set_bucket(*out, text) : set_typed(*out, text);
    if (code == CURLUE_OK || code == CURLUE_OUT_OF_MEMORY)
        return code == CURLUE_OK ? VFS_OK : VFS_ERROR_NO_MEMORY;
    return vfs_fail(host, VFS_ERROR_BAD_PATH, "is not an %s URL (%s)",
                    is_bucket ? "s3://BUCKET/KEY" : "http or https", curl_url_strerror(code));
}

/* `url` with its path cut to `kept_bytes`, and then a slash and `name` added. */
static VfsStatus with_path(const CURLU *url, const char *old, size_t kept_bytes, const char *name,
                           CURLU **out)
{
    char path[2 * TYPED_BYTES + 2];
    *out = NULL;
    if (kept_bytes + 3 * strlen(name) + 2 > sizeof path)
        return VFS_ERROR_LIMIT;
    char *end = (char *)memcpy(path, old, kept_bytes) + kept_bytes;
    if (kept_bytes == 0 || end[-1] != '/')
        *end++ = '/';
    for (; *name; name++)
        end = vfs_url_put_byte(end, *name, vfs_url_is_plain(*name));
    *end = '\0';
    *out = copy_of(url);
    return *out && curl_url_set(*out, CURLUPART_PATH, path, 0) == CURLUE_OK ? VFS_OK
                                                                            : VFS_ERROR_NO_MEMORY;
}

VfsStatus url_join(const CURLU *folder, const char *path, CURLU **out)
{
    char *old = part_of(folder, CURLUPART_PATH);
    *out = NULL;
    VfsStatus status = old ? with_path(folder, old, strlen(old), path, out) : VFS_ERROR_NO_MEMORY;
    curl_free(old);
    return status;
}

VfsStatus url_as_folder(const CURLU *url, CURLU **out)
{
    return url_join(url, "", out);
}

VfsStatus url_parent(const CURLU *url, CURLU **out)
{
    char *old = part_of(url, CURLUPART_PATH);
    *out = NULL;
    if (!old)
        return VFS_ERROR_NO_MEMORY;
    size_t bytes = strlen(old);
    while (bytes > 0 && old[bytes - 1] == '/')
        bytes--;
    while (bytes > 0 && old[bytes - 1] != '/')
        bytes--;
    VfsStatus status = bytes > 0 ? with_path(url, old, bytes, "", out) : VFS_ERROR_NOT_FOUND;
    curl_free(old);
    return status;
}

VfsStatus url_root(const CURLU *url, CURLU **out)
{
    return with_path(url, "", 0, "", out);
}

VfsStatus url_with_query(const CURLU *url, CURLU **out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *query = curl_mvaprintf(format, arguments);
    va_end(arguments);
    *out = copy_of(url);
    bool is_set = query && *out && curl_url_set(*out, CURLUPART_QUERY, query, 0) == CURLUE_OK;
    curl_free(query);
    return is_set ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

VfsStatus url_of_path(const Settings *settings, const char *path, CURLU **out)
{
    if (settings->base)
        return url_join(settings->base, path, out);
    *out = NULL;
    if (!vfs_is_url(path))
        return vfs_fail(settings->host, VFS_ERROR_BAD_PATH, "is not a URL, and %s.url is not set",
                        settings->name);
    return url_parse(settings->host, path, out);
}

static bool drop_credentials(CURLU *url)
{
    return curl_url_set(url, CURLUPART_USER, NULL, 0) == CURLUE_OK &&
           curl_url_set(url, CURLUPART_PASSWORD, NULL, 0) == CURLUE_OK;
}

CURLU *url_follow(const CURLU *from, const char *location)
{
    CURLU *url = copy_of(from);
    if (url && set_typed(url, location) == CURLUE_OK)
        return url;
    curl_url_cleanup(url);
    return NULL;
}

char *url_text(const CURLU *url, bool with_query)
{
    CURLU *copy = copy_of(url);
    bool is_clean = copy && drop_credentials(copy) &&
                    (with_query || curl_url_set(copy, CURLUPART_QUERY, NULL, 0) == CURLUE_OK);
    char *text = is_clean ? part_of(copy, CURLUPART_URL) : NULL;
    curl_url_cleanup(copy);
    return text;
}

static bool url_same_part(const CURLU *left, const CURLU *right, CURLUPart part)
{
    char *text = part_of(left, part);
    bool is_same = part_is(right, part, text);
    curl_free(text);
    return is_same;
}

bool url_same_server(const CURLU *left, const CURLU *right)
{
    return url_same_part(left, right, CURLUPART_SCHEME) &&
           url_same_part(left, right, CURLUPART_HOST) &&
           (url_is_bucket(left) || url_same_part(left, right, CURLUPART_PORT));
}

bool url_is_same(const CURLU *left, const CURLU *right)
{
    return url_same_part(left, right, CURLUPART_URL);
}

bool url_is_loopback(const CURLU *url)
{
    char *host = part_of(url, CURLUPART_HOST);
    bool is_loopback =
        host && (curl_strequal(host, "localhost") || strcmp(host, "[::1]") == 0 ||
                 (strncmp(host, "127.", 4) == 0 && host[strspn(host, "0123456789.")] == '\0'));
    curl_free(host);
    return is_loopback;
}

bool url_ends_in_slash(const CURLU *url)
{
    char *path = part_of(url, CURLUPART_PATH);
    bool ends = path && path[0] && path[strlen(path) - 1] == '/';
    curl_free(path);
    return ends;
}

/* Servers escape differently, and one behind a proxy may not know its own scheme or port. */
bool url_is_folder_of(const CURLU *folder, const CURLU *url)
{
    char *longer = NULL;
    char *shorter = NULL;
    (void)curl_url_get(vfs_unconst(folder), CURLUPART_PATH, &longer, CURLU_URLDECODE);
    (void)curl_url_get(vfs_unconst(url), CURLUPART_PATH, &shorter, CURLU_URLDECODE);
    bool is_folder = longer && shorter && strncmp(longer, shorter, strlen(shorter)) == 0 &&
                     strcmp(longer + strlen(shorter), "/") == 0;
    curl_free(longer);
    curl_free(shorter);
    return is_folder;
}

VfsStatus url_list_name(const VfsHost *host, VfsListBuilder *out, const char *name, size_t bytes,
                        VfsKind kind, bool escapes)
{
    if (!vfs_is_name(name, bytes) || bytes >= VFS_MAX_PATH_BYTES || memchr(name, '/', bytes) ||
        memchr(name, '\0', bytes))
        return VFS_OK;
    char escaped[TYPED_BYTES + 1];
    char *end = escaped;
    for (size_t i = 0; i < bytes; i++)
        end = vfs_url_put_byte(end, name[i], !escapes || !strchr("%?#", name[i]));
    return host->list_add(out, escaped, (size_t)(end - escaped), kind, NULL);
}
