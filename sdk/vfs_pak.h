/* The packer: makes paks and patches, and changes paks. It lives in the plugin "pak", which `vfs`
 * must have. */
#ifndef VFS_PAK_H
#define VFS_PAK_H

#include "vfs_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VFS_PACKER_EXTENSION "packer"
#define VFS_PACKER_VERSION 2

/* A codec is "NAME", "NAME:LEVEL" or "none". That of a whole pak may also be "default": zstd
 * with lz4.
 *
 * A pattern with no `/` matches a name at any depth; with one, a path from the top of the source.
 * A `/` at the end matches only folders. What matches a folder holds for all that is in it.
 * `*`, `?` and `[a-z]` stay within a name, and `**` spans folders. */
typedef struct VfsCodecRule {
    const char *pattern;
    const char *codec;
} VfsCodecRule;

typedef struct VfsPackProgress {
    uint64_t done_bytes;
    uint64_t total_bytes; /* 0 until the source has been scanned */
    uint64_t files;       /* found so far */
} VfsPackProgress;

typedef struct VfsPackOptions {
    size_t struct_size;  /* sizeof(VfsPackOptions) */
    const char *source;  /* a folder, or an archive that can be mounted: a host path */
    const char *output;  /* a host path; it appears whole or not at all */
    const char *devices; /* the stack to write it through; NULL for the plain file */

    const char *codec; /* NULL: that of the pak that it changes or replaces, or the default */
    const VfsCodecRule *rules; /* the last that matches a file wins */
    size_t rule_count;
    const char *const *excludes; /* patterns */
    size_t exclude_count;
    bool keep_version_control; /* packs .git and its like too */

    size_t block_bytes;          /* 4 KiB to 4 MiB, a power of two; 0 for 128 KiB */
    unsigned min_saving_percent; /* a block that shrinks less is stored; 0 for the default */
    unsigned threads;            /* 0 for one a processor. The bytes do not depend on it. */

    /* Both are optional, and run on the calling thread. Return false from `progress` to cancel.
     * `notice` is told of what is left out unasked, and of patterns that match nothing. */
    bool (*progress)(void *context, const VfsPackProgress *progress);
    void (*notice)(void *context, const char *message);
    void *context;

    uint32_t format_version; /* 1 or 3; 0 for 3. Version 1 is not compressed, and under 2 GiB. */
    /* Makes a patch: only what differs from these paks, overlaid. Name earlier patches too.
     * Each may be a pattern, as a mount's source may. */
    const char *const *bases;
    size_t base_count;
    /* Keeps only the hashes of paths: files open, but folders cannot be listed. */
    bool no_names;
    /* For vfs_pak_remove: files, and folders with all that is in them. */
    const char *const *paths;
    size_t path_count;

    /* Counts only if `struct_size` is set. Lets the output lack the encryption of what is read, or
     * the encryption or signature of a pak that it replaces and whose key is set. Otherwise that is
     * VFS_ERROR_DENIED. */
    bool allows_plain;
    /* Likewise. Packs what the Finder and Explorer leave, such as .DS_Store and Thumbs.db, too. */
    bool keep_litter;
    /* Likewise. Paks or patterns: wherever the new pak is mounted with these, they are passed over.
     * So are the paks that they replace in turn. */
    const char *const *replaced;
    size_t replaced_count;
    /* Likewise. Tells a full pak, and the patches made on it, from others of the same files.
     * vfs_publish numbers its releases with it. Such a pak replaces one of its files that has 0. */
    uint64_t generation;
} VfsPackOptions;

typedef struct VfsPackSummary {
    uint64_t files; /* in the source, as are the folders and `source_bytes` */
    uint64_t folders;
    uint64_t duplicate_files; /* stored once, with an equal file */
    uint64_t excluded;        /* files and folders that `excludes` matched */
    uint64_t source_bytes;
    uint64_t pak_bytes;       /* as given to the stack that writes it */
    uint64_t unchanged_files; /* already in the bases or in the pak, and so not stored */
    uint64_t delta_files;
    uint64_t deletions;      /* a patch's markers */
    uint64_t previous_bytes; /* the size of a pak before it was changed */
    uint64_t reused_bytes;   /* of the source, whose blocks came from the pak that was there */
    uint64_t index_bytes;    /* of the pak, with a patch's list */

    /* Where a patch's bytes came from and went. */
    uint64_t moved_files;  /* that the bases have whole, under any name */
    uint64_t copied_bytes; /* of the source, that the bases have exactly; those files' too */
    uint64_t delta_bytes;  /* of the patch, that build on old bytes */
    uint64_t new_bytes;    /* of the patch, that do not */
    char codecs[512];      /* the plugins that reading needs, comma-separated */
} VfsPackSummary;

typedef VfsStatus VfsPackFunction(VfsPlugin *plugin, const VfsPackOptions *options,
                                  VfsPackSummary *summary);

/* How a patch holds a path. */
typedef enum VfsChange {
    VFS_CHANGE_FOLDER, /* a new one, or one with changes in it */
    VFS_CHANGE_WHOLE,  /* a file that needs no old bytes */
    VFS_CHANGE_DELTA,
    VFS_CHANGE_COPIED, /* from another path */
    VFS_CHANGE_DELETED
} VfsChange;

/* Anything but VFS_OK ends the calls, and becomes the result. `size` is a file's, or 0. */
typedef VfsStatus VfsPatchEntryFunction(void *context, const char *path, VfsChange change,
                                        uint64_t size);

typedef struct VfsPacker {
    VfsPackFunction *pack;
    VfsPackFunction *add;
    VfsPackFunction *remove;
    VfsPackFunction *compact;
    /* From version 2. */
    VfsStatus (*content_id)(VfsPlugin *plugin, const char *devices, const char *path,
                            VfsContentId *out);
    VfsStatus (*list_patch)(VfsPlugin *plugin, const char *devices, const char *source,
                            VfsPatchEntryFunction *found, void *context);
} VfsPacker;

#ifdef __cplusplus
}
#endif

#ifndef VFS_PLUGIN_SIDE
#include "vfs.h"

static inline VfsStatus vfs_call_packer(Vfs *vfs, size_t slot_offset, const VfsPackOptions *options,
                                        VfsPackSummary *summary)
{
    VfsExtension packer;
    VfsStatus status = vfs_extension(vfs, "pak", VFS_PACKER_EXTENSION, VFS_PACKER_VERSION, &packer);
    if (status != VFS_OK)
        return status;
    VfsPackFunction *const *slot =
        (VfsPackFunction *const *)(const void *)((const char *)packer.table + slot_offset);
    status = (*slot)(packer.plugin, options, summary);
    vfs_extension_release(&packer);
    return status;
}

/* In all of these, `summary` may be NULL. */
static inline VfsStatus vfs_pack(Vfs *vfs, const VfsPackOptions *options, VfsPackSummary *summary)
{
    return vfs_call_packer(vfs, offsetof(VfsPacker, pack), options, summary);
}

/* The next three change the pak `output`. A crash leaves the old pak or the new, those who have it
 * mounted keep their view, and a second writer gets VFS_ERROR_BUSY. */

/* Adds the files of `source`, in place of any with the same paths. */
static inline VfsStatus vfs_pak_add(Vfs *vfs, const VfsPackOptions *options,
                                    VfsPackSummary *summary)
{
    return vfs_call_packer(vfs, offsetof(VfsPacker, add), options, summary);
}

/* Removes `paths`: all of them or, if one is missing, none. */
static inline VfsStatus vfs_pak_remove(Vfs *vfs, const VfsPackOptions *options,
                                       VfsPackSummary *summary)
{
    return vfs_call_packer(vfs, offsetof(VfsPacker, remove), options, summary);
}

/* Frees the bytes that those two left unused. Patches of the pak still apply. */
static inline VfsStatus vfs_pak_compact(Vfs *vfs, const VfsPackOptions *options,
                                        VfsPackSummary *summary)
{
    return vfs_call_packer(vfs, offsetof(VfsPacker, compact), options, summary);
}

/* Gives an id that depends on a file's bytes alone, to key a cache with: their XXH3-128, high byte
 * first. A pak has it stored, and any other file is read for it. */
static inline VfsStatus vfs_content_id(Vfs *vfs, const char *devices, const char *path,
                                       VfsContentId *out)
{
    VfsExtension packer;
    VfsStatus status = vfs_extension(vfs, "pak", VFS_PACKER_EXTENSION, VFS_PACKER_VERSION, &packer);
    if (status != VFS_OK)
        return status;
    status = ((const VfsPacker *)packer.table)->content_id(packer.plugin, devices, path, out);
    vfs_extension_release(&packer);
    return status;
}

/* Gives each path that the patch at `source` holds, without its bases. NULL `devices` probes.
 * VFS_ERROR_FORMAT if it is no patch. */
static inline VfsStatus vfs_list_patch(Vfs *vfs, const char *devices, const char *source,
                                       VfsPatchEntryFunction *found, void *context)
{
    VfsExtension packer;
    VfsStatus status = vfs_extension(vfs, "pak", VFS_PACKER_EXTENSION, VFS_PACKER_VERSION, &packer);
    if (status != VFS_OK)
        return status;
    const VfsPacker *table = (const VfsPacker *)packer.table;
    status = table->list_patch(packer.plugin, devices, source, found, context);
    vfs_extension_release(&packer);
    return status;
}
#endif

#endif
