#include "ledger.h"

#define PAGE_ENTRIES 64

typedef struct LedgerPage {
    _Atomic(EntryNotes *) notes; /* NULL until one of them is needed */
} LedgerPage;

VfsStatus ledger_start(Ledger *ledger, const VfsHost *host, size_t capacity)
{
    size_t page_count = capacity / PAGE_ENTRIES + 1;
    ledger->pages = vfs_allocate_zeroed(host, page_count, sizeof *ledger->pages);
    if (!ledger->pages)
        return VFS_ERROR_NO_MEMORY;
    ledger->host = host;
    ledger->page_count = page_count;
    return VFS_OK;
}

void ledger_free(Ledger *ledger)
{
    const VfsHost *host = ledger->host;
    if (!host)
        return;
    for (size_t i = 0; i < ledger->page_count; i++) {
        EntryNotes *page = ledger->pages[i].notes;
        for (size_t j = 0; page && j < PAGE_ENTRIES; j++)
            marks_free(page[j].marks, host);
        host->release(host, page);
    }
    host->release(host, ledger->pages);
}

const EntryNotes *ledger_find(const Ledger *ledger, size_t number)
{
    static const EntryNotes blank;
    const EntryNotes *page = ledger->pages[number / PAGE_ENTRIES].notes;
    return page ? &page[number % PAGE_ENTRIES] : &blank;
}

EntryNotes *ledger_make(const Ledger *ledger, size_t number)
{
    _Atomic(EntryNotes *) *slot = &ledger->pages[number / PAGE_ENTRIES].notes;
    if (!*slot) {
        EntryNotes *page = vfs_allocate_zeroed(ledger->host, PAGE_ENTRIES, sizeof *page);
        if (!page)
            return NULL;
        EntryNotes *none = NULL;
        if (!atomic_compare_exchange_strong(slot, &none, page))
            ledger->host->release(ledger->host, page);
    }
    return &(*slot)[number % PAGE_ENTRIES];
}
