/* Decoding in order, for a file with no index.
 *
 * The window holds a whole member, checked before any of it is handed out. A member too large for
 * that can only be checked at its end, so the last byte decoded is always held back: no reader gets
 * a member's last byte unless all of it was sound. Going back restarts at an earlier member, or
 * at a snapshot of the decoder within a large one. stream_checks.c guards the rest of such a
 * member.
 *
 * A zip's entry is checked as a whole by the archive, so all its members are treated as large. */
#include "stream.h"
#include "vfs_sorted.h"

#include <inttypes.h>

#define FIRST_WINDOW_BYTES ((size_t)64 << 10)
#define MOST_WINDOW_BYTES (VFS_MAX_BLOCK_BYTES + 1)
/* Within a large member a small window stays in the cache, and a read this large needs none. */
#define RUNNING_WINDOW_BYTES ((size_t)128 << 10)
#define DIRECT_BYTES ((size_t)32 << 10)
#define CHECKPOINT_SPACING_BYTES ((uint64_t)256 << 10)

typedef struct StreamSequence {
    bool is_lost; /* after a failure, until a restart */
    bool in_member;
    bool at_end;
    StreamTally tally;
    uint64_t member_packed_offset; /* these three hold while the tally awaits a closing */
    uint64_t member_raw_offset;
    uint8_t ending[VFS_STREAM_ENDING_BYTES]; /* the last that the decoder has taken */

    uint64_t window_offset;
    size_t window_bytes; /* while `in_member`, the last is held back */
    size_t window_capacity;
    uint8_t *window;
} StreamSequence;

static VfsStatus add_checkpoint(VfsStreamFile *file, StreamCheckpoint checkpoint)
{
    if (!VFS_RESERVE(file->host, file->checkpoints, file->checkpoint_capacity,
                     file->checkpoint_count + 1))
        return VFS_ERROR_NO_MEMORY;
    file->checkpoints[file->checkpoint_count++] = checkpoint;
    return VFS_OK;
}

const StreamCheckpoint *vfs_sequence_checkpoint_at(const VfsStreamFile *file, uint64_t offset)
{
    size_t count =
        vfs_sorted_count_up_to(file->checkpoints, file->checkpoint_count, sizeof(StreamCheckpoint),
                               offsetof(StreamCheckpoint, raw_offset), offset);
    return &file->checkpoints[count - 1];
}

VfsStatus vfs_sequence_open(VfsStreamFile *file)
{
    VfsStatus status = add_checkpoint(file, (StreamCheckpoint){0});
    if (status == VFS_OK)
        status = vfs_input_open(file);
    if (status == VFS_OK)
        status = vfs_spares_take(file, &file->decoder);
    if (status != VFS_OK)
        return status;
    StreamSequence *sequence = file->sequence = vfs_allocate(file->host, sizeof *sequence);
    if (!sequence) {
        vfs_spares_give(file, file->decoder);
        return VFS_ERROR_NO_MEMORY;
    }
    *sequence = (StreamSequence){.is_lost = true};
    return VFS_OK;
}

void vfs_sequence_reset(VfsStreamFile *file)
{
    vfs_snapshots_drop(file, 0, UINT64_MAX);
    file->checkpoint_count = 1;
    file->sequence->is_lost = true;
    file->checks.checked_bytes = 0;
    file->checks.decoded_bytes = 0;
    vfs_input_seek(file, 0);
}

void vfs_sequence_close(VfsStreamFile *file)
{
    vfs_input_close(file);
    file->host->release(file->host, file->checkpoints);
    if (!file->sequence)
        return;
    vfs_snapshots_drop(file, 0, UINT64_MAX);
    file->host->release(file->host, file->snapshots.items);
    vfs_spares_give(file, file->decoder);
    file->host->release(file->host, file->sequence->window);
    file->host->release(file->host, file->sequence);
}

static VfsStatus wrong_size(const VfsStreamFile *file, const char *how)
{
    return vfs_fail(file->host, VFS_ERROR_DAMAGED,
                    "the %s data is damaged: it is %s than the stated %" PRIu64 " bytes",
                    file->format->file_kind, how, file->size);
}

/* Passes what is left of the file, so that a check below still comes to its end. */
static VfsStatus skip_rest(VfsStreamFile *file)
{
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && file->in.left > 0) {
        vfs_take_bytes(&file->in, file->in.left);
        status = vfs_input_want(file, 1);
    }
    return status;
}

/* Nothing tells such bytes from members whose start is lost, so to pass them in silence could give
 * a shorter file. */
static VfsStatus meet_other_bytes(VfsStreamFile *file, uint64_t packed_offset)
{
    if (file->method || file->sequence->tally.awaits_closing)
        return vfs_stream_decoder_error(file, VFS_ERROR_DAMAGED);
    if (packed_offset == 0 && !file->format->probe)
        return vfs_fail(file->host, VFS_ERROR_FORMAT,
                        "it is not %s data: it starts with other bytes", file->format->file_kind);
    if (file->ignores_trailing_bytes)
        return skip_rest(file);
    return vfs_fail(file->host, VFS_ERROR_FORMAT,
                    "other bytes follow the %s data, from byte %" PRIu64
                    " on; if they are no part of it, set %s.trailing_bytes = ignore",
                    file->format->file_kind, packed_offset, file->instance);
}

/* Zeroes may end any format: bsdtar fills its last record with them. */
static VfsStatus skip_padding(VfsStreamFile *file)
{
    uint64_t start = vfs_input_offset(file);
    VfsStatus status = vfs_input_want(file, VFS_STREAM_HEAD_BYTES);
    if (file->sequence->tally.awaits_closing)
        return status;
    while (status == VFS_OK && file->in.left > 0 && file->in.next[0] == 0) {
        vfs_take_u8(&file->in);
        status = vfs_input_want(file, VFS_STREAM_HEAD_BYTES);
    }
    bool is_between_members = vfs_input_offset(file) > start && file->in.left > 0;
    if (status == VFS_OK && is_between_members && !file->format->allows_padding)
        return meet_other_bytes(file, start);
    return status;
}

static VfsStatus end_file(VfsStreamFile *file, uint64_t size)
{
    if (file->sequence->tally.awaits_closing || (file->size_is_known && file->size != size))
        return vfs_stream_truncated(file);
    file->sequence->at_end = true;
    file->size_is_known = true;
    file->size = size;
    file->checks.checked_bytes = STREAM_ALL;
    return VFS_OK;
}

/* After a member: finds the next one, or the end of the file. `offset` is the content's so far. */
static VfsStatus find_member(VfsStreamFile *file, uint64_t offset)
{
    StreamSequence *sequence = file->sequence;
    StreamChecks *checks = &file->checks;
    if (file->method && offset == file->size)
        return end_file(file, offset);
    VfsStatus status = skip_padding(file);
    if (status != VFS_OK)
        return status;
    if (file->method && (file->in.left == 0 || !file->method->joins_members))
        return wrong_size(file, "shorter");
    if (file->in.left == 0)
        return end_file(file, offset);

    /* Blocks of ours that follow a lost one are sound but misplaced, which only the footer shows.
     */
    if (!sequence->tally.awaits_closing && !checks->waits_for_end && offset > checks->checked_bytes)
        checks->checked_bytes = offset;
    if (offset <
        file->checkpoints[file->checkpoint_count - 1].raw_offset + CHECKPOINT_SPACING_BYTES)
        return VFS_OK;
    return add_checkpoint(file, (StreamCheckpoint){.packed_offset = vfs_input_offset(file),
                                                   .raw_offset = offset,
                                                   .tally = sequence->tally});
}

static VfsStatus begin_decoder(VfsStreamFile *file)
{
    if (file->method && file->method->begin)
        return file->method->begin(file->decoder, &file->in, file->size);
    return file->format->begin(file->decoder, file->in.next, file->in.left);
}

/* Starts the decoder on the next member, or else passes what is no member of the content. */
static VfsStatus begin_member(VfsStreamFile *file, uint64_t offset)
{
    StreamSequence *sequence = file->sequence;
    const VfsStreamFormat *format = file->format;
    bool has_passed = false;
    VfsStatus status = format->carrier && !file->method
                           ? vfs_index_pass_marker(file, &sequence->tally, &has_passed)
                           : vfs_input_want(file, VFS_STREAM_HEAD_BYTES);
    if (status != VFS_OK || has_passed)
        return status;
    if (format->encode_step && vfs_input_offset(file) > 0)
        return meet_other_bytes(file, vfs_input_offset(file));
    status = begin_decoder(file);
    if (file->in.overrun)
        return vfs_stream_truncated(file);
    if (status == VFS_ERROR_FORMAT)
        return meet_other_bytes(file, vfs_input_offset(file));
    if (format->lacks_checksum && format->lacks_checksum(file->in.next, file->in.left))
        file->checks.lacks_checksum = true;
    sequence->in_member = true;
    sequence->member_packed_offset = vfs_input_offset(file);
    sequence->member_raw_offset = offset;
    return vfs_stream_decoder_error(file, status);
}

static void end_member(const VfsStreamFile *file, uint64_t offset)
{
    StreamSequence *sequence = file->sequence;
    sequence->in_member = false;
    if (sequence->tally.awaits_closing && offset > sequence->member_raw_offset)
        vfs_index_tally_block(&sequence->tally,
                              vfs_input_offset(file) - sequence->member_packed_offset,
                              vfs_index_mark(sequence->ending));
}

static void keep_ending(StreamSequence *sequence, const uint8_t *taken, size_t size)
{
    size_t new_bytes = vfs_part_size(size, 0, VFS_STREAM_ENDING_BYTES);
    size_t old_bytes = VFS_STREAM_ENDING_BYTES - new_bytes;
    memmove(sequence->ending, sequence->ending + new_bytes, old_bytes);
    memcpy(sequence->ending + old_bytes, taken + size - new_bytes, new_bytes);
}

/* One call of the decoder, which has to get somewhere. */
static VfsStatus step(VfsStreamFile *file, VfsStreamBuffers *buffers)
{
    VfsStatus status = vfs_input_want(file, 1);
    if (status != VFS_OK)
        return status;
    buffers->in = file->in.next;
    buffers->in_left = file->in.left;
    size_t before = buffers->in_left + buffers->out_left;
    status = file->format->step(file->decoder, buffers);
    if (file->sequence->tally.awaits_closing)
        keep_ending(file->sequence, file->in.next, file->in.left - buffers->in_left);
    file->in = vfs_reader(buffers->in, buffers->in_left);
    if (status != VFS_OK || buffers->member_ended || buffers->in_left + buffers->out_left < before)
        return vfs_stream_decoder_error(file, status);
    return buffers->in_left == 0 ? vfs_stream_truncated(file)
                                 : vfs_stream_decoder_error(file, VFS_ERROR_DAMAGED);
}

/* Decodes until `out` is full or the member ends. `offset` is that of `out` in the content. */
static VfsStatus decode(VfsStreamFile *file, uint64_t offset, uint8_t *out, size_t size,
                        size_t *made)
{
    StreamSequence *sequence = file->sequence;
    /* A snapshot can only be taken between two steps. */
    size_t step_bytes = file->format->copying ? RUNNING_WINDOW_BYTES : SIZE_MAX;
    VfsStreamBuffers buffers = {.out = out};
    VfsStatus status = sequence->in_member ? VFS_OK : begin_member(file, offset);
    for (*made = 0; status == VFS_OK && *made < size && sequence->in_member;) {
        buffers.out_left = vfs_part_size(size, *made, step_bytes);
        status = step(file, &buffers);
        *made = (size_t)(buffers.out - out);
        if (status != VFS_OK)
            break;
        if (file->size_is_known && offset + *made > file->size)
            status = wrong_size(file, "longer");
        else if (buffers.member_ended)
            end_member(file, offset + *made);
        else if (*made > 0 && !sequence->tally.awaits_closing)
            status =
                vfs_snapshots_offer(file, (StreamSnapshot){.packed_offset = vfs_input_offset(file),
                                                           .raw_offset = offset + *made,
                                                           .last_byte = out[*made - 1]});
    }
    if (offset + *made > file->checks.decoded_bytes)
        file->checks.decoded_bytes = offset + *made;
    if (status != VFS_OK || sequence->in_member)
        return status;
    return find_member(file, offset + *made);
}

/* Moves the window on, past all that it has handed out. */
static void empty_window(StreamSequence *sequence)
{
    size_t passed = sequence->window_bytes - sequence->in_member;
    if (sequence->in_member)
        sequence->window[0] = sequence->window[passed];
    sequence->window_offset += passed;
    sequence->window_bytes -= passed;
}

static VfsStatus fill_window(VfsStreamFile *file, size_t most_bytes)
{
    StreamSequence *sequence = file->sequence;
    VfsStatus status;
    do {
        size_t used = sequence->window_bytes;
        if (!VFS_RESERVE(file->host, sequence->window, sequence->window_capacity,
                         used + FIRST_WINDOW_BYTES))
            return VFS_ERROR_NO_MEMORY;
        size_t made = 0;
        status = decode(file, sequence->window_offset + used, sequence->window + used,
                        vfs_part_size(most_bytes, used, sequence->window_capacity - used), &made);
        sequence->window_bytes += made;
    } while (status == VFS_OK && sequence->in_member && sequence->window_bytes < most_bytes);
    return status;
}

/* Fills the window from the start of a member, with all of it if it fits. */
static VfsStatus fill_with_member(VfsStreamFile *file)
{
    StreamSequence *sequence = file->sequence;
    VfsStatus status = fill_window(file, MOST_WINDOW_BYTES);
    /* Our own blocks all fit the window, so one that does not has been swollen by damage. */
    if (status == VFS_OK && sequence->in_member && sequence->tally.awaits_closing)
        status = vfs_stream_decoder_error(file, VFS_ERROR_DAMAGED);
    /* Restarting within a member that fits would get round its check. */
    if (status != VFS_OK || !sequence->in_member)
        vfs_snapshots_drop(file, sequence->window_offset,
                           sequence->window_offset + sequence->window_bytes);
    return status;
}

static void restart(VfsStreamFile *file, uint64_t packed_offset, uint64_t raw_offset)
{
    StreamSequence *sequence = file->sequence;
    vfs_input_seek(file, packed_offset);
    sequence->is_lost = sequence->in_member = sequence->at_end = false;
    sequence->tally = (StreamTally){0};
    sequence->window_bytes = 0;
    sequence->window_offset = raw_offset;
}

/* Restarts at the last checkpoint or snapshot up to `offset`, if the decoder is past `offset` or
 * has not come that far. */
static VfsStatus go_towards(VfsStreamFile *file, uint64_t offset)
{
    StreamSequence *sequence = file->sequence;
    bool goes_back = !sequence->is_lost && offset < sequence->window_offset;
    bool can_go_on = !sequence->is_lost && !goes_back;
    const StreamCheckpoint *checkpoint = vfs_sequence_checkpoint_at(file, offset);
    const StreamSnapshot *snapshot = vfs_snapshots_find(file, offset);
    if (snapshot && snapshot->raw_offset <= checkpoint->raw_offset)
        snapshot = NULL;
    if (can_go_on && (snapshot ? snapshot->raw_offset : checkpoint->raw_offset) <=
                         sequence->window_offset + sequence->window_bytes)
        return VFS_OK;
    file->snapshots.are_in_demand |= goes_back && offset > 0;
    if (!snapshot) {
        restart(file, checkpoint->packed_offset, checkpoint->raw_offset);
        sequence->tally = checkpoint->tally;
        return VFS_OK;
    }
    restart(file, snapshot->packed_offset, snapshot->raw_offset - 1);
    sequence->in_member = true;
    sequence->window[sequence->window_bytes++] = snapshot->last_byte;
    return file->format->copying->restore(file->decoder, snapshot->copy);
}

static VfsStatus read_directly(VfsStreamFile *file, uint8_t *buffer, size_t size, size_t *got)
{
    StreamSequence *sequence = file->sequence;
    buffer[0] = sequence->window[0];
    VfsStatus status = decode(file, sequence->window_offset + 1, buffer + 1, size - 1, got);
    sequence->window_offset += ++*got;
    sequence->window_bytes = 0;
    return status == VFS_OK && sequence->in_member ? fill_window(file, 1) : status;
}

/* Fills the window, which has been emptied. */
static VfsStatus refill_window(VfsStreamFile *file)
{
    if (file->sequence->in_member || file->method)
        return fill_window(file, RUNNING_WINDOW_BYTES);
    return fill_with_member(file);
}

static VfsStatus read_some(VfsStreamFile *file, uint64_t offset, uint8_t *buffer, size_t size,
                           size_t *got)
{
    StreamSequence *sequence = file->sequence;
    VfsStatus status = go_towards(file, offset);
    while (status == VFS_OK) {
        *got = vfs_part_size(sequence->window_bytes - sequence->in_member,
                             offset - sequence->window_offset, size);
        if (*got > 0)
            memcpy(buffer, sequence->window + (offset - sequence->window_offset), *got);
        if (*got > 0 || sequence->at_end)
            break;
        empty_window(sequence);
        if (sequence->in_member && offset == sequence->window_offset && size >= DIRECT_BYTES)
            return read_directly(file, buffer, size, got);
        status = refill_window(file);
    }
    return status;
}

VfsStatus vfs_sequence_read(VfsStreamFile *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got)
{
    *got = 0;
    for (size_t part = 1; part > 0 && *got < size; *got += part) {
        VfsStatus status =
            read_some(file, offset + *got, (uint8_t *)buffer + *got, size - *got, &part);
        file->sequence->is_lost = status != VFS_OK;
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

VfsStatus vfs_sequence_decode_on(VfsStreamFile *file)
{
    VfsStatus status = go_towards(file, file->checks.decoded_bytes);
    if (status == VFS_OK) {
        empty_window(file->sequence);
        status = refill_window(file);
    }
    file->sequence->is_lost = status != VFS_OK;
    return status;
}

VfsStatus vfs_sequence_measure(VfsStreamFile *file)
{
    uint8_t unused;
    size_t got = 0;
    return vfs_sequence_read(file, INT64_MAX, &unused, 1, &got);
}
