#include "site.h"

#define MOST_VERSIONS 32

const TreeModel *game_model(int version)
{
    static TreeModel models[MOST_VERSIONS];
    static Bytes shared[3];
    CHECK(version > 0 && version < MOST_VERSIONS);
    TreeModel *model = &models[version];
    if (model->count > 0)
        return model;
    if (!shared[0].data) {
        shared[0] = make_bytes(TEXTURE_NOISE, 600000, 1);
        shared[1] = make_bytes(TEXTURE_PROSE, 100000, 2);
        shared[2] = make_bytes(TEXTURE_NOISE, 200000, 3);
    }
    Bytes label = make_bytes(TEXTURE_NOISE, 1000, (uint64_t)version);
    label.data[0] = (uint8_t)version;
    model_put(model, "a", shared[0]);
    model_put(model, "b", shared[1]);
    model_put(model, "c", label);
    model_put(model, "map.bin", spliced(shared[2], 100000, label.size, label));
    return model;
}

const char *game_source(int version)
{
    const char *folder = text("source-%d", version);
    if (!exists(folder))
        model_write(game_model(version), folder);
    return folder;
}

Vfs *start_studio(void)
{
    Vfs *vfs = start(SECRET_KEY "[device signed]\nkey_file = sign.key\n");
    if (!exists("save.key")) {
        OK(vfs_make_key(vfs, "save.key", NULL));
        OK(vfs_make_key(vfs, "sign.key", "sign.key.pub"));
    }
    return vfs;
}

VfsStatus publish_with(Vfs *vfs, int version, VfsPackOptions pack, VfsPublishOptions options,
                       VfsPublishSummary *summary)
{
    pack.struct_size = sizeof pack;
    pack.source = game_source(version);
    pack.output = pack.output ? pack.output : SITE;
    pack.block_bytes = 16384;
    pack.threads = 1;
    options.struct_size = sizeof options;
    options.pack = &pack;
    return vfs_publish(vfs, &options, summary);
}

VfsPublishSummary publish(Vfs *vfs, int version)
{
    VfsPublishSummary summary;
    OK(publish_with(vfs, version, (VfsPackOptions){0}, (VfsPublishOptions){0}, &summary));
    return summary;
}

void publish_to(Vfs *vfs, int version, const char *site)
{
    OK(publish_with(vfs, version, (VfsPackOptions){.output = site}, (VfsPublishOptions){0}, NULL));
}

void publish_alone(Vfs *vfs, int version, const char *devices)
{
    OK(publish_with(vfs, version, (VfsPackOptions){.devices = devices},
                    (VfsPublishOptions){.patch_count = VFS_NO_PATCHES}, NULL));
}

VfsStatus update_with(Vfs *vfs, VfsUpdateOptions options, VfsUpdateSummary *summary)
{
    options.struct_size = sizeof options;
    options.site = options.site ? options.site : SITE;
    options.folder = options.folder ? options.folder : GAME;
    return vfs_update(vfs, &options, summary);
}

VfsUpdateSummary update_from(Vfs *vfs, const char *site)
{
    VfsUpdateSummary summary;
    OK(update_with(vfs, (VfsUpdateOptions){.site = site}, &summary));
    return summary;
}

VfsUpdateSummary update(Vfs *vfs)
{
    return update_from(vfs, SITE);
}

int mounted_version(Vfs *vfs)
{
    VfsBlob label;
    OK(vfs_load(vfs, NULL, "c", &label));
    int version = *(const uint8_t *)label.data;
    vfs_blob_free(&label);
    const TreeModel *model = game_model(version);
    for (size_t i = 0; i < model->count; i++)
        if (!holds(vfs, NULL, model->entries[i].path, model->entries[i].content))
            test_fail(__FILE__, __LINE__, "%s is not of version %d (%s)", model->entries[i].path,
                      version, vfs_last_error());
    return version;
}

int version_in(Vfs *vfs, const char *folder)
{
    if (count_paks(folder) == 0)
        return NO_VERSION;
    VfsMount *mount = NULL;
    OK(vfs_mount(vfs, text("%s/*.vfs", folder), NULL, &mount));
    int version = mounted_version(vfs);
    OK(vfs_unmount(vfs, mount));
    return version;
}

/* Ends with NULL. */
static const char **names_of(const char *folder)
{
    char *all = text("%s", exists(folder) ? names_in(folder) : "");
    const char **names = scratch((strlen(all) + 1) * sizeof *names);
    for (size_t count = 0; *all; count++) {
        names[count] = all;
        all += strcspn(all, "\n");
        *all++ = '\0';
    }
    return names;
}

static bool is_pak(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && strcmp(ending, ".vfs") == 0;
}

size_t count_names(const char *folder, const char *part)
{
    size_t count = 0;
    for (const char **name = names_of(folder); *name; name++)
        count += strstr(*name, part) != NULL;
    return count;
}

size_t count_paks(const char *folder)
{
    size_t count = 0;
    for (const char **name = names_of(folder); *name; name++)
        count += is_pak(*name);
    return count;
}

const char *pak_in(const char *folder, const char *part)
{
    const char *found = NULL;
    for (const char **name = names_of(folder); *name; name++)
        if (is_pak(*name) && strstr(*name, part))
            found = *name;
    CHECK(found);
    return text("%s/%s", folder, found);
}

static const char *state_of_files(const char *folder)
{
    const char *state = "";
    for (const char **name = names_of(folder); *name; name++) {
        if (strcmp(*name, ".update") == 0)
            continue;
        Bytes content = get_bytes(text("%s/%s", folder, *name));
        size_t sum = 0;
        for (size_t i = 0; i < content.size; i++)
            sum += content.data[i];
        state = text("%s%s %zu %zu\n", state, *name, content.size, sum);
    }
    return state;
}

const char *state_of(const char *folder)
{
    return text("%s%s", state_of_files(folder), state_of_files(text("%s/.update", folder)));
}

void copy_to(const char *from, const char *to)
{
    Bytes content = get_bytes(from);
    put_bytes(to, content.data, content.size);
}

void flip_byte(const char *path, size_t offset)
{
    Bytes content = get_bytes(path);
    CHECK(offset < content.size);
    content.data[offset] ^= 0x40;
    overwrite(path, content.data, content.size);
}
