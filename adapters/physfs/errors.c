/* Each thread's error code, and what libvfs's and the system's failures are called in PhysicsFS. */
#include "drop_in.h"

#include <errno.h>

static _Thread_local PHYSFS_ErrorCode last_error;

PHYSFS_ErrorCode current_error(void)
{
    return last_error;
}

void PHYSFS_setErrorCode(PHYSFS_ErrorCode code)
{
    if (code != PHYSFS_ERR_OK)
        last_error = code;
}

PHYSFS_ErrorCode PHYSFS_getLastErrorCode(void)
{
    PHYSFS_ErrorCode code = last_error;
    last_error = PHYSFS_ERR_OK;
    return code;
}

const char *PHYSFS_getLastError(void)
{
    PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
    return code == PHYSFS_ERR_OK ? NULL : PHYSFS_getErrorByCode(code);
}

const char *PHYSFS_getErrorByCode(PHYSFS_ErrorCode code)
{
    static const char *const texts[] = {
        [PHYSFS_ERR_OK] = "no error",
        [PHYSFS_ERR_OTHER_ERROR] = "unknown error",
        [PHYSFS_ERR_OUT_OF_MEMORY] = "out of memory",
        [PHYSFS_ERR_NOT_INITIALIZED] = "not initialized",
        [PHYSFS_ERR_IS_INITIALIZED] = "already initialized",
        [PHYSFS_ERR_ARGV0_IS_NULL] = "the program's path is missing",
        [PHYSFS_ERR_UNSUPPORTED] = "unsupported",
        [PHYSFS_ERR_PAST_EOF] = "past end of file",
        [PHYSFS_ERR_FILES_STILL_OPEN] = "files still open",
        [PHYSFS_ERR_INVALID_ARGUMENT] = "invalid argument",
        [PHYSFS_ERR_NOT_MOUNTED] = "not mounted",
        [PHYSFS_ERR_NOT_FOUND] = "not found",
        [PHYSFS_ERR_SYMLINK_FORBIDDEN] = "symbolic links are not permitted",
        [PHYSFS_ERR_NO_WRITE_DIR] = "no write folder is set",
        [PHYSFS_ERR_OPEN_FOR_READING] = "the file is open for reading",
        [PHYSFS_ERR_OPEN_FOR_WRITING] = "the file is open for writing",
        [PHYSFS_ERR_NOT_A_FILE] = "not a file",
        [PHYSFS_ERR_READ_ONLY] = "read-only",
        [PHYSFS_ERR_CORRUPT] = "damaged",
        [PHYSFS_ERR_SYMLINK_LOOP] = "symbolic links form a loop",
        [PHYSFS_ERR_IO] = "input or output failed",
        [PHYSFS_ERR_PERMISSION] = "permission denied",
        [PHYSFS_ERR_NO_SPACE] = "the drive is full",
        [PHYSFS_ERR_BAD_FILENAME] = "the path is not allowed",
        [PHYSFS_ERR_BUSY] = "the file is in use",
        [PHYSFS_ERR_DIR_NOT_EMPTY] = "the folder is not empty",
        [PHYSFS_ERR_OS_ERROR] = "the system refused",
        [PHYSFS_ERR_DUPLICATE] = "it exists already",
        [PHYSFS_ERR_BAD_PASSWORD] = "the password or key is wrong",
        [PHYSFS_ERR_APP_CALLBACK] = "the program's callback failed",
    };
    return (size_t)code < sizeof texts / sizeof *texts ? texts[code] : NULL;
}

static PHYSFS_ErrorCode code_of_status(VfsStatus status)
{
    switch (status) {
    case VFS_ERROR_NOT_FOUND:
    case VFS_ERROR_NOT_FOLDER: return PHYSFS_ERR_NOT_FOUND;
    case VFS_ERROR_IS_FOLDER: return PHYSFS_ERR_NOT_A_FILE;
    case VFS_ERROR_READ_ONLY: return PHYSFS_ERR_READ_ONLY;
    case VFS_ERROR_DENIED: return PHYSFS_ERR_PERMISSION;
    case VFS_ERROR_BAD_PATH: return PHYSFS_ERR_BAD_FILENAME;
    case VFS_ERROR_ARGUMENT: return PHYSFS_ERR_INVALID_ARGUMENT;
    case VFS_ERROR_PLUGIN:
    case VFS_ERROR_UNSUPPORTED:
    case VFS_ERROR_FORMAT: return PHYSFS_ERR_UNSUPPORTED;
    case VFS_ERROR_DAMAGED: return PHYSFS_ERR_CORRUPT;
    case VFS_ERROR_IO:
    case VFS_ERROR_TIMEOUT: return PHYSFS_ERR_IO;
    case VFS_ERROR_NO_SPACE: return PHYSFS_ERR_NO_SPACE;
    case VFS_ERROR_NO_MEMORY: return PHYSFS_ERR_OUT_OF_MEMORY;
    case VFS_ERROR_BUSY: return PHYSFS_ERR_BUSY;
    case VFS_ERROR_KEY: return PHYSFS_ERR_BAD_PASSWORD;
    default: return PHYSFS_ERR_OTHER_ERROR;
    }
}

bool succeeded(VfsStatus status)
{
    return status == VFS_OK || fail(code_of_status(status));
}

bool fail_with_errno(void)
{
    switch (errno) {
    case ENOENT:
    case ENOTDIR: return fail(PHYSFS_ERR_NOT_FOUND);
    case EACCES:
    case EPERM: return fail(PHYSFS_ERR_PERMISSION);
#ifdef EDQUOT
    case EDQUOT:
#endif
    case ENOSPC: return fail(PHYSFS_ERR_NO_SPACE);
    case EISDIR: return fail(PHYSFS_ERR_NOT_A_FILE);
    case ETXTBSY:
    case EBUSY: return fail(PHYSFS_ERR_BUSY);
    case EIO: return fail(PHYSFS_ERR_IO);
    case ELOOP: return fail(PHYSFS_ERR_SYMLINK_LOOP);
    case ENAMETOOLONG: return fail(PHYSFS_ERR_BAD_FILENAME);
    case ENOMEM: return fail(PHYSFS_ERR_OUT_OF_MEMORY);
    case ENOTEMPTY: return fail(PHYSFS_ERR_DIR_NOT_EMPTY);
    case EROFS: return fail(PHYSFS_ERR_READ_ONLY);
    default: return fail(PHYSFS_ERR_OS_ERROR);
    }
}
