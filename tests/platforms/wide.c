/* Sizes and times that do not fit in 32 bits. */
#include "test.h"

TEST(a_file_dated_after_2038_is_read_and_keeps_its_date)
{
    SHELL("echo -n late >file && touch -d @4102444800 file");
    Vfs *vfs = start("");
    VfsStat stat;
    OK(vfs_stat(vfs, "disk", "file", &stat));
    CHECK_EQUAL(stat.modified_ns, UINT64_C(4102444800) * 1000000000);
    CHECK_TEXT(load(vfs, "disk", "file"), "late");
    OK(save(vfs, "disk", "file", "replaced"));
}

TEST(a_file_past_4_gib_is_written_and_read)
{
    const int64_t far = (INT64_C(5) << 30) + 3;
    Vfs *vfs = start("");
    SHELL("truncate -s 6G file");
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "disk", "file", VFS_UPDATE, &file));
    OK(vfs_seek(file, far, SEEK_SET));
    OK(vfs_write(file, "far", 3));
    OK(vfs_close(file));

    VfsStat stat;
    OK(vfs_stat(vfs, "disk", "file", &stat));
    CHECK_EQUAL(stat.size, UINT64_C(6) << 30);
    char bytes[4] = "";
    OK(vfs_open(vfs, "disk", "file", VFS_READ, &file));
    OK(vfs_seek(file, far, SEEK_SET));
    OK(vfs_read(file, bytes, 3, NULL));
    OK(vfs_close(file));
    CHECK_TEXT(bytes, "far");
    CHECK_TEXT(SHELL(text("dd if=file bs=1 count=3 skip=%lld status=none", (long long)far)), "far");
}
