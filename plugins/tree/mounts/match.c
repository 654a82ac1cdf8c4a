/* Matches and their sets as objects: making them, holding them and freeing them. */
#include "../sources/sources.h"
#include "vfs_text.h"
#include "vfs_url.h"

#include <string.h>

static const char *origin_of(const Layer *layer)
{
    for (const VfsLayer *named = &layer->public; named; named = named->below)
        if (named->location && named->location[0])
            return named->location;
    return layer->label;
}

Match *match_new(Layer *layer)
{
    Match *match = NEW_WITH_TEXT(layer->vfs, Match, origin, origin_of(layer));
    if (!match) {
        layer_release(layer);
        return NULL;
    }
    vfs_url_redact(match->origin);
    match->references = 1;
    match->layer = layer;
    match->serial = next_serial(tree_of(layer->vfs));
    return match;
}

void match_release(Match *match)
{
    if (!match || atomic_fetch_sub(&match->references, 1) > 1)
        return;
    Vfs *vfs = match->layer->vfs;
    layer_release(match->layer);
    memory_free(vfs, match->keys);
    memory_free(vfs, match->clear_folder);
    memory_free(vfs, match);
}

MatchSet *match_set_new(Vfs *vfs, VfsMount *mount)
{
    MatchSet *set = memory_zeroed(vfs, sizeof *set);
    if (set) {
        set->references = 1;
        set->mount = mount;
        atomic_fetch_add(&mount->references, 1);
    }
    return set;
}

VfsStatus match_set_add(Vfs *vfs, MatchSet *set, Match *match)
{
    if (!match)
        return VFS_ERROR_NO_MEMORY;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    if (!VFS_RESERVE(&vfs->host, set->matches, set->capacity, set->count + 1)) {
        match_release(match);
        return VFS_ERROR_NO_MEMORY;
    }
    set->matches[set->count++] = match;
    stray_note_ending(set, match);
    return VFS_OK;
}

VfsStatus match_set_skip(Vfs *vfs, MatchSet *set, const char *path, VfsStatus status,
                         const char *reason)
{
    char shown[ERROR_TEXT_BYTES];
    vfs_escape(shown, sizeof shown, reason ? reason : error_text(status));
    error_reset();
    size_t path_bytes = strlen(path) + 1;
    size_t reason_bytes = strlen(shown) + 1;
    Skip *skip = memory_zeroed(vfs, sizeof *skip + path_bytes + reason_bytes);
    if (!skip)
        return VFS_ERROR_NO_MEMORY;
    skip->status = status;
    skip->reason = memcpy(skip->path + path_bytes, shown, reason_bytes);
    memcpy(skip->path, path, path_bytes);
    vfs_url_redact(skip->path);
    if (set->last_skip)
        set->last_skip->next = skip;
    else
        set->skips = skip;
    set->last_skip = skip;
    return VFS_OK;
}

void match_set_release(Vfs *vfs, MatchSet *set)
{
    if (!set || atomic_fetch_sub(&set->references, 1) > 1)
        return;
    for (size_t i = 0; i < set->count; i++)
        match_release(set->matches[i]);
    for (Skip *skip = set->skips, *next; skip; skip = next) {
        next = skip->next;
        memory_free(vfs, skip);
    }
    layer_release(set->source);
    path_list_free(vfs, &set->patterns);
    mount_release(vfs, set->mount);
    memory_free(vfs, set->members);
    memory_free(vfs, set->matches);
    memory_free(vfs, set);
}
