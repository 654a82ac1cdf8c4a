#include "vfs_name_doubts.h"

#include "vfs_catalog.h"

#include <stdio.h>

#define MOST_QUOTED_BYTES 200
#define TEXT_BYTES 640

static void add_doubt(VfsNameDoubts *doubts, VfsReader path, const char *problem)
{
    if (doubts->count++ > 0)
        return;
    (void)snprintf(doubts->first, sizeof doubts->first, "the name \"%.*s\" %s",
                   (int)vfs_part_size(path.left, 0, MOST_QUOTED_BYTES), (const char *)path.next,
                   problem);
}

/* In Shift JIS, GBK and Big5, the second byte of a letter may equal a backslash. */
static bool may_be_split(VfsReader stored)
{
    for (size_t i = 1; i < stored.left; i++)
        if (stored.next[i] == '\\' && stored.next[i - 1] >= 0x80)
            return true;
    return false;
}

void vfs_doubts_examine(VfsNameDoubts *doubts, const VfsEncoding *encoding, VfsNameReading reading,
                        VfsReader stored, VfsReader path)
{
    doubts->foreign_count++;
    if (reading != VFS_NAME_BY_DEFAULT)
        return;
    if (encoding)
        add_doubt(doubts, path, "is neither UTF-8 nor in the encoding that is set");
    else if (may_be_split(stored))
        add_doubt(doubts, path, "is not UTF-8, and may have been split in the middle of a letter");
}

void vfs_doubts_add_hidden(VfsNameDoubts *doubts, VfsReader path)
{
    add_doubt(doubts, path, "is what two different names turn into, so one hides the other");
}

/* What is wrong, and the way out. */
static void tell(const VfsNameDoubts *doubts, const VfsLayer *layer, char text[TEXT_BYTES])
{
    const char *encoding = layer->host->option(layer, "encoding");
    char others[48] = "";
    if (doubts->count > 1)
        (void)snprintf(others, sizeof others, " (and %zu more in doubt)", doubts->count - 1);
    if (encoding && encoding[0])
        (void)snprintf(text, TEXT_BYTES, "%s%s; is %s.encoding = %s right for this archive?",
                       doubts->first, others, layer->name, encoding);
    else
        (void)snprintf(
            text, TEXT_BYTES,
            "%s%s; set %s.encoding to the encoding of the archive's names, such as cp932 "
            "(Japanese), or cp936 or cp950 (Chinese)",
            doubts->first, others, layer->name);
}

void vfs_doubts_log(const VfsNameDoubts *doubts, const VfsLayer *layer)
{
    if (doubts->count == 0)
        return;
    char text[TEXT_BYTES];
    char line[VFS_MAX_PATH_BYTES + TEXT_BYTES];
    tell(doubts, layer, text);
    (void)snprintf(line, sizeof line, "in %s: %s", layer->location, text);
    layer->host->log(layer->host, line);
}

VfsStatus vfs_doubts_verify(const VfsNameDoubts *doubts, const VfsLayer *layer)
{
    if (doubts->count == 0)
        return VFS_OK;
    char text[TEXT_BYTES];
    tell(doubts, layer, text);
    return vfs_fail(layer->host, VFS_ERROR_BAD_PATH, "%s", text);
}

void vfs_doubts_describe(const VfsNameDoubts *doubts, VfsFactFunction *fact, void *context)
{
    if (doubts->foreign_count > 0)
        vfs_tell_number(fact, context, "names not in UTF-8", doubts->foreign_count);
}
