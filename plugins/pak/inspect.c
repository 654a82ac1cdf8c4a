/* What `vfs info` says of a pak. */
#include "reader.h"
#include "vfs_catalog.h"

#include <stdio.h>

static void describe_codecs(const VfsHost *host, const PakHeader *header, VfsFactFunction *fact,
                            void *context)
{
    char names[PAK_HEADER_BYTES];
    pak_join_codec_names(header, names);
    fact(context, "codecs", names[0] ? names : "none");
    for (size_t i = 0; i < header->codec_count; i++) {
        VfsExtension codec;
        if (host->find_extension(host, header->codecs[i], VFS_CODEC_EXTENSION, VFS_CODEC_VERSION,
                                 &codec) != VFS_OK)
            fact(context, "missing plugin", header->codecs[i]);
        host->release_extension(&codec);
    }
}

static void describe_numbers(const Pak *pak, VfsFactFunction *fact, void *context)
{
    const PakTrailer *trailer = &pak->trailer;
    bool is_patch = trailer->base_count > 0;
    const struct {
        const char *label;
        uint64_t value;
        bool is_shown;
    } numbers[] = {
        {"version", pak->header.version, true},
        {"files", trailer->file_count, true},
        {"deltas", trailer->delta_count, is_patch},
        {"deletions", trailer->marker_count, is_patch},
        {"folders", trailer->folder_count, true},
        {"file bytes", trailer->source_bytes, true},
        {"pak bytes", trailer->pak_bytes, true},
        {"starts at", pak->origin, pak->origin},
        {"blocks", trailer->block_count + pak_record_count(trailer), !pak_has_list(trailer)},
        {"block bytes", trailer->block_bytes, true}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i].is_shown)
            vfs_tell_number(fact, context, numbers[i].label, numbers[i].value);
}

static void describe_id(const char *label, VfsContentId id, const char *name, VfsFactFunction *fact,
                        void *context)
{
    char text[2 * sizeof id + PAK_BASE_NAME_BYTES + sizeof " ()"];
    vfs_to_hex(id.bytes, sizeof id, text);
    if (name)
        (void)snprintf(text + 2 * sizeof id, sizeof text - 2 * sizeof id, " (%s)", name);
    fact(context, label, text);
}

static void describe_lineage(const Pak *pak, VfsFactFunction *fact, void *context)
{
    describe_id("content id", lineage_id(pak), NULL, fact, context);
    if (!pak_is_version_2(&pak->trailer))
        describe_id("pak id", pak->lineage.own_id, NULL, fact, context);
    for (size_t i = 0; i < pak->trailer.base_count; i++)
        describe_id("base", pak->bases[i].id, pak->bases[i].name, fact, context);
    for (size_t i = 0; i < pak->lineage.replaced_count; i++)
        describe_id("replaces", pak->lineage.replaced[i], NULL, fact, context);
}

VfsStatus pak_describe(VfsHandle *container, VfsFactFunction *fact, void *context)
{
    bool is_v1 = false;
    container->host->defer_checks(container, true); /* each version then sets what it needs */
    VfsStatus status = v1_recognise(container, &is_v1);
    if (status != VFS_OK || is_v1)
        return is_v1 ? v1_describe(container, fact, context) : status;
    Pak pak;
    status = index_open(&pak, container, "the pak");
    if (status == VFS_OK) {
        describe_numbers(&pak, fact, context);
        fact(context, "names", pak_has_names(&pak) ? "yes" : "no");
        if (pak.trailer.previous_bytes != 0)
            fact(context, "changed", "in place; compacting would free the unused bytes");
        describe_lineage(&pak, fact, context);
        describe_codecs(container->host, &pak.header, fact, context);
    }
    index_close(&pak);
    return status;
}
