/* libarchive converts names to the thread's character set. They fail to convert to ASCII and so
 * stay as stored, where UTF-8 would compose them. So the thread adopts the locale "C" for a while.
 * The process's is never changed. */
#include "reader.h"

#include <locale.h>

bool charset_start(Reader *reader)
{
    reader->locale = newlocale(LC_CTYPE_MASK, "C", NULL);
    return reader->locale != NULL;
}

void charset_stop(Reader *reader)
{
    if (reader->locale)
        freelocale(reader->locale);
}

int charset_read_header(Reader *reader)
{
    locale_t previous = uselocale(reader->locale);
    int result = archive_read_next_header(reader->library, &reader->entry);
    uselocale(previous);
    return result;
}

EntryNames charset_names(struct archive_entry *entry)
{
    return (EntryNames){.path = archive_entry_pathname(entry),
                        .hard_link = archive_entry_hardlink(entry),
                        .symbolic_link = archive_entry_symlink(entry)};
}
