/* The device "fault": fails chosen calls. Counting starts afresh whenever an option is set. */
#include "debug.h"

#include <inttypes.h>
#include <strings.h>

typedef struct Fault {
    Observer observer;
    uint64_t first; /* the call to fail, from 1; 0 for none */
    uint64_t count;
    uint32_t operations; /* a bit for each that is counted */
    VfsStatus status;
    const char *pattern;
    uint64_t space_bytes;
    _Atomic uint64_t calls;
    _Atomic uint64_t written_bytes;
} Fault;

/* In the order of the choices of the option "error". */
static const VfsStatus errors[] = {VFS_ERROR_IO,      VFS_ERROR_NO_SPACE,  VFS_ERROR_DENIED,
                                   VFS_ERROR_DAMAGED, VFS_ERROR_NOT_FOUND, VFS_ERROR_NO_MEMORY};

static VfsStatus fault_before(VfsLayer *layer, const Event *event)
{
    Fault *fault = layer->state;
    if (fault->pattern && !layer->host->matches(fault->pattern, event->path))
        return VFS_OK;
    if (event->operation == OPERATION_WRITE &&
        atomic_fetch_add(&fault->written_bytes, event->size) + event->size > fault->space_bytes)
        return vfs_fail(layer->host, VFS_ERROR_NO_SPACE, "no space left (injected by fault)");
    if (!(fault->operations >> event->operation & 1))
        return VFS_OK;
    uint64_t call = atomic_fetch_add(&fault->calls, 1) + 1;
    if (fault->first == 0 || call < fault->first ||
        (fault->count > 0 && call - fault->first >= fault->count))
        return VFS_OK;
    return vfs_fail(layer->host, fault->status, "%s failed (injected by fault at call %" PRIu64 ")",
                    operation_names[event->operation], call);
}

/* Sets a bit for each operation that the option lists. */
static VfsStatus parse_operations(const VfsLayer *layer, uint32_t *out)
{
    const char *text = layer->host->option(layer, "operations");
    *out = text ? 0 : UINT32_MAX;
    if (!text)
        return VFS_OK;
    for (text += strspn(text, ", \t"); *text; text += strspn(text, ", \t")) {
        size_t bytes = strcspn(text, ", \t");
        size_t i = 0;
        while (i < OPERATION_COUNT && (strncasecmp(text, operation_names[i], bytes) != 0 ||
                                       operation_names[i][bytes] != '\0'))
            i++;
        if (i == OPERATION_COUNT)
            return vfs_fail(
                layer->host, VFS_ERROR_CONFIG,
                "fault.operations: \"%.*s\" is unknown; \"vfs plugins\" lists the choices",
                (int)bytes, text);
        *out |= 1U << i;
        text += bytes;
    }
    return VFS_OK;
}

static VfsStatus fault_create(VfsLayer *layer)
{
    const VfsHost *host = layer->host;
    Fault *fault = layer->state;
    fault->observer.before = fault_before;
    fault->first = host->option_size(layer, "at");
    fault->count = host->option_size(layer, "count");
    fault->pattern = host->option(layer, "path");
    fault->space_bytes =
        host->option(layer, "space") ? host->option_size(layer, "space") : UINT64_MAX;
    fault->status = errors[host->option_number(layer, "error")];
    VfsStatus status = parse_operations(layer, &fault->operations);
    if (status == VFS_OK && host->option(layer, "operations") &&
        fault->operations >> OPERATION_CLOSE & 1)
        return vfs_fail(host, VFS_ERROR_CONFIG,
                        "fault.operations: \"close\" cannot fail; \"commit\" fails the close of a "
                        "written file");
    return status;
}

static const VfsOption options[] = {
    {"at", VFS_OPTION_SIZE, "0", "the call to fail, counting from 1; 0 for none"},
    {"count", VFS_OPTION_SIZE, "1", "how many calls to fail from there; 0 for all"},
    {"operations", VFS_OPTION_TEXT, NULL,
     "count only these: open, size, read, write, commit, stat, list, make_folder, remove, rename"},
    {"path", VFS_OPTION_TEXT, NULL, "leave alone the paths that do not match this pattern"},
    {"error", VFS_OPTION_CHOICE, "io",
     "io|no_space|denied|damaged|not_found|no_memory: how calls fail"},
    {"space", VFS_OPTION_SIZE, NULL, "fail writes after this many bytes, as a full disk does"},
    {0},
};

const VfsFileDevice fault_device = {
    .name = "fault",
    .summary = "fails chosen calls",
    .layer_bytes = sizeof(Fault),
    .options = options,
    .create = fault_create,
};
