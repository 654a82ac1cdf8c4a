/* Reads the files that vfs.conf includes, and merges all their lines into one list. */
#include "compose.h"

#include <string.h>

#define MAX_CONFIG_FILES 64
#define MAX_INCLUDE_DEPTH 16

typedef struct Includes {
    Vfs *vfs;
    Config *config;
    const ConfigFile *chain[MAX_INCLUDE_DEPTH + 1]; /* the files being read, outermost first */
    size_t depth;
    int file_count;
} Includes;

/* A section that an earlier file has begun keeps its place. */
static VfsStatus merge_section(const Includes *merge, const ConfigLine *line, size_t *place)
{
    ConfigLines *all = &merge->config->lines;
    for (*place = 0; *place < all->count; (*place)++)
        if (config_lines_match(&all->items[*place], line))
            return VFS_OK;
    return config_lines_insert(merge->vfs, all, all->count, line);
}

/* Puts a key at the end of the section that starts at `place`. The lists of [plugins] add up. */
static VfsStatus merge_key(const Includes *merge, ConfigLine line, size_t place)
{
    ConfigLines *all = &merge->config->lines;
    for (place++; place < all->count && all->items[place].kind != LINE_SECTION; place++) {
        if (line.kind == LINE_PLUGINS || !config_lines_match(&all->items[place], &line))
            continue;
        all->items[place].is_replaced = true;
        line.is_replaced = line.value[0] == '\0'; /* no value takes the key away */
    }
    return config_lines_insert(merge->vfs, all, place, &line);
}

static const ConfigFile *find_read_file(const Vfs *vfs, const char *path)
{
    char wanted[VFS_MAX_PATH_BYTES];
    char other[VFS_MAX_PATH_BYTES];
    system_real_path(path, wanted);
    for (const ConfigFile *file = vfs->config_files; file; file = file->next) {
        system_real_path(file->path, other);
        if (!file->is_given && strcmp(other, wanted) == 0)
            return file;
    }
    return NULL;
}

static VfsStatus refuse_loop(const Includes *merge, const ConfigFile *again)
{
    char loop[VFS_MAX_PATH_BYTES] = "";
    for (size_t i = 0; i < merge->depth; i++) {
        size_t used = strlen(loop);
        if (used > 0 || merge->chain[i] == again)
            (void)snprintf(loop + used, sizeof loop - used, "%s -> ", merge->chain[i]->path);
    }
    return loop[0] ? fail(VFS_ERROR_CONFIG, "include loop: %s%s", loop, again->path) : VFS_OK;
}

/* Gives no file for one that was read before: reading it again would undo the keys that have
 * replaced its own. */
static VfsStatus add_included_file(Includes *merge, const ConfigLine *line, ConfigFile **out)
{
    char path[VFS_MAX_PATH_BYTES];
    if (line->expanded[0] == '\0')
        return fail(VFS_ERROR_CONFIG, "\"include\" has no value");
    VfsStatus status =
        path_on_host(path, config_folder_at(merge->vfs, line->number), line->expanded);
    if (status != VFS_OK)
        return status;
    const ConfigFile *earlier = find_read_file(merge->vfs, path);
    if (earlier)
        return refuse_loop(merge, earlier);
    if (merge->depth > MAX_INCLUDE_DEPTH)
        return fail(VFS_ERROR_LIMIT, "includes nest deeper than the limit of %d",
                    MAX_INCLUDE_DEPTH);
    if (merge->file_count == MAX_CONFIG_FILES)
        return fail(VFS_ERROR_LIMIT, "more files are included than the limit of %d",
                    MAX_CONFIG_FILES);
    merge->file_count++;
    return config_add_file(merge->vfs, path, line->number, out);
}

static VfsStatus merge_file(Includes *merge, ConfigFile *file, const char *given);

static VfsStatus include_each(Includes *merge, ConfigLine line)
{
    line.expanded = merge->config->expanded;
    char *rest = line.value;
    const char *item = text_next_item(&rest);
    for (item = item ? item : ""; item; item = text_next_item(&rest)) {
        ConfigFile *file = NULL;
        VfsStatus status = config_expand(&line, item);
        if (status == VFS_OK)
            status = add_included_file(merge, &line, &file);
        if (status != VFS_OK)
            return at_line(merge->vfs, line.number, status);
        status = file ? merge_file(merge, file, NULL) : VFS_OK;
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

static VfsStatus merge_file(Includes *merge, ConfigFile *file, const char *given)
{
    ConfigLines own = {0};
    size_t section = 0;
    merge->chain[merge->depth++] = file;
    VfsStatus status = config_parse(merge->vfs, file, given, &own);
    for (size_t i = 0; i < own.count && status == VFS_OK; i++) {
        const ConfigLine *line = &own.items[i];
        if (line->kind == LINE_INCLUDE) {
            status = include_each(merge, *line);
            continue;
        }
        if (line->kind == LINE_SECTION)
            status = merge_section(merge, line, &section);
        else
            status = merge_key(merge, *line, section);
        status = at_line(merge->vfs, line->number, status);
    }
    merge->depth--;
    memory_free(merge->vfs, own.items);
    return status;
}

VfsStatus includes_merge(Vfs *vfs, Config *config, ConfigFile *file)
{
    Includes merge = {.vfs = vfs, .config = config};
    return merge_file(&merge, file, config->options->config_text);
}
