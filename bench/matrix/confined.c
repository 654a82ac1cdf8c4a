/* A `stat` that no link can lead out of its folder. Linux has no single call for that. */
#include "matrix.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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
