/* Copies of a decoder to restart from, spread over what has been decoded so far.
 *
 * A reader that only goes forwards gets few. Their number is bounded: when it is reached, they are
 * thinned out to twice the spacing. */
#include "stream.h"
#include "vfs_sorted.h"

#define MOST_SNAPSHOTS 128
#define CLOSEST_SPACING_BYTES ((uint64_t)256 << 10)
#define IDLE_SPACING_BYTES ((uint64_t)1 << 20)

/* How many lie at or before `offset`. */
static size_t count_up_to(const StreamSnapshots *snapshots, uint64_t offset)
{
    return vfs_sorted_count_up_to(snapshots->items, snapshots->count, sizeof(StreamSnapshot),
                                  offsetof(StreamSnapshot, raw_offset), offset);
}

const StreamSnapshot *vfs_snapshots_find(const VfsStreamFile *file, uint64_t offset)
{
    size_t count = count_up_to(&file->snapshots, offset);
    return count > 0 ? &file->snapshots.items[count - 1] : NULL;
}

static uint64_t spacing_bytes(const StreamSnapshots *snapshots)
{
    uint64_t bytes = CLOSEST_SPACING_BYTES << snapshots->thinnings;
    return snapshots->are_in_demand || bytes > IDLE_SPACING_BYTES ? bytes : IDLE_SPACING_BYTES;
}

static void thin_out(VfsStreamFile *file)
{
    StreamSnapshots *snapshots = &file->snapshots;
    snapshots->thinnings++;
    size_t kept = 0;
    uint64_t previous = 0;
    for (size_t i = 0; i < snapshots->count; i++) {
        StreamSnapshot snapshot = snapshots->items[i];
        if (snapshot.raw_offset - previous < spacing_bytes(snapshots)) {
            file->format->copying->discard(file->host, snapshot.copy);
        } else {
            snapshots->items[kept++] = snapshot;
            previous = snapshot.raw_offset;
        }
    }
    snapshots->count = kept;
}

static bool is_wanted(const VfsStreamFile *file, uint64_t offset)
{
    const StreamSnapshots *snapshots = &file->snapshots;
    uint64_t spacing = spacing_bytes(snapshots);
    size_t next = count_up_to(snapshots, offset);
    return offset - vfs_sequence_checkpoint_at(file, offset)->raw_offset >= spacing &&
           (next == 0 || offset - snapshots->items[next - 1].raw_offset >= spacing) &&
           (next == snapshots->count || snapshots->items[next].raw_offset - offset >= spacing / 2);
}

VfsStatus vfs_snapshots_offer(VfsStreamFile *file, StreamSnapshot place)
{
    const VfsHost *host = file->host;
    StreamSnapshots *snapshots = &file->snapshots;
    if (!file->format->copying || snapshots->are_off || !is_wanted(file, place.raw_offset))
        return VFS_OK;
    while (snapshots->count == MOST_SNAPSHOTS)
        thin_out(file);
    if (!VFS_RESERVE(host, snapshots->items, snapshots->capacity, snapshots->count + 1))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = file->format->copying->save(host, file->decoder, &place.copy);
    if (status != VFS_OK)
        return status;
    size_t at = count_up_to(snapshots, place.raw_offset);
    StreamSnapshot *items = snapshots->items;
    memmove(items + at + 1, items + at, (snapshots->count++ - at) * sizeof place);
    items[at] = place;
    return VFS_OK;
}

void vfs_snapshots_drop(VfsStreamFile *file, uint64_t start, uint64_t end)
{
    StreamSnapshots *snapshots = &file->snapshots;
    size_t kept = 0;
    for (size_t i = 0; i < snapshots->count; i++) {
        StreamSnapshot snapshot = snapshots->items[i];
        if (snapshot.raw_offset > start && snapshot.raw_offset <= end)
            file->format->copying->discard(file->host, snapshot.copy);
        else
            snapshots->items[kept++] = snapshot;
    }
    snapshots->count = kept;
}
