/* Entries' names, whichever way they were written, as UTF-8. */
#ifndef VFS_ZIP_NAMES_H
#define VFS_ZIP_NAMES_H

#include "format.h"
#include "vfs_encoding.h"

#define NAME_SCRATCH_BYTES (VFS_MAX_PATH_BYTES + VFS_CONVERTED_CHARACTER_BYTES)

/* How one zip's names are read. */
typedef struct Naming {
    const VfsHost *host;
    const VfsEncoding *encoding; /* NULL if none is set */
    /* macOS and Linux write UTF-8 without the flag. Short text in another encoding can pass for
     * UTF-8, so one of their names that is not UTF-8 speaks against all. */
    bool unix_names_are_utf8;
} Naming;

typedef struct ZipName {
    VfsReader path; /* in the directory or in the caller's scratch, and not yet normalised */
    VfsNameReading reading;
    bool is_folder;
} ZipName;

VfsStatus naming_start(Naming *naming, const VfsEncoding *encoding, const ZipDirectory *directory);
/* `scratch` holds NAME_SCRATCH_BYTES. Text that is too long for a path stays so. */
ZipName record_name(const Naming *naming, const ZipRecord *record, char *scratch);
/* A link's content, which is in the encoding of its name. */
VfsReader link_target(const Naming *naming, const ZipRecord *record, VfsReader stored,
                      char *scratch);

#endif
