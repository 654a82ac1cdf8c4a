/* An href is never followed: it gives a name, and only if it is the folder's own path and one more
 * step. */
#include "multistatus.h"

#include "http.h"

#define DAV "DAV: " /* as a namespace is joined to a name */

typedef struct Listing {
    const VfsHost *host;
    Multistatus *reply;
    char folder[XML_MOST_TEXT_BYTES + 1];
    size_t folder_bytes;

    /* The response that is being read. */
    bool is_collection;
    bool is_missing;
    char href[XML_MOST_TEXT_BYTES + 1];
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

static VfsStatus end_response(Listing *listing)
{
    bool has_href = listing->href[0] != '\0';
    const char *path = listing->href;
    size_t bytes = decode_path(listing->href);
    size_t folder_bytes = listing->folder_bytes;
    VfsKind kind = listing->is_collection ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    bool is_inside =
        has_href && bytes >= folder_bytes && memcmp(path, listing->folder, folder_bytes) == 0;
    if (is_inside && bytes == folder_bytes) {
        listing->reply->kind = kind;
        return listing->is_missing ? VFS_ERROR_NOT_FOUND : VFS_OK;
    }
    listing->reply->other_count++;
    if (!listing->reply->out || listing->is_missing || !is_inside || path[folder_bytes] != '/')
        return VFS_OK;
    return url_list_name(listing->host, listing->reply->out, path + folder_bytes + 1,
                         bytes - folder_bytes - 1, kind, listing->reply->escapes_names);
}

static bool is_element(const XmlElement *element, unsigned depth, const char *name)
{
    return element->depth == depth && strcmp(element->name, name) == 0;
}

/* multistatus > response > href, status or propstat > prop > resourcetype > collection */
static VfsStatus note_element(void *context, const XmlElement *element)
{
    Listing *listing = context;
    if (is_element(element, 3, DAV "href") && !listing->href[0]) {
        if (!element->text)
            return xml_refuse(listing->host, "has too long a path");
        memcpy(listing->href, element->text, strlen(element->text) + 1);
    }
    /* A response has a status of its own only where it has no properties to give. */
    listing->is_missing |= is_element(element, 3, DAV "status");
    listing->is_collection |= is_element(element, 6, DAV "collection");
    if (element->depth != 2)
        return VFS_OK;
    VfsStatus status = is_element(element, 2, DAV "response") ? end_response(listing) : VFS_OK;
    listing->href[0] = '\0';
    listing->is_collection = listing->is_missing = false;
    return status;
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
    VfsStatus status = xml_read(host, reply->document, note_element, listing);
    if (status == VFS_OK && !reply->kind)
        status = xml_refuse(host, "is of another path than was asked for");
    host->release(host, listing);
    return status;
}
