/* PKWARE's traditional encryption (APPNOTE 6.1). */
#ifndef VFS_ZIP_ZIPCRYPTO_H
#define VFS_ZIP_ZIPCRYPTO_H

#include "vfs_plugin.h"

#define ZIPCRYPTO_HEAD_BYTES 12

typedef struct ZipCryptoKeys {
    uint32_t words[3];
} ZipCryptoKeys;

/* Each byte's keys follow from all those before it, so they are noted at intervals. */
typedef struct ZipCrypto {
    ZipCryptoKeys keys;
    uint64_t offset; /* of the byte that `keys` are for */
    ZipCryptoKeys *notes;
    size_t note_count;
    size_t note_capacity;
} ZipCrypto;

/* Makes the keys for the first byte of data, with which a ZipCrypto of zeroes starts. Gives the
 * last byte of the entry's head, decrypted. */
uint8_t zipcrypto_start(ZipCryptoKeys *out, const char *password, const uint8_t *head);
/* Moves `cipher->offset` as near to `offset` as the notes allow, and never past it. */
void zipcrypto_approach(ZipCrypto *cipher, uint64_t offset);
/* In place, of the bytes at `cipher->offset`, which moves on. */
VfsStatus zipcrypto_decrypt(ZipCrypto *cipher, const VfsHost *host, uint8_t *bytes, size_t size);
void zipcrypto_wipe(ZipCrypto *cipher, const VfsHost *host);

#endif
