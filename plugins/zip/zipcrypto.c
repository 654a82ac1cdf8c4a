#include "zipcrypto.h"

#include "crc.h"

#define NOTE_INTERVAL_BYTES ((size_t)64 << 10)

static void keys_update(ZipCryptoKeys *keys, uint8_t plain)
{
    keys->words[0] = crc_step(keys->words[0], plain);
    keys->words[1] = (keys->words[1] + (uint8_t)keys->words[0]) * 134775813 + 1;
    keys->words[2] = crc_step(keys->words[2], (uint8_t)(keys->words[1] >> 24));
}

static ZipCryptoKeys keys_decrypt(ZipCryptoKeys keys, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint32_t low = (keys.words[2] & 0xFFFF) | 2;
        bytes[i] ^= (uint8_t)(low * (low ^ 1) >> 8);
        keys_update(&keys, bytes[i]);
    }
    return keys;
}

uint8_t zipcrypto_start(ZipCryptoKeys *out, const char *password, const uint8_t *head)
{
    ZipCryptoKeys keys = {{305419896, 591751049, 878082192}};
    for (; *password; password++)
        keys_update(&keys, (uint8_t)*password);
    uint8_t plain[ZIPCRYPTO_HEAD_BYTES];
    memcpy(plain, head, sizeof plain);
    *out = keys_decrypt(keys, plain, sizeof plain);
    return plain[sizeof plain - 1];
}

static VfsStatus note_keys(ZipCrypto *cipher, const VfsHost *host)
{
    if (!VFS_RESERVE(host, cipher->notes, cipher->note_capacity, cipher->note_count + 1))
        return VFS_ERROR_NO_MEMORY;
    cipher->notes[cipher->note_count++] = cipher->keys;
    return VFS_OK;
}

void zipcrypto_approach(ZipCrypto *cipher, uint64_t offset)
{
    if (cipher->note_count == 0)
        return;
    size_t nearest = vfs_part_size(offset / NOTE_INTERVAL_BYTES, 0, cipher->note_count - 1);
    uint64_t noted_offset = (uint64_t)nearest * NOTE_INTERVAL_BYTES;
    if (cipher->offset > offset || cipher->offset < noted_offset) {
        cipher->keys = cipher->notes[nearest];
        cipher->offset = noted_offset;
    }
}

VfsStatus zipcrypto_decrypt(ZipCrypto *cipher, const VfsHost *host, uint8_t *bytes, size_t size)
{
    for (size_t part; size > 0; bytes += part, size -= part) {
        bool is_due = cipher->offset == (uint64_t)cipher->note_count * NOTE_INTERVAL_BYTES;
        VfsStatus status = is_due ? note_keys(cipher, host) : VFS_OK;
        if (status != VFS_OK)
            return status;
        part = vfs_part_size(NOTE_INTERVAL_BYTES, cipher->offset % NOTE_INTERVAL_BYTES, size);
        cipher->keys = keys_decrypt(cipher->keys, bytes, part);
        cipher->offset += part;
    }
    return VFS_OK;
}

void zipcrypto_wipe(ZipCrypto *cipher, const VfsHost *host)
{
    if (cipher->notes)
        vfs_wipe(cipher->notes, cipher->note_count * sizeof *cipher->notes);
    host->release(host, cipher->notes);
    vfs_wipe(cipher, sizeof *cipher);
}
