/* Reads the token and the TLS files, and leaves no copy of them behind. */
#include "serve.h"
#include "vfs_secrets.h"

static void wipe_text(Text *text)
{
    if (text->data)
        vfs_wipe(text->data, text->capacity);
    text_free(text);
}

/* In one allocation, since growing would free memory that was not wiped. */
static VfsStatus load_file(const VfsHost *host, const char *path, Text *out)
{
    if (!(out->data = vfs_allocate_zeroed(host, MAX_SECRET_FILE_BYTES + 1, 1)))
        return VFS_ERROR_NO_MEMORY;
    out->capacity = MAX_SECRET_FILE_BYTES + 1;
    char scratch[VFS_MAX_PATH_BYTES];
    VfsStatus status = host->expand_host_path(path, scratch, &path);
    if (status == VFS_OK)
        status = vfs_read_host_file(host, path, out->data, out->capacity, &out->size);
    if (status == VFS_OK && out->size > MAX_SECRET_FILE_BYTES)
        status = vfs_fail(host, VFS_ERROR_LIMIT, "it is past the limit of %zu KiB",
                          MAX_SECRET_FILE_BYTES >> 10);
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "%s", path);
}

static VfsStatus load_token(Server *server, const VfsServeOptions *options)
{
    const VfsHost *host = server->host;
    if (options->token)
        return token_set(host, options->token, strlen(options->token), &server->token);
    if (!options->token_file)
        return VFS_OK;
    Text text = {.host = host};
    VfsStatus status = load_file(host, options->token_file, &text);
    if (status == VFS_OK) {
        const char *word = vfs_text_file_word(text.data, &text.size);
        status = token_set(host, word, text.size, &server->token);
    }
    wipe_text(&text);
    return status;
}

static VfsStatus load_tls(Server *server, const VfsServeOptions *options)
{
    if (!options->key_file)
        return VFS_OK;
    if (MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        return vfs_fail(server->host, VFS_ERROR_UNSUPPORTED, "this libmicrohttpd has no TLS");
    VfsStatus status = load_file(server->host, options->certificate_file, &server->certificate);
    if (status != VFS_OK)
        return status;
    return load_file(server->host, options->key_file, &server->key);
}

static VfsStatus withhold_all(Server *server, const VfsServeOptions *options)
{
    VfsStatus status = VFS_OK;
    if (options->token)
        status = withhold_text(server, options->token, strlen(options->token));
    if (status == VFS_OK && options->token_file)
        status = withhold_file(server, options->token_file);
    if (status == VFS_OK && options->key_file)
        status = withhold_file(server, options->key_file);
    if (status == VFS_OK)
        status = server->host->each_secret_file(server->host, withhold_file, server);
    return status;
}

VfsStatus secrets_load(Server *server, const VfsServeOptions *options)
{
    VfsStatus status = load_token(server, options);
    if (status == VFS_OK)
        status = load_tls(server, options);
    if (status == VFS_OK)
        status = withhold_all(server, options);
    return status;
}

void secrets_free(Server *server)
{
    withheld_free(server);
    text_free(&server->certificate);
    wipe_text(&server->key);
    vfs_wipe(&server->token, sizeof server->token);
}
