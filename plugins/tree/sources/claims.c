/* Host files that a source other than the host's own claims, such as a database of saves. A host
 * path may be such a file, or may lead into one. */
#include "sources.h"
#include "vfs_url.h"

#include <string.h>

static bool is_on_host(const Location *location)
{
    return location->source->table->flags & VFS_CLAIMS_LAST;
}

/* Gives 0 if nothing is there, or if the host cannot say. */
static VfsStatus kind_on_host(Vfs *vfs, const char *path, VfsKind *out)
{
    VfsLayer *host_files = NULL;
    VfsStat stat;
    VfsStatus status = open_location(&vfs->host, NULL, ".", &host_files);
    if (status == VFS_OK)
        status = layer_stat(host_files, path, VFS_STAT_STORED, &stat);
    layer_release(layer_of(host_files));
    *out = status == VFS_OK ? stat.kind : 0;
    if (status == VFS_ERROR_NO_MEMORY)
        return status;
    error_reset();
    return VFS_OK;
}

bool claims_apply(const Location *location, bool names_devices)
{
    const Layer *source = location->source;
    if (!source->table->claim || !source->public.takes_host_paths || vfs_is_url(location->path))
        return false;
    return !is_on_host(location) || !names_devices;
}

/* Loading them all for each mount would cost a game its quick start. So it takes a sign: a file
 * where a folder is needed, or a name with an ending that is about to be made as a folder. */
VfsStatus claims_load_optional(const Location *location, const char *path, bool is_written)
{
    Vfs *vfs = location->vfs;
    char part[VFS_MAX_PATH_BYTES];
    (void)snprintf(part, sizeof part, "%s", path);
    VfsKind kind = 0;
    bool makes_ending = false;
    for (char *end = part + strlen(part); end && end > part && !kind; end = strrchr(part, '/')) {
        *end = '\0';
        VfsStatus status = kind_on_host(vfs, part, &kind);
        if (status != VFS_OK)
            return status;
        makes_ending |= !kind && is_written && strchr(vfs_path_last_name(part), '.');
    }
    if (kind != VFS_KIND_FILE && !makes_ending)
        return VFS_OK;
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = plugins_load_optional(vfs, NULL);
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

/* A device list that names its source leaves only that one to ask. */
static bool find_claimant(const Location *location, const char *file, Name *out)
{
    if (is_on_host(location))
        return location_is_claimed(location->vfs, file, out);
    *out = location->source->name;
    return location->source->table->claim(file) != VFS_MATCH_NONE;
}

VfsStatus claim_find(const Location *location, const char *path, Claim *out)
{
    out->inner_path = NULL;
    if (strlen(path) >= sizeof out->file)
        return VFS_OK;
    memcpy(out->file, path, strlen(path) + 1);
    if (find_claimant(location, path, &out->source)) {
        /* Any other source has been given this very location already. */
        out->inner_path = is_on_host(location) ? "" : NULL;
        return VFS_OK;
    }
    for (char *end = strrchr(out->file, '/'); end; end = strrchr(out->file, '/')) {
        *end = '\0';
        if (!find_claimant(location, out->file, &out->source))
            continue;
        /* A real folder on the way may have any name. */
        VfsKind kind = 0;
        VfsStatus status = kind_on_host(location->vfs, out->file, &kind);
        if (status != VFS_OK || kind == VFS_KIND_FOLDER)
            return status;
        out->inner_path = path + (end - out->file) + 1;
        return VFS_OK;
    }
    return VFS_OK;
}

/* Only a mount that writes may start a source on a file that is not there. */
static VfsStatus check_is_folder(const Location *location, bool is_written)
{
    VfsStat stat;
    VfsStatus status =
        layer_stat(&location->source->public, location->path, VFS_STAT_STORED, &stat);
    if (status == VFS_ERROR_NOT_FOUND && is_written)
        return VFS_OK;
    if (status == VFS_OK && stat.kind != VFS_KIND_FOLDER)
        return VFS_ERROR_NOT_FOLDER;
    return status;
}

VfsStatus claim_begin(const Claim *claim, const Location *outer, bool is_written, Location *out)
{
    VfsStatus status = location_begin(out, outer->vfs, claim->source.text, claim->file, NULL);
    out->follows_links = outer->follows_links;
    out->list = outer->list;
    out->list.names[out->list.count - 1] = claim->source;
    if (status != VFS_OK || claim->inner_path[0] == '\0')
        return status;
    status = check_is_folder(out, is_written);
    if (status != VFS_OK)
        return status;
    layer_release(out->source);
    out->source = NULL;
    status = location_start_source(out, out->path, &out->source);
    if (status != VFS_OK)
        return status;
    return path_normalise(claim->inner_path, false, out->scratch, &out->path);
}

VfsStatus claim_open_folder(const Location *location, const char *path, bool checks_trust,
                            Layer **out)
{
    const char *file = location->source->public.location;
    if (!file || file[0] == '\0')
        return open_folder(location, path, checks_trust, out);
    VfsStatus status = open_folder(location, file, checks_trust, out);
    if (status != VFS_OK || path[0] == '\0')
        return status;
    return subfolder_push(path, out);
}
