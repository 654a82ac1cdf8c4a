/* From names to keys. */
#include "nocase.h"

#include <utf8proc.h>

/* Decomposes and folds. The result is UTF-8 at the start of `points`, which holds `capacity` + 1.
 * Returns its bytes, or a negative number. utf8proc_map would allocate behind the host's back. */
static utf8proc_ssize_t transform(const void *text, utf8proc_ssize_t bytes, utf8proc_option_t extra,
                                  utf8proc_int32_t *points, utf8proc_ssize_t capacity)
{
    utf8proc_ssize_t count =
        utf8proc_decompose(text, bytes, points, capacity, UTF8PROC_DECOMPOSE | extra);
    return count < 0 || count > capacity ? -1 : utf8proc_reencode(points, count, 0);
}

/* Unicode's canonical caseless match. Two names have one NFD exactly when they have one NFC, so the
 * key is left decomposed. Marks are put in order before folding, which turns U+0345 into a letter.
 */
VfsStatus fold_name(const VfsHost *host, const char *name, size_t name_bytes, char *key,
                    size_t *key_bytes)
{
    *key_bytes = name_bytes;
    if (vfs_fold_ascii(name, name_bytes, key) || name_bytes >= VFS_MAX_PATH_BYTES)
        return VFS_OK;
    utf8proc_ssize_t capacity = (utf8proc_ssize_t)name_bytes * VFS_FOLDING_GROWTH;
    utf8proc_int32_t *ordered = vfs_allocate(host, 2 * ((size_t)capacity + 1) * sizeof *ordered);
    if (!ordered)
        return VFS_ERROR_NO_MEMORY;
    utf8proc_int32_t *folded = ordered + capacity + 1;
    utf8proc_ssize_t bytes = transform(name, (utf8proc_ssize_t)name_bytes, 0, ordered, capacity);
    if (bytes >= 0)
        bytes = transform(ordered, bytes, UTF8PROC_CASEFOLD, folded, capacity);
    /* A name that is not UTF-8 keeps its ASCII folding. */
    if (bytes >= 0 && bytes <= capacity)
        memcpy(key, folded, *key_bytes = (size_t)bytes);
    host->release(host, ordered);
    return VFS_OK;
}

/* Room for `bytes` more at the end, or NULL. */
static char *text_room(const VfsHost *host, Text *text, size_t bytes)
{
    enum {
        LEAST_BYTES = 512 /* enough for most lookups */
    };
    size_t needed = text->size + bytes;
    if (needed > text->capacity) {
        char *grown = host->reserve(host, text->bytes, &text->capacity,
                                    needed < LEAST_BYTES ? LEAST_BYTES : needed, 1);
        if (!grown)
            return NULL;
        text->bytes = grown;
    }
    return text->bytes + text->size;
}

VfsStatus text_add(const VfsHost *host, Text *text, const char *string, size_t bytes)
{
    char *end = text_room(host, text, bytes + 1);
    if (!end)
        return VFS_ERROR_NO_MEMORY;
    memcpy(end, string, bytes);
    end[bytes] = '\0';
    text->size += bytes + 1;
    return VFS_OK;
}

VfsStatus text_add_key(const VfsHost *host, Text *text, const char *name, size_t name_bytes)
{
    size_t key_bytes = 0;
    char *key = text_room(host, text, name_bytes * VFS_FOLDING_GROWTH + 1);
    VfsStatus status =
        key ? fold_name(host, name, name_bytes, key, &key_bytes) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK) {
        key[key_bytes] = '\0';
        text->size += key_bytes + 1;
    }
    return status;
}
