/* Which code is loaded, and under which names.
 *
 *   module    a plugin's code, alive while anything uses it
 *   slot      a plugin that vfs.conf or the program named, loaded or not
 *   device    a table that a module registered
 *   instance  a name with options, standing for a device
 *   alias     a name for a device list
 *
 * `line` is where vfs.conf said it, or 0 if the program did. */
#ifndef VFS_CORE_REGISTRY_H
#define VFS_CORE_REGISTRY_H

#include "base/text.h"
#include "state.h"

#define MAX_STACK_DEPTH 16

typedef struct Module {
    VfsPlugin plugin; /* first, so that a plugin pointer is the module */
    atomic_size_t references;
    void *library; /* NULL for code linked into the program */
    char *path;
    struct Device *devices;
    bool starting;
} Module;

typedef struct Device {
    struct Device *next; /* in the registry */
    struct Device *next_in_module;
    Module *module;
    atomic_bool registered;
    VfsFileDevice table;
} Device;

typedef struct PluginFolder {
    struct PluginFolder *next;
    char path[];
} PluginFolder;

typedef struct PluginSlot {
    struct PluginSlot *next;
    Module *module; /* NULL until loaded */
    int line;
    bool optional;
    Name name;
    char file[]; /* an absolute path, or a name to find in the plugin folders */
} PluginSlot;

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
    VfsMatch best;
    Name name;
    char unloaded[ERROR_TEXT_BYTES]; /* why a plugin that is present had no say, or "" */
} Choice;

/* Puts "vfs.conf:line: " in front of a failure, unless `line` is 0. */
static inline VfsStatus at_line(const Vfs *vfs, int line, VfsStatus status)
{
    if (status != VFS_OK && line > 0)
        error_add_context(status, "%s:%d", vfs->config_path, line);
    return status;
}

/* module.c */
Module *module_new(Vfs *vfs);
VfsStatus module_link(Vfs *vfs, VfsPluginEntry *entry, Module **out);
VfsStatus module_load(Vfs *vfs, const char *absolute_path, Module **out);
VfsStatus module_add_device(VfsPlugin *plugin, const VfsFileDevice *device);
void module_retain(Module *module);
void module_release(Module *module);

/* plugins.c. These need `registry_lock`, or a Vfs that nobody else has yet. */
VfsStatus plugins_add_folder(Vfs *vfs, const char *absolute_path);
VfsStatus plugins_add(Vfs *vfs, const char *typed, int line, bool optional, PluginSlot **out);
VfsStatus plugins_link(Vfs *vfs, const VfsLinkedPlugin *linked);
PluginSlot *plugins_find(const Vfs *vfs, const char *name);
/* VFS_ERROR_NOT_FOUND if its file is absent. */
VfsStatus plugins_load(Vfs *vfs, PluginSlot *slot);
/* An optional plugin that is absent or broken must not stop the search for another's device, so
 * these two fail only for want of memory. `unloaded` is NULL, or as in Choice. */
VfsStatus plugins_try(Vfs *vfs, PluginSlot *slot, char *unloaded);
/* Tries them until one brings `wanted`, or all of them if that is NULL. */
VfsStatus plugins_load_optional(Vfs *vfs, const char *wanted);
void plugins_destroy(Vfs *vfs);

/* registry.c. The first five need the same; the rest lock for themselves. */
VfsStatus registry_publish(Vfs *vfs, Module *module);
VfsStatus registry_add(Vfs *vfs, const VfsFileDevice *device, void *context);
void registry_withdraw(Vfs *vfs, Device *device);
Device *registry_peek(const Vfs *vfs, const char *name);
/* The known device, instance, alias or plugin whose name is most like `typed`. */
Suggestion registry_suggest(const Vfs *vfs, const char *typed);
/* Loads an optional plugin if it has to. The caller releases `(*out)->module`. */
VfsStatus registry_find(Vfs *vfs, const char *name, Device **out);
/* Visits the devices that are loaded, until one visit fails. */
typedef VfsStatus DeviceVisitor(void *context, const Device *device);
VfsStatus registry_visit(Vfs *vfs, DeviceVisitor *visit, void *context);
/* Raises `choice->best` to the highest score of any device. It loads the optional plugins in turn
 * until a device is certain, so that mounting a zip does not load an HTTP library. */
VfsStatus registry_choose(Vfs *vfs, Choice *choice);
const void *device_extension(const Device *device, const char *name, uint32_t version);
VfsStatus registry_extension(const VfsHost *host, const char *device, const char *name,
                             uint32_t version, VfsExtension *out);

/* instance.c. The first four need `registry_lock`. */
Instance *instance_find(const Vfs *vfs, const char *name);
VfsStatus instance_add(Vfs *vfs, const Name *name, int line, Instance **out);
VfsStatus instance_set(Vfs *vfs, Instance *instance, const Name *key, const char *value, int line);
/* The name of the device that `name` stands for. */
const char *instance_type(const Vfs *vfs, const char *name);
/* Gives the device, whose module the caller releases, and one checked value for each option that
 * it declares. `values` may be NULL; otherwise free it with `option_values_free`. */
VfsStatus instance_resolve(Vfs *vfs, const char *name, Device **device, char ***values);
void option_values_free(Vfs *vfs, const VfsFileDevice *device, char **values);
const VfsOption *option_find(const VfsFileDevice *device, const char *name);
VfsStatus instances_each_secret_file(const VfsHost *host, VfsPathFunction *found, void *context);
void instances_destroy(Vfs *vfs);

/* alias.c. The first three need `registry_lock`. */
Alias *alias_find(const Vfs *vfs, const char *name);
VfsStatus alias_add(Vfs *vfs, const Name *name, const char *devices, int line);
VfsStatus alias_check_name(const Vfs *vfs, const Name *name);
VfsStatus alias_expand(Vfs *vfs, const char *devices, int line, DeviceList *out);
void aliases_destroy(Vfs *vfs);

#endif
