/* Tells a file from a folder. To a GET of a folder, servers give a redirect, a page or almost any
 * error, so where that leaves a doubt, PROPFIND or a bucket's listing decides. */
#include "net.h"

static bool is_in_doubt(VfsStatus status, const Remote *file)
{
    if (status == VFS_OK)
        return file->is_page && !version_has_strong_etag(&file->version);
    return status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_DENIED ||
           status == VFS_ERROR_UNSUPPORTED;
}

static VfsStatus guess_kind(Net *net, const CURLU *url, VfsKind *kind)
{
    if (!url_is_bucket(url))
        return dav_guess_kind(net, url, kind);
    BucketFolder folder;
    VfsStatus status = bucket_survey(net, url, NULL, &folder);
    if (folder.exists)
        *kind = VFS_KIND_FOLDER;
    return status;
}

VfsStatus kind_confirm(Net *net, const CURLU *url, VfsStatus status, const Remote *file)
{
    if (!is_in_doubt(status, file) || net->has_webdav == FINDING_NO)
        return status;
    char message[MESSAGE_BYTES] = "";
    if (status != VFS_OK)
        (void)snprintf(message, sizeof message, "%s", net->host->error_text(status));
    VfsKind kind = VFS_KIND_FILE;
    VfsStatus answer = guess_kind(net, url, &kind);
    if (answer == VFS_OK && kind == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    if (answer == VFS_ERROR_CANCELLED || answer == VFS_ERROR_TIMEOUT ||
        answer == VFS_ERROR_NO_MEMORY)
        return answer;
    return status == VFS_OK ? VFS_OK : vfs_fail(net->host, status, "%s", message);
}

/* On a server with no WebDAV, the slash has to be believed. In a bucket, any key may start so. */
static VfsStatus look_up_folder(Net *net, const CURLU *url, VfsKind *kind)
{
    VfsStatus status = url_is_bucket(url) ? VFS_ERROR_UNSUPPORTED : dav_kind(net, url, kind);
    if (status == VFS_OK && *kind != VFS_KIND_FOLDER)
        return VFS_ERROR_NOT_FOLDER;
    *kind = VFS_KIND_FOLDER;
    return status == VFS_ERROR_UNSUPPORTED ? VFS_OK : status;
}

VfsStatus kind_look_up(Net *net, const CURLU *url, Want want, VfsKind *kind, Remote **file)
{
    *file = NULL;
    if (url_ends_in_slash(url))
        return look_up_folder(net, url, kind);
    VfsStatus status = remote_ask(net, url, want, file);
    status = kind_confirm(net, url, status, *file);
    *kind = status == VFS_ERROR_IS_FOLDER ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    return status == VFS_ERROR_IS_FOLDER ? VFS_OK : status;
}

VfsStatus kind_for_certain(Net *net, const CURLU *url, VfsKind *kind)
{
    VfsStatus status = dav_kind(net, url, kind);
    if (status != VFS_ERROR_UNSUPPORTED)
        return status;
    Remote *file = NULL;
    status = kind_look_up(net, url, WANT_FACTS, kind, &file);
    if (status == VFS_OK && *kind == VFS_KIND_FILE && is_in_doubt(status, file))
        status = vfs_fail(net->host, VFS_ERROR_UNSUPPORTED,
                          "it may be a folder, and the server has no WebDAV to ask");
    remote_free(file);
    return status;
}
