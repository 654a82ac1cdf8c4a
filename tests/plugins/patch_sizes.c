/* How large patches are, and what reading a long chain of them takes. */
#include "pak_reader.h"
#include "pak_support.h"

#include <malloc.h>
#include <stdatomic.h>

#define EMPTY_PATCH_BYTES 1000 /* about: its ends, its base and a short list */

static VfsPackSummary patch_old_to_new(Vfs *vfs, const char *codec)
{
    pack_on(vfs, (VfsPackOptions){.source = "old", .output = "base.vfs", .codec = codec}, "", "");
    VfsPackOptions options = {.source = "new", .output = "patch.vfs", .codec = codec};
    return pack_on(vfs, options, "base.vfs", "");
}

TEST(a_renamed_folder_and_copies_cost_a_few_bytes_a_file)
{
    for (uint64_t i = 0; i < 50; i++) {
        Bytes content = make_bytes(TEXTURE_NOISE, 100 + 200 * (size_t)i, i);
        put_file(text("old/sprites/%d.png", (int)i), content);
        put_file(text("new/art/%d.png", (int)i), content);
        put_file(text("new/copies/%d.png", (int)i), content);
    }
    VfsPackSummary summary = patch_old_to_new(start(""), NULL);
    CHECK(summary.pak_bytes < EMPTY_PATCH_BYTES + 100 * 20);
    CHECK(summary.moved_files >= 50 && summary.deletions == 1);
    CHECK(summary.new_bytes == 0 && summary.delta_bytes == 0);
    CHECK_TEXT(walk(with_mounts("*.vfs"), NULL), walk(with_mounts("new"), NULL));
}

/* Letters, which compress a little. */
static Bytes script(size_t size, uint64_t seed)
{
    Bytes bytes = make_bytes(TEXTURE_NOISE, size, seed);
    for (size_t i = 0; i < size; i++)
        bytes.data[i] = (uint8_t)('a' + bytes.data[i] % 26);
    return bytes;
}

TEST(small_files_get_deltas_even_under_other_names)
{
    NEEDS("zstd");
    for (uint64_t i = 0; i < 50; i++) {
        Bytes old = script(2000, i);
        put_file(text("old/%d.lua", (int)i), old);
        put_file(text(i % 2 ? "new/%d.lua" : "new/renamed-%d.lua", (int)i),
                 spliced(old, 1000, 5, script(10, 100 + i)));
    }
    VfsPackSummary summary = patch_old_to_new(start(""), "zstd:3");
    CHECK(summary.pak_bytes < EMPTY_PATCH_BYTES + 50 * 60);
    CHECK_EQUAL(summary.delta_files, 50);
}

TEST(code_whose_addresses_moved_gets_a_delta_with_any_codec)
{
    uint64_t seed = 1;
    Bytes old = make_bytes(TEXTURE_NOISE, 100000, 1);
    Bytes new = relocated(old, &seed);
    put_file("old/game.so", old);
    put_file("new/game.so", new);
    Vfs *vfs = start("");
    for (const char *const *codec = built_codecs();; codec++) {
        VfsPackSummary summary = patch_old_to_new(vfs, *codec ? *codec : "none");
        CHECK(summary.pak_bytes < old.size / 14);
        CHECK(holds(with_mounts("*.vfs"), NULL, "game.so", new));
        if (!*codec)
            break;
    }
}

/* Files that have their old names and nothing else in common with the old ones. */
static void put_unrelated_versions(size_t file_count, size_t file_bytes, Texture texture)
{
    remove_tree("old");
    remove_tree("new");
    for (size_t i = 0; i < file_count; i++) {
        put_file(text("old/%zu", i), make_bytes(texture, file_bytes, 2 * i));
        put_file(text("new/%zu", i), make_bytes(texture, file_bytes, 2 * i + 1));
    }
}

TEST(no_patch_is_larger_than_the_full_pak_and_one_kib)
{
    static const size_t shapes[][2] = {{1, 1}, {1, 200000}, {100, 3}, {20, 5000}};
    Vfs *vfs = start("");
    const char *const codecs[] = {"none", built_codecs()[0], is_built("lz4") ? "lz4" : "none"};
    for (size_t i = 0; i < COUNT(shapes) * TEXTURE_COUNT; i++) {
        const size_t *shape = shapes[i / TEXTURE_COUNT];
        put_unrelated_versions(shape[0], shape[1], (Texture)(i % TEXTURE_COUNT));
        for (size_t j = 0; j < COUNT(codecs); j++) {
            VfsPackOptions options = {.source = "old",
                                      .output = "base.vfs",
                                      .codec = codecs[j],
                                      .block_bytes = (i + j) % 2 ? 4096 : 0,
                                      .no_names = (i + j) % 4 == 3};
            pack_on(vfs, options, "", "");
            options.source = "new";
            options.output = "out.vfs";
            uint64_t full_bytes = pack_on(vfs, options, "", "").pak_bytes;
            CHECK(pack_on(vfs, options, "base.vfs", "").pak_bytes <= full_bytes + 1024);
        }
    }
}

/* ---- A long chain ---- */

#define CHAIN_LENGTH 20
#define CODE_BYTES ((size_t)160 << 10)

static atomic_size_t held_bytes;
static atomic_size_t most_held_bytes;

static void *reallocate_counted(void *context, void *memory, size_t size)
{
    (void)context;
    held_bytes -= memory ? malloc_usable_size(memory) : 0;
    memory = realloc(memory, size);
    held_bytes += malloc_usable_size(memory);
    if (held_bytes > most_held_bytes)
        most_held_bytes = held_bytes;
    return memory;
}

static void release_counted(void *context, void *memory)
{
    (void)context;
    held_bytes -= memory ? malloc_usable_size(memory) : 0;
    free(memory);
}

static VfsStatus read_counted(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    *(atomic_size_t *)file->layer->plugin->context += size;
    return file->host->read(file->below, offset, buffer, size, got);
}

/* Every patch changes bytes all through the one file, so each needs all the patches before it. */
static void check_long_chain(bool is_made_on_full_paks)
{
    static const VfsFileDevice counter = {.struct_size = sizeof(VfsFileDevice),
                                          .name = "counter",
                                          .roles = VFS_ROLE_FILTER,
                                          .read = read_counted};
    static atomic_size_t read_bytes;
    uint64_t seed = 1;
    uint64_t stored_bytes = 0;
    Bytes code = make_bytes(TEXTURE_NOISE, CODE_BYTES, 1);
    Vfs *vfs = start("");
    for (int i = 0; i <= CHAIN_LENGTH; i++) {
        code = relocated(code, &seed);
        put_file("source/code", code);
        VfsPackOptions options = {.source = "source",
                                  .output = text("game/%d.vfs", i),
                                  .codec = "none",
                                  .block_bytes = 4096};
        const char *bases = is_made_on_full_paks ? "full.vfs" : "game/*";
        stored_bytes += pack_on(vfs, options, i > 0 ? bases : "", "").pak_bytes;
        options.output = "full.vfs";
        if (is_made_on_full_paks)
            pack_on(vfs, options, "", "");
    }
    CHECK(stored_bytes < CHAIN_LENGTH * CODE_BYTES / 2);

    VfsCreateOptions counted = {.config_path = "vfs.conf",
                                .allocator = {reallocate_counted, release_counted, NULL}};
    OK(vfs_create_with(&counted, &vfs));
    OK(vfs_add_device(adopt(vfs), &counter, &read_bytes));
    OK(vfs_mount(vfs, "game/*", &(VfsMountOptions){.devices = "pak:counter:disk"}, NULL));
    CHECK(holds(vfs, NULL, "code", code));
    CHECK(read_bytes < 2 * stored_bytes);
    check_random_reads(vfs, NULL, "code", code, 50);
    CHECK(read_bytes < 4 * stored_bytes);
    CHECK(most_held_bytes < (CHAIN_LENGTH + 10) * CODE_BYTES);
}

TEST(reading_twenty_patches_of_one_file_is_bounded_in_reads_and_memory)
{
    check_long_chain(false);
}

TEST(the_same_holds_when_each_patch_was_made_on_a_full_pak)
{
    check_long_chain(true);
}
