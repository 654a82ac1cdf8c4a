/* The names that Windows forbids, by Microsoft's "Naming Files, Paths, and Namespaces". */
#ifndef VFS_WINDOWS_NAMES_H
#define VFS_WINDOWS_NAMES_H

#include "vfs_nocase.h"

#include <string.h>

#define VFS_MAX_WINDOWS_NAME_UNITS 255
#define VFS_WINDOWS_RESERVED_CHARACTERS "<>:\"|?*"

/* With any extension, and with spaces before that. The superscripts 1, 2 and 3 count as digits. */
static inline bool vfs_is_windows_device_name(const char *name, size_t name_bytes)
{
    char stem[4] = "";
    if (name_bytes < 3)
        return false;
    vfs_fold_ascii(name, 3, stem);
    const char *rest = name + 3;
    if (memcmp(stem, "com", 4) == 0 || memcmp(stem, "lpt", 4) == 0) {
        if (rest[0] >= '1' && rest[0] <= '9')
            rest++;
        else if (rest[0] == '\xC2' && (rest[1] == '\xB9' || rest[1] == '\xB2' || rest[1] == '\xB3'))
            rest += 2;
        else
            return false;
    } else if (memcmp(stem, "con", 4) != 0 && memcmp(stem, "prn", 4) != 0 &&
               memcmp(stem, "aux", 4) != 0 && memcmp(stem, "nul", 4) != 0) {
        return false;
    }
    rest += strspn(rest, " ");
    return rest[0] == '\0' || rest[0] == '.';
}

static inline size_t vfs_count_utf16_units(const char *name)
{
    size_t units = 0;
    for (const uint8_t *byte = (const uint8_t *)name; *byte; byte++)
        units += *byte >= 0xF0 ? 2 : (*byte & 0xC0) != 0x80;
    return units;
}

/* Or NULL. The caller has looked for VFS_WINDOWS_RESERVED_CHARACTERS, and for bytes below a space.
 */
static inline const char *vfs_problem_on_windows(const char *name, size_t name_bytes,
                                                 bool has_reserved, bool has_control)
{
    if (has_reserved)
        return "its name has one of < > : \" | ? *";
    if (has_control)
        return "its name has a control character";
    if (name_bytes > 0 && (name[name_bytes - 1] == '.' || name[name_bytes - 1] == ' '))
        return "its name ends with a dot or a space";
    if (vfs_is_windows_device_name(name, name_bytes))
        return "its name is that of a device";
    if (name_bytes > VFS_MAX_WINDOWS_NAME_UNITS &&
        vfs_count_utf16_units(name) > VFS_MAX_WINDOWS_NAME_UNITS)
        return "its name is longer than 255 UTF-16 units";
    return NULL;
}

#endif
