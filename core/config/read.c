/* Takes a configuration from its files to the Vfs, and leaves no copy of its text. */
#include "config.h"

VfsStatus config_add_file(Vfs *vfs, const char *path, int included_at, ConfigFile **out)
{
    char absolute[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_on_host(absolute, NULL, path);
    if (status != VFS_OK)
        return status;
    ConfigFile *file = NEW_WITH_TEXT(vfs, ConfigFile, path, path);
    if (!file)
        return VFS_ERROR_NO_MEMORY;
    file->next = vfs->config_files;
    file->lines_before = file->next ? file->next->lines_before + file->next->line_count : 0;
    file->included_at = included_at;
    *out = vfs->config_files = file;
    file->folder = memory_copy_text(vfs, absolute);
    if (!file->folder)
        return VFS_ERROR_NO_MEMORY;
    size_t bytes = (size_t)(vfs_path_last_name(absolute) - absolute);
    size_t root_bytes = path_root_bytes(absolute);
    file->folder[bytes > root_bytes ? bytes - 1 : root_bytes] = '\0';
    return VFS_OK;
}

VfsStatus config_load(Vfs *vfs, const char *path, const VfsCreateOptions *options)
{
    char scratch[VFS_MAX_PATH_BYTES];
    ConfigFile *file = NULL;
    VfsStatus status = path_expand(path, scratch, &path);
    if (status == VFS_OK)
        status = config_add_file(vfs, path, 0, &file);
    if (status != VFS_OK)
        return status;
    vfs->config_path = file->path;
    Config config = {.options = options, .expanded = memory_resize(vfs, NULL, 2 * MAX_VALUE_BYTES)};
    if (!config.expanded)
        return VFS_ERROR_NO_MEMORY;
    if (vfs->config_hooks)
        status = vfs->config_hooks->merge(vfs, &config, file);
    else
        status = config_parse(vfs, file, options->config_text, &config.lines);
    if (status == VFS_OK)
        status = config_apply(vfs, &config);
    for (file = vfs->config_files; file; file = file->next) {
        if (file->text)
            vfs_wipe(file->text, file->text_bytes);
        memory_free(vfs, file->text);
        file->text = NULL;
    }
    vfs_wipe(config.expanded, 2 * MAX_VALUE_BYTES);
    memory_free(vfs, config.expanded);
    memory_free(vfs, config.lines.items);
    return status;
}
