#include "disk.h"
#include "vfs_plugin.h"

#include <grp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

DISK_TEST(nothing_leads_out_of_the_root)
{
    SHELL("ln -s ../root-sibling root/up && ln -s $PWD/root-sibling/secret root/absolute");
    const char *const paths[] = {"../root-sibling/secret", "folder\\..\\..\\root-sibling\\secret",
                                 "up/secret", "absolute"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        VfsStat stat;
        CHECK_MENTIONS(load(vfs, "disk", paths[i]), "leads out");
        FAILS(vfs_stat(vfs, "disk", paths[i], &stat), BAD_PATH, "leads out");
        FAILS(save(vfs, "disk", paths[i], "overwritten"), BAD_PATH, "leads out");
    }
    FAILS(vfs_remove(vfs, "disk", "up/secret"), BAD_PATH, "");
    FAILS(vfs_make_folder(vfs, "disk", "up/new/folder"), BAD_PATH, "");
    CHECK_MENTIONS(load(vfs, "disk", SHELL("printf %s $PWD/root-sibling/secret")), "not found");
    CHECK_MENTIONS(list(vfs, "disk", "up"), "leads out");
    CHECK_TEXT(walk(vfs, "disk"), "folder/ folder/file");
    CHECK_TEXT(SHELL("ls -A root-sibling; cat root-sibling/secret"), "secret\noutside");
    CHECK_TEXT(load(vfs, "host", "root/up/../root-sibling/secret"), "outside");
}

DISK_TEST(links_inside_the_root_are_followed_but_not_in_circles)
{
    SHELL(
        "cd root && ln -s folder/file relative && ln -s $PWD/folder absolute && ln -s .. folder/up "
        "&& ln -s self self && ln -s absent dangling && mkfifo pipe");
    CHECK_TEXT(load(vfs, "disk", "relative"), "inside");
    CHECK_TEXT(load(vfs, "disk", "absolute/file"), "inside");
    CHECK_TEXT(walk(vfs, "disk"), "absolute/ absolute/file folder/ folder/file relative");
    CHECK_MENTIONS(load(vfs, "disk", "pipe"), "neither a file nor a folder");
    FAILS(save(vfs, "disk", "pipe", ""), UNSUPPORTED, "neither a file nor a folder");
    FAILS(save(vfs, "disk", "dangling", ""), BAD_PATH, "dangling link");
    OK(save(vfs, "disk", "relative", "through the link"));
    CHECK_TEXT(SHELL("test -L root/relative && cat root/folder/file"), "through the link");
}

DISK_TEST(replacing_keeps_the_permissions)
{
    SHELL("chmod 640 root/folder/file");
    OK(save(vfs, "disk", "folder/file", "new"));
    CHECK_TEXT(SHELL("stat -c %a root/folder/file; ls -A root/folder"), "640\nfile\n");
}

DISK_TEST(what_the_old_group_could_do_never_passes_to_another)
{
    const uid_t nobody = 65534;
    if (geteuid() != 0 && test_skip("root"))
        return;
    SHELL("chmod a+x .. && chmod -R a+rwX . && cd root/folder && chown 65534:1 file && chmod 660 "
          "file");
    CHECK(setgroups(0, NULL) == 0 && seteuid(nobody) == 0);
    VfsStatus status = save(vfs, "disk", "folder/file", "new");
    CHECK(seteuid(0) == 0);
    OK(status);
    CHECK_TEXT(SHELL("stat -c %a root/folder/file"), "600\n");
}

DISK_TEST(two_writers_of_one_file_do_not_mix_and_only_one_creates_it)
{
    VfsFile *files[3];
    for (size_t i = 0; i < 3; i++) {
        OK(vfs_open(vfs, "disk", "new", i == 0 ? VFS_WRITE : VFS_WRITE | VFS_CREATE_ONLY,
                    &files[i]));
        OK(vfs_write(files[i], text("%zu", i), 1));
    }
    OK(vfs_close(files[1]));
    FAILS(vfs_close(files[2]), EXISTS, "");
    CHECK_TEXT(get_text("root/new"), "1");
    OK(vfs_close(files[0]));
    CHECK_TEXT(SHELL("cat root/new; ls -A root"), "0folder\nnew\n");
}

DISK_TEST(a_failed_write_fails_the_close_and_keeps_the_old_file)
{
    VfsFile *file = NULL;
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    OK(vfs_open(vfs, "disk", "folder/file", VFS_WRITE, &file));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, limit.rlim_max});
    VfsStatus status = vfs_write(file, scratch(10000), 10000);
    setrlimit(RLIMIT_FSIZE, &limit);
    FAILS(status, NO_SPACE, "disk: folder/file: File too large");
    CHECK_MENTIONS(load(vfs, "disk", "absent"), "not found");
    FAILS(vfs_write(file, "x", 1), NO_SPACE, "File too large");
    FAILS(vfs_close(file), NO_SPACE, "disk: folder/file: File too large");
    CHECK_TEXT(SHELL("cat root/folder/file; ls -A root/folder"), "insidefile\n");
}

DISK_TEST(a_killed_writer_leaves_the_old_file_and_the_next_one_cleans_up)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        VfsFile *file = NULL;
        if (vfs_open(vfs, "disk", "folder/file", VFS_WRITE, &file) == VFS_OK &&
            vfs_write(file, scratch(100000), 100000) == VFS_OK)
            (void)raise(SIGKILL);
        _exit(1);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    CHECK_TEXT(load(vfs, "disk", "folder/file"), "inside");
    CHECK_TEXT(list(vfs, "disk", "folder"), "file");
    OK(save(vfs, "disk", "folder/file", "new"));
    CHECK_TEXT(SHELL("ls -A root/folder"), "file\n");
}

DISK_TEST(a_file_cut_short_while_open_is_an_error)
{
    VfsFile *file = NULL;
    char buffer[6];
    size_t got = 0;
    OK(vfs_open(vfs, "disk", "folder/file", VFS_READ, &file));
    CHECK(truncate("root/folder/file", 2) == 0);
    FAILS(vfs_read(file, buffer, sizeof buffer, &got), IO, "cut short");
}

DISK_TEST(the_root_is_whatever_has_its_path)
{
    CHECK_TEXT(load(vfs, "disk", "folder/file"), "inside");
    CHECK(unlink("root/folder/file") == 0 && rmdir("root/folder") == 0 && rmdir("root") == 0);
    put_text("root/file", "rebuilt");
    CHECK_TEXT(load(vfs, "disk", "file"), "rebuilt");
    CHECK(rename("root", "backup") == 0);
    OK(save(vfs, "disk", "file", "saved"));
    CHECK_TEXT(SHELL("cat root/file backup/file"), "savedrebuilt");

    OK(vfs_set_option(vfs, "disk", "root", "not/yet"));
    CHECK_MENTIONS(load(vfs, "disk", "file"), "not found: there is no folder|not/yet");
    OK(vfs_set_option(vfs, "disk", "root", "vfs.conf"));
    CHECK_MENTIONS(load(vfs, "disk", "file"), "vfs.conf is not a folder");
}

DISK_TEST(offsets_past_four_gibibytes_work_and_such_a_file_is_not_loaded_whole)
{
    VfsFile *file = NULL;
    VfsBlob blob;
    char content[4] = "";
    OK(vfs_open(vfs, "disk", "sparse", VFS_WRITE | VFS_NO_SYNC, &file));
    OK(vfs_seek(file, (int64_t)5 << 30, SEEK_SET));
    OK(vfs_write(file, "end", 3));
    OK(vfs_close(file));
    OK(vfs_open(vfs, "disk", "sparse", VFS_READ, &file));
    OK(vfs_read_at(file, (uint64_t)5 << 30, content, 3, NULL));
    CHECK_TEXT(content, "end");
    FAILS(vfs_load(vfs, "disk", "sparse", &blob), LIMIT, "4 GiB");
}

DISK_TEST(a_checked_replacement_yields_to_an_edit_in_place)
{
    for (int is_finished = 0; is_finished < 2; is_finished++) {
        VfsFile *checked = NULL;
        VfsFile *editor = NULL;
        OK(save(vfs, "disk", "file", "old"));
        OK(vfs_open(vfs, "disk", "file", VFS_WRITE | VFS_IF_UNCHANGED, &checked));
        OK(vfs_open(vfs, "disk", "file", VFS_UPDATE, &editor));
        OK(vfs_write(editor, "new", 3));
        if (is_finished)
            OK(vfs_close(editor));
        FAILS(vfs_close(checked), BUSY, "another writer");
        if (!is_finished)
            OK(vfs_close(editor));
        CHECK_TEXT(SHELL("cat root/file; ls -A root"), "newfile\nfolder\n");
    }
}

DISK_TEST(an_edit_survives_a_change_of_the_current_folder)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "host", "root/folder/file", VFS_APPEND, &file));
    OK(vfs_write(file, "!", 1));
    CHECK(chdir("root") == 0);
    OK(vfs_close(file));
    CHECK_TEXT(get_text("folder/file"), "inside!");
}

static VfsStatus find_host(VfsLayer *layer)
{
    *(const VfsHost **)layer->plugin->context = layer->host;
    return VFS_OK;
}

static const VfsFileDevice host_finder = {.struct_size = sizeof(VfsFileDevice),
                                          .name = "finder",
                                          .roles = VFS_ROLE_FILTER,
                                          .create = find_host};

/* Opens folder/file as a plugin does, adds "!", syncs, adds "?" and closes without a commit. */
static void sync_midway_and_discard(Vfs *vfs, uint32_t mode)
{
    VfsLayer *layer = NULL;
    VfsHandle *file = NULL;
    const VfsHost *host = NULL;
    OK(vfs_add_device(vfs, &host_finder, &host));
    CHECK_TEXT(load(vfs, "finder:disk", "folder/file"), "inside");
    OK(host->open_tree(host, NULL, "root", &layer));
    OK(host->open(layer, "folder/file", mode, &file));
    OK(host->write(file, 6, "!", 1));
    OK(host->sync(file));
    OK(host->write(file, 7, "?", 1));
    CHECK_TEXT(get_text("root/folder/file"), "inside!?");
    host->close(file);
    host->release_layer(layer);
}

DISK_TEST(syncing_an_append_does_not_commit_it)
{
    sync_midway_and_discard(vfs, VFS_APPEND);
    CHECK_TEXT(get_text("root/folder/file"), "inside");
}

DISK_TEST(a_discarded_update_keeps_only_the_growth_that_was_synced)
{
    sync_midway_and_discard(vfs, VFS_UPDATE);
    CHECK_TEXT(get_text("root/folder/file"), "inside!");
}

DISK_TEST(an_edit_that_runs_out_of_room_gives_its_tail_back)
{
    const unsigned modes[] = {VFS_APPEND, VFS_UPDATE};
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (size_t i = 0; i < COUNT(modes); i++) {
        VfsFile *file = NULL;
        OK(vfs_open(vfs, "disk", "folder/file", modes[i], &file));
        OK(vfs_seek(file, 0, SEEK_END));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, limit.rlim_max});
        (void)vfs_write(file, scratch(100000), 100000);
        VfsStatus status = vfs_close(file);
        setrlimit(RLIMIT_FSIZE, &limit);
        FAILS(status, NO_SPACE, "");
        CHECK_EQUAL(get_bytes("root/folder/file").size, 6);
    }
}

DISK_TEST(an_append_neither_overwrites_nor_cuts_off_what_another_program_added)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "disk", "folder/file", VFS_APPEND, &file));
    SHELL("printf ' theirs' >> root/folder/file");
    (void)vfs_write(file, " ours, which is longer", 22);
    FAILS(vfs_close(file), BUSY, "another writer");
    CHECK_TEXT(get_text("root/folder/file"), "inside theirs");
}
