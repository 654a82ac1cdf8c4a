/* Gives the lines of vfs.conf their meaning. Nothing is loaded or opened here. */
#include "config.h"

#include <string.h>

#define MAX_VALUE_BYTES ((size_t)64 << 10)

typedef struct ConfigReader {
    Vfs *vfs;
    Instance *instance; /* of the [device] that is being read */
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

/* Moves past one character or variable, and gives what it stands for. */
static VfsStatus take_piece(const char **text, char *out)
{
    if (strncmp(*text, "${", 2) != 0) {
        out[0] = *(*text)++;
        out[1] = '\0';
        return VFS_OK;
    }
    size_t bytes = path_variable_bytes(*text);
    if (bytes == 0)
        return fail(VFS_ERROR_CONFIG, "unknown variable %.*s; did you mean " USER_DATA "?",
                    (int)strcspn(*text, "/\\ "), *text);
    *text += bytes;
    return path_user_data(out);
}

VfsStatus config_expand(const ConfigLine *line, const char *text)
{
    if (text[0] == '~' && (text[1] == '/' || text[1] == '\\'))
        return fail(VFS_ERROR_CONFIG, "\"~\" is not expanded; use " USER_DATA " or a full path");
    size_t used = 0;
    while (*text) {
        char piece[VFS_MAX_PATH_BYTES];
        VfsStatus status = take_piece(&text, piece);
        if (status != VFS_OK)
            return status;
        size_t bytes = strlen(piece);
        if (used + bytes >= MAX_VALUE_BYTES)
            return fail(VFS_ERROR_LIMIT, "the value is longer than the limit of 64 KiB");
        memcpy(line->expanded + used, piece, bytes);
        used += bytes;
    }
    line->expanded[used] = '\0';
    return VFS_OK;
}

static VfsStatus add_plugin_folder(Vfs *vfs, const char *typed)
{
    char folder[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_on_host(folder, vfs->config_folder, typed);
    return status == VFS_OK ? plugins_add_folder(vfs, folder) : status;
}

static VfsStatus set_plugins(void *context, const ConfigLine *line)
{
    static const char *const keys[] = {"path", "load", "optional", NULL};
    Vfs *vfs = ((ConfigReader *)context)->vfs;
    size_t key = 0;
    VfsStatus status = config_choose(line->key, keys, "key", &key);
    bool names_folders = strcmp(line->key, "path") == 0;
    bool is_optional = strcmp(line->key, "optional") == 0;
    /* Quotes around a whole list of names change nothing. Around a path they protect its commas. */
    bool has_paths = names_folders || strpbrk(line->value, "/\\");
    char *rest = has_paths ? line->value : text_unquote(line->value);
    for (char *item = text_next_item(&rest); item && status == VFS_OK;
         item = text_next_item(&rest)) {
        Plugin *plugin = NULL;
        status = config_expand(line, item);
        if (status == VFS_OK && names_folders)
            status = add_plugin_folder(vfs, line->expanded);
        else if (status == VFS_OK)
            status = plugins_add(vfs, line->expanded, line->number, is_optional, &plugin);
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
    if (status == VFS_OK)
        status = config_expand(line, text_unquote(line->value));
    if (status != VFS_OK)
        return status;
    return instance_set(reader->vfs, reader->instance, &key, line->expanded, line->number);
}

static VfsStatus set_alias(void *context, const ConfigLine *line)
{
    const ConfigReader *reader = context;
    Name name;
    VfsStatus status = name_parse(line->key, &name);
    if (status != VFS_OK)
        return status;
    return alias_add(reader->vfs, &name, text_unquote(line->value), line->number);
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

VfsStatus config_apply(Vfs *vfs, const ConfigText *text)
{
    char *expanded = memory_resize(vfs, NULL, MAX_VALUE_BYTES);
    if (!expanded)
        return VFS_ERROR_NO_MEMORY;
    ConfigReader reader = {.vfs = vfs};
    ConfigSection aliases = {"aliases", &reader, .set = set_alias, .next = vfs->sections};
    ConfigSection device = {"device", &reader, begin_device, set_device, .next = &aliases};
    ConfigSection plugins = {"plugins", &reader, .set = set_plugins, .next = &device};
    const ConfigSection *section = &plugins;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < text->count && status == VFS_OK; i++) {
        ConfigLine line = text->lines[i];
        line.expanded = expanded;
        if (line.is_section) {
            section = &plugins;
            status = begin_section(&line, &section);
        } else {
            status = section->set(section->context, &line);
        }
        status = at_line(vfs, line.number, status);
    }
    vfs_wipe(expanded, MAX_VALUE_BYTES);
    memory_free(vfs, expanded);
    return status;
}
