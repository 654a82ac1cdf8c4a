/* vfs_flush as a Reader, and the system calls for the same job. */
#include "matrix.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void libvfs_log(void *mounted, const char *path, const char *lines, size_t line_count)
{
    (void)mounted;
    VfsFile *log = NULL;
    must(vfs_open(shared_vfs(), NULL, path, VFS_APPEND, &log));
    for (size_t i = 0; i < line_count; i++) {
        must(vfs_write(log, lines + i * LOG_LINE_BYTES, LOG_LINE_BYTES));
        must(vfs_flush(log));
    }
    must(vfs_close(log));
}

static void libvfs_save_in_halves(void *mounted, const GameFile *file, const void *data)
{
    (void)mounted;
    size_t half = file->size / 2;
    VfsFile *save = NULL;
    must(vfs_open(shared_vfs(), NULL, file->path, VFS_WRITE, &save));
    must(vfs_write(save, data, half));
    must(vfs_flush(save));
    must(vfs_write(save, (const char *)data + half, file->size - half));
    must(vfs_close(save));
}

/* Only the close waits for the drive. */
static void append(const char *path, const char *pieces, size_t piece_bytes, size_t count)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    for (size_t i = 0; i < count; i++)
        if (write(descriptor, pieces + i * piece_bytes, piece_bytes) != (ssize_t)piece_bytes)
            die("cannot add to %s", path);
    if (fsync(descriptor) != 0 || close(descriptor) != 0)
        die("cannot close %s", path);
}

static void syscall_log(void *mounted, const char *path, const char *lines, size_t line_count)
{
    append(host_path(mounted, path), lines, LOG_LINE_BYTES, line_count);
}

/* As a flush does, this makes sure that no other program has moved the end, that a network share
 * has taken the line, and that the file still has its name. */
static bool add_checked_line(int descriptor, const char *path, const char *line, size_t offset)
{
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && opened.st_size == (off_t)offset &&
           write(descriptor, line, LOG_LINE_BYTES) == LOG_LINE_BYTES &&
           close(dup(descriptor)) == 0 && stat(path, &named) == 0 && named.st_ino == opened.st_ino;
}

static void checked_log(void *mounted, const char *name, const char *lines, size_t line_count)
{
    char path[2 * VFS_MAX_PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s/%s", current_folder(), host_path(mounted, name));
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    for (size_t at = 0; at < line_count * LOG_LINE_BYTES; at += LOG_LINE_BYTES)
        if (descriptor < 0 || !add_checked_line(descriptor, path, lines + at, at))
            die("cannot add to %s", path);
    if (fsync(descriptor) != 0 || close(descriptor) != 0)
        die("cannot close %s", path);
}

static void syscall_save_in_halves(void *mounted, const GameFile *file, const void *data)
{
    size_t half = file->size / 2;
    syscall_reader.save(mounted, &(GameFile){.path = file->path, .size = half}, data);
    append(host_path(mounted, file->path), (const char *)data + half, file->size - half, 1);
}

const Reader libvfs_flushing_reader = {"libvfs", stack_mount, stack_unmount,
                                       .save = libvfs_save_in_halves, .log = libvfs_log};
const Reader syscall_flushing_reader = {"system calls", folder_mount, free,
                                        .save = syscall_save_in_halves, .log = syscall_log};
const Reader checked_log_reader = {"system calls plus the checks", folder_mount, free,
                                   .log = checked_log};
