/* Editing a file in place. The editor holds the file's lock from open to close. */
#include "disk.h"

VfsStatus edit_check_name(VfsHandle *file)
{
    const DiskFile *state = file->state;
    Attributes opened;
    Attributes named;
    VfsStatus status = file_attributes(file, &opened);
    if (status != VFS_OK)
        return status;
    status = path_stat(file->layer->state, state->edit.path, &named);
    if (status == VFS_ERROR_NOT_FOUND ||
        (status == VFS_OK && file_identity(&opened) != file_identity(&named)))
        return vfs_fail(file->host, VFS_ERROR_BUSY,
                        "another writer replaced or removed it while it was open");
    return status;
}

VfsStatus disk_open_for_editing(VfsHandle *file, const char *path)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    char anchored[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_anchor(disk, path, anchored);
    if (status != VFS_OK)
        return status;
    state->edit.path = vfs_copy_text(disk->host, anchored);
    if (!state->edit.path)
        return VFS_ERROR_NO_MEMORY;
    root_refresh(disk);
    status = edit_open_locked(file, path);
    /* A file that appending creates is written as any new one, and appears at its commit. */
    if (status == VFS_ERROR_NOT_FOUND && (file->mode & VFS_APPEND))
        return VFS_ERROR_UNSUPPORTED;
    if (status != VFS_OK)
        return status;
    Attributes attributes;
    status = file_measure(file, path, &attributes);
    state->edit.kept_size = state->size;
    return status;
}

/* Other programs ignore our lock. Writing where the end used to be would overwrite what they have
 * added, as with `>>` in a shell. */
static VfsStatus check_end_has_not_moved(VfsHandle *file)
{
    const DiskFile *state = file->state;
    Attributes attributes;
    VfsStatus status = file_attributes(file, &attributes);
    if (status == VFS_OK && file_facts(&attributes).size != state->size)
        return changed_by_another(file->host);
    return status;
}

VfsStatus edit_prepare_write(VfsHandle *file, uint64_t end)
{
    DiskFile *state = file->state;
    VfsStatus status = end > state->size ? check_end_has_not_moved(file) : VFS_OK;
    if (status == VFS_OK && end > state->edit.reached_size)
        state->edit.reached_size = end;
    return status;
}

/* An updater syncs what it has added before it makes the older bytes refer to that. From then on,
 * cutting it off could leave them referring to nothing. */
VfsStatus edit_sync(VfsHandle *file)
{
    DiskFile *state = file->state;
    VfsStatus status = file_sync(file);
    if (status == VFS_OK && (file->mode & VFS_UPDATE))
        state->edit.kept_size = state->size;
    return status;
}

VfsStatus edit_commit(VfsHandle *file)
{
    DiskFile *state = file->state;
    VfsStatus status = edit_sync(file);
    if (status != VFS_OK)
        return status;
    root_refresh(file->layer->state);
    status = edit_check_name(file);
    if (status == VFS_OK)
        state->edit.kept_size = state->size;
    return status;
}

bool edit_has_tail(VfsHandle *file)
{
    const DiskFile *state = file->state;
    const Edit *edit = &state->edit;
    if (edit->reached_size <= edit->kept_size)
        return false;
    /* Any size that our writes cannot have given it is another program's work, which stays. */
    uint64_t size = edit->reached_size;
    Attributes attributes;
    if (descriptor_examine(state->descriptor, &attributes))
        size = file_facts(&attributes).size;
    return size > edit->kept_size && size <= edit->reached_size;
}
