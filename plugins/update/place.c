/* Files in a folder that is named by a host path or a URL. */
#include "update.h"
#include "vfs_url.h"

#include <stdio.h>

VfsStatus place_open(const VfsHost *host, const char *devices, const char *typed, Place *out)
{
    *out = (Place){.host = host, .typed = typed};
    VfsStatus status = typed[0] == '\0' ? vfs_fail(host, VFS_ERROR_BAD_PATH, "a path is empty")
                                        : host->open_location(host, devices, typed, &out->layer);
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "%s", typed);
}

void place_close(Place *place)
{
    if (place->layer)
        place->host->release_layer(place->layer);
    place->layer = NULL;
}

/* A URL's query, which may sign it, goes with every name. */
VfsStatus place_location(const Place *place, const char *name, char *out)
{
    const char *typed = place->typed;
    size_t bytes = vfs_is_url(typed) ? strcspn(typed, "?") : strlen(typed);
    const char *slash = bytes > 0 && strchr("/\\", typed[bytes - 1]) ? "" : "/";
    int length = snprintf(out, VFS_MAX_PATH_BYTES, "%.*s%s%s%s", (int)bytes, typed, slash, name,
                          typed + bytes);
    if (length < 0 || length >= VFS_MAX_PATH_BYTES)
        return vfs_fail(place->host, VFS_ERROR_BAD_PATH, "%s: the path is too long", typed);
    return VFS_OK;
}

VfsStatus place_path(const Place *place, const char *name, char *out)
{
    const VfsHost *host = place->host;
    char location[VFS_MAX_PATH_BYTES];
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = location;
    VfsStatus status = place_location(place, name, location);
    if (status != VFS_OK)
        return status;
    const char *scheme_end = strstr(location, "://");
    if (!place->layer->takes_host_paths)
        status =
            host->normalise(scheme_end ? scheme_end + strlen("://") : location, scratch, &path);
    else if (!scheme_end)
        status = host->expand_host_path(location, scratch, &path);
    if (status == VFS_OK)
        memcpy(out, path, strlen(path) + 1);
    return status;
}

static VfsStatus explain(const Place *place, const char *name, VfsStatus status)
{
    char location[VFS_MAX_PATH_BYTES];
    if (status == VFS_OK || place_location(place, name, location) != VFS_OK)
        return status;
    /* A device gives this one bare, so the last such message may be of another file. */
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(place->host, status, "%s: not found", location);
    return vfs_explain(place->host, status, "%s", location);
}

VfsStatus place_open_file(const Place *place, const char *name, uint32_t mode, VfsHandle **out)
{
    char path[VFS_MAX_PATH_BYTES];
    *out = NULL;
    VfsStatus status = place_path(place, name, path);
    if (status != VFS_OK)
        return status;
    return explain(place, name, place->host->open(place->layer, path, mode, out));
}

VfsStatus load_open_file(VfsHandle *file, size_t most_bytes, uint8_t **out, size_t *size)
{
    const VfsHost *host = file->host;
    uint64_t file_bytes = 0;
    VfsStatus status = host->size(file, &file_bytes);
    if (status != VFS_OK)
        return status;
    if (file_bytes > most_bytes)
        return vfs_fail(host, VFS_ERROR_LIMIT, "is larger than such a file can be");
    *size = (size_t)file_bytes;
    *out = vfs_allocate_zeroed(host, file_bytes + 1, 1);
    return *out ? vfs_read_exactly(file, 0, *out, *size) : VFS_ERROR_NO_MEMORY;
}

VfsStatus place_load(const Place *place, const char *name, size_t most_bytes, uint8_t **out,
                     size_t *size)
{
    VfsHandle *file = NULL;
    *out = NULL;
    VfsStatus status = place_open_file(place, name, VFS_READ, &file);
    if (status != VFS_OK)
        return status;
    status = load_open_file(file, most_bytes, out, size);
    place->host->close(file);
    return explain(place, name, status);
}

VfsStatus place_save(const Place *place, const char *name, const void *bytes, size_t size)
{
    const VfsHost *host = place->host;
    VfsHandle *file = NULL;
    VfsStatus status = place_open_file(place, name, VFS_WRITE, &file);
    if (status != VFS_OK)
        return status;
    if (size > 0)
        status = host->write(file, 0, bytes, size);
    if (status == VFS_OK)
        status = host->commit(file);
    host->close(file);
    return explain(place, name, status);
}

VfsStatus place_remove(const Place *place, const char *name)
{
    char path[VFS_MAX_PATH_BYTES];
    VfsStatus status = place_path(place, name, path);
    if (status == VFS_OK)
        status = place->host->remove(place->layer, path);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : explain(place, name, status);
}

VfsStatus place_rename(const Place *place, const char *from, const char *to)
{
    char from_path[VFS_MAX_PATH_BYTES];
    char to_path[VFS_MAX_PATH_BYTES];
    VfsStatus status = place_path(place, from, from_path);
    if (status == VFS_OK)
        status = place_path(place, to, to_path);
    if (status == VFS_OK)
        status = place->host->rename(place->layer, from_path, to_path);
    return explain(place, to, status);
}

VfsStatus place_list(const Place *place, const char *name, VfsListing *out)
{
    char path[VFS_MAX_PATH_BYTES];
    *out = (VfsListing){0};
    VfsStatus status = place_path(place, name, path);
    if (status == VFS_OK)
        status = place->host->list(place->layer, path, out);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : explain(place, name, status);
}
