/* An update that runs while the game plays. It starts when the folder is first mounted, settles at
 * once which paks make up the version, and downloads the rest on a thread of its own. */
#include "update.h"
#include "vfs_linked_list.h"

#include <stdio.h>

#define RETRY_MS 10000

static void lock(const Session *session)
{
    session->shared->host->lock(session->shared->lock);
}

static void unlock(const Session *session)
{
    session->shared->host->unlock(session->shared->lock);
}

static void set_status(Session *session, VfsStatus status)
{
    const char *text = status == VFS_OK ? "" : session->shared->host->error_text(status);
    lock(session);
    session->status = status;
    (void)snprintf(session->message, sizeof session->message, "%s", text);
    unlock(session);
}

static bool note_progress(void *context, const VfsUpdateProgress *progress)
{
    Session *session = context;
    lock(session);
    if (progress->done_bytes > session->progress.done_bytes)
        session->status = VFS_OK;
    session->progress = *progress;
    unlock(session);
    return !session->shared->host->is_cancelled();
}

static void log_notice(void *context, const char *message)
{
    const VfsHost *host = ((const Session *)context)->shared->host;
    host->log(host, message);
}

/* ---- The download ---- */

static void wait_before_retry(Download *download)
{
    const VfsHost *host = download->host;
    uint64_t end_ns = host->now_ns() + (uint64_t)RETRY_MS * 1000000;
    host->lock(download->part_lock);
    while (host->now_ns() < end_ns && !host->is_cancelled())
        host->wait(download->changed, download->part_lock, NAP_MS);
    host->unlock(download->part_lock);
}

/* What the new pak replaces is removed at the next start, since the game may be reading it. */
static void download_rest(void *context)
{
    Session *session = context;
    const VfsHost *host = session->shared->host;
    VfsStatus status = install(session->download);
    while ((is_passing(status) || status == VFS_ERROR_NO_SPACE) && !host->is_cancelled()) {
        set_status(session, status);
        wait_before_retry(session->download);
        status = install(session->download);
    }
    set_status(session, status);
    if (status == VFS_OK) {
        survey_free(host, &session->updater.survey);
        host->close(session->updater.lock);
        session->updater.lock = NULL;
    }
    lock(session);
    session->is_done = status == VFS_OK;
    unlock(session);
    session_leave(session);
}

/* ---- Starting ---- */

static bool has_sound_paks(const Survey *survey)
{
    return survey->live_count > 0 && !survey->is_broken;
}

static bool shows_pak(const Session *session, const LocalPak *pak)
{
    if (!session->shows_download)
        return true;
    if (strcmp(pak->name, session->download->name.text) == 0)
        return false;
    return !pak->is_ours || session->updater.route != VFS_ROUTE_FULL;
}

static VfsStatus list_names(Session *session)
{
    const Survey *survey = &session->updater.survey;
    size_t bytes = 1;
    for (size_t i = 0; i < survey->count; i++)
        bytes += strlen(survey->paks[i].name) + 1;
    session->names = vfs_allocate_zeroed(session->shared->host, bytes, 1);
    if (!session->names)
        return VFS_ERROR_NO_MEMORY;
    char *out = session->names;
    for (size_t i = 0; i < survey->count; i++) {
        if (!shows_pak(session, &survey->paks[i]))
            continue;
        size_t name_bytes = strlen(survey->paks[i].name) + 1;
        memcpy(out, survey->paks[i].name, name_bytes);
        out += name_bytes;
    }
    return VFS_OK;
}

static void drop_download(Session *session)
{
    download_free(session->download);
    session->download = NULL;
    session->shows_download = false;
}

static VfsStatus open_download(Session *session)
{
    Updater *updater = &session->updater;
    const SiteFile *file = updater_choose(updater, false);
    session->shows_download = file != NULL;
    if (!file && updater_should_fold(updater, NULL))
        file = &updater->manifest.files[0];
    if (!file)
        return VFS_OK;
    VfsStatus status = download_open(updater, site_file_name(file).text, file, &session->download);
    VfsLayer *part = NULL;
    if (status == VFS_OK && session->shows_download)
        status = install_open_part(session->download, &part);
    for (size_t i = 0; i < updater->survey.live_count && status == VFS_OK; i++)
        session->replaces_paks |= replaces_pak(part, updater->survey.live[i]);
    updater->host->release_layer(part);
    if (status != VFS_OK)
        drop_download(session);
    return status;
}

static VfsStatus start_online(Session *session)
{
    Updater *updater = &session->updater;
    VfsStatus status = accept_site_manifest(updater);
    if (status == VFS_OK)
        status = install_tidy(updater);
    return status == VFS_OK ? open_download(session) : status;
}

/* Paks that no update brought may be an installer's version of the game, or only add-ons. */
static bool resume_first_download(Session *session)
{
    Updater *updater = &session->updater;
    bool has_paks = has_sound_paks(&updater->survey);
    if (!updater->lock || (has_paks && survey_top_of_ours(&updater->survey)) ||
        accept_kept_manifest(updater) != VFS_OK)
        return false;
    updater_choose(updater, false);
    if (updater->route != VFS_ROUTE_FULL || open_download(session) != VFS_OK)
        return false;
    if (session->replaces_paks && has_paks)
        drop_download(session);
    return session->download != NULL;
}

/* A whole version, even an old one, is better than a part of the newest. `failure` is why the site
 * cannot be followed. */
static VfsStatus start_offline(Session *session, VfsStatus failure)
{
    Updater *updater = &session->updater;
    set_status(session, failure);
    if (resume_first_download(session))
        return VFS_OK;
    if (has_sound_paks(&updater->survey)) {
        updater_notice(updater, "%s is not updated now: %s", session->folder, session->message);
        return VFS_OK;
    }
    /* Never "not found", which a pattern would take for an empty folder. */
    return vfs_fail(updater->host, failure == VFS_ERROR_NOT_FOUND ? VFS_ERROR_IO : failure,
                    "the game is not downloaded yet, and cannot be now: %s", session->message);
}

static VfsStatus start(Session *session)
{
    Updater *updater = &session->updater;
    VfsStatus status = updater_begin(updater);
    if (!updater->site.layer)
        return status;
    if (status != VFS_OK)
        set_status(session, status);
    VfsStatus look_status = updater_look(updater);
    if (look_status != VFS_OK)
        return look_status;
    if (status == VFS_OK)
        status = start_online(session);
    else
        status = vfs_fail(updater->host, status, "%s", session->message);
    if (status != VFS_OK && status != VFS_ERROR_NO_MEMORY)
        status = start_offline(session, status);
    if (status == VFS_OK)
        status = list_names(session);
    if (status != VFS_OK || session->download)
        return status;
    session->is_done = session->status == VFS_OK;
    survey_free(updater->host, &updater->survey);
    updater->host->close(updater->lock);
    updater->lock = NULL;
    return VFS_OK;
}

static void session_free(Session *session)
{
    const VfsHost *host = session->shared->host;
    download_free(session->download);
    updater_end(&session->updater);
    host->release(host, session->names);
    host->release(host, session);
}

static VfsStatus copy_option(const VfsLayer *layer, const char *name, char *out, size_t room)
{
    const char *value = layer->host->option(layer, name);
    if (value && (size_t)snprintf(out, room, "%s", value) >= room)
        return vfs_fail(layer->host, VFS_ERROR_CONFIG, "%s.%s is too long", layer->name, name);
    return VFS_OK;
}

static VfsStatus read_options(const VfsLayer *layer, Session *session)
{
    VfsStatus status = copy_option(layer, "site", session->site, sizeof session->site);
    if (status == VFS_OK)
        status = copy_option(layer, "folder", session->folder, sizeof session->folder);
    if (status == VFS_OK)
        status = copy_option(layer, "device", session->devices, sizeof session->devices);
    if (status == VFS_OK && (!session->site[0] || !session->folder[0]))
        return vfs_fail(layer->host, VFS_ERROR_CONFIG,
                        "%s needs its options \"site\" and \"folder\"", layer->name);
    session->updater.options =
        (VfsUpdateOptions){.site = session->site,
                           .folder = session->folder,
                           .devices = session->devices[0] ? session->devices : NULL,
                           .progress = note_progress,
                           .notice = log_notice,
                           .context = session};
    return status;
}

static Session *hold_existing(const Session *wanted)
{
    lock(wanted);
    Session *session = wanted->shared->sessions;
    while (session && (strcmp(session->folder, wanted->folder) != 0 ||
                       strcmp(session->site, wanted->site) != 0))
        session = session->next;
    if (session)
        session->references++;
    unlock(wanted);
    return session;
}

VfsStatus session_join(VfsLayer *layer, Session **out)
{
    const VfsHost *host = layer->host;
    Session *session = vfs_allocate_zeroed(host, 1, sizeof *session);
    if (!session)
        return VFS_ERROR_NO_MEMORY;
    session->shared = layer->plugin->context;
    session->updater.shared = session->shared;
    session->updater.host = host;
    session->updater.is_live = true;
    VfsStatus status = read_options(layer, session);
    *out = status == VFS_OK ? hold_existing(session) : NULL;
    if (status == VFS_OK && !*out)
        status = start(session);
    if (status != VFS_OK || *out) {
        session_free(session);
        return status;
    }
    lock(session);
    session->references = session->download ? 2 : 1;
    session->next = session->shared->sessions;
    session->shared->sessions = session;
    unlock(session);
    *out = session;
    if (!session->download)
        return VFS_OK;
    status = host->start_background(layer->plugin, download_rest, session);
    if (status != VFS_OK)
        session_leave(session);
    return status;
}

void session_leave(Session *session)
{
    if (!session)
        return;
    lock(session);
    bool is_last = --session->references == 0;
    if (is_last) {
        VFS_UNLINK_SINGLE(Session, session->shared->sessions, session, next);
    }
    unlock(session);
    if (is_last)
        session_free(session);
}

VfsStatus sessions_poll(VfsPlugin *plugin, VfsUpdateProgress *progress, bool *is_done)
{
    const Shared *shared = plugin->context;
    const VfsHost *host = plugin->host;
    if (!progress || !is_done)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a place for the progress is missing");
    *progress = (VfsUpdateProgress){0};
    *is_done = true;
    VfsStatus status = VFS_OK;
    host->lock(shared->lock);
    for (const Session *session = shared->sessions; session; session = session->next) {
        progress->done_bytes += session->progress.done_bytes;
        progress->total_bytes += session->progress.total_bytes;
        *is_done &= session->is_done;
        if (session->status != VFS_OK)
            status = vfs_fail(host, session->status, "%s", session->message);
    }
    host->unlock(shared->lock);
    return status;
}
