/* `vfs ls game.vfs` and its like, which name an archive in place of -m. The archive is mounted in a
 * folder of its own, so that the mounts of vfs.conf do not show through it. */
#include "tool.h"

#include <string.h>
#include <strings.h>

#define ROOT_NAME_BYTES 200

static bool has_archive_ending(const char *name)
{
    static const char *const endings[] = {".vfs", ".pak", ".pk3", ".zip", ".7z",  ".rar", ".tar",
                                          ".tgz", ".gz",  ".xz",  ".zst", ".bz2", ".iso", ".wad"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

/* A mistyped archive counts too, so that the error names it and no folder is made of its name. */
bool names_host_file(const Invocation *call)
{
    if (call->devices || call->operand_count == 0)
        return false;
    const char *name = call->operands[0];
    if (strstr(name, "://"))
        return true;
    VfsKind kind = host_kind(call->vfs, name);
    return kind == VFS_KIND_FILE || (kind == 0 && has_archive_ending(name) && !is_pattern(name));
}

bool names_file_outside_tree(const Invocation *call)
{
    VfsStat stat;
    return names_host_file(call) && vfs_stat(call->vfs, NULL, call->operands[0], &stat) != VFS_OK;
}

/* Messages show the folder, so it is called after the archive, with nothing special to a pattern.
 */
void choose_root(Invocation *call, const char *source)
{
    char scratch[MESSAGE_BYTES];
    const char *name = without_secrets(source, scratch);
    for (const char *letter = name; *letter != '\0'; letter++)
        if (strchr("/\\:", *letter))
            name = letter + 1;
    if (strlen(name) > ROOT_NAME_BYTES || name[strspn(name, ".")] == '\0')
        name = "archive";
    memset(call->root, 0, sizeof call->root);
    size_t bytes = 0;
    for (; name[bytes] != '\0'; bytes++) {
        call->root[bytes] = name[bytes];
        if (strchr("*?[", name[bytes]))
            call->root[bytes] = '_';
    }
    VfsStat stat;
    while (bytes + 2 < sizeof call->root &&
           vfs_stat(call->vfs, "tree", call->root, &stat) == VFS_OK)
        call->root[bytes++] = '~';
}

VfsStatus mount_archive_operand(Invocation *call, const char *source)
{
    choose_root(call, source);
    call->devices = "tree";
    VfsMountOptions options = {.struct_size = sizeof options, .at = call->root};
    return vfs_mount(call->vfs, source, &options, NULL);
}

static void notice_base(void *has_base, const char *label, const char *value)
{
    (void)value;
    *(bool *)has_base |= strcmp(label, "base") == 0;
}

bool is_archive(Vfs *vfs, const char *source)
{
    return vfs_describe(vfs, NULL, source, notice_base, &(bool){false}) == VFS_OK;
}

bool is_patch(Vfs *vfs, const char *source)
{
    bool has_base = false;
    (void)vfs_describe(vfs, NULL, source, notice_base, &has_base);
    return has_base;
}

void note_if_patch(Vfs *vfs, const char *source, const Command *command)
{
    char scratch[MESSAGE_BYTES];
    if (is_patch(vfs, source))
        say("note: mount a patch after its bases, as in \"vfs -m BASE -m %s %s\"",
            without_secrets(source, scratch), command->name);
}

bool tidy_path(const char *typed, char *out)
{
    size_t bytes = strnlen(typed, MESSAGE_BYTES);
    if (bytes < MESSAGE_BYTES)
        return vfs_path_clean(typed, bytes, out, &bytes);
    memcpy(out, typed, bytes);
    out[bytes] = '\0';
    return true;
}

const char *path_in_stack(const Invocation *call, const char *typed, char *scratch)
{
    if (call->root[0] == '\0')
        return typed;
    char tidy[MESSAGE_BYTES + 1];
    if (!tidy_path(typed, tidy))
        return typed; /* without the archive's folder in front, the library refuses it */
    (void)snprintf(scratch, MESSAGE_BYTES, "%s%s%s", call->root, typed[0] ? "/" : "", typed);
    return scratch;
}

const char *path_as_shown(const Invocation *call, const char *path)
{
    size_t root_bytes = strlen(call->root);
    if (root_bytes == 0 || strncmp(path, call->root, root_bytes) != 0)
        return path;
    return path + root_bytes + (path[root_bytes] == '/');
}

bool is_default_empty(Vfs *vfs)
{
    VfsListing root;
    bool is_empty = vfs_list(vfs, NULL, "", &root) == VFS_OK && root.count == 0;
    vfs_listing_free(&root);
    return is_empty;
}

void note_if_nothing_is_mounted(const Invocation *call)
{
    if (!call->devices && !call->is_in_shell && is_default_empty(call->vfs))
        say("note: nothing is mounted; name an archive that exists, or give -m SOURCE");
}
