/* Open files, and changes to the write folder. */
#include "drop_in.h"

typedef struct File {
    PHYSFS_File handle;
    struct File *next;
    PHYSFS_Io *io;
    Mount *mount;
    bool is_written;
} File;

static File *open_files;

PHYSFS_Io *io_of_file(PHYSFS_File *file)
{
    const File *opened = file->opaque;
    return opened->io;
}

static bool is_written(PHYSFS_File *handle)
{
    const File *file = handle->opaque;
    return file->is_written;
}

/* ---- Opening and closing ---- */

typedef PHYSFS_Io *OpenFunction(void *archive, const char *path);

/* The record is made first, since closing a written file for want of one would commit it. */
static PHYSFS_File *open_in_mount(Mount *mount, OpenFunction *open, const char *inner_path)
{
    File *file = allocate(sizeof *file);
    if (!file)
        return NULL;
    file->io = open(mount->archive, inner_path);
    if (!file->io) {
        release(file);
        return NULL;
    }
    file->handle.opaque = file;
    file->mount = mount;
    file->is_written = mount == write_folder;
    file->next = open_files;
    open_files = file;
    mount->open_files++;
    return &file->handle;
}

/* After these, a lower mount would give a file that the game did not mean. */
static bool ends_search(PHYSFS_ErrorCode code)
{
    return code == PHYSFS_ERR_CORRUPT || code == PHYSFS_ERR_IO || code == PHYSFS_ERR_OUT_OF_MEMORY;
}

PHYSFS_File *PHYSFS_openRead(const char *filename)
{
    HOLD_LOCK();
    char path[VFS_MAX_PATH_BYTES];
    if (!clean_path(filename, path))
        return NULL;
    if (!search_path)
        return fail_null(PHYSFS_ERR_NOT_FOUND);
    for (Mount *mount = search_path; mount; mount = mount->next) {
        char inner[VFS_MAX_PATH_BYTES];
        *inner = '\0';
        /* In PhysicsFS the empty path is the root of every mount, wherever that is mounted. */
        if (*path && !existing_path_in_mount(mount, path, inner))
            continue;
        PHYSFS_File *file = open_in_mount(mount, mount->archiver->openRead, inner);
        if (file || ends_search(current_error()))
            return file;
    }
    return NULL;
}

static bool path_in_write_folder(const char *typed, char *out)
{
    char path[VFS_MAX_PATH_BYTES];
    if (!clean_path(typed, path))
        return false;
    if (!write_folder)
        return fail(PHYSFS_ERR_NO_WRITE_DIR);
    return path_in_mount(write_folder, path, out);
}

static PHYSFS_File *open_to_write(const char *typed, OpenFunction *open)
{
    HOLD_LOCK();
    char path[VFS_MAX_PATH_BYTES];
    if (!path_in_write_folder(typed, path))
        return NULL;
    return open_in_mount(write_folder, open, path);
}

PHYSFS_File *PHYSFS_openWrite(const char *filename)
{
    return open_to_write(filename, folder_archiver.openWrite);
}

PHYSFS_File *PHYSFS_openAppend(const char *filename)
{
    return open_to_write(filename, folder_archiver.openAppend);
}

static bool close_file(File **link)
{
    File *file = *link;
    *link = file->next;
    file->mount->open_files--;
    bool is_saved = stream_close(file->io);
    release(file);
    return is_saved;
}

int PHYSFS_close(PHYSFS_File *handle)
{
    HOLD_LOCK();
    for (File **link = &open_files; *link; link = &(*link)->next) {
        if (&(*link)->handle == handle)
            return close_file(link);
    }
    return fail(PHYSFS_ERR_INVALID_ARGUMENT);
}

bool close_all_files(void)
{
    bool are_saved = true;
    while (open_files) {
        if (!close_file(&open_files))
            are_saved = false;
    }
    return are_saved;
}

/* ---- Reading and writing ---- */

static bool check_transfer(PHYSFS_File *handle, PHYSFS_uint64 size, bool writes)
{
    if (size > PTRDIFF_MAX)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    if (is_written(handle) != writes)
        return fail(writes ? PHYSFS_ERR_OPEN_FOR_READING : PHYSFS_ERR_OPEN_FOR_WRITING);
    return true;
}

PHYSFS_sint64 PHYSFS_readBytes(PHYSFS_File *handle, void *buffer, PHYSFS_uint64 len)
{
    if (!check_transfer(handle, len, false))
        return -1;
    PHYSFS_Io *io = io_of_file(handle);
    return len == 0 ? 0 : io->read(io, buffer, len);
}

PHYSFS_sint64 PHYSFS_writeBytes(PHYSFS_File *handle, const void *buffer, PHYSFS_uint64 len)
{
    if (!check_transfer(handle, len, true))
        return -1;
    PHYSFS_Io *io = io_of_file(handle);
    return len == 0 ? 0 : io->write(io, buffer, len);
}

PHYSFS_sint64 PHYSFS_read(PHYSFS_File *handle, void *buffer, PHYSFS_uint32 objSize,
                          PHYSFS_uint32 objCount)
{
    PHYSFS_sint64 bytes = PHYSFS_readBytes(handle, buffer, (PHYSFS_uint64)objSize * objCount);
    return bytes <= 0 ? bytes : bytes / objSize;
}

PHYSFS_sint64 PHYSFS_write(PHYSFS_File *handle, const void *buffer, PHYSFS_uint32 objSize,
                           PHYSFS_uint32 objCount)
{
    PHYSFS_sint64 bytes = PHYSFS_writeBytes(handle, buffer, (PHYSFS_uint64)objSize * objCount);
    return bytes <= 0 ? bytes : bytes / objSize;
}

PHYSFS_sint64 PHYSFS_tell(PHYSFS_File *handle)
{
    PHYSFS_Io *io = io_of_file(handle);
    return io->tell(io);
}

int PHYSFS_seek(PHYSFS_File *handle, PHYSFS_uint64 pos)
{
    PHYSFS_Io *io = io_of_file(handle);
    return io->seek(io, pos);
}

PHYSFS_sint64 PHYSFS_fileLength(PHYSFS_File *handle)
{
    PHYSFS_Io *io = io_of_file(handle);
    return io->length(io);
}

int PHYSFS_eof(PHYSFS_File *handle)
{
    if (is_written(handle) || loose_has_more(io_of_file(handle)))
        return false;
    PHYSFS_sint64 length = PHYSFS_fileLength(handle);
    return length >= 0 && PHYSFS_tell(handle) >= length;
}

/* Small reads are buffered in any case. */
int PHYSFS_setBuffer(PHYSFS_File *handle, PHYSFS_uint64 bufsize)
{
    if (bufsize > PTRDIFF_MAX)
        return fail(PHYSFS_ERR_OUT_OF_MEMORY);
    return !is_written(handle) || writer_set_buffer(io_of_file(handle), (size_t)bufsize);
}

int PHYSFS_flush(PHYSFS_File *handle)
{
    PHYSFS_Io *io = io_of_file(handle);
    return !is_written(handle) || io->flush(io);
}

/* ---- The write folder ---- */

int PHYSFS_delete(const char *filename)
{
    HOLD_LOCK();
    char path[VFS_MAX_PATH_BYTES];
    return path_in_write_folder(filename, path) &&
           folder_archiver.remove(write_folder->archive, path);
}

static bool ensure_folder(const char *path)
{
    PHYSFS_Stat facts;
    /* With a file in the way PhysicsFS fails, but sets no error code. */
    if (folder_archiver.stat(write_folder->archive, path, &facts))
        return facts.filetype == PHYSFS_FILETYPE_DIRECTORY;
    return folder_archiver.mkdir(write_folder->archive, path);
}

int PHYSFS_mkdir(const char *dirName)
{
    HOLD_LOCK();
    char path[VFS_MAX_PATH_BYTES];
    if (!path_in_write_folder(dirName, path))
        return false;
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!ensure_folder(path))
            return false;
        *slash = '/';
    }
    return ensure_folder(path);
}
