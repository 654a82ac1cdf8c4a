/* Prints one file of a pak, with no configuration of its own. */
#include <stdio.h>
#include <vfs.h>

/* The pak and zip plugins have private things of these names. */
int pack = 1;
int crc_table = 2;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    Vfs *vfs = NULL;
    VfsBlob file = {0};
    VfsStatus status = vfs_create(NULL, &vfs);
    if (status == VFS_OK)
        status = vfs_mount(vfs, argv[1], NULL, NULL);
    if (status == VFS_OK)
        status = vfs_load(vfs, NULL, argv[2], &file);
    if (status == VFS_OK)
        printf("%s", (const char *)file.data);
    else
        (void)fprintf(stderr, "%s\n", vfs_last_error());
    vfs_blob_free(&file);
    vfs_destroy(vfs);
    return status != VFS_OK;
}
