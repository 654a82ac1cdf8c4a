/* The device "crypto": AES-256-GCM in small chunks, under a key that is new for every file written.
 * A chunk's nonce is its number and whether it is the last, so none can be moved, dropped or cut.
 */
#include "crypto.h"

#include <inttypes.h>

#define MAGIC "VFSCRYPT"
#define FORMAT_VERSION 1
#define SALT_OFFSET 16
#define KEY_CHECK_OFFSET 48
#define CHECKSUM_OFFSET 56
#define CHECK_BYTES 8
#define HEADER_BYTES 64
#define CHUNK_BYTES ((size_t)4096)
#define TAG_BYTES 16
#define SEALED_BYTES (CHUNK_BYTES + TAG_BYTES)
/* Chunks go to and from the file below this many at a time, and stay in the cache meanwhile. */
#define RUN_CHUNKS 33
/* Such a file is fetched in one read at the open, which needs both of its ends anyway. */
#define SMALL_FILE_BYTES ((size_t)16 << 10)

enum {
    USE_HEADER = 'H'
};

/* A libgcrypt handle serves one thread at a time, so each concurrent read borrows one of these. */
typedef struct Cipher {
    struct Cipher *next;
    gcry_cipher_hd_t gcm;
    uint8_t sealed[RUN_CHUNKS * SEALED_BYTES];
} Cipher;

typedef struct EncryptedFile {
    Key key;
    uint64_t size;
    uint8_t *small_file; /* as it is stored, or NULL */
    size_t small_file_bytes;
    VfsLock *lock;
    Cipher *idle; /* a writer has exactly one, which holds the chunks not yet written */
} EncryptedFile;

static VfsStatus crypto_create(VfsLayer *layer)
{
    static const char *const sources[] = {"key_file", "key", "passphrase", "passphrase_file", NULL};
    const char *option = NULL;
    KeyKind kind = KEY_ENCRYPTION;
    VfsStatus status = key_choose_option(layer, sources, "a file from \"vfs keygen\"", &option);
    if (status == VFS_OK)
        status = option == sources[0]   ? key_from_file(layer, option, &kind, layer->state)
                 : option == sources[1] ? key_from_hex(layer, option, layer->state)
                                        : key_from_passphrase(layer, option, layer->state);
    if (status == VFS_OK && kind != KEY_ENCRYPTION)
        return vfs_fail(layer->host, VFS_ERROR_KEY,
                        "%s.key_file is a key for \"signed\"; \"vfs keygen\" without --sign makes "
                        "one for encryption",
                        layer->name);
    return status;
}

static void crypto_destroy(VfsLayer *layer)
{
    vfs_wipe(layer->state, sizeof(Key));
}

/* HKDF-SHA256 (RFC 5869): extracts with the salt, then expands a key and a check on it. */
static VfsStatus derive(VfsHandle *file, const uint8_t *header, uint8_t *key_check)
{
    EncryptedFile *state = file->state;
    Key salt;
    Key extracted;
    Key check;
    memcpy(salt.bytes, header + SALT_OFFSET, sizeof salt.bytes);
    VfsStatus status = hmac(file->host, &salt, file->layer->state, sizeof(Key), &extracted);
    if (status == VFS_OK)
        status = hmac(file->host, &extracted, "libvfs 1 key\x01", 13, &state->key);
    if (status == VFS_OK &&
        (status = hmac(file->host, &extracted, "libvfs 1 check\x01", 15, &check)) == VFS_OK)
        memcpy(key_check, check.bytes, CHECK_BYTES);
    vfs_wipe(&extracted, sizeof extracted);
    return status;
}

static VfsStatus borrow(VfsHandle *file, Cipher **out)
{
    const VfsHost *host = file->host;
    EncryptedFile *state = file->state;
    host->lock(state->lock);
    if ((*out = state->idle) != NULL)
        state->idle = (*out)->next;
    host->unlock(state->lock);
    if (*out)
        return VFS_OK;

    Cipher *cipher = vfs_allocate(host, sizeof *cipher);
    if (!cipher)
        return VFS_ERROR_NO_MEMORY;
    gcry_error_t error =
        gcry_cipher_open(&cipher->gcm, GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_GCM, 0);
    if (!error &&
        (error = gcry_cipher_setkey(cipher->gcm, state->key.bytes, sizeof state->key.bytes)))
        gcry_cipher_close(cipher->gcm);
    if (error)
        host->release(host, cipher);
    else
        *out = cipher;
    return gcrypt_status(host, error);
}

static void give_back(VfsHandle *file, Cipher *cipher)
{
    EncryptedFile *state = file->state;
    file->host->lock(state->lock);
    cipher->next = state->idle;
    state->idle = cipher;
    file->host->unlock(state->lock);
}

/* An empty file has one chunk too, or cutting a file down to its header would go unseen. */
static uint64_t last_chunk(uint64_t size)
{
    return size > 0 ? (size - 1) / CHUNK_BYTES : 0;
}

static gcry_error_t begin_chunk(Cipher *cipher, uint64_t number, bool is_last)
{
    uint8_t nonce[12];
    vfs_put_number(vfs_put_number(nonce, number, 8), is_last, 4);
    return gcry_cipher_setiv(cipher->gcm, nonce, sizeof nonce);
}

/* Encrypts in place, and puts the tag after the bytes. */
static gcry_error_t seal_chunk(Cipher *cipher, uint64_t number, bool is_last, uint8_t *chunk,
                               size_t plain_bytes)
{
    gcry_error_t error = begin_chunk(cipher, number, is_last);
    if (!error)
        error = gcry_cipher_encrypt(cipher->gcm, chunk, plain_bytes, NULL, 0);
    if (!error)
        error = gcry_cipher_gettag(cipher->gcm, chunk + plain_bytes, TAG_BYTES);
    return error;
}

/* Decrypts in place. GCM gives plaintext even for forged data; only the tag tells. */
static VfsStatus unseal(VfsHandle *file, Cipher *cipher, uint64_t number, uint8_t *sealed,
                        size_t plain_bytes)
{
    const EncryptedFile *state = file->state;
    gcry_error_t error = begin_chunk(cipher, number, number == last_chunk(state->size));
    if (!error && !(error = gcry_cipher_decrypt(cipher->gcm, sealed, plain_bytes, NULL, 0)))
        error = gcry_cipher_checktag(cipher->gcm, sealed + plain_bytes, TAG_BYTES);
    if (gcry_err_code(error) != GPG_ERR_CHECKSUM)
        return gcrypt_status(file->host, error);
    return vfs_fail(file->host, VFS_ERROR_DAMAGED,
                    "the encrypted file is damaged%s: chunk %" PRIu64 " fails authentication",
                    number == last_chunk(state->size) ? " or truncated" : "", number);
}

static VfsStatus fetch(VfsHandle *file, uint64_t offset, void *buffer, size_t size)
{
    const EncryptedFile *state = file->state;
    if (offset + size > state->small_file_bytes)
        return vfs_read_exactly(file->below, offset, buffer, size);
    memcpy(buffer, state->small_file + offset, size);
    return VFS_OK;
}

/* Checks the chunks that hold these bytes, or the one at `offset` if `size` is 0. */
static VfsStatus read_run(VfsHandle *file, uint64_t offset, uint8_t *buffer, size_t size)
{
    const EncryptedFile *state = file->state;
    uint64_t first = offset / CHUNK_BYTES;
    size_t start = (size_t)(offset % CHUNK_BYTES);
    size_t count = (size_t)last_chunk(start + size) + 1;
    size_t run_bytes = vfs_part_size(state->size, first * CHUNK_BYTES, count * CHUNK_BYTES);
    Cipher *cipher = NULL;
    VfsStatus status = borrow(file, &cipher);
    if (!cipher)
        return status;
    status = fetch(file, HEADER_BYTES + first * SEALED_BYTES, cipher->sealed,
                   run_bytes + count * TAG_BYTES);
    for (size_t i = 0; i < count && status == VFS_OK; i++, start = 0) {
        uint8_t *chunk = cipher->sealed + i * SEALED_BYTES;
        size_t part = vfs_part_size(CHUNK_BYTES, start, size);
        status = unseal(file, cipher, first + i, chunk,
                        vfs_part_size(run_bytes, i * CHUNK_BYTES, CHUNK_BYTES));
        if (status == VFS_OK && part > 0) {
            buffer = (uint8_t *)memcpy(buffer, chunk + start, part) + part;
            size -= part;
        }
    }
    give_back(file, cipher);
    return status;
}

static VfsStatus crypto_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    const EncryptedFile *state = file->state;
    *got = vfs_part_size(state->size, offset,
                         vfs_part_size(RUN_CHUNKS * CHUNK_BYTES, offset % CHUNK_BYTES, size));
    return *got > 0 ? read_run(file, offset, buffer, *got) : VFS_OK;
}

static void crypto_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    uint64_t count = (offset % CHUNK_BYTES + size - 1) / CHUNK_BYTES + 1;
    file->host->expect(file->below, HEADER_BYTES + offset / CHUNK_BYTES * SEALED_BYTES,
                       count * SEALED_BYTES);
}

static VfsStatus keep_if_small(VfsHandle *file)
{
    EncryptedFile *state = file->state;
    uint64_t size = 0;
    VfsStatus status = file->below->size_is_costly ? VFS_OK : file->host->size(file->below, &size);
    if (status != VFS_OK || size < HEADER_BYTES || size > SMALL_FILE_BYTES)
        return status;
    state->small_file = vfs_allocate(file->host, (size_t)size);
    if (!state->small_file)
        return VFS_ERROR_NO_MEMORY;
    state->small_file_bytes = (size_t)size;
    return vfs_read_exactly(file->below, 0, state->small_file, (size_t)size);
}

static VfsStatus read_header(VfsHandle *file, uint8_t *header, size_t *got)
{
    const EncryptedFile *state = file->state;
    if (!state->small_file)
        return file->host->read(file->below, 0, header, HEADER_BYTES, got);
    *got = HEADER_BYTES;
    return fetch(file, 0, header, HEADER_BYTES);
}

static VfsStatus check_header(VfsHandle *file)
{
    const VfsHost *host = file->host;
    uint8_t header[HEADER_BYTES];
    uint8_t checksum[DIGEST_BYTES];
    size_t got = 0;
    VfsStatus status = read_header(file, header, &got);
    if (status != VFS_OK)
        return status;
    if (got < sizeof header)
        return got > 0 && memcmp(header, MAGIC, vfs_part_size(got, 0, MAGIC_BYTES)) == 0
                   ? vfs_fail(host, VFS_ERROR_DAMAGED,
                              "the encrypted file is damaged: it is truncated")
                   : vfs_fail(host, VFS_ERROR_FORMAT, "the file is not encrypted");

    /* The checksum tells damage from a wrong key, and a damaged magic from a plain file. */
    bool has_magic = memcmp(header, MAGIC, MAGIC_BYTES) == 0;
    digest(USE_HEADER, header + MAGIC_BYTES, CHECKSUM_OFFSET - MAGIC_BYTES, checksum);
    bool has_checksum = memcmp(checksum, header + CHECKSUM_OFFSET, CHECK_BYTES) == 0;
    if (!has_magic && !has_checksum)
        return vfs_fail(host, VFS_ERROR_FORMAT, "the file is not encrypted");
    if (!has_magic || !has_checksum)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the encrypted file is damaged in its header");
    VfsReader fields = vfs_reader(header + MAGIC_BYTES, 8);
    if (vfs_take_u64(&fields) != FORMAT_VERSION)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED, "the encrypted file needs a newer libvfs");
    if ((status = derive(file, header, checksum)) == VFS_OK &&
        memcmp(checksum, header + KEY_CHECK_OFFSET, CHECK_BYTES) != 0)
        return vfs_fail(host, VFS_ERROR_KEY, "wrong key: the file was encrypted with another");
    return status;
}

/* The size follows from that of the file below, and is believed once the last chunk is checked. */
static VfsStatus open_for_reading(VfsHandle *file)
{
    EncryptedFile *state = file->state;
    uint64_t below_bytes = 0;
    file->host->defer_checks(file->below, true); /* each chunk has its tag */
    VfsStatus status = keep_if_small(file);
    if (status == VFS_OK)
        status = check_header(file);
    if (status != VFS_OK || (status = file->host->size(file->below, &below_bytes)) != VFS_OK)
        return status;
    uint64_t body_bytes = below_bytes - HEADER_BYTES;
    uint64_t last = body_bytes > 0 ? (body_bytes - 1) / SEALED_BYTES : 0;
    if (below_bytes < HEADER_BYTES ||
        body_bytes - last * SEALED_BYTES < TAG_BYTES + (last > 0 ? 1U : 0U))
        return vfs_fail(file->host, VFS_ERROR_DAMAGED,
                        "the encrypted file is damaged: it is truncated");
    state->size = body_bytes - (last + 1) * TAG_BYTES;
    file->block_bytes = file->below->block_bytes ? CHUNK_BYTES : 0;
    return read_run(file, last * CHUNK_BYTES, NULL, 0);
}

static VfsStatus open_for_writing(VfsHandle *file)
{
    uint8_t header[CHECKSUM_OFFSET + DIGEST_BYTES] = MAGIC;
    vfs_put_number(header + MAGIC_BYTES, FORMAT_VERSION, 8);
    VfsStatus status =
        fill_randomly(file->host, header + SALT_OFFSET, KEY_CHECK_OFFSET - SALT_OFFSET);
    if (status == VFS_OK)
        status = derive(file, header, header + KEY_CHECK_OFFSET);
    if (status != VFS_OK)
        return status;
    digest(USE_HEADER, header + MAGIC_BYTES, CHECKSUM_OFFSET - MAGIC_BYTES,
           header + CHECKSUM_OFFSET);
    Cipher *cipher = NULL;
    status = borrow(file, &cipher);
    if (!cipher)
        return status;
    give_back(file, cipher);
    return file->host->write(file->below, 0, header, HEADER_BYTES);
}

static VfsStatus crypto_open(VfsHandle *file, const char *path)
{
    EncryptedFile *state = file->state;
    VfsStatus status = (state->lock = file->host->create_lock(file->host)) != NULL
                           ? vfs_open_below(file, path)
                           : VFS_ERROR_NO_MEMORY;
    if (status != VFS_OK)
        return status;
    file->is_decrypted = true;
    return file->mode == VFS_READ ? open_for_reading(file) : open_for_writing(file);
}

/* Seals the chunk that ends the file so far, and writes the run out if that ends it. */
static VfsStatus seal(VfsHandle *file, bool is_last)
{
    const EncryptedFile *state = file->state;
    Cipher *cipher = state->idle;
    uint64_t number = last_chunk(state->size);
    size_t place = (size_t)(number % RUN_CHUNKS);
    size_t plain_bytes = (size_t)(state->size - number * CHUNK_BYTES);
    uint8_t *chunk = cipher->sealed + place * SEALED_BYTES;
    gcry_error_t error = seal_chunk(cipher, number, is_last, chunk, plain_bytes);
    if (error || (!is_last && place + 1 < RUN_CHUNKS))
        return gcrypt_status(file->host, error);
    return file->host->write(file->below, HEADER_BYTES + (number - place) * SEALED_BYTES,
                             cipher->sealed, place * SEALED_BYTES + plain_bytes + TAG_BYTES);
}

/* A full chunk is sealed only when more follows, since until then it may be the last. */
static VfsStatus crypto_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    EncryptedFile *state = file->state;
    while (state->size < offset + size) {
        size_t start = (size_t)(state->size % CHUNK_BYTES);
        VfsStatus status = start == 0 && state->size > 0 ? seal(file, false) : VFS_OK;
        if (status != VFS_OK)
            return status;
        size_t done = (size_t)(state->size - offset);
        size_t part = vfs_part_size(CHUNK_BYTES, start, size - done);
        memcpy(state->idle->sealed + state->size / CHUNK_BYTES % RUN_CHUNKS * SEALED_BYTES + start,
               (const uint8_t *)buffer + done, part);
        state->size += part;
    }
    return VFS_OK;
}

static VfsStatus crypto_commit(VfsHandle *file)
{
    return seal(file, true);
}

static VfsStatus crypto_size(VfsHandle *file, uint64_t *out)
{
    *out = ((const EncryptedFile *)file->state)->size;
    return VFS_OK;
}

static void crypto_close(VfsHandle *file)
{
    EncryptedFile *state = file->state;
    for (Cipher *cipher = state->idle, *next; cipher; cipher = next) {
        next = cipher->next;
        gcry_cipher_close(cipher->gcm); /* wipes its copy of the key */
        file->host->release(file->host, cipher);
    }
    file->host->release(file->host, state->small_file);
    file->host->destroy_lock(file->host, state->lock);
    vfs_wipe(&state->key, sizeof state->key);
}

/* The same bytes under the same key and nonce give the same ciphertext, which tells nobody anything
 * new. The last chunk is left out, since opening has read it. */
static VfsStatus crypto_wrap(VfsHandle *file, uint64_t offset, const void *bytes, size_t size,
                             VfsPlacedFunction *found, void *context)
{
    const EncryptedFile *state = file->state;
    uint64_t end = (offset + size) / CHUNK_BYTES;
    if (end > last_chunk(state->size))
        end = last_chunk(state->size);
    uint64_t first = (offset + CHUNK_BYTES - 1) / CHUNK_BYTES;
    Cipher *cipher = NULL;
    VfsStatus status = borrow(file, &cipher);
    if (!cipher)
        return status;
    for (; first < end && status == VFS_OK; first += RUN_CHUNKS) {
        size_t count = vfs_part_size(end, first, RUN_CHUNKS);
        for (size_t i = 0; i < count && status == VFS_OK; i++) {
            uint8_t *chunk = cipher->sealed + i * SEALED_BYTES;
            memcpy(chunk, (const uint8_t *)bytes + ((first + i) * CHUNK_BYTES - offset),
                   CHUNK_BYTES);
            status =
                gcrypt_status(file->host, seal_chunk(cipher, first + i, false, chunk, CHUNK_BYTES));
        }
        if (status == VFS_OK)
            status = found(context, HEADER_BYTES + first * SEALED_BYTES, cipher->sealed,
                           count * SEALED_BYTES);
    }
    give_back(file, cipher);
    return status;
}

static VfsMatch crypto_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return probe_magic(MAGIC, head, head_bytes);
}

static const VfsOption options[] = {
    {"key_file", VFS_OPTION_SECRET_FILE, NULL, "a key made by \"vfs keygen\""},
    {"key", VFS_OPTION_SECRET, NULL, "or a key as 64 hexadecimal digits, as vfs_set_key gives it"},
    {"passphrase", VFS_OPTION_SECRET, NULL, "or a passphrase"},
    {"passphrase_file", VFS_OPTION_SECRET_FILE, NULL, "or a file whose first line is one"},
    {"salt", VFS_OPTION_TEXT, "libvfs", "makes a passphrase's key your game's own"},
    {0},
};

static const VfsKeyMaker key_maker = {.make = key_make};

static const VfsWrapper wrapper = {crypto_wrap};

static const VfsExtensionOffer extensions[] = {
    {VFS_WRAPPER_EXTENSION, VFS_WRAPPER_VERSION, &wrapper},
    {VFS_KEYS_EXTENSION, VFS_KEYS_VERSION, &key_maker},
    {VFS_WINZIP_AES_EXTENSION, VFS_METHOD_VERSION, &winzip_aes},
    {0},
};

const VfsFileDevice crypto_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "crypto",
    .summary = "encrypts and authenticates, with AES-256-GCM",
    .roles = VFS_ROLE_FILTER,
    .flags = VFS_WRITES_IN_ORDER | VFS_KEEPS_NAMES,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Key),
    .handle_bytes = sizeof(EncryptedFile),
    .options = options,
    .extensions = extensions,
    .create = crypto_create,
    .destroy = crypto_destroy,
    .open = crypto_open,
    .size = crypto_size,
    .read = crypto_read,
    .expect = crypto_expect,
    .write = crypto_write,
    .commit = crypto_commit,
    .close = crypto_close,
    .probe = crypto_probe,
};
