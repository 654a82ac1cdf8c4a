/* Gives the lines of vfs.conf their meaning. Nothing is loaded or opened here. */
#include "config.h"

#include <string.h>

typedef struct ConfigReader {
    Vfs *vfs;
    Instance *instance; /* of the [device] that is being read */
    const ConfigFile *first_with_plugins;
} ConfigReader;

static VfsStatus refuse_unknown(const Suggestion *suggestion, const char *what)
{
    return fail(VFS_ERROR_CONFIG, "unknown %s \"%.200s\"; did you mean \"%s\"?", what,
                suggestion->typed, suggestion->best);
}

VfsStatus config_choose(const char *typed, const char *const *known, const char *what, size_t *out)
{
    Suggestion suggestion = {.typed = typed};
    for (*out = 0; known[*out]; (*out)++) {
        if (strcmp(typed, known[*out]) == 0)
            return VFS_OK;
        suggestion_offer(&suggestion, known[*out]);
    }
    return refuse_unknown(&suggestion, what);
}

static VfsStatus add_plugin_folder(Vfs *vfs, const char *typed, int line)
{
    char folder[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_on_host(folder, config_folder_at(vfs, line), typed);
    return status == VFS_OK ? plugins_add_folder(vfs, folder, line) : status;
}

static VfsStatus set_plugins(void *context, const ConfigLine *line)
{
    enum {
        PATH,
        ADD_PATH,
        LOAD,
        IS_OPTIONAL
    };
    static const char *const keys[] = {"path", "add_path", "load", "optional", NULL};
    ConfigReader *reader = context;
    Vfs *vfs = reader->vfs;
    size_t key = 0;
    VfsStatus status = config_choose(line->key, keys, "key", &key);
    /* A later file's `path` must not hide the installed plugins from an earlier file. */
    const ConfigFile *file = config_file_at(vfs, line->number);
    if (!reader->first_with_plugins)
        reader->first_with_plugins = file;
    vfs->skips_installed_plugins |=
        key == PATH && file == reader->first_with_plugins && line->value[0];
    /* Quotes around a whole list of names change nothing. Around a path they protect its commas. */
    bool has_paths = key < LOAD || strpbrk(line->value, "/\\");
    if (status == VFS_OK)
        status = config_expand_list(line, has_paths ? line->value : text_unquote(line->value));
    if (status != VFS_OK)
        return status;
    char *rest =
        memcpy(line->expanded + MAX_VALUE_BYTES, line->expanded, strlen(line->expanded) + 1);
    for (char *item = text_next_item(&rest); item && status == VFS_OK;
         item = text_next_item(&rest)) {
        Plugin *plugin = NULL;
        if (key < LOAD)
            status = add_plugin_folder(vfs, item, line->number);
        else
            status = plugins_add(vfs, item, line->number, key == IS_OPTIONAL, &plugin);
    }
    return status;
}

static VfsStatus begin_device(void *context, const ConfigLine *line)
{
    ConfigReader *reader = context;
    Name name;
    VfsStatus status = name_parse(line->value, &name);
    if (status != VFS_OK)
        return status;
    return instance_add(reader->vfs, &name, line->number, &reader->instance);
}

static VfsStatus set_device(void *context, const ConfigLine *line)
{
    const ConfigReader *reader = context;
    Name key;
    VfsStatus status = name_parse(line->key, &key);
    if (status != VFS_OK)
        return status;
    char *value = text_unquote(line->value);
    bool is_list = name_is(&key, "archives") && strstr(value, "${");
    status = is_list ? config_expand_list(line, value) : config_expand(line, value);
    if (line->is_replaced) {
        error_reset(); /* its variables need not be set */
        return instance_keep_replaced(reader->vfs, reader->instance, &key,
                                      status == VFS_OK ? line->expanded : "", line->number);
    }
    if (status != VFS_OK)
        return status;
    return instance_set(reader->vfs, reader->instance, &key, line->expanded, line->number);
}

static VfsStatus set_alias(void *context, const ConfigLine *line)
{
    const ConfigReader *reader = context;
    Name name;
    VfsStatus status = name_parse(line->key, &name);
    if (status == VFS_OK)
        status = config_expand(line, text_unquote(line->value));
    return status == VFS_OK ? alias_add(reader->vfs, &name, line->expanded, line->number) : status;
}

void config_add_section(Vfs *vfs, ConfigSection *section)
{
    section->next = vfs->sections;
    vfs->sections = section;
}

/* Moves `*section`, the first of all the kinds, on to the one that the line begins. */
static VfsStatus begin_section(const ConfigLine *line, const ConfigSection **section)
{
    Suggestion suggestion = {.typed = line->key};
    for (; *section && strcmp((*section)->kind, line->key) != 0; *section = (*section)->next)
        suggestion_offer(&suggestion, (*section)->kind);
    if (!*section)
        return refuse_unknown(&suggestion, "section");
    bool is_named = line->value[0] != '\0';
    if (is_named && !(*section)->begin)
        return fail(VFS_ERROR_CONFIG, "[%s] takes no name", line->key);
    if (!is_named && (*section)->begin)
        return fail(VFS_ERROR_CONFIG, "the section needs a name: [%s NAME]", line->key);
    return is_named ? (*section)->begin((*section)->context, line) : VFS_OK;
}

static void report_setting(const Vfs *vfs, const VfsCreateOptions *options,
                           const ConfigLine *heading, const ConfigLine *line)
{
    const ConfigFile *file = config_file_at(vfs, line->number);
    VfsSetting setting = {heading->key,   heading->value, line->key,
                          line->expanded, file->path,     line->number - file->lines_before};
    if (options->on_setting && line != heading && !line->is_replaced)
        options->on_setting(options->setting_context, &setting);
}

VfsStatus config_apply(Vfs *vfs, const Config *config)
{
    ConfigReader reader = {.vfs = vfs};
    ConfigSection aliases = {"aliases", &reader, .set = set_alias, .next = vfs->sections};
    ConfigSection device = {"device", &reader, begin_device, set_device, .next = &aliases};
    ConfigSection plugins = {"plugins", &reader, .set = set_plugins, .next = &device};
    const ConfigSection *section = &plugins;
    const ConfigLine *heading = config->lines.items;
    for (size_t i = 0; i < config->lines.count; i++) {
        ConfigLine *line = &config->lines.items[i];
        line->expanded = config->expanded;
        VfsStatus status = VFS_OK;
        if (line->kind == LINE_SECTION) {
            heading = line;
            section = &plugins;
            status = begin_section(line, &section);
        } else if (!line->is_replaced || section == &device) {
            status = section->set(section->context, line);
        }
        if (status == VFS_ERROR_CONFIG && strcmp(line->key, "include") == 0)
            status = fail(status, "\"include = FILE\" goes before the first section");
        if (status != VFS_OK)
            return at_line(vfs, line->number, status);
        report_setting(vfs, config->options, heading, line);
    }
    return VFS_OK;
}
