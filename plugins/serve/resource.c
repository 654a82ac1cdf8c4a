/* From a URL to what it names, and what is kept out of sight. */
#include "serve.h"
#include "vfs_url.h"

/* A disk gives a file no lasting version until the clock tick of its last change is over. That is
 * 20 ms, or two seconds on FAT. */
#define FIRST_PAUSE_MS 5
#define LONGEST_WAIT_MS 2500

/* Takes one name off `*url`. No ".." is resolved and no escape becomes a separator, so a path
 * stands for just the names that were checked. */
static Answer decode_name(Request *request, const char **url, Target *out, size_t *used)
{
    const char *name = out->path + *used;
    for (const char *at = *url; !strchr("/?", *at); *url = at) {
        int byte = *at == '%' ? vfs_url_escaped_byte(at) : (uint8_t)*at;
        if (byte <= 0 || byte == '/' || byte == '\\' || *at == '#')
            return refuse(request, MHD_HTTP_BAD_REQUEST,
                          "a name has a NUL, a slash, a backslash or a bad escape");
        if (*used >= sizeof out->path - 1)
            return refuse(request, MHD_HTTP_URI_TOO_LONG, "the path is over 4,095 bytes");
        out->path[(*used)++] = (char)byte;
        at += *at == '%' ? 3 : 1;
    }
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return refuse(request, MHD_HTTP_BAD_REQUEST, "a path cannot have \".\" or \"..\" in it");
    out->is_hidden |= name[0] == '.';
    return GO_ON;
}

Answer target_parse(Request *request, const char *url, Answer foreign, Target *out)
{
    *out = (Target){0};
    const char *authority = vfs_after_prefix(url, "http://");
    if (authority || (authority = vfs_after_prefix(url, "https://")) != NULL) {
        url = authority + strcspn(authority, "/?");
        if (!is_own_authority(request->server, authority, (size_t)(url - authority)))
            return refuse(request, foreign, "the URL is that of another server");
    } else if (url[0] != '/') {
        return refuse(request, MHD_HTTP_BAD_REQUEST, "a path must start with a slash");
    }
    Answer answer = GO_ON;
    for (size_t used = 0; answer == GO_ON && *url == '/';) {
        url += strspn(url, "/");
        if ((out->ends_in_slash = *url == '\0' || *url == '?'))
            break;
        if (used > 0 && used < sizeof out->path - 1)
            out->path[used++] = '/';
        answer = decode_name(request, &url, out, &used);
    }
    return answer;
}

bool is_entry_served(const VfsEntry *entry)
{
    return (entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_FOLDER) && !entry->problem &&
           entry->name[0] != '.';
}

VfsStatus resource_stat(const Server *server, const char *path, VfsStatDetail detail, VfsStat *out)
{
    VfsStatus status = server->host->stat(server->root, path, detail, out);
    if (status != VFS_OK)
        return status;
    if (out->is_behind_dot)
        return vfs_fail(server->host, VFS_ERROR_BAD_PATH, "a link leads to a hidden name");
    if (is_secret(server, out))
        return refuse_secret(server);
    return out->kind == VFS_KIND_DELETED ? VFS_ERROR_NOT_FOUND : VFS_OK;
}

Answer resource_find(Request *request, VfsStatDetail detail, VfsStat *out)
{
    const Target *target = &request->target;
    VfsStatus status = target->is_hidden
                           ? vfs_fail(request->host, VFS_ERROR_NOT_FOUND, "dotfiles are hidden")
                           : resource_stat(request->server, target->path, detail, out);
    /* A link that leads out must not tell whether anything is there. */
    if (status == VFS_ERROR_BAD_PATH)
        status = vfs_fail(request->host, VFS_ERROR_NOT_FOUND, "%s",
                          request->host->error_text(VFS_ERROR_BAD_PATH));
    if (status == VFS_ERROR_NOT_FOLDER ||
        (status == VFS_OK && out->kind == VFS_KIND_FILE && target->ends_in_slash))
        status = VFS_ERROR_NOT_FOUND;
    return status == VFS_OK ? GO_ON : reply_failure(request, status);
}

Answer resource_find_place(Request *request, const Target *target, VfsStat *out)
{
    if (target->is_hidden)
        return refuse(request, MHD_HTTP_FORBIDDEN, "a name cannot start with a dot");
    VfsStatus status = resource_stat(request->server, target->path, VFS_STAT_STORED, out);
    if (status == VFS_ERROR_NOT_FOUND) {
        char folder[VFS_MAX_PATH_BYTES];
        vfs_path_parent(folder, target->path);
        status = resource_stat(request->server, folder, VFS_STAT_STORED, out);
        /* The first write makes a root that is missing. */
        if (status == VFS_ERROR_NOT_FOUND && folder[0] == '\0')
            status = VFS_OK;
        else if (status == VFS_ERROR_NOT_FOUND || (status == VFS_OK && out->kind == VFS_KIND_FILE))
            return refuse(request, MHD_HTTP_CONFLICT, "the folder above it does not exist");
        *out = (VfsStat){0};
    }
    return status == VFS_OK ? GO_ON : reply_failure(request, status);
}

/* `stat` holds the first look, and then the second. */
static VfsStatus look_again(const Server *server, const char *path, VfsStat *stat, VfsHandle **file,
                            bool *is_settled)
{
    const VfsHost *host = server->host;
    uint64_t version = stat->version;
    uint64_t size = 0;
    VfsStatus status = file ? host->open(server->root, path, VFS_READ, file) : VFS_OK;
    if (status == VFS_OK && file)
        status = host->size(*file, &size);
    if (status == VFS_OK)
        status = resource_stat(server, path, file ? VFS_STAT_STORED : VFS_STAT_EXACT, stat);
    *is_settled = status == VFS_OK && stat->version == version;
    if (file && *is_settled) {
        stat->size = size;
    } else if (file) {
        host->close(*file);
        *file = NULL;
    }
    return status;
}

VfsStatus resource_settle(const Server *server, const char *path, VfsStat *out, VfsHandle **file)
{
    for (unsigned waited_ms = 0; waited_ms < LONGEST_WAIT_MS;) {
        bool is_settled = false;
        VfsStatus status = look_again(server, path, out, file, &is_settled);
        if (status != VFS_OK || is_settled)
            return status;
        unsigned pause_ms = FIRST_PAUSE_MS + waited_ms / 8;
        server->host->lock(server->client_lock);
        server->host->wait(server->stopped, server->client_lock, pause_ms);
        server->host->unlock(server->client_lock);
        waited_ms += pause_ms;
        if ((status = resource_stat(server, path, VFS_STAT_STORED, out)) != VFS_OK)
            return status;
    }
    return vfs_fail(server->host, VFS_ERROR_BUSY, "the file keeps changing");
}

/* A file that was replaced or removed is still whole behind its handle. One that was written in
 * place is not. */
static VfsStatus check_unchanged(const Request *request, const VfsStat *then)
{
    VfsStat now;
    VfsStatus status = resource_stat(request->server, request->target.path, VFS_STAT_STORED, &now);
    if (status != VFS_OK)
        return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
    if (now.version == then->version || now.identity != then->identity)
        return VFS_OK;
    return vfs_fail(request->host, VFS_ERROR_BUSY, "the file changed while it was read");
}

VfsStatus resource_read(const Request *request, VfsHandle *file, const VfsStat *stat,
                        uint64_t offset, char *buffer, size_t size, bool is_last)
{
    size_t got = 0;
    VfsStatus status = request->host->read(file, offset, buffer, size, &got);
    if (status == VFS_OK && got < size)
        return vfs_fail(request->host, VFS_ERROR_IO, "the file ends before its size");
    return status == VFS_OK && is_last ? check_unchanged(request, stat) : status;
}
