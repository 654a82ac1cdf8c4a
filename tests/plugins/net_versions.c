/* A file that changes on the server while it is in use, and a process that forks meanwhile. */
#include "web.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MB ((size_t)1 << 20)
#define DATE "Sat, 01 Jan 2000 00:00:00 GMT\r\n"

static Bytes old_content;
static Bytes new_content;

/* As in the second in which the file was written. */
static void date_as_new(Visit *visit)
{
    (void)snprintf(visit->headers, sizeof visit->headers, "Date: " DATE "Last-Modified: " DATE);
    visit_serve(visit);
}

static Bytes tar_of(Bytes content)
{
    put_bytes("music", content.data, content.size);
    SHELL("tar cf game.tar music");
    return get_bytes("game.tar");
}

TEST(an_archive_replaced_in_the_second_of_its_upload_keeps_its_old_bytes)
{
    NEEDS("net");
    NEEDS("archive");
    old_content = make_bytes(TEXTURE_NOISE, MB, 1);
    Mock *mock = mock_start(date_as_new, tar_of(old_content));
    Vfs *vfs = start("");
    OK(vfs_mount(vfs, text("%s/game.tar", mock->url), NULL, NULL));
    mock_replace(mock, tar_of(make_bytes(TEXTURE_NOISE, MB, 2)));
    CHECK(holds(vfs, "tree", "music", old_content));
}

/* The file is written over while the first long reply is on its way. */
static void change_within_reply(Visit *visit)
{
    size_t end = visit->end < old_content.size ? visit->end : old_content.size;
    if (end - visit->start < MB / 2 || !strstr(visit->headers, "\"1\"")) {
        visit_serve(visit);
        return;
    }
    char head[256];
    (void)snprintf(
        head, sizeof head,
        "HTTP/1.1 206 Mock\r\nContent-Length: %zu\r\nContent-Range: bytes %zu-%zu/%zu\r\n"
        "ETag: \"1\"\r\n\r\n",
        end - visit->start, visit->start, end - 1, old_content.size);
    size_t middle = visit->start + MB / 4;
    visit_write(visit, head);
    (void)send(visit->socket, old_content.data + visit->start, middle - visit->start, MSG_NOSIGNAL);
    mock_replace(visit->mock, new_content);
    (void)send(visit->socket, new_content.data + middle, end - middle, MSG_NOSIGNAL);
}

TEST(a_file_written_over_during_a_reply_gives_no_new_byte)
{
    NEEDS("net");
    old_content = make_bytes(TEXTURE_NOISE, MB, 1);
    new_content = make_bytes(TEXTURE_NOISE, MB, 2);
    const char *const options[] = {"", "cache = cache\n"};
    for (size_t i = 0; i < COUNT(options); i++) {
        VfsFile *file = NULL;
        Vfs *vfs = start_net(mock_start(change_within_reply, old_content)->url, options[i]);
        OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
        FAILS(vfs_read(file, scratch(MB), MB - 1000, NULL), IO, "changed on the server");
        vfs = start_net(mock_start(change_within_reply, old_content)->url, options[i]);
        CHECK_MENTIONS(load(vfs, "net", "a"), "changed on the server");
    }
}

TEST(a_forked_child_cannot_write_into_its_parents_upload)
{
    NEEDS_NGINX();
    Vfs *vfs = start("");
    use_webdav(vfs);
    Bytes content = make_bytes(TEXTURE_NOISE, 2 * MB, 1);
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "net", "a", VFS_WRITE, &file));
    OK(vfs_write(file, content.data, content.size));
    pid_t child = fork();
    if (child == 0) {
        (void)vfs_write(file, "child", 5);
        _exit(vfs_close(file) != VFS_ERROR_UNSUPPORTED);
    }
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    OK(vfs_close(file));
    CHECK(holds(vfs, "net", "a", content));
}
