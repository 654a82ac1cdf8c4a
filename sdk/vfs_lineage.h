/* How a patch names its bases. Only an archive format that has patches needs this. */
#ifndef VFS_LINEAGE_H
#define VFS_LINEAGE_H

#include "vfs_plugin.h"

/* A layer's `id` stands for a version: the names and bytes that it gives, with its bases if it is a
 * patch. Many archives can give one version, and this tells them apart. An id that does not apply
 * is all zeroes.
 *
 * A patch with one base takes any archive of that version, which leads on to its own bases. A patch
 * with several names every archive that it needs. */
struct VfsLineage {
    VfsContentId own_id;        /* equal only for archives that stand in for each other anywhere */
    VfsContentId former_id;     /* its id before it was converted from an earlier format */
    VfsContentId other_base_id; /* serves as well as the id of its first base */
    uint64_t generation;        /* higher than those of the archives that it was made on */
    /* The own ids of archives that are passed over when they share this one's mount point. */
    const VfsContentId *replaced;
    size_t replaced_count;
};

static inline bool vfs_same_id(const VfsContentId *left, const VfsContentId *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

static inline bool vfs_is_no_id(const VfsContentId *id)
{
    const VfsContentId none = {{0}};
    return vfs_same_id(id, &none);
}

static inline const VfsContentId *vfs_own_id(const VfsLayer *archive)
{
    return archive->lineage ? &archive->lineage->own_id : &archive->id;
}

/* Whether `id` names this very archive, and not just its version. */
static inline bool vfs_is_named_by(const VfsLayer *archive, const VfsContentId *id)
{
    bool is_former = archive->lineage && vfs_same_id(&archive->lineage->former_id, id);
    return (is_former || vfs_same_id(vfs_own_id(archive), id)) && !vfs_is_no_id(id);
}

static inline bool vfs_answers_to(const VfsLayer *archive, const VfsContentId *id)
{
    return (vfs_same_id(&archive->id, id) && !vfs_is_no_id(id)) || vfs_is_named_by(archive, id);
}

static inline bool vfs_serves_as_base(const VfsLayer *archive, const VfsLayer *patch, size_t number)
{
    if (vfs_answers_to(archive, &patch->bases[number].id))
        return true;
    return number == 0 && patch->lineage && vfs_answers_to(archive, &patch->lineage->other_base_id);
}

#endif
