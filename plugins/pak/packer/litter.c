/* Knows by name what the Finder and Explorer leave in folders, on drives and in archives. */
#include "packer.h"
#include "vfs_text.h"

#include <string.h>

/* Windows keeps to no one case in these names. */
static bool is_among(const char *name, const char *const *lower_case_names)
{
    for (; *lower_case_names; lower_case_names++) {
        const char *rest = vfs_after_prefix(name, *lower_case_names);
        if (rest && *rest == '\0')
            return true;
    }
    return false;
}

const char *litter_maker(const VfsEntry *entry)
{
    static const char *const finder_files[] = {".ds_store", ".localized", ".volumeicon.icns",
                                               "icon\r", NULL};
    static const char *const finder_folders[] = {
        "__macosx", ".appledouble",    ".fseventsd", ".spotlight-v100",
        ".trashes", ".temporaryitems", NULL};
    static const char *const explorer_files[] = {"thumbs.db", "ehthumbs.db", "desktop.ini", NULL};
    static const char *const explorer_folders[] = {"$recycle.bin", "system volume information",
                                                   NULL};
    bool is_folder = entry->kind == VFS_KIND_FOLDER;
    /* Where a drive or an archive has no room for a file's attributes, they go in "._NAME". */
    bool holds_attributes = !is_folder && strncmp(entry->name, "._", 2) == 0;
    if (holds_attributes || is_among(entry->name, is_folder ? finder_folders : finder_files))
        return "the macOS Finder";
    if (is_among(entry->name, is_folder ? explorer_folders : explorer_files))
        return "Windows Explorer";
    return NULL;
}
