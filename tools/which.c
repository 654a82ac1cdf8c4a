#include "tool.h"

void print_supplier(void *context, const VfsSupplier *supplier)
{
    size_t *count = context;
    bool is_marker = supplier->kind == VFS_KIND_DELETED;
    if ((*count)++ == 0) {
        printf("%s", is_marker ? "deleted by " : "");
    } else {
        printf("  %s%s ", supplier->is_hidden ? "hides" : "merges with",
               is_marker ? " a deletion in" : "");
    }
    print_text(stdout, supplier->source);
    if (supplier->path[0] != '\0') {
        printf(": ");
        print_text(stdout, supplier->path);
    }
    puts(supplier->kind == VFS_KIND_FOLDER && supplier->path[0] ? "/" : "");
}

static VfsStatus print_suppliers(const Invocation *call, const char *path)
{
    return vfs_which(call->vfs, call->devices, path, print_supplier, &(size_t){0});
}

void print_json_supplier(void *context, const VfsSupplier *supplier)
{
    (void)context;
    json_open(NULL, '{');
    json_text("source", supplier->source);
    json_text("path", supplier->path);
    json_kind(supplier->kind);
    json_bool("hidden", supplier->is_hidden);
    json_close('}');
}

static VfsStatus print_json_suppliers(const Invocation *call, const char *path)
{
    json_open(NULL, '[');
    VfsStatus status = vfs_which(call->vfs, call->devices, path, print_json_supplier, NULL);
    json_close(']');
    return status;
}

/* Fails unless the path is there, so that a script can ask. */
static int run(const Invocation *call)
{
    VfsStat stat;
    const char *path = call->operands[0];
    VfsStatus status = option_given(call, OPTION_JSON) ? print_json_suppliers(call, path)
                                                       : print_suppliers(call, path);
    if (status == VFS_OK && vfs_stat(call->vfs, call->devices, path, &stat) == VFS_ERROR_NOT_FOUND)
        status = VFS_ERROR_NOT_FOUND;
    return exit_status_of(status);
}

const Command which_command = {
    .name = "which",
    .operands = "PATH",
    .summary = "show which layer supplies a file, and what it hides",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_JSON),
    .run = run,
};
