/* Random versions of a folder, shipped as a pak and a chain of patches, against a plain model and
 * against the tests' own reader. */
#include "pak_reader.h"
#include "pak_support.h"

#include <pthread.h>

#define CHAIN_LENGTH 6
#define READER_COUNT 4
#define BARE "bare" /* a codec with only the block functions */

/* ---- Edits ---- */

static Bytes new_content(uint64_t *seed)
{
    static const size_t limits[] = {1, 20, 300, 3000, 9000, 45000, 90000};
    size_t limit = limits[random_below(seed, COUNT(limits))];
    Texture texture = (Texture)random_below(seed, TEXTURE_COUNT);
    size_t size = limit - 1 - random_below(seed, (limit + 2) / 3);
    return make_bytes(texture, size, random_below(seed, 1000));
}

/* Drops a stretch, and puts new bytes there or some of another file's. */
static Bytes with_splice(Bytes old, Bytes other, uint64_t *seed)
{
    size_t at = random_below(seed, old.size + 1);
    size_t dropped_bytes = random_below(seed, (old.size - at) / 8 + 1);
    Bytes inserted = make_bytes(TEXTURE_NOISE, random_below(seed, 200), *seed);
    if (other.data && random_below(seed, 3) == 0)
        inserted = (Bytes){other.data + other.size / 3, other.size / 2};
    return spliced(old, at, dropped_bytes, inserted);
}

/* To a name that the model's folders have, so that the paths stay among those that it checks. */
static void rename_folder(TreeModel *model, const char *folder, uint64_t *seed)
{
    const char *slash = strrchr(folder, '/');
    int parent_bytes = slash ? (int)(slash + 1 - folder) : 0;
    const char *renamed = text("%.*s%c", parent_bytes, folder, "abc"[random_below(seed, 3)]);
    const TreeModel old = *model;
    size_t length = strlen(folder);
    model_remove(model, folder);
    model_remove(model, renamed);
    for (const ModelEntry *each = old.entries; each < old.entries + old.count; each++)
        if (strncmp(each->path, folder, length) == 0 && strchr("/", each->path[length]))
            model_put(model, text("%s%s", renamed, each->path + length), each->content);
}

static void edit_folder(TreeModel *model, const char *path, uint64_t *seed)
{
    switch (random_below(seed, 5)) {
    case 0: model_remove(model, path); break;
    case 1: model_put(model, path, new_content(seed)); break;
    default: rename_folder(model, path, seed);
    }
}

static void edit_file(TreeModel *model, ModelEntry file, uint64_t *seed)
{
    Bytes other = model->entries[random_below(seed, model->count)].content;
    const char *elsewhere = model_random_path(seed);
    switch (random_below(seed, 10)) {
    case 0: model_remove(model, file.path); break;
    case 1: model_put(model, file.path, (Bytes){0}); break;
    case 2:
        model_remove(model, file.path);
        model_put(model, elsewhere, file.content);
        break;
    case 3: model_put(model, elsewhere, file.content); break;
    case 4: model_put(model, elsewhere, with_splice(file.content, other, seed)); break;
    case 5:
    case 6: model_put(model, file.path, relocated(file.content, seed)); break;
    default: model_put(model, file.path, with_splice(file.content, other, seed));
    }
}

static void add_files(TreeModel *model, int count, uint64_t *seed)
{
    for (int i = 0; i < count; i++) {
        Bytes content = new_content(seed);
        model_put(model, model_random_path(seed), content);
        if (random_below(seed, 5) == 0)
            model_put(model, model_random_path(seed), content);
    }
}

static void edit(TreeModel *model, uint64_t *seed)
{
    for (int i = 0; i < 7 && model->count > 0; i++) {
        ModelEntry some = model->entries[random_below(seed, model->count)];
        if (some.content.data)
            edit_file(model, some, seed);
        else
            edit_folder(model, some.path, seed);
    }
    add_files(model, 3, seed);
}

/* ---- Reading on several threads ---- */

typedef struct Reader {
    const TreeModel *model;
    VfsFile *const *files; /* shared; one for each of the model's files */
    uint64_t seed;
    size_t wrong_count;
    uint8_t buffer[20000];
} Reader;

static void *read_at_random(void *context)
{
    Reader *reader = context;
    for (int i = 0; i < 100; i++) {
        size_t number = random_below(&reader->seed, reader->model->count);
        Bytes content = reader->model->entries[number].content;
        if (!content.data)
            continue;
        size_t offset = random_below(&reader->seed, content.size + 1);
        size_t size = 1 + random_below(&reader->seed, sizeof reader->buffer);
        size_t got = 0;
        VfsStatus status = vfs_read_at(reader->files[number], offset, reader->buffer, size, &got);
        reader->wrong_count += status != VFS_OK ||
                               got != vfs_part_size(content.size, offset, size) ||
                               memcmp(reader->buffer, content.data + offset, got) != 0;
    }
    return NULL;
}

static void check_reads_on_threads(Vfs *vfs, const TreeModel *model)
{
    VfsFile *files[COUNT(model->entries)] = {0};
    for (size_t i = 0; i < model->count; i++)
        if (model->entries[i].content.data)
            OK(vfs_open(vfs, NULL, model->entries[i].path, VFS_READ, &files[i]));
    Reader *readers = scratch(READER_COUNT * sizeof *readers);
    pthread_t threads[READER_COUNT];
    for (size_t i = 0; i < READER_COUNT; i++) {
        readers[i] = (Reader){.model = model, .files = files, .seed = i};
        CHECK(pthread_create(&threads[i], NULL, read_at_random, &readers[i]) == 0);
    }
    for (size_t i = 0; i < READER_COUNT; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    for (size_t i = 0; i < READER_COUNT; i++)
        CHECK_EQUAL(readers[i].wrong_count, 0);
    for (size_t i = 0; i < model->count; i++)
        vfs_discard(files[i]);
}

/* ---- A chain ---- */

typedef struct Recipe {
    const char *codec;
    const char *devices;
    size_t first_without_names; /* CHAIN_LENGTH for none */
} Recipe;

typedef struct Chain {
    Recipe recipe;
    uint64_t seed;
    const char *folder;
    Vfs *vfs;
    TreeModel versions[CHAIN_LENGTH];
    const char *paks[CHAIN_LENGTH];
    const ReadPak *read; /* the latest */
} Chain;

/* What the patches of all the chains have had in them. */
typedef struct Tally {
    size_t layouts[LAYOUT_COUNT];
    size_t kinds[LISTED_KIND_COUNT];
    size_t old_keys;
    size_t files_of_several_extents;
    size_t content_ids;
    size_t rollbacks;
} Tally;

static Tally tally;

static void count_contents(const PatchList *list)
{
    for (size_t i = 0; i < list->segment_count; i++)
        tally.layouts[list->segments[i].block.layout]++;
    for (size_t i = 0; i < list->entry_count; i++) {
        tally.kinds[list->entries[i].kind]++;
        tally.files_of_several_extents += list->entries[i].extent_count > 1;
        tally.content_ids += list->entries[i].content_id != NULL;
    }
    tally.old_keys += list->parts[PART_OLD_KEYS].size > 0;
}

static Vfs *chain_start(const Chain *chain)
{
    Vfs *vfs = with_mounts("");
    if (strcmp(chain->recipe.codec, BARE) == 0) {
        VfsCodec *bare = copy_of_codec(vfs, "zstd");
        bare->struct_size = offsetof(VfsCodec, compress_lightly);
        bare->smallest_level = bare->default_level;
        add_codec(vfs, BARE, bare);
    }
    return vfs;
}

static VfsPackOptions options_for(Chain *chain, size_t version, const char *output)
{
    return (VfsPackOptions){.source = text("%s/source-%zu", chain->folder, version),
                            .output = text("%s/%s", chain->folder, output),
                            .devices = chain->recipe.devices,
                            .codec = chain->recipe.codec,
                            .block_bytes = (size_t)4096 << random_below(&chain->seed, 6),
                            .no_names = version >= chain->recipe.first_without_names,
                            .threads = 1};
}

/* As it is before any encryption. */
static Bytes bytes_of_pak(const Chain *chain, const char *path)
{
    VfsBlob blob;
    OK(vfs_load(chain->vfs, chain->recipe.devices, path, &blob));
    Bytes bytes = {memcpy(scratch(blob.size), blob.data, blob.size), blob.size};
    vfs_blob_free(&blob);
    return bytes;
}

/* Mounts these paks one after another in a new Vfs. They end with NULL. */
static Vfs *check_paks_give(const Chain *chain, const char *const *sources, size_t version)
{
    const TreeModel *model = &chain->versions[version];
    Vfs *vfs = chain_start(chain);
    for (; *sources; sources++)
        OK(vfs_mount(vfs, *sources, NULL, NULL));
    CHECK_TEXT(model_difference(vfs, NULL, model, version < chain->recipe.first_without_names), "");
    for (const ModelEntry *each = model->entries; each < model->entries + model->count; each++)
        if (each->content.data)
            check_content_id(vfs, NULL, each->path, each->content);
    return vfs;
}

static void make_version(Chain *chain, size_t version)
{
    TreeModel *model = &chain->versions[version];
    if (version == 0) {
        add_files(model, 20, &chain->seed);
    } else if (random_below(&chain->seed, 4) == 0) {
        *model = chain->versions[random_below(&chain->seed, version)];
        tally.rollbacks++;
    } else {
        *model = chain->versions[version - 1];
        edit(model, &chain->seed);
    }
    model_write(model, text("%s/source-%zu", chain->folder, version));
}

/* The paks so far, by a pattern or one by one from any of them on. */
static const char *bases_for(Chain *chain, size_t version)
{
    size_t first = random_below(&chain->seed, version + 1);
    if (version > 0 && first == version)
        return text("%s/paks/*", chain->folder);
    const char *bases = "";
    for (size_t i = 0; i < version; i++)
        bases = text("%s %s", bases, chain->paks[(first + i) % version]);
    return bases;
}

static void ship_version(Chain *chain, size_t version)
{
    const char *name = text("paks/%zu-%zu.vfs", random_below(&chain->seed, 100), version);
    VfsPackOptions options = options_for(chain, version, name);
    VfsPackOptions threaded = options;
    threaded.output = text("%s/threaded", chain->folder);
    threaded.threads = 3;
    const char *bases = bases_for(chain, version);
    pack_on(chain->vfs, threaded, bases, "");
    pack_on(chain->vfs, options, bases, "");
    chain->paks[version] = options.output;
    OK(vfs_verify(chain->vfs, NULL, options.output));

    Bytes bytes = bytes_of_pak(chain, options.output);
    CHECK(are_same_bytes(bytes, bytes_of_pak(chain, threaded.output)));
    CHECK(remove(threaded.output) == 0);
    chain->read = read_pak(chain->vfs, bytes, chain->read);
    check_pak_gives(chain->read, &chain->versions[version]);
    count_contents(&chain->read->list);
}

/* The last patch was made on the chain, and fits whatever else gives the version before it. */
static void check_other_bases(Chain *chain)
{
    const size_t last = CHAIN_LENGTH - 1;
    VfsPackOptions full = options_for(chain, last - 1, "full.vfs");
    full.codec = strcmp(full.codec, "none") == 0 ? NULL : "none";
    pack_on(chain->vfs, full, "", "");
    check_paks_give(chain, (const char *[]){full.output, chain->paks[last], NULL}, last);
    const ReadPak *base = read_pak(chain->vfs, bytes_of_pak(chain, full.output), NULL);
    check_pak_gives(read_pak(chain->vfs, chain->read->layout.pak, base), &chain->versions[last]);

    VfsPackOptions cumulative = options_for(chain, last - 1, "cumulative.vfs");
    pack_on(chain->vfs, cumulative, chain->paks[0], "");
    const char *const paks[] = {chain->paks[0], cumulative.output, chain->paks[last], NULL};
    check_paks_give(chain, paks, last);
}

static void check_plain_device_list(const Chain *chain, const char *pattern)
{
    Vfs *vfs = chain_start(chain);
    const char *devices = text("pak:%s", chain->recipe.devices);
    bool has_names = chain->recipe.first_without_names == CHAIN_LENGTH;
    OK(vfs_set_option(vfs, "pak", "archives", pattern));
    CHECK_TEXT(model_difference(vfs, devices, &chain->versions[CHAIN_LENGTH - 1], has_names), "");
}

static void check_chain(Recipe recipe, uint64_t seed)
{
    Chain *chain = scratch(sizeof *chain);
    *chain = (Chain){.recipe = recipe, .seed = seed, .folder = text("chain-%d", (int)seed)};
    CHECK(put_folder(chain->folder));
    chain->vfs = chain_start(chain);
    const char *const pattern[] = {text("%s/paks/*", chain->folder), NULL};
    Vfs *vfs = NULL;
    for (size_t version = 0; version < CHAIN_LENGTH; version++) {
        make_version(chain, version);
        ship_version(chain, version);
        vfs = check_paks_give(chain, pattern, version);
    }
    check_reads_on_threads(vfs, &chain->versions[CHAIN_LENGTH - 1]);

    const char *in_order[CHAIN_LENGTH + 1] = {0};
    memcpy(in_order, chain->paks, sizeof chain->paks);
    check_paks_give(chain, in_order, CHAIN_LENGTH - 1);
    check_plain_device_list(chain, pattern[0]);
    check_other_bases(chain);
    destroy_adopted();
}

static void check_all_was_met(bool has_prefixes)
{
    for (Layout layout = 0; layout < LAYOUT_COUNT; layout++)
        CHECK_EQUAL(tally.layouts[layout] > 0, has_prefixes || layout != LAYOUT_PREFIXED);
    for (ListKind kind = 0; kind < LISTED_KIND_COUNT; kind++)
        CHECK(tally.kinds[kind] > 0);
    CHECK(tally.old_keys > 0 && tally.files_of_several_extents > 0);
    CHECK(tally.content_ids > 0 && tally.rollbacks > 0);
}

TEST(chains_with_a_codec_that_takes_a_prefix_give_each_version)
{
    NEEDS("zstd");
    NEEDS("lzma");
    check_chain((Recipe){"zstd:3", "disk", CHAIN_LENGTH}, 1);
    check_chain((Recipe){"zstd:1", "disk", 0}, 2);
    check_chain((Recipe){"lzma:0", "disk", 3}, 3);
    check_all_was_met(true);
}

TEST(chains_with_any_other_codec_or_none_give_each_version)
{
    NEEDS("zstd");
    NEEDS("lz4");
    check_chain((Recipe){"lz4:1", "disk", 2}, 4);
    check_chain((Recipe){"none", "disk", CHAIN_LENGTH}, 5);
    check_chain((Recipe){BARE, "disk", CHAIN_LENGTH}, 6);
    check_all_was_met(false);
}

TEST(encrypted_and_signed_chains_give_each_version)
{
    NEEDS("zstd");
    NEEDS("crypto");
    Vfs *vfs = start("");
    OK(vfs_make_key(vfs, "secret.key", NULL));
    OK(vfs_make_key(vfs, "signing.key", "signing.pub"));
    write_config("[device crypto]\nkey_file = secret.key\n");
    check_chain((Recipe){"zstd:1", "crypto:disk", 4}, 7);
    write_config("[device crypto]\nkey_file = secret.key\n"
                 "[device signed]\nkey_file = signing.key\n");
    check_chain((Recipe){"zstd:1", "signed:disk", CHAIN_LENGTH}, 8);
    check_chain((Recipe){"zstd:1", "crypto:signed:disk", CHAIN_LENGTH}, 9);
    check_all_was_met(true);
}
