/* An archive that libvfs reads. PhysicsFS merges mounts by other rules than the tree does, so each
 * archive has a folder of the tree to itself. That folder's name has a colon, as no path of the
 * game's can. */
#include "drop_in.h"

#define FOLDER_PREFIX "physfs:"

typedef struct Archive {
    VfsMount *mount; /* NULL for what vfs.conf mounts, and for a patch that waits */
    char folder[32];

    /* A patch is mounted in its base's folder, and its own stays empty. It keeps its source, since
     * the base may come later, or leave and come back. */
    bool is_patch;
    const struct Archive *base;
    char *source;            /* a host path, or the name of the memory */
    VfsMemoryArchive memory; /* all zero for a host path */
    bool has_warned;
} Archive;

static VfsStatus mount_in_folder(Archive *archive, const char *folder,
                                 const VfsMemoryArchive *memory)
{
    VfsMountOptions options = {.struct_size = sizeof options, .at = folder};
    if (memory->struct_size > 0)
        return vfs_mount_memory(libvfs, memory, &options, &archive->mount);
    return vfs_mount(libvfs, archive->source, &options, &archive->mount);
}

static Archive *archive_open(const char *source, VfsMemoryArchive memory)
{
    static unsigned long long opened_count;
    Archive *archive = allocate(sizeof *archive);
    if (!archive)
        return NULL;
    (void)snprintf(archive->folder, sizeof archive->folder, FOLDER_PREFIX "%llu", opened_count++);
    archive->source = copy_text(source);
    if (archive->source) {
        VfsStatus status = mount_in_folder(archive, archive->folder, &memory);
        archive->is_patch = status == VFS_ERROR_CONFIG;
        archive->memory = memory;
        if (archive->is_patch || succeeded(status))
            return archive;
    }
    release(archive->source);
    release(archive);
    return NULL;
}

/* ---- Patches ---- */

static Archive *archive_of(const Mount *mount)
{
    if (mount->archiver != &libvfs_archiver || mount->is_configured)
        return NULL;
    return mount->archive;
}

/* Files that were opened through the base may outlast the patch's memory, so libvfs gets a copy. */
static bool mount_on_base(Archive *patch, const Archive *base)
{
    VfsMemoryArchive memory = patch->memory;
    void *copy = NULL;
    if (memory.struct_size > 0) {
        copy = allocate(memory.size);
        if (!copy)
            return false;
        memcpy(copy, memory.data, memory.size);
        memory = (VfsMemoryArchive){sizeof memory, patch->source, copy, memory.size, release, copy};
    }
    if (mount_in_folder(patch, base->folder, &memory) != VFS_OK) {
        release(copy);
        return false;
    }
    patch->base = base;
    return true;
}

static bool is_waiting(const Archive *archive)
{
    return archive && archive->is_patch && !archive->base;
}

static bool find_base(Archive *patch)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        const Archive *base = archive_of(mount);
        if (base && !base->is_patch && mount_on_base(patch, base))
            return true;
    }
    return false;
}

/* The last patch in the search path that waits, of those before `end`. */
static const Mount *last_waiting(const Mount *end)
{
    const Mount *last = NULL;
    for (const Mount *mount = search_path; mount != end; mount = mount->next) {
        if (is_waiting(archive_of(mount)))
            last = mount;
    }
    return last;
}

bool lacks_base(const Mount *mount)
{
    Archive *archive = archive_of(mount);
    return is_waiting(archive) && !find_base(archive);
}

void apply_waiting_patches(void)
{
    /* From the end, so that the first in the search path lies on top. Each one that is applied may
     * be the base of one that was passed over. */
    const Mount *mount = last_waiting(NULL);
    while (mount)
        mount = last_waiting(lacks_base(mount) ? mount : NULL);
}

static void take_patches_off(const Archive *base)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *patch = archive_of(mount);
        if (!patch || patch->base != base)
            continue;
        (void)vfs_unmount(libvfs, patch->mount);
        patch->mount = NULL;
        patch->base = NULL;
    }
}

/* PHYSFS_mount could not report this, since the base might still have come. */
static void warn_if_waiting(Archive *archive)
{
    if (!is_waiting(archive) || archive->has_warned)
        return;
    (void)fprintf(stderr, "libvfs: the patch %s has no effect until its base is mounted\n",
                  archive->source);
    archive->has_warned = true;
}

/* ---- Opening and reading ---- */

void *archive_open_file(const char *host_path)
{
    return archive_open(host_path, (VfsMemoryArchive){0});
}

void *archive_open_memory(const void *data, size_t size, const char *name)
{
    VfsMemoryArchive memory = {sizeof memory, name, data, size, NULL, NULL};
    return archive_open(name, memory);
}

static bool read_whole(PHYSFS_Io *io, uint8_t *data, size_t size)
{
    if (!io->seek(io, 0))
        return false;
    for (size_t done = 0; done < size;) {
        PHYSFS_sint64 got = io->read(io, data + done, size - done);
        if (got < 0)
            return false;
        if (got == 0)
            return fail(PHYSFS_ERR_IO);
        done += (size_t)got;
    }
    return true;
}

void *archive_open_io(PHYSFS_Io *io, const char *name)
{
    PHYSFS_sint64 length = io->length(io);
    if (length <= 0 || (uint64_t)length >= SIZE_MAX)
        return fail_null(PHYSFS_ERR_UNSUPPORTED);
    size_t size = (size_t)length;
    uint8_t *data = allocate(size);
    Archive *archive = NULL;
    if (data && read_whole(io, data, size)) {
        VfsMemoryArchive memory = {sizeof memory, name, data, size, release, data};
        archive = archive_open(name, memory);
    }
    if (!archive)
        release(data);
    return archive;
}

void *archive_open_configured(void)
{
    return allocate(sizeof(Archive));
}

static void archive_close(void *opaque)
{
    Archive *archive = opaque;
    take_patches_off(archive);
    if (archive->mount)
        (void)vfs_unmount(libvfs, archive->mount);
    if (archive->is_patch && archive->memory.release)
        archive->memory.release(archive->memory.context);
    release(archive->source);
    release(archive);
}

static int archive_stat(void *opaque, const char *path, PHYSFS_Stat *out)
{
    const Archive *archive = opaque;
    char tree_path[VFS_MAX_PATH_BYTES];
    VfsStat facts;
    if (!join_path(archive->folder, path, tree_path) ||
        !succeeded(vfs_stat(libvfs, "tree", tree_path, &facts)))
        return false;
    bool is_folder = facts.kind == VFS_KIND_FOLDER;
    PHYSFS_sint64 seconds = facts.modified_ns / 1000000000;
    *out = (PHYSFS_Stat){
        .filesize = (PHYSFS_sint64)facts.size,
        .modtime = seconds,
        .createtime = seconds,
        .accesstime = -1,
        .filetype = is_folder ? PHYSFS_FILETYPE_DIRECTORY : PHYSFS_FILETYPE_REGULAR,
        .readonly = true,
    };
    return true;
}

static PHYSFS_EnumerateCallbackResult archive_enumerate(void *opaque, const char *path,
                                                        PHYSFS_EnumerateCallback visit,
                                                        const char *typed, void *context)
{
    const Archive *archive = opaque;
    char tree_path[VFS_MAX_PATH_BYTES];
    VfsListing listing;
    if (!join_path(archive->folder, path, tree_path) ||
        !succeeded(vfs_list(libvfs, "tree", tree_path, &listing)))
        return PHYSFS_ENUM_ERROR;
    PHYSFS_EnumerateCallbackResult result = PHYSFS_ENUM_OK;
    for (size_t i = 0; i < listing.count && result == PHYSFS_ENUM_OK; i++) {
        const char *name = listing.entries[i].name;
        if (*tree_path || strncmp(name, FOLDER_PREFIX, strlen(FOLDER_PREFIX)) != 0)
            result = visit(context, typed, name);
    }
    vfs_listing_free(&listing);
    return result;
}

static PHYSFS_Io *archive_open_read(void *opaque, const char *path)
{
    Archive *archive = opaque;
    warn_if_waiting(archive);
    char tree_path[VFS_MAX_PATH_BYTES];
    if (!join_path(archive->folder, path, tree_path))
        return NULL;
    return stream_open(&(StreamSource){"tree", tree_path, VFS_READ, true});
}

const PHYSFS_Archiver libvfs_archiver = {
    .enumerate = archive_enumerate,
    .openRead = archive_open_read,
    .stat = archive_stat,
    .closeArchive = archive_close,
};
