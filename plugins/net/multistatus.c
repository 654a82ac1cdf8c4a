/* An href is never followed: it gives a name, and only if it is the folder's own path and one more
 * step. */
#include "multistatus.h"

#include "http.h"

#include <expat.h>

#define MOST_HREF_BYTES (8 * VFS_MAX_PATH_BYTES)
#define MOST_DEPTH 64
#define PIECE_BYTES 16384
#define DAV "DAV: " /* as expat joins a namespace to a name */

typedef struct Listing {
    const VfsHost *host;
    Multistatus *reply;
    XML_Parser parser;
    VfsStatus status;
    unsigned depth;
    char folder[MOST_HREF_BYTES + 1];
    size_t folder_bytes;

    /* The response that is being read. */
    bool is_in_href;
    bool is_collection;
    bool is_missing;
    char href[MOST_HREF_BYTES + 1];
    size_t href_bytes;
} Listing;

/* Turns a URL or a path, in place, into its decoded names, each after one slash. An escaped slash
 * becomes a NUL, which no name may hold. Returns the length. */
static size_t decode_path(char *text)
{
    const char *in = text + strspn(text, " \t\r\n");
    in += vfs_url_origin_bytes(in);
    const char *end = in + strlen(in);
    while (end > in && strchr(" \t\r\n", end[-1]))
        end--;
    char *out = text;
    for (; in < end; in++) {
        int byte = vfs_url_escaped_byte(in);
        if (byte >= 0) {
            *out++ = (char)(byte == '/' ? 0 : byte);
            in += 2;
        } else if (*in != '/' || (in + 1 < end && in[1] != '/')) {
            *out++ = *in;
        }
    }
    return (size_t)(out - text);
}

static VfsStatus add_name(Listing *listing, const char *name, size_t bytes, VfsKind kind)
{
    bool only_dots = bytes <= 2 && memcmp(name, "..", bytes) == 0;
    if (only_dots || bytes >= VFS_MAX_PATH_BYTES || memchr(name, '/', bytes) ||
        memchr(name, '\0', bytes))
        return VFS_OK;
    char escaped[3 * VFS_MAX_PATH_BYTES + 1];
    char *end = escaped;
    for (size_t i = 0; i < bytes; i++)
        end = vfs_url_put_byte(end, name[i],
                               !listing->reply->escapes_names || !strchr("%?#", name[i]));
    return listing->host->list_add(listing->reply->out, escaped, (size_t)(end - escaped), kind,
                                   NULL);
}

static VfsStatus end_response(Listing *listing)
{
    listing->href[listing->href_bytes] = '\0';
    const char *path = listing->href;
    size_t bytes = decode_path(listing->href);
    size_t folder_bytes = listing->folder_bytes;
    VfsKind kind = listing->is_collection ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    bool is_inside = listing->href_bytes > 0 && bytes >= folder_bytes &&
                     memcmp(path, listing->folder, folder_bytes) == 0;
    if (is_inside && bytes == folder_bytes) {
        listing->reply->kind = kind;
        return listing->is_missing ? VFS_ERROR_NOT_FOUND : VFS_OK;
    }
    listing->reply->other_count++;
    if (!listing->reply->out || listing->is_missing || !is_inside || path[folder_bytes] != '/')
        return VFS_OK;
    return add_name(listing, path + folder_bytes + 1, bytes - folder_bytes - 1, kind);
}

static void stop(Listing *listing, VfsStatus status)
{
    if (status != VFS_OK && listing->status == VFS_OK) {
        listing->status = status;
        XML_StopParser(listing->parser, XML_FALSE);
    }
}

static VfsStatus malformed(const Listing *listing, const char *how)
{
    return vfs_fail(listing->host, VFS_ERROR_DAMAGED, "the server's listing %s", how);
}

/* multistatus > response > href, status or propstat > prop > resourcetype > collection */
static void on_start(void *context, const char *name, const char **attributes)
{
    Listing *listing = context;
    (void)attributes;
    if (++listing->depth == 2) {
        listing->href_bytes = 0;
        listing->is_collection = listing->is_missing = false;
    }
    if (listing->depth > MOST_DEPTH)
        stop(listing, malformed(listing, "is nested too deeply"));
    listing->is_in_href =
        listing->depth == 3 && listing->href_bytes == 0 && strcmp(name, DAV "href") == 0;
    /* A response has a status of its own only where it has no properties to give. */
    listing->is_missing |= listing->depth == 3 && strcmp(name, DAV "status") == 0;
    listing->is_collection |= listing->depth == 6 && strcmp(name, DAV "collection") == 0;
}

static void on_end(void *context, const char *name)
{
    Listing *listing = context;
    listing->is_in_href = false;
    if (listing->depth-- == 2 && listing->status == VFS_OK && strcmp(name, DAV "response") == 0)
        stop(listing, end_response(listing));
}

static void on_text(void *context, const char *text, int length)
{
    Listing *listing = context;
    if (!listing->is_in_href)
        return;
    if ((size_t)length > MOST_HREF_BYTES - listing->href_bytes) {
        stop(listing, malformed(listing, "has too long a path"));
        return;
    }
    memcpy(listing->href + listing->href_bytes, text, (size_t)length);
    listing->href_bytes += (size_t)length;
}

/* Entities can make a short reply enormous. */
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    stop(context, malformed(context, "has a DOCTYPE"));
}

static VfsStatus parse(Listing *listing, const Multistatus *reply)
{
    XML_SetUserData(listing->parser, listing);
    XML_SetElementHandler(listing->parser, on_start, on_end);
    XML_SetCharacterDataHandler(listing->parser, on_text);
    XML_SetStartDoctypeDeclHandler(listing->parser, on_doctype);
    char piece[PIECE_BYTES];
    for (uint64_t at = 0; at <= reply->size && listing->status == VFS_OK; at += sizeof piece) {
        size_t size = vfs_part_size(reply->size, at, sizeof piece);
        listing->status = reply->fetch(reply->context, at, piece, size);
        if (listing->status == VFS_OK &&
            XML_Parse(listing->parser, piece, (int)size, size < sizeof piece) == XML_STATUS_ERROR &&
            listing->status == VFS_OK)
            return vfs_fail(listing->host, VFS_ERROR_DAMAGED, "the server's listing is not XML: %s",
                            XML_ErrorString(XML_GetErrorCode(listing->parser)));
    }
    if (listing->status == VFS_OK && !listing->reply->kind)
        return malformed(listing, "is of another path than was asked for");
    return listing->status;
}

VfsStatus multistatus_parse(const VfsHost *host, Multistatus *reply)
{
    Listing *listing = vfs_allocate_zeroed(host, 1, sizeof *listing);
    if (!listing)
        return VFS_ERROR_NO_MEMORY;
    listing->host = host;
    listing->reply = reply;
    (void)snprintf(listing->folder, sizeof listing->folder, "%s", reply->url);
    listing->folder_bytes = decode_path(listing->folder);
    listing->parser = XML_ParserCreateNS(NULL, ' ');
    VfsStatus status = listing->parser ? parse(listing, reply) : VFS_ERROR_NO_MEMORY;
    XML_ParserFree(listing->parser);
    host->release(host, listing);
    return status;
}
