/* Peers for archives, with work added that they would skip. */
#include "matrix.h"

#include <libdeflate.h>
#include <sys/param.h>
#include <zip.h>

#define PASS_BYTES (256 << 10)

/* ---- PhysicsFS plus the CRC. An entry has only one, so no byte of it is known to be right until
 * all of it is read. This Reader has one file open at a time. ---- */

static struct {
    void *opened;
    size_t size;
    bool is_checked;
    volatile uint32_t crc; /* PhysicsFS does not tell the one to compare it with */
} entry;

static void *checking_open(void *mounted, const GameFile *file)
{
    entry.opened = physfs_reader.open(mounted, file);
    entry.size = file->size;
    entry.is_checked = false;
    return entry.opened;
}

static void check_by_pass(void)
{
    static char piece[PASS_BYTES];
    for (size_t at = 0; at < entry.size; at += PASS_BYTES) {
        size_t size = MIN(PASS_BYTES, entry.size - at);
        physfs_reader.read_next(entry.opened, piece, size);
        entry.crc = libdeflate_crc32(entry.crc, piece, size);
    }
    physfs_reader.read_at(entry.opened, 0, piece, 0);
    entry.is_checked = true;
}

static void checking_read(void *mounted, const GameFile *file, void *buffer)
{
    read_file(&physfs_reader, mounted, file, buffer);
    entry.crc = libdeflate_crc32(0, buffer, file->size);
}

static void checking_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    if (!entry.is_checked)
        check_by_pass();
    physfs_reader.read_at(opened, offset, buffer, size);
}

/* Reads in order always follow this. */
static void checking_start_buffering(void *opened)
{
    check_by_pass();
    physfs_reader.start_buffering(opened);
}

Reader make_checking_reader(void)
{
    Reader reader = physfs_reader;
    reader.name = "PhysicsFS plus the CRC";
    reader.open = checking_open;
    reader.read = checking_read;
    reader.read_at = checking_read_at;
    reader.start_buffering = checking_start_buffering;
    return reader;
}

/* ---- libzip, which asks a zip of the changed files first, as an overlay has to ---- */

static zip_t *changes;

static void *overlay_mount(const char *source)
{
    changes = libzip_reader.mount("changed.zip");
    return libzip_reader.mount(source);
}

static void overlay_unmount(void *mounted)
{
    libzip_reader.unmount(changes);
    libzip_reader.unmount(mounted);
}

static void overlay_look_up(void *mounted, const GameFile *file)
{
    if (zip_name_locate(changes, file->path, 0) < 0)
        libzip_reader.look_up(mounted, file);
}

const Reader overlay_reader = {"libzip, on two zips", overlay_mount, overlay_unmount,
                               .look_up = overlay_look_up};
