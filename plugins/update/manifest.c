/* The manifest's text, and the names of a site's files. */
#include "update.h"
#include "vfs_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define BLANKS " \t\r\n"
#define FORMAT_VERSION 1
#define NAME_START "release-"
#define HEX_DIGITS "0123456789abcdef"

/* After a mistake, every word is empty. */
typedef struct Words {
    const char *rest;
    bool has_mistake;
} Words;

typedef struct Word {
    const char *text;
    size_t bytes;
} Word;

static Word take_word(Words *words)
{
    if (words->has_mistake)
        return (Word){"", 0};
    const char *start = words->rest + strspn(words->rest, BLANKS);
    size_t bytes = strcspn(start, BLANKS);
    words->rest = start + bytes;
    return (Word){start, bytes};
}

static bool word_is(Word word, const char *text)
{
    return word.bytes == strlen(text) && memcmp(word.text, text, word.bytes) == 0;
}

static void expect_word(Words *words, const char *text)
{
    words->has_mistake |= !word_is(take_word(words), text);
}

static uint64_t take_decimal(Words *words, uint64_t most)
{
    const size_t most_digits = 18;
    Word word = take_word(words);
    bool is_number = word.bytes > 0 && word.bytes <= most_digits &&
                     strspn(word.text, "0123456789") == word.bytes;
    uint64_t value = is_number ? strtoull(word.text, NULL, 10) : 0;
    words->has_mistake |= value == 0 || value > most;
    return value;
}

static void take_hex_bytes(Words *words, uint8_t *out, size_t size)
{
    Word word = take_word(words);
    words->has_mistake |= word.bytes != 2 * size || strspn(word.text, HEX_DIGITS) != word.bytes;
    memset(out, 0, size);
    for (size_t i = 0; i < word.bytes && !words->has_mistake; i++) {
        size_t digit = strcspn(HEX_DIGITS, (const char[]){word.text[i], '\0'});
        out[i / 2] = (uint8_t)((size_t)out[i / 2] << 4 | digit);
    }
}

static uint64_t take_hex_number(Words *words)
{
    uint8_t bytes[sizeof(uint64_t)];
    take_hex_bytes(words, bytes, sizeof bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        value = value << 8 | bytes[i];
    return value;
}

static SiteFile take_file(Words *words, bool is_patch)
{
    SiteFile file = {.is_patch = is_patch};
    file.release = take_decimal(words, MAX_RELEASE);
    take_hex_bytes(words, file.version.bytes, sizeof file.version);
    take_hex_bytes(words, file.pak_id.bytes, sizeof file.pak_id);
    file.tag = take_hex_number(words);
    file.bytes = take_decimal(words, MAX_PAK_BYTES);
    file.sums_checksum = take_hex_number(words);
    return file;
}

/* All but the last line. */
static size_t format_body(const Manifest *manifest, char *out)
{
    int used = snprintf(out, MAX_MANIFEST_BYTES, "libvfs site %d\nid %016" PRIx64 "\n",
                        FORMAT_VERSION, manifest->site_id);
    for (const SiteFile *file = manifest->files; file < manifest->files + manifest->count; file++) {
        char version[2 * sizeof(VfsContentId) + 1];
        char pak_id[2 * sizeof(VfsContentId) + 1];
        vfs_to_hex(file->version.bytes, sizeof file->version, version);
        vfs_to_hex(file->pak_id.bytes, sizeof file->pak_id, pak_id);
        used += snprintf(out + used, MAX_MANIFEST_BYTES - (size_t)used,
                         "%s %" PRIu64 " %s %s %016" PRIx64 " %" PRIu64 " %016" PRIx64 "\n",
                         file->is_patch ? "patch" : "full", file->release, version, pak_id,
                         file->tag, file->bytes, file->sums_checksum);
    }
    return (size_t)used;
}

size_t manifest_format(const Manifest *manifest, char *out)
{
    size_t used = format_body(manifest, out);
    uint64_t checksum = XXH3_64bits(out, used);
    return used + (size_t)snprintf(out + used, MAX_MANIFEST_BYTES - used, "end %016" PRIx64 "\n",
                                   checksum);
}

/* The checksum is of the text as it was written, so other line endings do not spoil it. */
static VfsStatus check_sum(const VfsHost *host, const Manifest *manifest, uint64_t checksum)
{
    char *body = vfs_allocate(host, MAX_MANIFEST_BYTES);
    if (!body)
        return VFS_ERROR_NO_MEMORY;
    size_t size = format_body(manifest, body);
    bool passes = XXH3_64bits(body, size) == checksum;
    host->release(host, body);
    return passes ? VFS_OK : vfs_fail(host, VFS_ERROR_DAMAGED, "the manifest fails its checksum");
}

static bool is_consistent(const Manifest *manifest)
{
    const SiteFile *newest = manifest->files;
    if (manifest->count == 0 || newest->is_patch)
        return false;
    for (const SiteFile *file = newest + 1; file < newest + manifest->count; file++)
        if (file->is_patch ? file->release != newest->release : file->release >= newest->release)
            return false;
    return true;
}

VfsStatus manifest_parse(const VfsHost *host, const char *text, Manifest *out)
{
    Words words = {.rest = text + vfs_text_file_lead(text, strlen(text))};
    expect_word(&words, "libvfs");
    expect_word(&words, "site");
    uint64_t version = take_decimal(&words, UINT32_MAX);
    if (!words.has_mistake && version != FORMAT_VERSION)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED, "the site needs a newer libvfs");
    expect_word(&words, "id");
    out->site_id = take_hex_number(&words);
    out->count = 0;
    Word kind = take_word(&words);
    while ((word_is(kind, "full") || word_is(kind, "patch")) && out->count < MAX_SITE_FILES) {
        out->files[out->count++] = take_file(&words, word_is(kind, "patch"));
        kind = take_word(&words);
    }
    uint64_t checksum = take_hex_number(&words);
    if (!word_is(kind, "end") || take_word(&words).bytes > 0 || words.has_mistake ||
        !is_consistent(out))
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the manifest is cut short or malformed");
    return check_sum(host, out, checksum);
}

FileName site_file_name(const SiteFile *file)
{
    FileName name;
    (void)snprintf(name.text, sizeof name.text, NAME_START "%06" PRIu64 "-%s-%016" PRIx64 ".vfs",
                   file->release, file->is_patch ? "patch" : "full", file->tag);
    return name;
}

uint64_t release_in_name(const char *name)
{
    const char *last_dash = strrchr(name, '-');
    if (strncmp(name, NAME_START, strlen(NAME_START)) != 0)
        return 0;
    SiteFile file = {.is_patch = strstr(name, "-patch-") != NULL,
                     .release = strtoull(name + strlen(NAME_START), NULL, 10),
                     .tag = strtoull(last_dash + 1, NULL, 16)};
    FileName pak = site_file_name(&file);
    FileName sums = name_with("", pak.text, SUMS_ENDING);
    return strcmp(name, pak.text) == 0 || strcmp(name, sums.text) == 0 ? file.release : 0;
}

FileName name_with(const char *before, const char *name, const char *after)
{
    FileName joined;
    int length = snprintf(joined.text, sizeof joined.text, "%s%s%s", before, name, after);
    /* Every name of ours fits, and one that is cut short could be another file's. */
    if (length >= (int)sizeof joined.text)
        joined.text[0] = '\0';
    return joined;
}
