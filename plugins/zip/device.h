/* The two things that "zip" can be: an archive, or a filter on zips of one entry. */
#ifndef VFS_ZIP_DEVICE_H
#define VFS_ZIP_DEVICE_H

#include "entry.h"
#include "names.h"
#include "vfs_catalog.h"
#include "vfs_name_doubts.h"

/* ---- archive.c ---- */

typedef struct ZipArchive {
    const ZipSettings *settings; /* NULL if it is only being described */
    ZipDirectory directory;
    Naming naming;
    VfsNameDoubts doubts;
    VfsCatalog catalog; /* whose values are the records' keys */
    uint64_t version;
} ZipArchive;

/* `archive` starts as zeroes and must not move. Call archive_unload whatever the result. */
VfsStatus archive_load(ZipArchive *archive, const ZipSettings *settings, VfsHandle *container);
void archive_unload(ZipArchive *archive);
VfsStatus archive_open_entry(const ZipArchive *archive, uint64_t key, ZipEntry *entry);
VfsStatus archive_stat(const ZipArchive *archive, const char *path, VfsStatDetail detail,
                       VfsStat *out);
VfsStatus archive_locate(const ZipArchive *archive, const char *path, VfsExtent *out);

/* ---- hidden.c ---- */

/* Adds to the doubts, once the catalog is complete. */
VfsStatus archive_find_hidden(ZipArchive *archive);

/* ---- password.c ---- */

/* `password` starts as zeroes. Call password_free whatever the result. */
VfsStatus password_load(ZipPassword *password, const VfsLayer *layer, const VfsEncoding *encoding);
void password_free(ZipPassword *password, const VfsHost *host);

/* ---- inspect.c ---- */

VfsStatus archive_describe(VfsHandle *container, VfsFactFunction *fact, void *context);
VfsStatus archive_verify(ZipArchive *archive);

/* ---- write.c ---- */

typedef struct ZipWriter ZipWriter;

/* Writes a zip whose one entry has the last name of `path`. Close `*out` whatever the result. */
VfsStatus writer_open(Toolbox *toolbox, VfsHandle *below, const char *path, ZipWriter **out);
VfsStatus writer_write(ZipWriter *writer, const void *bytes, size_t size);
uint64_t writer_size(const ZipWriter *writer);
VfsStatus writer_finish(ZipWriter *writer);
void writer_close(ZipWriter *writer); /* takes NULL */

#endif
