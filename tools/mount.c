/* The shell's `mount` and `unmount`, and the names by which they know the mounts. */
#include "tool.h"

#include <stdlib.h>
#include <string.h>

typedef struct Mounted {
    struct Mounted *next;
    VfsMount *mount;
    char source[];
} Mounted;

/* The latest first. Those made by -m and -w are here too. */
static Mounted *mounts;

VfsStatus mount_by_name(Vfs *vfs, const char *source, const VfsMountOptions *options)
{
    size_t bytes = strlen(source) + 1;
    Mounted *mounted = allocated(malloc(sizeof *mounted + bytes));
    VfsStatus status = vfs_mount(vfs, source, options, &mounted->mount);
    if (status != VFS_OK) {
        free(mounted);
        return status;
    }
    memcpy(mounted->source, source, bytes);
    mounted->next = mounts;
    mounts = mounted;
    return VFS_OK;
}

static int run_mount(const Invocation *call)
{
    const char *writable = option_value(call, OPTION_WRITABLE);
    size_t named = writable ? 0 : 1;
    if (call->operand_count > named + 1)
        return complain(EXIT_WRONG_CALL, "usage: mount [-w] SOURCE [AT]");
    if (call->operand_count < named) {
        for (const Mounted *mounted = mounts; mounted; mounted = mounted->next) {
            print_text(stdout, mounted->source);
            putchar('\n');
        }
        return EXIT_SUCCESS;
    }
    VfsMountOptions options = {.struct_size = sizeof options,
                               .devices = option_value(call, OPTION_DEVICES),
                               .at = call->operand_count > named ? call->operands[named] : NULL,
                               .writable = writable != NULL,
                               .only = option_value(call, OPTION_ONLY),
                               .allows_unsigned = option_given(call, OPTION_UNSIGNED),
                               .has_independent_patches =
                                   option_given(call, OPTION_INDEPENDENT_PATCHES)};
    return exit_status_of(
        mount_by_name(call->vfs, writable ? writable : call->operands[0], &options));
}

/* As it was typed, or as `mount` lists it. */
static bool is_named(const Mounted *mounted, const char *name)
{
    char shown[VFS_MAX_PATH_BYTES];
    (void)snprintf(shown, sizeof shown, "%s", mounted->source);
    vfs_hide_url_secrets(shown);
    return strcmp(mounted->source, name) == 0 || strcmp(shown, name) == 0;
}

static int run_unmount(const Invocation *call)
{
    Mounted **link = &mounts;
    while (*link && !is_named(*link, call->operands[0]))
        link = &(*link)->next;
    Mounted *mounted = *link;
    if (!mounted)
        return complain(EXIT_FAILURE, "%s was not mounted here; \"mount\" lists what was",
                        call->operands[0]);
    VfsStatus status = vfs_unmount(call->vfs, mounted->mount);
    if (status == VFS_OK) {
        *link = mounted->next;
        free(mounted);
    }
    return exit_status_of(status);
}

const Command mount_command = {
    .name = "mount",
    .operands = "[[-w] SOURCE [AT]]",
    .summary = "add to the tree, or list what was added",
    .most_operands = 2,
    .options = OPTION_BIT(OPTION_WRITABLE) | OPTION_BIT(OPTION_ONLY) | OPTION_BIT(OPTION_UNSIGNED) |
               OPTION_BIT(OPTION_INDEPENDENT_PATCHES),
    .run = run_mount,
};

const Command unmount_command = {
    .name = "unmount",
    .operands = "SOURCE",
    .summary = "take that out again",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_unmount,
};
