/* On Windows libarchive would pass names through a code page, which loses most characters. So it is
 * told that they are UTF-8, and asked for them as that. */
#include "reader.h"

bool charset_start(Reader *reader)
{
    return archive_read_set_format_option(reader->library, "tar", "hdrcharset", "UTF-8") ==
           ARCHIVE_OK;
}

void charset_stop(Reader *reader)
{
    (void)reader;
}

int charset_read_header(Reader *reader)
{
    return archive_read_next_header(reader->library, &reader->entry);
}

EntryNames charset_names(struct archive_entry *entry)
{
    return (EntryNames){.path = archive_entry_pathname_utf8(entry),
                        .hard_link = archive_entry_hardlink_utf8(entry),
                        .symbolic_link = archive_entry_symlink_utf8(entry)};
}
