/* In a browser, a key must come from its secure generator, and must then sign a file. */
#include <emscripten.h>
#include <string.h>
#include <vfs_crypto.h>

#define KEY_OF_SEVENS "7777777777777777777777777777777777777777777777777777777777777777"

static void require(bool truth)
{
    if (!truth)
        EM_ASM({ throw new Error(UTF8ToString($0)); }, vfs_last_error());
}

static void require_text(Vfs *vfs, const char *devices, const char *path, const char *part)
{
    VfsBlob content;
    require(vfs_load(vfs, devices, path, &content) == VFS_OK);
    require(strstr(content.data, part) != NULL);
    vfs_blob_free(&content);
}

int main(void)
{
    emscripten_run_script("crypto.getRandomValues = (view) => view.fill(0x77)");
    Vfs *vfs = NULL;
    require(vfs_create(NULL, &vfs) == VFS_OK);
    require(vfs_make_key(vfs, "/key", "/key.pub") == VFS_OK);
    require_text(vfs, "disk", "/key", KEY_OF_SEVENS);

    require(vfs_set_option(vfs, "signed", "key_file", "/key") == VFS_OK);
    require(vfs_save(vfs, "signed:disk", "/file", "content", strlen("content")) == VFS_OK);
    require(vfs_set_option(vfs, "signed", "key_file", "/key.pub") == VFS_OK);
    require_text(vfs, "signed:disk", "/file", "content");
    vfs_destroy(vfs);
    emscripten_run_script("document.getElementById('status').textContent = 'signed'");
}
