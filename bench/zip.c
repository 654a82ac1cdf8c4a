/* Zips through libvfs, read beside libdeflate with nothing around it, and mounted beside libzip. */
#include "bench.h"
#include "vfs_bytes.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#define ROUNDS 5

/* ---- The bare loop. It has looked up every name and passed every header before it is timed. ----
 */

typedef struct BareEntry {
    uint64_t offset;
    uint32_t packed_bytes;
    uint32_t crc;
    bool is_stored;
} BareEntry;

typedef struct Bare {
    int descriptor;
    struct libdeflate_decompressor *decompressor;
    uint8_t *packed;
    BareEntry entries[]; /* in the order of the game's files */
} Bare;

static const Game *bare_game;

static void read_at(const Bare *bare, void *buffer, size_t size, uint64_t offset)
{
    if (pread(bare->descriptor, buffer, size, (off_t)offset) != (ssize_t)size)
        die("cannot read the zip");
}

static uint32_t number_at(const uint8_t *bytes, size_t offset, size_t size)
{
    VfsReader reader = vfs_reader(bytes + offset, size);
    return size == 2 ? vfs_take_u16(&reader) : vfs_take_u32(&reader);
}

/* Only for what `zip` writes to a file below 4 GiB: entries that touch, in the directory's order,
 * with their sizes in their headers. Moves `*offset` on to the next. */
static BareEntry take_entry(const Bare *bare, uint64_t *offset)
{
    uint8_t header[30];
    read_at(bare, header, sizeof header, *offset);
    size_t name_and_extra_bytes = number_at(header, 26, 2) + number_at(header, 28, 2);
    BareEntry entry = {.offset = *offset + sizeof header + name_and_extra_bytes,
                       .packed_bytes = number_at(header, 18, 4),
                       .crc = number_at(header, 14, 4),
                       .is_stored = number_at(header, 8, 2) == 0};
    *offset = entry.offset + entry.packed_bytes;
    return entry;
}

static void *bare_mount(const char *source)
{
    Bare *bare = allocate(sizeof *bare + bare_game->file_count * sizeof(BareEntry));
    bare->descriptor = open(source, O_RDONLY);
    bare->decompressor = libdeflate_alloc_decompressor();
    zip_t *names = libzip_reader.mount(source);
    size_t count = (size_t)zip_get_num_entries(names, 0);
    BareEntry *stored = allocate(count * sizeof *stored);
    uint64_t offset = 0;
    size_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        stored[i] = take_entry(bare, &offset);
        largest = stored[i].packed_bytes > largest ? stored[i].packed_bytes : largest;
    }
    for (size_t i = 0; i < bare_game->file_count; i++) {
        zip_int64_t index = zip_name_locate(names, bare_game->files[i].path, 0);
        if (index < 0)
            die("the bare loop cannot find %s", bare_game->files[i].path);
        bare->entries[i] = stored[index];
    }
    bare->packed = allocate(largest);
    free(stored);
    libzip_reader.unmount(names);
    return bare;
}

static void bare_read(void *mounted, const GameFile *file, void *buffer)
{
    const Bare *bare = mounted;
    const BareEntry *entry = &bare->entries[file - bare_game->files];
    read_at(bare, entry->is_stored ? buffer : bare->packed, entry->packed_bytes, entry->offset);
    if ((!entry->is_stored &&
         libdeflate_deflate_decompress(bare->decompressor, bare->packed, entry->packed_bytes,
                                       buffer, file->size, NULL) != LIBDEFLATE_SUCCESS) ||
        libdeflate_crc32(0, buffer, file->size) != entry->crc)
        die("the bare loop cannot read %s", file->path);
}

static void bare_unmount(void *mounted)
{
    Bare *bare = mounted;
    libdeflate_free_decompressor(bare->decompressor);
    close(bare->descriptor);
    free(bare->packed);
    free(bare);
}

static const Reader bare_reader = {.mount = bare_mount, .unmount = bare_unmount, .read = bare_read};

/* ---- The parts ---- */

void bench_zip_reading(const Game *games, size_t count)
{
    double overhead[MAX_GAMES];
    heading("Read every file of a zip, shuffled, one thread (ms)",
            "  game           libvfs  bare libdeflate");
    for (size_t i = 0; i < count; i++) {
        const Game *game = bare_game = &games[i];
        Contestant all[] = {{&libvfs_reader, game->zip, 0}, {&bare_reader, game->zip, 0}};
        race_reading(game, all, 2, ROUNDS);
        overhead[i] = 100 * (all[0].best_ms / all[1].best_ms - 1);
        printf("  %-12s %8.1f %16.1f\n", game->name, all[0].best_ms, all[1].best_ms);
    }
    verdict("slower than bare libdeflate and CRC, worst game", extreme(overhead, count, AT_MOST),
            "%", AT_MOST, 10);
}

static void mount_game(const Game *game)
{
    Contestant all[] = {{&libzip_reader, game->zip, 0}, {&libvfs_reader, game->zip, 0}};
    if (!race_mounting(game, all, 2))
        return;
    heading("Mount a zip and read one file under 4 KiB (ms)", "  game            libzip   libvfs");
    printf("  %-12s %9.1f %8.2f\n", game->name, all[0].best_ms, all[1].best_ms);
    verdict("over libzip", all[0].best_ms / all[1].best_ms, "x", AT_LEAST, 4);
}

/* bsdtar makes the entries from a list, in which each takes its content from the same file. */
static void mount_million(void)
{
    run_script("printf asset > asset && awk 'BEGIN { print \"#mtree\"; for (i = 0; i < 1e6; i++) "
               "printf \"folder-%03d/asset-%03d.txt type=file mode=644 contents=asset\\n\", "
               "i / 1000, i % 1000 }' | bsdtar -cf million.zip --format zip "
               "--options compression=store @-");
    char buffer[8] = "";
    GameFile last = {.path = (char[]){"folder-999/asset-999.txt"}, .size = strlen("asset")};
    Game game = {.files = &last, .file_count = 1, .buffer = buffer};
    Contestant all[] = {{&libzip_reader, "million.zip", 0}, {&libvfs_reader, "million.zip", 0}};
    race_mounting(&game, all, 2);
    if (strcmp(buffer, "asset") != 0)
        die("%s has the wrong bytes", last.path);
    (void)remove("million.zip");
    heading("Mount a zip of a million entries and read one (ms)", "     libzip   libvfs");
    printf("  %9.0f %8.0f\n", all[0].best_ms, all[1].best_ms);
}

void bench_zip_mounting(const Game *game)
{
    mount_game(game);
    mount_million();
}

/* Zeroes are the quickest to deflate. The words after them show a wrong offset. */
#define HUGE_CONTENT "(head -c 5000000000 /dev/zero; printf 'the end')"

void bench_huge_zip(void)
{
    double write_mb = 0;
    double read_mb = 0;
    double write_ms = time_script(HUGE_CONTENT " | vfs -d zip:disk put huge.zip", &write_mb);
    double unzip_ms = time_script("unzip -tq huge.zip", NULL);
    double read_ms = time_script("vfs -m huge.zip cat huge.zip | cmp - <" HUGE_CONTENT, &read_mb);
    run_script("cat huge.zip | bsdtar -xOf - | cmp - <" HUGE_CONTENT);
    (void)remove("huge.zip");
    heading("A zip with a 5 GB entry", "");
    printf("  written in %.1f s, read and compared in %.1f s, tested by unzip in %.1f s\n",
           write_ms / 1e3, read_ms / 1e3, unzip_ms / 1e3);
    verdict("peak memory", fmax(write_mb, read_mb), " MB", AT_MOST, 64);
}
