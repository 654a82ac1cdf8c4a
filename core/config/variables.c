/* Expands the variables in a value of vfs.conf. What a variable gives is never read again. */
#include "config.h"

#include <string.h>

VfsStatus config_append(char *out, const char *text, size_t bytes)
{
    size_t used = strlen(out);
    if (used + bytes >= MAX_VALUE_BYTES)
        return fail(VFS_ERROR_LIMIT, "the value is longer than the limit of 64 KiB");
    memcpy(out + used, text, bytes);
    out[used + bytes] = '\0';
    return VFS_OK;
}

VfsStatus config_refuse_variable(const ConfigLine *line, const char *typed, size_t bytes)
{
    return fail(VFS_ERROR_CONFIG, "%.*s is not allowed in %s: the environment never chooses code",
                (int)bytes, typed, line->kind == LINE_INCLUDE ? "include" : "[plugins]");
}

static VfsStatus append_variable(const ConfigLine *line, char *out, const char *typed, size_t bytes)
{
    UserFolder folder = USER_FOLDER_DATA;
    if (path_variable(typed, &folder) > 0) {
        if (line->kind == LINE_INCLUDE ||
            (line->kind == LINE_PLUGINS && folder != USER_FOLDER_DATA))
            return config_refuse_variable(line, typed, bytes);
        char path[VFS_MAX_PATH_BYTES];
        VfsStatus status = path_user_folder(folder, path);
        return status == VFS_OK ? config_append(out, path, strlen(path)) : status;
    }
    VfsStatus status =
        line->hooks ? line->hooks->append(line, out, typed, bytes) : VFS_ERROR_NOT_FOUND;
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    return fail(VFS_ERROR_CONFIG,
                "unknown variable %.*s; there are ${env:NAME}, ${platform}, ${user_data}, "
                "${user_cache} and ${user_config}",
                (int)bytes, typed);
}

static VfsStatus append_expanded(const ConfigLine *line, char *out, const char *text)
{
    if (text[0] == '~' && (text[1] == '/' || text[1] == '\\'))
        return fail(VFS_ERROR_CONFIG, "\"~\" is not expanded; use ${user_data} or a full path");
    for (const char *start = strstr(text, "${"); start; start = strstr(text, "${")) {
        size_t bytes = strcspn(start, "}/\\ ");
        bytes += start[bytes] == '}';
        VfsStatus status = config_append(out, text, (size_t)(start - text));
        if (status == VFS_OK)
            status = append_variable(line, out, start, bytes);
        if (status != VFS_OK)
            return status;
        text = start + bytes;
    }
    return config_append(out, text, strlen(text));
}

VfsStatus config_expand(const ConfigLine *line, const char *text)
{
    line->expanded[0] = '\0';
    return append_expanded(line, line->expanded, text);
}

/* Spells an item so that whoever splits the list gets it back whole, and does not expand it. */
static VfsStatus append_item(char *list, const char *item)
{
    const char *quote = "";
    if (strchr(item, ',') || strchr("\"' \t", item[0]) || vfs_is_blank(item[strlen(item) - 1]))
        quote = strchr(item, '"') ? "'" : "\"";
    if (quote[0] && strchr(item, quote[0]))
        return fail(VFS_ERROR_CONFIG, "an item needs quotes, but holds both kinds of them");
    const char *parts[] = {list[0] ? ", " : "", quote, vfs_after_prefix(item, "${") ? "./" : "",
                           item, quote};
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < sizeof parts / sizeof *parts && status == VFS_OK; i++)
        status = config_append(list, parts[i], strlen(parts[i]));
    return status;
}

VfsStatus config_expand_list(const ConfigLine *line, char *text)
{
    char *item = line->expanded + MAX_VALUE_BYTES;
    line->expanded[0] = '\0';
    for (char *typed = text_next_item(&text); typed; typed = text_next_item(&text)) {
        item[0] = '\0';
        VfsStatus status = append_expanded(line, item, typed);
        if (status == VFS_OK && item[0] != '\0')
            status = append_item(line->expanded, item);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}
