/* For systems whose events we cannot read. Every watch is scanned. */
#include "watch.h"

VfsStatus events_start(Watcher *watcher)
{
    (void)watcher;
    return VFS_OK;
}

const VfsWatchTable *name_watch_table(void)
{
    return NULL;
}

void events_stop(Watcher *watcher)
{
    (void)watcher;
}

VfsStatus events_read(Watcher *watcher)
{
    (void)watcher;
    return VFS_OK;
}

VfsStatus node_look(Watcher *watcher, Node *node, Sight *sight, bool *exists)
{
    const Disk *disk = node->watch->disk;
    const char *problem = NULL;
    VfsStatus status = scan_start(watcher, node->watch);
    if (status != VFS_OK)
        return status;
    if (node->parent == watcher->tops)
        status = path_stat(disk, sight->layer_path, &sight->attributes);
    else if (node->parent->folder_number != 0)
        status = entry_follow(disk, sight->layer_path, &sight->attributes, &problem);
    else
        status = VFS_ERROR_NOT_FOUND;
    *exists = status == VFS_OK && !problem;
    return trouble_in(status);
}

VfsStatus node_listen(Watcher *watcher, Node *node, const Sight *sight, int *number)
{
    (void)watcher, (void)node, (void)sight;
    *number = 0;
    return VFS_OK;
}

void folder_release(Watcher *watcher, int folder_number)
{
    (void)watcher, (void)folder_number;
}

void node_release(Watcher *watcher, Node *node)
{
    (void)watcher, (void)node;
}

bool node_hold_if_unfinished(Watcher *watcher, Node *node, const Sight *sight)
{
    (void)watcher, (void)node, (void)sight;
    return false;
}
