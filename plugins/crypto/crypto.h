/* The plugin "crypto": the devices "crypto" and "signed". docs/formats/crypto.md has their formats.
 */
#ifndef VFS_CRYPTO_PLUGIN_H
#define VFS_CRYPTO_PLUGIN_H

#define VFS_PLUGIN_SIDE
#include "vfs_crypto.h"
#include "vfs_method.h"
#include "vfs_plugin.h"
#include "vfs_supply.h"

#include <gcrypt.h>

#define MAGIC_BYTES 8
#define DIGEST_BYTES 32
#define SIGNATURE_BYTES 64

typedef struct Key {
    uint8_t bytes[VFS_KEY_BYTES];
} Key;

typedef enum KeyKind {
    KEY_ENCRYPTION,
    KEY_SIGNING,
    KEY_PUBLIC,
    KEY_KIND_COUNT
} KeyKind;

/* The plugin's context: keys made from passphrases, so that each is paid for once. */
typedef struct Keyring {
    VfsLock *lock;
    struct DerivedKey *first;
} Keyring;

extern const VfsFileDevice crypto_device, signed_device;
extern const VfsWinzipAes winzip_aes;

/* keys.c */
/* Fails unless the layer has exactly one of these options, which end with NULL. `advice` says what
 * its key file should be. */
VfsStatus key_choose_option(const VfsLayer *layer, const char *const *options, const char *advice,
                            const char **out);
VfsStatus key_from_hex(const VfsLayer *layer, const char *option, Key *out);
VfsStatus key_from_file(const VfsLayer *layer, const char *option, KeyKind *kind, Key *out);
VfsStatus key_from_passphrase(const VfsLayer *layer, const char *option, Key *out);
VfsStatus key_make(VfsPlugin *plugin, const char *secret_path, const char *public_path);
void keyring_free(const VfsHost *host, Keyring *keyring);

/* primitives.c: libgcrypt, in our terms. */
VfsStatus gcrypt_status(const VfsHost *host, gcry_error_t error);
/* SHA-256 of one byte that tells uses apart, and then the data. */
void digest(uint8_t use, const void *data, size_t size, uint8_t *out);
VfsStatus hmac(const VfsHost *host, const Key *key, const void *data, size_t size, Key *out);
VfsStatus ed25519_public_key(const VfsHost *host, const Key *secret, Key *out);
VfsStatus ed25519_sign(const VfsHost *host, const Key *secret, const void *message, size_t size,
                       uint8_t *signature);
/* False for a placeholder such as all zeroes, on which libgcrypt would abort. */
bool ed25519_is_plausible(const Key *public_key);
/* A bare VFS_ERROR_DAMAGED if the signature is wrong. The key must be one that we trust. */
VfsStatus ed25519_verify(const VfsHost *host, const Key *public_key, const void *message,
                         size_t size, const uint8_t *signature);

/* plugin.c */
VfsMatch probe_magic(const char *magic, const uint8_t *head, size_t head_bytes);

/* posix_random.c, windows_random.c: fit for a key. */
VfsStatus fill_randomly(const VfsHost *host, void *bytes, size_t size);

#endif
