/* Makes the graph that patch_order.c sorts. */
#include "patch_order.h"

/* Marks the nodes that this one names as replaced. */
static void mark_named(const Nodes *nodes, const Node *node, bool has_say)
{
    const VfsLineage *lineage = archive_in(node->match)->lineage;
    for (size_t i = 0; i < lineage->replaced_count; i++) {
        const VfsContentId *id = &lineage->replaced[i];
        IdRange range = id_list_find(&nodes->answers, id);
        for (; range.next < range.end; range.next++) {
            Node *other = &nodes->items[range.next->number];
            bool is_named = vfs_is_named_by(archive_in(other->match), id);
            other->is_named |= is_named;
            other->is_replaced |= is_named && has_say;
        }
    }
}

/* replaced.c has the rule. */
static void find_replaced(const Nodes *nodes)
{
    Node *end = nodes->items + nodes->count;
    for (const Node *node = nodes->items; node < end; node++)
        if (replaces_others(node->match))
            mark_named(nodes, node, false);
    for (const Node *node = nodes->items; node < end; node++)
        if (replaces_others(node->match) && !node->is_named)
            mark_named(nodes, node, true);
    for (Node *node = nodes->items; node < end; node++)
        node->archive = node->is_replaced ? NULL : archive_in(node->match);
}

static VfsStatus add_links(Nodes *nodes, Node *patch, size_t number, const VfsContentId *id)
{
    IdRange range = id_list_find(&nodes->answers, id);
    for (; range.next < range.end; range.next++) {
        Node *base = &nodes->items[range.next->number];
        if (!base->archive || base->match == patch->match)
            continue;
        if (!VFS_RESERVE(&patch->match->layer->vfs->host, nodes->links, nodes->link_capacity,
                         nodes->link_count + 1))
            return VFS_ERROR_NO_MEMORY;
        nodes->links[nodes->link_count++] = (BaseLink){patch, base, .number = number};
    }
    return VFS_OK;
}

static VfsStatus link_to_bases(Nodes *nodes, Node *patch)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < bases_of(patch) && status == VFS_OK; i++)
        status = add_links(nodes, patch, i, &patch->archive->bases[i].id);
    if (status == VFS_OK && bases_of(patch) > 0 && patch->archive->lineage)
        status = add_links(nodes, patch, 0, &patch->archive->lineage->other_base_id);
    return status;
}

VfsStatus nodes_make(Match *const *matches, size_t count, Nodes *out)
{
    *out = (Nodes){memory_zeroed(matches[0]->layer->vfs, count * sizeof(Node)), .count = count};
    if (!out->items)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        out->items[i].match = matches[i];
    VfsStatus status = id_list_make(matches, count, &out->answers);
    if (status != VFS_OK)
        return status;
    find_replaced(out);
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = link_to_bases(out, &out->items[i]);
    /* The links have stopped moving. Each list keeps their order. */
    for (size_t i = out->link_count; i-- > 0;) {
        BaseLink *link = &out->links[i];
        link->next_base = link->patch->to_bases;
        link->patch->to_bases = link;
        link->next_patch = link->base->to_patches;
        link->base->to_patches = link;
    }
    return status;
}

void nodes_free(Vfs *vfs, Nodes *nodes)
{
    memory_free(vfs, nodes->items);
    memory_free(vfs, nodes->answers.rows);
    memory_free(vfs, nodes->links);
}
