/* Makes an input, in every format that the rows read. */
#include "matrix.h"
#include "vfs_bytes.h"
#include "vfs_crypto.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SMALL_FILES 1000
#define SMALL_BYTES (32 << 10)
#define LARGE_BYTES (8 << 20)
#define QUAKE_NAME_BYTES 56
#define LUMP_NAME_BYTES 8
#define ID_HEADER_BYTES 12
#define EDITED_SHARE 4 /* one file in so many */
#define EDIT_SPACING 2048

/* The 7z is not solid, or PhysicsFS would decode all of it for each file. The archives are then
 * written again in one piece, since the size of the writes decides how fast the page cache is. */
static const char make_archives[] =
    "vfs -q pack plain game.vfs; vfs -q pack plain v1.vfs --format v1;"
    "vfs -q pack plain crypto.vfs -d crypto:disk -o crypto.key_file=../../" KEY_FILE ";"
    "vfs -q pack plain signed.vfs -d signed:disk -o signed.key_file=" SIGNING_KEY_FILE ";"
    "mkdir patched; vfs -q pack old patched/1.vfs;"
    "vfs -q pack plain patched/2.vfs --base patched/1.vfs;"
    "(cd changed; zip -0qrX ../changed.zip .);"
    "cd plain; zip -6qrX ../game.zip .; zip -0qrX ../stored.zip .; tar cf ../game.tar *;"
    "7zz a -mx=1 -ms=off ../game.7z .; cd ..;"
    "for file in *.vfs *.zip *.tar; do dd status=none bs=64M < $file > copy; mv copy $file; done";

/* The version before lacks a byte here and there, so that all after it has moved. */
static void add_old_file(const char *path, const char *bytes, size_t size, bool is_edited)
{
    char *old = allocate(size);
    size_t old_size = 0;
    for (size_t i = 0; i < size; i++)
        if (!is_edited || i % EDIT_SPACING != EDIT_SPACING / 8)
            old[old_size++] = bytes[i];
    write_file("old", path, old, old_size);
    if (old_size != size)
        write_file("changed", path, bytes, size);
    free(old);
}

static void add_file(Input *input, const char *path, size_t size)
{
    Game *game = &input->games[AS_STORED];
    const char *bytes = input->content + game->total_bytes;
    add_old_file(path, bytes, size, game->file_count % EDITED_SHARE == 0);
    game->files[game->file_count++] = (GameFile){strdup(path), size, fingerprint(bytes, size)};
    game->total_bytes += size;
    write_file("plain", path, bytes, size);
}

static void take_small_files(Input *input, const Game *game)
{
    const Game *taken = &input->games[AS_STORED];
    void *mounted = libvfs_reader.mount(game->folder);
    for (size_t i = 0; i < game->file_count && taken->file_count < SMALL_FILES; i++) {
        const GameFile *file = &game->files[i];
        if (file->size == 0 || file->size > SMALL_BYTES || strlen(file->path) >= QUAKE_NAME_BYTES)
            continue;
        read_file(&libvfs_reader, mounted, file, input->content + taken->total_bytes);
        add_file(input, file->path, file->size);
    }
    libvfs_reader.unmount(mounted);
    if (taken->file_count == 0)
        die("%s has no small files", game->name);
}

static void take_large_file(Input *input, const char *path)
{
    VfsFile *file = NULL;
    must(vfs_open(shared_vfs(), "disk", path, VFS_READ, &file));
    must(vfs_read(file, input->content, LARGE_BYTES, NULL));
    must(vfs_close(file));
    add_file(input, "large", LARGE_BYTES);
}

static Game renamed(const Game *game, Naming naming)
{
    Game copy = *game;
    copy.files = allocate(game->file_count * sizeof(GameFile));
    for (size_t i = 0; i < game->file_count; i++) {
        char lump[32];
        (void)snprintf(lump, sizeof lump, "L%07zu", i);
        copy.files[i] = game->files[i];
        copy.files[i].path = strdup(naming == AS_LUMPS ? lump : game->files[i].path);
        for (char *letter = copy.files[i].path; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
    }
    return copy;
}

/* A WAD and a Quake PAK are both a header, the files and a table. */
static void write_id_archive(const Input *input, Naming naming, const char *path)
{
    const Game *game = &input->games[naming];
    bool is_wad = naming == AS_LUMPS;
    size_t name_bytes = is_wad ? LUMP_NAME_BYTES : QUAKE_NAME_BYTES;
    size_t table_bytes = game->file_count * (name_bytes + 8);
    size_t table_offset = ID_HEADER_BYTES + game->total_bytes;
    uint8_t *bytes = allocate(table_offset + table_bytes);
    uint8_t *out = mempcpy(bytes, is_wad ? "PWAD" : "PACK", 4);
    out = vfs_put_number(out, is_wad ? game->file_count : table_offset, 4);
    out = vfs_put_number(out, is_wad ? table_offset : table_bytes, 4);
    out = mempcpy(out, input->content, game->total_bytes);
    for (size_t i = 0, at = ID_HEADER_BYTES; i < game->file_count; at += game->files[i++].size) {
        const GameFile *file = &game->files[i];
        memcpy(is_wad ? out + 8 : out, file->path, strlen(file->path));
        out += is_wad ? 0 : QUAKE_NAME_BYTES;
        out = vfs_put_number(vfs_put_number(out, at, 4), file->size, 4);
        out += is_wad ? LUMP_NAME_BYTES : 0;
    }
    write_file(".", path, bytes, table_offset + table_bytes);
    free(bytes);
}

void input_enter(Input *input, InputKind kind, const Game *game, const char *large_path)
{
    const char *folder = kind == SMALL ? "matrix/small" : "matrix/large";
    *input = (Input){.kind = kind,
                     .name = strchr(folder, '/') + 1,
                     .content = allocate(kind == SMALL ? SMALL_FILES * SMALL_BYTES : LARGE_BYTES)};
    input->games[AS_STORED].files = allocate(SMALL_FILES * sizeof(GameFile));
    must(vfs_make_folder(shared_vfs(), "disk", folder));
    if (chdir(folder) != 0)
        die("cannot enter %s", folder);
    if (kind == SMALL)
        take_small_files(input, game);
    else
        take_large_file(input, large_path);
    for (Naming naming = AS_STORED; naming < NAMING_COUNT; naming++) {
        if (naming != AS_STORED)
            input->games[naming] = renamed(&input->games[AS_STORED], naming);
        input->levels[naming] = level_new(&input->games[naming]);
    }
    write_id_archive(input, AS_LUMPS, "game.wad");
    write_id_archive(input, AS_STORED, "quake.pak");
    must(vfs_make_key(shared_vfs(), SIGNING_KEY_FILE, SIGNING_KEY_FILE ".pub"));
    must(vfs_set_option(shared_vfs(), "signed", "key_file", SIGNING_KEY_FILE));
    run_script(make_archives);
}

void input_leave(Input *input)
{
    for (Naming naming = AS_STORED; naming < NAMING_COUNT; naming++) {
        for (size_t i = 0; i < input->games[naming].file_count; i++)
            free(input->games[naming].files[i].path);
        free(input->games[naming].files);
        level_free(&input->levels[naming]);
    }
    free(input->content);
    if (chdir("../..") != 0)
        die("cannot leave the matrix's folder");
}
