/* Which files are secrets. A key from "vfs keygen" is known by its content. A token, a TLS key or a
 * passphrase is known by its file, and a copy of it by having the same content. */
#include "serve.h"
#include "vfs_secret_key.h"

struct Withheld {
    Withheld *next;
    VfsLayer *source;  /* in which `path` is a path; NULL for a secret that has no file */
    uint64_t identity; /* at the start, or 0 */
    size_t word_bytes;
    /* The start of the content, without white space around it. */
    char word[VFS_SECRET_KEY_SEARCH_BYTES];
    char path[];
};

static Withheld *add_withheld(Server *server, const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    Withheld *secret = vfs_allocate_zeroed(server->host, 1, sizeof *secret + path_bytes);
    if (!secret)
        return NULL;
    memcpy(secret->path, path, path_bytes);
    secret->next = server->withheld;
    server->withheld = secret;
    return secret;
}

/* `text` may be `secret->word`. */
static void keep_word(Withheld *secret, const char *text, size_t size)
{
    secret->word_bytes = vfs_part_size(size, 0, sizeof secret->word);
    const char *word = vfs_text_file_word(text, &secret->word_bytes);
    memmove(secret->word, word, secret->word_bytes);
}

VfsStatus withhold_text(Server *server, const char *text, size_t size)
{
    Withheld *secret = add_withheld(server, "");
    if (!secret)
        return VFS_ERROR_NO_MEMORY;
    keep_word(secret, text, size);
    return VFS_OK;
}

VfsStatus withhold_file(void *server, const char *host_path)
{
    const VfsHost *host = ((Server *)server)->host;
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    VfsStatus status = host->expand_host_path(host_path, scratch, &path);
    if (status != VFS_OK)
        return status;
    Withheld *secret = add_withheld(server, path);
    if (!secret)
        return VFS_ERROR_NO_MEMORY;
    status = host->open_location(host, NULL, path, &secret->source);
    if (status != VFS_OK)
        return status;
    /* A pipe must be left to its reader, and a missing file may be made later. */
    VfsStat stat = {0};
    status = host->stat(secret->source, path, VFS_STAT_STORED, &stat);
    if (status != VFS_OK || stat.kind != VFS_KIND_FILE)
        return vfs_is_trouble(status) ? status : VFS_OK;
    secret->identity = stat.identity;
    size_t size = 0;
    status = vfs_read_host_file(host, path, secret->word, sizeof secret->word, &size);
    if (status != VFS_OK)
        return vfs_explain(host, status, "%s", path);
    keep_word(secret, secret->word, size);
    return VFS_OK;
}

void withheld_free(Server *server)
{
    while (server->withheld) {
        Withheld *secret = server->withheld;
        server->withheld = secret->next;
        server->host->release_layer(secret->source);
        vfs_wipe(secret->word, sizeof secret->word);
        server->host->release(server->host, secret);
    }
}

bool is_secret(const Server *server, const VfsStat *stat)
{
    for (const Withheld *secret = server->withheld; secret; secret = secret->next)
        if (stat->identity != 0 && stat->identity == secret->identity)
            return true;
    return stat->is_behind_dot;
}

/* An editor that saves a file makes a new one, with an identity of its own. */
static bool is_now_at_secret_path(const Server *server, const VfsStat *stat)
{
    for (const Withheld *secret = server->withheld; secret; secret = secret->next) {
        VfsStat now;
        if (secret->source && stat->identity != 0 &&
            server->host->stat(secret->source, secret->path, VFS_STAT_STORED, &now) == VFS_OK &&
            now.identity == stat->identity)
            return true;
    }
    return false;
}

static bool has_secret_content(const Server *server, const char *head, size_t size)
{
    if (vfs_is_secret_key_file(head, size))
        return true;
    const char *word = vfs_text_file_word(head, &size);
    for (const Withheld *secret = server->withheld; secret; secret = secret->next)
        if (size > 0 && size == secret->word_bytes && memcmp(word, secret->word, size) == 0)
            return true;
    return false;
}

VfsStatus refuse_secret(const Server *server)
{
    return vfs_fail(server->host, VFS_ERROR_DENIED, "it is a secret key, token or passphrase");
}

VfsStatus check_not_secret(const Server *server, VfsHandle *file, const VfsStat *stat,
                           uint64_t offset)
{
    if (is_now_at_secret_path(server, stat))
        return refuse_secret(server);
    /* What is looked for cannot lie this far into a large file, so a range there costs one seek. */
    if (offset >= VFS_SECRET_KEY_SEARCH_BYTES && stat->size > MAX_SECRET_FILE_BYTES)
        return VFS_OK;
    char head[VFS_SECRET_KEY_SEARCH_BYTES];
    size_t size = 0;
    VfsStatus status = server->host->read(file, 0, head, sizeof head, &size);
    if (status != VFS_OK || !has_secret_content(server, head, size))
        return status;
    vfs_wipe(head, size);
    return refuse_secret(server);
}
