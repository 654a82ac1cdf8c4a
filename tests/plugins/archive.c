/* Files that tar, bsdtar and 7zz write. */
#include "archive.h"

#include "vfs_plugin.h"

#include <locale.h>
#include <sys/stat.h>

/* Each makes the file "out.a" from the folder "in". */
#define ISO BSDTAR "-cf out.a -C in --format iso9660 "
#define GNU_TAR "tar -cSf out.a -C in --format gnu ."
#define PAX_TAR "LC_ALL=C.UTF-8 tar -cSf out.a -C in --format pax ."
#define SOLID_7Z SEVEN_ZIP "out.a './in/*'"
#define ROCK_RIDGE ISO "."
#define JOLIET ISO "--options '!rockridge' ."

static Vfs *made_by(const char *command)
{
    SHELL(text("rm -f out.a && %s", command));
    return start_with_archive("out.a", "");
}

TEST(random_trees_read_back_from_every_format_and_from_any_cache)
{
    NEEDS("archive");
    static const char *const commands[] = {GNU_TAR,
                                           PAX_TAR,
                                           "tar -cf out.a -C in --format v7 .",
                                           "tar -c -C in . | gzip -1 > out.a",
                                           SOLID_7Z,
                                           SOLID_7Z " -ms=off",
                                           SOLID_7Z " -ms=3f -m0=bzip2",
                                           SOLID_7Z " -m0=copy",
                                           SOLID_7Z " -m0=ppmd",
                                           SOLID_7Z " -mf=bcj",
                                           ROCK_RIDGE,
                                           JOLIET,
                                           ISO "--options zisofs ."};
    static const char *const caches[] = {"", "cache_size = 0", "cache_size = 70001"};
    for (uint64_t round = 0, seed = 1; round < COUNT(commands); round++) {
        if (strstr(commands[round], "gzip") && !is_built("gzip"))
            continue;
        TreeModel model = {0};
        model_edit(&model, &seed, 25);
        model_put(&model, "b/b", make_bytes(TEXTURE_PROSE, 100000, seed));
        SHELL("rm -rf in out.a");
        model_write(&model, "in");
        SHELL(commands[round]);
        for (size_t i = 0; i < COUNT(caches); i++) {
            Vfs *vfs = start_with_archive("out.a", caches[i]);
            CHECK_TEXT(model_difference(vfs, NULL, &model, true), "");
            check_random_reads(vfs, NULL, "b/b", model_find(&model, "b/b")->content, 20);
        }
    }
}

TEST(names_are_utf8_in_the_c_locale_which_stays_as_it_is)
{
    NEEDS("archive");
    static const char *const commands[] = {GNU_TAR, PAX_TAR, SOLID_7Z, ROCK_RIDGE, JOLIET};
    put_text("in/żółw/地図🗺.txt", "map");
    for (size_t i = 0; i < COUNT(commands); i++)
        CHECK_TEXT(walk(made_by(commands[i]), NULL), "żółw/ żółw/地図🗺.txt");
    CHECK_TEXT(setlocale(LC_ALL, NULL), "C");
    CHECK(uselocale(NULL) == LC_GLOBAL_LOCALE);
}

TEST(a_tar_keeps_long_and_decomposed_names_and_other_bytes_are_latin_1)
{
    NEEDS("archive");
    const char *deep = text("%0200d/%0200d", 1, 2);
    put_text(text("in/%s", deep), "deep");
    put_text("in/e\xCC\x81", "decomposed");
    put_text("in/caf\xE9", "latin");
    CHECK(setlocale(LC_ALL, "C.UTF-8"));
    for (int is_pax = 0; is_pax < 2; is_pax++) {
        Vfs *vfs = made_by(is_pax ? PAX_TAR : GNU_TAR);
        CHECK_TEXT(load(vfs, NULL, deep), "deep");
        CHECK_TEXT(load(vfs, NULL, "e\xCC\x81"), "decomposed");
        CHECK_TEXT(load(vfs, NULL, "café"), "latin");
    }
}

TEST(links_resolve_inside_the_archive_only_and_are_packed_but_not_listed)
{
    NEEDS("archive");
    static const char *const commands[] = {GNU_TAR, SOLID_7Z, ROCK_RIDGE};
    put_text("secret", "outside");
    put_text("in/d/file", "inside");
    SHELL("cd in && ln d/file hard && ln -s d/file soft && ln -s d folder && ln -s ../secret up && "
          "ln -s \"$PWD/../secret\" absolute && ln -s loop loop && ln soft twin && echo last > z");
    for (size_t i = 0; i < COUNT(commands); i++) {
        Vfs *vfs = made_by(commands[i]);
        VfsStat stat;
        CHECK_TEXT(walk(vfs, NULL), "d/ d/file hard z");
        CHECK_TEXT(load(vfs, NULL, "hard"), "inside");
        CHECK_TEXT(load(vfs, NULL, "twin"), "inside");
        CHECK_TEXT(load(vfs, NULL, "folder/file"), "inside");
        CHECK_TEXT(load(vfs, NULL, "z"), "last\n");
        FAILS(vfs_stat(vfs, NULL, "up", &stat), NOT_FOUND, "");
        FAILS(vfs_stat(vfs, NULL, "absolute", &stat), NOT_FOUND, "");
        CHECK_TEXT(SHELL("vfs -q pack out.a out.vfs --exclude absolute --exclude loop --exclude up "
                         "&& vfs -m out.vfs cat soft"),
                   "inside");
    }
}

TEST(no_name_leads_out_and_the_last_of_a_name_wins)
{
    NEEDS("archive");
    put_text("in/a", "first");
    SHELL("cd in && ln a kept && mkfifo pipe && tar -cf ../out.tar a kept pipe && rm a && "
          "echo second > a && tar -rf ../out.tar a && "
          "for to in ../escaped /rooted; do tar -rPf ../out.tar --transform s,a,$to, a; done");
    Vfs *vfs = start_with_archive("out.tar", "");
    CHECK_TEXT(walk(vfs, NULL), "a kept rooted");
    CHECK_TEXT(load(vfs, NULL, "a"), "second\n");
    CHECK_TEXT(load(vfs, NULL, "kept"), "first");
    SHELL("vfs -q -m out.tar extract deep/out");
    CHECK(exists("deep/out/rooted") && !exists("deep/escaped"));
    FAILS(vfs_verify(vfs, NULL, "out.tar"), BAD_PATH, "escaped|leads out");
}

TEST(sparse_files_read_as_zeroes_in_every_dialect)
{
    NEEDS("archive");
    static const char *const commands[] = {GNU_TAR, PAX_TAR " --sparse-version 0.0",
                                           PAX_TAR " --sparse-version 0.1", PAX_TAR,
                                           BSDTAR "-cf out.a -C in ."};
    put_text("in/z", "after");
    SHELL("cd in && truncate -s 300000 empty holes && for at in 0 2 3 5 7 9 11; do "
          "echo $at | dd of=holes bs=20000 seek=$at conv=notrunc status=none; done");
    for (size_t i = 0; i < COUNT(commands); i++) {
        Vfs *vfs = made_by(commands[i]);
        CHECK(get_bytes("out.a").size < 100000);
        CHECK(holds(vfs, NULL, "empty", get_bytes("in/empty")));
        check_random_reads(vfs, NULL, "holes", get_bytes("in/holes"), 50);
        CHECK_TEXT(load(vfs, NULL, "z"), "after");
    }
}

TEST(the_extents_of_an_iso_file_may_lie_apart)
{
    NEEDS("archive");
    Bytes first = numbered_file(0, 600000);
    put_bytes("in/PART1", first.data, first.size);
    put_text("in/PART2", "the end");
    SHELL(ISO "--options '!rockridge,!joliet' .");
    /* Makes the two records one file: the first's sectors up to 256, and 7 bytes of its 260th. */
    Bytes image = get_bytes("out.a");
    uint8_t *record = image.data + offset_of(image, "PART1", 5) - 33;
    uint8_t *next_record = record + record[0];
    VfsReader location = vfs_reader(record + 2, 4);
    vfs_put_number(record + 10, (size_t)256 * 2048, 4);
    record[25] |= 0x80;
    vfs_put_number(next_record + 2, vfs_take_u32(&location) + 260, 4);
    next_record[33 + 4] = '1';
    overwrite("out.a", image.data, image.size);
    Bytes whole = spliced(first, (size_t)256 * 2048, first.size - (size_t)256 * 2048,
                          (Bytes){first.data + (size_t)260 * 2048, 7});
    CHECK(holds(start_with_archive("out.a", ""), NULL, "PART1", whole));
}

TEST(ppmd_is_read_across_the_edges_of_its_input_buffer)
{
    NEEDS("archive");
    Bytes content = make_bytes(TEXTURE_NOISE, 100000, 27);
    put_bytes("in/a", content.data, content.size);
    CHECK(holds(made_by(SOLID_7Z " -m0=ppmd"), NULL, "a", content));
    CHECK(holds(made_by("ln -s a in/link && " SOLID_7Z " -m0=ppmd"), NULL, "link", content));
}

TEST(stat_and_info_tell_times_versions_and_counts)
{
    NEEDS("archive");
    static const char *const made[][2] = {
        {PAX_TAR, "pax"}, {SOLID_7Z, "7-Zip"}, {ROCK_RIDGE, "ISO9660"}};
    put_text("in/d/a", "one");
    put_text("in/b", "three");
    SHELL("touch -d @1000000000 in/d/a");
    for (size_t i = 0; i < COUNT(made); i++) {
        Vfs *vfs = made_by(made[i][0]);
        VfsStat first;
        VfsStat second;
        OK(vfs_stat(vfs, NULL, "d/a", &first));
        OK(vfs_stat(vfs, NULL, "b", &second));
        CHECK_EQUAL(first.size, 3);
        CHECK_EQUAL(first.modified_ns, 1000000000000000000);
        CHECK(first.version != 0 && first.version != second.version);
        CHECK_MENTIONS(SHELL("vfs info out.a | tr -s ' '"),
                       text("%s|files: 2|folders: 1|file bytes: 8", made[i][1]));
    }
}

TEST(empty_and_nameless_archives_mount)
{
    NEEDS("archive");
    SHELL("tar -cf empty.tar -T /dev/null && echo piped | " SEVEN_ZIP "-si notes.txt.7z");
    CHECK_TEXT(walk(start_with_archive("empty.tar", ""), NULL), "");
    CHECK_TEXT(load(start_with_archive("notes.txt.7z", ""), NULL, "notes.txt"), "piped\n");
}

TEST(a_tar_whose_first_name_starts_like_another_format_is_a_tar)
{
    NEEDS("archive");
    static const char *const names[] = {"BZh9.txt", "PACKAGES", "IWAD", "PWAD.txt", "]"};
    for (size_t i = 0; i < COUNT(names); i++) {
        put_text(names[i], "text");
        CHECK_TEXT(walk(made_by(text("tar -cf out.a '%s'", names[i])), NULL), names[i]);
    }
}

TEST(the_archives_option_overlays_them_in_a_plain_list)
{
    NEEDS("archive");
    put_text("in/a", "old");
    put_text("in/b", "kept");
    SHELL("tar -cf 1.mod -C in . && printf new > in/a && " SEVEN_ZIP "2.mod ./in/a");
    Vfs *vfs = start("[device archive]\narchives = *.mod\n");
    CHECK_TEXT(load(vfs, "archive:disk", "a"), "new");
    CHECK_TEXT(load(vfs, "archive:disk", "b"), "kept");
    FAILS(vfs_mount(vfs, "in/a", &(VfsMountOptions){.devices = "archive:disk"}, NULL), FORMAT,
          "not a 7z, RAR, tar or ISO");
}

/* ---- Cost ---- */

static uint64_t size_on_disk(const char *path)
{
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return (uint64_t)status.st_size;
}

static void read_shuffled(Vfs *vfs, size_t count, size_t size)
{
    for (size_t i = 1; i <= count; i++)
        CHECK(holds(vfs, NULL, text("%zu", i * 37 % count), numbered_file(i * 37 % count, size)));
}

TEST(a_plain_tar_or_iso_gives_a_file_without_reading_the_others)
{
    NEEDS("archive");
    put_numbered_files(14, 500000);
    for (int is_iso = 0; is_iso < 2; is_iso++) {
        CHECK(holds(made_by(is_iso ? ROCK_RIDGE : GNU_TAR), NULL, "5", numbered_file(5, 500000)));
        CHECK(metered_bytes < size_on_disk("out.a") / 3);
    }
}

TEST(a_compressed_tar_is_decoded_once_in_any_order)
{
    NEEDS("archive");
    static const char *const tools[][2] = {
        {"gzip", "gzip -1"}, {"zstd", "zstd -1"}, {"lzma", "xz -0 -T1"}, {"lz4", "lz4"}};
    /* Zeroes make it larger than any window that a filter keeps. */
    put_numbered_files(40, 10000);
    SHELL("head -c 9000000 /dev/zero > in/20z && tar -cf out.tar --sort name -C in .");
    for (size_t i = 0; i < COUNT(tools); i++) {
        if (!is_built(tools[i][0]))
            continue;
        read_shuffled(made_by(text("%s < out.tar > out.a", tools[i][1])), 40, 10000);
        CHECK(metered_bytes < 4 * size_on_disk("out.a"));
    }
}

TEST(a_7z_is_decoded_about_once_in_any_order_however_it_is_cut_into_blocks)
{
    NEEDS("archive");
    static const char *const blocks[] = {"on", "off", "10f"};
    put_numbered_files(120, 40000);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        read_shuffled(made_by(text(SOLID_7Z " -m0=deflate -ms=%s", blocks[i])), 120, 40000);
        CHECK(metered_bytes < 2 * size_on_disk("out.a"));
    }
}

TEST(a_late_file_of_a_7z_costs_only_its_own_block)
{
    NEEDS("archive");
    put_numbered_files(100, 40000);
    Vfs *vfs = made_by(SOLID_7Z " -m0=deflate -ms=10f");
    CHECK(holds(vfs, NULL, "99", numbered_file(99, 40000)));
    CHECK(metered_bytes < size_on_disk("out.a") / 4);
    metered_bytes = 0;
    CHECK(holds(vfs, NULL, "95", numbered_file(95, 40000)));
    CHECK_EQUAL(metered_bytes, 0);
}

TEST(many_threads_load_from_one_archive)
{
    NEEDS("archive");
    Kept kept[60];
    put_numbered_files(COUNT(kept), 30000);
    SHELL(SOLID_7Z " -m0=deflate -ms=7f");
    VfsQueue *queue = queue_of(start_with_archive("out.a", "cache_size = 900K"));
    for (size_t i = 0; i < COUNT(kept); i++)
        submit_kept(queue, (VfsRequest){.operation = VFS_OP_LOAD, .path = text("%zu", i)},
                    &kept[i]);
    OK(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT));
    for (size_t i = 0; i < COUNT(kept); i++) {
        CHECK_EQUAL(kept[i].content.size, 30000);
        CHECK(memcmp(kept[i].content.data, numbered_file(i, 30000).data, 30000) == 0);
    }
}

TEST(without_room_a_tar_is_only_slower_and_a_7z_names_the_option)
{
    NEEDS("archive");
    NEEDS("gzip");
    put_numbered_files(20, 30000);
    SHELL("tar -c -C in . | gzip -1 > out.tgz && " SOLID_7Z);
    read_shuffled(start_with_archive("out.tgz", "cache_size = 100K\nspill_size = 0"), 20, 30000);
    CHECK_MENTIONS(load(start_with_archive("out.a", "cache_size = 1K\nspill_size = 1K"), NULL, "0"),
                   "archive.spill_size");
    Vfs *vfs = start_with_archive("out.a", "cache_size = 0\nspill_folder = spill");
    CHECK_MENTIONS(load(vfs, NULL, "0"), "archive.spill_folder|temporary file");
    SHELL("mkdir spill");
    read_shuffled(vfs, 20, 30000);
    CHECK_TEXT(SHELL("ls -A spill"), "");
}

TEST(what_was_decrypted_never_reaches_a_temporary_file)
{
    NEEDS("archive");
    NEEDS("crypto");
    NEEDS("zip");
    put_numbered_files(3, 30000);
    SHELL(SOLID_7Z " && vfs -q keygen key && 7zz a -tzip -bso0 -bsp0 -pword sealed.zip out.a && "
                   "vfs -o crypto.key_file=key -d crypto:disk put sealed.7z --from out.a");
    static const char *const stacks[][2] = {{"archive:crypto:disk", "sealed.7z"},
                                            {"archive:memory:crypto:disk", "sealed.7z"},
                                            {"archive:zip:disk", "out.a"}};
    Vfs *vfs = start("[device crypto]\nkey_file = key\n[device zip]\npassword = word\n"
                     "archives = sealed.zip\n");
    OK(vfs_set_option(vfs, "disk", "root", "."));
    for (size_t i = 0; i < COUNT(stacks); i++) {
        OK(vfs_set_option(vfs, "archive", "archives", stacks[i][1]));
        OK(vfs_set_option(vfs, "archive", "cache_size", NULL));
        CHECK(holds(vfs, stacks[i][0], "0", numbered_file(0, 30000)));
        OK(vfs_set_option(vfs, "archive", "cache_size", "1K"));
        CHECK_MENTIONS(load(vfs, stacks[i][0], "0"), "archive.cache_size|decrypted");
    }
}
