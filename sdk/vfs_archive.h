/* Makes a whole archive device of a function that reads the format's table, for a format that
 * stores each file as it is. Describe it in a VfsArchiveFormat, and end the file with
 * VFS_ARCHIVE_PLUGIN.
 *
 * The device is found by content, and has `open`, `size`, `read`, `expect`, `map`, `stat`, `list`,
 * `locate`, `describe` and `verify`, for any number of threads. Paths follow the rules of
 * vfs_catalog.h. If files need decoding, write the slots yourself on that header. */
#ifndef VFS_ARCHIVE_H
#define VFS_ARCHIVE_H

#include "vfs_catalog.h"
#include "vfs_cursor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VfsArchive VfsArchive;

typedef struct VfsArchiveFormat {
    const char *name; /* of the device */
    const char *summary;
    const char *file_kind;    /* for `vfs info`, and for "it is not a ... file" */
    const VfsOption *options; /* VFS_ARCHIVE_OPTIONS */
    /* The text that every such file starts with. It may be NULL. */
    const char *magic;
    /* Optional, as the device's slot, where `magic` cannot tell whether a file is yours. */
    VfsMatch (*probe)(VfsHandle *container, const uint8_t *head, size_t head_bytes);
    /* Adds each file. The cursor stands after the magic. If the cursor has failed by the time this
     * returns, that failure is reported, whatever the result. */
    VfsStatus (*read_table)(VfsArchive *archive, VfsCursor *cursor);
} VfsArchiveFormat;

/* The device's options, given the usual pattern of such files' names, as in "*.pck". */
#define VFS_ARCHIVE_OPTIONS(pattern)                                                               \
    ((const VfsOption[]){                                                                          \
        {.name = "archives",                                                                       \
         .type = VFS_OPTION_TEXT,                                                                  \
         .fallback = (pattern),                                                                    \
         .summary = "the files that a plain device list opens, lowest first"},                     \
        {.name = "encoding",                                                                       \
         .type = VFS_OPTION_TEXT,                                                                  \
         .summary = "of names that are not UTF-8, such as cp932"},                                 \
        {0},                                                                                       \
    })

/* Adds the file that has these bytes of the container, or a folder if `path` ends in a slash. The
 * path is copied. One that cannot be used is skipped and reported, and a file that lies past the
 * container's end fails when it is opened. Stop at any failure; one of the cursor's counts too. */
VfsStatus vfs_archive_add(VfsArchive *archive, const char *path, uint64_t offset, uint64_t size);
/* Adds a file that is listed, but fails to open with VFS_ERROR_UNSUPPORTED. `reason` is the
 * message, such as "it is encrypted", and is not copied. */
VfsStatus vfs_archive_add_unsupported(VfsArchive *archive, const char *path, uint64_t size,
                                      const char *reason);

/* Optional: what `vfs info` calls this file's format, in place of `file_kind`. It is not copied. */
void vfs_archive_name_format(VfsArchive *archive, const char *name);

typedef struct VfsArchiveFile {
    uint64_t offset;
    uint64_t size;
    const char *refusal; /* why it cannot be opened, or NULL */
} VfsArchiveFile;

/* What those calls fill in. */
typedef struct VfsArchiveTable {
    VfsArchiveFile *files;
    size_t file_count;
    VfsCatalog catalog;     /* its values number the files; a file with no value is empty */
    VfsCatalog aliases;     /* second paths, which open but are not listed; zeroes until started */
    bool is_mounted;        /* false if it is read only for `vfs info` */
    const char *part_label; /* optional: what else `vfs info` counts, such as "maps" */
    uint64_t part_count;
} VfsArchiveTable;

/* For a format that fills in the table itself, as when its paths depend on each other. Call it in
 * place of adding files. It makes `file_count` files of zeroes, and an empty catalog. */
VfsStatus vfs_archive_start_table(VfsArchive *archive, size_t file_count, VfsArchiveTable **out);

/* Defines `static VfsStatus function(VfsPlugin *)`, which adds the format's device. */
#define VFS_ARCHIVE_DEVICE(function, format)                                                       \
    static VfsStatus function##_create(VfsLayer *layer)                                            \
    {                                                                                              \
        return vfs_archive_create(&(format), layer);                                               \
    }                                                                                              \
    static VfsMatch function##_probe(VfsHandle *container, const uint8_t *head, size_t bytes)      \
    {                                                                                              \
        return vfs_archive_probe(&(format), container, head, bytes);                               \
    }                                                                                              \
    static VfsStatus function##_describe(VfsHandle *container, VfsFactFunction *fact, void *data)  \
    {                                                                                              \
        return vfs_archive_describe(&(format), container, fact, data);                             \
    }                                                                                              \
    static VfsStatus function(VfsPlugin *plugin)                                                   \
    {                                                                                              \
        VfsFileDevice device = vfs_archive_device(&(format));                                      \
        device.create = function##_create;                                                         \
        device.probe = function##_probe;                                                           \
        device.describe = function##_describe;                                                     \
        return plugin->host->add_device(plugin, &device);                                          \
    }

/* Ends a plugin whose one device is this VfsArchiveFormat. */
#define VFS_ARCHIVE_PLUGIN(name, format)                                                           \
    VFS_ARCHIVE_DEVICE(vfs_archive_start, format)                                                  \
    VFS_PLUGIN(name, vfs_archive_start)

/* For those macros: the device's table, and the three slots that it lacks. */
VfsFileDevice vfs_archive_device(const VfsArchiveFormat *format);
VfsStatus vfs_archive_create(const VfsArchiveFormat *format, VfsLayer *layer);
VfsMatch vfs_archive_probe(const VfsArchiveFormat *format, VfsHandle *container,
                           const uint8_t *head, size_t head_bytes);
VfsStatus vfs_archive_describe(const VfsArchiveFormat *format, VfsHandle *container,
                               VfsFactFunction *fact, void *context);

#ifdef __cplusplus
}
#endif

#endif
