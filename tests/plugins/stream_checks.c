/* When the compression filters check what they give, and what they make of bytes out of place. */
#include "entries.h"
#include "vfs_bytes.h"

#include <stdatomic.h>

#define LARGE_BYTES (4 * MIB + 300 * KIB) /* more than is held while it is checked */
#define PIECE_BYTES (64 * KIB)
#define BLOCK_BYTES ((size_t)8192)

static atomic_size_t read_bytes;

static void count_read(void *context, const char *line)
{
    const char *amount = strstr(line, ", ");
    (void)context;
    if (strstr(line, ": read ") && amount)
        read_bytes += strtoul(amount + 2, NULL, 10);
}

static Vfs *start_counting(void)
{
    Vfs *vfs = start_with_filters();
    vfs_set_log(vfs, count_read, NULL);
    return vfs;
}

static const char *tool_of(const char *device)
{
    return strcmp(device, "lzma") == 0 ? "xz" : device;
}

/* Noise at its start, which the tools store as it is, and zeroes, which they pack quickly. */
static Bytes put_plain(size_t size, size_t noise_bytes)
{
    Bytes plain = {scratch(size), size};
    memcpy(plain.data, make_bytes(TEXTURE_NOISE, noise_bytes, 1).data, noise_bytes);
    put_bytes("plain", plain.data, plain.size);
    put_folder("files");
    return plain;
}

static void flip_bit(const char *path, size_t offset)
{
    Bytes file = get_bytes(path);
    file.data[offset] ^= 1;
    overwrite(path, file.data, file.size);
}

static VfsStatus read_part(Vfs *vfs, const char *devices, size_t offset, Bytes plain)
{
    VfsFile *file = NULL;
    uint8_t piece[2000];
    VfsStatus status = vfs_open(vfs, devices, "packed", VFS_READ, &file);
    if (status == VFS_OK)
        status = vfs_read_at(file, offset, piece, sizeof piece, NULL);
    CHECK(status != VFS_OK || memcmp(piece, plain.data + offset, sizeof piece) == 0);
    vfs_close(file);
    return status;
}

static VfsStatus read_in_pieces(Vfs *vfs, const char *devices, unsigned mode, size_t piece_bytes)
{
    VfsFile *file = NULL;
    uint8_t *piece = scratch(piece_bytes);
    VfsStatus status = vfs_open(vfs, devices, "packed", mode, &file);
    for (size_t got = 1; status == VFS_OK && got > 0;)
        status = vfs_read(file, piece, piece_bytes, &got);
    vfs_close(file);
    return status;
}

TEST(a_part_of_a_large_foreign_frame_is_checked_first)
{
    Vfs *vfs = start_with_filters();
    Bytes plain = put_plain(2 * LARGE_BYTES, 20000);
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *devices = text("%s:disk", *device);
        SHELL(text("%s -1 < plain > one; cat one one > files/packed", tool_of(*device)));
        OK(read_part(vfs, devices, 0, plain));
        size_t frame_bytes = get_bytes("one").size;
        flip_bit("files/packed", frame_bytes + 1000);
        OK(read_part(vfs, devices, 0, plain));
        FAILS(read_part(vfs, devices, plain.size, plain), DAMAGED, "data is damaged");
        flip_bit("files/packed", 1000);
        FAILS(read_part(vfs, devices, 0, plain), DAMAGED, "data is damaged");
    }
}

TEST(whole_reads_take_one_pass_and_reads_in_parts_two)
{
    NEEDS("zstd");
    Vfs *vfs = start_counting();
    Bytes plain = put_plain(LARGE_BYTES, LARGE_BYTES);
    SHELL("zstd -1 < plain > files/packed");
    const size_t one_pass = plain.size + 100 * KIB;
    const char *const stacks[] = {"zstd:trace:disk", "buffered:zstd:trace:disk",
                                  "memory:zstd:trace:disk", "throttle:zstd:trace:disk"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        read_bytes = 0;
        OK(read_in_pieces(vfs, stacks[i], VFS_READ | VFS_DEFER_CHECKS, PIECE_BYTES));
        CHECK(read_bytes >= plain.size && read_bytes < one_pass);
    }
    read_bytes = 0;
    OK(read_in_pieces(vfs, stacks[0], VFS_READ, plain.size + 1));
    CHECK(read_bytes < one_pass);
    read_bytes = 0;
    OK(read_in_pieces(vfs, stacks[0], VFS_READ, PIECE_BYTES));
    CHECK(read_bytes < 2 * one_pass);

    flip_bit("files/packed", 1000);
    for (size_t i = 0; i < COUNT(stacks); i++) {
        FAILS(read_in_pieces(vfs, stacks[i], VFS_READ | VFS_DEFER_CHECKS, PIECE_BYTES), DAMAGED,
              "data is damaged");
        FAILS(read_part(vfs, stacks[i], 0, plain), DAMAGED, "data is damaged");
    }
    OK(vfs_set_option(vfs, "memory", "budget", "1M"));
    FAILS(read_part(vfs, "memory:zstd:disk", 0, plain), DAMAGED, "data is damaged");
}

TEST(only_a_frame_over_check_limit_is_read_before_its_check)
{
    NEEDS("zstd");
    Vfs *vfs = start_with_filters();
    Bytes plain = put_plain(6 * MIB, 20000);
    SHELL("zstd -1 < plain > files/packed");
    flip_bit("files/packed", get_bytes("files/packed").size - 1);
    OK(vfs_set_option(vfs, "zstd", "check_limit", "6M"));
    FAILS(read_part(vfs, "zstd:disk", 0, plain), DAMAGED, "data is damaged");
    OK(vfs_set_option(vfs, "zstd", "check_limit", "5M"));
    OK(read_part(vfs, "zstd:disk", 0, plain));
    FAILS(read_in_pieces(vfs, "zstd:disk", VFS_READ, PIECE_BYTES), DAMAGED, "data is damaged");
}

TEST(what_was_decoded_while_checks_were_deferred_is_checked_once_they_are_not)
{
    NEEDS("zstd");
    Vfs *vfs = start_with_filters();
    put_plain(LARGE_BYTES, 20000);
    SHELL("zstd -1 < plain > files/packed");
    flip_bit("files/packed", 1000);
    OK(vfs_set_option(vfs, "memory", "budget", "1M"));
    method_table(vfs, "zstd", VFS_METHOD_ZSTD);
    const VfsHost *host = method_host;
    const char *const stacks[] = {"zstd:disk", "buffered:zstd:disk", "memory:zstd:disk",
                                  "throttle:zstd:disk"};
    for (size_t i = 0; i < COUNT(stacks); i++) {
        VfsLayer *layer = NULL;
        VfsHandle *file = NULL;
        uint8_t piece[2000];
        size_t got = 0;
        OK(host->open_stack(host, stacks[i], &layer));
        OK(host->open(layer, "packed", VFS_READ, &file));
        host->defer_checks(file, true);
        OK(host->read(file, 0, piece, sizeof piece, &got));
        host->defer_checks(file, false);
        FAILS(host->read(file, 0, piece, sizeof piece, &got), DAMAGED, "data is damaged");
        host->close(file);
        host->release_layer(layer);
    }
}

TEST(a_frame_below_is_passed_over_only_for_one_that_has_no_checksum)
{
    NEEDS("zstd");
    NEEDS("lz4");
    Vfs *vfs = start_counting();
    Bytes plain = put_plain(2 * LARGE_BYTES, 2 * LARGE_BYTES);
    SHELL("lz4 < plain | zstd -1 > files/packed");
    CHECK(holds(vfs, "lz4:zstd:disk", "packed", plain));
    OK(read_in_pieces(vfs, "lz4:zstd:trace:disk", VFS_READ | VFS_DEFER_CHECKS, PIECE_BYTES));
    CHECK(read_bytes < plain.size + 100 * KIB);

    SHELL("(head -c 50000 plain | lz4 --no-frame-crc; lz4 < plain) | zstd -1 > files/packed");
    OK(read_part(vfs, "lz4:zstd:disk", 0, plain));
    flip_bit("files/packed", 1000);
    FAILS(read_part(vfs, "lz4:zstd:disk", 0, plain), DAMAGED, "zstd data is damaged");
}

/* Where a block starts, less a header whose length is the same for all. */
static size_t find_block(Bytes packed, const uint8_t *content)
{
    const uint8_t *found = memmem(packed.data, packed.size, content, 32);
    CHECK(found != NULL);
    return (size_t)(found - packed.data);
}

static void check_swap_is_noticed(Vfs *vfs, const char *device, Bytes packed,
                                  const size_t starts[2], size_t size)
{
    Bytes swapped = spliced(packed, starts[0], size, (Bytes){packed.data + starts[1], size});
    memcpy(swapped.data + starts[1], packed.data + starts[0], size);
    put_bytes("swapped", swapped.data, swapped.size);
    const char *const commands[] = {"cat swapped", "cat swapped swapped"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        SHELL(text("%s > files/packed", commands[i]));
        CHECK_MENTIONS(load(vfs, text("%s:disk", device), "packed"), "data is damaged");
    }
}

TEST(blocks_of_one_packed_size_cannot_change_places)
{
    Vfs *vfs = start_with_filters();
    for (const char *const *device = built_codecs(); *device; device++) {
        if (strcmp(*device, "lzma") == 0)
            continue;
        const char *devices = text("%s:disk", *device);
        Bytes plain = {scratch(2 * BLOCK_BYTES), 2 * BLOCK_BYTES};
        memset(plain.data, 'a', BLOCK_BYTES);
        OK(vfs_save(vfs, devices, "first", plain.data, BLOCK_BYTES));
        Bytes first = get_bytes("files/first");
        for (int letter = 'b'; letter == 'b' || get_bytes("files/second").size != first.size;
             letter++) {
            CHECK(letter < 'z');
            memset(plain.data + BLOCK_BYTES, letter, BLOCK_BYTES);
            OK(vfs_save(vfs, devices, "second", plain.data + BLOCK_BYTES, BLOCK_BYTES));
        }
        OK(vfs_save(vfs, devices, "packed", plain.data, plain.size));
        Bytes packed = get_bytes("files/packed");
        const uint8_t *start = memmem(packed.data, packed.size, first.data, first.size);
        CHECK(start != NULL);
        size_t offset = (size_t)(start - packed.data);
        check_swap_is_noticed(vfs, *device, packed, (size_t[]){offset, offset + first.size},
                              first.size);
    }
}

static uint32_t fnv(uint32_t checksum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        checksum = (checksum ^ bytes[i]) * 0x01000193U;
    return checksum;
}

/* It decodes them in order, and holds the sizes of their blocks against the footer. */
TEST(our_files_pass_the_check_that_version_0_1_makes)
{
    NEEDS("zstd");
    Vfs *vfs = start_with_filters();
    Bytes plain = make_bytes(TEXTURE_PROSE, 3 * BLOCK_BYTES, 1);
    uint32_t checksum = 0x811C9DC5U;
    for (size_t offset = 0; offset < plain.size; offset += BLOCK_BYTES) {
        OK(vfs_save(vfs, "zstd:disk", "block", plain.data + offset, BLOCK_BYTES));
        uint8_t size[4];
        vfs_put_number(size, get_bytes("files/block").size, sizeof size);
        checksum = fnv(checksum, size, sizeof size);
    }
    OK(vfs_save(vfs, "zstd:disk", "packed", plain.data, plain.size));
    Bytes packed = get_bytes("files/packed");
    const size_t closing_bytes = 12;
    const uint8_t *footer = packed.data + packed.size - closing_bytes - 16;
    VfsReader stated = vfs_reader(footer + 12, 4);
    CHECK(vfs_take_u32(&stated) == fnv(checksum, footer, 12));
}

TEST(no_two_blocks_of_our_xz_files_hold_the_same_number_of_bytes)
{
    NEEDS("lzma");
    Vfs *vfs = start_with_filters();
    Bytes noise = make_bytes(TEXTURE_NOISE, 5 * BLOCK_BYTES, 1);
    for (size_t size = 4 * BLOCK_BYTES; size < 4 * BLOCK_BYTES + 16; size++) {
        OK(vfs_save(vfs, "lzma:disk", "packed", noise.data, size));
        CHECK(holds(vfs, "lzma:disk", "packed", (Bytes){noise.data, size}));
        CHECK_TEXT(SHELL("xz --robot -lv files/packed | grep ^block | cut -f8 | sort | uniq -d"),
                   "");
    }
    /* Padding gives the second and third blocks one packed size. */
    Bytes packed = get_bytes("files/packed");
    size_t header_bytes = find_block(packed, noise.data) - 12;
    size_t starts[] = {find_block(packed, noise.data + BLOCK_BYTES) - header_bytes,
                       find_block(packed, noise.data + 2 * BLOCK_BYTES + 2) - header_bytes};
    check_swap_is_noticed(vfs, "lzma", packed, starts, starts[1] - starts[0]);
}

TEST(a_lost_block_gives_no_wrong_byte_whatever_else_is_lost)
{
    Vfs *vfs = start_with_filters();
    Bytes plain = make_bytes(TEXTURE_PROSE, 4 * BLOCK_BYTES, 1);
    for (const char *const *device = built_codecs(); *device; device++) {
        if (strcmp(*device, "lzma") == 0) /* whose blocks are no files of their own */
            continue;
        const char *devices = text("%s:disk", *device);
        OK(vfs_save(vfs, devices, "first", plain.data, BLOCK_BYTES));
        OK(vfs_save(vfs, devices, "whole", plain.data, plain.size));
        Bytes first = get_bytes("files/first");
        Bytes whole = get_bytes("files/whole");
        const uint8_t *start = memmem(whole.data, whole.size, first.data, first.size);
        CHECK(start != NULL);
        const char *tool = tool_of(*device);
        const char *const commands[] = {
            "rest",
            "rest | head -c -1; printf x",
            "rest | head -c -5",
            "rest; head -c 100 /dev/zero",
            "rest | head -c -60; printf x; tail -c 59 $F",
            "opening; rest | head -c -60; printf x; tail -c 59 $F",
            "opening; rest | head -c -60",
            text("%s < /dev/null; opening; rest", tool),
            text("%s < /dev/null; opening; rest | head -c -60; %s < /dev/null", tool, tool)};
        size_t opening_bytes = (size_t)(start - whole.data);
        for (size_t i = 0; i < COUNT(commands); i++) {
            SHELL(text("F=files/whole; opening() { head -c %zu $F; }; rest() { tail -c +%zu $F; }; "
                       "(%s) > files/packed",
                       opening_bytes, opening_bytes + first.size + 1, commands[i]));
            CHECK(read_part(vfs, devices, 0, plain) != VFS_OK);
        }
    }
}

TEST(other_bytes_after_the_data_are_named_or_if_asked_ignored)
{
    Vfs *vfs = start_with_filters();
    Bytes plain = put_plain(30000, 1000);
    const char *const endings[] = {"echo", "echo a signature of some kind",
                                   "head -c 1001 /dev/zero; echo more"};
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *devices = text("%s:disk", *device);
        OK(vfs_save(vfs, devices, "ours", plain.data, plain.size));
        const char *const starts[] = {"cat files/ours", text("%s -1 < plain", tool_of(*device))};
        for (size_t i = 0; i < COUNT(starts) * COUNT(endings); i++) {
            SHELL(text("(%s; %s) > files/packed", starts[i % COUNT(starts)],
                       endings[i / COUNT(starts)]));
            FAILS(read_in_pieces(vfs, devices, VFS_READ, PIECE_BYTES), FORMAT,
                  text("other bytes follow|%s.trailing_bytes = ignore", *device));
            CHECK(!strstr(vfs_last_error(), "damaged"));
            OK(vfs_set_option(vfs, *device, "trailing_bytes", "ignore"));
            CHECK(holds(vfs, devices, "packed", plain));
            OK(vfs_set_option(vfs, *device, "trailing_bytes", NULL));
        }
        SHELL(text("(%s; head -c 1001 /dev/zero) > files/packed", starts[1]));
        CHECK(holds(vfs, devices, "packed", plain));
        FAILS(vfs_set_option(vfs, *device, "trailing_bytes", "yes"), CONFIG,
              "must be refuse or ignore");
    }
}

TEST(lzma_settings_that_liblzma_lacks_are_not_called_damage)
{
    NEEDS("lzma");
    Vfs *vfs = start_with_filters();
    SHELL("mkdir -p files; (printf '\\x62'; echo a | xz -F lzma | tail -c +2) > files/packed");
    FAILS(read_in_pieces(vfs, "lzma:disk", VFS_READ, PIECE_BYTES), UNSUPPORTED, "that we lack");
}
