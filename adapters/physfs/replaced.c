/* A full pak can name others that it replaces, so that one new file switches a game to a new
 * version. As in the tree, those show nothing while they share its mount point, and one that is
 * itself replaced has no say. */
#include "archive.h"

static Archive *replacers;

static bool replaces(Archive *replacer, Archive *other)
{
    return strcmp(replacer->point, other->point) == 0 && names_as_replaced(replacer, other);
}

static bool is_named(Archive *archive)
{
    for (Archive *each = replacers; each; each = each->next_replacer) {
        if (replaces(each, archive))
            return true;
    }
    return false;
}

static void settle_archive(Archive *archive)
{
    Archive *replacer = replacers;
    while (replacer && (!replaces(replacer, archive) || is_named(replacer)))
        replacer = replacer->next_replacer;
    if (archive->is_replaced == (replacer != NULL))
        return;
    /* A later patch may have joined its folder, and has to find the new pak instead. */
    patches_separate(archive);
    send_home(archive);
    archive->is_replaced = replacer != NULL;
}

static void settle_all(void)
{
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        Archive *archive = archive_of(mount);
        if (archive && archive->is_pak)
            settle_archive(archive);
    }
}

void replaced_add(Archive *added)
{
    if (!added->replaces_others) {
        settle_archive(added);
        return;
    }
    added->next_replacer = replacers;
    replacers = added;
    settle_all();
}

void replaced_remove(const Archive *removed)
{
    Archive **link = &replacers;
    while (*link && *link != removed)
        link = &(*link)->next_replacer;
    if (!*link)
        return;
    *link = removed->next_replacer;
    settle_all();
}
