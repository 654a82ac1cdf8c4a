/* The device "signed": the content as it is, then a tree of its chunks' digests, then an Ed25519
 * signature of the tree's root. Opening checks the signature; a read checks its chunks, and each
 * page of the tree on the way to them when it is first needed. */
#include "crypto.h"

#include <inttypes.h>
#include <stdatomic.h>

#define MAGIC "VFSSIGND"
#define FORMAT_VERSION 1
#define HEADER_BYTES 16
#define CHUNK_BYTES ((size_t)16 << 10)
#define FAN_OUT (CHUNK_BYTES / DIGEST_BYTES)
#define MOST_LEVELS 7 /* enough for 2^63 bytes */
#define RUN_CHUNKS 9
#define MOST_EXPECTED_TREE_BYTES ((size_t)4 << 20) /* that of 2 GiB */
#define CONTENT_END_BYTES ((size_t)128 << 10)
/* The header, the size, the root and the public key. The trailer is these but for the header. */
#define MESSAGE_BYTES (HEADER_BYTES + 8 + DIGEST_BYTES + VFS_KEY_BYTES)
#define TRAILER_BYTES (MESSAGE_BYTES - HEADER_BYTES + SIGNATURE_BYTES)

typedef struct Signer {
    Key public_key;
    Key secret;
    bool can_sign;
} Signer;

/* Level 0 is the content, and each further one the digests of the chunks of the one before. The top
 * level is one chunk, whose digest is the root. */
typedef struct Level {
    uint64_t offset;
    uint64_t size;
    _Atomic(uint8_t *) *chunks; /* checked and kept, above level 0 */
} Level;

/* Chunks of the content, checked. */
typedef struct Run {
    uint64_t offset;
    size_t size;
    uint8_t bytes[];
} Run;

typedef struct SignedFile {
    size_t top;
    Level levels[MOST_LEVELS];
    uint8_t root[DIGEST_BYTES];
    _Atomic(Run *) last_chunk; /* kept for the next small read, which takes it */

    uint8_t *pending; /* a writer's unfinished chunk, and its digests so far */
    uint8_t *digests;
    size_t digest_count;
    size_t digest_capacity;
} SignedFile;

static uint64_t chunk_count(uint64_t size)
{
    return size > 0 ? (size - 1) / CHUNK_BYTES + 1 : 1;
}

/* Lays the levels out for content of `size`, and returns where they end. */
static uint64_t plan_levels(SignedFile *state, uint64_t size)
{
    uint64_t offset = HEADER_BYTES;
    for (state->top = 0;; state->top++) {
        state->levels[state->top] = (Level){.offset = offset, .size = size};
        offset += size;
        if (size <= CHUNK_BYTES)
            return offset;
        size = chunk_count(size) * DIGEST_BYTES;
    }
}

static VfsStatus signed_create(VfsLayer *layer)
{
    static const char *const sources[] = {"key_file", "key", NULL};
    Signer *signer = layer->state;
    const char *option = NULL;
    KeyKind kind = KEY_PUBLIC;
    VfsStatus status = key_choose_option(
        layer, sources, "the FILE from \"vfs keygen --sign FILE\" to write, or to FILE.pub to read",
        &option);
    if (status == VFS_OK)
        status = option == sources[0] ? key_from_file(layer, option, &kind, &signer->secret)
                                      : key_from_hex(layer, option, &signer->secret);
    if (status != VFS_OK)
        return status;
    if (kind == KEY_ENCRYPTION)
        return vfs_fail(
            layer->host, VFS_ERROR_KEY,
            "%s.key_file is a key for \"crypto\"; \"vfs keygen --sign\" makes a pair for signing",
            layer->name);
    signer->can_sign = kind == KEY_SIGNING;
    if (signer->can_sign)
        return ed25519_public_key(layer->host, &signer->secret, &signer->public_key);
    signer->public_key = signer->secret;
    if (!ed25519_is_plausible(&signer->public_key))
        return vfs_fail(layer->host, VFS_ERROR_KEY,
                        "%s.%s is not a public key that \"vfs keygen --sign\" made", layer->name,
                        option);
    return VFS_OK;
}

/* Whoever has the secret key makes paks, and has to read unsigned ones to do so. */
static VfsStatus signed_allow_bypass(const VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    bool has_public_key = host->option(layer, "key") != NULL;
    if (host->option(layer, "key_file")) {
        Key key;
        KeyKind kind = KEY_PUBLIC;
        VfsStatus status = key_from_file(layer, "key_file", &kind, &key);
        vfs_wipe(&key, sizeof key);
        if (status != VFS_OK)
            return status;
        has_public_key |= kind != KEY_SIGNING;
    }
    if (!has_public_key)
        return VFS_OK;
    return vfs_fail(host, VFS_ERROR_DENIED,
                    "it is not signed, but %s has a public key; to accept that, as for mods, mount "
                    "it with \"unsigned = yes\" or --unsigned, and verify it with --unsigned or "
                    "vfs_verify_unsigned",
                    layer->name);
}

static void signed_destroy(VfsLayer *layer)
{
    vfs_wipe(layer->state, sizeof(Signer));
}

static VfsStatus check_chunk(VfsHandle *file, size_t level, uint64_t number, const uint8_t *chunk,
                             size_t size);

static VfsStatus tree_chunk(VfsHandle *file, size_t level, uint64_t number, const uint8_t **out)
{
    const Level *tree = &((SignedFile *)file->state)->levels[level];
    if ((*out = tree->chunks[number]) != NULL)
        return VFS_OK;
    size_t size = vfs_part_size(tree->size, number * CHUNK_BYTES, CHUNK_BYTES);
    uint8_t *chunk = vfs_allocate(file->host, size);
    VfsStatus status =
        chunk ? vfs_read_exactly(file->below, tree->offset + number * CHUNK_BYTES, chunk, size)
              : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status = check_chunk(file, level, number, chunk, size);
    uint8_t *earlier = NULL; /* another thread's copy */
    if (status != VFS_OK || !atomic_compare_exchange_strong(&tree->chunks[number], &earlier, chunk))
        file->host->release(file->host, chunk);
    *out = tree->chunks[number];
    return status;
}

static VfsStatus check_chunk(VfsHandle *file, size_t level, uint64_t number, const uint8_t *chunk,
                             size_t size)
{
    const SignedFile *state = file->state;
    const uint8_t *parent = state->root;
    VfsStatus status =
        level == state->top ? VFS_OK : tree_chunk(file, level + 1, number / FAN_OUT, &parent);
    if (status != VFS_OK)
        return status;
    uint8_t actual[DIGEST_BYTES];
    digest((uint8_t)level, chunk, size, actual);
    if (memcmp(actual, parent + number % FAN_OUT * DIGEST_BYTES, DIGEST_BYTES) == 0)
        return VFS_OK;
    return vfs_fail(file->host, VFS_ERROR_DAMAGED,
                    "the signed file is damaged or was changed: chunk %" PRIu64
                    "%s does not match the signature",
                    number, level > 0 ? " of its tree" : "");
}

/* Release `*out` whatever the result. */
static VfsStatus read_run(VfsHandle *file, uint64_t offset, size_t size, Run **out)
{
    Run *run = *out = vfs_allocate(file->host, sizeof *run + size);
    if (!run)
        return VFS_ERROR_NO_MEMORY;
    run->offset = offset;
    run->size = size;
    VfsStatus status = vfs_read_exactly(file->below, HEADER_BYTES + offset, run->bytes, size);
    for (size_t at = 0; at < size && status == VFS_OK; at += CHUNK_BYTES)
        status = check_chunk(file, 0, (offset + at) / CHUNK_BYTES, run->bytes + at,
                             vfs_part_size(size, at, CHUNK_BYTES));
    return status;
}

static VfsStatus signed_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    SignedFile *state = file->state;
    const Level *content = state->levels;
    size_t start = (size_t)(offset % CHUNK_BYTES);
    *got =
        vfs_part_size(content->size, offset, vfs_part_size(RUN_CHUNKS * CHUNK_BYTES, start, size));
    if (*got == 0)
        return VFS_OK;
    size_t run_bytes = vfs_part_size(content->size, offset - start,
                                     (size_t)chunk_count(start + *got) * CHUNK_BYTES);
    Run *run = atomic_exchange(&state->last_chunk, NULL);
    VfsStatus status = VFS_OK;
    if (!run || run->offset != offset - start || run->size != run_bytes) {
        file->host->release(file->host, run);
        status = read_run(file, offset - start, run_bytes, &run);
    }
    if (status == VFS_OK)
        memcpy(buffer, run->bytes + start, *got);
    if (status == VFS_OK && run_bytes <= CHUNK_BYTES)
        run = atomic_exchange(&state->last_chunk, run);
    file->host->release(file->host, run);
    return status;
}

/* The hashes just above the content would otherwise be fetched one chunk at a time. */
static void signed_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const SignedFile *state = file->state;
    uint64_t first = offset / CHUNK_BYTES;
    uint64_t count = chunk_count(offset + size) - first;
    if (state->top > 0)
        file->host->expect(file->below, state->levels[1].offset + first / FAN_OUT * CHUNK_BYTES,
                           ((first % FAN_OUT + count - 1) / FAN_OUT + 1) * CHUNK_BYTES);
    file->host->expect(file->below, state->levels[0].offset + first * CHUNK_BYTES,
                       count * CHUNK_BYTES);
}

static void put_header(uint8_t *out)
{
    memcpy(out, MAGIC, sizeof MAGIC);
    vfs_put_number(out + MAGIC_BYTES, FORMAT_VERSION, 8);
}

/* `message` is the header and then the trailer. */
static VfsStatus check_ends(VfsHandle *file, uint8_t *message, uint64_t below_bytes)
{
    const VfsHost *host = file->host;
    const Signer *signer = file->layer->state;
    SignedFile *state = file->state;
    VfsReader fields = vfs_reader(message + MAGIC_BYTES, MESSAGE_BYTES - MAGIC_BYTES);
    uint64_t version = vfs_take_u64(&fields);
    uint64_t size = vfs_take_u64(&fields);
    memcpy(state->root, vfs_take_bytes(&fields, DIGEST_BYTES), DIGEST_BYTES);
    if (size > below_bytes || plan_levels(state, size) + TRAILER_BYTES != below_bytes)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the signed file is damaged or truncated");

    /* The file's own key never reaches libgcrypt, which aborts on some points. */
    uint8_t *stated_key = message + MESSAGE_BYTES - VFS_KEY_BYTES;
    bool names_our_key = memcmp(stated_key, signer->public_key.bytes, VFS_KEY_BYTES) == 0;
    memcpy(stated_key, signer->public_key.bytes, VFS_KEY_BYTES);
    VfsStatus status =
        ed25519_verify(host, &signer->public_key, message, MESSAGE_BYTES, message + MESSAGE_BYTES);
    if (status == VFS_ERROR_DAMAGED && !names_our_key)
        return vfs_fail(host, VFS_ERROR_KEY,
                        "wrong key: the file was signed with another, or its end is damaged");
    if (status == VFS_ERROR_DAMAGED || (status == VFS_OK && !names_our_key))
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the signed file is damaged or was changed: its signature is not valid");
    if (status == VFS_OK && version != FORMAT_VERSION)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED, "the signed file needs a newer libvfs");
    return status;
}

/* From a server, one request brings the trailer, the whole tree and an archive's own trailer. */
static VfsStatus read_trailer(VfsHandle *file, uint64_t below_bytes, uint8_t *out)
{
    uint64_t tree_bytes = below_bytes / FAN_OUT;
    size_t size = vfs_part_size(below_bytes, 0, (size_t)tree_bytes + CONTENT_END_BYTES);
    if (file->below->is_remote && tree_bytes <= MOST_EXPECTED_TREE_BYTES)
        file->host->expect(file->below, below_bytes - size, size);
    return vfs_read_exactly(file->below, below_bytes - TRAILER_BYTES, out, TRAILER_BYTES);
}

static VfsStatus open_for_reading(VfsHandle *file)
{
    const VfsHost *host = file->host;
    SignedFile *state = file->state;
    uint8_t message[HEADER_BYTES + TRAILER_BYTES];
    uint64_t below_bytes = 0;
    size_t got = 0;
    host->defer_checks(file->below, true); /* each chunk has its digest */
    file->block_bytes = file->below->block_bytes ? CHUNK_BYTES : 0;
    VfsStatus status = host->read(file->below, 0, message, sizeof message, &got);
    if (status == VFS_OK && probe_magic(MAGIC, message, got) == VFS_MATCH_NONE)
        return vfs_fail(host, VFS_ERROR_FORMAT, "the file is not signed, or its start is damaged");
    if (status == VFS_OK && got < sizeof message)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the signed file is damaged or truncated");
    if (status == VFS_OK && (status = host->size(file->below, &below_bytes)) == VFS_OK &&
        (status = read_trailer(file, below_bytes, message + HEADER_BYTES)) == VFS_OK)
        status = check_ends(file, message, below_bytes);
    for (Level *level = state->levels + 1; level <= state->levels + state->top && status == VFS_OK;
         level++)
        if (!(level->chunks =
                  vfs_allocate_zeroed(host, chunk_count(level->size), sizeof *level->chunks)))
            status = VFS_ERROR_NO_MEMORY;
    return status;
}

static VfsStatus signed_open(VfsHandle *file, const char *path)
{
    const Signer *signer = file->layer->state;
    SignedFile *state = file->state;
    if (file->mode != VFS_READ && !signer->can_sign)
        return vfs_fail(file->host, VFS_ERROR_READ_ONLY,
                        "%s has only the public key, so it cannot write", file->layer->name);
    file->is_signed = true;
    VfsStatus status = vfs_open_below(file, path);
    if (status != VFS_OK || file->mode == VFS_READ)
        return status == VFS_OK ? open_for_reading(file) : status;
    uint8_t header[HEADER_BYTES];
    put_header(header);
    state->pending = vfs_allocate(file->host, CHUNK_BYTES);
    return state->pending ? file->host->write(file->below, 0, header, sizeof header)
                          : VFS_ERROR_NO_MEMORY;
}

static VfsStatus add_digest(VfsHandle *file, size_t chunk_bytes)
{
    SignedFile *state = file->state;
    uint8_t *digests = file->host->reserve(file->host, state->digests, &state->digest_capacity,
                                           state->digest_count + 1, DIGEST_BYTES);
    if (!digests)
        return VFS_ERROR_NO_MEMORY;
    state->digests = digests;
    digest(0, state->pending, chunk_bytes, digests + state->digest_count++ * DIGEST_BYTES);
    return VFS_OK;
}

static VfsStatus signed_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    SignedFile *state = file->state;
    VfsStatus status = file->host->write(file->below, HEADER_BYTES + offset, buffer, size);
    for (size_t done = 0, part; done < size && status == VFS_OK; done += part) {
        size_t start = (size_t)((offset + done) % CHUNK_BYTES);
        part = vfs_part_size(CHUNK_BYTES, start, size - done);
        memcpy(state->pending + start, (const uint8_t *)buffer + done, part);
        if (start + part == CHUNK_BYTES)
            status = add_digest(file, CHUNK_BYTES);
    }
    state->levels[0].size = offset + size;
    return status;
}

/* Writes each level, and then turns it in place into the next. What is left is the root. */
static VfsStatus write_tree(VfsHandle *file)
{
    SignedFile *state = file->state;
    VfsStatus status = VFS_OK;
    for (size_t number = 1; number <= state->top && status == VFS_OK; number++) {
        const Level *level = &state->levels[number];
        status = file->host->write(file->below, level->offset, state->digests, (size_t)level->size);
        for (size_t at = 0; at < level->size; at += CHUNK_BYTES) {
            digest((uint8_t)number, state->digests + at,
                   vfs_part_size(level->size, at, CHUNK_BYTES), state->root);
            memcpy(state->digests + at / FAN_OUT, state->root, DIGEST_BYTES);
        }
    }
    return status;
}

static VfsStatus signed_commit(VfsHandle *file)
{
    const Signer *signer = file->layer->state;
    SignedFile *state = file->state;
    uint64_t size = state->levels[0].size;
    uint64_t end = plan_levels(state, size);
    VfsStatus status = state->digest_count < chunk_count(size)
                           ? add_digest(file, (size_t)(size % CHUNK_BYTES))
                           : VFS_OK;
    if (status != VFS_OK || (status = write_tree(file)) != VFS_OK)
        return status;
    uint8_t message[HEADER_BYTES + TRAILER_BYTES];
    put_header(message);
    uint8_t *root = vfs_put_number(message + HEADER_BYTES, size, 8);
    memcpy(root, state->digests, DIGEST_BYTES);
    memcpy(root + DIGEST_BYTES, signer->public_key.bytes, VFS_KEY_BYTES);
    status =
        ed25519_sign(file->host, &signer->secret, message, MESSAGE_BYTES, message + MESSAGE_BYTES);
    return status == VFS_OK
               ? file->host->write(file->below, end, message + HEADER_BYTES, TRAILER_BYTES)
               : status;
}

static VfsStatus signed_size(VfsHandle *file, uint64_t *out)
{
    *out = ((const SignedFile *)file->state)->levels[0].size;
    return VFS_OK;
}

static void signed_close(VfsHandle *file)
{
    const VfsHost *host = file->host;
    SignedFile *state = file->state;
    for (Level *level = state->levels; level <= state->levels + state->top; level++) {
        for (uint64_t i = 0; level->chunks && i < chunk_count(level->size); i++)
            host->release(host, level->chunks[i]);
        host->release(host, level->chunks);
    }
    host->release(host, state->last_chunk);
    host->release(host, state->pending);
    host->release(host, state->digests);
}

static VfsMatch signed_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return probe_magic(MAGIC, head, head_bytes);
}

static const VfsOption options[] = {
    {"key_file", VFS_OPTION_HOST_PATH, NULL,
     "a public key to read, or its secret key to write too"},
    {"key", VFS_OPTION_TEXT, NULL, "or a public key as 64 hexadecimal digits"},
    {0},
};

static VfsStatus signed_wrap(VfsHandle *file, uint64_t offset, const void *bytes, size_t size,
                             VfsPlacedFunction *found, void *context)
{
    (void)file;
    return found(context, HEADER_BYTES + offset, bytes, size);
}

static const VfsWrapper wrapper = {signed_wrap};

static const VfsExtensionOffer extensions[] = {
    {VFS_WRAPPER_EXTENSION, VFS_WRAPPER_VERSION, &wrapper},
    {0},
};

const VfsFileDevice signed_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "signed",
    .summary = "checks each read against an Ed25519 signature",
    .roles = VFS_ROLE_FILTER,
    .flags = VFS_WRITES_IN_ORDER | VFS_KEEPS_NAMES,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Signer),
    .handle_bytes = sizeof(SignedFile),
    .options = options,
    .extensions = extensions,
    .create = signed_create,
    .destroy = signed_destroy,
    .open = signed_open,
    .size = signed_size,
    .read = signed_read,
    .expect = signed_expect,
    .write = signed_write,
    .commit = signed_commit,
    .close = signed_close,
    .probe = signed_probe,
    .allow_bypass = signed_allow_bypass,
};
