/* ISO 9660 images. These are mostly zeroes, so an input is only the used start of each sector from
 * the first descriptor on, with its length before it. */
#include "../plugins/archive_builder.h"
#include "fuzz.h"
#include "vfs_bytes.h"

#define MOST_SECTORS 128

static Bytes squeezed(Bytes image)
{
    uint8_t *start = scratch(2 * image.size);
    uint8_t *next = start;
    for (size_t at = (size_t)ISO_DESCRIPTOR_OFFSET; at < image.size; at += ISO_SECTOR_BYTES) {
        const uint8_t *sector = image.data + at;
        bool is_descriptor = memcmp(sector + 1, "CD001", 5) == 0;
        size_t size = is_descriptor ? 190 : ISO_SECTOR_BYTES;
        while (size > 0 && sector[size - 1] == 0)
            size--;
        next = vfs_put_number(next, size, 2);
        memcpy(next, sector, size);
        next += size;
    }
    return (Bytes){start, (size_t)(next - start)};
}

static Bytes expanded(Bytes input)
{
    const size_t most_bytes = (size_t)MOST_SECTORS * ISO_SECTOR_BYTES;
    Bytes image = {scratch(most_bytes), (size_t)ISO_DESCRIPTOR_OFFSET};
    VfsReader sectors = vfs_reader(input.data, input.size);
    for (; sectors.left > 0 && image.size < most_bytes; image.size += ISO_SECTOR_BYTES) {
        size_t size = vfs_take_u16(&sectors) % (ISO_SECTOR_BYTES + 1);
        if (size > sectors.left)
            size = sectors.left;
        memcpy(image.data + image.size, vfs_take_bytes(&sectors, size), size);
    }
    return image;
}

static void make_seeds(void)
{
    static const char *const options[] = {"!joliet,zisofs", "!rockridge", "!rockridge,!joliet"};
    put_text("in/d/a.txt", "text");
    put_text("in/packed", text("%040000d", 1));
    put_text("in/1/2/3/4/5/6/7/8/deep", "deep");
    SHELL("ln -s ./d/../d/a.txt in/link && echo long > in/$(printf %0200d 1)");
    for (size_t i = 0; i < COUNT(options); i++) {
        SHELL(text("bsdtar -cf a.iso -C in --format iso9660 --options '!pad,%s' . && "
                   "rm -rf in/1 in/packed in/0*",
                   options[i]));
        fuzz_seed(squeezed(get_bytes("a.iso")));
    }
}

static bool run(Bytes input)
{
    static const char *const links[] = {"link", NULL};
    return fuzz_check_archive(fuzz_start("[device archive]\nspill_size = 0\n"),
                              &(FuzzArchive){.devices = "memory", .paths = links}, expanded(input));
}

FUZZ_TARGET(iso, .plugins = "archive", .make_seeds = make_seeds, .run = run, .quick_rounds = 900)
