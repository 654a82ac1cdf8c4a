/* Atomic replacement: write a new file beside the target, sync it, rename it over the target, and
 * sync that. */
#include "windows_disk.h"

#define KEPT_FLAGS                                                                                 \
    (FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED |          \
     FILE_ATTRIBUTE_ENCRYPTED)

typedef struct Replacement {
    Place target;
    HANDLE old; /* with VFS_IF_UNCHANGED, the file as it was found, while nothing else can be it */
    bool had_old;
    bool is_in_place;
    uint64_t old_stamp;
    bool has_old_digest; /* since the stamp is weak */
    uint64_t old_digest;
} Replacement;

static DWORD digest_of(HANDLE file, uint64_t *out)
{
    char bytes[COPY_BYTES];
    DWORD count = 0;
    *out = 1;
    do {
        if (!ReadFile(file, bytes, sizeof bytes, &count, NULL))
            return error_unless(false);
        *out = digest_bytes(*out, bytes, count);
    } while (count > 0);
    return 0;
}

static DWORD hold_old(Replacement *replacement)
{
    Attributes attributes;
    DWORD error = place_open(&replacement->target, GENERIC_READ, &replacement->old);
    if (error == 0)
        error = attributes_of(replacement->old, &attributes);
    if (error != 0)
        return error;
    replacement->old_stamp = file_stamp(&attributes);
    replacement->has_old_digest = file_stamp_is_weak(&attributes);
    return replacement->has_old_digest ? digest_of(replacement->old, &replacement->old_digest) : 0;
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
    if (error != 0 || !target->is_taken || target->is_link || !must_be_unchanged(file))
        return error;
    return hold_old(replacement);
}

/* Writing to a link replaces the file that it leads to, and leaves the link. */
static VfsStatus find_target(VfsHandle *file, const char *path, Place *target)
{
    const Disk *disk = file->layer->state;
    VfsStatus status = place_find(
        disk, path, is_synced(file) ? MISSING_IS_MADE_AND_SYNCED : MISSING_IS_MADE, target);
    if (status == VFS_OK)
        status = creation_error(disk, names_locked(disk, inspect_target, file), target, path);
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
    return creation_error(disk, names_locked(disk, inspect_target, file), target, path);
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

    Rights rights;
    DWORD error = rights_choose(target, file->mode & VFS_PRIVATE, &rights);
    if (error == 0)
        error = create_temporary(target, &rights, &state->descriptor);
    LocalFree(rights.of_old_file);
    /* A link may have taken a folder's place meanwhile. Now none can: it has an open file in it. */
    if (error == 0)
        error = root_check_inside(disk, state->descriptor);
    return creation_error(disk, error, target, path);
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
static DWORD compare_with_old(const Replacement *replacement, HANDLE now)
{
    Attributes attributes;
    DWORD error = attributes_of(now, &attributes);
    if (error != 0)
        return error;
    if (file_stamp(&attributes) != replacement->old_stamp || !file_lock(now))
        return OUR_ERROR_CHANGED;
    file_unlock(now);
    if (!replacement->has_old_digest)
        return 0;
    uint64_t digest = 0;
    error = digest_of(now, &digest);
    return error == 0 && digest != replacement->old_digest ? OUR_ERROR_CHANGED : error;
}

static DWORD check_unchanged(Replacement *replacement)
{
    const Place *target = &replacement->target;
    if (target->is_taken != replacement->had_old)
        return OUR_ERROR_CHANGED;
    if (!target->is_taken)
        return 0;
    HANDLE now = NULL;
    DWORD error = place_open(target, GENERIC_READ, &now);
    if (error == 0)
        error = compare_with_old(replacement, now);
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
    if (error == 0 && must_be_unchanged(file))
        error = check_unchanged(replacement);
    if (error == 0 && !(file->mode & VFS_PRIVATE))
        rights_copy(&replacement->target, state->descriptor);
    if (error == 0)
        error = place_fill(&replacement->target, state->descriptor);
    replacement->is_in_place = error == 0;
    return error == ERROR_ALREADY_EXISTS && must_be_unchanged(file) ? OUR_ERROR_CHANGED : error;
}

VfsStatus replacement_commit(VfsHandle *file)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    VfsStatus status = file_sync(file);
    if (status != VFS_OK)
        return status;
    DWORD error = names_locked(disk, put_in_place, file);
    if (error != 0)
        return creation_error(disk, error, &state->replacement->target, NULL);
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
}
