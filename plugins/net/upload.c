/* A written file waits in a spool, and is sent by one PUT at its commit.
 *
 * "Only if new" and "only if unchanged" go with it as preconditions. A server that ignores those
 * would lose another writer's file without a word, so each is tested once before it is relied on.
 */
#include "net.h"

#define PIECE_BYTES 16384
#define WRONG_VERSION "If-Match: \"no-such-version\""
#define NO_VERSION "If-None-Match: *"
#define WEAK_ETAG_MS 1100

static VfsStatus overtaken(const Net *net)
{
    return vfs_fail(net->host, VFS_ERROR_BUSY, "another writer changed it while it was open");
}

static VfsStatus hash_content(const Spool *content, uint64_t *hash)
{
    uint8_t piece[PIECE_BYTES];
    int error = 0;
    for (uint64_t at = 0; at < content->size && error == 0; at += sizeof piece) {
        size_t size = vfs_part_size(content->size, at, sizeof piece);
        if ((error = spool_read(content, at, piece, size)) == 0)
            *hash = net_hash(*hash, piece, size);
    }
    return spool_report(content, error);
}

/* Free `*file` whatever the result. */
static VfsStatus look(Net *net, const CURLU *url, Want want, Sighting *out, Remote **file)
{
    VfsKind kind = VFS_KIND_FILE;
    VfsStatus status = kind_look_up(net, url, want, &kind, file);
    *out = (Sighting){.exists = status == VFS_OK, .is_by_content = want == WANT_ALL};
    if (status != VFS_OK || kind == VFS_KIND_FOLDER)
        return status == VFS_OK                ? VFS_ERROR_IS_FOLDER
               : status == VFS_ERROR_NOT_FOUND ? VFS_OK
                                               : status;
    if (out->is_by_content)
        return hash_content(&(*file)->start, &out->hash);
    out->hash = (*file)->stamp;
    return VFS_OK;
}

VfsStatus upload_begin(Net *net, Upload *upload, uint32_t mode)
{
    upload->content.host = net->host;
    if (url_ends_in_slash(upload->url))
        return VFS_ERROR_IS_FOLDER;
    if (!(mode & (VFS_CREATE_ONLY | VFS_IF_UNCHANGED)))
        return VFS_OK;
    Remote *file = NULL;
    VfsStatus status = look(net, upload->url, WANT_FACTS, &upload->old, &file);
    bool needs_content = status == VFS_OK && upload->old.exists && file->trust != TRUST_FULL;
    remote_free(file);
    if (status == VFS_OK && upload->old.exists && (mode & VFS_CREATE_ONLY))
        return VFS_ERROR_EXISTS;
    if (needs_content) {
        status = look(net, upload->url, WANT_ALL, &upload->old, &file);
        remote_free(file);
    }
    return status;
}

static VfsStatus refuse(const Net *net, const char *why)
{
    return vfs_fail(net->host, VFS_ERROR_UNSUPPORTED,
                    "the server %s, so another writer's file could be lost; set %s.best_effort = "
                    "yes if no other program writes at the same moment",
                    why, net->settings.name);
}

/* VFS_ERROR_BUSY if both conditions keep a file that exists from being replaced. */
static VfsStatus try_replacing(Net *net, const CURLU *trial)
{
    VfsStatus status = change_put(net, trial, &(Spool){0}, WRONG_VERSION);
    if (status == VFS_ERROR_BUSY)
        status = change_put(net, trial, &(Spool){0}, NO_VERSION);
    if (status == VFS_ERROR_UNSUPPORTED)
        status = VFS_OK;
    VfsStatus removal = change_delete(net, trial);
    return removal != VFS_OK ? removal : status;
}

/* VFS_ERROR_BUSY if the server heeds conditions, and VFS_OK if it does not. To If-Match on a
 * missing file, the standard answer is 412. S3's is 404, and some stores look only at a file that
 * exists. */
static VfsStatus try_conditions(Net *net, const CURLU *trial)
{
    VfsStatus status = change_put(net, trial, &(Spool){0}, WRONG_VERSION);
    if (status == VFS_ERROR_NOT_FOUND && url_is_bucket(trial))
        return VFS_ERROR_BUSY;
    if (status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_UNSUPPORTED)
        status = change_put(net, trial, &(Spool){0}, NULL);
    return status == VFS_OK ? try_replacing(net, trial) : status;
}

static VfsStatus check_server(Net *net, const CURLU *url)
{
    bool heeds = net->heeds_conditions == FINDING_YES;
    if (net->heeds_conditions == FINDING_NONE) {
        CURLU *folder = NULL;
        CURLU *trial = NULL;
        VfsStatus status = url_parent(url, &folder);
        if (status == VFS_OK)
            status = change_name_trial(net, folder, "", &trial);
        if (status == VFS_OK)
            status = try_conditions(net, trial);
        curl_url_cleanup(folder);
        curl_url_cleanup(trial);
        if (status != VFS_OK && status != VFS_ERROR_BUSY)
            return status;
        heeds = status == VFS_ERROR_BUSY;
        remember(net, &net->heeds_conditions, heeds);
    }
    return heeds ? VFS_OK : refuse(net, "ignores the conditions of a PUT");
}

/* Free `*file` whatever the result. */
static VfsStatus check_unchanged(Net *net, const Upload *upload, Remote **file)
{
    const Sighting *old = &upload->old;
    Sighting now;
    VfsStatus status =
        look(net, upload->url, old->is_by_content ? WANT_ALL : WANT_FACTS, &now, file);
    if (status == VFS_OK && (now.exists != old->exists || now.hash != old->hash))
        return VFS_ERROR_BUSY;
    return status;
}

/* Apache's ETag is weak for a second after each write, and If-Match takes only a strong one. */
static bool may_turn_strong(const Remote *file)
{
    return file->trust == TRUST_LATER && version_tag(&file->version) != file->version.etag;
}

static VfsStatus put_over(Net *net, Upload *upload, const Remote *file)
{
    const char *condition = NO_VERSION;
    if (upload->old.exists)
        condition = version_has_strong_etag(&file->version) ? file->if_match : NULL;
    bool is_best_effort = net->settings.is_best_effort;
    if (!condition && !is_best_effort)
        return refuse(net, "gives the file no strong ETag");
    VfsStatus status = change_put(net, upload->url, &upload->content, condition);
    if (status == VFS_ERROR_UNSUPPORTED && condition && is_best_effort)
        return change_put(net, upload->url, &upload->content, NULL);
    bool was_removed = status == VFS_ERROR_NOT_FOUND && upload->old.exists;
    return was_removed ? VFS_ERROR_BUSY : status;
}

static VfsStatus put_if_unchanged(Net *net, Upload *upload)
{
    Remote *file = NULL;
    VfsStatus status = check_unchanged(net, upload, &file);
    if (status == VFS_OK && upload->old.exists && !net->settings.is_best_effort &&
        may_turn_strong(file)) {
        remote_free(file);
        file = NULL;
        status = engine_sleep(net->shared->engine, WEAK_ETAG_MS);
        if (status == VFS_OK)
            status = check_unchanged(net, upload, &file);
    }
    if (status == VFS_OK)
        status = put_over(net, upload, file);
    remote_free(file);
    return status;
}

/* With the server's help in doubt, at least this program's own writers take turns. */
static VfsStatus put_in_turn(Net *net, Upload *upload)
{
    VfsStatus status = VFS_OK;
    while (atomic_exchange(&net->shared->is_committing, true))
        if ((status = engine_sleep(net->shared->engine, 1)) != VFS_OK)
            return status;
    status = put_if_unchanged(net, upload);
    net->shared->is_committing = false;
    return status;
}

VfsStatus upload_commit(Net *net, Upload *upload, uint32_t mode)
{
    if (!(mode & (VFS_CREATE_ONLY | VFS_IF_UNCHANGED)))
        return change_put(net, upload->url, &upload->content, NULL);
    VfsStatus status =
        net->settings.is_best_effort ? put_in_turn(net, upload) : check_server(net, upload->url);
    if (status == VFS_OK && !net->settings.is_best_effort)
        status = put_if_unchanged(net, upload);
    if (status != VFS_ERROR_BUSY)
        return status;
    return mode & VFS_CREATE_ONLY ? VFS_ERROR_EXISTS : overtaken(net);
}
