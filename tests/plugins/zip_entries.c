/* Reading a zip's entries: methods, passwords, damage and lies. */
#include "entries.h"
#include "zip_builder.h"

#include <pthread.h>
#include <stdatomic.h>

#define LARGE_BYTES 1200000 /* too large to be decoded whole for a small read */
#define STREAMING "[device zip]\ncheck_limit = 0\n"
#define THREADS 3
#define SHARED_FILES 3

/* Half of it compresses. */
static Bytes mixed_bytes(size_t size)
{
    return joined(make_bytes(TEXTURE_PROSE, size / 2, 1), make_bytes(TEXTURE_NOISE, size / 2, 2));
}

static VfsStatus load_status(Vfs *vfs, const char *path)
{
    VfsBlob blob;
    VfsStatus status = vfs_load(vfs, NULL, path, &blob);
    vfs_blob_free(&blob);
    return status;
}

/* Reads each piece once, in a seeded order, with `overlap` bytes of the next. Gives the first
 * failure. */
static VfsStatus read_shuffled(Vfs *vfs, Bytes model, size_t piece_bytes, size_t overlap)
{
    size_t count = (model.size + piece_bytes - 1) / piece_bytes;
    size_t *order = scratch(count * sizeof *order);
    uint8_t *buffer = scratch(piece_bytes + overlap);
    uint64_t seed = piece_bytes;
    for (size_t i = 0; i < count; i++) {
        size_t place = random_below(&seed, i + 1);
        order[i] = order[place];
        order[place] = i * piece_bytes;
    }
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, NULL, "file", VFS_READ, &file);
    for (size_t i = 0, got = 0; i < count && status == VFS_OK; i++)
        status = vfs_read_at(file, order[i], buffer, piece_bytes + overlap, &got);
    vfs_discard(file);
    return status;
}

static void check_sound_and_flipped(Vfs *vfs, const char *command, Bytes content)
{
    Bytes zip = zipped_by(command, content);
    OK(mount_zip(vfs, zip));
    CHECK(holds(vfs, NULL, "file", content));
    check_random_reads(vfs, NULL, "file", content, 10);
    OK(read_shuffled(vfs, content, content.size / 3, 1));
    Bytes damaged = flipped(zip, zip.size * 3 / 4);
    OK(mount_zip(vfs, damaged));
    FAILS(load_status(vfs, "file"), DAMAGED, "file: a.zip");
    OK(mount_zip(vfs, damaged));
    FAILS(read_shuffled(vfs, content, content.size / 3, 1), DAMAGED, "file: a.zip");
}

TEST(every_method_reads_back_and_reports_a_flipped_byte)
{
    static const char *const methods[][2] = {{"Copy", "zip"},       {"Deflate", "gzip"},
                                             {"Deflate64", "gzip"}, {"BZip2", "bzip2"},
                                             {"LZMA", "lzma"},      {"xz", "lzma"}};
    Vfs *vfs = start("");
    Bytes content = mixed_bytes(30000);
    for (size_t i = 0; i < COUNT(methods); i++)
        if (is_built(methods[i][1]))
            check_sound_and_flipped(vfs, text("7zz a -mm=%s", methods[i][0]), content);
}

TEST(large_and_encrypted_entries_read_in_any_order_and_report_a_flipped_byte)
{
    NEEDS("gzip");
    NEEDS("crypto");
    Vfs *vfs = start(STREAMING "password = sesame\n");
    static const char *const commands[] = {"zip -0",
                                           "zip -1",
                                           "zip -0 -P sesame",
                                           "zip -1 -P sesame",
                                           "7zz a -mm=Copy -mem=AES128 -psesame",
                                           "7zz a -mx1 -mem=AES256 -psesame"};
    const Bytes contents[] = {mixed_bytes(3000), mixed_bytes(LARGE_BYTES)};
    for (size_t i = 0; i < 2 * COUNT(commands); i++)
        check_sound_and_flipped(vfs, commands[i / 2], contents[i % 2]);
}

static VfsStatus read_one_byte(Vfs *vfs, const char *devices, const char *path)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, devices, path, VFS_READ, &file);
    if (status == VFS_OK)
        status = vfs_read_at(file, 1, scratch(1), 1, NULL);
    vfs_discard(file);
    return status;
}

TEST(no_part_of_a_damaged_entry_is_returned)
{
    NEEDS("gzip");
    NEEDS("crypto");
    Vfs *vfs = start("[device zip]\npassword = sesame\n");
    static const char *const commands[] = {"zip -0", "zip -1", "zip -0 -P sesame",
                                           "7zz a -mm=Copy -mem=AES128 -psesame"};
    Bytes content = mixed_bytes(LARGE_BYTES);
    for (size_t i = 0; i < COUNT(commands); i++) {
        Bytes zip = zipped_by(commands[i], content);
        OK(mount_zip(vfs, zip));
        check_random_reads(vfs, NULL, "file", content, 10);
        OK(mount_zip(vfs, flipped(zip, zip.size * 3 / 4)));
        FAILS(read_one_byte(vfs, NULL, "file"), DAMAGED, "is damaged");
    }
}

TEST(only_a_check_limit_lets_part_of_a_large_damaged_entry_through)
{
    NEEDS("gzip");
    Vfs *vfs = start("");
    SHELL("head -c 34000000 /dev/zero > file && zip -1 made.zip file");
    Bytes zip = get_bytes("made.zip");
    const uint8_t *record = memmem(zip.data + zip.size - 200, 200, "PK\1\2", 4);
    CHECK(record != NULL);
    OK(mount_zip(vfs, flipped(zip, (size_t)(record - zip.data) + 16))); /* its CRC */
    FAILS(read_one_byte(vfs, "zip:disk", "a.zip"), DAMAGED, "fails its CRC");
    FAILS(read_one_byte(vfs, NULL, "file"), DAMAGED, "fails its CRC");
    OK(vfs_set_option(vfs, "zip", "check_limit", "32M"));
    OK(read_one_byte(vfs, "zip:disk", "a.zip"));
    OK(vfs_set_option(vfs, "zip", "check_limit", "1G"));
    FAILS(read_one_byte(vfs, "zip:disk", "a.zip"), DAMAGED, "fails its CRC");
    OK(read_one_byte(vfs, "zip:disk", "made.zip"));
}

TEST(reads_of_any_size_and_order_check_an_entry_once_they_cover_it)
{
    Vfs *vfs = start(STREAMING);
    Bytes content = make_bytes(TEXTURE_NOISE, 100000, 1);
    Bytes zip = ZIP_OF({"file", .content = content});
    uint64_t seed = 1;
    for (int round = 0; round < 30; round++) {
        if (sweep_skips())
            continue;
        /* The first rounds leave more gaps than are kept track of. */
        size_t piece_bytes = round < 2 ? 4 : 100 + random_below(&seed, 40000);
        size_t overlap = round % 2 ? random_below(&seed, 3 * piece_bytes) : 0;
        OK(mount_zip(vfs, zip));
        OK(read_shuffled(vfs, content, piece_bytes, overlap));
        OK(mount_zip(vfs, flipped(zip, 34 + random_below(&seed, content.size))));
        FAILS(read_shuffled(vfs, content, piece_bytes, overlap), DAMAGED, "fails its CRC");
    }
}

TEST(a_damaged_entry_keeps_failing_and_spoils_no_other)
{
    Vfs *vfs = start(STREAMING);
    Bytes content = make_bytes(TEXTURE_NOISE, 100000, 1);
    Bytes zip = ZIP_OF({"file", .content = content}, {"small", .text = "is checked first"},
                       {"ok", .text = "fine"});
    OK(mount_zip(vfs, flipped(flipped(zip, 50000), 34 + content.size + 35 + 10)));
    VfsFile *file = NULL;
    uint8_t byte;
    OK(vfs_open(vfs, NULL, "file", VFS_READ, &file));
    OK(vfs_read_at(file, 0, &byte, 1, NULL));
    FAILS(load_status(vfs, "file"), DAMAGED, "fails its CRC");
    FAILS(vfs_read_at(file, 0, &byte, 1, NULL), DAMAGED, "fails its CRC");
    OK(vfs_open(vfs, NULL, "small", VFS_READ, &file));
    FAILS(vfs_read_at(file, 0, &byte, 1, NULL), DAMAGED, "fails its CRC");
    CHECK_TEXT(load(vfs, NULL, "ok"), "fine");
}

TEST(no_changed_byte_of_a_zip_gives_wrong_content)
{
    NEEDS("gzip");
    Vfs *vfs = start("");
    Bytes prose = make_bytes(TEXTURE_PROSE, 200, 1);
    const ZipItem items[] = {{"stored", .content = prose},
                             {"packed", .content = prose, .packed = deflated(prose), .method = 8}};
    for (int is_zip64 = 0; is_zip64 < 2; is_zip64++) {
        Bytes zip = build_zip(items, COUNT(items), (ZipLayout){.is_zip64 = is_zip64});
        for (size_t offset = 0; offset < zip.size; offset++) {
            if (mount_zip(vfs, flipped(zip, offset)) != VFS_OK)
                continue;
            for (size_t i = 0; i < COUNT(items); i++)
                CHECK(load_status(vfs, items[i].name) != VFS_OK ||
                      holds(vfs, NULL, items[i].name, prose));
        }
    }
}

TEST(an_entry_that_lies_about_its_size_fails_without_a_large_allocation)
{
    NEEDS("gzip");
    static size_t largest;
    Vfs *vfs = start_noting_largest(&largest);
    Bytes content = make_bytes(TEXTURE_NOISE, 200000, 1);
    Bytes packed = deflated(content);
    const uint64_t claims[] = {1, 199999, 200001, 200000000, UINT32_MAX, UINT64_MAX};
    const uint16_t methods[] = {0, 8, 9};
    for (size_t i = 0; i < COUNT(claims) * COUNT(methods); i++) {
        ZipItem item = {"file", .content = content, .method = methods[i % COUNT(methods)],
                        .claimed_size = claims[i / COUNT(methods)]};
        item.packed = item.method ? packed : content;
        OK(mount_zip(vfs, build_zip(&item, 1, (ZipLayout){.is_zip64 = true})));
        FAILS(load_status(vfs, "file"), DAMAGED, "a.zip");
    }
    OK(mount_zip(vfs, ZIP_OF({"file", .packed = packed, .method = 8})));
    FAILS(load_status(vfs, "file"), DAMAGED, "a.zip");
    CHECK(largest < 2000000);
}

TEST(verifying_a_zip_reads_shadowed_entries_too)
{
    Vfs *vfs = start("");
    OK(mount_zip(vfs, flipped(ZIP_OF({"twice", .text = "old"}, {"twice", .text = "new"}), 36)));
    CHECK_TEXT(load(vfs, NULL, "twice"), "new");
    FAILS(vfs_verify(vfs, NULL, "a.zip"), DAMAGED, "twice|fails its CRC");
}

TEST(what_cannot_be_decoded_is_refused_by_name_when_it_is_opened)
{
    Vfs *vfs = NULL;
    put_text("vfs.conf", PLUGINS_SECTION "optional = zip\n[device zip]\npassword = any\n");
    OK(vfs_create("vfs.conf", &vfs));
    Bytes aes = LITERAL("\1\x99\7\0\2\0AE\3\0\0");
    OK(mount_zip(adopt(vfs),
                 ZIP_OF({"1", .text = "x", .method = 6}, {"2", .text = "x", .method = 77},
                        {"3", .text = "x", .method = 8}, {"4", .text = "x", .method = 95},
                        {"5", .text = "x", .flags = 0x41},
                        {"6", .text = "x", .flags = 1, .method = 99, .extra = aes},
                        {"7", .text = "stored"})));
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "1", VFS_READ, &file), UNSUPPORTED, "method 6 (implode)");
    FAILS(vfs_open(vfs, NULL, "2", VFS_READ, &file), UNSUPPORTED, "method 77");
    FAILS(vfs_open(vfs, NULL, "3", VFS_READ, &file), PLUGIN, "deflate needs the plugin \"gzip\"");
    FAILS(vfs_open(vfs, NULL, "4", VFS_READ, &file), PLUGIN, "xz needs the plugin \"lzma\"");
    FAILS(vfs_open(vfs, NULL, "5", VFS_READ, &file), UNSUPPORTED, "strong encryption");
    FAILS(vfs_open(vfs, NULL, "6", VFS_READ, &file), PLUGIN, "AES|\"crypto\"");
    CHECK_TEXT(load(vfs, NULL, "7"), "stored");
    FAILS(vfs_verify(vfs, NULL, "a.zip"), UNSUPPORTED, "implode");
}

TEST(a_missing_or_wrong_password_is_named_as_the_cause)
{
    NEEDS("crypto");
    static const char *const commands[] = {"zip -0 -P 'open up '",
                                           "7zz a -mm=Copy -mem=AES192 '-popen up '"};
    put_text("secret", "\xEF\xBB\xBFopen up \r\nignored");
    for (size_t i = 0; i < COUNT(commands); i++) {
        Vfs *vfs = start("");
        Bytes zip = zipped_by(commands[i], LITERAL("treasure"));
        OK(mount_zip(vfs, zip));
        FAILS(load_status(vfs, "file"), KEY, "encrypted|zip.password");
        OK(vfs_set_option(vfs, "zip", "password", "open up"));
        OK(mount_zip(vfs, zip));
        CHECK_MENTIONS(load(vfs, NULL, "file"), "password|wrong");
        OK(vfs_set_option(vfs, "zip", "password_file", "secret"));
        FAILS(mount_zip(vfs, zip), KEY, "set only one");
        OK(vfs_set_option(vfs, "zip", "password", NULL));
        OK(mount_zip(vfs, zip));
        CHECK_TEXT(load(vfs, NULL, "file"), "treasure");
        put_text("spaced", "open up  \n");
        OK(vfs_set_option(vfs, "zip", "password_file", "spaced"));
        OK(mount_zip(vfs, zip));
        CHECK_MENTIONS(load(vfs, NULL, "file"), "password|wrong");
        put_text("long", text("%4097s", "x"));
        OK(vfs_set_option(vfs, "zip", "password_file", "long"));
        FAILS(mount_zip(vfs, zip), LIMIT, "over the limit of 4096 bytes");
        OK(vfs_set_option(vfs, "zip", "password_file", "absent"));
        FAILS(mount_zip(vfs, zip), KEY, "zip.password_file|no such file");
    }
}

TEST(a_failed_read_of_a_zip_is_not_held_against_the_entry)
{
    NEEDS("crypto");
    Vfs *vfs = start("[device zip]\npassword = x\narchives = made.zip\n"
                     "[device fault]\noperations = read\n");
    static const char *const commands[] = {"zip -0", "zip -0 -P x",
                                           "7zz a -mm=Copy -mem=AES128 -px"};
    Bytes content = make_bytes(TEXTURE_NOISE, 150000, 1);
    uint8_t *buffer = scratch(content.size);
    for (size_t i = 0; i < COUNT(commands); i++) {
        zipped_by(commands[i], content);
        for (int call = 1; call < 12; call++) {
            VfsFile *file = NULL;
            OK(vfs_set_option(vfs, "fault", "at", text("%d", call)));
            if (vfs_open(vfs, "zip:fault:disk", "file", VFS_READ, &file) != VFS_OK)
                OK(vfs_open(vfs, "zip:fault:disk", "file", VFS_READ, &file));
            for (size_t offset = content.size; offset > 0;) {
                offset -= 50000;
                if (vfs_read_at(file, offset, buffer + offset, 50000, NULL) != VFS_OK)
                    OK(vfs_read_at(file, offset, buffer + offset, 50000, NULL));
            }
            OK(vfs_close(file));
            CHECK(memcmp(buffer, content.data, content.size) == 0);
        }
    }
}

typedef struct Traffic {
    atomic_size_t reads;
    atomic_size_t bytes;
} Traffic;

static void count_traffic(void *context, const char *line)
{
    Traffic *traffic = context;
    if (strstr(line, ": read ")) {
        traffic->reads++;
        traffic->bytes += strtoul(strstr(line, ", ") + 2, NULL, 10);
    }
}

TEST(a_mount_takes_two_reads_an_entry_one_and_a_batch_of_neighbours_few)
{
    NEEDS("gzip");
    Vfs *vfs = start("");
    ZipItem items[2000];
    Bytes prose = make_bytes(TEXTURE_PROSE, 500, 1);
    Bytes packed = deflated(prose);
    for (size_t i = 0; i < COUNT(items); i++)
        items[i] = (ZipItem){text("%zu", i), .content = prose, .packed = i % 2 ? packed : prose,
                             .method = i % 2 ? 8 : 0, .local_extra = {prose.data, 28}};
    Bytes zip = build_zip(items, COUNT(items), (ZipLayout){0});
    put_bytes("a.zip", zip.data, zip.size);
    static Traffic traffic;
    vfs_set_log(vfs, count_traffic, &traffic);
    OK(vfs_mount(vfs, "a.zip", &(VfsMountOptions){.devices = "zip:trace:disk"}, NULL));
    CHECK_EQUAL(traffic.reads, 2);
    CHECK(holds(vfs, NULL, "10", prose) && holds(vfs, NULL, "11", prose));
    CHECK_EQUAL(traffic.reads, 4);

    VfsRequest requests[200];
    Kept *kept = scratch(COUNT(requests) * sizeof *kept);
    for (size_t i = 0; i < COUNT(requests); i++)
        requests[i] = (VfsRequest){VFS_OP_LOAD, .path = items[i * 77 % COUNT(requests)].name,
                                   .done = keep_result, .context = &kept[i]};
    VfsQueue *queue = queue_of(vfs);
    OK(vfs_submit(queue, requests, COUNT(requests), NULL));
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    for (size_t i = 0; i < COUNT(requests); i++)
        CHECK_TEXT((const char *)kept[i].content.data, (const char *)prose.data);
    CHECK(traffic.reads < 20);
}

TEST(a_stored_entry_is_checked_first_only_once_for_each_mount)
{
    Vfs *vfs = start("");
    Bytes zip = ZIP_OF({"file", .content = make_bytes(TEXTURE_NOISE, LARGE_BYTES, 1)});
    put_bytes("a.zip", zip.data, zip.size);
    static Traffic traffic;
    vfs_set_log(vfs, count_traffic, &traffic);
    OK(vfs_mount(vfs, "a.zip", &(VfsMountOptions){.devices = "zip:trace:disk"}, NULL));
    OK(read_one_byte(vfs, NULL, "file"));
    CHECK(traffic.bytes > LARGE_BYTES);
    traffic.bytes = 0;
    OK(read_one_byte(vfs, NULL, "file"));
    CHECK(traffic.bytes < LARGE_BYTES / 4);
}

TEST(a_reader_that_defers_checks_takes_one_pass)
{
    Vfs *vfs = start("");
    Bytes zip = ZIP_OF({"file", .content = make_bytes(TEXTURE_NOISE, LARGE_BYTES, 1)});
    put_bytes("a.zip", zip.data, zip.size);
    static Traffic traffic;
    vfs_set_log(vfs, count_traffic, &traffic);
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "zip:trace:disk", "a.zip", VFS_READ | VFS_DEFER_CHECKS, &file));
    traffic.bytes = 0;
    for (int i = 0; i < 4; i++)
        OK(vfs_read(file, scratch(LARGE_BYTES / 4), LARGE_BYTES / 4, NULL));
    CHECK(traffic.bytes < LARGE_BYTES + 1000);
}

TEST(seeking_back_in_a_large_deflated_entry_does_not_start_again)
{
    NEEDS("gzip");
    Vfs *vfs = start(STREAMING);
    Bytes content = make_bytes(TEXTURE_NOISE, 8000000, 1);
    OK(vfs_save(vfs, "zip:disk", "made.zip", content.data, content.size));
    static Traffic traffic;
    vfs_set_log(vfs, count_traffic, &traffic);
    VfsFile *file = NULL;
    uint8_t piece[100];
    OK(vfs_open(vfs, "zip:trace:disk", "made.zip", VFS_READ, &file));
    OK(vfs_read_at(file, 7900000, piece, sizeof piece, NULL));
    for (size_t offset = 7000000; offset > 4000000; offset -= 1100000) {
        traffic.bytes = 0;
        OK(vfs_read_at(file, offset, piece, sizeof piece, NULL));
        CHECK(memcmp(piece, content.data + offset, sizeof piece) == 0);
        CHECK(traffic.bytes < 2500000);
    }
}

typedef struct Shared {
    Vfs *vfs;
    VfsFile *files[SHARED_FILES];
    Bytes content;
    atomic_size_t next;
    atomic_int faults;
} Shared;

static void *read_shared(void *context)
{
    Shared *shared = context;
    uint8_t piece[30000];
    for (size_t offset; (offset = atomic_fetch_add(&shared->next, sizeof piece)) < LARGE_BYTES;) {
        for (size_t i = 0; i < SHARED_FILES; i++) {
            size_t got = 0;
            shared->faults +=
                vfs_read_at(shared->files[i], offset, piece, sizeof piece, &got) != VFS_OK ||
                memcmp(piece, shared->content.data + offset, got) != 0;
        }
        shared->faults += !holds(shared->vfs, NULL, "2", (Bytes){shared->content.data, 70000});
    }
    return NULL;
}

TEST(threads_read_one_zip_and_one_open_entry_at_once)
{
    NEEDS("gzip");
    Shared shared = {.vfs = start(""), .content = mixed_bytes(LARGE_BYTES)};
    Bytes all = shared.content;
    Bytes some = {all.data, 70000};
    OK(mount_zip(shared.vfs,
                 ZIP_OF({"0", .content = all},
                        {"1", .content = all, .packed = deflated(all), .method = 8},
                        {"2", .content = some, .packed = deflated(some), .method = 8})));
    for (size_t i = 0; i < SHARED_FILES; i++)
        OK(vfs_open(shared.vfs, NULL, text("%zu", i), VFS_READ, &shared.files[i]));
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, read_shared, &shared) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(shared.faults, 0);
    check_async_reads(queue_of(shared.vfs), NULL, "0", all);
}
