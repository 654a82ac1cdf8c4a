/* `vfs check --print`: the configuration with its includes merged and its variables expanded. */
#include "tool.h"
#include "vfs_plugin.h"

#include <stdlib.h>
#include <strings.h>

#define HIDDEN "(hidden)"

typedef struct KeptSetting {
    struct KeptSetting *next;
    VfsSetting setting;
    bool is_hidden;
    char strings[];
} KeptSetting;

static bool is_device_option(const VfsSetting *setting)
{
    return strcmp(setting->section, "device") == 0 && strcmp(setting->key, "type") != 0;
}

void settings_keep(void *context, const VfsSetting *setting)
{
    Invocation *call = context;
    VfsSetting copy = *setting;
    const char **strings[] = {&copy.section, &copy.name, &copy.key, &copy.value, &copy.file, NULL};
    size_t bytes = 0;
    for (size_t i = 0; strings[i]; i++)
        bytes += strlen(*strings[i]) + 1;
    KeptSetting *kept = allocated(calloc(1, sizeof *kept + bytes));
    char *end = kept->strings;
    for (size_t i = 0; strings[i]; i++) {
        bytes = strlen(*strings[i]) + 1;
        *strings[i] = memcpy(end, *strings[i], bytes);
        end += bytes;
    }
    kept->setting = copy;
    /* Until its device says that it is no secret. An absent plugin never does. */
    kept->is_hidden = is_device_option(setting);
    KeptSetting **link = &call->settings;
    while (*link)
        link = &(*link)->next;
    *link = kept;
}

static bool has_type(const KeptSetting *all, const char *instance, const char *type)
{
    for (; all; all = all->next) {
        const VfsSetting *each = &all->setting;
        if (strcmp(each->section, "device") == 0 && strcmp(each->name, instance) == 0 &&
            strcmp(each->key, "type") == 0)
            return strcasecmp(each->value, type) == 0;
    }
    return strcmp(instance, type) == 0;
}

static void show_plain_options(void *context, const VfsFileDevice *device, const char *origin)
{
    (void)origin;
    for (const VfsOption *option = device->options; option && option->name; option++) {
        if (option->type == VFS_OPTION_SECRET)
            continue;
        for (KeptSetting *each = context; each; each = each->next)
            if (strcmp(each->setting.key, option->name) == 0 &&
                has_type(context, each->setting.name, device->name))
                each->is_hidden = false;
    }
}

/* Quotes what would otherwise be read as a comment or trimmed. A list comes with its own quotes. */
static const char *quote_for(const char *value)
{
    size_t bytes = strlen(value);
    if (bytes > 0 && !strpbrk(value, ";#") && value[0] != ' ' && value[bytes - 1] != ' ')
        return "";
    return strchr(value, '"') ? "" : "\"";
}

static void print_heading(const VfsSetting *setting, const VfsSetting *previous)
{
    if (previous && strcmp(previous->section, setting->section) == 0 &&
        strcmp(previous->name, setting->name) == 0)
        return;
    printf("%s[%s%s", previous ? "\n" : "", setting->section, setting->name[0] ? " " : "");
    print_text(stdout, setting->name);
    puts("]");
}

static void print_setting(const VfsSetting *setting, const char *value)
{
    printf("%s = %s", setting->key, quote_for(value));
    print_text(stdout, value);
    printf("%s  ; ", quote_for(value));
    print_text(stdout, setting->file);
    printf(":%d\n", setting->line);
}

static void print_setting_as_json(const VfsSetting *setting, const char *value)
{
    json_open(NULL, '{');
    json_text("section", setting->section);
    json_text("name", setting->name);
    json_text("key", setting->key);
    json_text("value", value);
    json_text("file", setting->file);
    json_number("line", (uint64_t)setting->line);
    json_close('}');
}

VfsStatus settings_print(const Invocation *call)
{
    VfsStatus status = vfs_each_device(call->vfs, show_plain_options, call->settings);
    bool is_json = option_given(call, OPTION_JSON);
    const VfsSetting *previous = NULL;
    if (is_json)
        json_open("settings", '[');
    for (const KeptSetting *each = call->settings; each; each = each->next) {
        const char *value = each->is_hidden ? HIDDEN : each->setting.value;
        if (is_json) {
            print_setting_as_json(&each->setting, value);
        } else {
            print_heading(&each->setting, previous);
            print_setting(&each->setting, value);
        }
        previous = &each->setting;
    }
    if (is_json)
        json_close(']');
    return status;
}

void settings_free(Invocation *call)
{
    while (call->settings) {
        KeptSetting *kept = call->settings;
        call->settings = kept->next;
        free(kept);
    }
}
