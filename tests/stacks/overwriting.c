/* Files that another program changes while they are mounted or open. */
#include "test.h"

#define MUSIC_BYTES 300000
#define PART_BYTES 4096

static Bytes music(void)
{
    return make_bytes(TEXTURE_NOISE, MUSIC_BYTES, 1);
}

/* Reads its start, as a game that streams it has done. */
static VfsFile *begin_playing(Vfs *vfs, const char *devices)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, devices, "music", VFS_READ, &file));
    OK(vfs_read(file, scratch(PART_BYTES), PART_BYTES, NULL));
    return file;
}

/* Bytes that it gives have to be the old ones. */
static VfsStatus play_on(VfsFile *file)
{
    uint8_t part[PART_BYTES];
    VfsStatus status = vfs_read_at(file, MUSIC_BYTES / 2, part, sizeof part, NULL);
    CHECK(status != VFS_OK || memcmp(part, music().data + MUSIC_BYTES / 2, sizeof part) == 0);
    return status;
}

/* The music lies between two other files, so it can move in an archive that keeps its size. */
static void put_game(const char *folder, size_t intro_bytes, size_t outro_bytes)
{
    put_bytes(text("%s/intro", folder), make_bytes(TEXTURE_NOISE, intro_bytes, 2).data,
              intro_bytes);
    put_bytes(text("%s/music", folder), music().data, MUSIC_BYTES);
    put_bytes(text("%s/outro", folder), make_bytes(TEXTURE_NOISE, outro_bytes, 3).data,
              outro_bytes);
}

static const char *const archivers[] = {
    "zip -q0 - intro music outro | cat > ../a",
    "vfs -q pack . ../a --format v1",
    "vfs -q pack . ../a",
    "tar -cf ../a intro music outro",
    "tar -cf - intro music outro | gzip -1 > ../a",
};

static bool can_mount(const char *archiver)
{
    return (!strstr(archiver, "tar ") || is_built("archive")) &&
           (!strstr(archiver, "gzip") || is_built("gzip"));
}

static Vfs *start_with_archive_plugins(void)
{
    const char *const plugins[] = {"zip", "archive", "gzip"};
    Vfs *vfs = start("");
    for (size_t i = 0; i < COUNT(plugins); i++)
        if (is_built(plugins[i]))
            OK(vfs_load_plugin(vfs, plugins[i]));
    return vfs;
}

static void build(const char *archiver, const char *folder)
{
    SHELL(text("cd %s && %s && mv ../a ../%s.built", folder, archiver, folder));
}

TEST(an_archive_that_is_overwritten_gives_its_old_bytes_or_an_error)
{
    const char *const overwrites[] = {
        "cp larger.built game",
        "cp shifted.built game",
        "touch -r game shifted.built && cp -p shifted.built game",
        "touch -r game time && cat shifted.built 1<> game && touch -r time game && chmod 600 game",
        "mv game moved && cp shifted.built moved",
    };
    Vfs *vfs = start_with_archive_plugins();
    put_game("old", 1024, 9216);
    put_game("shifted", 9216, 1024);
    put_game("larger", 20000, 9216);
    for (size_t i = 0; i < COUNT(archivers); i++) {
        if (!can_mount(archivers[i]))
            continue;
        build(archivers[i], "old");
        build(archivers[i], "shifted");
        build(archivers[i], "larger");
        for (size_t j = 0; j < COUNT(overwrites); j++) {
            VfsMount *mount = NULL;
            SHELL("cp old.built game && touch -d 2001-02-03T04:05:06.7 game && sleep 0.01");
            OK(vfs_mount(vfs, "game", NULL, &mount));
            VfsFile *file = begin_playing(vfs, NULL);
            SHELL(overwrites[j]);
            VfsStatus status = play_on(file);
            if (strstr(archivers[i], "v1"))
                FAILS(status, IO, "overwritten|mount it again");
            OK(vfs_close(file));
            OK(vfs_unmount(vfs, mount));
        }
    }
}

TEST(one_changed_byte_is_noticed_although_the_size_and_the_time_are_as_before)
{
    Vfs *vfs = start_with_archive_plugins();
    put_game("old", 1024, 9216);
    for (size_t i = 0; i < COUNT(archivers); i++) {
        if (!can_mount(archivers[i]))
            continue;
        build(archivers[i], "old");
        VfsMount *mount = NULL;
        SHELL("cp -p old.built game && sleep 0.01");
        OK(vfs_mount(vfs, "game", NULL, &mount));
        SHELL("printf changed | dd of=game bs=1 seek=$(($(wc -c <game) / 2)) conv=notrunc &&"
              " touch -r old.built game");
        VfsBlob blob;
        if (vfs_load(vfs, NULL, "music", &blob) == VFS_OK)
            CHECK(blob.size == MUSIC_BYTES && memcmp(blob.data, music().data, blob.size) == 0);
        vfs_blob_free(&blob);
        OK(vfs_unmount(vfs, mount));
    }
}

TEST(an_archive_outlives_renames_links_and_new_permissions)
{
    const char *const changes[] = {"chmod 400 game", "ln game other",   "rm other",
                                   "mv game moved",  "chmod 400 moved", "echo x > a && mv a moved"};
    Vfs *vfs = start_with_archive_plugins();
    put_game("old", 1024, 9216);
    build(archivers[1], "old");
    SHELL("cp old.built game");
    OK(vfs_mount(vfs, "game", NULL, NULL));
    VfsFile *file = begin_playing(vfs, NULL);
    for (size_t i = 0; i < COUNT(changes); i++) {
        SHELL(changes[i]);
        OK(play_on(file));
    }
}

TEST(an_open_file_may_be_appended_to_but_not_overwritten)
{
    Vfs *vfs = start("");
    VfsFile *appender = NULL;
    const void *data = NULL;
    size_t size = 0;
    put_bytes("music", music().data, MUSIC_BYTES);
    VfsFile *file = begin_playing(vfs, "disk");
    OK(vfs_open(vfs, "disk", "music", VFS_APPEND, &appender));
    OK(vfs_write(appender, "more", 4));
    OK(vfs_close(appender));
    OK(play_on(file));

    Bytes longer = spliced(music(), MUSIC_BYTES / 4, 0, make_bytes(TEXTURE_NOISE, 100, 2));
    overwrite("music", longer.data, longer.size);
    FAILS(play_on(file), IO, "overwritten while it was open");
    FAILS(vfs_map(file, &data, &size), IO, "overwritten while it was open");
}

/* Noise is stored as it is, so the new file has sound blocks just where the old one had. */
TEST(a_compressed_archive_that_is_overwritten_gives_no_blocks_of_the_new_one)
{
    NEEDS("lzma");
    Vfs *vfs = start("");
    OK(vfs_load_plugin(vfs, "lzma"));
    put_game("old", 1024, 9216);
    put_game("shifted", 9216, 1024);
    SHELL("for each in old shifted; do vfs -q pack $each $each.v1 --format v1 && "
          "xz -0 --block-size=16384 $each.v1; done");
    OK(vfs_mount(vfs, "old.v1.xz", NULL, NULL));
    VfsFile *file = begin_playing(vfs, NULL);
    SHELL("cp shifted.v1.xz old.v1.xz");
    FAILS(play_on(file), IO, "overwritten");
}
