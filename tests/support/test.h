/* What every test file uses. Each test runs in an empty folder of its own, with a vfs.conf there
 * that names the plugins just built. */
#ifndef VFS_TEST_H
#define VFS_TEST_H

#include "platform.h"
#include "vfs_async.h"
#include "vfs_crypto.h"
#include "vfs_pak.h"

#include <CUnit/CUnit.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define PLUGIN_FOLDER BUILD_FOLDER "/plugins/.libs"
#define MODULE_FOLDER BUILD_FOLDER "/tests/modules/.libs"
/* Three lines. A test's own sections follow from line 4, or 5 in `start`. */
#define PLUGINS_SECTION                                                                            \
    "[plugins]\npath = " PLUGIN_FOLDER ", " MODULE_FOLDER "\nload = disk, memory, pak\n"

void test_register(const char *file, const char *name, void (*body)(void));

/* A test belongs to the suite named after its file. */
#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        test_register(__FILE__, #name, name);                                                      \
    }                                                                                              \
    static void name(void)

/* Every check ends its test on failure, and says what it saw. */
_Noreturn void test_fail(const char *file, int line, const char *format, ...) VFS_PRINTF(3, 4);
void check_status(const char *file, int line, VfsStatus got, VfsStatus wanted, const char *words);
void check_text(const char *file, int line, const char *got, const char *wanted, bool whole);
void check_number(const char *file, int line, uint64_t got, uint64_t wanted);

#define CHECK(truth)                                                                               \
    ((truth) ? (void)CU_assertImplementation(CU_TRUE, __LINE__, #truth, __FILE__, "", CU_FALSE)    \
             : test_fail(__FILE__, __LINE__, "%s", #truth))
#define CHECK_EQUAL(got, wanted)                                                                   \
    check_number(__FILE__, __LINE__, (uint64_t)(got), (uint64_t)(wanted))
#define CHECK_TEXT(got, wanted) check_text(__FILE__, __LINE__, got, wanted, true)
/* `words` are parts, separated by `|`, that the text must all contain. */
#define CHECK_MENTIONS(got, words) check_text(__FILE__, __LINE__, got, words, false)
#define OK(call) check_status(__FILE__, __LINE__, call, VFS_OK, "")
#define FAILS(call, status, words) check_status(__FILE__, __LINE__, call, VFS_ERROR_##status, words)

/* ---- Memory and text that last until the test ends ---- */

void *scratch(size_t size);
char *text(const char *format, ...) VFS_PRINTF(1, 2);
void scratch_free_all(void);

/* ---- Seeded data ---- */

typedef struct Bytes {
    uint8_t *data;
    size_t size;
} Bytes;

typedef enum Texture {
    TEXTURE_NOISE,   /* does not compress */
    TEXTURE_PROSE,   /* compresses well */
    TEXTURE_NUMBERS, /* 32-bit numbers that compress well in byte planes */
    TEXTURE_COUNT
} Texture;

/* A long sweep asks before each round. True for all but about one in $VFS_TEST_THINNING. */
bool sweep_skips(void);
size_t random_below(uint64_t *seed, size_t limit);
Bytes make_bytes(Texture texture, size_t size, uint64_t seed);
/* Numbers whose lowest byte is noise, which any codec shrinks alike in byte planes. */
Bytes make_mesh(size_t size, uint64_t seed);

/* ---- The host's files, without libvfs ---- */

void put_bytes(const char *path, const void *data, size_t size); /* makes its folders */
void put_text(const char *path, const char *content);
/* In place: truncating and writing again would make ext4 flush the file each time. */
void overwrite(const char *path, const uint8_t *bytes, size_t size);
Bytes get_bytes(const char *path);
const char *get_text(const char *path);
Bytes drain(FILE *file); /* reads all of it, and closes it */
bool exists(const char *path);
bool put_folder(const char *path);
void put_folders_above(const char *path);
void remove_tree(const char *path);
const char *names_in(const char *folder); /* all of them, sorted, each with a newline */

typedef struct Outcome {
    int status;
    const char *out;
    const char *err;
} Outcome;

/* Runs a line of shell, with the vfs command on the path and the test's vfs.conf as its default.
 * On Windows the test ends here, as skipped. */
Outcome shell(const char *line);
#define SHELL(line) check_shell(__FILE__, __LINE__, line)
const char *check_shell(const char *file, int line, const char *command); /* gives its output */

/* ---- libvfs ---- */

/* The codec plugins that were built. Ends with NULL. */
const char *const *built_codecs(void);
bool is_built(const char *plugin);
/* Loads a module for good, to be given to each Vfs as a linked plugin. Not on Windows. */
VfsPluginEntry *plugin_entry(const char *folder, const char *name);
/* Leaves the test, as skipped, unless the plugin was built. */
#define NEEDS(plugin)                                                                              \
    if (!is_built(plugin) && test_skip(plugin))                                                    \
    return
bool test_skip(const char *reason);
/* The same, at once and from any depth. It has a type so that it can stand for a call. */
_Noreturn int test_abandon(const char *reason);

void write_config(const char *sections);
/* Writes vfs.conf with these sections added, and gives a Vfs that is destroyed after the test. */
Vfs *start(const char *sections);
Vfs *adopt(Vfs *vfs);
void destroy_adopted(void);

const char *load(Vfs *vfs, const char *devices, const char *path); /* or the error's text */
const char *list(Vfs *vfs, const char *devices, const char *path); /* "a b/ c", or the same */
const char *walk(Vfs *vfs, const char *devices);                   /* likewise, whole paths */
VfsStatus save(Vfs *vfs, const char *devices, const char *path, const char *content);
VfsStatus pack(Vfs *vfs, const char *source, const char *output, const char *codec);
bool holds(Vfs *vfs, const char *devices, const char *path, Bytes expected);
size_t random_length(uint64_t *seed);
void check_random_reads(Vfs *vfs, const char *devices, const char *path, Bytes model, int steps);

/* ---- A folder tree as a plain array ---- */

typedef struct ModelEntry {
    const char *path;
    Bytes content; /* with NULL data for a folder */
} ModelEntry;

typedef struct TreeModel {
    ModelEntry entries[80];
    size_t count;
} TreeModel;

const char *model_random_path(uint64_t *seed); /* one of 65 */
Bytes spliced(Bytes old, size_t at, size_t dropped_bytes, Bytes inserted);
const ModelEntry *model_find(const TreeModel *model, const char *path);
/* Replaces whatever is in the way, but merges with a folder. */
void model_put(TreeModel *model, const char *path, Bytes content);
void model_remove(TreeModel *model, const char *path);
void model_edit(TreeModel *model, uint64_t *seed, int edit_count);
void model_write(const TreeModel *model, const char *folder);
/* "" if the stack holds exactly the model. */
const char *model_difference(Vfs *vfs, const char *devices, const TreeModel *model, bool has_names);

/* ---- Asynchronous requests ---- */

typedef struct Kept {
    int calls;
    VfsResult result; /* with a lasting `error` */
    Bytes content;    /* a copy of the blob */
} Kept;

void keep_result(void *context, VfsResult *result); /* a callback, whose context is a Kept */
VfsQueue *queue_of(Vfs *vfs);
VfsRequestId submit_kept(VfsQueue *queue, VfsRequest request, Kept *kept);
Kept await(VfsQueue *queue, VfsRequest request);
void write_async(VfsQueue *queue, const char *devices, const char *path, Bytes content);
/* One batch of random reads, a whole load and the close. */
void check_async_reads(VfsQueue *queue, const char *devices, const char *path, Bytes model);

/* ---- Filters ---- */

/* The filters that were built, ending with NULL, and a Vfs in which all of them work: with keys,
 * small blocks, and "disk" rooted at the folder "files". */
const char *const *built_filters(void);
Vfs *start_with_filters(void);
/* While that Vfs lives, the system need not load the plugins anew for each other one. */
void load_filters(Vfs *vfs);

#endif
