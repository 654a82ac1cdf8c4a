/* Shows each picture of a pak on a web page, and counts the visits in a save. */
#include <emscripten.h>
#include <stdio.h>
#include <stdlib.h>
#include <vfs_async.h>

static Vfs *vfs;
static VfsQueue *queue;
static int shown_count;
static long visit_count;

/* clang-format off */
EM_JS_DEPS(gallery, "$UTF8ToString");

EM_JS(void, show_status, (const char *text), {
    document.getElementById("status").textContent = UTF8ToString(text);
});

/* The bytes are copied, since a Blob cannot be made of memory that threads share. */
EM_JS(void, show_picture, (const char *name, const void *bytes, size_t size), {
    const picture = new Image();
    const blob = new Blob([HEAPU8.slice(bytes, bytes + size)], {type: "image/svg+xml"});
    picture.alt = UTF8ToString(name);
    picture.src = URL.createObjectURL(blob);
    document.getElementById("pictures").append(picture);
});
/* clang-format on */

static void loaded(void *context, VfsResult *result)
{
    (void)context;
    if (result->status == VFS_OK) {
        show_picture(result->path, result->blob.data, result->size);
        shown_count++;
    } else {
        (void)fprintf(stderr, "%s\n", result->error);
    }
    vfs_blob_free(&result->blob);
}

static VfsStatus request_picture(void *context, const char *path, VfsKind kind)
{
    (void)context;
    if (kind != VFS_KIND_FILE)
        return VFS_OK;
    VfsRequest request = {.operation = VFS_OP_LOAD, .path = path, .done = loaded};
    return vfs_submit(queue, &request, 1, NULL);
}

static VfsStatus count_visit(void)
{
    VfsBlob save;
    VfsStatus status = vfs_load(vfs, "disk", "/saves/visits", &save);
    if (status == VFS_OK)
        visit_count = strtol(save.data, NULL, 10);
    else if (status != VFS_ERROR_NOT_FOUND)
        return status;
    vfs_blob_free(&save);

    visit_count++;
    char text[32];
    int size = snprintf(text, sizeof text, "%ld", visit_count);
    return vfs_save(vfs, "disk", "/saves/visits", text, (size_t)size);
}

static void frame(void)
{
    if (vfs_poll(queue, 0) > 0)
        return;
    char text[64];
    (void)snprintf(text, sizeof text, "%d pictures, visit %ld", shown_count, visit_count);
    show_status(text);
    emscripten_cancel_main_loop();
}

int main(void)
{
    VfsStatus status = vfs_create(NULL, &vfs);
    if (status == VFS_OK)
        status = vfs_mount(vfs, "/gallery.vfs", NULL, NULL);
    if (status == VFS_OK)
        status = count_visit();
    if (status == VFS_OK)
        status = vfs_queue_create(vfs, &queue);
    if (status == VFS_OK)
        status = vfs_walk(vfs, NULL, "", request_picture, NULL);
    if (status != VFS_OK) {
        show_status(vfs_last_error());
        return EXIT_FAILURE;
    }
    emscripten_set_main_loop(frame, 0, false);
    return EXIT_SUCCESS;
}
