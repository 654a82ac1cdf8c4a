#include "drive.h"

#include "fault.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static Drive pretended;

void drive_pretend(Drive drive)
{
    pretended = drive;
}

UNWATCHED static bool refuse_if(bool refuses, int error)
{
    if (refuses)
        errno = error;
    return refuses;
}

UNWATCHED bool drive_refuses_open(int flags)
{
    return refuse_if(pretended.lacks_unnamed_files && (flags & O_TMPFILE) == O_TMPFILE, ENOTSUP);
}

UNWATCHED bool drive_refuses_name(const char *name)
{
    return refuse_if(pretended.name_error != 0 && strchr(name, ':'), pretended.name_error);
}

UNWATCHED bool drive_refuses_lookup(const char *name)
{
    return pretended.refuses_lookups && drive_refuses_name(name);
}

UNWATCHED bool drive_refuses_link(const char *name)
{
    return refuse_if(pretended.lacks_hard_links, EPERM) || drive_refuses_name(name);
}

UNWATCHED bool drive_refuses_rename_flags(const char *name)
{
    return refuse_if(pretended.lacks_rename_flags, EINVAL) || drive_refuses_name(name);
}

UNWATCHED bool drive_refuses_sync(void)
{
    if (!pretended.fails_one_sync)
        return false;
    pretended.fails_one_sync = false;
    errno = EIO;
    return true;
}

UNWATCHED int drive_round_times(int result, void *attributes)
{
    struct stat *file = attributes;
    if (result == 0 && pretended.has_stopped_clock)
        file->st_mtim = file->st_ctim = (struct timespec){.tv_sec = 1700000000};
    return result;
}
