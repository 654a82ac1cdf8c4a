/* The archive helper, behind a format of the test's own: "TOY1", a count, then a path with a NUL,
 * an offset and a size for each file. */
#include "test.h"
#include "vfs_archive.h"

#define LOCKED_OFFSET UINT32_MAX
#define TABLE_BYTES 8192

/* It overlooks every failure, which the helper has to report all the same. */
static VfsStatus read_table(VfsArchive *archive, VfsCursor *cursor)
{
    for (uint32_t left = vfs_cursor_u32(cursor); left > 0 && !cursor->has_failed; left--) {
        const char *path = vfs_cursor_string(cursor);
        uint32_t offset = vfs_cursor_u32(cursor);
        uint32_t size = vfs_cursor_u32(cursor);
        if (offset == LOCKED_OFFSET)
            (void)vfs_archive_add_unsupported(archive, path, size, "it is locked");
        else
            (void)vfs_archive_add(archive, path, offset, size);
    }
    return VFS_OK;
}

static const VfsArchiveFormat format = {
    .name = "toy",
    .file_kind = "toy",
    .options = VFS_ARCHIVE_OPTIONS("*.toy"),
    .magic = "TOY1",
    .read_table = read_table,
};

VFS_ARCHIVE_DEVICE(add_toy, format)

static VfsStatus toy_entry(VfsPlugin *plugin)
{
    plugin->abi_version = VFS_ABI_VERSION;
    return add_toy(plugin);
}

static Vfs *start_toy(const char *sections)
{
    static const VfsLinkedPlugin plugins[] = {{"toy", toy_entry}, {0}};
    write_config(sections);
    VfsCreateOptions options = {
        .struct_size = sizeof options, .config_path = "vfs.conf", .plugins = plugins};
    Vfs *vfs = NULL;
    OK(vfs_create_with(&options, &vfs));
    return adopt(vfs);
}

typedef struct Toy {
    uint8_t *bytes;
    uint8_t *table_end;
    size_t size;
    uint32_t count;
} Toy;

static Toy new_toy(size_t content_bytes)
{
    uint8_t *bytes = scratch(TABLE_BYTES + content_bytes);
    memcpy(bytes, "TOY1", sizeof "TOY1");
    return (Toy){bytes, bytes + 8, TABLE_BYTES, 0};
}

static void add_record(Toy *toy, const char *path, uint64_t offset, uint64_t size)
{
    memcpy(toy->table_end, path, strlen(path) + 1);
    toy->table_end = vfs_put_number(toy->table_end + strlen(path) + 1, offset, 4);
    toy->table_end = vfs_put_number(toy->table_end, size, 4);
    vfs_put_number(toy->bytes + 4, ++toy->count, 4);
}

static void add_file(Toy *toy, const char *path, const void *content, size_t size)
{
    add_record(toy, path, toy->size, size);
    memcpy(toy->bytes + toy->size, content, size);
    toy->size += size;
}

static void keep_fact(void *context, const char *label, const char *value)
{
    const char **facts = context;
    *facts = text("%s%s=%s;", *facts, label, value);
}

TEST(random_trees_read_as_their_model)
{
    Vfs *vfs = start_toy("");
    for (uint64_t round = 0; round < 4; round++) {
        uint64_t seed = round;
        TreeModel model = {0};
        model_edit(&model, &seed, 25);
        size_t content_bytes = 0;
        for (size_t i = 0; i < model.count; i++)
            content_bytes += model.entries[i].content.size;
        Toy toy = new_toy(content_bytes);
        for (const ModelEntry *entry = model.entries; entry < model.entries + model.count;
             entry++) {
            if (entry->content.data)
                add_file(&toy, entry->path, entry->content.data, entry->content.size);
            else
                add_record(&toy, text("%s/", entry->path), 0, 0);
        }
        const char *name = text("%d.toy", (int)round);
        put_bytes(name, toy.bytes, toy.size);
        OK(vfs_set_option(vfs, "toy", "archives", name));
        CHECK_TEXT(model_difference(vfs, "toy:disk", &model, true), "");
        OK(vfs_verify(vfs, NULL, name));
    }
}

TEST(files_are_mapped_and_located_in_the_container)
{
    Toy toy = new_toy(9);
    add_file(&toy, "a/one", "one", 3);
    add_file(&toy, "a\\b\\two", "second", 6);
    put_bytes("unnamed", toy.bytes, toy.size);
    Vfs *vfs = start_toy("[mount a]\nsource = unnamed\n");
    VfsPosition position;
    OK(vfs_locate(vfs, NULL, "a/b/two", &position));
    CHECK_EQUAL(position.offset, TABLE_BYTES + 3);
    VfsFile *file = NULL;
    const void *data = NULL;
    size_t size = 0;
    OK(vfs_open(vfs, NULL, "a/b/two", VFS_READ, &file));
    OK(vfs_map(file, &data, &size));
    CHECK(size == 6 && memcmp(data, "second", 6) == 0);
    OK(vfs_close(file));
}

TEST(entries_that_cannot_be_read_say_why_and_spare_the_rest)
{
    Toy toy = new_toy(6);
    add_file(&toy, "sound", "yes", 3);
    add_file(&toy, "../out", "out", 3);
    add_record(&toy, "cut", toy.size - 1, 2);
    add_record(&toy, "locked", LOCKED_OFFSET, 7);
    put_bytes("a.toy", toy.bytes, toy.size);
    Vfs *vfs = start_toy("[mount a]\nsource = a.toy\n");
    CHECK_TEXT(list(vfs, NULL, ""), "cut locked sound");
    CHECK_TEXT(load(vfs, NULL, "sound"), "yes");
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "cut", VFS_READ, &file), DAMAGED, "a.toy is truncated");
    FAILS(vfs_open(vfs, NULL, "locked", VFS_READ, &file), UNSUPPORTED, "it is locked");
    const char *facts = "";
    OK(vfs_describe(vfs, NULL, "a.toy", keep_fact, (void *)&facts));
    CHECK_MENTIONS(facts, "format=toy;|files=3;|truncated=1;|skipped=|../out");

    toy = new_toy(0);
    add_record(&toy, "../out", 0, 0);
    put_bytes("b.toy", toy.bytes, toy.size);
    FAILS(vfs_verify(vfs, NULL, "b.toy"), BAD_PATH, "../out");
}

TEST(a_cut_table_and_another_format_are_told_apart)
{
    Toy toy = new_toy(0);
    add_record(&toy, "first", 0, 0);
    add_record(&toy, "second", 0, 0);
    Vfs *vfs = start_toy("");
    const VfsMountOptions options = {.struct_size = sizeof options, .devices = "toy:disk"};
    for (size_t size = 0; toy.bytes + size < toy.table_end; size++) {
        put_bytes("cut", toy.bytes, size);
        VfsStatus status = vfs_mount(vfs, "cut", &options, NULL);
        if (size < 4)
            FAILS(status, FORMAT, "not a toy file");
        else
            FAILS(status, DAMAGED, "truncated");
    }
}

TEST(names_that_are_not_utf8_are_converted_or_escaped)
{
    Toy toy = new_toy(1);
    add_file(&toy, "\x95\x5C.txt", "x", 1); /* in cp932, one letter whose second byte is `\` */
    put_bytes("a.toy", toy.bytes, toy.size);
    Vfs *vfs = start_toy("");
    CHECK_TEXT(load(vfs, "toy:disk", "%95/.txt"), "x");
    FAILS(vfs_verify(vfs, NULL, "a.toy"), BAD_PATH, "set toy.encoding");
    OK(vfs_set_option(vfs, "toy", "encoding", "cp932"));
    CHECK_TEXT(list(vfs, "toy:disk", ""), "\xE8\xA1\xA8.txt");
    OK(vfs_verify(vfs, NULL, "a.toy"));
}
