/* MKCOL, DELETE, MOVE and COPY: RFC 4918, section 9. */
#include "serve.h"

#include <inttypes.h>
#include <stdio.h>

Answer make_folder_receive(Request *request, const char *body, size_t size)
{
    (void)body;
    (void)size;
    return refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "MKCOL takes no body");
}

Answer make_folder_finish(Request *request)
{
    VfsStat old;
    Answer answer = resource_find_place(request, &request->target, &old);
    if (answer == GO_ON && old.kind)
        return refuse_method(request, "it already exists");
    if (answer != GO_ON || (answer = check_conditions(request, &old)) != GO_ON)
        return answer;
    VfsStatus status = request->host->make_folder(request->server->root, request->target.path);
    return status == VFS_OK ? reply_empty(request, MHD_HTTP_CREATED)
                            : reply_failure(request, status);
}

/* A folder that is being emptied. */
typedef struct Level {
    struct Level *above;
    VfsListing listing;
    size_t next_entry;
    size_t path_bytes;
} Level;

/* Removing comes before looking inside, so a link to a folder goes and that folder stays. A folder
 * that is not empty becomes the new `*level`. */
static VfsStatus remove_or_enter(const Server *server, const char *path, Level **level)
{
    const VfsHost *host = server->host;
    VfsStatus status = host->remove(server->root, path);
    if (status != VFS_ERROR_NOT_EMPTY)
        return status;
    Level *entered = vfs_allocate(host, sizeof *entered);
    if (!entered)
        return VFS_ERROR_NO_MEMORY;
    *entered = (Level){.above = *level, .path_bytes = strlen(path)};
    status = host->list(server->root, path, &entered->listing);
    if (status == VFS_OK)
        *level = entered;
    else
        host->release(host, entered);
    return status;
}

static Level *leave_level(const VfsHost *host, Level *level)
{
    Level *above = level->above;
    host->free_listing(&level->listing);
    host->release(host, level);
    return above;
}

static VfsStatus remove_next_entry(const Server *server, char *path, Level **level)
{
    const VfsEntry *entry = &(*level)->listing.entries[(*level)->next_entry++];
    if (!is_entry_served(entry) || !vfs_path_join(path, path, entry->name))
        return VFS_OK;
    VfsStat stat = {0};
    (void)resource_stat(server, path, VFS_STAT_STORED, &stat);
    return is_secret(server, &stat) ? VFS_OK : remove_or_enter(server, path, level);
}

/* What clients cannot see is left, and so are the folders around it. `path` is one buffer that
 * grows and shrinks with the walk. The levels are on the heap, since a thread's stack may be small.
 */
static VfsStatus remove_all(const Server *server, char *path)
{
    Level *level = NULL;
    VfsStatus status = remove_or_enter(server, path, &level);
    while (level) {
        path[level->path_bytes] = '\0';
        if (status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_EMPTY)
            status = VFS_OK;
        if (status == VFS_OK && level->next_entry < level->listing.count) {
            status = remove_next_entry(server, path, &level);
            continue;
        }
        level = leave_level(server->host, level);
        if (status == VFS_OK)
            status = server->host->remove(server->root, path);
    }
    return status;
}

/* For DELETE and MOVE, which take a folder with all that is in it. */
static Answer find_whole(Request *request, VfsStat *out)
{
    Answer answer = resource_find(request, VFS_STAT_STORED, out);
    if (answer != GO_ON)
        return answer;
    const char *depth = request_header(request, "Depth");
    if (request->target.path[0] == '\0')
        return refuse(request, MHD_HTTP_FORBIDDEN, "the root cannot be removed or moved");
    if (out->kind == VFS_KIND_FOLDER && depth && !is_same_word(depth, "infinity"))
        return refuse(request, MHD_HTTP_BAD_REQUEST, "for a folder, Depth must be infinity");
    return check_conditions(request, out);
}

static Answer reply_change(Request *request, VfsStatus status, Answer success)
{
    if (status == VFS_ERROR_NOT_EMPTY)
        return refuse(request, MHD_HTTP_CONFLICT, "the folder holds hidden files, which stay");
    return status == VFS_OK ? reply_empty(request, success) : reply_failure(request, status);
}

Answer delete_finish(Request *request)
{
    VfsStat stat;
    Answer answer = find_whole(request, &stat);
    if (answer != GO_ON)
        return answer;
    return reply_change(request, remove_all(request->server, request->target.path),
                        MHD_HTTP_NO_CONTENT);
}

/* Where a folder is one of the two, a device does not replace. The source first moves beside its
 * destination: that proves that it can, and takes it out of what is then removed. */
static VfsStatus move_over(const Server *server, const char *from, char *to, uint64_t unique)
{
    const VfsHost *host = server->host;
    char name[32];
    char beside[VFS_MAX_PATH_BYTES];
    VfsStat taken;
    (void)snprintf(name, sizeof name, "vfs-moving-%" PRIx64, unique);
    vfs_path_parent(beside, to);
    if (!vfs_path_join(beside, beside, name))
        return VFS_ERROR_BAD_PATH;
    if (host->stat(server->root, beside, VFS_STAT_STORED, &taken) == VFS_OK)
        return vfs_fail(host, VFS_ERROR_EXISTS, "%s is in the way", beside);
    VfsStatus status = host->rename(server->root, from, beside);
    if (status != VFS_OK)
        return status;
    if ((status = remove_all(server, to)) == VFS_OK)
        status = host->rename(server->root, beside, to);
    if (status != VFS_OK && host->rename(server->root, beside, from) != VFS_OK)
        return vfs_fail(host, VFS_ERROR_IO, "the move failed, and left its source as %s", beside);
    return status;
}

static Answer find_destination(Request *request, const VfsStat *source, Target *to, VfsStat *old)
{
    const char *url = request_header(request, "Destination");
    const char *overwrite = request_header(request, "Overwrite");
    bool may_replace = !overwrite || is_same_word(overwrite, "T");
    if (!url || (!may_replace && !is_same_word(overwrite, "F")))
        return refuse(request, MHD_HTTP_BAD_REQUEST,
                      "it needs a Destination, and any Overwrite must be T or F");
    Answer answer = target_parse(request, url, MHD_HTTP_BAD_GATEWAY, to);
    if (answer != GO_ON)
        return answer;
    if (vfs_path_inside(to->path, request->target.path) ||
        vfs_path_inside(request->target.path, to->path))
        return refuse(request, MHD_HTTP_FORBIDDEN, "one path is the other, or lies within it");
    answer = resource_find_place(request, to, old);
    if (answer == GO_ON && old->kind && !may_replace)
        return refuse(request, MHD_HTTP_PRECONDITION_FAILED, "the destination exists");
    /* A link that is moved over what it leads to would destroy it. */
    if (answer == GO_ON && old->identity != 0 && old->identity == source->identity)
        return refuse(request, MHD_HTTP_FORBIDDEN, "both paths lead to the same place");
    return answer;
}

/* A file that cannot be read may still be moved: it cannot be downloaded under any name. */
static bool holds_secret(const Server *server, const char *path, const VfsStat *stat)
{
    VfsHandle *file = NULL;
    if (server->host->open(server->root, path, VFS_READ, &file) != VFS_OK)
        return false;
    VfsStatus status = check_not_secret(server, file, stat, 0);
    server->host->close(file);
    return status == VFS_ERROR_DENIED;
}

Answer move_finish(Request *request)
{
    const Server *server = request->server;
    const char *from = request->target.path;
    VfsStat source = {0};
    VfsStat old = {0};
    Target to = {0};
    Answer answer = find_whole(request, &source);
    if (answer != GO_ON || (answer = find_destination(request, &source, &to, &old)) != GO_ON)
        return answer;
    if (source.kind == VFS_KIND_FILE && holds_secret(server, from, &source))
        return reply_failure(request, VFS_ERROR_DENIED);
    VfsStatus status = request->host->rename(server->root, from, to.path);
    if (status == VFS_ERROR_EXISTS && old.kind)
        status = move_over(server, from, to.path, source.version);
    return reply_change(request, status, old.kind ? MHD_HTTP_NO_CONTENT : MHD_HTTP_CREATED);
}

static VfsStatus copy_file(const Request *request, VfsStat *source, const char *to)
{
    const VfsHost *host = request->host;
    VfsHandle *original = NULL;
    VfsHandle *copy = NULL;
    char *buffer = vfs_allocate(host, TRANSFER_BYTES);
    VfsStatus status =
        buffer ? resource_settle(request->server, request->target.path, source, &original)
               : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK) {
        host->defer_checks(original, true); /* the copy is committed after the last read */
        status = check_not_secret(request->server, original, source, 0);
    }
    if (status == VFS_OK)
        status = host->open(request->server->root, to, VFS_WRITE, &copy);
    for (uint64_t offset = 0; status == VFS_OK && offset < source->size; offset += TRANSFER_BYTES) {
        size_t size = vfs_part_size(source->size, offset, TRANSFER_BYTES);
        status = resource_read(request, original, source, offset, buffer, size,
                               offset + size == source->size);
        if (status == VFS_OK)
            status = host->write(copy, offset, buffer, size);
    }
    if (status == VFS_OK)
        status = host->commit(copy);
    host->close(copy);
    host->close(original);
    host->release(host, buffer);
    return status;
}

Answer copy_finish(Request *request)
{
    VfsStat source = {0};
    VfsStat old = {0};
    Target to = {0};
    Answer answer = resource_find(request, VFS_STAT_STORED, &source);
    if (answer != GO_ON || (answer = check_conditions(request, &source)) != GO_ON ||
        (answer = find_destination(request, &source, &to, &old)) != GO_ON)
        return answer;
    if (source.kind == VFS_KIND_FOLDER || old.kind == VFS_KIND_FOLDER)
        return refuse(request, MHD_HTTP_FORBIDDEN, "the server copies only a file to a file");
    return reply_change(request, copy_file(request, &source, to.path),
                        old.kind ? MHD_HTTP_NO_CONTENT : MHD_HTTP_CREATED);
}
