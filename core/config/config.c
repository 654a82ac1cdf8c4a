/* Gives the lines of vfs.conf their meaning. Nothing is loaded or opened here. */
#include "config.h"
#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_VALUE_BYTES ((size_t)64 << 10)

typedef struct Section Section;

typedef struct Reader {
    Vfs *vfs;
    const Section *section;
    Instance *instance;
    MountSection *mount;
    char *value; /* MAX_VALUE_BYTES of room to expand one in */
} Reader;

struct Section {
    VfsStatus (*begin)(Reader *reader, const ConfigLine *line); /* if it takes a name */
    VfsStatus (*set)(Reader *reader, const ConfigLine *line);
};

/* Finds `typed` in a list that ends with NULL. */
static VfsStatus choose(const char *typed, const char *const *known, const char *what, size_t *out)
{
    Suggestion suggestion = {.typed = typed};
    for (*out = 0; known[*out]; (*out)++) {
        if (strcmp(typed, known[*out]) == 0)
            return VFS_OK;
        suggestion_offer(&suggestion, known[*out]);
    }
    return fail(VFS_ERROR_CONFIG, "unknown %s \"%.200s\"; did you mean \"%s\"?", what, typed,
                suggestion.best);
}

/* Expands the variables of `text` into `reader->value`. */
static VfsStatus expand(Reader *reader, const char *text)
{
    if (text[0] == '~' && (text[1] == '/' || text[1] == '\\'))
        return fail(VFS_ERROR_CONFIG, "\"~\" is not expanded; use " USER_DATA " or a full path");
    size_t used = 0;
    while (*text) {
        char folder[VFS_MAX_PATH_BYTES];
        bool is_variable = text[0] == '$' && text[1] == '{';
        size_t typed_bytes = is_variable ? path_variable_bytes(text) : 1;
        if (typed_bytes == 0)
            return fail(VFS_ERROR_CONFIG, "unknown variable %.*s; did you mean " USER_DATA "?",
                        (int)strcspn(text, "/\\ "), text);
        VfsStatus status = is_variable ? os_user_data_folder(folder) : VFS_OK;
        if (status != VFS_OK)
            return status;
        size_t bytes = is_variable ? strlen(folder) : 1;
        if (used + bytes >= MAX_VALUE_BYTES)
            return fail(VFS_ERROR_LIMIT, "the value is longer than the limit of 64 KiB");
        memcpy(reader->value + used, is_variable ? folder : text, bytes);
        used += bytes;
        text += typed_bytes;
    }
    reader->value[used] = '\0';
    return VFS_OK;
}

static VfsStatus set_plugins(Reader *reader, const ConfigLine *line)
{
    enum {
        PATH,
        LOAD,
        OPTIONAL
    };
    static const char *const keys[] = {"path", "load", "optional", NULL};
    size_t key = 0;
    VfsStatus status = choose(line->key, keys, "key", &key);
    /* Quotes around a whole list of names change nothing. Around a path they protect its commas. */
    bool only_names = key != PATH && !strpbrk(line->value, "/\\");
    char *rest = only_names ? text_unquote(line->value) : line->value;
    for (char *item; status == VFS_OK && (item = text_next_item(&rest));) {
        char folder[VFS_MAX_PATH_BYTES];
        PluginSlot *slot = NULL;
        if ((status = expand(reader, item)) != VFS_OK)
            break;
        if (key != PATH)
            status = plugins_add(reader->vfs, reader->value, line->number, key == OPTIONAL, &slot);
        else if ((status = path_on_host(folder, reader->vfs->config_folder, reader->value)) ==
                 VFS_OK)
            status = plugins_add_folder(reader->vfs, folder);
    }
    return status;
}

static VfsStatus begin_device(Reader *reader, const ConfigLine *line)
{
    Name name;
    VfsStatus status = name_parse(line->value, &name);
    return status == VFS_OK ? instance_add(reader->vfs, &name, line->number, &reader->instance)
                            : status;
}

static VfsStatus set_device(Reader *reader, const ConfigLine *line)
{
    Name key;
    VfsStatus status = name_parse(line->key, &key);
    if (status == VFS_OK)
        status = expand(reader, text_unquote(line->value));
    if (status == VFS_OK)
        status = instance_set(reader->vfs, reader->instance, &key, reader->value, line->number);
    return status;
}

static VfsStatus set_alias(Reader *reader, const ConfigLine *line)
{
    Name name;
    VfsStatus status = name_parse(line->key, &name);
    return status == VFS_OK ? alias_add(reader->vfs, &name, text_unquote(line->value), line->number)
                            : status;
}

static VfsStatus keep(Reader *reader, const char *text, char **out)
{
    *out = memory_copy_text(reader->vfs, text);
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus begin_mount(Reader *reader, const ConfigLine *line)
{
    MountSection *mount = memory_zeroed(reader->vfs, sizeof *mount);
    if (!mount)
        return VFS_ERROR_NO_MEMORY;
    *(reader->mount ? &reader->mount->next : &reader->vfs->mount_sections) = mount;
    reader->mount = mount;
    mount->line = line->number;
    mount->serial = next_serial(reader->vfs);
    return keep(reader, line->value, &mount->name);
}

static VfsStatus parse_priority(const char *text, int *out)
{
    char *end = NULL;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno != 0 || *end != '\0' || number < INT_MIN || number > INT_MAX)
        return fail(VFS_ERROR_CONFIG, "the priority \"%s\" is not a whole number", text);
    *out = (int)number;
    return VFS_OK;
}

/* `words` come in pairs: one for false, then one for true. */
static VfsStatus parse_either(char *text, const char *const *words, bool *out)
{
    for (char *letter = text; *letter; letter++)
        *letter = text_lower(*letter);
    size_t word = 0;
    VfsStatus status = choose(text, words, "value", &word);
    *out = word % 2;
    return status;
}

static VfsStatus parse_switch(char *text, bool *out)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    return parse_either(text, words, out);
}

static VfsStatus parse_patches(char *text, bool *out)
{
    static const char *const words[] = {"versions", "independent", NULL};
    return parse_either(text, words, out);
}

static VfsStatus set_mount(Reader *reader, const ConfigLine *line)
{
    enum {
        SOURCE,
        DEVICES,
        AT,
        PRIORITY,
        WRITABLE,
        ONLY,
        UNSIGNED,
        PATCHES
    };
    static const char *const keys[] = {"source", "devices",  "at",      "priority", "writable",
                                       "only",   "unsigned", "patches", NULL};
    MountSection *mount = reader->mount;
    size_t key = 0;
    VfsStatus status = choose(line->key, keys, "key", &key);
    if (status != VFS_OK ||
        (status = expand(reader, key == ONLY ? line->value : text_unquote(line->value))) != VFS_OK)
        return status;
    if (reader->value[0] == '\0' && key != AT)
        return fail(VFS_ERROR_CONFIG, "\"%s\" has no value", line->key);
    switch (key) {
    case SOURCE:
        mount->source_line = line->number;
        return keep(reader, reader->value, &mount->source);
    case DEVICES:
        mount->devices_line = line->number;
        return keep(reader, reader->value, &mount->devices);
    case AT: return keep(reader, reader->value, &mount->at);
    case ONLY:
        if (text_unquote(line->value) != line->value && strchr(line->value, ','))
            return fail(VFS_ERROR_CONFIG, "the quotes make one path of this list; quote each path, "
                                          "or if it is one, put a comma after it");
        return keep(reader, reader->value, &mount->only);
    case PRIORITY: return parse_priority(reader->value, &mount->priority);
    case UNSIGNED: return parse_switch(reader->value, &mount->allows_unsigned);
    case PATCHES: return parse_patches(reader->value, &mount->has_independent_patches);
    default: return parse_switch(reader->value, &mount->writable);
    }
}

static VfsStatus set_workers(Reader *reader, const ConfigLine *line)
{
    static const char *const keys[] = {"count", NULL};
    size_t key = 0;
    uint64_t count = 0;
    VfsStatus status = choose(line->key, keys, "key", &key);
    if (status != VFS_OK)
        return status;
    if (text_parse_size(text_unquote(line->value), &count) != VFS_OK)
        return fail(VFS_ERROR_CONFIG, "count takes a number; leave it out for one a processor");
    if (count > MAX_WORKERS)
        return fail(VFS_ERROR_LIMIT, "the limit is %d workers", MAX_WORKERS);
    reader->vfs->workers.limit = (unsigned)count;
    return VFS_OK;
}

static VfsStatus begin_section(Reader *reader, const ConfigLine *line)
{
    static const char *const kinds[] = {"plugins", "device", "aliases", "mount", "workers", NULL};
    static const Section sections[] = {{NULL, set_plugins},
                                       {begin_device, set_device},
                                       {NULL, set_alias},
                                       {begin_mount, set_mount},
                                       {NULL, set_workers}};
    size_t kind = 0;
    VfsStatus status = choose(line->key, kinds, "section", &kind);
    if (status != VFS_OK)
        return status;
    reader->section = &sections[kind];
    bool is_named = line->value[0] != '\0';
    if (!reader->section->begin)
        return is_named ? fail(VFS_ERROR_CONFIG, "[%s] takes no name", line->key) : VFS_OK;
    return is_named ? reader->section->begin(reader, line)
                    : fail(VFS_ERROR_CONFIG, "the section needs a name: [%s NAME]", line->key);
}

VfsStatus config_apply(Vfs *vfs, const ConfigText *text)
{
    Reader reader = {.vfs = vfs, .value = memory_resize(vfs, NULL, MAX_VALUE_BYTES)};
    VfsStatus status = reader.value ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < text->count && status == VFS_OK; i++) {
        const ConfigLine *line = &text->lines[i];
        bool begins = line->is_section || !reader.section; /* the first line is always a section */
        status =
            at_line(vfs, line->number,
                    begins ? begin_section(&reader, line) : reader.section->set(&reader, line));
    }
    if (reader.value)
        vfs_wipe(reader.value, MAX_VALUE_BYTES);
    memory_free(vfs, reader.value);
    return status;
}
