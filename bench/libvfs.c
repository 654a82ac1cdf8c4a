/* libvfs as a Reader, through the device list "default". */
#include "bench.h"
#include "vfs_crypto.h"
#include "vfs_pak.h"

#include <unistd.h>

static Vfs *vfs;

Vfs *fresh_vfs(void)
{
    Vfs *fresh = NULL;
    must(vfs_create(NULL, &fresh));
    must(vfs_check(fresh, NULL, NULL)); /* loads the optional plugins */
    return fresh;
}

void libvfs_start(void)
{
    vfs = fresh_vfs();
    if (access(KEY_FILE, F_OK) != 0)
        must(vfs_make_key(vfs, KEY_FILE, NULL));
    must(vfs_set_option(vfs, "crypto", "key_file", KEY_FILE));
}

Vfs *shared_vfs(void)
{
    return vfs;
}

void write_through(Vfs *own, const char *devices, const char *path, const void *data, size_t size)
{
    VfsFile *file = NULL;
    must(vfs_open(own, devices, path, VFS_WRITE | VFS_NO_SYNC, &file));
    must(vfs_write(file, data, size));
    must(vfs_close(file));
}

void write_file(const char *folder, const char *path, const void *data, size_t size)
{
    char full[2 * VFS_MAX_PATH_BYTES];
    (void)snprintf(full, sizeof full, "%s/%s", folder, path);
    write_through(vfs, "disk", full, data, size);
}

void pack_by_default(Vfs *own, const char *source, const char *output, const char *base)
{
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = source,
                              .output = output,
                              .bases = &base,
                              .base_count = base != NULL};
    must(vfs_pack(own, &options, NULL));
}

static void *libvfs_mount(const char *source)
{
    VfsMount *mount = NULL;
    must(vfs_mount(vfs, source, NULL, &mount));
    return mount;
}

static void libvfs_unmount(void *mounted)
{
    must(vfs_unmount(vfs, mounted));
}

static void *libvfs_open(void *mounted, const GameFile *file)
{
    (void)mounted;
    VfsFile *opened = NULL;
    must(vfs_open(vfs, NULL, file->path, VFS_READ, &opened));
    return opened;
}

static void libvfs_close(void *opened)
{
    must(vfs_close(opened));
}

static void libvfs_read_next(void *opened, void *buffer, size_t size)
{
    must(vfs_read(opened, buffer, size, NULL));
}

static void libvfs_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    must(vfs_seek(opened, (int64_t)offset, SEEK_SET));
    libvfs_read_next(opened, buffer, size);
}

static void libvfs_look_up(void *mounted, const GameFile *file)
{
    (void)mounted;
    VfsStat stat;
    must(vfs_stat(vfs, NULL, file->path, &stat));
    if (stat.kind != VFS_KIND_FILE)
        die("%s is not a file", file->path);
}

static VfsStatus count_file(void *count, const char *path, VfsKind kind)
{
    (void)path;
    *(size_t *)count += kind == VFS_KIND_FILE;
    return VFS_OK;
}

static size_t libvfs_count(void *mounted, const char *suffix)
{
    (void)mounted;
    size_t count = 0;
    if (!suffix[0]) {
        must(vfs_walk(vfs, NULL, "", count_file, &count));
        return count;
    }
    char pattern[NAME_BYTES];
    VfsListing matches;
    (void)snprintf(pattern, sizeof pattern, "**/*%s", suffix);
    must(vfs_glob(vfs, NULL, pattern, &matches));
    count = matches.count;
    vfs_listing_free(&matches);
    return count;
}

static void libvfs_write(void *mounted, const GameFile *file, const void *data)
{
    (void)mounted;
    write_through(vfs, NULL, file->path, data, file->size);
}

static void libvfs_save(void *mounted, const GameFile *file, const void *data)
{
    (void)mounted;
    must(vfs_save(vfs, NULL, file->path, data, file->size));
}

const Reader libvfs_reader = {.name = "libvfs",
                              .mount = libvfs_mount,
                              .unmount = libvfs_unmount,
                              .look_up = libvfs_look_up,
                              .count = libvfs_count,
                              .write = libvfs_write,
                              .save = libvfs_save,
                              .open = libvfs_open,
                              .close = libvfs_close,
                              .read_at = libvfs_read_at,
                              .read_next = libvfs_read_next};
