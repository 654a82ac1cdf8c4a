/* A PhysicsFS program for the builds of the drop-in that the suite cannot load. See small_game.sh.
 * Usage: game close|exit|crash TEXT. It shows its files, saves TEXT, and ends in that way. */
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int is_success, const char *what)
{
    if (is_success)
        return;
    (void)fprintf(stderr, "%s: %s\n", what, PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode()));
    exit(1);
}

static void mount_beside_program(const char *name)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s%s", PHYSFS_getBaseDir(), name);
    check(PHYSFS_mount(path, NULL, 1), path);
}

static void show_file(const char *path)
{
    char content[100] = "";
    PHYSFS_Stat facts;
    check(PHYSFS_stat(path, &facts), path);
    if (facts.filetype == PHYSFS_FILETYPE_REGULAR) {
        PHYSFS_File *file = PHYSFS_openRead(path);
        check(file != NULL, path);
        check(PHYSFS_readBytes(file, content, sizeof content - 1) == facts.filesize, path);
        check(PHYSFS_close(file), path);
    }
    printf("%s=%s ", path, content);
}

static PHYSFS_File *write_text(PHYSFS_File *file, const char *text)
{
    check(file != NULL, "open");
    check(PHYSFS_writeBytes(file, text, strlen(text)) == (PHYSFS_sint64)strlen(text), "write");
    return file;
}

int main(int argc, char **argv)
{
    check(argc == 3 && PHYSFS_init(argv[0]), "init");
    check(PHYSFS_setWriteDir("save"), "setWriteDir");
    mount_beside_program("data.zip");
    mount_beside_program("data.vfs");
    mount_beside_program("save");

    char **names = PHYSFS_enumerateFiles("");
    check(names != NULL, "enumerateFiles");
    for (char **name = names; *name; name++)
        show_file(*name);
    PHYSFS_freeList(names);
    check(fflush(stdout) == 0, "stdout");

    check(PHYSFS_mkdir("folder") && PHYSFS_delete("folder"), "folder");
    write_text(PHYSFS_openAppend("log"), "+");
    PHYSFS_File *save = write_text(PHYSFS_openWrite("slot-\xC3\xA9"), argv[2]);
    if (strcmp(argv[1], "crash") == 0)
        _Exit(0);
    if (strcmp(argv[1], "close") == 0)
        check(PHYSFS_flush(save) && PHYSFS_close(write_text(save, "!")) && PHYSFS_deinit(),
              "close");
    return 0;
}
