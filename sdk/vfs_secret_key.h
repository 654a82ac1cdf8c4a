/* What a secret key file looks like. "crypto" writes it; the packer and the server keep it back. */
#ifndef VFS_SECRET_KEY_H
#define VFS_SECRET_KEY_H

#include "vfs_secrets.h"

#define VFS_SECRET_KEY_PREFIX "libvfs-secret-"
#define VFS_ENCRYPTION_KEY_LABEL VFS_SECRET_KEY_PREFIX "encryption-key"
#define VFS_SIGNING_KEY_LABEL VFS_SECRET_KEY_PREFIX "signing-key"
#define VFS_HEX_DIGITS "0123456789abcdefABCDEF"
#define VFS_SECRET_KEY_DIGITS 64
/* Twice the largest file that "crypto" reads a key from, for UTF-16. */
#define VFS_SECRET_KEY_SEARCH_BYTES 8192

/* How many bytes an editor may have put before a key file's first word. */
static inline size_t vfs_key_file_lead(const char *text, size_t size)
{
    size_t lead = vfs_text_file_lead(text, size);
    while (lead < size && text[lead] != '\0' && strchr(" \t\r\n", text[lead]))
        lead++;
    return lead;
}

/* Is there this label, white space and a key's digits, with any NULs among them? */
static inline bool vfs_starts_with_key(const char *at, const char *end, const char *label)
{
    size_t digits = 0;
    for (; at < end && digits < VFS_SECRET_KEY_DIGITS; at++) {
        if (*at == '\0')
            continue;
        if (*label) {
            if (*at != *label++)
                return false;
        } else if (strchr(VFS_HEX_DIGITS, *at)) {
            digits++;
        } else if (digits > 0 || !strchr(" \t\r\n", *at)) {
            return false;
        }
    }
    return digits == VFS_SECRET_KEY_DIGITS;
}

/* `text` is the start of a file, or all of it. */
static inline bool vfs_is_secret_key_file(const char *text, size_t size)
{
    size_t lead = vfs_key_file_lead(text, size);
    if (size - lead >= strlen(VFS_SECRET_KEY_PREFIX) &&
        strncmp(text + lead, VFS_SECRET_KEY_PREFIX, strlen(VFS_SECRET_KEY_PREFIX)) == 0)
        return true;
    /* The search goes by the "v", the label's rarest letter in ordinary text. */
    const size_t skipped = strlen("lib");
    const char *end =
        text + (size < VFS_SECRET_KEY_SEARCH_BYTES ? size : VFS_SECRET_KEY_SEARCH_BYTES);
    for (const char *at = text; (at = (const char *)memchr(at, 'v', (size_t)(end - at))) != NULL;
         at++)
        if (vfs_starts_with_key(at, end, &VFS_ENCRYPTION_KEY_LABEL[skipped]) ||
            vfs_starts_with_key(at, end, &VFS_SIGNING_KEY_LABEL[skipped]))
            return true;
    return false;
}

#endif
