/* A browser starts no thread while its main thread is busy, so each wait here could be for ever.
 * The first round runs before any worker can have begun. The second has one that has. */
#include <emscripten.h>
#include <emscripten/threading.h>
#include <string.h>
#include <vfs_async.h>

static Vfs *vfs;
static VfsQueue *queue;
static _Atomic bool worker_has_read;

static void show(const char *text)
{
    EM_ASM({ document.getElementById("status").textContent = UTF8ToString($0); }, text);
}

static void require(bool truth)
{
    if (!truth)
        EM_ASM({ throw new Error(UTF8ToString($0)); }, vfs_last_error());
}

static void note_thread(void *context, const char *message)
{
    (void)context, (void)message;
    if (!emscripten_is_main_browser_thread())
        worker_has_read = true;
}

static void check_content(void *context, VfsResult *result)
{
    (void)context;
    require(result->status == VFS_OK && strcmp(result->blob.data, "content") == 0);
    vfs_blob_free(&result->blob);
}

static void submit_load(void)
{
    VfsRequest load = {VFS_OP_LOAD, .devices = "trace:disk", .path = "file", .done = check_content};
    require(vfs_submit(queue, &load, 1, NULL) == VFS_OK);
}

static void start(void)
{
    require(vfs_create(NULL, &vfs) == VFS_OK && vfs_queue_create(vfs, &queue) == VFS_OK);
    vfs_set_log(vfs, note_thread, NULL);
}

/* Leaves the last save for vfs_destroy to finish. */
static void wait_and_destroy(void)
{
    static const char content[] = "content";
    VfsRequest save = {VFS_OP_SAVE, .devices = "disk", .path = "file", .data = content,
                       .size = strlen(content)};
    require(vfs_submit(queue, &save, 1, NULL) == VFS_OK);
    require(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT) == VFS_OK);
    submit_load();
    require(vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT) == VFS_OK);
    require(vfs_submit(queue, &save, 1, NULL) == VFS_OK);
    vfs_destroy(vfs);
}

static void frame(void)
{
    if (vfs_poll(queue, 0) > 0)
        return;
    if (emscripten_has_threading_support() && !worker_has_read) {
        submit_load();
        return;
    }
    wait_and_destroy();
    show(worker_has_read ? "done with workers" : "done without workers");
    emscripten_cancel_main_loop();
}

int main(void)
{
    start();
    wait_and_destroy();
    start();
    submit_load();
    emscripten_set_main_loop(frame, 0, false);
}
