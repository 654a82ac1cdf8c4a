/* Where keys come from: key files, options and passphrases. No message quotes any of them. */
#include "crypto.h"
#include "vfs_path.h"
#include "vfs_secret_key.h"
#include "vfs_secrets.h"

#include <stdio.h>

#define MOST_FILE_BYTES 4096
#define WHITE_SPACE " \t\r\n"

/* Argon2id: above OWASP's least (19 MiB, 2 passes), and within a small console's means. */
#define ARGON_PASSES 4
#define ARGON_KIB (32 << 10)

enum {
    USE_SALT = 'S',
    USE_PASSPHRASE = 'P'
};

typedef struct DerivedKey {
    struct DerivedKey *next;
    uint8_t origin[2 * DIGEST_BYTES]; /* digests of the salt and the passphrase */
    Key key;
} DerivedKey;

/* A key file is one of these, a space, and 64 hexadecimal digits. */
static const char *const labels[KEY_KIND_COUNT] = {VFS_ENCRYPTION_KEY_LABEL, VFS_SIGNING_KEY_LABEL,
                                                   "libvfs-public-key"};

VfsStatus key_choose_option(const VfsLayer *layer, const char *const *options, const char *advice,
                            const char **out)
{
    const VfsHost *host = layer->host;
    *out = NULL;
    for (; *options; options++) {
        if (!host->option(layer, *options))
            continue;
        if (*out)
            return vfs_fail(host, VFS_ERROR_KEY, "%s has both \"%s\" and \"%s\"; set only one",
                            layer->name, *out, *options);
        *out = *options;
    }
    if (!*out)
        return vfs_fail(host, VFS_ERROR_KEY, "%s has no key: set %s.key_file to %s", layer->name,
                        layer->name, advice);
    return VFS_OK;
}

static bool parse_hex(const char *text, Key *out)
{
    text += strspn(text, WHITE_SPACE);
    size_t digits = strspn(text, VFS_HEX_DIGITS);
    if (digits != 2 * VFS_KEY_BYTES || text[digits + strspn(text + digits, WHITE_SPACE)] != '\0')
        return false;
    for (size_t i = 0; i < digits; i++) {
        int value = text[i] <= '9' ? text[i] - '0' : (text[i] | ('a' - 'A')) - 'a' + 10;
        out->bytes[i / 2] = (uint8_t)(i % 2 ? out->bytes[i / 2] | value : value << 4);
    }
    return true;
}

VfsStatus key_from_hex(const VfsLayer *layer, const char *option, Key *out)
{
    if (parse_hex(layer->host->option(layer, option), out))
        return VFS_OK;
    return vfs_fail(layer->host, VFS_ERROR_KEY, "%s.%s must be 64 hexadecimal digits", layer->name,
                    option);
}

/* Half a key's digits count, since a paste may be cut. A folder may well be named by a hash. */
static bool names_a_key(const char *path)
{
    for (const char *at = vfs_path_last_name(path); *at; at++)
        if (strspn(at, VFS_HEX_DIGITS) >= VFS_KEY_BYTES)
            return true;
    return false;
}

static VfsStatus refuse_file(const VfsLayer *layer, const char *option, const char *problem)
{
    const char *path = layer->host->option(layer, option);
    return vfs_fail(
        layer->host, VFS_ERROR_KEY, "%s.%s %s: %s", layer->name, option,
        names_a_key(path) ? "(not shown: it looks like a key, and must be a file's path)" : path,
        problem);
}

/* `text` holds MOST_FILE_BYTES and a NUL. */
static VfsStatus read_text(const VfsLayer *layer, const char *option, char *text)
{
    const VfsHost *host = layer->host;
    size_t size = 0;
    VfsStatus status =
        vfs_read_host_file(host, host->option(layer, option), text, MOST_FILE_BYTES, &size);
    text[status == VFS_OK ? size : 0] = '\0';
    const char *problem = status != VFS_OK          ? host->error_text(status)
                          : size == MOST_FILE_BYTES ? "it is too large to be a key or a passphrase"
                          : strlen(text) != size ? "it is not UTF-8 text, as \"vfs keygen\" writes"
                                                 : NULL;
    return problem ? refuse_file(layer, option, problem) : VFS_OK;
}

VfsStatus key_from_file(const VfsLayer *layer, const char *option, KeyKind *kind, Key *out)
{
    char text[MOST_FILE_BYTES + 1];
    VfsStatus status = read_text(layer, option, text);
    const char *label = text + vfs_key_file_lead(text, strlen(text));
    size_t found = 0;
    while (found < KEY_KIND_COUNT && strncmp(label, labels[found], strlen(labels[found])) != 0)
        found++;
    *kind = (KeyKind)found;
    if (status == VFS_OK &&
        (found == KEY_KIND_COUNT || !parse_hex(label + strlen(labels[found]), out)))
        status = refuse_file(layer, option, "it is not a key file that \"vfs keygen\" made");
    vfs_wipe(text, sizeof text);
    return status;
}

static VfsStatus run_argon(const VfsHost *host, const char *passphrase, const uint8_t *salt,
                           Key *out)
{
    const unsigned long costs[] = {VFS_KEY_BYTES, ARGON_PASSES, ARGON_KIB, 1 /* lane */};
    gcry_kdf_hd_t argon = NULL;
    gcry_error_t error =
        gcry_kdf_open(&argon, GCRY_KDF_ARGON2, GCRY_KDF_ARGON2ID, costs, 4, passphrase,
                      strlen(passphrase), salt, DIGEST_BYTES, NULL, 0, NULL, 0);
    if (error)
        return gcrypt_status(host, error);
    if (!(error = gcry_kdf_compute(argon, NULL)))
        error = gcry_kdf_final(argon, VFS_KEY_BYTES, out->bytes);
    gcry_kdf_close(argon);
    return gcrypt_status(host, error);
}

/* The lock is held throughout, so that two threads do not both pay. */
static VfsStatus derive_once(const VfsLayer *layer, const char *passphrase, Key *out)
{
    const VfsHost *host = layer->host;
    Keyring *keyring = layer->plugin->context;
    const char *salt = host->option(layer, "salt");
    DerivedKey wanted = {0};
    digest(USE_SALT, salt, strlen(salt), wanted.origin);
    digest(USE_PASSPHRASE, passphrase, strlen(passphrase), wanted.origin + DIGEST_BYTES);

    host->lock(keyring->lock);
    DerivedKey *known = keyring->first;
    while (known && memcmp(known->origin, wanted.origin, sizeof wanted.origin) != 0)
        known = known->next;
    VfsStatus status = known ? VFS_OK : run_argon(host, passphrase, wanted.origin, &wanted.key);
    *out = known ? known->key : wanted.key;
    if (!known && status == VFS_OK && (known = vfs_allocate(host, sizeof *known)) != NULL) {
        wanted.next = keyring->first;
        *known = wanted;
        keyring->first = known;
    }
    host->unlock(keyring->lock);
    vfs_wipe(&wanted, sizeof wanted);
    return status;
}

VfsStatus key_from_passphrase(const VfsLayer *layer, const char *option, Key *out)
{
    char text[MOST_FILE_BYTES + 1] = "";
    const char *passphrase = layer->host->option(layer, option);
    VfsStatus status = VFS_OK;
    if (strstr(option, "_file")) { /* its first line that is not blank, trimmed as vfs.conf does */
        status = read_text(layer, option, text);
        char *line = text + vfs_key_file_lead(text, strlen(text));
        size_t bytes = strcspn(line, "\r\n");
        while (bytes > 0 && strchr(WHITE_SPACE, line[bytes - 1]))
            bytes--;
        line[bytes] = '\0';
        passphrase = line;
    }
    if (status == VFS_OK)
        status = passphrase[0]
                     ? derive_once(layer, passphrase, out)
                     : vfs_fail(layer->host, VFS_ERROR_KEY, "%s.%s is empty", layer->name, option);
    vfs_wipe(text, sizeof text);
    return status;
}

void keyring_free(const VfsHost *host, Keyring *keyring)
{
    for (DerivedKey *key = keyring->first, *next; key; key = next) {
        next = key->next;
        vfs_wipe(key, sizeof *key);
        host->release(host, key);
    }
    host->destroy_lock(host, keyring->lock);
    host->release(host, keyring);
}

/* Leaves the file to be committed. */
static VfsStatus prepare_file(const VfsHost *host, const char *path, KeyKind kind, const Key *key,
                              VfsHandle **out)
{
    char hex[2 * VFS_KEY_BYTES + 1];
    char line[128];
    vfs_to_hex(key->bytes, VFS_KEY_BYTES, hex);
    int bytes = snprintf(line, sizeof line, "%s %s\n", labels[kind], hex);
    uint32_t mode = VFS_WRITE | VFS_CREATE_ONLY | (kind == KEY_PUBLIC ? 0 : VFS_PRIVATE);
    VfsLayer *layer = NULL;
    char scratch[VFS_MAX_PATH_BYTES];
    VfsStatus status = host->expand_host_path(path, scratch, &path);
    if (status == VFS_OK)
        status = host->open_location(host, NULL, path, &layer);
    if (status == VFS_OK && (status = host->open(layer, path, mode, out)) == VFS_OK)
        status = host->write(*out, 0, line, (size_t)bytes);
    host->release_layer(layer);
    vfs_wipe(hex, sizeof hex);
    vfs_wipe(line, sizeof line);
    if (status == VFS_ERROR_EXISTS)
        host->fail(status, "already exists, and a key is never overwritten");
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "%s", path);
}

VfsStatus key_make(VfsPlugin *plugin, const char *secret_path, const char *public_path)
{
    const VfsHost *host = plugin->host;
    if (!secret_path)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a key needs a path");
    Key secret;
    Key public_key;
    VfsHandle *secret_file = NULL;
    VfsHandle *public_file = NULL;
    VfsStatus status = fill_randomly(host, secret.bytes, sizeof secret.bytes);
    if (status == VFS_OK)
        status = prepare_file(host, secret_path, public_path ? KEY_SIGNING : KEY_ENCRYPTION,
                              &secret, &secret_file);
    if (status == VFS_OK && public_path &&
        (status = ed25519_public_key(host, &secret, &public_key)) == VFS_OK)
        status = prepare_file(host, public_path, KEY_PUBLIC, &public_key, &public_file);
    if (status == VFS_OK && (status = host->commit(secret_file)) != VFS_OK)
        host->explain(status, "%s", secret_path);
    if (status == VFS_OK && public_file && (status = host->commit(public_file)) != VFS_OK)
        host->explain(status, "%s", public_path);
    host->close(public_file);
    host->close(secret_file);
    vfs_wipe(&secret, sizeof secret);
    return status;
}
