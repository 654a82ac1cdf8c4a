/* The list of archive types: those that libvfs reads, and the game's own archivers. */
#include "drop_in.h"

typedef struct Registered {
    struct Registered *next;
    PHYSFS_Archiver archiver; /* with no functions for a type that libvfs reads */
    char texts[];             /* those of `archiver.info` */
} Registered;

static Registered *registered;
static const PHYSFS_ArchiveInfo **type_list;

static const char *keep_text(char **end, const char *text)
{
    char *copy = *end;
    size_t bytes = strlen(text) + 1;
    memcpy(copy, text, bytes);
    *end = copy + bytes;
    return copy;
}

/* The newest comes first. */
static void fill_type_list(void)
{
    size_t count = 0;
    for (const Registered *entry = registered; entry; entry = entry->next)
        type_list[count++] = &entry->archiver.info;
    type_list[count] = NULL;
}

static bool add_archiver(const PHYSFS_Archiver *archiver)
{
    const PHYSFS_ArchiveInfo *given = &archiver->info;
    size_t count = 0;
    for (const Registered *entry = registered; entry; entry = entry->next)
        count++;
    size_t text_bytes = strlen(given->extension) + strlen(given->description) +
                        strlen(given->author) + strlen(given->url) + 4;
    Registered *entry = allocate(sizeof *entry + text_bytes);
    const PHYSFS_ArchiveInfo **longer_list = allocate((count + 2) * sizeof(void *));
    if (!entry || !longer_list) {
        release(entry);
        release(longer_list);
        return false;
    }

    char *end = entry->texts;
    entry->archiver = *archiver;
    entry->archiver.info.extension = keep_text(&end, given->extension);
    entry->archiver.info.description = keep_text(&end, given->description);
    entry->archiver.info.author = keep_text(&end, given->author);
    entry->archiver.info.url = keep_text(&end, given->url);
    entry->next = registered;
    registered = entry;

    release(type_list);
    type_list = longer_list;
    fill_type_list();
    return true;
}

bool archivers_start(void)
{
    static const char *const types[][2] = {
        {"GRP", "Build archive"}, {"HOG", "Descent archive"}, {"MVL", "Descent movies"},
        {"SLB", "I-War archive"}, {"VDF", "Gothic archive"},  {"VFS", "libvfs pak"},
        {"WAD", "Doom archive"},  {"PAK", "Quake archive"},   {"ISO", "ISO 9660 image"},
        {"7Z", "7-Zip archive"},  {"ZIP", "Zip archive"},
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        PHYSFS_Archiver archiver = {.info = {types[i][0], types[i][1], "libvfs", "", false}};
        if (!add_archiver(&archiver))
            return false;
    }
    return true;
}

void archivers_stop(void)
{
    while (registered) {
        Registered *entry = registered;
        registered = entry->next;
        release(entry);
    }
    release(type_list);
    type_list = NULL;
}

const PHYSFS_ArchiveInfo **PHYSFS_supportedArchiveTypes(void)
{
    HOLD_LOCK();
    return check_initialised() ? type_list : NULL;
}

/* The link to its entry, or the NULL at the end of the list. */
static Registered **find_type(const char *extension)
{
    Registered **link = &registered;
    while (*link && PHYSFS_utf8stricmp((*link)->archiver.info.extension, extension) != 0)
        link = &(*link)->next;
    return link;
}

static bool is_complete(const PHYSFS_Archiver *archiver)
{
    const PHYSFS_ArchiveInfo *info = &archiver->info;
    return info->extension && info->description && info->author && info->url &&
           archiver->openArchive && archiver->enumerate && archiver->openRead &&
           archiver->openWrite && archiver->openAppend && archiver->remove && archiver->mkdir &&
           archiver->stat && archiver->closeArchive;
}

int PHYSFS_registerArchiver(const PHYSFS_Archiver *archiver)
{
    HOLD_LOCK();
    if (!check_initialised())
        return false;
    if (archiver && archiver->version != 0)
        return fail(PHYSFS_ERR_UNSUPPORTED);
    if (!archiver || !is_complete(archiver))
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    if (*find_type(archiver->info.extension))
        return fail(PHYSFS_ERR_DUPLICATE);
    return add_archiver(archiver);
}

int PHYSFS_deregisterArchiver(const char *ext)
{
    HOLD_LOCK();
    if (!check_initialised())
        return false;
    if (!ext)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    Registered **link = find_type(ext);
    Registered *entry = *link;
    if (!entry)
        return fail(PHYSFS_ERR_NOT_FOUND);
    for (const Mount *mount = search_path; mount; mount = mount->next) {
        if (mount->archiver == &entry->archiver)
            return fail(PHYSFS_ERR_FILES_STILL_OPEN);
    }
    *link = entry->next;
    release(entry);
    fill_type_list();
    return true;
}

bool has_game_archivers(void)
{
    return registered && registered->archiver.openArchive;
}

static bool offer_by_extension(Mount *mount, PHYSFS_Io *io, bool wants_match)
{
    for (const Registered *entry = registered; entry; entry = entry->next) {
        const PHYSFS_Archiver *archiver = &entry->archiver;
        bool matches = has_extension(mount->name, archiver->info.extension);
        if (!archiver->openArchive || matches != wants_match || !io->seek(io, 0))
            continue;
        int is_claimed = false;
        mount->archiver = archiver;
        mount->archive = archiver->openArchive(io, mount->name, false, &is_claimed);
        if (mount->archive || is_claimed)
            return true;
    }
    return false;
}

bool offer_to_archivers(Mount *mount, PHYSFS_Io *io)
{
    return offer_by_extension(mount, io, true) || offer_by_extension(mount, io, false);
}
