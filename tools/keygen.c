#include "tool.h"
#include "vfs_crypto.h"

static int run(const Invocation *call)
{
    const char *path = call->operands[0];
    char public_path[2 * VFS_MAX_PATH_BYTES];
    bool signs = option_given(call, OPTION_SIGN);
    (void)snprintf(public_path, sizeof public_path, "%s.pub", path);
    VfsStatus status = vfs_make_key(call->vfs, path, signs ? public_path : NULL);
    if (status == VFS_OK && signs)
        say("Made %s, to sign with and keep secret, and %s, to ship", path, public_path);
    else if (status == VFS_OK)
        say("Made %s. Back it up: nothing that it encrypts can be read without it", path);
    return exit_status_of(status);
}

const Command keygen_command = {
    .name = "keygen",
    .operands = "[--sign] FILE",
    .summary = "make a key for crypto, or a pair for signed",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_SIGN),
    .cleans_up = true,
    .run = run,
};
