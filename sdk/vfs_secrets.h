/* Secrets from options: reading the small file that one names, and keeping a copy. */
#ifndef VFS_SECRETS_H
#define VFS_SECRETS_H

#include "vfs_bytes.h"
#include "vfs_host_path.h"
#include "vfs_plugin.h"
#include "vfs_text.h"

#include <errno.h>

/* Up to `size` bytes from the start of the file at a host path. It goes through the C library, so
 * that a secret can come from a pipe, and needs no `disk`. */
static inline VfsStatus vfs_read_host_file(const VfsHost *host, const char *path, void *buffer,
                                           size_t size, size_t *got)
{
    FILE *file = vfs_open_host_stream(path, 'r');
    bool is_open = file && setvbuf(file, NULL, _IONBF, 0) == 0; /* so that it keeps no copy */
    *got = is_open ? fread(buffer, 1, size, file) : 0;
    bool was_read = is_open && !ferror(file);
    int error = errno;
    if (file)
        (void)fclose(file);
    if (was_read)
        return VFS_OK;
    VfsStatus status = error == ENOENT ? VFS_ERROR_NOT_FOUND : VFS_ERROR_IO;
    return vfs_fail(host, status, "%s",
                    error == ENOENT ? "there is no such file" : strerror(error));
}

/* What a file of one word, such as a token, holds within all that an editor may put around it. */
static inline const char *vfs_text_file_word(const char *text, size_t *size)
{
    const char *end = text + *size;
    for (text += vfs_text_file_lead(text, *size); text < end && (uint8_t)*text <= ' ';)
        text++;
    while (end > text && (uint8_t)end[-1] <= ' ')
        end--;
    *size = (size_t)(end - text);
    return text;
}

/* Adds a NUL. Free the copy with vfs_secret_free. */
static inline VfsStatus vfs_secret_copy(const VfsHost *host, const void *text, size_t size,
                                        char **out)
{
    *out = (char *)vfs_allocate_zeroed(host, size + 1, 1);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    memcpy(*out, text, size);
    return VFS_OK;
}

static inline void vfs_secret_free(const VfsHost *host, char *secret)
{
    if (secret)
        vfs_wipe(secret, strlen(secret));
    host->release(host, secret);
}

#endif
