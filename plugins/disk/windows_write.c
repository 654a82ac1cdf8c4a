/* Atomic replacement: write a new file beside the target, sync it, rename it over the target, and
 * sync that. */
#include "windows_disk.h"

#include <aclapi.h>

#define KEPT_FLAGS                                                                                 \
    (FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED)

typedef struct Replacement {
    Place target;
    HANDLE old; /* with VFS_IF_UNCHANGED, the file as it was found, while nothing else can be it */
    bool had_old;
    bool is_in_place;
    uint64_t old_stamp;
} Replacement;

static bool is_synced(const VfsHandle *file)
{
    return !(file->mode & VFS_NO_SYNC);
}

static bool is_checked(const VfsHandle *file)
{
    return (file->mode & VFS_IF_UNCHANGED) && !(file->mode & VFS_CREATE_ONLY);
}

static DWORD open_stamped(const Place *place, HANDLE *out, uint64_t *stamp)
{
    Attributes attributes;
    DWORD error = place_open(place, GENERIC_READ, out);
    if (error == 0 && (error = attributes_of(*out, &attributes)) == 0)
        *stamp = file_stamp(&attributes);
    return error;
}

static DWORD check_target(const VfsHandle *file, Place *target)
{
    DWORD error = place_inspect(file->layer->state, target);
    if (error != 0 || !target->is_taken)
        return error;
    if ((target->flags & FILE_ATTRIBUTE_DIRECTORY) && !target->is_link)
        return OUR_ERROR_IS_FOLDER;
    if (file->mode & VFS_CREATE_ONLY)
        return ERROR_ALREADY_EXISTS;
    return target->flags & FILE_ATTRIBUTE_READONLY ? ERROR_ACCESS_DENIED : 0;
}

static DWORD inspect_target(void *context)
{
    const VfsHandle *file = context;
    Replacement *replacement = ((DiskFile *)file->state)->replacement;
    Place *target = &replacement->target;
    DWORD error = check_target(file, target);
    replacement->had_old = target->is_taken;
    if (error != 0 || !target->is_taken || target->is_link || !is_checked(file))
        return error;
    return open_stamped(target, &replacement->old, &replacement->old_stamp);
}

/* Writing to a link replaces the file that it leads to, and leaves the link. */
static VfsStatus find_target(VfsHandle *file, const char *path, Place *target)
{
    const Disk *disk = file->layer->state;
    VfsStatus status = place_find(
        disk, path, is_synced(file) ? MISSING_IS_MADE_AND_SYNCED : MISSING_IS_MADE, target);
    if (status == VFS_OK)
        status = host_error(disk, names_locked(disk, inspect_target, file), path);
    if (status != VFS_OK || !target->is_link)
        return status;

    Attributes attributes;
    DWORD error = path_resolve(disk, path, target->path, &attributes);
    if (error_means_absent(error))
        return vfs_fail(file->host, VFS_ERROR_BAD_PATH, "is a dangling link");
    status =
        error ? host_error(disk, error, path) : file_check_kind(disk, file_facts(&attributes).kind);
    if (status != VFS_OK)
        return status;
    const wchar_t *name = wcsrchr(target->path, L'\\') + 1;
    target->folder_units = (size_t)(name - target->path);
    if (target->folder_units + MAX_PATH >= VFS_WIDE_PATH_UNITS ||
        !WideCharToMultiByte(CP_UTF8, 0, name, -1, target->name, sizeof target->name, NULL, NULL))
        return host_error(disk, ERROR_INSUFFICIENT_BUFFER, path);
    return host_error(disk, names_locked(disk, inspect_target, file), path);
}

/* Who may use the new file. */
typedef struct Rights {
    SECURITY_ATTRIBUTES attributes;
    void *of_old_file; /* for LocalFree */
    SECURITY_DESCRIPTOR own;
    union {
        ACL list;
        char room[sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
    } allowed;
} Rights;

static DWORD allow_only_this_user(Rights *rights)
{
    union {
        TOKEN_USER user;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } answer;
    HANDLE token = NULL;
    DWORD bytes = 0;
    ACL *list = &rights->allowed.list;
    DWORD error = error_unless(
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
        GetTokenInformation(token, TokenUser, &answer, sizeof answer, &bytes) &&
        InitializeAcl(list, sizeof rights->allowed, ACL_REVISION) &&
        AddAccessAllowedAce(list, ACL_REVISION, FILE_ALL_ACCESS, answer.user.User.Sid) &&
        InitializeSecurityDescriptor(&rights->own, SECURITY_DESCRIPTOR_REVISION) &&
        SetSecurityDescriptorDacl(&rights->own, TRUE, list, FALSE) &&
        SetSecurityDescriptorControl(&rights->own, SE_DACL_PROTECTED, SE_DACL_PROTECTED));
    descriptor_close(&token);
    rights->attributes.lpSecurityDescriptor = &rights->own;
    return error;
}

/* FAT has no access lists, so a failure does not stop the save. */
static void allow_as_before(const Place *target, Rights *rights)
{
    HANDLE old = NULL;
    if (target->is_taken && place_open(target, READ_CONTROL, &old) == 0 &&
        GetSecurityInfo(old, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, NULL, NULL,
                        &rights->of_old_file) == ERROR_SUCCESS)
        rights->attributes.lpSecurityDescriptor = rights->of_old_file;
    descriptor_close(&old);
}

/* A target's few possible temporary names are always the same, so its next writer finds what a
 * killed one left. */
static DWORD create_temporary(const Place *target, Rights *rights, HANDLE *out)
{
    for (int writer = 0; writer < MAX_WRITERS; writer++) {
        char name[TEMPORARY_NAME_BYTES];
        wchar_t path[VFS_WIDE_PATH_UNITS];
        WIN32_FIND_DATAW entry;
        temporary_name(target->name, writer, name);
        DWORD error = place_sibling(target, "", name, path);
        if (error != 0)
            return error;
        temporary_remove_if_abandoned(path);
        HANDLE made =
            CreateFileW(path, GENERIC_WRITE | FILE_READ_ATTRIBUTES | DELETE, SHARE_ALL,
                        &rights->attributes, CREATE_NEW, target->flags & KEPT_FLAGS, NULL);
        if ((error = error_unless(is_handle(made))) == 0)
            *out = made;
        /* The name of a file that awaits its deletion is refused as if for lack of rights. */
        bool is_taken =
            error == ERROR_FILE_EXISTS || error == ERROR_SHARING_VIOLATION ||
            error == ERROR_DELETE_PENDING ||
            (error == ERROR_ACCESS_DENIED && (entry_find(path, &entry) == 0 || writer == 0));
        if (!is_taken)
            return error;
    }
    return OUR_ERROR_LOCKED;
}

VfsStatus disk_open_for_writing(VfsHandle *file, const char *path)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    if (!(state->replacement = vfs_allocate_zeroed(file->host, 1, sizeof(Replacement))))
        return VFS_ERROR_NO_MEMORY;
    if (path[0] && path[strlen(path) - 1] == '/')
        return VFS_ERROR_IS_FOLDER;
    Place *target = &state->replacement->target;
    VfsStatus status = find_target(file, path, target);
    if (status != VFS_OK)
        return status;

    Rights rights = {.attributes.nLength = sizeof rights.attributes};
    DWORD error = 0;
    if (file->mode & VFS_PRIVATE)
        error = allow_only_this_user(&rights);
    else
        allow_as_before(target, &rights);
    if (error == 0)
        error = create_temporary(target, &rights, &state->descriptor);
    LocalFree(rights.of_old_file);
    /* A link may have taken a folder's place meanwhile. Now none can: it has an open file in it. */
    if (error == 0)
        error = root_check_inside(disk, state->descriptor);
    return host_error(disk, error, path);
}

VfsStatus file_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    const DiskFile *state = file->state;
    for (size_t done = 0; done < size;) {
        OVERLAPPED position = at_offset(offset + done);
        size_t part_bytes = size - done < MAX_TRANSFER_BYTES ? size - done : MAX_TRANSFER_BYTES;
        DWORD count = 0;
        DWORD error = error_unless(WriteFile(state->descriptor, (const char *)buffer + done,
                                             (DWORD)part_bytes, &count, &position));
        if (error != 0 || count == 0)
            return host_error(file->layer->state, error ? error : ERROR_DISK_FULL, NULL);
        done += count;
    }
    return VFS_OK;
}

VfsStatus file_sync(VfsHandle *file)
{
    const DiskFile *state = file->state;
    return host_error(file->layer->state,
                      error_unless(!is_synced(file) || FlushFileBuffers(state->descriptor)), NULL);
}

/* An editor that has the file counts as a change. None can start while names are locked. */
static DWORD check_unchanged(Replacement *replacement)
{
    const Place *target = &replacement->target;
    if (target->is_taken != replacement->had_old)
        return OUR_ERROR_CHANGED;
    HANDLE now = NULL;
    uint64_t stamp = 0;
    DWORD error = target->is_taken ? open_stamped(target, &now, &stamp) : 0;
    if (error == 0 && now && (stamp != replacement->old_stamp || !file_lock(now)))
        error = OUR_ERROR_CHANGED;
    if (error == 0 && now)
        file_unlock(now);
    descriptor_close(&now);
    descriptor_close(&replacement->old); /* or it would count as a reader */
    return error;
}

static DWORD put_in_place(void *context)
{
    const VfsHandle *file = context;
    const DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    DWORD error = check_target(file, &replacement->target);
    if (error == 0 && is_checked(file))
        error = check_unchanged(replacement);
    if (error == 0)
        error = place_fill(&replacement->target, state->descriptor);
    replacement->is_in_place = error == 0;
    return error == ERROR_ALREADY_EXISTS && is_checked(file) ? OUR_ERROR_CHANGED : error;
}

VfsStatus replacement_commit(VfsHandle *file)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    VfsStatus status = file_sync(file);
    if (status != VFS_OK)
        return status;
    DWORD error = names_locked(disk, put_in_place, file);
    if (error_means_absent(error))
        return vfs_fail(file->host, VFS_ERROR_IO, "its folder was removed while it was written");
    if (error != 0)
        return host_error(disk, error, NULL);
    status = file_sync(file);             /* which takes its new name to the drive too */
    descriptor_close(&state->descriptor); /* most programs cannot open it until then */
    if (status == VFS_OK && is_synced(file))
        place_sync_folder(&state->replacement->target);
    return explain_unsynced(disk, status);
}

void disk_close(VfsHandle *file)
{
    DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    if (state->mapping)
        UnmapViewOfFile(state->mapping);
    if (state->edit.path)
        edit_close(file);
    if (replacement && state->descriptor && !replacement->is_in_place)
        (void)file_delete(state->descriptor);
    if (replacement)
        descriptor_close(&replacement->old);
    descriptor_close(&state->descriptor);
    file->host->release(file->host, replacement);
    *state = (DiskFile){0};
}
