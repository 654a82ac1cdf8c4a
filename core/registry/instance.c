/* Device instances and their options. Values are kept as typed and checked against what the
 * device declares, which for an optional plugin is not known until it loads. */
#include "registry.h"
#include "vfs_option.h"

#include <string.h>

Instance *instance_find(const Vfs *vfs, const char *name)
{
    Instance *instance = vfs->instances;
    while (instance && !name_is(&instance->name, name))
        instance = instance->next;
    return instance;
}

VfsStatus instance_add(Vfs *vfs, const Name *name, int line, Instance **out)
{
    Instance **end = &vfs->instances;
    while (*end)
        end = &(*end)->next;
    *end = *out = memory_resize(vfs, NULL, sizeof **end);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    **out = (Instance){.line = line, .name = *name};
    return VFS_OK;
}

static Setting **setting_link(Instance *instance, const char *key)
{
    Setting **link = &instance->settings;
    while (*link && !name_is(&(*link)->key, key))
        link = &(*link)->next;
    return link;
}

static const Setting *setting_find(Instance *instance, const char *key)
{
    return instance ? *setting_link(instance, key) : NULL;
}

static VfsStatus setting_insert(Vfs *vfs, Setting **link, const Name *key, const char *value,
                                int line)
{
    Setting *setting = NEW_WITH_TEXT(vfs, Setting, value, value);
    if (!setting)
        return VFS_ERROR_NO_MEMORY;
    setting->next = *link;
    setting->line = line;
    setting->key = *key;
    *link = setting;
    return VFS_OK;
}

static void setting_remove(Vfs *vfs, Setting **link)
{
    Setting *old = *link;
    *link = old->next;
    vfs_wipe(old->value, strlen(old->value));
    memory_free(vfs, old);
}

VfsStatus instance_keep_replaced(Vfs *vfs, Instance *instance, const Name *key, const char *value,
                                 int line)
{
    return name_is(key, TYPE_KEY) ? VFS_OK
                                  : setting_insert(vfs, &instance->replaced, key, value, line);
}

VfsStatus instance_set(Vfs *vfs, Instance *instance, const Name *key, const char *value, int line)
{
    Name type;
    if (value && name_is(key, TYPE_KEY)) {
        VfsStatus status = name_parse(value, &type);
        if (status != VFS_OK)
            return status;
        value = type.text;
    }
    Setting **link = setting_link(instance, key->text);
    Setting *old = *link;
    VfsStatus status =
        value ? setting_insert(vfs, old ? &old->next : link, key, value, line) : VFS_OK;
    if (old && status == VFS_OK)
        setting_remove(vfs, link);
    return status;
}

const char *instance_type(const Vfs *vfs, const char *name)
{
    const Setting *type = setting_find(instance_find(vfs, name), TYPE_KEY);
    return type ? type->value : name;
}

const VfsOption *option_find(const VfsFileDevice *device, const char *name)
{
    for (const VfsOption *option = device->options; option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static VfsStatus check_numbered(const VfsFileDevice *device, const VfsOption *option,
                                const char *value, char *scratch)
{
    int64_t number = 0;
    if (vfs_option_parse(option, value, &number))
        return VFS_OK;
    vfs_option_describe(option, scratch, VFS_MAX_PATH_BYTES);
    return fail(VFS_ERROR_CONFIG, "%s.%s must be %s, not \"%.200s\"", device->name, option->name,
                scratch, value);
}

VfsStatus option_check(const VfsFileDevice *device, const char *key, const char *base,
                       char *scratch, const char **value)
{
    const VfsOption *option = option_find(device, key);
    if (!option) {
        Suggestion suggestion = {.typed = key};
        for (option = device->options; option && option->name; option++)
            suggestion_offer(&suggestion, option->name);
        suggestion_offer(&suggestion, TYPE_KEY);
        return fail(VFS_ERROR_CONFIG, "unknown key \"%s\" for the device %s; did you mean \"%s\"?",
                    key, device->name, suggestion.best);
    }
    if (!*value || option->type == VFS_OPTION_TEXT || option->type == VFS_OPTION_SECRET)
        return VFS_OK;
    if (**value == '\0')
        return fail(VFS_ERROR_CONFIG, "\"%s\" has no value", key);
    if (vfs_option_is_numbered(option))
        return check_numbered(device, option, *value, scratch);
    uint64_t size = 0;
    if (option->type == VFS_OPTION_SIZE && !vfs_parse_size(*value, &size))
        return fail(VFS_ERROR_CONFIG, "\"%s\" is not a size, such as 4096, 512K or 64M", *value);
    if (option->type == VFS_OPTION_SIZE)
        return VFS_OK;
    const char *typed = *value;
    *value = scratch;
    return path_on_host(scratch, base, typed);
}

static size_t option_count(const VfsFileDevice *device)
{
    size_t count = 0;
    while (device->options && device->options[count].name)
        count++;
    return count;
}

void option_values_free(Vfs *vfs, const VfsFileDevice *device, char **values)
{
    for (size_t i = values ? option_count(device) : 0; i > 0; i--)
        memory_free_secret(vfs, values[i - 1]);
    memory_free(vfs, values);
}

static VfsStatus collect_values(Vfs *vfs, const Instance *instance, const VfsFileDevice *device,
                                char **values)
{
    for (const Setting *setting = instance ? instance->settings : NULL; setting;
         setting = setting->next) {
        if (name_is(&setting->key, TYPE_KEY))
            continue;
        char scratch[VFS_MAX_PATH_BYTES];
        const char *key = setting->key.text;
        const char *value = setting->value;
        const char *base = config_folder_at(vfs, setting->line);
        VfsStatus status = option_check(device, key, base, scratch, &value);
        if (status != VFS_OK)
            return at_line(vfs, setting->line, status);
        size_t index = (size_t)(option_find(device, key) - device->options);
        values[index] = memory_copy_text(vfs, value);
        if (!values[index])
            return VFS_ERROR_NO_MEMORY;
    }
    return VFS_OK;
}

static VfsStatus resolve_locked(Vfs *vfs, const char *name, Device **device, char ***values)
{
    Instance *instance = instance_find(vfs, name);
    const Setting *type = setting_find(instance, TYPE_KEY);
    VfsStatus status = registry_find(vfs, type ? type->value : name, device);
    if (status != VFS_OK && instance)
        return at_line(vfs, type ? type->line : instance->line, status);
    if (status != VFS_OK)
        return status;

    const VfsFileDevice *table = &(*device)->table;
    *values = memory_zeroed(vfs, option_count(table) * sizeof(char *));
    status = *values ? collect_values(vfs, instance, table, *values) : VFS_ERROR_NO_MEMORY;
    if (status != VFS_OK) {
        option_values_free(vfs, table, *values);
        module_release((*device)->module);
    }
    return status;
}

VfsStatus instance_resolve(Vfs *vfs, const char *name, Device **device, char ***values)
{
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = resolve_locked(vfs, name, device, values);
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

VfsStatus instance_roles(Vfs *vfs, const char *name, uint32_t *out)
{
    Device *device = NULL;
    char **values = NULL;
    VfsStatus status = instance_resolve(vfs, name, &device, &values);
    if (status != VFS_OK)
        return status;
    *out = device->table.roles;
    option_values_free(vfs, &device->table, values);
    module_release(device->module);
    return VFS_OK;
}

void instances_destroy(Vfs *vfs)
{
    for (Instance *instance = vfs->instances, *next; instance; instance = next) {
        next = instance->next;
        while (instance->settings)
            setting_remove(vfs, &instance->settings);
        while (instance->replaced)
            setting_remove(vfs, &instance->replaced);
        memory_free(vfs, instance);
    }
}
