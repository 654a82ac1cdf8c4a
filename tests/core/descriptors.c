/* vfs_mount_descriptor. */
#include "test.h"

#include <fcntl.h>
#include <unistd.h>

#ifdef _WIN32
#define NATIVE(descriptor) _get_osfhandle(descriptor)
#define FAR_OFFSET ((off_t)12345) /* its files are not sparse unless they are told to be */
#else
#define O_BINARY 0
#define NATIVE(descriptor) (descriptor)
#ifdef __EMSCRIPTEN__
#define FAR_OFFSET ((off_t)12345) /* its files are in memory */
#else
#define FAR_OFFSET (((off_t)5 << 30) + 1)
#endif
#endif

static Bytes pak_of(Vfs *vfs, const char *name, Bytes content)
{
    put_bytes(text("%s/%s", name, name), content.data, content.size);
    OK(pack(vfs, name, text("%s.vfs", name), "none"));
    return get_bytes(text("%s.vfs", name));
}

/* Adds the archive at the descriptor's cursor. */
static VfsDescriptorArchive append_archive(int descriptor, Bytes archive)
{
    off_t offset = lseek(descriptor, 0, SEEK_CUR);
    CHECK_EQUAL(write(descriptor, archive.data, (unsigned)archive.size), archive.size);
    return (VfsDescriptorArchive){.struct_size = sizeof(VfsDescriptorArchive),
                                  .name = "asset",
                                  .descriptor = NATIVE(descriptor),
                                  .offset = (uint64_t)offset,
                                  .size = archive.size};
}

static int create_bundle(void)
{
    int descriptor = open("bundle", O_RDWR | O_CREAT | O_BINARY, 0666);
    CHECK(descriptor >= 0);
    return descriptor;
}

TEST(archives_are_mounted_from_parts_of_an_open_file)
{
    Vfs *vfs = start("");
    Bytes first = make_bytes(TEXTURE_NOISE, 200000, 1);
    Bytes second = make_bytes(TEXTURE_PROSE, 3000, 2);
    int descriptor = create_bundle();
    CHECK_EQUAL(lseek(descriptor, FAR_OFFSET, SEEK_SET), FAR_OFFSET);
    VfsDescriptorArchive one = append_archive(descriptor, pak_of(vfs, "first", first));
    VfsDescriptorArchive other = append_archive(descriptor, pak_of(vfs, "second", second));
    CHECK_EQUAL(lseek(descriptor, 7, SEEK_SET), 7);

    OK(vfs_mount_descriptor(vfs, &one, NULL, NULL));
    CHECK_TEXT(walk(vfs, NULL), "first");
    VfsMount *mount = NULL;
    OK(vfs_mount_descriptor(vfs, &other, &(VfsMountOptions){.at = "in"}, &mount));
    CHECK_EQUAL(lseek(descriptor, 0, SEEK_CUR), 7);
    CHECK(close(descriptor) == 0);
    check_random_reads(vfs, NULL, "first", first, 50);
    check_async_reads(queue_of(vfs), NULL, "first", first);
    CHECK(holds(vfs, NULL, "in/second", second));
    OK(vfs_unmount(vfs, mount));
    CHECK_TEXT(walk(vfs, NULL), "first");
}

TEST(a_descriptor_that_holds_no_such_archive_is_refused)
{
    Vfs *vfs = start("");
    int descriptor = create_bundle();
    const VfsDescriptorArchive whole =
        append_archive(descriptor, pak_of(vfs, "file", make_bytes(TEXTURE_NOISE, 999, 1)));
    VfsDescriptorArchive archive = whole;
    archive.offset = 1;
    FAILS(vfs_mount_descriptor(vfs, &archive, NULL, NULL), ARGUMENT, "asset|pass the end");
    archive.size = UINT64_MAX;
    FAILS(vfs_mount_descriptor(vfs, &archive, NULL, NULL), ARGUMENT, "asset|pass the end");
    archive.offset = 200;
    archive.size = 300;
    FAILS(vfs_mount_descriptor(vfs, &archive, NULL, NULL), FORMAT, "asset|not an archive");
    archive.descriptor = -1;
    FAILS(vfs_mount_descriptor(vfs, &archive, NULL, NULL), ARGUMENT, "asset");
    OK(vfs_mount_descriptor(vfs, &whole, NULL, NULL));
    CHECK(close(descriptor) == 0);
}

TEST(a_mounted_descriptor_is_closed_with_its_mount_and_may_be_cut_short)
{
    NEEDS_POSIX("descriptors that are numbered in order");
    Vfs *vfs = start("");
    Bytes pak = pak_of(vfs, "file", make_bytes(TEXTURE_NOISE, 300000, 1));
    int descriptor = create_bundle();
    VfsDescriptorArchive archive = append_archive(descriptor, pak);
    int lowest_free = dup(descriptor);
    CHECK(close(lowest_free) == 0);
    VfsMount *mount = NULL;
    OK(vfs_mount_descriptor(vfs, &archive, NULL, &mount));
    CHECK(ftruncate(descriptor, 100) == 0);
    CHECK_MENTIONS(load(vfs, NULL, "file"), "cut short");
    OK(vfs_unmount(vfs, mount));
    CHECK_EQUAL(dup(descriptor), lowest_free);
}
