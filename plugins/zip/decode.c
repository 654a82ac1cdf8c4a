/* From an entry's packed bytes to its content, and the check of that content as a whole. */
#include "entry.h"

#include <stdio.h>

#define MOST_AT_ONCE_BYTES ((size_t)256 << 20) /* of packed data, which all has to be in memory */

/* ---- Faults ---- */

/* With no memory for the note, a later read finds the fault for itself. */
static void note_fault(const ZipEntry *entry, Fault fault)
{
    EntryNotes *notes = ledger_make(entry->ledger, entry->number);
    Fault none = FAULT_NONE;
    if (notes)
        atomic_compare_exchange_strong(&notes->fault, &none, fault);
}

static VfsStatus report_fault(const ZipEntry *entry, Fault fault)
{
    return vfs_fail(entry->host, VFS_ERROR_DAMAGED, "the entry is damaged: %s",
                    fault == FAULT_BAD_CRC ? "it fails its CRC checksum"
                                           : "an earlier read of it failed");
}

VfsStatus entry_recall_fault(const ZipEntry *entry)
{
    Fault fault = entry_notes(entry)->fault;
    return fault == FAULT_NONE ? VFS_OK : report_fault(entry, fault);
}

/* Data that runs on past a size that has wrapped looks like damage to the decoder. */
static VfsStatus rule_out_wrapping(ZipEntry *entry)
{
    const VfsHost *host = entry->host;
    char damage[512];
    (void)snprintf(damage, sizeof damage, "%s", host->error_text(VFS_ERROR_DAMAGED));
    host->lock(entry->lock);
    VfsStatus status = size_confirm(entry);
    host->unlock(entry->lock);
    return status == VFS_OK ? vfs_fail(host, VFS_ERROR_DAMAGED, "%s", damage) : status;
}

VfsStatus entry_note_result(ZipEntry *entry, VfsStatus status)
{
    if (status == VFS_ERROR_DAMAGED && entry->size_may_wrap &&
        entry_notes(entry)->fault == FAULT_NONE)
        status = rule_out_wrapping(entry);
    if (status != VFS_ERROR_DAMAGED)
        return status;
    note_fault(entry, FAULT_BAD_DATA);
    /* One wrong ZipCrypto password in about 128 gets past its check. */
    if (entry->packed.is_encrypted && !entry->packed.cipher)
        return vfs_explain(entry->host, status, "the password is wrong, or else");
    return status;
}

VfsStatus entry_check(ZipEntry *entry, uint32_t crc)
{
    VfsStatus status = packed_authenticate(&entry->packed);
    if (status != VFS_OK || !entry->has_crc || crc == entry->crc)
        return status;
    note_fault(entry, FAULT_BAD_CRC);
    return report_fault(entry, FAULT_BAD_CRC);
}

/* ---- Decoding ---- */

VfsStatus entry_decode_part(ZipEntry *entry, uint64_t offset, void *buffer, size_t size)
{
    const VfsMethod *method = entry->method;
    if (!method)
        return packed_fetch(&entry->packed, offset, buffer, size);
    if (!entry->reader) {
        VfsMethodInput input = {packed_fetch, &entry->packed, entry->packed.size, entry->size};
        VfsStatus status = method->open(method, entry->host, &input, &entry->reader);
        if (status != VFS_OK)
            return status;
    }
    size_t got = 0;
    return method->read(entry->reader, offset, buffer, size, &got);
}

void entry_start_afresh(ZipEntry *entry)
{
    packed_restart_authentication(&entry->packed);
    if (entry->reader) {
        entry->method->close(entry->reader);
        entry->reader = NULL;
    }
}

/* Packed bytes that far outnumber the entry's own are likely a lie, and not worth memory. */
static bool decodes_at_once(const ZipEntry *entry)
{
    uint64_t packed_bytes = entry->packed.size;
    if (!entry->method)
        return entry->is_kept;
    return packed_bytes <= MOST_AT_ONCE_BYTES &&
           packed_bytes / 2 <= entry->size + SMALL_ENTRY_BYTES;
}

bool entry_decodes_whole_unlocked(const ZipEntry *entry)
{
    return !entry->packed.is_encrypted && (!entry->method || decodes_at_once(entry));
}

static VfsStatus decode_at_once(ZipEntry *entry, void *out)
{
    Decoder *decoder = NULL;
    const uint8_t *packed = NULL;
    VfsStatus status =
        decoder_borrow(entry->toolbox, entry->tool, (size_t)entry->packed.extent.size, &decoder);
    if (status == VFS_OK)
        status = packed_fetch_all(&entry->packed, decoder->buffer, &packed);
    if (status == VFS_OK && entry->method)
        status = entry->method->decode(decoder->context, packed, (size_t)entry->packed.size, out,
                                       (size_t)entry->size);
    else if (status == VFS_OK)
        memcpy(out, packed, (size_t)entry->size);
    decoder_return(entry->toolbox, decoder);
    return status;
}

VfsStatus entry_decode_whole(ZipEntry *entry, void *out)
{
    if (entry->packed.cipher)
        entry_start_afresh(entry);
    if (decodes_at_once(entry))
        return decode_at_once(entry, out);
    entry_expect(entry, 0, entry->size); /* so that a server sends header and data together */
    return entry_decode_part(entry, 0, out, (size_t)entry->size);
}
