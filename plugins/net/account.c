/* Finds an object store's address and keys where Amazon's tools look for them: in the environment,
 * then in ~/.aws/credentials and ~/.aws/config. It runs no program and asks no service. */
#include "http.h"
#include "vfs_secrets.h"

#include <curl/mprintf.h>

#define MOST_FILE_BYTES ((size_t)1 << 20)
#define MOST_REGION_BYTES 63 /* libcurl's signer takes no more */
#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

/* What one place says. Any of it may be NULL. */
typedef struct Profile {
    Keys keys;
    const char *region;
    const char *endpoint;
    bool exists;
} Profile;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static const char *either(const char *preferred, const char *other)
{
    return preferred ? preferred : other;
}

/* ---- The two files ---- */

static char *trim(char *text)
{
    size_t size = strlen(text);
    char *word = vfs_unconst(vfs_text_file_word(text, &size));
    word[size] = '\0';
    return word;
}

/* ~/.aws/config writes "[profile NAME]", and the credentials file "[NAME]". */
static bool opens_profile(char *heading, const char *name)
{
    heading[strcspn(heading, "]")] = '\0';
    heading = trim(heading + 1);
    if (strncmp(heading, "profile ", strlen("profile ")) == 0)
        heading = trim(heading + strlen("profile "));
    return strcmp(heading, name) == 0;
}

static void take_setting(Profile *profile, const char *key, const char *value)
{
    if (curl_strequal(key, "aws_access_key_id"))
        profile->keys.id = value;
    else if (curl_strequal(key, "aws_secret_access_key"))
        profile->keys.secret = value;
    else if (curl_strequal(key, "aws_session_token"))
        profile->keys.session_token = value;
    else if (curl_strequal(key, "region"))
        profile->region = value;
    else if (curl_strequal(key, "endpoint_url"))
        profile->endpoint = value;
}

/* Cuts `text` up. A key with no value starts a group of indented lines, which are for one service.
 */
static Profile find_profile(char *text, const char *name)
{
    Profile profile = {0};
    bool is_inside = false;
    bool is_in_group = false;
    while (*text) {
        char *line = text;
        text += strcspn(text, "\n");
        if (*text)
            *text++ = '\0';
        if (is_in_group && (line[0] == ' ' || line[0] == '\t'))
            continue;
        line = trim(line);
        char *equals = strchr(line, '=');
        if (line[0] == '[') {
            is_inside = opens_profile(line, name);
            is_in_group = false;
            profile.exists |= is_inside;
        } else if (is_inside && equals) {
            *equals = '\0';
            const char *value = trim(equals + 1);
            is_in_group = value[0] == '\0';
            if (!is_in_group)
                take_setting(&profile, trim(line), value);
        }
    }
    return profile;
}

/* Keys only work together, so they all come from one place. */
static void fill_gaps(Profile *profile, Profile more)
{
    if (!profile->keys.id && !profile->keys.secret)
        profile->keys = more.keys;
    profile->region = either(profile->region, more.region);
    profile->endpoint = either(profile->endpoint, more.endpoint);
    profile->exists |= more.exists;
}

/* `text` holds MOST_FILE_BYTES of zeroes, and `profile` ends up pointing into it. */
static VfsStatus add_file(const VfsHost *host, const char *path_variable, const char *name,
                          char *text, Profile *profile)
{
    char usual[VFS_MAX_PATH_BYTES];
    const char *path = variable(path_variable);
    const char *home = either(variable("HOME"), variable("USERPROFILE"));
    if (!path && !home)
        return VFS_OK;
    if (!path) {
        (void)snprintf(usual, sizeof usual, "%s/.aws/%s", home, name);
        path = usual;
    }
    size_t size = 0;
    VfsStatus status = vfs_read_host_file(host, path, text, MOST_FILE_BYTES, &size);
    if (status == VFS_OK && size == MOST_FILE_BYTES)
        return vfs_fail(host, VFS_ERROR_CONFIG, "%s is past the limit of 1 MiB", path);
    if (status == VFS_OK)
        fill_gaps(profile, find_profile(text, either(variable("AWS_PROFILE"), "default")));
    if (status == VFS_OK || status == VFS_ERROR_NOT_FOUND || profile->keys.id)
        return VFS_OK;
    return vfs_fail(host, VFS_ERROR_CONFIG, "%s: %s", path, host->error_text(status));
}

/* ---- The account ---- */

bool account_is_region(const char *text)
{
    size_t bytes = strspn(text, LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_");
    return bytes > 0 && bytes <= MOST_REGION_BYTES && text[bytes] == '\0';
}

static VfsStatus keep_endpoint(const Settings *settings, const char *text, Account *out)
{
    VfsStatus status = url_parse(settings->host, text, &out->endpoint);
    if (status == VFS_ERROR_BAD_PATH || (status == VFS_OK && url_is_bucket(out->endpoint)))
        return vfs_fail(settings->host, VFS_ERROR_CONFIG,
                        "%s.s3_endpoint or AWS_ENDPOINT_URL is not an http or https URL",
                        settings->name);
    return status;
}

static VfsStatus keep_keys(const VfsHost *host, Keys keys, Account *out)
{
    if (!keys.id != !keys.secret)
        return vfs_fail(host, VFS_ERROR_CONFIG,
                        "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set, in the "
                        "environment or in ~/.aws");
    const char *const texts[] = {keys.id, keys.secret, keys.session_token};
    char **const copies[] = {&out->key_id, &out->secret, &out->session_token};
    for (size_t i = 0; i < sizeof texts / sizeof *texts && texts[i]; i++) {
        if (!settings_is_one_line(texts[i], strlen(texts[i])))
            return vfs_fail(host, VFS_ERROR_CONFIG,
                            "each AWS key must be one line of up to 16 KiB");
        VfsStatus status = vfs_secret_copy(host, texts[i], strlen(texts[i]), copies[i]);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

static VfsStatus keep(const Settings *settings, const Profile *profile, Account *out)
{
    const VfsHost *host = settings->host;
    if (variable("AWS_PROFILE") && !profile->exists && !profile->keys.id)
        return vfs_fail(host, VFS_ERROR_CONFIG, "AWS_PROFILE names no profile in ~/.aws");
    const char *region = either(profile->region, "us-east-1");
    if (!account_is_region(region))
        return vfs_fail(host, VFS_ERROR_CONFIG,
                        "%s.s3_region or AWS_REGION is not the name of a region", settings->name);
    (void)snprintf(out->region, sizeof out->region, "%s", region);
    VfsStatus status = keep_keys(host, profile->keys, out);
    if (status == VFS_OK && profile->endpoint)
        status = keep_endpoint(settings, profile->endpoint, out);
    return status;
}

static VfsStatus find(const Settings *settings, Account *out)
{
    const VfsHost *host = settings->host;
    char *texts = vfs_allocate_zeroed(host, 2, MOST_FILE_BYTES);
    if (!texts)
        return VFS_ERROR_NO_MEMORY;
    Profile profile = {.region = settings->s3_region, .endpoint = settings->s3_endpoint};
    const Profile environment = {
        .keys = {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                 variable("AWS_SESSION_TOKEN")},
        .region = either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")),
        .endpoint = either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"))};
    fill_gaps(&profile, environment);
    VfsStatus status =
        add_file(host, "AWS_SHARED_CREDENTIALS_FILE", "credentials", texts, &profile);
    if (status == VFS_OK)
        status = add_file(host, "AWS_CONFIG_FILE", "config", texts + MOST_FILE_BYTES, &profile);
    if (status == VFS_OK)
        status = keep(settings, &profile, out);
    vfs_wipe(texts, 2 * MOST_FILE_BYTES);
    host->release(host, texts);
    return status;
}

VfsStatus account_load(Settings *settings)
{
    if (settings->account)
        return VFS_OK;
    Account *account = vfs_allocate_zeroed(settings->host, 1, sizeof *account);
    if (!account)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = find(settings, account);
    Account *none = NULL;
    if (status != VFS_OK || !atomic_compare_exchange_strong(&settings->account, &none, account))
        account_free(settings->host, account);
    return status;
}

void account_free(const VfsHost *host, Account *account)
{
    if (!account)
        return;
    curl_url_cleanup(account->endpoint);
    vfs_secret_free(host, account->key_id);
    vfs_secret_free(host, account->secret);
    vfs_secret_free(host, account->session_token);
    host->release(host, account);
}

/* ---- Addresses ---- */

/* `rest` is the path and the query. Amazon's certificate fits no bucket with a dot in its name. */
static char *join_address(const Account *account, const char *bucket, const char *rest)
{
    if (!account->endpoint) {
        const char *domain = strncmp(account->region, "cn-", 3) == 0 ? "com.cn" : "com";
        if (bucket[strspn(bucket, LOWER_CASE_AND_DIGITS "-")] == '\0')
            return curl_maprintf("https://%s.s3.%s.amazonaws.%s%s", bucket, account->region, domain,
                                 rest);
        return curl_maprintf("https://s3.%s.amazonaws.%s/%s%s", account->region, domain, bucket,
                             rest);
    }
    char *endpoint = url_text(account->endpoint, false);
    if (!endpoint)
        return NULL;
    const char *slash = url_ends_in_slash(account->endpoint) ? "" : "/";
    char *address = curl_maprintf("%s%s%s%s", endpoint, slash, bucket, rest);
    curl_free(endpoint);
    return address;
}

char *account_address(const Account *account, const CURLU *url)
{
    char *bucket = NULL;
    (void)curl_url_get(vfs_unconst(url), CURLUPART_HOST, &bucket, 0);
    char *text = url_text(url, true);
    char *address = NULL;
    if (bucket && text)
        address = join_address(account, bucket, text + vfs_url_origin_bytes(text));
    curl_free(bucket);
    curl_free(text);
    /* A signature is of escapes in upper case. libcurl 7.88 lowers them, and signs what it gets. */
    for (char *at = address; at && *at; at++)
        if (vfs_url_escaped_byte(at) >= 0)
            vfs_url_put_byte(at, (char)vfs_url_escaped_byte(at), false);
    return address;
}
