/* The rows of the library: each device at each operation that it and a peer can both do. */
#include "matrix.h"

#include <stdlib.h>
#include <string.h>

#define SIDES 3         /* ours, then one or two peers, of which the faster counts */
#define FOLDER "folder" /* a `disk` whose root is the source */

#define OF_FILES (OPENS | READS | SEEKS | STREAMS | BATCHES)
#define OF_FOLDERS (OF_FILES | LOOKS_UP | LISTS)
#define OF_ARCHIVES (OF_FOLDERS | MOUNTS)
#define OF_PHYSFS (OF_ARCHIVES & ~BATCHES)
#define OF_FILTERS ((OF_FILES & ~OPENS) | WRITES)

typedef struct Side {
    const Reader *reader;
    const char *source; /* with WRITES, a folder to make */
    Naming naming;
} Side;

/* Where the peers skip work that is much of our time, this Reader does it and is the peer. */
typedef struct SameWork {
    const Reader *reader;
    unsigned abilities; /* for the operations that need no more */
    InputKind inputs;
} SameWork;

typedef struct Device {
    const char *name;
    const char *devices;
    unsigned abilities;
    Side sides[SIDES];
    bool is_cache; /* so it is timed once it is full */
    InputKind only;
    SameWork same_work;
} Device;

/* libvfs with no mount. Setting the option opens the stack afresh. */
static Reader folder_reader, net_reader;
static Reader checking_reader, atomic_reader;

#define LOOSE(folder)                                                                              \
    {&syscall_reader, folder, AS_STORED},                                                          \
    {                                                                                              \
        &stdio_reader, folder, AS_STORED                                                           \
    }
#define ZIPPED(zip)                                                                                \
    {&physfs_reader, zip, AS_STORED},                                                              \
    {                                                                                              \
        &libzip_reader, zip, AS_STORED                                                             \
    }
#define AT(reader, source)                                                                         \
    {                                                                                              \
        &reader##_reader, source, AS_STORED                                                        \
    }
#define ARCHIVE(name, source, ...)                                                                 \
    {                                                                                              \
        name, "tree", OF_ARCHIVES, .sides = { AT(libvfs, source), __VA_ARGS__ }                    \
    }
#define FILTER(filter, inputs)                                                                     \
    {                                                                                              \
        filter, filter ":" FOLDER, OF_FILTERS,                                                     \
            .sides = {AT(folder, "our-" filter), AT(codec, filter)}, .only = (inputs)              \
    }

// clang-format off
static const Device devices[] = {
    {"disk", FOLDER, OF_FOLDERS | WRITES | SAVES, .sides = {AT(folder, "ours"), LOOSE("theirs")}},
    {"disk, flushed", FOLDER, SAVES | LOGS,
     .sides = {AT(libvfs_flushing, "our-flushes"), AT(syscall_flushing, "their-flushes")},
     .same_work = {&checked_log_reader, LOGS, BOTH}},
    {"tree", "tree", OF_FOLDERS, .sides = {AT(libvfs, "plain"), LOOSE("plain")}},
    {"memory", "memory", OF_FOLDERS | WRITES, .sides = {AT(folder, "ours"), LOOSE("theirs")}},
    {"memory:disk", "memory:" FOLDER, OF_FILES, {AT(folder, "plain"), LOOSE("plain")},
     .is_cache = true},
    {"buffered", "buffered:" FOLDER, OF_FILES, .sides = {AT(folder, "plain"), LOOSE("plain")}},
    {"nocase:disk", "nocase:" FOLDER, OPENS | LOOKS_UP | READS | BATCHES,
     {{&folder_reader, "plain", IN_CAPITALS}, LOOSE("plain")}, .is_cache = true, SMALL,
     .same_work = {&confined_reader, LOOKS_UP, SMALL}},
    {"nocase:pak", "nocase:tree", OPENS | LOOKS_UP | READS | BATCHES,
     {{&libvfs_reader, "game.vfs", IN_CAPITALS}, ZIPPED("game.zip")}, .is_cache = true, SMALL,
     .same_work = {&folding_reader, LOOKS_UP, SMALL}},
    {"nocase", "nocase:" FOLDER, LISTS | WRITES, .sides = {AT(folder, "ours"), LOOSE("theirs")},
     .only = SMALL},
    ARCHIVE("pak", "game.vfs", ZIPPED("game.zip")),
    ARCHIVE("pak:crypto", "crypto.vfs", ZIPPED("game.zip")),
    ARCHIVE("pak:signed", "signed.vfs", ZIPPED("game.zip")),
    ARCHIVE("pak v1", "v1.vfs", ZIPPED("stored.zip")),
    {"pak, patched", "tree", OF_ARCHIVES, {AT(libvfs, "patched/*.vfs"), ZIPPED("game.zip")},
     .same_work = {&overlay_reader, LOOKS_UP, SMALL}},
    {"zip", "tree", OF_ARCHIVES, {AT(libvfs, "game.zip"), ZIPPED("game.zip")},
     .same_work = {&checking_reader, STREAMS, LARGE}},
    {"zip, stored", "tree", OF_ARCHIVES, {AT(libvfs, "stored.zip"), ZIPPED("stored.zip")},
     .same_work = {&checking_reader, READS | STREAMS | SEEKS | BATCHES, LARGE}},
    ARCHIVE("archive, tar", "game.tar", ZIPPED("stored.zip")),
    ARCHIVE("archive, 7z", "game.7z", AT(physfs, "game.7z")),
    ARCHIVE("quakepak", "quake.pak", AT(physfs, "quake.pak")),
    {"wad", "tree", OF_ARCHIVES,
     .sides = {{&libvfs_reader, "game.wad", AS_LUMPS}, {&physfs_reader, "game.wad", AS_LUMPS}}},
    FILTER("zstd", BOTH),
    FILTER("lz4", BOTH),
    FILTER("gzip", BOTH),
    FILTER("lzma", BOTH),
    FILTER("bzip2", BOTH),
    FILTER("crypto", BOTH),
    FILTER("signed", LARGE), /* a signature is for a pak, not for each small file */
    {"net", "net", (OF_FILTERS & ~STREAMS) | LOOKS_UP,
     .sides = {AT(net, "ours"), AT(curl, "theirs")}},
    {"stdio adapter", FOLDER, OF_FILTERS & ~BATCHES,
     .sides = {AT(stdio_adapter, "ours"), AT(stdio, "theirs")}},
    {"SDL adapter", FOLDER, OF_FILTERS & ~BATCHES,
     .sides = {AT(sdl_adapter, "ours"), AT(sdl, "theirs")}},
    {"drop-in, files", FOLDER, OF_PHYSFS | SAVES | LOGS,
     .sides = {AT(drop_in, "our-physfs"), AT(physfs, "their-physfs")},
     .same_work = {&atomic_reader, SAVES, BOTH}},
    {"drop-in, zip", FOLDER, OF_PHYSFS, {AT(drop_in, "game.zip"), AT(physfs, "game.zip")},
     .same_work = {&checking_reader, STREAMS, LARGE}},
    {"drop-in, pak", FOLDER, OF_PHYSFS, .sides = {AT(drop_in, "game.vfs"), AT(physfs, "game.zip")}},
};
// clang-format on

void *stack_mount(const char *source)
{
    VfsStat stat;
    must(vfs_set_option(shared_vfs(), FOLDER, "root", source));
    must(vfs_stat(shared_vfs(), FOLDER, "", &stat));
    return NULL;
}

void stack_unmount(void *mounted)
{
    (void)mounted;
}

static void *net_mount(const char *source)
{
    must(vfs_set_option(shared_vfs(), "net", "url", http_url(source)));
    return NULL;
}

/* Every writer then makes new files in folders that are there. */
static void remove_files(const Turn *turn)
{
    void *folder = folder_mount(turn->source);
    for (size_t i = 0; i < turn->level->game->file_count; i++)
        (void)remove(host_path(folder, turn->level->game->files[i].path));
    free(folder);
}

static void take_turn(const Input *input, const Device *device, const Operation *operation,
                      const Side *side, Timing *best)
{
    Turn turn = {.reader = side->reader,
                 .source = side->source,
                 .level = &input->levels[side->naming],
                 .content = input->content,
                 .is_libvfs = side == device->sides};
    if (operation->needs & WRITES)
        remove_files(&turn);
    if (!(operation->needs & MOUNTS))
        turn.mounted = turn.reader->mount(turn.source);
    /* The peers read their whole directory as they mount, and a pak its index as it is used. */
    bool looks_up_in_archive = operation->needs == LOOKS_UP && device->abilities & MOUNTS;
    if (device->is_cache || looks_up_in_archive)
        operation->run(&turn);
    memset(turn.level->memory, 1, turn.level->game->total_bytes);
    Timing start = timing_start();
    operation->run(&turn);
    timing_keep_least(best, start);
    if (!(operation->needs & MOUNTS))
        turn.reader->unmount(turn.mounted);
    if (operation->needs & READS)
        level_check(turn.level, turn.source);
    if (operation->check)
        operation->check(&turn);
}

static bool can_do(const Side *side, const Operation *operation)
{
    return side->reader && !(operation->needs & ~abilities_of(side->reader));
}

static const char *name_of(const Side *peer)
{
    return peer->reader == &codec_reader ? codec_library(peer->source) : peer->reader->name;
}

static void race(const Input *input, const Device *device, const Operation *operation)
{
    const SameWork *same = &device->same_work;
    bool needs_same_work = same->inputs & input->kind && !(operation->needs & ~same->abilities);
    const Side same_side = {same->reader, device->sides[1].source, AS_STORED};
    Timing best[SIDES] = {0};
    Timing best_same = {0};
    double start = now_ms();
    for (int round = 0; has_time_for(round, start); round++) {
        for (size_t i = 0; i < SIDES; i++)
            if (can_do(&device->sides[i], operation))
                take_turn(input, device, operation, &device->sides[i], &best[i]);
        if (needs_same_work)
            take_turn(input, device, operation, &same_side, &best_same);
    }
    Row row = {device->name, operation->name, input->name, .ours = best[0]};
    size_t faster = best[1].ms == 0 || (best[2].ms > 0 && best[2].ms < best[1].ms) ? 2 : 1;
    row.peer = name_of(&device->sides[faster]);
    row.theirs = best[faster];
    if (needs_same_work) {
        row.peer = same->reader->name;
        row.theirs = best_same;
        row.plain_peer = name_of(&device->sides[faster]);
        row.plain_ms = best[faster].ms;
    }
    add_row(row);
}

static void race_device(const Input *input, const Device *device)
{
    for (size_t i = 0; device->abilities & (WRITES | SAVES) && i < 2; i++) {
        setenv("folder", device->sides[i].source, 1);
        run_script("[ -d $folder ] || cp -r plain $folder");
    }
    must(vfs_set_alias(shared_vfs(), "default", device->devices));
    for (const Operation *operation = operations; operation->name; operation++) {
        if (!(operation->inputs & input->kind) || operation->needs & ~device->abilities)
            continue;
        race(input, device, operation);
        /* nginx's version of a file cannot be trusted in the second that it was written. */
        if (device->sides[0].reader == &net_reader && operation->needs & WRITES)
            run_script("find ours -type f -exec touch -d '1 hour ago' {} +");
    }
    must(vfs_set_alias(shared_vfs(), "default", NULL));
}

void race_devices(const Input *input)
{
    folder_reader = net_reader = libvfs_reader;
    checking_reader = make_checking_reader();
    atomic_reader = syscall_reader;
    atomic_reader.name = "system calls, for an atomic save";
    folder_reader.mount = stack_mount;
    net_reader.mount = net_mount;
    folder_reader.unmount = net_reader.unmount = stack_unmount;
    must(vfs_set_option(shared_vfs(), FOLDER, "type", "disk"));
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++)
        if (is_wanted(devices[i].name) && (!devices[i].only || devices[i].only & input->kind))
            race_device(input, &devices[i]);
}
