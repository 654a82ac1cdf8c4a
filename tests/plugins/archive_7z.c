/* 7z's methods, and the headers that other writers make. */
#include "archive.h"
#include "archive_builder.h"
#include "vfs_bytes.h"

#include <sys/wait.h>
#include <unistd.h>

static Vfs *mounted(Bytes archive)
{
    put_bytes("a.7z", archive.data, archive.size);
    return start_with_archive("a.7z", "");
}

/* Noise has the opcodes of every processor, and fills a small PPMd model many times. */
TEST(each_method_and_filter_reads_what_7_zip_wrote)
{
    NEEDS("archive");
    static const char *const methods[] = {"-m0=ppmd",
                                          "-m0=ppmd:o2:mem=64k",
                                          "-m0=ppmd:o32:mem=256k",
                                          "-m0=bcj -m1=ppmd:o5:mem=128k",
                                          "-m0=lzma:eos",
                                          "-m0=delta:3 -m1=deflate",
                                          "-m0=arm -m1=bzip2",
                                          "-m0=bcj -m1=copy",
                                          "-m0=delta -m1=bcj -m2=lzma",
                                          "-mf=bcj2",
                                          "-mf=armt",
                                          "-mf=ppc",
                                          "-mf=sparc",
                                          "-mf=ia64",
                                          "-mf=arm64",
                                          "-m0=deflate64"};
    TreeModel model = {0};
    uint64_t seed = 3;
    for (size_t i = 0; i < 9; i++) {
        size_t size = 1 + random_below(&seed, i < 6 ? 70000 : 9);
        model_put(&model, text("%zu", i), make_bytes((Texture)(i % TEXTURE_COUNT), size, i));
    }
    model_write(&model, "in");
    for (size_t i = 0; i < COUNT(methods); i++) {
        if (strstr(methods[i], "deflate64") && !is_built("gzip"))
            continue;
        const char *path = text("%zu.7z", i);
        Outcome made = shell(text(SEVEN_ZIP "%s %s './in/*'", methods[i], path));
        /* 7-Zip has had ARM64 only since version 23. */
        if (made.status != 0 && strstr(methods[i], "arm64"))
            continue;
        CHECK_TEXT(model_difference(start_with_archive(path, ""), NULL, &model, true), "");
    }
}

TEST(zstd_is_borrowed_from_its_plugin)
{
    NEEDS("archive");
    NEEDS("zstd");
    Bytes frame = BYTES_OF("\x28\xB5\x2F\xFD\0\0\x29\0\0hello");
    Bytes header = BYTES_OF("\1\4\6\0\1\x09\x0E\0\7\x0B\1\0\1\4\4\xF7\x11\1"
                            "\x0C\5\0\0" SEVENZIP_ONE_FILE);
    CHECK_TEXT(load(mounted(sevenzip_of(frame, header)), NULL, "a"), "hello");
}

TEST(an_unknown_method_is_named_by_its_number)
{
    NEEDS("archive");
    Bytes header = BYTES_OF("\1\4\6\0\1\x09\4\0\7\x0B\1\0\1\2\x7F\x42\x0C\4\0\0" SEVENZIP_ONE_FILE);
    Vfs *vfs = mounted(sevenzip_of(BYTES_OF("data"), header));
    FAILS(vfs_load(vfs, NULL, "a", &(VfsBlob){0}), UNSUPPORTED, "method 7F42");
}

TEST(a_header_needs_no_table_of_substreams_and_no_names)
{
    NEEDS("archive");
    Bytes header = BYTES_OF("\1\4\6\0\1\x09\4\0\7\x0B\1\0\1\1\0\x0C\4\0\0\5\1\0\0");
    CHECK_TEXT(load(mounted(sevenzip_of(BYTES_OF("data"), header)), NULL, "a"), "data");
}

TEST(no_file_is_given_before_a_checksum_that_only_its_block_has)
{
    NEEDS("archive");
    Bytes header = BYTES_OF("\1\4\6\0\1\x09\6\0\7\x0B\1\0\1\1\0\x0C\6\x0A\1CCCC\0"
                            "\x08\x0D\2\x09\3\0\0"
                            "\5\2\x11\x09\0a\0\0\0b\0\0\0\0\0");
    uint8_t *checksum = header.data + offset_of(header, "CCCC", 4);
    vfs_put_number(checksum, sevenzip_crc(BYTES_OF("onetwo")), 4);
    Vfs *vfs = mounted(sevenzip_of(BYTES_OF("onetwo"), header));
    CHECK_TEXT(load(vfs, NULL, "b"), "two");
    CHECK_TEXT(load(vfs, NULL, "a"), "one");
    vfs = mounted(sevenzip_of(BYTES_OF("Onetwo"), header));
    FAILS(vfs_load(vfs, NULL, "a", &(VfsBlob){0}), DAMAGED, "checksum");
}

TEST(utf16_names_come_composed)
{
    NEEDS("archive");
    put_text("in/e\xCC\x81", "text");
    SHELL(SEVEN_ZIP "a.7z './in/*'");
    CHECK_TEXT(walk(start_with_archive("a.7z", ""), NULL), "é");
}

TEST(a_7z_with_links_mounts_by_its_header_alone)
{
    NEEDS("archive");
    put_numbered_files(4, 100000);
    SHELL("ln -s 3 in/0link && " SEVEN_ZIP "a.7z './in/*'");
    Vfs *vfs = start_with_archive("a.7z", "");
    CHECK(metered_bytes < 100000);
    CHECK(holds(vfs, NULL, "0link", numbered_file(3, 100000)));
}

/* Both decode a file to the same place in the store, the parent first. */
TEST(a_forked_child_and_its_parent_each_keep_their_own_bytes)
{
    NEEDS("archive");
    const size_t size = 5000;
    put_numbered_files(3, size);
    SHELL(SEVEN_ZIP "-ms=off a.7z './in/*'");
    Vfs *vfs = start_with_archive("a.7z", "cache_size = 1K");
    CHECK(holds(vfs, NULL, "0", numbered_file(0, size)));
    int turn[2];
    char byte = 0;
    CHECK(pipe(turn) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(turn[1]);
        bool is_right = read(turn[0], &byte, 1) == 0 &&
                        holds(vfs, NULL, "1", numbered_file(1, size)) &&
                        holds(vfs, NULL, "0", numbered_file(0, size));
        _exit(!is_right);
    }
    bool was_right = holds(vfs, NULL, "2", numbered_file(2, size));
    close(turn[0]);
    close(turn[1]);
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
    CHECK(was_right && holds(vfs, NULL, "2", numbered_file(2, size)));
}
