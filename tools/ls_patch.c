/* `vfs ls PATCH`: what a patch holds, which takes none of its bases. */
#include "tool.h"
#include "vfs_pak.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct PatchLister {
    const Invocation *call;
    char wanted[MESSAGE_BYTES + 1]; /* a file or a folder, or "" for all */
    bool has_found;
} PatchLister;

static const char *const change_names[] = {[VFS_CHANGE_FOLDER] = "folder",
                                           [VFS_CHANGE_WHOLE] = "whole",
                                           [VFS_CHANGE_DELTA] = "delta",
                                           [VFS_CHANGE_COPIED] = "copied",
                                           [VFS_CHANGE_DELETED] = "deleted"};

static VfsKind kind_of(VfsChange change)
{
    if (change == VFS_CHANGE_FOLDER)
        return VFS_KIND_FOLDER;
    return change == VFS_CHANGE_DELETED ? VFS_KIND_DELETED : VFS_KIND_FILE;
}

static void print_json_entry(const char *path, VfsChange change, uint64_t size)
{
    json_open(NULL, '{');
    json_text("path", path);
    json_kind(kind_of(change));
    if (kind_of(change) == VFS_KIND_FILE) {
        json_text("change", change_names[change]);
        json_number("size", size);
    }
    json_close('}');
}

static void print_line(const char *path, VfsChange change, uint64_t size, bool shows_size)
{
    if (shows_size && kind_of(change) == VFS_KIND_FILE)
        printf("%12" PRIu64 "  ", size);
    else if (shows_size)
        printf("%12s  ", "-");
    printf("%-8s ", change_names[change]);
    print_text(stdout, path);
    puts(change == VFS_CHANGE_FOLDER ? "/" : "");
}

static VfsStatus print_entry(void *context, const char *path, VfsChange change, uint64_t size)
{
    PatchLister *lister = context;
    if (!vfs_path_inside(path, lister->wanted))
        return VFS_OK;
    lister->has_found = true;
    if (option_given(lister->call, OPTION_JSON))
        print_json_entry(path, change, size);
    else
        print_line(path, change, size, option_given(lister->call, OPTION_LONG));
    return VFS_OK;
}

static int refuse_without_bases(const Invocation *call, const char *what)
{
    complain(EXIT_FAILURE, "%s is a patch, so %s needs its bases", call->lone_patch, what);
    note_if_patch(call->vfs, call->lone_patch, &ls_command);
    return EXIT_FAILURE;
}

static int list(const Invocation *call, const char *typed)
{
    if (option_given(call, OPTION_ID))
        return refuse_without_bases(call, "--id");
    PatchLister lister = {.call = call};
    if (!tidy_path(typed, lister.wanted))
        return complain(EXIT_FAILURE, "%s leads out of the patch", typed);
    VfsStatus status = vfs_list_patch(call->vfs, NULL, call->lone_patch, print_entry, &lister);
    if (status != VFS_OK || lister.has_found || lister.wanted[0] == '\0')
        return exit_status_of(status);
    if (is_pattern(typed))
        return refuse_without_bases(call, "a pattern");
    return complain(EXIT_FAILURE, "the patch %s does not hold %s", call->lone_patch, typed);
}

int list_lone_patch(const Invocation *call, const char *typed)
{
    bool is_json = option_given(call, OPTION_JSON);
    if (is_json)
        json_open(NULL, '[');
    int exit_status = list(call, typed);
    if (is_json)
        json_close(']');
    return exit_status;
}
