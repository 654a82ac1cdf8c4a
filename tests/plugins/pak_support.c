#include "pak_support.h"

#include <xxhash.h>

static const char *const *words_of(const char *line, size_t *count)
{
    const char **words = scratch(strlen(line) * sizeof *words);
    *count = 0;
    for (line += strspn(line, " "); *line; line += strspn(line, " ")) {
        size_t length = strcspn(line, " ");
        words[(*count)++] = text("%.*s", (int)length, line);
        line += length;
    }
    return words;
}

VfsPackSummary pack_on(Vfs *vfs, VfsPackOptions options, const char *bases, const char *replaced)
{
    VfsPackSummary summary = {0};
    options.struct_size = sizeof options;
    options.bases = words_of(bases, &options.base_count);
    options.replaced = words_of(replaced, &options.replaced_count);
    OK(vfs_pack(vfs, &options, &summary));
    return summary;
}

Vfs *with_mounts(const char *sources)
{
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    adopt(vfs);
    size_t count = 0;
    const char *const *words = words_of(sources, &count);
    for (size_t i = 0; i < count; i++)
        OK(vfs_mount(vfs, words[i], NULL, NULL));
    return vfs;
}

VfsCodec *copy_of_codec(Vfs *vfs, const char *name)
{
    VfsExtension extension;
    OK(vfs_extension(vfs, name, VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &extension));
    VfsCodec *copy = memcpy(scratch(sizeof *copy), extension.table, sizeof *copy);
    vfs_extension_release(&extension);
    return copy;
}

void add_codec(Vfs *vfs, const char *name, const VfsCodec *codec)
{
    VfsExtensionOffer *offers = scratch(2 * sizeof *offers);
    offers[0] = (VfsExtensionOffer){VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, codec};
    VfsFileDevice device = {.struct_size = sizeof device, .name = name, .extensions = offers};
    OK(vfs_add_device(vfs, &device, NULL));
}

Bytes relocated(Bytes code, uint64_t *seed)
{
    Bytes inserted = make_bytes(TEXTURE_NOISE, 24, *seed);
    Bytes moved = spliced(code, random_below(seed, code.size + 1), 0, inserted);
    for (size_t at = 0; at < moved.size; at += 8 + 4 * random_below(seed, 16))
        moved.data[at] += 24;
    return moved;
}

void put_file(const char *path, Bytes content)
{
    put_bytes(path, content.data, content.size);
}

bool are_same_bytes(Bytes one, Bytes other)
{
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

void check_content_id(Vfs *vfs, const char *devices, const char *path, Bytes content)
{
    VfsContentId id;
    XXH128_canonical_t wanted;
    OK(vfs_content_id(vfs, devices, path, &id));
    XXH128_canonicalFromHash(&wanted, XXH3_128bits(content.data, content.size));
    if (memcmp(id.bytes, wanted.digest, sizeof id.bytes) != 0)
        test_fail(__FILE__, __LINE__, "%s has a wrong content id through %s", path,
                  devices ? devices : "the tree");
}
