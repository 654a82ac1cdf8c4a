/* Makes the system answer as it does for a drive with less to offer, such as exFAT or a share. */
#ifndef VFS_TEST_DRIVE_H
#define VFS_TEST_DRIVE_H

#include <stdbool.h>

typedef struct Drive {
    bool lacks_hard_links;
    bool lacks_unnamed_files;
    bool lacks_rename_flags;
    bool has_stopped_clock; /* as it seems to have within one of FAT's two-second ticks */
    int name_error;         /* the errno value for making a name with a colon in it, or 0 */
    bool refuses_lookups;   /* of such a name too */
    bool fails_one_sync;    /* as Linux tells of a failed write only once */
} Drive;

void drive_pretend(Drive drive);

/* For the stand-ins. Where one refuses, it sets errno. */
bool drive_refuses_open(int flags);
bool drive_refuses_lookup(const char *name);
bool drive_refuses_name(const char *name);
bool drive_refuses_link(const char *name);
bool drive_refuses_rename_flags(const char *name);
bool drive_refuses_sync(void);
int drive_round_times(int result, void *attributes); /* returns `result` */

#endif
