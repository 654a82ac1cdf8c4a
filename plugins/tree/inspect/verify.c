/* vfs_verify: reads every file of an archive, and has its device check the other bytes. */
#include "../device/device.h"
#include "inspect.h"

#include <stdlib.h>
#include <string.h>

#define VERIFY_BUFFER_BYTES ((size_t)4 << 20)

typedef struct StoredFile {
    char *path;
    VfsPosition position;
} StoredFile;

typedef struct Verification {
    Layer *top;
    StoredFile *files;
    size_t count;
    size_t capacity;
} Verification;

static VfsStatus note_file(void *context, const char *path, const VfsEntry *entry)
{
    Verification *verification = context;
    Layer *top = verification->top;
    if (entry->kind != VFS_KIND_FILE)
        return VFS_OK;
    if (!VFS_RESERVE(&top->vfs->host, verification->files, verification->capacity,
                     verification->count + 1))
        return VFS_ERROR_NO_MEMORY;
    StoredFile *file = &verification->files[verification->count++];
    if (layer_position(top, path, &file->position) != VFS_OK)
        error_reset(); /* reading it will say what is wrong */
    file->path = memory_copy_text(top->vfs, path);
    return file->path ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static int compare_files(const void *left_file, const void *right_file)
{
    const StoredFile *left = left_file;
    const StoredFile *right = right_file;
    int order = vfs_compare_positions(left->position, right->position);
    return order != 0 ? order : strcmp(left->path, right->path);
}

static VfsStatus read_through(Layer *top, const char *path, void *buffer)
{
    VfsHandle *file = NULL;
    VfsStatus status = handle_open(&top->public, path, VFS_READ, &file);
    handle_defer_checks(file, true);
    size_t got = VERIFY_BUFFER_BYTES;
    for (uint64_t offset = 0; status == VFS_OK && got == VERIFY_BUFFER_BYTES; offset += got)
        status = handle_read(file, offset, buffer, VERIFY_BUFFER_BYTES, &got);
    handle_close(file);
    return explain(status, "%s", path);
}

/* In storage order, so that a server is asked for long ranges and a solid block is decoded once. */
static VfsStatus read_every_file(Layer *top, void *buffer, bool *cannot_be_listed)
{
    Verification verification = {.top = top};
    VfsStatus status = listing_walk(&top->public, "", note_file, &verification);
    *cannot_be_listed = status == VFS_ERROR_UNSUPPORTED;
    if (status == VFS_OK && verification.count > 0)
        qsort(verification.files, verification.count, sizeof(StoredFile), compare_files);
    for (size_t i = 0; i < verification.count; i++) {
        if (status == VFS_OK)
            status = read_through(top, verification.files[i].path, buffer);
        memory_free(top->vfs, verification.files[i].path);
    }
    memory_free(top->vfs, verification.files);
    return status;
}

/* Each archive is checked by itself, so that a file hidden by another archive's is checked too.
 * Reading the files names the one that is damaged, and checks the filters above the archive. */
static VfsStatus verify_layer(Layer *top, void *buffer)
{
    Layer *archive = top->archive;
    bool checks_itself = archive && archive->table->verify;
    bool can_be_read = base_count(top) == 0;
    bool cannot_be_listed = false;
    if (archive)
        archive->public.is_being_verified = true;
    VfsStatus status = can_be_read ? read_every_file(top, buffer, &cannot_be_listed) : VFS_OK;
    if (checks_itself && (status == VFS_OK || cannot_be_listed))
        return archive->table->verify(&archive->public);
    Layer *bottom = layer_bottom(top);
    if (status != VFS_OK || archive || !has_own_overlay(bottom))
        return explain(status, "%s", top->label);
    const Overlay *overlay = *overlay_slot(bottom); /* nobody else has this stack */
    for (size_t i = 0; i < overlay->member_count && status == VFS_OK; i++)
        status = verify_layer(overlay_member(overlay, TRAIT_SEARCHED, i)->layer, buffer);
    return status;
}

static VfsStatus verify_source(Vfs *vfs, const char *devices, const char *source, bool checks_trust)
{
    error_reset();
    Layer *top = NULL;
    void *buffer = memory_resize(vfs, NULL, VERIFY_BUFFER_BYTES);
    VfsStatus status =
        buffer ? open_either(vfs, devices, source, checks_trust, &top) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK && !top->public.below)
        status = fail(VFS_ERROR_IS_FOLDER,
                      "%s: is a folder, so there is nothing to check it against", source);
    if (status == VFS_OK)
        status = verify_layer(top, buffer);
    layer_release(top);
    memory_free(vfs, buffer);
    return error_finish(status, NULL, NULL);
}

VfsStatus vfs_verify(Vfs *vfs, const char *devices, const char *source)
{
    if (!vfs || !source)
        return error_bad_call(__func__);
    return verify_source(vfs, devices, source, true);
}

VfsStatus vfs_verify_unsigned(Vfs *vfs, const char *devices, const char *source)
{
    if (!vfs || !source)
        return error_bad_call(__func__);
    return verify_source(vfs, devices, source, false);
}
