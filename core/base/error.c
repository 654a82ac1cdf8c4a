#include "error.h"

#include "vfs.h"
#include "vfs_text.h"
#include "vfs_url.h"

#include <stdarg.h>
#include <string.h>

/* Longer context is cut, so that it cannot push the cause out of the message. */
#define CONTEXT_BYTES 1024

static _Thread_local struct {
    VfsStatus status; /* the failure under way that `text` describes, or VFS_OK */
    char text[ERROR_TEXT_BYTES];
} last_error;

const char *error_stock_text(VfsStatus status)
{
    switch (status) {
    case VFS_OK: return "no error";
    case VFS_ERROR_NOT_FOUND: return "not found";
    case VFS_ERROR_EXISTS: return "already exists";
    case VFS_ERROR_IS_FOLDER: return "is a folder";
    case VFS_ERROR_NOT_FOLDER: return "is not a folder";
    case VFS_ERROR_NOT_EMPTY: return "the folder is not empty";
    case VFS_ERROR_READ_ONLY: return "is read-only";
    case VFS_ERROR_DENIED: return "permission denied";
    case VFS_ERROR_BAD_PATH: return "is not a valid path";
    case VFS_ERROR_ARGUMENT: return "a required argument is NULL or invalid";
    case VFS_ERROR_CONFIG: return "the configuration is wrong";
    case VFS_ERROR_PLUGIN: return "a plugin failed";
    case VFS_ERROR_UNSUPPORTED: return "the device cannot do that";
    case VFS_ERROR_FORMAT: return "is not in the expected format";
    case VFS_ERROR_DAMAGED: return "the data is damaged";
    case VFS_ERROR_IO: return "input or output failed";
    case VFS_ERROR_NO_SPACE: return "no space left";
    case VFS_ERROR_NO_MEMORY: return "out of memory";
    case VFS_ERROR_LIMIT: return "exceeds a limit";
    case VFS_ERROR_CANCELLED: return "cancelled";
    case VFS_ERROR_BUSY: return "another writer has it open";
    case VFS_ERROR_KEY: return "the key is missing or wrong";
    case VFS_ERROR_TIMEOUT: return "timed out";
    }
    return "a device returned an unknown status";
}

const char *error_text(VfsStatus status)
{
    if (last_error.status != status) {
        const char *text = error_stock_text(status);
        memcpy(last_error.text, text, strlen(text) + 1);
        last_error.status = status;
    }
    return last_error.text;
}

/* Formats nothing, which keeps "not found" cheap. */
static void prepend(VfsStatus status, const char *context)
{
    size_t text_bytes = strlen(error_text(status));
    size_t context_bytes = strnlen(context, CONTEXT_BYTES);
    size_t shift = context_bytes + 2;
    if (text_bytes + shift >= sizeof last_error.text)
        text_bytes = sizeof last_error.text - shift - 1;
    memmove(last_error.text + shift, last_error.text, text_bytes);
    last_error.text[shift + text_bytes] = '\0';
    memcpy(last_error.text, context, context_bytes);
    if (context_bytes == CONTEXT_BYTES)
        memset(last_error.text + context_bytes - 3, '.', 3);
    last_error.text[context_bytes] = ':';
    last_error.text[context_bytes + 1] = ' ';
    if (memchr(context, ':', context_bytes))
        vfs_url_redact(last_error.text);
}

void error_set(VfsStatus status, const char *format, ...)
{
    char text[ERROR_TEXT_BYTES]; /* an argument may be the current message */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vfs_url_redact(text); /* here, so that no device's message can leak a password */
    memcpy(last_error.text, text, strlen(text) + 1);
    last_error.status = status;
}

void error_add_context(VfsStatus status, const char *format, ...)
{
    if (status == VFS_OK)
        return;
    char context[CONTEXT_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    prepend(status, context);
}

void error_reset(void)
{
    last_error.status = VFS_OK;
}

void error_rename(VfsStatus status, VfsStatus replacement)
{
    error_text(status);
    last_error.status = replacement;
}

VfsStatus error_finish(VfsStatus status, const char *devices, const char *path)
{
    if (status == VFS_OK)
        return VFS_OK;
    error_text(status);
    if (path)
        prepend(status, path[0] ? path : "/");
    if (devices)
        prepend(status, devices);
    error_reset();
    return status;
}

/* Escaped only here, since most failures are a "not found" that nobody reads. */
const char *vfs_last_error(void)
{
    if (last_error.text[vfs_printable_span(last_error.text)] != '\0') {
        char raw[ERROR_TEXT_BYTES];
        memcpy(raw, last_error.text, sizeof raw);
        vfs_escape(last_error.text, sizeof last_error.text, raw);
    }
    return last_error.text[0] ? last_error.text : error_stock_text(VFS_OK);
}

void vfs_hide_url_secrets(char *text)
{
    if (text)
        vfs_url_redact(text);
}
