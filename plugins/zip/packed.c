/* From the container to an entry's compressed bytes: the local header, ZipCrypto and WinZip AES. */
#include "entry.h"

#define HEADER_SLACK_BYTES 64 /* local extra fields hold more times, sizes and padding */
#define SKIP_BYTES ((size_t)256 << 10)

typedef struct LocalHeader {
    uint16_t flags;
    uint32_t dos_time;
} LocalHeader;

typedef struct Spellings {
    const char *texts[2];
    size_t count;
} Spellings;

static VfsStatus damaged(const Packed *packed, const char *how)
{
    return vfs_fail(packed->container->host, VFS_ERROR_DAMAGED, "%s", how);
}

static VfsStatus check_fits(const Packed *packed, uint64_t header_bytes)
{
    uint64_t room = packed->container_bytes - packed->extent.offset;
    if (packed->extent.offset <= packed->container_bytes && header_bytes <= room &&
        packed->size <= room - header_bytes)
        return VFS_OK;
    return damaged(packed, "the entry does not fit in the zip, which is truncated or damaged");
}

/* ---- The local header ---- */

VfsExtent packed_extent(const ZipEnd *end, const ZipRecord *record)
{
    uint64_t offset = record->header_offset;
    uint64_t room = offset < end->file_bytes ? end->file_bytes - offset : 0;
    uint64_t size = LOCAL_BYTES + record->name.left + record->extra.left + HEADER_SLACK_BYTES +
                    (record->packed_bytes < room ? record->packed_bytes : room);
    return (VfsExtent){offset, size < room ? size : room};
}

static VfsStatus parse_header(Packed *packed, const uint8_t *bytes, LocalHeader *out)
{
    VfsReader reader = vfs_reader(bytes, LOCAL_BYTES);
    if (vfs_take_u32(&reader) != SIGNATURE_LOCAL)
        return damaged(packed, "the entry's header is not where the directory says");
    vfs_take_u16(&reader); /* the version needed */
    out->flags = vfs_take_u16(&reader);
    vfs_take_u16(&reader); /* the method */
    out->dos_time = vfs_take_u32(&reader);
    vfs_take_bytes(&reader, 12); /* the CRC and the sizes */
    uint64_t header_bytes = LOCAL_BYTES + vfs_take_u16(&reader);
    header_bytes += vfs_take_u16(&reader);
    VfsStatus status = check_fits(packed, header_bytes);
    if (status == VFS_OK)
        packed->data_offset = packed->extent.offset + header_bytes;
    return status;
}

static VfsStatus read_header(Packed *packed, LocalHeader *out)
{
    uint8_t bytes[LOCAL_BYTES];
    VfsStatus status =
        vfs_read_exactly(packed->container, packed->extent.offset, bytes, sizeof bytes);
    return status == VFS_OK ? parse_header(packed, bytes, out) : status;
}

static VfsStatus read_data(const Packed *packed, uint64_t offset, void *buffer, size_t size)
{
    return vfs_read_exactly(packed->container, packed->data_offset + offset, buffer, size);
}

VfsStatus packed_map(Packed *packed, const void **out)
{
    LocalHeader header;
    VfsStatus status = packed->data_offset ? VFS_OK : read_header(packed, &header);
    return status == VFS_OK
               ? vfs_map_part(packed->container, packed->data_offset, packed->size, out)
               : status;
}

/* Reads what encryption puts before the data, and leaves that and its trailer out from now on. */
static VfsStatus take_head(Packed *packed, uint8_t *head, size_t head_bytes, size_t trailer_bytes)
{
    if (packed->size < head_bytes + trailer_bytes)
        return damaged(packed, "the entry is too short to be encrypted");
    VfsStatus status = read_data(packed, 0, head, head_bytes);
    packed->data_offset += head_bytes;
    packed->size -= head_bytes + trailer_bytes;
    return status;
}

/* The likelier one goes first. */
static Spellings spellings_for(const ZipPassword *password, const ZipRecord *record)
{
    if (!password->encoded)
        return (Spellings){{password->given}, 1};
    if (record_is_from_unix(record))
        return (Spellings){{password->given, password->encoded}, 2};
    return (Spellings){{password->encoded, password->given}, 2};
}

/* Fetches and drops the bytes from `*from` up to `to`. Fetching must move `*from` on. */
static VfsStatus pass_over(Packed *packed, const uint64_t *from, uint64_t to)
{
    const VfsHost *host = packed->container->host;
    if (*from >= to)
        return VFS_OK;
    uint8_t *buffer = vfs_allocate(host, vfs_part_size(to, *from, SKIP_BYTES));
    VfsStatus status = buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
    while (status == VFS_OK && *from < to)
        status = host->is_cancelled()
                     ? VFS_ERROR_CANCELLED
                     : packed_fetch(packed, *from, buffer, vfs_part_size(to, *from, SKIP_BYTES));
    host->release(host, buffer);
    return status;
}

/* ---- ZipCrypto ---- */

/* The head ends with a byte of the CRC, or of the time if the writer did not yet know the CRC. */
static VfsStatus legacy_open(Packed *packed, Spellings passwords, const ZipRecord *record,
                             const LocalHeader *header)
{
    uint8_t head[ZIPCRYPTO_HEAD_BYTES];
    VfsStatus status = take_head(packed, head, sizeof head, 0);
    if (status != VFS_OK)
        return status;
    bool is_streamed = (header->flags | record->flags) & FLAG_DESCRIPTOR;
    status = VFS_ERROR_KEY;
    for (size_t i = 0; i < passwords.count; i++) {
        ZipCryptoKeys keys;
        uint8_t check = zipcrypto_start(&keys, passwords.texts[i], head);
        bool passes = check == record->crc >> 24 ||
                      (is_streamed && check == (uint8_t)(header->dos_time >> 8));
        if (passes && status == VFS_OK) {
            packed->second_keys = keys;
            packed->has_second_keys = true;
        } else if (passes) {
            packed->legacy.keys = keys;
            status = VFS_OK;
        }
        vfs_wipe(&keys, sizeof keys);
    }
    return status;
}

void packed_use_second_keys(Packed *packed)
{
    zipcrypto_wipe(&packed->legacy, packed->container->host);
    packed->legacy.keys = packed->second_keys;
}

static VfsStatus legacy_fetch(Packed *packed, uint64_t offset, uint8_t *bytes, size_t size)
{
    ZipCrypto *cipher = &packed->legacy;
    zipcrypto_approach(cipher, offset);
    VfsStatus status = pass_over(packed, &cipher->offset, offset);
    if (status == VFS_OK)
        status = read_data(packed, offset, bytes, size);
    return status == VFS_OK ? zipcrypto_decrypt(cipher, packed->container->host, bytes, size)
                            : status;
}

/* ---- WinZip AES ---- */

static VfsStatus aes_open(Packed *packed, Toolbox *toolbox, Spellings passwords, unsigned strength)
{
    const VfsHost *host = packed->container->host;
    const void *table = NULL;
    VfsStatus status = toolbox_get(toolbox, TOOL_AES, &table);
    if (status != VFS_OK)
        return vfs_explain(host, status, "the entry's AES encryption needs the plugin \"%s\"",
                           AES_PLUGIN);
    packed->aes = table;
    uint8_t head[VFS_WINZIP_MOST_HEAD_BYTES];
    status = take_head(packed, head, VFS_WINZIP_HEAD_BYTES(strength), VFS_WINZIP_CODE_BYTES);
    if (status != VFS_OK)
        return status;
    status = VFS_ERROR_KEY;
    for (size_t i = 0; i < passwords.count && status == VFS_ERROR_KEY; i++)
        status = packed->aes->open(host, passwords.texts[i], strength, head, &packed->cipher);
    return status;
}

static VfsStatus aes_fetch(Packed *packed, uint64_t offset, uint8_t *bytes, size_t size)
{
    VfsStatus status = read_data(packed, offset, bytes, size);
    uint64_t known = packed->authenticated_bytes - offset;
    if (status == VFS_OK && packed->authenticated_bytes >= offset && known < size) {
        status = packed->aes->authenticate(packed->cipher, bytes + known, size - (size_t)known);
        packed->authenticated_bytes = offset + size;
    }
    return status == VFS_OK ? packed->aes->decrypt(packed->cipher, offset, bytes, size) : status;
}

VfsStatus packed_authenticate(Packed *packed)
{
    if (!packed->cipher)
        return VFS_OK;
    uint8_t code[VFS_WINZIP_CODE_BYTES];
    VfsStatus status = pass_over(packed, &packed->authenticated_bytes, packed->size);
    if (status != VFS_OK || (status = read_data(packed, packed->size, code, sizeof code)) != VFS_OK)
        return status;
    packed->authenticated_bytes = 0;
    return packed->aes->check(packed->cipher, code);
}

/* A check, whatever its result, is what starts the cipher's code anew. */
void packed_restart_authentication(Packed *packed)
{
    static const uint8_t any_code[VFS_WINZIP_CODE_BYTES];
    if (packed->authenticated_bytes == 0)
        return;
    (void)packed->aes->check(packed->cipher, any_code);
    packed->authenticated_bytes = 0;
}

/* ---- Any entry ---- */

static VfsStatus refuse_password(const VfsHost *host, const ZipSettings *settings)
{
    const char *password = settings->password.given;
    size_t size = strlen(password);
    if (password[size - 1] == ' ')
        return vfs_fail(host, VFS_ERROR_KEY, "the password is wrong; it ends in a space");
    if (!vfs_text_is_ascii(vfs_reader(password, size)))
        return vfs_fail(host, VFS_ERROR_KEY,
                        "the password is wrong, or %s.encoding is not set to the encoding that "
                        "it was typed in",
                        settings->instance);
    return vfs_fail(host, VFS_ERROR_KEY, "the password is wrong");
}

static VfsStatus open_encrypted(Packed *packed, const ZipSettings *settings,
                                const ZipRecord *record)
{
    const VfsHost *host = packed->container->host;
    if (record->flags & FLAG_STRONG_ENCRYPTION)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "the entry uses PKWARE's strong encryption, which is not supported");
    if (!settings->password.given)
        return vfs_fail(host, VFS_ERROR_KEY,
                        "the entry is encrypted: set %s.password or %s.password_file",
                        settings->instance, settings->instance);
    LocalHeader header = {0};
    VfsStatus status = read_header(packed, &header);
    if (status != VFS_OK)
        return status;
    Spellings passwords = spellings_for(&settings->password, record);
    if (record->aes_strength)
        status = aes_open(packed, settings->toolbox, passwords, record->aes_strength);
    else
        status = legacy_open(packed, passwords, record, &header);
    return status == VFS_ERROR_KEY ? refuse_password(host, settings) : status;
}

VfsStatus packed_open(Packed *packed, const ZipSettings *settings, const ZipDirectory *directory,
                      const ZipRecord *record)
{
    packed->container = directory->container;
    packed->container_bytes = directory->end.file_bytes;
    packed->extent = packed_extent(&directory->end, record);
    packed->size = record->packed_bytes;
    /* Some writers flag an empty file and then give it no head. */
    packed->is_encrypted = (record->flags & FLAG_ENCRYPTED) && record->packed_bytes > 0;
    VfsStatus status = check_fits(packed, LOCAL_BYTES);
    return status == VFS_OK && packed->is_encrypted ? open_encrypted(packed, settings, record)
                                                    : status;
}

VfsStatus packed_fetch(void *context, uint64_t offset, void *buffer, size_t size)
{
    Packed *packed = context;
    if (packed->is_encrypted)
        return (packed->cipher ? aes_fetch : legacy_fetch)(packed, offset, buffer, size);
    VfsStatus status = packed->data_offset ? VFS_OK : read_header(packed, &(LocalHeader){0});
    return status == VFS_OK ? read_data(packed, offset, buffer, size) : status;
}

VfsStatus packed_fetch_all(Packed *packed, uint8_t *buffer, const uint8_t **out)
{
    VfsExtent extent = packed->extent;
    *out = buffer;
    if (!packed->data_offset) {
        VfsStatus status =
            vfs_read_exactly(packed->container, extent.offset, buffer, (size_t)extent.size);
        if (status != VFS_OK ||
            (status = parse_header(packed, buffer, &(LocalHeader){0})) != VFS_OK)
            return status;
        uint64_t header_bytes = packed->data_offset - extent.offset;
        if (header_bytes + packed->size <= extent.size) {
            *out += header_bytes;
            return VFS_OK;
        }
    }
    return packed_fetch(packed, 0, buffer, (size_t)packed->size);
}

void packed_close(Packed *packed)
{
    if (packed->cipher) {
        packed->aes->close(packed->cipher);
    } else if (packed->is_encrypted) {
        zipcrypto_wipe(&packed->legacy, packed->container->host);
        vfs_wipe(&packed->second_keys, sizeof packed->second_keys);
    }
}
