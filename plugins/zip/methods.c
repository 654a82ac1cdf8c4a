#include "methods.h"
#include "format.h"

#include <stdatomic.h>
#include <stdio.h>

#define LEAST_BUFFER_BYTES ((size_t)128 << 10)
#define MOST_KEPT_BYTES ((size_t)4 << 20)

static const KnownMethod known_methods[] = {
    {0, "stored", NULL},
    {1, "shrink", NULL},
    {2, "reduce", NULL},
    {3, "reduce", NULL},
    {4, "reduce", NULL},
    {5, "reduce", NULL},
    {6, "implode", NULL},
    {8, "deflate", "gzip"},
    {9, "deflate64", "gzip"},
    {10, "DCL implode", NULL},
    {12, "bzip2", "bzip2"},
    {14, "LZMA", "lzma"},
    {16, "IBM CMPSC", NULL},
    {18, "IBM TERSE", NULL},
    {19, "IBM LZ77", NULL},
    {20, "zstd", "zstd"},
    {93, "zstd", "zstd"},
    {94, "MP3", NULL},
    {95, "xz", "lzma"},
    {96, "JPEG", NULL},
    {97, "WavPack", NULL},
    {98, "PPMd", NULL},
    {99, "AES with no valid extra field", NULL},
};

struct Tool {
    _Atomic(const void *) table; /* read with no lock */
    atomic_bool is_missing;
    VfsExtension extension;
    /* The rest is for a method. */
    uint16_t number;
    Decoder *idle;
    Tool *next;
};

struct Toolbox {
    const VfsHost *host;
    VfsLock *lock;
    size_t users;
    Tool tools[TOOL_COUNT];
    _Atomic(Tool *) methods; /* read with no lock; it grows at its start */
};

KnownMethod method_known(uint16_t number)
{
    for (size_t i = 0; i < sizeof known_methods / sizeof *known_methods; i++)
        if (known_methods[i].number == number)
            return known_methods[i];
    return (KnownMethod){number, "unknown", NULL};
}

static bool has_every_slot(const VfsMethod *method)
{
    return method->struct_size >= sizeof *method && method->create && method->destroy &&
           method->decode && method->open && method->read && method->close;
}

VfsStatus method_find(const VfsHost *host, uint16_t number, VfsExtension *out)
{
    *out = (VfsExtension){0};
    if (number == METHOD_STORED)
        return VFS_OK;
    char name[sizeof VFS_ZIP_METHOD(65535)];
    (void)snprintf(name, sizeof name, VFS_ZIP_METHOD() "%u", number);
    KnownMethod known = method_known(number);
    VfsStatus status = host->find_offer(host, known.plugin, name, VFS_METHOD_VERSION, out);
    if (status != VFS_OK && known.plugin)
        return vfs_explain(host, status, "the method %s needs the plugin \"%s\"", known.name,
                           known.plugin);
    if (status != VFS_OK)
        return vfs_explain(host, status, "the entry's compression method %u (%s) is not supported",
                           number, known.name);
    if (has_every_slot(out->table))
        return VFS_OK;
    host->release_extension(out);
    return vfs_fail(host, VFS_ERROR_PLUGIN, "the VfsMethod offered as \"%s\" lacks a slot", name);
}

VfsStatus tool_find(const VfsHost *host, ToolId tool, VfsExtension *out)
{
    if (tool == TOOL_AES)
        return host->find_offer(host, AES_PLUGIN, VFS_WINZIP_AES_EXTENSION, VFS_METHOD_VERSION,
                                out);
    const char *name = tool == TOOL_CRC ? VFS_CRC32_EXTENSION : VFS_DEFLATING_EXTENSION;
    return host->find_offer(host, method_known(METHOD_DEFLATE).plugin, name, VFS_METHOD_VERSION,
                            out);
}

/* ---- The toolbox ---- */

Toolbox *toolbox_new(const VfsHost *host)
{
    Toolbox *toolbox = vfs_allocate_zeroed(host, 1, sizeof *toolbox);
    if (toolbox && (toolbox->lock = host->create_lock(host)) != NULL) {
        toolbox->host = host;
        return toolbox;
    }
    host->release(host, toolbox);
    return NULL;
}

void toolbox_free(Toolbox *toolbox)
{
    toolbox->host->destroy_lock(toolbox->host, toolbox->lock);
    toolbox->host->release(toolbox->host, toolbox);
}

void toolbox_join(Toolbox *toolbox)
{
    toolbox->host->lock(toolbox->lock);
    toolbox->users++;
    toolbox->host->unlock(toolbox->lock);
}

static void tool_release(const VfsHost *host, Tool *tool)
{
    for (Decoder *decoder = tool->idle, *next; decoder; decoder = next) {
        next = decoder->next;
        if (decoder->method)
            decoder->method->destroy(decoder->context);
        host->release(host, decoder->buffer);
        host->release(host, decoder);
    }
    host->release_extension(&tool->extension);
}

void toolbox_leave(Toolbox *toolbox)
{
    const VfsHost *host = toolbox->host;
    Tool unused[TOOL_COUNT];
    host->lock(toolbox->lock);
    bool is_last = --toolbox->users == 0;
    Tool *methods = NULL;
    if (is_last) {
        methods = atomic_exchange(&toolbox->methods, NULL);
        memcpy(unused, toolbox->tools, sizeof unused);
        memset(toolbox->tools, 0, sizeof unused);
    }
    host->unlock(toolbox->lock);
    for (size_t i = 0; is_last && i < TOOL_COUNT; i++)
        tool_release(host, &unused[i]);
    while (methods) {
        Tool *method = methods;
        methods = method->next;
        tool_release(host, method);
        host->release(host, method);
    }
}

VfsStatus toolbox_get(Toolbox *toolbox, ToolId tool, const void **out)
{
    const VfsHost *host = toolbox->host;
    Tool *kept = &toolbox->tools[tool];
    if ((*out = kept->table) != NULL)
        return VFS_OK;
    VfsExtension found;
    VfsStatus status = tool_find(host, tool, &found);
    if (status != VFS_OK)
        return status;
    const void *none = NULL;
    if (atomic_compare_exchange_strong(&kept->table, &none, found.table))
        kept->extension = found;
    else
        host->release_extension(&found);
    *out = kept->table;
    return VFS_OK;
}

VfsStatus toolbox_get_if_there(Toolbox *toolbox, ToolId tool, const void **out)
{
    Tool *kept = &toolbox->tools[tool];
    *out = NULL;
    VfsStatus status = kept->is_missing ? VFS_OK : toolbox_get(toolbox, tool, out);
    if (status == VFS_OK || status == VFS_ERROR_NO_MEMORY)
        return status;
    kept->is_missing = true;
    return VFS_OK;
}

VfsStatus toolbox_crc(Toolbox *toolbox, CrcFunction **out)
{
    const void *table = NULL;
    VfsStatus status = toolbox_get_if_there(toolbox, TOOL_CRC, &table);
    *out = table ? ((const VfsCrc32 *)table)->update : crc_update;
    return status;
}

/* Two threads may both add the same method. That does no harm, and later calls find the newer. */
static VfsStatus add_method(Toolbox *toolbox, uint16_t number, Tool **out)
{
    const VfsHost *host = toolbox->host;
    Tool *tool = vfs_allocate_zeroed(host, 1, sizeof *tool);
    if (!tool)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = method_find(host, number, &tool->extension);
    if (status != VFS_OK) {
        host->release(host, tool);
        return status;
    }
    tool->number = number;
    tool->table = tool->extension.table;
    host->lock(toolbox->lock);
    tool->next = toolbox->methods;
    toolbox->methods = tool;
    host->unlock(toolbox->lock);
    *out = tool;
    return VFS_OK;
}

VfsStatus toolbox_method(Toolbox *toolbox, uint16_t number, Tool **tool, const VfsMethod **method)
{
    Tool *found = toolbox->methods;
    while (found && found->number != number)
        found = found->next;
    VfsStatus status = found ? VFS_OK : add_method(toolbox, number, &found);
    if (status != VFS_OK)
        return status;
    *tool = found;
    *method = found->table;
    return VFS_OK;
}

/* ---- Decoders ---- */

static VfsStatus decoder_new(Toolbox *toolbox, Tool *tool, Decoder **out)
{
    const VfsHost *host = toolbox->host;
    const VfsMethod *method = tool->table;
    Decoder *decoder = vfs_allocate(host, sizeof *decoder);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    *decoder = (Decoder){.tool = tool, .method = method};
    VfsStatus status = method ? method->create(method, host, &decoder->context) : VFS_OK;
    if (status == VFS_OK)
        *out = decoder;
    else
        host->release(host, decoder);
    return status;
}

static void drop_buffer(const VfsHost *host, Decoder *decoder)
{
    host->release(host, decoder->buffer);
    decoder->buffer = NULL;
    decoder->buffer_bytes = 0;
}

VfsStatus decoder_borrow(Toolbox *toolbox, Tool *tool, size_t buffer_bytes, Decoder **out)
{
    const VfsHost *host = toolbox->host;
    host->lock(toolbox->lock);
    *out = tool->idle;
    if (*out)
        tool->idle = (*out)->next;
    host->unlock(toolbox->lock);
    VfsStatus status = *out ? VFS_OK : decoder_new(toolbox, tool, out);
    Decoder *decoder = *out;
    if (status != VFS_OK || (decoder->buffer && decoder->buffer_bytes >= buffer_bytes))
        return status;
    size_t size = LEAST_BUFFER_BYTES;
    while (size < buffer_bytes)
        size = size < MOST_KEPT_BYTES ? 2 * size : buffer_bytes;
    drop_buffer(host, decoder);
    if (!(decoder->buffer = vfs_allocate(host, size)))
        return VFS_ERROR_NO_MEMORY;
    decoder->buffer_bytes = size;
    return VFS_OK;
}

void decoder_return(Toolbox *toolbox, Decoder *decoder)
{
    const VfsHost *host = toolbox->host;
    if (!decoder)
        return;
    if (decoder->buffer_bytes > MOST_KEPT_BYTES)
        drop_buffer(host, decoder);
    host->lock(toolbox->lock);
    decoder->next = decoder->tool->idle;
    decoder->tool->idle = decoder;
    host->unlock(toolbox->lock);
}
