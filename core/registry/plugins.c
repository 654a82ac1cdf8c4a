/* The plugins that were asked for by name or path, and where their files are. */
#include "registry.h"
#include "vfs_linked_list.h"

#include <string.h>

/* A later file's folders are searched before an earlier one's, and the installed folder last. */
VfsStatus plugins_add_folder(Vfs *vfs, const char *absolute_path, int line)
{
    PluginFolder **link = &vfs->plugin_folders;
    while (*link && (!line || config_file_at(vfs, (*link)->line) == config_file_at(vfs, line)))
        link = &(*link)->next;
    PluginFolder *folder = NEW_WITH_TEXT(vfs, PluginFolder, path, absolute_path);
    if (!folder)
        return VFS_ERROR_NO_MEMORY;
    folder->line = line;
    folder->next = *link;
    *link = folder;
    return VFS_OK;
}

Plugin *plugins_find(const Vfs *vfs, const char *name)
{
    Plugin *plugin = vfs->plugins;
    while (plugin && !name_is(&plugin->name, name))
        plugin = plugin->next;
    return plugin;
}

/* "mods/Xor.so" is the plugin "xor" at that path. "Xor" is too, in a plugin folder; so is "Xor.so"
 * unless there is such a file in `base`. */
static VfsStatus parse_plugin(const char *typed, const char *base, Name *name, char *file)
{
    const char *leaf = typed + strlen(typed);
    while (leaf > typed && leaf[-1] != '/' && leaf[-1] != '\\')
        leaf--;
    size_t stem_bytes = strcspn(leaf, ".");
    VfsStatus status = name_parse_part(leaf, stem_bytes, name);
    if (status == VFS_OK)
        status = path_on_host(file, base, typed);
    if (status == VFS_OK && leaf == typed && (!leaf[stem_bytes] || !os_path_exists(file)))
        (void)snprintf(file, VFS_MAX_PATH_BYTES, "%.*s", (int)stem_bytes, leaf);
    return status;
}

VfsStatus plugins_add(Vfs *vfs, const char *typed, int line, bool is_optional, Plugin **out)
{
    Name name;
    char file[VFS_MAX_PATH_BYTES];
    VfsStatus status = parse_plugin(typed, config_folder_at(vfs, line), &name, file);
    if (status != VFS_OK)
        return status;
    /* vfs.conf may name a plugin that the program has linked in. */
    *out = plugins_find(vfs, name.text);
    if (*out && line && !(*out)->line)
        return VFS_OK;
    if (*out && (!line || config_file_at(vfs, (*out)->line) == config_file_at(vfs, line)))
        return fail(VFS_ERROR_CONFIG, "the plugin \"%s\" is repeated", name.text);

    Plugin *plugin = NEW_WITH_TEXT(vfs, Plugin, file, file);
    if (!plugin)
        return VFS_ERROR_NO_MEMORY;
    plugin->line = line;
    plugin->is_optional = is_optional;
    plugin->name = name;
    /* It goes last, or in place of an earlier file's plugin of its name. */
    Plugin **link = &vfs->plugins;
    while (*link != *out)
        link = &(*link)->next;
    plugin->next = *link;
    *link = plugin;
    if (*out)
        plugins_remove(vfs, *out);
    *out = plugin;
    return VFS_OK;
}

VfsStatus plugins_link(Vfs *vfs, const VfsLinkedPlugin *linked)
{
    Plugin *plugin = NULL;
    VfsStatus status = plugins_add(vfs, linked->name, 0, false, &plugin);
    if (status == VFS_OK && !linked->entry)
        status = VFS_ERROR_ARGUMENT;
    if (status == VFS_OK)
        status = module_link(vfs, linked->entry, &plugin->module);
    return explain(status, "plugin \"%s\"", linked->name);
}

static VfsStatus find_file(const Vfs *vfs, const Plugin *plugin, char *out)
{
    if (path_is_absolute(plugin->file) && !os_path_exists(plugin->file))
        return fail(VFS_ERROR_NOT_FOUND, "there is no file %s", plugin->file);
    if (path_is_absolute(plugin->file))
        return path_join(out, "", plugin->file);
    if (!vfs->plugin_folders)
        return fail(VFS_ERROR_NOT_FOUND, "it is not linked into this program");
    char searched[VFS_MAX_PATH_BYTES] = "";
    for (const PluginFolder *folder = vfs->plugin_folders; folder; folder = folder->next) {
        const char *stems[] = {plugin->file, plugin->name.text};
        for (size_t i = 0; i < 2; i++) {
            int bytes = snprintf(out, VFS_MAX_PATH_BYTES, "%s/%s" VFS_MODULE_SUFFIX, folder->path,
                                 stems[i]);
            if (bytes < VFS_MAX_PATH_BYTES && os_path_exists(out))
                return VFS_OK;
        }
        size_t used = strlen(searched);
        (void)snprintf(searched + used, sizeof searched - used, "%s%s", used ? " or " : "",
                       folder->path);
    }
    return fail(VFS_ERROR_NOT_FOUND, "there is no %s" VFS_MODULE_SUFFIX " in %s", plugin->file,
                searched);
}

VfsStatus plugins_load(Vfs *vfs, Plugin *plugin)
{
    if (plugin->module)
        return VFS_OK;
    /* While it starts it is not optional, so that its own lookups cannot load it again. */
    bool is_optional = plugin->is_optional;
    plugin->is_optional = false;
    char path[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_file(vfs, plugin, path);
    if (status == VFS_OK)
        status = module_load(vfs, path, &plugin->module);
    plugin->is_optional = is_optional;
    return at_line(vfs, plugin->line, explain(status, "plugin \"%s\"", plugin->name.text));
}

VfsStatus plugins_try(Vfs *vfs, Plugin *plugin, char *unloaded)
{
    VfsStatus status = plugin->is_optional ? plugins_load(vfs, plugin) : VFS_OK;
    if (status == VFS_ERROR_NO_MEMORY)
        return status;
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND && unloaded)
        (void)snprintf(unloaded, ERROR_TEXT_BYTES, "%s", error_text(status));
    error_reset();
    return VFS_OK;
}

VfsStatus plugins_load_optional(Vfs *vfs, const char *wanted)
{
    for (Plugin *plugin = vfs->plugins; plugin; plugin = plugin->next) {
        if (wanted && registry_peek(vfs, wanted))
            break;
        VfsStatus status = plugins_try(vfs, plugin, NULL);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

void plugins_remove(Vfs *vfs, Plugin *plugin)
{
    VFS_UNLINK_SINGLE(Plugin, vfs->plugins, plugin, next);
    module_release(plugin->module);
    memory_free(vfs, plugin);
}

void plugins_destroy(Vfs *vfs)
{
    while (vfs->plugins)
        plugins_remove(vfs, vfs->plugins);
    for (PluginFolder *folder = vfs->plugin_folders, *next; folder; folder = next) {
        next = folder->next;
        memory_free(vfs, folder);
    }
}
