/* Checks a configuration: at start, as far as that needs no optional plugin and opens no file, and
 * in full for vfs_check. */
#include "config.h"
#include "vfs_text.h"

#include <string.h>

struct Report {
    Vfs *vfs;
    VfsReportFunction *receive;
    void *context;
    VfsStatus status;
    char last_error[ERROR_TEXT_BYTES];
};

/* Whether an optional plugin has this instance's device name, and is not loaded. */
static bool awaits_plugin(Vfs *vfs, const char *name)
{
    os_mutex_lock(&vfs->registry_lock);
    const char *type = instance_type(vfs, name);
    const Plugin *plugin = plugins_find(vfs, type);
    bool awaits = plugin && !plugin->module && !registry_peek(vfs, type);
    os_mutex_unlock(&vfs->registry_lock);
    return awaits;
}

/* An absent plugin may bring devices of any name, so an unknown one has to wait for its first use,
 * unless it is one slip of the finger away from a known one. */
static bool must_wait(Vfs *vfs, const char *name)
{
    const char *type = instance_type(vfs, name);
    if (awaits_plugin(vfs, name))
        return true;
    if (plugins_load_optional(vfs, type) != VFS_OK || registry_peek(vfs, type))
        return false;
    const Plugin *absent = vfs->plugins;
    while (absent && absent->module)
        absent = absent->next;
    return absent && registry_suggest(vfs, type).distance > 1;
}

VfsStatus config_validate_list(Vfs *vfs, const char *devices, int line)
{
    DeviceList list;
    VfsStatus status = alias_expand(vfs, devices, line, &list);
    for (size_t i = 0; status == VFS_OK && i < list.count; i++)
        if (!must_wait(vfs, list.names[i].text))
            status = stack_check_place(vfs, &list, i);
    return status;
}

static VfsStatus load_required_plugins(Vfs *vfs)
{
    char folder[VFS_MAX_PATH_BYTES] = "";
    if (!vfs->skips_installed_plugins)
        os_installed_path(VFS_PLUGIN_FOLDER, folder);
    VfsStatus status = folder[0] ? plugins_add_folder(vfs, folder, 0) : VFS_OK;
    for (Plugin *plugin = vfs->plugins; plugin && status == VFS_OK; plugin = plugin->next)
        if (!plugin->is_optional)
            status = plugins_load(vfs, plugin);
    return status == VFS_ERROR_NOT_FOUND ? recast(status, VFS_ERROR_PLUGIN) : status;
}

VfsStatus config_validate(Vfs *vfs)
{
    uint32_t roles = 0;
    VfsStatus status = load_required_plugins(vfs);
    for (const Instance *each = vfs->instances; each && status == VFS_OK; each = each->next)
        if (!must_wait(vfs, each->name.text))
            status = instance_roles(vfs, each->name.text, &roles);
    for (const Alias *alias = vfs->aliases; alias && status == VFS_OK; alias = alias->next) {
        status = config_validate_list(vfs, alias->name.text, alias->line);
        if (status == VFS_OK)
            status = at_line(vfs, alias->line, alias_check_name(vfs, &alias->name));
    }
    for (const ConfigSection *each = vfs->sections; each && status == VFS_OK; each = each->next)
        if (each->validate)
            status = each->validate(each->context);
    return status;
}

/* One fault is often met twice running, and is then reported once. */
void report_error(Report *report, VfsStatus status)
{
    if (status == VFS_OK)
        return;
    char message[ERROR_TEXT_BYTES];
    vfs_escape(message, sizeof message, error_text(status));
    error_reset();
    if (strcmp(message, report->last_error) == 0)
        return;
    report->status = status;
    memcpy(report->last_error, message, sizeof message);
    if (report->receive)
        report->receive(report->context, status, message);
}

void report_warning(Report *report, int line, VfsStatus status)
{
    if (status == VFS_OK)
        return;
    char message[ERROR_TEXT_BYTES];
    vfs_escape(message, sizeof message, error_text(at_line(report->vfs, line, status)));
    error_reset();
    if (report->receive)
        report->receive(report->context, VFS_OK, message);
}

static void check_plugin(Report *report, Plugin *plugin)
{
    os_mutex_lock(&report->vfs->registry_lock);
    VfsStatus status = plugins_load(report->vfs, plugin);
    os_mutex_unlock(&report->vfs->registry_lock);
    if (status == VFS_ERROR_NOT_FOUND)
        report_warning(report, 0, status);
    else
        report_error(report, status);
}

static bool needs_absent_plugin(Vfs *vfs, const char *devices)
{
    DeviceList list;
    bool needs = false;
    if (alias_expand(vfs, devices, 0, &list) == VFS_OK)
        for (size_t i = 0; i < list.count; i++)
            needs |= awaits_plugin(vfs, list.names[i].text);
    return needs;
}

static void warn_of_alias(Report *report, const Alias *alias, const char *problem)
{
    report_warning(report, alias->line,
                   fail(VFS_ERROR_CONFIG, "the alias \"%s\" %s", alias->name.text, problem));
}

static void check_alias(Report *report, const Alias *alias)
{
    Vfs *vfs = report->vfs;
    Suggestion likeness = {.typed = alias->name.text};
    suggestion_offer(&likeness, DEFAULT_ALIAS);
    if (likeness.distance <= 2 && !alias_find(vfs, DEFAULT_ALIAS))
        warn_of_alias(report, alias, "may be meant as \"" DEFAULT_ALIAS "\"");
    if (needs_absent_plugin(vfs, alias->name.text)) {
        warn_of_alias(report, alias, "needs a plugin that is absent");
        return;
    }
    Layer *top = NULL;
    VfsStatus status = stack_get(vfs, alias->name.text, &top);
    if (status != VFS_OK) {
        bool names_a_line = false;
        for (const ConfigFile *file = vfs->config_files; file; file = file->next)
            names_a_line |= strstr(error_text(status), file->path) != NULL;
        report_error(report, at_line(vfs, names_a_line ? 0 : alias->line, status));
        return;
    }
    /* Only a warning: a folder for saves is made by the first save. */
    VfsStat root;
    status = layer_stat(&top->public, "", VFS_STAT_EXACT, &root);
    if (status == VFS_ERROR_BAD_PATH) /* a source that takes only whole URLs has no root */
        error_reset();
    else
        report_warning(report, alias->line, explain(status, "the alias \"%s\"", alias->name.text));
    layer_release(top);
}

VfsStatus vfs_check(Vfs *vfs, VfsReportFunction *report_to, void *context)
{
    if (!vfs)
        return error_bad_call(__func__);
    error_reset();
    Report report = {.vfs = vfs, .receive = report_to, .context = context};
    uint32_t roles = 0;
    os_mutex_lock(&vfs->build_lock); /* keeps the lists below as they are */
    for (Plugin *plugin = vfs->plugins; plugin; plugin = plugin->next)
        check_plugin(&report, plugin);
    for (const Instance *instance = vfs->instances; instance; instance = instance->next)
        if (!awaits_plugin(vfs, instance->name.text))
            report_error(&report, instance_roles(vfs, instance->name.text, &roles));
    for (const ConfigSection *section = vfs->sections; section; section = section->next)
        if (section->open_all)
            section->open_all(section->context, &report);
    for (const Alias *alias = vfs->aliases; alias; alias = alias->next)
        check_alias(&report, alias);
    for (const ConfigSection *section = vfs->sections; section; section = section->next)
        if (section->warn)
            section->warn(section->context, &report);
    os_mutex_unlock(&vfs->build_lock);
    if (report.status == VFS_OK)
        return VFS_OK;
    return error_finish(fail(report.status, "%s", report.last_error), NULL, NULL);
}
