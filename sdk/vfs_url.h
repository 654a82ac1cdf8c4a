/* The syntax of URLs, as far as code that is no web client needs it. */
#ifndef VFS_URL_H
#define VFS_URL_H

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A location is either a URL or a host path. */
static inline bool vfs_is_url(const char *location)
{
    return strstr(location, "://") != NULL;
}

/* The length of "scheme://host:port" at the start of a location, or 0. */
static inline size_t vfs_url_origin_bytes(const char *location)
{
    size_t bytes = strcspn(location, ":/");
    if (strncmp(location + bytes, "://", 3) != 0)
        return 0;
    return bytes + 3 + strcspn(location + bytes + 3, "/");
}

/* Past any "user:password@". What is no host and port is a password with a `/` or such in it. */
static inline const char *vfs_url_host(const char *authority)
{
    size_t bytes = strcspn(authority, "/?# ");
    size_t name_bytes = strcspn(authority, ":[");
    if (name_bytes < bytes && authority[name_bytes] == ':' && !memchr(authority, '@', bytes) &&
        name_bytes + strspn(authority + name_bytes, ":0123456789") < bytes)
        bytes = strlen(authority);
    while (bytes > 0 && authority[bytes - 1] != '@')
        bytes--;
    return authority + bytes;
}

/* A typed URL may have spaces, so the query takes in all words up to the last that has a field. */
static inline const char *vfs_url_query_end(const char *query)
{
    const char *end = query + strcspn(query, " ");
    for (const char *at = end; *at && at[-1] != ':'; at += strcspn(at + 1, " ") + 1)
        if (strcspn(at + 1, "=&") < strcspn(at + 1, " :"))
            end = at + 1 + strcspn(at + 1, " ");
    return *end && strchr(":,\"", end[-1]) ? end - 1 : end;
}

/* Cuts the user, password and query out of each URL in `text`, in place. */
static inline void vfs_url_redact(char *text)
{
    for (text = strstr(text, "://"); text; text = strstr(text, "://")) {
        text += strlen("://");
        const char *kept = vfs_url_host(text);
        memmove(text, kept, strlen(kept) + 1);
        while (*text && *text != '?' && strncmp(text, ": ", 2) != 0 && strncmp(text, "://", 3) != 0)
            text++;
        kept = *text == '?' ? vfs_url_query_end(text) : text;
        memmove(text, kept, strlen(kept) + 1);
    }
}

/* ---- Percent-encoding ---- */

#define VFS_URL_ESCAPE_BYTES 3

/* Whether a byte stands for itself in a path: a letter, a digit, one of `-._~`, or a slash. */
static inline bool vfs_url_is_plain(char byte)
{
    bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    return is_letter || (byte >= '-' && byte <= '9') || byte == '_' || byte == '~';
}

/* Writes a byte as it is or as "%XX", with no NUL, and returns the position after it. */
static inline char *vfs_url_put_byte(char *out, char byte, bool is_plain)
{
    if (is_plain) {
        *out = byte;
        return out + 1;
    }
    out[0] = '%';
    out[1] = "0123456789ABCDEF"[(unsigned char)byte >> 4];
    out[2] = "0123456789ABCDEF"[byte & 15];
    return out + VFS_URL_ESCAPE_BYTES;
}

/* The byte that a "%XX" at the start of `text` stands for, or -1 if there is none. */
static inline int vfs_url_escaped_byte(const char *text)
{
    if (text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return -1;
    const char digits[] = {text[1], text[2], '\0'};
    return (int)strtol(digits, NULL, 16);
}

#endif
