/* Short forms of common calls. */
#include "test.h"
#include "web.h"

#define MAX_ADOPTED 256

static Vfs *adopted[MAX_ADOPTED];
static size_t adopted_count;

bool is_built(const char *plugin)
{
    return strstr(", " OPTIONAL_PLUGINS ",", text(" %s,", plugin)) != NULL;
}

const char *const *built_codecs(void)
{
    static const char *const all[] = {"zstd", "lz4", "lzma", "gzip", "bzip2"};
    const char **built = scratch(sizeof all + sizeof *all);
    for (size_t i = 0, count = 0; i < COUNT(all); i++)
        if (is_built(all[i]))
            built[count++] = all[i];
    return built;
}

void write_config(const char *sections)
{
    put_text("vfs.conf", text(PLUGINS_SECTION "optional = " OPTIONAL_PLUGINS "\n%s", sections));
}

const char *const *built_filters(void)
{
    static const char *const always[] = {"memory", "buffered", "trace", "fault", "throttle", "zip"};
    const char **filters = memcpy(scratch(16 * sizeof *filters), always, sizeof always);
    size_t count = COUNT(always);
    for (const char *const *codec = built_codecs(); *codec; codec++)
        filters[count++] = *codec;
    if (is_built("nocase"))
        filters[count++] = "nocase";
    if (is_built("crypto")) {
        filters[count++] = "crypto";
        filters[count] = "signed";
    }
    return filters;
}

Vfs *start_with_filters(void)
{
    const char *sections = "[device disk]\nroot = files\n[device buffered]\nsize = 8K\n";
    for (const char *const *codec = built_codecs(); *codec; codec++)
        sections = text("%s[device %s]\nblock_size = 8K\nlevel = 1\n", sections, *codec);
    if (!is_built("crypto"))
        return start(sections);
    Vfs *vfs =
        start(text("%s[device crypto]\nkey_file = save.key\n[device signed]\nkey_file = sign.key\n",
                   sections));
    if (!exists("save.key")) {
        OK(vfs_make_key(vfs, "save.key", NULL));
        OK(vfs_make_key(vfs, "sign.key", "sign.key.pub"));
    }
    return vfs;
}

void load_filters(Vfs *vfs)
{
    VfsStat stat;
    for (const char *const *filter = built_filters(); *filter; filter++)
        OK(vfs_stat(vfs, text("%s:memory", *filter), "", &stat));
}

const char *use_webdav(Vfs *vfs)
{
    const char *url = serve_with_nginx(WEBDAV);
    OK(vfs_set_option(vfs, "net", "url", url));
    OK(vfs_set_option(vfs, "net", "best_effort", "yes"));
    return url;
}

Vfs *adopt(Vfs *vfs)
{
    CHECK(adopted_count < MAX_ADOPTED);
    force_oplocks();
    return adopted[adopted_count++] = vfs;
}

void destroy_adopted(void)
{
    while (adopted_count > 0)
        vfs_destroy(adopted[--adopted_count]);
}

Vfs *start(const char *sections)
{
    Vfs *vfs = NULL;
    write_config(sections);
    OK(vfs_create("vfs.conf", &vfs));
    return adopt(vfs);
}

const char *load(Vfs *vfs, const char *devices, const char *path)
{
    VfsBlob blob;
    bool loaded = vfs_load(vfs, devices, path, &blob) == VFS_OK;
    const char *content = text("%s", loaded ? (const char *)blob.data : vfs_last_error());
    vfs_blob_free(&blob);
    return content;
}

static VfsStatus append_name(void *context, const char *name, VfsKind kind)
{
    const char **names = context;
    *names = text("%s%s%s%s", *names, **names ? " " : "", name, kind == VFS_KIND_FOLDER ? "/" : "");
    return VFS_OK;
}

const char *list(Vfs *vfs, const char *devices, const char *path)
{
    VfsListing listing;
    const char *names = vfs_list(vfs, devices, path, &listing) == VFS_OK ? "" : vfs_last_error();
    for (size_t i = 0; i < listing.count; i++)
        append_name(&names, listing.entries[i].name, listing.entries[i].kind);
    vfs_listing_free(&listing);
    return names;
}

const char *walk(Vfs *vfs, const char *devices)
{
    const char *names = "";
    return vfs_walk(vfs, devices, "", append_name, &names) == VFS_OK ? names : vfs_last_error();
}

VfsStatus save(Vfs *vfs, const char *devices, const char *path, const char *content)
{
    return vfs_save(vfs, devices, path, content, strlen(content));
}

VfsStatus pack(Vfs *vfs, const char *source, const char *output, const char *codec)
{
    VfsPackOptions options = {.source = source, .output = output, .codec = codec};
    return vfs_pack(vfs, &options, NULL);
}

bool holds(Vfs *vfs, const char *devices, const char *path, Bytes expected)
{
    VfsBlob blob;
    bool same = vfs_load(vfs, devices, path, &blob) == VFS_OK && blob.size == expected.size &&
                memcmp(blob.data, expected.data, blob.size) == 0;
    vfs_blob_free(&blob);
    return same;
}
