/* Reading every file beside squashfs, the strongest rival, through libsquashfs. */
#include "bench.h"

#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir_reader.h>
#include <sqfs/io.h>
#include <sqfs/super.h>
#include <stdlib.h>

#define ROUNDS 5
#define ZSTD_IMAGE "zstd.squashfs"
#define LZ4_IMAGE "lz4.squashfs"
#define SAME_SIZE 1.02

typedef struct Image {
    sqfs_super_t super;
    sqfs_file_t *file;
    sqfs_compressor_t *compressor;
    sqfs_dir_reader_t *folders;
    sqfs_data_reader_t *data;
} Image;

static void *image_mount(const char *source)
{
    Image *image = allocate(sizeof *image);
    image->file = sqfs_open_file(source, SQFS_FILE_OPEN_READ_ONLY);
    if (!image->file || sqfs_super_read(&image->super, image->file) != 0)
        die("cannot open %s", source);
    sqfs_compressor_config_t config;
    sqfs_compressor_config_init(&config, image->super.compression_id, image->super.block_size,
                                SQFS_COMP_FLAG_UNCOMPRESS);
    if (sqfs_compressor_create(&config, &image->compressor) != 0)
        die("libsquashfs cannot decompress %s", source);
    image->folders = sqfs_dir_reader_create(&image->super, image->compressor, image->file, 0);
    image->data =
        sqfs_data_reader_create(image->file, image->super.block_size, image->compressor, 0);
    if (!image->folders || !image->data)
        die("cannot read %s", source);
    return image;
}

static void image_unmount(void *mounted)
{
    Image *image = mounted;
    sqfs_destroy(image->data);
    sqfs_destroy(image->folders);
    sqfs_destroy(image->compressor);
    sqfs_destroy(image->file);
    free(image);
}

static void image_read(void *mounted, const GameFile *file, void *buffer)
{
    Image *image = mounted;
    sqfs_inode_generic_t *inode = NULL;
    if (sqfs_dir_reader_find_by_path(image->folders, NULL, file->path, &inode) != 0)
        die("squashfs lacks %s", file->path);
    sqfs_s32 got = sqfs_data_reader_read(image->data, inode, 0, buffer, (sqfs_u32)file->size);
    if (got < 0 || (size_t)got != file->size)
        die("squashfs cannot read %s", file->path);
    sqfs_free(inode);
}

static const Reader squashfs_reader = {
    .name = "squashfs", .mount = image_mount, .unmount = image_unmount, .read = image_read};

/* With no fragments and plain inodes, a shuffled read decodes nothing but its own file. */
static void make_image(const Game *game, const char *image, const char *codec, const char *option,
                       const char *value)
{
    const char *words[] = {"mksquashfs",    game->folder, image,   "-noappend",
                           "-no-fragments", "-noI",       "-comp", codec,
                           option,          value,        NULL};
    time_command(".", words, NULL);
}

void bench_squashfs(const Game *games, size_t count)
{
    double gain[MAX_GAMES];
    heading("Read every file beside squashfs, shuffled, one thread (ms)",
            "  game          zstd 9   lz4 hc      pak   MB zstd   MB lz4   MB pak     gain");
    use_workers(false);
    for (size_t i = 0; i < count; i++) {
        const Game *game = &games[i];
        make_image(game, ZSTD_IMAGE, "zstd", "-Xcompression-level", "9");
        make_image(game, LZ4_IMAGE, "lz4", "-Xhc", NULL);
        Contestant all[] = {{&squashfs_reader, ZSTD_IMAGE, 0},
                            {&squashfs_reader, LZ4_IMAGE, 0},
                            {&libvfs_reader, game->pak, 0}};
        race_reading(game, all, 3, ROUNDS);
        double zstd_mb = (double)file_bytes(ZSTD_IMAGE) / 1e6;
        double lz4_mb = (double)file_bytes(LZ4_IMAGE) / 1e6;
        double pak_mb = (double)file_bytes(game->pak) / 1e6;
        double rival_ms = all[0].best_ms;
        if (lz4_mb <= SAME_SIZE * pak_mb)
            keep_least(&rival_ms, all[1].best_ms);
        gain[i] = rival_ms / all[2].best_ms;
        printf("  %-12s %7.1f %8.1f %8.1f %9.1f %8.1f %8.1f %7.2fx\n", game->name, all[0].best_ms,
               all[1].best_ms, all[2].best_ms, zstd_mb, lz4_mb, pak_mb, gain[i]);
        (void)remove(ZSTD_IMAGE);
        (void)remove(LZ4_IMAGE);
    }
    use_workers(true);
    verdict("over the faster image of the same size, worst game", extreme(gain, count, AT_LEAST),
            "x", AT_LEAST, 1.5);
}
