/* A program that links the core with no built-in. It copies standard input into a file of a stack,
 * and then that file to standard output. Usage: core-alone CONFIG DEVICES PATH */
#include "builtin.h"

#include <stdlib.h>

const BuiltIn *built_in_at(size_t number)
{
    (void)number;
    return NULL;
}

static VfsStatus save_input(Vfs *vfs, const char *devices, const char *path)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, devices, path, VFS_WRITE, &file);
    if (status != VFS_OK)
        return status;
    char buffer[4096];
    while (!feof(stdin) && !ferror(stdin)) {
        size_t size = fread(buffer, 1, sizeof buffer, stdin);
        (void)vfs_write(file, buffer, size); /* closing reports its failure */
    }
    return vfs_close(file);
}

int main(int count, char **words)
{
    if (count != 4)
        return EXIT_FAILURE;
    Vfs *vfs = NULL;
    VfsBlob blob = {0};
    VfsStatus status = vfs_create(words[1], &vfs);
    if (status == VFS_OK)
        status = save_input(vfs, words[2], words[3]);
    if (status == VFS_OK)
        status = vfs_load(vfs, words[2], words[3], &blob);
    if (status == VFS_OK)
        (void)fwrite(blob.data, 1, blob.size, stdout);
    else
        (void)fprintf(stderr, "%s\n", vfs_last_error());
    vfs_blob_free(&blob);
    vfs_destroy(vfs);
    return status == VFS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
