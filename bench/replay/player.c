/* Makes a recording's calls on one library, and times each. */
#include "replay.h"
#include "vfs_hash.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PHYSFS_DEPRECATED
#include <physfs.h>

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(init) DO(permitSymbolicLinks) DO(mount) DO(unmount) DO(openRead) DO(readBytes) DO(seek) \
    DO(tell) DO(eof) DO(fileLength) DO(setBuffer) DO(close) DO(stat) DO(isDirectory) DO(exists) \
    DO(getRealDir) DO(enumerate) DO(enumerateFiles) DO(freeList)
/* clang-format on */
#define DECLARE(name) __typeof__(&PHYSFS_##name) name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) find_function(library, "PHYSFS_" #name, &player.name);

typedef struct Player {
    EACH_FUNCTION(DECLARE)
    const Trace *trace;
    Storage storage;
    PHYSFS_File **files;
    char *buffer;
    const char *real_dir; /* the last answer of PHYSFS_getRealDir */
} Player;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t clock_cost_ns(void)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 1000; i++) {
        uint64_t start = now_ns();
        uint64_t taken = now_ns() - start;
        if (taken < least)
            least = taken;
    }
    return least;
}

static uint64_t digest_text(uint64_t digest, const char *text)
{
    return vfs_hash_bytes(digest, text, strlen(text));
}

/* A sum, since PHYSFS_enumerate promises no order. */
static PHYSFS_EnumerateCallbackResult add_name(void *context, const char *folder, const char *name)
{
    (void)folder;
    uint64_t *sum = context;
    *sum += digest_text(VFS_HASH_START, name);
    return PHYSFS_ENUM_OK;
}

static uint64_t enumerate(const Player *player, const char *path)
{
    uint64_t sum = 1;
    return player->enumerate(path, add_name, &sum) ? sum : 0;
}

static uint64_t enumerate_files(const Player *player, const char *path)
{
    char **names = player->enumerateFiles(path);
    uint64_t digest = names != NULL;
    for (char **name = names; name && *name; name++)
        digest = digest_text(digest, *name);
    player->freeList(names);
    return digest;
}

static uint64_t examine(const Player *player, const char *path)
{
    PHYSFS_Stat facts;
    if (!player->stat(path, &facts))
        return 0;
    return vfs_hash_mix(vfs_hash_mix(1, facts.filetype), (uint64_t)facts.filesize);
}

static int64_t call_on_file(const Player *player, const Call *call)
{
    PHYSFS_File *file = player->files[call->file];
    if (!file)
        return -1;
    switch (call->operation) {
    case OP_READ: return player->readBytes(file, player->buffer, call->number);
    case OP_SEEK: return player->seek(file, call->number) != 0;
    case OP_TELL: return player->tell(file);
    case OP_EOF: return player->eof(file) != 0;
    case OP_LENGTH: return player->fileLength(file);
    case OP_SET_BUFFER: return player->setBuffer(file, call->number) != 0;
    default: return player->close(file) != 0;
    }
}

static const char *source_of(const Player *player, const Call *call)
{
    if (player->storage == STORAGE_OWN_FILES)
        return call->path;
    return player->storage == STORAGE_PAKS ? call->pak : call->zip;
}

static uint64_t make_call(Player *player, const Call *call)
{
    switch (call->operation) {
    case OP_INIT: return player->init(NULL) != 0;
    case OP_PERMIT_LINKS: player->permitSymbolicLinks((int)call->number); return 0;
    case OP_MOUNT:
        return player->mount(source_of(player, call), call->point, (int)call->number) != 0;
    case OP_UNMOUNT: return player->unmount(source_of(player, call)) != 0;
    case OP_OPEN:
        player->files[call->file] = player->openRead(call->path);
        return player->files[call->file] != NULL;
    case OP_STAT: return examine(player, call->path);
    case OP_IS_DIRECTORY: return player->isDirectory(call->path) != 0;
    case OP_EXISTS: return player->exists(call->path) != 0;
    case OP_GET_REAL_DIR: player->real_dir = player->getRealDir(call->path); return 0;
    case OP_ENUMERATE: return enumerate(player, call->path);
    case OP_ENUMERATE_FILES: return enumerate_files(player, call->path);
    default: return (uint64_t)call_on_file(player, call);
    }
}

/* A pak has another name than what it stands for, so mounts are told apart by their calls. */
static uint64_t first_mount_of(const Player *player, const char *source)
{
    for (size_t i = 0; source && i < player->trace->count; i++) {
        const Call *call = &player->trace->calls[i];
        if (call->operation == OP_MOUNT && strcmp(source_of(player, call), source) == 0)
            return i;
    }
    return 0;
}

static uint64_t digest_result(const Player *player, const Call *call, uint64_t result)
{
    if (call->operation == OP_GET_REAL_DIR)
        return first_mount_of(player, player->real_dir);
    if (call->operation == OP_READ && result <= call->number)
        return vfs_hash_bytes(result, player->buffer, (size_t)result);
    return result;
}

void play(const Trace *trace, const char *library_path, Storage storage, Outcome *outcomes)
{
    void *library = dlopen(library_path, RTLD_NOW);
    if (!library)
        die("%s", dlerror());
    Player player = {.trace = trace, .storage = storage};
    EACH_FUNCTION(FIND)
    player.files = allocate(trace->count * sizeof(PHYSFS_File *));
    player.buffer = allocate(trace->largest_read);
    /* Neither library pays for the first touch of the game's own memory. */
    memset(player.buffer, 1, trace->largest_read);

    uint64_t clock_ns = clock_cost_ns();
    for (size_t i = 0; i < trace->count; i++) {
        const Call call = trace->calls[i];
        uint64_t start = now_ns();
        uint64_t result = make_call(&player, &call);
        uint64_t taken = now_ns() - start;
        outcomes[i].ns = taken > clock_ns ? taken - clock_ns : 1;
        outcomes[i].digest = digest_result(&player, &call, result);
    }
    free(player.files);
    free(player.buffer);
}
