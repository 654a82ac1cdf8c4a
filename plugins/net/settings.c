/* Reads and checks a layer's options. No message quotes a secret. */
#include "http.h"
#include "vfs_secrets.h"

#define MOST_SECRET_BYTES 16384

/* A line break in a secret would start another header. */
static VfsStatus keep_secret(const VfsLayer *layer, const char *option, const char *text,
                             size_t size, char **out)
{
    bool is_one_line = size <= MOST_SECRET_BYTES;
    for (size_t i = 0; i < size; i++)
        is_one_line &= (uint8_t)text[i] >= ' ';
    if (!is_one_line || size == 0)
        return vfs_fail(layer->host, VFS_ERROR_CONFIG, "%s.%s must be one line of 1 to %d bytes",
                        layer->name, option, MOST_SECRET_BYTES);
    return vfs_secret_copy(layer->host, text, size, out);
}

/* A password may start or end with a space, so only blank lines after it are dropped. */
static const char *password_in(const char *text, size_t *size)
{
    const char *line = text + vfs_text_file_lead(text, *size);
    const char *file_end = text + *size;
    const char *end = vfs_text_file_word(text, size);
    for (end += *size; end < file_end && *end != '\r' && *end != '\n';)
        end++;
    *size = (size_t)(end - line);
    return line;
}

/* `cut` finds the secret in a file's text. */
static VfsStatus read_secret(const VfsLayer *layer, const char *option, const char *file_option,
                             const char *(*cut)(const char *text, size_t *size), char **out)
{
    const VfsHost *host = layer->host;
    const char *value = host->option(layer, option);
    const char *path = host->option(layer, file_option);
    if (value && path)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s has both \"%s\" and \"%s\"; set only one",
                        layer->name, option, file_option);
    if (!path)
        return value ? keep_secret(layer, option, value, strlen(value), out) : VFS_OK;

    char text[MOST_SECRET_BYTES + 1];
    size_t size = 0;
    VfsStatus status = vfs_read_host_file(host, path, text, sizeof text, &size);
    const char *secret = size == sizeof text ? text : cut(text, &size);
    if (status == VFS_OK)
        status = keep_secret(layer, file_option, secret, size, out);
    else if (status != VFS_ERROR_NO_MEMORY) /* without the path, which may be the secret itself */
        status = vfs_fail(host, VFS_ERROR_CONFIG, "%s.%s: %s", layer->name, file_option,
                          host->error_text(status));
    vfs_wipe(text, sizeof text);
    return status;
}

static VfsStatus read_credentials(const VfsLayer *layer, Settings *out)
{
    out->user = layer->host->option(layer, "user");
    VfsStatus status = read_secret(layer, "password", "password_file", password_in, &out->password);
    if (status == VFS_OK)
        status = read_secret(layer, "token", "token_file", vfs_text_file_word, &out->token);
    if (status == VFS_OK && out->token && (out->user || out->password))
        return vfs_fail(layer->host, VFS_ERROR_CONFIG,
                        "%s has both a token and a user or a password; set only one", layer->name);
    return status;
}

static VfsStatus read_urls(const VfsLayer *layer, Settings *out)
{
    const VfsHost *host = layer->host;
    const char *home = host->option(layer, "url");
    const char *base = layer->location ? layer->location : home;
    if (!home && (out->user || out->password || out->token))
        return vfs_fail(host, VFS_ERROR_CONFIG,
                        "%s has credentials but no server to send them to; set %s.url", layer->name,
                        layer->name);
    VfsStatus status = home ? url_parse(host, home, &out->home) : VFS_OK;
    if (status == VFS_ERROR_BAD_PATH)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s.url %s", layer->name, host->error_text(status));
    return status == VFS_OK && base && base[0] ? url_parse(host, base, &out->base) : status;
}

VfsStatus settings_read(VfsLayer *layer, Engine *engine, Settings *out)
{
    const VfsHost *host = layer->host;
    *out = (Settings){.host = host,
                      .name = layer->name,
                      .engine = engine,
                      .ca_file = host->option(layer, "ca_file"),
                      .is_best_effort = host->option_number(layer, "best_effort"),
                      .allows_plain_credentials = host->option_number(layer, "plain_credentials"),
                      .connect_timeout_ms = host->option_size(layer, "connect_timeout_ms"),
                      .stall_timeout_ms = host->option_size(layer, "stall_timeout_ms"),
                      .retries = host->option_size(layer, "retries"),
                      .retry_delay_ms = host->option_size(layer, "retry_delay_ms"),
                      .buffer_bytes = host->option_size(layer, "buffer_size"),
                      .download_limit_bytes = host->option_size(layer, "download_limit")};
    VfsStatus status = read_credentials(layer, out);
    return status == VFS_OK ? read_urls(layer, out) : status;
}

static bool has_credentials_for(const Settings *settings, const CURLU *url)
{
    char *user = NULL;
    bool has_login = curl_url_get(vfs_unconst(url), CURLUPART_USER, &user, 0) != CURLUE_NO_USER;
    curl_free(user);
    return has_login || ((settings->user || settings->password || settings->token) &&
                         url_same_server(settings->home, url));
}

VfsStatus settings_check_secrecy(const Settings *settings, const CURLU *url)
{
    if (settings->allows_plain_credentials || !has_credentials_for(settings, url) ||
        url_is_secure(url) || url_is_loopback(url))
        return VFS_OK;
    return vfs_fail(settings->host, VFS_ERROR_CONFIG,
                    "http would show the credentials to the whole network; use https, or set "
                    "%s.plain_credentials = yes",
                    settings->name);
}

void settings_free(Settings *settings)
{
    curl_url_cleanup(settings->base);
    curl_url_cleanup(settings->home);
    vfs_secret_free(settings->host, settings->password);
    vfs_secret_free(settings->host, settings->token);
}
