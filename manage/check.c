/* Checks a configuration in full: loads every plugin, and opens every mount and alias. */
#include "manage.h"

#include <string.h>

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
            needs |= config_awaits_plugin(vfs, list.names[i].text);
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
        if (!config_awaits_plugin(vfs, instance->name.text))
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
