/* The password, from either option, in the spellings that a zip's writer may have used. */
#include "device.h"

#include "vfs_secrets.h"

#define MOST_PASSWORD_BYTES 4096

/* The line as it stands: another person's password may well end in a space. */
static VfsStatus keep_first_line(const VfsHost *host, const char *text, size_t size, char **out)
{
    const char *line = text + vfs_text_file_lead(text, size);
    size_t line_bytes = strcspn(line, "\r\n");
    if (line_bytes == 0 || strlen(text) != size)
        return vfs_fail(host, VFS_ERROR_KEY, "it must be UTF-8 text that starts with a password");
    if (line_bytes > MOST_PASSWORD_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT, "the password is over the limit of %d bytes",
                        MOST_PASSWORD_BYTES);
    return vfs_secret_copy(host, line, line_bytes, out);
}

static VfsStatus read_from_file(const VfsLayer *layer, const char *location, char **out)
{
    const VfsHost *host = layer->host;
    char text[MOST_PASSWORD_BYTES + 8] = ""; /* with a mark before, and a byte and a NUL after */
    size_t got = 0;
    VfsStatus status = vfs_read_host_file(host, location, text, sizeof text - 1, &got);
    if (status == VFS_ERROR_NOT_FOUND)
        status = vfs_fail(host, VFS_ERROR_KEY, "%s", host->error_text(status));
    else if (status == VFS_OK)
        status = keep_first_line(host, text, got, out);
    vfs_wipe(text, sizeof text);
    if (status != VFS_OK)
        return vfs_explain(host, status, "%s.password_file %s", layer->name, location);
    return VFS_OK;
}

static VfsStatus read_from_options(const VfsLayer *layer, char **out)
{
    const VfsHost *host = layer->host;
    const char *text = host->option(layer, "password");
    const char *location = host->option(layer, "password_file");
    if (text && location)
        return vfs_fail(host, VFS_ERROR_KEY,
                        "%s has both \"password\" and \"password_file\"; set only one",
                        layer->name);
    if (location)
        return read_from_file(layer, location, out);
    return text && text[0] ? vfs_secret_copy(host, text, strlen(text), out) : VFS_OK;
}

static VfsStatus encode(const VfsLayer *layer, const char *encoding_name, ZipPassword *password)
{
    VfsReader given = vfs_reader(password->given, strlen(password->given));
    uint8_t encoded[MOST_PASSWORD_BYTES + VFS_CONVERTED_CHARACTER_BYTES];
    size_t size = 0;
    VfsEncoding encoding = {0};
    VfsStatus status = vfs_encoding_open(&encoding, layer, encoding_name, VFS_FROM_UTF8);
    bool converts = status == VFS_OK &&
                    vfs_encoding_convert(&encoding, given, encoded, MOST_PASSWORD_BYTES, &size);
    if (converts && (size != given.left || memcmp(encoded, given.next, size) != 0))
        status = vfs_secret_copy(layer->host, encoded, size, &password->encoded);
    vfs_wipe(encoded, sizeof encoded);
    vfs_encoding_close(&encoding);
    return status;
}

VfsStatus password_load(ZipPassword *password, const VfsLayer *layer, const VfsEncoding *encoding)
{
    VfsStatus status = read_from_options(layer, &password->given);
    if (status != VFS_OK || !password->given || !encoding)
        return status;
    return encode(layer, encoding->name, password);
}

void password_free(ZipPassword *password, const VfsHost *host)
{
    vfs_secret_free(host, password->given);
    vfs_secret_free(host, password->encoded);
}
