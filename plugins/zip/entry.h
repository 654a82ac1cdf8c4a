/* One entry, open for reading. */
#ifndef VFS_ZIP_ENTRY_H
#define VFS_ZIP_ENTRY_H

#include "format.h"
#include "methods.h"
#include "vfs_encoding.h"
#include "zipcrypto.h"

#define SMALL_ENTRY_BYTES ((size_t)1 << 20)
#define MOST_DEFLATE_RATIO 1032 /* two bits for 258 bytes */

typedef struct ZipPassword {
    char *given;   /* NULL, or not empty */
    char *encoded; /* the same in the encoding that is set, or NULL if that changes nothing */
} ZipPassword;

/* What a layer's entries have in common. */
typedef struct ZipSettings {
    Toolbox *toolbox;
    const char *instance;
    const VfsEncoding *encoding; /* NULL if none is set */
    ZipPassword password;
    uint64_t check_limit_bytes;
} ZipSettings;

/* ---- packed.c ---- */

/* An entry's compressed bytes, found and decrypted. Without encryption, any threads may fetch. */
typedef struct Packed {
    VfsHandle *container;
    uint64_t container_bytes;
    VfsExtent extent;             /* from the local header to the likely end of the data */
    uint64_t size;                /* without what encryption adds */
    _Atomic uint64_t data_offset; /* 0 until the local header is read */
    bool is_encrypted;
    ZipCrypto legacy;
    bool has_second_keys; /* the password's other spelling passed ZipCrypto's check too */
    ZipCryptoKeys second_keys;
    const VfsWinzipAes *aes;
    VfsWinzipCipher *cipher;
    uint64_t authenticated_bytes;
} Packed;

/* The local header's size is not in the directory, so this allows for a somewhat larger one. */
VfsExtent packed_extent(const ZipEnd *end, const ZipRecord *record);
/* Reads nothing unless it has a password to check. Call packed_close whatever the result. */
VfsStatus packed_open(Packed *packed, const ZipSettings *settings, const ZipDirectory *directory,
                      const ZipRecord *record);
VfsStatus packed_fetch(void *context, uint64_t offset, void *buffer, size_t size);
/* Fetches everything, mostly in one read with the header. `buffer` holds `extent.size` bytes, and
 * `*out` points into it. */
VfsStatus packed_fetch_all(Packed *packed, uint8_t *buffer, const uint8_t **out);
/* The same in place, for data that is not encrypted. */
VfsStatus packed_map(Packed *packed, const void **out);
/* Checks the AES code, if there is one, after reading whatever fetches in order have not. */
VfsStatus packed_authenticate(Packed *packed);
/* Makes the next check of the AES code one of bytes that are fetched from now on. */
void packed_restart_authentication(Packed *packed);
void packed_use_second_keys(Packed *packed);
void packed_close(Packed *packed);

/* ---- entry.c ---- */

/* A stretch of an entry's content that has passed its check. */
typedef struct Window {
    uint8_t *bytes;
    size_t capacity;
    uint64_t offset;
    size_t size;
} Window;

typedef struct ZipEntry {
    const VfsHost *host;
    Toolbox *toolbox;
    const Ledger *ledger;
    size_t number; /* in the ledger */
    Packed packed;
    uint64_t size;
    uint32_t crc;
    CrcFunction *update_crc;
    bool has_crc;
    bool size_may_wrap;
    bool is_within_check_limit;
    bool is_kept; /* a partial read decodes all of it into the window */
    Tool *tool;
    const VfsMethod *method; /* NULL if it is stored */

    VfsLock *lock; /* for the rest, and for `packed` if it is encrypted */
    Window window;
    VfsMethodReader *reader;
    Coverage coverage; /* of what was handed out unchecked */
} ZipEntry;

static inline const EntryNotes *entry_notes(const ZipEntry *entry)
{
    return ledger_find(entry->ledger, entry->number);
}

/* Whether its content lies in the zip as it is. */
static inline bool entry_is_bare(const ZipEntry *entry)
{
    return !entry->method && !entry->packed.is_encrypted;
}

/* `entry` starts as zeroes and must not move, and the directory outlasts it. Call entry_close
 * whatever the result. */
VfsStatus entry_open(ZipEntry *entry, const ZipSettings *settings, const ZipDirectory *directory,
                     const ZipRecord *record);
void entry_expect(const ZipEntry *entry, uint64_t offset, uint64_t size);
/* Sets the handle's hints to the core. */
void entry_advise(const ZipEntry *entry, VfsHandle *file);
void entry_close(ZipEntry *entry);

/* ---- read.c ---- */

/* Any threads may read at once. */
VfsStatus entry_read(ZipEntry *entry, bool defers_checks, uint64_t offset, void *buffer,
                     size_t size, size_t *got);
VfsStatus entry_map(ZipEntry *entry, const void **out);
VfsStatus entry_check_empty(ZipEntry *entry);
/* At the open of an entry that has second keys: goes over to those unless the first give its CRC.
 */
VfsStatus entry_choose_keys(ZipEntry *entry);

/* ---- decode.c ---- */

/* These four need the lock, unless the entry is bare. Decoding checks nothing. */
VfsStatus entry_decode_part(ZipEntry *entry, uint64_t offset, void *buffer, size_t size);
VfsStatus entry_decode_whole(ZipEntry *entry, void *out);
/* `crc` is that of all the content. */
VfsStatus entry_check(ZipEntry *entry, uint32_t crc);
/* Drops all that was fetched so far, so that what is decoded next comes from the container. */
void entry_start_afresh(ZipEntry *entry);
/* Whether entry_decode_whole and entry_check can do without the lock. */
bool entry_decodes_whole_unlocked(const ZipEntry *entry);

/* Fails if any read of the entry has met damage. */
VfsStatus entry_recall_fault(const ZipEntry *entry);
/* Remembers damage, and gives the status to report. The lock must not be held. */
VfsStatus entry_note_result(ZipEntry *entry, VfsStatus status);

/* ---- wrapped_size.c ---- */

/* Whether the data has room for 4 GiB more than the record states. Then these two apply. */
bool size_may_wrap(const ZipRecord *record);
/* At the open: corrects the entry's size if it is known or seen to have wrapped. */
VfsStatus size_settle(ZipEntry *entry, const ZipRecord *record);
/* After decoding has failed: fails, and names the cause, if the entry's size has wrapped. */
VfsStatus size_confirm(ZipEntry *entry);

#endif
