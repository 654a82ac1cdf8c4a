/* What is in a folder: a page for people, and PROPFIND for programs. */
#include "serve.h"

#define MAX_QUERY_BYTES (64 << 10)
#define XML_TYPE "application/xml; charset=utf-8"
#define XML_START "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"

typedef void EntryFunction(const Request *request, const char *path, const VfsStat *stat,
                           const void *context, Text *out);

/* An entry that cannot be measured is still shown, or a client that mirrors the folder would take
 * it for deleted. */
static VfsStatus add_entries(const Request *request, VfsStatDetail detail, EntryFunction *add,
                             const void *context, Text *out)
{
    const Server *server = request->server;
    VfsListing listing;
    VfsStatus status = request->host->list(server->root, request->target.path, &listing);
    if (status != VFS_OK)
        return status;
    for (size_t i = 0; i < listing.count; i++) {
        const VfsEntry *entry = &listing.entries[i];
        char path[VFS_MAX_PATH_BYTES];
        if (!is_entry_served(entry) || !vfs_path_join(path, request->target.path, entry->name))
            continue;
        VfsStat stat;
        status = resource_stat(server, path, detail, &stat);
        if (status == VFS_ERROR_NOT_FOUND || is_secret(server, &stat))
            continue;
        add(request, path, status == VFS_OK ? &stat : &(VfsStat){.kind = entry->kind}, context,
            out);
    }
    request->host->free_listing(&listing);
    return VFS_OK;
}

static void add_href(Text *out, const char *path, VfsKind kind)
{
    text_add(out, "/");
    text_add_url(out, path);
    if (kind == VFS_KIND_FOLDER && path[0] != '\0')
        text_add(out, "/");
}

static void add_link(Text *out, const char *path, VfsKind kind, const char *label)
{
    text_add(out, "<li><a href=\"");
    add_href(out, path, kind);
    text_add(out, "\">");
    text_add_markup(out, label, strlen(label));
    text_add(out, kind == VFS_KIND_FOLDER ? "/</a>\n" : "</a>\n");
}

static void add_index_entry(const Request *request, const char *path, const VfsStat *stat,
                            const void *context, Text *out)
{
    (void)request;
    (void)context;
    add_link(out, path, stat->kind, vfs_path_last_name(path));
}

/* So that no client takes the page for the bytes of a file of that name. */
static Answer redirect_to_slash(Request *request)
{
    Text location = {.host = request->host};
    add_href(&location, request->target.path, VFS_KIND_FOLDER);
    if (!location.is_broken) {
        reply_empty(request, MHD_HTTP_MOVED_PERMANENTLY);
        reply_add_header(request, MHD_HTTP_HEADER_LOCATION, location.data);
    }
    text_free(&location);
    return MHD_HTTP_MOVED_PERMANENTLY;
}

Answer index_reply(Request *request)
{
    const char *path = request->target.path;
    if (!request->target.ends_in_slash)
        return redirect_to_slash(request);
    Text page = {.host = request->host};
    text_add(&page, "<!DOCTYPE html>\n<title>/");
    text_add_markup(&page, path, strlen(path));
    text_add(&page, "</title>\n<ul>\n");
    if (path[0] != '\0') {
        char parent[VFS_MAX_PATH_BYTES];
        vfs_path_parent(parent, path);
        add_link(&page, parent, VFS_KIND_FOLDER, "..");
    }
    VfsStatus status = add_entries(request, VFS_STAT_STORED, add_index_entry, NULL, &page);
    text_add(&page, "</ul>\n");
    if (status == VFS_OK)
        return reply_text(request, MHD_HTTP_OK, "text/html; charset=utf-8", &page);
    text_free(&page);
    return reply_failure(request, status);
}

Answer propfind_receive(Request *request, const char *body, size_t size)
{
    if (size > MAX_QUERY_BYTES - request->query.size)
        return refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, "the body is over 64 KiB");
    text_add_bytes(&request->query, body, size);
    return request->query.is_broken ? reply_failure(request, VFS_ERROR_NO_MEMORY) : GO_ON;
}

static void add_properties(const Request *request, const char *path, const VfsStat *stat,
                           const void *query, Text *out)
{
    text_add(out, "<D:response><D:href>");
    add_href(out, path, stat->kind);
    text_add(out, "</D:href>");
    properties_describe(request->server, query, stat, out);
    text_add(out, "</D:response>\n");
}

static Answer refuse_infinite_depth(Request *request)
{
    Text body = {.host = request->host};
    log_request(request, MHD_HTTP_FORBIDDEN, "a folder needs a Depth of 0 or 1");
    text_add(&body, XML_START "<D:error xmlns:D=\"DAV:\"><D:propfind-finite-depth/></D:error>\n");
    return reply_text(request, MHD_HTTP_FORBIDDEN, XML_TYPE, &body);
}

static Answer reply_properties(Request *request, const PropertyQuery *query, const VfsStat *stat,
                               bool with_entries)
{
    Text body = {.host = request->host};
    text_add(&body, XML_START "<D:multistatus xmlns:D=\"DAV:\">\n");
    add_properties(request, request->target.path, stat, query, &body);
    VfsStatus status =
        with_entries ? add_entries(request, VFS_STAT_EXACT, add_properties, query, &body) : VFS_OK;
    text_add(&body, "</D:multistatus>\n");
    if (status == VFS_OK)
        return reply_text(request, MHD_HTTP_MULTI_STATUS, XML_TYPE, &body);
    text_free(&body);
    return reply_failure(request, status);
}

static Answer answer_query(Request *request, const PropertyQuery *query)
{
    const char *depth = request_header(request, "Depth");
    bool is_infinite = !depth || is_same_word(depth, "infinity");
    if (!is_infinite && !is_same_word(depth, "0") && !is_same_word(depth, "1"))
        return refuse(request, MHD_HTTP_BAD_REQUEST, "Depth must be 0 or 1");
    VfsStat stat;
    Answer answer = resource_find(request, VFS_STAT_STORED, &stat);
    if (answer != GO_ON)
        return answer;
    if (stat.kind == VFS_KIND_FOLDER)
        return is_infinite ? refuse_infinite_depth(request)
                           : reply_properties(request, query, &stat, is_same_word(depth, "1"));
    VfsStatus status =
        query->wanted & 1U << PROPERTY_TAG
            ? resource_settle(request->server, request->target.path, &stat, NULL)
            : resource_stat(request->server, request->target.path, VFS_STAT_EXACT, &stat);
    return status == VFS_OK ? reply_properties(request, query, &stat, false)
                            : reply_failure(request, status);
}

Answer propfind_finish(Request *request)
{
    PropertyQuery query;
    Answer answer = properties_parse(request, &query);
    if (answer == GO_ON)
        answer = answer_query(request, &query);
    text_free(&query.unknown);
    return answer;
}
