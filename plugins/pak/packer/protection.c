/* Keeps encryption and signatures from being lost unasked. A source or a base is decrypted by its
 * content alone, but the output is encrypted or signed only if the caller names the devices. */
#include "packer.h"
#include "vfs_secret_key.h"

#include <string.h>

/* The start of the files that "crypto" and "signed" write, as docs/formats/crypto.md specifies it.
 */
#define ENCRYPTED_MAGIC "VFSCRYPT"
#define SIGNED_MAGIC "VFSSIGND"
#define MAGIC_BYTES 8
#define SIGNED_CONTENT_OFFSET 16
/* Holds a key file's label, but no whole key, which an old pak might have among its files. */
#define KEY_HEAD_BYTES 64

static VfsStatus refuse(const Packer *packer, const char *adjective, const char *device)
{
    if (packer->task != TASK_PACK)
        return vfs_fail(packer->host, VFS_ERROR_DENIED,
                        "is %s, and %s is not; to store it in plain there, say --plain", adjective,
                        packer->options.output);
    return vfs_fail(packer->host, VFS_ERROR_DENIED,
                    "is %s, and the new pak would not be; name the devices to write through, as "
                    "with -d %s:disk, or do without by saying --plain",
                    adjective, device);
}

VfsStatus protection_check_input(const Packer *packer, const VfsHandle *file)
{
    if (!file->is_decrypted || packer->output_is_encrypted || packer->options.allows_plain)
        return VFS_OK;
    return refuse(packer, "encrypted", "crypto");
}

/* An archive's names are part of the secret, whether or not any file is read from it. */
static VfsStatus check_archive(const Packer *packer, const VfsLayer *layer)
{
    if (!layer->container)
        return VFS_OK;
    VfsStatus status = protection_check_input(packer, layer->container);
    if (status != VFS_OK)
        return vfs_explain(packer->host, status, "%s", layer->location);
    return VFS_OK;
}

static VfsStatus check_source_archives(const Packer *packer)
{
    VfsStatus status = check_archive(packer, packer->source);
    for (size_t i = 0; i < packer->source_part_count && status == VFS_OK; i++)
        if (packer->source_parts[i])
            status = check_archive(packer, packer->source_parts[i]);
    return status;
}

/* Nothing is lost, and the patch can be signed afterwards, so this is no refusal. */
static void mention_signed_base(const Packer *packer)
{
    for (size_t i = 0; i < packer->old_count && !packer->output->is_signed; i++) {
        const VfsLayer *base = packer->olds[i];
        if (!base->container || !base->container->is_signed)
            continue;
        packer_notice(packer,
                      "%s is signed and this patch is not, so a game that requires signatures "
                      "will refuse it; -d signed:disk would sign it",
                      base->location);
        return;
    }
}

/* Where the old file's key is set, the devices were most likely forgotten. Where it is not, the
 * pack has nothing to do with that file but its name. */
static VfsStatus weigh_loss(const Packer *packer, const char *adjective, const char *device)
{
    const VfsHost *host = packer->host;
    VfsLayer *old = NULL;
    VfsStatus status = host->open_tree(host, NULL, packer->options.output, &old);
    host->release_layer(old);
    if (vfs_is_trouble(status))
        return status;
    if (status != VFS_ERROR_KEY)
        return refuse(packer, adjective, device);
    packer_notice(packer, "%s was %s, and the new pak is not; -d %s:disk would keep it so",
                  packer->options.output, adjective, device);
    return VFS_OK;
}

/* Reads the start of the file that the output will replace, as one layer gives it. That takes no
 * key. What cannot be read stays zeroes. */
static VfsStatus read_old_head(const Packer *packer, VfsLayer *layer, char *head, size_t size)
{
    const VfsHost *host = packer->host;
    size_t got = 0;
    VfsHandle *old = NULL;
    VfsStatus status = host->open(layer, packer->output_path, VFS_READ, &old);
    if (status == VFS_OK)
        status = host->read(old, 0, head, size, &got);
    host->close(old);
    if (status != VFS_OK)
        memset(head, 0, size);
    return vfs_is_trouble(status) ? status : VFS_OK;
}

/* All that a key protects is lost with it, so not even --plain replaces one. */
static VfsStatus check_no_key_is_replaced(const Packer *packer)
{
    VfsLayer *bottom = packer->destination;
    while (bottom->below)
        bottom = bottom->below;
    char head[KEY_HEAD_BYTES] = "";
    VfsStatus status = read_old_head(packer, bottom, head, KEY_HEAD_BYTES);
    if (status != VFS_OK)
        return packer_explain_output(packer, status);
    if (!vfs_is_secret_key_file(head, sizeof head))
        return VFS_OK;
    return vfs_fail(packer->host, VFS_ERROR_DENIED,
                    "%s is a secret key, so it cannot be the output; choose another name",
                    packer->options.output);
}

static VfsStatus check_old_output(const Packer *packer, VfsLayer *layer)
{
    char head[SIGNED_CONTENT_OFFSET + MAGIC_BYTES] = "";
    VfsStatus status = read_old_head(packer, layer, head, sizeof head);
    if (status != VFS_OK)
        return status;

    bool is_signed = memcmp(head, SIGNED_MAGIC, MAGIC_BYTES) == 0;
    const char *content = is_signed ? head + SIGNED_CONTENT_OFFSET : head;
    if (is_signed && !packer->output->is_signed)
        status = weigh_loss(packer, "signed", "signed");
    bool is_encrypted = memcmp(content, ENCRYPTED_MAGIC, MAGIC_BYTES) == 0;
    if (status == VFS_OK && is_encrypted && !packer->output_is_encrypted)
        status = weigh_loss(packer, "encrypted", "crypto");
    return status;
}

/* One wrapping may lie inside the other, so each that the new stack can undo is looked into. */
static VfsStatus check_replaced(const Packer *packer)
{
    const VfsHandle *file = packer->output;
    for (VfsLayer *layer = packer->destination; layer; layer = layer->below) {
        while (file->below && file->layer != layer)
            file = file->below;
        if (layer->below && !file->is_decrypted && !file->is_signed)
            continue;
        VfsStatus status = check_old_output(packer, layer);
        if (status != VFS_OK)
            return vfs_explain(packer->host, status, "%s", packer->options.output);
    }
    return VFS_OK;
}

VfsStatus protection_check(Packer *packer)
{
    bool replaces = packer->task == TASK_PACK && packer->output_exists;
    VfsStatus status = replaces ? check_no_key_is_replaced(packer) : VFS_OK;
    if (status != VFS_OK || packer->options.allows_plain)
        return status;
    if (packer->task != TASK_PACK) { /* a change in place keeps the pak's stack */
        packer->output_is_encrypted = packer->previous->container->is_decrypted;
        return check_source_archives(packer);
    }

    packer->output_is_encrypted = packer->output->is_decrypted;
    status = check_source_archives(packer);
    for (size_t i = 0; i < packer->old_count && status == VFS_OK; i++)
        status = check_archive(packer, packer->olds[i]);
    if (status == VFS_OK && replaces)
        status = check_replaced(packer);
    if (status == VFS_OK)
        mention_signed_base(packer);
    return status;
}
