/* Archives that are cut, flipped, encrypted or untruthful. */
#include "archive.h"
#include "archive_builder.h"

#define FILE_COUNT 12
#define FILE_BYTES 3000

static void put_flipped(Bytes archive, size_t offset)
{
    archive.data[offset] ^= 0x10;
    put_bytes("flipped", archive.data, archive.size);
    archive.data[offset] ^= 0x10;
}

/* A "+" for each file that is right, and a "-" for each that fails. */
static const char *read_each(Vfs *vfs, bool backwards)
{
    char *marks = scratch(FILE_COUNT + 1);
    for (size_t step = 0; step < FILE_COUNT; step++) {
        size_t i = backwards ? FILE_COUNT - 1 - step : step;
        VfsBlob blob;
        bool loads = vfs_load(vfs, NULL, text("%zu", i), &blob) == VFS_OK;
        vfs_blob_free(&blob);
        CHECK(!loads || holds(vfs, NULL, text("%zu", i), numbered_file(i, FILE_BYTES)));
        marks[i] = loads ? '+' : '-';
    }
    return marks;
}

TEST(a_cut_archive_is_called_truncated)
{
    NEEDS("archive");
    put_numbered_files(3, 1000);
    SHELL("tar -cf a.tar -C in --format pax . && " SEVEN_ZIP "a.7z ./in");
    const struct {
        const char *path;
        size_t first, step, last;
    } cuts[] = {{"a.tar", 384, 128, 9216}, {"a.7z", 6, 61, 3100}};
    Vfs *vfs = start("");
    for (size_t i = 0; i < COUNT(cuts); i++) {
        Bytes whole = get_bytes(cuts[i].path);
        for (size_t size = cuts[i].first; size <= cuts[i].last; size += cuts[i].step) {
            (void)remove("cut");
            put_bytes("cut", whole.data, size);
            FAILS(try_mount(vfs, "cut"), DAMAGED, "truncated");
        }
    }
}

TEST(a_tar_with_data_after_its_end_mounts_only_if_asked_to_and_does_not_verify)
{
    NEEDS("archive");
    put_numbered_files(3, 512);
    SHELL("tar -cf a.tar -C in 0 1 2 && vfs verify a.tar");
    static const char *const cases[][3] = {
        {"cat a.tar a.tar", "0 1 2", "after its end marker"},
        {"head -c 1024 a.tar; head -c 1M /dev/zero; tail -c +2049 a.tar", "0",
         "after its end marker"},
        {"head -c 1024 a.tar; head -c 1024 /dev/zero; tail -c +2049 a.tar", "0",
         "after its end marker"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        SHELL(text("rm -f odd && (%s) > odd", cases[i][0]));
        FAILS(try_mount(start(""), "odd"), DAMAGED, "after its end marker|trailing_data = ignore");
        Vfs *vfs = start_with_archive("odd", "trailing_data = ignore");
        CHECK_TEXT(walk(vfs, NULL), cases[i][1]);
        FAILS(vfs_verify(vfs, NULL, "odd"), DAMAGED, cases[i][2]);
        CHECK_MENTIONS(SHELL("vfs info odd"), cases[i][2]);
        CHECK_MENTIONS(SHELL("vfs -m odd ls 2>&1"), cases[i][2]);
    }
}

TEST(the_rest_of_a_tars_last_record_may_hold_anything_but_a_header)
{
    NEEDS("archive");
    put_numbered_files(3, 512);
    SHELL("tar -cf a.tar -C in 0 1 2 && (head -c 4096 a.tar; printf %6144s junk) > padded.tar");
    CHECK_TEXT(SHELL("vfs verify -q padded.tar && vfs -m padded.tar ls"), "0\n1\n2\n");
}

TEST(the_volumes_of_a_tar_are_refused)
{
    NEEDS("archive");
    put_numbered_files(1, 30000);
    SHELL("tar -cM -L 20 --format gnu -f 1.tar -f 2.tar -C in 0");
    FAILS(try_mount(start(""), "1.tar"), DAMAGED, "truncated");
    FAILS(try_mount(start(""), "2.tar"), UNSUPPORTED, "multi-volume");
}

TEST(a_hard_link_whose_target_is_gone_is_called_dangling)
{
    NEEDS("archive");
    SHELL("echo text > a && ln a b && tar -cf a.tar a b && tar --delete -f a.tar a");
    CHECK_MENTIONS(SHELL("vfs -m a.tar ls -r 2>&1"), "b: it is a dangling link");
}

TEST(a_compressed_tar_is_checked_to_its_last_byte_and_needs_no_end_marker)
{
    NEEDS("archive");
    NEEDS("gzip");
    put_text("in/a", "text");
    SHELL("tar -c -C in a | head -c 1024 | gzip > open.tgz && "
          "(tar -c -C in a; head -c 5000000 /dev/zero) | gzip -1 > long.tgz");
    CHECK_TEXT(load(start_with_archive("open.tgz", ""), NULL, "a"), "text");
    Bytes archive = get_bytes("long.tgz");
    put_flipped(archive, archive.size - 6);
    FAILS(try_mount(start(""), "flipped"), DAMAGED, "gzip");
}

TEST(a_tar_header_that_is_flipped_or_wiped_is_damage_and_not_the_end)
{
    NEEDS("archive");
    put_numbered_files(3, 512);
    SHELL("tar -cf a.tar -C in 0 1 2");
    Bytes archive = get_bytes("a.tar");
    Vfs *vfs = start("");
    for (size_t header = 0; header < 3; header++) {
        put_flipped(archive, header * 1024 + 5);
        FAILS(try_mount(vfs, "flipped"), DAMAGED, "damaged");
    }
    memset(archive.data + 1024, 0, 512);
    overwrite("a.tar", archive.data, archive.size);
    FAILS(try_mount(vfs, "a.tar"), DAMAGED, "damaged");
}

TEST(no_flipped_byte_of_a_7z_is_ever_returned)
{
    NEEDS("archive");
    static const char *const methods[] = {"copy", "lzma", "lzma2", "deflate"};
    put_numbered_files(FILE_COUNT, FILE_BYTES);
    Vfs *vfs = start("");
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT(methods); i++) {
        SHELL(text(SEVEN_ZIP "-ms=4f -m0=%s %zu.7z './in/*'", methods[i], i));
        Bytes archive = get_bytes(text("%zu.7z", i));
        for (int round = 0; round < 12; round++) {
            VfsMount *mount = NULL;
            size_t within = round < 3 ? 300 : archive.size;
            put_flipped(archive, archive.size - 1 - random_below(&seed, within));
            if (vfs_mount(vfs, "flipped", NULL, &mount) != VFS_OK)
                continue;
            size_t lost_count = 0;
            for (const char *mark = read_each(vfs, round % 2); *mark; mark++)
                lost_count += *mark == '-';
            CHECK(lost_count <= 4); /* one block */
            OK(vfs_unmount(vfs, mount));
        }
    }
}

TEST(a_wrong_checksum_fails_that_file_alone_even_for_its_first_byte)
{
    NEEDS("archive");
    put_numbered_files(FILE_COUNT, FILE_BYTES);
    SHELL(SEVEN_ZIP "-m0=copy -ms=on a.7z './in/*' && ln -s the-target link && " SEVEN_ZIP
                    "-m0=copy link.7z link");
    Bytes archive = get_bytes("a.7z");
    put_flipped(archive, offset_of(archive, numbered_file(3, FILE_BYTES).data, 16) + 2999);
    Vfs *vfs = start_with_archive("flipped", "");
    VfsFile *file = NULL;
    FAILS(vfs_open(vfs, NULL, "3", VFS_READ, &file), DAMAGED, "checksum");
    CHECK_TEXT(read_each(vfs, false), "+++-++++++++");

    archive = get_bytes("link.7z");
    put_flipped(archive, offset_of(archive, "the-target", 10));
    FAILS(vfs_open(start_with_archive("flipped", ""), NULL, "link", VFS_READ, &file), DAMAGED,
          "checksum");
    FAILS(vfs_verify(vfs, NULL, "flipped"), DAMAGED, "link|checksum");
}

TEST(an_unsupported_method_is_named_and_fails_only_its_own_files)
{
    NEEDS("archive");
    put_numbered_files(FILE_COUNT, FILE_BYTES);
    SHELL(SEVEN_ZIP "a.7z ./in/0 ./in/1 && " SEVEN_ZIP "-mf=swap2 a.7z ./in/2 && " SEVEN_ZIP
                    "-m0=lzma:lc=8 a.7z ./in/3 && " SEVEN_ZIP "a.7z ./in/4 ./in/5");
    for (int backwards = 0; backwards < 2; backwards++) {
        Vfs *vfs = start_with_archive("a.7z", "");
        CHECK_TEXT(read_each(vfs, backwards), "++--++------");
        VfsFile *file = NULL;
        FAILS(vfs_open(vfs, NULL, "2", VFS_READ, &file), UNSUPPORTED, "Swap2");
        FAILS(vfs_open(vfs, NULL, "3", VFS_READ, &file), UNSUPPORTED, "LZMA with settings");
    }
}

TEST(a_malformed_pax_record_is_damage_and_not_a_short_name)
{
    NEEDS("archive");
    put_text(text("in/%0120d", 1), "text");
    SHELL("tar -cf a.tar --format pax -C in .");
    Bytes archive = get_bytes("a.tar");
    put_flipped(archive, offset_of(archive, " path=", 6) - 1);
    FAILS(try_mount(start(""), "flipped"), DAMAGED, "malformed");
}

TEST(a_sound_tar_header_that_is_too_large_for_libarchive_is_not_called_damaged)
{
    NEEDS("archive");
    put_text("a", "text");
    SHELL("value=$(printf %0120000d 0); for i in $(seq 10); do "
          "set -- \"$@\" --pax-option \"VFS.key$i:=$value\"; done; "
          "tar -cf a.tar --format pax \"$@\" a");
    VfsStatus status = try_mount(start(""), "a.tar");
    CHECK(status == VFS_OK || status == VFS_ERROR_UNSUPPORTED);
}

TEST(a_failed_read_below_is_passed_on_and_not_held_against_the_file)
{
    NEEDS("archive");
    put_numbered_files(FILE_COUNT, FILE_BYTES);
    SHELL(SEVEN_ZIP "a.7z './in/*'");
    for (long reads = 1;; reads++) {
        Vfs *vfs = start_with_archive("a.7z", "");
        reads_until_failure = reads;
        const char *outcome = load(vfs, NULL, "9");
        if (reads_until_failure > 0)
            break;
        CHECK_MENTIONS(outcome, "hiccuped");
        CHECK_TEXT(read_each(vfs, false), "++++++++++++");
    }
}

TEST(an_encrypted_or_split_7z_is_refused)
{
    NEEDS("archive");
    put_text("a", "secret");
    SHELL(SEVEN_ZIP "-pword data.7z a && " SEVEN_ZIP "-pword -mhe names.7z a");
    FAILS(try_mount(start(""), "data.7z"), UNSUPPORTED, "encrypt");
    FAILS(try_mount(start(""), "names.7z"), UNSUPPORTED, "encrypt");
    SHELL(SEVEN_ZIP "-v64b parts.7z a");
    FAILS(try_mount(start(""), "parts.7z.001"), DAMAGED, "split");
}

static void put_7z_claiming(uint64_t size)
{
    Bytes archive = sevenzip_claiming(size, 0);
    put_bytes("a.7z", archive.data, archive.size);
}

TEST(an_entry_that_lies_about_its_size_is_damage_and_not_an_allocation)
{
    NEEDS("archive");
    VfsBlob blob;
    put_7z_claiming(4);
    CHECK_TEXT(load(start_with_archive("a.7z", ""), NULL, "a"), "data");
    static const uint64_t lies[] = {5, (uint64_t)1 << 50, INT64_MAX};
    for (size_t i = 0; i < COUNT(lies); i++) {
        put_7z_claiming(lies[i]);
        FAILS(vfs_load(start_with_archive("a.7z", ""), NULL, "a", &blob), DAMAGED, "damaged");
    }
    put_text("a", "data");
    SHELL("tar -cf a.tar --format pax --pax-option size:=1000000000000000 a");
    FAILS(try_mount(start(""), "a.tar"), DAMAGED, "truncated");
}
