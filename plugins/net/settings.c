/* Reads and checks a layer's options. No message quotes a secret. */
#include "../common/host_file.h"
#include "http.h"

#include <inttypes.h>

#define MOST_SECRET_BYTES 16384
#define DAY_MS 86400000

static VfsStatus read_numbers(const VfsLayer *layer, Settings *out)
{
    const struct {
        const char *option;
        uint64_t least;
        uint64_t most;
        uint64_t *value;
    } numbers[] = {{"connect_timeout_ms", 1, DAY_MS, &out->connect_timeout_ms},
                   {"stall_timeout_ms", 1, DAY_MS, &out->stall_timeout_ms},
                   {"retries", 0, 20, &out->retries},
                   {"retry_delay_ms", 0, DAY_MS, &out->retry_delay_ms},
                   {"buffer_size", 1 << 20, 1 << 30, &out->buffer_bytes},
                   {"download_limit", 1 << 20, INT64_MAX, &out->download_limit_bytes}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        uint64_t value = layer->host->option_size(layer, numbers[i].option);
        if (value < numbers[i].least || value > numbers[i].most)
            return vfs_fail(layer->host, VFS_ERROR_CONFIG,
                            "%s.%s must be from %" PRIu64 " to %" PRIu64, layer->name,
                            numbers[i].option, numbers[i].least, numbers[i].most);
        *numbers[i].value = value;
    }
    return VFS_OK;
}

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
    return secret_copy(layer->host, text, size, out);
}

/* A password may start or end with a space, so only blank lines after it are dropped. */
static const char *password_in(const char *text, size_t *size)
{
    const char *line = text + text_file_lead(text, *size);
    const char *file_end = text + *size;
    const char *end = text_file_word(text, size);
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
    VfsStatus status = read_host_file(host, path, text, sizeof text, &size);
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
        status = read_secret(layer, "token", "token_file", text_file_word, &out->token);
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

static VfsStatus read_switch(const VfsLayer *layer, const char *option, bool *out)
{
    const char *value = layer->host->option(layer, option);
    if ((*out = strcmp(value, "yes") == 0) || strcmp(value, "no") == 0)
        return VFS_OK;
    return vfs_fail(layer->host, VFS_ERROR_CONFIG, "%s.%s must be yes or no", layer->name, option);
}

VfsStatus settings_read(VfsLayer *layer, Engine *engine, Settings *out)
{
    const VfsHost *host = layer->host;
    *out = (Settings){.host = host,
                      .name = layer->name,
                      .engine = engine,
                      .ca_file = host->option(layer, "ca_file")};
    VfsStatus status = read_switch(layer, "best_effort", &out->is_best_effort);
    if (status == VFS_OK)
        status = read_switch(layer, "plain_credentials", &out->allows_plain_credentials);
    if (status == VFS_OK)
        status = read_numbers(layer, out);
    if (status == VFS_OK)
        status = read_credentials(layer, out);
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
    secret_free(settings->host, settings->password);
    secret_free(settings->host, settings->token);
}
