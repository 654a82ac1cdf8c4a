/* What reading has shown of a zip's entries, shared by all who open them. Most entries never get a
 * page in it. Any thread may call ledger_find and ledger_make. */
#ifndef VFS_ZIP_LEDGER_H
#define VFS_ZIP_LEDGER_H

#include "crc.h"

#include <stdatomic.h>

typedef enum Fault {
    FAULT_NONE,
    FAULT_BAD_DATA,
    FAULT_BAD_CRC
} Fault;

typedef struct EntryNotes {
    _Atomic(CrcMarks *) marks; /* set once, by a check that passed; the ledger frees them */
    _Atomic uint64_t size;     /* 0 unless it had to be measured */
    _Atomic(Fault) fault;
} EntryNotes;

typedef struct Ledger {
    const VfsHost *host;
    struct LedgerPage *pages;
    size_t page_count;
} Ledger;

/* For entries numbered up to `capacity`. Call ledger_free whatever the result; it also takes a
 * Ledger of zeroes. */
VfsStatus ledger_start(Ledger *ledger, const VfsHost *host, size_t capacity);
void ledger_free(Ledger *ledger);
/* Never NULL. Notes that are made later do not show in what this gave. */
const EntryNotes *ledger_find(const Ledger *ledger, size_t number);
/* NULL when out of memory. */
EntryNotes *ledger_make(const Ledger *ledger, size_t number);

#endif
