/* Peers for lookups through nocase, with work added that they would skip. */
#include "matrix.h"
#include "vfs_nocase.h"
#include "vfs_table.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zip.h>

/* ---- A `stat` that no link can lead out of its folder. Linux has no single call for that. ---- */

static void *confined_mount(const char *source)
{
    int *root = allocate(sizeof *root);
    *root = open(source, O_RDONLY | O_DIRECTORY);
    if (*root < 0)
        die("cannot open %s", source);
    return root;
}

static void confined_unmount(void *root)
{
    close(*(int *)root);
    free(root);
}

static void confined_look_up(void *root, const GameFile *file)
{
    struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
    struct stat attributes;
    int descriptor = (int)syscall(SYS_openat2, *(int *)root, file->path, &how, sizeof how);
    if (descriptor < 0 || fstat(descriptor, &attributes) != 0 ||
        (size_t)attributes.st_size != file->size)
        die("%s is missing, or has the wrong size", file->path);
    close(descriptor);
}

const Reader confined_reader = {"system calls that follow no link", confined_mount,
                                confined_unmount, .look_up = confined_look_up};

/* ---- libzip, after a table of folded paths has given the spelling. Its own ZIP_FL_NOCASE compares
 * every name, which would be too easy to beat. ---- */

#define TABLE_SLOTS 4096 /* as many as vfs_table_reset would take for the most entries */
#define MOST_ENTRIES 2700
#define KEY_BYTES 64

typedef struct Folding {
    zip_t *zip;
    VfsTable table;
    uint32_t slots[TABLE_SLOTS];
    const char *spellings[MOST_ENTRIES];
    char keys[MOST_ENTRIES][KEY_BYTES];
} Folding;

/* Returns the key's hash. */
static uint64_t fold_path(const char *path, char key[KEY_BYTES])
{
    size_t bytes = strlen(path) + 1;
    if (bytes > KEY_BYTES)
        die("%s is too long to fold", path);
    (void)vfs_fold_ascii(path, bytes, key);
    return vfs_hash_bytes(VFS_HASH_START, key, bytes);
}

static void *folding_mount(const char *source)
{
    Folding *folding = allocate(sizeof *folding);
    folding->zip = libzip_reader.mount(source);
    folding->table = (VfsTable){memset(folding->slots, 0, sizeof folding->slots), TABLE_SLOTS - 1};
    zip_int64_t count = zip_get_num_entries(folding->zip, 0);
    if (count > MOST_ENTRIES)
        die("%s has more than %d entries", source, MOST_ENTRIES);
    for (uint32_t i = 0; i < count; i++) {
        folding->spellings[i] = zip_get_name(folding->zip, i, 0);
        vfs_table_add(&folding->table, fold_path(folding->spellings[i], folding->keys[i]), i + 1);
    }
    return folding;
}

static void folding_unmount(void *mounted)
{
    libzip_reader.unmount(((Folding *)mounted)->zip);
    free(mounted);
}

static void folding_look_up(void *mounted, const GameFile *file)
{
    const Folding *folding = mounted;
    char key[KEY_BYTES];
    VfsTableSearch search = vfs_table_search(fold_path(file->path, key));
    uint32_t number = vfs_table_next(&folding->table, &search);
    while (number != 0 && strcmp(folding->keys[number - 1], key) != 0)
        number = vfs_table_next(&folding->table, &search);
    if (number == 0 || zip_name_locate(folding->zip, folding->spellings[number - 1], 0) < 0)
        die("libzip cannot find %s", file->path);
}

const Reader folding_reader = {"libzip plus finding the spelling", folding_mount, folding_unmount,
                               .look_up = folding_look_up};
