/* Makes the same random calls on the real PhysicsFS and on the drop-in, each in its own copy of
 * some files, and compares what they answer and what they leave. */
#include "../plugins/zip_builder.h"
#include "library.h"

#include <unistd.h>

#define STEPS 400
#define SLOTS 4
#define PICK(array) ((array)[random_below(&game->seed, COUNT(array))])

typedef struct Slot {
    PHYSFS_File *file;
    const char *leaf; /* the last name of its path */
    bool is_written;
} Slot;

typedef struct Game {
    uint64_t seed;
    Slot slots[SLOTS];
    Bytes zip;
} Game;

static const char *const sources[] = {"one",      "two",      "two/",    "save",  "save",
                                      "save/dir", "data.zip", "mod.zip", "one/a", "missing"};
static const char *const points[] = {NULL, NULL, "", "/", "dir", "/new/dir/", "a", "bad:", "../a"};

static const char *random_path(Game *game)
{
    static const char *const odd[] = {"",    "/",      ".",    "..",  "../a", "dir/../a",
                                      "./a", "dir\\a", "c:/a", "...", "A",    "DIR/a"};
    static const char *const starts[] = {"",      "",     "",         "",         "/",     "dir/",
                                         "dir//", "new/", "new/dir/", "dir/dir/", "door/", "a/"};
    static const char *const leaves[] = {"a",    "a",   "b",    "big",  "empty", "dir",
                                         "dir/", "new", "link", "door", "dead",  "caf\xC3\xA9"};
    if (random_below(&game->seed, 12) == 0)
        return PICK(odd);
    const char *start = PICK(starts);
    return text("%s%s", start, PICK(leaves));
}

static const char *leaf_of(const char *path)
{
    char *copy = text("/%s", path);
    if (strlen(copy) > 1 && copy[strlen(copy) - 1] == '/')
        copy[strlen(copy) - 1] = '\0';
    return strrchr(copy, '/') + 1;
}

/* A file that is changed while it is read is one of the documented differences. */
static bool is_open(const Game *game, const char *path, bool as_written)
{
    for (size_t i = 0; i < SLOTS; i++) {
        const Slot *slot = &game->slots[i];
        if (slot->file && slot->is_written == as_written && strcmp(slot->leaf, leaf_of(path)) == 0)
            return true;
    }
    return false;
}

/* PhysicsFS defines the error code only after a failure. */
static const char *outcome(bool is_success)
{
    return is_success ? "ok" : text("error %d", (int)CALL(getLastErrorCode)());
}

static const char *change_mounts(Game *game)
{
    const char *source = PICK(sources);
    const char *point = PICK(points);
    const char *call = text("%s at %s", source, point ? point : "NULL");
    int flag = (int)random_below(&game->seed, 2);
    switch (random_below(&game->seed, 10)) {
    case 0:
    case 1: return text("unmount %s: %s", call, outcome(CALL(unmount)(source)));
    case 2: {
        static const char *const folders[] = {"save", "save", "save/", "save/dir", "missing", NULL};
        const char *result = outcome(CALL(setWriteDir)(PICK(folders)));
        const char *folder = CALL(getWriteDir)();
        return text("setWriteDir: %s, %s", result, folder ? folder : "none");
    }
    case 3:
        CALL(permitSymbolicLinks)(flag);
        return text("links: %d", CALL(symbolicLinksPermitted)());
    case 4: {
        const char *found = CALL(getMountPoint)(source);
        const char *result = found ? found : outcome(false);
        return text("%s is at %s in %s", source, result, joined_names(CALL(getSearchPath)()));
    }
    case 5: {
        int result = CALL(mountMemory)(game->zip.data, game->zip.size, NULL, source, point, flag);
        return text("mountMemory %s, %d: %s", call, flag, outcome(result));
    }
    default: return text("mount %s, %d: %s", call, flag, outcome(CALL(mount)(source, point, flag)));
    }
}

static PHYSFS_EnumerateCallbackResult count_name(void *context, const char *folder,
                                                 const char *name)
{
    size_t *sum = context;
    *sum += 10000 + 100 * strlen(folder) + strlen(name);
    return PHYSFS_ENUM_OK;
}

static const char *look_up(Game *game)
{
    const char *path = random_path(game);
    switch (random_below(&game->seed, 5)) {
    case 0: return text("exists %s: %d", path, CALL(exists)(path));
    case 1: {
        const char *source = CALL(getRealDir)(path);
        return text("getRealDir %s: %s", path, source ? source : outcome(false));
    }
    case 2: return text("enumerateFiles %s: %s", path, joined_names(CALL(enumerateFiles)(path)));
    case 3: {
        size_t sum = 0;
        const char *result = outcome(CALL(enumerate)(path, count_name, &sum));
        return text("enumerate %s: %s, %zu", path, result, sum);
    }
    default: {
        PHYSFS_Stat facts;
        if (!CALL(stat)(path, &facts))
            return text("stat %s: %s", path, outcome(false));
        return text("stat %s: type %d, %lld bytes, read-only %d", path, (int)facts.filetype,
                    facts.filesize, facts.readonly);
    }
    }
}

static const char *change_folder(Game *game)
{
    const char *path = random_path(game);
    if (random_below(&game->seed, 2))
        return text("mkdir %s: %s", path, outcome(CALL(mkdir)(path)));
    if (is_open(game, path, false))
        return "";
    return text("delete %s: %s", path, outcome(CALL(delete)(path)));
}

static const char *open_file(Game *game, Slot *slot)
{
    const char *path = random_path(game);
    size_t mode = random_below(&game->seed, 5);
    bool writes = mode < 2;
    if (is_open(game, path, !writes))
        return "";
    if (mode == 0)
        slot->file = CALL(openWrite)(path);
    else if (mode == 1)
        slot->file = CALL(openAppend)(path);
    else
        slot->file = CALL(openRead)(path);
    slot->leaf = leaf_of(path);
    slot->is_written = writes;
    return text("open %s, mode %zu: %s", path, mode, outcome(slot->file));
}

static const char *use_file(Game *game, PHYSFS_File *file, bool is_written)
{
    static const size_t sizes[] = {0, 1, 3, 8, 100, 5000, 70000};
    size_t size = PICK(sizes);
    Bytes bytes = make_bytes(TEXTURE_PROSE, size, game->seed);
    switch (random_below(&game->seed, 9)) {
    case 0:
    case 1: {
        PHYSFS_sint64 got = CALL(readBytes)(file, bytes.data, size);
        bytes.size = got < 0 ? 0 : (size_t)got;
        return text("read %zu: %lld, %x, %s", size, got, crc_of(bytes), outcome(got >= 0));
    }
    case 2:
    case 3: {
        PHYSFS_sint64 written = CALL(writeBytes)(file, bytes.data, size);
        return text("write %zu: %lld, %s", size, written, outcome(written >= 0));
    }
    case 4: return text("seek %zu: %s", size, outcome(CALL(seek)(file, size)));
    case 5: return text("flush: %s", outcome(CALL(flush)(file)));
    case 6: return text("writeSBE32: %s", outcome(CALL(writeSBE32)(file, -(int)size)));
    case 7: return is_written ? outcome(CALL(setBuffer)(file, size)) : "";
    default: {
        PHYSFS_uint16 number = 0;
        int result = CALL(readULE16)(file, &number);
        return text("readULE16: %d, %d", result, number);
    }
    }
}

static const char *use_slot(Game *game, Slot *slot)
{
    PHYSFS_File *file = slot->file;
    if (random_below(&game->seed, 3) == 0) {
        slot->file = NULL;
        return text("close %s: %s", slot->leaf, outcome(CALL(close)(file)));
    }
    const char *result = use_file(game, file, slot->is_written);
    return text("%s %s; at %lld of %lld, end %d", slot->leaf, result, CALL(tell)(file),
                CALL(fileLength)(file), CALL(eof)(file));
}

static const char *any_step(Game *game)
{
    size_t kind = random_below(&game->seed, 12);
    if (kind < 2)
        return change_mounts(game);
    if (kind < 5)
        return look_up(game);
    if (kind < 6)
        return change_folder(game);
    Slot *slot = &PICK(game->slots);
    return slot->file ? use_slot(game, slot) : open_file(game, slot);
}

/* Several writers share a few names, which the game also renames and deletes under them. */
static const char *writing_step(Game *game)
{
    static const char *const names[] = {"a", "b", "log"};
    const char *name = PICK(names);
    size_t kind = random_below(&game->seed, 16);
    if (kind == 0)
        return text("delete %s: %s", name, outcome(CALL(delete)(name)));
    if (kind == 1) {
        const char *to = PICK(names);
        int result = rename(text("save/%s", name), text("save/%s", to));
        return text("rename %s to %s: %d", name, to, result);
    }
    Slot *slot = &PICK(game->slots);
    if (slot->file)
        return use_slot(game, slot);
    bool appends = kind % 2;
    *slot = (Slot){appends ? CALL(openAppend)(name) : CALL(openWrite)(name), name, true};
    return text("open %s, append %d: %s", name, appends, outcome(slot->file));
}

static Bytes make_files(void)
{
    Bytes big = make_bytes(TEXTURE_PROSE, 90000, 1);
    put_text("one/a", "the first folder's a, which is long enough to be taken for no archive");
    put_text("one/dir/b", "the first folder's b");
    put_text("one/empty", "");
    put_text("two/a/b", "in a folder that is a file elsewhere");
    put_bytes("two/dir/dir/big", big.data, big.size);
    put_text("save/b", "an old save");
    put_text("save/dir/a", "another");
    put_text("outside/b", "behind a link");
    CHECK(symlink("a", "one/link") == 0);
    CHECK(symlink("../outside", "one/door") == 0);
    CHECK(symlink("nowhere", "two/dead") == 0);

    Bytes data = ZIP_OF({"a", .text = "the zip's a"}, {"dir/a", .text = "deeper"},
                        {"big", .content = big, .packed = deflated(big), .method = 8},
                        {"new/", .text = ""}, {"empty", .text = ""});
    Bytes mod = ZIP_OF({"b", .text = "the mod's b"}, {"dir", .text = "a file, not a folder"},
                       {"caf\xC3\xA9", .content = big, .flags = 1 << 11});
    put_bytes("data.zip", data.data, data.size);
    put_bytes("mod.zip", mod.data, mod.size);
    return data;
}

/* Gives a line for each step. Some files are still open at the end. */
static const char **play(const char *folder, uint64_t seed)
{
    CHECK(put_folder(folder) && chdir(folder) == 0);
    Game game = {.seed = seed, .zip = make_files()};
    const char **lines = scratch(STEPS * sizeof *lines);
    CHECK(CALL(init)("game") && CALL(setWriteDir)("save"));
    for (size_t i = 0; i < STEPS; i++) {
        CALL(getLastErrorCode)();
        lines[i] = seed % 4 == 0 ? writing_step(&game) : any_step(&game);
    }
    /* The order in which PHYSFS_deinit empties buffers is not defined. */
    for (size_t i = 0; i < SLOTS; i++)
        CHECK(!game.slots[i].file || CALL(setBuffer)(game.slots[i].file, 0));
    CHECK(CALL(deinit)());
    CHECK(chdir("..") == 0);
    return lines;
}

/* The real PhysicsFS leaks when PHYSFS_mountMemory mounts nothing, so its memory is the test's. */
static void *lasting_malloc(PHYSFS_uint64 size)
{
    max_align_t *block = scratch(sizeof *block + (size_t)size);
    memcpy(block, &size, sizeof size);
    return block + 1;
}

static void *lasting_realloc(void *memory, PHYSFS_uint64 size)
{
    void *moved = lasting_malloc(size);
    if (!memory)
        return moved;
    PHYSFS_uint64 old_size;
    memcpy(&old_size, (max_align_t *)memory - 1, sizeof old_size);
    return memcpy(moved, memory, (size_t)(old_size < size ? old_size : size));
}

static void keep_memory(void *memory)
{
    (void)memory;
}

TEST(random_calls_give_the_same_answers_and_files_as_physicsfs)
{
    NEEDS("gzip");
    load_libraries("");
    const char *wanted = getenv("VFS_TEST_SEQUENCES");
    uint64_t count = wanted ? strtoull(wanted, NULL, 10) : 15;
    for (uint64_t seed = 1; seed <= count; seed++) {
        use_real();
        PHYSFS_Allocator lasting = {NULL, NULL, lasting_malloc, lasting_realloc, keep_memory};
        CHECK(CALL(setAllocator)(&lasting));
        const char **expected = play("real", seed);
        use_drop_in();
        const char **got = play("ours", seed);
        for (size_t i = 0; i < STEPS; i++) {
            if (strcmp(got[i], expected[i]) != 0)
                test_fail(__FILE__, __LINE__, "seed %d, step %zu: \"%s\", but PhysicsFS has \"%s\"",
                          (int)seed, i, got[i], expected[i]);
        }
        CHECK_TEXT(SHELL("cd ours/save && find . -printf '%p %m\\n' | sort"),
                   SHELL("cd real/save && find . -printf '%p %m\\n' | sort"));
        CHECK_TEXT(shell("diff -r --no-dereference real ours 2>&1 && rm -r real ours").out, "");
    }
}

TEST(every_call_in_the_header_is_exported)
{
    load_libraries("");
    char *names =
        text("%s", SHELL("echo '#include <physfs.h>' | cc -E $(pkg-config --cflags physfs) - |"
                         "grep visibility | grep -o 'PHYSFS_[A-Za-z0-9]*(' | tr -d '('"));
    size_t count = 0;
    for (const char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n"))
        count += find_function(name) != NULL;
    CHECK(count > 100);
}
