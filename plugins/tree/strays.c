/* Tells what players leave among their mods from a mod or a patch that is damaged. Skipping a patch
 * would serve the files that it replaces, so a match is a stray only if neither its content nor
 * its name is that of an archive. */
#include "tree.h"

#include <string.h>

#define DOWNLOAD_SUFFIX ".part"

static bool is_one_of(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (pattern_matches_name(*patterns, name, true))
            return true;
    return false;
}

const char *stray_reason_by_name(const char *name, VfsKind kind)
{
    static const char *const notes[] = {"*.txt",       "*.md",      "readme",
                                        "desktop.ini", "thumbs.db", NULL};
    static const char *const downloads[] = {"*.part",       "*.partial",  "*.crdownload",
                                            "*.opdownload", "*.download", "*.tmp",
                                            "*.!ut",        "*.!qb",      NULL};
    if (pattern_matches_name("*.disabled", name, true))
        return "its name says that it is disabled";
    if (is_one_of(downloads, name))
        return "its name says that it is still being downloaded";
    if (kind == VFS_KIND_FILE && is_one_of(notes, name))
        return "its name says that it is no archive";
    return NULL;
}

bool stray_awaits_download(Layer *source, const char *path)
{
    char download[VFS_MAX_PATH_BYTES];
    if ((size_t)snprintf(download, sizeof download, "%s" DOWNLOAD_SUFFIX, path) >= sizeof download)
        return false;
    VfsStat stat;
    VfsStatus status = layer_stat(&source->public, download, VFS_STAT_STORED, &stat);
    error_reset();
    return status == VFS_OK;
}

VfsStatus stray_check_folder(Layer *source, const char *path)
{
    VfsListing listing;
    VfsStatus status = listing_make(&source->public, path, true, &listing);
    vfs_listing_free(&listing);
    /* A folder may let us list its names, and yet not look one up. */
    char inner[VFS_MAX_PATH_BYTES];
    if (status == VFS_OK)
        status = path_join(inner, path, VFS_MARKER_SUFFIX);
    if (status == VFS_OK)
        status = layer_stat(&source->public, inner, VFS_STAT_STORED, &(VfsStat){0});
    if (status == VFS_ERROR_DENIED || vfs_is_trouble(status))
        return status;
    error_reset();
    return VFS_OK;
}

VfsStatus stray_check_content(Layer *source, const char *path, bool *is_unknown)
{
    Layer *below = layer_retain(source);
    FoundArchive found = {0};
    VfsStatus status = probe_archive(path, &below, &found);
    bool has_no_reader = status == VFS_ERROR_FORMAT || status == VFS_ERROR_PLUGIN;
    /* A file that may not be read could be anything. */
    *is_unknown = found.container && has_no_reader && !found.layer;
    handle_close(found.container);
    layer_release(found.layer);
    layer_release(below);
    if (vfs_is_trouble(status))
        return status;
    error_reset();
    return VFS_OK;
}

/* Gives "vfs" for "a.vfs", and also for "a.vfs.zst" and "a.vfs.2". `out` holds VFS_MAX_PATH_BYTES.
 */
static const char *ending_of(const char *path, char *out)
{
    static const char *const wrappers[] = {"gz", "bz2", "xz", "lzma", "lz4", "zst", NULL};
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", path_last_name(path));
    text_lower_all(out);
    for (char *dot = strrchr(out, '.'); dot; dot = strrchr(out, '.')) {
        const char *ending = dot + 1;
        bool is_number = ending[strspn(ending, "0123456789")] == '\0';
        if (!is_number && !is_one_of(wrappers, ending))
            return ending;
        *dot = '\0';
    }
    return "";
}

bool stray_has_archive_name(const MatchSet *set, const char *path)
{
    static const char *const endings[] = {"vfs",  "pak", "pk[347]", "zip", "7z",
                                          "rar",  "tar", "tgz",     "txz", "tbz2",
                                          "tzst", "iso", "wad",     "grp", NULL};
    char own_name[VFS_MAX_PATH_BYTES];
    char other_name[VFS_MAX_PATH_BYTES];
    const char *ending = ending_of(path, own_name);
    if (is_one_of(endings, ending))
        return true;
    /* A game may give its archives any ending. */
    for (size_t i = 0; i < set->count; i++) {
        const Match *match = set->matches[i];
        if (match->layer->archive && strcmp(ending_of(match->origin, other_name), ending) == 0)
            return true;
    }
    return false;
}
