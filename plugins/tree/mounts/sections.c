/* The [mount] sections of vfs.conf: reading them, checking them, and mounting them at the tree's
 * first use. */
#include "../overlay/overlay.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct MountSection {
    struct MountSection *next;
    struct MountSection *next_higher;
    int line;
    int source_line;
    int devices_line;
    const char *source;
    VfsMountOptions options; /* owns its strings */
    MountOrder order;
    bool is_mounted;
    bool matched_nothing;
    char name[];
} MountSection;

static VfsStatus begin_mount(void *context, const ConfigLine *line)
{
    Tree *tree = context;
    MountSection *section = NEW_WITH_TEXT(tree->vfs, MountSection, name, line->value);
    if (!section)
        return VFS_ERROR_NO_MEMORY;
    section->line = line->number;
    section->order.serial = next_serial(tree);
    if (tree->last_section)
        tree->last_section->next = section;
    else
        tree->sections = section;
    tree->last_section = section;
    return VFS_OK;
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
    size_t word = 0;
    text_lower_all(text);
    VfsStatus status = config_choose(text, words, "value", &word);
    *out = word % 2;
    return status;
}

static VfsStatus keep_value(const Tree *tree, const ConfigLine *line, const char **out)
{
    *out = memory_copy_text(tree->vfs, line->expanded);
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus expand_paths(const ConfigLine *line)
{
    const char *value = line->value;
    bool is_quoted_whole = strchr("\"'", value[0]) && strchr(value, ',') &&
                           strchr(value + 1, value[0]) == value + strlen(value) - 1;
    if (is_quoted_whole)
        return fail(VFS_ERROR_CONFIG, "the quotes make one path of this list; quote each path, "
                                      "or if it is one, put a comma after it");
    return config_expand_list(line, line->value);
}

static VfsStatus set_mount_key(void *context, const ConfigLine *line)
{
    enum {
        SOURCE,
        DEVICES,
        AT,
        PRIORITY,
        WRITABLE,
        ONLY,
        UNSIGNED,
        PATCHES,
        IS_OPTIONAL,
        FROM,
        EXCEPT,
        LINKS,
        IGNORE_CASE
    };
    static const char *const keys[] = {"source", "devices",  "at",          "priority", "writable",
                                       "only",   "unsigned", "patches",     "optional", "from",
                                       "except", "links",    "ignore_case", NULL};
    static const char *const switches[] = {"no", "yes", "false", "true", "off",
                                           "on", "0",   "1",     NULL};
    static const char *const patch_kinds[] = {"versions", "independent", NULL};
    static const char *const link_rules[] = {"inside", "follow", NULL};
    const Tree *tree = context;
    MountSection *section = tree->last_section;
    VfsMountOptions *options = &section->options;
    size_t key = 0;
    VfsStatus status = config_choose(line->key, keys, "key", &key);
    bool is_list = key == ONLY || key == EXCEPT;
    if (status == VFS_OK)
        status = is_list ? expand_paths(line) : config_expand(line, text_unquote(line->value));
    if (status != VFS_OK)
        return status;
    if (line->expanded[0] == '\0' && key != AT)
        return fail(VFS_ERROR_CONFIG, "\"%s\" has no value", line->key);
    switch (key) {
    case SOURCE:
        section->source_line = line->number;
        return keep_value(tree, line, &section->source);
    case DEVICES:
        section->devices_line = line->number;
        return keep_value(tree, line, &options->devices);
    case AT: return keep_value(tree, line, &options->at);
    case ONLY: return keep_value(tree, line, &options->only);
    case EXCEPT: return keep_value(tree, line, &options->except);
    case FROM: return keep_value(tree, line, &options->from);
    case IS_OPTIONAL: return parse_either(line->expanded, switches, &options->is_optional);
    case LINKS: return parse_either(line->expanded, link_rules, &options->follows_links);
    case IGNORE_CASE: return parse_either(line->expanded, switches, &options->ignores_case);
    case PRIORITY: return parse_priority(line->expanded, &section->order.priority);
    case UNSIGNED: return parse_either(line->expanded, switches, &options->allows_unsigned);
    case PATCHES:
        return parse_either(line->expanded, patch_kinds, &options->has_independent_patches);
    default: return parse_either(line->expanded, switches, &options->writable);
    }
}

static int compare_sections(const void *left, const void *right)
{
    MountOrder one = (*(MountSection *const *)left)->order;
    MountOrder other = (*(MountSection *const *)right)->order;
    return is_above(one, other) - is_above(other, one);
}

/* They are mounted lowest first, so that a patch finds its base wherever the file lists it. */
static VfsStatus order_sections(Tree *tree)
{
    size_t count = 0;
    for (const MountSection *each = tree->sections; each; each = each->next)
        count++;
    if (count == 0)
        return VFS_OK;
    MountSection **sorted = memory_zeroed(tree->vfs, (count + 1) * sizeof(MountSection *));
    if (!sorted)
        return VFS_ERROR_NO_MEMORY;
    count = 0;
    for (MountSection *each = tree->sections; each; each = each->next)
        sorted[count++] = each;
    qsort(sorted, count, sizeof(MountSection *), compare_sections);
    for (size_t i = 0; i < count; i++)
        sorted[i]->next_higher = sorted[i + 1];
    tree->lowest_section = sorted[0];
    memory_free(tree->vfs, sorted);
    return VFS_OK;
}

static VfsStatus validate_sections(void *context)
{
    Tree *tree = context;
    VfsStatus status = order_sections(tree);
    for (const MountSection *each = tree->sections; each && status == VFS_OK; each = each->next) {
        if (!each->source)
            return at_line(tree->vfs, each->line,
                           fail(VFS_ERROR_CONFIG, "[mount %s] has no \"source\"", each->name));
        if (each->options.devices)
            status = config_validate_list(tree->vfs, each->options.devices, each->devices_line);
    }
    return status;
}

static VfsStatus mount_section(Tree *tree, MountSection *section)
{
    if (section->is_mounted)
        return VFS_OK;
    /* A game with no mods installed yet must still start. */
    const char *folder = config_folder_at(tree->vfs, section->source_line);
    MatchRequest request = {section->source, folder, .may_be_empty = true};
    VfsMount *mount = NULL;
    VfsStatus status = mount_new(tree, section->source, &section->options, &mount);
    if (status == VFS_OK) {
        mount->order = section->order;
        mount->source_line = section->source_line;
        tree->is_mounting_section = true;
        status = mount_open(tree, mount, &request, &section->matched_nothing);
        tree->is_mounting_section = false;
    }
    mount_release(tree->vfs, mount);
    section->is_mounted = status == VFS_OK;
    return at_line(tree->vfs, section->source_line, explain(status, "[mount %s]", section->name));
}

VfsStatus sections_mount_all(Tree *tree)
{
    VfsStatus status = VFS_OK;
    os_mutex_lock(&tree->vfs->build_lock);
    /* A section whose source is in the tree sees the sections below it. */
    if (!tree->is_mounting_section && !tree->sections_are_mounted) {
        MountSection *section = tree->lowest_section;
        for (; section && status == VFS_OK; section = section->next_higher)
            status = mount_section(tree, section);
        tree->sections_are_mounted = status == VFS_OK;
    }
    os_mutex_unlock(&tree->vfs->build_lock);
    return status;
}

static void check_sections(void *context, Report *report)
{
    Tree *tree = context;
    tree->is_checking = true;
    for (MountSection *each = tree->lowest_section; each; each = each->next_higher)
        report_error(report, mount_section(tree, each));
    tree->is_checking = false;
}

static bool reaches_tree(Vfs *vfs, const char *alias)
{
    DeviceList list;
    return alias_expand(vfs, alias, 0, &list) == VFS_OK &&
           name_is(&list.names[list.count - 1], TREE_NAME);
}

static void warn_of_sections(void *context, Report *report)
{
    const Tree *tree = context;
    bool is_reached = reaches_tree(tree->vfs, DEFAULT_ALIAS);
    for (const Alias *alias = tree->vfs->aliases; alias; alias = alias->next)
        is_reached |= reaches_tree(tree->vfs, alias->name.text);
    for (const MountSection *each = tree->sections; each; each = each->next) {
        if (!is_reached)
            report_warning(
                report, each->line,
                fail(VFS_ERROR_CONFIG,
                     "the mount \"%s\" is reached by no alias: none of them ends in \"%s\"",
                     each->name, TREE_NAME));
        if (each->matched_nothing)
            report_warning(
                report, each->source_line,
                fail(VFS_ERROR_CONFIG, "the pattern \"%s\" matches nothing", each->source));
    }
    const Overlay *overlay = tree->current;
    for (size_t i = overlay_count(overlay, TRAIT_HEADS_SET); i-- > 0;)
        mount_warn(overlay, overlay_member(overlay, TRAIT_HEADS_SET, i)->set, report);
}

void sections_register(Tree *tree)
{
    tree->config = (ConfigSection){.kind = "mount",
                                   .context = tree,
                                   .begin = begin_mount,
                                   .set = set_mount_key,
                                   .validate = validate_sections,
                                   .open_all = check_sections,
                                   .warn = warn_of_sections};
    config_add_section(tree->vfs, &tree->config);
}

void sections_destroy(Tree *tree)
{
    while (tree->sections) {
        MountSection *section = tree->sections;
        tree->sections = section->next;
        memory_free(tree->vfs, vfs_unconst(section->source));
        memory_free(tree->vfs, vfs_unconst(section->options.devices));
        memory_free(tree->vfs, vfs_unconst(section->options.at));
        memory_free(tree->vfs, vfs_unconst(section->options.only));
        memory_free(tree->vfs, vfs_unconst(section->options.from));
        memory_free(tree->vfs, vfs_unconst(section->options.except));
        memory_free(tree->vfs, section);
    }
}
