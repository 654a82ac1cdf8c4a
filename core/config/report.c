/* Passes on what a check of the configuration finds. */
#include "config.h"

#include <string.h>

/* One fault is often met twice running, and is then reported once. */
void report_error(Report *report, VfsStatus status)
{
    if (status == VFS_OK)
        return;
    char message[ERROR_TEXT_BYTES];
    vfs_escape(message, sizeof message, error_text(status));
    error_reset();
    if (strcmp(message, report->last_error) == 0)
        return;
    report->status = status;
    memcpy(report->last_error, message, sizeof message);
    if (report->receive)
        report->receive(report->context, status, message);
}

void report_warning(Report *report, int line, VfsStatus status)
{
    if (status == VFS_OK)
        return;
    char message[ERROR_TEXT_BYTES];
    vfs_escape(message, sizeof message, error_text(at_line(report->vfs, line, status)));
    error_reset();
    if (report->receive)
        report->receive(report->context, VFS_OK, message);
}
