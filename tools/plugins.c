#include "tool.h"
#include "vfs_plugin.h"

static void print_roles(const VfsFileDevice *device)
{
    static const char *const roles[] = {"source", "filter", "archive"};
    const char *separator = " (";
    for (size_t bit = 0; bit < sizeof roles / sizeof *roles; bit++) {
        if (device->roles >> bit & 1) {
            printf("%s%s", separator, roles[bit]);
            separator = ", ";
        }
    }
    for (const VfsExtensionOffer *offer = device->extensions; offer && offer->name; offer++) {
        printf("%s%s", separator, offer->name);
        separator = ", ";
    }
    putchar(')');
}

static void print_device(void *context, const VfsFileDevice *device, const char *origin)
{
    (void)context;
    printf("%s", device->name);
    print_roles(device);
    printf(": %s\n", device->summary ? device->summary : "");
    for (const VfsOption *option = device->options; option && option->name; option++) {
        printf("    %s.%s: %s%s", device->name, option->name,
               option->type == VFS_OPTION_BOOLEAN ? "yes|no: " : "",
               option->summary ? option->summary : "");
        if (option->fallback)
            printf(" (default: %s)", option->fallback);
        putchar('\n');
    }
    if (origin) {
        printf("    from ");
        print_text(stdout, origin);
        putchar('\n');
    }
}

static int run(const Invocation *call)
{
    return exit_status_of(vfs_each_device(call->vfs, print_device, NULL));
}

const Command plugins_command = {
    .name = "plugins",
    .operands = "",
    .summary = "list the devices and their options",
    .run = run,
};
