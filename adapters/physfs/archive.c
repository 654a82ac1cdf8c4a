/* An archive that libvfs reads. PhysicsFS merges mounts by other rules than the tree does, so each
 * archive has a folder of the tree to itself. That folder's name has a colon, as no path of the
 * game's can. */
#include "archive.h"

#define FOLDER_PREFIX "physfs:"

static unsigned long long opened_count;

VfsStatus archive_mount(const Archive *archive, const char *folder, int priority, VfsMount **out)
{
    VfsMountOptions options = {.struct_size = sizeof options, .at = folder, .priority = priority};
    forget_closed_streams();
    io_source_offer(archive->source);
    VfsStatus status = vfs_mount(libvfs, archive->location, &options, out);
    io_source_offer(NULL);
    return status;
}

void archive_unmount(VfsMount **mount)
{
    if (!*mount)
        return;
    forget_closed_streams();
    (void)vfs_unmount(libvfs, *mount);
    *mount = NULL;
}

static void archive_close(void *opaque)
{
    Archive *archive = opaque;
    patches_separate(archive);
    send_home(archive);
    archive_unmount(&archive->mount);
    patches_remove(archive);
    PHYSFS_freeList(archive->replaced_ids.items);
    PHYSFS_freeList(archive->ids.items);
    PHYSFS_freeList(archive->base_ids.items);
    io_source_close(archive->source);
    if (archive->own_io)
        archive->own_io->destroy(archive->own_io);
    release(archive);
}

/* It takes `source`, also if it fails. */
static Archive *archive_open(const char *location, IoSource *source)
{
    size_t location_bytes = strlen(location) + 1;
    Archive *archive = allocate(sizeof *archive + location_bytes);
    if (!archive) {
        io_source_close(source);
        return NULL;
    }
    memcpy(archive->location, location, location_bytes);
    archive->source = source;
    (void)snprintf(archive->own_folder, FOLDER_BYTES, FOLDER_PREFIX "%llu", opened_count++);
    memcpy(archive->folder, archive->own_folder, FOLDER_BYTES);
    VfsStatus status = archive_mount(archive, archive->folder, BASE_PRIORITY, &archive->mount);
    patches_examine(archive, status);
    if (archive->is_patch || succeeded(status))
        return archive;
    archive_close(archive);
    return NULL;
}

void *archive_open_file(const char *host_path)
{
    return archive_open(host_path, NULL);
}

void *archive_open_io(PHYSFS_Io *io)
{
    IoSource *source = io_source_create(io);
    if (!source)
        return NULL;
    char location[FOLDER_BYTES];
    (void)snprintf(location, sizeof location, IO_SCHEME "%llu", opened_count);
    return archive_open(location, source);
}

void *archive_open_memory(const void *data, size_t size)
{
    PHYSFS_Io *io = stream_of_memory(data, size);
    if (!io)
        return NULL;
    Archive *archive = archive_open_io(io);
    if (archive)
        archive->own_io = io;
    else
        io->destroy(io);
    return archive;
}

void *archive_open_configured(void)
{
    return allocate(sizeof(Archive) + 1);
}

static bool find_in_tree(Archive *archive, const char *path, char *out)
{
    if (!join_path(archive->folder, path, out))
        return false;
    return archive_shows(archive, out) || fail(PHYSFS_ERR_NOT_FOUND);
}

static bool is_listed(Archive *archive, const char *tree_folder, const char *name)
{
    if (!*tree_folder)
        return strncmp(name, FOLDER_PREFIX, strlen(FOLDER_PREFIX)) != 0;
    if (!archive->supplier)
        return true;
    char tree_path[VFS_MAX_PATH_BYTES];
    return join_path(tree_folder, name, tree_path) && archive_shows(archive, tree_path);
}

static int archive_stat(void *opaque, const char *path, PHYSFS_Stat *out)
{
    char tree_path[VFS_MAX_PATH_BYTES];
    VfsStat facts;
    if (!find_in_tree(opaque, path, tree_path) ||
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
    char tree_path[VFS_MAX_PATH_BYTES];
    VfsListing listing;
    if (!find_in_tree(opaque, path, tree_path) ||
        !succeeded(vfs_list(libvfs, "tree", tree_path, &listing)))
        return PHYSFS_ENUM_ERROR;
    PHYSFS_EnumerateCallbackResult result = PHYSFS_ENUM_OK;
    for (size_t i = 0; i < listing.count && result == PHYSFS_ENUM_OK; i++) {
        const char *name = listing.entries[i].name;
        if (is_listed(opaque, tree_path, name))
            result = visit(context, typed, name);
    }
    vfs_listing_free(&listing);
    return result;
}

/* PHYSFS_mount could not report this, since the base might still have come. */
static void report_if_waiting(Archive *archive)
{
    if (!archive->is_patch || archive->guest_mount || archive->is_replaced || archive->was_reported)
        return;
    (void)fprintf(stderr, "libvfs: the patch %s has no effect until all its bases are mounted\n",
                  archive->location);
    archive->was_reported = true;
}

static PHYSFS_Io *archive_open_read(void *opaque, const char *path)
{
    Archive *archive = opaque;
    report_if_waiting(archive);
    char tree_path[VFS_MAX_PATH_BYTES];
    if (!find_in_tree(archive, path, tree_path))
        return NULL;
    StreamSource source = {"tree", tree_path, true};
    /* What vfs.conf mounts may be a folder, whose files can change. */
    return *archive->location ? stream_open_unchanging(&source) : stream_open(&source);
}

const PHYSFS_Archiver libvfs_archiver = {
    .enumerate = archive_enumerate,
    .openRead = archive_open_read,
    .stat = archive_stat,
    .closeArchive = archive_close,
};
