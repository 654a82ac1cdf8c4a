/* What a reply's status and headers mean (RFC 9110). None of the server's text reaches a message.
 */
#ifdef LIBRARIES_HAVE_NARROW_TIME
#undef _TIME_BITS /* curl_getdate gives the time_t that it was built with */
#endif

#include "http.h"
#include "vfs_text.h"

#include <inttypes.h>

#define NO_WEBDAV "it is read-only here, or has no WebDAV"
#define ORIGIN_IS_LATE "the CDN's origin took too long"

/* An object store names the cause of a 4xx reply in its body. */
static const Meaning store_meanings[] = {
    {0, VFS_ERROR_DENIED, REPEAT_NEVER, "the access key is unknown", "InvalidAccessKeyId"},
    {0, VFS_ERROR_DENIED, REPEAT_NEVER, "the secret key is wrong", "SignatureDoesNotMatch"},
    {0, VFS_ERROR_DENIED, REPEAT_NEVER, "the session token has expired", "ExpiredToken"},
    {0, VFS_ERROR_DENIED, REPEAT_NEVER, "the session token is wrong", "InvalidToken"},
    {0, VFS_ERROR_DENIED, REPEAT_NEVER, "this machine's clock is wrong", "RequestTimeTooSkewed"},
    {0, VFS_ERROR_CONFIG, REPEAT_NEVER, "the region or the access key is wrong",
     "AuthorizationHeaderMalformed"},
    {0, VFS_ERROR_CONFIG, REPEAT_NEVER, "there is no such bucket", "NoSuchBucket"},
    {0, VFS_ERROR_IO, REPEAT_NEVER, "the upload was finished or dropped meanwhile", "NoSuchUpload"},
    {0, VFS_ERROR_LIMIT, REPEAT_NEVER, "the file is larger than it takes", "EntityTooLarge"},
    {0, VFS_ERROR_TIMEOUT, REPEAT_ALWAYS, "the request took too long", "RequestTimeout"},
    {0, VFS_ERROR_BUSY, REPEAT_ALWAYS, "another writer is at work", "ConditionalRequestConflict"},
};

static const Meaning meanings[] = {
    {202, VFS_ERROR_IO, REPEAT_NEVER, "the change is not yet made, and may never be", NULL},
    {207, VFS_ERROR_IO, REPEAT_NEVER, "part of the change failed", NULL},
    {400, VFS_ERROR_IO, REPEAT_NEVER, "bad request", NULL},
    {401, VFS_ERROR_DENIED, REPEAT_NEVER, "the credentials are missing or wrong", NULL},
    {403, VFS_ERROR_DENIED, REPEAT_NEVER, "forbidden", NULL},
    {404, VFS_ERROR_NOT_FOUND, REPEAT_NEVER, "not found", NULL},
    {405, VFS_ERROR_UNSUPPORTED, REPEAT_NEVER, NO_WEBDAV, NULL},
    {407, VFS_ERROR_DENIED, REPEAT_NEVER, "the proxy wants credentials", NULL},
    {408, VFS_ERROR_TIMEOUT, REPEAT_ALWAYS, "the request took too long", NULL},
    {409, VFS_ERROR_IO, REPEAT_NEVER, "conflict", NULL},
    {410, VFS_ERROR_NOT_FOUND, REPEAT_NEVER, "gone", NULL},
    {412, VFS_ERROR_BUSY, REPEAT_NEVER, "another writer changed the file", NULL},
    {413, VFS_ERROR_LIMIT, REPEAT_NEVER, "the file is larger than it takes", NULL},
    {414, VFS_ERROR_LIMIT, REPEAT_NEVER, "the URL is longer than it takes", NULL},
    {423, VFS_ERROR_BUSY, REPEAT_NEVER, "another writer has locked it", NULL},
    {429, VFS_ERROR_IO, REPEAT_ALWAYS, "too many requests", NULL},
    {500, VFS_ERROR_IO, REPEAT_IF_HARMLESS, "internal error", NULL},
    {501, VFS_ERROR_UNSUPPORTED, REPEAT_NEVER, NO_WEBDAV, NULL},
    {502, VFS_ERROR_IO, REPEAT_IF_HARMLESS, "bad gateway", NULL},
    {503, VFS_ERROR_IO, REPEAT_ALWAYS, "unavailable", NULL},
    {504, VFS_ERROR_TIMEOUT, REPEAT_IF_HARMLESS, "the gateway timed out", NULL},
    {505, VFS_ERROR_IO, REPEAT_NEVER, "it does not speak this version of HTTP", NULL},
    {507, VFS_ERROR_NO_SPACE, REPEAT_NEVER, "no space left", NULL},
    {511, VFS_ERROR_DENIED, REPEAT_NEVER, "the network wants you to sign in first", NULL},
    {522, VFS_ERROR_TIMEOUT, REPEAT_IF_HARMLESS, ORIGIN_IS_LATE, NULL},
    {524, VFS_ERROR_TIMEOUT, REPEAT_IF_HARMLESS, ORIGIN_IS_LATE, NULL},
};

static const Meaning *find_store_meaning(const char *body)
{
    const char *code = strstr(body, "<Code>");
    if (!code)
        return NULL;
    code += strlen("<Code>");
    size_t bytes = strcspn(code, "<");
    for (size_t i = 0; i < sizeof store_meanings / sizeof *store_meanings; i++) {
        const char *known = store_meanings[i].store_code;
        if (strlen(known) == bytes && memcmp(known, code, bytes) == 0)
            return &store_meanings[i];
    }
    return NULL;
}

/* CDNs make up codes of their own, and an unknown one counts as the first of its class. */
const Meaning *reply_meaning(long code, const char *body)
{
    static const Meaning unexpected = {0, VFS_ERROR_IO, REPEAT_NEVER, "unexpected", NULL};
    static const Meaning server_error = {0, VFS_ERROR_IO, REPEAT_IF_HARMLESS,
                                         "a failure in it or behind it", NULL};
    const Meaning *named = code / 100 == 4 ? find_store_meaning(body) : NULL;
    if (named)
        return named;
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        if (meanings[i].code == code)
            return &meanings[i];
    return code / 100 == 5 ? &server_error : &unexpected;
}

const char *reply_header(CURL *easy, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                   : NULL;
}

static const char *header_of(const ReplyHead *head, const char *name)
{
    return head->header(head->context, name);
}

static int64_t time_header(const ReplyHead *head, const char *name)
{
    const char *text = header_of(head, name);
    int64_t seconds = text ? curl_getdate(text, NULL) : 0;
    return seconds > 0 ? seconds : 0;
}

/* Takes `before` and a number below 2^63. */
static bool take_number(const char **text, const char *before, uint64_t *out)
{
    if (!curl_strnequal(*text, before, strlen(before)))
        return false;
    *text += strlen(before);
    return vfs_take_decimal(text, out) && *out <= INT64_MAX;
}

static bool read_range(const char *text, Reply *reply)
{
    uint64_t last = 0;
    if (!text || !take_number(&text, "bytes ", &reply->offset) || !take_number(&text, "-", &last) ||
        last < reply->offset)
        return false;
    uint64_t bytes = last - reply->offset + 1;
    if (reply->body_bytes != UNKNOWN_SIZE && reply->body_bytes != bytes)
        return false;
    reply->body_bytes = bytes;
    return strcmp(text, "/*") == 0 || (take_number(&text, "/", &reply->version.size) &&
                                       *text == '\0' && last < reply->version.size);
}

static void read_etag(const char *text, char *out)
{
    size_t bytes = text ? strlen(text) : 0;
    for (size_t i = 0; i < bytes; i++)
        if ((uint8_t)text[i] < ' ')
            return;
    if (bytes > 0 && bytes < ETAG_BYTES)
        memcpy(out, text, bytes + 1);
}

bool version_has_strong_etag(const Version *version)
{
    return version->etag[0] == '"';
}

const char *version_tag(const Version *version)
{
    return strncmp(version->etag, "W/", 2) == 0 ? version->etag + 2 : version->etag;
}

/* nginx makes its ETag of the time in seconds and the size, so it says no more than they do. */
static Trust judge(const Version *version, int64_t now_s)
{
    char of_time[ETAG_BYTES];
    (void)snprintf(of_time, sizeof of_time, "\"%" PRIx64 "-%" PRIx64 "\"",
                   (uint64_t)version->modified_s, version->size);
    if (version_has_strong_etag(version) && strcmp(version->etag, of_time) != 0)
        return TRUST_FULL;
    if (version->modified_s == 0 || now_s == 0)
        return TRUST_NONE;
    return now_s - version->modified_s > 1 || version->modified_s - now_s > 1 ? TRUST_FULL
                                                                              : TRUST_LATER;
}

/* Without a length or chunks, a cut connection looks like the end of the file. */
static bool has_marked_end(const ReplyHead *head, const Reply *reply)
{
    const char *coding = header_of(head, "Transfer-Encoding");
    return reply->body_bytes != UNKNOWN_SIZE || head->protocol >= CURL_HTTP_VERSION_2_0 ||
           (coding && curl_strequal(coding, "chunked"));
}

static bool is_word(const char *text, size_t bytes, const char *word)
{
    return bytes == strlen(word) && curl_strnequal(text, word, bytes);
}

/* Some object stores repeat "aws-chunked", which only says how the file was uploaded. */
static bool changes_bytes(const char *codings)
{
    static const char separators[] = ", \t\r\n";
    for (;;) {
        codings += strspn(codings, separators);
        size_t bytes = strcspn(codings, separators);
        if (bytes == 0)
            return false;
        if (!is_word(codings, bytes, "identity") && !is_word(codings, bytes, "aws-chunked"))
            return true;
        codings += bytes;
    }
}

static const char *find_defect(const ReplyHead *head, Reply *reply)
{
    const char *codings = header_of(head, "Content-Encoding");
    if (reply->code == 206 && !read_range(header_of(head, "Content-Range"), reply))
        return "has a malformed Content-Range";
    if (codings && changes_bytes(codings))
        return "has a Content-Encoding, although the file's own bytes were asked for";
    if (reply->code == 200 && !has_marked_end(head, reply))
        return "does not say where it ends";
    return NULL;
}

void reply_interpret(const ReplyHead *head, Reply *out)
{
    curl_off_t retry_s = head->retry_s < INT32_MAX ? head->retry_s : INT32_MAX;
    *out = (Reply){.code = head->code};
    out->retry_after_ms = retry_s <= 0 ? 0 : (uint64_t)retry_s * 1000;
    out->body_bytes = head->length < 0 ? UNKNOWN_SIZE : (uint64_t)head->length;
    out->version.size = out->code == 200 ? out->body_bytes : UNKNOWN_SIZE;
    out->version.modified_s = time_header(head, "Last-Modified");
    read_etag(header_of(head, "ETag"), out->version.etag);
    out->defect = find_defect(head, out);
    out->trust = judge(&out->version, time_header(head, "Date"));
    const char *type = header_of(head, "Content-Type");
    out->is_page = type && curl_strnequal(type, "text/html", strlen("text/html"));
}

/* Codings may be spread over several lines, and the one that matters need not be first. */
static const char *header_of_transfer(void *easy, const char *name)
{
    if (strcmp(name, "Content-Encoding") != 0)
        return reply_header(easy, name);
    struct curl_header *header = NULL;
    for (size_t i = 0; curl_easy_header(easy, name, i, CURLH_HEADER, -1, &header) == CURLHE_OK; i++)
        if (changes_bytes(header->value))
            return header->value;
    return NULL;
}

void reply_read(CURL *easy, Reply *out)
{
    ReplyHead head = {.length = -1, .header = header_of_transfer, .context = easy};
    (void)curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &head.code);
    (void)curl_easy_getinfo(easy, CURLINFO_HTTP_VERSION, &head.protocol);
    (void)curl_easy_getinfo(easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &head.length);
    (void)curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &head.retry_s);
    reply_interpret(&head, out);
}

/* Apache's ETag turns strong as the file ages, and a CDN may weaken one. Servers that share a
 * strong ETag may each have their own time for it. */
bool version_agrees(const Version *known, const Version *seen)
{
    if (seen->size != known->size && seen->size != UNKNOWN_SIZE)
        return false;
    if (strcmp(version_tag(known), version_tag(seen)) != 0)
        return false;
    bool are_strong = version_has_strong_etag(known) && version_has_strong_etag(seen);
    return are_strong || known->modified_s == seen->modified_s;
}
