/* Tells what players leave among their mods from a mod or a patch that is damaged. Skipping a patch
 * would serve the files that it replaces, so a match is a stray only if neither its content nor
 * its name is that of an archive. */
#include "../overlay/overlay.h"
#include "sources.h"

#include <string.h>

#define DOWNLOAD_SUFFIX ".part"
#define HEAD_BYTES 512
#define TAR_SIGNATURE_OFFSET 257

static bool is_one_of(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (pattern_matches_name(*patterns, name, true))
            return true;
    return false;
}

static VfsStatus keep_only_trouble(VfsStatus status)
{
    if (vfs_is_trouble(status) || status == VFS_ERROR_CANCELLED)
        return status;
    error_reset();
    return VFS_OK;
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

VfsStatus stray_awaits_download(Layer *source, const char *path, bool *out)
{
    char download[VFS_MAX_PATH_BYTES];
    *out = false;
    if ((size_t)snprintf(download, sizeof download, "%s" DOWNLOAD_SUFFIX, path) >= sizeof download)
        return VFS_OK;
    VfsStatus status = layer_stat(&source->public, download, VFS_STAT_STORED, &(VfsStat){0});
    *out = status == VFS_OK;
    return keep_only_trouble(status);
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
    return status == VFS_ERROR_DENIED ? status : keep_only_trouble(status);
}

/* ---- Names ---- */

static bool is_wrapper_ending(const char *ending)
{
    static const char *const endings[] = {"gz", "bz2", "xz", "lzma", "lz4", "zst", NULL};
    for (const char *const *each = endings; *each; each++)
        if (strcmp(*each, ending) == 0)
            return true;
    return false;
}

/* Gives "vfs" for "a.vfs", and also for "a.vfs.zst" and "a.vfs.2". `out` holds VFS_MAX_PATH_BYTES.
 */
static const char *ending_of(const char *path, char *out)
{
    size_t bytes = vfs_part_size(strlen(vfs_path_last_name(path)), 0, VFS_MAX_PATH_BYTES - 1);
    memcpy(out, vfs_path_last_name(path), bytes);
    out[bytes] = '\0';
    text_lower_all(out);
    for (char *dot = strrchr(out, '.'); dot; dot = strrchr(out, '.')) {
        const char *ending = dot + 1;
        bool is_number = ending[strspn(ending, "0123456789")] == '\0';
        if (!is_number && !is_wrapper_ending(ending))
            return ending;
        *dot = '\0';
    }
    return "";
}

static bool is_archive_ending(const char *ending)
{
    static const char *const endings[] = {"vfs",  "pak", "pk[347]", "zip", "7z",
                                          "rar",  "tar", "tgz",     "txz", "tbz2",
                                          "tzst", "iso", "wad",     "grp", NULL};
    return is_one_of(endings, ending);
}

/* Settings, scripts, documents, pictures, sounds, and the empty files that mod managers leave. */
static bool is_ordinary_ending(const char *ending)
{
    static const char *const endings[] = {
        "ini", "cfg",  "conf", "config", "json", "xml",  "yml",  "yaml", "toml",    "csv",
        "lst", "list", "log",  "lock",   "keep", "flag", "lua",  "js",   "sh",      "bat",
        "nfo", "htm",  "html", "url",    "lnk",  "pdf",  "rtf",  "doc",  "docx",    "odt",
        "png", "jpg",  "jpeg", "gif",    "bmp",  "tga",  "webp", "svg",  "ico",     "dds",
        "ogg", "wav",  "mp3",  "mp4",    "webm", "db",   "meta", "info", "enabled", NULL};
    return is_one_of(endings, ending);
}

static bool may_have_ending(const MatchSet *set, const char *ending)
{
    if (set->ending_count > MOST_NOTED_ENDINGS)
        return true;
    uint64_t hash = vfs_hash_text(VFS_HASH_START, ending);
    for (size_t i = 0; i < set->ending_count; i++)
        if (set->endings[i] == hash)
            return true;
    return false;
}

void stray_note_ending(MatchSet *set, const Match *match)
{
    char name[VFS_MAX_PATH_BYTES];
    const char *ending = ending_of(match->origin, name);
    if (!match->layer->archive || may_have_ending(set, ending))
        return;
    if (set->ending_count < MOST_NOTED_ENDINGS)
        set->endings[set->ending_count] = vfs_hash_text(VFS_HASH_START, ending);
    set->ending_count++;
}

/* A game may give its archives any ending. */
static const Match *find_archive_ending_in(const MatchSet *set, const char *ending)
{
    if (!may_have_ending(set, ending))
        return NULL;
    char name[VFS_MAX_PATH_BYTES];
    for (size_t i = 0; i < set->count; i++) {
        const Match *match = set->matches[i];
        if (match->layer->archive && strcmp(ending_of(match->origin, name), ending) == 0)
            return match;
    }
    return NULL;
}

bool stray_has_archive_name(const MatchSet *set, const char *path)
{
    char name[VFS_MAX_PATH_BYTES];
    const char *ending = ending_of(path, name);
    return is_archive_ending(ending) || find_archive_ending_in(set, ending);
}

/* ---- Content ---- */

typedef struct Head {
    uint8_t bytes[HEAD_BYTES];
    size_t size;
} Head;

/* The plugin that would recognise these may not be loaded, and a file may be cut within them. */
static bool starts_as_archive(const Head *head)
{
    static const char *const signatures[] = {
        "VFSPAK",           "VFSCRYPT", "VFSSIGND", "PK\3\4",
        "Rar!\x1A",         "IWAD",     "PWAD",     "7z\xBC\xAF",
        "\x1F\x8B",         "BZh",      "\3757zXZ", "\x28\xB5\x2F\xFD",
        "\x04\x22\x4D\x18", NULL};
    for (const char *const *signature = signatures; *signature; signature++) {
        size_t size = vfs_part_size(head->size, 0, strlen(*signature));
        if (size > 0 && memcmp(head->bytes, *signature, size) == 0)
            return true;
    }
    /* Text may start with the word PACK too, but has no NUL. */
    if (memcmp(head->bytes, "PACK", 4) == 0 && memchr(head->bytes, 0, head->size))
        return true;
    return memcmp(head->bytes + TAR_SIGNATURE_OFFSET, "ustar", 5) == 0;
}

/* A crash or an unfinished copy leaves no bytes or zeroes, and erased flash memory reads as ones.
 */
static bool is_wiped(const Head *head)
{
    for (size_t i = 0; i < head->size; i++)
        if (head->bytes[i] != 0 && head->bytes[i] != UINT8_MAX)
            return false;
    return true;
}

/* For a file that no loaded device recognises. */
static VfsStatus judge_head(VfsHandle *file, const char *path, bool *is_stray)
{
    Head head = {0};
    VfsStatus status = handle_read(file, 0, head.bytes, sizeof head.bytes, &head.size);
    if (status != VFS_OK)
        return status;
    char name[VFS_MAX_PATH_BYTES];
    const char *ending = ending_of(path, name);
    bool is_placeholder = head.size == 0 && ending[0] == '\0'; /* such as PUT_MODS_HERE */
    bool may_be_archive = starts_as_archive(&head) || (is_wiped(&head) && !is_placeholder);
    *is_stray = is_ordinary_ending(ending) || !may_be_archive;
    return VFS_OK;
}

VfsStatus stray_check_content(Layer *source, const char *path, bool *is_stray)
{
    Layer *below = layer_retain(source);
    FoundArchive found = {0};
    VfsStatus status = probe_archive(path, &below, &found);
    bool has_no_reader = status == VFS_ERROR_FORMAT || status == VFS_ERROR_PLUGIN;
    /* A file that may not be read could be anything. */
    *is_stray = false;
    if (found.container && has_no_reader && !found.layer)
        status = judge_head(found.container, path, is_stray);
    handle_close(found.container);
    layer_release(found.layer);
    layer_release(below);
    return keep_only_trouble(status);
}

/* ---- Other mounts ---- */

/* A pak may lie at the end of a program, and that says nothing of how its patches are named. */
static VfsStatus check_against_bases(const MatchSet *set, const MatchSet *lower)
{
    for (const Skip *skip = set->skips; skip; skip = skip->next) {
        char name[VFS_MAX_PATH_BYTES];
        const char *ending = ending_of(skip->path, name);
        if (skip->status == VFS_OK || ending[0] == '\0' || strcmp(ending, "exe") == 0)
            continue;
        const Match *base = find_archive_ending_in(lower, ending);
        if (base)
            return fail(skip->status, "%s: %s, but its name ends as that of %s does", skip->path,
                        skip->reason, base->origin);
    }
    return VFS_OK;
}

bool set_has_strays(const MatchSet *set)
{
    for (const Skip *skip = set->skips; skip && !set->mount->is_optional; skip = skip->next)
        if (skip->status != VFS_OK)
            return true;
    return false;
}

VfsStatus strays_check_overlay(const Overlay *overlay, const MatchSet *added)
{
    VfsStatus status = VFS_OK;
    const Member *head = added->members;
    const Member *other = overlay_next(overlay, TRAIT_HAS_STRAYS, NULL);
    while (other && compare_members(other, head) < 0 && status == VFS_OK) {
        status = check_against_bases(other->set, added);
        other = overlay_next(overlay, TRAIT_HAS_STRAYS, other);
    }
    other = set_has_strays(added) ? overlay_next(overlay, TRAIT_HEADS_SET, head) : NULL;
    for (; other && status == VFS_OK; other = overlay_next(overlay, TRAIT_HEADS_SET, other))
        status = check_against_bases(added, other->set);
    return status;
}
