/* Which files are left out, and which codec each of the others gets. */
#include "packer.h"
#include "vfs_text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PATTERNS 10000
/* Blocks that shrink less cost the most decoding time for each byte saved. */
#define USUAL_MIN_SAVING_PERCENT 10
#define QUICK_MIN_SAVING_PERCENT                                                                   \
    2 /* a block that shrinks so little is hardly more than a copy to it */
#define BLANKS " \t"

VfsStatus rules_find_codec(const VfsHost *host, Method *method)
{
    VfsStatus status = host->find_extension(host, method->name, VFS_CODEC_EXTENSION,
                                            VFS_CODEC_VERSION, &method->extension);
    if (status == VFS_OK && (status = vfs_check_codec(host, method->extension.table)) != VFS_OK)
        host->release_extension(&method->extension);
    if (status == VFS_OK) {
        method->codec = method->extension.table;
        method->level = method->codec->default_level;
    }
    return status;
}

static VfsStatus parse_level(const VfsHost *host, const char *text, Method *method)
{
    const VfsCodec *codec = method->codec;
    if (!codec)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "it takes no level");
    char *end = NULL;
    errno = 0;
    long level = strtol(text, &end, 10);
    if (errno != 0 || end == text || end[strspn(end, BLANKS)] != '\0' ||
        level < codec->fastest_level || level > codec->smallest_level)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "its levels run from %d to %d",
                        (int)codec->fastest_level, (int)codec->smallest_level);
    method->level = (int32_t)level;
    method->has_typed_level = true;
    return VFS_OK;
}

/* The name goes into the header as it is left here, so it must be one that a reader takes. */
static VfsStatus parse_name(const VfsHost *host, const char *typed, Method *method)
{
    typed += strspn(typed, BLANKS);
    size_t bytes = strcspn(typed, ":");
    while (bytes > 0 && strchr(BLANKS, typed[bytes - 1]))
        bytes--;
    for (size_t i = 0; i < bytes && i + 1 < sizeof method->name; i++)
        method->name[i] = vfs_ascii_lower(typed[i]);
    if (bytes == 0 || strspn(method->name, PAK_CODEC_NAME_LETTERS) != bytes)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a name is 1 to %d letters, digits, _ and -",
                        VFS_MAX_NAME_BYTES - 1);
    return VFS_OK;
}

static VfsStatus parse_method(const VfsHost *host, const char *typed, Method *method)
{
    if (!typed)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a rule has no codec");
    const char *colon = strchr(typed, ':');
    VfsStatus status = parse_name(host, typed, method);
    if (status == VFS_OK && strcmp(method->name, DEFAULT_CODEC) == 0)
        status = vfs_fail(host, VFS_ERROR_ARGUMENT, "it takes no pattern and no level");
    if (status == VFS_OK && strcmp(method->name, "none") != 0)
        status = rules_find_codec(host, method);
    if (status == VFS_OK && colon)
        status = parse_level(host, colon + 1, method);
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "codec \"%s\"", typed);
}

int32_t usable_level(const VfsCodec *codec, int32_t level)
{
    bool has_it = level >= codec->fastest_level && level <= codec->smallest_level;
    return has_it ? level : codec->default_level;
}

/* A patch is for its size, so it gets none. Without the plugin, `method` takes every block. */
static VfsStatus add_quick_codec(Packer *packer, Method *method)
{
    if (is_patch(packer))
        return VFS_OK;
    Method *quick = &packer->quick_method;
    (void)snprintf(quick->name, sizeof quick->name, QUICK_CODEC);
    VfsStatus status = rules_find_codec(packer->host, quick);
    if (status != VFS_OK)
        return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
    quick->level = usable_level(quick->codec, QUICK_CODEC_LEVEL);
    method->quick = quick;
    return VFS_OK;
}

/* The header's `codec_count` if it has no such codec. */
static size_t place_in_header(const PakHeader *header, const char *name)
{
    size_t place = 0;
    while (place < header->codec_count && strcmp(header->codecs[place], name) != 0)
        place++;
    return place;
}

const char *rules_codec_to_follow(const Packer *packer, const PakHeader *old)
{
    if (old->codec_count == 0)
        return "none";
    bool has_quick = place_in_header(old, QUICK_CODEC) < old->codec_count;
    bool has_default = has_quick && strcmp(old->codecs[0], "zstd") == 0;
    return has_default && !is_patch(packer) ? DEFAULT_CODEC : old->codecs[0];
}

static VfsStatus choose_default(Packer *packer, Method *method)
{
    static const char *const preferred[] = {"zstd", "lz4", "lzma"};
    for (size_t i = 0; i < sizeof preferred / sizeof *preferred; i++) {
        (void)snprintf(method->name, sizeof method->name, "%s", preferred[i]);
        VfsStatus status = rules_find_codec(packer->host, method);
        if (status == VFS_OK && i == 0)
            return add_quick_codec(packer, method);
        if (status == VFS_OK && i > 0)
            packer_notice(packer, "the zstd plugin is not available, so %s is used", method->name);
        if (status == VFS_OK || status == VFS_ERROR_NO_MEMORY)
            return status;
    }
    return vfs_fail(packer->host, VFS_ERROR_PLUGIN,
                    "none of the plugins zstd, lz4 and lzma is available; add one to vfs.conf, or "
                    "choose another codec, or the codec \"none\"");
}

static VfsStatus settle_usual_method(Packer *packer)
{
    const char *typed = packer->options.codec;
    Method named = {0};
    bool is_default =
        !typed || (!strchr(typed, ':') && parse_name(packer->host, typed, &named) == VFS_OK &&
                   strcmp(named.name, DEFAULT_CODEC) == 0);
    if (is_default)
        return choose_default(packer, packer->methods);
    return parse_method(packer->host, typed, packer->methods);
}

static VfsStatus parse_pattern(const VfsHost *host, const char *typed, Pattern *pattern)
{
    if (!typed || typed[0] == '\0')
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a pattern is empty");
    pattern->typed = typed;
    const char *text = typed + (typed[0] == '.' && typed[1] != '\0' && strchr("/\\", typed[1]));
    size_t bytes = strlen(text);
    for (; bytes > 0 && strchr("/\\", text[bytes - 1]); bytes--)
        pattern->folders_only = true;
    bool from_top = strcspn(text, "/\\") < bytes;
    size_t leading = bytes > 0 ? strspn(text, "/\\") : 0;

    size_t capacity = bytes + sizeof "**/";
    if (!(pattern->expanded = vfs_allocate(host, capacity)))
        return VFS_ERROR_NO_MEMORY;
    (void)snprintf(pattern->expanded, capacity, "%s%.*s", from_top ? "" : "**/",
                   (int)(bytes - leading), text + leading);
    for (char *slash = pattern->expanded; (slash = strchr(slash, '\\')) != NULL;)
        *slash = '/';
    return VFS_OK;
}

VfsStatus rules_prepare(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    size_t rule_count = options->rule_count;
    if (rule_count > MAX_PATTERNS || options->exclude_count > MAX_PATTERNS)
        return vfs_fail(host, VFS_ERROR_LIMIT, "there are more than %d patterns", MAX_PATTERNS);
    packer->methods = vfs_allocate_zeroed(host, rule_count + 1, sizeof(Method));
    packer->patterns =
        vfs_allocate_zeroed(host, rule_count + options->exclude_count, sizeof(Pattern));
    if (!packer->methods || !packer->patterns)
        return VFS_ERROR_NO_MEMORY;

    VfsStatus status = settle_usual_method(packer);
    for (size_t i = 0; i < rule_count && status == VFS_OK; i++)
        if ((status = parse_pattern(host, options->rules[i].pattern, &packer->patterns[i])) ==
            VFS_OK)
            status = parse_method(host, options->rules[i].codec, &packer->methods[i + 1]);
    for (size_t i = 0; i < options->exclude_count && status == VFS_OK; i++)
        status = parse_pattern(host, options->excludes[i], &packer->patterns[rule_count + i]);

    unsigned typed = options->min_saving_percent;
    for (size_t i = 0; i <= rule_count; i++)
        packer->methods[i].min_saving_percent = typed ? typed : USUAL_MIN_SAVING_PERCENT;
    packer->quick_method.min_saving_percent = typed ? typed : QUICK_MIN_SAVING_PERCENT;
    return status;
}

static bool applies(const Packer *packer, Pattern *pattern, const char *path, bool is_folder)
{
    bool matches =
        (is_folder || !pattern->folders_only) && packer->host->matches(pattern->expanded, path);
    pattern->was_used |= matches;
    return matches;
}

bool rules_exclude(Packer *packer, const char *path, bool is_folder)
{
    bool excluded = false;
    for (size_t i = 0; i < packer->options.exclude_count; i++)
        excluded |=
            applies(packer, &packer->patterns[packer->options.rule_count + i], path, is_folder);
    return excluded;
}

uint16_t rules_method(Packer *packer, const char *path, bool is_folder, uint16_t inherited)
{
    uint16_t method = inherited;
    for (size_t i = 0; i < packer->options.rule_count; i++)
        if (applies(packer, &packer->patterns[i], path, is_folder) && i >= inherited)
            method = (uint16_t)(i + 1);
    return method;
}

static VfsStatus name_in_header(Packer *packer, Method *method)
{
    PakHeader *header = &packer->header;
    size_t place = place_in_header(header, method->name);
    if (place == PAK_MAX_CODECS)
        return vfs_fail(packer->host, VFS_ERROR_LIMIT, "a pak can use %d codecs at most",
                        PAK_MAX_CODECS);
    if (place == header->codec_count)
        memcpy(header->codecs[header->codec_count++], method->name, sizeof method->name);
    method->number = (uint8_t)(place + 1);
    return VFS_OK;
}

static bool needs_place_in_header(const Packer *packer, const Item *item)
{
    const Method *method = &packer->methods[item->method];
    return !item->is_folder && item->fate == FATE_PACK && method->codec && method->number == 0;
}

/* The usual codec goes before those of the rules, since later paks follow the first. */
static VfsStatus name_codecs_of_files(Packer *packer)
{
    const Item *end = packer->items + packer->item_count;
    VfsStatus status = VFS_OK;
    for (const Item *item = packer->items; item < end && status == VFS_OK; item++)
        if (item->method == 0 && needs_place_in_header(packer, item))
            status = name_in_header(packer, &packer->methods[0]);
    for (const Item *item = packer->items; item < end && status == VFS_OK; item++)
        if (needs_place_in_header(packer, item))
            status = name_in_header(packer, &packer->methods[item->method]);
    return status;
}

VfsStatus rules_conclude(Packer *packer)
{
    const VfsPackOptions *options = &packer->options;
    for (size_t i = 0; i < options->rule_count + options->exclude_count; i++)
        if (!packer->patterns[i].was_used)
            packer_notice(packer, "the pattern %s matches nothing", packer->patterns[i].typed);

    VfsStatus status = name_codecs_of_files(packer);
    Method *usual = &packer->methods[0];
    if (status == VFS_OK && usual->number != 0 && usual->quick)
        status = name_in_header(packer, usual->quick);
    /* A patch that only deletes has a list to compress all the same. */
    bool has_no_codec = is_patch(packer) && packer->header.codec_count == 0;
    if (status == VFS_OK && has_no_codec && options->codec && packer->methods[0].codec)
        status = name_in_header(packer, &packer->methods[0]);
    return status;
}

const Method *rules_list_method(const Packer *packer)
{
    static const Method none;
    for (size_t i = 0; i <= packer->options.rule_count; i++)
        if (packer->methods[i].number != 0)
            return &packer->methods[i];
    return &none;
}

void rules_free(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    for (size_t i = 0; packer->methods && i <= options->rule_count; i++)
        host->release_extension(&packer->methods[i].extension);
    for (size_t i = 0; packer->patterns && i < options->rule_count + options->exclude_count; i++)
        host->release(host, packer->patterns[i].expanded);
    host->release_extension(&packer->quick_method.extension);
    host->release(host, packer->methods);
    host->release(host, packer->patterns);
}
