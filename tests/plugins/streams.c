/* The compression filters against the tools whose formats they share. */
#include "entries.h"

static const char *tool_of(const char *device)
{
    return strcmp(device, "lzma") == 0 ? "xz" : device;
}

static Bytes put_sample(const char *path, size_t size, uint64_t seed)
{
    Bytes sample = make_bytes(TEXTURE_PROSE, size, seed);
    memcpy(sample.data + size / 2, make_bytes(TEXTURE_NOISE, size / 8, seed).data, size / 8);
    put_bytes(path, sample.data, size);
    return sample;
}

static void check_reads_as(Vfs *vfs, const char *device, const char *command, const char *plain)
{
    SHELL(text("mkdir -p files; (%s) > files/packed", command));
    Bytes expected = get_bytes(plain);
    if (!holds(vfs, text("%s:disk", device), "packed", expected))
        test_fail(__FILE__, __LINE__, "after `%s`: %s", command, vfs_last_error());
    check_random_reads(vfs, text("%s:disk", device), "packed", expected,
                       expected.size > 1000000 ? 8 : 40);
}

TEST(the_tools_read_what_we_write_and_we_read_what_they_write)
{
    Vfs *vfs = start_with_filters();
    const size_t sizes[] = {0, 1, 8192, 8193, 300000};
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *tool = tool_of(*device);
        for (size_t i = 0; i < COUNT(sizes); i++) {
            Bytes sample = put_sample("plain", sizes[i], i);
            OK(vfs_save(vfs, text("%s:disk", *device), "ours", sample.data, sample.size));
            CHECK_TEXT(SHELL(text("%s -d < files/ours 2>&1 | cmp - plain 2>&1", tool)), "");
            check_reads_as(vfs, *device, text("%s -c plain", tool), "plain");
        }
    }
}

TEST(joined_files_read_as_one)
{
    Vfs *vfs = start_with_filters();
    put_sample("a", 300000, 1);
    put_sample("b", 20000, 2);
    SHELL("cat a b a > all; touch none");
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *tool = tool_of(*device);
        SHELL(text("for i in a b; do vfs -d %s:disk put $i < $i; done", *device));
        check_reads_as(vfs, *device, text("for i in a none b a none; do %s < $i; done", tool),
                       "all");
        check_reads_as(vfs, *device, "cat files/a files/b files/a", "all");
        check_reads_as(vfs, *device, text("cat files/a; %s < b; cat files/a", tool), "all");
        check_reads_as(vfs, *device, text("cat files/b; %s < none", tool), "b");
    }
}

/* Decoders outlast their files, so each of these meets one that another has used. */
TEST(a_file_that_failed_or_was_left_half_read_does_not_affect_the_next)
{
    Vfs *vfs = start_with_filters();
    Bytes small = put_sample("small", 3000, 1);
    put_sample("large", 300000, 2);
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *stack = text("%s:disk", *device);
        OK(vfs_save(vfs, stack, "small", small.data, small.size));
        Bytes packed = get_bytes("files/small");
        put_bytes("files/cut", packed.data, packed.size / 2);
        const char *flag = strcmp(*device, "lz4") == 0 ? "-B4 --content-size" : "";
        SHELL(text("%s %s -c large > files/large", tool_of(*device), flag));
        FAILS(vfs_load(vfs, stack, "cut", &(VfsBlob){0}), DAMAGED, "");
        CHECK(holds(vfs, stack, "small", small));
        VfsFile *file = NULL;
        OK(vfs_open(vfs, stack, "large", VFS_READ | VFS_DEFER_CHECKS, &file));
        OK(vfs_read(file, scratch(10), 10, NULL));
        OK(vfs_close(file));
        CHECK(holds(vfs, stack, "small", small));
        OK(vfs_save(vfs, stack, "again", small.data, small.size));
        CHECK_TEXT(SHELL("cmp files/small files/again"), "");
    }
}

TEST(each_formats_variants_are_read)
{
    Vfs *vfs = start_with_filters();
    put_sample("a", 300000, 1);
    SHELL("cat a a > aa; for i in {1..30}; do cat a; done > big");
#define SKIPPABLE "printf '\\x50\\x2a\\x4d\\x18\\x64\\0\\0\\0%100s' ''"
    const char *const cases[][3] = {
        {"lzma", "xz -F lzma < a", "a"},
        {"lzma",
         "xz --block-size=50000 -C sha256 < a; head -c 8 /dev/zero; xz --delta --lzma2 -C none < a",
         "aa"},
        {"lzma", "xz -0 < big", "big"},
        {"gzip", "gzip < a; head -c 1000 /dev/zero", "a"},
        {"gzip", "gzip -1 < big", "big"},
        {"zstd", SKIPPABLE "; zstd --no-check < a; " SKIPPABLE "; zstd --long=27 < a; " SKIPPABLE,
         "aa"},
        {"zstd", "zstd < big", "big"},
        {"lz4", SKIPPABLE "; lz4 -BD -BX -B4 --content-size -c a; " SKIPPABLE "; lz4 -l < a", "aa"},
        {"lz4", "lz4 -l < a; lz4 < a", "aa"},
        {"lz4", "lz4 -l < big", "big"},
        {"lz4", "lz4 < big", "big"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        if (is_built(cases[i][0]))
            check_reads_as(vfs, cases[i][0], cases[i][1], cases[i][2]);
}

TEST(zeroes_may_end_any_format_but_stand_for_no_frame)
{
    Vfs *vfs = start_with_filters();
    put_sample("a", 30000, 1);
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *padded = text("%s < a; head -c 9000 /dev/zero", tool_of(*device));
        check_reads_as(vfs, *device, padded, "a");
        if (strcmp(*device, "gzip") == 0 || strcmp(*device, "lzma") == 0)
            continue;
        SHELL(text("(%s; %s) > files/packed", padded, padded));
        CHECK_MENTIONS(load(vfs, text("%s:disk", *device), "packed"), "other bytes follow");
    }
}

TEST(a_filter_refuses_any_other_format)
{
    Vfs *vfs = start_with_filters();
    put_text("files/plain", "just some text, and long enough to be a header");
    put_text("files/empty", "");
    SHELL("head -c 999 /dev/zero > files/zeroes");
    for (const char *const *device = built_codecs(); *device; device++)
        OK(save(vfs, text("%s:disk", *device), *device, "content"));
    VfsListing files;
    OK(vfs_list(vfs, "disk", "", &files));
    for (const char *const *device = built_codecs(); *device; device++) {
        for (size_t i = 0; i < files.count; i++) {
            VfsFile *file = NULL;
            if (strcmp(files.entries[i].name, *device) != 0)
                FAILS(
                    vfs_open(vfs, text("%s:disk", *device), files.entries[i].name, VFS_READ, &file),
                    FORMAT, text("it is not %s data", tool_of(*device)));
        }
    }
    vfs_listing_free(&files);
}

/* Reads piecemeal, so that bytes handed out before the error are checked too. */
static bool reads_to_the_end(Vfs *vfs, const char *devices, Bytes expected)
{
    VfsFile *file = NULL;
    uint8_t piece[5000];
    size_t offset = 0;
    VfsStatus status = vfs_open(vfs, devices, "packed", VFS_READ, &file);
    for (size_t got = 1; status == VFS_OK && got > 0; offset += got) {
        status = vfs_read(file, piece, sizeof piece, &got);
        CHECK(offset + got <= expected.size && memcmp(piece, expected.data + offset, got) == 0);
    }
    vfs_close(file);
    CHECK(status != VFS_OK || offset == expected.size);
    return status == VFS_OK;
}

TEST(damage_gives_an_error_or_the_right_bytes_and_a_cut_is_always_an_error)
{
    Vfs *vfs = start_with_filters();
    Bytes sample = {scratch(20000), 20000};
    for (size_t i = 0; i < sample.size; i += 100)
        sample.data[i] = (uint8_t)(i / 100);
    put_bytes("plain", sample.data, sample.size);
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *devices = text("%s:disk", *device);
        for (int is_ours = 0; is_ours < 2; is_ours++) {
            SHELL(is_ours ? text("vfs -d %s put packed < plain", devices)
                          : text("mkdir -p files; %s -1 < plain > files/packed", tool_of(*device)));
            Bytes packed = get_bytes("files/packed");
            for (size_t i = 0; i < packed.size; i++) {
                if (i + 1 < packed.size && sweep_skips())
                    continue;
                packed.data[i] ^= (uint8_t)(1 << i % 8);
                overwrite("files/packed", packed.data, packed.size);
                reads_to_the_end(vfs, devices, sample);
                packed.data[i] ^= (uint8_t)(1 << i % 8);
                overwrite("files/packed", packed.data, i);
                /* Our first 14 bytes of bzip2 are all that `bzip2 -7` makes of an empty file. */
                if (!(is_ours && i == 14 && strcmp(*device, "bzip2") == 0))
                    CHECK(!reads_to_the_end(vfs, devices, sample));
            }
            CHECK_MENTIONS(vfs_last_error(), "packed: |truncated");
        }
    }
}

TEST(damage_to_a_large_block_gives_no_wrong_byte_even_with_the_index_gone)
{
    Vfs *vfs = start_with_filters();
    Bytes sample = {scratch(5 << 20), 5 << 20};
    uint64_t seed = 1;
    for (size_t i = 0; i < sample.size; i += 1 + random_below(&seed, 3000))
        sample.data[i] = (uint8_t)random_below(&seed, 256);
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *devices = text("%s:disk", *device);
        OK(vfs_set_option(vfs, *device, "block_size", "4M"));
        for (int is_one_block = 0; is_one_block < 2; is_one_block++) {
            Bytes content = {sample.data, is_one_block ? 4 << 20 : sample.size};
            OK(vfs_save(vfs, devices, "packed", content.data, content.size));
            CHECK(reads_to_the_end(vfs, devices, content));
            Bytes packed = get_bytes("files/packed");
            for (int round = 0; round < 8; round++) {
                size_t at = 100 + random_below(&seed, packed.size / 2);
                packed.data[at] ^= 0x10;
                overwrite("files/packed", packed.data, packed.size - (size_t)round % 2);
                CHECK(!reads_to_the_end(vfs, devices, content) || round % 2 == 0);
                packed.data[at] ^= 0x10;
            }
        }
    }
}

TEST(an_xz_file_with_a_damaged_index_or_footer_fails_at_open)
{
    NEEDS("lzma");
    Vfs *vfs = start_with_filters();
    Bytes sample = put_sample("plain", 20000, 1);
    OK(vfs_save(vfs, "lzma:disk", "packed", sample.data, sample.size));
    Bytes packed = get_bytes("files/packed");
    for (size_t at = packed.size - 28; at < packed.size; at++) {
        VfsFile *file = NULL;
        packed.data[at] ^= 1;
        overwrite("files/packed", packed.data, packed.size);
        FAILS(vfs_open(vfs, "lzma:disk", "packed", VFS_READ, &file), DAMAGED, "the xz data is");
        packed.data[at] ^= 1;
    }
}

/* Equal blocks are stored as equal frames, which lets the test find one. */
TEST(a_block_that_is_lost_repeated_or_zeroed_is_an_error)
{
    Vfs *vfs = start_with_filters();
    Bytes block = make_bytes(TEXTURE_NOISE, 8192, 1);
    Bytes sample = {scratch(3 * block.size), 3 * block.size};
    for (size_t i = 0; i < sample.size; i++)
        sample.data[i] = block.data[i % block.size];
    for (const char *const *device = built_codecs(); *device; device++) {
        const char *devices = text("%s:disk", *device);
        OK(vfs_save(vfs, devices, "packed", sample.data, sample.size));
        if (strcmp(*device, "lzma") == 0) /* of which we write no equal blocks */
            SHELL("xz -d < files/packed > plain; xz -0 --block-size=8192 < plain > files/packed");
        Bytes packed = get_bytes("files/packed");
        const uint8_t *inside = packed.data + 4000;
        const uint8_t *again = memmem(inside + 1, packed.size - 4001, inside, 32);
        CHECK(again != NULL);
        size_t frame_bytes = (size_t)(again - inside);
        size_t first = 4000;
        while (first > 0 && packed.data[first - 1] == packed.data[first - 1 + frame_bytes])
            first--;
        put_bytes("whole", packed.data, packed.size);
        const char *const scripts[] = {
            "head -c $A whole; tail -c +$((A + N + 1)) whole",
            "head -c $((A + N)) whole; tail -c +$((A + 1)) whole",
            "head -c $A whole; head -c $N /dev/zero; tail -c +$((A + N + 1)) whole; cat whole"};
        /* Each also with its index damaged, followed by another tool's frame, and cut. */
        const char *const endings[] = {"cat", "cat > t; head -c -20 t; printf x; tail -c 19 t",
                                       text("cat; echo | %s", tool_of(*device)), "head -c -1"};
        for (size_t i = 0; i < COUNT(scripts) * COUNT(endings); i++) {
            VfsFile *file = NULL;
            SHELL(text("A=%zu N=%zu; (%s) | (%s) > files/packed", first, frame_bytes,
                       scripts[i % COUNT(scripts)], endings[i / COUNT(scripts)]));
            VfsStatus status = vfs_open(vfs, devices, "packed", VFS_READ, &file);
            /* xz has nothing at the end that tells of a zeroed block, but it moves no other. */
            if (status == VFS_OK && strcmp(*device, "lzma") == 0 && i % COUNT(scripts) == 2)
                status = vfs_read(file, scratch(1), 1, NULL);
            FAILS(status, DAMAGED, text("the %s data is", tool_of(*device)));
        }
        SHELL(text("tail -c +%zu whole > files/packed", first + frame_bytes + 1));
        VfsBlob blob;
        CHECK(vfs_load(vfs, devices, "packed", &blob) != VFS_OK);
    }
}

/* The index stays sound, and the shorter block fits where the longer one was. */
TEST(blocks_that_changed_places_give_no_wrong_byte)
{
    Vfs *vfs = start_with_filters();
    Bytes sample = {scratch(2 * 8192), 2 * 8192};
    memcpy(sample.data, make_bytes(TEXTURE_NOISE, 500, 1).data, 500);
    for (const char *const *device = built_codecs(); *device; device++) {
        if (strcmp(*device, "lzma") == 0) /* whose blocks are no files of their own */
            continue;
        const char *devices = text("%s:disk", *device);
        OK(vfs_save(vfs, devices, "first", sample.data, 8192));
        OK(vfs_save(vfs, devices, "second", sample.data + 8192, 8192));
        OK(vfs_save(vfs, devices, "packed", sample.data, sample.size));
        Bytes first = get_bytes("files/first");
        Bytes second = get_bytes("files/second");
        Bytes packed = get_bytes("files/packed");
        uint8_t *blocks = memmem(packed.data, packed.size, first.data, first.size);
        CHECK(blocks != NULL);
        memcpy(blocks, second.data, second.size);
        memcpy(blocks + second.size, first.data, first.size);
        overwrite("files/packed", packed.data, packed.size);
        CHECK(!reads_to_the_end(vfs, devices, sample));
    }
}

TEST(a_load_allocates_for_a_doubtful_size_only_as_the_bytes_turn_up)
{
    NEEDS("zstd");
    static size_t largest;
    Vfs *vfs = start_noting_largest(&largest);
    Bytes zeroes = {scratch(33 * MIB), 33 * MIB};
    OK(vfs_save(vfs, "zstd:disk", "packed", zeroes.data, zeroes.size));
    Bytes packed = get_bytes("packed");
    packed.data[100] ^= 0xFF;
    put_bytes("damaged", packed.data, packed.size);
    CHECK_MENTIONS(load(vfs, "zstd:disk", "damaged"), "the zstd data is damaged");
    CHECK(largest < 8 * MIB);
    CHECK(holds(vfs, "zstd:disk", "packed", zeroes));
}

TEST(appending_to_an_lzma_file_makes_it_xz)
{
    NEEDS("lzma");
    CHECK_TEXT(
        SHELL("echo a | xz -F lzma > f && echo b | vfs -d lzma:disk put -a f && xz -dF xz < f"),
        "a\nb\n");
}

TEST(the_last_byte_of_a_large_foreign_member_waits_for_its_checksum)
{
    NEEDS("gzip");
    Vfs *vfs = start_with_filters();
    const size_t size = 6000000;
    SHELL("mkdir files; head -c 6000000 /dev/zero | gzip > files/packed");
    Bytes packed = get_bytes("files/packed");
    packed.data[packed.size - 6] ^= 1;
    overwrite("files/packed", packed.data, packed.size);
    VfsFile *file = NULL;
    uint8_t *buffer = scratch(size);
    OK(vfs_open(vfs, "gzip:disk", "packed", VFS_READ | VFS_DEFER_CHECKS, &file));
    FAILS(vfs_read(file, buffer, size, NULL), DAMAGED, "gzip data is damaged");
    FAILS(vfs_read_at(file, size - 1, buffer, 1, NULL), DAMAGED, "gzip data is damaged");
}

static void count_bytes_read(void *context, const char *line)
{
    const char *amount = strstr(line, ", ");
    if (strstr(line, ": read ") && amount)
        *(_Atomic size_t *)context += strtoul(amount + 2, NULL, 10);
}

TEST(a_seek_in_our_own_file_reads_one_block)
{
    Vfs *vfs = start_with_filters();
    Bytes noise = make_bytes(TEXTURE_NOISE, 1000000, 1);
    _Atomic size_t read_bytes = 0;
    vfs_set_log(vfs, count_bytes_read, &read_bytes);
    for (const char *const *device = built_filters(); *device; device++) {
        if (strcmp(*device, "memory") == 0 || strcmp(*device, "zip") == 0)
            continue;
        const char *devices = text("%s:trace:disk", *device);
        VfsFile *file = NULL;
        uint8_t piece[100];
        OK(vfs_save(vfs, devices, "file", noise.data, noise.size));
        OK(vfs_open(vfs, devices, "file", VFS_READ, &file));
        read_bytes = 0;
        OK(vfs_read_at(file, 700000, piece, sizeof piece, NULL));
        OK(vfs_close(file));
        CHECK(memcmp(piece, noise.data + 700000, sizeof piece) == 0);
        CHECK(read_bytes > 0 && read_bytes < 20000);
    }
}

TEST(going_back_in_a_large_foreign_gzip_file_reads_little_of_it)
{
    NEEDS("gzip");
    Vfs *vfs = start_with_filters();
    Bytes sample = put_sample("plain", 6000000, 1);
    SHELL("mkdir files; gzip -1 < plain > one; cat one one > files/packed");
    _Atomic size_t read_bytes = 0;
    vfs_set_log(vfs, count_bytes_read, &read_bytes);
    VfsFile *file = NULL;
    uint8_t *buffer = scratch(sample.size);
    OK(vfs_open(vfs, "gzip:trace:disk", "packed", VFS_READ, &file));
    OK(vfs_read_at(file, sample.size, buffer, sample.size, NULL));
    for (size_t offset = 5900000; offset > 1500000; offset -= 1400000) {
        for (size_t member = 0; member < 2; member++) {
            read_bytes = 0;
            OK(vfs_read_at(file, member * sample.size + offset, buffer, 1000, NULL));
            CHECK(memcmp(buffer, sample.data + offset, 1000) == 0);
            CHECK(read_bytes > 0 && read_bytes < 1000000);
        }
    }
}

TEST(a_restart_within_a_gzip_member_does_not_get_round_its_checksum)
{
    NEEDS("gzip");
    Vfs *vfs = start_with_filters();
    /* A size, and the first byte that must be refused: a small member is checked before use. */
    const size_t cases[][2] = {{3500000, 1500000}, {6000000, 5999999}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        SHELL(text("mkdir -p files; head -c %zu /dev/zero | gzip > files/packed", cases[i][0]));
        Bytes packed = get_bytes("files/packed");
        packed.data[packed.size - 6] ^= 1;
        overwrite("files/packed", packed.data, packed.size);
        VfsFile *file = NULL;
        OK(vfs_open(vfs, "gzip:disk", "packed", VFS_READ | VFS_DEFER_CHECKS, &file));
        for (int attempt = 0; attempt < 3; attempt++)
            FAILS(vfs_read_at(file, cases[i][1], scratch(1), 1, NULL), DAMAGED, "is damaged");
    }
}

TEST(an_index_of_several_pieces_is_found)
{
    Vfs *vfs = start_with_filters();
    Bytes large = {scratch(4096 * 4100), 4096 * 4100};
    for (size_t i = 0; i < large.size; i += 4000)
        memcpy(large.data + i, &i, sizeof i);
    _Atomic size_t read_bytes = 0;
    vfs_set_log(vfs, count_bytes_read, &read_bytes);
    const char *device = is_built("gzip") ? "gzip" : built_codecs()[0];
    OK(vfs_set_option(vfs, device, "block_size", "4K"));
    OK(vfs_save(vfs, text("%s:disk", device), "file", large.data, large.size));
    VfsStat stat;
    OK(vfs_stat(vfs, text("%s:trace:disk", device), "file", &stat));
    CHECK(stat.size == large.size && read_bytes < 40000);
    check_random_reads(vfs, text("%s:disk", device), "file", large, 30);
    OK(vfs_set_option(vfs, device, "level", "99"));
    CHECK_MENTIONS(load(vfs, text("%s:disk", device), "file"), ".level must be from");
}
