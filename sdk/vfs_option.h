/* What a boolean, a choice or a range accepts. The core checks values with this, so a device needs
 * only `host->option_number`. It is here for programs that offer a device's options to a user. */
#ifndef VFS_OPTION_H
#define VFS_OPTION_H

#include "vfs_plugin.h"
#include "vfs_text.h"

#define VFS_BOOLEAN_WORDS "no|yes|false|true|off|on|0|1"

/* Finds `text`, in any ASCII case, among words such as "fast|small". They end at a colon. */
static inline bool vfs_parse_choice(const char *words, const char *text, int64_t *index)
{
    for (*index = 0;; (*index)++) {
        size_t bytes = strcspn(words, "|:");
        size_t same = 0;
        while (same < bytes && vfs_ascii_lower(words[same]) == vfs_ascii_lower(text[same]))
            same++;
        if (same == bytes && text[same] == '\0')
            return bytes > 0;
        if (words[bytes] != '|')
            return false;
        words += bytes + 1;
    }
}

/* Reads the first `bytes` of `text` as a size, with an optional minus sign in front. */
static inline bool vfs_parse_integer(const char *text, size_t bytes, int64_t *out)
{
    char copy[64] = {0};
    if (bytes >= sizeof copy)
        return false;
    memcpy(copy, text, bytes);
    bool is_negative = copy[0] == '-';
    uint64_t size = 0;
    if (!vfs_parse_size(copy + is_negative, &size) || size > INT64_MAX)
        return false;
    *out = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* Reads bounds such as "1..22" or "4K..", which end at a colon. An absent upper one is no limit. */
static inline bool vfs_parse_range(const char *bounds, int64_t *least, int64_t *most)
{
    size_t bytes = strcspn(bounds, ".:");
    if (strncmp(bounds + bytes, "..", 2) != 0 || !vfs_parse_integer(bounds, bytes, least))
        return false;
    const char *upper = bounds + bytes + 2;
    bytes = strcspn(upper, ":");
    *most = INT64_MAX;
    return bytes == 0 || (vfs_parse_integer(upper, bytes, most) && *least <= *most);
}

static inline bool vfs_option_is_numbered(const VfsOption *option)
{
    return option->type == VFS_OPTION_BOOLEAN || option->type == VFS_OPTION_CHOICE ||
           option->type == VFS_OPTION_RANGE;
}

/* Gives what `host->option_number` would for `text`, or false if the option does not accept it. */
static inline bool vfs_option_parse(const VfsOption *option, const char *text, int64_t *out)
{
    if (option->type == VFS_OPTION_BOOLEAN) {
        bool is_known = vfs_parse_choice(VFS_BOOLEAN_WORDS, text, out);
        *out %= 2;
        return is_known;
    }
    if (option->type == VFS_OPTION_CHOICE)
        return vfs_parse_choice(option->summary, text, out);
    int64_t least = 0;
    int64_t most = 0;
    return option->type == VFS_OPTION_RANGE && vfs_parse_range(option->summary, &least, &most) &&
           vfs_parse_integer(text, strlen(text), out) && *out >= least && *out <= most;
}

/* Whether a choice or a range starts its summary as it must, and a default is itself accepted. */
static inline bool vfs_option_is_sound(const VfsOption *option)
{
    const char *summary = option->summary ? option->summary : "";
    size_t bytes = strcspn(summary, ": ");
    int64_t number = 0;
    int64_t most = 0;
    if (option->type == VFS_OPTION_CHOICE && (bytes == 0 || summary[bytes] == ' '))
        return false;
    if (option->type == VFS_OPTION_RANGE && !vfs_parse_range(summary, &number, &most))
        return false;
    return !vfs_option_is_numbered(option) || !option->fallback ||
           vfs_option_parse(option, option->fallback, &number);
}

/* Says what a boolean, a choice or a range accepts, as in "from 1 to 22" or "fast or small". */
static inline void vfs_option_describe(const VfsOption *option, char *out, size_t room)
{
    const char *part = option->type == VFS_OPTION_BOOLEAN ? "yes|no" : option->summary;
    const char *end = part + strcspn(part, ":");
    size_t bytes = strcspn(part, ".");
    if (option->type == VFS_OPTION_RANGE) {
        const char *upper = part + bytes + 2;
        (void)snprintf(out, room, "from %.*s %s%.*s", (int)bytes, part, upper < end ? "to " : "up",
                       (int)(end - upper), upper);
        return;
    }
    for (size_t used = 0; part < end && used < room; part += bytes + 1) {
        bytes = strcspn(part, "|:");
        const char *joint = part + bytes < end ? ", " : " or ";
        used += (size_t)snprintf(out + used, room - used, "%s%.*s", used > 0 ? joint : "",
                                 (int)bytes, part);
    }
}

#endif
