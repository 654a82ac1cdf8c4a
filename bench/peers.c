/* PhysicsFS, our drop-in for it, and libzip as Readers. */
#include "bench.h"

#include <dlfcn.h>
#include <physfs.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#define DROP_IN_PATH BUILD_FOLDER "/adapters/physfs/.libs/libphysfs.so.1"

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(init) DO(mount) DO(unmount) DO(openRead) DO(close) DO(setBuffer) DO(readBytes) DO(seek) \
    DO(stat) DO(enumerate) DO(getWriteDir) DO(setWriteDir) DO(openWrite) DO(openAppend) \
    DO(writeBytes) DO(flush)
/* clang-format on */
#define DECLARE(name) __typeof__(&PHYSFS_##name) name; /* NOLINT(bugprone-macro-parentheses) */
#define LINK(name) PHYSFS_##name,
#define FIND(name) find_function(module, "PHYSFS_" #name, &loaded.name);

typedef struct Library {
    EACH_FUNCTION(DECLARE)
} Library;

static const Library *physfs; /* the one that mounted last */

static void *mount_with(const Library *library, const char *source)
{
    physfs = library;
    if (!physfs->mount(source, NULL, 1))
        die("PhysicsFS cannot mount %s", source);
    return strdup(source);
}

static void *physfs_mount(const char *source)
{
    static const Library linked = {EACH_FUNCTION(LINK)};
    return mount_with(&linked, source);
}

/* Binding deeply keeps its calls to itself from reaching PhysicsFS. */
static void *drop_in_mount(const char *source)
{
    static Library loaded;
    if (!loaded.init) {
        void *module = dlopen(DROP_IN_PATH, RTLD_NOW | RTLD_DEEPBIND);
        if (!module)
            die("%s", dlerror());
        EACH_FUNCTION(FIND)
        if (!loaded.init(NULL))
            die("cannot start the drop-in");
    }
    return mount_with(&loaded, source);
}

static void physfs_unmount(void *mounted)
{
    if (physfs->getWriteDir())
        physfs->setWriteDir(NULL);
    physfs->unmount(mounted);
    free(mounted);
}

static void *physfs_open(void *mounted, const GameFile *file)
{
    (void)mounted;
    PHYSFS_File *opened = physfs->openRead(file->path);
    if (!opened)
        die("PhysicsFS cannot open %s", file->path);
    return opened;
}

static void physfs_close(void *opened)
{
    physfs->close(opened);
}

static void physfs_start_buffering(void *opened)
{
    if (!physfs->setBuffer(opened, 64 << 10))
        die("PhysicsFS cannot buffer");
}

static void physfs_read_next(void *opened, void *buffer, size_t size)
{
    if (physfs->readBytes(opened, buffer, size) != (PHYSFS_sint64)size)
        die("PhysicsFS cannot read");
}

static void physfs_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    if (!physfs->seek(opened, offset))
        die("PhysicsFS cannot seek");
    physfs_read_next(opened, buffer, size);
}

static void physfs_look_up(void *mounted, const GameFile *file)
{
    (void)mounted;
    PHYSFS_Stat stat;
    if (!physfs->stat(file->path, &stat))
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
    if (physfs->stat(path, &stat) && stat.filetype == PHYSFS_FILETYPE_DIRECTORY)
        physfs->enumerate(path, physfs_visit, tally);
    else
        tally->count += ends_with(name, tally->suffix);
    return PHYSFS_ENUM_OK;
}

static size_t physfs_count(void *mounted, const char *suffix)
{
    (void)mounted;
    Tally tally = {suffix, 0};
    physfs->enumerate("", physfs_visit, &tally);
    return tally.count;
}

static void write_in(const char *folder)
{
    if (!physfs->getWriteDir() && !physfs->setWriteDir(folder))
        die("PhysicsFS cannot write in %s", folder);
}

/* Its close waits for the drive. Only the drop-in's file appears whole. */
static void physfs_save(void *mounted, const GameFile *file, const void *data)
{
    write_in(mounted);
    PHYSFS_File *save = physfs->openWrite(file->path);
    if (!save || physfs->writeBytes(save, data, file->size) != (PHYSFS_sint64)file->size ||
        !physfs->close(save))
        die("PhysicsFS cannot save %s", file->path);
}

static void physfs_log(void *mounted, const char *path, const char *lines, size_t line_count)
{
    write_in(mounted);
    PHYSFS_File *log = physfs->openAppend(path);
    if (!log)
        die("PhysicsFS cannot open %s", path);
    for (size_t i = 0; i < line_count; i++)
        if (physfs->writeBytes(log, lines + i * LOG_LINE_BYTES, LOG_LINE_BYTES) != LOG_LINE_BYTES ||
            !physfs->flush(log))
            die("PhysicsFS cannot add to %s", path);
    if (!physfs->close(log))
        die("PhysicsFS cannot close %s", path);
}

#define PHYSFS_CALLS                                                                               \
    .unmount = physfs_unmount, .look_up = physfs_look_up, .count = physfs_count,                   \
    .save = physfs_save, .log = physfs_log, .open = physfs_open, .close = physfs_close,            \
    .read_at = physfs_read_at, .start_buffering = physfs_start_buffering,                          \
    .read_next = physfs_read_next

const Reader physfs_reader = {"PhysicsFS", physfs_mount, PHYSFS_CALLS};
const Reader drop_in_reader = {"the drop-in", drop_in_mount, PHYSFS_CALLS};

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
