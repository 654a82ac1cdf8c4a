/* An archive that libvfs reads. PhysicsFS merges mounts by other rules than the tree does, so each
 * archive has a folder of the tree to itself. That folder's name has a colon, as no path of the
 * game's can. */
#include "drop_in.h"

#define FOLDER_PREFIX "physfs:"

typedef struct Archive {
    VfsMount *mount; /* NULL for what vfs.conf mounts */
    char folder[32];
} Archive;

/* One of the two is set. */
typedef struct Origin {
    const char *host_path;
    const VfsMemoryArchive *memory;
} Origin;

static VfsStatus mount_in_folder(Archive *archive, Origin origin)
{
    VfsMountOptions options = {.struct_size = sizeof options, .at = archive->folder};
    if (origin.memory)
        return vfs_mount_memory(libvfs, origin.memory, &options, &archive->mount);
    return vfs_mount(libvfs, origin.host_path, &options, &archive->mount);
}

/* A patch mounts only above its base, so it shares the base's folder. */
static bool mount_as_patch(Archive *archive, Origin origin)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        if (mount->archiver != &libvfs_archiver || mount->is_configured)
            continue;
        const Archive *base = mount->archive;
        memcpy(archive->folder, base->folder, sizeof archive->folder);
        if (mount_in_folder(archive, origin) == VFS_OK)
            return true;
    }
    return false;
}

static Archive *archive_open(Origin origin)
{
    static unsigned long long opened_count;
    Archive *archive = allocate(sizeof *archive);
    if (!archive)
        return NULL;
    (void)snprintf(archive->folder, sizeof archive->folder, FOLDER_PREFIX "%llu", opened_count++);
    VfsStatus status = mount_in_folder(archive, origin);
    if (status == VFS_ERROR_CONFIG && mount_as_patch(archive, origin))
        return archive;
    if (succeeded(status))
        return archive;
    release(archive);
    return NULL;
}

void *archive_open_file(const char *host_path)
{
    return archive_open((Origin){.host_path = host_path});
}

void *archive_open_memory(const void *data, size_t size, const char *name)
{
    VfsMemoryArchive memory = {sizeof memory, name, data, size, NULL, NULL};
    return archive_open((Origin){.memory = &memory});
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
        archive = archive_open((Origin){.memory = &memory});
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
    if (archive->mount)
        (void)vfs_unmount(libvfs, archive->mount);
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
    const Archive *archive = opaque;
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
