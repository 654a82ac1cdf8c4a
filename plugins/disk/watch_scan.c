/* Hot reload where no events come: the nodes of a scanned watch take turns at being examined. */
#include "watch.h"

#define SHORTEST_ROUND_NS (NS_PER_SECOND / 4)
/* The time that earns one node its turn. A large tree makes a round longer, and no frame dearer. */
#define TURN_NS (NS_PER_SECOND / 10000)

VfsStatus scan_start(const Watcher *watcher, Watch *watch)
{
    if (watcher->reports_at_once)
        return vfs_fail(watcher->host, VFS_ERROR_UNSUPPORTED,
                        "the drive does not tell of changes as they happen");
    watch->is_scanned = true;
    return VFS_OK;
}

void scan_await_turn(Watcher *watcher, Node *node)
{
    node->due_ns = kernel_tick() + SHORTEST_ROUND_NS;
    queue_move(node, &watcher->scanned);
}

void scan_give_turns(Watcher *watcher)
{
    if (!watcher->scanned.first)
        return;
    int64_t now_ns = kernel_tick();
    while (watcher->scanned_until_ns < now_ns) {
        Node *node = watcher->scanned.first;
        if (!node || node->due_ns > now_ns) {
            watcher->scanned_until_ns = now_ns; /* idle time is not saved up */
            return;
        }
        node_suspect(watcher, node, DOUBT_EVENTS_LOST);
        watcher->scanned_until_ns += TURN_NS;
    }
}

/* Nothing says whether a file has a writer, so it counts as done once two looks find it alike. */
bool scan_hold_if_changing(Watcher *watcher, Node *node, const Sight *sight)
{
    if (sight->kind != VFS_KIND_FILE || node->watch->is_quiet)
        return false;
    uint64_t stamp = file_stamp(&sight->attributes);
    if (stamp == node->held_state || file_version(&sight->attributes) == node->version)
        return false;
    node->held_state = stamp;
    node_hold(watcher, node, true);
    return true;
}
