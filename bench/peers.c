/* PhysicsFS and libzip as Readers. */
#include "bench.h"

#include <physfs.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

static void *physfs_mount(const char *source)
{
    if (!PHYSFS_mount(source, NULL, 1))
        die("PhysicsFS cannot mount %s", source);
    return strdup(source);
}

static void physfs_unmount(void *mounted)
{
    PHYSFS_unmount(mounted);
    free(mounted);
}

static void *physfs_open(void *mounted, const GameFile *file)
{
    (void)mounted;
    PHYSFS_File *opened = PHYSFS_openRead(file->path);
    if (!opened)
        die("PhysicsFS cannot open %s", file->path);
    return opened;
}

static void physfs_close(void *opened)
{
    PHYSFS_close(opened);
}

static void physfs_start_buffering(void *opened)
{
    if (!PHYSFS_setBuffer(opened, 64 << 10))
        die("PhysicsFS cannot buffer");
}

static void physfs_read_next(void *opened, void *buffer, size_t size)
{
    if (PHYSFS_readBytes(opened, buffer, size) != (PHYSFS_sint64)size)
        die("PhysicsFS cannot read");
}

static void physfs_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    if (!PHYSFS_seek(opened, offset))
        die("PhysicsFS cannot seek");
    physfs_read_next(opened, buffer, size);
}

static void physfs_look_up(void *mounted, const GameFile *file)
{
    (void)mounted;
    PHYSFS_Stat stat;
    if (!PHYSFS_stat(file->path, &stat))
        die("PhysicsFS cannot find %s", file->path);
}

typedef struct Tally {
    const char *suffix;
    size_t count;
} Tally;

/* Its listings do not say which names are folders. */
static PHYSFS_EnumerateCallbackResult physfs_visit(void *context, const char *folder,
                                                   const char *name)
{
    Tally *tally = context;
    char path[VFS_MAX_PATH_BYTES];
    PHYSFS_Stat stat;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    if (PHYSFS_stat(path, &stat) && stat.filetype == PHYSFS_FILETYPE_DIRECTORY)
        PHYSFS_enumerate(path, physfs_visit, tally);
    else
        tally->count += ends_with(name, tally->suffix);
    return PHYSFS_ENUM_OK;
}

static size_t physfs_count(void *mounted, const char *suffix)
{
    (void)mounted;
    Tally tally = {suffix, 0};
    PHYSFS_enumerate("", physfs_visit, &tally);
    return tally.count;
}

const Reader physfs_reader = {.name = "PhysicsFS",
                              .mount = physfs_mount,
                              .unmount = physfs_unmount,
                              .look_up = physfs_look_up,
                              .count = physfs_count,
                              .open = physfs_open,
                              .close = physfs_close,
                              .read_at = physfs_read_at,
                              .start_buffering = physfs_start_buffering,
                              .read_next = physfs_read_next};

static void *libzip_mount(const char *source)
{
    zip_t *archive = zip_open(source, ZIP_RDONLY, NULL);
    if (!archive)
        die("libzip cannot open %s", source);
    return archive;
}

static void libzip_unmount(void *mounted)
{
    zip_discard(mounted);
}

static void *libzip_open(void *mounted, const GameFile *file)
{
    zip_file_t *opened = zip_fopen(mounted, file->path, 0);
    if (!opened)
        die("libzip cannot open %s", file->path);
    return opened;
}

static void libzip_close(void *opened)
{
    zip_fclose(opened);
}

static void libzip_read(void *mounted, const GameFile *file, void *buffer)
{
    void *opened = libzip_open(mounted, file);
    if (zip_fread(opened, buffer, file->size) != (zip_int64_t)file->size)
        die("libzip cannot read %s", file->path);
    libzip_close(opened);
}

static void libzip_look_up(void *mounted, const GameFile *file)
{
    if (zip_name_locate(mounted, file->path, 0) < 0)
        die("libzip cannot find %s", file->path);
}

/* It has no folders to list, and cannot seek in a deflated entry. */
const Reader libzip_reader = {.name = "libzip",
                              .mount = libzip_mount,
                              .unmount = libzip_unmount,
                              .read = libzip_read,
                              .look_up = libzip_look_up,
                              .open = libzip_open,
                              .close = libzip_close};
