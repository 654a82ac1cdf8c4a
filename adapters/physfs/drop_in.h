/* PhysicsFS's interface on top of libvfs.
 *
 * The search path is a list of mounts, each read through a PHYSFS_Archiver: ours for folders
 * (folder.c), ours for all that libvfs mounts (archive.c), or one of the game's. Every open file is
 * a PHYSFS_Io. One lock guards all state, and reading an open file does not take it.
 *
 * A function that returns false or NULL has set the thread's error code. Path buffers hold
 * VFS_MAX_PATH_BYTES. */
#ifndef VFS_PHYSFS_DROP_IN_H
#define VFS_PHYSFS_DROP_IN_H

#include "vfs.h"
#include "vfs_plugin.h"

#ifdef _WIN32
#define PHYSFS_DECL __declspec(dllexport)
#endif
#define PHYSFS_DEPRECATED
#include <physfs.h>
#include <stdatomic.h>
#include <string.h>

#if PHYSFS_VER_MAJOR == 3 && PHYSFS_VER_MINOR < 2
PHYSFS_DECL int PHYSFS_setRoot(const char *archive, const char *subdir);
#endif

/* ---- library.c ---- */

/* The device list for the write folder. */
#define WRITE_DEVICES "write"

extern Vfs *libvfs; /* NULL unless initialised */
extern bool has_write_stack;
extern bool permits_links;

int lock_library(void);
void unlock_library(const int *unused);
/* Holds the lock to the end of the block. A thread may take it again, as the game's archivers do.
 */
#define HOLD_LOCK() __attribute__((cleanup(unlock_library), unused)) int held = lock_library()

bool check_initialised(void);

/* ---- memory.c ---- */

bool allocator_start(VfsAllocator *out);
void allocator_stop(void);
void *allocate(size_t size); /* zeroed */
void *allocate_unset(size_t size);
void release(void *memory); /* takes NULL */
char *copy_text(const char *text);

typedef struct Names {
    char **items;
    size_t count;
    size_t capacity;
    bool has_failed;
} Names;

/* A PHYSFS_StringCallback, whose context is a Names. */
void names_add(void *context, const char *name);
/* Gives them up as a list for PHYSFS_freeList, or frees them if one could not be added. */
char **names_finish(Names *names);

/* ---- errors.c ---- */

static inline bool fail(PHYSFS_ErrorCode code)
{
    PHYSFS_setErrorCode(code);
    return false;
}

static inline void *fail_null(PHYSFS_ErrorCode code)
{
    PHYSFS_setErrorCode(code);
    return NULL;
}

PHYSFS_ErrorCode current_error(void);
bool succeeded(VfsStatus status);
bool fail_with_errno(void);

/* ---- paths.c ---- */

/* Checks a game's path, and drops its leading, trailing and repeated slashes. */
bool clean_path(const char *typed, char *out);
/* Puts a slash between the two, unless one is empty or `folder` ends with one. */
bool join_path(const char *folder, const char *name, char *out);
/* What follows `folder` in `path`: "" if they are equal, or NULL if it lies elsewhere. */
const char *path_below(const char *folder, const char *path);
bool has_extension(const char *name, const char *extension); /* in any letter case */

/* ---- places.c ---- */

bool places_start(void);
void places_stop(void);

/* ---- pages.c ---- */

#define MOST_PAGES 8
#define LOOSE_PAGE_BYTES ((size_t)32 << 10)
/* A pak checks and decodes whole blocks, which have this size by default. */
#define ARCHIVE_PAGE_BYTES ((size_t)128 << 10)

/* Short only at the end of the file, and -1 for a failure. */
typedef int64_t ReadAtFunction(void *source, uint64_t offset, void *buffer, size_t size);

typedef struct Page {
    uint64_t offset;
    size_t filled;
    uint8_t *bytes;
} Page;

/* Set the first six, and leave the rest zeroes. */
typedef struct Pages {
    ReadAtFunction *read_at;
    void *source;
    uint64_t size;
    size_t page_bytes;
    bool reads_blocks;   /* part of a page costs as much as all of it */
    const Page *current; /* the last that was read from; at first `all` */

    uint64_t next_offset; /* where reading straight on would next miss */
    unsigned jumps_left;  /* so many more loads keep the page before them */
    unsigned newest;
    Page all[MOST_PAGES];
} Pages;

/* Short only at the end of the file, and -1 for a failure. */
int64_t pages_read(Pages *pages, uint64_t offset, void *buffer, size_t size);
/* Frees them. Their size may change only then. */
void pages_forget(Pages *pages);

/* NULL unless the current page has all of these bytes. */
static inline const uint8_t *pages_peek(const Pages *pages, uint64_t offset, uint64_t size)
{
    const Page *page = pages->current;
    uint64_t start = offset - page->offset;
    if (start >= page->filled || size > page->filled - start)
        return NULL;
    return page->bytes + start;
}

/* ---- stream.c ---- */

typedef struct StreamSource {
    const char *devices; /* a string literal */
    const char *path;
    bool is_in_archive;
} StreamSource;

PHYSFS_Io *stream_open(const StreamSource *source);
/* The same for a file that stays as it is until the next forget_closed_streams. */
PHYSFS_Io *stream_open_unchanging(const StreamSource *source);
void forget_closed_streams(void);
/* `data` is not copied. */
PHYSFS_Io *stream_of_memory(const void *data, uint64_t size);

/* The `write` and `flush` of any Io that reads. */
PHYSFS_sint64 reader_write(PHYSFS_Io *io, const void *buffer, PHYSFS_uint64 size);
int reader_flush(PHYSFS_Io *io);

/* ---- loose.c ---- */

PHYSFS_Io *loose_open(const char *host_path);
/* Takes any Io. True if it is a loose file's and, without asking the system, not at its end. */
bool loose_has_more(const PHYSFS_Io *io);

/* ---- writer.c ---- */

PHYSFS_Io *writer_open(const char *host_path, unsigned mode);
/* Destroys any Io, and says whether what was written to it is safe. */
bool stream_close(PHYSFS_Io *io);
bool writer_set_buffer(PHYSFS_Io *io, size_t capacity);
/* The size of the draft that will replace a file, or -1 if there is none. */
int64_t size_being_written(const char *host_path);
/* Commits such a draft early, since a game expects to find what it wrote at once. A failure comes
 * up again when the game closes the file. */
void reveal_file(const char *host_path);
/* Keeps a forked child from committing drafts that only its parent has written to. */
void leave_inherited_files(void);
/* The host calls this after the game's own exit handlers, which may still write. */
void commit_at_exit(void);

/* ---- draft.c ---- */

/* Grows after each change to any file, so that readers know when to distrust their pages. */
extern _Atomic uint64_t write_count;

int64_t size_of_descriptor(int descriptor); /* or -1 */
bool write_all(int descriptor, const void *data, size_t size);
/* These two go through the write stack. Replacing is all or nothing. */
bool draft_load(int draft, const char *host_path);
bool draft_replace(int draft, const char *host_path);
bool draft_overwrite(int draft, int descriptor);

/* ---- folder.c and archive.c ---- */

extern const PHYSFS_Archiver folder_archiver;
void *folder_open(const char *host_path);
/* Cheaper than its `stat`, and commits no file that is being written. */
bool folder_find_type(const void *folder, const char *path, PHYSFS_FileType *out);

extern const PHYSFS_Archiver libvfs_archiver;
void *archive_open_file(const char *host_path);
/* These two leave the Io and the memory with the caller. */
void *archive_open_io(PHYSFS_Io *io);
void *archive_open_memory(const void *data, size_t size);
/* All that vfs.conf mounts, as one archive. */
void *archive_open_configured(void);

/* ---- io_source.c ---- */

#define IO_SCHEME "physfs://"

typedef struct IoSource IoSource;

extern const VfsFileDevice io_device;
IoSource *io_source_create(PHYSFS_Io *io);
/* Until the next call, a location that starts with IO_SCHEME means this source. Takes NULL. */
void io_source_offer(IoSource *source);
/* The Io is never used after this. Takes NULL. */
void io_source_close(IoSource *source);

/* ---- mounts.c ---- */

typedef struct Mount {
    struct Mount *next;
    struct Mount **link; /* that points to it */
    const PHYSFS_Archiver *archiver;
    void *archive;
    char *name;        /* as the game gave it */
    char *point;       /* a clean path */
    char *shown_point; /* the same with a slash at its end */
    char *root;        /* the folder of the archive that is mounted, or NULL for all of it */
    size_t open_files;
    bool is_configured; /* by vfs.conf, so the game can neither list nor remove it */

    /* What the game handed over, to be given back when it is unmounted. */
    PHYSFS_Io *io;
    PHYSFS_File *file;
    void *memory;
    void (*free_memory)(void *memory);
} Mount;

extern Mount *write_folder;

bool mount_configured(const char *name);
void unmount_all(void);

/* ---- search_path.c ---- */

extern Mount *search_path;

Mount *search_path_find(const char *name); /* NULL, and no error, if the game has not mounted it */
/* Adding cannot fail after this. */
bool search_path_reserve(void);
void search_path_add(Mount *mount, bool appends);
void search_path_remove(const Mount *mount);
/* Empties it, and gives the first of its mounts. */
Mount *search_path_take_all(void);

/* ---- patches.c ---- */

/* Brings together the patches and bases that a new mount completes. */
void patches_add(const Mount *added, bool is_appended);

/* ---- archivers.c ---- */

bool archivers_start(void);
void archivers_stop(void);
bool has_game_archivers(void);
/* Offers a file to the game's archivers. False if none claims it. The one that does leaves
 * `mount->archive` NULL if it fails, and otherwise owns `io`. */
bool offer_to_archivers(Mount *mount, PHYSFS_Io *io);

/* ---- lookup.c ---- */

/* Turns a clean path into the path in a mount's archive, unless it lies outside the mount or
 * behind a forbidden link. */
bool path_in_mount(const Mount *mount, const char *path, char *out);
/* The same for a path that has to exist. It fails early if it sees that the path does not. */
bool existing_path_in_mount(const Mount *mount, const char *path, char *out);

/* ---- files.c ---- */

bool close_all_files(void);
PHYSFS_Io *io_of_file(PHYSFS_File *file);

#endif
