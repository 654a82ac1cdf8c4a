/* Which code is loaded, and under which names.
 *
 *   plugin    what vfs.conf or the program named, loaded or not
 *   module    a plugin's code, alive while anything uses it
 *   device    a table that a module registered
 *   instance  a name with options, standing for a device
 *   alias     a name for a device list
 *
 * `line` is where vfs.conf said it, or 0 if the program did. The count of lines runs on from one
 * included file to the next, so a line also tells its file. */
#ifndef VFS_CORE_REGISTRY_H
#define VFS_CORE_REGISTRY_H

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#define MAX_STACK_DEPTH 16
#define DEFAULT_ALIAS "default"
#define TYPE_KEY "type"

typedef struct ConfigFile {
    struct ConfigFile *next;
    int lines_before;
    int line_count;
    int included_at;
    bool is_given; /* as text, by the program */
    /* Only while it is applied. It may hold a passphrase, so it is never quoted whole. */
    char *text;
    size_t text_bytes;
    char *folder; /* absolute */
    char path[];
} ConfigFile;

typedef struct Module {
    VfsPlugin plugin; /* first, so that a plugin pointer is the module */
    atomic_size_t references;
    void *library; /* NULL for code linked into the program */
    char *path;
    struct Device *devices;
    bool is_starting;
} Module;

typedef struct Device {
    struct Device *next; /* in the registry */
    struct Device *next_in_module;
    Module *module;
    uint64_t number; /* rises in the order of registration */
    atomic_bool is_registered;
    VfsFileDevice table;
} Device;

typedef struct PluginFolder {
    struct PluginFolder *next;
    int line;
    char path[];
} PluginFolder;

typedef struct Plugin {
    struct Plugin *next;
    Module *module; /* NULL until loaded */
    int line;
    bool is_optional;
    Name name;
    char file[]; /* an absolute path, or a name to find in the plugin folders */
} Plugin;

typedef struct Setting {
    struct Setting *next;
    int line;
    Name key;
    char value[];
} Setting;

typedef struct Instance {
    struct Instance *next;
    int line;
    Name name;
    Setting *settings;
    Setting *replaced; /* by a later file */
} Instance;

typedef struct Alias {
    struct Alias *next;
    int line;
    Name name;
    char devices[];
} Alias;

/* A device list with its aliases expanded, top first. */
typedef struct DeviceList {
    size_t count;
    Name names[MAX_STACK_DEPTH];
    int lines[MAX_STACK_DEPTH];
} DeviceList;

/* A search for the device that is surest of a location or a file. */
typedef struct Choice {
    VfsStatus (*score)(const VfsFileDevice *device, void *context, VfsMatch *out);
    void *context;
    bool loads_nothing; /* only the devices that are loaded have a say */
    bool needs_claim;   /* devices with no `claim` are not scored */
    VfsMatch best;
    Name name;
    char unloaded[ERROR_TEXT_BYTES]; /* why a plugin that is present had no say, or "" */
} Choice;

/* NULL for line 0. */
static inline const ConfigFile *config_file_at(const Vfs *vfs, int line)
{
    const ConfigFile *file = vfs->config_files;
    while (file && line <= file->lines_before)
        file = file->next;
    return file;
}

/* Where the line's relative paths start, as `path_on_host` takes it. */
static inline const char *config_folder_at(const Vfs *vfs, int line)
{
    return line > 0 ? config_file_at(vfs, line)->folder : NULL;
}

/* Puts "vfs.conf:line: " in front of a failure, unless `line` is 0. */
static inline VfsStatus at_line(const Vfs *vfs, int line, VfsStatus status)
{
    const ConfigFile *file = line > 0 ? config_file_at(vfs, line) : NULL;
    return file ? explain(status, "%s:%d", file->path, line - file->lines_before) : status;
}

static inline bool is_default_device(const Vfs *vfs, const char *name)
{
    return vfs->default_device && strcmp(name, vfs->default_device) == 0;
}

/* module.c. Each of the first three gives a module that has started, or nothing. */
INTERNAL VfsStatus module_link(Vfs *vfs, VfsPluginEntry *entry, Module **out);
INTERNAL VfsStatus module_load(Vfs *vfs, const char *absolute_path, Module **out);
INTERNAL VfsStatus module_of_device(Vfs *vfs, const VfsFileDevice *device, void *context,
                                    Module **out);
INTERNAL VfsStatus module_add_device(VfsPlugin *plugin, const VfsFileDevice *device);
INTERNAL void module_retain(Module *module);
INTERNAL void module_release(Module *module);

/* plugins.c. These need `registry_lock`, or a Vfs that nobody else has yet. */
INTERNAL VfsStatus plugins_add_folder(Vfs *vfs, const char *absolute_path, int line);
INTERNAL VfsStatus plugins_add(Vfs *vfs, const char *typed, int line, bool is_optional,
                               Plugin **out);
INTERNAL VfsStatus plugins_link(Vfs *vfs, const VfsLinkedPlugin *linked);
INTERNAL Plugin *plugins_find(const Vfs *vfs, const char *name);
/* VFS_ERROR_NOT_FOUND if its file is absent. */
INTERNAL VfsStatus plugins_load(Vfs *vfs, Plugin *plugin);
/* An optional plugin that is absent or broken must not stop the search for another's device, so
 * these two fail only for want of memory. `unloaded` is NULL, or as in Choice. */
INTERNAL VfsStatus plugins_try(Vfs *vfs, Plugin *plugin, char *unloaded);
/* Tries them until one brings `wanted`, or all of them if that is NULL. */
INTERNAL VfsStatus plugins_load_optional(Vfs *vfs, const char *wanted);
INTERNAL void plugins_remove(Vfs *vfs, Plugin *plugin);
INTERNAL void plugins_destroy(Vfs *vfs);

/* registry.c. The first five need the same; the rest lock for themselves. */
INTERNAL VfsStatus registry_publish(Vfs *vfs, Module *module);
INTERNAL VfsStatus registry_add(Vfs *vfs, const VfsFileDevice *device, void *context);
INTERNAL void registry_withdraw(Vfs *vfs, Device *device);
INTERNAL Device *registry_peek(const Vfs *vfs, const char *name);
/* The known device, instance, alias or plugin whose name is most like `typed`. */
INTERNAL Suggestion registry_suggest(const Vfs *vfs, const char *typed);
/* Loads an optional plugin if it has to. The caller releases `(*out)->module`. */
INTERNAL VfsStatus registry_find(Vfs *vfs, const char *name, Device **out);
/* The loaded device after number `*cursor`, which starts as 0; or NULL. Release its module. */
INTERNAL Device *registry_next(Vfs *vfs, uint64_t *cursor);
/* Raises `choice->best` to the highest score of any device. It loads the optional plugins in turn
 * until a device is certain, so that mounting a zip does not load an HTTP library. */
INTERNAL VfsStatus registry_choose(Vfs *vfs, Choice *choice);
INTERNAL const void *offered_table(const VfsFileDevice *device, const char *name, uint32_t version);
INTERNAL VfsStatus registry_extension(const VfsHost *host, const char *device, const char *name,
                                      uint32_t version, VfsExtension *out);

/* instance.c. The first five need `registry_lock`. */
INTERNAL Instance *instance_find(const Vfs *vfs, const char *name);
INTERNAL VfsStatus instance_add(Vfs *vfs, const Name *name, int line, Instance **out);
/* Keeps a value as typed, to be checked when the device is known. NULL removes it. */
INTERNAL VfsStatus instance_set(Vfs *vfs, Instance *instance, const Name *key, const char *value,
                                int line);
/* Remembers a setting that is not used, since its file may still hold a secret. */
INTERNAL VfsStatus instance_keep_replaced(Vfs *vfs, Instance *instance, const Name *key,
                                          const char *value, int line);
/* The name of the device that `name` stands for. */
INTERNAL const char *instance_type(const Vfs *vfs, const char *name);
/* Gives the device, whose module the caller releases, and one checked value for each option that
 * it declares. Free those with `option_values_free`. */
INTERNAL VfsStatus instance_resolve(Vfs *vfs, const char *name, Device **device, char ***values);
/* Checks the same, and gives only the device's roles. */
INTERNAL VfsStatus instance_roles(Vfs *vfs, const char *name, uint32_t *out);
INTERNAL void option_values_free(Vfs *vfs, const VfsFileDevice *device, char **values);
INTERNAL const VfsOption *option_find(const VfsFileDevice *device, const char *name);
/* Checks one setting, and points `value` at what the device will get, using `scratch` for paths. */
INTERNAL VfsStatus option_check(const VfsFileDevice *device, const char *key, const char *base,
                                char *scratch, const char **value);
INTERNAL void instances_destroy(Vfs *vfs);

/* alias.c. The first four need `registry_lock`. */
INTERNAL Alias *alias_find(const Vfs *vfs, const char *name);
/* A new alias goes first, so it hides an older one of its name until that is removed. */
INTERNAL VfsStatus alias_add(Vfs *vfs, const Name *name, const char *devices, int line);
INTERNAL void alias_remove(Vfs *vfs, Alias *alias);
INTERNAL VfsStatus alias_check_name(const Vfs *vfs, const Name *name);
INTERNAL VfsStatus alias_expand(Vfs *vfs, const char *devices, int line, DeviceList *out);
INTERNAL VfsStatus device_list_append(DeviceList *list, const Name *name, int line);

#endif
