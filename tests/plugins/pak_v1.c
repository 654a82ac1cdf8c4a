#include "../../plugins/pak/v1/md5.h"
#include "test.h"
#include "vfs_bytes.h"

#define FROG "żaba"
#define PAW "łaba" /* has the same hash */
#define PAD "\xF0\x9F\x8E\xAE"

/* Takes pairs of a name, as it is hashed, and its content. The table runs against the data. */
#define BUILD(...) build((const char *const[]){__VA_ARGS__, NULL})

static Bytes build(const char *const *pairs)
{
    size_t count = 0;
    while (pairs[2 * count])
        count++;
    Bytes pak = {scratch(4096), 12 + 24 * count};
    pak.data[0] = 1;
    pak.data[8] = (uint8_t)count;
    for (size_t i = 0; i < count; i++) {
        uint8_t *record = pak.data + 12 + 24 * (count - 1 - i);
        size_t size = strlen(pairs[2 * i + 1]);
        md5(pairs[2 * i], strlen(pairs[2 * i]), record);
        vfs_put_number(vfs_put_number(record + MD5_BYTES, pak.size, 4), size, 4);
        memcpy(pak.data + pak.size, pairs[2 * i + 1], size);
        pak.size += size;
    }
    put_bytes("old.vfs", pak.data, pak.size);
    return pak;
}

static Vfs *start_on_old(const char *options)
{
    return start(
        text("[aliases]\ndefault = pak:disk\n[device pak]\narchives = old.vfs\n%s", options));
}

static VfsStatus pack_v1(Vfs *vfs, VfsPackOptions options)
{
    options.source = options.source ? options.source : "source";
    options.output = "old.vfs";
    options.format_version = 1;
    return vfs_pack(vfs, &options, NULL);
}

static const char *failure_of(const char *line, int status)
{
    Outcome outcome = shell(line);
    CHECK_EQUAL(outcome.status, status);
    return outcome.err;
}

static const char *md5_text(const void *bytes, size_t size)
{
    uint8_t hash[MD5_BYTES];
    char *hex = scratch(2 * MD5_BYTES + 1);
    md5(bytes, size, hash);
    vfs_to_hex(hash, sizeof hash, hex);
    return hex;
}

TEST(md5_gives_the_rfc_vectors_and_agrees_with_md5sum_around_block_ends)
{
    const char *const vectors[][2] = {
        {"", "d41d8cd98f00b204e9800998ecf8427e"},
        {"a", "0cc175b9c0f1b6a831c399e269772661"},
        {"abc", "900150983cd24fb0d6963f7d28e17f72"},
        {"message digest", "f96b697d7cb7938d525a2f31aaf161d0"},
        {"abcdefghijklmnopqrstuvwxyz", "c3fcd3d76192e4007dfb496cca67e13b"},
        {"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
         "d174ab98d277d9f5a5611c2c9f419d9f"},
        {"12345678901234567890123456789012345678901234567890123456789012345678901234567890",
         "57edf4a22be3c955ac49da2e2107b67a"}};
    for (size_t i = 0; i < COUNT(vectors); i++)
        CHECK_TEXT(md5_text(vectors[i][0], strlen(vectors[i][0])), vectors[i][1]);
    const size_t sizes[] = {55, 56, 63, 64, 119, 120, 4095};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        Bytes bytes = make_bytes(TEXTURE_NOISE, sizes[i], i);
        put_bytes("data", bytes.data, bytes.size);
        CHECK_MENTIONS(SHELL("md5sum data"), md5_text(bytes.data, bytes.size));
    }
}

TEST(the_original_packers_file_is_read_converted_and_written_again_exactly)
{
    const char *folder = getenv("VFS_TEST_PAK_V1");
    if (!folder && test_skip("VFS_TEST_PAK_V1"))
        return;
    const char *source = text("%s/source", folder);
    SHELL(text("cp '%s/data.vfs' real.vfs && (cd '%s' && find . -type f) > names", folder, source));
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, "real.vfs", NULL, NULL));
    size_t checked = 0;
    for (char *rest = text("%s", get_text("names")), *path; (path = strtok_r(rest, "\n", &rest));
         checked++) {
        Bytes expected = get_bytes(text("%s/%s", source, path));
        CHECK(holds(vfs, NULL, path, expected));
        for (char *slash; (slash = strchr(path, '/')) != NULL;)
            *slash = '\\';
        CHECK(holds(vfs, NULL, path, expected));
    }
    CHECK(checked > 0);
    SHELL(text("vfs verify real.vfs && vfs -o pak.names=names pack real.vfs new.vfs && "
               "vfs -m new.vfs extract out && diff -r out '%s'",
               source));
    OK(pack_v1(vfs, (VfsPackOptions){.source = source, .no_names = true}));
    SHELL("cmp old.vfs real.vfs");
}

TEST(a_folder_comes_back_exactly_from_version_1_and_from_its_conversion)
{
    const char *const names[] = {"a/b/c", "a/żaba",        " spaces ",      "spaces", "what?",
                                 PAD,     "a/__names.txt", "__names.txt/x", "A"};
    for (size_t i = 0; i < COUNT(names); i++) {
        Bytes bytes = make_bytes(TEXTURE_PROSE, i == 1 ? 2500000 : i * 40000, i);
        put_bytes(text("source/%s", names[i]), bytes.data, bytes.size);
    }
    SHELL("vfs pack source old.vfs --format v1 && vfs verify old.vfs && "
          "vfs -m old.vfs extract out && diff -r source out && vfs pack old.vfs new.vfs && "
          "vfs pack source direct.vfs --format v2 && cmp new.vfs direct.vfs && "
          "vfs pack new.vfs back.vfs --format v1 && cmp back.vfs old.vfs");
    CHECK_MENTIONS(SHELL("vfs info old.vfs | tr -s ' :' ' '"),
                   "version 1|files 9|folders 3|names all|checksums none");
    check_random_reads(start_on_old(""), NULL, "a/żaba", get_bytes("source/a/" FROG), 50);
}

TEST(the_layout_is_the_classic_one)
{
    put_text("source/d/" PAD, "data");
    OK(pack_v1(start(""), (VfsPackOptions){0}));
    CHECK_TEXT(SHELL("od -An -v -tx1 old.vfs | tr -d ' \\n'"),
               text("010000000000000002000000%s3c00000004000000%s4000000008000000"
                    "64617461645cf09f8eae0d0a",
                    md5_text("d\\??", 4), md5_text("__names.txt", 11)));
}

TEST(an_empty_source_makes_an_empty_pak)
{
    SHELL("mkdir source");
    for (int no_names = 0; no_names < 2; no_names++) {
        OK(pack_v1(start(""), (VfsPackOptions){.no_names = no_names}));
        CHECK_TEXT(SHELL("vfs verify old.vfs && vfs -m old.vfs ls -r"), "");
    }
}

TEST(without_names_files_open_by_path_and_listing_says_how_to_go_on)
{
    BUILD("d\\?aba", "frog", "top", "top");
    Vfs *vfs = start_on_old("");
    CHECK_TEXT(load(vfs, NULL, "d\\" FROG), "frog");
    CHECK_MENTIONS(load(vfs, NULL, "Top"), "not found");
    CHECK_MENTIONS(load(vfs, NULL, "top\x80"), "not found");
    VfsStat stat;
    OK(vfs_stat(vfs, NULL, "", &stat));
    CHECK_EQUAL(stat.kind, VFS_KIND_FOLDER);
    VfsListing listing;
    FAILS(vfs_list(vfs, NULL, "", &listing), UNSUPPORTED, "old.vfs|2 of its 2|pak.names");
    OK(vfs_verify(vfs, NULL, "old.vfs"));
    CHECK_MENTIONS(SHELL("vfs info old.vfs | tr -s ' :' ' '"), "files 2|names none");
    FAILS(vfs_list(start_on_old("names = missing"), NULL, "", &listing), CONFIG,
          "pak.names|missing");
}

TEST(a_listed_file_opens_by_no_other_path_with_its_hash)
{
    BUILD("?aba", "frog", "other", "", "__names.txt", FROG);
    for (int round = 0; round < 2; round++) {
        put_text("names", round ? PAW "\nother" : "");
        Vfs *vfs = start_on_old("names = names");
        CHECK_TEXT(load(vfs, NULL, FROG), "frog");
        CHECK_TEXT(load(vfs, NULL, "other"), "");
        CHECK_MENTIONS(load(vfs, NULL, PAW), "not found");
        CHECK_MENTIONS(load(vfs, NULL, "?aba"), "not found");
        CHECK_MENTIONS(load(vfs, NULL, "__names.txt"), "not found");
    }
}

TEST(lists_are_read_as_people_save_them)
{
    const char *const lists[] = {"d\\" FROG "\n" PAD "\n",
                                 "\xEF\xBB\xBF"
                                 "d/" FROG "\r\n\r\n" PAD,
                                 "  .\\d\\" FROG " \t\r" PAD "\r \r",
                                 "gone\n../x\n__names.txt\n/d/" FROG "\n\xEF\xBB\xBF" PAD
                                 "\nd\\" FROG};
    for (size_t i = 0; i < COUNT(lists); i++) {
        BUILD("d\\?aba", "1", "??", "2", "__names.txt", lists[i]);
        CHECK_TEXT(walk(start_on_old(""), NULL), "d/ d/" FROG " " PAD);
    }
    BUILD("d\\?aba", "1", "??", "2", "__names.txt", "d\\?aba\n??");
    put_text("utf8", lists[1]);
    for (int big = 0; big < 2; big++) {
        SHELL(text("iconv -f UTF-8 -t UTF-16%cE utf8 > names", big ? 'B' : 'L'));
        CHECK_TEXT(walk(start_on_old("names = names"), NULL), "d/ d/" FROG " " PAD);
    }
}

TEST(files_that_the_names_miss_are_never_dropped_silently)
{
    BUILD("d\\known", "1", "d\\?aba", "2", "d", "3", "__names.txt", "d\nd\\known\nd\\\277aba");
    CHECK_MENTIONS(failure_of("vfs pack old.vfs new.vfs", 1), "2 of its 3|pak.unnamed");
    CHECK_MENTIONS(failure_of("vfs -m old.vfs extract out d", 1), "2 of its 3");
    CHECK(!exists("new.vfs") && !exists("out"));
    CHECK_TEXT(SHELL("vfs -m old.vfs cat d/" FROG), "2");
    SHELL("vfs -o pak.unnamed=lost -m old.vfs extract out");
    CHECK_TEXT(get_text("out/d/known"), "1");
    CHECK_TEXT(get_text(text("out/lost/%s", md5_text("d\\?aba", 6))), "2");
    CHECK_TEXT(get_text(text("out/lost/%s", md5_text("d", 1))), "3");
    CHECK_MENTIONS(failure_of("vfs -o pak.unnamed=d/known -m old.vfs ls", 1), "would hide a file");
}

TEST(a_hash_with_two_files_or_two_names_is_an_error_not_a_guess)
{
    BUILD("?aba", "frog", "?aba", "paw", "fine", "fine");
    Vfs *vfs = start_on_old("unnamed = lost");
    CHECK_MENTIONS(load(vfs, NULL, FROG), "two files");
    CHECK_TEXT(load(vfs, NULL, "fine"), "fine");
    CHECK_TEXT(load(vfs, NULL, text("lost/%s-2", md5_text("?aba", 4))), "paw");
    FAILS(vfs_verify(vfs, NULL, "old.vfs"), DAMAGED, "two files");

    BUILD("?aba", "frog", "__names.txt", FROG "\n" PAW "\n" FROG);
    CHECK_MENTIONS(load(start_on_old(""), NULL, FROG), "two names");
    put_text("names", FROG);
    CHECK_TEXT(load(start_on_old("names = names"), NULL, FROG), "frog");
}

TEST(a_cut_pak_is_refused_and_any_damage_to_its_table_is_found)
{
    Bytes pak = BUILD("a", "first", "b\\c", "second", "__names.txt", "a\nb\\c");
    Vfs *vfs = start("");
    for (size_t at = 0; at < 12 + 3 * 24; at++) {
        /* Without its hash the list is just one more file. */
        for (unsigned bit = 0; bit < 8 && (at < 12 || at >= 12 + MD5_BYTES); bit++) {
            pak.data[at] ^= (uint8_t)(1U << bit);
            overwrite("old.vfs", pak.data, pak.size);
            CHECK(vfs_verify(vfs, NULL, "old.vfs") != VFS_OK);
            pak.data[at] ^= (uint8_t)(1U << bit);
        }
    }
    for (size_t size = 12; size < pak.size; size++) {
        put_bytes(text("%zu.vfs", size), pak.data, size);
        FAILS(vfs_mount(vfs, text("%zu.vfs", size), NULL, NULL), DAMAGED, "version 1|truncated");
    }
    overwrite("old.vfs", pak.data, pak.size);
    OK(vfs_mount(vfs, "old.vfs", NULL, NULL));
    SHELL("truncate -s 90 old.vfs");
    CHECK_MENTIONS(load(vfs, NULL, "b/c"), "old.vfs|cut short");
}

TEST(a_version_2_pak_with_a_damaged_start_is_not_taken_for_version_1)
{
    put_text("source/a", "content");
    Vfs *vfs = start("");
    OK(pack(vfs, "source", "new.vfs", NULL));
    Bytes pak = get_bytes("new.vfs");
    for (size_t size = 8; size <= 16; size += 4) {
        memset(pak.data, 0, size);
        pak.data[0] = 1;
        overwrite("new.vfs", pak.data, pak.size);
        FAILS(vfs_mount(vfs, "new.vfs", NULL, NULL), FORMAT, "start is damaged");
        FAILS(vfs_mount(vfs, "new.vfs", &(VfsMountOptions){.devices = "pak:disk"}, NULL), FORMAT,
              "start is damaged");
    }
}

TEST(what_version_1_cannot_hold_is_refused_and_the_old_output_stays)
{
    const char *const cases[][2] = {
        {"touch " FROG " " PAW, FROG "|" PAW "|one hash"},
        {"truncate -s 1G a b", "2 GiB"},
        {"truncate -s 2147483585 a", "2 GiB"}, /* with the table and the list, exactly 2 GiB */
        {"touch __names.txt", "__names.txt|--exclude"},
        {"touch 'a\nb'", "line break"},
        {"touch 'a\r'", "line break"},
        {"touch \xEF\xBB\xBF"
         "a",
         "byte order mark"},
        {"echo libvfs-secret-key > key", "secret key"}};
    put_text("old.vfs", "before");
    for (size_t i = 0; i < COUNT(cases); i++) {
        SHELL(text("rm -rf source && mkdir source && cd source && %s", cases[i][0]));
        CHECK_MENTIONS(failure_of("vfs pack source old.vfs --format v1", 1), cases[i][1]);
    }
    const char *const options[] = {"--codec zstd", "--codec '*.a=lz4'", "--block-size 8K",
                                   "--min-saving 5"};
    for (size_t i = 0; i < COUNT(options); i++)
        CHECK_MENTIONS(failure_of(text("vfs pack source old.vfs --format v1 %s", options[i]), 2),
                       "not compressed");
    CHECK_MENTIONS(failure_of("vfs pack source old.vfs --format v4", 2), "v1 or v3");
    CHECK_TEXT(get_text("old.vfs"), "before");
}

static bool go_on_until_data(void *context, const VfsPackProgress *progress)
{
    (void)context;
    return progress->done_bytes == 0;
}

TEST(the_writer_excludes_cancels_and_says_what_it_leaves_out)
{
    SHELL("mkdir -p source/empty/also && echo 1 > source/a && echo 2 > source/b.psd");
    FAILS(pack_v1(start(""), (VfsPackOptions){.progress = go_on_until_data}), CANCELLED, "");
    CHECK(!exists("old.vfs"));
    const char *command = "vfs pack source source/old.vfs --format v1 -x '*.psd' 2>&1";
    CHECK_MENTIONS(SHELL(command), "left out empty: |1 file and 0 folders");
    CHECK_MENTIONS(SHELL(command), "it is the output");
    CHECK_TEXT(SHELL("vfs -m source/old.vfs ls -r"), "a\n");
}
