/* What begins and ends a public call on a path, and the calls that open no file. */
#include "file.h"

VfsStatus call_begin(Call *call, Vfs *vfs, const char *devices, const char *path)
{
    error_reset();
    call->top = call->held = NULL;
    call->typed_path = path;
    if (!vfs || !path)
        return VFS_ERROR_ARGUMENT;
    VFS_PREFETCH(path); /* a cache miss that can pass while the stack is found */
    if (!devices)
        call->top = vfs->default_layer;
    if (!call->top) {
        VfsStatus status = stack_get(vfs, devices, &call->held);
        if (status != VFS_OK)
            return status;
        call->top = call->held;
    }
    return path_normalise(path, call->top->public.takes_host_paths, call->scratch, &call->path);
}

VfsStatus call_end(Call *call, VfsStatus status)
{
    /* With no stack, the fault is not in the path. */
    if (status != VFS_OK && !call->top)
        error_finish(status, NULL, NULL);
    else if (status != VFS_OK)
        error_finish(status, call->top->label, call->typed_path);
    layer_release(call->held);
    return status;
}

VfsStatus vfs_stat(Vfs *vfs, const char *devices, const char *path, VfsStat *out)
{
    if (!out)
        return error_bad_call(__func__);
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = layer_stat(&call.top->public, call.path, VFS_STAT_EXACT, out);
    if (status == VFS_OK && out->kind == VFS_KIND_DELETED)
        status = VFS_ERROR_NOT_FOUND;
    if (status != VFS_OK)
        *out = (VfsStat){0};
    return call_end(&call, status);
}

VfsStatus vfs_list(Vfs *vfs, const char *devices, const char *path, VfsListing *out)
{
    if (!out)
        return error_bad_call(__func__);
    *out = (VfsListing){0};
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = listing_make(&call.top->public, call.path, false, out);
    return call_end(&call, status);
}

VfsStatus vfs_make_folder(Vfs *vfs, const char *devices, const char *path)
{
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = layer_make_folder(&call.top->public, call.path);
    return call_end(&call, status);
}

VfsStatus vfs_remove(Vfs *vfs, const char *devices, const char *path)
{
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = layer_remove(&call.top->public, call.path);
    return call_end(&call, status);
}

VfsStatus vfs_rename(Vfs *vfs, const char *devices, const char *from, const char *to)
{
    if (!to)
        return error_bad_call(__func__);
    Call call;
    char scratch[VFS_MAX_PATH_BYTES];
    const char *target = NULL;
    VfsStatus status = call_begin(&call, vfs, devices, from);
    if (status != VFS_OK)
        return call_end(&call, status);
    status = path_normalise(to, call.top->public.takes_host_paths, scratch, &target);
    if (status == VFS_OK)
        status = layer_rename(&call.top->public, call.path, target);
    return call_end(&call, explain(status, "cannot rename to %s", to));
}
