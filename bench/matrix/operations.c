/* What each contestant is asked to do. A peer answers an asynchronous operation with its calls. */
#include "matrix.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEEK_COUNT 64
#define PIECE_BYTES 4096
#define TINY_READ_COUNT (256 << 10)
#define SAVED_FILES 25
#define LOG_LINES 1000
#define LOG_NAME "game.log"

static const GameFile *files_of(const Turn *turn)
{
    return turn->level->game->files;
}

static size_t count_of(const Turn *turn)
{
    return turn->level->game->file_count;
}

static void compare(const Turn *turn, const void *got, size_t offset, size_t size)
{
    if (memcmp(got, turn->content + offset, size) != 0)
        die("%s read the wrong bytes from %s", turn->reader->name, turn->source);
}

/* With a lookup, since an index may be built at the first. */
static void mount_again(const Turn *turn)
{
    void *mounted = turn->reader->mount(turn->source);
    turn->reader->look_up(mounted, files_of(turn));
    turn->reader->unmount(mounted);
}

static void open_each(const Turn *turn)
{
    for (size_t i = 0; i < count_of(turn); i++)
        turn->reader->close(turn->reader->open(turn->mounted, &files_of(turn)[i]));
}

static void stat_each(const Turn *turn)
{
    for (size_t i = 0; i < count_of(turn); i++)
        turn->reader->look_up(turn->mounted, &files_of(turn)[i]);
}

static void count_files(const Turn *turn, const char *suffix)
{
    size_t expected = 0;
    for (size_t i = 0; i < count_of(turn); i++)
        expected += ends_with(files_of(turn)[i].path, suffix);
    if (turn->reader->count(turn->mounted, suffix) != expected)
        die("%s listed the wrong files in %s", turn->reader->name, turn->source);
}

static void list_all(const Turn *turn)
{
    count_files(turn, "");
}

static void glob_images(const Turn *turn)
{
    bool has_lumps = strcmp(files_of(turn)->path, "L0000000") == 0; /* which have no suffixes */
    count_files(turn, has_lumps ? "7" : ".png");
}

static void read_each(const Turn *turn)
{
    level_read(turn->level, turn->reader, turn->mounted);
}

static void read_as_batch(const Turn *turn)
{
    level_read(turn->level, turn->is_libvfs ? NULL : turn->reader, turn->mounted);
}

static void read_in_pieces(const Turn *turn, size_t piece_bytes, size_t total_bytes)
{
    void *opened = turn->reader->open(turn->mounted, files_of(turn));
    if (turn->reader->start_buffering)
        turn->reader->start_buffering(opened);
    for (size_t at = 0; at < total_bytes; at += piece_bytes)
        turn->reader->read_next(opened, turn->level->memory + at, piece_bytes);
    turn->reader->close(opened);
}

static void read_words(const Turn *turn)
{
    read_in_pieces(turn, 4, (size_t)4 * TINY_READ_COUNT);
    compare(turn, turn->level->memory, 0, (size_t)4 * TINY_READ_COUNT);
}

static void read_pages(const Turn *turn)
{
    read_in_pieces(turn, PIECE_BYTES, files_of(turn)->size);
}

static void read_at_random(const Turn *turn, bool is_batch)
{
    VfsRequest reads[SEEK_COUNT];
    void *opened = turn->reader->open(turn->mounted, files_of(turn));
    uint64_t seed = 1;
    for (size_t i = 0; i < SEEK_COUNT; i++) {
        reads[i] = (VfsRequest){.operation = VFS_OP_READ,
                                .file = opened,
                                .offset = next_random(&seed) % (files_of(turn)->size - PIECE_BYTES),
                                .buffer = turn->level->memory + i * PIECE_BYTES,
                                .size = PIECE_BYTES,
                                .done = insist};
        if (!is_batch)
            turn->reader->read_at(opened, reads[i].offset, reads[i].buffer, PIECE_BYTES);
    }
    if (is_batch)
        run_batch(shared_vfs(), reads, SEEK_COUNT);
    turn->reader->close(opened);
    for (size_t i = 0; i < SEEK_COUNT; i++)
        compare(turn, reads[i].buffer, reads[i].offset, PIECE_BYTES);
}

static void seek_each(const Turn *turn)
{
    read_at_random(turn, false);
}

static void seek_as_batch(const Turn *turn)
{
    read_at_random(turn, turn->is_libvfs);
}

static void write_each(const Turn *turn)
{
    for (size_t i = 0, at = 0; i < count_of(turn); at += files_of(turn)[i++].size)
        turn->reader->write(turn->mounted, &files_of(turn)[i], turn->content + at);
}

static void write_as_batch(const Turn *turn)
{
    if (!turn->is_libvfs) {
        write_each(turn);
        return;
    }
    VfsRequest *saves = allocate(count_of(turn) * sizeof *saves);
    for (size_t i = 0, at = 0; i < count_of(turn); at += files_of(turn)[i++].size)
        saves[i] = (VfsRequest){.operation = VFS_OP_SAVE,
                                .path = files_of(turn)[i].path,
                                .mode = VFS_NO_SYNC,
                                .data = turn->content + at,
                                .size = files_of(turn)[i].size,
                                .done = insist};
    run_batch(shared_vfs(), saves, count_of(turn));
    free(saves);
}

static void save_some(const Turn *turn)
{
    for (size_t i = 0, at = 0; i < count_of(turn) && i < SAVED_FILES;
         at += files_of(turn)[i++].size)
        turn->reader->save(turn->mounted, &files_of(turn)[i], turn->content + at);
}

static void check_host_file(const Turn *turn, const char *path, size_t offset, size_t size)
{
    void *folder = folder_mount(turn->source);
    GameFile file = {.path = strdup(path), .size = size};
    syscall_reader.look_up(folder, &file);
    syscall_reader.read(folder, &file, turn->level->memory);
    compare(turn, turn->level->memory, offset, size);
    free(file.path);
    free(folder);
}

static void check_saves(const Turn *turn)
{
    for (size_t i = 0, at = 0; i < count_of(turn) && i < SAVED_FILES;
         at += files_of(turn)[i++].size)
        check_host_file(turn, files_of(turn)[i].path, at, files_of(turn)[i].size);
}

static void write_log(const Turn *turn)
{
    turn->reader->log(turn->mounted, LOG_NAME, turn->content, LOG_LINES);
}

static void check_and_empty_log(const Turn *turn)
{
    check_host_file(turn, LOG_NAME, 0, (size_t)LOG_LINES * LOG_LINE_BYTES);
    void *folder = folder_mount(turn->source);
    if (truncate(host_path(folder, LOG_NAME), 0) != 0)
        die("cannot empty " LOG_NAME);
    free(folder);
}

/* Writing comes first: the rest read, and so check, what it wrote. The log would upset a listing.
 */
const Operation operations[] = {{"write", BOTH, WRITES, .run = write_each},
                                {"async write", SMALL, WRITES | BATCHES, .run = write_as_batch},
                                {"save, synced", BOTH, SAVES, save_some, check_saves},
                                {"mount", SMALL, MOUNTS | LOOKS_UP, .run = mount_again},
                                {"open", BOTH, OPENS, .run = open_each},
                                {"stat", SMALL, LOOKS_UP, .run = stat_each},
                                {"list", SMALL, LISTS, .run = list_all},
                                {"glob", SMALL, LISTS, .run = glob_images},
                                {"read", BOTH, READS, .run = read_each},
                                {"async read", BOTH, READS | BATCHES, .run = read_as_batch},
                                {"4 KiB reads", LARGE, READS | STREAMS, .run = read_pages},
                                {"4-byte reads", LARGE, STREAMS, .run = read_words},
                                {"seek", LARGE, SEEKS, .run = seek_each},
                                {"async seek", LARGE, SEEKS | BATCHES, .run = seek_as_batch},
                                {"log, by the line", LARGE, LOGS, write_log, check_and_empty_log},
                                {0}};

unsigned abilities_of(const Reader *reader)
{
    return MOUNTS | READS | BATCHES | (reader->open ? OPENS : 0) |
           (reader->look_up ? LOOKS_UP : 0) | (reader->count ? LISTS : 0) |
           (reader->read_at ? SEEKS : 0) | (reader->read_next ? STREAMS : 0) |
           (reader->write ? WRITES : 0) | (reader->save ? SAVES : 0) | (reader->log ? LOGS : 0);
}
