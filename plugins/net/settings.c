/* Reads and checks a layer's options. No message quotes a secret. */
#include "http.h"
#include "vfs_secrets.h"

#define MOST_SECRET_BYTES 16384

/* A line break in a secret would start another header. */
bool settings_is_one_line(const char *secret, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)secret[i] < ' ')
            return false;
    return size > 0 && size <= MOST_SECRET_BYTES;
}

static VfsStatus keep_secret(const VfsLayer *layer, const char *option, const char *text,
                             size_t size, char **out)
{
    if (!settings_is_one_line(text, size))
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
    return status;
}

static bool has_options_for(const Settings *settings, const CURLU *url)
{
    return (settings->user || settings->password || settings->token) && settings->home &&
           url_same_server(settings->home, url);
}

static VfsStatus check_credentials(const Settings *settings)
{
    const VfsHost *host = settings->host;
    if (settings->home && url_is_bucket(settings->home)) {
        if (has_options_for(settings, settings->home) && !(settings->user && settings->password))
            return vfs_fail(host, VFS_ERROR_CONFIG,
                            "a bucket needs both %s.user, the access key, and %s.password, the "
                            "secret key",
                            settings->name, settings->name);
    } else if (settings->token && (settings->user || settings->password)) {
        return vfs_fail(host, VFS_ERROR_CONFIG,
                        "%s has both a token and a user or a password; set only one",
                        settings->name);
    }
    return VFS_OK;
}

static VfsStatus read_home(const VfsLayer *layer, Settings *out)
{
    const VfsHost *host = layer->host;
    const char *home = host->option(layer, "url");
    VfsStatus status = home ? url_parse(host, home, &out->home) : VFS_OK;
    if (status == VFS_ERROR_BAD_PATH)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s.url %s", layer->name, host->error_text(status));
    return status;
}

static VfsStatus read_base(const VfsLayer *layer, Settings *out)
{
    const VfsHost *host = layer->host;
    if (!out->home && (out->user || out->password || out->token))
        return vfs_fail(host, VFS_ERROR_CONFIG,
                        "%s has credentials but no server to send them to; set %s.url", layer->name,
                        layer->name);
    const char *base = layer->location ? layer->location : host->option(layer, "url");
    return base && base[0] ? url_parse(host, base, &out->base) : VFS_OK;
}

VfsStatus settings_read(VfsLayer *layer, Engine *engine, Settings *out)
{
    const VfsHost *host = layer->host;
    *out = (Settings){.host = host,
                      .name = layer->name,
                      .engine = engine,
                      .ca_file = host->option(layer, "ca_file"),
                      .s3_endpoint = host->option(layer, "s3_endpoint"),
                      .s3_region = host->option(layer, "s3_region"),
                      .s3_part_bytes = host->option_size(layer, "s3_part_size"),
                      .is_403_missing = host->option_number(layer, "missing_is_403"),
                      .is_best_effort = host->option_number(layer, "best_effort"),
                      .allows_plain_credentials = host->option_number(layer, "plain_credentials"),
                      .connect_timeout_ms = host->option_size(layer, "connect_timeout_ms"),
                      .stall_timeout_ms = host->option_size(layer, "stall_timeout_ms"),
                      .retries = host->option_size(layer, "retries"),
                      .retry_delay_ms = host->option_size(layer, "retry_delay_ms"),
                      .buffer_bytes = host->option_size(layer, "buffer_size"),
                      .download_limit_bytes = host->option_size(layer, "download_limit")};
    VfsStatus status = read_credentials(layer, out);
    if (status == VFS_OK)
        status = read_home(layer, out);
    if (status == VFS_OK)
        status = check_credentials(out);
    return status == VFS_OK ? read_base(layer, out) : status;
}

Keys settings_keys(const Settings *settings, const CURLU *bucket_url)
{
    if (has_options_for(settings, bucket_url))
        return (Keys){settings->user, settings->password, settings->token};
    const Account *account = settings->account;
    return (Keys){account->key_id, account->secret, account->session_token};
}

static bool has_credentials_for(const Settings *settings, const CURLU *url)
{
    char *user = NULL;
    bool has_login = curl_url_get(vfs_unconst(url), CURLUPART_USER, &user, 0) != CURLUE_NO_USER;
    curl_free(user);
    return has_login || has_options_for(settings, url);
}

static bool exposes_credentials(const Settings *settings, const CURLU *url)
{
    if (!url_is_bucket(url))
        return has_credentials_for(settings, url) && !url_is_secure(url) && !url_is_loopback(url);
    const Account *account = settings->account;
    return settings_keys(settings, url).id && account->endpoint &&
           !url_is_secure(account->endpoint) && !url_is_loopback(account->endpoint);
}

VfsStatus settings_check_secrecy(const Settings *settings, const CURLU *url)
{
    if (settings->allows_plain_credentials || !exposes_credentials(settings, url))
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
    account_free(settings->host, settings->account);
    vfs_secret_free(settings->host, settings->password);
    vfs_secret_free(settings->host, settings->token);
}
