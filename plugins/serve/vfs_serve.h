/* An HTTP and WebDAV server for a folder, an archive or a stack. It lives in the plugin "serve",
 * which `vfs` must have. */
#ifndef VFS_SERVE_H
#define VFS_SERVE_H

#include "vfs_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VFS_SERVER_EXTENSION "server"
#define VFS_SERVER_VERSION 1

/* Nothing here needs to outlast vfs_serve. */
typedef struct VfsServeOptions {
    size_t struct_size; /* sizeof(VfsServeOptions) */
    const char *source; /* a folder or an archive: a host path. NULL serves the stack `devices`. */
    /* With a source, as for a mount. Without, a device list or an alias, and NULL is "default". A
     * stack that takes host paths is refused. */
    const char *devices;

    /* "HOST:PORT" or "[IPV6]:PORT"; NULL is "127.0.0.1:0". Port 0 picks a free one. Any address but
     * loopback needs a token and TLS. */
    const char *listen;
    /* Further names that a request's Host may have, besides "localhost" and that of `listen`. */
    const char *const *host_names;
    size_t host_name_count;

    bool writable; /* needs a token */
    /* One or neither. With a token, every request needs it. 16 to 256 ASCII characters. */
    const char *token;
    const char *token_file;
    /* Both or neither: PEM files, for HTTPS. */
    const char *certificate_file;
    const char *key_file;

    unsigned max_connections; /* each takes a thread; 0 for 256 */
    unsigned idle_seconds;    /* until a silent or dripping client is cut off; 0 for 60 */
} VfsServeOptions;

typedef struct VfsServer {
    const char *url;        /* such as "http://127.0.0.1:8080/" */
    void *state;            /* private */
    VfsExtension extension; /* private */
} VfsServer;

typedef struct VfsServerFunctions {
    VfsStatus (*start)(VfsPlugin *plugin, const VfsServeOptions *options, VfsServer *out);
    void (*stop)(VfsServer *server);
} VfsServerFunctions;

#ifdef __cplusplus
}
#endif

#ifndef VFS_PLUGIN_SIDE
#include "vfs.h"

/* Returns once the server listens; it answers on threads of its own. Changes and refused requests
 * go to the function set by vfs_set_log. After a failure `out` is empty, and safe to stop. */
static inline VfsStatus vfs_serve(Vfs *vfs, const VfsServeOptions *options, VfsServer *out)
{
    out->url = NULL;
    out->state = NULL;
    VfsStatus status =
        vfs_extension(vfs, "serve", VFS_SERVER_EXTENSION, VFS_SERVER_VERSION, &out->extension);
    if (status != VFS_OK)
        return status;
    const VfsServerFunctions *functions = (const VfsServerFunctions *)out->extension.table;
    status = functions->start(out->extension.plugin, options, out);
    if (status != VFS_OK)
        vfs_extension_release(&out->extension);
    return status;
}

/* Closes every connection, discards unfinished uploads and waits for the server's threads. Call it
 * before vfs_destroy. */
static inline void vfs_server_stop(VfsServer *server)
{
    if (!server->state)
        return;
    ((const VfsServerFunctions *)server->extension.table)->stop(server);
    vfs_extension_release(&server->extension);
}
#endif

#endif
