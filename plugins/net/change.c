/* Making folders, removing and renaming, by WebDAV. DELETE and MOVE destroy whole trees, so each
 * looks first. */
#include "net.h"

#include <curl/mprintf.h>
#include <inttypes.h>

VfsStatus change_run(Exchange *exchange)
{
    VfsStatus status = engine_run(exchange);
    exchange_clear(exchange);
    return status;
}

static VfsStatus make_folder(Net *net, const CURLU *url, VfsStatus if_a_file, bool *was_missing);

/* `*was_missing` says whether there was anything to do. */
static VfsStatus make_parent(Net *net, const CURLU *url, bool *was_missing)
{
    CURLU *parent = NULL;
    VfsStatus status = url_parent(url, &parent);
    if (status == VFS_OK)
        status = make_folder(net, parent, VFS_ERROR_NOT_FOLDER, was_missing);
    else if (status == VFS_ERROR_NOT_FOUND)
        status = VFS_OK;
    curl_url_cleanup(parent);
    return status;
}

static VfsStatus make_folder(Net *net, const CURLU *url, VfsStatus if_a_file, bool *was_missing)
{
    VfsKind kind = VFS_KIND_FOLDER;
    CURLU *folder = NULL;
    VfsStatus status = dav_kind(net, url, &kind);
    if (status != VFS_ERROR_NOT_FOUND)
        return status == VFS_OK && kind != VFS_KIND_FOLDER ? if_a_file : status;
    *was_missing = true;
    if ((status = make_parent(net, url, was_missing)) == VFS_OK &&
        (status = url_as_folder(url, &folder)) == VFS_OK)
        status =
            change_run(&(Exchange){.settings = &net->settings, .method = "MKCOL", .url = folder});
    curl_url_cleanup(folder);
    /* 405 also means that it is there, perhaps by another writer just now. */
    if (status == VFS_ERROR_UNSUPPORTED && dav_kind(net, url, &kind) == VFS_OK)
        return kind == VFS_KIND_FOLDER ? VFS_OK : if_a_file;
    if (status == VFS_ERROR_UNSUPPORTED)
        return vfs_fail(net->host, status, "the server lets no folder be made here");
    return status;
}

VfsStatus change_make_folder(Net *net, const CURLU *url)
{
    if (url_is_bucket(url))
        return bucket_make_folder(net, url);
    return make_folder(net, url, VFS_ERROR_EXISTS, &(bool){false});
}

Exchange change_plan_put(Net *net, const CURLU *url, const Spool *content, const char *condition)
{
    return (Exchange){.settings = &net->settings,
                      .method = "PUT",
                      .url = url,
                      .headers = {CONTENT_TYPE_BYTES, condition},
                      .body = content,
                      .is_unrepeatable = condition != NULL};
}

VfsStatus change_put(Net *net, const CURLU *url, const Spool *content, const char *condition)
{
    if (url_is_bucket(url))
        return bucket_put(net, url, content, condition);
    const Exchange put = change_plan_put(net, url, content, condition);
    /* For a missing folder the standard says 409, and nginx 500. So the first try is the only one
     * until the folder is known to be there. */
    Exchange first = put;
    first.fails_at_500 = true;
    VfsStatus status = change_run(&first);
    long code = first.reply.code;
    if (first.reply.is_explained || (code != 404 && code != 405 && code != 409 && code != 500))
        return status;
    VfsKind kind = VFS_KIND_FILE;
    if (dav_guess_kind(net, url, &kind) == VFS_OK && kind == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    bool was_missing = false;
    status = make_parent(net, url, &was_missing);
    if (status != VFS_OK && status != VFS_ERROR_UNSUPPORTED)
        return status;
    if (!was_missing && (code == 405 || (code == 500 && condition)))
        return exchange_report(&first);
    Exchange second = put;
    return change_run(&second);
}

VfsStatus change_delete(Net *net, const CURLU *url)
{
    VfsStatus status =
        change_run(&(Exchange){.settings = &net->settings, .method = "DELETE", .url = url});
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status; /* an earlier try may have worked */
}

VfsStatus change_name_trial(Net *net, const CURLU *folder, const char *prefix, CURLU **out)
{
    char name[64];
    const uint64_t salt[] = {net->host->now_ns(), (uint64_t)getpid(), (uintptr_t)name};
    (void)snprintf(name, sizeof name, "%svfs-trial-%016" PRIx64, prefix,
                   net_hash(0, salt, sizeof salt));
    return url_join(folder, name, out);
}

static VfsStatus count_with_dot_file(Net *net, const CURLU *folder, size_t *count)
{
    CURLU *url = NULL;
    VfsStatus status = change_name_trial(net, folder, ".", &url);
    if (status == VFS_OK)
        status = change_put(net, url, &(Spool){0}, NULL);
    if (status == VFS_OK) {
        status = dav_list(net, folder, NULL, count);
        VfsStatus removal = change_delete(net, url);
        status = removal != VFS_OK ? removal : status;
    }
    curl_url_cleanup(url);
    return status;
}

/* nginx lists no name that starts with a dot, but deletes it with its folder. A server that takes
 * no such name holds none that came through it. */
static VfsStatus check_nothing_is_hidden(Net *net, const CURLU *folder)
{
    bool lists_all = net->lists_every_name == FINDING_YES;
    if (net->lists_every_name == FINDING_NONE) {
        size_t count = 1;
        VfsStatus status = count_with_dot_file(net, folder, &count);
        if (status != VFS_OK && status != VFS_ERROR_DENIED && status != VFS_ERROR_NOT_FOUND)
            return status;
        lists_all = count > 0;
        remember(net, &net->lists_every_name, lists_all);
    }
    if (lists_all)
        return VFS_OK;
    return vfs_fail(net->host, VFS_ERROR_UNSUPPORTED,
                    "the server lists no name that starts with a dot, so the folder may not be "
                    "empty; set %s.best_effort = yes to remove it anyway",
                    net->settings.name);
}

static VfsStatus remove_folder(Net *net, const CURLU *folder)
{
    size_t count = 0;
    VfsStatus status = dav_list(net, folder, NULL, &count);
    if (status == VFS_OK && count == 0 && !net->settings.is_best_effort) {
        bool is_known = net->lists_every_name != FINDING_NONE;
        if ((status = check_nothing_is_hidden(net, folder)) == VFS_OK && !is_known)
            status = dav_list(net, folder, NULL, &count);
    }
    if (status != VFS_OK)
        return status;
    return count > 0 ? VFS_ERROR_NOT_EMPTY : change_delete(net, folder);
}

VfsStatus change_remove(Net *net, const CURLU *url)
{
    if (url_is_bucket(url))
        return bucket_remove(net, url);
    VfsKind kind = VFS_KIND_FILE;
    CURLU *folder = NULL;
    VfsStatus status = kind_for_certain(net, url, &kind);
    if (status != VFS_OK || kind == VFS_KIND_FILE)
        return status == VFS_OK ? change_delete(net, url) : status;
    if ((status = url_as_folder(url, &folder)) == VFS_OK)
        status = remove_folder(net, folder);
    curl_url_cleanup(folder);
    return status;
}

static VfsStatus move(Net *net, const CURLU *from, const CURLU *to, bool replaces)
{
    char *text = url_text(to, false);
    char *destination = text ? curl_maprintf("Destination: %s", text) : NULL;
    VfsStatus status =
        destination ? change_run(&(Exchange){
                          .settings = &net->settings,
                          .method = "MOVE",
                          .url = from,
                          .headers = {destination, replaces ? "Overwrite: T" : "Overwrite: F"},
                          .is_unrepeatable = true})
                    : VFS_ERROR_NO_MEMORY;
    curl_free(text);
    curl_free(destination);
    return status;
}

static VfsStatus move_folder(Net *net, const CURLU *from, const CURLU *to)
{
    CURLU *source = NULL;
    CURLU *target = NULL;
    VfsStatus status = url_as_folder(from, &source);
    if (status == VFS_OK && (status = url_as_folder(to, &target)) == VFS_OK)
        status = move(net, source, target, false);
    curl_url_cleanup(source);
    curl_url_cleanup(target);
    return status;
}

VfsStatus change_rename(Net *net, const CURLU *from, const CURLU *to)
{
    if (!url_same_server(from, to))
        return vfs_fail(net->host, VFS_ERROR_UNSUPPORTED, "that is on another server");
    if (url_is_bucket(from))
        return bucket_rename(net, from, to);
    VfsKind moved = VFS_KIND_FILE;
    VfsKind replaced = VFS_KIND_FILE;
    VfsStatus status = kind_for_certain(net, from, &moved);
    if (status != VFS_OK)
        return status;
    if ((status = kind_for_certain(net, to, &replaced)) == VFS_OK)
        return moved == VFS_KIND_FILE && replaced == VFS_KIND_FILE ? move(net, from, to, true)
                                                                   : VFS_ERROR_EXISTS;
    if (status != VFS_ERROR_NOT_FOUND || (status = make_parent(net, to, &(bool){false})) != VFS_OK)
        return status;
    return moved == VFS_KIND_FILE ? move(net, from, to, false) : move_folder(net, from, to);
}
