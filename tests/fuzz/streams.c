/* The compression filters: our index, and walking from member to member. An input is a file of any
 * of the five formats, or SCRIPT_MARK and edits to a sound one. */
#include "entries.h"
#include "large.h"

#define ZLIB_CONST
#include <zlib.h>

#define SCRIPT_MARK 0xED
#define BLOCK_BYTES 4096
#define FOOTER_BYTES 16
#define BZIP2_STREAM_BYTES 14
#define XZ_END_BYTES 12 /* of its header, and of its footer */

typedef struct Format {
    const char *name;
    const char *magic;
    /* Where it carries our index, as docs/formats/compression.md says. */
    size_t opening_bytes;
    size_t before_payload_bytes;
    size_t after_payload_bytes;
    size_t closing_bytes;
} Format;

enum {
    ZSTD,
    LZ4,
    GZIP,
    BZIP2,
    XZ
};

static const Format formats[] = {
    [ZSTD] = {"zstd", "\x28\xB5\x2F", 16, 8, 0, 12},
    [LZ4] = {"lz4", "\x04\x22\x4D", 19, 8, 0, 12},
    [GZIP] = {"gzip", "\x1F\x8B\x08", 26, 16, 10, 26},
    [BZIP2] = {"bzip2", "BZh", 42, 0, 0, 42},
    [XZ] = {"lzma", "\3757z", 0, 0, 0, 0},
};

typedef struct Original {
    const Format *format;
    Bytes content;
    Bytes file;
    size_t opening_bytes;
} Original;

/* One of ours for each format, and one of another tool's that is long enough to be read ahead. */
static Original originals[COUNT(formats) + 1];

static bool has_magic(Bytes file, const Format *format)
{
    return file.size >= 3 && memcmp(file.data, format->magic, 3) == 0;
}

/* ---- Repairing ---- */

static size_t wrapped_bytes(const Format *format, size_t payload_bytes)
{
    if (format == &formats[BZIP2])
        return (8 * payload_bytes + 2) / 3 * BZIP2_STREAM_BYTES;
    return format->before_payload_bytes + payload_bytes + format->after_payload_bytes;
}

/* Gives a byte of a wrapped payload, after flipping these bits of it. */
static uint8_t flip(const Format *format, uint8_t *wrapped, size_t index, uint8_t bits)
{
    if (format != &formats[BZIP2])
        return wrapped[format->before_payload_bytes + index] ^= bits;
    unsigned byte = 0;
    for (size_t i = 0, bit = 8 * index; i < 8; i++, bit++) {
        uint8_t *digit = wrapped + bit / 3 * BZIP2_STREAM_BYTES + 3;
        unsigned value = (uint8_t)(*digit - '1') ^ ((unsigned)bits >> i & 1U) << bit % 3;
        *digit = (uint8_t)('1' + value);
        byte |= (value >> bit % 3 & 1) << i;
    }
    return (uint8_t)byte;
}

static uint32_t fnv(uint32_t checksum, const Format *format, uint8_t *wrapped, size_t first,
                    size_t size)
{
    for (size_t i = first; i < first + size; i++)
        checksum = (checksum ^ flip(format, wrapped, i, 0)) * 0x01000193U;
    return checksum;
}

static void put_checksum(const Format *format, uint8_t *wrapped, size_t first, uint32_t checksum)
{
    for (size_t i = 0; i < 4; i++) {
        uint8_t present = flip(format, wrapped, first + i, 0);
        flip(format, wrapped, first + i, present ^ (uint8_t)(checksum >> 8 * i));
    }
}

static void repair_index(Bytes file, const Format *format)
{
    size_t tail_bytes = wrapped_bytes(format, FOOTER_BYTES) + format->closing_bytes;
    if (file.size < tail_bytes + format->opening_bytes)
        return;
    uint8_t *wrapped = file.data + file.size - tail_bytes;
    uint8_t footer[FOOTER_BYTES];
    for (size_t i = 0; i < sizeof footer; i++)
        footer[i] = flip(format, wrapped, i, 0);
    VfsReader fields = vfs_reader(footer, sizeof footer);
    uint64_t size = vfs_take_u64(&fields);
    uint32_t word = vfs_take_u32(&fields);
    uint32_t block_bytes = word & 0xFFFFFF;
    size_t entry_bytes = word >> 24 ? 8 : 4;
    if (block_bytes == 0 || (size - 1) / block_bytes >= 2048)
        return;
    size_t list_bytes = entry_bytes * (size_t)((size - 1) / block_bytes + 1);
    size_t seal_bytes = word >> 24 ? wrapped_bytes(format, 4) : 0;
    if (wrapped_bytes(format, list_bytes) + seal_bytes > file.size - tail_bytes)
        return;
    uint8_t *list = wrapped - seal_bytes - wrapped_bytes(format, list_bytes);
    uint32_t sizes = 0x811C9DC5U;
    uint32_t marks = sizes;
    for (size_t at = 0; at < list_bytes; at += entry_bytes) {
        sizes = fnv(sizes, format, list, at, 4);
        marks = fnv(marks, format, list, at + 4, entry_bytes - 4);
    }
    if (seal_bytes > 0)
        put_checksum(format, wrapped - seal_bytes, 0, marks);
    put_checksum(format, wrapped, 12, fnv(sizes, format, wrapped, 0, 12));
}

static void repair_gzip_members(Bytes file)
{
    static uint8_t content[64 * KIB];
    z_stream stream = {.next_in = file.data, .avail_in = (uInt)file.size};
    CHECK(inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK);
    for (int result = Z_STREAM_END; result == Z_STREAM_END; inflateReset(&stream)) {
        inflateValidate(&stream, 0);
        stream.next_out = content;
        stream.avail_out = sizeof content;
        if ((result = inflate(&stream, Z_FINISH)) == Z_STREAM_END)
            vfs_put_number(vfs_put_number(file.data + (file.size - stream.avail_in - 8),
                                          crc32(0, content, (uInt)stream.total_out), 4),
                           stream.total_out, 4);
    }
    inflateEnd(&stream);
}

static void put_crc(uint8_t *out, const uint8_t *bytes, size_t size)
{
    vfs_put_number(out, crc32(0, bytes, (uInt)size), 4);
}

/* Of the first stream's header and first block, and the last stream's index and footer. */
static void repair_xz(Bytes file)
{
    if (file.size <= 2 * XZ_END_BYTES)
        return;
    size_t room = file.size - 2 * XZ_END_BYTES;
    uint8_t *block = file.data + XZ_END_BYTES;
    uint8_t *footer = block + room;
    put_crc(file.data + 8, file.data + 6, 2);
    size_t header_bytes = 4 * (size_t)block[0];
    if (header_bytes > 0 && header_bytes < room)
        put_crc(block + header_bytes, block, header_bytes);
    VfsReader backward_size = vfs_reader(footer + 4, 4);
    size_t index_bytes = 4 * (size_t)vfs_take_u32(&backward_size);
    if (index_bytes < room)
        put_crc(footer - 4, footer - 4 - index_bytes, index_bytes);
    put_crc(footer, footer + 4, 6);
}

/* The other three check their content inside their libraries, so two have seeds with no check. */
static void repair(Bytes input)
{
    if (has_magic(input, &formats[GZIP]))
        repair_gzip_members(input);
    for (size_t i = 0; i < XZ; i++)
        if (has_magic(input, &formats[i]))
            repair_index(input, &formats[i]);
    if (has_magic(input, &formats[XZ]))
        repair_xz(input);
}

/* ---- Running ---- */

static size_t member_boundary(Bytes file, size_t offset)
{
    const uint8_t *found =
        file.size < 3 ? NULL : memmem(file.data + offset, file.size - offset, file.data, 3);
    return found ? (size_t)(found - file.data) : file.size;
}

/* While its opening stands, no edit may give a wrong byte. */
static bool run_script(Vfs *vfs, VfsReader script)
{
    const Original *original = &originals[vfs_take_u8(&script) % COUNT(originals)];
    Bytes file = fuzz_edit(original->file, script, member_boundary);
    bool is_checked = file.size >= original->opening_bytes &&
                      memcmp(file.data, original->file.data, original->opening_bytes) == 0;
    OK(vfs_save(vfs, "memory", "input", file.data, file.size));
    size_t size = fuzz_check_seeks(vfs, text("%s:memory", original->format->name),
                                   is_checked ? original->content : (Bytes){0});
    /* Sound members may follow the whole original, as when two files are joined. */
    CHECK(!is_checked || size >= original->content.size);
    return size != SIZE_MAX;
}

static bool check_through(Vfs *vfs, const char *devices, bool looks_inside)
{
    Bytes content;
    VfsStatus status = fuzz_check_file(vfs, devices, "input", &content);
    if (content.size >= 256 * KIB) /* far enough to restart at */
        fuzz_check_seeks(vfs, devices, (Bytes){0});
    for (size_t i = 0; i < COUNT(formats) && looks_inside && content.size < 64 * KIB; i++)
        if (has_magic(content, &formats[i]))
            check_through(vfs, text("%s:%s", formats[i].name, devices), false);
    return status == VFS_OK;
}

static bool run(Bytes input)
{
    Vfs *vfs = fuzz_start("");
    if (input.data[0] == SCRIPT_MARK)
        return run_script(vfs, vfs_reader(input.data + 1, input.size - 1));
    OK(vfs_save(vfs, "memory", "input", input.data, input.size));
    bool is_accepted = false;
    for (size_t i = 0; i < COUNT(formats); i++)
        is_accepted |= check_through(vfs, text("%s:memory", formats[i].name), true);
    return is_accepted;
}

/* ---- Seeds ---- */

static Bytes written(Vfs *vfs, const Format *format, Bytes content)
{
    VfsBlob blob;
    OK(vfs_save(vfs, text("%s:memory", format->name), "file", content.data, content.size));
    OK(vfs_load(vfs, "memory", "file", &blob));
    Bytes file = fuzz_keep((Bytes){blob.data, blob.size});
    vfs_blob_free(&blob);
    return file;
}

static void make_originals(Vfs *vfs)
{
    /* The first three blocks pack to about one size, so that they can change places. */
    Bytes content = fuzz_keep((Bytes){scratch(4 * BLOCK_BYTES - 100), 4 * BLOCK_BYTES - 100});
    for (size_t i = 0; i < 4; i++)
        memcpy(content.data + i * BLOCK_BYTES, make_bytes(TEXTURE_NOISE, 200, i).data, 40);
    for (size_t i = 0; i < COUNT(formats); i++) {
        const Format *format = &formats[i];
        OK(vfs_set_option(vfs, format->name, "block_size", "4K"));
        OK(vfs_set_option(vfs, format->name, "level", "1"));
        originals[i] =
            (Original){format, content, written(vfs, format, content), format->opening_bytes};
    }
    Bytes noise = fuzz_keep(make_bytes(TEXTURE_NOISE, 1600 * KIB, 1));
    originals[COUNT(formats)] =
        (Original){&formats[GZIP], noise, fuzz_keep(output_of("gzip -1n < plain", noise)), 0};
}

static void make_seeds(void)
{
    const char *skippable = "skip() { printf '\\x50\\x2a\\x4d\\x18\\2\\0\\0\\0..'; }";
    static const char *const commands[] = {
        "skip; zstd --no-check < plain; zstd -19 -c plain; head -c 9 /dev/zero",
        "lz4 --no-frame-crc -BD -B4 < plain; skip; lz4 -l < plain; lz4 -l < plain",
        "lz4 -l < plain; lz4 -BX --content-size -c plain",
        "gzip -c plain; head -c 9 /dev/zero; gzip -n < /dev/null; gzip -n1 < plain",
        "bzip2 -1 < plain; bzip2 -1 < /dev/null",
        "xz -0 -C none --block-size=100 < plain",
        "xz -0 < plain; head -c 4 /dev/zero; xz -C sha256 --delta --lzma2=preset=0 < plain",
        "xz -0 -F lzma < plain",
        "head -c 4400000 /dev/zero | gzip -n",
        "head -c 8400000 /dev/zero | xz -0",
        "for i in 1 2; do head -c 300000 /dev/zero | zstd -1; done"};
    Vfs *vfs = fuzz_start("");
    make_originals(vfs);
    for (size_t i = 0; i < COUNT(originals); i++)
        fuzz_seed_script((uint8_t[]){SCRIPT_MARK, (uint8_t)i}, 2);
    for (size_t i = 0; i < COUNT(formats); i++)
        fuzz_seed(originals[i].file);
    fuzz_seed(written(vfs, &formats[LZ4], originals[ZSTD].file));
    fuzz_seed(output_of("cat plain plain", originals[GZIP].file));
    for (size_t i = 0; i < COUNT(commands); i++)
        fuzz_seed(
            output_of(text("%s; %s", skippable, commands[i]), make_bytes(TEXTURE_PROSE, 250, i)));
}

FUZZ_TARGET(streams, .plugins = "zstd lz4 gzip bzip2 lzma", .make_seeds = make_seeds,
            .repair = repair, .run = run, .quick_rounds = 60)
